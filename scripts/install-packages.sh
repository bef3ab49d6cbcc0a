#!/bin/bash
# install-packages.sh GROUP...
# Installs the Debian or Ubuntu packages that are lacking, as root or by sudo. The groups are build, test and lint.
set -euo pipefail

declare -A packages=(
    [build]="g++ cmake ninja-build pkgconf libfmt-dev libcli11-dev nlohmann-json3-dev zlib1g-dev libzip-dev
             libopenblas-openmp-dev liblapacke-dev"
    [test]="libgtest-dev libgmock-dev libboost-context-dev python3-pytest python3-scipy"
    [lint]="git clang-format-14 clang-tidy-14 libomp-14-dev shellcheck python3-venv"
)

wanted=()
for group in "$@"; do
    # shellcheck disable=SC2206  # the list is meant to be split
    wanted+=(${packages[$group]:?is no group; use build, test or lint})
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
    if ! command -v sudo >/dev/null; then
        echo "Packages are lacking, and there is no sudo. As root, run: apt-get install ${lacking[*]}" >&2
        exit 1
    fi
    as_root=(sudo "${as_root[@]}")
fi
echo "Installing ${lacking[*]}"
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" apt-get install -y -qq --no-install-recommends "${lacking[@]}"
