import numpy as np
import pytest
from scipy import ndimage

from gravida.ctg import filters


@pytest.mark.parametrize("length", [1, 7, 239, 1500])
def test_the_filters_are_those_of_scipy_even_on_a_signal_shorter_than_the_window(length):
    values = np.random.default_rng(length).normal(size=length).cumsum()
    for sigma in (1, 15, 36.0):
        held, zero = (
            ndimage.gaussian_filter1d(values, sigma, mode=m) for m in ("nearest", "constant")
        )
        assert filters.smoothed(values, sigma) == pytest.approx(held)
        assert filters.smoothed(values, sigma, zero_beyond=True) == pytest.approx(zero)
    for width in (45, 240):
        high, low = ndimage.maximum_filter1d(values, width), ndimage.minimum_filter1d(values, width)
        assert np.array_equal(filters.highest(values, width), high)
        assert np.array_equal(filters.swing(values, width), high - low)
        opened = ndimage.grey_opening(values, (width,))
        assert np.array_equal(filters.without_peaks(values, width), opened)
    assert np.array_equal(filters.median(values, 15), ndimage.median_filter(values, 15))
