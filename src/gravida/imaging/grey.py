"""Bring colour, tinted and deep pixels to the 8-bit grey that the scanner started from."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from gravida.imaging.frame import Pixels

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_SAMPLES_A_SIDE = 24


def grey_from_rgb(rgb: Pixels) -> Pixels:
    luma = np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), np.uint8)
    return stretch(luma, gain=tint_gain(centre_samples(rgb)))


def centre_samples(pixels: Pixels) -> Pixels:
    """A sparse grid over the middle of the screen, away from coloured banners and menus."""
    rows, columns = (
        (np.arange(_SAMPLES_A_SIDE) + _SAMPLES_A_SIDE // 3) * side * 3 // (5 * _SAMPLES_A_SIDE)
        for side in pixels.shape[:2]
    )
    return np.asarray(pixels[rows[:, None], columns])


def tint_gain(rgb_samples: NDArray[Any]) -> float:
    """What luma must be multiplied by to undo a tint, which dims all channels but one."""
    samples = rgb_samples.reshape(-1, 3)
    luma = samples @ _LUMA
    lit = luma > 24
    if np.count_nonzero(lit) < 0.05 * len(samples):
        return 1.0
    gains = np.sort(samples[lit].max(axis=1) / luma[lit])
    # A tint colours all tissue. Colour Doppler leaves some of it grey.
    return float(gains[len(gains) // 2]) if gains[len(gains) // 8] > 1.03 else 1.0


def stretch(grey: Pixels, *, gain: float, black: int = 0) -> Pixels:
    if gain == 1 and black == 0:
        return grey
    return np.asarray(cv2.addWeighted(grey, gain, grey, 0, -black * gain), np.uint8)


def white_level(deep: NDArray[Any]) -> int:
    """16-bit files often hold 8, 10 or 12 bits, whatever their header says."""
    brightest = int(deep.max())
    return next((white for white in (255, 1023, 4095) if brightest <= white), 65535)


def to_eight_bits(deep: NDArray[Any], white: int) -> Pixels:
    if deep.dtype == np.uint8 and white == 255:
        return deep
    return np.asarray(np.rint(np.clip(deep * np.float32(255 / white), 0, 255)), np.uint8)
