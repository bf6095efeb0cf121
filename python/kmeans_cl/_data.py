"""Arrays and data frames, as the library takes them."""

from __future__ import annotations

from typing import Any, NoReturn, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, validate_data

from kmeans_cl import _native
from kmeans_cl._devices import Context, Device, context_for

Array: TypeAlias = NDArray[Any]

# In the order of kmcl_type.
_CODES = ("f4", "f8", "f2", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8")
DTYPES = [np.dtype(code) for code in _CODES]
TYPE_OF = {dtype: number for number, dtype in enumerate(DTYPES)}

# Other types become the first. The library finds NaN and infinity without a pass of its own.
_CHECKS = {"dtype": [np.dtype(np.float64), *DTYPES], "ensure_all_finite": False}

_DEFAULTS = _native.options({})


def is_ready(values: object) -> TypeGuard[Array]:
    """Whether scikit-learn's checks, which cost as much as a small fit, would change nothing."""
    return (
        type(values) is np.ndarray
        and values.ndim == 2
        and values.size > 0
        and values.dtype in TYPE_OF
    )


def as_matrix(values: object, name: str) -> Array:
    matrix: Array = values if is_ready(values) else check_array(values, input_name=name, **_CHECKS)
    return matrix


def checked(estimator: BaseEstimator, X: Any, *, reset: bool) -> Array:
    """`X` as a matrix, after scikit-learn has noted or checked its columns."""
    # Both would otherwise become float64, unlike the same array in a .npy file.
    if isinstance(X, np.ndarray) and X.dtype.kind in "biuf":
        X = X.astype(np.uint8 if X.dtype == bool else X.dtype.newbyteorder("="), copy=False)
    # A pandas frame of plain numbers needs only that.
    types = X.dtypes if hasattr(X, "iloc") and X.ndim == 2 else [None]
    if all(dtype in TYPE_OF for dtype in types) and is_ready(values := X.to_numpy()):
        validate_data(estimator, X, reset=reset, skip_check_array=True)
        return values
    matrix: Array = validate_data(estimator, X, reset=reset, **_CHECKS)
    return matrix


class DeviceData:
    """Rows on a device, made by `to_device`. `numpy.asarray` copies them back.

    Attributes: `shape`, `dtype` (the precision: float32 or float64), `device`, and
    `feature_names` (a data frame's column names, or None).
    """

    ndim = 2

    def __init__(
        self, matrix: Array, context: Context, options: _native.Options, *, copy: bool
    ) -> None:
        self._context = context
        self._handle, precision = _native.data(
            context.handle, matrix, TYPE_OF[matrix.dtype], options, copy
        )
        self.shape: tuple[int, ...] = matrix.shape
        self.dtype = DTYPES[precision]
        self.device = context.device
        self.feature_names: Array | None = None

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("data on a device cannot be read without a copy")
        values = np.empty(self.shape, self.dtype)
        _native.read_data(self._handle, values)
        return np.asarray(values, dtype)

    def __reduce__(self) -> NoReturn:
        raise TypeError("data on a device cannot be pickled; numpy.asarray() copies it back")

    def __repr__(self) -> str:
        return f"DeviceData(shape={self.shape}, dtype={self.dtype}, device={self.device.name!r})"


def to_device(
    X: ArrayLike,
    device: str | Device = "auto",
    *,
    precision: str = "auto",
    memory_limit: int | str | None = None,
) -> DeviceData:
    """Copy an array or data frame to a device, for any number of fits and predictions.

    It is a plain copy: nothing is precomputed, and `X` is free again on return. float16, int8 and
    uint8 rows stay in their type. A copy that is too large for the device or `memory_limit` is
    kept on the host, and streamed from there.
    """
    noted = BaseEstimator()
    matrix = X if is_ready(X) else checked(noted, X, reset=True)
    limit = "auto" if memory_limit is None else memory_limit
    options = _native.options({"precision": precision, "memory_limit": limit})
    data = DeviceData(matrix, context_for(device), options, copy=True)
    data.feature_names = getattr(noted, "feature_names_in_", None)
    return data


def weights_for(data: DeviceData, sample_weight: ArrayLike | None) -> _native.Data | None:
    """A weight for each row of `data`, on its device."""
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight)
    if weights.ndim == 0:
        weights = np.broadcast_to(weights, len(data))
    if weights.shape != (len(data),):
        raise ValueError(f"sample_weight.shape == {weights.shape}, expected {(len(data),)}")
    column = as_matrix(weights[:, np.newaxis], "sample_weight")
    return DeviceData(column, data._context, _DEFAULTS, copy=False)._handle
