"""The estimators' checkpoints. tests/engine resumes from every kind of place."""

import numpy as np
import pytest
from safetensors import safe_open

from kmeans_cl import KMeans, MiniBatchKMeans

X = np.random.default_rng(0).normal(size=(5000, 2))


@pytest.mark.parametrize("kind", [KMeans, MiniBatchKMeans])
def test_a_fit_resumes_from_its_checkpoint_alone(kind, tmp_path):
    path = tmp_path / "new folder" / "fit.safetensors"
    model = kind(8, n_init=3, random_state=0, checkpoint=path, checkpoint_interval=0)
    expected = model.fit(X).cluster_centers_
    with safe_open(path, "numpy") as file:
        assert file.metadata()["format_version"] == "1"
        assert file.get_tensor("runs.done") == 2

    model.set_params(resume=True, measurements=True).fit(X)
    np.testing.assert_array_equal(model.cluster_centers_, expected)
    assert 1 not in {launch.run for launch in model.measurements_}
    with pytest.raises(ValueError, match="other data"):
        model.fit(-X)


@pytest.mark.parametrize("params", [{}, {"random_state": 0, "init": lambda X, k, **_: X[:k]}])
def test_a_fit_that_cannot_be_repeated_is_refused(params, tmp_path):
    with pytest.raises(ValueError, match="integer random_state"):
        KMeans(checkpoint=tmp_path / "fit", **params).fit(X)
