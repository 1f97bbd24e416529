"""One `weir run` process."""

import atexit
import os
import re
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from waiting import DEADLINE_SECONDS, wait_until

Settings = Mapping[str, object]


def holding_work() -> Settings:
    """Settings under which an instance writes its results at once, but does not commit them."""
    # Commits fall on the multiples of the interval, on the monotonic clock.
    now = int(time.monotonic() * 1000)
    interval = max(range(300_000, 450_000, 1000), key=lambda each: each - now % each)
    return {"commit.interval.ms": interval, "statestore.cache.max.bytes": 0}


class Instance:
    def __init__(self, subject: Sequence[str], brokers: str, settings: Settings, log: Path) -> None:
        command = self.command(subject, brokers, settings)
        self._log = log
        with log.open("wb") as file:
            self._process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=file, stderr=file
            )
        # Ctrl-C skips a test's clean-up, and a frozen process does not act on SIGINT.
        atexit.register(self.close)

    def command(self, subject: Sequence[str], brokers: str, settings: Settings) -> list[str]:
        command = [os.environ["WEIR_BIN"], "run", *subject, "--brokers", brokers]
        for name, value in settings.items():
            command += ["-X", f"{name}={value}"]
        return command

    def log(self) -> str:
        return self._log.read_text(errors="replace")

    def running(self) -> bool:
        return self._process.poll() is None

    def wait_for_log(self, text: str, times: int = 1) -> None:
        wait_until(
            lambda: self.log().count(text) >= times or not self.running(), f"the log has '{text}'"
        )
        if self.log().count(text) < times:
            raise AssertionError(f"weir ended without logging '{text}':\n{self.log()}")

    def peak_memory(self) -> int:
        """The most bytes that it has had resident."""
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+) kB", status)[0]) * 1024

    def exit_status(self) -> int:
        return self._process.wait(DEADLINE_SECONDS)

    def send(self, number: signal.Signals) -> None:
        if not self.running():
            raise AssertionError(f"weir ended before {number.name}:\n{self.log()}")
        self._process.send_signal(number)

    def terminate(self) -> int:
        self.send(signal.SIGTERM)
        return self.exit_status()

    def kill(self) -> None:
        self.send(signal.SIGKILL)
        self.exit_status()

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
