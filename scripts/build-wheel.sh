#!/bin/bash
# build-wheel.sh [FOLDER]
# Builds the portable wheel in FOLDER [build/wheels]: manylinux_2_35, with code for every supported GPU. It needs CUDA
# 12.8 or later, and Debian 12 or a system as old. PYTHON [/usr/bin/python3] gives the wheel's Python; one of 3.12 or
# later gives a wheel for all of those.
set -euo pipefail
checkout=$(realpath "$(dirname "$0")/..")
output=$(realpath -m "${1:-$checkout/build/wheels}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export PIP_QUIET=1 PIP_DISABLE_PIP_VERSION_CHECK=1

"$checkout/scripts/install-packages.sh" g++ python
cd "$scratch"
"${PYTHON:-/usr/bin/python3}" -m venv tools
PATH=$scratch/tools/bin:$PATH
pip install --no-compile 'auditwheel>=6.5,<7' patchelf wheel 'nanobind>=3.1,<4'

# A build folder as deep as the presets' lets a compiler cache recognise their objects.
rm -rf "$checkout/build/wheel"
TRIVET_GPU=cuda CMAKE_ARGS="-DTRIVET_ALL_CARDS=ON ${CMAKE_ARGS:-}" SKBUILD_BUILD_DIR=build/wheel SKBUILD_WHEEL_PY_API=cp312 \
    pip wheel --no-deps --wheel-dir plain "$checkout"

# auditwheel refuses what needs a newer system, and copies in the libraries that not every system has.
auditwheel repair --plat "manylinux_2_35_$(uname -m)" --only-plat --wheel-dir repaired plain/*.whl \
    --exclude 'libcudart.so.*' --exclude 'libcublas*.so.*' --exclude libscipy_openblas.so

wheel unpack --dest unpacked repaired/*.whl

# The licences of those libraries go with them, and those of the headers that are compiled in.
licences=$(echo unpacked/*/*.dist-info)/licenses
packages=(libcli11-dev nlohmann-json3-dev)
for library in unpacked/*/trivet.libs/*; do
    packages+=("$(dpkg-query --search "*/$(basename "$library" | sed -E 's/-[0-9a-f]{8}[.]/./')" | sed -n '1s/:.*//p')")
done
for package in "${packages[@]}"; do
    install -D --mode 644 "/usr/share/doc/$package/copyright" "$licences/$package/copyright"
done
# Debian's files only refer to the common licences, such as Apache-2.0, which is also that of CUB's newer parts.
grep -rhoP '/usr/share/common-licenses/[\w.-]*\w' "$licences" | cat - <(echo /usr/share/common-licenses/Apache-2.0) |
    sort -u | xargs install -D --mode 644 --target-directory "$licences/common-licenses"
install -D --mode 644 tools/lib/python3*/site-packages/nanobind-*.dist-info/licenses/LICENSE "$licences/nanobind/LICENSE"
# notice NAME HEADER: these have their licence only at the top of each header.
notice() { sed -E '/^(#|$)/Q' "$2" | install -D --mode 644 /dev/stdin "$licences/$1/LICENSE"; }
notice robin-map tools/lib/python3*/site-packages/nanobind/ext/robin_map/include/tsl/robin_map.h
nvcc=$(sed -n 's/^CMAKE_CUDA_COMPILER:[A-Z]*=//p' "$checkout/build/wheel/CMakeCache.txt")
notice cub "$("$nvcc" -M -x cu -include cub/device/device_scan.cuh /dev/null | grep -om1 '[^ ]*/device_scan.cuh')"

mkdir -p packed "$output"
wheel pack --dest-dir packed unpacked/*

wheel=$(echo packed/*.whl)
bytes=$(stat --format %s "$wheel")
echo "$output/$(basename "$wheel"): $((bytes / 1000000)) MB"
((bytes < 100000000)) || { echo "That is past PyPI's limit of 100 MB." >&2 && exit 1; }
mv "$wheel" "$output"
