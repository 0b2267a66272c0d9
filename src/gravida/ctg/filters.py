"""Running filters, as in scipy.ndimage, whose import takes several times as long as a trace."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gravida.ctg.trace import Floats


def smoothed(values: Floats, sigma: float, *, zero_beyond: bool = False) -> Floats:
    """A Gaussian of `sigma` samples. Each end continues at its last value, or at zero."""
    reach = round(4 * sigma)
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    padded = np.pad(values, reach, "constant" if zero_beyond else "edge")
    return np.convolve(padded, kernel / kernel.sum(), "valid")


def highest(values: Floats, width: int) -> Floats:
    return np.asarray(_windows(values, width).max(axis=1))


def swing(values: Floats, width: int) -> Floats:
    """The highest less the lowest."""
    return highest(values, width) + highest(-values, width)


def without_peaks(values: Floats, width: int) -> Floats:
    """What is left when every peak narrower than `width` is cut off."""
    # Backwards, so that an even window leans the other way from the first.
    return highest(-highest(-values, width)[::-1], width)[::-1]


def median(values: Floats, width: int) -> Floats:
    """`width` is odd."""
    return np.sort(_windows(values, width))[:, width // 2]


def _windows(values: Floats, width: int) -> Floats:
    """A row around each sample, mirrored at the ends."""
    return sliding_window_view(np.pad(values, (width // 2, (width - 1) // 2), "symmetric"), width)
