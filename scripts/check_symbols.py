"""Compares the symbols that a build's libraries export with tests/exported-symbols.txt."""

import argparse
import difflib
import re
import subprocess
import sys
from pathlib import Path

LIST = Path(__file__).resolve().parent.parent / "tests/exported-symbols.txt"


def fold(symbol: str) -> str:
    """The name alone: no template arguments, parameters or return type."""
    symbol = re.sub(r"\[abi:\w+\]|^(typeinfo name|typeinfo|vtable) for ", "", symbol)
    symbol, _, operator = symbol.partition("::operator")
    replaced = 1
    while replaced:
        symbol, replaced = re.subn(r"<[^<>]*>|\([^()]*\)", "", symbol)
    name = [word for word in symbol.split() if word not in ("const", "&", "&&")][-1]
    return name + "::operator" + re.split(r"(?<=.)\(", operator)[0] if operator else name


def exported(build: Path) -> list[str]:
    lines = []
    for link in sorted(filter(Path.is_symlink, build.glob("lib/libtrivet*.so"))):
        library = link.parent / link.readlink()  # its soname
        command = ["nm", "--dynamic", "--defined-only", "--demangle", "--format=just-symbols", str(library)]
        symbols = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
        lines += [f"[{library.name}]", *sorted({fold(symbol) for symbol in symbols})]
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a finished build folder")
    parser.add_argument("--list", type=Path, default=LIST, help="another list")
    parser.add_argument("--renew", action="store_true", help="rewrite the list")
    arguments = parser.parse_args()
    found = exported(arguments.build)
    if not found:
        sys.exit(f"{arguments.build}/lib holds no library of trivet's")
    changes = list(difflib.unified_diff(arguments.list.read_text().splitlines(), found, "list", "build", lineterm=""))
    print("\n".join(changes) or "The libraries export what the list says.")
    if arguments.renew:
        arguments.list.write_text("\n".join(found) + "\n")
    elif changes:
        sys.exit("If that is meant, run `make symbols`. A name that goes needs an upgrade step in CHANGELOG.md.")


if __name__ == "__main__":
    main()
