"""Simulated losses of clarity on real images, each with a map of how much it hides."""

import math
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from gravida.geometry import Ellipse, Floats, pixel_grid
from gravida.imaging.frame import Pixels

FIELD_STRIDE = 4


class Spot(NamedTuple):
    """Where a blemish goes (everywhere if `target` is None), and on what structure."""

    target: Ellipse | None
    outline: Ellipse


class Blemished(NamedTuple):
    """`hidden` runs from 0 to 1 on a grid of FIELD_STRIDE pixels."""

    grey: Pixels
    hidden: Floats


Blemish = Callable[[Pixels, Spot, float, Generator], Blemished]


def field_grid(grey: Pixels) -> tuple[Floats, Floats]:
    height, width = (math.ceil(side / FIELD_STRIDE) for side in grey.shape)
    x, y = np.broadcast_arrays(*pixel_grid(height, width, FIELD_STRIDE))
    return x, y


def spread_over(grey: Pixels, field: Floats) -> Floats:
    """From the field grid to one value for each pixel."""
    full = cv2.resize(field.astype(np.float32), None, fx=FIELD_STRIDE, fy=FIELD_STRIDE)
    return np.asarray(full[: grey.shape[0], : grey.shape[1]], np.float32)


def blend(grey: Pixels, other: Floats | Pixels | float, weight: Floats) -> Pixels:
    """Move `grey` towards `other` by `weight`, which is on the field grid."""
    picture = grey.astype(np.float32)
    picture += (other - picture) * spread_over(grey, weight)
    return picture.clip(0, 255).astype(np.uint8)


def speckle(shape: tuple[int, ...], grain: float, rng: Generator) -> Floats:
    """Noise of about unit spread whose grains, like an echo's, are wider than they are deep."""
    size = max(2, round(shape[0] / grain)), max(2, round(shape[1] / grain / rng.uniform(1, 2.5)))
    return np.asarray(cv2.resize(rng.standard_normal(size, np.float32), shape[::-1]), np.float32)


def _ramp(depth: Floats, softness: float) -> Floats:
    return np.asarray(np.clip(0.5 + depth / softness, 0, 1))


def _patch(grey: Pixels, spot: Spot, rng: Generator) -> Floats:
    x, y = field_grid(grey)
    if spot.target is None:
        return np.ones_like(x)
    margin = spot.outline.a * rng.uniform(0.06, 0.16)
    return _ramp(spot.target.depth(x, y) + margin, margin * rng.uniform(0.6, 1.4))


def _beam(grey: Pixels, spot: Spot, lean: float, spread: float, rng: Generator) -> Floats:
    """The band that runs from just above the target to the bottom of the picture."""
    x, y = field_grid(grey)
    target = spot.target or spot.outline
    width, height = target.extent
    below = y - target.y
    half = width / 2 + spot.outline.a * rng.uniform(0.03, 0.15) + spread * below
    start = height / 2 + spot.outline.a * rng.uniform(0.08, 0.35)
    depth = np.minimum(half - np.abs(x - target.x - lean * below), below + start)
    return _ramp(depth, spot.outline.a * rng.uniform(0.04, 0.16))


def shadow(grey: Pixels, spot: Spot, strength: float, rng: Generator) -> Blemished:
    hidden = strength * _beam(grey, spot, rng.uniform(-0.12, 0.12), 0, rng)
    return Blemished(blend(grey, 0, hidden), hidden)


def dropout(grey: Pixels, spot: Spot, strength: float, rng: Generator) -> Blemished:
    hidden = strength * _patch(grey, spot, rng)
    floor = rng.uniform(0, 14) * (1 + 0.3 * speckle(grey.shape, 2, rng))
    return Blemished(blend(grey, floor, hidden), hidden)


def blur(grey: Pixels, spot: Spot, strength: float, rng: Generator) -> Blemished:
    patch = _patch(grey, spot, rng)
    # Often far stronger along one axis, as when the beam is out of focus.
    sigmas = strength * spot.outline.a * 0.075 * rng.permutation([1, rng.uniform(0.25, 1)])
    blurred = cv2.GaussianBlur(grey, (0, 0), sigmaX=sigmas[0] + 0.1, sigmaY=sigmas[1] + 0.1)
    return Blemished(blend(grey, np.asarray(blurred, np.uint8), patch), strength * patch)


def fill(grey: Pixels, spot: Spot, strength: float, rng: Generator) -> Blemished:
    """Replace the target with plain tissue, as when a structure lies out of the plane."""
    patch = _patch(grey, spot, rng)
    small = np.asarray(cv2.resize(grey, patch.shape[::-1], interpolation=cv2.INTER_AREA))
    tissue = small[spot.outline.depth(*field_grid(grey)) > -0.05 * spot.outline.a]
    level = np.median(tissue) if tissue.size else small.mean()
    texture = 1 + rng.uniform(0.05, 0.25) * speckle(grey.shape, max(1, spot.outline.a / 60), rng)
    picture = blend(grey, level * rng.uniform(0.85, 1.35) * texture, strength * patch)
    return Blemished(picture, strength * patch)


def cut_off(grey: Pixels, spot: Spot, strength: float, rng: Generator) -> Blemished:
    """Black out everything beyond a straight edge, as the side of the sector does."""
    x, y = field_grid(grey)
    target, outline = spot.target or spot.outline, spot.outline
    turn = math.atan2(target.y - outline.y, target.x - outline.x) + rng.uniform(-0.25, 0.25)
    beyond = (x - target.x) * math.cos(turn) + (y - target.y) * math.sin(turn)
    beyond += (strength - 0.4) * 0.5 * outline.a
    # What ends at the cut has no clear end either.
    fringe = 0.12 * outline.a * (strength > 0.5)
    hidden = _ramp(beyond + fringe, FIELD_STRIDE)
    return Blemished(blend(grey, 0, _ramp(beyond, FIELD_STRIDE)), hidden)


def clutter(grey: Pixels, spot: Spot, strength: float, rng: Generator) -> Blemished:
    """Echoes from nowhere, of any brightness and grain, over or in place of the target."""
    region = _patch(grey, spot, rng) if rng.random() < 0.8 else _beam(grey, spot, 0, 0, rng)
    grains = np.exp(rng.uniform(0, 2.5, 2))
    size = np.maximum(2, np.array(grey.shape) / grains).astype(int)
    noise = cv2.resize(rng.standard_normal(size, np.float32), grey.shape[::-1])
    echoes = rng.uniform(45, 230) * (1 + rng.uniform(0, 0.5) * noise)
    if rng.random() < 0.3:
        echoes = np.maximum(echoes, grey)
    return Blemished(blend(grey, echoes, strength * region), strength * region)


def wedge_shadow(grey: Pixels, spot: Spot, strength: float, rng: Generator) -> Blemished:
    """A slanting, widening shadow that removes weak echoes before strong ones."""
    hidden = _beam(grey, spot, rng.choice([-1, 1]) * rng.uniform(0.2, 0.5), 0.15, rng)
    weakened = np.maximum(grey.astype(np.float32) - 110 * strength, 0) * (1 - 0.75 * strength)
    return Blemished(blend(grey, weakened, hidden), strength * hidden)


def motion(grey: Pixels, spot: Spot, strength: float, rng: Generator) -> Blemished:
    """The smear of a probe that moves diagonally."""
    patch = _patch(grey, spot, rng)
    smear = np.eye(max(2, round(strength * spot.outline.a * 0.25)), dtype=np.float32)
    kernel = smear[:: rng.choice([-1, 1])] / len(smear)
    smeared = np.asarray(cv2.filter2D(grey, -1, kernel), np.uint8)
    return Blemished(blend(grey, smeared, patch), strength * patch)


def reverberation(grey: Pixels, spot: Spot, strength: float, rng: Generator) -> Blemished:
    """Bright, evenly spaced bands laid over the target."""
    hidden = strength * _patch(grey, spot, rng)
    rows = np.arange(grey.shape[0], dtype=np.float32)[:, None]
    bands = rng.uniform(70, 130) * (1 + 0.25 * np.sin(rows * 60 / spot.outline.a))
    return Blemished(blend(grey, bands * (1 + 0.1 * speckle(grey.shape, 2, rng)), hidden), hidden)


def ghost(grey: Pixels, spot: Spot, strength: float, rng: Generator) -> Blemished:
    """Refraction shows the target twice, to either side of where it is."""
    hidden = strength * _patch(grey, spot, rng)
    shift = np.rint(spot.outline.a * rng.uniform(0.12, 0.2) * np.array([1, rng.choice([-1, 1])]))
    copies = [np.roll(grey, (sign * shift).astype(int).tolist(), (0, 1)) for sign in (1, -1)]
    return Blemished(blend(grey, np.mean(copies, axis=0), hidden), hidden)


def blocks(grey: Pixels, spot: Spot, strength: float, rng: Generator) -> Blemished:
    """A video that lost data, and shows the target as flat squares."""
    patch, side = _patch(grey, spot, rng), max(2.0, 0.2 * strength * spot.outline.a)
    coarse = cv2.resize(grey, None, fx=1 / side, fy=1 / side, interpolation=cv2.INTER_AREA)
    squares = cv2.resize(coarse, grey.shape[::-1], interpolation=cv2.INTER_NEAREST)
    return Blemished(blend(grey, np.asarray(squares, np.uint8), patch), strength * patch)


def menu(grey: Pixels, spot: Spot, strength: float, rng: Generator) -> Blemished:
    """A box of text that the scanner lays over the target."""
    target, (x, y) = spot.target or spot.outline, field_grid(grey)
    across, down = 2 * target.a, 1.3 * target.a
    inside = (np.abs(x - target.x) < across) & (np.abs(y - target.y) < down)
    box = np.full(grey.shape, rng.uniform(0, 70), np.uint8)
    for row, text in enumerate(("GA 28w3d", "EFW 1240g")):
        corner = round(target.x - 0.9 * across), round(target.y + (0.8 * row - 0.15) * down)
        cv2.putText(box, text, corner, cv2.FONT_HERSHEY_SIMPLEX, across / 105, (220,))
    return Blemished(blend(grey, box, strength * inside), strength * inside)


# The others are kept out of all training, to test the criteria on faults of a new kind.
TRAINED: tuple[Blemish, ...] = (shadow, dropout, blur, fill, cut_off, clutter)
