"""A start that would lose a store's state, and changelogs that must keep it."""

import json
import os
import subprocess

from confluent_kafka import Producer
from defaults_case import COUNT, DAY, HOUR, HOURLY_COUNT, TO_STREAM, DefaultsCase, now
from waiting import DEADLINE_SECONDS

ACCEPT = {"accept.state.loss": "counts"}


class RefusedStartTest(DefaultsCase):
    def count_two(self, node):
        self.create_topics()
        self.at = now()
        self.send("baa", timestamp=self.at)
        self.run_to_the_end(self.scenario(node, TO_STREAM))
        self.send("a", timestamp=self.at)

    def assert_refused(self, node, *phrases):
        instance = self.start(self.scenario(node, TO_STREAM))
        self.assert_fails(instance, 2, "'counts'", "accept.state.loss=counts", *phrases)
        self.assertEqual(self.values()[-1], 2)

    def assert_counts(self, node, settings, count):
        self.run_to_the_end(self.scenario(node, TO_STREAM), settings)
        self.assertEqual(self.values()[-1], count)

    def dumped(self, node, *source):
        command = [os.environ["WEIR_BIN"], "dump", *self.scenario(node, TO_STREAM), *source]
        command += ["--store", "counts", "-X", f"application.id={self.application}"]
        lines = subprocess.check_output(command, timeout=DEADLINE_SECONDS).splitlines()
        return [json.loads(line)["value"] for line in lines]

    def test_a_renamed_store_and_the_way_back(self):
        self.count_two(COUNT)
        self.assert_refused({**COUNT, "store": "totals"})
        self.assertNotIn(f"{self.application}-totals-changelog", self.cluster.partition_counts())
        self.assert_counts(COUNT, {}, 3)

    def test_a_renamed_store_once_that_is_accepted(self):
        self.count_two(COUNT)
        self.assert_counts({**COUNT, "store": "totals"}, ACCEPT, 1)

    def test_another_window(self):
        self.count_two(HOURLY_COUNT)
        daily = {**COUNT, "window": {"type": "tumbling", "size": "1d"}}
        self.assert_refused(daily)
        self.assert_counts(daily, ACCEPT, 1)
        self.send("a", timestamp=self.at)
        self.run_to_the_end(self.scenario(daily, TO_STREAM), state="another disk")
        self.assertEqual(self.values()[-1], 2)

    def test_another_type(self):
        self.count_two(COUNT)
        lists = {**COUNT, "fn": "list"}
        self.assert_refused(lists)
        self.assert_counts(lists, ACCEPT, ["a"])
        self.assertEqual(self.dumped(lists, "--brokers", self.cluster.address), [["a"]])

    def test_a_deleted_changelog_leaves_the_local_state(self):
        self.count_two(COUNT)
        self.cluster.delete_topic(self.changelog)
        self.assert_refused(COUNT, "deleted")
        self.assertEqual(self.dumped(COUNT, "--state-dir", self.directory / "state"), [2, 1])
        self.assert_counts(COUNT, ACCEPT, 1)

    def test_a_changelog_whose_head_is_deleted(self):
        self.count_two(HOURLY_COUNT)
        self.cluster.delete_before(self.changelog, self.cluster.end_offsets(self.changelog)[0])
        self.assert_refused(HOURLY_COUNT, "have been deleted")


class WindowChangelogTest(DefaultsCase):
    def setUp(self):
        super().setUp()
        self.create_topics()
        self.subject = self.scenario(HOURLY_COUNT, TO_STREAM)
        self.long_ago = (now() - 30 * DAY) // HOUR * HOUR

    def wait_for_retention(self):
        """Until the broker has deleted an old record of a topic with its default retention."""
        canary = f"canary-{self.application}"
        self.create_topic(canary, config={"retention.ms": str(7 * DAY)})
        self.input, own = canary, self.input
        self.send("x", timestamp=self.long_ago)
        self.input = own
        self.wait_until(lambda: self.cluster.start_offset(canary) == 1, "retention has run")

    def test_an_open_window_of_old_events_outlasts_retention(self):
        self.send("aaa", timestamp=self.long_ago)
        self.run_to_the_end(self.subject)
        config = self.cluster.topic_config(self.changelog)
        self.assertEqual((config["retention.ms"], config["retention.bytes"]), ("-1", "-1"))
        self.wait_for_retention()
        self.send("a", timestamp=self.long_ago)
        self.run_to_the_end(self.subject, state="another disk")
        self.assertEqual(self.values()[-1], 4)

    def test_weir_deletes_expired_windows_and_keeps_the_open_one(self):
        instance = self.start(self.subject, {"repartition.purge.interval.ms": 100})
        for hour in range(6):
            self.send("ab", timestamp=self.long_ago + hour * HOUR)
            self.wait_until_committed(self.input)
        self.wait_until(lambda: len(self.cluster.read(self.changelog)) <= 4, "the head is deleted")
        self.assertEqual(instance.terminate(), 0, instance.log())
        self.send("a", timestamp=self.long_ago + 5 * HOUR)
        self.run_to_the_end(self.subject, state="another disk")
        self.assertEqual(self.values()[-1], 2)


class OpenTransactionTest(DefaultsCase):
    def test_a_restore_that_waits_for_one_says_so_and_is_not_ready(self):
        self.create_topics()
        scenario = self.scenario(COUNT, TO_STREAM)
        self.send("a")
        self.run_to_the_end(scenario)
        settings = {"transactional.id": self.application, "transaction.timeout.ms": 600_000}
        stranger = Producer({"bootstrap.servers": self.cluster.address, **settings})
        stranger.init_transactions(DEADLINE_SECONDS)
        stranger.begin_transaction()
        stranger.produce(self.changelog, key=b"z", value=None, partition=0)
        stranger.flush(DEADLINE_SECONDS)

        self.send("a")
        instance = self.start_with_probes(scenario, state="another disk")
        instance.wait_for_log("waits for the end of an open transaction")
        self.assertIn(f"of topic '{self.changelog}', partition 0", instance.log())
        self.wait_for_readiness(instance, 503)
        stranger.abort_transaction(DEADLINE_SECONDS)
        self.wait_for_readiness(instance, 200)
        self.assertEqual(self.wait_for_values(2), [1, 2])
