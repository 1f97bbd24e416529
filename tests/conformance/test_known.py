"""Each known difference: what Kafka Streams gets wrong, and that its rule excuses nothing else."""

import json
import unittest
from base64 import b64decode

from cases import make_case
from comparison import first_difference
from engines import Engines
from known import Verdict, judge

STREAM = {"id": "in", "op": "stream", "topic": "in"}
TABLE = {"id": "in", "op": "table", "topic": "in"}
RIGHT_TABLE = {"id": "right", "op": "table", "topic": "right"}
COUNT = {"op": "aggregate", "fn": "count"}
COUNT_ROWS = COUNT | {"by": "all"}
SINK = {"op": "to", "topic": "out"}
TABLE_SINK = [{"op": "to_stream"}, SINK]


def setUpModule():
    global engines
    engines = unittest.enterModuleContext(Engines())


def records(*rows, topic="in"):
    return [{"topic": topic, "key": key, "value": value, "ts": ts} for key, value, ts in rows]


def results(outcome):
    values = (record["value"] for record in outcome["topics"].get("out", []))
    return [value and json.loads(b64decode(value)) for value in values]


class LastResultIsLate:
    """Engines that have a further bug: Weir alone, or both."""

    def __init__(self, *, in_both):
        self.in_both = in_both

    def run(self, case, mends=()):
        kafka, weir = engines.run(case, mends)
        for outcome in (kafka, weir) if self.in_both else (weir,):
            for record in outcome["topics"].get("out", [])[-1:]:
                record["ts"] += 1
        return kafka, weir


class KnownDifferenceTest(unittest.TestCase):
    def check(self, rule, nodes, inputs, *, kafka, weir):
        case = make_case(nodes, inputs)
        self.assertEqual([results(outcome) for outcome in engines.run(case)], [kafka, weir])
        self.assertEqual(judge(engines, case), Verdict(mends=(rule,)))
        self.assertEqual(judge(LastResultIsLate(in_both=False), case).difference.kind, "sink")
        self.assertEqual(judge(LastResultIsLate(in_both=True), case).difference.kind, "model, sink")

    def test_a_new_rows_initial_value_is_subtracted(self):
        nodes = [STREAM, COUNT, COUNT_ROWS, *TABLE_SINK]
        inputs = records(("a", 1, 1), ("b", 1, 1))
        self.check("initial_old_value", nodes, inputs, kafka=[1, 1], weir=[1, 2])

    def test_a_session_of_one_instant_is_counted_twice(self):
        nodes = [STREAM, COUNT | {"window": {"type": "session", "gap": 5}}, COUNT_ROWS, *TABLE_SINK]
        inputs = records(("a", 1, 1), ("a", 1, 1))
        self.check("session_old_value", nodes, inputs, kafka=[1, 2], weir=[1, 1])

    def test_a_stored_joins_row_is_counted_twice(self):
        nodes = [TABLE, {"op": "join", "with": "in", "store": "pairs"}, COUNT_ROWS, *TABLE_SINK]
        self.check("stored_join_old_value", nodes, records(("a", 1, 1)), kafka=[1, 2], weir=[1, 1])

    def test_suppress_sends_two_final_results_for_a_window(self):
        window = {"type": "sliding", "size": 5}
        suppress = {"op": "suppress", "until": "window_closes"}
        nodes = [STREAM, {"op": "aggregate", "fn": "last", "window": window}, suppress, *TABLE_SINK]
        inputs = records(("a", 1, 10), ("a", 2, 10), ("b", 3, 20))
        self.check("suppress_open_window", nodes, inputs, kafka=[1, 2, 3], weir=[2])

    def test_a_join_with_a_suppress_ends_on_a_stale_row(self):
        suppress = {"id": "held", "op": "suppress", "until": "time_limit", "wait": 0}
        nodes = [TABLE, suppress, {"op": "join", "with": "held"}, *TABLE_SINK]
        inputs = records(("a", 1, 1), ("a", 2, 2))
        weir = [[1, 1], [1, 1], [2, 2], [2, 2]]
        self.check("suppress_look_up", nodes, inputs, kafka=[[2, 1], [1, 2]], weir=weir)

    def test_emit_on_close_loses_a_window(self):
        window = {"type": "tumbling", "size": 10}
        nodes = [STREAM, COUNT | {"window": window, "emit": "on_close"}, *TABLE_SINK]
        self.check("on_close_expiry", nodes, records(("a", 1, 1), ("a", 1, 20)), kafka=[], weir=[1])

    def test_a_left_join_holds_back_a_result_that_is_due(self):
        right = {"id": "right", "op": "stream", "topic": "right"}
        join = {"op": "join", "with": "right", "type": "left", "window": {"before": 5}}
        inputs = records(("a", 1, 0), ("a", 2, 2), ("a", 3, 4))
        inputs += records(("b", 0, 6), ("b", 0, 8), topic="right")
        nodes = [right, STREAM, join, SINK]
        self.check("outer_join_scan", nodes, inputs, kafka=[[1, None]], weir=[[1, None], [2, None]])

    def test_a_null_key_stops_a_left_join_with_grace(self):
        join = {"op": "join", "with": "right", "type": "left", "grace": 1}
        nodes = [RIGHT_TABLE | {"history": 10, "store": "rows"}, STREAM, join, SINK]
        self.check("grace_null_key", nodes, records((None, 1, 0)), kafka=[], weir=[[1, None]])

    def test_a_foreign_key_join_keeps_a_result_that_has_no_partner(self):
        # One input deletes the row, and at once gives it a foreign key that is not there.
        rows = [STREAM, {"op": "flat_map_values", "values": "$value"}, {"op": "to_table"}]
        nodes = [RIGHT_TABLE, *rows, {"op": "join", "with": "right", "on": "$value"}, *TABLE_SINK]
        inputs = records(("x", 1, 0), topic="right")
        inputs += records(("a", ["x"], 1), ("a", [None, "y"], 2))
        self.check("stale_delete", nodes, inputs, kafka=[["x", 1]], weir=[["x", 1], None])
        # A left join's row always gets a reply, so there the stale one can go.
        nodes[4] |= {"type": "left"}
        self.assertEqual(judge(engines, make_case(nodes, inputs)).word, "same")

    def test_an_older_version_revives_a_deleted_row(self):
        join = {"op": "join", "with": "right", "type": "left"}
        nodes = [RIGHT_TABLE | {"history": 10, "store": "rows"}, STREAM, join, SINK]
        inputs = records(("a", 1, 8), ("a", None, 8), ("a", 2, 1), topic="right")
        inputs += records(("a", 0, 9))
        self.check("lost_tombstone", nodes, inputs, kafka=[[0, 2]], weir=[[0, None]])

    def test_a_case_that_agrees_needs_no_rule(self):
        nodes = [STREAM, COUNT | {"window": {"type": "tumbling", "size": 10}, "emit": "on_close"}]
        case = make_case(nodes + TABLE_SINK, records(("a", 1, 1), ("a", 1, 10)))
        self.assertEqual(engines.run(case)[0]["mends"], ["on_close_expiry"])
        self.assertEqual(judge(engines, case).word, "same")

    def test_a_stored_join_silences_a_filter_before_it_in_both(self):
        rejecting = {"op": "filter", "where": False}
        join = {"op": "join", "with": "right", "store": "pairs"}
        nodes = [RIGHT_TABLE, TABLE, rejecting, join, COUNT_ROWS]
        inputs = records(("a", 1, 0), topic="right") + records(("a", 1, 1))
        self.assertEqual(judge(engines, make_case(nodes, inputs)).word, "same")

    def test_a_session_of_one_instant_has_no_old_value_when_it_is_sent_on_closing(self):
        sessions = COUNT | {"window": {"type": "session", "gap": 2}, "emit": "on_close"}
        inputs = records(("a", 1, 1), ("a", 1, 1), ("b", 1, 50))
        case = make_case([STREAM, sessions, COUNT_ROWS, *TABLE_SINK], inputs)
        mends = ("session_old_value", "on_close_expiry")
        self.assertIsNone(first_difference(*engines.run(case, mends)))
