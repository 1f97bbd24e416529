"""The definitions of the joins."""

from collections.abc import Callable
from dataclasses import replace

from expressions import new_key
from feed import Feed, StreamTime
from relations import (
    Arrival,
    Headers,
    Json,
    Key,
    Node,
    Record,
    Row,
    Stream,
    Table,
    later,
    require,
)
from streams import partitioned_by_key
from tables import current_write, possible_keys, require_definite

# Gives a table as it is when a round begins.
TableBefore = Callable[[int], Table]


def join_streams(node: Node, left: Stream, right: Stream, feed: Feed) -> Stream:
    require(left.windows == right.windows, "the keys differ in type")
    window, kind = node["window"], node.get("type", "inner")
    before, after = window["before"], window.get("after", window["before"])
    sides = [partitioned_by_key(side, feed).records for side in (left, right)]
    time = StreamTime(sides[0] + sides[1], feed)
    require(time.grace_needed() <= window.get("grace", 0), "a record may be late")
    lefts, rights = ([r for r in side if r.value is not None] for side in sides)

    def partners(a: Record, b: Record) -> bool:
        return a.key is not None and a.key == b.key and a.ts - before <= b.ts <= a.ts + after

    def alone(record: Record, value: Json) -> Record:
        return record._replace(value=value, arrival=feed.held(record.arrival))

    results = [
        a._replace(
            value=[a.value, b.value],
            ts=max(a.ts, b.ts),
            headers=a.headers | b.headers,
            arrival=later(a.arrival, b.arrival),
        )
        for a in lefts
        for b in rights
        if partners(a, b)
    ]
    if kind != "inner":
        unmatched = [a for a in lefts if not any(partners(a, b) for b in rights)]
        results += [alone(a, [a.value, None]) for a in unmatched]
    if kind == "outer":
        unmatched = [b for b in rights if not any(partners(a, b) for a in lefts)]
        results += [alone(b, [None, b.value]) for b in unmatched]
    return Stream(records=results, windows=left.windows, opaque=left.opaque or right.opaque)


class Lookup:
    """When a stream's record looks its row up: as it arrives, or once its grace has passed."""

    def __init__(self, record: Record, grace: int | None, stream: list[Record], feed: Feed) -> None:
        self.arrival = record.arrival
        self.waits = grace is not None
        # The first of the certain arrivals releases the record, unless a possible one has.
        self.certain = self.possible = [record.arrival]
        if grace is not None:
            due = record.ts + grace
            passing = [r for r in stream if r.ts >= due and r.partition in (record.partition, None)]
            joinable = [r for r in passing if r.key is not None and r.value is not None]
            self.possible = [Arrival(n, n) for n, time in feed.advances if time >= due]
            self.possible += [r.arrival for r in passing]
            self.certain = [Arrival(n, n) for n, time in feed.certain_advances() if time >= due]
            self.certain += [] if feed.trails else [r.arrival for r in joinable]

    def follows(self, write: Record) -> bool:
        return write.arrival.precedes(self.arrival, table_first=True) or all(
            write.arrival.precedes(release, table_first=True) for release in self.possible
        )

    def precedes(self, write: Record) -> bool:
        return self.arrival.precedes(write.arrival) and any(
            release.precedes(write.arrival) for release in self.certain
        )


def value_written(table: Table, key: Key, record: Record, lookup: Lookup) -> Json:
    """The value that a lookup finds in a table whose writes are known."""
    # A versioned table's history goes by the writes of every key.
    writes = [w for w in table.visible_writes or [] if table.history is not None or w.key == key]
    writes = [write for write in writes if not lookup.precedes(write)]
    if table.history is not None:
        writes = [write for write in writes if write.partition == record.partition]
        for index, write in enumerate(writes):
            if record.ts < write.ts - table.history:
                # A record that is waiting looks its row up before this write takes it away.
                require(lookup.waits and record.arrival.precedes(write.arrival), "it may be late")
                writes = writes[:index]
                break
        writes = [write for write in writes if write.ts <= record.ts]
    writes = [write for write in writes if write.key == key]
    if not writes:
        return None
    write = current_write(writes, table.history is not None)
    require(lookup.follows(write), "a record races with its row")
    return write.value


def join_stream_with_table(
    node: Node, stream: Stream, table: Table, table_before: TableBefore, feed: Feed
) -> Stream:
    require(not stream.windows and not table.windows, "windowed keys are not modelled")
    grace = node.get("grace")
    require(grace is None or table.history is not None and grace <= table.history, "no history")
    if not table.is_global:
        stream = partitioned_by_key(stream, feed)
    results = []
    for record in stream.records:
        if record.value is None:
            continue
        key = new_key(node.get("on", "$key"), record.key, record.value)
        arrival = record.arrival
        if key is None:
            found = None
        elif table.visible_writes is not None:
            found = value_written(table, key, record, Lookup(record, grace, stream.records, feed))
        else:
            require(arrival.first_round == arrival.last_round, "a held record races with its row")
            earlier = table_before(arrival.first_round)
            require_definite(earlier)
            require(not earlier.opaque, "the order of a list is not defined")
            found = earlier.rows[key].value if key in earlier.rows else None
        if found is not None or node.get("type") == "left":
            arrival = arrival if grace is None else feed.held(arrival)
            results.append(record._replace(value=[record.value, found], arrival=arrival))
    return replace(stream, records=results, opaque=stream.opaque or table.opaque)


def joined_table(left: Table, right: Table, origins: dict[Key, Headers]) -> Table:
    """The join's result, as yet with no rows."""
    require_definite(left)
    require_definite(right)
    return Table(
        rows={},
        origins=origins,
        windows=left.windows,
        opaque=left.opaque or right.opaque,
        delay=max(left.delay, right.delay),
    )


def join_tables(node: Node, left: Table, right: Table) -> Table:
    require(left.windows == right.windows, "the keys differ in type")
    kind = node.get("type", "inner")
    keys = [*left.origins, *right.origins]
    table = joined_table(left, right, {k: left.headers_of(k) | right.headers_of(k) for k in keys})
    for key in [*left.rows, *right.rows]:
        a, b = left.rows.get(key), right.rows.get(key)
        if (a and b) or kind == "outer" or (a and kind == "left"):
            ts = max(a.ts, b.ts) if a and b and a.ts is not None and b.ts is not None else None
            value = [a.value if a else None, b.value if b else None]
            table.rows[key] = Row(value, ts, table.headers_of(key))
    return table


def join_by_foreign_key(node: Node, left: Table, right: Table) -> Table:
    require(not right.windows, "a foreign key has no window")
    origins = {}
    for key, headers in left.origins.items():
        referenced = possible_keys(node["on"], left, key)
        others = right.origins if referenced is None else referenced
        origins[key] = headers.union(*map(right.headers_of, others))
    table = joined_table(left, right, origins)
    for key, row in left.rows.items():
        partner = right.rows.get(new_key(node["on"], key, row.value))
        if partner or node.get("type") == "left":
            value = [row.value, partner.value if partner else None]
            table.rows[key] = Row(value, None, table.headers_of(key))
    return table
