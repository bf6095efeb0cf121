"""How much longer a fit takes from Python than from C. The target is 5% or 0.2 ms.

After scripts/test:  .venv/bin/python -m bench.python_overhead [BUILD FOLDER]

The two sides take turns in one process, and the overhead is the median of their differences.
"""

import ctypes
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from kmeans_cl import KMeans

ROOT = Path(__file__).resolve().parents[1]
SHAPES = ((150, 4, 3), (2_000, 8, 8), (100_000, 8, 8), (1_000_000, 8, 8))
SECONDS_PER_SHAPE = 4


def load_c_side(build: Path) -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        library = f"{folder}/python_overhead.so"
        compile_it = ["cc", "-O2", "-shared", "-fPIC", f"-I{ROOT}/include", "-o", library]
        link_it = [f"-L{build}", f"-Wl,-rpath,{build}", "-lkmeans_cl"]
        subprocess.run([*compile_it, f"{ROOT}/bench/python_overhead.c", *link_it], check=True)
        c_side = ctypes.CDLL(library)
    c_side.timed_fit.argtypes = [ctypes.c_void_p, *[ctypes.c_size_t] * 3, ctypes.c_void_p]
    c_side.timed_fit.restype = ctypes.c_double
    return c_side


def measure(c_side: ctypes.CDLL, rows: int, features: int, clusters: int) -> tuple[float, float]:
    """The seconds of a fit from C, and what Python adds."""
    data = np.random.default_rng(0).standard_normal((rows, features), np.float32)
    inertia = ctypes.c_double()

    def both() -> tuple[float, float]:
        from_c = c_side.timed_fit(data.ctypes.data, rows, features, clusters, ctypes.byref(inertia))
        began = time.perf_counter()
        model = KMeans(clusters, init=data[:clusters], max_iter=20, tol=0).fit(data)
        from_python = time.perf_counter() - began
        if from_c < 0 or model.inertia_ != inertia.value:
            sys.exit("The fits from C and from Python disagree.")
        return from_c, from_python - from_c

    both()
    deadline = time.perf_counter() + SECONDS_PER_SHAPE
    pairs = [both()]
    while time.perf_counter() < deadline:
        pairs.append(both())
    return statistics.median(p[0] for p in pairs), statistics.median(p[1] for p in pairs)


def main() -> None:
    c_side = load_c_side(Path(sys.argv[1] if len(sys.argv) > 1 else ROOT / "build").resolve())
    for rows, features, clusters in SHAPES:
        from_c, added = measure(c_side, rows, features, clusters)
        verdict = "ok" if added <= max(0.05 * from_c, 0.2e-3) else "MISSED"
        print(
            f"{rows:>9,} x {features}, k={clusters}: C {from_c * 1e3:8.3f} ms, "
            f"Python {added * 1e3:+.3f} ms ({added / from_c:+.1%})  {verdict}"
        )


if __name__ == "__main__":
    main()
