"""Weir takes over from Kafka Streams in mid-stream, and ends as an unbroken Java run does."""

import json
import tempfile
import uuid
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

from instance import Instance, Settings
from java import GroupTool, StreamsApplication
from run_case import RunCase
from shop import INPUTS, OUTPUTS, PARTITIONS, ROUNDS, Results, Round, Shop
from waiting import wait_until

EXACTLY_ONCE = {"processing.guarantee": "exactly_once_v2"}
AT_LEAST_ONCE = {"processing.guarantee": "at_least_once", "commit.interval.ms": 100}
# Java does the rounds before this one, but leaves its last unread in the repartition topic.
HAND_OVER = 6


def start_java(
    shop: Shop, settings: Settings, directory: Path, cleanups: ExitStack
) -> StreamsApplication:
    defaults = {
        "application.id": shop.application,
        "bootstrap.servers": shop.cluster.address,
        "state.dir": directory / "java",
        # After a clean stop, Java stays in the group for this long.
        "session.timeout.ms": 6000,
        "heartbeat.interval.ms": 500,
        # Otherwise the wall clock decides whether an outer join's last results are sent.
        "__emit.interval.ms.kstreams.outer.join.spurious.results.fix__": 0,
    }
    java = StreamsApplication(shop.scenario, {**defaults, **settings}, directory / "java.log")
    cleanups.callback(java.close)
    java.wait_for_log("state RUNNING")
    return java


def wait_on(
    runner: Instance | StreamsApplication, condition: Callable[[], bool], what: str
) -> None:
    try:
        wait_until(condition, what)
    except AssertionError as error:
        raise AssertionError(f"{error}\n{runner.log()}") from None


def feed(shop: Shop, runner: Instance | StreamsApplication, rounds: Sequence[Round]) -> None:
    for records in rounds:
        shop.write(records)
        wait_on(runner, shop.has_committed_inputs, "the round is committed")


def unbroken_java_results() -> Results:
    with ExitStack() as cleanups:
        directory = Path(cleanups.enter_context(tempfile.TemporaryDirectory(prefix="weir-test-")))
        shop = Shop(f"test-{uuid.uuid4().hex[:12]}", directory, cleanups)
        java = start_java(shop, EXACTLY_ONCE, directory, cleanups)
        feed(shop, java, ROUNDS)
        wait_on(java, shop.has_counted_views, "every view is counted")
        java.stop()
        shop.wait_until_transactions_have_ended()
        return shop.results()


class TakeoverTest(RunCase):
    @classmethod
    def setUpClass(cls) -> None:
        StreamsApplication.build()
        cls.expected = unbroken_java_results()

    def setUp(self) -> None:
        super().setUp()
        self.cleanups = ExitStack()
        self.addCleanup(self.cleanups.close)
        self.shop = Shop(self.application, self.directory, self.cleanups)

    def test_exactly_once(self) -> None:
        java = self.run_java(EXACTLY_ONCE)
        self.stop_in_mid_stream(java)
        javas_topics = self.shop.internal_topics("")
        weir = self.take_over(EXACTLY_ONCE)
        self.wait_until_caught_up(weir)

        (repartition,) = self.shop.internal_topics("-repartition")
        read_topics = [repartition, *map(self.shop.topics.get, INPUTS)]
        lags = GroupTool(self.shop.cluster.address, self.application).lags()
        self.assertEqual(lags, dict.fromkeys(read_topics, [0] * PARTITIONS))

        self.assert_as_unbroken(self.finish(weir))
        added = set(self.shop.internal_topics("")) - set(javas_topics)
        names = ("advances", "manifest", "offsets", "plan", "reports")
        controls = {f"{self.application}-weir-{name}" for name in names}
        self.assertEqual(added, controls)

    def test_at_least_once_after_a_start_that_came_too_early(self) -> None:
        java = self.run_java(AT_LEAST_ONCE)
        early = self.start_weir(AT_LEAST_ONCE)
        self.assert_fails(early, 1, self.application, "Inconsistent group protocol")
        self.assertNotIn("is running", early.log())

        self.stop_in_mid_stream(java)
        self.assert_as_unbroken(self.finish(self.take_over(AT_LEAST_ONCE)))

    def test_every_output_needs_the_changelogs(self) -> None:
        self.stop_in_mid_stream(self.run_java(EXACTLY_ONCE))
        stores = []
        for topic in self.shop.internal_topics("-changelog"):
            self.shop.cluster.delete_topic(topic)
            stores.append(topic.removeprefix(f"{self.application}-").removesuffix("-changelog"))
        self.assert_fails(self.start_weir(EXACTLY_ONCE), 2, "would start empty", *stores)

        accepting = {**EXACTLY_ONCE, "accept.state.loss": ",".join(stores)}
        results = self.finish(self.take_over(accepting))
        for name in OUTPUTS:
            self.assertTrue(self.expected[name] - results[name], f"nothing is missing from {name}")

    def test_the_input_has_what_it_should(self) -> None:
        views = sum(len(each["views"]) for each in ROUNDS)
        self.assertEqual(sum(int(each.value) for each in self.expected["page-counts"]), views)
        on_time = sum(int(each.value) for each in self.expected["visits"])
        self.assertTrue(views / 2 < on_time < views - PARTITIONS * len(ROUNDS), (on_time, views))

        def writer(value: str | None) -> str | None:
            return value and ("java" if int(value.split("-")[1]) < HAND_OVER else "weir")

        pairs = {
            tuple(map(writer, json.loads(each.value))) for each in self.expected["settlements"]
        }
        sides = ("java", "weir", None)
        self.assertEqual(pairs, {(a, b) for a in sides for b in sides if a or b})

    def run_java(self, settings: Settings) -> StreamsApplication:
        java = start_java(self.shop, settings, self.directory, self.cleanups)
        feed(self.shop, java, ROUNDS[: HAND_OVER - 1])
        wait_on(java, self.shop.has_counted_views, "every view is counted")
        return java

    def stop_in_mid_stream(self, java: StreamsApplication) -> None:
        counted = self.shop.views_counted()
        java.stop_reading_repartitions()
        feed(self.shop, java, [ROUNDS[HAND_OVER - 1]])
        java.stop()
        self.shop.wait_until_group_is_empty()
        self.assertEqual(self.shop.views_counted(), counted)

        changelogs = self.shop.internal_topics("-changelog")
        # The two counts, the suppress buffer, the join's sides, and its unmatched records.
        self.assertEqual(len(changelogs), 6, changelogs)
        for topic in changelogs:
            rows = {
                (each.partition, each.key): each.value for each in self.shop.cluster.read(topic)
            }
            filled = {partition for (partition, _), value in rows.items() if value is not None}
            self.assertEqual(len(filled), PARTITIONS, f"{topic} has rows only in {filled}")

    def start_weir(self, settings: Settings) -> Instance:
        return self.start_on(self.shop.cluster.address, [str(self.shop.scenario)], settings)

    def take_over(self, settings: Settings) -> Instance:
        self.shop.write(ROUNDS[HAND_OVER])
        weir = self.start_weir(settings)
        weir.wait_for_log("is running")
        wait_on(weir, self.shop.has_committed_inputs, "the round is committed")
        return weir

    def wait_until_caught_up(self, weir: Instance) -> None:
        (topic,) = self.shop.internal_topics("-repartition")
        self.shop.wait_until_transactions_have_ended()
        wait_on(weir, lambda: self.shop.has_committed(topic), "the repartition is committed")

    def finish(self, weir: Instance) -> Results:
        feed(self.shop, weir, ROUNDS[HAND_OVER + 1 :])
        self.wait_until_caught_up(weir)
        self.assertEqual(weir.terminate(), 0, weir.log())
        self.shop.wait_until_transactions_have_ended()
        return self.shop.results()

    def assert_as_unbroken(self, results: Results) -> None:
        for name in OUTPUTS:
            missing, extra = (
                self.expected[name] - results[name],
                results[name] - self.expected[name],
            )
            self.assertFalse(
                missing or extra, f"{name} lacks {missing}, and should not have {extra}"
            )
