"""The Java programs that the tests run: a Kafka Streams application, and kafka-consumer-groups."""

import subprocess
from pathlib import Path
from typing import NamedTuple

from instance import Settings
from waiting import DEADLINE_SECONDS, wait_until

HERE = Path(__file__).resolve().parent
LAUNCHER = HERE / "streams-application"
KAFKA_SCRIPT = HERE.parents[1] / "scripts" / "kafka"


class StreamsApplication:
    """One JVM. It ends with its standard input, so it cannot outlive the test."""

    @staticmethod
    def build() -> None:
        """Has no deadline, since it may have to download a JDK and the jars."""
        subprocess.run([LAUNCHER], check=True)

    def __init__(self, scenario: Path, settings: Settings, log: Path) -> None:
        command = [LAUNCHER, scenario, *(f"{name}={value}" for name, value in settings.items())]
        self._log = log
        with log.open("wb") as file:
            self._process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=file, stderr=file, bufsize=0
            )

    def log(self) -> str:
        return self._log.read_text(errors="replace")

    def wait_for_log(self, text: str) -> None:
        wait_until(
            lambda: text in self.log() or self._process.poll() is not None, f"Java logs '{text}'"
        )
        if text not in self.log():
            raise AssertionError(f"Java ended without logging '{text}':\n{self.log()}")

    def stop_reading_repartitions(self) -> None:
        self._process.stdin.write(b"\n")
        self.wait_for_log("falling behind")

    def stop(self) -> None:
        self._process.stdin.close()
        if self._process.wait(DEADLINE_SECONDS) != 0:
            raise AssertionError(f"Java did not stop cleanly:\n{self.log()}")

    def kill(self) -> None:
        if self._process.poll() is not None:
            raise AssertionError(f"Java ended before SIGKILL:\n{self.log()}")
        self.close()

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._process.stdin.close()


class GroupTool(NamedTuple):
    brokers: str
    group: str

    def lags(self) -> dict[str, list[int]]:
        """What --describe shows, by topic and partition, where the group has an offset."""
        output = self._run("--describe")
        table = [line.split() for line in output.splitlines()]
        header = next((row for row in table if row[:2] == ["GROUP", "TOPIC"]), None)
        if header is None:
            raise AssertionError(f"the tool shows no offsets:\n{output}")
        rows = [dict(zip(header, row, strict=True)) for row in table if row[:1] == [self.group]]
        lags: dict[str, list[int]] = {}
        for row in sorted(rows, key=lambda row: int(row["PARTITION"])):
            if row["LAG"] != "-":
                lags.setdefault(row["TOPIC"], []).append(int(row["LAG"]))
        return lags

    def reset_offsets(self, topic: str, *how: str) -> str:
        """Returns the tool's output. Its exit status is 0 even if it refuses."""
        return self._run("--reset-offsets", "--execute", "--topic", topic, *how)

    def _run(self, *arguments: str) -> str:
        tool = "org.apache.kafka.tools.consumer.group.ConsumerGroupCommand"
        command = [KAFKA_SCRIPT, "tool", tool, "--bootstrap-server", self.brokers]
        command += ["--group", self.group, "--timeout", str(DEADLINE_SECONDS * 1000), *arguments]
        result = subprocess.run(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=DEADLINE_SECONDS,
        )
        if result.returncode != 0:
            raise AssertionError(f"the tool failed:\n{result.stdout}")
        return result.stdout
