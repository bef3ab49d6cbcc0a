"""check_layers.py SOURCE...: holds each #include to the table of layers in docs/architecture.md. Run it in the root.

A row's first column names folders, and its third the folders and headers that they may include. Any file may also
include the public headers and those of its own folder.
"""

import graphlib
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

TABLE = Path("docs/architecture.md")
INCLUDE_PATH = ["include", "src", "compat/include"]

Layers = dict[str, list[str]]


def read_layers() -> Layers:
    layers = {}
    for row in TABLE.read_text().splitlines():
        cells = re.split(r"(?<!\\)\|", row)
        if len(cells) == 5 and re.match(r"\s*`[^`]+/`", cells[1]):
            for folder in re.findall(r"`([^`]+)`", cells[1]):
                layers[folder] = re.findall(r"`([^`]+)`", cells[3])
    return layers


def layer_of(path: str, layers: Layers) -> str:
    """A folder that the table lacks is a layer that may use no other."""
    unlisted = "/".join(path.split("/")[: 2 if path.startswith("src/") else 1]) + "/"
    return max((folder for folder in layers if path.startswith(folder)), key=len, default=unlisted)


def faults_of_table(layers: Layers) -> Iterator[str]:
    if not layers:
        yield f"{TABLE}: there is no table of layers"
    for path in sorted(set(layers).union(*layers.values())):
        if not Path(path).exists():
            yield f"{TABLE}: there is no {path}"
    uses = {folder: {layer_of(path, layers) for path in paths} - {folder} for folder, paths in layers.items()}
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as cycle:
        yield f"{TABLE}: the layers form a circle: {', '.join(cycle.args[1])}"


def faults_of_source(source: Path, layers: Layers) -> Iterator[str]:
    layer = layer_of(str(source), layers)
    # The vendors' headers are public too, but lie above the library.
    public = ["include/"] if layer.startswith(("include/", "src/")) else ["include/", "compat/include/"]
    allowed = (*public, *layers.get(layer, []))
    for number, line in enumerate(source.read_text().splitlines(), 1):
        if not (include := re.match(r'\s*#\s*include\s*(["<])([^">]+)', line)):
            continue
        folders = [source.parent] * (include[1] == '"') + [Path(folder) for folder in (source.parts[0], *INCLUDE_PATH)]
        # What lies in none of them is another library's.
        header = next((os.path.relpath(path) for folder in folders if (path := folder / include[2]).is_file()), None)
        if header and layer_of(header, layers) != layer and not header.startswith(allowed):
            yield f"{source}:{number}: {layer} may not include {header}; see {TABLE}"


def main() -> None:
    layers = read_layers()
    faults = list(faults_of_table(layers))
    for source in map(Path, sys.argv[1:]):
        faults += faults_of_source(source, layers)
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main()
