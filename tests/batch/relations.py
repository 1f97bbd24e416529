"""What a node of a topology gives: a stream's records, or a table's final rows."""

from dataclasses import dataclass, field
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
    # If its round is one backlog in timestamp order, its place among a task's inputs: the input
    # record's timestamp, then 0 for a table's topic and 1 for a stream's.
    priority: tuple[int, int] | None = None

    def precedes(self, other: "Arrival", table_first: bool = False) -> bool:
        """True only if it does in every legal schedule. A join takes its table first on a tie."""
        if self.last_round < other.first_round:
            return True
        if other.last_round < self.first_round:
            return False
        if self.path is not None and self.path == other.path:
            return self.offset < other.offset
        if not self.priority or not other.priority:
            return False
        return (
            self.priority < other.priority if table_first else self.priority[0] < other.priority[0]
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
    # A lookup sees each of `writes` as soon as it arrives.
    immediate: bool = False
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


def in_arrival_order(records: list[Record]) -> list[Record] | None:
    """None if that order is not defined."""
    ordered = sorted(
        records, key=lambda r: (r.arrival.first_round, r.arrival.priority or (), r.arrival.offset)
    )
    pairs = zip(ordered, ordered[1:], strict=False)
    return ordered if all(a.arrival.precedes(b.arrival) for a, b in pairs) else None


def last_to_arrive(records: list[Record]) -> Record:
    for record in reversed(records):
        if all(other is record or other.arrival.precedes(record.arrival) for other in records):
            return record
    raise Undefined("no record of a key is the last in every schedule")
