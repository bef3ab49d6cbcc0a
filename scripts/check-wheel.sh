#!/bin/bash
# check-wheel.sh BACK_END...
# Installs the Python package in fresh environments outside the checkout, and uses it there as a newcomer would.
#   cuda   from a wheel of the checkout, with the CUDA back end; this one also runs the examples
#   none   by `pip install git+file://` of the latest commit, with no nvcc in sight
set -euo pipefail
cd "$(dirname "$0")/.."
checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
scripts/install-packages.sh build python git
cd "$scratch"
# A build folder as deep as the presets' lets a compiler cache recognise their objects.
export SKBUILD_BUILD_DIR=build/wheel PIP_QUIET=1 PIP_DISABLE_PIP_VERSION_CHECK=1 MPLBACKEND=agg
unset LD_LIBRARY_PATH PYTHONPATH

for back_end in "$@"; do
    /usr/bin/python3 -m venv "$back_end"
    bin=$scratch/$back_end/bin
    case $back_end in
        cuda)
            rm -rf "$checkout/build/wheel"
            TRIVET_GPU=cuda "$bin/pip" wheel --no-deps --wheel-dir wheels "$checkout"
            "$bin/pip" install --no-compile wheels/*.whl
            ;;
        none)
            env -u CUDACXX -u CUDA_PATH PATH=/usr/bin:/bin TMPDIR="$scratch" CCACHE_BASEDIR="$scratch" \
                "$bin/pip" install --no-compile "git+file://$checkout"
            ;;
        *) sed -n '2,/^set /s/^# \?//p' "$checkout/scripts/check-wheel.sh" >&2 && exit 2 ;;
    esac

    echo "$back_end: the package brings its libraries along"
    libraries=$(ldd "$back_end"/lib/python3*/site-packages/trivet/{trivet,*.so})
    if grep -E 'not found|lib(cu|fmt|zip|[a-z_]*blas).* =>' <<<"$libraries" | grep -vF "=> $scratch/"; then exit 1; fi
    if [[ $libraries == *libcudart* ]]; then [[ $back_end == cuda ]]; else [[ $back_end == none ]]; fi

    "$bin/trivet" solve laplace2d:30
    # The README's example, which is its first block of Python.
    awk '/^```$/ && inside { exit } inside; /^```python/ { inside = 1 }' "$checkout/README.md" >readme.py
    grep -q 'import.*trivet' readme.py
    "$bin/python" readme.py
    [[ $back_end == cuda ]] || continue
    for example in "$checkout"/examples/python/*.py; do
        "$bin/python" "$example"
        test -s "$(basename "$example" .py).png"
    done
done
