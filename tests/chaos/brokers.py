"""A cluster from scripts/kafka, whose brokers can be killed."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

from waiting import wait_until

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/kafka"
ENVIRONMENT = {
    # A dead broker's partitions get new leaders after this, instead of after nine seconds.
    # Topics get one replica unless they ask for more, which is Kafka's default.
    "WEIR_KAFKA_PROPERTIES": "broker.session.timeout.ms=4000 broker.heartbeat.interval.ms=500 "
    "default.replication.factor=1",
    # The optimizing compiler costs a short-lived broker more time than it saves.
    "JDK_JAVA_OPTIONS": "-XX:TieredStopAtLevel=1",
}


class Brokers:
    def __init__(self, directory: Path, count: int) -> None:
        self._directory = directory
        self.count = count
        self.dead: int | None = None
        self._address = ""

    def start(self) -> str:
        # A run that was killed outright leaves its cluster.
        self.stop()
        self._address = self._script("start", self.count).split()[-1]
        return self._address

    def stop(self) -> None:
        self._script("stop")

    def kill(self, node: int) -> None:
        # A lone broker can come back with a hanging transaction: see docs/operations.md.
        if self.count == 1:
            wait_until(lambda: not self._has_open_transaction(), "no transaction is open")
        self._script("kill", node)
        self.dead = node

    def revive(self) -> None:
        self._script("revive", self.dead)
        self.dead = None

    def send(self, node: int, number: signal.Signals) -> None:
        os.kill(int((self._directory / f"broker-{node}/pid").read_text()), number)

    def first_segment(self, topic: str) -> Path:
        """Of partition 0, on broker 1."""
        return self._directory / "broker-1/data" / f"{topic}-0" / f"{0:020}.log"

    def copy_logs(self, target: Path) -> None:
        for log in self._directory.glob("broker-*/log*"):
            shutil.copy(log, target / f"{log.parent.name}.{log.name}")

    def _has_open_transaction(self) -> bool:
        tool = "org.apache.kafka.tools.TransactionsCommand"
        table = self._script("tool", tool, "--bootstrap-server", self._address, "list")
        return bool(re.search(r"\s(Ongoing|Prepare\w+)\s", table))

    def _script(self, *arguments: object) -> str:
        command = [str(SCRIPT), *map(str, arguments)]
        environment = {**os.environ, **ENVIRONMENT, "WEIR_KAFKA_DIR": str(self._directory)}
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        if done.returncode:
            raise AssertionError(f"{' '.join(command)} failed:\n{done.stderr}")
        return done.stdout
