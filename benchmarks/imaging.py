"""Time reading, finding the image area and inpainting, on simulated 1280 × 720 screens."""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from gravida.imaging.area import find_image_area
from gravida.imaging.inpaint import remove_annotations
from gravida.imaging.reading import read_frames

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import scans

FRAMES = 100


def report(name, work):
    wall, cpu = time.perf_counter(), time.process_time()
    count = sum(1 for _ in work)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"{name:24}{1000 * wall / count:6.2f} ms a frame ({1000 * cpu / count:.2f} ms of CPU)")


def main():
    tissue = scans.speckle(540, 800)
    screens = [
        scans.full_screen(np.roll(tissue, 3 * shift, axis=1), size=(1280, 720))[0]
        for shift in range(FRAMES)
    ]
    marked = scans.with_calipers(tissue, (200, 150), (600, 400))
    with tempfile.TemporaryDirectory() as folder:
        report("read H.264", read_frames(scans.write_video(Path(folder, "scan.mp4"), screens)))
    report("find the image area", map(find_image_area, screens * 10))
    report("inpaint, no marks", map(remove_annotations, [tissue] * FRAMES))
    report("inpaint, calipers", map(remove_annotations, [marked] * FRAMES))


if __name__ == "__main__":
    main()
