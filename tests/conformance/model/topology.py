"""Builds the ops of a list of inline nodes, and names their internal topics as Kafka Streams does.

Generated names end in a number from one counter, so each op takes as many as it does there.
"""

from .aggregates import Aggregate, Regrouping, TableAggregate
from .flow import Source, World
from .stream_joins import LookupJoin, WindowedJoin
from .streams import Repartition, Stateless
from .suppress import Suppress
from .table_joins import ForeignKeyJoin, TableJoin
from .tables import FilteredTable, GlobalTable, MappedTable, SourceTable, Table, VersionedTable
from .windows import AGGREGATES_BY_WINDOW

APPLICATION = "app"
NUMBERS_OF_A_REPARTITION = 3
STATELESS_NAMES = {
    "filter": "KSTREAM-FILTER",
    "map_values": "KSTREAM-MAPVALUES",
    "select_key": "KSTREAM-KEY-SELECT",
    "map": "KSTREAM-MAP",
    "flat_map_values": "KSTREAM-FLATMAPVALUES",
    "merge": "KSTREAM-MERGE",
    "to_stream": "KTABLE-TOSTREAM",
}


def build(nodes):
    builder, flows, last = Builder(), {}, None
    for node in nodes:
        inputs = [flows[node["from"]] if "from" in node else last]
        if "with" in node:
            inputs.append(flows[node["with"]])
        last = flows[node.get("id")] = builder.add(node, *inputs)
    return builder.world


def repartition_topic(base):
    return f"{APPLICATION}-{base}-repartition"


class Builder:
    def __init__(self):
        self.world = World()
        self.counter = 0
        # The streams whose keys have changed since they were partitioned, with their names.
        self.rekeyed = {}
        self.repartitions_for_joins = {}

    def name(self, prefix):
        self.counter += 1
        return f"{prefix}-{self.counter - 1:010}"

    def skip(self, numbers):
        self.counter += numbers

    def skip_store(self, node):
        self.skip(0 if "store" in node else 1)

    def store_name(self, node, prefix):
        return node["store"] if "store" in node else self.name(f"{prefix}-STATE-STORE")

    def add(self, node, *inputs):
        op = node["op"]
        if op in ("filter", "map_values") and isinstance(inputs[0], Table):
            self.skip(1)
            return (FilteredTable if op == "filter" else MappedTable)(node, *inputs)
        if op in STATELESS_NAMES:
            return self.stateless(node, *inputs)
        return getattr(self, f"add_{op}")(node, *inputs)

    def stateless(self, node, *inputs):
        stream, name = Stateless(node, *inputs), self.name(STATELESS_NAMES[node["op"]])
        if "key" in node or any(flow in self.rekeyed for flow in inputs):
            self.rekeyed[stream] = name
        return stream

    def repartitioned(self, stream, base):
        self.skip(NUMBERS_OF_A_REPARTITION)
        return Repartition(stream, repartition_topic(base))

    def partitioned_by_key(self, stream, base):
        return self.repartitioned(stream, base) if stream in self.rekeyed else stream

    def partitioned_for_join(self, stream):
        """All the joins of a stream share one topic, though each takes numbers for its own."""
        if stream not in self.rekeyed:
            return stream
        if stream in self.repartitions_for_joins:
            self.skip(NUMBERS_OF_A_REPARTITION)
        else:
            self.repartitions_for_joins[stream] = self.repartitioned(stream, self.rekeyed[stream])
        return self.repartitions_for_joins[stream]

    def add_stream(self, node, _):
        self.skip(1)
        return Source(self.world, node["topic"])

    def add_table(self, node, _):
        source = Source(self.world, node["topic"])
        self.skip(2)
        if "history" in node:
            return VersionedTable(node, source)
        self.skip_store(node)
        return SourceTable(node, source)

    def add_global_table(self, node, _):
        self.skip(2)
        self.skip_store(node)
        return GlobalTable(node, Source(self.world, node["topic"]))

    def add_to(self, node, stream):
        self.skip(1)
        stream.readers.append(self.world.written.setdefault(node["topic"], []).append)

    def add_repartition(self, _, stream):
        return self.repartitioned(stream, self.name("KSTREAM-REPARTITION"))

    def add_to_table(self, node, stream):
        name = self.name("KSTREAM-TOTABLE")
        self.skip_store(node)
        return SourceTable(node, self.partitioned_by_key(stream, name))

    def add_suppress(self, node, table):
        self.skip(2)
        return Suppress(node, table)

    def add_aggregate(self, node, flow):
        if isinstance(flow, Table):
            self.skip(1)
            topic = repartition_topic(self.store_name(node, "KTABLE-AGGREGATE"))
            self.skip(3)
            return TableAggregate(node, Regrouping(node, flow, topic))
        if "by" in node:
            flow = self.stateless({"op": "select_key", "key": node["by"]}, flow)
        store = self.store_name(node, "KSTREAM-AGGREGATE")
        self.skip(1)
        kind = AGGREGATES_BY_WINDOW[node["window"]["type"]] if "window" in node else Aggregate
        return kind(node, self.partitioned_by_key(flow, store))

    def add_join(self, node, left, right):
        if isinstance(left, Table):
            if "on" in node:
                return self.foreign_key_join(node, left, right)
            self.skip(3)
            return TableJoin(node, left, right)
        if isinstance(right, GlobalTable):
            join, name = (
                LookupJoin({"on": "$key"} | node, left, right),
                self.name("KSTREAM-LEFTJOIN"),
            )
            if left in self.rekeyed:
                self.rekeyed[join] = name
            return join
        left = self.partitioned_for_join(left)
        if isinstance(right, Table):
            self.skip(1)
            return LookupJoin(node, left, right)
        right = self.partitioned_for_join(right)
        self.skip(5)
        return WindowedJoin(node, left, right)

    def foreign_key_join(self, node, left, right):
        requests = self.name("KTABLE-FK-JOIN-SUBSCRIPTION-REGISTRATION")
        self.skip(7)
        replies = self.name("KTABLE-FK-JOIN-SUBSCRIPTION-RESPONSE")
        self.skip(4)
        self.skip_store(node)
        topics = (f"{APPLICATION}-{name}-topic" for name in (requests, replies))
        return SourceTable(node, ForeignKeyJoin(node, left, right, *topics))
