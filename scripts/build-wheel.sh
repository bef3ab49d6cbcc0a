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
pip install --no-compile 'auditwheel>=6.5,<7' patchelf wheel

# A build folder as deep as the presets' lets a compiler cache recognise their objects.
rm -rf "$checkout/build/wheel"
TRIVET_GPU=cuda CMAKE_ARGS="-DTRIVET_ALL_CARDS=ON ${CMAKE_ARGS:-}" SKBUILD_BUILD_DIR=build/wheel SKBUILD_WHEEL_PY_API=cp312 \
    pip wheel --no-deps --wheel-dir plain "$checkout"

# auditwheel refuses what needs a newer system, and copies in the libraries that not every system has.
auditwheel repair --plat "manylinux_2_35_$(uname -m)" --only-plat --wheel-dir repaired plain/*.whl \
    --exclude 'libcudart.so.*' --exclude 'libcublas*.so.*' --exclude libscipy_openblas.so --exclude libblas.so.3

# Their licences go with them.
wheel unpack --dest unpacked repaired/*.whl
# libtrivet-blas stands in for the system's BLAS.
patchelf --remove-needed libblas.so.3 unpacked/*/trivet.libs/libsuperlu*
metadata=$(echo unpacked/*/*.dist-info)
for library in unpacked/*/trivet.libs/*; do
    package=$(dpkg-query --search "*/$(basename "$library" | sed -E 's/-[0-9a-f]{8}[.]/./')" | sed -n '1s/:.*//p')
    install -D --mode 644 "/usr/share/doc/$package/copyright" "$metadata/licenses/$package/copyright"
done
mkdir -p packed "$output"
wheel pack --dest-dir packed unpacked/*

wheel=$(echo packed/*.whl)
bytes=$(stat --format %s "$wheel")
echo "$output/$(basename "$wheel"): $((bytes / 1000000)) MB"
((bytes < 100000000)) || { echo "That is past PyPI's limit of 100 MB." >&2 && exit 1; }
mv "$wheel" "$output"
