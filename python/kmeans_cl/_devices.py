"""Devices, and the one context that the process keeps on each."""

from __future__ import annotations

import warnings
from typing import NamedTuple

from kmeans_cl import _native


class Device(NamedTuple):
    """An OpenCL device. `unusable` says why it cannot give exact results, and is None if it can."""

    id: str
    name: str
    platform: str
    driver: str
    kind: str
    compute_units: int
    memory_bytes: int
    unusable: str | None


class Context(NamedTuple):
    handle: _native.Context
    device: Device


_contexts: dict[str, Context] = {}


def context_for(selector: str | Device) -> Context:
    """The context on the device that a value of `device` picks, made at first use."""
    if isinstance(selector, Device):
        selector = selector.id
    if not isinstance(selector, str):
        raise ValueError(f"device must be a string such as 'gpu', not {selector!r}")
    if selector not in _contexts:
        device = Device(*_native.select_device(selector))
        if device.id not in _contexts:
            handle = _native.context(_native.options({"device": device.id}))
            # If two threads race, both go on with the first context.
            _contexts.setdefault(device.id, Context(handle, device))
            if note := _native.tuning_note(handle):
                warnings.warn(note, RuntimeWarning, stacklevel=2)
        _contexts[selector] = _contexts[device.id]
    return _contexts[selector]


def devices() -> list[Device]:
    """Every OpenCL device, perhaps none."""
    return [Device(*fields) for fields in _native.devices()]


def strategies() -> dict[str, str]:
    """The name and description of every update strategy."""
    return dict(_native.strategies())


def build_seconds(device: str | Device = "auto") -> float:
    """The time that this process has spent on building or loading programs for a device."""
    return _native.build_seconds(context_for(device).handle)
