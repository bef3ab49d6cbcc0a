#!/bin/bash
# check-gpu.sh [--programs FOLDER] [--oldest LIBRARY] [--results FOLDER] [STAGE...]
#
# What needs a GPU. The stages, all but python by default:
#   tests       the GPU half of every test program
#   imitate     the same with the kernels compiled for compute_75, under the limits of a T4 and of an RTX 4090;
#               t4 and rtx4090 are its halves
#   cli         the GPU half of the command line's tests
#   cusparse    the same calls of cuSPARSE with and without `trivet run`; PyTorch and CuPy too, if PYTHON has them
#   python      the GPU half of the Python package's tests; PYTHON needs the package, CuPy, PyTorch and Hypothesis
#   memcheck, synccheck, racecheck
#               the quick form of those test programs, under that tool of compute-sanitizer
#   bench       trivet-bench, alone on the GPU
#
# It builds first, unless --programs names a folder that holds test-*, trivet, trivet-bench and cusparse-solvers, and
# --oldest a libtrivet.so for compute_75 alone. Logs and bench.json go to --results [build/gpu-results]. JOBS programs
# run at a time [4], each for at most LIMIT seconds [1800]. PYTHON has pytest and SciPy [/usr/bin/python3]. TRIVET_DATA
# names the folder of real matrices.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
programs="" oldest="" results=$here/../build/gpu-results stages=()
while (($#)); do
    case $1 in
        --programs) programs=$(realpath "$2") && shift ;;
        --oldest) oldest=$(realpath "$2") && shift ;;
        imitate) stages+=(t4 rtx4090) ;;
        --results) results=$2 && shift ;;
        tests | t4 | rtx4090 | cli | cusparse | python | memcheck | synccheck | racecheck | bench) stages+=("$1") ;;
        *) sed -n '2,/^set /s/^# \?//p' "$0" >&2 && exit 2 ;;
    esac
    shift
done
((${#stages[@]})) || stages=(tests t4 rtx4090 cli cusparse memcheck synccheck racecheck bench)

nvidia-smi -L
if [[ -z $programs ]]; then
    "$here/install-packages.sh" build test
    (cd "$here/.." && cmake --preset release -DTRIVET_GPU=cuda && cmake --build build/release -j "$(nproc)")
    programs=$here/../build/release/bin
fi
if [[ -z $oldest && ${stages[*]} =~ t4|rtx4090 ]]; then
    (cd "$here/.." && cmake --preset release -B build/oldest -DTRIVET_GPU=cuda -DCMAKE_CUDA_ARCHITECTURES=75-virtual &&
        cmake --build build/oldest -j "$(nproc)" --target trivet)
    oldest=$(realpath "$here/../build/oldest/lib/libtrivet.so")
fi
cli_tests=$here/../tests/cli_test.py
[[ -f $cli_tests ]] || cli_tests=$programs/cli_test.py
mkdir -p "$results"
: >"$results/summary"
export TRIVET_REQUIRE_GPU=1 TRIVET_PROGRAM=$programs/trivet OMP_WAIT_POLICY=passive

# check NAME COMMAND...: logs the command, and adds a line to the summary.
check() {
    local name=$1 log=$results/$1.log start=$SECONDS verdict=passed
    shift
    timeout -k 5 "${LIMIT:-1800}" "$@" >"$log" 2>&1 || verdict="FAILED with status $?"
    [[ $verdict == passed ]] || tail -n 30 "$log"
    echo "$name: $verdict, $((SECONDS - start)) s;" \
        "$(grep -aE '^\[  (PASSED|SKIPPED) +\] [0-9]|SUMMARY|^[0-9]+ passed' "$log" | xargs)" | tee -a "$results/summary"
}

# each_suite STAGE [WRAPPER...]: checks every test program that has a GPU half.
each_suite() {
    local stage=$1 suite listed
    shift
    for suite in "$programs"/test-*; do
        # A program that cannot even list its tests is run, so that it fails in the summary.
        listed=$("$suite" --gtest_list_tests --gtest_filter='*/gpu*') && [[ $listed != */gpu* ]] && continue
        while (($(jobs -pr | wc -l) >= ${JOBS:-4})); do wait -n; done
        check "$stage-${suite##*/test-}" "$@" "$suite" --gtest_filter='*/gpu*' &
    done
    wait
}

# sanitize TOOL [OPTION...]. Some tests provoke errors of the CUDA runtime on purpose, and the others fail on any.
sanitize() {
    each_suite "$1" env TRIVET_TEST_QUICK=1 compute-sanitizer --error-exitcode 1 --report-api-errors no --tool "$@"
}

# imitate CARD. CUDA_FORCE_PTX_JIT would spare the second library, but cuBLAS has PTX only for the newest cards.
imitate() {
    each_suite "$1" env LD_PRELOAD="$oldest" TRIVET_IMITATE_GPU="$1" TRIVET_TEST_ARCHITECTURE=75 \
        CUDA_CACHE_MAXSIZE=$((2 << 30))
}

for stage in "${stages[@]}"; do
    case $stage in
        tests) each_suite tests ;;
        t4 | rtx4090) imitate "$stage" ;;
        cli) check cli "${PYTHON:-/usr/bin/python3}" -B -m pytest -q -p no:cacheprovider -k gpu "$cli_tests" ;;
        cusparse) check cusparse "${PYTHON:-/usr/bin/python3}" -B -m pytest -q -p no:cacheprovider -k gpu "$here/../tests/cusparse" ;;
        python) check python "${PYTHON:-/usr/bin/python3}" -B -m pytest -q -p no:cacheprovider -k gpu "$here/../tests/python" ;;
        bench)
            check bench env -u OMP_WAIT_POLICY "$programs/trivet-bench" --device gpu --json "$results/bench.json" \
                ${TRIVET_DATA:+--data "$TRIVET_DATA"}
            cat "$results/bench.log"
            ;;
        # Those kernels poll shared memory by design: see triangular/handoff.cuh and hash_table.cuh in src/gpu.
        racecheck) sanitize racecheck --kernel-name-exclude kns=by_rows --kernel-name-exclude kns=table_kernel ;;
        *) sanitize "$stage" ;;
    esac
done

failed=$(grep -c ': FAILED' "$results/summary" || true)
passed=$(grep -c ': passed' "$results/summary" || true)
echo "$passed passed, $failed failed"
((failed == 0 && passed > 0))
