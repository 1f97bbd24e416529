"""The model against results worked out from Kafka Streams' rules and docs/differences.md."""

import json
import unittest
from base64 import b64decode

import model
from model.expressions import evaluate

STREAM = {"op": "stream", "topic": "in"}
TABLE = {"op": "table", "topic": "in"}
RIGHT_STREAM = {"id": "right", "op": "stream", "topic": "right"}
RIGHT_TABLE = {"id": "right", "op": "table", "topic": "right"}
TO_STREAM = {"op": "to_stream"}
SINK = {"op": "to", "topic": "out"}
FINAL = {"op": "suppress", "until": "window_closes"}


def aggregate(fn, **fields):
    return {"op": "aggregate", "fn": fn} | fields


def windowed(fn, kind, emit="on_update", **window):
    return aggregate(fn, window={"type": kind} | window, emit=emit)


def join(kind, **fields):
    return {"op": "join", "with": "right", "type": kind} | fields


def wait(duration, **fields):
    return {"op": "suppress", "until": "time_limit", "wait": duration} | fields


def left(key, value, ts, **fields):
    return {"topic": "in", "key": key, "value": value, "ts": ts} | fields


def right(key, value, ts):
    return {"topic": "right", "key": key, "value": value, "ts": ts}


def time_key(key, start):
    return key + start.to_bytes(8, "big").decode()


def session_key(key, start, end):
    return time_key(time_key(key, end), start)


def run(nodes, records, feedback=()):
    steps = [{"produce": record} for record in records]
    return model.run({"topology": [*nodes, SINK], "steps": steps}, feedback)


def results(outcome):
    """The step, key, value and timestamp of each record in `out`."""
    return [
        (
            record["step"],
            record["key"] and b64decode(record["key"]).decode(),
            record["value"] and json.loads(b64decode(record["value"])),
            record["ts"],
        )
        for record in outcome["topics"]["out"]
    ]


class ModelTest(unittest.TestCase):
    def check(self, nodes, records, expected, dropped=0, feedback=()):
        outcome = run(nodes, records, feedback)
        self.assertNotIn("error", outcome)
        self.assertEqual(results(outcome), expected)
        self.assertEqual(outcome["dropped"], dropped)


class ExpressionTest(unittest.TestCase):
    def test_each_operator(self):
        value = {"a/b": [5, None]}
        for expression, expected in (
            ("$key", "k"),
            ("$value/a~1b/0", 5),
            ("$value/a~1b/2", None),
            ("$value/a~1b/0/0", None),
            ({"eq": [0, False]}, False),
            ({"ne": [[1], [True]]}, True),
            ({"lt": ["z", "é"]}, True),
            ({"gt": [2, "1"]}, False),
            ({"add": [1, True]}, None),
            ({"mod": [-3, 2]}, -1),
            ({"mod": [3, 0]}, None),
            ({"concat": ["$key", [1, None]]}, "k[1,null]"),
            ({"not": 0}, False),
            ({"words": "Aé b2,"}, ["a", "b2"]),
            ({"literal": "$key"}, "$key"),
            (["$key"], ["$key"]),
        ):
            with self.subTest(expression=expression):
                self.assertEqual(repr(evaluate(expression, "k", value)), repr(expected))


class DriverTest(ModelTest):
    def test_the_form_of_an_outcome(self):
        outcome = run([STREAM], [left("a", [1, "é"], 7, headers=[["h", "1"], ["g", None]])])
        record = {"step": 0, "key": "YQ==", "value": "WzEsIsOpIl0=", "ts": 7}
        record["headers"] = [["h", "MQ=="], ["g", None]]
        self.assertEqual(outcome, {"topics": {"out": [record]}, "dropped": 0})

    def test_feedback_orders_the_internal_topics(self):
        nodes = [
            STREAM | {"id": "in"},
            {"id": "first", "op": "repartition"},
            {"op": "map_values", "from": "in", "value": "second"},
            {"op": "repartition"},
            {"op": "merge", "with": "first"},
        ]
        # The source takes the number 0, and a repartition takes four.
        topics = [f"app-KSTREAM-REPARTITION-{number:010}-repartition" for number in (1, 6)]
        expected = [(0, "a", "first", 0), (0, "a", "second", 0)]
        records = [left("a", "first", 0)]
        self.check(nodes, records, expected, feedback=[topics])
        self.check(nodes, records, expected[::-1], feedback=[topics[::-1]])
        self.check(nodes, records, expected[::-1], feedback=[[topics[1], topics[1]]])

    def test_a_stop_keeps_the_steps_before_it(self):
        nodes = [TABLE, wait(5, max_records=1, when_full="shut_down"), TO_STREAM]
        outcome = run(nodes, [left(None, 1, 0), left("a", 1, 0), left("b", 2, 5), left("c", 3, 5)])
        self.assertEqual(results(outcome), [(2, "a", 1, 0)])
        self.assertEqual((outcome["stopped_at"], outcome["dropped"]), (3, 1))


class StreamTest(ModelTest):
    def test_stateless_ops(self):
        nodes = [
            STREAM,
            {"op": "flat_map_values", "values": "$value"},
            {"op": "filter", "where": {"ne": ["$value", 2]}},
            {"op": "map", "key": "$value", "value": "$key"},
        ]
        records = [left("a", [1, 2, None], 4), left("a", None, 5)]
        self.check(nodes, records, [(0, "1", "a", 4), (0, None, "a", 4)])

    def test_a_repartition_keeps_null_keys_only_for_a_left_join(self):
        nodes = [RIGHT_TABLE, STREAM, {"op": "select_key", "key": None}]
        self.check([*nodes, join("inner")], [left("a", 1, 0)], [])
        self.check([*nodes, join("left")], [left("a", 1, 0)], [(0, None, [1, None], 0)])

    def test_an_aggregate_drops_nulls_and_keeps_the_latest_time(self):
        records = [left("a", 2, 9), left(None, 1, 9), left("a", None, 9), left("a", 3, 4)]
        expected = [(0, "a", 2, 9), (3, "a", 5, 9)]
        self.check([STREAM, aggregate("sum"), TO_STREAM], records, expected, dropped=2)

    def test_numbers_rank_below_strings(self):
        records = [left("a", value, 0) for value in (False, "1", 7)]
        for fn, values in (("min", [None, "1", 7]), ("max", [None, "1", "1"])):
            expected = [(step, "a", value, 0) for step, value in enumerate(values)]
            self.check([STREAM, aggregate(fn), TO_STREAM], records, expected)


class TableTest(ModelTest):
    def test_a_filter_repeats_tombstones_unless_it_has_old_values(self):
        rest = [{"op": "filter", "where": {"gt": ["$value", 1]}}, TO_STREAM]
        records = [left("a", value, 0) for value in (0, 2, 1, 0)]
        every = [(0, "a", None, 0), (1, "a", 2, 0), (2, "a", None, 0), (3, "a", None, 0)]
        self.check([TABLE, *rest], records, every)
        self.check([TABLE | {"store": "s"}, *rest], records, every[1:3])
        self.check([TABLE | {"history": 5}, *rest], records, every)

    def test_regrouping_subtracts_first_and_keeps_an_empty_group(self):
        nodes = [TABLE, aggregate("list", by={"mod": ["$value", 2]}), TO_STREAM]
        records = [left("a", 1, 5), left("a", 3, 2), left("a", 4, 3)]
        expected = [(0, "1", [1], 5), (1, "1", [3], 5), (2, "1", [], 5), (2, "0", [4], 3)]
        self.check(nodes, records, expected)

    def test_a_time_limit_runs_from_the_first_update_held(self):
        records = [left("b", 1, 0), left("a", 1, 0), left("b", 2, 4), left("c", 1, 5)]
        self.check([TABLE, wait(5), TO_STREAM], records, [(3, "a", 1, 0), (3, "b", 2, 4)])

    def test_a_full_buffer_sends_its_oldest_update(self):
        nodes = [TABLE, wait(9, max_records=1), TO_STREAM]
        self.check(nodes, [left("a", 1, 3), left("b", 2, 1)], [(1, "b", 2, 1)])

    def test_a_lookup_sees_only_what_suppress_let_through(self):
        nodes = [{"op": "table", "topic": "right"}, wait(5, id="right"), STREAM, join("left")]
        records = [right("a", 1, 0), left("a", 0, 1), right("b", 2, 5), left("a", 0, 6)]
        self.check(nodes, records, [(1, "a", [0, None], 1), (3, "a", [0, 1], 6)])


class VersionedTableTest(ModelTest):
    VERSIONED = TABLE | {"history": 10}

    def test_an_update_older_than_the_history_is_dropped(self):
        records = [left("a", 1, 20), left("a", 2, 10), left("b", 3, 9)]
        self.check([self.VERSIONED, TO_STREAM], records, [(0, "a", 1, 20), (1, "a", 2, 10)], 1)

    def test_an_older_version_is_not_aggregated_and_a_plain_store_drops_it(self):
        total = [aggregate("sum", by="all"), TO_STREAM]
        records = [left("a", 1, 5), left("a", 2, 4)]
        view = {"op": "map_values", "value": "$value"}
        self.check([self.VERSIONED, view, *total], records, [(0, "all", 1, 5)])
        self.check([self.VERSIONED, view | {"store": "s"}, *total], records, [(0, "all", 1, 5)], 1)

    def test_a_table_join_counts_an_older_version_as_dropped(self):
        nodes = [RIGHT_TABLE, self.VERSIONED, join("left"), TO_STREAM]
        self.check(nodes, [left("a", 1, 5), left("a", 2, 4)], [(0, "a", [1, None], 5)], dropped=1)

    def test_a_tombstone_that_overwrites_a_value_is_a_version(self):
        nodes = [RIGHT_TABLE | {"history": 10}, STREAM, join("left")]
        overwritten = [right("a", 1, 8), right("a", None, 8), right("a", 2, 1), left("a", 0, 9)]
        self.check(nodes, overwritten, [(3, "a", [0, None], 9)])
        self.check(nodes, overwritten[1:], [(2, "a", [0, None], 9)])

    def test_a_stream_sees_the_version_of_its_time(self):
        nodes = [RIGHT_TABLE | {"history": 10}, STREAM, join("inner")]
        records = [right("a", 1, 0), right("b", 5, 0), right("a", 2, 20)]
        # Beyond the history, only a latest version can answer.
        records += [left("a", 0, 10), left("a", 0, 20), left("a", 0, 9), left("b", 0, 9)]
        expected = [(3, "a", [0, 1], 10), (4, "a", [0, 2], 20), (6, "b", [0, 5], 9)]
        self.check(nodes, records, expected)

    def test_grace_waits_for_the_table(self):
        nodes = [RIGHT_TABLE | {"history": 10}, STREAM, join("left", grace=3)]
        records = [left("b", 1, 5), left("a", 2, 5), right("a", 7, 4), right("a", 8, 9)]
        records += [left("a", 3, 8), left("a", 4, 4)]
        expected = [(4, "a", [2, 7], 5), (4, "b", [1, None], 5), (5, "a", [4, 7], 4)]
        self.check(nodes, records, expected)
        self.check(nodes, [left(None, 1, 0)], [(0, None, [1, None], 0)])


class WindowTest(ModelTest):
    def test_hopping_counts_a_drop_for_each_closed_window(self):
        nodes = [STREAM, windowed("count", "hopping", size=10, advance=5), TO_STREAM]
        at_0, at_5, at_10 = (time_key("a", start) for start in (0, 5, 10))
        records = [left("a", None, 3), left("a", 1, 10), left("a", 1, 9)]
        expected = [(0, at_0, 1, 3), (1, at_5, 1, 10), (1, at_10, 1, 10), (2, at_5, 2, 10)]
        self.check(nodes, records, expected, dropped=1)

    def test_suppress_sends_a_time_window_at_its_end_plus_grace(self):
        nodes = [STREAM, windowed("count", "tumbling", size=5, grace=2), FINAL, TO_STREAM]
        records = [left("a", 1, ts) for ts in (1, 6, 2, 7)]
        self.check(nodes, records, [(3, time_key("a", 0), 2, 2)])

    def test_sessions_merge_across_exactly_the_gap(self):
        nodes = [STREAM, windowed("list", "session", gap=5, grace=9), TO_STREAM]
        first, second = session_key("a", 0, 0), session_key("a", 10, 10)
        records = [left("a", "x", 10), left("a", "y", 0), left("a", "z", 5)]
        expected = [(0, second, ["x"], 10), (1, first, ["y"], 0)]
        expected += [(2, first, None, 0), (2, second, None, 10)]
        self.check(nodes, records, [*expected, (2, session_key("a", 0, 10), ["y", "x", "z"], 10)])

    def test_a_session_is_kept_for_as_long_as_it_is_open(self):
        nodes = [STREAM, windowed("count", "session", gap=5), TO_STREAM]
        outcome = run(nodes, [left("a", 1, 0), left("b", 1, 5), left("a", 1, 5)])
        self.assertEqual(results(outcome)[3:], [(2, session_key("a", 0, 5), 2, 5)])

    def test_sliding_windows_start_and_end_at_records(self):
        nodes = [STREAM, windowed("sum", "sliding", size=10, grace=50), TO_STREAM]
        records = [left("a", 1, 20), left("a", 2, 26), left("a", 4, 23)]
        # Those that exist, latest first; the previous record's right; its left; its own right.
        expected = [(0, 10, 1, 20), (1, 21, 2, 26), (1, 16, 3, 26)]
        expected += [(2, 21, 6, 26), (2, 16, 7, 26), (2, 13, 5, 23), (2, 24, 2, 26)]
        self.check(nodes, records, [(n, time_key("a", s), *rest) for n, s, *rest in expected])

    def test_early_records_share_the_first_sliding_window(self):
        nodes = [STREAM, windowed("sum", "sliding", size=10), TO_STREAM]
        expected = [(0, 0, 1, 6), (1, 3, 1, 6), (1, 0, 3, 6)]
        records = [left("a", 1, 6), left("a", 2, 2)]
        self.check(nodes, records, [(n, time_key("a", s), *rest) for n, s, *rest in expected])


class JoinTest(ModelTest):
    def test_streams_match_within_before_and_after(self):
        nodes = [RIGHT_STREAM, STREAM, join("inner", window={"before": 2, "after": 1, "grace": 9})]
        records = [*(right("a", ts, ts) for ts in (12, 11, 8, 7)), left("a", 0, 10)]
        self.check(nodes, records, [(4, "a", [0, 8], 10), (4, "a", [0, 11], 11)])

    def test_an_unmatched_record_waits_unless_it_is_late_or_has_no_key(self):
        nodes = [RIGHT_STREAM, STREAM, join("outer", window={"before": 2, "grace": 3})]
        records = [left("a", 1, 0), right("b", 2, 0), left("c", 3, 5), right("c", 4, 6)]
        records += [left("d", 5, 0), left(None, 6, 6), left("f", 7, 1), left("e", None, 7)]
        expected = [(3, "b", [None, 2], 0), (3, "a", [1, None], 0), (3, "c", [3, 4], 6)]
        expected += [(4, "d", [5, None], 0), (5, None, [6, None], 6), (7, "f", [7, None], 1)]
        self.check(nodes, records, expected, dropped=1)

    def test_a_shifted_window_leaves_out_the_records_own_time(self):
        nodes = [RIGHT_STREAM, STREAM, join("inner", window={"before": -2, "after": 3})]
        records = [left("a", 0, 10), left("b", 0, 13), *(right("a", ts, ts) for ts in (11, 13, 14))]
        self.check(nodes, records, [(3, "a", [0, 13], 13)])

    def test_a_record_whose_whole_segment_has_expired_is_a_drop(self):
        nodes = [RIGHT_STREAM, STREAM, join("inner", window={"before": 5})]
        self.check(nodes, [left("a", 1, 60_009), left("a", 1, 100)], [])
        self.check(nodes, [left("a", 1, 60_010), left("a", 1, 100)], [], dropped=1)

    def test_a_global_join_goes_by_the_mapped_key(self):
        nodes = [RIGHT_TABLE | {"op": "global_table"}, STREAM]
        records = [right("x", 1, 9), left(None, ["x"], 2), left("a", [], 3)]
        found = (1, None, [["x"], 1], 2)
        self.check([*nodes, join("inner", on="$value/0")], records, [found], dropped=1)
        self.check([*nodes, join("left", on="$value/0")], records, [found, (2, "a", [[], None], 3)])

    def test_tables(self):
        records = [left("a", 1, 5), right("a", 2, 3), left("a", None, 4), right("a", None, 6)]
        alone, both = (0, "a", [1, None], 5), (1, "a", [1, 2], 5)
        for kind, expected in (
            ("inner", [both, (2, "a", None, 4)]),
            ("left", [alone, both, (2, "a", None, 4)]),
            ("outer", [alone, both, (2, "a", [None, 2], 4), (3, "a", None, 6)]),
        ):
            with self.subTest(kind):
                self.check([RIGHT_TABLE, TABLE, join(kind), TO_STREAM], records, expected)


class ForeignKeyJoinTest(ModelTest):
    def nodes(self, kind):
        return [RIGHT_TABLE, TABLE, join(kind, on="$value/0"), TO_STREAM]

    def test_a_right_update_reaches_its_subscribers_in_key_order(self):
        records = [left("b", ["x"], 5), left("a", ["x"], 5), left("c", ["y"], 5), right("x", 1, 2)]
        expected = [(3, "a", [["x"], 1], 2), (3, "b", [["x"], 1], 2)]
        self.check(self.nodes("inner"), records, expected)

    def test_a_null_foreign_key_leaves_no_stale_result(self):
        records = [right("x", 1, 5), left("a", ["x"], 1), left("a", [], 2), right("x", 2, 6)]
        records += [left("a", ["x"], 7)]
        first, last = (1, "a", [["x"], 1], 5), (4, "a", [["x"], 2], 7)
        self.check(self.nodes("inner"), records, [first, (2, "a", None, 5), last], dropped=1)
        self.check(self.nodes("left"), records, [first, (2, "a", [[], None], 2), last])

    def test_a_move_and_a_delete_give_one_result_each(self):
        records = [left("a", ["x"], 1), left("a", ["y"], 2), left("a", ["y", 1], 3)]
        records += [left("a", None, 4), left("a", None, 5)]
        deleted = (3, "a", None, 4)
        self.check(self.nodes("inner"), records, [(1, "a", None, 2), deleted])
        unmatched = [(n, "a", [each["value"], None], n + 1) for n, each in enumerate(records[:3])]
        self.check(self.nodes("left"), records, [*unmatched, deleted])

    def test_a_reply_for_an_earlier_left_value_is_dropped(self):
        nodes = [RIGHT_TABLE, STREAM, {"op": "flat_map_values", "values": "$value"}]
        nodes += [{"op": "to_table"}, join("left", on="$value"), TO_STREAM]
        self.check(nodes, [left("a", ["x", "y"], 0)], [(0, "a", ["y", None], 0)], dropped=1)


class DeliberateDifferenceTest(ModelTest):
    COUNT_ROWS = [aggregate("count", by="all"), TO_STREAM]

    def test_a_new_row_has_no_old_value(self):
        nodes = [STREAM, aggregate("count"), *self.COUNT_ROWS]
        self.check(nodes, [left("a", 1, 0), left("b", 1, 0)], [(0, "all", 1, 0), (1, "all", 2, 0)])

    def test_a_session_of_one_instant_has_an_old_value(self):
        nodes = [STREAM, windowed("count", "session", gap=5), *self.COUNT_ROWS]
        self.check(nodes, [left("a", 1, 0)] * 2, [(0, "all", 1, 0), (1, "all", 1, 0)])

    def test_a_new_sliding_window_has_no_old_value(self):
        nodes = [STREAM, windowed("count", "sliding", size=5), *self.COUNT_ROWS]
        expected = [(0, "all", 1, 10), (1, "all", 2, 12), (1, "all", 3, 12)]
        self.check(nodes, [left("a", 1, 10), left("a", 1, 12)], expected)

    def test_a_self_join_sends_one_change_for_each_update(self):
        nodes = [TABLE | {"id": "right"}, join("inner"), *self.COUNT_ROWS]
        records = [left("a", value, 0) for value in (1, 2, None)]
        self.check(nodes, records, [(0, "all", 1, 0), (1, "all", 1, 0), (2, "all", 0, 0)])

    def test_a_join_sees_the_update_that_suppress_is_sending(self):
        nodes = [TABLE, wait(0, id="right"), join("inner"), TO_STREAM]
        self.check(nodes, [left("a", 1, 0)], [(0, "a", [1, 1], 0)])

    def test_the_old_value_behind_suppress_is_the_one_last_sent(self):
        nodes = [TABLE, wait(5), aggregate("sum", by="all"), TO_STREAM]
        records = [left("a", 1, 0), left("a", 2, 5), left("a", 4, 6), left("a", 8, 11)]
        self.check(nodes, records, [(1, "all", 2, 5), (3, "all", 8, 11)])

    def test_a_late_record_counts_in_a_sliding_window_that_is_made_later(self):
        nodes = [STREAM, windowed("sum", "sliding", size=5), TO_STREAM]
        outcome = run(nodes, [left("b", 1, 20), left("a", 2, 17), left("a", 4, 21)])
        self.assertEqual(results(outcome)[-1], (2, time_key("a", 16), 6, 21))

    def test_suppress_holds_a_window_for_as_long_as_it_is_open(self):
        sliding = [STREAM, windowed("count", "sliding", size=5), FINAL, TO_STREAM]
        records = [left("a", 1, 10), left("a", 1, 10), left("b", 1, 11)]
        self.check(sliding, records, [(2, time_key("a", 5), 2, 10)])
        session = [STREAM, windowed("count", "session", gap=5), FINAL, TO_STREAM]
        records = [left("a", 1, 0), left("b", 1, 5), left("b", 1, 6)]
        self.check(session, records, [(2, session_key("a", 0, 0), 1, 0)])

    def test_emit_on_close_sends_a_window_that_expires_as_it_closes(self):
        nodes = [STREAM, windowed("count", "tumbling", "on_close", size=5), TO_STREAM]
        records = [left("b", 1, 1), left("a", 1, 2), left("a", 1, 100)]
        self.check(nodes, records, [(2, time_key("a", 0), 1, 2), (2, time_key("b", 0), 1, 1)])

    def test_an_outer_result_is_sent_as_soon_as_it_is_due(self):
        nodes = [RIGHT_STREAM, STREAM, join("left", window={"before": 10, "after": 2})]
        self.check(nodes, [left("a", 1, 0), right("b", 2, 3)], [(1, "a", [1, None], 0)])
