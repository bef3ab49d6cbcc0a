"""The ``trivet`` command, a program that lies beside the extension."""

import os
import signal
import sys
from pathlib import Path

from . import _core, _libraries


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would inherit that
    os.execve(Path(_core.__file__).with_name("trivet"), ["trivet", *sys.argv[1:]], _libraries.environment())


if __name__ == "__main__":
    main()
