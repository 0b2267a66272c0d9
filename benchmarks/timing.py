"""Time a job, keeping its first call apart."""

import statistics
import time
from collections.abc import Callable


def report(name: str, job: Callable[[], object], repeats: int) -> None:
    seconds = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        job()
        seconds.append(time.perf_counter() - start)
    print(f"{name}: median {statistics.median(seconds[1:]):.3f} s, first call {seconds[0]:.3f} s")
