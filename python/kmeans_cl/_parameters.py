"""The estimators' parameters, and the library's keys that they become."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from kmeans_cl._devices import Device

# In the order of kmcl_metric.
METRICS = ("euclidean", "cosine")


class Parameters:
    """`KMeans` describes them."""

    # What scikit-learn's n_init="auto" gives a random or callable start.
    _auto_runs = 10

    def __init__(
        self,
        n_clusters: int | str | range = 8,
        *,
        init: str | ArrayLike | Callable[..., ArrayLike] = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        verbose: int = 0,
        random_state: int | np.random.RandomState | None = None,
        copy_x: bool = True,
        algorithm: str = "lloyd",
        batch_size: int | str = "auto",
        batches: int | str = "auto",
        init_size: int | str | None = None,
        metric: str = "euclidean",
        max_cluster_size: int | None = None,
        seed: int | None = None,
        refine: str = "auto",
        precision: str = "auto",
        device: str | Device = "auto",
        memory_limit: int | str | None = None,
        pipeline: str = "auto",
        strategy: str = "auto",
        mass_update: Mapping[str, object] | None = None,
        centroid_update: Mapping[str, object] | None = None,
        labeling: Mapping[str, object] | None = None,
        per_device: Sequence[Mapping[str, object]] | None = None,
        checkpoint: str | os.PathLike[str] | None = None,
        checkpoint_interval: float = 2,
        resume: bool | str = "auto",
        measurements: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.copy_x = copy_x
        self.algorithm = algorithm
        self.batch_size = batch_size
        self.batches = batches
        self.init_size = init_size
        self.metric = metric
        self.max_cluster_size = max_cluster_size
        self.seed = seed
        self.refine = refine
        self.precision = precision
        self.device = device
        self.memory_limit = memory_limit
        self.pipeline = pipeline
        self.strategy = strategy
        self.mass_update = mass_update
        self.centroid_update = centroid_update
        self.labeling = labeling
        self.per_device = per_device
        self.checkpoint = checkpoint
        self.checkpoint_interval = checkpoint_interval
        self.resume = resume
        self.measurements = measurements

    def _settings(self) -> dict[str, object]:
        """The keys that fitting and predicting share. The library checks their values."""
        settings: dict[str, object] = {
            "precision": self.precision,
            "pipeline": self.pipeline,
            "strategy": self.strategy,
        }
        for name in ("mass_update", "centroid_update", "labeling"):
            section = getattr(self, name)
            if section is None:
                continue
            if not isinstance(section, Mapping):
                example = "method" if name == "labeling" else "strategy"
                raise ValueError(f"{name} must be a dict such as {{{example!r}: {section!r}}}")
            settings.update({f"{name}.{key}": value for key, value in section.items()})
        if self.memory_limit is not None:
            settings["memory_limit"] = self.memory_limit
        if self.per_device is not None:
            settings["per_device"] = json.dumps(self.per_device, ensure_ascii=False, default=str)
        return settings

    def _fit_settings(self) -> dict[str, object]:
        if self.algorithm not in ("lloyd", "elkan", "minibatch"):
            raise ValueError(
                f"algorithm must be 'lloyd', 'elkan' or 'minibatch', not {self.algorithm!r}"
            )
        if self.seed is not None and self.random_state is not None:
            raise ValueError("give seed or random_state, not both")
        self._n_init = self._runs()
        settings = self._settings()
        settings["clusters"] = self._clusters()
        settings["n_init"] = self._n_init
        settings["refine"] = self.refine
        settings["metric"] = METRICS[self._metric()]
        if self.algorithm == "minibatch":
            settings["algorithm"] = self.algorithm
        for name in ("batch_size", "batches", "init_size", "max_cluster_size"):
            if (value := getattr(self, name)) is not None:
                settings[name] = value
        settings["max_iter"] = self.max_iter
        settings["tol"] = self.tol
        settings["output.measurements"] = self.measurements
        if self.init is None or isinstance(self.init, str):
            if self.init not in ("k-means++", "kmeans++", "k-means||", "kmeans||", "random"):
                raise ValueError(
                    "init must be 'k-means++', 'k-means||', 'random', an array or a callable, "
                    f"not {self.init!r}"
                )
            settings["init"] = self.init
        if isinstance(self.init, str) or self.algorithm == "minibatch" or self.refine == "thorough":
            settings["seed"] = self._seed()
        settings["resume"] = self.resume
        if self.checkpoint is not None:
            self._check_repeatable(seeded="seed" in settings)
            settings["checkpoint"] = os.fsdecode(self.checkpoint)
            settings["checkpoint_interval"] = self.checkpoint_interval
        return settings

    def _check_repeatable(self, *, seeded: bool) -> None:
        fixed = self.seed is not None or isinstance(self.random_state, int | Integral)
        if callable(self.init) or (seeded and not fixed):
            raise ValueError(
                "only the same fit can resume from a checkpoint, so it needs an integer "
                "random_state, and an init that is not a callable"
            )

    def _metric(self) -> int:
        if self.metric not in METRICS:
            raise ValueError(f"metric must be 'euclidean' or 'cosine', not {self.metric!r}")
        return METRICS.index(self.metric)

    def _clusters(self) -> object:
        clusters = self.n_clusters
        if isinstance(clusters, int | Integral):
            return clusters
        if isinstance(clusters, range) and clusters and clusters.step == 1:
            clusters = f"{clusters[0]}..{clusters[-1]}"
        if not isinstance(clusters, str) or ".." not in clusters:
            raise ValueError(
                "n_clusters must be an integer, or an ascending range with a step of 1 "
                f"such as '2..20' or range(2, 21), not {clusters!r}"
            )
        if not isinstance(self.init, str):
            raise ValueError(
                f"n_clusters is the range {clusters}, but a given start fixes the number of "
                "clusters: init must be 'k-means++', 'k-means||' or 'random'"
            )
        return clusters

    def _runs(self) -> int:
        named = isinstance(self.init, str)
        if self.n_init == "auto":
            return (
                self._auto_runs if callable(self.init) or (named and self.init == "random") else 1
            )
        if not isinstance(self.n_init, int | Integral) or int(self.n_init) < 1:
            raise ValueError(f"n_init must be 'auto' or a positive integer, not {self.n_init!r}")
        if named or callable(self.init) or self.n_init == 1:
            return int(self.n_init)
        warnings.warn(
            "Explicit initial center position passed: performing only one init, "
            f"not n_init={self.n_init}.",
            RuntimeWarning,
            stacklevel=5,
        )
        return 1

    def _seed(self) -> object:
        if self.seed is not None:
            return self.seed
        if isinstance(self.random_state, int | Integral):
            return self.random_state
        return check_random_state(self.random_state).randint(2**63, dtype=np.uint64)
