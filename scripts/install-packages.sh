#!/bin/bash
# install-packages.sh [--no-sudo] GROUP|PACKAGE...
# Installs the Debian or Ubuntu packages that are lacking, as root or by sudo. The groups are listed below.
set -euo pipefail

may_sudo=true
[[ ${1:-} == --no-sudo ]] && may_sudo=false && shift

libraries="libfmt-dev libcli11-dev nlohmann-json3-dev zlib1g-dev libbz2-dev libzip-dev libsuitesparse-dev"
declare -A packages=(
    [build]="g++ cmake ninja-build pkgconf $libraries libopenblas-openmp-dev liblapacke-dev"
    [test]="libgtest-dev libgmock-dev libboost-context-dev libeigen3-dev python3-pytest python3-scipy"
    [python]="python3-dev python3-venv"
    [mpi]="petsc-dev slepc-dev python3-petsc4py python3-slepc4py"
    [threads]=libomp-14-dev
    [cache]=ccache
    [lint]="git clang-format-14 clang-tidy-14 libomp-14-dev shellcheck python3-venv"
)

wanted=()
for group in "$@"; do
    # shellcheck disable=SC2206  # the list is meant to be split
    wanted+=(${packages[$group]:-$group})
done
if ! command -v apt-get >/dev/null; then
    echo "There is no apt-get here, so make sure that you have the equivalents of: ${wanted[*]}" >&2
    exit 0
fi

lacking=()
for package in "${wanted[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || lacking+=("$package")
done
((${#lacking[@]})) || exit 0

as_root=(env DEBIAN_FRONTEND=noninteractive)
if ((EUID != 0)); then
    if ! $may_sudo || ! command -v sudo >/dev/null; then
        echo "Packages are lacking. As root, run: apt-get install ${lacking[*]}" >&2
        exit 1
    fi
    as_root=(sudo "${as_root[@]}")
fi
echo "Installing ${lacking[*]}"
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" apt-get install -y -qq --no-install-recommends "${lacking[@]}"
