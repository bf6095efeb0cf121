"""Drives the command named by KMEANS_CL_COMMAND, in a fresh folder for each test."""

import csv
import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]


def pytest_configure(config):
    config.addinivalue_line("markers", "heavy: takes long or needs much memory")


@dataclass
class Fit:
    folder: Path
    summary: dict
    notes: str

    @property
    def header(self):
        with open(self.folder / "centroids.csv", newline="", encoding="utf-8") as file:
            return next(csv.reader(file))

    @property
    def centroids(self):
        with open(self.folder / "centroids.csv", newline="", encoding="utf-8") as file:
            return np.array(list(csv.reader(file))[1:], dtype=float)

    @property
    def means(self):
        """What a fit of one cluster says about the values that were read."""
        return dict(zip(self.summary["columns"], self.centroids[0], strict=True))

    @property
    def labels(self):
        header, *lines = (self.folder / "labels.csv").read_text().splitlines()
        assert header == "cluster"
        return [int(line) for line in lines]


class Command:
    def __init__(self, folder):
        self.path = Path(os.environ.get("KMEANS_CL_COMMAND", ROOT / "build/src/cli/kmeans-cl"))
        self.path = self.path.resolve()
        self.folder = folder
        self.runs = 0

    def file(self, content, name="data.csv"):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, np.ndarray):
            np.save(path, content)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def run(self, *words, status=0, stdin=b"", env=None, launcher=(), **options):
        done = subprocess.run(
            [*map(str, launcher), self.path, *map(str, words)],
            cwd=self.folder,
            input=stdin,
            capture_output=True,
            env=os.environ | (env or {}),
            timeout=300,
            **options,
        )
        done.out, done.err = done.stdout.decode(), done.stderr.decode()
        assert done.returncode == status, done.err
        assert "Sanitizer" not in done.err and "runtime error" not in done.err, done.err
        return done

    def results(self, *words, **options):
        self.runs += 1
        folder = self.folder / f"out{self.runs}"
        done = self.run(*words, "-o", folder, "--json", **options)
        return Fit(folder, json.loads(done.out), done.err)

    def fit(self, *words, **options):
        return self.results("fit", *words, **options)

    def predict(self, fit, *words, **options):
        return self.results("predict", fit.folder / "model.safetensors", *words, **options)

    def read(self, content, *words, name="data.csv", **options):
        path = content if isinstance(content, Path) else self.file(content, name)
        return self.fit(path, "-k", 1, *words, **options)

    def refuse(self, content, *words, name="data.csv", status=1):
        """The error for an input, which must leave nothing behind."""
        path = content if isinstance(content, Path) else self.file(content, name)
        done = self.run("fit", path, "-k", 1, "-o", "refused", *words, status=status)
        assert not (self.folder / "refused").exists()
        return done.err[done.err.index("error: ") :]


@pytest.fixture
def cli(tmp_path):
    return Command(tmp_path)


@pytest.fixture(scope="module")
def module_cli(tmp_path_factory):
    return Command(tmp_path_factory.mktemp("module"))


@pytest.fixture
def configs():
    return ROOT / "configs"


@pytest.fixture
def sample(configs):
    return configs / "sample.csv"


@pytest.fixture
def public_data():
    if "KMEANS_CL_TEST_DATA" not in os.environ:
        pytest.skip("KMEANS_CL_TEST_DATA is not set")
    return Path(os.environ["KMEANS_CL_TEST_DATA"]).resolve()
