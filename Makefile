# Short commands over CMake's presets. Each installs the Debian or Ubuntu packages that it lacks.
#
#   make                      the libraries and the programs, in build/release/bin
#   make demo [MATRIX=file]   runs the solver and the five routines, and checks each answer
#   make test                 builds and runs the tests; TRIVET_DATA names the folder of real matrices
#   make test-mpi             runs a PETSc program with trivet as its preconditioner, on 1, 2 and 4 ranks
#   make test-threads         runs the test of concurrent callers under ThreadSanitizer
#   make install [PREFIX=dir]
#   make lint
#
# PRESET=asan or PRESET=simulator picks another build. CMAKE_FLAGS=-DTRIVET_GPU=none leaves CUDA out.

PRESET ?= release
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
BUILD := build/$(PRESET)
CONFIGURE := cmake --preset $(PRESET) --log-level=NOTICE $(CMAKE_FLAGS)
COMPILE := cmake --build $(BUILD) --parallel $(JOBS)

# The Python extension is built and tested in the release build alone.
VENV := build/venv
ifeq ($(PRESET),release)
BINDINGS := -DTRIVET_BINDINGS=ON -DPython_EXECUTABLE="$(CURDIR)/$(VENV)/bin/python"
test lint: python-env
endif

# A file's name reaches the shell as data, whatever characters it holds.
override MATRIX := $(value MATRIX)
export MATRIX

.PHONY: all demo python-env test test-mpi test-threads install lint clean
.NOTPARALLEL:

all:
	@scripts/install-packages.sh build
	$(CONFIGURE) -DTRIVET_TESTS=OFF
	$(COMPILE)

demo:
	@scripts/install-packages.sh build
	$(CONFIGURE) -DTRIVET_TESTS=OFF
	$(COMPILE) --target trivet-cli
	@$(BUILD)/bin/trivet demo $${MATRIX:+-- "$$MATRIX"}

python-env:
	@scripts/install-packages.sh python
	test -x $(VENV)/bin/pip || /usr/bin/python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --requirement tests/python/requirements.txt

test:
	@scripts/install-packages.sh build test
	$(CONFIGURE) $(BINDINGS)
	$(COMPILE)
	ctest --preset $(PRESET) --parallel $(JOBS)

test-mpi:
	@scripts/install-packages.sh build test mpi
	$(CONFIGURE) -DTRIVET_PETSC=ON
	$(COMPILE) --target trivet_petsc petsc-app
	TRIVET_BUILD=$(BUILD) /usr/bin/python3 -B -m pytest -q -rs -p no:cacheprovider tests/petsc

test-threads:
	@scripts/install-packages.sh build test
	cmake --preset tsan --log-level=NOTICE $(CMAKE_FLAGS)
	cmake --build build/tsan --parallel $(JOBS) --target test-threads
	build/tsan/bin/test-threads

install: all
	cmake --install $(BUILD) --prefix "$(PREFIX)"

lint:
	@scripts/install-packages.sh build test mpi lint
	$(CONFIGURE) $(BINDINGS) -DTRIVET_PETSC=ON
	scripts/lint.sh $(BUILD)

clean:
	rm -rf build
