"""The topics that `weir run` creates, and what it says about those it finds."""

import time

from broker_case import InlineCase
from cluster import Record

HOUR = 3_600_000
DAY = 24 * HOUR
HOURLY_COUNT = {
    "op": "aggregate",
    "fn": "count",
    "store": "hourly",
    "window": {"type": "tumbling", "size": "1h", "grace": "30m"},
}
COUNT = {"op": "aggregate", "fn": "count", "store": "totals"}
TO_STREAM = {"op": "to_stream"}
RETENTION_WARNING = "older than its retention"


class InternalTopicsTest(InlineCase):
    def test_names_partitions_and_configs(self) -> None:
        self.create_topics(partitions=3)
        scenario = self.scenario({**COUNT, "by": "$value"}, TO_STREAM, HOURLY_COUNT, TO_STREAM)
        self.start(scenario).wait_for_log("is running")

        window_retention = str(HOUR + HOUR // 2 + DAY)
        expected = {
            "totals-repartition": (3, {"cleanup.policy": "delete", "retention.ms": "-1"}),
            "totals-changelog": (3, {"cleanup.policy": "compact"}),
            "hourly-changelog": (
                3,
                {"cleanup.policy": "compact,delete", "retention.ms": window_retention},
            ),
            "weir-plan": (1, {"cleanup.policy": "compact"}),
            "weir-reports": (1, {"cleanup.policy": "compact,delete"}),
            "weir-advances": (1, {"cleanup.policy": "compact"}),
        }
        self.assertEqual(
            self.internal_topics(), {name: partitions for name, (partitions, _) in expected.items()}
        )
        for name, (_, wanted) in expected.items():
            with self.subTest(name):
                config = self.cluster.topic_config(f"{self.application}-{name}")
                self.assertEqual({key: config[key] for key in wanted}, wanted)
                self.assertEqual(config["message.timestamp.type"], "CreateTime")

    def test_a_changelog_with_the_wrong_partition_count_is_refused(self) -> None:
        self.create_topics(partitions=3)
        changelog = f"{self.application}-totals-changelog"
        self.create_topic(changelog, 2, {"cleanup.policy": "compact"})
        instance = self.start(self.scenario(COUNT, TO_STREAM))
        self.assert_fails(instance, 2, f"'{changelog}' has 2 partitions", "needs 3")
        self.assertEqual(self.internal_topics(), {"totals-changelog": 2})

    def test_a_changelog_that_is_shorter_than_its_stores_retention_is_lengthened(self) -> None:
        self.assert_retention_becomes(HOUR, HOUR + HOUR // 2 + DAY, HOURLY_COUNT)

    def test_a_changelog_that_is_long_enough_is_left_alone(self) -> None:
        self.assert_retention_becomes(2 * HOUR, 2 * HOUR, HOURLY_COUNT)

    def test_a_joined_tables_changelog_stops_being_deleted_by_time(self) -> None:
        self.assert_retention_becomes(
            7 * DAY,
            -1,
            {"op": "filter", "where": True, "id": "in"},
            {**HOURLY_COUNT, "store": "other", "id": "other"},
            {**HOURLY_COUNT, "from": "in"},
            {"op": "join", "with": "other"},
        )

    def test_a_missing_input_is_named_and_not_created(self) -> None:
        self.create_topic(self.output)
        self.assert_refused_without("input", self.input)

    def test_a_missing_output_is_named_and_not_created(self) -> None:
        self.create_topic(self.input)
        self.assert_refused_without("output", self.output)

    def test_records_older_than_a_changelogs_retention_cause_one_warning(self) -> None:
        log = self.log_after_counting(age=3 * DAY, additional_retention=DAY)
        self.assertEqual(log.count(RETENTION_WARNING), 1, log)
        self.assertIn(f"warning: changelog '{self.application}-hourly-changelog'", log)
        self.assertIn("windowstore.changelog.additional.retention.ms", log)

    def test_recent_records_cause_no_warning(self) -> None:
        log = self.log_after_counting(age=HOUR, additional_retention=DAY)
        self.assertNotIn(RETENTION_WARNING, log)

    def test_old_records_cause_no_warning_if_the_changelog_keeps_all(self) -> None:
        log = self.log_after_counting(age=3 * DAY, additional_retention=-1)
        self.assertNotIn(RETENTION_WARNING, log)

    def internal_topics(self) -> dict[str, int]:
        prefix = f"{self.application}-"
        return {
            name.removeprefix(prefix): partitions
            for name, partitions in self.cluster.partition_counts().items()
            if name.startswith(prefix)
        }

    def assert_retention_becomes(self, before: int, after: int, *nodes: object) -> None:
        self.create_topics()
        changelog = f"{self.application}-hourly-changelog"
        others = {"cleanup.policy": "compact,delete", "segment.bytes": "2097152"}
        self.create_topic(changelog, 1, {**others, "retention.ms": str(before)})
        instance = self.start(self.scenario(*nodes, TO_STREAM))
        instance.wait_for_log("is running")
        self.assertEqual("it is now set to" in instance.log(), before != after, instance.log())
        wanted = {**others, "retention.ms": str(after)}
        self.wait_until(
            lambda: wanted.items() <= self.cluster.topic_config(changelog).items(),
            f"the changelog has {wanted}",
        )

    def assert_refused_without(self, role: str, topic: str) -> None:
        instance = self.start(self.scenario(COUNT, TO_STREAM))
        self.assert_fails(instance, 2, f"{role} topic '{topic}' does not exist")
        # The controller works in order, so a creation that Weir caused would show before this one.
        self.create_topic(f"later-{self.application}")
        self.assertNotIn(topic, self.cluster.partition_counts())
        self.assertEqual(self.internal_topics(), {})

    def log_after_counting(self, age: int, additional_retention: int) -> str:
        self.create_topics()
        timestamp = int(time.time() * 1000) - age
        self.cluster.produce(self.input, [Record(key, b"1", timestamp) for key in (b"a", b"b")])
        instance = self.start(
            self.scenario(HOURLY_COUNT, TO_STREAM),
            {"windowstore.changelog.additional.retention.ms": additional_retention},
        )
        self.wait_until_committed(self.input)
        self.assertEqual(instance.terminate(), 0, instance.log())
        return instance.log()
