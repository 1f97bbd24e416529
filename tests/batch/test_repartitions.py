"""What is on time, and in which order, behind a repartition. The values are worked out on paper."""

import unittest

from layout import Layout
from relations import Json, Node, Stream, Table, Undefined

from examples import Input, Round, evaluator_for, result_of, source

STREAM, OTHER = source("stream", "s"), source("stream", "o")
REKEY = {"op": "select_key", "key": "x"}
REPARTITION = {"op": "repartition"}
TO_STREAM = {"op": "to_stream"}


def on(partition: int, *times: int, topic: str = "s") -> list[Input]:
    """Records whose values are their times, for one of two partitions."""
    return [(topic, "ad"[partition], time, time) for time in times]


def count(size: int, grace: int = 0, kind: str = "tumbling", **fields: Json) -> Node:
    window = {"type": kind, "gap" if kind == "session" else "size": size, "grace": grace}
    return {"op": "aggregate", "fn": "count", "window": window, **fields}


def rows(nodes: list[Node], *rounds: Round, partitions: int = 2) -> dict[Json, Json]:
    """By the start of the window, if there is one."""
    table = result_of(nodes, *rounds, partitions=partitions)
    assert isinstance(table, Table)
    return {key[-2] if table.windows else key: row.value for key, row in table.rows.items()}


def values(nodes: list[Node], *rounds: Round) -> list[Json]:
    stream = result_of(nodes, *rounds, partitions=2)
    assert isinstance(stream, Stream)
    return [record.value for record in stream.records]


class OnTime(unittest.TestCase):
    def test_another_partition_of_the_backlog_makes_no_record_late(self) -> None:
        backlog = on(0, 1, 50) + on(1, 2, 3, 90)
        for nodes in [REKEY], [REKEY, REPARTITION, {**REKEY, "key": "3"}, REPARTITION, REKEY]:
            self.assertEqual(rows([STREAM, *nodes, count(5)], backlog), {0: 3, 50: 1, 90: 1})

    def test_it_takes_the_grace_that_its_own_partition_needs(self) -> None:
        backlog = on(0, 14, 11) + on(1, 90)
        self.assertEqual(rows([STREAM, REKEY, count(3, 3, "session")], backlog), {11: 2, 90: 1})
        with self.assertRaises(Undefined):
            rows([STREAM, REKEY, count(3, 2, "session")], backlog)

    def test_a_record_that_went_elsewhere_still_lets_another_partition_get_ahead(self) -> None:
        nodes = [STREAM, {"op": "filter", "where": {"ne": ["$value", 7]}}, REKEY]
        backlog = on(0, 7, 2) + on(1, 6)
        self.assertEqual(rows([*nodes, count(5, grace=2)], backlog), {0: 1, 5: 1})
        with self.assertRaises(Undefined):
            rows([*nodes, count(5, grace=1)], backlog)

    def test_an_earlier_round_or_advance_counts_in_full(self) -> None:
        nodes = [STREAM, REKEY, count(5)]
        self.assertEqual(rows(nodes, on(0, 50), on(1, 2)), {50: 1})
        self.assertEqual(rows(nodes, 5, on(1, 2, 5)), {5: 1})
        self.assertTrue(evaluator_for(nodes, on(0, 50), on(1, 2), partitions=2).has_late_records())
        self.assertFalse(
            evaluator_for(nodes, on(0, 50) + on(1, 2), partitions=2).has_late_records()
        )

    def test_a_join_needs_no_grace_for_a_side_that_is_rekeyed(self) -> None:
        nodes = [OTHER, {**REKEY, "key": "a", "id": "right"}, STREAM]
        nodes.append({"op": "join", "with": "right", "window": {"before": 1}})
        backlog = on(0, 1, 50) + on(1, 2, 90, topic="o") + on(0, 49, topic="o")
        self.assertEqual(values(nodes, backlog), [[1, 2], [50, 49]])

    def test_a_pair_brings_the_time_of_an_earlier_round_along(self) -> None:
        join = {"op": "join", "with": "o", "window": {"before": 1, "after": 10, "grace": 10}}
        nodes = [OTHER, STREAM, join, REKEY]
        # Key a pairs at 12, from the first round, and only then key b at 4.
        rounds = on(0, 12, topic="o"), [*on(0, 3), ("s", "b", 4, 4), ("o", "b", 4, 4)]
        self.assertEqual(rows([*nodes, count(5, grace=8)], *rounds), {0: 1, 10: 1})
        with self.assertRaises(Undefined):
            rows([*nodes, count(5, grace=7)], *rounds)


class HeldResults(unittest.TestCase):
    FINAL = [STREAM, count(10, emit="on_close"), TO_STREAM]

    def test_they_are_on_time_behind_a_repartition(self) -> None:
        backlog = on(0, 1, 50) + on(1, 2, 90)
        self.assertEqual(rows([*self.FINAL, REKEY, count(3)], backlog), {0: 2, 48: 1, 90: 1})

    def test_they_keep_a_window_open_against_later_rounds_and_advances(self) -> None:
        rounds = on(0, 1), 8, on(1, 50, 90)
        self.assertEqual(rows([*self.FINAL, REKEY, count(3)], *rounds), {0: 1, 48: 1, 90: 1})

    def test_they_can_be_late_on_one_partition_or_within_a_task(self) -> None:
        backlog = on(0, 1, 50) + on(1, 90)
        with self.assertRaises(Undefined):
            rows([*self.FINAL, REKEY, count(3)], backlog, partitions=1)
        with self.assertRaises(Undefined):
            rows([*self.FINAL, count(3)], backlog)

    def test_while_one_is_held_an_advance_may_not_close_a_window(self) -> None:
        with self.assertRaises(Undefined):
            rows([*self.FINAL, REKEY, count(3)], on(0, 1), 8, on(1, 2))


class Order(unittest.TestCase):
    TABLE = [OTHER, REKEY, {"op": "to_table", "id": "table"}]
    LOOKUP = {"op": "join", "with": "table", "type": "left"}
    WRITES = on(0, 2, 8, topic="o") + on(1, 5, topic="o")

    def test_a_stream_meets_a_rekeyed_table_in_order_of_time(self) -> None:
        found = values(
            [*self.TABLE, STREAM, REKEY, self.LOOKUP], on(0, 1, 5) + on(1, 3, 9) + self.WRITES
        )
        self.assertEqual(found, [[1, None], [5, 5], [3, 2], [9, 8]])

    def test_it_meets_a_rekeyed_sum_so_too(self) -> None:
        total = {"op": "aggregate", "fn": "sum", "id": "table"}
        found = values(
            [OTHER, REKEY, total, STREAM, REKEY, self.LOOKUP], on(0, 1, 6, 9) + self.WRITES
        )
        self.assertEqual(found, [[1, None], [6, 7], [9, 15]])

    def test_disorder_makes_a_lookup_a_race(self) -> None:
        with self.assertRaises(Undefined):
            values([*self.TABLE, STREAM, REKEY, self.LOOKUP], on(0, 6, 3) + self.WRITES)

    def test_so_does_a_cycle(self) -> None:
        def lookups(topic: str) -> list[Json]:
            writes = [
                {"op": "filter", "where": {"ne": ["$key", "x"]}, "from": "o"},
                *self.TABLE[1:],
            ]
            reads = {"op": "filter", "where": {"eq": ["$key", "x"]}, "from": topic}
            nodes = [STREAM, OTHER, *writes, reads, self.LOOKUP]
            return values(nodes, [*on(1, 2, topic="o"), (topic, "x", 4, 4)])

        self.assertEqual(lookups("s"), [[4, 2]])
        with self.assertRaises(Undefined):
            lookups("o")

    def test_two_partitions_have_an_order_only_for_a_node_that_goes_by_time(self) -> None:
        self.assertEqual(rows([OTHER, REKEY, count(10, fn="last")], self.WRITES), {0: 8})
        for last in {"op": "to_table"}, {"op": "aggregate", "fn": "last"}:
            with self.assertRaises(Undefined):
                result_of([OTHER, REKEY, last, TO_STREAM], self.WRITES, partitions=2)


class Layouts(unittest.TestCase):
    def layout(self, *nodes: Node) -> Layout:
        return evaluator_for(list(nodes)).layout

    def test_a_new_key_crosses_a_repartition_only_where_keys_matter(self) -> None:
        self.assertEqual(self.layout(STREAM, REKEY).repartitions, [])
        layout = self.layout(STREAM, REKEY, REPARTITION, count(5), TO_STREAM, count(5, by="x"))
        self.assertEqual(layout.repartitions, [("n1", "n2"), ("n4", "n5")])

    def test_a_task_that_reads_its_own_repartition_is_a_cycle(self) -> None:
        join = {"op": "join", "with": "s", "window": {"before": 1}}
        self.assertTrue(self.layout(STREAM, REKEY, join).has_cycle)
        self.assertFalse(self.layout(STREAM, OTHER, REKEY, join).has_cycle)

    def test_only_a_result_that_is_held_before_a_repartition_holds_stream_time_back(self) -> None:
        final = count(5, emit="on_close")
        self.assertFalse(self.layout(STREAM, REKEY, final).holds_stream_time_back)
        self.assertTrue(self.layout(STREAM, final, TO_STREAM, REKEY, final).holds_stream_time_back)
