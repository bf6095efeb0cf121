"""The cosine, mini-batches and capped clusters, from Python."""

import pickle

import numpy as np
import pytest
import sklearn.cluster
from sklearn.datasets import make_blobs
from sklearn.metrics.pairwise import cosine_distances
from sklearn.utils import estimator_checks

from kmeans_cl import KMeans, MiniBatchKMeans, to_device

SEEDING = {"check_sample_weight_equivalence_on_dense_data": "seeding differs for repeated rows"}


@pytest.fixture(scope="module")
def X():
    return make_blobs([3000, 1000, 500, 500], n_features=3, random_state=1)[0]


@estimator_checks.parametrize_with_checks(
    [MiniBatchKMeans(batch_size=8, n_init=2)], expected_failed_checks=lambda _: SEEDING
)
def test_check_estimator(estimator, check):
    check(estimator)


def test_cosine_agrees_with_scikit_learn_and_survives_a_file(X, tmp_path):
    model = KMeans(4, metric="cosine", random_state=0).fit(X)
    distances = cosine_distances(X, model.cluster_centers_)
    np.testing.assert_allclose(np.linalg.norm(model.cluster_centers_, axis=1), 1)
    np.testing.assert_allclose(model.transform(X), distances, atol=1e-14)
    np.testing.assert_array_equal(model.labels_, distances.argmin(1))
    assert -model.score(X) == model.inertia_ == pytest.approx(distances.min(1).sum())

    model.save(tmp_path / "model.safetensors")
    loaded = KMeans.load(tmp_path / "model.safetensors")
    assert loaded.metric == "cosine"
    lengths = 2.0 ** np.random.default_rng(0).integers(-600, 600, (len(X), 1))
    np.testing.assert_array_equal(loaded.predict(X * lengths), model.labels_)


def test_both_classes_give_the_same_mini_batches(X):
    ours = MiniBatchKMeans(4, batch_size=100, random_state=3).fit(X)
    plain = KMeans(4, algorithm="minibatch", batch_size=100, seed=3).fit(to_device(X))
    assert ours.cluster_centers_.tobytes() == plain.cluster_centers_.tobytes()
    assert (ours.n_steps_, ours.n_iter_) == (50, 1)
    np.testing.assert_array_equal(ours.labels_, ours.predict(X))
    assert ours.inertia_ <= 1.001 * KMeans(4, random_state=0).fit(X).inertia_
    ours.set_params(max_no_improvement=None, max_iter=3).fit(X)
    assert (ours.n_steps_, ours.n_iter_) == (150, 3)


def test_it_takes_scikit_learn_s_parameters():
    theirs = sklearn.cluster.MiniBatchKMeans().get_params()
    assert MiniBatchKMeans(**theirs).get_params().items() >= theirs.items()


def test_partial_fit_takes_scikit_learn_s_steps_through_a_pickle(X):
    settings = {"n_clusters": 4, "init": X[:4], "n_init": 1, "reassignment_ratio": 0}
    ours, theirs = MiniBatchKMeans(**settings), sklearn.cluster.MiniBatchKMeans(**settings)
    weights = np.random.default_rng(0).uniform(size=len(X))
    for rows in np.split(np.arange(len(X)), [100, 101, 2000]):
        ours = pickle.loads(pickle.dumps(ours)).partial_fit(X[rows], sample_weight=weights[rows])
        theirs.partial_fit(X[rows], sample_weight=weights[rows])
        np.testing.assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, rtol=1e-10)
        np.testing.assert_array_equal(ours.labels_, theirs.labels_)
    assert ours.n_steps_ == 4


def test_partial_fit_keeps_what_was_learned(X, tmp_path):
    model = MiniBatchKMeans(4, random_state=0).fit(X)
    before = model.cluster_centers_.copy()
    with pytest.raises(ValueError, match="NaN at row 0"):
        model.partial_fit([[np.nan, 0, 0]])
    np.testing.assert_allclose(model.partial_fit(X[:1]).cluster_centers_, before, atol=0.02)
    model.save(tmp_path / "model.safetensors")
    with pytest.raises(ValueError, match="model file"):
        MiniBatchKMeans.load(tmp_path / "model.safetensors").partial_fit(X)


def test_partial_fit_moves_a_starved_centroid(X):
    def masses(**settings):
        model = MiniBatchKMeans(4, init=[*X[:3], [1e3] * 3], random_state=0, **settings)
        for rows in np.split(X, 10):
            model.partial_fit(rows)
        return model.masses_.tolist()

    assert masses(reassignment_ratio=0)[3] == 0
    assert masses()[3] > 0
    assert masses() == masses()


def test_no_cluster_exceeds_the_cap(X):
    model = KMeans(4, max_cluster_size=1300, random_state=0).fit(X)
    np.testing.assert_array_equal(np.bincount(model.labels_), model.masses_)
    assert model.masses_.max() == 1300
    assert model.inertia_ == pytest.approx(((X - model.cluster_centers_[model.labels_]) ** 2).sum())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"max_cluster_size": 1249}, "at least 1250"),
        ({"max_cluster_size": 0}, "max_cluster_size"),
        ({"metric": "manhattan"}, "'euclidean' or 'cosine'"),
        ({"batch_size": 10}, "needs algorithm: minibatch"),
    ],
)
def test_bad_settings_are_refused(X, settings, message):
    with pytest.raises(ValueError, match=message):
        KMeans(4, **settings).fit(X)


def test_verbose_does_not_blame_max_iter_for_the_end_of_mini_batches(X, capsys):
    MiniBatchKMeans(4, batches=5, verbose=1, random_state=0).fit(X)
    assert capsys.readouterr().out.splitlines()[-1].startswith("Took 5 mini-batches")
