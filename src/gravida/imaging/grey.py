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
    height, width = pixels.shape[:2]
    middle = pixels[height // 5 : height * 4 // 5, width // 5 : width * 4 // 5]
    size = _SAMPLES_A_SIDE, _SAMPLES_A_SIDE
    return np.asarray(cv2.resize(middle, size, interpolation=cv2.INTER_NEAREST), np.uint8)


def tint_gain(rgb_samples: NDArray[Any]) -> float:
    """What luma must be multiplied by to undo a tint, which dims all channels but one."""
    red, green, blue = rgb_samples.reshape(-1, 3).T
    if red.tobytes() == green.tobytes() == blue.tobytes():
        return 1.0
    luma = rgb_samples.reshape(-1, 3) @ _LUMA
    lit = luma > 24
    if np.count_nonzero(lit) < 0.05 * len(luma):
        return 1.0
    gains = np.sort(np.maximum(np.maximum(red, green), blue)[lit] / luma[lit])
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
