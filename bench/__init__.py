"""Benchmarks of kmeans-cl beside its peers. `python -m bench --help` lists them."""

import os

# These pin OpenBLAS to other kernels than the processor's best, which would slow the peers. They
# have to go before NumPy loads.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)
