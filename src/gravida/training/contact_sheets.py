"""Number the dark regions of each abdomen, so that a labeller can pick the stomach and the vein.

Run `python -m gravida.training.contact_sheets DATA OUT`.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import pandas as pd
from cv2.typing import MatLike

TILE = 450
COLUMNS = 3
PER_SHEET = 9
MOST_PROPOSALS = 7
# One colour for each number, in BGR, so that neighbouring outlines can be told apart.
COLOURS = (
    (0, 255, 255),
    (0, 255, 0),
    (255, 255, 0),
    (255, 80, 255),
    (0, 150, 255),
    (90, 90, 255),
    (255, 170, 110),
)


class Ellipse(NamedTuple):
    """Centre and full axes in pixels, and the major axis' angle from +x towards +y."""

    x: float
    y: float
    major: float
    minor: float
    degrees: float

    def scaled(self, factor: float, *, left: float = 0, top: float = 0) -> "Ellipse":
        """Scale about the origin, then move the origin to (left, top)."""
        x, y, major, minor = (factor * length for length in self[:4])
        return Ellipse(x + left, y + top, major, minor, self.degrees)

    def draw(self, image: MatLike, colour: Sequence[int], *, thickness: int) -> None:
        box = ((self.x, self.y), (self.major, self.minor), self.degrees)
        cv2.ellipse(image, box, colour, thickness, cv2.LINE_AA)


def propose(grey: MatLike, outline: Ellipse) -> list[Ellipse]:
    """Return the anechoic regions inside an abdomen's outline, the most distinct first."""
    tile, zoom, left, top = _crop(grey, outline)
    inside = np.zeros_like(tile)
    wall = outline.scaled(zoom, left=left, top=top)
    wall._replace(major=0.9 * wall.major, minor=0.9 * wall.minor).draw(inside, [255], thickness=-1)
    taken = np.zeros(tile.shape, bool)
    proposals: list[Ellipse] = []
    for _, contour in sorted(_dark_regions(tile, inside), key=lambda found: -found[0]):
        region = cv2.drawContours(np.zeros_like(tile), [contour], 0, [1], -1) > 0
        if taken[region].mean() > 0.1:
            continue
        taken |= region
        fitted = _fit(contour)
        proposals.append(fitted.scaled(1 / zoom, left=-left / zoom, top=-top / zoom))
        if len(proposals) == MOST_PROPOSALS:
            break
    return proposals


def _crop(grey: MatLike, outline: Ellipse) -> tuple[MatLike, float, float, float]:
    """Return the abdomen at one fixed size, with the zoom and shift that took it there."""
    zoom = TILE / (1.04 * outline.major)
    left, top = TILE / 2 - zoom * outline.x, TILE / 2 - zoom * outline.y
    tile = cv2.warpAffine(grey, np.array([[zoom, 0, left], [0, zoom, top]]), (TILE, TILE))
    return tile, zoom, left, top


def _dark_regions(tile: MatLike, inside: MatLike) -> Iterator[tuple[float, MatLike]]:
    """Yield a score and a contour for each region under each of many thresholds."""
    smooth = cv2.GaussianBlur(tile.astype(np.float32), (0, 0), 2.5)
    # Dividing by the surroundings evens out gain and shadow, which would swallow thin vessels.
    relative = np.asarray((smooth + 10) / (cv2.blur(smooth, (121, 121)) + 10), np.float32)
    abdomen_area = np.count_nonzero(inside)
    for level in np.arange(0.2, 0.95, 0.05):
        dark = ((relative < level) & (inside > 0)).astype(np.uint8)
        opened = cv2.morphologyEx(dark, cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
        for contour in cv2.findContours(opened, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
            share = cv2.contourArea(contour) / abdomen_area
            if 0.0015 < share < 0.16:
                solidity = cv2.contourArea(contour) / cv2.contourArea(cv2.convexHull(contour))
                yield _edge_contrast(relative, contour) * share**0.2 * solidity, contour


def _edge_contrast(relative: MatLike, contour: MatLike) -> float:
    """Measure the step across the weaker part of the edge: only fluid has walls all round."""
    points = contour[:, 0]
    along = np.roll(points, -4, axis=0) - np.roll(points, 4, axis=0)
    outward = along[:, ::-1] * (-1, 1) / np.maximum(np.hypot(*along.T), 1)[:, None]
    outer, inner = (
        relative[tuple(np.clip(points + reach * outward, 0, TILE - 1).round().astype(int).T[::-1])]
        for reach in (5, -3)
    )
    return float(np.quantile(np.log(outer / inner), 0.3))


def _fit(contour: MatLike) -> Ellipse:
    """Return the ellipse with the region's centre and second moments."""
    m = cv2.moments(contour)
    spread = np.array([[m["mu20"], m["mu11"]], [m["mu11"], m["mu02"]]]) / m["m00"]
    return _ellipse(m["m10"] / m["m00"], m["m01"] / m["m00"], 16 * spread)


def _ellipse(x: float, y: float, shape: MatLike) -> Ellipse:
    """Build an ellipse from a matrix whose eigenvalues are its squared full axes."""
    squares, axes = np.linalg.eigh(shape)
    minor, major = np.sqrt(squares)
    return Ellipse(x, y, major, minor, np.degrees(np.arctan2(axes[1, 1], axes[0, 1])) % 180)


def draw_tile(grey: MatLike, outline: Ellipse, regions: Sequence[Ellipse], title: str) -> MatLike:
    """Draw the abdomen with its regions numbered from 1."""
    crop, zoom, left, top = _crop(grey, outline)
    # Lifting the dark greys separates fluid from shadowed tissue.
    lifted = 255 * np.clip(crop / max(np.quantile(crop, 0.995), 1), 0, 1) ** 0.75
    tile = cv2.cvtColor(lifted.astype(np.uint8), cv2.COLOR_GRAY2BGR)
    for number, (region, colour) in enumerate(zip(regions, COLOURS, strict=False), 1):
        shown = region.scaled(zoom, left=left, top=top)
        # The outline stands a little off, to leave the region's own wall in view.
        shown._replace(major=shown.major + 8, minor=shown.minor + 8).draw(tile, colour, thickness=1)
        angle, reach = np.radians(shown.degrees), shown.minor / 2 + 14
        corner = int(shown.x + reach * np.sin(angle) - 5), int(shown.y - reach * np.cos(angle) + 5)
        cv2.putText(tile, str(number), corner, cv2.FONT_HERSHEY_SIMPLEX, 0.55, colour, 2)
    cv2.putText(tile, title, (4, 22), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (255, 255, 255), 2)
    return tile


def write_sheet(tiles: Sequence[MatLike], path: Path) -> None:
    sheet = np.zeros((PER_SHEET // COLUMNS * TILE, COLUMNS * TILE, 3), np.uint8)
    for place, tile in enumerate(tiles):
        top, left = (TILE * step for step in divmod(place, COLUMNS))
        sheet[top : top + TILE, left : left + TILE] = tile
    path.write_bytes(cv2.imencode(".png", sheet)[1].tobytes())


def abdomens(data: Path) -> Iterator[tuple[Path, Ellipse]]:
    """Yield each measured abdomen's image and outline."""
    images = {path.stem: path for path in (data / "fetal-planes/Images").iterdir()}
    table = pd.read_csv(data / "fetal-calipers/Abdomen.csv").drop_duplicates("image_name")
    points = table.loc[:, "tad_1_x":"apad_2_y"].to_numpy(float).reshape(-1, 2, 2, 2)
    for name, ends in zip(table["image_name"], points, strict=True):
        middles, diameters = ends.mean(axis=1), ends[:, 1] - ends[:, 0]
        crossing = np.hypot(*(middles[0] - middles[1])) <= 0.15 * np.hypot(*diameters.T).max()
        if crossing and Path(name).stem in images:
            x, y = middles.mean(axis=0)
            yield images[Path(name).stem], _ellipse(x, y, diameters.T @ diameters)


def write_sheets(data: Path, out: Path) -> None:
    """Write the sheets, and `proposals.csv`, which gives each tile's image and numbered regions."""
    out.mkdir(parents=True, exist_ok=True)
    found = list(abdomens(data))
    rows = []
    for first in range(0, len(found), PER_SHEET):
        tiles = []
        for tile, (path, outline) in enumerate(found[first : first + PER_SHEET], first):
            grey = np.asarray(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE))
            regions = propose(grey, outline)
            tiles.append(draw_tile(grey, outline, regions, str(tile)))
            rows += [(tile, path.stem, n, *region) for n, region in enumerate(regions, 1)]
        write_sheet(tiles, out / f"sheet-{first // PER_SHEET:02}.png")
    table = pd.DataFrame(rows, columns=["tile", "image", "number", *Ellipse._fields])
    table.to_csv(out / "proposals.csv", index=False, float_format="%.1f")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="folder with fetal-planes and fetal-calipers")
    parser.add_argument("out", type=Path, help="folder for the sheets and proposals.csv")
    arguments = parser.parse_args()
    write_sheets(arguments.data, arguments.out)
