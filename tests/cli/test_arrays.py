"""The binary formats."""

import bz2
import gzip
import io
import struct

import numpy as np
import pytest

VALUES = np.array([[1, 2], [3, 100], [8, 0]])
MEANS = [[4, 34]]
FLOATS = VALUES.astype("<f4")


def npy(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version)
    return stream.getvalue()


def vecs(array):
    return b"".join(struct.pack("<I", len(row)) + row.tobytes() for row in array)


FILES = {
    "a.npy": npy(FLOATS),
    "version2.npy": npy(FLOATS, (2, 0)),
    "three-dimensions.NPY": npy(FLOATS.reshape(3, 1, 2)),
    "a.fvecs": vecs(FLOATS),
    "a.bvecs": vecs(VALUES.astype("u1")),
    "a.fbin": struct.pack("<II", 3, 2) + FLOATS.tobytes(),
    "a.bin": struct.pack("<QQQ", 2, 0, 3) + FLOATS.T.tobytes(),
    "a-idx3-ubyte": struct.pack(">HBBIII", 0, 8, 3, 3, 2, 1) + VALUES.astype("u1").tobytes(),
    "a.idx": struct.pack(">HBBII", 0, 13, 2, 3, 2) + VALUES.astype(">f4").tobytes(),
}


@pytest.mark.parametrize("name", FILES)
def test_plain_gzipped_and_piped(cli, name):
    content = FILES[name]
    assert cli.read(content, name=name).centroids.tolist() == MEANS
    assert cli.read(gzip.compress(content), name=name + ".gz").centroids.tolist() == MEANS
    assert cli.fit("-", "-k", 1, stdin=content).centroids.tolist() == MEANS


def test_ivecs_are_not_taken_for_floats(cli):
    assert cli.read(vecs(VALUES.astype("<i4")), name="a.ivecs").centroids.tolist() == MEANS


def test_bzip2_is_named(cli):
    assert "compressed with bzip2" in cli.refuse(bz2.compress(b"x\n1\n"))


@pytest.mark.parametrize("name", FILES)
def test_a_size_that_disagrees_is_refused(cli, name):
    for content in (FILES[name][:-1], FILES[name] + b"\0"):
        assert "the size disagrees with the header" in cli.refuse(content, name=name)
    assert name in cli.refuse(FILES[name][:5], name=name)


@pytest.mark.parametrize("code", ["f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"])
def test_npy_types_and_orders(cli, code):
    single = code in ("f2", "f4", "i1", "i2", "u1", "u2")
    for array in (VALUES.astype("<" + code), np.asfortranarray(VALUES.astype(">" + code))):
        fit = cli.read(array, "--output.format", "npy", name="a.npy")
        centroids = np.load(fit.folder / "centroids.npy")
        assert (centroids.tolist(), centroids.dtype) == (MEANS, "f4" if single else "f8")
        assert np.load(fit.folder / "labels.npy").tolist() == [0, 0, 0]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.fbin", struct.pack("<II", 2**32 - 1, 2**32 - 1), "disagrees"),
        ("a.bin", struct.pack("<QQQ", 2**62, 0, 4), "disagrees"),
        ("a.bin", struct.pack("<QQQ", 1, 7, 1) + bytes(4), "CL-kmeans"),
        ("a.fvecs", vecs([FLOATS[0]]) + struct.pack("<I", 1) + bytes(8), "row 2"),
        ("a.fvecs", bytes(8), "disagrees"),
        ("a.npy", npy(np.zeros((0, 2))), "no values"),
        ("a.npy", npy(np.zeros((1, 2**20 + 1), "u1")), "the limit is 1048576"),
        ("a.npy", npy(np.zeros((2, 2), complex)), "'c16'"),
        ("a.npy", npy(np.zeros(2, "f4,f4")), "record"),
        ("a.npy", npy(np.array(1.0)), "no shape"),
        ("a.npy", npy(np.array([[1, 2], [3, np.inf]])), "row 2, column 2"),
        ("a.npy", b"x,y\n1,2\n3,4\n5,6\n", ".npy header"),
    ],
    ids=range(12),
)
def test_bad_arrays_are_refused(cli, name, content, message):
    assert message in cli.refuse(content, name=name)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("code", ["<f2", "<f4", ">f8"])
def test_columns_weights_and_gaps(cli, order, code):
    array = np.array([[0, 1, 8], [np.nan, 1, 1], [2, 3, 4], [-9, 1, 1]], code, order=order)
    flags = "--input.columns 3,1 --input.weights 2 --input.missing-values -9"
    fit = cli.read(array, *flags.split(), name="a.npy")
    assert (fit.centroids.tolist(), fit.labels) == ([[5, 1.5]], [0, -1, 0, -1])
