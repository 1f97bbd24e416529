"""The judge must find each way of losing or doubling a record."""

import contextlib
import io
import itertools
import unittest

from cluster import Record
from departures_model import HOUR
from inputs import repeated_flights
from judge import Verdict, judge_copies, judge_departures, judge_words
from test_flights import EXAMPLE, expected_results, read_flights


def totals(verdict: Verdict) -> tuple[int, int]:
    return verdict.lost, verdict.duplicated


class CopiesTest(unittest.TestCase):
    def test_finds_a_lost_record_beside_a_doubled_one(self) -> None:
        a, b = (Record(key, key, 1) for key in (b"a", b"b"))
        self.assertEqual(totals(judge_copies([a, b], [b, a])), (0, 0))
        self.assertEqual(totals(judge_copies([a, b], [a, a])), (1, 1))


class WordsTest(unittest.TestCase):
    def judge(self, written: str) -> tuple[int, int]:
        """Takes results such as "a1 b1", each a letter and its count."""
        lines = [Record(None, b"A, b", 1), Record(None, b"a a", 2)]
        output = [
            Record(each[0].encode(), int(each[1:]).to_bytes(8, "big"), 1)
            for each in written.split()
        ]
        return totals(judge_words(lines, output))

    def test_accepts_the_right_counts(self) -> None:
        self.assertEqual(self.judge("a1 a2 b1 a3"), (0, 0))

    def test_finds_lost_records(self) -> None:
        self.assertEqual(self.judge("a1 a2 b1"), (1, 0))
        self.assertEqual(self.judge("a1 a2 a3"), (1, 0))
        self.assertEqual(self.judge(""), (4, 0))

    def test_finds_a_lost_result_though_the_last_count_is_right(self) -> None:
        self.assertEqual(self.judge("a1 a3 b1"), (1, 0))

    def test_finds_records_counted_twice(self) -> None:
        self.assertEqual(self.judge("a1 a2 a3 a4 b1 b2"), (0, 2))

    def test_finds_a_repeated_result_though_the_last_count_is_right(self) -> None:
        self.assertEqual(self.judge("a1 a2 a2 a3 b1"), (0, 1))

    def test_finds_lost_state(self) -> None:
        self.assertEqual(self.judge("a1 a2 a1 b1"), (1, 1))

    def test_finds_a_word_that_never_came(self) -> None:
        self.assertEqual(self.judge("a1 a2 a3 b1 c1"), (0, 1))

    def test_finds_counts_out_of_order(self) -> None:
        self.assertEqual(self.judge("a1 a3 a2 b1"), (2, 2))


class DeparturesTest(unittest.TestCase):
    def judge(self, *results: tuple[bytes, int, int]) -> tuple[int, int]:
        """Takes (airport, count, time) for the first hour, which closes only for LAX."""
        flights = [Record(b"LAX", b"", time) for time in (1, 2, 3, 2 * HOUR, 4)]
        flights.append(Record(b"ORD", b"", 5, partition=1))
        output = [
            Record(airport + bytes(8), count.to_bytes(8, "big"), time)
            for airport, count, time in results
        ]
        return totals(judge_departures(flights, output))

    def test_accepts_the_right_result(self) -> None:
        self.assertEqual(self.judge((b"LAX", 3, 3)), (0, 0))

    def test_finds_lost_flights(self) -> None:
        self.assertEqual(self.judge((b"LAX", 2, 3)), (1, 0))
        self.assertEqual(self.judge(), (3, 0))

    def test_finds_doubled_flights(self) -> None:
        self.assertEqual(self.judge((b"LAX", 5, 3)), (0, 2))
        self.assertEqual(self.judge((b"LAX", 3, 3), (b"LAX", 3, 3)), (0, 3))

    def test_finds_one_flight_in_place_of_another(self) -> None:
        self.assertEqual(self.judge((b"LAX", 3, 4)), (1, 1))

    def test_finds_a_result_for_an_open_window(self) -> None:
        self.assertEqual(self.judge((b"LAX", 3, 3), (b"ORD", 1, 5)), (0, 1))

    def test_a_repeat_of_the_flights_is_not_dropped_as_late(self) -> None:
        flights = read_flights(EXAMPLE)
        twice = list(itertools.islice(repeated_flights(flights, 1), 2 * len(flights)))
        self.assertGreaterEqual(len(expected_results(twice)), 2 * len(expected_results(flights)))


class ReportTest(unittest.TestCase):
    def report(self, verdict: Verdict) -> tuple[bool, str]:
        with contextlib.redirect_stdout(io.StringIO()) as output:
            passed = verdict.report("7 faults")
        return passed, output.getvalue().splitlines()[-1]

    def test_passes_only_with_nothing_lost_or_duplicated(self) -> None:
        clean, lost, doubled = Verdict(), Verdict(2, 0, ["a"]), Verdict(0, 3, ["b"])
        self.assertEqual(self.report(clean + clean), (True, "7 faults, 0 lost, 0 duplicated"))
        self.assertEqual(self.report(lost + clean), (False, "7 faults, 2 lost, 0 duplicated"))
        self.assertEqual(self.report(clean + doubled), (False, "7 faults, 0 lost, 3 duplicated"))
