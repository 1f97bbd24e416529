"""A base class that gives each test an application of its own, and ends its processes."""

import tempfile
import unittest
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from instance import Instance, Settings


class RunCase(unittest.TestCase):
    # The shortest session that brokers allow, for the tests that wait one out.
    base_settings: ClassVar[Settings] = {"session.timeout.ms": 6000}

    def setUp(self) -> None:
        directory = tempfile.TemporaryDirectory(prefix="weir-test-")
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)
        self.application = f"test-{uuid.uuid4().hex[:12]}"
        self.instances: list[Instance] = []

    def start_on(
        self, brokers: str, subject: Sequence[str], settings: Settings, state: str = "state"
    ) -> Instance:
        defaults = {
            **self.base_settings,
            "application.id": self.application,
            "state.dir": self.directory / state,
        }
        log = self.directory / f"instance-{len(self.instances)}.log"
        instance = Instance(subject, brokers, {**defaults, **settings}, log)
        self.addCleanup(instance.close)
        self.instances.append(instance)
        return instance

    def assert_fails(self, instance: Instance, status: int, *phrases: str) -> None:
        self.assertEqual(instance.exit_status(), status, instance.log())
        # The command's last word has no time before it, unlike the lines of the log.
        _, _, error = ("\n" + instance.log()).partition("\nerror: ")
        for phrase in phrases:
            self.assertIn(phrase, error, instance.log())
