"""Refining, on made-up groups and on public sets with known answers."""

import os
from pathlib import Path

import numpy as np
import pytest

from kmeans_cl import KMeans

PUBLIC = os.environ.get("KMEANS_CL_TEST_DATA")
public = pytest.mark.skipif(not PUBLIC, reason="KMEANS_CL_TEST_DATA is not set")


def test_refining_mends_a_poor_start():
    rows = np.random.default_rng(0).normal(0, 1, (800, 2)) + np.arange(800)[:, None] % 16 * 30
    plain, refined = (
        KMeans(16, init="random", n_init=1, refine=refine, random_state=0).fit(rows)
        for refine in ("none", "auto")
    )
    assert plain.refinement_.trials == 0
    assert refined.refinement_.inertia_before == plain.inertia_ > refined.inertia_
    assert list(refined.masses_) == [50] * 16
    assert np.array_equal(refined.labels_, refined.predict(rows))
    assert list(KMeans(16, init="k-means||", refine="none", seed=0).fit(rows).masses_) == [50] * 16
    with pytest.raises(ValueError, match="thorough"):
        KMeans(refine="hard").fit(rows)


def test_the_seed_decides_the_trials_from_a_given_start():
    rows = np.random.default_rng(0).normal(size=(200, 2))
    first, again, other = (
        KMeans(4, init=rows[:4], refine="thorough", random_state=seed).fit(rows).refinement_
        for seed in (1, 1, 2)
    )
    assert first == again != other


@public
@pytest.mark.parametrize("name", ["s3", "a3", "unbalance"])
def test_defaults_find_every_cluster(name):
    rows, truth = (np.loadtxt(Path(PUBLIC, f"sipu/{name}{part}.txt")) for part in ("", "-gt"))
    for seed in range(10):
        found = KMeans(len(truth), random_state=seed).fit(rows).cluster_centers_
        distances = ((found[:, None] - truth) ** 2).sum(2)
        assert len(set(distances.argmin(0))) == len(set(distances.argmin(1))) == len(truth)


@public
@pytest.mark.parametrize(("clusters", "optimum"), [(4, 57.228), (7, 34.298), (10, 25.834)])
def test_thorough_reaches_the_proven_optima_of_iris(clusters, optimum):
    rows = np.loadtxt(Path(PUBLIC, "mssc/iris.txt"))
    model = KMeans(clusters, refine="thorough", random_state=0).fit(rows)
    assert round(model.inertia_, 3) == optimum
