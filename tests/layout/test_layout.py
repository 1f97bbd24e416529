"""No two files define a type of the same name: a linker would silently mix up their functions."""

import re
import sys
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = ["engine", "simulator", "testdriver", "scenarios", "fuzz", "cli", "tests"]


def types_in(file):
    """Yields those at namespace scope, which clang-format does not indent."""
    namespaces = []
    for line in file.read_text().splitlines():
        if opened := re.fullmatch(r"namespace ?([\w:]*) \{", line):
            namespaces.append(opened[1])
        elif line.startswith("}  // namespace"):
            namespaces.pop()
        elif "" not in namespaces and (
            defined := re.match(
                r"(?:struct|class|enum class) (\w+)(?: final)?(?: : [^;]*)? \{", line
            )
        ):
            yield "::".join([*namespaces, defined[1]])


homes = defaultdict(set)
for folder in FOLDERS:
    for source in (ROOT / folder).rglob("*.[ch]pp"):
        for name in types_in(source):
            homes[name].add(str(source.relative_to(ROOT)))
assert "weir::Config" in homes
twins = [f"{name}: {', '.join(sorted(files))}" for name, files in homes.items() if len(files) > 1]
sys.exit("\n".join(twins) or None)
