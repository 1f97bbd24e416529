"""Compares what Weir wrote to a topic with what the definitions give."""

from collections import Counter
from typing import NamedTuple

from expressions import compact
from feed import record_number
from relations import (
    NO_HEADERS,
    AnyOrder,
    Headers,
    Json,
    Key,
    Record,
    Relation,
    Row,
    Stream,
    Table,
    Updates,
)

# The reasons for a drop that mean that a record was late.
LATE = ("window closed", "older than its store keeps")


class Difference(NamedTuple):
    # "value", "repeated", "timestamp", "headers", "late", "refused", "crash", or a property.
    kind: str
    message: str
    # The fields of an `expect` step that the wrong output fails.
    expect: Json = None


def same(expected: Json, actual: Json) -> bool:
    if not isinstance(expected, list) or not isinstance(actual, list):
        return bool(expected == actual)
    if isinstance(expected, AnyOrder):
        return sorted(map(compact, expected)) == sorted(map(compact, actual))
    return len(expected) == len(actual) and all(map(same, expected, actual))


def key_of(output: Json) -> Key:
    key = key_of(output["key"]) if isinstance(output["key"], dict) else output["key"]
    return (key, *output["window"]) if "window" in output else key


def key_fields(key: Key) -> Json:
    if not isinstance(key, tuple):
        return {"key": key}
    inner = key_fields(key[0]) if isinstance(key[0], tuple) else key[0]
    return {"key": inner, "window": list(key[1:])}


def key_text(key: Key) -> str:
    return f"{key_text(key[0])}@[{key[1]}, {key[2]})" if isinstance(key, tuple) else str(key)


def has_headers(output: Json, allowed: Headers) -> bool:
    headers = output.get("headers", [])
    return len(headers) <= 1 and (record_number(headers) if headers else NO_HEADERS) in allowed


def headers_field(allowed: Headers) -> Json:
    return [] if max(allowed) == NO_HEADERS else [["record", str(max(allowed))]]


def misfit(expected: Record | Row, output: Json) -> str | None:
    """The first respect in which an output is not the expected result."""
    if not same(expected.value, output["value"]):
        return "value"
    if expected.ts is not None and expected.ts != output["ts"]:
        return "timestamp"
    return None if has_headers(output, expected.headers) else "headers"


def unpaired(candidates: list[list[int]]) -> int | None:
    """Gives each item one of its candidates, none twice. Returns an item that cannot have one."""
    owners: dict[int, int] = {}

    def place(item: int, tried: set[int]) -> bool:
        for candidate in candidates[item]:
            if candidate not in tried:
                tried.add(candidate)
                if candidate not in owners or place(owners[candidate], tried):
                    owners[candidate] = item
                    return True
        return False

    return next((item for item in range(len(candidates)) if not place(item, set())), None)


def compare_stream(records: list[Record], outputs: list[Json]) -> Difference | None:
    keys = [key_of(output) for output in outputs]
    misfits = [
        {i: misfit(record, outputs[i]) for i, key in enumerate(keys) if key == record.key}
        for record in records
    ]

    def difference(kind: str, message: str, lost: int | None = None) -> Difference:
        wanted = [{**key_fields(r.key), "value": r.value, "ts": r.ts} for r in records]
        for index, record in enumerate(records):
            # A file can name only one of the headers that would be right.
            if len(record.headers) == 1 or (kind == "headers" and index == lost):
                wanted[index]["headers"] = headers_field(record.headers)
        return Difference(kind, message, {"records": wanted, "order": "any"})

    if len(outputs) != len(records):
        return difference("value", f"{len(outputs)} records came, and {len(records)} should")
    tolerated: list[str | None] = [None, "headers", "timestamp"]
    for kind in ("value", "timestamp", "headers"):
        lost = unpaired([[i for i, why in row.items() if why in tolerated] for row in misfits])
        if lost is not None:
            key, value, ts, headers, *_ = records[lost]
            wanted = f"{compact(value)} at {ts}, with the headers of one of {sorted(headers)}"
            return difference(kind, f"{key_text(key)} should have a record {wanted}", lost)
        tolerated.pop()
    return None


def amended(outputs: list[Json], index: int, fields: Json) -> Json:
    """Expects the updates that came, with one of them put right."""
    wanted = [{**key_fields(key_of(output)), "value": output["value"]} for output in outputs]
    wanted[index].update(fields)
    return {"records": wanted}


def compare_values(table: Table, final: dict[Key, Json]) -> Difference | None:
    wanted = {key: row.value for key, row in table.rows.items()}
    for key, value in final.items():
        if value is not None and key not in wanted:
            optional = table.optional_rows.get(key)
            wanted[key] = optional.value if optional else table.empty_group
    wrong = [key for key in wanted if not same(wanted[key], final.get(key))]
    if not wrong:
        return None
    key = wrong[0]
    message = f"{key_text(key)} ends as {compact(final.get(key))}, not {compact(wanted[key])}"
    rows = {key_text(k): wanted[k] if k in wrong else final[k] for k in wanted}
    return Difference("value", message, {"table": rows})


def compare_table(table: Table, outputs: list[Json]) -> Difference | None:
    keys = [key_of(output) for output in outputs]
    last = {key: index for index, key in enumerate(keys)}
    if found := compare_values(table, {key: outputs[i]["value"] for key, i in last.items()}):
        return found
    if table.sent_once and len(last) < len(keys):
        key, times = Counter(keys).most_common(1)[0]
        once = {"records": [key_fields(key) for key in last], "order": "any"}
        return Difference("repeated", f"{key_text(key)} is sent {times} times, not once", once)
    for index, (key, output) in enumerate(zip(keys, outputs, strict=True)):
        row = table.rows.get(key) or table.optional_rows.get(key)
        if not row or index != last[key]:
            row = Row(output["value"], None, table.headers_of(key))
        if kind := misfit(row, output):
            right: Json = {"ts": row.ts}
            message = f"{key_text(key)} has the timestamp {output['ts']}, not {row.ts}"
            if kind == "headers":
                right = {"headers": headers_field(row.headers)}
                came, allowed = compact(output.get("headers", [])), sorted(row.headers)
                message = f"{key_text(key)} has the headers {came}, not those of one of {allowed}"
            return Difference(kind, message, amended(outputs, index, right))
    return None


def compare(
    expected: dict[str, Relation], replay: Json, has_late_records: bool = False
) -> Difference | None:
    """`replay` is a line of `weir replay --json`."""
    if "error" in replay:
        return Difference("refused", replay["error"])
    if not replay["passed"]:
        return Difference(replay["property"], replay["message"])
    for topic, relation in expected.items():
        outputs = replay["outputs"].get(topic, [])
        if isinstance(relation, Stream):
            found = compare_stream(relation.records, outputs)
        else:
            assert isinstance(relation, Updates)
            found = compare_table(relation.table, outputs)
        if found:
            expect = {"topic": topic, **found.expect}
            return Difference(found.kind, f"In {topic}, {found.message}.", expect)
    # A later operator can hide a lost record from the outputs.
    for drop in [] if has_late_records else replay.get("drops", []):
        if any(reason in drop for reason in LATE):
            return Difference("late", f"No record is late, but {drop}")
    return None
