"""Flags, configs, fit, predict and the small commands."""

import csv
import itertools
import re
import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file

STRATEGIES = ["global_atomic", "part_global", "part_local", "part_private"]


def load(path):
    return np.loadtxt(path, delimiter=",", skiprows=1)


def nearest(points, centroids):
    return ((points[:, None] - centroids) ** 2).sum(axis=2).argmin(axis=1).tolist()


def result_bytes(fit):
    files = ("centroids.csv", "labels.csv", "model.safetensors")
    numbers = fit.summary["inertia"], fit.summary["iterations"]
    return tuple((fit.folder / name).read_bytes() for name in files) + numbers


def test_the_files_agree_with_each_other_and_the_data(cli, sample):
    fit = cli.fit(sample, "-k", 6, "--tol", 0)
    points, labels = load(sample), np.array(fit.labels)
    assert fit.labels == nearest(points, fit.centroids)
    np.testing.assert_allclose(fit.centroids, [points[labels == i].mean(0) for i in range(6)])
    assert fit.summary["inertia"] == pytest.approx(((points - fit.centroids[labels]) ** 2).sum())
    assert fit.summary["masses"] == np.bincount(labels).tolist()
    assert fit.header == fit.summary["columns"] == ["x1", "x2", "x3", "x4"]
    assert (load_file(fit.folder / "model.safetensors")["centroids"] == fit.centroids).all()
    assert list(fit.summary["seconds"]) == ["read", "setup", "fit", "write", "total"]
    assert fit.summary["converged"] is True
    assert fit.summary["device"] in fit.notes


def test_every_strategy_pipeline_and_thread_count_gives_the_same_bytes(cli, sample):
    results = set()
    for strategy, pipeline, threads in itertools.product(
        STRATEGIES, ["fused", "three_stage"], "12"
    ):
        flags = ("-k", 6, "--strategy", strategy, "--pipeline", pipeline, "--device", "cpu")
        fit = cli.fit(sample, *flags, env={"POCL_MAX_PTHREAD_COUNT": threads})
        plan = fit.summary["plan"]
        assert plan["pipeline"] == pipeline
        assert plan["mass_update"] == plan["centroid_update"] == strategy
        results.add(result_bytes(fit))
    assert len(results) == 1


@pytest.mark.parametrize("name", ["quick-start", *STRATEGIES])
def test_shipped_configs(cli, configs, name):
    shutil.copytree(configs, cli.folder / "configs")
    printed = cli.run("fit", "-c", f"configs/{name}.yaml").out
    assert "1000 points, 4 features" in printed
    assert load(cli.folder / "out" / name / "centroids.csv").shape == (6, 4)
    if name in STRATEGIES:
        with open(cli.folder / "out" / name / "measurements.csv") as file:
            launches = list(csv.DictReader(file))
        assert {launch["strategy"] for launch in launches} - {""} == {name}
        assert sum(float(launch["seconds"]) for launch in launches) > 0


def test_no_config_is_left_untested(configs):
    names = {path.stem for path in configs.glob("*.yaml")}
    assert names == {"quick-start", "fashion-mnist", *STRATEGIES}


def test_the_sample_is_what_its_config_says(cli, configs, sample):
    words = re.search(r"kmeans-cl (generate.*)", (configs / "quick-start.yaml").read_text())[1]
    assert cli.run(*words.split()).out == sample.read_text()


def test_flags_win_over_the_file(cli, sample):
    config = cli.file(
        f"input: {{path: {sample}}}\nclusters: 3\nmax_iter: 1\n"
        "mass_update: {strategy: part_global}\n",
        "run.yaml",
    )
    summary = cli.fit("-k5", "--strategy=part_private", "-c", config).summary
    assert (summary["clusters"], summary["iterations"]) == (5, 1)
    assert summary["plan"]["mass_update"] == "part_private"


def test_boolean_flags_need_no_value(cli, sample):
    fit = cli.fit("--output.measurements", sample, "--output.report", "false")
    assert (fit.folder / "measurements.csv").exists()
    assert not (fit.folder / "report.html").exists()


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("", 2, "Usage"),
        ("fits", 2, "unknown command"),
        ("fit", 2, "no data"),
        ("fit data.csv other.csv", 2, "other.csv"),
        ("fit data.csv -x", 2, "-x"),
        ("fit data.csv -k", 2, "lacks its value"),
        ("fit data.csv --verbose -k 3", 2, "--verbose is unknown"),
        ("fit data.csv --tol -1", 2, "-1 is out of range"),
        ("fit absent.csv --init kmeans+", 1, "`kmeans+` is not"),
        ("fit data.csv --init model.safetensors", 2, "centroids.csv"),
        ("fit data.csv --init gap.csv", 1, "input.* keys apply to the data alone"),
        ("predict data.csv data.csv --max-cluster-size 9", 1, "--max-cluster-size is for fit"),
        ("fit data.csv -k 0", 2, "clusters"),
        ("fit data.csv --max-itr 5", 2, "max_iter"),
        ("fit data.csv -k 1 --strategy best", 2, "part_local"),
        ("fit data.csv -c typo.yaml", 2, "typo.yaml:2"),
        ("fit data.csv -c absent.yaml", 2, "absent.yaml"),
        ("fit data.csv --input.encoding klingon", 2, "input.encoding"),
        ("fit data.csv --device no-such-device", 1, "no-such-device"),
        ("fit data.csv -k 3", 1, "3 clusters"),
        ("fit absent.csv", 1, "absent.csv: No such file"),
        ("fit .", 1, "Is a directory"),
        ("predict", 2, "needs a model"),
        ("predict data.csv data.csv", 1, "data.csv"),
        ("devices --all=1", 2, "--all"),
        ("generate -n 1.5", 2, "whole number"),
        ("generate --noise 1", 2, "--noise"),
    ],
)
def test_exit_statuses(cli, words, status, message):
    cli.file("x\n1\n2\n")
    cli.file("seed: 1\nclustres: 2\n", "typo.yaml")
    cli.file("x\n1\nNA\n", "gap.csv")
    assert message in cli.run(*words.split(), status=status).err


def test_a_machine_with_no_driver_is_told_what_to_install(cli, sample):
    none = {"OCL_ICD_VENDORS": str(cli.folder), "OCL_ICD_FILENAMES": ""}
    for words in (["devices"], ["fit", sample]):
        assert "pocl" in cli.run(*words, status=1, env=none).err.lower()


def test_listings_and_help(cli):
    assert cli.run("devices").out.count("<- auto") == 1
    assert {line.split()[0] for line in cli.run("strategies").out.splitlines()} >= {*STRATEGIES}
    assert re.fullmatch(r"kmeans-cl \d+\.\d+\.\d+\n", cli.run("--version").out)
    assert "Examples:" in cli.run("--help").out
    assert "--mass-update.local-size" in cli.run("fit", "--help").out
    assert "--max-iter" not in cli.run("help", "predict").out


def test_generate(cli):
    flags = ("generate", "-n", 4000, "-d", 2, "-k", 1, "--spread", 0)
    cli.run(*flags, "-o", "new/a.npy")
    cli.run(*flags, "-o", "a.csv")
    array = np.load(cli.folder / "new/a.npy")
    np.testing.assert_allclose(array, load(cli.folder / "a.csv"), atol=1e-4)
    np.testing.assert_allclose([array.mean(0), array.std(0)], [[0, 0], [1, 1]], atol=0.06)
    assert cli.run(*flags, "--seed", 1).out != cli.run(*flags).out


@pytest.mark.parametrize("form", ["csv", "npy"])
@pytest.mark.parametrize("scale", ["none", "standard"])
def test_an_earlier_result_as_the_start(cli, sample, form, scale):
    flags = (sample, "--tol", 0, "--input.scale", scale)
    first = cli.fit(*flags, "-k", 6, "--output.format", form)
    again = cli.fit(*flags, "--init", first.folder / f"centroids.{form}")
    assert again.summary["masses"] == first.summary["masses"]
    assert again.summary["iterations"] <= 2


def test_a_start_is_matched_by_name(cli):
    cli.file("x,y\n0,10\n10,0\n")
    fit = cli.fit("data.csv", "--init", cli.file("Y,X\n0,9\n9,0\n", "start.csv"))
    assert fit.labels == [1, 0]
    for start, message in [("1\n2\n", "gives 1 column"), ("x,y\n1,\n2,3\n", "line 2")]:
        assert message in cli.refuse("x,y\n0,1\n1,0\n", "--init", cli.file(start, "start.csv"))


@pytest.mark.parametrize("size", [1, 1e200, 1e-200])
def test_standard_scaling(cli, size):
    rng = np.random.default_rng(0)
    side = np.arange(200) % 2
    columns = [side + rng.normal(0, 0.01, 200), rng.normal(0, 1000, 200), np.full(200, 0.1)]
    points = np.column_stack(columns)
    path = cli.file(points * size, "a.npy")
    fit = cli.fit(path, "-k", 2, "--input.scale", "standard", "--n-init", 10)
    labels = np.array(fit.labels)
    assert (labels == side).all() or (labels != side).all()
    means = np.array([points[labels == i].mean(0) for i in range(2)])
    np.testing.assert_allclose(fit.centroids / size, means, atol=1e-9)
    inertia = (((points - means[labels]) / points.std(0))[:, :2] ** 2).sum()
    assert fit.summary["inertia"] == pytest.approx(inertia)
    assert "of the variance" not in fit.notes
    assert cli.predict(fit, path).labels == fit.labels


def test_notes(cli):
    assert "y holds 100.0% of the variance" in cli.read("x,y\n1,1000\n2,9000\n").notes
    assert "note" not in cli.read("x,y\n1,3\n2,5\n").notes.replace(str(cli.folder), "")
    assert "note: " in cli.fit(cli.file("1\n1\n1\n"), "-k", 2).notes


def test_predict_matches_columns_by_name(cli):
    cli.file("x,y\n0,10\n10,0\n")
    fit = cli.fit("data.csv", "--init", "data.csv")
    new = cli.predict(fit, cli.file("id,Y,junk,X\n1,1,?!,9\n2,,3,0\n3,9,4,1\n"))
    assert (new.labels, new.summary["masses"]) == ([1, -1, 0], [1, 1])
    assert [path.name for path in new.folder.iterdir()] == ["labels.csv"]
    unnamed = cli.predict(fit, cli.file("9,1\n"))
    assert (unnamed.labels, "in order" in unnamed.notes) == ([1], True)
    assert cli.predict(fit, cli.file("a,b\n9,1\n"), "--input.columns", "b,a").labels == [0]
    for text, message in [("x,z\n1,2\n", "no column 'y'"), ("1,2,3\n", "needs 2")]:
        model = fit.folder / "model.safetensors"
        assert message in cli.run("predict", model, cli.file(text), status=1).err
