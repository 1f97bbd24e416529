"""Word count on three partitions, while instances freeze, join, stop and die."""

import signal
from collections import Counter, defaultdict

from broker_case import BrokerCase
from cluster import Record
from instance import Instance, Settings, holding_work

INPUT = "text-lines"
OUTPUT = "word-counts"
PARTITIONS = 3
TASK_STARTED = "is running"


class WordCountTest(BrokerCase):
    def setUp(self) -> None:
        super().setUp()
        self.create_topic(INPUT, PARTITIONS)
        self.create_topic(OUTPUT, PARTITIONS)
        self.repartition = f"{self.application}-counts-repartition"
        self.lines_fed = 0
        self.words_fed: Counter[str] = Counter()

    def test_a_zombie_doubles_nothing(self) -> None:
        survivor = self.join("survivor")
        self.feed()
        self.wait_until_counted()
        zombie = self.join("zombie", holding_work())
        self.wait_until_a_first_stage_task_runs_on(zombie)
        self.feed()
        self.wait_until_committed_by_some_but_not_all()

        zombie.send(signal.SIGSTOP)
        self.assertTrue(self.cluster.has_open_transaction(self.repartition))
        self.feed()
        self.wait_until_counted()
        self.assertIn("fenced worker", survivor.log())

        tasks_started = zombie.log().count(TASK_STARTED)
        zombie.send(signal.SIGCONT)
        zombie.wait_for_log("drops its tasks")
        zombie.wait_for_log(TASK_STARTED, times=tasks_started + 1)
        self.feed()
        self.assertEqual(zombie.terminate(), 0, zombie.log())
        self.finish_with(survivor)
        self.assert_each_word_counted_once()

    def test_a_third_instance_joins_and_sigterm_commits_the_work_in_hand(self) -> None:
        instances = [self.join(name, holding_work()) for name in ("first", "second")]
        self.feed()
        self.wait_until_repartitioned()
        instances.append(self.join("third", holding_work()))
        self.feed()
        self.wait_until_repartitioned()
        ends = self.cluster.end_offsets(INPUT)
        self.assertNotEqual(self.cluster.committed_offsets(INPUT), ends)

        for instance in instances:
            instance.send(signal.SIGTERM)
        for instance in instances:
            self.assertEqual(instance.exit_status(), 0, instance.log())
        self.wait_until_committed(INPUT)

        self.finish_with(self.join("first"))
        self.assert_each_word_counted_once()

    def test_at_least_once_loses_nothing_to_sigkill(self) -> None:
        at_least_once = {"processing.guarantee": "at_least_once"}
        first = self.join("only", at_least_once)
        self.feed()
        self.wait_until_counted()
        self.assertEqual(first.terminate(), 0, first.log())

        # With a cache, the counts of the last words are nowhere but in memory at the kill.
        cached = {**at_least_once, **holding_work(), "statestore.cache.max.bytes": 1 << 20}
        victim = self.join("only", cached)
        self.feed()
        self.wait_until_repartitioned()
        victim.kill()
        self.assertTrue(self.words_not_counted())

        successor = self.join("only", at_least_once)
        self.feed()
        self.wait_until_committed(INPUT)
        self.wait_until_committed(self.repartition)
        self.assertEqual(successor.terminate(), 0, successor.log())
        self.assertEqual(self.words_not_counted(), Counter())

    def join(self, name: str, settings: Settings | None = None) -> Instance:
        # Without a cache every count is written, so a repeated or missing one shows.
        uncached = {"statestore.cache.max.bytes": 0, **(settings or {})}
        instance = self.start(["--topology", "word-count"], uncached, state=name)
        instance.wait_for_log(TASK_STARTED)
        return instance

    def feed(self) -> None:
        records = []
        for number in range(self.lines_fed, self.lines_fed + 60):
            words = ["every", f"some{number % 7}", f"only{number}"]
            self.words_fed.update(words)
            records.append(Record(None, " ".join(words).encode(), number + 1, number % PARTITIONS))
        self.lines_fed += len(records)
        self.cluster.produce(INPUT, records)

    def counts_written(self) -> dict[str, list[int]]:
        counts = defaultdict(list)
        for record in self.cluster.read(OUTPUT):
            assert record.key is not None and record.value is not None
            counts[record.key.decode()].append(int.from_bytes(record.value, "big"))
        return dict(counts)

    def words_not_counted(self) -> Counter[str]:
        latest = {word: counts[-1] for word, counts in self.counts_written().items()}
        return self.words_fed - Counter(latest)

    def wait_until_counted(self) -> None:
        self.wait_until(lambda: not self.words_not_counted(), "every word is counted")

    def wait_until_repartitioned(self) -> None:
        def all_written() -> bool:
            records = self.cluster.read(self.repartition, "read_uncommitted")
            return not self.words_fed - Counter((each.key or b"").decode() for each in records)

        self.wait_until(all_written, "every word is in the repartition topic")

    def wait_until_a_first_stage_task_runs_on(self, instance: Instance) -> None:
        instance.wait_for_log("task 0_")

    def wait_until_committed_by_some_but_not_all(self) -> None:
        """From then on, a transaction that is open on the repartition topic is the holder's."""
        self.wait_until_repartitioned()
        ends = self.cluster.end_offsets(INPUT)

        def partitions_committed() -> int:
            offsets = self.cluster.committed_offsets(INPUT)
            return sum(offset == end for offset, end in zip(offsets, ends, strict=True))

        self.wait_until(lambda: 0 < partitions_committed() < PARTITIONS, "only one has committed")

    def finish_with(self, instance: Instance) -> None:
        self.wait_until_committed(INPUT)
        self.wait_until_counted()
        self.assertEqual(instance.terminate(), 0, instance.log())

    def assert_each_word_counted_once(self) -> None:
        expected = {word: list(range(1, total + 1)) for word, total in self.words_fed.items()}
        self.assertEqual(self.counts_written(), expected)
        # A word that was doubled here might not have reached the count yet.
        self.assertEqual(len(self.cluster.read(self.repartition)), self.words_fed.total())
