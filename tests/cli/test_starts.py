"""Refining and the starts, through the command."""

import numpy as np
import pytest

ROWS = np.random.default_rng(0).normal(0, 1, (800, 2)) + np.arange(800)[:, None] % 16 * 30


def test_the_summary_says_what_refining_did(cli):
    path = cli.file(ROWS, "rows.npy")
    plain = cli.fit(path, "-k", 16, "--init", "random", "--refine", "none").summary
    refined = cli.fit(path, "-k", 16, "--init", "random").summary
    assert "refinement" not in plain
    assert plain["masses"] != refined["masses"] == [50] * 16
    assert refined["refinement"]["inertia_before"] == plain["inertia"] > refined["inertia"]
    assert 0 < refined["refinement"]["kept"] < refined["refinement"]["trials"]


@pytest.mark.parametrize("name", ["kmeans||", "k-means||"])
def test_parallel_seeding_is_a_name_and_not_a_file(cli, name):
    path = cli.file(ROWS, "rows.npy")
    fit = cli.fit(path, "-k", 16, "--init", name, "--refine", "none")
    assert fit.summary["masses"] == [50] * 16
