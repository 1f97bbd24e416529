"""Rows of figures, and how they are printed."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import geometric_mean, median


class BenchError(Exception):
    """A run failed, so its figures would mean nothing."""


def wrong_results(who: str, found: str, expected: str) -> BenchError:
    return BenchError(f"{who} gave wrong results: {found}, where {expected} is right")


def require_results(who: str, found: str, expected: str) -> None:
    if found != expected:
        raise wrong_results(who, found, expected)


def spread(runs: Sequence[float]) -> float:
    """From the least to the greatest, as a share of the median."""
    return (max(runs) - min(runs)) / median(runs)


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"


def _summary(runs: Sequence[float]) -> str:
    if not runs:
        return "-"
    return _number(median(runs)) + (f" ({spread(runs):.0%})" if len(runs) > 1 else "")


def _columns(name: str, weir: str, peer: str, unit: str, ratio: str, goal: str) -> str:
    return f"{name:<34} {weir:>18} {peer:>18}  {unit:<14} {ratio:>7}  {goal}".rstrip()


HEADING = _columns("name", "weir (spread)", "peer (spread)", "unit", "ratio", "goal")


@dataclass(frozen=True)
class Row:
    name: str
    unit: str
    weir: Sequence[float]
    # Empty if the peer was left out.
    peer: Sequence[float]
    # The least ratio that is good enough.
    goal: float | None = None

    @property
    def ratio(self) -> float | None:
        """Above 1 where Weir is better: higher for a rate, and lower for anything else."""
        if not self.peer:
            return None
        quotient = median(self.weir) / median(self.peer)
        return quotient if "/" in self.unit else 1 / quotient

    def as_json(self) -> str:
        peer = median(self.peer) if self.peer else None
        fields = {"name": self.name, "weir": median(self.weir), "peer": peer}
        return json.dumps(fields | {"unit": self.unit, "ratio": self.ratio})

    def as_text(self) -> str:
        ratio, goal = ("-" if each is None else _number(each) for each in (self.ratio, self.goal))
        if self.ratio is not None and self.goal is not None:
            goal += ", reached" if self.ratio >= self.goal else ", SHORT"
        return _columns(self.name, _summary(self.weir), _summary(self.peer), self.unit, ratio, goal)


def geometric_mean_of(rows: Sequence[Row], name: str, goal: float | None = None) -> Row:
    """Its first run is the mean of the rows' first runs, and so on."""
    weir = [geometric_mean(runs) for runs in zip(*(row.weir for row in rows), strict=True)]
    peer = [geometric_mean(runs) for runs in zip(*(row.peer for row in rows), strict=True)]
    return Row(name, rows[0].unit, weir, peer, goal)
