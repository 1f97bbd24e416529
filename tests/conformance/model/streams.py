"""Stream ops that keep no state."""

from .expressions import evaluate, holds, new_key
from .flow import Flow, InternalTopic, Stopped
from .records import Record


def flat_map_values(node, key, value):
    items = evaluate(node["values"], key, value)
    if not isinstance(items, list | None):
        raise Stopped("flat_map_values needs an array")
    return [(key, item) for item in items or []]


# The keys and values that each op makes of one key and value.
PAIRS = {
    "filter": lambda node, k, v: [(k, v)] if holds(node["where"], k, v) else [],
    "map_values": lambda node, k, v: [(k, evaluate(node["value"], k, v))],
    "select_key": lambda node, k, v: [(new_key(node["key"], k, v), v)],
    "map": lambda node, k, v: [(new_key(node["key"], k, v), evaluate(node["value"], k, v))],
    "flat_map_values": flat_map_values,
    "merge": lambda node, k, v: [(k, v)],
    "to_stream": lambda node, k, v: [(k, v)],
}


class Stateless(Flow):
    def __init__(self, node, *inputs):
        super().__init__(inputs[0].world)
        self.node = node
        # A stream that is merged with itself is not doubled.
        for flow in dict.fromkeys(inputs):
            self.read(flow, self.process)

    def process(self, record):
        for key, value in PAIRS[self.node["op"]](self.node, record.key, record.value):
            self.send(Record(key, value, record.ts, record.headers))


class Repartition(InternalTopic):
    def __init__(self, stream, topic):
        super().__init__(stream.world, topic)
        self.read(stream, self.process)

    def process(self, record):
        if record.key is not None or self.feeds_left_join:
            self.write(record)
