"""Differences that Weir has on purpose. Each has a test, and a row in docs/differences.md."""

import re

from comparison import both_ran, first_difference

SUPPRESS_CHANGELOG = re.compile(r"app-KTABLE-SUPPRESS-STATE-STORE-\d{10}-changelog")
ARROW_LIST = re.compile(r"(?<=^      (?:-->|<--) ).*", re.MULTILINE)


def unexplained_difference(kafka, weir):
    if both_ran(kafka, weir):
        for rule in (with_sorted_suppress_keys, with_sorted_arrows):
            kafka, weir = rule(kafka), rule(weir)
    return first_difference(kafka, weir)


def with_null_initializers(case):
    """With no cache, Kafka Streams sends the initializer's value as the old value of a new row.

    This case has it start from null instead, and leaves the initial value to the aggregator.
    """
    nodes = [
        node | {"null_initializer": True} if node["op"] == "aggregate" else node
        for node in case["topology"]
    ]
    return case | {"topology": nodes}


def with_sorted_suppress_keys(outcome):
    """Kafka Streams logs the keys that one commit changed in the order of a HashSet."""
    topics = dict(outcome["topics"])
    for name in filter(SUPPRESS_CHANGELOG.fullmatch, outcome["topics"]):
        topics[name] = sorted(topics[name], key=lambda record: (record["step"], record["key"]))
    return outcome | {"topics": topics}


def with_sorted_arrows(outcome):
    """Kafka Streams sorts a node's neighbours by sizes that it is still adding up."""
    text = ARROW_LIST.sub(
        lambda names: ", ".join(sorted(names[0].split(", "))), outcome["describe"]
    )
    return outcome | {"describe": text}
