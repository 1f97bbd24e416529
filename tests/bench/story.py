"""The scenario files that the simulator is timed on."""

import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

Step = dict[str, object]


@dataclass(frozen=True)
class Story:
    """A count by key under exactly-once, whose final table is checked."""

    records: int = 100
    partitions: int = 3
    instances: int = 3
    # In place of the crash and the rebalance.
    idle: str | None = None

    def write(self, path: Path) -> Path:
        scenario = {
            "format": 1,
            "topology": [
                {"op": "stream", "topic": "in"},
                {"op": "aggregate", "fn": "count", "store": "counts"},
                {"op": "to_stream"},
                {"op": "to", "topic": "out"},
            ],
            "config": {"processing.guarantee": "exactly_once_v2"},
            "topics": {topic: {"partitions": self.partitions} for topic in ("in", "out")},
            "instances": self.instances,
            "steps": self._steps(),
        }
        path.write_text(json.dumps(scenario))
        return path

    def _steps(self) -> list[Step]:
        keys = [f"key-{index % max(1, self.records // 5)}" for index in range(self.records)]
        records = [{"topic": "in", "key": key, "value": 1, "ts": ts} for ts, key in enumerate(keys)]
        expect: Step = {"expect": {"topic": "out", "table": Counter(keys)}}
        if self.idle:
            return [{"produce": records}, {"advance": {"by": self.idle}}, expect]
        third = self.records // 3
        return [
            {"produce": records[:third]},
            {"crash": {"instance": 0, "at": "before_commit"}},
            {"produce": records[third : 2 * third]},
            {"rebalance": {}},
            {"produce": records[2 * third :]},
            expect,
        ]
