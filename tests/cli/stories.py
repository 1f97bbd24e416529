"""Parts of scenarios for the tests of --explain, --junit and --report."""

from typing import Any

EXACTLY_ONCE = {"processing.guarantee": "exactly_once_v2"}
AT_LEAST_ONCE = {"processing.guarantee": "at_least_once"}
SOURCE = {"op": "stream", "topic": "in"}
TO_OUT = [{"op": "to_stream"}, {"op": "to", "topic": "out"}]
TUMBLING = {"type": "tumbling", "size": 10, "grace": 5}
SUPPRESS = {"op": "suppress", "until": "window_closes"}


def count(window: object = TUMBLING, **more: object) -> dict[str, Any]:
    return {"op": "aggregate", "fn": "count", "store": "counts", "window": window, **more}


FINAL_COUNTS = [SOURCE, count(), SUPPRESS, *TO_OUT]


def record(key: object, ts: int, value: object = 1, topic: str = "in") -> dict[str, Any]:
    return {"topic": topic, "key": key, "value": value, "ts": ts}


def send(*records: object) -> dict[str, Any]:
    return {"produce": records}


# b closes a's first window, so a's second record is late; its third is held at the end.
LATE = [send(record(key, ts)) for key, ts in [("a", 1), ("b", 17), ("a", 3), ("a", 12)]]
CRASH_BEFORE_COMMIT = [
    {"crash": {"instance": 0, "at": "before_commit", "disk": "lost"}},
    send(record("a", 1)),
    {"start": {"instance": 0}},
]
