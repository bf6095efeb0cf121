"""scikit-learn's own checks and KMeans tests, run against this estimator."""

import importlib.util
import inspect
from unittest import mock

import pytest
import sklearn.cluster
from sklearn.utils import estimator_checks

from kmeans_cl import KMeans

# scikit-learn declares the same for its own KMeans.
EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": "seeding differs when rows are repeated",
}


@estimator_checks.parametrize_with_checks(
    [KMeans(n_init=2)], expected_failed_checks=lambda _: EXPECTED_FAILURES
)
def test_check_estimator(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "name",
    [
        "check_dataframe_column_names_consistency",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_get_feature_names_out_error",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_set_output_transform_polars",
        "check_global_output_transform_pandas",
    ],
)
@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
def test_further_checks(name):
    getattr(estimator_checks, name)("KMeans", KMeans(n_clusters=2))


# docs/python.md lists these differences.
DIFFERENCES = {
    "test_kmeans_verbose": "progress lines show the rows that moved, not the inertia",
    "test_warning_elkan_1_cluster": "`algorithm` changes nothing, so there is no warning",
    "test_sample_weight_init": "calls the private _init_centroids",
    "test_sample_weight_zero": "calls the private _init_centroids",
}


def import_upstream_tests():
    """A private copy of the module, in which the name KMeans is this package's class."""
    spec = importlib.util.find_spec("sklearn.cluster.tests.test_k_means")
    module = importlib.util.module_from_spec(spec)
    with mock.patch.object(sklearn.cluster, "KMeans", KMeans):
        spec.loader.exec_module(module)
    return module


def is_foreign(value):
    names = ("MiniBatchKMeans", "csr_matrix", "csr_array")
    if isinstance(value, tuple):
        return any(map(is_foreign, value))
    return (value if isinstance(value, type) else type(value)).__name__ in names


def keep_dense_cases(test):
    """Drops the cases for sparse data and MiniBatchKMeans. False if none is left."""
    marks = []
    for mark in getattr(test, "pytestmark", []):
        if mark.name == "parametrize":
            names, cases = mark.args
            kept = [case for case in cases if not is_foreign(case)]
            if not kept:
                return False
            mark = pytest.mark.parametrize(names, kept).mark
        marks.append(mark)
    test.pytestmark = marks
    return True


def is_about_the_estimator(test):
    takes_class = {"Estimator", "Klass"} & set(inspect.signature(test).parameters)
    return bool(takes_class) or "KMeans" in inspect.unwrap(test).__code__.co_names


@pytest.fixture
def global_random_seed():
    return 42


@pytest.fixture(params=["float32", "float64"])
def global_dtype(request):
    return request.param


UPSTREAM = {
    name: test
    for name, test in vars(import_upstream_tests()).items()
    if name.startswith("test_") and is_about_the_estimator(test) and keep_dense_cases(test)
}
for name, test in UPSTREAM.items():
    if name in DIFFERENCES:
        test = pytest.mark.xfail(reason=DIFFERENCES[name], strict=True)(test)
    globals()[name] = test
del name, test


def test_the_upstream_tests_were_found():
    assert len(UPSTREAM) >= 25
    assert all(inspect.unwrap(test).__globals__["KMeans"] is KMeans for test in UPSTREAM.values())
