"""Running kmeans-cl, from Python and through the command."""

import json
import statistics
import subprocess
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from bench.session import Session
from bench.timing import ITERATIONS
from bench.workloads import Problem
from kmeans_cl import DeviceData, KMeans, to_device


def device_name(device: str) -> str:
    return to_device([[0.0]], device).device.name


def estimator(device: str, settings: dict[str, str], clusters: int, **parameters: Any) -> KMeans:
    """`settings` has the config's keys, the nested ones dotted."""
    for key, value in settings.items():
        section, _, inner = key.partition(".")
        parameters[section] = {**parameters.get(section, {}), inner: value} if inner else value
    return KMeans(clusters, device=device, **{"random_state": 0, **parameters})


@dataclass(frozen=True)
class Lloyd:
    problem: Problem
    device: str
    settings: dict[str, str]
    resident: DeviceData | None = None

    def placed(self) -> "Lloyd":
        """With the data on the GPU beforehand. A CPU reads it where it is."""
        resident = None if self.device == "cpu" else to_device(self.problem.data, self.device)
        return Lloyd(self.problem, self.device, self.settings, resident)

    def fit(self, measurements: bool = False) -> KMeans:
        """Unless the data is resident, this also brings the labels to the host."""
        start = self.problem.start
        model = estimator(
            self.device,
            self.settings,
            len(start),
            init=start,
            max_iter=ITERATIONS,
            tol=0,
            measurements=measurements,
        )
        data = self.problem.data if self.resident is None else self.resident
        return model.fit(data, sample_weight=self.problem.weights)


def lloyd_command(
    session: Session, problem: Problem, settings: dict[str, str], folder: Path
) -> list[str]:
    """Saves the problem in the folder."""
    flags = {"device": session.device, "max_iter": str(ITERATIONS), "tol": "0", **settings}
    files = {"input.path": problem.data, "init": problem.start, "input.weights": problem.weights}
    for key, values in files.items():
        if values is not None:
            flags[key] = str(folder / f"{key}.npy")
            np.save(flags[key], values)
    command = [session.command, "fit", "--json"]
    for key, value in flags.items():
        command += [f"--{key.replace('_', '-')}", value]
    return command


def time_command(session: Session, problem: Problem, settings: dict[str, str]) -> float:
    """The time that the command reports for its fit, after a warm-up."""
    with TemporaryDirectory() as folder:
        command = lloyd_command(session, problem, settings, Path(folder))
        summaries = [
            json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
            for _ in range(session.repeats + 1)
        ]
    return float(statistics.median(summary["seconds"]["fit"] for summary in summaries[1:]))
