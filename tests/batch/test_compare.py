"""The comparison fails for each kind of wrong output, and the shrinker keeps what matters."""

import unittest

from batch import defined_case
from compare import Difference, compare
from generator import random_case
from shrink import records_of, shrink

from examples import result_of, source

STREAM = source("stream", "s")
TO_STREAM = {"op": "to_stream"}


def output(key, value, ts, record=None, **fields):
    headers = {} if record is None else {"headers": [["record", str(record)]]}
    return {"key": key, "value": value, "ts": ts, **headers, **fields}


def verdict(expected, *outputs):
    found = compare({"out": expected}, {"passed": True, "outputs": {"out": list(outputs)}})
    return found and found.kind


class Comparison(unittest.TestCase):
    def test_a_stream(self):
        stream = result_of([STREAM], ("s", "a", 1, 5), ("s", "b", 2, 6))
        a, b = output("a", 1, 5, 0), output("b", 2, 6, 1)
        self.assertIsNone(verdict(stream, b, a))
        for wrong in [a], [a, a], [a, b, b], [a, output("b", 3, 6, 1)]:
            self.assertEqual(verdict(stream, *wrong), "value")
        self.assertEqual(verdict(stream, a, output("b", 2, 7, 1)), "timestamp")
        self.assertEqual(verdict(stream, a, output("b", 2, 6, 0)), "headers")
        self.assertEqual(verdict(stream, a, output("b", 2, 6)), "headers")

    def test_a_table(self):
        nodes = [STREAM, {"op": "aggregate", "fn": "count"}, TO_STREAM]
        table = result_of(nodes, ("s", "a", 1, 5), ("s", "a", 1, 6), ("s", "b", 1, 7))
        a, b = output("a", 2, 6, 1), output("b", 1, 7)
        self.assertIsNone(verdict(table, output("a", 1, 5, 0), a, b, output("c", None, 0)))
        for wrong in [a], [a, b, output("c", 1, 0)], [a, b, output("a", None, 6)]:
            self.assertEqual(verdict(table, *wrong), "value")
        self.assertEqual(verdict(table, output("a", 2, 5, 1), b), "timestamp")
        self.assertEqual(verdict(table, output("a", 1, 5, 2), a, b), "headers")

    def test_a_group_that_was_left_may_only_be_empty(self):
        nodes = [source("table", "t"), {"op": "aggregate", "fn": "count", "by": "$value"}]
        table = result_of([*nodes, TO_STREAM], ("t", "a", "x", 1), ("t", "a", "y", 2))
        self.assertIsNone(verdict(table, output("y", 1, 2), output("x", 0, 2)))
        self.assertEqual(verdict(table, output("y", 1, 2), output("x", -1, 2)), "value")

    def test_a_final_result_comes_once(self):
        window = {"type": "sliding", "size": 3}
        nodes = [STREAM, {"op": "aggregate", "fn": "count", "window": window, "emit": "on_close"}]
        table = result_of([*nodes, TO_STREAM], ("s", "a", 1, 20), ("s", "a", 1, 18))
        final = output("a", 2, 20, window=[17, 20])
        self.assertIsNone(verdict(table, final))
        self.assertEqual(verdict(table, final, final), "repeated")
        self.assertIsNone(verdict(table, final, output("a", 1, 20, window=[19, 22])))
        self.assertEqual(verdict(table, final, output("a", 2, 20, window=[19, 22])), "value")

    def test_a_late_drop_is_a_difference_unless_a_record_is_late(self) -> None:
        def kind(reason: str, has_late_records: bool) -> str | None:
            drops = [f"node 'n' dropped 1 record in all: {reason}"]
            found = compare({}, {"passed": True, "outputs": {}, "drops": drops}, has_late_records)
            return found.kind if found else None

        self.assertEqual(kind("window closed", False), "late")
        self.assertEqual(kind("older than its store keeps", False), "late")
        self.assertIsNone(kind("window closed", True))
        self.assertIsNone(kind("null key", False))

    def test_a_failed_property_and_a_refusal_are_differences(self):
        failed = {"passed": False, "property": "restore", "message": "a store differs"}
        self.assertEqual(compare({}, failed).kind, "restore")
        self.assertEqual(compare({}, {"passed": False, "error": "no such field"}).kind, "refused")


class Shrinking(unittest.TestCase):
    def test_only_the_record_that_matters_is_left(self):
        case, _ = defined_case(random_case, 1, 0)
        culprit = records_of(case)[1]["headers"]
        difference = Difference("value", "made up")

        def judge(cases):
            return [
                difference if any(r["headers"] == culprit for r in records_of(c)) else None
                for c in cases
            ]

        shrunk, _ = shrink(case, difference, judge)
        self.assertEqual([record["headers"] for record in records_of(shrunk)], [culprit])
