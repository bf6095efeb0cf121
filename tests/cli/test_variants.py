"""The cosine, mini-batches and capped clusters, through the command."""

import numpy as np
import pytest
from sklearn.metrics.pairwise import cosine_distances


@pytest.fixture
def rows():
    return np.random.default_rng(0).lognormal(size=(3000, 3))


def test_a_cosine_model_keeps_its_metric_and_scaling(cli, rows):
    cli.file(rows, "data.npy")
    config = cli.file("input: {path: data.npy, scale: standard}\nmetric: cosine\n", "run.yaml")
    fit = cli.fit("-c", config, "-k", 4)
    scaled = [(values - rows.mean(0)) / rows.std(0) for values in (rows, fit.centroids)]
    distances = cosine_distances(*scaled)
    assert fit.labels == distances.argmin(1).tolist()
    assert fit.summary["inertia"] == pytest.approx(distances.min(1).sum())
    assert "shown at length 1" in (fit.folder / "report.html").read_text()
    predicted = cli.predict(fit, "data.npy")
    assert predicted.labels == fit.labels
    assert predicted.summary["metric"] == fit.summary["metric"] == "cosine"


def test_rows_of_zeros_are_noted(cli):
    fit = cli.fit(cli.file("x,y,z\n0,0,0\n3,0,0\n0,7,0\n"), "-k", 2, "--metric", "cosine")
    assert sorted(fit.centroids.tolist()) == [[0, 1, 0], [1, 0, 0]]
    assert "no direction" in fit.notes


def test_mini_batches_are_reported(cli, rows):
    words = [cli.file(rows, "data.npy"), "--algorithm", "minibatch", "--batch-size", 100]
    fit = cli.fit(*words)
    assert [fit.summary[key] for key in ("batches", "batch_size", "iterations")] == [30, 100, 1]
    assert cli.predict(fit, "data.npy").labels == fit.labels
    assert "after 30 mini-batches of 100 and 1 iteration" in cli.run("fit", *words).out
    assert "Mini-batches: 30" in (fit.folder / "report.html").read_text()


def test_the_cap_holds_or_is_refused(cli, rows):
    path = cli.file(rows, "data.npy")
    fit = cli.fit(path, "-k", 6, "--max-cluster-size", 500)
    assert np.bincount(fit.labels).tolist() == fit.summary["masses"] == [500] * 6
    assert "at least 3000" in cli.refuse(path, "--max-cluster-size", 2999)
    assert "minibatch" in cli.refuse(path, "--batch-size", 10, status=2)
