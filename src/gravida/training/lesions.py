"""Simulated lesions and deformations inside the skull of a normal head."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from gravida.geometry import Ellipse, Floats, pixel_grid
from gravida.imaging.frame import Pixels
from gravida.training.blemishes import blend, field_grid, speckle

KINDS = ("ventricles", "cyst", "mass", "deformation")
_SHARES = (0.45, 0.3, 0.1, 0.15)


class Lesion(NamedTuple):
    """`extent` runs from 0 to 1 on the field grid."""

    grey: Pixels
    extent: Floats
    kind: str


def add_lesion(grey: Pixels, skull: Ellipse, rng: Generator) -> Lesion:
    kind = str(rng.choice(KINDS, p=_SHARES))
    if kind == "deformation":
        return Lesion(*_deform(grey, skull, rng), kind)
    x, y = field_grid(grey)
    shapes = _ventricles(skull, rng) if kind == "ventricles" else [_blob(skull, rng)]
    depth = np.max([shape.depth(x, y) for shape in shapes], axis=0)
    depth = depth + skull.b * rng.uniform(0.01, 0.05) * speckle(x.shape, skull.b / 14, rng)
    depth = np.minimum(depth, skull.grown(0.9).depth(x, y))
    extent = np.clip(0.5 + depth / (skull.b * rng.uniform(0.03, 0.1)), 0, 1)
    small = np.asarray(cv2.resize(grey, x.shape[::-1], interpolation=cv2.INTER_AREA))
    brain = small[skull.grown(0.85).depth(x, y) > 0]
    dark, bright = np.percentile(brain if brain.size else small, [2, 97])
    texture = 1 + rng.uniform(0.08, 0.25) * speckle(grey.shape, max(1, skull.a / 60), rng)
    if kind == "mass":
        grey = blend(grey, (bright * rng.uniform(1, 1.4) + 15) * texture, 0.85 * extent)
        return Lesion(grey, extent, kind)
    # Fluid is black, and its wall shines where it lies across the beam.
    facing = np.abs(np.gradient(depth, axis=0)) / 4
    wall = np.exp(-(((depth + skull.b * 0.03) / (skull.b * 0.035)) ** 2)) * facing.clip(0.15, 1)
    grey = blend(grey, bright * texture, wall * rng.uniform(0, 1))
    grey = blend(grey, dark * rng.uniform(0.2, 1.1) * texture, extent * rng.uniform(0.8, 1))
    if kind == "ventricles" and rng.random() < 0.6:
        pool = shapes[0]
        centre = pool.at(rng.uniform(-0.4, 0.4), rng.uniform(-0.5, 0.5))
        choroid = Ellipse(*centre, 0.45 * pool.a, 0.3 * pool.b, pool.angle + rng.normal(0, 0.35))
        dangling = np.clip(0.5 + choroid.depth(x, y) / (0.05 * skull.b), 0, 1)
        grey = blend(grey, bright * rng.uniform(0.7, 1.2) * texture, dangling * extent)
    return Lesion(grey, extent, kind)


def _ventricles(skull: Ellipse, rng: Generator) -> list[Ellipse]:
    """Pools beside the midline. Bone often hides the one nearer to the probe."""
    back, width = rng.choice([-1, 1]), rng.uniform(0.15, 0.4)
    along, length, splay = rng.uniform(0.1, 0.45), rng.uniform(0.28, 0.6), rng.uniform(0, 0.4)
    far = 1 if math.cos(skull.angle) > 0 else -1
    return [
        Ellipse(
            *skull.at(back * along, side * (width + rng.uniform(0.02, 0.2))),
            length * skull.a,
            width * skull.b * rng.uniform(0.9, 1.1),
            skull.angle + side * back * splay,
        )
        for side in [far, -far][: rng.integers(1, 3)]
    ]


def _blob(skull: Ellipse, rng: Generator) -> Ellipse:
    turn, reach = rng.uniform(0, 2 * math.pi), rng.uniform(0, 0.75)
    radius = skull.b * rng.uniform(0.2, 0.55)
    centre = skull.at(reach * math.cos(turn), reach * math.sin(turn))
    return Ellipse(*centre, radius, radius * rng.uniform(0.6, 1), rng.uniform(0, math.pi))


def _deform(grey: Pixels, skull: Ellipse, rng: Generator) -> tuple[Pixels, Floats]:
    """Push one part of the skull, with the brain under it, in or out."""
    turn = rng.uniform(0, 2 * math.pi)
    px, py = skull.at(math.cos(turn), math.sin(turn))
    reach = skull.b * rng.uniform(0.3, 0.45)
    push = rng.choice([-1, 1]) * rng.uniform(0.65, 1) * reach / math.dist((px, py), skull.centre)

    def bump(x: Floats, y: Floats) -> Floats:
        return np.asarray(np.exp(-((x - px) ** 2 + (y - py) ** 2) / (2 * reach**2)))

    x, y = pixel_grid(*grey.shape)
    shift = (bump(x, y) * push).astype(np.float32)
    moved = cv2.remap(
        grey, x - shift * (px - skull.x), y - shift * (py - skull.y), cv2.INTER_LINEAR
    )
    return np.asarray(moved, np.uint8), np.clip(3 * bump(*field_grid(grey)) - 1, 0, 1)
