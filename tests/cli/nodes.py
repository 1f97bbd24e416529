"""Inline nodes for the tests of lint and upgrades."""

from typing import Any

Node = dict[str, Any]

STREAM = {"op": "stream", "topic": "in"}
FILTER = {"op": "filter", "where": {"ne": ["$value", 0]}}
OUT = [{"op": "to_stream"}, {"op": "to", "topic": "out"}]
# Put first, it takes sub-topology 0.
OTHER = [{"op": "stream", "topic": "other"}, {"op": "to", "topic": "copy"}]


def counting(*before: Node, **fields: object) -> list[Node]:
    return [STREAM, *before, {"op": "aggregate", "fn": "count", **fields}, *OUT]


def tumbling(size: int, **fields: object) -> Node:
    return {"type": "tumbling", "size": size, **fields}


def final_counts(*before: Node, window: Node, **suppress: object) -> list[Node]:
    return [
        STREAM,
        *before,
        {"op": "aggregate", "fn": "count", "store": "counts", "window": window},
        {"op": "suppress", "until": "window_closes", "store": "held", **suppress},
        *OUT,
    ]
