"""A range of clusters, and its silhouettes against scikit-learn's."""

import numpy as np
import pytest
from sklearn.metrics import pairwise_distances, silhouette_score


def blobs(count, noise=1.0):
    generator = np.random.default_rng(0)
    centres = np.array([[0, 0], [10, 0], [0, 10], [10, 10]])
    return centres[generator.integers(4, size=count)] + generator.normal(0, noise, (count, 2))


def chosen_silhouette(fit):
    by_number = {one["clusters"]: one["silhouette"] for one in fit.summary["candidates"]}
    return by_number[fit.summary["clusters"]]


def weighted_silhouette(rows, labels, weights):
    members = np.eye(max(labels) + 1, dtype=bool)[labels]
    shares = members * weights[:, None]
    means = pairwise_distances(rows) @ shares / (shares.sum(axis=0) - shares)
    inside, outside = means[members], np.where(members, np.inf, means).min(axis=1)
    return np.average((outside - inside) / np.maximum(inside, outside), weights=weights)


def test_each_candidate_is_a_plain_fit_with_scikit_learns_silhouette(cli):
    rows = np.vstack([blobs(300), [[60, 60]]])
    path = cli.file(rows, "rows.npy")
    ranged = cli.fit(path, "-k", "2..7", "--seed", 3)
    assert ranged.summary["silhouette_points"] == len(rows)
    assert [one["clusters"] for one in ranged.summary["candidates"]] == [2, 3, 4, 5, 6, 7]
    best = max(ranged.summary["candidates"], key=lambda one: one["silhouette"])
    assert ranged.summary["clusters"] == best["clusters"]
    for one in ranged.summary["candidates"]:
        plain = cli.fit(path, "-k", one["clusters"], "--seed", 3)
        assert "candidates" not in plain.summary
        assert one["inertia"] == plain.summary["inertia"]
        assert one["silhouette"] == pytest.approx(silhouette_score(rows, plain.labels), abs=1e-9)
        if one is best:
            for name in ("centroids.csv", "labels.csv", "model.safetensors"):
                assert (ranged.folder / name).read_bytes() == (plain.folder / name).read_bytes()


@pytest.mark.parametrize(("count", "tolerance"), [(400, 1e-9), (3000, 0.02)])
def test_weights_count_once_whether_or_not_rows_are_sampled(cli, count, tolerance):
    rows = blobs(count, noise=2)
    weights = np.where(np.abs(rows - 5).min(axis=1) > 6, 30.0, 1.0)
    weights[::7] = 0
    words = ("-k", "4..4", "--input.weights", cli.file(weights, "weights.npy"))
    fit = cli.fit(cli.file(rows, "rows.npy"), *words)
    assert fit.summary["silhouette_points"] == min(np.count_nonzero(weights), 1024)
    expected = weighted_silhouette(rows, fit.labels, weights)
    assert abs(expected - silhouette_score(rows, fit.labels)) > 0.1
    assert chosen_silhouette(fit) == pytest.approx(expected, abs=tolerance)


def test_the_choice_is_shown(cli):
    rows = blobs(3000)
    rows = rows[np.argsort(rows[:, 0])]
    path = cli.file(rows, "rows.npy")
    done = cli.run("fit", path, "-c", cli.file("clusters: 2..8\n", "run.yaml"), "-o", "out")
    (line,) = (line.split() for line in done.out.splitlines() if "<- chosen" in line)
    labels = np.loadtxt(cli.folder / "out/labels.csv", skiprows=1)
    assert line[0] == "4"
    assert float(line[2]) == pytest.approx(silhouette_score(rows, labels), abs=0.02)
    assert "Of 2 to 8 clusters, 4 have" in (cli.folder / "out/report.html").read_text()
    assert "end of the range" not in done.err
    assert "end of the range" in cli.fit(path, "-k", "2..4").notes


@pytest.mark.parametrize(("values", "clusters"), [([5], 2), ([1, 2, 9], 3), ([-1e308, 1e308], 2)])
def test_a_tie_goes_to_the_fewest_clusters(cli, values, clusters):
    rows = np.array([[value, value] for value in values * 8], float)
    fit = cli.fit(cli.file(rows, "rows.npy"), "-k", "2..5")
    assert fit.summary["clusters"] == clusters
    assert chosen_silhouette(fit) == (len(values) > 1)


@pytest.mark.parametrize(("name", "clusters"), [("s1", 15), ("a1", 20)])
def test_finds_the_number_of_published_sets(cli, public_data, name, clusters):
    fit = cli.fit(public_data / f"sipu/{name}.txt", "-k", "2..30", "--n-init", 10)
    assert fit.summary["clusters"] == clusters
