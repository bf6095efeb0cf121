"""The scikit-learn estimator for mini-batches."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Self, cast

import numpy as np
from numpy.typing import ArrayLike

from kmeans_cl import _native
from kmeans_cl._data import TYPE_OF, Array, DeviceData, as_matrix, weights_for
from kmeans_cl._devices import Device
from kmeans_cl._estimator import KMeans

# The most that the key `batches` takes.
_ALL_BATCHES = 2**31 - 1

_ROWS_PER_CLUSTER_BETWEEN_REASSIGNMENTS = 10


class MiniBatchKMeans(KMeans):
    """`KMeans(algorithm="minibatch")`, in place of `sklearn.cluster.MiniBatchKMeans`.

    Parameters
    ----------
    max_iter : int
        The batches of `fit` draw at most this many times the data's rows.
    max_no_improvement : int or None
        None makes `batches="auto"` use all of `max_iter`. A number changes nothing.
    reassignment_ratio : float
        `partial_fit` moves the centroids that have seen less than this times the most that any has
        to random rows, once for every ten rows a cluster. 0 turns that off.
    compute_labels
        Accepted, and changes nothing.

    The others are those of `KMeans`.

    Attributes
    ----------
    n_iter_ : int
        After `fit`, how many times the data's rows the batches drew, rounded up.

    The others are those of `KMeans`. After `partial_fit`, `labels_`, `inertia_` and `masses_`
    describe its rows alone.
    """

    _seen: Array
    _auto_runs = 3
    _unreassigned_rows = 0

    def __init__(
        self,
        n_clusters: int | str | range = 8,
        *,
        init: str | ArrayLike | Callable[..., ArrayLike] = "k-means++",
        max_iter: int = 100,
        batch_size: int | str = "auto",
        verbose: int = 0,
        compute_labels: bool = True,
        random_state: int | np.random.RandomState | None = None,
        tol: float = 0.0,
        max_no_improvement: int | None = 10,
        init_size: int | str | None = None,
        n_init: int | str = "auto",
        reassignment_ratio: float = 0.01,
        batches: int | str = "auto",
        metric: str = "euclidean",
        seed: int | None = None,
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
        shared = {name: value for name, value in locals().items() if name in _SHARED}
        super().__init__(algorithm="minibatch", **shared)
        self.compute_labels = compute_labels
        self.max_no_improvement = max_no_improvement
        self.reassignment_ratio = reassignment_ratio

    def partial_fit(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Move each centroid to the mean of all the rows that it has been given, these too.

        Unless the estimator is fitted, the start is first chosen among these rows.
        """
        fitted = self.__sklearn_is_fitted__()
        if fitted and not hasattr(self, "_seen"):
            raise ValueError(
                "partial_fit needs the weight behind each centroid, which a model file does not "
                "hold: pickle the estimator, or start a new one with init=cluster_centers_"
            )
        settings = self._fit_settings()
        if fitted:
            settings["clusters"] = len(self._seen)
        options = _native.options(settings)
        with self._unchanged_on_failure():
            data = self._data(X, options, reset=not fitted)
            weights = weights_for(data, sample_weight)
            self._unreassigned_rows += len(data)
            if fitted:
                centroids = as_matrix(self.cluster_centers_, "cluster_centers_").copy()
                seen = self._seen.copy()
                if self._unreassigned_rows >= _ROWS_PER_CLUSTER_BETWEEN_REASSIGNMENTS * len(seen):
                    self._unreassigned_rows = 0
                    self._reassign(centroids, seen, data, sample_weight)
                start: _native.Model | None = _native.model(centroids, TYPE_OF[centroids.dtype])
            elif isinstance(self.n_clusters, str | range):
                raise ValueError("partial_fit needs one number of clusters, not a range")
            else:
                start = next(self._starts(X, data))
                seen = np.zeros(self.n_clusters)
            outcome = _native.fit(data._handle, options, weights, start, None, seen)
        steps = self.n_steps_ if fitted else 0
        waiting = self._unreassigned_rows
        self._keep(outcome, data, download=data is not X)
        self._seen, self.n_steps_, self._unreassigned_rows = seen, steps + 1, waiting
        return self

    def _reassign(
        self, centroids: Array, seen: Array, data: DeviceData, sample_weight: ArrayLike | None
    ) -> None:
        """Changes the first two. The library refuses bad rows and weights afterwards."""
        starved = seen < self.reassignment_ratio * seen.max()
        if not starved.any():
            return
        rows = np.asarray(data)
        usable = np.isfinite(rows).all(1) & (
            np.asarray(1 if sample_weight is None else sample_weight) > 0
        )
        if self.metric == "cosine":
            usable &= rows.any(1)
        seed = int(cast(int, self._seed()))
        random = np.random.RandomState([*divmod(seed, 2**32), self.n_steps_])
        count = min(starved.sum(), usable.sum() // 2)
        moved = np.argsort(seen, kind="stable")[:count]
        centroids[moved] = rows[random.choice(np.flatnonzero(usable), count, replace=False)]
        seen[moved] = seen[~starved].min()

    def _fit_settings(self) -> dict[str, object]:
        if (
            not isinstance(self.reassignment_ratio, int | float | np.number)
            or not 0 <= self.reassignment_ratio <= 1
        ):
            raise ValueError(
                f"reassignment_ratio must be from 0 to 1, not {self.reassignment_ratio!r}"
            )
        settings = super()._fit_settings()
        if self.max_no_improvement is None and self.batches == "auto":
            settings["batches"] = _ALL_BATCHES
        return settings

    def _keep(self, outcome: _native.Outcome, data: DeviceData, *, download: bool) -> None:
        super()._keep(outcome, data, download=download)
        batches, batch_size = outcome[11]
        self._seen, self._unreassigned_rows = self.masses_.copy(), 0
        if batches:
            self.n_iter_ = -(-batches * batch_size // len(data))


_SHARED = set(KMeans._get_param_names())
