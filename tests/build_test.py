"""The build's own logic, on small trees and with stand-ins for nvcc and nvidia-smi."""

import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
CMAKE = shutil.which(os.environ.get("TRIVET_CMAKE", "cmake"))


def run(*words, **options):
    return subprocess.run(list(map(str, words)), text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.fixture(autouse=True)
def _work_in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


LAYERS = """
| folder | holds | may include |
|---|---|---|
| `include/trivet/` | `trivet.h` and more | |
| `src/low/` | a \\| b | |
| `src/left/`, `src/right/` | kernels | `src/low/` |
| `cli/` | the program | `src/left/a.hpp` |
"""


def check_layers(source, line, table=LAYERS):
    write(Path("docs/architecture.md"), table)
    for folder in ("include/trivet", "src/low", "src/left", "src/left/deep", "src/right", "src/new", "cli"):
        for name in ("a.hpp", "b.hpp"):
            write(Path(folder, name), "")
    return run(sys.executable, ROOT / "scripts/check_layers.py", write(Path(source), f"\n{line}\n"))


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ("src/left/x.cu", '#include "low/a.hpp"'),
        ("src/left/x.cu", '#include "left/deep/a.hpp"'),
        ("src/low/x.cpp", '#include "trivet/a.hpp"'),
        ("src/low/x.cpp", "#include <vector>"),
        ("cli/x.cpp", '#include "left/a.hpp"'),
        ("cli/x.cpp", '#include "b.hpp"'),
    ],
)
def test_an_include_that_the_table_allows_passes(source, line):
    done = check_layers(source, line)
    assert (done.returncode, done.stdout) == (0, "")


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ("src/low/x.cpp", '#include "left/a.hpp"'),
        ("src/low/x.cpp", "  #  include <left/a.hpp>"),
        ("src/low/x.cpp", '#include "../left/a.hpp"'),
        ("src/left/deep/x.cu", '#include "right/a.hpp"'),
        ("src/left/x.cu", '#include "new/a.hpp"'),
        ("src/new/x.cpp", '#include "low/a.hpp"'),
        ("cli/x.cpp", '#include "left/b.hpp"'),
        ("include/trivet/x.hpp", '#include "low/a.hpp"'),
    ],
)
def test_any_other_include_fails(source, line):
    done = check_layers(source, line)
    assert done.returncode == 1
    assert done.stdout.startswith(f"{source}:2: ")


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("", "no table"),
        (LAYERS + "| `src/gone/` | | |", "no src/gone/"),
        (LAYERS.replace("b | |", "b | `src/right/a.hpp` |"), "circle"),
    ],
)
def test_a_wrong_table_fails(table, words):
    done = check_layers("cli/x.cpp", "", table)
    assert done.returncode == 1
    assert words in done.stdout


def test_a_changed_export_fails_until_the_list_is_renewed():
    def check(code, *options):
        source = write(
            Path("lib/a.cpp"), "namespace trivet { template <class T> struct plan { T f(int); }; " + code + "}"
        )
        run("c++", "-shared", "-fPIC", source, "-o", "lib/libtrivet.so.0", check=True)
        return run(sys.executable, ROOT / "scripts/check_symbols.py", ".", "--list", "list", *options)

    first = "template <class T> plan<T> make(T) { return {}; } template plan<int> make(int);"
    listed = write(Path("list"), "")
    Path("lib").mkdir()
    Path("lib/libtrivet.so").symlink_to("libtrivet.so.0")
    assert check(first, "--renew").returncode == 0
    assert listed.read_text().split() == ["[libtrivet.so.0]", "trivet::make"]
    assert check(first + "template plan<float> make(float);").returncode == 0
    for code, line in [(first + "void leak() {}", "+trivet::leak"), ("", "-trivet::make")]:
        done = check(code)
        assert done.returncode == 1
        assert line in done.stdout


@pytest.mark.parametrize(
    ("bodies", "status"),
    [(["pass", "pytest.skip()"], 0), (["pytest.skip()"], 77), (["pytest.skip()", "print('\\n1 skipped'); 1 / 0"], 1)],
)
def test_a_skip_hides_no_failure(bodies, status):
    tests = "".join(f"def test_{number}(): {body}\n" for number, body in enumerate(bodies))
    suite = write(Path("a_test.py"), "import pytest\n" + tests)
    assert run(sys.executable, ROOT / "tests/support/run_pytest.py", suite).returncode == status


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Has only the nvcc and the cards that it is given."""
    for variable in ("CUDACXX", "CUDA_PATH", "CUDAARCHS", "TRIVET_GPU"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))

    def equip(release, cards=None):
        nvcc = f"[ $1 = --version ] && echo 'tools, release {release}, V1' || printf 'sm_%s\\n' 70 75 80 86 90 120"
        write(tmp_path / "bin/nvcc", "#!/bin/sh\n" + nvcc).chmod(0o755)
        if cards is not None:
            write(tmp_path / "bin/nvidia-smi", f"#!/bin/sh\nprintf '%s\\n' {cards}").chmod(0o755)

    return equip


def configure(back_end="auto"):
    script = f"cmake_minimum_required(VERSION 3.25)\ninclude([[{ROOT}/cmake/toolkit.cmake]])"
    done = run(CMAKE, f"-DTRIVET_GPU={back_end}", "-P", write(Path("script.cmake"), script))
    return done.returncode, " ".join(done.stdout.split())


@pytest.mark.parametrize(
    ("cards", "code"),
    [
        (None, "90-real"),
        ("'No devices were found'", "90-real"),
        ("8.6", "86-real"),
        ("12.0 7.5 12.0", "75-real;120-real"),
        ("7.0", "90-real"),
        ("17.5 8.0", "80-real"),
    ],
)
def test_the_default_is_the_cards_present_and_ptx(machine, cards, code):
    machine("13.0", cards)
    assert configure() == (0, f"-- trivet: GPU back end: cuda -- trivet: GPU architectures: 75-virtual;{code}")


def test_cudaarchs_overrides_the_default(machine, monkeypatch):
    machine("12.0", "8.6")
    monkeypatch.setenv("CUDAARCHS", "80;90")
    assert configure()[1].endswith("architectures: 80;90")


def test_a_missing_or_old_nvcc_is_named(machine):
    assert configure() == (0, "-- trivet: GPU back end: none")
    status, text = configure("cuda")
    assert status == 1
    assert "There is no nvcc" in text
    machine("11.8")
    status, text = configure()
    assert status == 1
    assert "CUDA 11.8, which lacks C++20" in text
    assert configure("none")[0] == 0


@pytest.mark.parametrize(
    ("release", "requirements", "library"),
    [
        ("12.4", "nvidia-cuda-runtime-cu12>=12.4,<13 nvidia-cublas-cu12>=12,<13", "cuda_runtime/lib/libcudart.so.12"),
        ("13.0", "nvidia-cuda-runtime>=13.0,<14 nvidia-cublas>=13,<14", "cu13/lib/libcudart.so.13"),
    ],
)
def test_a_wheel_needs_the_libraries_of_its_toolkit(machine, monkeypatch, release, requirements, library):
    script = ROOT / "python/requirements.py"

    def dependencies():
        return runpy.run_path(str(script))["dynamic_metadata"]({"always": ["numpy"]}, None)["dependencies"]

    assert (dependencies(), run(sys.executable, script).stdout) == (["numpy"], "")
    machine(release)
    assert dependencies() == ["numpy", *requirements.split()]
    assert run(sys.executable, script).stdout.split(";")[:2] == [str(Path("bin/nvcc").resolve()), f"nvidia/{library}"]
    monkeypatch.setenv("TRIVET_GPU", "none")
    assert (dependencies(), run(sys.executable, script).stdout) == (["numpy"], "")
