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
from gravida.training.blemishes import speckle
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
    """Stretch a real ventricle to two or three times its width, so that its walls stay real."""
    x, y = pixel_grid(*grey.shape)
    cos, sin = math.cos(ventricle.angle), math.sin(ventricle.angle)
    along = (x - ventricle.x) * cos + (y - ventricle.y) * sin
    across = (y - ventricle.y) * cos - (x - ventricle.x) * sin
    factor = rng.uniform(2, 3.2)
    reach = 1.3 * factor * ventricle.b
    window = np.exp(-((along / (2.4 * ventricle.a)) ** 4) - (across / (1.5 * reach)) ** 4)
    pull = ((1 - 1 / factor) * reach * np.tanh(across / reach) * window).astype(np.float32)
    wide = cv2.remap(grey, x + pull * sin, y - pull * cos, cv2.INTER_LINEAR)
    # The choroid does not grow with it, so fluid fills the upper part.
    pool = ventricle._replace(a=rng.uniform(1.2, 1.9) * ventricle.a, b=0.85 * factor * ventricle.b)
    upper = np.clip(rng.uniform(0.7, 1.6) - across * np.sign(cos) / (0.5 * pool.b), 0, 1)
    fluid = np.clip(pool.depth(x, y) / 3, 0, 1) * upper * rng.uniform(0.3, 0.9)
    return np.asarray(wide * (1 - fluid), np.uint8)


def drain(grey: Pixels, skull: Ellipse, rng: Generator, *, fossa: bool) -> Pixels:
    """A ragged, wall-less space that keeps a trace of its echoes, as real fluid does.

    In the `fossa` it lies against one end of the skull, as a wide cisterna magna would.
    """
    x, y = pixel_grid(*grey.shape)
    size, turn = skull.b * rng.uniform(0.22, 0.6), rng.uniform(0, 2 * math.pi)
    reach = rng.uniform(0, 0.7)
    centre = skull.at(reach * math.cos(turn), reach * math.sin(turn))
    space = Ellipse(*centre, size, size * rng.uniform(0.5, 1), rng.uniform(0, math.pi))
    if fossa:
        centre = skull.at(rng.choice([-1, 1]) * rng.uniform(0.62, 0.8), rng.normal(0, 0.08))
        space = Ellipse(
            *centre, skull.a * rng.uniform(0.2, 0.35), max(size, 0.35 * skull.b), skull.angle
        )
    depth = space.depth(x, y) + 0.12 * size * speckle(grey.shape, skull.b / 5, rng)
    depth = np.minimum(depth, skull.grown(0.9).depth(x, y))
    extent = np.clip(0.5 + depth / rng.uniform(2, 6), 0, 1)
    black = np.percentile(grey[skull.depth(x, y) > 0], 1)
    # Fluid absorbs little, so what lies beneath it is brighter.
    beneath = np.cumsum(extent, axis=0) / size * rng.uniform(0, 0.2)
    lit = black + (grey - black) * (1 + beneath) * (1 - rng.uniform(0.8, 0.98) * extent)
    return np.asarray(lit.clip(0, 255), np.uint8)


def with_lesion(picture: Picture, rng: Generator) -> Picture:
    if picture.ventricle and rng.random() < 0.7:
        widened = widen_ventricle(picture.grey, picture.ventricle, rng)
        return picture._replace(grey=widened, finding="ventricles")
    if (choice := rng.random()) < 0.3:
        drained = drain(picture.grey, picture.region, rng, fossa=choice < 0.12)
        return picture._replace(grey=drained, finding="fossa" if choice < 0.12 else "cyst")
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
        # Marked ventricles and real findings are scarce, so they are used twice as often.
        scarce = picture.ventricle or picture.finding != NORMAL
        for copy in range(2 * copies if scarce else copies if normal_head else 2):
            yield augmented(with_lesion(picture, rng) if normal_head and copy % 2 else picture, rng)


def examples_of(pictures: Iterable[Picture], observer: Observer, kind: Input) -> Examples:
    rows = [
        (network_input(kind, observer, close_up(p.grey, p.region))[0], *p[2:6]) for p in pictures
    ]
    return Examples._make(np.array(column) for column in zip(*rows, strict=True))
