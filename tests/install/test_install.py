"""What `meson install`, a Meson subproject and pip give to their users."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
HEADERS = sorted(path.name for path in (ROOT / "include/kmeans_cl").glob("*.h"))
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
CONFIG = """\
# "Quotes", a \\ and ??/ stay as they are.
input: {path: absent.csv}
clusters: 2
strategy: global_atomic
output: {dir: ../out/pairs, report: false}
"""


def run(*command, cwd=None, **variables):
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    # Meson is installed beside Python.
    inherited["PATH"] = f"{Path(sys.executable).parent}:{inherited['PATH']}"
    done = subprocess.run(
        command,
        cwd=cwd,
        env=inherited | {name: str(value) for name, value in variables.items()},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    build, prefix = folder / "build", folder / "prefix"
    config = folder / "configs/pairs.yaml"
    config.parent.mkdir()
    config.write_text(CONFIG)
    options = [f"--prefix={prefix}", "--libdir=lib", "-Doptimization=0", f"-Dconfig={config}"]
    run("meson", "setup", build, ROOT, *options)
    run("meson", "install", "-C", build)
    config.write_text("clusters: 2\nstrategy: part_locale\n")
    refusal = subprocess.run(["meson", "compile", "-C", build], capture_output=True, text=True)
    (folder / "refusal.txt").write_text(refusal.stdout if refusal.returncode else "")
    shutil.rmtree(build)
    shutil.rmtree(config.parent)
    return prefix


def flags(prefix, *arguments):
    return run("pkg-config", *arguments, PKG_CONFIG_PATH=prefix / "lib/pkgconfig").split()


def library_of(header):
    return "kmeans_cl_mpi" if header == "mpi.h" else "kmeans_cl"


def defined_names(*arguments):
    lines = run("nm", "--defined-only", "--extern-only", *arguments).splitlines()
    return {line.split()[2] for line in lines if len(line.split()) == 3}


def check_example(program, **variables):
    output = run(program, **variables)
    if program.name == "host_arrays":
        assert output.splitlines() == [
            "inertia 2.667",
            "(1, 1) is nearest to (0.333, 0.333)",
            "(8, 8) is nearest to (9.333, 9.333)",
        ]
    elif program.name == "own_strategy":
        usual, own, verdict = output.splitlines()
        assert own == "sharded:" + usual.partition(":")[2]
        assert verdict == "the labels are the same"
    else:
        assert "".join(re.findall(r"cluster (\d)", output)) in ("000111", "111000")


def test_the_command_and_its_manual_are_installed(prefix):
    (version,) = flags(prefix, "--modversion", "kmeans_cl")
    assert version in run(prefix / "bin/kmeans-cl", "--version")
    assert (prefix / "share/man/man1/kmeans-cl.1").is_file()


def test_a_built_in_config_runs_from_any_folder(prefix, tmp_path):
    program = prefix / "bin/kmeans-pairs"
    (tmp_path / "points.csv").write_text("x,y\n0,0\n0,1\n9,9\n9,10\n")
    run(program, "points.csv", cwd=tmp_path)
    summary = json.loads((tmp_path / "out/pairs/summary.json").read_text())
    assert (summary["inertia"], summary["plan"]["mass_update"]) == (1, "global_atomic")
    flagged = json.loads(run(program, "points.csv", "-k", "3", "--json", cwd=tmp_path))
    assert flagged["clusters"] == 3
    assert CONFIG in run(program, "--help")


def test_a_bad_config_fails_the_build(prefix):
    assert re.search(r"pairs.yaml:2: .*part_locale", (prefix.parent / "refusal.txt").read_text())


@pytest.mark.parametrize("library", ["kmeans_cl", "kmeans_cl_mpi"])
def test_a_shared_library_exports_what_its_headers_declare(prefix, library):
    headers = [name for name in HEADERS if library_of(name) == library]
    text = "".join((prefix / "include/kmeans_cl" / name).read_text() for name in headers)
    declared = set(re.findall(r"^KMCL_API [^(;]*?(\w+)\(", text, re.MULTILINE))
    assert declared & {"kmcl_fit", "kmcl_mpi_fit"}
    assert all(name.startswith("kmcl_") for name in declared)
    assert defined_names("--dynamic", prefix / f"lib/lib{library}.so") == declared
    needed = run("readelf", "--dynamic", prefix / f"lib/lib{library}.so")
    assert ("[libmpi.so" in needed) == (library == "kmeans_cl_mpi")


def test_the_static_library_has_no_stray_names(prefix):
    names = defined_names(prefix / "lib/libkmeans_cl.a")
    assert "kmcl_fit" in names
    assert [name for name in names if not name.startswith("kmcl_")] == []


@pytest.mark.parametrize("header", HEADERS)
@pytest.mark.parametrize("standard", ["c11", "c23", "c++11", "c++23"])
def test_each_header_compiles_alone(prefix, header, standard):
    compiler = ["c++", "-xc++"] if "++" in standard else ["cc", "-xc"]
    path = prefix / "include/kmeans_cl" / header
    # Open MPI's own C++ bindings draw warnings.
    found = [*flags(prefix, "--cflags", library_of(header)), "-DOMPI_SKIP_MPICXX"]
    run(*compiler, f"-std={standard}", *STRICT, "-fsyntax-only", *found, path)


def test_cpp_links(prefix, tmp_path):
    source = tmp_path / "main.cpp"
    source.write_text("#include <kmeans_cl/kmeans_cl.h>\nint main() { return !kmcl_version(); }\n")
    run("c++", source, "-o", tmp_path / "main", *flags(prefix, "--cflags", "--libs", "kmeans_cl"))
    run(tmp_path / "main", LD_LIBRARY_PATH=prefix / "lib")


@pytest.mark.parametrize("example", ["host_arrays", "opencl_buffers", "own_strategy"])
@pytest.mark.parametrize("static", [False, True], ids=["shared", "static"])
def test_examples(prefix, tmp_path, example, static):
    found = flags(prefix, "--cflags", "--libs", *["--static"] * static, "kmeans_cl", "OpenCL")
    if static:
        found[found.index("-lkmeans_cl")] = "-l:libkmeans_cl.a"
    program = tmp_path / example
    run("cc", "-std=c23", *STRICT, ROOT / f"examples/{example}.c", "-o", program, *found)
    check_example(program, **({} if static else {"LD_LIBRARY_PATH": prefix / "lib"}))


@pytest.mark.parametrize("ranks", [1, 7])
def test_the_mpi_example(prefix, tmp_path, mpirun, ranks):
    """Of seven ranks, the first has no rows. They take two devices in turn."""
    program = tmp_path / "mpi_ranks"
    found = flags(prefix, "--cflags", "--libs", "kmeans_cl_mpi")
    run("cc", "-std=c23", *STRICT, ROOT / "examples/mpi_ranks.c", "-o", program, *found)
    variables = {"LD_LIBRARY_PATH": prefix / "lib", "POCL_DEVICES": "pthread pthread"}
    output = "\n".join(sorted(run(*mpirun, "-n", str(ranks), program, **variables).splitlines()))
    assert "".join(re.findall(r"cluster (\d) of inertia 2.667", output)) in ("000111", "111000")
    if run(prefix / "bin/kmeans-cl", "devices", **variables).count("gpu") == 0:
        turns = "".join(re.findall(r"device \d:(\d)", output))
        assert turns == ("000000" if ranks == 1 else "101010")


USE_AN_INTERCOMMUNICATOR = """
#include <kmeans_cl/mpi.h>
#include <stdio.h>
int main(void)
{
    int rank = 0;
    MPI_Comm joined = MPI_COMM_NULL;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_WORLD, 1 - rank, 0, &joined);
    if (kmcl_mpi_agree(joined, KMCL_OK) == KMCL_ERROR_INPUT)
        puts(kmcl_last_error());
    return MPI_Finalize();
}
"""


def test_an_intercommunicator_is_refused(prefix, tmp_path, mpirun):
    source, program = tmp_path / "groups.c", tmp_path / "groups"
    source.write_text(USE_AN_INTERCOMMUNICATOR)
    run("cc", source, "-o", program, *flags(prefix, "--cflags", "--libs", "kmeans_cl_mpi"))
    output = run(*mpirun, "-n", "2", program, LD_LIBRARY_PATH=prefix / "lib")
    assert output.count("intercommunicator") == 2


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """The working tree as a repository of its own, since an sdist takes only what is committed."""
    folder = tmp_path_factory.mktemp("checkout")
    run("git", "init", cwd=folder)
    run("git", f"--git-dir={folder}/.git", "--work-tree=.", "add", ".", cwd=ROOT)
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    run("git", *identity, "commit", "--no-gpg-sign", "-m", "Snapshot", cwd=folder)
    run("git", "checkout", ".", cwd=folder)
    return folder


@pytest.mark.slow
def test_as_a_subproject(checkout, tmp_path):
    project, build = tmp_path / "project", tmp_path / "build"
    shutil.copytree(ROOT / "examples", project)
    shutil.copytree(checkout, project / "subprojects/kmeans-cl")
    run("meson", "setup", build, project, "--force-fallback-for=kmeans_cl", "-Doptimization=0")
    run("meson", "compile", "-C", build)
    check_example(build / "host_arrays")
    check_example(build / "opencl_buffers")


USE_THE_PACKAGE = """
import importlib.metadata, pathlib, sys, kmeans_cl
folder = pathlib.Path(kmeans_cl.__file__).parent
assert folder.is_relative_to(sys.prefix) and (folder / "py.typed").exists()
assert kmeans_cl.__version__ == importlib.metadata.version("kmeans-cl")
print(kmeans_cl.KMeans(2).fit([[0.0], [1.0], [10.0], [11.0]]).inertia_)
"""


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", folder)
    return folder / "bin/python"


@pytest.mark.slow
@pytest.mark.parametrize("route", ["folder", "git", "sdist"])
def test_pip_installs_it(checkout, python, tmp_path, route):
    source = {"folder": checkout, "git": f"git+{checkout.as_uri()}"}.get(route)
    if route == "sdist":
        run(python, "-m", "pip", "install", "--no-compile", "build")
        # With no flags, this builds the sdist, and the wheel from that.
        run(python, "-m", "build", "--outdir", tmp_path, checkout)
        (source,) = tmp_path.glob("*-abi3-*.whl")
    run(python, "-m", "pip", "uninstall", "--yes", "kmeans-cl")
    run(python, "-m", "pip", "install", "--no-compile", "--no-cache-dir", source, cwd=tmp_path)
    assert run(python, "-c", USE_THE_PACKAGE, cwd=tmp_path) == "1.0\n"
    (extension,) = python.parents[1].glob("lib/*/site-packages/kmeans_cl/_native*.so")
    assert defined_names("--dynamic", extension) == {"PyInit__native"}
