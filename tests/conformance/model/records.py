"""What flows between ops, and its bytes."""

import json
from dataclasses import dataclass, replace
from typing import Any, NamedTuple


class Windowed(NamedTuple):
    key: Any
    start: int
    end: int
    is_session: bool = False


class Row(NamedTuple):
    value: Any
    ts: int


NO_ROW = Row(None, -1)


@dataclass(frozen=True)
class Record:
    key: Any
    value: Any
    ts: int
    headers: tuple = ()
    # The rest is for a table's updates alone.
    old: Any = None
    is_latest: bool = True

    def but(self, **changes):
        return replace(self, **changes)


def compact(value):
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), sort_keys=True)


def same(a, b):
    """Python's own equality takes false for 0."""
    return compact(a) == compact(b)


def plain(value):
    return value if isinstance(value, str) else compact(value)


def key_bytes(key):
    if not isinstance(key, Windowed):
        return key.encode()
    times = (key.end, key.start) if key.is_session else (key.start,)
    return key_bytes(key.key) + b"".join(time.to_bytes(8, "big") for time in times)
