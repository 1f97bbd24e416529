"""The harness's arithmetic, and that it notices what goes wrong."""

import json
import os
import sys
import unittest
from collections.abc import Sequence
from unittest.mock import Mock

from application import Event, Side, cpu_seconds_in, launched
from counting import instructions_in
from driver import sum_of_counts
from exploring import Search, require_no_smaller
from figures import BenchError, Row, geometric_mean_of, spread
from latency import Delays, compare_where_peer_keeps_up
from machine import busy_seconds_in
from programs import output_of
from repeats import seconds_each
from throughput import await_results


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

    def test_a_row_with_no_goal_is_not_judged(self) -> None:
        self.assertEqual(Row("a", "ms", [2], [3]).as_text().split()[-2:], ["1.5", "-"])

    def test_the_mean_of_rows_has_the_geometric_mean_of_their_ratios(self) -> None:
        rows = [Row("a", "records/s", [20], [10]), Row("b", "records/s", [8000], [1000])]
        self.assertAlmostEqual(geometric_mean_of(rows, "both").ratio or 0, 4)
        self.assertIsNone(geometric_mean_of([Row("a", "records/s", [20], [])], "alone").ratio)

    def test_spread_is_the_range_over_the_median(self) -> None:
        self.assertEqual(spread([9, 10, 14]), 0.5)

    def test_cpu_time_is_found_behind_any_thread_name(self) -> None:
        stat = "7 (a) b (c) S 1 7 7 0 -1 0 5 0 0 0 300 100 9 9 20"
        self.assertEqual(cpu_seconds_in(stat), 400 / os.sysconf("SC_CLK_TCK"))

    def test_the_machine_is_busy_for_stolen_time_but_not_for_idle_time(self) -> None:
        stat = "cpu  1 2 4 1000 2000 8 16 32 0 0\ncpu0 1 1 1 1 1 1 1 1 0 0"
        self.assertEqual(busy_seconds_in(stat), 63 / os.sysconf("SC_CLK_TCK"))

    def test_an_applications_cpu_time_is_what_its_own_clock_says(self) -> None:
        program = (
            "import os, time; print('pid', os.getpid(), flush=True); sum(range(10**6)); "
            "print('used', time.process_time_ns(), flush=True); input(); "
            "print('used', time.process_time_ns(), flush=True)"
        )
        with launched(Side("Adder", [sys.executable, "-c", program], {})) as process:
            before = process.await_event("used").number
            seen = process.cpu_seconds() * 1e9
            process.start({})
            self.assertTrue(before <= seen <= process.await_event("used").number)


def end_of_pass(commits: Sequence[float | None], results: Sequence[str]) -> float:
    """`commits` has the time of each, and None for each wait in vain."""
    events = [None if time is None else Event("committed", 0, time) for time in commits]
    watcher = Mock(next_event=Mock(side_effect=events))
    return await_results(Mock(), watcher, Mock(side_effect=results), "right").time


class EndOfPassTest(unittest.TestCase):
    def test_is_the_last_commit(self) -> None:
        self.assertEqual(end_of_pass([1, 2, None, None], ["right"]), 2)

    def test_is_not_a_stall_before_the_last_commit(self) -> None:
        self.assertEqual(end_of_pass([1, None, 5, None, None], ["partial", "right"]), 5)

    def test_may_come_while_the_results_are_read(self) -> None:
        self.assertEqual(end_of_pass([1, None, 3, None, None], ["right", "right"]), 3)

    def test_results_that_stay_wrong_fail_the_run(self) -> None:
        with self.assertRaisesRegex(BenchError, "wrong results: partial"):
            end_of_pass([1, None, None], ["partial"])
        with self.assertRaisesRegex(BenchError, "wrong results: nothing"):
            end_of_pass([None], [])


def keeping_up_to(limit: int) -> Mock:
    """A side whose p99 tells the rate that it was given."""
    return Mock(side_effect=lambda rate: Delays(100, rate, 100 if rate <= limit else 900))


class LatencyTest(unittest.TestCase):
    def test_both_sides_get_the_rate_that_the_peer_keeps_up_with(self) -> None:
        sides = compare_where_peer_keeps_up(keeping_up_to(0), keeping_up_to(300), 1000, runs=2)
        self.assertEqual(sides, ([250, 250], [250, 250]))

    def test_runs_at_a_rate_that_failed_later_do_not_count(self) -> None:
        peer = Mock(side_effect=[Delays(1, p99, p99) for p99 in (100, 900, 110, 120)])
        sides = compare_where_peer_keeps_up(keeping_up_to(0), peer, 1000, runs=2)
        self.assertEqual(sides, ([500, 500], [110, 120]))

    def test_a_peer_that_never_keeps_up_fails_the_run(self) -> None:
        with self.assertRaisesRegex(BenchError, "no rate from 1,000 down to 125"):
            compare_where_peer_keeps_up(keeping_up_to(0), keeping_up_to(0), 1000, runs=1)


class FailuresTest(unittest.TestCase):
    def test_a_wrong_sum_fails_the_run(self) -> None:
        expected = sum_of_counts(records=4, keys=2)
        self.assertEqual(seconds_each("Weir", "1.0 2 12", expected), [0.5])
        with self.assertRaisesRegex(BenchError, "Weir gave wrong results"):
            seconds_each("Weir", "1.0 2 11", expected)

    def test_a_profile_that_counted_nothing_fails_the_run(self) -> None:
        self.assertEqual(instructions_in("events: Ir\nsummary: 7\n\ntotals: 7\n"), 7)
        with self.assertRaisesRegex(BenchError, "counted nothing"):
            instructions_in("events: Ir\nsummary: 0\n\ntotals: 0\n")

    def test_a_search_of_smaller_runs_than_its_peers_fails_the_run(self) -> None:
        peer = Search(100, 1, 1, records=20, faults=6)
        require_no_smaller(Search(100, 1, 1, records=19.5, faults=7), peer)
        for records, faults in ((18, 6), (20, 5)):
            with self.assertRaisesRegex(BenchError, "runs are smaller"):
                require_no_smaller(Search(100, 1, 1, records, faults), peer)

    def test_a_failing_program_fails_the_run(self) -> None:
        with self.assertRaisesRegex(BenchError, "status 1"):
            output_of(["false"])

    def test_an_application_that_ends_is_not_waited_for(self) -> None:
        quitter = Side("Quitter", ["sh", "-c", "echo pid $$"], {})
        with self.assertRaisesRegex(BenchError, "Quitter ended"), launched(quitter) as process:
            process.first("running")
