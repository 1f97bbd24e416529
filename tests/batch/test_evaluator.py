"""The evaluator on examples that are small enough to work out on paper."""

import unittest

from feed import partition_for
from relations import AnyOrder, Undefined

from examples import result_of, source

STREAM, OTHER = source("stream", "s"), source("stream", "o")
TABLE, RIGHT = source("table", "t"), source("table", "r")
VERSIONED = source("table", "t", history=10)


def rows(table):
    return {key: row.value for key, row in table.rows.items()}


def results(stream):
    return [(record.value, record.ts, set(record.headers)) for record in stream.records]


def at(*times):
    return [("s", "a", time, time) for time in times]


def windowed(*rounds, **window):
    return result_of([STREAM, {"op": "aggregate", "fn": "list", "window": window}], *rounds)


def windows(*rounds, **window):
    return {key[1:]: value for key, value in rows(windowed(*rounds, **window)).items()}


def join(other, kind="inner", **fields):
    return {"op": "join", "with": other, "type": kind, **fields}


class Merges(unittest.TestCase):
    def test_only_the_very_same_stream_is_not_doubled(self):
        merge = {"op": "merge", "with": "s"}
        self.assertEqual(len(result_of([STREAM, merge], *at(1)).records), 1)
        self.assertEqual(len(result_of([STREAM, merge, merge], *at(1)).records), 2)


class Windows(unittest.TestCase):
    def test_a_tumbling_window_closes_when_stream_time_reaches_its_end_and_grace(self):
        found = windows(*at(1, 6, 2, 7, 3), type="tumbling", size=5, grace=2)
        self.assertEqual(found, {(0, 5): [1, 2], (5, 10): [6, 7]})

    def test_a_record_counts_in_its_open_hopping_windows(self):
        found = windows(*at(1, 4, 3), type="hopping", size=4, advance=2)
        self.assertEqual(found, {(0, 4): [1], (2, 6): [4, 3], (4, 8): [4]})

    def test_an_advance_closes_windows(self):
        self.assertEqual(windows(*at(1), 5, *at(2), type="tumbling", size=5), {(0, 5): [1]})

    def test_sessions_are_longest_runs(self):
        found = windows(*at(10, 16, 13, 20), type="session", gap=3, grace=3)
        self.assertEqual(found, {(10, 16): [10, 13, 16], (20, 20): [20]})
        self.assertIsInstance(found[10, 16], AnyOrder)

    def test_a_late_record_leaves_sessions_undefined(self):
        with self.assertRaises(Undefined):
            windows(*at(10, 16, 13), type="session", gap=3, grace=2)

    def test_sliding_windows_end_at_a_record_or_start_just_after_one(self):
        found = windows(*at(1, 5, 10), type="sliding", size=3)
        self.assertEqual(found, {(0, 3): [1], (2, 5): [5], (7, 10): [10]})
        found = windows(*at(21, 25, 24), type="sliding", size=3, grace=1)
        wanted = {(18, 21): [21], (21, 24): [21, 24], (22, 25): [25, 24], (25, 28): [25]}
        self.assertEqual(found, wanted)

    def test_a_late_record_is_in_the_sliding_windows_that_are_open(self):
        table = windowed(*at(20, 18), type="sliding", size=3)
        self.assertEqual(rows(table), {("a", 17, 20): [20, 18]})
        self.assertEqual(list(table.optional_rows), [("a", 19, 22)])

    def test_a_window_has_its_latest_time_and_its_own_keys_headers(self):
        table = windowed(*at(3, 2), ("s", "b", 0, 4), type="tumbling", size=5)
        self.assertEqual(table.rows["a", 0, 5], ([3, 2], 3, {-1, 0, 1}))


class StreamJoins(unittest.TestCase):
    def joined(self, kind, *rounds, **window):
        return results(result_of([OTHER, STREAM, join("o", kind, window=window)], *rounds))

    def test_both_bounds_are_included(self):
        rights = [("o", "a", time, time) for time in (8, 9, 12, 13)]
        found = self.joined("inner", *rights, *at(10), before=1, after=2, grace=3)
        self.assertEqual(found, [([10, 9], 10, {1, 4}), ([10, 12], 12, {2, 4})])

    def test_a_shifted_window_leaves_near_records_unmatched(self):
        found = self.joined("outer", *at(10), ("o", "a", 11, 11), before=-2, after=5)
        self.assertEqual(found, [([10, None], 10, {0}), ([None, 11], 11, {1})])

    def test_either_side_moves_stream_time(self):
        with self.assertRaises(Undefined):
            self.joined("left", ("o", "b", 0, 13), *at(10), before=5, grace=2)


class StreamTableJoins(unittest.TestCase):
    def found(self, nodes, *rounds, **fields):
        table = nodes[-1]["id"]
        stream = result_of([*nodes, STREAM, join(table, "left", **fields)], *rounds)
        return [record.value[1] for record in stream.records]

    def test_a_record_finds_the_row_of_its_arrival(self):
        rounds = *at(1), ("t", "a", "x", 9), *at(2), ("t", "a", None, 0), *at(3)
        self.assertEqual(self.found([TABLE], *rounds), [None, "x", None])

    def test_a_versioned_row_is_as_of_the_records_time(self):
        rounds = ("t", "a", "y", 5), ("t", "a", "x", 2), *at(1, 4, 5)
        self.assertEqual(self.found([VERSIONED], *rounds), [None, "x", "y"])

    def test_grace_waits_for_a_row_until_the_stream_has_moved_on(self):
        rounds = *at(5, 6), ("t", "a", "x", 4), *at(7), ("t", "a", "y", 5)
        self.assertEqual(self.found([VERSIONED], *rounds, grace=2), ["x", "y", "y"])

    def test_a_waiting_record_looks_up_before_its_version_leaves_the_history(self):
        rounds = *at(5), ("t", "a", "x", 5), ("t", "b", "z", 16), ("t", "a", "y", 6)
        self.assertEqual(self.found([VERSIONED], *rounds, grace=2), ["x"])
        with self.assertRaises(Undefined):
            self.found([VERSIONED], ("t", "b", "z", 16), *at(5), grace=2)

    def test_in_a_backlog_the_table_goes_first_on_a_tie(self):
        self.assertEqual(self.found([TABLE], [*at(4, 5), ("t", "a", "x", 5)]), [None, "x"])

    def test_a_global_table_races_with_a_backlog(self):
        with self.assertRaises(Undefined):
            self.found([source("global_table", "t")], [("t", "a", "x", 1), *at(5)])

    def test_an_aggregate_is_that_of_the_input_so_far(self):
        counts = [OTHER, {"op": "aggregate", "fn": "count", "id": "counts"}]
        rounds = ("o", "a", 0, 1), *at(2), ("o", "a", 0, 3), *at(4)
        self.assertEqual(self.found(counts, *rounds), [1, 2])


class Tables(unittest.TestCase):
    def test_the_later_offset_wins_unless_the_table_is_versioned(self):
        rounds = ("t", "a", "x", 20), ("t", "a", "y", 15), ("t", "b", "z", 10), ("t", "c", "w", 9)
        self.assertEqual(rows(result_of([TABLE], *rounds)), {"a": "y", "b": "z", "c": "w"})
        self.assertEqual(rows(result_of([VERSIONED], *rounds)), {"a": "x", "b": "z"})

    def test_regrouping_behind_suppress_and_filter_sees_final_rows(self):
        nodes = [
            TABLE,
            {"op": "suppress", "until": "time_limit", "wait": 5},
            {"op": "filter", "where": {"ne": ["$value", 7]}},
            {"op": "aggregate", "fn": "sum", "by": {"mod": ["$value", 2]}},
        ]
        writes = [("t", key, value, 0) for key, value in zip("aabcd", (2, 3, 5, 7, 4), strict=True)]
        self.assertEqual(rows(result_of(nodes, writes)), {"1": 8, "0": 4})

    def test_joins_by_key(self):
        writes = [("t", "a", 1, 3), ("t", "b", 2, 0), ("r", "a", 3, 1), ("r", "c", 4, 0)]
        inner = {"a": [1, 3]}
        left = {**inner, "b": [2, None]}
        for kind, wanted in ("inner", inner), ("left", left), ("outer", {**left, "c": [None, 4]}):
            table = result_of([RIGHT, TABLE, join("r", kind)], writes)
            self.assertEqual(rows(table), wanted)
            self.assertEqual(table.rows["a"][1:], (3, {-1, 0, 2}))

    def test_a_foreign_key_join_of_a_table_with_itself(self):
        writes = [("t", "1", 2, 0), ("t", "2", 3, 0), ("t", "4", 4, 0)]
        table = result_of([TABLE, join("t", on="$value")], writes)
        self.assertEqual(rows(table), {"1": [2, 3], "4": [4, 4]})
        self.assertEqual(table.rows["1"].headers, {-1, 0, 1})

    def test_the_last_of_two_topics_is_undefined_in_a_backlog(self):
        nodes = [OTHER, STREAM, {"op": "merge", "with": "o"}, {"op": "to_table"}]
        self.assertEqual(rows(result_of(nodes, *at(1), ("o", "a", 2, 1))), {"a": 2})
        with self.assertRaises(Undefined):
            result_of(nodes, [*at(1), ("o", "a", 2, 1)])


class Partitions(unittest.TestCase):
    def test_keys_go_where_kafka_puts_them(self):
        # The hashes are those of Apache Kafka's own test of murmur2.
        for key, murmur2 in ("21", -973932308), ("foobar", -790332482), ("abc", 479470107):
            self.assertEqual(partition_for(key, 1000), (murmur2 & 0x7FFFFFFF) % 1000)
