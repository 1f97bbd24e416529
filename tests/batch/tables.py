"""The definitions of tables, and of the operators that take one table."""

from dataclasses import replace

from aggregations import fold
from expressions import accepts, evaluate, new_key, reads
from feed import CLOSING_TIME, Feed, partition_for
from relations import (
    NO_HEADERS,
    AnyOrder,
    Headers,
    Json,
    Key,
    Node,
    Record,
    Row,
    Stream,
    Table,
    Updates,
    by_key,
    last_to_arrive,
    origins_of,
    plain_key,
    require,
)


def current_write(writes: list[Record], versioned: bool) -> Record:
    """Of one key's writes, the one that makes its row."""
    if versioned:
        newest = max(write.ts for write in writes)
        writes = [write for write in writes if write.ts == newest]
    return last_to_arrive(writes)


def table_of(writes: list[Record], history: int | None = None) -> Table:
    writes = [write for write in writes if write.key is not None]
    rows = {}
    for key, of_key in by_key(writes).items():
        write = current_write(of_key, history is not None)
        if write.value is not None:
            rows[key] = Row(write.value, write.ts, write.headers)
    origins = origins_of(writes)
    return Table(rows=rows, origins=origins, writes=writes, immediate=True, history=history)


def source_table(records: list[Record], history: int | None) -> Table:
    if history is None:
        return table_of(records)
    keyed = [record for record in records if record.key is not None]
    recent = [
        write
        for index, write in enumerate(keyed)
        if all(w.ts - history <= write.ts for w in keyed[:index] if w.partition == write.partition)
    ]
    return table_of(recent, history)


def to_table(source: Stream | Updates) -> Table:
    if isinstance(source, Stream):
        return replace(table_of(source.records), windows=source.windows, opaque=source.opaque)
    return replace(source.table, immediate=False, closes=False)


def to_stream(table: Table, feed: Feed) -> Stream | Updates:
    if table.history is not None:
        return Stream(records=table.writes or [])
    records = [
        Record(key, value, ts, headers, partition_for(key, feed.partitions), feed.held(0))
        for key, (value, ts, headers) in table.rows.items()
        if ts is not None
    ]
    exact = len(records) == len(table.rows) and not table.optional_rows
    if exact and table.sent_once and not table.sends_deletes:
        return Stream(records=records, windows=table.windows, opaque=table.opaque)
    return Updates(table=table, windows=table.windows, opaque=table.opaque)


def view(node: Node, table: Table) -> Table:
    """A table's filter or map_values."""

    def apply(key: Key, value: Json) -> Json:
        if value is None:
            return None
        if "where" in node:
            return value if accepts(node["where"], key, value) else None
        return evaluate(node["value"], key, value)

    def apply_all(rows: dict[Key, Row]) -> dict[Key, Row]:
        mapped = {key: row._replace(value=apply(key, row.value)) for key, row in rows.items()}
        return {key: row for key, row in mapped.items() if row.value is not None}

    expression = node.get("where", node.get("value"))
    require(table.empty_group is None or not reads(expression, "$key"), "a group may be empty")
    writes = table.writes and [w._replace(value=apply(w.key, w.value)) for w in table.writes]
    rows, optional_rows = apply_all(table.rows), apply_all(table.optional_rows)
    return replace(
        table,
        rows=rows,
        optional_rows=optional_rows,
        empty_group=apply(None, table.empty_group),
        writes=writes,
        immediate=table.immediate and "store" not in node,
        history=None if "store" in node else table.history,
        sends_deletes=table.sends_deletes
        or len(rows) + len(optional_rows) < len(table.rows) + len(table.optional_rows),
    )


def suppress(node: Node, table: Table) -> Table:
    require(table.history is None, "a versioned table cannot be suppressed")
    if node["until"] == "time_limit":
        return replace(table, immediate=False, delay=table.delay + node["wait"] + 1)
    require(table.closes, "only a windowed aggregation has windows that close")
    return replace(table, delay=CLOSING_TIME, sent_once=True, sends_deletes=False)


def require_definite(table: Table) -> None:
    require(table.empty_group is None and not table.optional_rows, "a row may be there or not")


def possible_keys(expression: Json, table: Table, key: Key) -> set[Key] | None:
    """What `expression` may ever give for rows with that plain key; None if that is unknown."""
    if key is None:
        return None
    if not reads(expression, "$value"):
        return {new_key(expression, key, None)}
    if table.writes is None:
        return None
    return {new_key(expression, key, w.value) for w in table.writes if plain_key(w.key) == key}


def regroup(node: Node, table: Table) -> Table:
    require_definite(table)
    function = node["fn"]
    groups: dict[Key, list[Json]] = {}
    for key, row in table.rows.items():
        group = new_key(node["by"], key, row.value)
        if group is not None:
            groups.setdefault(group, []).append(evaluate(node.get("of", "$value"), key, row.value))

    origins: dict[Key, Headers] = {}
    for key, headers in table.origins.items():
        possible = possible_keys(node["by"], table, key)
        for group in [None] if possible is None else possible - {None}:
            origins[group] = origins.get(group, frozenset([NO_HEADERS])) | headers

    result = Table(rows={}, origins=origins, empty_group=fold(function, []), delay=table.delay)
    result.opaque = function == "list"
    for group, values in groups.items():
        value = fold(function, values)
        value = AnyOrder(value) if result.opaque else value
        result.rows[group] = Row(value, None, result.headers_of(group))
    return result
