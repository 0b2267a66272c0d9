"""One picture from a scan, with whatever scale its file can be trusted for."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]


class Box(NamedTuple):
    """Source pixels; `right` and `bottom` are exclusive."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    def cut(self, pixels: Pixels) -> Pixels:
        return pixels[self.top : self.bottom, self.left : self.right]


class Scale(NamedTuple):
    """Millimetres per pixel on each axis."""

    x: float
    y: float
    source: Literal["region", "pixel_spacing", "user"]


class Panel(NamedTuple):
    """One 2D tissue picture on the screen. A split screen has several, each with its scale."""

    box: Box
    scale: Scale | None


@dataclass(frozen=True)
class Frame:
    """`grey` is (height, width). `panels` is empty where the file does not describe its screen."""

    grey: Pixels
    file: str | None = None
    index: int = 0
    seconds: float | None = None
    panels: tuple[Panel, ...] = ()
    scale: Scale | None = None
