"""Whether peak memory stays flat when the input, and with it the state, grows tenfold."""

import argparse
import base64
import random
from collections.abc import Iterator
from typing import NamedTuple

from cluster import Record
from rig import Rig

MIB = 1 << 20
PARTITIONS = 2
RECORD_BYTES = 512
UPDATES = 0.25
GROWTH = 10
MARGIN = 0.25
# How many times the budget the larger state must be, for the comparison to mean anything.
LEAST_EXCESS = 5
SETTINGS = {"statestore.cache.max.bytes": 2 * MIB, "statestore.uncommitted.max.bytes": 4 * MIB}


class Figures(NamedTuple):
    peak: int
    state: int


def random_rows(count: int, seed: int) -> Iterator[Record]:
    """Keys in no order, with values that RocksDB cannot compress much.

    Some update an earlier row. Only that reads data blocks, without which the cache stays empty.
    """
    draw = random.Random(seed)
    keys: list[list[bytes]] = [[] for _ in range(PARTITIONS)]
    for number in range(count):
        text = base64.b64encode(draw.randbytes(RECORD_BYTES * 3 // 4))
        earlier = keys[number % PARTITIONS]
        key = draw.choice(earlier) if earlier and draw.random() < UPDATES else text[:16]
        earlier.append(key)
        yield Record(key, b'"%s"' % text[18:], number + 1, number % PARTITIONS)


def measure(rig: Rig, name: str, topic: str, rows: int, budget: int) -> Figures:
    """One instance takes a topic into a table. All of it is waiting, so it runs flat out."""
    # Unlike a plain table, an aggregate reads the row that it replaces.
    subject = rig.inline(
        name, {"op": "stream", "topic": topic}, {"op": "aggregate", "fn": "last", "store": "rows"}
    )
    process = rig.start(name, "only", subject, {**SETTINGS, "rocksdb.memory.max.bytes": budget})
    rig.wait_until_committed(rig.group(name), topic, rows)
    peak = process.peak_memory()
    process.stop()
    state = sum(file.stat().st_size for file in process.state.rglob("*") if file.is_file())
    print(
        f"{name}: {rows:,} records, a budget of {budget // MIB:,} MiB, "
        f"{state / MIB:,.0f} MiB of state, peak RSS {peak / MIB:,.0f} MiB"
    )
    return Figures(peak, state)


def run(rig: Rig, options: argparse.Namespace) -> bool:
    budget = (16 if options.short else 32) * MIB
    # Even the small run fills the budget. Otherwise the large one would rightly take more.
    rows = 2 * budget // RECORD_BYTES
    cluster = rig.group("memory")
    for topic, count in (("few-rows", rows), ("many-rows", GROWTH * rows)):
        cluster.create_topic(topic, PARTITIONS, {})
        cluster.produce(topic, random_rows(count, options.seed))

    small = measure(rig, "small", "few-rows", rows, budget)
    large = measure(rig, "large", "many-rows", GROWTH * rows, budget)
    control = measure(rig, "control", "many-rows", GROWTH * rows, 2048 * MIB)
    growth, unbounded = large.peak / small.peak - 1, control.peak / small.peak - 1
    print(
        f"{GROWTH} times the input: peak RSS {growth:+.0%}, with {MARGIN:+.0%} allowed; "
        f"the control {unbounded:+.0%}"
    )
    if large.state < LEAST_EXCESS * budget:
        raise AssertionError(f"the state must be at least {LEAST_EXCESS} times the budget")
    if growth > MARGIN:
        raise AssertionError("memory grows with the input")
    if unbounded <= MARGIN:
        raise AssertionError("the control must exceed the margin, or the measure is blind")
    return True
