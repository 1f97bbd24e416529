"""Compares what Weir wrote with what its input calls for. It shares no code with the engine."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from cluster import Record
from departures_model import Result
from test_flights import decode, expected_results


@dataclass
class Verdict:
    lost: int = 0
    duplicated: int = 0
    # A line for each key that is wrong.
    findings: list[str] = field(default_factory=list)

    def add(self, subject: str, lost: int, duplicated: int) -> None:
        if lost or duplicated:
            self.lost += lost
            self.duplicated += duplicated
            self.findings.append(f"{subject}: {lost} lost, {duplicated} duplicated")

    def __add__(self, other: "Verdict") -> "Verdict":
        return Verdict(
            self.lost + other.lost,
            self.duplicated + other.duplicated,
            self.findings + other.findings,
        )

    def report(self, heading: str) -> bool:
        """Prints the first findings and then the totals. True if nothing is wrong."""
        for finding in self.findings[:10]:
            print(f"  {finding}")
        print(f"{heading}, {self.lost} lost, {self.duplicated} duplicated")
        return not self.lost and not self.duplicated


def judge_counts(totals: Counter[bytes], written: Iterable[tuple[bytes, int]]) -> Verdict:
    """A key that came n times must have the counts 1 to n, in that order."""
    counts = defaultdict(list)
    for key, count in written:
        counts[key].append(count)
    verdict = Verdict()
    for key in sorted(totals.keys() | counts.keys()):
        wanted, got = list(range(1, totals[key] + 1)), counts.get(key, [])
        if got == wanted:
            continue
        lost = (Counter(wanted) - Counter(got)).total()
        duplicated = (Counter(got) - Counter(wanted)).total()
        if not lost and not duplicated:
            # A count out of its place is missing there, and too many where it is.
            lost = duplicated = sum(a != b for a, b in zip(got, wanted, strict=True))
        verdict.add(f"{key.decode(errors='replace')}, which came {totals[key]}x", lost, duplicated)
    return verdict


def judge_words(lines: Iterable[Record], output: Iterable[Record]) -> Verdict:
    words = (
        word for line in lines for word in re.findall(rb"[a-z0-9]+", (line.value or b"").lower())
    )
    counts = ((each.key or b"", int.from_bytes(each.value or b"", "big")) for each in output)
    return judge_counts(Counter(words), counts)


def judge_copies(records: Iterable[Record], output: Iterable[Record]) -> Verdict:
    """For records with keys of their own, each of which must come out once."""
    keys = Counter(each.key or b"" for each in records)
    return judge_counts(keys, ((each.key or b"", 1) for each in output))


def judge_departures(flights: Sequence[Record], output: Iterable[Record]) -> Verdict:
    """Each closed window must have one result, with its count and its time. Counts in flights."""
    wanted: dict[tuple[str, int], Result] = {}
    # Each partition has a stream time of its own.
    for partition in {flight.partition for flight in flights}:
        for result in expected_results([each for each in flights if each.partition == partition]):
            wanted[result.airport, result.window_start] = result
    written = defaultdict(list)
    for result in map(decode, output):
        written[result.airport, result.window_start].append(result)

    verdict = Verdict()
    for window in sorted(wanted.keys() | written.keys()):
        right, got = [wanted[window]] if window in wanted else [], written.get(window, [])
        if got == right:
            continue
        surplus = sum(each.flights for each in got[:1]) - sum(each.flights for each in right)
        lost = max(-surplus, 0)
        duplicated = max(surplus, 0) + sum(each.flights for each in got[1:])
        if not lost and not duplicated:
            # The right count with the wrong time has one flight in place of another.
            lost = duplicated = 1
        verdict.add(f"{window[0]} at {window[1]}", lost, duplicated)
    return verdict
