"""Real flights through hourly-departures, exactly once, across three SIGKILLs.

WEIR_TEST_FLIGHTS names a larger .jsonl or .jsonl.gz file to use in place of the example's.
"""

import gzip
import json
import os
import shutil
import unittest
from pathlib import Path

from broker_case import BrokerCase
from cluster import Record
from departures_model import Result, final_results
from instance import Instance, Settings, holding_work

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/flights/flights.jsonl"
INPUT = "flights"
OUTPUT = "hourly-departures"
KILLS = 3
KILL_THAT_LOSES_THE_DISK = 2


def read_flights(path: Path) -> list[Record]:
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return [
        Record(flight["key"].encode(), json.dumps(flight["value"]).encode(), flight["ts"])
        for flight in map(json.loads, data.splitlines())
    ]


def expected_results(flights: list[Record]) -> list[Result]:
    return final_results(((flight.key or b"").decode(), flight.timestamp) for flight in flights)


def decode_key(record: Record) -> tuple[str, int]:
    """The airport, and the start of the window."""
    assert record.key is not None
    return record.key[:-8].decode(), int.from_bytes(record.key[-8:], "big")


def decode(record: Record) -> Result:
    assert record.value is not None
    airport, start = decode_key(record)
    return Result(start, airport, int.from_bytes(record.value, "big"), record.timestamp)


class ModelTest(unittest.TestCase):
    def test_gives_the_known_figures_for_the_example(self) -> None:
        results = expected_results(read_flights(EXAMPLE))
        self.assertEqual((len(results), sum(result.flights for result in results)), (685, 1968))


class FlightsTest(BrokerCase):
    def test_kills_change_no_result(self) -> None:
        flights = read_flights(Path(os.environ.get("WEIR_TEST_FLIGHTS", EXAMPLE)))
        self.create_topic(INPUT)
        self.create_topic(OUTPUT)
        size = len(flights) // (2 * KILLS + 1) + 1
        slices = (flights[start : start + size] for start in range(0, len(flights), size))

        self.process_and_commit(next(slices))
        for kill in range(1, KILLS + 1):
            self.kill_while_processing(next(slices))
            if kill == KILL_THAT_LOSES_THE_DISK:
                shutil.rmtree(self.directory / "state")
            successor = self.process_and_commit(next(slices))
            if kill == KILL_THAT_LOSES_THE_DISK:
                self.assertRegex(successor.log(), r"after restoring [1-9]\d* records")

        results = [decode(record) for record in self.cluster.read(OUTPUT)]
        windows = {(result.window_start, result.airport) for result in results}
        total = sum(result.flights for result in results)
        print(
            f"{len(flights)} flights: {len(results)} results, {len(windows)} windows, sum {total}"
        )
        expected = expected_results(flights)
        # One at a time, since a diff of two long lists takes minutes.
        for index, (result, wanted) in enumerate(zip(results, expected, strict=False)):
            self.assertEqual(result, wanted, f"result {index}")
        self.assertEqual(len(results), len(expected))

    def start_departures(self, settings: Settings) -> Instance:
        return self.start(["--topology", "hourly-departures"], settings)

    def process_and_commit(self, flights: list[Record]) -> Instance:
        instance = self.start_departures({})
        self.cluster.produce(INPUT, flights)
        self.wait_until_committed(INPUT)
        self.assertEqual(instance.terminate(), 0, instance.log())
        self.wait_until(
            lambda: not self.cluster.has_open_transaction(OUTPUT), "the last commit shows"
        )
        return instance

    def kill_while_processing(self, flights: list[Record]) -> None:
        offsets = self.cluster.committed_offsets(INPUT)
        aborted_earlier = self.count_hidden_results()
        instance = self.start_departures(holding_work())
        self.cluster.produce(INPUT, flights)
        self.wait_until(lambda: self.cluster.has_open_transaction(OUTPUT), "results are written")
        instance.kill()

        uncommitted = self.count_hidden_results() - aborted_earlier
        print(f"killed at committed offset {offsets[0]}, with {uncommitted} results uncommitted")
        self.assertGreater(uncommitted, 0)
        self.assertEqual(self.cluster.committed_offsets(INPUT), offsets)

    def count_hidden_results(self) -> int:
        return len(self.cluster.read(OUTPUT, "read_uncommitted")) - len(self.cluster.read(OUTPUT))
