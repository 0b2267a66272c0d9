"""Simulated traces whose events are known, for tests, benchmarks and demonstrations."""

from collections.abc import Iterable

import numpy as np
from scipy.ndimage import gaussian_filter1d

from gravida.ctg.trace import HERTZ, Floats, Trace

CONTRACTION_SECONDS = 90


def simulate(
    minutes: float,
    *,
    baseline: float | Floats = 140,
    variability: float = 10,
    changes: Iterable[tuple[float, float, float, float]] = (),
    contraction_peaks: Iterable[float] | None = None,
    seed: int = 0,
) -> Trace:
    """Each change is (middle, duration, slope) in seconds, then bpm: negative to decelerate.

    Without `contraction_peaks` there is no contraction channel.
    """
    random = np.random.default_rng(seed)
    seconds = np.arange(round(minutes * 60 * HERTZ)) / HERTZ

    def hump(middle: float, duration: float, slope: float) -> Floats:
        climb = np.clip((duration / 2 - np.abs(seconds - middle)) / slope, 0, 1)
        return np.asarray((1 - np.cos(np.pi * climb)) / 2)

    noise = sum(
        gaussian_filter1d(random.normal(size=len(seconds)), width * HERTZ) * np.sqrt(width)
        for width in (0.5, 2, 5)
    )
    # A minute of this noise spans about 3.5 standard deviations.
    rate = baseline + noise / np.std(noise) * variability / 3.5
    for middle, duration, slope, bpm in changes:
        rate += bpm * hump(middle, duration, slope)
    if contraction_peaks is None:
        return Trace(rate, np.full(len(seconds), np.nan))
    activity = 12 + random.normal(size=len(seconds))
    for peak in contraction_peaks:
        activity += 55 * hump(peak, CONTRACTION_SECONDS, CONTRACTION_SECONDS / 2)
    return Trace(rate, activity)
