"""The definitions of the operators that take a stream's records one at a time."""

from dataclasses import replace

from expressions import accepts, evaluate, new_key
from feed import Feed, may_share_task, partition_for
from relations import Arrival, Json, Node, Record, Stream, require


def filter_stream(node: Node, stream: Stream) -> Stream:
    kept = [r for r in stream.records if accepts(node["where"], r.key, r.value)]
    return replace(stream, records=kept)


def map_values(expression: Json, stream: Stream) -> Stream:
    mapped = [r._replace(value=evaluate(expression, r.key, r.value)) for r in stream.records]
    return replace(stream, records=mapped)


def flat_map_values(node: Node, stream: Stream) -> Stream:
    mapped = map_values(node["values"], stream).records
    require(all(r.value is None or isinstance(r.value, list) for r in mapped), "not an array")
    return replace(stream, records=[r._replace(value=v) for r in mapped for v in r.value or []])


def map_stream(key: Json, value: Json, stream: Stream) -> Stream:
    records = [
        r._replace(key=new_key(key, r.key, r.value), value=evaluate(value, r.key, r.value))
        for r in stream.records
    ]
    return Stream(records=records, rekeyed=True)


def merge(a: Stream, b: Stream) -> Stream:
    require(a.windows == b.windows, "the keys differ in type")
    # Copies, so that a record that comes by both sides is two.
    records = a.records + [record._replace() for record in b.records]
    return replace(a, records=records, rekeyed=a.rekeyed or b.rekeyed, opaque=a.opaque or b.opaque)


def delayed_by(record: Record, early: list[Record]) -> Arrival:
    """Its writer's order is kept, so it waits behind a result with an earlier backlog's time."""
    arrival = record.arrival
    ahead = [
        other.ts
        for other in early
        if other.arrival.first_round == arrival.first_round
        and may_share_task(record, other)
        and not arrival.precedes(other.arrival)
    ]
    time = max([record.ts, *ahead])
    if time <= arrival.latest and time <= arrival.ceiling:
        return arrival
    return arrival._replace(latest=max(arrival.latest, time), ceiling=max(arrival.ceiling, time))


def repartition(stream: Stream, feed: Feed, into_table: bool = False) -> Stream:
    """Each task that writes to it is read like an input partition."""
    require(not stream.windows, "the partition of a windowed key is not modelled")
    topic = object()
    early = [r for r in stream.records if r.arrival.earliest < r.ts]

    def moved(record: Record) -> Record:
        arrival = delayed_by(record, early)
        known = arrival.path is not None and record.partition is not None
        return record._replace(
            partition=None if record.key is None else partition_for(record.key, feed.partitions),
            arrival=arrival._replace(
                path=(topic, arrival.path, record.partition) if known else None,
                earliest=record.ts,
                is_table_input=into_table,
                repartitioned=True,
                overtaken=arrival.overtaken and feed.partitions == 1,
                racing=arrival.racing or feed.races_in_cycle(record),
            ),
        )

    return replace(stream, records=[moved(record) for record in stream.records], rekeyed=False)


def partitioned_by_key(stream: Stream, feed: Feed, into_table: bool = False) -> Stream:
    return repartition(stream, feed, into_table) if stream.rekeyed else stream
