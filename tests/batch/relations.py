"""What a node of a topology gives: a stream's records, or a table's final rows."""

from dataclasses import dataclass, field
from math import inf
from typing import Any, NamedTuple

Json = Any
Node = dict[str, Any]
# A string, None, or (key, start, end) for a windowed key.
Key = Any
# The numbers of the input records whose headers a result may carry.
Headers = frozenset[int]

NO_HEADERS = -1


class Undefined(Exception):
    """The definitions do not fix the result, as when a record may be late."""


def require(condition: object, reason: str) -> None:
    if not condition:
        raise Undefined(reason)


class AnyOrder(list[Json]):
    """A list whose order is not defined."""


class Arrival(NamedTuple):
    """When a record reaches a node. A round is the steps up to one that settles."""

    first_round: int
    last_round: int
    # Records that took one path of partitions keep the order of their input offsets.
    path: object = None
    offset: int = 0
    # The number of the `produce` step that it stems from.
    backlog: int = 0
    # Tasks merge their inputs by timestamp. It takes its turn between these two: its input
    # record's own, and the largest up to that record in its partition and round.
    earliest: int = 0
    latest: float = inf
    # The most stream time that it can meet from its own backlog, or from a later one.
    ceiling: float = inf
    is_table_input: bool = False
    repartitioned: bool = False
    # It was held, and nothing keeps the next operator's stream time from running on meanwhile.
    overtaken: bool = False
    # It has no turn in the merge.
    racing: bool = False

    def precedes(self, other: "Arrival", table_first: bool = False) -> bool:
        """True only if it does in every legal schedule. A join takes its table first on a tie."""
        if self.last_round < other.first_round:
            return True
        if other.last_round < self.first_round:
            return False
        if self.path is not None and self.path == other.path:
            return self.offset < other.offset
        if self.racing or other.racing or self.backlog > other.backlog:
            return False
        if table_first and self.is_table_input and not other.is_table_input:
            return self.latest <= other.earliest
        return self.latest < other.earliest


def later(a: Arrival, b: Arrival) -> Arrival:
    """The arrival of a result that takes both."""
    if a == b or a.precedes(b):
        return b._replace(ceiling=max(a.ceiling, b.ceiling))
    if b.precedes(a):
        return later(b, a)
    backlog, earliest = max((a.backlog, a.earliest), (b.backlog, b.earliest))
    return Arrival(
        max(a.first_round, b.first_round),
        max(a.last_round, b.last_round),
        backlog=backlog,
        earliest=earliest,
        latest=max(a.latest, b.latest),
        ceiling=max(a.ceiling, b.ceiling),
        repartitioned=a.repartitioned or b.repartitioned,
        overtaken=a.overtaken or b.overtaken,
        racing=a.racing or b.racing,
    )


class Record(NamedTuple):
    key: Key
    value: Json
    ts: int
    headers: Headers
    # None if it may be any.
    partition: int | None
    arrival: Arrival


class Row(NamedTuple):
    value: Json
    # None if it is not defined.
    ts: int | None
    headers: Headers


@dataclass(kw_only=True)
class Relation:
    # The type and size of each window on the key.
    windows: tuple[tuple[str, int], ...] = ()
    # Values may hold an AnyOrder, so no expression can look at them.
    opaque: bool = False


@dataclass(kw_only=True)
class Stream(Relation):
    records: list[Record]
    rekeyed: bool = False


@dataclass(kw_only=True)
class Table(Relation):
    rows: dict[Key, Row]
    # By key without windows: every input record that had a part in any of its updates.
    # Under None are those that may have had a part in any key's.
    origins: dict[Key, Headers]
    # Rows that may be there or not: sliding windows that only late records call for.
    optional_rows: dict[Key, Row] = field(default_factory=dict)
    # The value of a group that all rows have left. Whether there is one depends on timing.
    empty_group: Json = None
    # All its updates, if it is a topic or a stream taken as a table, or a view of one.
    writes: list[Record] | None = None
    # The updates that a lookup sees, if it sees each as soon as it arrives.
    visible_writes: list[Record] | None = None
    # For each window, the records that it waits for before it can be sent.
    members: dict[Key, list[Record]] = field(default_factory=dict)
    # Its rows are these only for a stream's lookup, which has the task merge by timestamp.
    only_for_lookups: bool = False
    # A record may have been dropped as late on its way into this table.
    has_late_records: bool = False
    history: int | None = None
    is_global: bool = False
    # How far stream time must pass the input before no update is held back any more.
    delay: int = 0
    # It is a windowed aggregation, or a view of one, so its windows close.
    closes: bool = False
    sent_once: bool = False
    sends_deletes: bool = True

    def headers_of(self, key: Key) -> Headers:
        """The headers that any update of that key may carry."""
        none = frozenset([NO_HEADERS])
        return self.origins.get(plain_key(key), none) | self.origins.get(None, none)


@dataclass(kw_only=True)
class Updates(Relation):
    """A table's stream of updates, of which only each key's last is defined."""

    table: Table


def plain_key(key: Key) -> Key:
    while isinstance(key, tuple):
        key = key[0]
    return key


def by_key(records: list[Record]) -> dict[Key, list[Record]]:
    """Leaves out null keys."""
    groups: dict[Key, list[Record]] = {}
    for record in records:
        if record.key is not None:
            groups.setdefault(record.key, []).append(record)
    return groups


def origins_of(records: list[Record]) -> dict[Key, Headers]:
    origins: dict[Key, Headers] = {}
    for record in records:
        if (key := plain_key(record.key)) is not None:
            origins[key] = origins.get(key, frozenset([NO_HEADERS])) | record.headers
    return origins


def unmerged(records: list[Record]) -> list[Record]:
    """For a node that does not go by time, whose task need not merge a repartition's writers."""
    return [
        r._replace(arrival=r.arrival._replace(racing=True)) if r.arrival.repartitioned else r
        for r in records
    ]


def in_arrival_order(records: list[Record]) -> list[Record] | None:
    """None if that order is not defined."""
    ordered = sorted(
        records, key=lambda r: (r.arrival.first_round, r.arrival.latest, r.arrival.offset)
    )
    pairs = zip(ordered, ordered[1:], strict=False)
    return ordered if all(a.arrival.precedes(b.arrival) for a, b in pairs) else None


def last_to_arrive(records: list[Record]) -> Record:
    for record in reversed(records):
        if all(other is record or other.arrival.precedes(record.arrival) for other in records):
            return record
    raise Undefined("no record of a key is the last in every schedule")
