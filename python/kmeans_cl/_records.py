"""What a fit lists in its attributes."""

from typing import NamedTuple


class Measurement(NamedTuple):
    """One kernel launch, timed by its OpenCL event."""

    run: int
    iteration: int
    kernel: str
    strategy: str
    global_size: int
    local_size: int
    vector_length: int
    seconds: float


class Candidate(NamedTuple):
    """The fit at one number of a range of clusters."""

    clusters: int
    inertia: float
    silhouette: float


class Refinement(NamedTuple):
    """What `refine` did after the iterations."""

    trials: int
    kept: int
    iterations: int
    inertia_before: float
