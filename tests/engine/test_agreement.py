"""The engine against scikit-learn and float64 arithmetic, through the command.

The C tests show that the engine gives the reference's bytes, so these check the reference too.
"""

import gzip
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits, make_blobs
from sklearn.metrics import pairwise_distances_argmin

ROOT = Path(__file__).parents[2]
COMMAND = os.environ.get("KMEANS_CL_COMMAND", ROOT / "build/src/cli/kmeans-cl")
FASHION_CONFIG = ROOT / "configs/fashion-mnist.yaml"
FASHION_IMAGES = Path("/usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz")


def run_fit(folder, *arguments, **arrays):
    """Each array is saved and passed under its key. Returns summary, centroids and labels."""
    for key, values in arrays.items():
        np.save(folder / f"{key}.npy", values)
        arguments += (f"--{key}", folder / f"{key}.npy")
    output = folder / "out"
    options = ["--json", "-o", output, "--output.format", "npy", "--output.report", "false"]
    done = subprocess.run([COMMAND, "fit", *arguments, *options], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return (
        json.loads(done.stdout),
        np.load(output / "centroids.npy"),
        np.load(output / "labels.npy"),
    )


def assert_exact_in_float64(data, summary, centroids, labels):
    centroids = centroids.astype(np.float64)
    own = ((data - centroids[labels]) ** 2).sum(axis=1)
    best = ((data - centroids[pairwise_distances_argmin(data, centroids)]) ** 2).sum(axis=1)
    assert np.all(own <= best * (1 + 1e-5))
    assert summary["inertia"] == pytest.approx(own.sum(), rel=1e-6)


@pytest.fixture(scope="module")
def fashion():
    pixels = np.frombuffer(gzip.decompress(FASHION_IMAGES.read_bytes()), np.uint8, offset=16)
    return pixels.reshape(-1, 784).astype(np.float64)


@pytest.mark.slow
def test_fashion_mnist_config_gives_exact_labels(tmp_path, fashion):
    summary, centroids, labels = run_fit(tmp_path, "-c", FASHION_CONFIG)
    assert (summary["points"], summary["features"], summary["clusters"]) == (60_000, 784, 256)
    assert_exact_in_float64(fashion, summary, centroids, labels)


@pytest.mark.heavy
def test_fashion_mnist_follows_scikit_learn(tmp_path, fashion):
    start = fashion[np.random.default_rng(0).choice(len(fashion), 256, replace=False)]
    summary, centroids, labels = run_fit(
        tmp_path, "-c", FASHION_CONFIG, "--max-iter", "20", "--tol", "0", init=start
    )
    peer = KMeans(256, init=start, n_init=1, max_iter=20, tol=0).fit(fashion)
    assert centroids.dtype == np.float32
    assert summary["iterations"] == peer.n_iter_ == 20
    assert summary["inertia"] == pytest.approx(peer.inertia_, rel=1e-4)
    assert_exact_in_float64(fashion, summary, centroids, labels)


@pytest.mark.parametrize("tol", [0, 1e-4, 1e-2])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("name", ["blobs", "digits"])
def test_every_step_matches_scikit_learn(tmp_path, name, weighted, tol):
    random = np.random.default_rng(1)
    if name == "blobs":
        data = make_blobs(3000, 3, centers=9, cluster_std=3, random_state=2)[0]
    else:
        # Whole numbers have exact ties, which scikit-learn's arithmetic breaks either way.
        data = load_digits().data[:, 1:38] + random.normal(0, 0.01, (1797, 37))
    weights = {"input.weights": random.uniform(0.1, 3, len(data))} if weighted else {}
    start = data[:12]

    summary, centroids, labels = run_fit(
        tmp_path, "--tol", str(tol), init=start, **{"input.path": data}, **weights
    )
    peer = KMeans(12, init=start, n_init=1, tol=tol)
    peer.fit(data, sample_weight=weights.get("input.weights"))
    assert summary["iterations"] == peer.n_iter_
    np.testing.assert_array_equal(labels, peer.labels_)
    np.testing.assert_allclose(centroids, peer.cluster_centers_, rtol=0, atol=1e-11)
    assert summary["inertia"] == pytest.approx(peer.inertia_, rel=1e-12)
