"""Paint over the calipers, dotted lines and text that a scanner burns into its picture."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from gravida.imaging.frame import Box, Pixels

_EDGE_STEP = 70
_ABOVE_GRAIN = 6
_STANDS_OUT = 45
_INK_STEP, _DULLEST_INK, _EVEN_INK = 110, 170, 8
_TELEA_RADIUS = 2
_CELL = 8
# More than this is noise or coarse speckle, which is better left as it is.
_MAX_MARKED_SHARE = 0.08
_NEIGHBOURS = np.ones((3, 3), np.uint8)
_WIDER_THAN_A_STROKE = np.ones((5, 5), np.uint8)
_ALONG_A_STROKE = np.ones((15, 15), np.uint8)


def remove_annotations(grey: Pixels) -> Pixels:
    """`grey` with its graphics inpainted (Telea); `grey` itself if it has none.

    The beam blurs every echo sideways, bone included, so only graphics are both thin and sharp
    from one column to the next.
    """
    edges = _sharp_edges(grey)
    if not 0 < np.count_nonzero(edges) < _MAX_MARKED_SHARE * grey.size:
        return grey
    clean = grey.copy()
    for box in _clusters(edges):
        part = box.cut(clean)
        marks = _marks(part, box.cut(edges))
        if marks.any():
            part[:] = cv2.inpaint(part, marks, _TELEA_RADIUS, cv2.INPAINT_TELEA)
    return clean


def _sharp_edges(grey: Pixels) -> Pixels:
    """1 where a pixel differs from its left neighbour by more than this picture's grain allows."""
    edges = np.zeros(grey.shape, np.uint8)
    steps = cv2.absdiff(grey[:, 1:], grey[:, :-1])
    sharp = steps > _EDGE_STEP
    if not sharp.any():
        return edges
    # Grain grows with brightness, so in a grainy picture it is the bone that looks sharpest.
    brighter = np.maximum(grey[:, 1:], grey[:, :-1])
    sample_steps, sample_levels = steps[::8, ::4], brighter[::8, ::4]
    tissue = (sample_levels > 24) & (sample_levels < 160)
    if np.mean(tissue) > 0.03:
        grain = float(np.median(sample_steps[tissue] / sample_levels[tissue]))
        sharp &= steps > cv2.convertScaleAbs(brighter, alpha=_ABOVE_GRAIN * grain)
        y, x = np.divmod(np.flatnonzero((steps > _INK_STEP) > sharp), steps.shape[1])
        if y.size:
            sharp[y, x] = _is_ink(grey, y, x + (grey[y, x + 1] > grey[y, x]))
    edges[:, 1:] = sharp
    return edges


def _is_ink(grey: Pixels, y: NDArray[np.intp], x: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Among grains as sharp as itself, a stroke is still even, and far above its surroundings."""
    level = grey[y, x].astype(int)
    ink = (level > _DULLEST_INK) & (np.abs(level - grey[y - 1, x]) < _EVEN_INK)
    around = sliding_window_view(np.pad(grey, 3, "edge"), (7, 7))[y[ink], x[ink]]
    ink[ink] = level[ink] - np.median(around.reshape(-1, 49), axis=1) > _INK_STEP
    return np.asarray(ink)


def _clusters(edges: Pixels) -> list[Box]:
    """Boxes around the sharp edges, with room to paint from: Telea's cost grows with area."""
    height, width = edges.shape
    cells = np.zeros((height // _CELL + 1, width // _CELL + 1), np.uint8)
    x, y = (np.asarray(cv2.findNonZero(edges), int).reshape(-1, 2) // _CELL).T
    cells[y, x] = 1
    outlines, _ = cv2.findContours(
        cv2.dilate(cells, _WIDER_THAN_A_STROKE), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    return [
        Box(left * _CELL, top * _CELL, (left + across) * _CELL, (top + down) * _CELL)
        for left, top, across, down in map(cv2.boundingRect, outlines)
    ]


def _marks(grey: Pixels, edges: Pixels) -> Pixels:
    relief = cv2.morphologyEx(grey, cv2.MORPH_TOPHAT, _WIDER_THAN_A_STROKE)
    sure = (cv2.dilate(edges, _NEIGHBOURS) > 0) & (relief > _EDGE_STEP)
    # A stroke that runs sideways has no such edge, but is as bright as its neighbours that do.
    ink = cv2.dilate(grey * sure, _ALONG_A_STROKE)
    strokes = (ink > 0) & (relief > _STANDS_OUT) & (grey > 0.85 * ink)
    return np.asarray(cv2.dilate((sure | strokes).view(np.uint8), _NEIGHBOURS), np.uint8)
