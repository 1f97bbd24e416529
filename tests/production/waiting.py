"""Waiting for a condition, with a deadline that only a failing test reaches."""

import time
from collections.abc import Callable

DEADLINE_SECONDS = 90


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + DEADLINE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {DEADLINE_SECONDS} s in vain until {what}")
        time.sleep(0.1)
