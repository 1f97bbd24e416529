"""The harness's arithmetic, and that it notices what goes wrong."""

import json
import os
import unittest

from application import Side, cpu_seconds_in, launched
from driver import sum_of_counts
from figures import BenchError, Row, spread
from programs import output_of
from repeats import seconds_each


class FiguresTest(unittest.TestCase):
    def test_ratio_is_above_one_where_weir_is_better(self) -> None:
        self.assertEqual(Row("rate", "records/s", [30, 1, 90], [10], goal=3).ratio, 3)
        self.assertEqual(Row("size", "MiB", [25], [100], goal=4).ratio, 4)

    def test_json_has_medians_and_no_ratio_without_a_peer(self) -> None:
        self.assertEqual(
            json.loads(Row("a", "ms", [3, 1, 2], [], goal=1).as_json()),
            {"name": "a", "weir": 2, "peer": None, "unit": "ms", "ratio": None},
        )

    def test_text_says_when_a_goal_is_missed(self) -> None:
        self.assertIn("SHORT", Row("a", "ms", [2], [3], goal=2).as_text())
        self.assertIn("reached", Row("a", "ms", [2], [4], goal=2).as_text())

    def test_spread_is_the_range_over_the_median(self) -> None:
        self.assertEqual(spread([9, 10, 14]), 0.5)

    def test_cpu_time_is_found_behind_any_thread_name(self) -> None:
        stat = "7 (a) b (c) S 1 7 7 0 -1 0 5 0 0 0 300 100 9 9 20"
        self.assertEqual(cpu_seconds_in(stat), 400 / os.sysconf("SC_CLK_TCK"))


class FailuresTest(unittest.TestCase):
    def test_a_wrong_sum_fails_the_run(self) -> None:
        expected = sum_of_counts(records=4, keys=2)
        self.assertEqual(seconds_each("Weir", "1.0 2 12", expected), [0.5])
        with self.assertRaisesRegex(BenchError, "Weir gave wrong results"):
            seconds_each("Weir", "1.0 2 11", expected)

    def test_a_failing_program_fails_the_run(self) -> None:
        with self.assertRaisesRegex(BenchError, "status 1"):
            output_of(["false"])

    def test_an_application_that_ends_is_not_waited_for(self) -> None:
        quitter = Side("Quitter", ["sh", "-c", "echo pid $$"], {})
        with self.assertRaisesRegex(BenchError, "Quitter ended"), launched(quitter) as process:
            process.first("running")
