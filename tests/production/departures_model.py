"""What hourly-departures must give on one partition, worked out from the window rules alone."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

HOUR = 3_600_000
GRACE = 1_800_000


class Result(NamedTuple):
    window_start: int
    airport: str
    flights: int
    timestamp: int


def final_results(flights: Iterable[tuple[str, int]]) -> list[Result]:
    """Takes (airport, time) in arrival order. Results come by window, then by airport."""
    times = defaultdict(list)
    stream_time = 0
    for airport, time in flights:
        stream_time = max(stream_time, time)
        start = time - time % HOUR
        if start + HOUR + GRACE > stream_time:
            times[start, airport].append(time)
    return sorted(
        Result(start, airport, len(counted), max(counted))
        for (start, airport), counted in times.items()
        if start + HOUR + GRACE <= stream_time
    )
