"""A base class that runs the weir command in a folder of the test's own."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
FLIGHTS = ROOT / "examples/flights"
HELD, FAILED, WRONG_INPUT = 0, 1, 2
Status = int | tuple[int, ...]

COUNT_TOPOLOGY = [
    {"op": "stream", "topic": "in"},
    {"op": "aggregate", "fn": "count", "store": "counts"},
    {"op": "to_stream"},
    {"op": "to", "topic": "out"},
]


def produce(key: str | None, timestamp: int) -> dict[str, Any]:
    return {"produce": {"topic": "in", "key": key, "value": 1, "ts": timestamp}}


class CommandCase(unittest.TestCase):
    def setUp(self) -> None:
        directory = tempfile.TemporaryDirectory(prefix="weir-test-")
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)

    def write(self, name: str, text: str) -> str:
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return name

    def scenario(self, *steps: object, name: str = "scenario.json", **fields: object) -> str:
        content = {"format": 1, "topology": COUNT_TOPOLOGY, "steps": steps, **fields}
        return self.write(name, json.dumps(content))

    def weir(
        self, status: Status, *arguments: object, binary: str = "WEIR_BIN"
    ) -> subprocess.CompletedProcess[str]:
        """Runs the binary that the environment variable names, and checks its exit status."""
        result = subprocess.run(
            [Path(os.environ[binary]).resolve(), *map(str, arguments)],
            cwd=self.directory,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=600,
            check=False,
        )
        allowed = status if isinstance(status, tuple) else (status,)
        self.assertIn(result.returncode, allowed, result.stdout[:2000] + result.stderr)
        # A sanitizer exits with 1, which would pass for a failed property.
        self.assertNotRegex(result.stderr, r"Sanitizer|runtime error:")
        return result

    def weir_json(self, status: Status, *arguments: object, binary: str = "WEIR_BIN") -> list[Any]:
        """Adds --json, and checks that each line of standard output is one object."""
        output = self.weir(status, *arguments, "--json", binary=binary).stdout
        objects = [json.loads(line) for line in output.splitlines()]
        for each in objects:
            self.assertIsInstance(each, dict)
        return objects

    def assert_refused(self, arguments: list[object], *phrases: str) -> None:
        result = self.weir(WRONG_INPUT, *arguments)
        self.assertEqual(result.stdout, "")
        for phrase in phrases:
            self.assertIn(phrase, result.stderr)
