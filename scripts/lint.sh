#!/bin/bash
# lint.sh BUILD
# Runs the formatters' checks and the linters. BUILD is a configured build folder.
set -euo pipefail
build=$(realpath "${1:?give a configured build folder}")
cd "$(dirname "$0")/.."

tracked() { git ls-files -z -- "$@"; }

tracked '*.[ch]' '*.[ch]pp' '*.cu' '*.cuh' | xargs -0 clang-format-14 --dry-run --Werror
tracked '*.sh' .ci/run | xargs -0 shellcheck

tools=build/lint-tools
[[ -d $tools ]] || /usr/bin/python3 -m venv $tools
$tools/bin/pip install --quiet --disable-pip-version-check --requirement scripts/lint-requirements.txt
$tools/bin/ruff check
$tools/bin/ruff format --check
tracked '*.py' '*.pyi' ':!tests' | xargs -0 --no-run-if-empty $tools/bin/mypy

# The product's host code. clang 14 cannot parse CUDA 13, and the tests' macros would triple the time.
run-clang-tidy-14 -p "$build" -quiet "^$PWD/(src|cli|compat|bench|python|petsc)/.*\.cpp$" >"$build/clang-tidy.log" 2>&1 ||
    { cat "$build/clang-tidy.log" && exit 1; }
echo "The linters found nothing."
