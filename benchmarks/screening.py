"""Time the anomaly screen on one core: `python benchmarks/screening.py [DATA]`."""

import os
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import Any

import cv2

from gravida.assessment.enrol import prepare
from gravida.assessment.lookout import Lookout, subject_of
from gravida.assessment.screen import Screen
from gravida.imaging.reading import read_frame
from gravida.screening.closeup import close_up
from gravida.screening.library import Library
from gravida.screening.summary import summarise


def show(name: str, work: Callable[[Any], object], items: Sequence[Any]) -> None:
    times = []
    for item in items:
        start = time.perf_counter()
        work(item)
        times.append(time.perf_counter() - start)
    print(f"{name}: {1000 * median(times):.3f} ms")


def main() -> None:
    data = Path(sys.argv[1] if sys.argv[1:] else os.environ.get("GRAVIDA_DATA", "../shared/data"))
    cv2.setNumThreads(1)
    screen = Screen()
    inspector, screener = screen.inspector, screen.screener
    frames = [read_frame(path, 0) for path in sorted(data.glob("hc18/*/*0_HC.*"))[:60]]
    heads = [found for found in map(inspector.inspect, frames) if found.plane == "head"]
    subjects = list(filter(None, (subject_of(found, inspector) for found in heads)))
    looks = [screener.embedder.look(one.clean, one.region) for one in subjects]
    views = [close_up(one.clean, one.region) for one in subjects]
    passes = [inspector.observer.observe(view.canvas) for view in views]

    lookout = Lookout()
    video = [one.model_copy(update={"seconds": i / 25}) for i, one in enumerate(heads * 10)]
    show("Added to each frame of a video in `assess`", lookout.offer, video)
    show(
        "A screened head, apart from the map: two embeddings and the score",
        lambda row: (
            [screener.embedder.embed(summarise(passes[row])) for _ in range(2)],
            screener.score(looks[row]),
        ),
        range(len(passes)),
    )
    show("One pass for the map, of two", lambda v: inspector.observer.observe(v.canvas), views)
    show("A screened head in all, calipers already placed", screen.image, heads)
    show("The same with its overlay", lambda found: screen.image(found, draw=True), heads)
    unmeasured = [inspector.inspect(frame, measure=False) for frame in frames]
    show("Added to each head frame in `screen`, with its outline", screen.image, unmeasured)
    with tempfile.TemporaryDirectory() as folder:
        library = Library(Path(folder), may_be_new=True)

        def enrol(some: Sequence[Any]) -> None:
            library.saved(*prepare(some, library, screen, label="normal")[:2])

        show("Enrol five examples", enrol, [frames[:5]])


if __name__ == "__main__":
    main()
