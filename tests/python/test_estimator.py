"""Inputs, parameters, device data and model files."""

import copy
import json
import pickle
import struct
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import safetensors
import sklearn.cluster
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import kmeans_cl
from kmeans_cl import KMeans, to_device

FIXTURE = Path(__file__).parents[1] / "model/version1.safetensors"
X = np.random.default_rng(0).integers(0, 100, (500, 2)).astype(np.float64)
X.flags.writeable = False


def fit(data=X, **params):
    return KMeans(**{"n_clusters": 5, "random_state": 1, **params}).fit(data)


def assert_same(found, expected):
    assert found.cluster_centers_.tobytes() == expected.cluster_centers_.tobytes()
    assert_array_equal(found.labels_, expected.labels_)
    assert (found.inertia_, found.n_iter_) == (expected.inertia_, expected.n_iter_)


def test_agrees_with_scikit_learn():
    rows = np.random.default_rng(1).normal(size=(3000, 2))
    weights = np.random.default_rng(2).uniform(size=3000)
    ours = KMeans(5, init=rows[:5], tol=0).fit(rows, sample_weight=weights)
    theirs = sklearn.cluster.KMeans(5, init=rows[:5], tol=0).fit(rows, sample_weight=weights)
    assert_array_equal(ours.labels_, theirs.labels_)
    assert_allclose(ours.cluster_centers_, theirs.cluster_centers_)
    assert_allclose(ours.transform(X), theirs.transform(X))
    assert_allclose(ours.score(X, sample_weight=2), theirs.score(X, sample_weight=2))
    assert_allclose(ours.masses_, np.bincount(theirs.labels_, weights))
    assert ours.n_iter_ == theirs.n_iter_
    assert ours.converged_


LAYOUTS = {
    "fortran": np.asfortranarray,
    "strided": lambda x: np.pad(x, 3, constant_values=np.nan)[3:-3, 3:-3],
    "reversed": lambda x: x[::-1, ::-1].copy()[::-1, ::-1],
    "unaligned": lambda x: np.frombuffer(b"." + x.tobytes(), offset=1).reshape(x.shape),
    "big-endian": lambda x: x.astype(">f8"),
    "long double": lambda x: x.astype(np.longdouble),
    "object": lambda x: x.astype(object),
    "list": lambda x: x.tolist(),
    "pandas": lambda x: pd.DataFrame(x, columns=["a", "b"]),
    "pandas, mixed": lambda x: pd.DataFrame(x).astype({0: "Int64", 1: "float32"}),
    "pandas, two blocks": lambda x: pd.DataFrame(x).astype({0: "int64"}),
    "polars": lambda x: pl.DataFrame(x, schema=["a", "b"], orient="row"),
    "device": to_device,
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_bytes(layout):
    data = LAYOUTS[layout](X)
    model = fit(data)
    assert_same(model, fit())
    assert_array_equal(model.predict(data), model.labels_)
    assert model.score(data) == -model.inertia_


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("code", ["f8", "i4"])
def test_long_rows_with_strides_are_copied_whole(code, order):
    values = np.arange(150 * 90).reshape(150, 90).astype(code, order)[::-1, ::2]
    assert_array_equal(np.asarray(to_device(values)), values)


@pytest.mark.parametrize("code", ["f2", "f4", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"])
def test_every_type_is_read_in_its_precision(code):
    values = (X - 50 * (code[0] != "u") + 100 * (code[0] == "u")).astype(code)
    precision = "float32" if code == "f4" or code[1] in "12" else "float64"
    assert_same(fit(values), fit(values.astype(float), precision=precision))
    assert fit(values).cluster_centers_.dtype == precision
    assert_same(fit(values.astype(values.dtype.newbyteorder())), fit(values))


def test_booleans_are_bytes():
    values = np.median(X, axis=0) < X
    assert_same(fit(values, n_clusters=3), fit(values.astype(np.uint8), n_clusters=3))


@pytest.mark.parametrize("kind", ["array", "fortran", "memmap", "pandas"])
def test_python_makes_no_copy(kind, tmp_path):
    values = np.tile(X, (400, 1))
    np.save(tmp_path / "values.npy", values)
    data = {
        "array": values,
        "fortran": np.asfortranarray(values),
        "memmap": np.load(tmp_path / "values.npy", mmap_mode="r"),
        "pandas": pd.DataFrame(values),
    }[kind]
    tracemalloc.start()
    model = fit(data, max_iter=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < model.labels_.nbytes + values.nbytes / 10


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_values_that_are_not_finite_are_located(value):
    bad = X.copy()
    bad[499, 1] = value
    for call in (fit, fit().predict, fit().transform, fit().score):
        with pytest.raises(ValueError, match=r"row 499\b.*column 1"):
            call(bad)
    with pytest.raises(ValueError, match=r"row 4\b.*column 1"):
        fit(init=bad[-5:])
    with pytest.raises(ValueError, match=r"weight.*row 499"):
        KMeans().fit(X, sample_weight=bad[:, 1])


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"n_clusters": 0}, "out of range"),
        ({"n_clusters": 2.5}, "n_clusters"),
        ({"n_init": 0}, "n_init"),
        ({"max_iter": None}, "max_iter"),
        ({"tol": -1}, "tol"),
        ({"init": "kmeans"}, "init must be"),
        ({"init": None}, "init must be"),
        ({"algorithm": "full"}, "algorithm"),
        ({"seed": 1}, "not both"),
        ({"strategy": "local"}, "part_local"),
        ({"mass_update": {"local_sise": 4}}, "mass_update.local_size"),
        ({"labeling": "direct"}, "{'method': 'direct'}"),
        ({"per_device": [{"strategy": "part_local"}]}, "match"),
        ({"device": 0}, "device"),
    ],
)
def test_bad_parameters(params, message):
    with pytest.raises(ValueError, match=message):
        fit(**params)


def test_a_missing_device_is_a_runtime_error():
    with pytest.raises(RuntimeError, match="no such card"):
        fit(device="no such card")


def test_a_failed_fit_keeps_the_last():
    model = fit(LAYOUTS["pandas"](X))
    with pytest.raises(ValueError, match="NaN"):
        model.fit(pd.DataFrame({"c": X[:, 0], "d": np.nan}))
    assert list(model.feature_names_in_) == ["a", "b"]
    assert_same(model, fit())
    with pytest.raises(NotFittedError):
        KMeans().predict(X)
    assert not hasattr(KMeans(), "labels_")


def test_seeds():
    assert_same(fit(random_state=None, seed=1), fit())
    assert_same(*(fit(random_state=np.random.RandomState(3)) for _ in range(2)))
    assert len({fit(random_state=None, max_iter=1).inertia_ for _ in range(5)}) > 1


def test_a_callable_start_keeps_the_best_run():
    starts = [X[i : i + 5] for i in range(0, 20, 5)]
    remaining = iter(starts)
    best = fit(to_device(X), init=lambda rows, k, random_state: next(remaining), n_init=4)
    assert_same(best, min((fit(init=start) for start in starts), key=lambda m: m.inertia_))


def test_plan_and_measurements():
    assert {"global_atomic", "part_private"} <= set(kmeans_cl.strategies())
    model = fit(
        device=fit().device_,
        mass_update={"strategy": "part_global"},
        labeling={"method": "direct"},
        per_device=[{"match": fit().device_.id, "centroid_update": {"strategy": "part_local"}}],
        measurements=True,
    )
    assert_same(model, fit())
    assert model.plan_ == {
        "pipeline": "three_stage",
        "labeling": "direct",
        "mass_update": "part_global",
        "centroid_update": "part_local",
    }
    assert model.device_ in kmeans_cl.devices()
    assert {"part_global", "part_local"} <= {launch.strategy for launch in model.measurements_}
    assert sum(launch.seconds for launch in model.measurements_) > 0
    assert fit().measurements_ == []


def test_programs_are_reused():
    fit()
    spent = kmeans_cl.build_seconds()
    fit(device=fit().device_.kind)
    assert kmeans_cl.build_seconds() == spent > 0


def test_verbose(capsys):
    model = fit(verbose=1)
    lines = capsys.readouterr().out.splitlines()
    assert sum(line.startswith("Iteration") for line in lines) == model.n_iter_
    assert str(model.inertia_) in lines[-1]


def test_device_data_is_a_copy_and_labels_come_late():
    lent = X.copy()
    data = to_device(lent)
    lent[:] = np.nan
    assert_array_equal(data, X)
    model = fit(X[:50]).fit(data)
    del data
    assert "labels_" not in vars(model)
    for duplicate in (copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))):
        assert_same(duplicate(fit(to_device(X))), fit())
    assert_same(model, fit())


def test_device_data_keeps_its_columns_and_precision():
    frame = LAYOUTS["pandas"](X)
    model = fit(to_device(frame))
    for swapped in (frame[["b", "a"]], to_device(frame[["b", "a"]])):
        with pytest.raises(ValueError, match=r"names|columns"):
            model.predict(swapped)
    assert to_device(X, precision="float32").dtype == np.float32
    with pytest.raises(ValueError, match="to_device"):
        fit(to_device(X), precision="float32")


def test_pipeline_and_grid_search():
    pipeline = make_pipeline(StandardScaler(), KMeans(random_state=0))
    search = GridSearchCV(pipeline, {"kmeans__n_clusters": [2, 5]}, cv=2, n_jobs=2).fit(X)
    assert search.best_params_ == {"kmeans__n_clusters": 5}


def test_edited_centres_are_used():
    model = fit()
    model.cluster_centers_ = model.cluster_centers_[::-1]
    assert_array_equal(model.predict(X), 4 - model.labels_)


def test_save_and_load(tmp_path):
    frame = pd.DataFrame(X, columns=["Größe", 'a "b"'])
    model, path = fit(frame), tmp_path / "model.safetensors"
    model.save(path)
    assert_array_equal(KMeans.load(path).predict(frame), model.labels_)
    with safetensors.safe_open(path, "np") as file:
        assert_array_equal(file.get_tensor("centroids"), model.cluster_centers_)
        assert json.loads(file.metadata()["columns"]) == list(frame.columns)
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(ValueError, match="truncated"):
        KMeans.load(path)


def test_a_scaled_model_survives_pickling_and_saving(tmp_path):
    model = pickle.loads(pickle.dumps(KMeans.load(FIXTURE)))
    # Unscaled, the first centroid would be the nearest.
    row = pd.DataFrame([[8, -0.253]], columns=model.feature_names_in_)
    assert model.predict(row) == [2]
    model.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == FIXTURE.read_bytes()
    model.cluster_centers_ = model.cluster_centers_[::-1]
    assert model.predict(row) == [0]


def test_the_checksum_is_as_documented():
    with safetensors.safe_open(FIXTURE, "np") as file:
        names = ("offset", "scale", "scaled_centroids", "centroids")
        covered = struct.pack("<2Q", *file.get_tensor("centroids").shape)
        covered += b"".join(file.get_tensor(name).tobytes() for name in names)
        metadata = file.metadata()
    state = 0xCBF29CE484222325
    for byte in covered + metadata["columns"].encode():
        state = (state ^ byte) * 0x100000001B3 % 2**64
    assert metadata["checksum"] == f"{state:016x}"


@pytest.mark.parametrize("clusters", ["2..6", range(2, 7)])
def test_a_range_keeps_the_fit_of_highest_silhouette(clusters):
    model = fit(n_clusters=clusters)
    assert model.n_clusters == clusters
    assert [one.clusters for one in model.candidates_] == [2, 3, 4, 5, 6]
    best = max(model.candidates_, key=lambda one: one.silhouette)
    plain = fit(n_clusters=best.clusters)
    assert_same(pickle.loads(pickle.dumps(model)), plain)
    assert_array_equal(model.transform(X), plain.transform(X))
    assert (best.inertia, plain.candidates_) == (plain.inertia_, [])


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"n_clusters": range(2, 9, 2)}, "step of 1"),
        ({"n_clusters": range(9, 2)}, "ascending"),
        ({"n_clusters": range(9)}, "below 2"),
        ({"n_clusters": "2..5", "init": X[:2]}, "given start"),
        ({"n_clusters": "2..5", "data": X[:4]}, "too few points"),
    ],
)
def test_a_bad_range_names_the_cause(params, cause):
    with pytest.raises(ValueError, match=cause):
        fit(**params)
