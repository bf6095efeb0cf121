"""`kmeans-cl tune`, and the store of winners."""

import csv
import json

import numpy as np
import pytest

WINNER = {"strategy": "global_atomic", "global_size": 0, "local_size": 0, "vector_length": 4}


@pytest.fixture(scope="module")
def tuned(module_cli):
    """The output of one tuning, and the store that it wrote."""
    cli = module_cli
    env = {"KMEANS_CL_TUNING_DIR": str(cli.folder / "new/store")}
    done = cli.run("tune", "-n", 3000, "-d", 3, "-k", 7, "--max-iter", 4, env=env)
    (path,) = (cli.folder / "new/store").iterdir()
    return done, path


class Store:
    """A copy of that store, whose winner nobody would choose untuned."""

    def __init__(self, cli, path):
        self.cli = cli
        self.content = json.loads(path.read_text())
        ((self.name, self.section),) = self.content["sections"].items()
        (self.winner,) = self.section["shapes"].values()
        self.winner.update(fused=False, mass_update=WINNER, centroid_update=dict(WINNER))
        self.path = cli.file(json.dumps(self.content), f"store/{path.name}")
        self.env = {"KMEANS_CL_TUNING_DIR": str(self.path.parent)}
        self.data = cli.file(np.random.default_rng(0).random((3000, 3), np.float32), "data.npy")

    def fit(self, *words):
        return self.cli.fit(self.data, "-k", 7, *words, env=self.env)


@pytest.fixture
def store(cli, tuned):
    return Store(cli, tuned[1])


def uses_the_winner(fit):
    return fit.summary["plan"]["centroid_update"] == "global_atomic"


def test_the_ranking_is_sorted_and_marks_what_is_stored(tuned):
    done, path = tuned
    table = done.out.split("centroid_update\n")[1].split("\n\n")[0]
    rows = [[word for word in line.split() if "/" not in word] for line in table.splitlines()]
    times = [float(row[0]) for row in rows]
    assert times == sorted(times)
    tried = {(row[2], row[3]) for row in rows}
    for strategy in ("global_atomic", "part_global", "part_local", "part_private"):
        assert {("fused", strategy), ("three_stage", strategy)} <= tried
    (stored,) = [row for row in rows if row[-1] == "stored"]
    (section,) = json.loads(path.read_text())["sections"].values()
    (winner,) = section["shapes"].values()
    assert winner["fused"] == (stored[2] == "fused")
    assert winner["centroid_update"]["strategy"] == stored[4]
    assert str(path) in done.out


def test_auto_runs_the_winner_with_the_same_result(cli, store):
    fit = store.fit("--output.measurements")
    assert uses_the_winner(fit) and "ignored" not in fit.notes
    assert fit.summary["plan"]["pipeline"] == "three_stage"
    with open(fit.folder / "measurements.csv", newline="") as file:
        updates = [row for row in csv.DictReader(file) if row["kernel"] == "update_sums"]
    assert {(row["strategy"], row["vector_length"]) for row in updates} == {("global_atomic", "4")}
    untuned = cli.fit(store.data, "-k", 7)
    assert not uses_the_winner(untuned)
    assert fit.labels == untuned.labels and np.array_equal(fit.centroids, untuned.centroids)


@pytest.mark.parametrize(
    "words", [("-k", 20), ("--strategy", "part_private"), ("--pipeline", "fused")]
)
def test_the_winner_is_for_its_shapes_and_for_auto(store, words):
    assert not uses_the_winner(store.fit(*words))


def test_a_stale_store_is_ignored_with_a_note(store):
    store.content["sections"] = {"an older driver": store.section}
    store.path.write_text(json.dumps(store.content))
    fit = store.fit()
    assert not uses_the_winner(fit)
    assert "stale" in fit.notes and str(store.path) in fit.notes


@pytest.mark.parametrize("damage", ["empty", "cut", "list", "local_size", "vector_length"])
def test_a_damaged_store_is_ignored_with_a_note(store, damage):
    store.winner["centroid_update"][damage] = 1 << 20
    text = json.dumps(store.content)
    store.path.write_text({"empty": "", "cut": text[:-9], "list": "[]"}.get(damage, text))
    fit = store.fit()
    assert not uses_the_winner(fit)
    assert "damaged" in fit.notes and str(store.path) in fit.notes


def test_a_winner_of_another_application_is_passed_over(store):
    store.winner["mass_update"] = WINNER | {"strategy": "sharded"}
    store.path.write_text(json.dumps(store.content))
    fit = store.fit()
    assert not uses_the_winner(fit) and "ignored" not in fit.notes


def test_tuning_on_data_keeps_the_other_winners(cli, store):
    store.content["sections"]["another driver"] = store.section
    store.path.write_text(json.dumps(store.content))
    cli.run("tune", store.data, "-k", 20, "--max-iter", 2, "--output.dir", "unused", env=store.env)
    sections = json.loads(store.path.read_text())["sections"]
    assert sections["another driver"] == store.section
    assert len(sections[store.name]["shapes"]) == 2
    assert uses_the_winner(store.fit())
    assert not (cli.folder / "unused").exists()


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        (("data.npy", "-n", 5), 2, "not both"),
        (("-n", 0), 2, "--points"),
        (("--colour", "red"), 2, "unknown key"),
        (("-n", 1e12), 1, "do not fit"),
        (("-n", 5, "-d", 3, "-k", 7), 1, "too few points"),
    ],
)
def test_refusals_leave_the_store_alone(cli, store, words, status, cause):
    before = store.path.read_bytes()
    assert cause in cli.run("tune", *words, status=status, env=store.env).err
    assert store.path.read_bytes() == before


def test_it_needs_a_place_for_the_store(cli):
    assert "KMEANS_CL_TUNING_DIR" in cli.run("tune", "-n", 100, status=1).err
