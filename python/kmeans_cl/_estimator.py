"""The scikit-learn estimator."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils import check_random_state

from kmeans_cl import _native
from kmeans_cl._data import (
    DTYPES,
    TYPE_OF,
    Array,
    DeviceData,
    as_matrix,
    checked,
    is_ready,
    weights_for,
)
from kmeans_cl._devices import Device, context_for
from kmeans_cl._records import Candidate, Measurement, Refinement

# What scikit-learn's n_init="auto" gives a random or callable start.
_AUTO_RUNS = 10

# In the order of kmcl_metric.
_METRICS = ("euclidean", "cosine")


class _Scaling(NamedTuple):
    """What a loaded model was scaled by, and its centroids before and after."""

    offset: Array
    scale: Array
    centroids: Array
    scaled: Array


def _print_iteration(iteration: int, moved: int) -> None:
    if iteration == 1:
        print("Initialization complete")
    print(f"Iteration {iteration}, {moved} rows changed cluster.", flush=True)


def _centroids_in(parts: _native.ModelParts, values: Any) -> Array:
    return np.frombuffer(values, DTYPES[parts[0]]).reshape(-1, parts[1])


class KMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """K-means on an OpenCL device, in place of `sklearn.cluster.KMeans`.

    Parameters
    ----------
    n_clusters, init, n_init, max_iter, tol, verbose, random_state
        As in scikit-learn. An integer `random_state` is the config's `seed`. `n_clusters` may
        also be a range to choose from by silhouette: "2..20", or the same as `range(2, 21)`.
        `init` may also be "k-means||".
    copy_x
        Accepted, and changes nothing: the input is never written to.
    algorithm : {"lloyd", "elkan", "minibatch"}
        "elkan" is "lloyd". "minibatch" learns from random batches, then iterates once.
    batch_size, batches, init_size : int or "auto"
        For "minibatch": the rows in a batch, how many batches, and the rows to seed among.
    metric : {"euclidean", "cosine"}
        With "cosine", centroids have length 1, and distances and the inertia are in 1 - cos.
    max_cluster_size : int, optional
        The most rows in a cluster. `labels_` then has the nearest centroids with room.
    seed : int, optional
        The config's name for an integer `random_state`.
    refine : {"auto", "none", "thorough"}
        How hard to look for a lower inertia after the iterations. "auto" does nothing when
        `init` is an array or a callable.
    precision : {"auto", "float32", "float64"}
    device : str or Device
        "auto", "cpu", "gpu", "PLATFORM:DEVICE", or part of a name.
    memory_limit : int or str, optional
        The most device memory to use: bytes, or such as "512MiB". Rows that do not fit it, or the
        device, are streamed, with the same result.
    pipeline, strategy, mass_update, centroid_update, labeling, per_device
        As in the config, with dicts and lists for what is nested there. They change the time
        and nothing else.
    checkpoint : path, optional
        A file in which a long `fit` saves its state, and from which the same fit goes on after
        being stopped. It needs a fixed `random_state`, and is left in place at the end.
    checkpoint_interval : float
        The least number of seconds between checkpoints.
    resume : {"auto", True, False}
        "auto" goes on from the checkpoint if it is of this fit; True refuses any other.
    measurements : bool
        Whether to time every kernel launch.

    Attributes
    ----------
    cluster_centers_, labels_, inertia_, n_iter_, n_features_in_, feature_names_in_
        As in scikit-learn. After a fit on device data, `labels_` is downloaded when first read.
    candidates_ : list of Candidate
        The inertia and silhouette at each number of a range; empty without a range.
    converged_ : bool
    n_steps_ : int
        The mini-batches that were taken.
    masses_ : ndarray of shape (n_clusters,)
        Each cluster's row count, or its total weight.
    refinement_ : Refinement
        What `refine` did. `n_iter_` counts the iterations before it.
    device_ : Device
    plan_ : dict
        The pipeline, labeling, mass_update and centroid_update that ran.
    streaming_ : dict or None
        If the rows went through the device in chunks: chunk_rows, peak_bytes and moved_bytes.
    measurements_ : list of Measurement
    """

    feature_names_in_: Array
    _scaling: _Scaling | None = None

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

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster the rows of an array, a data frame or the result of `to_device`."""
        self._fit(X, sample_weight)
        return self

    def fit_predict(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> NDArray[np.int32]:
        """Fit, and return each row's cluster."""
        return self.fit(X, sample_weight=sample_weight).labels_

    def fit_transform(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Array:
        """Fit, and return each row's distance to each centroid."""
        data = self._fit(X, sample_weight)
        return self._distances(self._model(), data)

    def predict(self, X: ArrayLike) -> NDArray[np.int32]:
        """Each row's nearest centroid, the lowest index on a tie."""
        model, options = self._model(), _native.options(self._settings())
        data = self._data(X, options, reset=False)
        labels = np.empty(len(data), np.int32)
        _native.predict(model, data._handle, options, labels)
        return labels

    def transform(self, X: ArrayLike) -> Array:
        """Each row's distance to each centroid: Euclidean, or 1 - cos."""
        model, options = self._model(), _native.options(self._settings())
        return self._distances(model, self._data(X, options, reset=False))

    def score(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """The inertia of `X`, negated so that higher is better."""
        model, options = self._model(), _native.options(self._settings())
        data = self._data(X, options, reset=False)
        return -_native.score(model, data._handle, weights_for(data, sample_weight), options)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the centroids and column names as a safetensors file, whole or not at all."""
        model = self._model()
        if hasattr(self, "feature_names_in_"):
            _native.set_columns(model, list(self.feature_names_in_))
        _native.save(model, os.fsencode(path))

    @classmethod
    def load(cls, path: str | os.PathLike[str], **params: Any) -> Self:
        """An estimator that predicts with a saved model. `params` are such as `device`."""
        parts = _native.load(os.fsencode(path))
        _, features, values, scaled, offset, scale, columns, metric = parts
        centroids = _centroids_in(parts, values)
        self = cls(**{"n_clusters": len(centroids), "metric": _METRICS[metric], **params})
        self.cluster_centers_ = centroids
        self.n_features_in_ = features
        if columns:
            self.feature_names_in_ = np.array(columns, dtype=object)
        if scaled is not None:
            self._scaling = _Scaling(
                np.frombuffer(offset),
                np.frombuffer(scale),
                centroids.copy(),
                _centroids_in(parts, scaled),
            )
        return self

    @cached_property
    def labels_(self) -> NDArray[np.int32]:
        """Each fitted row's cluster."""
        if "_pending_labels" not in self.__dict__:
            raise AttributeError(f"this {type(self).__name__} has no labels_: call fit first")
        result, rows = self._pending_labels
        labels = np.empty(rows, np.int32)
        _native.read_labels(result, labels)
        self.__dict__["labels_"] = labels
        self.__dict__.pop("_pending_labels", None)
        return labels

    def __getstate__(self) -> dict[str, Any]:
        pending = {"labels_": self.labels_} if "_pending_labels" in self.__dict__ else {}
        state = {**super().__getstate__(), **pending}
        state.pop("_pending_labels", None)
        return state

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "cluster_centers_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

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
        settings["metric"] = _METRICS[self._metric()]
        if self.algorithm == "minibatch":
            settings["algorithm"] = self.algorithm
        for name in ("batch_size", "batches", "init_size", "max_cluster_size"):
            if (value := getattr(self, name)) not in (None, "auto"):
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
        if isinstance(self.init, str) or self.algorithm == "minibatch":
            settings["seed"] = self._seed()
        settings["resume"] = self.resume
        if self.checkpoint is not None:
            self._check_repeatable(seeded="seed" in settings)
            settings["checkpoint"] = os.fspath(self.checkpoint)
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
        if self.metric not in _METRICS:
            raise ValueError(f"metric must be 'euclidean' or 'cosine', not {self.metric!r}")
        return _METRICS.index(self.metric)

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
            return _AUTO_RUNS if callable(self.init) or (named and self.init == "random") else 1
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

    def _data(self, X: ArrayLike, options: _native.Options, *, reset: bool) -> DeviceData:
        """Check `X` against the fitted columns, or note its own, and put it on the device."""
        if isinstance(X, DeviceData):
            self._check_placement(X)
            self._check_columns(X.shape[1], X.feature_names, reset=reset)
            return X
        if is_ready(X) and not hasattr(self, "feature_names_in_"):
            matrix = X
            self._check_columns(matrix.shape[1], None, reset=reset)
        else:
            matrix = checked(self, X, reset=reset)
        return DeviceData(matrix, context_for(self.device), options, copy=False)

    def _check_placement(self, data: DeviceData) -> None:
        if self.device != "auto" and context_for(self.device).device != data.device:
            raise ValueError(f"device={self.device!r}, but the data is on {data.device.name}")
        if self.precision != "auto" and self.precision != data.dtype.name:
            raise ValueError(
                f"precision={self.precision!r}, but the data on the device is {data.dtype}: "
                "give the precision to to_device()"
            )

    def _check_columns(self, count: int, names: Array | None, *, reset: bool) -> None:
        if reset:
            self.n_features_in_ = count
            self.__dict__.pop("feature_names_in_", None)
            if names is not None:
                self.feature_names_in_ = names
        elif count != getattr(self, "n_features_in_", count):
            raise ValueError(
                f"X has {count} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        elif names is not None:
            fitted = getattr(self, "feature_names_in_", names)
            if not np.array_equal(names, fitted):
                raise ValueError(f"X has the columns {names}, but the fit had {fitted}")

    def _starts(self, X: ArrayLike, data: DeviceData) -> Iterator[_native.Model | None]:
        """What each call of the library starts from; None where it chooses for itself."""
        if isinstance(self.init, str):
            yield None
        elif callable(self.init):
            rows = np.asarray(X, data.dtype)
            state = check_random_state(self.random_state if self.seed is None else self.seed)
            for _ in range(self._n_init):
                yield self._start(self.init(rows, self.n_clusters, random_state=state), data)
        else:
            yield self._start(self.init, data)

    def _start(self, centroids: ArrayLike, data: DeviceData) -> _native.Model:
        start = as_matrix(centroids, "init")
        if start.shape != (self.n_clusters, data.shape[1]):
            wanted = (
                f"clusters {self.n_clusters}"
                if len(start) != self.n_clusters
                else f"features of the data {data.shape[1]}"
            )
            raise ValueError(
                f"The shape of the initial centers {start.shape} does not match "
                f"the number of {wanted}."
            )
        return _native.model(start, TYPE_OF[start.dtype])

    @contextmanager
    def _unchanged_on_failure(self) -> Iterator[None]:
        """The old centroids must not be left with the new columns."""
        before = self.__dict__.copy()
        try:
            yield
        except BaseException:
            self.__dict__.clear()
            self.__dict__.update(before)
            raise

    def _fit(self, X: ArrayLike, sample_weight: ArrayLike | None) -> DeviceData:
        options = _native.options(self._fit_settings())
        with self._unchanged_on_failure():
            data = self._data(X, options, reset=True)
            outcome = self._best_run(X, data, options, weights_for(data, sample_weight))
        self._keep(outcome, data, download=data is not X)
        self._announce(outcome[5])
        return data

    def _best_run(
        self,
        X: ArrayLike,
        data: DeviceData,
        options: _native.Options,
        weights: _native.Data | None,
    ) -> _native.Outcome:
        if not isinstance(self.n_clusters, str | range) and len(data) < self.n_clusters:
            raise ValueError(f"n_samples={len(data)} should be >= n_clusters={self.n_clusters}.")
        report = _print_iteration if self.verbose else None
        runs = (
            _native.fit(data._handle, options, weights, start, report)
            for start in self._starts(X, data)
        )
        return min(runs, key=lambda outcome: outcome[2])

    def _keep(self, outcome: _native.Outcome, data: DeviceData, *, download: bool) -> None:
        result, parts, inertia, iterations, converged, _, masses, plan = outcome[:8]
        launches, tried, self.streaming_, (self.n_steps_, _), refinement = outcome[8:]
        self.refinement_ = Refinement(*refinement)
        self.cluster_centers_ = _centroids_in(parts, parts[2])
        self.inertia_ = inertia
        self.n_iter_ = iterations
        self.converged_ = converged
        self.masses_ = np.frombuffer(masses)
        self.device_ = data.device
        self.plan_ = plan
        self.measurements_ = [Measurement(*launch) for launch in launches]
        self.candidates_ = [Candidate(*candidate) for candidate in tried]
        self._scaling = None
        self._pending_labels = (result, len(data))
        self.__dict__.pop("labels_", None)
        if download:
            self.labels_  # noqa: B018

    def _announce(self, in_use: int) -> None:
        if self.verbose:
            ending = "Converged" if self.converged_ else "Stopped at max_iter"
            print(f"{ending} after {self.n_iter_} iterations, inertia {self.inertia_}.")
        if in_use < len(self.masses_):
            warnings.warn(
                f"Number of distinct clusters ({in_use}) found smaller than n_clusters "
                f"({len(self.masses_)}). Possibly due to duplicate points in X.",
                ConvergenceWarning,
                stacklevel=4,
            )

    def _model(self) -> _native.Model:
        """Made anew for each call, since callers assign to `cluster_centers_` and edit it."""
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet: call fit first.")
        centroids = as_matrix(self.cluster_centers_, "cluster_centers_")
        if self._scaling is None:
            return _native.model(centroids, TYPE_OF[centroids.dtype], self._metric())
        offset, scale, loaded, scaled = self._scaling
        if not np.array_equal(centroids, loaded):
            scaled = ((centroids - offset) / scale).astype(scaled.dtype)
        return _native.model(scaled, TYPE_OF[scaled.dtype], self._metric(), offset, scale)

    def _distances(self, model: _native.Model, data: DeviceData) -> Array:
        distances = np.empty((len(data), self._n_features_out), data.dtype)
        _native.transform(model, data._handle, distances)
        return distances
