"""Today's build takes over an application that a release left with its work half done."""

import json
import os
import re
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import stories
from instance import Instance
from releases import REBUILT, RELEASES
from snapshot import APPLICATION, PREFIX, RESULTS_TOPIC, PinnedCluster, load_state, read_lines
from waiting import wait_until
from web import free_address, get


class StateTest(unittest.TestCase):
    maxDiff = None

    def load(self, release):
        directory = tempfile.TemporaryDirectory(prefix="weir-test-")
        self.addCleanup(directory.cleanup)
        self.state = Path(directory.name) / "state"
        self.cluster = PinnedCluster()
        self.addCleanup(self.cluster.close)
        # Checked first, so that the test never deletes what it did not create.
        self.assertEqual(self.cluster.topics(), {})
        self.addCleanup(self.cluster.delete_topics)
        return self.cluster.load(release)

    def carry_on(self, expected, with_state_dir=True):
        """Checks the results, and returns the stores that took records from their changelogs."""
        last_plan = self.plan_version()
        plans = len(self.cluster.read(f"{PREFIX}weir-plan"))
        http = free_address()
        instance = Instance(
            ["--topology", "every-store", "--http", http],
            self.cluster.address,
            {"application.id": APPLICATION, "commit.interval.ms": 100}
            | ({"state.dir": self.state} if with_state_dir else {}),
            self.state.with_name("log"),
        )
        self.addCleanup(instance.close)
        wait_until(
            lambda: not instance.running() or self.cluster.unread_topics() == set(),
            "all input is committed",
        )
        _, metrics = get(http, "/metrics")
        self.assertEqual(instance.terminate(), 0, instance.log())
        wait_until(lambda: not self.cluster.has_open_transaction(RESULTS_TOPIC), "commits show")

        results = [(r.key.decode(), r.value.decode()) for r in self.cluster.read(RESULTS_TOPIC)]
        self.assertEqual(stories.by_story(results), expected, instance.log())
        # A control record that cannot be read is skipped with this warning.
        self.assertNotIn("which Weir did not write", instance.log())
        self.assertEqual(self.plan_version(plans), last_plan + 1)
        return set(
            re.findall(r'^weir_restored_records_total.*store="(.+?)".* [1-9]\d*$', metrics, re.M)
        )

    def plan_version(self, index=-1):
        return json.loads(self.cluster.read(f"{PREFIX}weir-plan")[index].value)["version"]

    def test_carries_on_from_the_state_directory(self):
        for release in RELEASES:
            with self.subTest(release.name):
                ids = self.load(release)
                load_state(release, self.state, ids)
                # The global store's rows are now on the disk alone.
                (end,) = self.cluster.end_offsets(f"{PREFIX}names")
                self.cluster.delete_before(f"{PREFIX}names", end)
                self.assertEqual(self.carry_on(stories.RESULTS), REBUILT[release.name])
            self.doCleanups()

    def test_carries_on_from_the_default_place_of_the_first_release(self):
        release = RELEASES[0]
        ids = self.load(release)
        tmp = self.state.with_name("tmp")
        load_state(release, tmp / "weir", ids)
        (end,) = self.cluster.end_offsets(f"{PREFIX}names")
        self.cluster.delete_before(f"{PREFIX}names", end)
        with mock.patch.dict(os.environ, TMPDIR=str(tmp), XDG_STATE_HOME=str(self.state)):
            rebuilt = self.carry_on(stories.RESULTS, with_state_dir=False)
        self.assertEqual(rebuilt, REBUILT[release.name])
        self.assertEqual(list((tmp / "weir").iterdir()), [])

    def test_carries_on_from_the_changelogs(self):
        for release in RELEASES:
            with self.subTest(release.name):
                self.load(release)
                logged = {
                    topic["name"].removeprefix(PREFIX).removesuffix("-changelog")
                    for topic in read_lines(release / "topics.jsonl")
                    if topic["name"].endswith("-changelog")
                }
                self.assertEqual(self.carry_on(stories.RESULTS_WITHOUT_DISK), logged)
            self.doCleanups()
