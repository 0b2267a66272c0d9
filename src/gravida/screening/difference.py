"""The map of where a brain differs from normal ones."""

from base64 import b64decode, b64encode
from typing import Self

import cv2
import numpy as np
from pydantic import Field

from gravida.geometry import Affine, Ellipse, Floats
from gravida.imaging.frame import Pixels
from gravida.records import Record

BASE64 = r"^[A-Za-z0-9+/]+=*$"
_OVERLAY_WIDTH, _JPEG_QUALITY = 420, 85
_ORANGE_BGR = (0, 140, 255)


class DifferenceMap(Record):
    """A small grey PNG, from 0 (as usual) to 255, and the affine map of it onto the source."""

    png_base64: str = Field(pattern=BASE64, repr=False)
    to_source: tuple[tuple[float, float, float], tuple[float, float, float]]

    @classmethod
    def of(cls, strength: Floats, to_source: Affine) -> Self:
        _, png = cv2.imencode(".png", np.rint(255 * strength).astype(np.uint8))
        return cls(
            png_base64=b64encode(png.tobytes()).decode(), to_source=to_source.round(4).tolist()
        )

    def in_source(self, shape: tuple[int, ...]) -> Floats:
        """From 0 to 1, for each pixel of a source picture of this (height, width)."""
        small = cv2.imdecode(np.frombuffer(b64decode(self.png_base64), np.uint8), 0)
        full = cv2.warpAffine(np.asarray(small), np.array(self.to_source), shape[::-1])
        return np.asarray(full * np.float32(1 / 255))


def overlay(grey: Pixels, skull: Ellipse, difference: DifferenceMap) -> bytes:
    """A JPEG of the head alone, tinted where it differs. Text around it is blacked out."""
    keep = np.zeros(grey.shape, np.uint8)
    cv2.fillConvexPoly(keep, skull.grown(1.12).points().round().astype(np.int32), (1,))
    left, top, width, height = cv2.boundingRect(keep)
    size = _OVERLAY_WIDTH, max(1, round(_OVERLAY_WIDTH * height / width))
    picture, strength = (
        cv2.resize(layer[top : top + height, left : left + width], size)
        for layer in (grey * keep, difference.in_source(grey.shape))
    )
    tint = np.asarray(0.45 * strength, np.float32)
    orange = cv2.merge([np.full_like(picture, level) for level in _ORANGE_BGR])
    head = cv2.blendLinear(cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR), orange, 1 - tint, tint)
    return cv2.imencode(".jpg", head, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1].tobytes()
