"""The rules for bugs that only another operator could fix.

java/Forks.java reports the node and the step at which Kafka Streams first meets one. What is
downstream of that node, from that step on, is left to the model.
"""

import re
from collections import defaultdict
from math import inf

NODE = re.compile(r"(Source|Processor|Sink): (\S+) \(\w+: \[?(.*?)\]?\)(?:\n +--> (.*))?")


def stores_of(describe, node):
    (stores,) = (names for _, name, names, _ in NODE.findall(describe) if name == node)
    return stores.split(", ")


def topics_downstream(describe, node):
    """Those that a change in what `node` does can reach, by records or through lookups."""
    reaches, users = defaultdict(list), defaultdict(list)
    for kind, name, names, children in NODE.findall(describe):
        reaches[name] += children.split(", ")
        for each in filter(None, names.split(", ")):
            if kind == "Processor":
                users[f"{each}-changelog"].append(name)
            elif kind == "Source":
                reaches[each].append(name)
            else:
                reaches[name].append(each)
    for changelog, names in users.items():
        # A store is made with the node that writes it, and nodes are numbered as they are made.
        reaches[min(names, key=lambda name: name[-10:])].append(changelog)
        reaches[changelog] += names

    found, waiting = set(), [node]
    while waiting:
        fresh = set(reaches[waiting.pop()]) - found
        found |= fresh
        waiting += fresh
    # describe() leaves the application's id out of the names of internal topics.
    return found | {f"app-{name}" for name in found}


def unaffected_parts(forks, kafka, weir):
    """Both outcomes, less all that these forks can have changed."""
    first = min(fork["step"] for fork in forks)
    stops = [outcome.get("stopped_at", inf) for outcome in (kafka, weir)]
    if min(stops) < first:
        return kafka, weir
    ends = defaultdict(lambda: min(stops))
    for fork in forks:
        for topic in topics_downstream(kafka["describe"], fork["node"]):
            ends[topic] = min(ends[topic], fork["step"])

    def part(outcome):
        topics = {
            topic: [record for record in records if record["step"] < ends[topic]]
            for topic, records in outcome["topics"].items()
        }
        names = {field: outcome[field] for field in ("describe", "internal_topics")}
        return names | {"topics": topics, "dropped": None}

    return part(kafka), part(weir)
