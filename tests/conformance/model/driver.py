"""Feeds a case's records to its ops, one at a time."""

from base64 import b64encode

from .flow import Stopped
from .records import Record, compact, key_bytes, plain
from .topology import build


def run(case, feedback):
    """The outcome of a case, with sink topics alone, in the form that docs/conformance.md gives.

    `feedback` has, for each step, the topic of each internal record to read after that input.
    """
    world = build(case["topology"])
    outcome = {"topics": {topic: [] for topic in world.written}, "dropped": 0}
    for step, action in enumerate(case["steps"]):
        try:
            feed(world, action["produce"], feedback[step] if step < len(feedback) else [])
        except Stopped as error:
            return outcome | {"error": str(error), "stopped_at": step}
        outcome["dropped"] = world.dropped
        for topic, records in world.written.items():
            outcome["topics"][topic] += [record_json(record, step) for record in records]
            records.clear()
    return outcome


def feed(world, produced, internal_reads):
    key = None if produced.get("key") is None else plain(produced["key"])
    headers = tuple(produced.get("headers", ()))
    record = Record(key, produced.get("value"), produced.get("ts", 0), headers)
    deliver(world, produced["topic"], record)
    for topic in internal_reads:
        read_one(world, topic)
    # What Kafka Streams did not write is read last, in the order of the topics' names.
    while waiting := [topic for topic, records in world.unread.items() if records]:
        read_one(world, min(waiting))


def read_one(world, topic):
    if world.unread[topic]:
        deliver(world, topic, world.unread[topic].popleft())


def deliver(world, topic, record):
    for source in world.sources[topic]:
        source.send(record)


def record_json(record, step):
    def encoded(value, to_bytes):
        return None if value is None else b64encode(to_bytes(value)).decode()

    return {
        "step": step,
        "key": encoded(record.key, key_bytes),
        "value": encoded(record.value, lambda value: compact(value).encode()),
        "ts": record.ts,
        "headers": [[name, encoded(value, str.encode)] for name, value in record.headers],
    }
