"""Stopping the command and going on. tests/engine resumes from every kind of place."""

import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

STORED = Path(__file__).with_name("checkpoint_version1.safetensors")
STORED_FIT = ["-k", "3..5", "--n-init", 2, "--init", "random", "--refine", "none"]
RESULTS = ["centroids.csv", "labels.csv", "model.safetensors"]


def results_in(folder):
    return [(folder / name).read_bytes() for name in RESULTS]


@pytest.fixture(scope="module")
def long_fit(module_cli):
    """Default settings, on data that takes thousands of iterations over all its runs."""
    data = module_cli.file(np.random.default_rng(0).normal(size=(4000, 4)), "data.npy")
    words = [data, "-k", 30, "--n-init", 40]
    return ["fit", *words], results_in(module_cli.fit(*words).folder)


def stop_at_a_checkpoint(cli, words, number, launcher=()):
    command = [*launcher, cli.path, *words, "-o", "out", "--checkpoint-interval", 0]
    with subprocess.Popen(
        list(map(str, command)),
        cwd=cli.folder,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        # A background job inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not (cli.folder / "out/checkpoint.safetensors").exists():
            assert process.poll() is None
            time.sleep(0.002)
        time.sleep(0.05)
        process.send_signal(number)
    assert not (cli.folder / "out/labels.csv").exists()
    return process.returncode


def assert_resumes(cli, long_fit, *flags, **options):
    words, expected = long_fit
    done = cli.run(*words, "-o", "out", *flags, **options)
    assert done.err.count("resuming from out/checkpoint.safetensors") == 1
    assert results_in(cli.folder / "out") == expected
    left = {path.name for path in (cli.folder / "out").iterdir()}
    assert left == {*RESULTS, "report.html", "summary.json"}


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_stopped_fit_resumes_to_the_same_bytes(cli, long_fit, number, status):
    assert stop_at_a_checkpoint(cli, long_fit[0], number) == status
    assert_resumes(cli, long_fit, "--resume")


def test_forgetting_the_flag_loses_nothing(cli, long_fit):
    stop_at_a_checkpoint(cli, long_fit[0], signal.SIGKILL)
    assert_resumes(cli, long_fit)


def test_another_number_of_ranks_resumes(cli, long_fit, mpirun):
    stop_at_a_checkpoint(cli, long_fit[0], signal.SIGTERM, [*mpirun, "-n", 3])
    assert_resumes(cli, long_fit, "--resume", launcher=[*mpirun, "-n", 2])


def test_a_checkpoint_of_format_version_1_resumes(cli, sample):
    checkpoint = shutil.copy(STORED, cli.folder / "stored")
    resumed = cli.fit(sample, *STORED_FIT, "--checkpoint", checkpoint, "--resume")
    whole = cli.fit(sample, *STORED_FIT)
    assert "resuming from" in resumed.notes
    assert results_in(resumed.folder) == results_in(whole.folder)
    assert resumed.summary["candidates"] == whole.summary["candidates"]


def test_what_does_not_belong_is_refused_and_kept(cli, sample):
    path = cli.file(STORED.read_bytes(), "out/checkpoint.safetensors")
    other = cli.file(sample.read_text().replace("1", "2", 5))

    def refusal(data, *flags):
        return cli.run("fit", data, *STORED_FIT, "-o", "out", "--resume", *flags, status=1).err

    assert "it is of other data" in refusal(other)
    assert "`max_iter` was 300, and is now 50" in refusal(sample, "--max-iter", 50)
    assert "`scaling` was none" in refusal(sample, "--input.scale", "standard")
    short = cli.run("fit", sample, "-o", "out", "--checkpoint-interval", 1e6)
    assert "not resuming from out/checkpoint.safetensors: it is of another fit" in short.err
    assert path.read_bytes() == STORED.read_bytes()
    path.write_bytes(STORED.read_bytes().replace(b'_version":"1"', b'_version":"2"'))
    assert "it has format version 2" in refusal(sample)


def test_the_input_is_no_checkpoint(cli, sample):
    data = cli.file(sample.read_bytes())
    done = cli.run("fit", data, "--checkpoint", data, "--checkpoint-interval", 0, status=1)
    assert "cannot use" in done.err
    assert data.read_bytes() == sample.read_bytes()


def test_a_result_in_the_place_of_the_checkpoint_stays(cli, sample):
    flags = ["--checkpoint", "out/model.safetensors", "--checkpoint-interval", 0]
    cli.run("fit", sample, "-o", "out", *flags)
    assert results_in(cli.folder / "out") == results_in(cli.fit(sample).folder)


def test_resume_needs_a_place(cli, sample):
    assert "needs a checkpoint" in cli.run("fit", "--resume", sample, status=2).err
    assert "there is none yet" in cli.fit("--resume", sample).notes
