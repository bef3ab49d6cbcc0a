#!/bin/bash
# check-wheel.sh WHEEL [RELEASE]
# check-wheel.sh git
#
# Installs the Python package in a fresh environment outside the checkout, and uses it there as a newcomer would.
#   WHEEL   the portable wheel, with no compiler in sight: in the environment, by --target and by --user. It runs the
#           examples, and those of the commit RELEASE
#   git     the latest commit, by `pip install git+file://`, with no nvcc in sight
# PYTHON [/usr/bin/python3] is the Python.
set -euo pipefail
checkout=$(realpath "$(dirname "$0")/..")
[[ ${1:-} == git || -f ${1:-} ]] || { sed -n '2,/^set /s/^# \?//p' "$0" >&2 && exit 2; }
wheel=$(realpath "$1") release=${2:-} python=${PYTHON:-/usr/bin/python3}
scratch=$(realpath "$(mktemp -d)")
trap 'rm -rf "$scratch"' EXIT
"$checkout/scripts/install-packages.sh" python git
cd "$scratch"
export PIP_QUIET=1 PIP_DISABLE_PIP_VERSION_CHECK=1 MPLBACKEND=agg OMP_WAIT_POLICY=passive
unset LD_LIBRARY_PATH PYTHONPATH CUDACXX CUDA_PATH
"$python" -m venv venv
bin=$scratch/venv/bin

alone() { PATH=$bin "$@"; }

# solves FOLDER COMMAND: the package in FOLDER is the one that Python finds, and both it and its command work.
solves() {
    alone "$2" solve laplace2d:30
    alone python - "$1" <<'END'
import sys
import numpy as np, scipy.sparse, trivet

assert trivet.__file__.startswith(sys.argv[1]), trivet.__file__
A = scipy.sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(200, 200))
device = "gpu" if trivet.gpu_available() else "cpu"
assert np.allclose(A @ trivet.solve(A, np.ones(200), rtol=1e-10, device=device).x, 1)
assert np.allclose(trivet.eigsh(A, k=2, which="LA", device=device)[0], np.linalg.eigvalsh(A.toarray())[-2:])
for unit in 1, 1j:  # only large fronts call BLAS
    dense = unit * np.random.default_rng(0).random((300, 300))
    assert np.allclose(dense @ trivet.splu(dense, device=device).solve(np.ones(300)), 1)
print("It solves on the", device)
END
}

if [[ $1 == git ]]; then
    # No cache has these objects, and their speed does not matter.
    PATH=/usr/bin:/bin SKBUILD_CMAKE_BUILD_TYPE=None "$bin/pip" install --no-compile "git+file://$checkout"
    solves "$scratch/venv" trivet
    libraries=$(ldd venv/lib/python3*/site-packages/trivet/{trivet,*.so} && ls venv/lib/python3*/site-packages)
    if grep -E 'libcudart|nvidia' <<<"$libraries"; then exit 1; fi
    exit
fi

alone pip install --no-compile --only-binary :all: "$wheel"
echo "It needs no library but the wheels' and those of every manylinux system"
libraries=$(ldd venv/lib/python3*/site-packages/trivet/{trivet,*.so})
grep -q "libcudart.* => $scratch/" <<<"$libraries"
if grep -F '=>' <<<"$libraries" | grep -vF "=> $scratch/" | grep -vP '^\s*lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|z)\.so'; then
    exit 1
fi
echo "It has the licences of what it bundles or compiles in, and each text that those refer to"
licences=$(echo venv/lib/python3*/site-packages/trivet-*.dist-info/licenses)
for part in libcli11-dev nlohmann-json3-dev nanobind robin-map cub libzip libgomp; do
    grep -qi copyright "$licences/$part"*/*
done
for text in common-licenses/Apache-2.0 $(grep -rhoP 'common-licenses/[\w.-]*\w' "$licences"); do
    test -s "$licences/$text"
done
solves "$scratch/venv" trivet
echo "It preloads its stand-in for cuSPARSE, which finds the rest of trivet"
alone trivet run -- python - <<'END'
import ctypes, os

assert ctypes.CDLL(None).cusparseSpSV_solve
assert ctypes.CDLL(os.environ["LD_PRELOAD"].removesuffix(".so") + "-calls.so").trivet_cusparse_handler
END

# The README's example is its first block of Python.
awk '/^```$/ && inside { exit } inside; /^```python/ { inside = 1 }' "$checkout/README.md" >readme.py
grep -q 'import.*trivet' readme.py
alone python readme.py
alone pip install --no-compile scikit-fem
examples=("$checkout"/examples/python/*.py)
if [[ $release ]]; then
    git -C "$checkout" archive "$release" examples/python | tar -x
    examples+=(examples/python/*.py)
fi
for example in "${examples[@]}"; do
    rm -f ./*.png
    alone python "$example"
    test -s "$(basename "$example" .py).png"
done

echo "It finds the other wheels' libraries from another folder"
alone pip uninstall --yes trivet
alone pip install --no-compile --no-deps --target target "$wheel"
PYTHONPATH=$scratch/target solves "$scratch/target" "$scratch/target/bin/trivet"
# Only such an environment has a user's folder.
"$python" -m venv --system-site-packages --without-pip venv
export PYTHONUSERBASE=$scratch/user
alone pip install --no-compile --no-deps --no-warn-script-location --user "$wheel"
solves "$PYTHONUSERBASE" "$PYTHONUSERBASE/bin/trivet"
