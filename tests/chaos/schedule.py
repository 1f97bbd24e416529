"""The faults that a seed stands for."""

import enum
import random
from typing import NamedTuple


class Kind(enum.Enum):
    KILL = "SIGKILL"
    FREEZE = "SIGSTOP"
    WIPE = "wiped disk"
    BROKER = "broker killed"
    SCALE_UP = "scale up"
    SCALE_DOWN = "scale down"
    DELETE_OFFSETS = "offsets deleted"
    DELETE_RECORDS = "records deleted"
    RECREATE = "input re-created"
    GROW = "partitions added"
    CONFIGURE = "output reconfigured"


class Fault(NamedTuple):
    kind: Kind
    # Modulo the number of candidates.
    victim: int
    # Seconds before it is injected.
    delay: float
    # From 0 to 1: how long the victim stays away, within the range for the kind.
    length: float
    # Whether the applications recover before the next one, or are hit while they do.
    settles: bool


def schedule(count: int, seed: int) -> list[Fault]:
    """In rounds with each kind once, so the number of instances strays by one at most."""
    draw = random.Random(seed)
    faults: list[Fault] = []
    while len(faults) < count:
        faults += [
            Fault(kind, draw.randrange(12), draw.random(), draw.random(), draw.random() < 2 / 3)
            for kind in draw.sample(list(Kind), len(Kind))
        ]
    return faults[:count]
