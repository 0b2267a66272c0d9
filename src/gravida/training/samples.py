"""Draw augmented images with their targets. A weight of 0 marks what no label says."""

import math
import zlib
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from gravida.anatomy import ANATOMIES, BRAIN_PLANES, LANDMARKS
from gravida.geometry import Ellipse, Floats, resizing
from gravida.imaging.frame import Pixels
from gravida.imaging.reading import read_frame
from gravida.labels.label import Label
from gravida.observer.canvas import CHANNEL, EDGE_SOFTNESS, MAP_GRID, MAP_SHAPE, MAPS, resize
from gravida.training import augment, blemishes
from gravida.training.lesions import add_lesion

UNKNOWN = -100
_CACHED_SIDE = 640
_FAR = -12.0
# How often each kind of image is drawn, whatever the number of files.
_SHARES = {
    "head": 17,
    "head thalamic": 10,
    "head ventricular": 9,
    "head cerebellar": 5,
    "head other": 0.7,
    "abdomen": 17,
    "femur": 17,
    "thorax": 11,
    "cervix": 1,
    "other": 10,
}


class Sample(NamedTuple):
    """`logits` and `weights` are (maps, 56, 72)."""

    grey: Pixels
    anatomy: int
    brain_plane: int
    oblique: float
    logits: NDArray[np.float32]
    weights: NDArray[np.float32]


def load_small(label: Label) -> tuple[Pixels, Label]:
    """The image at no more than a close-up can use, and its label to match."""
    grey = read_frame(label.image, label.frame).grey
    height, width = grey.shape
    zoom = min(1.0, _CACHED_SIDE / max(height, width))
    small = resize(grey, round(width * zoom), round(height * zoom * label.pixel_aspect))
    return small, label.mapped(resizing(grey.shape, small.shape))


class Sampler:
    def __init__(self, labels: Sequence[Label]) -> None:
        self._examples = [load_small(label) for label in labels]
        names = " ".join(f"{label.image.stem} {label.frame}" for label in labels)
        self.fingerprint = zlib.crc32(names.encode())
        kinds = [f"{label.anatomy} {label.brain_plane or ''}".strip() for label in labels]
        # Within a kind, a small source counts for more than its size: it is another scanner.
        sizes = Counter(zip(kinds, (label.source for label in labels), strict=True))
        odds = np.array(
            [sizes[kind, label.source] ** -0.4 for kind, label in zip(kinds, labels, strict=True)]
        )
        for kind in set(kinds):
            members = np.array(kinds) == kind
            odds[members] *= _SHARES[kind] / odds[members].sum()
        self._cumulative = np.cumsum(odds / odds.sum())

    def draw(self, rng: Generator) -> Sample:
        logits = np.full((len(MAPS), *MAP_SHAPE), _FAR, np.float32)
        weights = np.zeros_like(logits)
        if rng.random() < 0.015:
            other = ANATOMIES.index("other")
            return Sample(augment.not_a_scan(rng), other, UNKNOWN, UNKNOWN, logits, weights)
        grey, label = self._examples[np.searchsorted(self._cumulative[:-1], rng.random())]

        oblique, linear = float(UNKNOWN), np.eye(2)
        if label.outline and label.anatomy != "femur":
            oblique = 0.0
            if rng.random() < 0.08:
                oblique, linear = (
                    1.0,
                    augment.oblique_stretch(label.outline, rng.uniform(0.6, 1), rng),
                )
        elif rng.random() < 0.08:
            # The other classes are stretched too, or stretching would give the class away.
            linear = augment.oblique_stretch(_anywhere(rng), rng.uniform(0.3, 1), rng)
        matrix = augment.random_framing(grey.shape, label.outline, linear, rng)
        grey, label = augment.warp(grey, matrix), label.mapped(matrix)
        if np.count_nonzero(grey) < 0.6 * grey.size and rng.random() < 0.35:
            grey = augment.amid_tissue(grey, rng)
        _draw_structures(label, logits, weights)
        brain_plane = BRAIN_PLANES.index(label.brain_plane) if label.brain_plane else UNKNOWN

        if label.anatomy == "head" and label.outline and rng.random() < 0.14:
            grey = _with_lesion(grey, label.outline, logits, weights, rng)
            brain_plane, oblique = UNKNOWN, UNKNOWN
        elif rng.random() < 0.3:
            grey, severe = _with_blemish(grey, label, logits, weights, rng)
            brain_plane = UNKNOWN if severe else brain_plane
        if rng.random() < 0.2:
            grey = _in_sector(grey, label.outline, rng)
        if rng.random() < 0.85:
            grey = augment.other_scanner(grey, rng)
        if rng.random() < 0.25:
            augment.burn_in(grey, rng)
        return Sample(grey, ANATOMIES.index(label.anatomy), brain_plane, oblique, logits, weights)


def _anywhere(rng: Generator) -> Ellipse:
    return Ellipse(rng.normal(144, 15), rng.normal(112, 15), 80, 65, rng.uniform(0, math.pi))


def _logit(probability: Floats) -> Floats:
    clipped = np.clip(probability, 1e-5, 1 - 1e-5)
    return np.asarray(np.log(clipped / (1 - clipped)))


def _draw_structures(label: Label, logits: Floats, weights: Floats) -> None:
    """Maps are trained only on their own anatomy, so an unsure class still gets a whole mask."""
    if outline := label.outline:
        channel, depth = CHANNEL[label.anatomy], outline.depth(*MAP_GRID)
        logits[channel], weights[channel] = depth / EDGE_SOFTNESS, 1
        weights[CHANNEL["obscured"]] = depth > -0.2 * outline.a
        if label.rough_outline:
            weights[channel] = np.abs(depth) > 0.08 * outline.b
        if label.anatomy == "head":
            weights[CHANNEL["lesion"]] = 1
        if label.anatomy == "femur":
            logits[channel] += 3
            (x, y), reach = MAP_GRID, max(3.5, 0.055 * outline.a)
            squares = [
                (x - u) ** 2 + (y - v) ** 2 for u, v in (outline.at(-1, 0), outline.at(1, 0))
            ]
            logits[CHANNEL["femur_ends"]] = _logit(
                0.98 * np.exp(-np.minimum(*squares) / 2 / reach**2)
            )
            weights[CHANNEL["femur_ends"]] = 1
    if label.brain_plane in {"thalamic", "cerebellar"}:
        # The ventricle is measured only in its own plane, so its map learns to stay dark in others.
        weights[CHANNEL["ventricle"]] = 0.5
    for name, mark in label.landmarks.items():
        weights[CHANNEL[name]] = 1
        if mark:
            logits[CHANNEL[name]] = (mark.depth(*MAP_GRID) + 1) / (0.6 * EDGE_SOFTNESS)


def _with_lesion(
    grey: Pixels, skull: Ellipse, logits: Floats, weights: Floats, rng: Generator
) -> Pixels:
    lesion = add_lesion(grey, skull, rng)
    logits[CHANNEL["lesion"]] = _logit(lesion.extent)
    weights[[CHANNEL[name] for name in LANDMARKS]] = 0
    if lesion.kind == "deformation":
        weights[CHANNEL["head"]] = lesion.extent == 0
    return lesion.grey


def _with_blemish(
    grey: Pixels, label: Label, logits: Floats, weights: Floats, rng: Generator
) -> tuple[Pixels, bool]:
    """Every class gets blemishes, at places that matter and at places that do not."""
    outline = label.outline or _anywhere(rng)
    blemish = blemishes.TRAINED[rng.integers(len(blemishes.TRAINED))]
    marks = [mark for mark in label.landmarks.values() if mark]
    turn = rng.choice([0, math.pi]) if label.anatomy == "femur" else rng.uniform(0, 2 * math.pi)
    reach, radius = 1.0, outline.a * rng.uniform(0.12, 0.25)
    if blemish is not blemishes.cut_off and label.outline and rng.random() < 0.3:
        reach = rng.uniform(0, 1.5)
    centre = outline.at(reach * math.cos(turn), reach * math.sin(turn))
    target: Ellipse | None = Ellipse(*centre, radius, radius, 0)
    if marks and rng.random() < 0.4:
        blemish = blemishes.fill if rng.random() < 0.75 else blemishes.shadow
        target = marks[rng.integers(len(marks))]
    elif blemish is blemishes.blur and rng.random() < 0.4:
        target = None
    strength = min(1.0, rng.uniform(0.25, 1.2))
    grey, hidden = blemish(grey, blemishes.Spot(target, outline), strength, rng)
    logits[CHANNEL["obscured"]] = _logit(hidden)
    for name, mark in label.landmarks.items():
        if mark:
            visible = np.clip((0.85 - hidden) / 0.45, 0, 1)
            logits[CHANNEL[name]] = np.minimum(logits[CHANNEL[name]], _logit(visible))
    return grey, strength > 0.6


def _in_sector(grey: Pixels, outline: Ellipse | None, rng: Generator) -> Pixels:
    """Frame the picture as a fan, unless that would cut its structure."""
    mask = augment.sector_mask(rng)
    if outline:
        small = np.asarray(cv2.resize(mask, MAP_SHAPE[::-1]))
        if not small[outline.depth(*MAP_GRID) > -4].all():
            return grey
    return grey * mask
