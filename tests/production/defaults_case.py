"""A base class for what must hold with no setting at all, whatever is done to the cluster."""

import json
import re
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import ClassVar

from broker_case import InlineCase
from cluster import Record
from instance import Instance, Settings
from web import get

HOUR = 3_600_000
DAY = 24 * HOUR
TO_STREAM = {"op": "to_stream"}
COUNT = {"op": "aggregate", "fn": "count", "store": "counts"}
HOURLY_COUNT = {**COUNT, "window": {"type": "tumbling", "size": "1h"}}


def now() -> int:
    return int(time.time() * 1000)


class DefaultsCase(InlineCase):
    base_settings: ClassVar[Settings] = {}

    def setUp(self) -> None:
        super().setUp()
        self.changelog = f"{self.application}-counts-changelog"
        # How often each key has been sent.
        self.sent: Counter[str] = Counter()

    def send(self, keys: Iterable[str], partition: int = 0, timestamp: int | None = None) -> None:
        """Each key is its record's value too."""
        keys = list(keys)
        self.sent.update(keys)
        at = now() if timestamp is None else timestamp
        records = [Record(key.encode(), json.dumps(key).encode(), at, partition) for key in keys]
        self.cluster.produce(self.input, records)

    def values(self) -> list[object]:
        return [json.loads(record.value or b"null") for record in self.cluster.read(self.output)]

    def last_counts(self) -> dict[str, object]:
        records = self.cluster.read(self.output)
        return {(each.key or b"").decode(): json.loads(each.value or b"null") for each in records}

    def wait_for_values(self, count: int) -> list[object]:
        self.wait_until(lambda: len(self.values()) >= count, f"there are {count} results")
        return self.values()

    def run_to_the_end(
        self, subject: Sequence[str], settings: Settings | None = None, state: str = "state"
    ) -> str:
        """Returns the log."""
        instance = self.start(subject, settings, state)
        instance.wait_for_log("is running")
        self.wait_until_committed(self.input)
        self.assertEqual(instance.terminate(), 0, instance.log())
        return instance.log()

    def start_with_probes(self, subject: Sequence[str], state: str = "state") -> Instance:
        instance = self.start([*subject, "--http", "127.0.0.1:0"], state=state)
        instance.wait_for_log("serving http://")
        return instance

    def wait_for_readiness(self, instance: Instance, status: int) -> None:
        address = re.findall(r"serving http://(\S+)", instance.log())[0]
        self.wait_until(lambda: get(address, "/health/ready")[0] == status, f"it says {status}")
