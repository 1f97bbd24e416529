"""The definitions of a stream's aggregations, with and without windows."""

from dataclasses import replace

from expressions import evaluate
from feed import CLOSING_TIME, Feed, StreamTime
from relations import (
    AnyOrder,
    Json,
    Key,
    Node,
    Record,
    Row,
    Stream,
    Table,
    by_key,
    in_arrival_order,
    last_to_arrive,
    origins_of,
    plain_key,
    require,
    unmerged,
)
from streams import map_stream, partitioned_by_key

# Records by windowed key.
Groups = dict[Key, list[Record]]

STARTS_AT_NULL = ("min", "max", "last")


def fold(function: str, values: list[Json]) -> Json:
    """The aggregate of `values`, which are in order of arrival if that matters."""
    if function == "count":
        return len(values)
    if function == "sum":
        return sum(value for value in values if isinstance(value, int))
    if function == "list":
        return [value for value in values if value is not None]
    ranked = [(isinstance(v, str), v) for v in values if isinstance(v, int | str)]
    return {"min": min, "max": max}[function](ranked)[1] if ranked else None


def row_of(function: str, records: list[Record], table: Table, is_session: bool) -> Row:
    values = [record.value for record in records]
    present = [record for record in records if record.value is not None]
    ordered = in_arrival_order(present) if function in ("last", "list") else None
    if is_session and ordered and ordered != sorted(ordered, key=lambda record: record.ts):
        # Sessions that merge are put together in the order of their times.
        ordered = None
    if function == "last":
        require(ordered is not None or not is_session, "the last of merged sessions")
        value = last_to_arrive(present).value if present else None
    elif function == "list" and ordered is None:
        value = AnyOrder(fold(function, values))
        table.opaque = True
    else:
        value = fold(function, values if ordered is None else [r.value for r in ordered])
    # While the aggregate is null there is no row to remember a timestamp.
    forgets = function in STARTS_AT_NULL and any(not isinstance(v, int) for v in values)
    ts = None if forgets else max(record.ts for record in records)
    return Row(value, ts, table.origins[plain_key(records[0].key)])


def hopping_starts(window: Json, ts: int) -> range:
    advance = window.get("advance", window["size"])
    first = max(0, ts - window["size"] + 1)
    return range(first + -first % advance, ts + 1, advance)


def hopping_grace_needed(window: Json, time: StreamTime) -> int:
    """A record is on time for all of its windows if it is for the first."""
    ends = ((hopping_starts(window, ts)[0] + window["size"], t) for ts, t in time.worst_cases())
    return int(max([0, *(most + 1 - end for end, most in ends)]))


def hopping_windows(window: Json, time: StreamTime) -> Groups:
    size, grace = window["size"], window.get("grace", 0)
    groups: Groups = {}
    for record in time.records:
        if record.key is None:
            continue
        most = time.most(record)
        for start in hopping_starts(window, record.ts):
            closes_at = start + size + grace
            if most < closes_at:
                groups.setdefault((record.key, start, start + size), []).append(record)
            else:
                require(time.least(record) >= closes_at, "a window may have closed")
    return groups


def session_windows(window: Json, time: StreamTime) -> Groups:
    require(time.grace_needed() <= window.get("grace", 0), "a record may be late")
    groups: Groups = {}
    for key, of_key in by_key(time.records).items():
        runs: list[list[Record]] = []
        for record in sorted(of_key, key=lambda record: record.ts):
            if not runs or record.ts - runs[-1][-1].ts > window["gap"]:
                runs.append([])
            runs[-1].append(record)
        groups.update({(key, run[0].ts, run[-1].ts): run for run in runs})
    return groups


def sliding_starts(times: list[int], size: int) -> set[int]:
    ending_at_a_record = {max(0, time - size) for time in times}
    return ending_at_a_record | {t + 1 for t in times if any(t < u <= t + 1 + size for u in times)}


def sliding_windows(window: Json, time: StreamTime) -> tuple[Groups, Groups]:
    """The windows that on-time records call for, and those that only late ones do."""
    size, grace = window["size"], window.get("grace", 0)
    required: Groups = {}
    optional: Groups = {}
    for key, of_key in by_key(time.records).items():
        arrivals = [(record, time.most(record)) for record in of_key]
        on_time = sliding_starts([r.ts for r, most in arrivals if r.ts >= most - grace], size)
        for start in sorted(sliding_starts([record.ts for record in of_key], size)):
            end = start + size
            for record, most in arrivals:
                if not start <= record.ts <= end:
                    continue
                if most <= end + grace:
                    groups = required if start in on_time else optional
                    groups.setdefault((key, start, end), []).append(record)
                else:
                    require(time.least(record) > end + grace, "a window may have closed")
    return required, optional


def with_openers(groups: Groups, records: list[Record]) -> Groups:
    """A sliding window can be opened by a record that lies just before it."""
    at: Groups = {}
    for record in records:
        at.setdefault((record.key, record.ts), []).append(record)
    return {key: members + at.get((key[0], key[1] - 1), []) for key, members in groups.items()}


def running_totals(function: str, groups: Groups) -> list[Record] | None:
    """Each update of a count or a sum, if the order of every key's records is defined."""
    if function not in ("count", "sum"):
        return None
    updates = []
    for of_key in groups.values():
        if (ordered := in_arrival_order(of_key)) is None:
            return None
        total = 0
        for record in ordered:
            total += fold(function, [record.value])
            updates.append(record._replace(value=total))
    return updates


def grouped(node: Node, stream: Stream, feed: Feed) -> Stream:
    if "by" in node:
        stream = map_stream(node["by"], "$value", stream)
    return partitioned_by_key(stream, feed)


def aggregate(node: Node, stream: Stream, feed: Feed) -> Table:
    function, window = node["fn"], node.get("window")
    kind = window["type"] if window else None
    stream = grouped(node, stream, feed)
    records = [
        r._replace(value=None if r.value is None else evaluate(node.get("of", "$value"), *r[:2]))
        for r in stream.records
        if r.value is not None or kind not in (None, "sliding")
    ]
    table = Table(rows={}, origins=origins_of(records), windows=stream.windows)
    time = StreamTime(records, feed)
    optional: Groups = {}
    if not window:
        groups = by_key(unmerged(records))
        table.visible_writes = running_totals(function, by_key(records))
    elif kind == "sliding":
        groups, optional = sliding_windows(window, time)
        table.has_late_records = time.grace_needed() > window.get("grace", 0)
    elif kind == "session":
        groups = session_windows(window, time)
    else:
        groups = hopping_windows(window, time)
        table.has_late_records = hopping_grace_needed(window, time) > window.get("grace", 0)

    for rows, members in ((table.rows, groups), (table.optional_rows, optional)):
        for key, of_key in members.items():
            row = row_of(function, of_key, table, kind == "session")
            if row.value is not None:
                rows[key] = row
    if not window:
        return table
    require(len(stream.windows) < 2, "a key has at most two windows")
    on_close = node.get("emit") == "on_close"
    return replace(
        table,
        windows=(*stream.windows, (window["type"], window.get("size", 0))),
        members=with_openers(groups, records) if kind == "sliding" else groups,
        closes=True,
        delay=CLOSING_TIME if on_close else 0,
        sent_once=on_close,
        sends_deletes=not on_close,
    )
