from collections.abc import Callable
from typing import Any, NewType, TypeAlias

from numpy.typing import NDArray

Options = NewType("Options", object)
Context = NewType("Context", object)
Data = NewType("Data", object)
Model = NewType("Model", object)
Result = NewType("Result", object)

_Array: TypeAlias = NDArray[Any]
_Device: TypeAlias = tuple[str, str, str, str, str, int, int, str | None]
_Measurement: TypeAlias = tuple[int, int, str, str, int, int, int, float]

# Precision, features, centroids; scaled centroids, offset and scale, or None thrice; column names;
# metric.
ModelParts: TypeAlias = tuple[int, int, Any, Any, Any, Any, list[str], int]

# Result, model, inertia, iterations, converged, clusters in use, masses, plan, measurements,
# candidates, streaming, the number and size of the mini-batches, and the refinement.
Outcome: TypeAlias = tuple[
    Result,
    ModelParts,
    float,
    int,
    bool,
    int,
    bytearray,
    dict[str, str],
    list[_Measurement],
    list[tuple[int, float, float]],
    dict[str, int] | None,
    tuple[int, int],
    tuple[int, int, int, float],
]

def version() -> str: ...
def options(settings: dict[str, object], /) -> Options: ...
def devices() -> list[_Device]: ...
def select_device(selector: str, /) -> _Device: ...
def strategies() -> list[tuple[str, str]]: ...
def context(options: Options, /) -> Context: ...
def build_seconds(context: Context, /) -> float: ...
def tuning_note(context: Context, /) -> str: ...
def data(
    context: Context, values: _Array, type: int, options: Options, copy: bool, /
) -> tuple[Data, int]: ...
def read_data(data: Data, into: _Array, /) -> None: ...
def fit(
    data: Data,
    options: Options,
    weights: Data | None,
    start: Model | None,
    report: Callable[[int, int], None] | None,
    seen: _Array = ...,
    /,
) -> Outcome: ...
def read_labels(result: Result, into: _Array, /) -> None: ...
def model(
    centroids: _Array, type: int, metric: int = ..., offset: _Array = ..., scale: _Array = ..., /
) -> Model: ...
def set_columns(model: Model, names: list[str], /) -> None: ...
def save(model: Model, path: bytes, /) -> None: ...
def load(path: bytes, /) -> ModelParts: ...
def predict(model: Model, data: Data, options: Options, into: _Array, /) -> None: ...
def transform(model: Model, data: Data, into: _Array, /) -> None: ...
def score(model: Model, data: Data, weights: Data | None, options: Options, /) -> float: ...
