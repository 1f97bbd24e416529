"""Global, versioned and foreign-key tables, and the idle advance, on a broker."""

import json

from broker_case import InlineCase
from cluster import Record


def record(key: str, value: object, timestamp: int = 1, partition: int = 0) -> Record:
    encoded = None if value is None else json.dumps(value).encode()
    return Record(key.encode(), encoded, timestamp, partition)


class TablesTest(InlineCase):
    def setUp(self) -> None:
        super().setUp()
        self.rows = f"rows-{self.application}"
        self.create_topics(2)

    def wait_for_table(self, expected: dict[str, object]) -> None:
        def table() -> dict[str, object]:
            last = {each.key: each.value for each in self.cluster.read(self.output)}
            return {key.decode(): json.loads(value) for key, value in last.items() if key and value}

        self.wait_until(lambda: table() == expected, f"the output is {expected}")

    def test_a_global_table_is_read_first_and_caught_up_after_a_kill(self) -> None:
        self.create_topic(self.rows, 3, {"cleanup.policy": "compact"})
        scenario = self.scenario(
            {"op": "filter", "where": True, "id": "in"},
            {"op": "global_table", "topic": self.rows, "id": "rows"},
            {"op": "join", "from": "in", "with": "rows", "on": "$value", "type": "left"},
        )
        self.cluster.produce(self.rows, [record(f"k{n}", n, 1, n % 3) for n in range(20_000)])
        self.cluster.produce(self.input, [record("a", "k19999")])
        first = self.start(scenario)
        self.wait_for_table({"a": ["k19999", 19_999]})

        first.kill()
        self.cluster.produce(self.rows, [record("k1", None, 2, 1)])
        self.cluster.produce(self.input, [record("b", "k1"), record("c", "k2", 1, 1)])
        second = self.start(scenario)
        self.wait_for_table({"a": ["k19999", 19_999], "b": ["k1", None], "c": ["k2", 2]})
        self.assertEqual(second.terminate(), 0, second.log())
        self.assertNotIn("rebuilding", second.log())

    def test_a_foreign_key_join_with_a_versioned_table_outlives_its_disk(self) -> None:
        self.create_topic(self.rows)
        scenario = self.scenario(
            {"op": "to_table", "id": "in"},
            {"op": "table", "topic": self.rows, "history": "1h", "store": "rows", "id": "rows"},
            {"op": "join", "from": "in", "with": "rows", "on": "$value"},
            {"op": "to_stream"},
        )
        self.cluster.produce(self.rows, [record("x", "new", 9), record("x", "older", 5)])
        self.cluster.produce(self.input, [record("a", "x"), record("b", "y", 1, 1)])
        first = self.start(scenario)
        self.wait_for_table({"a": ["x", "new"]})

        first.kill()
        self.cluster.produce(self.rows, [record("x", "older still", 4), record("y", "too", 10)])
        self.start(scenario, state="another disk")
        self.wait_for_table({"a": ["x", "new"], "b": ["y", "too"]})

    def test_an_idle_input_closes_its_window_across_a_repartition(self) -> None:
        window = {"type": "tumbling", "size": "2s"}
        scenario = self.scenario(
            {"op": "aggregate", "fn": "count", "by": "$value", "window": window},
            {"op": "suppress", "until": "window_closes"},
            {"op": "to_stream"},
            {"op": "select_key", "key": "$key"},
        )
        # The other partition never gets a record.
        self.cluster.produce(self.input, [record("a", "x", 1), record("b", "x", 2)])
        self.start(scenario, {"idle.advance.ms": 500})
        self.wait_for_table({"x": 2})
        self.assertEqual(len(self.cluster.read(self.output)), 1)
