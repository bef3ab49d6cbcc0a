"""pytest for CTest: a run whose tests were all skipped ends with 77."""

import sys

import pytest


class Passes:
    count = 0

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.count += report.when == "call" and report.passed


passes = Passes()
status = pytest.main(["-q", "-rfEs", "-p", "no:cacheprovider", *sys.argv[1:]], plugins=[passes])
sys.exit(77 if status == pytest.ExitCode.OK and passes.count == 0 else status)
