# Set-up shared by the scripts, which source this file. It moves to the project's root.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

BUILD_PACKAGES=(
    gcc g++ libc6-dev meson ninja-build pkg-config ocl-icd-opencl-dev pocl-opencl-icd
    libyaml-dev libjansson-dev zlib1g-dev libcsv-dev libfast-float-dev
)
PYTHON_PACKAGES=(python3 python3-dev python3-venv)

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

# build FOLDER [MESON OPTION...]
build() {
    local folder=$1
    shift
    step "Building in $folder"
    if [[ ! -f $folder/build.ninja ]]; then
        meson setup "$folder" "$@"
    elif (($#)); then
        meson configure "$folder" "$@"
    fi
    ninja -C "$folder"
}

# python_environment FOLDER REQUIREMENT...: a virtual environment with these installed. The
# requirement `.` is this project, and is built anew each time.
python_environment() {
    local folder=$1
    shift
    step "Installing the Python package in $folder"
    [[ -x $folder/bin/pip ]] || python3 -m venv "$folder"
    "$folder/bin/pip" install --quiet "$@"
}

# run_pytest BUILD_FOLDER ARGUMENT...: with that build's command, one test file to a core.
run_pytest() {
    KMEANS_CL_COMMAND=$PWD/$1/src/cli/kmeans-cl \
        .venv/bin/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile "${@:2}"
}
