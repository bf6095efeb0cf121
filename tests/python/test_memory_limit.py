"""Memory limits and compact types change no result."""

import re

import numpy as np
import pytest

from kmeans_cl import KMeans, to_device

ROWS = np.random.default_rng(0).normal(scale=20, size=(200_000, 3)).astype(np.float32)


def fitted(X, sample_weight=None, **params):
    return KMeans(3, random_state=0, max_iter=3, **params).fit(X, sample_weight=sample_weight)


def outcome(model):
    return model.cluster_centers_.tobytes(), model.labels_.tobytes(), model.inertia_, model.n_iter_


def test_a_limit_streams_a_mapped_file(tmp_path):
    np.save(tmp_path / "rows.npy", ROWS)
    mapped = np.load(tmp_path / "rows.npy", mmap_mode="r")
    weights = np.arange(len(ROWS)) % 3
    whole, limited = fitted(ROWS, weights), fitted(mapped, weights, memory_limit="2MiB")
    assert whole.streaming_ is None
    assert 0 < limited.streaming_["peak_bytes"] <= 2**21
    assert outcome(limited) == outcome(whole)
    assert np.array_equal(limited.predict(mapped), whole.labels_)
    assert np.array_equal(limited.transform(mapped), whole.transform(ROWS))
    assert limited.score(mapped, sample_weight=weights) == -whole.inertia_


def test_device_data_keeps_its_limit():
    data = to_device(ROWS, memory_limit=2**21)
    model = fitted(data)
    assert 0 < model.streaming_["peak_bytes"] <= 2**21
    assert np.array_equal(np.asarray(data), ROWS)
    del data
    assert outcome(model) == outcome(fitted(ROWS))


def test_a_limit_too_small_names_one_that_works():
    with pytest.raises(RuntimeError, match="memory_limit is 1000 bytes") as refusal:
        fitted(ROWS, memory_limit="1kB")
    needed = int(re.search(r"but (\d+) bytes", str(refusal.value))[1])
    assert fitted(ROWS, memory_limit=needed).streaming_["peak_bytes"] <= needed
    with pytest.raises(ValueError, match="memory_limit"):
        fitted(ROWS, memory_limit="plenty")


@pytest.mark.parametrize("dtype", ["float16", "int8", "uint8"])
def test_compact_rows_are_their_float32_conversion(dtype):
    rows = np.abs(ROWS[:5000]).astype(dtype)
    expected = outcome(fitted(rows.astype(np.float32)))
    assert outcome(fitted(rows)) == outcome(fitted(to_device(rows))) == expected
    assert outcome(fitted(np.asfortranarray(rows))) == expected
