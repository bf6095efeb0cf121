import os

import pytest

# No test reads or writes the winners that the user has tuned.
os.environ["KMEANS_CL_TUNING_DIR"] = ""
# Shares the compiled kernels with the command and the C tests.
os.environ.setdefault("POCL_WORK_GROUP_SPECIALIZATION", "0")


@pytest.fixture(scope="session")
def mpirun():
    """Starts ranks on this machine, which talk through shared memory and loopback only."""
    settings = {
        "plm": "isolated",
        "pml": "ob1",
        "btl": "self,vader",
        "btl_vader_single_copy_mechanism": "none",
        "oob_tcp_if_include": "lo",
        "odls_base_sigkill_timeout": "0",
    }
    words = [word for setting in settings.items() for word in ("--mca", *setting)]
    # Open MPI does not free all that it allocates.
    words += ["-x", "ASAN_OPTIONS=detect_leaks=0"]
    return ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", *words]
