"""Each known difference: what Kafka Streams gets wrong, and that its rule excuses nothing else."""

import json
import unittest
from base64 import b64decode, b64encode

from cases import make_case
from comparison import first_difference
from engines import Engines
from forks import topics_downstream
from known import Verdict, judge

STREAM = {"id": "in", "op": "stream", "topic": "in"}
TABLE = {"id": "in", "op": "table", "topic": "in"}
RIGHT_TABLE = {"id": "right", "op": "table", "topic": "right"}
RIGHT_STREAM = {"id": "right", "op": "stream", "topic": "right"}
VERSIONS = {"history": 10, "store": "rows"}
COUNT = {"op": "aggregate", "fn": "count"}
COUNT_ROWS = COUNT | {"by": "all"}
SINK = {"op": "to", "topic": "out"}
TABLE_SINK = [{"op": "to_stream"}, SINK]


def setUpModule():
    global engines
    engines = unittest.enterModuleContext(Engines())


def records(*rows, topic="in"):
    return [{"topic": topic, "key": key, "value": value, "ts": ts} for key, value, ts in rows]


def named(inputs):
    """Gives each record a header with its number."""
    return [record | {"headers": [["n", str(number)]]} for number, record in enumerate(inputs)]


def stream_join(kind, **window):
    return [RIGHT_STREAM, STREAM, {"op": "join", "with": "right", "type": kind, "window": window}]


def results(outcome):
    values = (record["value"] for record in outcome["topics"].get("out", []))
    return [value and json.loads(b64decode(value)) for value in values]


def names(outcome):
    return [
        [int(b64decode(n)) for _, n in record["headers"]] for record in outcome["topics"]["out"]
    ]


class Spoiled:
    """Engines that have a further bug: Weir alone, or both."""

    def __init__(self, spoil, *, in_both=False):
        self.spoil, self.in_both = spoil, in_both

    def run(self, case, fixes=()):
        kafka, weir = engines.run(case, fixes)
        for outcome in (kafka, weir) if self.in_both else (weir,):
            self.spoil(outcome)
        return kafka, weir


def delay_last_result(outcome):
    for record in outcome["topics"].get("out", [])[-1:]:
        record["ts"] += 1


def changing(topic, offset, **fields):
    def spoil(outcome):
        outcome["topics"][topic][offset].update(fields)

    return Spoiled(spoil)


class RuleTest(unittest.TestCase):
    def assert_shows(self, spoiled, case, kind):
        self.assertEqual(judge(spoiled, case).difference.kind, kind)


class FixTest(RuleTest):
    def check(self, rule, nodes, inputs, *, kafka, weir, seen=results, also=()):
        case = make_case(nodes, inputs)
        self.assertEqual([seen(outcome) for outcome in engines.run(case)], [kafka, weir])
        verdict = judge(engines, case)
        self.assertIsNone(verdict.difference)
        self.assertCountEqual(verdict.rules, (rule, *also))
        self.assert_shows(Spoiled(delay_last_result), case, "sink")
        self.assert_shows(Spoiled(delay_last_result, in_both=True), case, "model, sink")

    def test_a_new_rows_initial_value_is_subtracted(self):
        nodes = [STREAM, COUNT, COUNT_ROWS, *TABLE_SINK]
        inputs = records(("a", 1, 1), ("b", 1, 1))
        self.check("initial_old_value", nodes, inputs, kafka=[1, 1], weir=[1, 2])

    def test_a_session_of_one_instant_is_counted_twice(self):
        nodes = [STREAM, COUNT | {"window": {"type": "session", "gap": 5}}, COUNT_ROWS, *TABLE_SINK]
        inputs = records(("a", 1, 1), ("a", 1, 1))
        self.check("session_old_value", nodes, inputs, kafka=[1, 2], weir=[1, 1])

    def test_a_self_joins_row_is_counted_twice_and_never_deleted(self):
        inputs = records(("a", 1, 1), ("a", None, 2))
        for store in ({}, {"store": "pairs"}):
            nodes = [TABLE, {"op": "join", "with": "in"} | store, COUNT_ROWS, *TABLE_SINK]
            self.check("shared_table_join", nodes, inputs, kafka=[1, 2], weir=[1, 0])

    def test_a_self_join_behind_suppress_keeps_the_held_records_offset(self):
        suppress = {"op": "suppress", "until": "time_limit", "wait": 5}
        nodes = [TABLE, suppress | {"id": "held"}, {"op": "join", "with": "held"}, suppress]
        case = make_case(nodes, records(("a", 1, 0), ("b", 2, 9)))
        self.assertEqual(judge(engines, case).word, "known")

    def test_a_value_that_suppress_held_back_is_subtracted(self):
        suppress = {"op": "suppress", "until": "time_limit", "wait": 5}
        nodes = [TABLE, suppress, COUNT_ROWS, *TABLE_SINK]
        inputs = records(("a", 1, 0), ("b", 1, 0), ("b", 2, 1), ("c", 1, 5))
        self.check("suppress_old_value", nodes, inputs, kafka=[1, 1], weir=[1, 2])

    def test_a_join_misses_its_last_millisecond(self):
        inputs = records(("a", 1, 0), ("b", 2, 5)) + records(("a", 3, 5), topic="right")
        nodes = [*stream_join("inner", before=0, after=5), SINK]
        self.check("last_millisecond", nodes, inputs, kafka=[], weir=[[1, 3]])

    def test_a_session_splits_in_its_last_millisecond(self):
        nodes = [STREAM, COUNT | {"window": {"type": "session", "gap": 5}}, *TABLE_SINK]
        inputs = records(("a", 1, 0), ("b", 1, 5), ("a", 1, 5))
        self.check("last_millisecond", nodes, inputs, kafka=[1, 1, 1], weir=[1, 1, None, 2])

    def test_a_shifted_join_forgets_a_record_before_its_window_starts(self):
        inputs = records(("a", 1, 0), ("b", 2, 5)) + records(("a", 3, 6), topic="right")
        nodes = [*stream_join("inner", before=-5, after=7), SINK]
        self.check("shifted_join_expiry", nodes, inputs, kafka=[], weir=[[1, 3]])

    def test_a_window_that_lies_before_zero_finds_a_record_at_zero(self):
        inputs = records(("a", 1, 0)) + records(("a", 2, 1), ("a", 3, 2), topic="right")
        nodes = [*stream_join("inner", before=-2, after=5), SINK]
        self.check("shifted_join_at_zero", nodes, inputs, kafka=[[1, 2], [1, 3]], weir=[[1, 3]])

    def test_a_record_within_grace_is_both_unmatched_and_matched(self):
        inputs = records(("b", 1, 10), topic="right") + records(("a", 2, 5))
        inputs += records(("a", 3, 5), topic="right")
        nodes = [*stream_join("left", before=2, grace=10), SINK]
        self.check("unmatched_grace", nodes, inputs, kafka=[[2, None], [2, 3]], weir=[[2, 3]])

    def test_a_null_moves_a_joins_time_but_releases_nothing(self):
        nodes = [*stream_join("left", before=2), SINK]
        for null in (("b", None, 9), (None, 2, 9)):
            inputs = records(("a", 1, 0)) + records(null, topic="right")
            self.check("outer_join_null", nodes, inputs, kafka=[], weir=[[1, None]])

    def test_an_unmatched_record_has_another_ones_headers(self):
        nodes = [*stream_join("left", before=2), SINK]
        inputs = named(records(("a", 1, 0), ("a", 2, 0)) + records(("b", 3, 9), topic="right"))
        expected = {"kafka": [[2], [2]], "weir": [[0], [1]], "also": ["unmatched_lists"]}
        self.check("unmatched_headers", nodes, inputs, seen=names, **expected)

    def test_a_closed_window_has_another_keys_headers(self):
        window = {"type": "tumbling", "size": 10}
        nodes = [STREAM, COUNT | {"window": window, "emit": "on_close", "store": "s"}, *TABLE_SINK]
        inputs = named(records(("a", 1, 1), ("a", 1, 2), ("b", 1, 10)))
        self.check("on_close_headers", nodes, inputs, kafka=[[2]], weir=[[1]], seen=names)
        spoiled = changing("app-s-changelog", 0, headers=[])
        self.assert_shows(spoiled, make_case(nodes, inputs), "internal")

    def test_a_plain_store_ends_on_an_older_version(self):
        inputs = records(("a", 1, 5), ("a", 2, 4))
        for node in ({"op": "filter", "where": True}, {"op": "map_values", "value": "$value"}):
            nodes = [TABLE | VERSIONS, node | {"store": "plain"}, *TABLE_SINK]
            expected = {"kafka": [1, 2], "weir": [1], "also": ["past_versions"]}
            self.check("outdated_version", nodes, inputs, **expected)

    def test_a_held_record_outwaits_its_version(self):
        nodes = [RIGHT_TABLE | VERSIONS, STREAM, {"op": "join", "with": "right", "grace": 4}, SINK]
        inputs = records(("a", 1, 0), topic="right") + records(("a", 0, 1))
        inputs += records(("a", 2, 12), topic="right") + records(("b", 0, 12))
        expected = {"kafka": [], "weir": [[0, 1]], "also": ["past_versions"]}
        self.check("grace_past_history", nodes, inputs, **expected)
        # Twice, before the stream's time has reached the grace period.
        inputs = records(("a", 0, 0)) + records(("a", 1, 20), topic="right")
        self.assertEqual(judge(engines, make_case(nodes, inputs * 2)).word, "known")

    def test_suppress_sends_two_final_results_for_a_window(self):
        window = {"type": "sliding", "size": 5}
        suppress = {"op": "suppress", "until": "window_closes"}
        nodes = [STREAM, {"op": "aggregate", "fn": "last", "window": window}, suppress, *TABLE_SINK]
        inputs = records(("a", 1, 10), ("a", 2, 10), ("b", 3, 20))
        self.check("suppress_open_window", nodes, inputs, kafka=[1, 2, 3], weir=[2])

    def test_a_join_with_a_suppress_finds_a_stale_row(self):
        suppress = {"id": "held", "op": "suppress", "until": "time_limit", "wait": 0}
        nodes = [TABLE, suppress, {"op": "to_stream"}, {"op": "join", "with": "held"}, SINK]
        inputs = records(("a", 1, 1), ("a", 2, 2))
        self.check("suppress_lookup", nodes, inputs, kafka=[[2, 1]], weir=[[1, 1], [2, 2]])

    def test_emit_on_close_loses_a_window(self):
        window = {"type": "tumbling", "size": 10}
        nodes = [STREAM, COUNT | {"window": window, "emit": "on_close"}, *TABLE_SINK]
        self.check("on_close_expiry", nodes, records(("a", 1, 1), ("a", 1, 20)), kafka=[], weir=[1])

    def test_a_left_join_holds_back_a_result_that_is_due(self):
        inputs = records(("a", 1, 0), ("a", 2, 2), ("a", 3, 4))
        inputs += records(("b", 0, 6), ("b", 0, 8), topic="right")
        nodes = [*stream_join("left", before=5), SINK]
        self.check("outer_join_scan", nodes, inputs, kafka=[[1, None]], weir=[[1, None], [2, None]])

    def test_a_null_key_stops_a_left_join_with_grace(self):
        join = {"op": "join", "with": "right", "type": "left", "grace": 1}
        nodes = [RIGHT_TABLE | VERSIONS, STREAM, join, SINK]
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
        nodes = [RIGHT_TABLE | VERSIONS, STREAM, join, SINK]
        inputs = records(("a", 1, 8), ("a", None, 8), ("a", 2, 1), topic="right")
        inputs += records(("a", 0, 9))
        expected = {"kafka": [[0, 2]], "weir": [[0, None]], "also": ["past_versions"]}
        self.check("lost_tombstone", nodes, inputs, **expected)

    def test_a_case_that_agrees_needs_no_rule(self):
        nodes = [STREAM, COUNT | {"window": {"type": "tumbling", "size": 10}, "emit": "on_close"}]
        case = make_case(nodes + TABLE_SINK, records(("a", 1, 1), ("a", 1, 10)))
        self.assertEqual(engines.run(case)[0]["fixes"], ["on_close_expiry", "on_close_headers"])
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
        fixes = ("session_old_value", "on_close_expiry")
        self.assertIsNone(first_difference(*engines.run(case, fixes)))


class TranslationTest(RuleTest):
    def check(self, rule, case, topic, offsets):
        """Returns the topic's records. Other bytes at any of these offsets must show."""
        self.assertEqual(judge(engines, case), Verdict(rules=(rule,)))
        written = engines.run(case)[1]["topics"][topic]
        for offset in offsets:
            value = b64encode(b"\2" + b64decode(written[offset]["value"] or "")).decode()
            with self.subTest(offset=offset):
                self.assert_shows(changing(topic, offset, value=value), case, "internal")
        return written

    def test_past_versions(self):
        # A second version, an older one, a delete, one that ends their history, and one too old.
        inputs = records(("a", 1, 2), ("a", 2, 4), ("a", 3, 3), ("a", None, 5), ("b", 4, 15))
        case = make_case([TABLE | VERSIONS, *TABLE_SINK], inputs + records(("b", 5, 4)))
        written = self.check("past_versions", case, "app-rows-changelog", range(10))
        self.assertEqual([record["value"] for record in written[8:]], [None] * 2)
        # The delete at 5 is still within the history.
        delete = changing("app-rows-changelog", -1, key=written[6]["key"])
        self.assertEqual(b64decode(written[6]["value"]), b"\0")
        self.assert_shows(delete, case, "internal")

    def test_unmatched_lists(self):
        inputs = records(*(("a", number, 0) for number in range(34)), ("b", 0, 9))
        case = make_case([*stream_join("left", before=2), SINK], inputs)
        topic = "app-KSTREAM-OUTERSHARED-0000000004-store-changelog"
        written = self.check("unmatched_lists", case, topic, (0, 31, 32, 34, 35))
        self.assert_shows(changing(topic, 33, value=written[32]["value"]), case, "internal")

    def test_bytes_after_an_unmatched_list_must_be_its_headers(self):
        case = make_case([*stream_join("left", before=2), SINK], named(records(("a", 1, 0))))
        topic = "app-KSTREAM-OUTERSHARED-0000000004-store-changelog"
        self.assertEqual(judge(engines, case), Verdict(rules=("unmatched_lists",)))
        value = b64decode(engines.run(case)[1]["topics"][topic][0]["value"])
        for wrong in (value + b"\0", value[:-1]):
            self.assert_shows(changing(topic, 0, value=b64encode(wrong).decode()), case, "internal")

    def test_private_windows(self):
        for window, inputs in (
            ({"type": "sliding", "size": 5}, records(("a", 1, 20), ("b", 1, 17))),
            ({"type": "session", "gap": 5}, records(("a", 1, 20), ("b", False, 20))),
        ):
            aggregate = {"op": "aggregate", "fn": "max", "window": window, "store": "s"}
            case = make_case([STREAM, aggregate, *TABLE_SINK], inputs)
            self.check("private_windows", case, "app-s-changelog", (0, -1))
            # Nothing calls for one so early.
            self.assert_shows(changing("app-s-changelog", -1, step=0), case, "internal")


class ForkTest(RuleTest):
    def check(self, rule, aggregate, inputs, *, kafka, weir):
        """The first record must come before the fork, and give a result."""
        aside = [COUNT | {"from": "in", "store": "aside"}]
        case = make_case([STREAM, aggregate | {"store": "s"}, *TABLE_SINK, *aside], inputs)
        self.assertEqual([results(outcome) for outcome in engines.run(case)], [kafka, weir])
        self.assertEqual(judge(engines, case), Verdict(rules=(rule,)))
        self.assert_shows(changing("out", 0, ts=99), case, "sink")
        self.assert_shows(changing("app-s-changelog", 0, ts=99), case, "internal")
        self.assert_shows(Spoiled(self.delay_last_count), case, "internal")
        self.assert_shows(Spoiled(delay_last_result), case, "model, sink")
        one_more_drop = Spoiled(lambda outcome: outcome.update(dropped=outcome["dropped"] + 1))
        self.assert_shows(one_more_drop, case, "model, dropped")

    @staticmethod
    def delay_last_count(outcome):
        outcome["topics"]["app-aside-changelog"][-1]["ts"] += 1

    def test_a_later_sliding_window_lacks_a_late_record(self):
        sums = {"op": "aggregate", "fn": "sum", "window": {"type": "sliding", "size": 5}}
        inputs = records(("b", 1, 20), ("a", 2, 17), ("a", 4, 21))
        self.check("late_sliding_record", sums, inputs, kafka=[1, 4], weir=[1, 4, 6])

    def test_a_session_whose_aggregate_is_null_is_forgotten(self):
        sessions = {"op": "aggregate", "fn": "max", "window": {"type": "session", "gap": 5}}
        inputs = records(("b", 1, 0), ("a", False, 0), ("a", 3, 4))
        # The last session starts at 4 in Kafka Streams, and at 0 in Weir.
        self.check("null_aggregate", sessions, inputs, kafka=[1, None, 3], weir=[1, None, 3])

    def test_a_sliding_window_whose_aggregate_is_null_is_forgotten(self):
        windows = {"op": "aggregate", "fn": "max", "window": {"type": "sliding", "size": 5}}
        inputs = records(("b", 1, 10), ("a", False, 10), ("a", 3, 12))
        self.check("null_aggregate", windows, inputs, kafka=[1, None, 3], weir=[1, None, 3, 3])

    def test_a_final_result_comes_while_a_time_limit_holds_the_last_update(self):
        limit = {"op": "suppress", "until": "time_limit", "wait": 4}
        final = {"op": "suppress", "until": "window_closes"}
        count = COUNT | {"window": {"type": "hopping", "size": 10, "advance": 5}}
        inputs = records(("a", 1, 0), ("b", 1, 6), ("a", 1, 9), ("b", 1, 10), ("c", 1, 14))
        case = make_case([STREAM, count, limit, final, *TABLE_SINK], inputs)
        self.assertEqual([results(outcome) for outcome in engines.run(case)], [[1, 1, 2], [1, 2]])
        self.assertEqual(judge(engines, case), Verdict(rules=("early_final_result",)))
        self.assert_shows(Spoiled(delay_last_result), case, "model, sink")

    def test_downstream_goes_through_topics_and_lookups_but_not_back(self):
        sliding = COUNT | {"window": {"type": "sliding", "size": 5}, "store": "s"}
        rows = COUNT_ROWS | {"id": "rows", "store": "rows"}
        both = {"op": "join", "with": "right", "store": "both"}
        lookup = {"op": "join", "from": "in", "with": "rows"}
        nodes = [RIGHT_TABLE | {"store": "right"}, STREAM, sliding, rows, both, lookup, SINK]
        kafka, _ = engines.run(make_case(nodes, records(("a", 1, 20), ("a", 1, 17))))
        (fork,) = kafka["forks"]
        self.assertEqual(fork["step"], 1)
        downstream = topics_downstream(kafka["describe"], fork["node"])
        others = {"out", *kafka["internal_topics"]} - downstream
        self.assertEqual(others, {"app-right-changelog"})
