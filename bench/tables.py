"""Times the command's own work: reading tables, writing labels, the report and starting up.

    python bench/tables.py [reading] [growth] [labels] [report] [startup]

Needs NumPy, pandas and pyarrow, and 4 GB in the temporary folder for `growth`.
"""

import argparse
import importlib
import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
COMMAND = os.environ.get("KMEANS_CL_COMMAND", str(ROOT / "build/src/cli/kmeans-cl"))
FASHION = "/usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz"
REPEATS = 3
ROWS, COLUMNS, DISTINCT_ROWS = 1_000_000, 32, 50_000
LABELS = 100_000_000
SHORT_FIT = ("--init", "random", "--max-iter", 1)


@dataclass
class Run:
    seconds: dict[str, float]  # those of summary.json, and "process"
    peak_bytes: int


def fit(*words: object, env: dict[str, str] | None = None) -> Run:
    begin = time.perf_counter()
    with tempfile.TemporaryFile() as output:
        command = [COMMAND, "fit", "--json", *map(str, words)]
        process = subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL, env=env)
        _, status, usage = os.wait4(process.pid, 0)
        elapsed = time.perf_counter() - begin
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        output.seek(0)
        return Run(json.load(output)["seconds"] | {"process": elapsed}, usage.ru_maxrss * 1024)


def median_fit(*words: object, repeats: int = REPEATS) -> Run:
    """After a first run, which builds the kernels."""
    runs = [fit(*words) for _ in range(repeats + 1)][1:]
    seconds = {key: statistics.median(run.seconds[key] for run in runs) for key in runs[0].seconds}
    return Run(seconds, max(run.peak_bytes for run in runs))


def peer_seconds(module: str, path: Path) -> float:
    read_csv = importlib.import_module(module).read_csv
    samples = []
    for _ in range(REPEATS):
        begin = time.perf_counter()
        read_csv(path)
        samples.append(time.perf_counter() - begin)
    return statistics.median(samples)


def generate(path: Path, points: int, features: int, clusters: int) -> Path:
    shape = map(str, ("-n", points, "-d", features, "-k", clusters))
    subprocess.run([COMMAND, "generate", *shape, "-o", path], check=True)
    return path


def write_table(path: Path, rows: int, name: str = "") -> Path:
    """Normal values of eight digits. A `name` adds a column of text."""
    values = np.random.default_rng(0).normal(size=(DISTINCT_ROWS, COLUMNS))
    block = "".join(name + ",".join(f"{x:.8g}" for x in row) + "\n" for row in values.tolist())
    with path.open("w") as file:
        file.write("name," * bool(name) + ",".join(f"x{j}" for j in range(COLUMNS)) + "\n")
        for _ in range(rows // DISTINCT_ROWS):
            file.write(block)
        file.flush()
        os.fsync(file.fileno())
    return path


def reading(folder: Path) -> None:
    for kind, name in (("numbers only", ""), ("with a text column", '"Lee, Ann",')):
        path = write_table(folder / "table.csv", ROWS, name)
        ours = median_fit(path, *SHORT_FIT).seconds["read"]
        print(f"{path.stat().st_size / 1e6:.0f} MB, {kind}: {ours:.2f} s", end="")
        for module in ("pandas", "pyarrow.csv"):
            theirs = peer_seconds(module, path)
            print(f"; {module} {theirs:.2f} s ({theirs / ours:.1f}x)", end="")
        print()


def growth(folder: Path) -> None:
    for rows in (ROWS, 10 * ROWS):
        run = median_fit(write_table(folder / "table.csv", rows), *SHORT_FIT, repeats=2)
        print(
            f"{rows:,} rows: read in {run.seconds['read']:.2f} s; the whole fit peaks at "
            f"{run.peak_bytes / 1e6:.0f} MB for {rows * COLUMNS * 8 / 1e6:.0f} MB of values"
        )


def labels(folder: Path) -> None:
    path = generate(folder / "line.npy", LABELS, 1, 64)
    for form in ("csv", "npy"):
        out = folder / form
        run = median_fit(path, "-k", 64, *SHORT_FIT, "--output.format", form, "-o", out, repeats=1)
        size = (out / f"labels.{form}").stat().st_size
        print(f"{LABELS:,} labels as {form}, {size / 1e6:.0f} MB: {run.seconds['write']:.2f} s")


def report(folder: Path) -> None:
    for name, path, clusters in (
        ("150 x 4", generate(folder / "small.csv", 150, 4, 3), 3),
        ("100,000 x 32", generate(folder / "medium.npy", 100_000, 32, 1000), 1000),
        ("Fashion-MNIST", FASHION, 256),
    ):
        words = (path, "-k", clusters, *SHORT_FIT, "-o", folder / "out", "--output.report")
        shown, hidden = (median_fit(*words, flag).seconds["write"] for flag in ("true", "false"))
        print(f"{name}, k={clusters}: the report adds {(shown - hidden) * 1e3:.0f} ms")


def startup(folder: Path) -> None:
    words = (generate(folder / "small.csv", 150, 4, 3), "-k", 3, "-o", folder / "out")
    caches = dict.fromkeys(("KMEANS_CL_CACHE_DIR", "POCL_CACHE_DIR"), str(folder / "cache"))
    cold = fit(*words, env=os.environ | caches).seconds["process"]
    warm = median_fit(*words, repeats=11).seconds["process"]
    print(f"150 x 4, the whole process: {warm:.3f} s warm, {cold:.2f} s cold")


JOBS: dict[str, Callable[[Path], None]] = {
    job.__name__: job for job in (reading, growth, labels, report, startup)
}


def main() -> None:
    parser = argparse.ArgumentParser(description="Times the command's own work.")
    parser.add_argument("jobs", nargs="*", help=f"of {', '.join(JOBS)}; all by default")
    names = parser.parse_args().jobs or list(JOBS)
    if not set(names) <= set(JOBS) or not shutil.which(COMMAND):
        parser.error(f"the jobs are {', '.join(JOBS)}, and they need {COMMAND}")
    # A child's peak memory starts from its parent's, so growth runs while this process is small.
    for name in sorted(names, key=lambda job: job != "growth"):
        with tempfile.TemporaryDirectory() as folder:
            JOBS[name](Path(folder))


if __name__ == "__main__":
    main()
