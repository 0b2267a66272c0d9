"""Grade each criterion from the observer's features, pooled where the criterion is judged."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import cv2
import numpy as np

from gravida.anatomy import ANATOMIES, LANDMARKS, Plane
from gravida.geometry import Ellipse, Floats, pixel_grid
from gravida.imaging.frame import Box
from gravida.observer.canvas import CHANNEL, HEIGHT, MAP_GRID, WIDTH
from gravida.observer.observer import FEATURE_STRIDE, Observation, sigmoid
from gravida.observer.shapes import find_landmark
from gravida.planes.criteria import CRITERIA, LEAST_SPAN, MET_FROM, STEEPEST_FEMUR, Criterion

FEATURE_SHAPE = HEIGHT // FEATURE_STRIDE, WIDTH // FEATURE_STRIDE
_FEATURE_GRID = pixel_grid(*FEATURE_SHAPE, FEATURE_STRIDE)
# A caliper may lie this share of the long semi-axis outside the picture, as sonographers' do.
_OVERHANG = 0.05


class Probes(NamedTuple):
    """One row of `evidence` for each place where a learned criterion is judged."""

    criteria: list[Criterion]
    regions: list[Ellipse]
    evidence: Floats


class Grade(NamedTuple):
    """`value` is None where the model has not learned the criterion. `region` is on the canvas."""

    value: float | None
    region: Ellipse
    reading: float | None = None
    cut_off: bool = False


def perceptron(inputs: Any, weights: Mapping[str, Any]) -> Any:
    """One hidden layer, on NumPy arrays for inference and on tensors for training."""
    hidden = inputs @ weights["w1"] + weights["b1"]
    return (hidden * (hidden > 0)) @ weights["w2"] + weights["b2"]


def layers(weights: Mapping[str, Floats], prefix: str) -> dict[str, Floats]:
    """One perceptron's weights out of a bundle's; empty if it was not trained."""
    return {
        name.removeprefix(f"{prefix}."): array
        for name, array in weights.items()
        if name.startswith(f"{prefix}.")
    }


def pool_under(regions: list[Ellipse], layers: Floats, grid: tuple[Floats, Floats]) -> Floats:
    """The mean of (layers, height, width) around each region: (regions, layers)."""
    x, y, a, b, _ = np.array(regions, np.float32).T[:, :, None]
    spacing = grid[0][0, 1] - grid[0][0, 0]
    sigma = np.maximum(0.6 * np.sqrt(a * b), 0.6 * spacing)
    across = np.exp(-0.5 * np.minimum(((grid[0] - x) / sigma) ** 2, 60))
    down = np.exp(-0.5 * np.minimum(((grid[1].T - y) / sigma) ** 2, 60))
    # One small product for each layer. A single large one would wake BLAS's spinning threads,
    # which halves the frame rate.
    pooled = np.einsum("lyr,ry->rl", layers @ across.T, down)
    return np.asarray(pooled / (across.sum(1) * down.sum(1))[:, None])


def probe(plane: Plane, seen: Observation, outline: Ellipse) -> Probes:
    """Each row: pooled features, how obscured the place is, the criterion's own cue, roundness."""
    thalamic, ventricular, cerebellar, other = (seen.brain_plane + 1e-4).tolist()
    cues = {
        "symmetry": -seen.oblique,
        "thalami": math.log(thalamic / (ventricular + other)),
        "no_cerebellum": math.log((thalamic + ventricular) / cerebellar),
    }
    inside = outline.depth(*MAP_GRID) if plane != "femur" else seen.maps[0]
    criteria, regions = [], []
    for criterion in CRITERIA[plane].values():
        if criterion.name in LANDMARKS:
            region, cues[criterion.name] = find_landmark(criterion.name, seen.maps, inside)
            places = [region]
        else:
            places = [] if criterion.kind == "direct" else criterion.regions(outline)
        criteria += [criterion] * len(places)
        regions += places
    obscured = cv2.resize(sigmoid(seen.maps[CHANNEL["obscured"]]), FEATURE_SHAPE[::-1])
    pooled = pool_under(regions, np.concatenate([seen.features, obscured[None]]), _FEATURE_GRID)
    roundness = outline.b / outline.a
    own = [(cues.get(c.name, 0), roundness * (c.name == "symmetry")) for c in criteria]
    return Probes(criteria, regions, np.hstack([pooled, np.array(own, np.float32)]))


class Conceiver:
    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self._heads = {
            plane: {name: layers(weights, f"{plane}.{name}") for name in criteria}
            for plane, criteria in CRITERIA.items()
        }

    def grade(self, plane: Plane, seen: Observation, outline: Ellipse) -> dict[str, Grade]:
        """Every criterion of `plane`, in the order of CRITERIA."""
        picture = seen.canvas.picture
        # This anatomy's lead over all the others, so it must be three times as likely as they are.
        in_view = max(0.0, 2 * float(seen.anatomy[ANATOMIES.index(plane)]) - 1)
        grades = {"in_view": Grade(in_view, outline), **_geometry(plane, outline, picture)}
        criteria, regions, evidence = probe(plane, seen, outline)
        row = 0
        while row < len(criteria):
            criterion = criteria[row]
            rows = slice(row, row + len(criterion.places))
            grades[criterion.name] = self._worst(plane, criterion, regions[rows], evidence[rows])
            if criterion.on_outline:
                outermost = max(regions[rows], key=lambda region: _overhang(region, picture))
                if _overhang(outermost, picture) > _OVERHANG * outline.a:
                    grades[criterion.name] = Grade(0.0, outermost, cut_off=True)
            row = rows.stop
        return {name: grades[name] for name in CRITERIA[plane]}

    def _worst(
        self, plane: Plane, criterion: Criterion, regions: list[Ellipse], evidence: Floats
    ) -> Grade:
        if not (head := self._heads[plane][criterion.name]):
            return Grade(None, regions[0])
        logits = perceptron(evidence, head)[:, 0]
        worst = int(logits.argmin())
        return Grade(0.5 + 0.5 * math.tanh(0.5 * logits[worst]), regions[worst])


def _overhang(region: Ellipse, picture: Box) -> float:
    x, y = region.centre
    return max(picture.left - x, x - picture.right, picture.top - y, y - picture.bottom)


def _geometry(plane: Plane, outline: Ellipse, picture: Box) -> dict[str, Grade]:
    """Criteria that are computed, scaled so that their limit falls on MET_FROM."""
    width, height = (2 * outline.a, 0) if plane == "femur" else outline.extent
    span = max(width / picture.width, height / picture.height)
    enough = MET_FROM + (span / LEAST_SPAN[plane] - 1)
    grades = {"magnification": Grade(min(1, max(0, enough)), outline, math.floor(100 * span))}
    if plane == "femur":
        degrees = math.degrees(math.asin(abs(math.sin(outline.angle))))
        level = MET_FROM + (STEEPEST_FEMUR - degrees) / 60
        grades["angle"] = Grade(min(1, max(0, level)), outline, math.ceil(degrees))
    return grades
