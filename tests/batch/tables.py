"""The definitions of tables, and of the operators that take one table."""

from dataclasses import replace
from functools import reduce

from aggregations import fold
from expressions import accepts, evaluate, new_key, reads
from feed import CLOSING_TIME, Feed, partition_for
from relations import (
    NO_HEADERS,
    AnyOrder,
    Arrival,
    Headers,
    Json,
    Key,
    Node,
    Record,
    Row,
    Stream,
    Table,
    Undefined,
    Updates,
    by_key,
    last_to_arrive,
    later,
    origins_of,
    plain_key,
    require,
    unmerged,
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
    return Table(rows=rows, origins=origins, writes=writes, visible_writes=writes, history=history)


def source_table(records: list[Record], history: int | None) -> Table:
    if history is None:
        return table_of(records)
    keyed = [record for record in records if record.key is not None]
    recent = [
        write
        for index, write in enumerate(keyed)
        if all(w.ts - history <= write.ts for w in keyed[:index] if w.partition == write.partition)
    ]
    return replace(table_of(recent, history), has_late_records=len(recent) < len(keyed))


def to_table(source: Stream | Updates) -> Table:
    if isinstance(source, Updates):
        return replace(source.table, visible_writes=None, closes=False)
    table = replace(table_of(source.records), windows=source.windows, opaque=source.opaque)
    try:
        table_of(unmerged(source.records))
    except Undefined:
        table.only_for_lookups = True
    return table


def to_stream(table: Table, feed: Feed) -> Stream | Updates:
    require(not table.only_for_lookups, "no record of a key is the last in every schedule")
    if table.history is not None:
        return Stream(records=table.writes or [])
    if not table.sent_once or table.sends_deletes:
        return Updates(table=table, windows=table.windows, opaque=table.opaque)

    def arrival_of(key: Key) -> Arrival:
        return feed.held(reduce(later, (member.arrival for member in table.members[key])))

    records = [
        Record(key, value, ts, headers, partition_for(key, feed.partitions), arrival_of(key))
        for key, (value, ts, headers) in table.rows.items()
        if ts is not None
    ]
    if len(records) == len(table.rows) and not table.optional_rows:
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

    def apply_each(writes: list[Record] | None) -> list[Record] | None:
        return writes and [write._replace(value=apply(write.key, write.value)) for write in writes]

    expression = node.get("where", node.get("value"))
    require(table.empty_group is None or not reads(expression, "$key"), "a group may be empty")
    rows, optional_rows = apply_all(table.rows), apply_all(table.optional_rows)
    return replace(
        table,
        rows=rows,
        optional_rows=optional_rows,
        empty_group=apply(None, table.empty_group),
        writes=apply_each(table.writes),
        visible_writes=None if "store" in node else apply_each(table.visible_writes),
        history=None if "store" in node else table.history,
        sends_deletes=table.sends_deletes
        or len(rows) + len(optional_rows) < len(table.rows) + len(table.optional_rows),
    )


def suppress(node: Node, table: Table) -> Table:
    require(table.history is None, "a versioned table cannot be suppressed")
    if node["until"] == "time_limit":
        return replace(table, visible_writes=None, delay=table.delay + node["wait"] + 1)
    require(table.closes, "only a windowed aggregation has windows that close")
    return replace(table, delay=CLOSING_TIME, sent_once=True, sends_deletes=False)


def require_definite(table: Table) -> None:
    require(table.empty_group is None and not table.optional_rows, "a row may be there or not")
    require(not table.only_for_lookups, "no record of a key is the last in every schedule")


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
