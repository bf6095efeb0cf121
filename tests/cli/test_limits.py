"""Input past a limit is refused by name, under caps on memory and on processor time."""

import gzip
import resource

import pytest

pytestmark = pytest.mark.heavy  # The sanitizers cannot start under a cap on memory.

MIB = 2**20
MOST_COLUMNS = 2**20


def refusal(cli, *words, mebibytes=400, status=1):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (mebibytes * MIB,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    return cli.run("fit", "-k", 1, *words, status=status, preexec_fn=cap).err


def test_a_small_gzip_file_that_unpacks_to_a_gigabyte(cli):
    path = cli.file(gzip.compress(b"0\n" * 8 * MIB) * 64, "data.csv.gz")
    assert "that memory has room for" in refusal(cli, path)
    assert "512 MiB and 500 times its size" in refusal(cli, path, mebibytes=1200)


def test_input_without_end(cli):
    assert "that memory has room for" in refusal(cli, "/dev/zero")
    assert "the limit is 256 KiB" in refusal(cli, "-c", "/dev/zero", status=2)


def test_a_line_past_the_limit(cli):
    path = cli.file(b"x,y\n1,2\n3," + b" " * (64 * MIB - 3) + b"4\n5,6\n")
    assert cli.read(path).means == {"x": 3, "y": 4}
    path = cli.file(b"x,y\n1,2\n3," + b" " * (64 * MIB - 2) + b"4\n5,6\n")
    assert "line 3 is too long: the limit is 64 MiB" in refusal(cli, path)


@pytest.mark.parametrize(
    ("before", "cell", "message"),
    [
        (b"", b"1;", "too many columns"),
        (b"1,2\n" * 300, b",", "line 301 has too many cells"),
    ],
    ids=["first", "late"],
)
def test_too_many_columns(cli, before, cell, message):
    path = cli.file(before + cell * 16 * MOST_COLUMNS + b"1\n")
    assert f"{message}: the limit is {MOST_COLUMNS}" in refusal(cli, path)


def test_short_rows_under_a_wide_header(cli):
    path = cli.file(",".join(["x"] * 10_000) + "\n" + "1,2\n" * 100_000)
    assert "100000 lines of 10000 columns take 7629 MiB" in refusal(cli, path)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("seed: " + "[" * 200_000, "the limit is 8 levels"),
        (
            "- &0 x\n" + "".join(f"- &{i + 1} [{f'*{i},' * 9}]\n" for i in range(20)),
            "anchors and aliases: the limit is 64",
        ),
        ("clusters: 16777217", "16777216"),
    ],
    ids=["nesting", "aliases", "clusters"],
)
def test_configs(cli, sample, config, message):
    assert message in refusal(cli, sample, "-c", cli.file(config, "run.yaml"), status=2)
