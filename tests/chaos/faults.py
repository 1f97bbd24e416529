"""Word count, the hourly flights and a relay, exactly once, through a schedule of faults."""

import argparse
import time

from cluster import Record
from fleet import Application, Fleet
from inputs import repeated_flights, serial_numbers, text_lines
from judge import judge_copies, judge_departures, judge_words
from operations import Operations
from rig import Rig
from schedule import schedule
from test_flights import read_flights

HOSTS = 3
PARTITIONS = 4
RECORDS_PER_TICK = 10
# Roughly. It only spreads a large file of flights over the run.
TICKS_PER_FAULT = 50
COMMON = {"commit.interval.ms": 250}


def word_count(rig: Rig) -> Application:
    # Without a cache every count is written. Short segments let the brokers compact the changelog.
    settings = {**COMMON, "statestore.cache.max.bytes": 0, "topic.segment.ms": 20_000}
    reads = ["text-lines", "word-count-counts-repartition"]
    name = "word-count"
    return Application(name, ["--topology", name], settings, rig.group(name), reads, "word-counts")


def hourly_departures(rig: Rig) -> Application:
    name = "hourly-departures"
    settings = {**COMMON, "repartition.purge.interval.ms": 1000}
    return Application(name, ["--topology", name], settings, rig.group(name), ["flights"], name)


def relay(rig: Rig) -> Application:
    """It has no state, so its input may gain partitions."""
    name, source, sink = "relay", "numbers", "relayed-numbers"
    subject = rig.inline(name, {"op": "stream", "topic": source}, {"op": "to", "topic": sink})
    settings = {**COMMON, "num.stream.threads": 1}
    return Application(name, subject, settings, rig.group(name), [source], sink)


def wait_for_topics(rig: Rig, application: Application) -> None:
    rig.wait_until(
        lambda: application.group.partition_counts().keys() >= set(application.reads),
        f"{application.name} has made its topics",
    )


def drain(rig: Rig, application: Application) -> None:
    """Goes by offsets, not by results, so that a loss is counted instead of waited for."""
    group, (source, *repartitions) = application.group, application.reads
    rig.wait_until_committed(group, source, sum(group.end_offsets(source)))
    rig.wait_until(lambda: all(map(group.has_finished, repartitions)), "every stage has finished")


def read_results(rig: Rig, application: Application) -> list[Record]:
    group, topic = application.group, application.output
    rig.wait_until(lambda: not group.has_open_transaction(topic), f"all of {topic} is decided")
    results = group.read(topic)
    aborted = len(group.read(topic, "read_uncommitted")) - len(results)
    print(f"{topic}: {len(results):,} results committed, {aborted:,} aborted")
    return results


def run(rig: Rig, options: argparse.Namespace) -> bool:
    excerpt = read_flights(options.flights)
    if not excerpt:
        raise AssertionError(f"{options.flights} has no flights")
    words, departures, copies = applications = word_count(rig), hourly_departures(rig), relay(rig)
    for application in applications:
        for topic in (application.reads[0], application.output):
            application.group.create_topic(topic, PARTITIONS, {}, rig.brokers.count)
    rate = max(RECORDS_PER_TICK, len(excerpt) // (options.faults * TICKS_PER_FAULT))
    lines = rig.feeder(words.reads[0], text_lines(options.seed, PARTITIONS), RECORDS_PER_TICK)
    flights = rig.feeder(departures.reads[0], repeated_flights(excerpt, PARTITIONS), rate)

    source = copies.reads[0]
    numbers = rig.feeder(source, serial_numbers(lambda: operations.partitions[source]), 5)
    feeders = {each.topic: each for each in (lines, flights, numbers)}
    # The order of a word's counts is judged, and holds only within a partition.
    growing = dict.fromkeys([source, departures.output], PARTITIONS)
    operations = Operations(rig, applications, feeders, growing)
    fleet = Fleet(rig, applications, HOSTS)
    for feeder in feeders.values():
        feeder.start()
    wait_for_topics(rig, words)
    fleet.settle()
    faults = schedule(options.faults, options.seed)
    for number, fault in enumerate(faults, 1):
        time.sleep(fault.delay)
        # The time is as in the instances' logs.
        injected_at = time.strftime("%H:%M:%S", time.gmtime())
        if fault.kind in Operations.KINDS and rig.brokers.dead:
            fleet.settle()
        victim = (operations if fault.kind in Operations.KINDS else fleet).inject(fault)
        print(f"{injected_at} fault {number}, {fault.kind.value}: {victim}")
        if fault.settles or number == len(faults):
            fleet.settle()

    for feeder in feeders.values():
        feeder.stop()
    flights.feed(max(len(excerpt) - len(flights.fed), 0))
    for application in applications:
        drain(rig, application)
    fleet.stop()

    logs = "".join(process.log() for process in rig.processes)
    print(
        f"{len(lines.fed):,} lines, {len(flights.fed):,} flights and {len(numbers.fed):,} numbers; "
        f"{sum(len(process.restores()) for process in rig.processes):,} tasks started, "
        f"{logs.count('fenced worker'):,} workers fenced"
    )
    verdict = judge_words(lines.fed, read_results(rig, words))
    verdict += judge_departures(flights.fed, read_results(rig, departures))
    verdict += judge_copies(numbers.fed, read_results(rig, copies))
    return verdict.report(f"{len(faults)} faults")
