"""Close-ups to train the embedding on. Both classes get the same augmentation."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from gravida.anatomy import Anatomy
from gravida.assessment.lookout import subject_of
from gravida.geometry import Ellipse, affine, pixel_grid, rotation
from gravida.imaging.frame import Box, Frame, Pixels
from gravida.labels.label import Label
from gravida.observer.canvas import resize
from gravida.observer.observer import Observer
from gravida.planes.inspector import Inspector
from gravida.screening.closeup import close_up, inscribed
from gravida.screening.library import NORMAL
from gravida.screening.screener import Input, network_input
from gravida.training.augment import other_scanner, warp
from gravida.training.faults import recompress
from gravida.training.lesions import add_lesion
from gravida.training.samples import load_small
from gravida.training.siamese import Examples

_SIDE, _RADIUS = 224, 80
_TURN, _SHIFT = math.radians(10), 0.1


class Picture(NamedTuple):
    """A square around `region`, which is the skull of a head."""

    grey: Pixels
    region: Ellipse
    anatomy: Anatomy
    finding: str
    source: str
    case: str
    ventricle: Ellipse | None = None


def picture_of(label: Label, inspector: Inspector, finding: str = NORMAL) -> Picture | None:
    """None for a head whose skull is neither labelled nor found."""
    grey, label = load_small(label)
    region = label.outline if label.anatomy in {"head", "abdomen"} else None
    if region is None and label.anatomy == "head":
        subject = subject_of(inspector.inspect(Frame(grey), measure=False), inspector, head=True)
        if subject is None:
            return None
        region = subject.in_source
    region = region or inscribed(Box(0, 0, *grey.shape[::-1]))
    matrix = affine(np.eye(2) * _RADIUS / region.a, region.centre, (_SIDE / 2, _SIDE / 2))
    ventricle = label.landmarks.get("ventricle")
    return Picture(
        warp(grey, matrix, (_SIDE, _SIDE)),
        region.mapped(matrix),
        label.anatomy,
        finding,
        label.source,
        label.patient,
        ventricle and ventricle.mapped(matrix),
    )


def degrade(grey: Pixels, rng: Generator, side: int = 256) -> Pixels:
    """Squeeze into a small square, blur, wash out and compress, as pictures from the web are."""
    small = cv2.GaussianBlur(resize(grey, side, side), (0, 0), rng.uniform(0.6, 1.3))
    black, white = rng.uniform(15, 55), rng.uniform(190, 245)
    washed = black + (white - black) * (np.asarray(small) / 255) ** rng.uniform(0.7, 1)
    return recompress(washed.astype(np.uint8), int(rng.integers(40, 76)))


def widen_ventricle(grey: Pixels, ventricle: Ellipse, rng: Generator) -> Pixels:
    """Stretch a real ventricle to about twice its width, so that its walls and echoes stay real."""
    x, y = pixel_grid(*grey.shape)
    cos, sin = math.cos(ventricle.angle), math.sin(ventricle.angle)
    along = (x - ventricle.x) * cos + (y - ventricle.y) * sin
    across = (y - ventricle.y) * cos - (x - ventricle.x) * sin
    factor = rng.uniform(1.8, 2.8)
    reach = 1.3 * factor * ventricle.b
    window = np.exp(-((along / (1.9 * ventricle.a)) ** 4) - (across / (1.5 * reach)) ** 4)
    pull = ((1 - 1 / factor) * reach * np.tanh(across / reach) * window).astype(np.float32)
    return np.asarray(cv2.remap(grey, x + pull * sin, y - pull * cos, cv2.INTER_LINEAR), np.uint8)


def with_lesion(picture: Picture, rng: Generator) -> Picture:
    if picture.ventricle and rng.random() < 0.5:
        widened = widen_ventricle(picture.grey, picture.ventricle, rng)
        return picture._replace(grey=widened, finding="ventricles")
    lesion = add_lesion(picture.grey, picture.region, rng)
    return picture._replace(grey=lesion.grey, finding=lesion.kind)


def augmented(picture: Picture, rng: Generator) -> Picture:
    """A flip, up to 10° and a 10% shift of the outline, then another scanner or a worse copy."""
    linear = rotation(rng.uniform(-_TURN, _TURN)) @ np.diag([rng.choice([-1, 1]), 1])
    matrix = affine(linear, picture.region.centre, picture.region.centre)
    grey, region = warp(picture.grey, matrix, (_SIDE, _SIDE)), picture.region.mapped(matrix)
    dx, dy = rng.triangular(-_SHIFT, 0, _SHIFT, 2) * region.b
    region = region._replace(x=region.x + dx, y=region.y + dy).grown(rng.uniform(0.96, 1.04))
    if rng.random() < 0.6:
        grey = other_scanner(grey, rng)
    if rng.random() < 0.4:
        grey = degrade(grey, rng, _SIDE)
    return picture._replace(grey=grey, region=region, ventricle=None)


def variants(pictures: Iterable[Picture], copies: int, rng: Generator) -> Iterator[Picture]:
    """Augmented copies. Every other one of a normal head has a simulated lesion."""
    for picture in pictures:
        normal_head = picture.anatomy == "head" and picture.finding == NORMAL
        for copy in range(copies if normal_head or picture.finding != NORMAL else 2):
            yield augmented(with_lesion(picture, rng) if normal_head and copy % 2 else picture, rng)


def examples_of(pictures: Iterable[Picture], observer: Observer, kind: Input) -> Examples:
    rows = [
        (network_input(kind, observer, close_up(p.grey, p.region))[0], *p[2:6]) for p in pictures
    ]
    return Examples._make(np.array(column) for column in zip(*rows, strict=True))
