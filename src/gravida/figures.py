"""A measured result, with the sample and interval that make it honest."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gravida.records import Record

RESAMPLES = 1000


class Figure(Record):
    """`low` and `high` bound a 95% interval; `n` counts items and `groups` patients."""

    name: str
    value: float
    low: float
    high: float
    n: int
    groups: int
    unit: str = ""
    note: str = ""

    def __str__(self) -> str:
        digits = 2 if self.unit else 3
        value, low, high = (f"{x:.{digits}f}" for x in (self.value, self.low, self.high))
        sample = "; ".join(filter(None, [f"n = {self.n} in {self.groups} groups", self.note]))
        return f"{self.name}: {f'{value} {self.unit}'.strip()} ({low} to {high}; {sample})"


def bootstrap(
    name: str,
    statistic: Callable[[NDArray[np.intp]], float],
    groups: ArrayLike,
    *,
    unit: str = "",
    note: str = "",
) -> Figure:
    """Evaluate `statistic` on all row indices, with an interval from resampling whole groups."""
    _, group_of = np.unique(np.asarray(groups), return_inverse=True)
    rows, count = np.arange(len(group_of)), int(group_of.max()) + 1
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
    resampled = [statistic(np.repeat(rows, times[group_of])) for times in draws]
    low, high = np.nanpercentile(resampled, [2.5, 97.5])
    value = statistic(rows)
    return Figure(
        name=name, value=value, low=low, high=high, n=len(rows), groups=count, unit=unit, note=note
    )


def mean_figure(
    name: str, values: ArrayLike, groups: ArrayLike, *, unit: str = "", note: str = ""
) -> Figure:
    """The mean of `values`, with an interval from resampling whole groups."""
    array = np.asarray(values, dtype=float)
    return bootstrap(name, lambda rows: float(array[rows].mean()), groups, unit=unit, note=note)


def share_figure(name: str, hits: ArrayLike, groups: ArrayLike, *, note: str = "") -> Figure:
    """A percentage. With no hits or no misses resampling has no spread, so Wilson's bounds it."""
    figure = mean_figure(name, 100 * np.asarray(hits, dtype=float), groups, unit="%", note=note)
    reach = 100 * 1.96**2 / (figure.groups + 1.96**2)
    if figure.value == 0:
        return figure.model_copy(update={"high": reach})
    if figure.value == 100:
        return figure.model_copy(update={"low": 100 - reach})
    return figure


def macro_f1(truth: NDArray[np.integer], predicted: NDArray[np.integer]) -> float:
    """The mean F1 over the classes present in `truth`, which are numbered from 0."""
    size = int(max(truth.max(), predicted.max())) + 1
    actual, called = np.bincount(truth, minlength=size), np.bincount(predicted, minlength=size)
    right = np.bincount(truth[truth == predicted], minlength=size)
    present = actual > 0
    return float(np.mean(2 * right[present] / (actual + called)[present]))
