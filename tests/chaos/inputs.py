"""Endless inputs for the two examples."""

import itertools
import random
import time
import zlib
from collections.abc import Callable, Iterator, Sequence

from cluster import Record
from departures_model import HOUR


def text_lines(seed: int, partitions: int) -> Iterator[Record]:
    """Each has a word of its own, so that a lost line and a doubled one cannot cancel out."""
    draw = random.Random(seed)
    for number in itertools.count():
        text = f"Every common{draw.randrange(50)}, rare{draw.randrange(5000)} only{number}"
        yield Record(None, text.encode(), int(time.time() * 1000), number % partitions)


def serial_numbers(partitions: Callable[[], int]) -> Iterator[Record]:
    """Over however many partitions there are by then."""
    for number in itertools.count():
        text = str(number).encode()
        yield Record(text, text, int(time.time() * 1000), number % partitions())


def repeated_flights(flights: Sequence[Record], partitions: int) -> Iterator[Record]:
    """Each pass begins in an hour after the last one's end. An airport keeps to one partition."""
    hours = [flight.timestamp // HOUR for flight in flights]
    for shift in itertools.count(0, (max(hours) - min(hours) + 1) * HOUR):
        for flight in flights:
            partition = zlib.crc32(flight.key or b"") % partitions
            yield flight._replace(timestamp=flight.timestamp + shift, partition=partition)
