"""The benchmarks run and their label check can fail. Nothing here looks at a time."""

import json
import subprocess
import sys
from itertools import groupby
from pathlib import Path

import numpy as np

from bench.arrays import Arrays
from bench.check import check_labels
from bench.first_fit import fastest_first_fit
from bench.sweep import CPU_SPACE, GPU_SPACE, sweep
from bench.timing import Peer, time_peers
from bench.workloads import Problem

ROOT = Path(__file__).parents[2]


def test_the_check_passes_ties_and_finds_near_misses():
    data = np.array([[1e6], [1e6 + 1], [1e6 + 1.0001]])
    centroids = np.array([[1e6], [1e6 + 2]])
    assert check_labels(Arrays(), data, centroids, np.array([0, 1, 1])).wrong_labels == 0
    assert check_labels(Arrays(), data, centroids, np.array([1, 0, 0])).wrong_labels == 2


def test_the_sweep_repeats_and_reaches_the_ends_of_its_ranges():
    for space in (CPU_SPACE, GPU_SPACE):
        shapes = sweep(space, 42, seed=0)
        assert shapes == sweep(space, 42, seed=0) != sweep(space, 42, seed=1)
        sizes = zip(*((row.rows, row.features, row.clusters) for row in shapes), strict=True)
        assert tuple((min(size), max(size)) for size in sizes) == space.ranges


def test_a_failing_peer_does_not_stop_the_others():
    times = time_peers([Peer("bad", lambda _: 1 // 0), Peer("good", lambda most: most)], 2, "gpu")
    assert "ZeroDivisionError" in times["bad"].failure
    assert times["good"].failure is None
    assert times["good"].iterations == 20


def test_we_and_the_best_peer_take_turns():
    calls = []
    peer = Peer("peer", lambda most: calls.append("peer") or most)
    time_peers([peer], 3, "gpu", lambda: calls.append("ours"))
    assert [name for name, _ in groupby(calls)] == ["peer", "ours", "peer", "ours", "peer"]


def test_a_row_is_run_checked_and_recorded(tmp_path):
    path = tmp_path / "rows.json"
    options = "--shape 500,3,4 --repeats 1 --peers elkan --profile --set strategy=part_local"
    subprocess.run(
        [sys.executable, "-m", "bench", *options.split(), "--json", path], cwd=ROOT, check=True
    )
    record = json.loads(path.read_text())
    (run,) = record["runs"]
    assert run["wrong_labels"] == 0
    assert run["plan"]["mass_update"] == "part_local"
    assert run["profile"]
    assert list(record["peers"]) == ["Elkan"]
    assert list(run["ratios"]) == ["Python"]


def test_a_first_fit_is_timed_only_for_peers_that_could_win():
    data = np.random.default_rng(0).random((200, 3))
    problem = Problem(data, data[:4], None)
    assert fastest_first_fit(problem, {"absent": 2.0, "slower": 3.0}, 20) == 2.0
    assert 0 < fastest_first_fit(problem, {"Elkan": 0.0, "absent": 1e9}, 20) < 1e9


def test_a_streamed_row_stays_within_a_quarter_of_the_data(tmp_path):
    path = tmp_path / "rows.json"
    options = "stream --shape 600000,3,4 --repeats 1 --no-peers"
    subprocess.run(
        [sys.executable, "-m", "bench", *options.split(), "--json", path], cwd=ROOT, check=True
    )
    (run,) = json.loads(path.read_text())["runs"]
    assert 0 < run["peak_bytes"] <= 600000 * 3


def test_ranks_are_timed_and_checked(tmp_path):
    path = tmp_path / "rows.json"
    options = "ranks --shape 500,3,4 --repeats 1 --ranks 3"
    subprocess.run(
        [sys.executable, "-m", "bench", *options.split(), "--json", path], cwd=ROOT, check=True
    )
    assert list(json.loads(path.read_text())["rank_seconds"]) == ["3"]
