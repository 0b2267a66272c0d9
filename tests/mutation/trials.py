"""Read damaged files in a worker process, so that a crash or a hang is a result too."""

import multiprocessing
import os
import resource
import signal
import tempfile
import traceback
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from gravida.errors import GravidaError
from mutation import documents, pictures, tables
from mutation.sample import AS_STATED, REFUSED, UNCHANGED, Damaged, WrongError

FORMATS = pictures.FORMATS | tables.FORMATS | documents.FORMATS
SOUND = (REFUSED, UNCHANGED, AS_STATED)
MAX_CPU_SECONDS, MAX_WALL_SECONDS = 5, 120
MAX_RESIDENT_GB, MAX_ADDRESS_GB = 1, 8


class Setting(NamedTuple):
    """With an `inspector`, pictures whose pixels changed are measured too."""

    data: Path
    folder: Path
    inspector: Any


class Trial(NamedTuple):
    """`format` and `seed` settle the damage, so a trial can be run again alone."""

    format: str
    seed: int
    outcome: str
    detail: str = ""


def run(cases, data, *, measure):
    """Yield a `Trial` for each (format, seed). A worker that dies is replaced."""
    waiting, context = list(cases), multiprocessing.get_context("spawn")
    while waiting:
        ours, theirs = context.Pipe(duplex=False)
        with tempfile.TemporaryDirectory() as folder:
            worker = context.Process(
                target=_work, args=(waiting, data, Path(folder), measure, theirs)
            )
            worker.start()
            theirs.close()
            try:
                while waiting and (trial := ours.recv()):
                    waiting.pop(0)
                    yield trial
            except EOFError:
                worker.join()
                hung = worker.exitcode in (-signal.SIGPROF, -signal.SIGALRM)
                said = Path(folder, "stderr").read_text(errors="replace").strip()[-300:]
                yield Trial(
                    *waiting.pop(0), "hang" if hung else "crash", f"{worker.exitcode} {said}"
                )
            finally:
                worker.kill()
                worker.join()


def _work(cases, data, folder, measure, results):
    resource.setrlimit(resource.RLIMIT_AS, (MAX_ADDRESS_GB << 30,) * 2)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.dup2(os.open(folder / "stderr", os.O_WRONLY | os.O_CREAT | os.O_APPEND), 2)
    inspector = None
    if measure:
        from gravida.planes.inspector import load_inspector

        inspector = load_inspector()
    prepared = {}
    for name, seed in cases:
        if name not in prepared:
            sample = FORMATS[name](Setting(data, Path(tempfile.mkdtemp(dir=folder)), inspector))
            prepared[name] = sample, sample.file.read_bytes(), sample.read()
        sample, original, before = prepared[name]
        random, content = Random(f"{name} {seed}"), original
        while content == original:
            edit = random.choice(sample.edits)
            content = edit(original, random)
        sample.file.write_bytes(content)
        os.ftruncate(2, 0)
        signal.setitimer(signal.ITIMER_PROF, MAX_CPU_SECONDS)
        signal.alarm(MAX_WALL_SECONDS)
        outcome, detail = _try(sample, Damaged(original, content), before)
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.alarm(0)
        said = (folder / "stderr").read_text(errors="replace")
        # A C library may add its own line about a damaged file. Python must not.
        if outcome in SOUND and (
            "Traceback" in said or "RuntimeWarning" in said or "UserWarning" in said
        ):
            outcome, detail = "noise", said.strip()[-200:]
        swollen = _resident_gb() > MAX_RESIDENT_GB
        results.send(
            Trial(name, seed, "memory" if swollen else outcome, f"{edit.__name__}: {detail}")
        )
        if swollen:
            results.send(None)
            return


def _resident_gb():
    """This program's peak. `ru_maxrss` would count that of the process that started it."""
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 2**20


def _try(sample, damaged, before):
    try:
        return sample.judge(damaged, before, sample.read()), ""
    except WrongError as error:
        return "wrong", str(error)[:300]
    except GravidaError as error:
        # FFmpeg has a subclass, for a size that it declines to allocate.
        if type(error.__context__) is MemoryError:
            return "memory", ""
        return ("noise", repr(str(error))[:300]) if "\n" in str(error) else (REFUSED, "")
    # A panic in a Rust library is not an Exception.
    except BaseException as error:
        places = traceback.extract_tb(error.__traceback__)
        place = [one for one in places if "site-packages" not in one.filename][-1]
        return "traceback", f"{error!r:.200} at {Path(place.filename).name}:{place.lineno}"
