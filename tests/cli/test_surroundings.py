"""Trouble around a run: its disk, its pipes, signals, its cache, its home and its locale."""

import os
import resource
import signal
import subprocess

import numpy as np
import pytest

RESULTS = ["centroids.csv", "labels.csv", "model.safetensors"]
# The fewest kernels to build, for the tests that start from an empty cache.
SMALL_FIT = ["-k", "3", "--init", "random", "--refine", "none"]


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def results_in(folder):
    return [(folder / name).read_bytes() for name in RESULTS]


@pytest.fixture
def expected(cli, sample):
    return results_in(cli.fit(sample, *SMALL_FIT).folder)


@pytest.fixture
def many_labels(cli):
    """A fit that writes 8 MB, into a folder that holds the results of another."""
    data = cli.file(np.arange(4_000_000.0) % 251, "data.npy")
    words = ["fit", data, "--max-iter", "1", "-o", "out", "--init"]
    cli.run(*words, cli.file("0\n200\n", "two.csv"))
    return [*words, cli.file("0\n100\n200\n", "three.csv")]


def test_a_full_disk_keeps_the_earlier_results(cli, many_labels):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (6_000_000,) * 2)

    before = files_in(cli.folder / "out")
    assert (
        "cannot write out/labels.csv" in cli.run(*many_labels, status=1, preexec_fn=limit_files).err
    )
    assert files_in(cli.folder / "out") == before
    assert len(os.listdir(cli.folder / "out")) == len(before)


@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)]
)
@pytest.mark.heavy
def test_a_signal_while_writing_keeps_the_earlier_results(cli, many_labels, number, status):
    out = cli.folder / "out"
    before = files_in(out)

    def is_writing():
        return any(files == ["labels.csv"] for _, _, files in os.walk(out))

    # On a busy machine, a run may be through with the labels before it is seen or stopped.
    for _ in range(20):
        with subprocess.Popen(
            [cli.path, *many_labels],
            cwd=cli.folder,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            while process.poll() is None and not is_writing():
                pass
            process.send_signal(signal.SIGSTOP)
            caught = is_writing()
            if caught:
                process.send_signal(number)
            process.send_signal(signal.SIGCONT)
        if caught:
            break
        before = files_in(out)
    assert process.returncode == status
    assert files_in(out) == before
    assert len(os.listdir(out)) == len(before) + (number == signal.SIGKILL)


@pytest.mark.parametrize("streams", [["stdout"], ["stderr"], ["stdout", "stderr"]])
def test_a_closed_pipe_loses_no_results(cli, sample, expected, streams):
    with_note = cli.file(sample.read_text().replace("\n", ",word\n"))
    reading, writing = os.pipe()
    os.close(reading)
    words = [cli.path, "fit", with_note, *SMALL_FIT, "-o", "out"]
    subprocess.run(words, cwd=cli.folder, **dict.fromkeys(streams, writing))
    os.close(writing)
    assert results_in(cli.folder / "out") == expected


def test_a_full_standard_output_is_an_error(cli, sample):
    with open("/dev/full", "w") as full:
        words = [cli.path, "fit", sample, *SMALL_FIT, "--json"]
        done = subprocess.run(words, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, "cannot write to standard output" in done.stderr) == (1, True)


def test_a_decimal_comma_locale(cli, sample, expected):
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", cli.folder / "de"], check=True)
    german = {"LOCPATH": str(cli.folder), "LC_ALL": "de"}
    assert subprocess.check_output(["/usr/bin/printf", "%.1f", "1"], env=german) == b"1,0"
    assert results_in(cli.fit(sample, *SMALL_FIT, "--tol", "0.0001", env=german).folder) == expected


@pytest.mark.heavy
def test_without_a_home(cli, sample):
    """Only as far as the data, which is read once the device is open: a fit would build kernels."""
    unset = ["HOME", "XDG_CACHE_HOME", "POCL_CACHE_DIR", "KMEANS_CL_CACHE_DIR"]
    homeless = ["env", *(f"-u{name}" for name in unset), f"TMPDIR={cli.folder}"]
    for launcher in (homeless, [*homeless, "HOME=/dev/null/home"]):
        done = cli.run("fit", "absent.csv", launcher=launcher, status=1)
        assert done.out.startswith("Device: ") and "cannot read absent.csv" in done.err

    # A folder that others can write is not trusted.
    (cli.folder / f"kmeans-cl-pocl-{os.geteuid()}").chmod(0o777)
    assert "POCL_CACHE_DIR" in cli.run("fit", sample, launcher=launcher, status=1).err


@pytest.mark.heavy
def test_several_processes_on_one_cold_cache(cli, sample, expected):
    cache = cli.folder / "new/cache"
    cold = {"KMEANS_CL_CACHE_DIR": str(cache)}
    words = [cli.path, "fit", sample, *SMALL_FIT, "-o"]
    folders = [cli.folder / name for name in "abc"]
    processes = [subprocess.Popen([*words, folder], env=os.environ | cold) for folder in folders]
    assert [process.wait(300) for process in processes] == [0, 0, 0]
    assert [results_in(folder) for folder in folders] == [expected] * 3

    # A damaged entry would be replaced.
    entries = {path: path.stat().st_ino for path in cache.iterdir()}
    assert {path.suffix for path in entries} == {".bin"}
    assert results_in(cli.fit(sample, *SMALL_FIT, env=cold).folder) == expected
    assert {path: path.stat().st_ino for path in cache.iterdir()} == entries
