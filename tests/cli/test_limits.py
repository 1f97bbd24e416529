"""Input past a limit is refused, and input below it runs, in 1.5 GB of address space."""

import gzip
import json
import os
import resource
import unittest
from unittest import mock

from command_case import COUNT_TOPOLOGY, FAILED, HELD, WRONG_INPUT, CommandCase, produce

SOURCE = {"op": "stream", "topic": "in"}
SINK = {"op": "to", "topic": "out"}
RECORDS = 500_000
FROM_FILE = {"produce_file": {"path": "records.gz", "topic": "in"}}


def fan_out(times: int) -> dict[str, object]:
    return {"op": "flat_map_values", "values": {"literal": [1] * times}}


def hopping(size: object, advance: object) -> list[object]:
    window = {"type": "hopping", "size": size, "advance": advance}
    return [SOURCE, {**COUNT_TOPOLOGY[1], "window": window}, *COUNT_TOPOLOGY[2:]]


def keys(count: int, topic: str = "in") -> dict[str, object]:
    return {
        "produce": [{"topic": topic, "key": f"k{i}", "value": 1, "ts": "2d"} for i in range(count)]
    }


class LimitCase(CommandCase):
    def setUp(self) -> None:
        super().setUp()
        before = resource.getrlimit(resource.RLIMIT_AS)
        resource.setrlimit(resource.RLIMIT_AS, (1_500_000_000, before[1]))
        self.addCleanup(resource.setrlimit, resource.RLIMIT_AS, before)

    def records(self, line: str, count: int) -> None:
        with gzip.open(self.directory / "records.gz", "wt", compresslevel=1) as file:
            for number in range(count):
                file.write(line.replace("#", str(number)) + "\n")

    def refused(self, phrase: str, *steps: object, **fields: object) -> None:
        result = self.weir(WRONG_INPUT, "replay", self.scenario(*steps, name="s.json", **fields))
        self.assertIn(phrase, result.stderr)


class PastALimit(LimitCase):
    def test_records_wherever_they_are(self) -> None:
        limit = f"limit of {RECORDS} records"
        self.records('{"key": "k", "value": 1}', RECORDS // 2 + 1)
        self.refused(limit, FROM_FILE, FROM_FILE)
        for field in ["records_file", "table_file"]:
            self.refused(limit, FROM_FILE, {"expect": {"topic": "out", field: "records.gz"}})
        self.refused(limit, {"produce": [{"topic": "in"}] * (RECORDS + 1)})
        self.records('{"store": "counts", "partition": 0, "key": "AA==", "ts": 0}', RECORDS + 1)
        self.refused(limit, state="records.gz")

    def test_the_bytes_of_records(self) -> None:
        self.records(json.dumps({"value": "x" * 2**19}), 257)
        self.refused("limit of 128 MiB", FROM_FILE)

    def test_the_values_in_a_line(self) -> None:
        self.records('{"value": [' + "{}," * 5_000_000 + "0]}", 1)
        self.refused("limit of 500000 JSON values", FROM_FILE)

    def test_windows_for_each_record(self) -> None:
        self.refused("86400000 windows, more than the limit of 100000", topology=hopping("1d", 1))

    def test_records_times_windows(self) -> None:
        self.refused("limit of 1200 MiB", keys(1000), topology=hopping("1d", "1s"))

    def test_a_chain_of_flat_maps_even_if_errors_are_skipped(self) -> None:
        chain = [SOURCE, *[fan_out(100)] * 6]
        config = {"processing.exception.handler": "skip"}
        self.refused("limit of 1200 MiB", keys(1), topology=[*chain, SINK], config=config)
        nothing = {"op": "filter", "where": False}
        self.refused("limit of 10000000 visits", keys(1), topology=[*chain, nothing, SINK])

    def test_a_stream_join_of_one_key(self) -> None:
        join = {"op": "join", "with": "other", "window": {"before": "1h"}}
        topology = [{"op": "stream", "topic": "other", "id": "other"}, SOURCE, join, SINK]
        records = [{"topic": topic, "key": "k", "value": 1} for topic in ["in", "other"]]
        self.refused("limit of 1200 MiB", {"produce": records * 10_000}, topology=topology)

    def test_a_value_that_doubles(self) -> None:
        double = {"op": "map_values", "value": {"concat": ["$value", "$value"]}}
        self.refused("limit of 32 MiB", keys(1), topology=[SOURCE, *[double] * 60, SINK])

    def test_a_factor_raises_the_limits(self) -> None:
        self.records('{"value": [' + "0," * 500_000 + "0]}", 1)
        self.refused("limit of 500000 JSON values", FROM_FILE)
        with mock.patch.dict(os.environ, WEIR_LIMIT_FACTOR="2"):
            self.weir(HELD, "replay", "s.json")


class BelowTheLimits(LimitCase):
    def test_the_most_records_each_with_a_row_of_its_own(self) -> None:
        self.records('{"key": "k#", "value": 1, "ts": #}', RECORDS)
        self.weir(HELD, "replay", self.scenario(FROM_FILE))

    def test_the_most_windows_for_a_record(self) -> None:
        self.weir(HELD, "replay", self.scenario(keys(1), topology=hopping("100s", 1)))


class Livelock(LimitCase):
    def outputs(self, *steps: object, **fields: object) -> int:
        name = self.scenario(*steps, name="s.json", **fields)
        [result] = self.weir_json(HELD, "replay", name)
        return len(result["outputs"]["out"])

    def test_many_windows_are_none(self) -> None:
        self.assertEqual(self.outputs(keys(200), topology=hopping("1d", "1m")), 200 * 1440)

    def test_a_large_fan_out_is_none(self) -> None:
        topology = [SOURCE, fan_out(800), {"op": "repartition"}, fan_out(800), SINK]
        self.weir(HELD, "replay", self.scenario(keys(1), topology=topology))

    def test_a_foreign_key_with_many_rows_is_none(self) -> None:
        join = {"op": "join", "with": "right", "on": "k"}
        right = {"op": "table", "topic": "right", "id": "right"}
        topology = [right, {"op": "table", "topic": "in"}, join, *COUNT_TOPOLOGY[2:]]
        updates = {"produce": [{"topic": "right", "key": "k", "value": n} for n in range(400)]}
        config = {"statestore.cache.max.bytes": 0}
        self.weir(
            HELD, "replay", self.scenario(keys(900), updates, topology=topology, config=config)
        )

    def test_a_cycle_is_one_whatever_else_it_feeds(self) -> None:
        back = {"op": "to", "topic": "in", "from": "source"}
        source = {**SOURCE, "id": "source"}
        for rest in [[], [fan_out(5000), SINK]]:
            name = self.scenario(produce("a", 0), topology=[source, *rest, back])
            self.assertIn("feed its own input", self.weir(FAILED, "replay", name).stdout)


if __name__ == "__main__":
    unittest.main()
