"""Make two pictures alike in everything but what they show."""

import cv2
import numpy as np
from numpy.typing import NDArray

from gravida.imaging.area import find_image_area
from gravida.imaging.frame import Pixels
from gravida.imaging.inpaint import remove_annotations

WIDTH, HEIGHT = 720, 540
# A recording's black is lifted and noisy, which would give it away.
_ABOVE_BLACK = 3
# Under 1, so that neither picture is ever shown at its own sharpness.
_RESAMPLED = 0.9


def blind(first: Pixels, second: Pixels, aspects: tuple[float, float]) -> list[Pixels]:
    """Without graphics, and with one framing, range of tones, resolution and size.

    Each step treats the two alike. `aspects` are their pixels' height over width.
    """
    clean = [remove_annotations(picture) for picture in (first, second)]
    toned = _matched([_tight(picture) for picture in clean])
    framed = [letterboxed(*pair) for pair in zip(toned, aspects, strict=True)]
    width = round(_RESAMPLED * min(WIDTH, *(picture.shape[1] for picture in framed)))
    coarse = width, round(width * HEIGHT / WIDTH)
    return [resized(cv2.resize(one, coarse, interpolation=cv2.INTER_AREA)) for one in framed]


def letterboxed(picture: Pixels, aspect: float) -> Pixels:
    """In true proportions, in the middle of a black frame of the study's shape."""
    height, width = round(picture.shape[0] * aspect), picture.shape[1]
    true = cv2.resize(picture, (width, height))
    across = max(0, round(height * WIDTH / HEIGHT) - width)
    down = max(0, round(width * HEIGHT / WIDTH) - height)
    sides = down // 2, down - down // 2, across // 2, across - across // 2
    return np.asarray(cv2.copyMakeBorder(true, *sides, cv2.BORDER_CONSTANT), np.uint8)


def resized(picture: NDArray[np.generic]) -> Pixels:
    method = cv2.INTER_AREA if picture.shape[1] > WIDTH else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(picture, (WIDTH, HEIGHT), interpolation=method), np.uint8)


def _tight(picture: Pixels) -> Pixels:
    """Cut to the echoes, on true black: a DICOM region and a recorded screen differ in margin."""
    picture = find_image_area(picture).cut(picture)
    black = int(np.percentile(picture, 1))
    picture = np.where(picture > black + _ABOVE_BLACK, picture - black, 0).astype(np.uint8)
    # Specks of text and rulers are too thin to hold the frame open.
    solid = cv2.morphologyEx(picture, cv2.MORPH_OPEN, np.ones((9, 9), np.uint8))
    left, top, width, height = cv2.boundingRect(solid)
    return picture[top : top + height, left : left + width] if width else picture


def _matched(pictures: list[Pixels]) -> list[Pixels]:
    """Give both the mean of their tissue's histograms, so that neither is the untouched one."""
    if not all(picture.any() for picture in pictures):
        return pictures
    counts = [np.bincount(picture.ravel(), minlength=256)[1:] for picture in pictures]
    ranks = [(count.cumsum() - count / 2) / count.sum() for count in counts]
    levels = np.arange(1, 256)

    def shared(rank: NDArray[np.float64]) -> NDArray[np.float64]:
        pairs = zip(ranks, counts, strict=True)
        each = [np.interp(rank, own[count > 0], levels[count > 0]) for own, count in pairs]
        return np.asarray(np.mean(each, axis=0))

    return [
        np.append(0, shared(rank).round()).astype(np.uint8)[picture]
        for picture, rank in zip(pictures, ranks, strict=True)
    ]
