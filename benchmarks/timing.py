"""Time one feature through the command line, Python or HTTP, with its peak memory."""

import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from benchmarks import ROOT

MOST_RUNS, ENOUGH_SECONDS = 9, 1.5
_COLUMNS = ("Feature", "Input", "Interface", "Median (range)", "Runs", "First", "A second", "Peak")

# A process starts with its parent's peak memory, so each job gets a parent that has none.
_LAUNCH = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print("", time.perf_counter() - start, usage.ru_maxrss, file=sys.stderr)
sys.exit(status != 0)
"""


class Case(NamedTuple):
    """`count` things of one `unit`, and what an interface needs to be given them."""

    count: int
    unit: str
    given: Any = None


def timed(job):
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def repeated(measure, enough=ENOUGH_SECONDS):
    """A quick job runs several times, and a long one once."""
    seconds = [measure()]
    while len(seconds) < MOST_RUNS and sum(seconds) + seconds[-1] < enough:
        seconds.append(measure())
    return seconds


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"


def spread(values, show=duration):
    ends = f" ({show(min(values))} to {show(max(values))})" if len(values) > 1 else ""
    return show(median(values)) + ends


def launch(*command, output=subprocess.DEVNULL):
    """Seconds, the peak kilobytes of its largest process, and the output if that is piped."""
    launcher = [sys.executable, "-S", "-c", _LAUNCH, *map(str, command)]
    done = subprocess.run(launcher, stdout=output, stderr=subprocess.PIPE, text=True, cwd=ROOT)
    if done.returncode:
        sys.exit(f"{' '.join(launcher[4:12])} failed:\n{done.stderr}")
    seconds, peak = done.stderr.split()[-2:]
    return float(seconds), int(peak), done.stdout


class Bench:
    """Prints each row as it is measured.

    A feature's cases are a small input, one of ten times the usual size, and perhaps a very long
    one. "First" is the small input's first call, with its imports and models, and is in no median.
    """

    def __init__(self, *, sizes):
        self._sizes, self._columns = sizes, None

    def sizes(self, *counts):
        """Those of small, large and very long that this run includes."""
        return counts[: self._sizes]

    def row(self, cells):
        if list(cells) != self._columns:
            self._columns = list(cells)
            print(f"\n| {' | '.join(cells)} |\n{'|---' * len(cells)}|")
        print(f"| {' | '.join(map(str, cells.values()))} |", flush=True)

    def command(self, feature, cases, arguments):
        """`gravida` with `arguments(given)`. Every run is a new process."""
        program = Path(sys.executable).with_name("gravida")
        for case in cases:
            peaks = []

            def run(given=case.given, peaks=peaks):
                seconds, peak, _ = launch(program, *arguments(given))
                peaks.append(peak)
                return seconds

            seconds = repeated(run, 2 * ENOUGH_SECONDS)
            self._show(feature, case, "Command", seconds, None, max(peaks))

    def python(self, feature, cases, call, *options):
        """The function `call` of calls.py, in a process of its own for each case."""
        for case in cases:
            task = json.dumps([call, cases[0].given, case.given, options], default=str)
            command = (sys.executable, "-m", "benchmarks.calls", task)
            _, peak, output = launch(*command, output=subprocess.PIPE)
            first, *seconds = json.loads(output)
            self._show(feature, case, "Python", seconds, first if case is cases[0] else None, peak)

    def http(self, feature, cases, server, prepare):
        """`prepare(given)` returns the requests to time. The memory is the server's."""
        process = Path("/proc", str(server.process.pid))
        first = timed(prepare(cases[0].given))
        for case in cases:
            (process / "clear_refs").write_text("5")  # starts a new peak
            seconds = repeated(lambda given=case.given: timed(prepare(given)))
            peak = int((process / "status").read_text().split("VmHWM:")[1].split()[0])
            self._show(feature, case, "HTTP", seconds, first if case is cases[0] else None, peak)

    def _show(self, feature, case, interface, seconds, first, peak):
        cells = (
            feature,
            f"{case.count:,} {case.unit}" if case.count else case.unit,
            interface,
            spread(seconds),
            len(seconds),
            duration(first) if first else "",
            f"{case.count / median(seconds):,.0f}" if case.count >= 50 else "",
            f"{peak / 1024:,.0f} MB",
        )
        self.row(dict(zip(_COLUMNS, cells, strict=True)))
