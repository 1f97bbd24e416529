"""Reads what bench_simulator and its Java twin print."""

from figures import require_results


def seconds_each(who: str, output: str, expected_sum: int = 0) -> list[float]:
    """The mean time of a test in each run. Every test must have read `expected_sum`."""
    means = []
    for line in output.splitlines():
        seconds, tests, total = line.split()
        require_results(who, total, str(int(tests) * expected_sum))
        means.append(float(seconds) / int(tests))
    return means
