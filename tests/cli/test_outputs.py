"""What a run does to the output folder and the terminal."""

import contextlib
import json
import os
import pty
import signal
import subprocess

import numpy as np
import pytest

FILES = {"centroids.csv", "labels.csv", "model.safetensors", "report.html", "summary.json"}


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


def test_nothing_is_written_unless_asked(cli, sample):
    done = cli.run("fit", sample, "-k", 3)
    assert contents(cli.folder) == {}
    assert done.out.startswith("Device: ")
    assert [line.split()[0] for line in done.out.split("\n\n")[1].splitlines()] == [
        "cluster",
        *"012",
    ]
    assert "\r" not in done.err


def test_other_files_are_left_alone(cli, sample):
    cli.file("mine", "out/labels.npy")
    elsewhere = cli.file("mine", "elsewhere.txt")
    (cli.folder / "out/labels.csv").symlink_to(elsewhere)
    printed = cli.run("fit", sample, "-o", "out", "--json").out
    found = contents(cli.folder / "out")
    assert set(found) == FILES | {"labels.npy"}
    assert found["labels.npy"] == elsewhere.read_bytes() == b"mine"
    assert found["summary.json"].decode() == printed


@pytest.mark.parametrize(
    "words",
    [
        "out/labels.csv",
        "link.csv",
        "data.csv --init out/labels.csv",
        "data.csv --input.weights out/labels.csv",
    ],
)
def test_an_input_is_never_replaced(cli, words):
    cli.file("x\n1\n2\n")
    (cli.folder / "link.csv").symlink_to(cli.file("x\n1\n2\n", "out/labels.csv"))
    assert "is an input" in cli.run("fit", *words.split(), "-o", "new/../out", status=2).err
    assert contents(cli.folder / "out") == {"labels.csv": b"x\n1\n2\n"}
    assert not (cli.folder / "new").exists()


def test_an_unusable_folder_is_found_before_the_data_is_read(cli):
    cli.file("", "file")
    (cli.folder / "out/labels.csv").mkdir(parents=True)
    assert "cannot write in file/x" in cli.run("fit", "absent.csv", "-o", "file/x", status=1).err
    assert "out/labels.csv" in cli.run("fit", "absent.csv", "-o", "out", status=1).err


def test_runs_side_by_side_may_share_a_new_parent_folder(cli):
    for attempt in range(6):
        words = [cli.path, "fit", "absent.csv", "--device", "absent", "-o"]
        runs = [
            subprocess.Popen(
                [*words, f"new{attempt}/a/b/{i}"], cwd=cli.folder, stderr=subprocess.PIPE, text=True
            )
            for i in range(4)
        ]
        assert all("no OpenCL device matches" in run.communicate()[1] for run in runs)


def test_a_failed_write_keeps_the_old_file(cli):
    cli.file("old", "out/a.csv")
    script = f"ulimit -f 8; exec '{cli.path}' generate -o out/a.csv"
    done = subprocess.run(["sh", "-c", script], cwd=cli.folder, capture_output=True, text=True)
    assert (done.returncode, "cannot write out/a.csv" in done.stderr) == (1, True)
    assert contents(cli.folder / "out") == {"a.csv": b"old"}


def heed_interrupts():
    """A background job inherits an ignored SIGINT, which the command leaves ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def test_interrupting_a_write_leaves_nothing(cli):
    words = [cli.path, "generate", "-n", "1e9", "-o", "out/a.csv"]
    with subprocess.Popen(words, cwd=cli.folder, preexec_fn=heed_interrupts) as process:
        while process.poll() is None and not any(
            files for _, _, files in os.walk(cli.folder / "out")
        ):
            pass
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    assert contents(cli.folder) == {}


@contextlib.contextmanager
def in_terminal(cli, *words):
    ours, theirs = pty.openpty()
    command = [cli.path, *map(str, words)]
    with subprocess.Popen(
        command, cwd=cli.folder, stdout=theirs, stderr=theirs, preexec_fn=heed_interrupts
    ) as process:
        os.close(theirs)
        seen = bytearray()

        def wait_for(text):
            while text not in seen:
                seen.extend(os.read(ours, 4096))

        try:
            yield process, wait_for
        finally:
            process.kill()
            os.close(ours)


def test_a_terminal_shows_progress_and_then_the_table(cli, sample):
    with in_terminal(cli, "fit", sample, "-k", 6) as (process, wait_for):
        for text in (b"reading", b"seeding", b"iterating", b"\r\x1b[KData:", b"No file"):
            wait_for(text)
        assert process.wait(60) == 0


def test_interrupting_a_fit(cli, sample):
    with in_terminal(cli, "fit", sample, "--n-init", 10**9, "-o", "out") as (process, wait_for):
        wait_for(b" left")
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    assert contents(cli.folder) == {}


def test_names_stay_text(cli):
    names = ["=1+1", '<script>"a",b</script>', "@x\x1b[2J", "2020"]
    header = ",".join('"' + name.replace('"', '""') + '"' for name in names)
    path = cli.file(header + "\n1,2,3,4\n5,6,7,9\n")
    fit = cli.fit(path, "-k", 2, "--input.header", "true")
    assert json.loads((fit.folder / "summary.json").read_text())["columns"] == names
    assert fit.header == ["'=1+1", names[1], "'" + names[2], "'2020"]
    assert "<script" not in (fit.folder / "report.html").read_text()
    start = fit.folder / "centroids.csv"
    again = cli.run("fit", path, "--input.header", "true", "--init", start)
    assert "\x1b" not in again.out + again.err
    assert "in order" not in again.err


@pytest.mark.parametrize("code", ["f4", "f8"])
def test_centroids_read_back_exactly(cli, code):
    row = np.array([[1 / 3, -1e-38, 3e38, 2e7]], code)
    assert (cli.read(row, name="a.npy").centroids == row).all()
