"""Random inline topologies."""

from dataclasses import dataclass, replace

MAX_NODES = 8
MAX_WINDOWS_ON_A_KEY = 2

PREDICATES = (
    {"ne": ["$key", "a"]},
    {"ne": ["$value", 1]},
    {"ne": ["$value", None]},
    {"not": {"gt": ["$value", 2]}},
    {"ne": [{"mod": ["$value", 2]}, 0]},
    True,
)
VALUES = (
    "$value",
    "$key",
    "$value/0",
    {"add": ["$value", 1]},
    {"mod": ["$value", 2]},
    {"concat": ["$key", "$value"]},
    {"lt": ["$value", "$key"]},
)
KEYS = ("$key", "$key", "$value", "a", {"mod": ["$value", 2]}, {"concat": ["$key", "x"]})
FOREIGN_KEYS = ("$value", "$value", "$key", "a")
ARRAYS = ({"words": {"concat": ["$value", " a B"]}}, {"words": "$value"}, [1, None, 2])


@dataclass(frozen=True)
class Flow:
    """What a node gives its readers, as far as that decides which ops fit."""

    id: str
    is_table: bool
    # How many windows the key has.
    windows: int = 0
    # The table comes from a windowed aggregate, so its windows close.
    closes: bool = False
    history: int | None = None


class TopologyGenerator:
    def __init__(self, random):
        self.random = random
        self.nodes = []
        self.flows = []

    def generate(self):
        flow = self.source(self.chance(0.3))
        # Leave room for a to_stream and a sink.
        size = self.random.randint(2, MAX_NODES - 2)
        while len(self.nodes) < size:
            if self.chance(0.15) and len(self.nodes) + 3 <= size:
                self.sink(flow)
                flow = self.random.choice(self.flows)
            flow = self.random.choice(self.ops_for(flow, size - len(self.nodes)))(flow)
        self.sink(flow)
        return self.nodes

    def ops_for(self, flow, room):
        # An op with a second input may need a new source.
        plain_pair = room >= 2 and not flow.windows
        if flow.is_table:
            unversioned = flow.history is None
            weights = (
                (self.filter, 2),
                (self.map_values, 2),
                (self.table_aggregate, 3),
                (self.suppress_window_closes, 5 * flow.closes),
                (self.suppress_time_limit, 2 * unversioned),
                (self.table_table_join, 4 * plain_pair),
                (self.foreign_key_join, 3 * plain_pair),
                (self.to_stream, 3),
            )
        else:
            weights = (
                (self.filter, 1),
                (self.map_values, 1),
                (self.select_key, 1),
                (self.map, 1),
                (self.flat_map_values, 1),
                (self.merge, plain_pair),
                (self.repartition, 1),
                (self.to_table, 1),
                (self.aggregate, 8),
                (self.stream_stream_join, 3 * plain_pair),
                (self.stream_table_join, 2 * plain_pair),
                (self.global_join, room >= 2),
            )
        return [op for op, weight in weights for _ in range(weight)]

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *choices):
        return self.random.choice(choices)

    def maybe(self, probability, **fields):
        return fields if self.chance(probability) else {}

    def store(self, probability=0.4):
        return self.maybe(probability, store=f"store{len(self.nodes)}")

    def append(self, op, reads, fields):
        node = {"id": f"n{len(self.nodes)}", "op": op} | ({"from": reads.id} if reads else {})
        self.nodes.append(node | fields)
        return node["id"]

    def add(self, op, reads, fields, **changes):
        self.flows.append(replace(reads, id=self.append(op, reads, fields), **changes))
        return self.flows[-1]

    def source(self, is_table):
        fields = {"topic": f"in{len(self.nodes)}"}
        if is_table and self.chance(0.35):
            fields |= self.store(1) | {"history": self.pick(5, 10, 100)}
        elif is_table:
            fields |= self.store()
        node = self.append("table" if is_table else "stream", None, fields)
        self.flows.append(Flow(node, is_table, history=fields.get("history")))
        return self.flows[-1]

    def second_input(self, is_table):
        fitting = [flow for flow in self.flows if flow.is_table == is_table and not flow.windows]
        return self.pick(*fitting) if fitting and self.chance(0.4) else self.source(is_table)

    def sink(self, flow):
        stream = self.to_stream(flow) if flow.is_table else flow
        self.append("to", stream, {"topic": self.pick("out", f"out{len(self.nodes)}")})

    def to_stream(self, flow):
        return self.add("to_stream", flow, {}, is_table=False, closes=False, history=None)

    def on_stream_or_table(self, op, flow, fields):
        if flow.is_table and self.chance(0.3):
            return self.add(op, flow, fields | self.store(1), history=None)
        return self.add(op, flow, fields)

    def filter(self, flow):
        return self.on_stream_or_table("filter", flow, {"where": self.pick(*PREDICATES)})

    def map_values(self, flow):
        return self.on_stream_or_table("map_values", flow, {"value": self.pick(*VALUES)})

    def select_key(self, flow):
        return self.add("select_key", flow, {"key": self.pick(*KEYS)}, windows=0)

    def map(self, flow):
        fields = {"key": self.pick(*KEYS), "value": self.pick(*VALUES)}
        return self.add("map", flow, fields, windows=0)

    def flat_map_values(self, flow):
        return self.add("flat_map_values", flow, {"values": self.pick(*ARRAYS)})

    def merge(self, flow):
        return self.add("merge", flow, {"with": self.second_input(is_table=False).id})

    def repartition(self, flow):
        return self.add("repartition", flow, {})

    def to_table(self, flow):
        return self.add("to_table", flow, self.store(), is_table=True)

    def fold(self, *functions):
        return (
            {"fn": self.pick(*functions)} | self.maybe(0.25, of=self.pick(*VALUES)) | self.store()
        )

    def aggregate(self, flow):
        fields = self.fold("count", "count", "sum", "list", "list", "min", "max", "last")
        fields |= self.maybe(0.3, by=self.pick(*KEYS))
        windows = 0 if "by" in fields else flow.windows
        if windows < MAX_WINDOWS_ON_A_KEY and self.chance(0.75):
            fields["window"] = self.window(self.pick("tumbling", "hopping", "session", "sliding"))
            windows += 1
            fields |= self.maybe(0.3, emit="on_close")
        closes = "window" in fields
        return self.add("aggregate", flow, fields, is_table=True, windows=windows, closes=closes)

    def window(self, kind):
        span, grace = self.pick(1, 2, 5, 5, 10, 10), self.pick(0, 0, 1, 5, 10, 100)
        window = {"type": kind, "gap" if kind == "session" else "size": span, "grace": grace}
        if kind == "hopping":
            window["advance"] = self.random.randint(max(1, span // 4), span)
        least_retention = span * (2 if kind == "sliding" else 1) + grace
        return window | self.maybe(0.2, retention=least_retention + self.pick(0, 1, 50))

    def table_aggregate(self, flow):
        fields = self.fold("count", "sum", "list") | {"by": self.pick(*KEYS)}
        return self.add("aggregate", flow, fields, windows=0, closes=False, history=None)

    def bounds(self, *when_full):
        return self.maybe(0.3, max_records=self.pick(1, 2, 4), when_full=self.pick(*when_full))

    def suppress_window_closes(self, flow):
        return self.add("suppress", flow, {"until": "window_closes"} | self.bounds("shut_down"))

    def suppress_time_limit(self, flow):
        fields = {"until": "time_limit", "wait": self.pick(0, 1, 5, 10)}
        bounds = self.bounds("emit_early", "emit_early", "emit_early", "shut_down")
        return self.add("suppress", flow, fields | bounds)

    def join(self, flow, other_id, types, fields):
        fields = {"with": other_id, "type": self.pick(*types)} | fields
        return self.add("join", flow, fields, closes=False, history=None)

    def stream_stream_join(self, flow):
        window = {"before": self.pick(0, 2, 5, 10), "grace": self.pick(0, 0, 5, 100)}
        window |= self.maybe(0.5, after=self.pick(0, 2, 5, 10))
        if self.chance(0.2):
            shift = self.pick(1, 2, 5)
            near, far = self.random.sample(("before", "after"), 2)
            window |= {near: -shift, far: shift + self.pick(0, 2, 5)}
        other = self.second_input(is_table=False)
        return self.join(flow, other.id, ("inner", "left", "outer"), {"window": window})

    def stream_table_join(self, flow):
        table = self.second_input(is_table=True)
        fields = self.maybe(0.6, grace=self.pick(0, 2, 4)) if table.history is not None else {}
        return self.join(flow, table.id, ("inner", "left"), fields)

    def global_join(self, flow):
        table = self.append("global_table", None, {"topic": f"in{len(self.nodes)}"} | self.store())
        return self.join(flow, table, ("inner", "left"), {"on": self.pick(*FOREIGN_KEYS)})

    def table_table_join(self, flow):
        table = self.second_input(is_table=True)
        return self.join(flow, table.id, ("inner", "left", "outer"), self.store())

    def foreign_key_join(self, flow):
        table = self.second_input(is_table=True)
        fields = {"on": self.pick(*FOREIGN_KEYS)} | self.store()
        return self.join(flow, table.id, ("inner", "left"), fields)
