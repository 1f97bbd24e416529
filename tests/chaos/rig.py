"""What a part runs on: a cluster, processes and input, all of which end with it."""

import json
import os
import shutil
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from brokers import Brokers
from cluster import Record
from confluent_kafka import KafkaException
from feeder import Feeder
from group import Group
from instance import Settings
from process import Process
from waiting import wait_until

ROOT = Path(__file__).resolve().parents[2]
# The least that brokers allow.
SESSION_SECONDS = 6
DEFAULTS = {
    "processing.guarantee": "exactly_once_v2",
    "num.stream.threads": 2,
    "num.standby.replicas": 1,
    "session.timeout.ms": SESSION_SECONDS * 1000,
    "startup.timeout.ms": 60_000,
}


class Rig:
    def __init__(
        self, directory: Path, brokers: Brokers, overrides: Settings, cleanup: ExitStack
    ) -> None:
        self.brokers = brokers
        self.processes: list[Process] = []
        self._feeders: list[Feeder] = []
        self._directory = directory
        self._overrides = overrides
        self._cleanup = cleanup
        self._address = os.environ["WEIR_TEST_BROKERS"] = brokers.start()

    def group(self, application: str) -> Group:
        group = Group(application)
        self._cleanup.callback(group.close)
        return group

    def feeder(self, topic: str, records: Iterator[Record], per_tick: int) -> Feeder:
        self._feeders.append(Feeder(topic, records, per_tick))
        self._cleanup.callback(self._feeders[-1].close)
        return self._feeders[-1]

    def inline(self, name: str, *nodes: object) -> list[str]:
        """Writes a scenario file with this topology, and returns the arguments that name it."""
        file = self._directory / f"{name}.json"
        file.write_text(json.dumps({"format": 1, "topology": nodes, "steps": []}))
        return [str(file)]

    def start(
        self, application: str, disk: str, subject: Sequence[str], settings: Settings
    ) -> Process:
        own = {
            "application.id": application,
            "state.dir": self._directory / "state" / f"{application}-{disk}",
        }
        log = self._directory / f"{len(self.processes):03}-{application}-{disk}.log"
        settings = {**DEFAULTS, **own, **settings, **self._overrides}
        process = Process(subject, self._address, settings, log)
        self._cleanup.callback(process.close)
        self.processes.append(process)
        # From here on it acts on SIGTERM.
        process.wait_for_log("starting application")
        return process

    def wait_until(self, condition: Callable[[], object], what: str) -> None:
        """Fails at once if a process or the input ends meanwhile."""

        def holds() -> object:
            for each in (*self.processes, *self._feeders):
                each.check()
            try:
                return condition()
            except KafkaException as error:
                # Offsets cannot be asked for while a leader or a coordinator moves.
                print(f"while waiting until {what}: {error}", file=sys.stderr)
                return False

        wait_until(holds, what)

    def wait_to_reach(self, measure: Callable[[], float], target: float, what: str) -> None:
        """For long work: the deadline starts afresh whenever the measure grows."""
        reached = -1.0

        def grows() -> bool:
            nonlocal reached
            before, reached = reached, max(reached, measure())
            return reached > before

        while reached < target:
            self.wait_until(grows, what)
            if reached < target:
                time.sleep(0.2)

    def wait_until_caught_up(self, group: Group, topic: str) -> None:
        """Until the group has committed all that the topic has now."""
        ends: list[int] = []

        def caught_up() -> bool:
            ends[:] = ends or group.end_offsets(topic)
            return group.has_committed(topic, ends)

        try:
            self.wait_until(caught_up, f"the application has caught up with {topic}")
        except AssertionError:
            # These tell a task that stands still from a transaction that holds its input back.
            with suppress(KafkaException):
                print(
                    f"{topic}: committed {group.committed_offsets(topic)}, "
                    f"stable {group.end_offsets(topic, 'read_committed')}, "
                    f"written {group.end_offsets(topic)}"
                )
            raise

    def wait_until_committed(self, group: Group, topic: str, records: int) -> None:
        """For a topic that is written without transactions."""
        self.wait_to_reach(
            lambda: sum(group.committed_offsets(topic)), records, f"more of {topic} is committed"
        )


@contextmanager
def stderr_to(path: Path) -> Iterator[None]:
    """librdkafka reports every connection that a dead broker refuses."""
    original = os.dup(2)
    with path.open("wb") as file:
        os.dup2(file.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(original, 2)
        os.close(original)


@contextmanager
def open_rig(scratch: Path, part: str, brokers: int, overrides: Settings) -> Iterator[Rig]:
    """Leaves nothing but the logs, in scratch/part."""
    directory = scratch / part
    directory.mkdir(parents=True, exist_ok=True)
    for log in (*directory.glob("[0-9]*.log"), *directory.glob("broker-*.log*")):
        log.unlink()
    shutil.rmtree(directory / "state", ignore_errors=True)
    cluster = Brokers(scratch / "kafka", brokers)
    with stderr_to(directory / "clients.log"):
        cleanup = ExitStack()
        cleanup.callback(shutil.rmtree, directory / "state", ignore_errors=True)
        cleanup.callback(cluster.stop)
        cleanup.callback(cluster.copy_logs, directory)
        try:
            yield Rig(directory, cluster, overrides, cleanup)
        finally:
            # A second Ctrl-C must not cut this short.
            numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
            handlers = {number: signal.signal(number, signal.SIG_IGN) for number in numbers}
            cleanup.close()
            for number, handler in handlers.items():
                signal.signal(number, handler)
