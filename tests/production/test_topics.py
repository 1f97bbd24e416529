"""The topics that `weir run` creates, and what it says about those it finds."""

from broker_case import InlineCase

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
PINNED = {"retention.ms": "-1", "retention.bytes": "-1", "message.timestamp.type": "CreateTime"}


class InternalTopicsTest(InlineCase):
    def test_names_partitions_and_configs(self) -> None:
        self.create_topics(partitions=3)
        scenario = self.scenario({**COUNT, "by": "$value"}, TO_STREAM, HOURLY_COUNT, TO_STREAM)
        settings = {"topic.retention.ms": HOUR, "topic.retention.bytes": 1}
        self.start(scenario, settings).wait_for_log("is running")

        expected = {
            "totals-repartition": (3, {**PINNED, "cleanup.policy": "delete"}),
            "totals-changelog": (3, {**PINNED, "cleanup.policy": "compact"}),
            "hourly-changelog": (3, {**PINNED, "cleanup.policy": "compact,delete"}),
            "weir-plan": (1, {"cleanup.policy": "compact"}),
            "weir-reports": (1, {"cleanup.policy": "compact,delete"}),
            "weir-advances": (1, {"cleanup.policy": "compact"}),
            "weir-offsets": (1, {"cleanup.policy": "compact"}),
            "weir-manifest": (1, {"cleanup.policy": "compact"}),
        }
        self.assertEqual(
            self.internal_topics(), {name: partitions for name, (partitions, _) in expected.items()}
        )
        for name, (_, wanted) in expected.items():
            with self.subTest(name):
                config = self.cluster.topic_config(f"{self.application}-{name}")
                self.assertEqual({key: config[key] for key in wanted}, wanted)

    def test_a_changelog_with_the_wrong_partition_count_is_refused(self) -> None:
        self.create_topics(partitions=3)
        changelog = f"{self.application}-totals-changelog"
        self.create_topic(changelog, 2, {"cleanup.policy": "compact"})
        instance = self.start(self.scenario(COUNT, TO_STREAM))
        self.assert_fails(instance, 2, f"'{changelog}' has 2 partitions", "needs 3")
        self.assertEqual(self.internal_topics(), {"totals-changelog": 2})

    def test_a_window_changelog_stops_being_deleted_by_brokers(self) -> None:
        self.create_topics()
        changelog = f"{self.application}-hourly-changelog"
        others = {"cleanup.policy": "compact,delete", "segment.bytes": "2097152"}
        retention = {"retention.ms": str(2 * DAY), "retention.bytes": "1000000000"}
        self.create_topic(changelog, 1, {**others, **retention})
        self.start(self.scenario(HOURLY_COUNT, TO_STREAM)).wait_for_log("it is now set to")
        wanted = {**others, **PINNED}
        self.wait_until(
            lambda: wanted.items() <= self.cluster.topic_config(changelog).items(),
            f"the changelog has {wanted}",
        )

    def test_a_setting_that_would_lose_data_is_refused_with_the_command(self) -> None:
        self.create_topics()
        scenario = self.scenario({**COUNT, "by": "$value"}, TO_STREAM)
        compact = {"cleanup.policy": "compact"}
        for name, config, cure in [
            ("totals-repartition", {"retention.ms": str(7 * DAY)}, "retention.ms=-1"),
            ("totals-repartition", {"retention.bytes": "1000"}, "retention.bytes=-1"),
            ("totals-repartition", compact, "cleanup.policy=delete"),
            ("totals-changelog", {"retention.ms": str(7 * DAY)}, "cleanup.policy=compact"),
            ("totals-changelog", {**compact, "message.timestamp.type": "LogAppendTime"}, "Create"),
            ("weir-advances", {"retention.ms": str(7 * DAY)}, "cleanup.policy=compact"),
        ]:
            with self.subTest(name, config=config):
                topic = f"{self.application}-{name}"
                self.cluster.delete_topic(topic)
                self.create_topic(topic, 1, config)
                self.assert_fails(self.start(scenario), 2, f"--alter --topic {topic}", cure)
                self.cluster.delete_topic(topic)

    def test_the_heartbeat_interval_is_passed_on(self) -> None:
        self.create_topics()
        settings = {"heartbeat.interval.ms": 123, "consumer.debug": "conf"}
        instance = self.start(self.scenario(), settings)
        instance.wait_for_log("is running")
        self.assertIn("heartbeat.interval.ms = 123", instance.log())

    def test_a_missing_input_is_named_and_not_created(self) -> None:
        self.create_topic(self.output)
        self.assert_refused_without("input", self.input)

    def test_a_missing_output_is_named_and_not_created(self) -> None:
        self.create_topic(self.input)
        self.assert_refused_without("output", self.output)

    def internal_topics(self) -> dict[str, int]:
        prefix = f"{self.application}-"
        return {
            name.removeprefix(prefix): partitions
            for name, partitions in self.cluster.partition_counts().items()
            if name.startswith(prefix)
        }

    def assert_refused_without(self, role: str, topic: str) -> None:
        instance = self.start(self.scenario(COUNT, TO_STREAM))
        self.assert_fails(instance, 2, f"{role} topic '{topic}' does not exist")
        # The controller works in order, so a creation that Weir caused would show before this one.
        self.create_topic(f"later-{self.application}")
        self.assertNotIn(topic, self.cluster.partition_counts())
        self.assertEqual(self.internal_topics(), {})
