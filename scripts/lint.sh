#!/bin/bash
# lint.sh [COMMIT]
# Runs the formatters' checks and the linters. Given a COMMIT, clang-tidy reads only what has changed since.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/install-packages.sh build lint

tracked() { git ls-files -z -- "$@"; }
c_family=('*.[ch]' '*.[ch]pp' '*.cu' '*.cuh')

# Every check runs, so that one pass shows all there is to mend.
failed=0
tracked "${c_family[@]}" | xargs -0 clang-format-14 --dry-run --Werror || failed=1
tracked "${c_family[@]}" | xargs -0 /usr/bin/python3 scripts/check_layers.py || failed=1
tracked '*.sh' .ci/run | xargs -0 shellcheck || failed=1

tools=build/lint-tools
[[ -d $tools ]] || /usr/bin/python3 -m venv $tools
$tools/bin/pip install --quiet --disable-pip-version-check --requirement scripts/lint-requirements.txt
$tools/bin/ruff check || failed=1
$tools/bin/ruff format --check || failed=1
tracked '*.py' '*.pyi' ':!tests' | xargs -0 --no-run-if-empty $tools/bin/mypy || failed=1

# The product's host code. clang 14 cannot parse CUDA 13, and the tests' macros would triple the time.
product=({src,cli,compat,bench,python,petsc}/'*.cpp')
if (($# == 0)); then
    sources=$(git ls-files -- "${product[@]}")
else
    sources=$(git diff --name-only --diff-filter=d "$1" -- "${product[@]}")
    # A header is read through one file that includes it, a changed one if there is any.
    for header in $(git diff --name-only --diff-filter=d "$1" -- '*.hpp' ':!tests'); do
        users=$(git grep -lE "^#include \"(.*/)?$(basename "$header")\"" -- "${product[@]}") || continue
        grep -qxFf <(echo "$users") <<<"$sources" || sources+=$'\n'${users%%$'\n'*}
    done
fi
if [[ $sources ]]; then
    petsc=OFF
    if grep -q ^petsc/ <<<"$sources"; then
        scripts/install-packages.sh mpi
        petsc=ON
    fi
    cmake --preset lint --log-level=NOTICE -DTRIVET_PETSC=$petsc
    export GLIBC_TUNABLES=glibc.malloc.hugetlb=1  # clang-tidy walks a large tree, and is faster in huge pages
    # shellcheck disable=SC2046,SC2086  # a pattern for each file
    run-clang-tidy-14 -p build/lint -quiet $(printf '/%s$ ' $sources) >build/lint/clang-tidy.log 2>&1 ||
        { grep -vE '^clang-tidy-14 |warnings? generated' build/lint/clang-tidy.log; failed=1; }
fi
((failed == 0)) && echo "The linters found nothing."
