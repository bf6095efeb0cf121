# Set-up shared by the scripts, which source this file. It moves to the project's root.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

BUILD_PACKAGES=(
    libc6-dev ninja-build pkg-config python3 python3-venv ocl-icd-opencl-dev pocl-opencl-icd
    libyaml-dev libjansson-dev zlib1g-dev libcsv-dev libfast-float-dev
)
PYTHON_PACKAGES=(python3-dev)

step() {
    printf '\n== %s (at %d s)\n' "$*" "$SECONDS" >&2
}

# Installs those of the given Debian or Ubuntu packages that are missing.
need_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "There is no apt here, so this assumes the equivalents of: $*" >&2
        return
    fi
    local package missing=()
    for package in "$@"; do
        dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -x installed \
            >/dev/null || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    step "Installing ${missing[*]}"
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
    ((EUID == 0)) || apt=(sudo "${apt[@]}")
    # One unreachable source fails the update, but need not stop the install.
    "${apt[@]}" update || true
    "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# pip_install FOLDER REQUIREMENT...: into a virtual environment, which is made if need be. The
# requirement `.` is this project, and is built anew each time.
pip_install() {
    [[ -x $1/bin/pip ]] || python3 -m venv "$1"
    "$1/bin/pip" install --quiet "${@:2}"
}

# Distributions ship a Meson that is too old.
need_meson() {
    pip_install .venv 'meson>=1.13'
    PATH=$PWD/.venv/bin:$PATH
}

# build FOLDER [MESON OPTION...]
build() {
    local folder=$1
    shift
    step "Building in $folder"
    need_meson
    if [[ ! -f $folder/build.ninja ]]; then
        meson setup "$folder" "$@"
    elif (($#)); then
        meson configure "$folder" "$@"
    fi
    ninja -C "$folder"
}

# run_pytest BUILD_FOLDER ARGUMENT...: with that build's command, one test file to a core.
run_pytest() {
    KMEANS_CL_COMMAND=$PWD/$1/src/cli/kmeans-cl \
        .venv/bin/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile "${@:2}"
}
