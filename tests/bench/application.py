"""A process that runs jobs on Kafka. application/job.hpp has the protocol."""

import contextlib
import os
import queue
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from figures import BenchError
from programs import (
    LIMIT_SECONDS,
    SMALL_HEAP,
    Command,
    binary,
    java_command,
    kill,
    spawn,
    weir_command,
)

Settings = Mapping[str, str | int | Path]

SHARED: Settings = {
    "processing.guarantee": "exactly_once_v2",
    "commit.interval.ms": 100,
    "num.stream.threads": 1,
    "statestore.cache.max.bytes": 10 << 20,
    # TunedRocksDb.java reads it for Kafka Streams.
    "rocksdb.memory.max.bytes": 256 << 20,
    "consumer.check.crcs": "true",
    "producer.compression.type": "none",
    # The inputs' timestamps are years old.
    "windowstore.changelog.additional.retention.ms": 100 * 365 * 86_400_000,
}

# Weir runs with its defaults.
PEER_TUNING: Settings = {
    "producer.batch.size": 256 << 10,
    "producer.linger.ms": 100,
    "consumer.max.poll.records": 5000,
    "consumer.receive.buffer.bytes": 1 << 20,
    "producer.send.buffer.bytes": 1 << 20,
    "buffered.records.per.partition": 10_000,
    "metrics.recording.level": "INFO",
    "enable.metrics.push": "false",
    "rocksdb.config.setter": "TunedRocksDb",
}


@dataclass(frozen=True)
class Side:
    name: str
    command: Command
    settings: Settings


def _settings_in(variable: str) -> dict[str, str]:
    return dict(each.partition("=")[::2] for each in os.environ.get(variable, "").split())


def weir() -> Side:
    return Side("Weir", weir_command("bench_application"), _settings_in("WEIR_BENCH_CONFIG"))


def peer(heap: str = SMALL_HEAP) -> Side:
    settings = {**PEER_TUNING, **_settings_in("WEIR_BENCH_PEER_CONFIG")}
    return Side("Kafka Streams", java_command("BenchApplication", heap=heap), settings)


def copy_loop() -> Side:
    return Side("the copy loop", [binary("bench_copy_loop")], {})


def watcher() -> Side:
    return Side("the watcher", [binary("bench_watcher")], {})


def cpu_seconds_in(stat: str) -> float:
    """User and system time, from the text of a /proc stat file."""
    fields = stat.rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@dataclass(frozen=True)
class Event:
    name: str
    number: int
    time: float


class Application:
    def __init__(self, side: Side, process: subprocess.Popen[str]) -> None:
        self.name = side.name
        # Of the present job, up to the last one that was awaited.
        self.events: list[Event] = []
        self._settings = side.settings
        self._process = process
        self._incoming: queue.Queue[Event] = queue.Queue()
        threading.Thread(target=self._listen, daemon=True).start()
        self._pid = self.await_event("pid").number
        self._proc = Path(f"/proc/{self._pid}")

    def start(self, job: Settings) -> None:
        self.events.clear()
        settings = {**SHARED, **job, **self._settings}
        self._tell("\t".join(f"{name}={value}" for name, value in settings.items()))

    def stop(self) -> None:
        self._tell("")
        self.await_event("stopped")

    def next_event(self, seconds: float) -> Event | None:
        """None if none comes in that time."""
        try:
            event = self._incoming.get(timeout=max(0, seconds))
        except queue.Empty:
            return None
        if event.name == "end":
            raise BenchError(f"{self.name} ended too soon")
        self.events.append(event)
        return event

    def await_event(self, *names: str) -> Event:
        """The next that has any of these names."""
        deadline = time.monotonic() + LIMIT_SECONDS
        while event := self.next_event(deadline - time.monotonic()):
            if event.name in names:
                return event
        raise BenchError(f"no '{names[0]}' from {self.name} in {LIMIT_SECONDS} s")

    def first(self, name: str) -> Event:
        """Waits for the event, unless this job has had it."""
        earlier = [event for event in self.events if event.name == name]
        return earlier[0] if earlier else self.await_event(name)

    def cpu_seconds(self) -> float:
        """By the clock that clock_getcpuclockid() would name. /proc rounds to 10 ms."""
        try:
            return time.clock_gettime((~self._pid << 3) | 2)
        except OSError:
            raise BenchError(f"{self.name} has ended") from None

    def jit_seconds(self) -> float:
        seconds = 0.0
        for thread in (self._proc / "task").iterdir():
            with contextlib.suppress(OSError):
                stat = (thread / "stat").read_text()
                seconds += cpu_seconds_in(stat) if "CompilerThre" in stat else 0
        return seconds

    def peak_mebibytes(self) -> float:
        status = (self._proc / "status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024

    def _tell(self, line: str) -> None:
        try:
            print(line, file=self._process.stdin, flush=True)
        except BrokenPipeError:
            raise BenchError(f"{self.name} has ended") from None

    def _listen(self) -> None:
        with self._process.stdout as lines:
            for line in lines:
                name, _, rest = line.strip().partition(" ")
                number = int(rest) if rest.isdigit() else 0
                self._incoming.put(Event(name, number, time.monotonic()))
        self._incoming.put(Event("end", 0, time.monotonic()))


@contextlib.contextmanager
def launched(side: Side) -> Iterator[Application]:
    """A JVM can run one job after another, and the other sides only one."""
    process = spawn(side.command, stdin=subprocess.PIPE)
    try:
        yield Application(side, process)
        process.stdin.close()
        # A profiler writes its file now.
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(LIMIT_SECONDS)
    finally:
        kill(process)
        with contextlib.suppress(BrokenPipeError):
            process.stdin.close()
