"""Input that keeps flowing, from a thread of its own."""

import itertools
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from cluster import Record
from group import Group

TICK_SECONDS = 0.1


class Feeder:
    def __init__(self, topic: str, records: Iterator[Record], per_tick: int) -> None:
        self.topic = topic
        # What the brokers have acknowledged, in order.
        self.fed: list[Record] = []
        self._records = records
        self._per_tick = per_tick
        self._cluster = Group("feeder")
        self._error: Exception | None = None
        self._stopping = threading.Event()
        self._feeding = threading.Lock()
        self._thread = threading.Thread(target=self._flow, daemon=True)

    def feed(self, count: int) -> None:
        """At once, while the flow is off."""
        records = list(itertools.islice(self._records, count))
        self._cluster.produce(self.topic, records)
        self.fed += records

    def start(self) -> None:
        self._thread.start()

    @contextmanager
    def paused(self) -> Iterator[Group]:
        """Gives the client through which its topic must be changed."""
        with self._feeding:
            yield self._cluster

    def check(self) -> None:
        if self._error:
            raise AssertionError(f"the input to {self.topic} stopped: {self._error}")

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()
        self.check()

    def close(self) -> None:
        """Does not wait for a write in flight, which a broken cluster may never answer."""
        self._stopping.set()
        self._cluster.close()

    def _flow(self) -> None:
        try:
            while not self._stopping.wait(TICK_SECONDS):
                with self._feeding:
                    self.feed(self._per_tick)
        except Exception as error:
            self._error = error
