"""The scikit-learn estimator."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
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
from kmeans_cl._devices import context_for
from kmeans_cl._parameters import METRICS, Parameters
from kmeans_cl._records import Candidate, Measurement, Refinement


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


class _Mixins(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):  # type: ignore[misc]
    pass


class KMeans(Parameters, _Mixins):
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
        self = cls(**{"n_clusters": len(centroids), "metric": METRICS[metric], **params})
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
            if self.n_steps_:
                ending = f"Took {self.n_steps_} mini-batches, and stopped"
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
