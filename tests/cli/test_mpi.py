"""The command under mpirun. tests/engine covers the arithmetic on many kinds of data."""

import json

import numpy as np
import pytest

TIMED = {"summary.json", "report.html"}


def assert_same(expected, found):
    names = {path.name for path in expected.folder.iterdir()}
    assert {path.name for path in found.folder.iterdir()} == names
    for name in names - TIMED:
        assert (found.folder / name).read_bytes() == (expected.folder / name).read_bytes(), name
    varying = dict.fromkeys(["seconds", "plan"])
    assert json.loads((found.folder / "summary.json").read_text()) == found.summary
    assert found.summary | varying == expected.summary | varying


def errors_of(done):
    return [line for line in done.err.splitlines() if line.startswith("error: ")]


def test_one_to_four_ranks_give_the_bytes_of_a_lone_process(cli, mpirun, sample):
    alone = cli.fit(sample)
    for ranks in 1, 2, 3, 4:
        assert_same(alone, cli.fit(sample, launcher=[*mpirun, "-n", ranks]))


def test_over_tcp_on_loopback(cli, mpirun, sample):
    tcp = [word.replace("self,vader", "self,tcp") for word in mpirun]
    launcher = [*tcp, "--mca", "btl_tcp_if_include", "lo", "-n", 3]
    assert_same(cli.fit(sample), cli.fit(sample, launcher=launcher))


def test_gaps_weights_and_scaling_span_the_shares(cli, mpirun):
    values = np.random.default_rng(0).normal(size=(200_003, 3)) * [1, 100, 1]
    values[:, 2] = abs(values[:, 2])
    values[[5, 100_000, 200_002], [0, 1, 2]] = np.nan
    words = [cli.file(values, "data.npy"), "--input.weights", 3, "--input.scale", "standard"]
    words += ["-k", "3..4", "--max-iter", 5]
    alone, shared = cli.fit(*words), cli.fit(*words, launcher=[*mpirun, "-n", 3])
    assert_same(alone, shared)
    assert shared.summary["skipped_rows"] == 3
    assert shared.notes.count("left out 3 of 200003 rows") == 1


def test_every_rank_takes_the_whole_start(cli, mpirun, sample):
    start = cli.file("x4,x3,x2,x1\n1,2,3,4\n0,0,0,0\n-4,1,0,2\n")
    words = [sample, "--init", start]
    assert_same(cli.fit(*words), cli.fit(*words, launcher=[*mpirun, "-n", 3]))


def test_a_rank_may_have_no_rows(cli, mpirun):
    path = cli.file("x,y\n0,0\n0,1\n9,9\n")
    assert_same(cli.fit(path, "-k", 2), cli.fit(path, "-k", 2, launcher=[*mpirun, "-n", 4]))


def test_one_rank_speaks(cli, mpirun, sample):
    out = cli.run("fit", sample, launcher=[*mpirun, "-n", 3]).out
    assert [out.count(text) for text in ("Device:", "Ranks:   3", "Result:")] == [1, 1, 1]


@pytest.mark.parametrize(
    ("last_rank", "status", "message"),
    [
        (["absent.npy"], 1, "rank 2: cannot read absent.npy"),
        (["other.npy"], 1, "rank 2: other.npy differs from the file of rank 0"),
        (["data.npy", "--device", "abacus"], 1, 'rank 2: no OpenCL device matches "abacus"'),
        (["data.npy", "--seed"], 2, "rank 2: --seed is unknown or lacks its value"),
        (["data.npy", "--seed", 1], 1, "`seed`: 0 on rank 0, but 1 on rank 2"),
        (["data.npy", "--input.scale", "standard"], 2, "rank 2 reads its input in another way"),
        (["data.npy", "--mass-update.local-size", 65536], 2, "rank 2: mass_update.local_size"),
    ],
)
def test_an_error_on_one_rank_ends_all_with_its_message(cli, mpirun, last_rank, status, message):
    values = np.random.default_rng(0).normal(size=(100, 2))
    cli.file(values, "data.npy")
    cli.file(-values, "other.npy")
    launcher = [*mpirun, "-n", 2, cli.path, "fit", "data.npy", "-o", "out", ":", "-n", 1]
    (error,) = errors_of(cli.run("fit", *last_rank, launcher=launcher, status=status))
    assert message in error
    assert not (cli.folder / "out").exists()


def test_a_bad_value_in_the_last_share_is_named_once(cli, mpirun):
    values = np.zeros((100, 2))
    values[98, 1] = np.inf
    done = cli.run("fit", cli.file(values, "data.npy"), launcher=[*mpirun, "-n", 3], status=1)
    (error,) = errors_of(done)
    assert "row 99, column 2" in error


def test_standard_input_is_refused(cli, mpirun):
    done = cli.run("fit", "-", launcher=[*mpirun, "-n", 2], stdin=b"1\n2\n", status=2)
    assert errors_of(done) == [
        "error: several ranks cannot share standard input: give them a plain file"
    ]
