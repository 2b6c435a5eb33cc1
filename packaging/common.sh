# Shared by the scripts here and .ci/run. Source it; do not run it.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
folder=$root/build

# install_packages PURPOSE...: installs those of packages.txt that are missing.
install_packages() {
    local purpose package wanted=() missing=()
    while read -r purpose package; do
        if [[ " $* " == *" $purpose "* ]]; then
            wanted+=("$package")
        fi
    done <"$root/packaging/packages.txt"

    if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
        if [[ ! -f "$root/build/build.ninja" ]]; then
            echo "This system has no apt. Install its equivalents of these Debian packages:" >&2
            printf '  %s\n' "${wanted[@]}" >&2
        fi
        command -v cmake >/dev/null || exit 1
        return
    fi

    for package in "${wanted[@]}"; do
        if [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed ]]; then
            missing+=("$package")
        fi
    done
    if ((${#missing[@]} == 0)); then
        return
    fi
    local as_root=(env DEBIAN_FRONTEND=noninteractive)
    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            echo "Ask an administrator to run: apt-get install ${missing[*]}" >&2
            exit 1
        fi
        as_root=(sudo "${as_root[@]}")
    fi
    echo "Installing ${missing[*]}" >&2
    # Standard input and output may be a pipe that is meant for Badput.
    "${as_root[@]}" apt-get update -qq </dev/null >&2
    "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}" </dev/null >&2
}

# build TARGET [CMAKE_OPTION...]: builds in $folder, and prints only to standard error.
build() {
    local target=$1
    shift
    if [[ ! -f "$folder/build.ninja" || $# -gt 0 ]]; then
        cmake -S "$root" -B "$folder" -G Ninja --log-level=WARNING "$@" </dev/null >&2
    fi
    cmake --build "$folder" --target "$target" </dev/null >&2
}
