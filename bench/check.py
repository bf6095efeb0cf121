"""Checking labels against float64 arithmetic."""

from dataclasses import dataclass

from bench.arrays import Array, Arrays

# How much farther than the best a label may be, relatively.
TOLERANCES = {"float32": 1e-5, "float64": 1e-12}


@dataclass(frozen=True)
class Verdict:
    wrong_labels: int
    inertia: float  # unweighted


def check_labels(arrays: Arrays, data: Array, centroids: Array, labels: Array) -> Verdict:
    """Dot products about the centroids' mean find the best; plain differences then judge."""
    slack = 1 + TOLERANCES[data.dtype.name]
    centres = arrays.put_float64(centroids)
    origin = centres.mean(0)
    centred = centres - origin
    half_norms = (centred * centred).sum(1) / 2
    wrong = 0
    inertia = 0.0
    for block in arrays.blocks(len(data), max(centroids.shape)):
        rows = arrays.put_float64(data[block])
        nearest = (half_norms - (rows - origin) @ centred.T).argmin(1)
        best = ((rows - centres[nearest]) ** 2).sum(1)
        own = ((rows - centres[arrays.put(labels[block].copy())]) ** 2).sum(1)
        wrong += len(rows) - int((own <= best * slack).sum())
        inertia += float(own.sum())
    return Verdict(wrong, inertia)
