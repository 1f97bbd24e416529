"""The table of ACLs in docs/security.md."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

PAGE = Path(__file__).resolve().parents[2] / "docs" / "security.md"
ROW = re.compile(r"^\| ([a-z ]+) \| `(<[a-z ]+>)(.*?)` \| (\w+) \| ([\w, ]+) \|", re.MULTILINE)


class Acl(NamedTuple):
    resource: str
    name: str
    pattern: str
    operation: str


def documented_acls(names: Mapping[str, str]) -> list[Acl]:
    """One for each operation in the rows whose placeholder is given a name."""
    rows = ROW.findall(PAGE.read_text())
    if unknown := names.keys() - {row[1] for row in rows}:
        raise AssertionError(f"{PAGE} has no row for {unknown}")
    return [
        Acl(resource, names[placeholder] + rest, pattern, operation)
        for resource, placeholder, rest, pattern, operations in rows
        if placeholder in names
        for operation in operations.split(", ")
    ]
