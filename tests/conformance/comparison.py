"""Finds the first way in which two outcomes differ."""

from base64 import b64decode
from itertools import zip_longest
from typing import NamedTuple


class Difference(NamedTuple):
    # Shrinking keeps to one kind, so that it does not slide to another bug.
    kind: str
    words: str


def first_difference(kafka, weir):
    # A topology that neither side builds has compared nothing, so it does not pass.
    if not both_ran(kafka, weir) or kafka.get("stopped_at") != weir.get("stopped_at"):
        kind = " and ".join(ending(outcome) for outcome in (kafka, weir))
        return Difference(kind, contrast("the end", show_ending(kafka), show_ending(weir)))
    return next(differences(kafka, weir), None)


def first_difference_from_model(model, weir):
    """The model has only sinks, drops and the end, so the rest is taken from Weir."""
    internal = {name: weir["topics"].get(name, []) for name in weir["internal_topics"]}
    expected = {field: weir[field] for field in ("describe", "internal_topics")} | model
    expected["topics"] = internal | model["topics"]
    difference = first_difference(expected, weir)
    if difference is None:
        return None
    words = difference.words.replace(": Kafka Streams has ", ": the model has ", 1)
    return Difference(f"model, {difference.kind}", words)


def first_difference_between_ways(weir):
    """Weir's outcome is that on a cluster. A direct run, if there was one, must give the same."""
    direct = weir.get("direct")
    cluster = {field: value for field, value in weir.items() if field != "direct"}
    if direct in (None, cluster):
        return None
    difference = first_difference(cluster, direct)
    words = (
        difference.words
        if difference
        else contrast("the end", *map(show_ending, (cluster, direct)))
    )
    words = words.replace("Kafka Streams has", "a cluster has", 1)
    return Difference("direct", words.replace(", but Weir has", ", but a direct run has", 1))


def both_ran(kafka, weir):
    return "refused" not in (ending(kafka), ending(weir))


def differences(kafka, weir):
    lines = zip_longest(kafka["describe"].split("\n"), weir["describe"].split("\n"))
    for number, (theirs, ours) in enumerate(lines, 1):
        if theirs != ours:
            subject = f"describe(), line {number}"
            yield Difference("describe", contrast(subject, repr(theirs), repr(ours)))

    theirs, ours = sorted(kafka["internal_topics"]), sorted(weir["internal_topics"])
    if theirs != ours:
        yield Difference("internal topics", contrast("internal topics", theirs, ours))

    # Sinks first, since a difference there is the one that a user sees.
    names = kafka["topics"].keys() | weir["topics"].keys()
    for topic in sorted(names, key=lambda name: (name in kafka["internal_topics"], name)):
        records = zip_longest(kafka["topics"].get(topic, []), weir["topics"].get(topic, []))
        for offset, (theirs, ours) in enumerate(records):
            if not same_record(theirs, ours):
                subject = f"topic '{topic}', offset {offset}"
                words = contrast(subject, show_record(theirs), show_record(ours))
                yield Difference("internal" if topic in kafka["internal_topics"] else "sink", words)

    if kafka["dropped"] != weir["dropped"]:
        yield Difference("dropped", contrast("dropped records", kafka["dropped"], weir["dropped"]))


def same_record(theirs, ours):
    # Kafka Streams left the timestamp to its producer's clock.
    if theirs and ours and theirs["ts"] is None:
        return theirs == ours | {"ts": None}
    return theirs == ours


def contrast(subject, theirs, ours):
    return f"{subject}: Kafka Streams has {theirs}, but Weir has {ours}"


def ending(outcome):
    if "error" not in outcome:
        return "finished"
    return "refused" if outcome["stopped_at"] is None else "stopped"


def show_ending(outcome):
    if "error" not in outcome:
        return "finished"
    place = "the topology" if outcome["stopped_at"] is None else f"steps[{outcome['stopped_at']}]"
    return f"failed on {place} ({outcome['error']})"


def show_bytes(encoded):
    return "null" if encoded is None else repr(b64decode(encoded)).removeprefix("b")


def show_record(record):
    if record is None:
        return "no record"
    headers = "".join(f", header {name}={show_bytes(value)}" for name, value in record["headers"])
    key, value = show_bytes(record["key"]), show_bytes(record["value"])
    return f"(key {key}, value {value}, ts {record['ts']}{headers}) after steps[{record['step']}]"
