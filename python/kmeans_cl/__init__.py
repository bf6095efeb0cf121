"""Exact, repeatable k-means on OpenCL devices, as a scikit-learn estimator."""

from kmeans_cl import _native
from kmeans_cl._data import DeviceData, to_device
from kmeans_cl._devices import Device, build_seconds, devices, strategies
from kmeans_cl._estimator import KMeans
from kmeans_cl._minibatch import MiniBatchKMeans
from kmeans_cl._records import Candidate, Measurement, Refinement

__all__ = [
    "Candidate",
    "Device",
    "DeviceData",
    "KMeans",
    "Measurement",
    "MiniBatchKMeans",
    "Refinement",
    "build_seconds",
    "devices",
    "strategies",
    "to_device",
]
__version__ = _native.version()
