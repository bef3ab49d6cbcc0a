# Short commands over CMake's presets. Each installs the Debian or Ubuntu packages that it lacks.
#
#   make                      the libraries and the command line, in build/release
#   make bench                those and the benchmark
#   make demo [MATRIX=file]   runs the solver and the kernels, and checks each answer
#   make test                 builds and runs the tests; TRIVET_DATA names the folder of real matrices
#   make test-programs [TARGETS=...]   only builds them
#   make test-kernels         runs a quick set of the GPU's tests in the simulator
#   make test-mpi             runs a PETSc program with trivet as its preconditioner, on 1, 2 and 4 ranks
#   make test-threads         runs concurrent callers and the OpenMP kernels under ThreadSanitizer
#   make install [PREFIX=dir]
#   make docs                 the manual and the reference as a site, in build/docs
#   make lint [SINCE=commit]
#   make symbols              renews the list of exported symbols
#
# PRESET=asan or PRESET=simulator picks another build. CMAKE_FLAGS=-DTRIVET_GPU=none leaves CUDA out.

PRESET ?= release
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
BUILD = build/$(PRESET)
configure = cmake --preset $(PRESET) --log-level=NOTICE $(1) $(CMAKE_FLAGS)
COMPILE = cmake --build $(BUILD) --parallel $(JOBS)
CTEST = ctest --preset $(PRESET) --parallel $(JOBS)

# The Python extension is built and tested in the release build alone.
VENV := build/venv
ifeq ($(PRESET),release)
BINDINGS := -DTRIVET_BINDINGS=ON -DPython_EXECUTABLE="$(CURDIR)/$(VENV)/bin/python"
test-programs: python-env
endif

# A file's name reaches the shell as data, whatever characters it holds.
override MATRIX := $(value MATRIX)
export MATRIX SINCE

.PHONY: all bench demo python-env test test-programs test-kernels test-mpi test-threads install docs lint symbols clean
.NOTPARALLEL:
.DEFAULT_GOAL := all

all:
	@scripts/install-packages.sh build
	$(call configure,-DTRIVET_TESTS=OFF -DTRIVET_BENCH=OFF)
	$(COMPILE)

bench:
	@scripts/install-packages.sh build
	$(call configure,-DTRIVET_TESTS=OFF)
	$(COMPILE)

demo:
	@scripts/install-packages.sh build
	$(call configure,-DTRIVET_TESTS=OFF)
	$(COMPILE) --target trivet-cli
	@$(BUILD)/bin/trivet demo $${MATRIX:+-- "$$MATRIX"}

python-env:
	@scripts/install-packages.sh python
	test -x $(VENV)/bin/pip || /usr/bin/python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --requirement tests/python/requirements.txt

test-programs:
	@scripts/install-packages.sh build test
	$(call configure,$(BINDINGS))
	$(COMPILE) -- -k 0 $(TARGETS)

test: test-programs
	$(CTEST)
	@echo "No test failed. Any that are listed above were skipped, most for want of a GPU or of TRIVET_DATA."

test-kernels: override PRESET = simulator
test-kernels:
	@scripts/install-packages.sh build test
	$(call configure)
	$(COMPILE) --target quick-kernel-tests
	$(CTEST) --label-regex quick-kernels --exclude-regex /cpu
	TRIVET_IMITATE_GPU=t4 $(CTEST) --label-regex "^(csr2csc|devices)$$" --tests-regex /gpu

test-mpi:
	@scripts/install-packages.sh build test mpi
	$(call configure,-DTRIVET_PETSC=ON)
	$(COMPILE) --target trivet_petsc petsc-app
	TRIVET_BUILD=$(BUILD) /usr/bin/python3 -B -m pytest -q -rs -p no:cacheprovider tests/petsc

test-threads: override PRESET = tsan
test-threads:
	@scripts/install-packages.sh build test threads
	$(call configure)
	$(COMPILE) --target threaded-tests
	$(CTEST) --label-regex threaded --exclude-regex /gpu

install: all
	cmake --install $(BUILD) --prefix "$(PREFIX)"

docs:
	@scripts/install-packages.sh python doxygen
	test -x build/docs-tools/bin/pip || /usr/bin/python3 -m venv build/docs-tools
	build/docs-tools/bin/pip install --quiet --disable-pip-version-check --requirement docs/requirements.txt
	rm -rf build/doxygen build/docs
	doxygen docs/Doxyfile
	build/docs-tools/bin/python -B -m sphinx --quiet --fail-on-warning docs build/docs
	@echo "Open build/docs/index.html"

lint: python-env
	scripts/lint.sh $${SINCE:+"$$SINCE"}

symbols:
	@scripts/install-packages.sh build
	$(call configure)
	$(COMPILE) --target trivet compat/all
	python3 scripts/check_symbols.py --renew $(BUILD)

clean:
	rm -rf build
