#!/bin/bash
# check-package.sh BUILD [RELEASE]
# Installs a finished build in a scratch folder, and uses it from there as a newcomer would. Given the commit RELEASE,
# it builds and runs that release's examples instead. BUILD must then have the Python extension.
set -euo pipefail
build=$(realpath "${1:?give a finished build folder}")
release=${2:-}
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# The package is used from another place than the one it was installed to, as an unpacked archive is.
cmake --install "$build" --prefix "$scratch/first" >/dev/null
prefix=$scratch/prefix
mv "$scratch/first" "$prefix"

check_headers() {
    echo "Each public header compiles alone"
    find "$prefix/include/trivet" -maxdepth 1 -name '*.hpp' -print0 |
        xargs -0 -P "$(nproc)" -I{} c++ -std=c++20 -Wall -Wextra -Wpedantic -Werror -I "$prefix/include" -fsyntax-only \
            -isystem "$(pkg-config --variable=prefix eigen3)/include/eigen3" -include {} -x c++ /dev/null
    for compiler in "cc -std=c99 -x c" "c++ -std=c++17 -x c++"; do
        # shellcheck disable=SC2086  # $compiler is a command with its flags
        find "$prefix/include/trivet" -name '*.h' -printf '#include "%p"\nint main(void) { return 0; }\n\0' |
            while read -r -d '' source; do
                $compiler -Wall -Wextra -Wpedantic -Werror -fsyntax-only - <<<"$source"
            done
    done
}

check_pkg_config() {
    echo "A C++ program needs only pkg-config's flags"
    # shellcheck disable=SC2046  # they are several words
    c++ -o "$scratch/program" -x c++ - <<<'#include <trivet/solve.hpp>
        int main() { return trivet::context::cpu().is_gpu(); }' \
        $(PKG_CONFIG_PATH=$(dirname "$(find "$prefix" -name trivet-cxx.pc)") pkg-config --cflags --libs trivet-cxx)
    "$scratch/program"
}

run_examples() {
    for example in "$scratch"/examples/*/CMakeLists.txt; do
        folder=$(dirname "$example")
        echo "Example $(basename "$folder")"
        cmake -S "$folder" -B "$folder/build" -G Ninja -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
        cmake --build "$folder/build"
        ctest --test-dir "$folder/build" --output-on-failure --no-tests=error
    done
}

run_python_examples() {
    python=$(sed -n 's/^Python_EXECUTABLE:[A-Z]*=//p' "$build/CMakeCache.txt")
    for example in "$scratch"/examples/python/*.py; do
        echo "Example $(basename "$example")"
        env -C "$scratch" PYTHONPATH="$build/python" MPLBACKEND=agg OMP_WAIT_POLICY=passive "$python" -B "$example"
        test -s "$scratch/$(basename "$example" .py).png"
    done
}

if [[ $release ]]; then
    git archive "$release" examples | tar -x -C "$scratch"
    run_examples
    run_python_examples
else
    check_headers
    check_pkg_config
    "$prefix/bin/trivet" --version
    cp -r examples "$scratch"
    run_examples
fi
