"""The Fashion-MNIST config, checked in float64 and against scikit-learn."""

import gzip
import re

import numpy as np
import pytest
from sklearn.cluster import KMeans


@pytest.mark.heavy
def test_fashion_mnist(cli, configs):
    config = configs / "fashion-mnist.yaml"
    with gzip.open(re.search(r"path: (\S+)", config.read_text())[1]) as file:
        points = np.frombuffer(file.read(), "u1", offset=16).reshape(60000, 784).astype(float)
    start = points[np.random.default_rng(0).choice(len(points), 256, replace=False)]
    path = cli.file(start.astype("f4"), "start.npy")
    fit = cli.fit("-c", config, "--init", path, "--max-iter", 20, "--tol", 0)

    centroids = np.load(fit.folder / "centroids.npy").astype(float)
    labels = np.load(fit.folder / "labels.npy")
    distances = (points**2).sum(1)[:, None] - 2 * points @ centroids.T + (centroids**2).sum(1)
    chosen = distances[np.arange(len(points)), labels]
    assert (chosen <= distances.min(axis=1) * (1 + 1e-5) + 1e-6).all()
    peer = KMeans(256, init=start, n_init=1, max_iter=20, tol=0).fit(points)
    assert fit.summary["inertia"] == pytest.approx(peer.inertia_, rel=1e-4)
