"""The three ways in which published charts describe a spread of sizes at an age in weeks."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import exp, expm1, log, log1p
from statistics import NormalDist
from typing import NamedTuple

Curve = Callable[[float], float]
_NORMAL = NormalDist()


class Place(NamedTuple):
    """`centile` is 0 or 100 with `beyond` set where a chart stops short of the value."""

    centile: float
    z: float | None = None
    beyond: bool = False


@dataclass(frozen=True)
class Normal:
    first_week: int
    last_week: int
    mean: Curve
    sd: Curve

    def place(self, weeks: float, value: float) -> Place:
        z = (value - self.mean(weeks)) / self.sd(weeks)
        return Place(100 * _NORMAL.cdf(z), z)

    def value(self, weeks: float, centile: float) -> float:
        return self.mean(weeks) + _NORMAL.inv_cdf(centile / 100) * self.sd(weeks)


@dataclass(frozen=True)
class LogLms:
    """Cole's LMS transform of ln(value). expm1 and log1p stay exact where L crosses zero."""

    first_week: int
    last_week: int
    skew: Curve
    median: Curve
    spread: Curve

    def place(self, weeks: float, value: float) -> Place:
        skew = self.skew(weeks)
        z = expm1(skew * log(log(value) / self.median(weeks))) / (skew * self.spread(weeks))
        return Place(100 * _NORMAL.cdf(z), z)

    def value(self, weeks: float, centile: float) -> float:
        skew, z = self.skew(weeks), _NORMAL.inv_cdf(centile / 100)
        return exp(self.median(weeks) * exp(log1p(skew * self.spread(weeks) * z) / skew))


@dataclass(frozen=True)
class Quantiles:
    """One polynomial in weeks for ln(value) at each of `centiles`, joined by straight lines."""

    first_week: int
    last_week: int
    centiles: Sequence[float]
    polynomials: Sequence[Sequence[float]]

    def place(self, weeks: float, value: float) -> Place:
        logs = self._logs(weeks)
        if not logs[0] <= log(value) <= logs[-1]:
            return Place(0 if log(value) < logs[0] else 100, beyond=True)
        return Place(_interpolate(log(value), logs, self.centiles))

    def value(self, weeks: float, centile: float) -> float:
        return exp(_interpolate(centile, self.centiles, self._logs(weeks)))

    def _logs(self, weeks: float) -> list[float]:
        # Each curve was fitted alone, and the outermost ones can cross.
        return sorted(sum(b * weeks**n for n, b in enumerate(row)) for row in self.polynomials)


def _interpolate(x: float, xs: Sequence[float], ys: Sequence[float]) -> float:
    right = bisect_left(xs, x, 1, len(xs) - 1)
    share = (x - xs[right - 1]) / (xs[right] - xs[right - 1])
    return ys[right - 1] + share * (ys[right] - ys[right - 1])


Reference = Normal | LogLms | Quantiles
