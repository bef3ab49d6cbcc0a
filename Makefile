# Short commands over CMake's presets. Each installs the Debian or Ubuntu packages that it lacks.
#
#   make                      the libraries and the programs, in build/release/bin
#   make demo [MATRIX=file]   runs the solver and the five routines, and checks each answer
#   make test                 builds and runs the tests; TRIVET_DATA names the folder of real matrices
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

# A file's name reaches the shell as data, whatever characters it holds.
override MATRIX := $(value MATRIX)
export MATRIX

.PHONY: all demo test test-threads install lint clean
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

test:
	@scripts/install-packages.sh build test
	$(CONFIGURE)
	$(COMPILE)
	ctest --preset $(PRESET) --parallel $(JOBS)

test-threads:
	@scripts/install-packages.sh build test
	cmake --preset tsan --log-level=NOTICE $(CMAKE_FLAGS)
	cmake --build build/tsan --parallel $(JOBS) --target test-threads
	build/tsan/bin/test-threads

install: all
	cmake --install $(BUILD) --prefix "$(PREFIX)"

lint:
	@scripts/install-packages.sh build test lint
	$(CONFIGURE)
	scripts/lint.sh $(BUILD)

clean:
	rm -rf build
