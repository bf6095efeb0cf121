"""The README and docs/ against the product.

Running the examples builds kernels for many shapes, so that is `slow`. The default run checks all
that needs no kernel.
"""

import ast
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import sklearn.cluster

from kmeans_cl import KMeans, MiniBatchKMeans

ROOT = Path(__file__).resolve().parents[2]
COMMAND = Path(os.environ.get("KMEANS_CL_COMMAND", ROOT / "build/src/cli/kmeans-cl")).resolve()
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)

# What the examples take for granted.
PYTHON_SETTING = """
import numpy as np
import kmeans_cl
from kmeans_cl import KMeans
X = np.load("vectors.npy")
pieces = np.array_split(X, 4)
"""
C_SETTING = """
#include <CL/cl.h>
#include <kmeans_cl/kmeans_cl.h>
#include <kmeans_cl/mpi.h>
#include <stdio.h>
kmcl_options *options; kmcl_context *context; kmcl_data *data; kmcl_result *result;
kmcl_layout layout; size_t n, d, count; const float *own_rows, *values; int32_t *labels;
MPI_Comm comm; cl_mem buffer, answers; cl_event uploaded;
const char *device_source; __typeof__(((kmcl_strategy *)0)->plan) plan;
"""


def blocks(page, language):
    return [code for kind, code in BLOCK.findall(page.read_text()) if kind == language]


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("build/src/cli/", "").splitlines()
    return [line for line in lines if re.match(r"(mpirun -n \d+ )?kmeans-cl ", line)]


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def run(words, folder, **variables):
    path = f"{COMMAND.parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, **variables}
    return subprocess.run(words, cwd=folder, env=environment, capture_output=True, text=True)


def assert_runs(words, folder, **variables):
    done = run(words, folder, **variables)
    assert done.returncode == 0, f"{words}\n{done.stderr}"


def anchors(page):
    titles = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


@pytest.fixture
def folder(tmp_path):
    """With the configs that the examples name."""
    shutil.copytree(ROOT / "configs", tmp_path / "configs")
    (config,) = blocks(ROOT / "docs/config.md", "yaml")
    (tmp_path / "config.yaml").write_text(config)
    return tmp_path


@pytest.fixture
def filled_folder(folder):
    """With their data too."""
    rows = np.random.default_rng(0).uniform(1, 9, size=(6000, 4))
    for name in ("vectors", "embeddings", "large"):
        np.save(folder / f"{name}.npy", rows)
    headers = dict.fromkeys(("table", "penguins", "more", "new"), "a,b,c,d")
    headers |= {"cities": "lat,lon,pop,area", "customers": "age,income,visits,spent"}
    for name, header in headers.items():
        np.savetxt(folder / f"{name}.csv", rows, delimiter=",", header=header, comments="")
    assert_runs(["kmeans-cl", "fit", "table.csv", "-o", "out"], folder)
    return folder


@each(PAGES)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text())):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    listed = re.findall(r"\]\(docs/([\w-]+\.md)\)", PAGES[0].read_text())
    assert set(listed) == {page.name for page in PAGES[1:]}


@each([page for page in PAGES if commands(page)])
def test_the_command_takes_the_flags(page, folder):
    """It reads its flags and the config before it looks for the device."""
    for line in commands(page):
        words = shlex.split(line[line.rindex("kmeans-cl ") :], comments=True)
        if words[1:] == ["devices"]:
            continue
        done = run([*words, "--device", "absent"], folder, KMEANS_CL_TUNING_DIR=str(folder))
        assert 'no OpenCL device matches "absent"' in done.stderr, line


@each([page for page in PAGES if blocks(page, "c")])
def test_the_c_examples_compile(page, folder):
    flags = run(["pkg-config", "--cflags", "ompi-c"], folder).stdout.split()
    flags += [f"-I{ROOT}/include", "-DCL_TARGET_OPENCL_VERSION=120", "-Wall", "-Werror"]
    for code in blocks(page, "c"):
        (folder / "example.c").write_text(f"{C_SETTING}void example(void) {{\n{code}}}\n")
        assert_runs(["cc", "-fsyntax-only", *flags, "example.c"], folder)


@each([page for page in PAGES if blocks(page, "python")])
def test_the_python_examples_name_real_parameters(page):
    nodes = ast.walk(ast.parse("".join(blocks(page, "python"))))
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    made = [call for call in calls if ast.unparse(call.func).endswith("KMeans")]
    for call in made:
        estimator = MiniBatchKMeans if "MiniBatch" in ast.unparse(call.func) else KMeans
        assert {keyword.arg for keyword in call.keywords} <= set(estimator().get_params())


def test_the_python_page_has_every_further_parameter():
    further = set(KMeans().get_params()) - set(sklearn.cluster.KMeans().get_params())
    assert further <= set(re.findall(r"`(\w+)`", (ROOT / "docs/python.md").read_text()))


@pytest.mark.slow
@each([page for page in PAGES if commands(page)])
def test_the_commands_run(page, filled_folder, mpirun):
    for line in commands(page):
        line = line.replace("mpirun", shlex.join(mpirun)).replace("--device gpu", "--device auto")
        assert_runs(
            ["bash", "-o", "pipefail", "-c", line],
            filled_folder,
            KMEANS_CL_TUNING_DIR=str(filled_folder),
        )


@pytest.mark.slow
@each([page for page in PAGES if blocks(page, "python")])
def test_the_python_examples_run(page, filled_folder):
    code = "".join(blocks(page, "python")).replace('device="gpu"', 'device="auto"')
    assert_runs([sys.executable, "-c", PYTHON_SETTING + code], filled_folder)
