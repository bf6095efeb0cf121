"""Threads, signals, fork and locales. Each test runs in a new interpreter."""

import os
import subprocess
import sys
import textwrap

import pytest

PRELUDE = """
import os, signal, threading, numpy as np
from kmeans_cl import KMeans, to_device
X = np.random.default_rng(0).normal(size=(20000, 2))
endless = KMeans(8, n_init=2**31 - 1)
"""


def run(script, **variables):
    done = subprocess.run(
        [sys.executable, "-c", PRELUDE + textwrap.dedent(script)],
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@pytest.mark.parametrize("cache", ["warm", "cold"])
def test_ctrl_c_stops_a_fit(cache, tmp_path):
    """The timer can fire only if the GIL is free. In a cold cache, the compiler runs first."""
    cold = {"KMEANS_CL_CACHE_DIR": str(tmp_path), "POCL_CACHE_DIR": str(tmp_path)}
    script = """
        signal.signal(signal.SIGINT, signal.default_int_handler)
        before = KMeans(8, random_state=0).fit(X).inertia_
        for _ in range(2):
            try:
                threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
                endless.fit(X)
            except KeyboardInterrupt:
                print("stopped", hasattr(endless, "cluster_centers_"))
        print(KMeans(8, random_state=0).fit(X).inertia_ == before)
    """
    assert run(script, **(cold if cache == "cold" else {})) == ["stopped", "False"] * 2 + ["True"]


def test_the_applications_signal_handlers_still_run():
    script = """
        numbers = [signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2, signal.SIGQUIT]
        for number in numbers:
            signal.signal(number, lambda number, frame: print(signal.Signals(number).name))
        KMeans(8).fit(X)
        for number in reversed(numbers):
            signal.raise_signal(number)
    """
    assert run(script) == ["SIGQUIT", "SIGUSR2", "SIGUSR1", "SIGHUP", "SIGTERM"]


def test_fits_on_threads():
    script = """
        from concurrent.futures import ThreadPoolExecutor
        import contextlib, io
        def fit(seed):
            model = KMeans(8, random_state=seed, max_iter=20, verbose=seed % 2)
            return model.fit(to_device(X) if seed % 3 else X).labels_.tobytes()
        with contextlib.redirect_stdout(io.StringIO()), ThreadPoolExecutor(4) as pool:
            same = list(pool.map(fit, range(16))) == list(map(fit, range(16)))
        print(same)
    """
    assert run(script) == ["True"]


def test_fork_is_an_immediate_error():
    script = """
        data = to_device(X)
        model = KMeans(8).fit(data)
        if os.fork() == 0:
            signal.alarm(60)
            for call in (lambda: model.fit(X), lambda: model.predict(data), lambda: model.labels_):
                try:
                    call()
                except RuntimeError as error:
                    print("fork" in str(error))
            raise SystemExit
        print(os.wait()[1], len(model.labels_))
    """
    assert run(script) == ["True", "True", "True", "0", "20000"]


def test_a_decimal_comma_locale_changes_nothing(tmp_path):
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de"], check=True)
    script = """
        import locale
        def fit():
            return KMeans(8, random_state=0, tol=0.05).fit(X).inertia_
        locale.setlocale(locale.LC_NUMERIC, "de")
        mark, in_german = locale.localeconv()["decimal_point"], fit()
        locale.setlocale(locale.LC_NUMERIC, "C")
        print(mark, in_german == fit())
    """
    assert run(script, LOCPATH=str(tmp_path)) == [",", "True"]


def test_a_damaged_store_of_winners_warns(tmp_path):
    command = os.environ.get("KMEANS_CL_COMMAND")
    if not command:
        pytest.skip("KMEANS_CL_COMMAND is not set")
    store = {"KMEANS_CL_TUNING_DIR": str(tmp_path)}
    tune = [command, "tune", "-n", "3000", "-d", "3", "-k", "7", "--max-iter", "4"]
    subprocess.run(tune, env=os.environ | store, check=True, capture_output=True)
    (path,) = tmp_path.iterdir()
    path.write_text("{")
    script = """
        import warnings
        with warnings.catch_warnings(record=True) as caught:
            print(len(set(KMeans(8).fit(X).labels_)))
        print(*("damaged" in str(warning.message) for warning in caught))
    """
    assert run(script, **store) == ["8", "True"]
