"""Each feature as the workstation's API offers it. A function returns the requests to time."""

import json
import struct
from contextlib import contextmanager
from functools import partial

from websockets.sync.client import connect

from benchmarks.inputs import AGE, grey


def answers(desk, kind, typed):
    """Enter one form, and fetch the new assessment."""
    return partial(desk.edit, _dated(desk, desk.start()), kind, answers=typed)


def ctg(desk, file, examination=None):
    examination = examination or desk.start()
    parts = [("files", (part.name, part.read_bytes())) for part in file.parent.iterdir()]
    form = {"revision": desk.standing(examination)["revision"]}

    def attach():
        desk.call("POST", f"/api/examinations/{examination}/ctg", data=form, files=parts)
        assert desk.result(examination)["evidence"]["ctg"]

    return attach


def scan(desk, folder, frames):
    """From the first byte to the assessment. The client asks every 50 ms if it is ready."""
    files = {path.name: path.read_bytes() for path in folder.iterdir()}

    def upload():
        (examination,) = desk.upload(files)
        assert desk.result(examination)["evidence"]["scan"]["frames"] == frames
        return examination

    return upload


def whole_examination(desk, folder, frames, trace, vitals):
    """Not timed: returns an examination to report on."""
    examination = _dated(desk, scan(desk, folder, frames)())
    ctg(desk, trace, examination)()
    desk.edit(examination, "vitals", answers=vitals)
    return examination


def report(desk, form, examination):
    url = f"/api/examinations/{examination}/report"
    return partial(desk.call, "GET", url, params={"format": form})


@contextmanager
def live(server):
    """Yields such a function for a folder of stills. The live view places no calipers."""
    with connect(f"ws{server.url.removeprefix('http')}/api/live", compression=None) as socket:

        def guide(frames):
            for frame in frames:
                socket.send(frame)
                while "plane" not in (answer := json.loads(socket.recv())):
                    assert "error" not in answer, answer

        def prepare(folder):
            pictures = map(grey, sorted(folder.iterdir()))
            frames = [struct.pack("<HH", *one.shape[::-1]) + one.tobytes() for one in pictures]
            return partial(guide, frames)

        yield prepare


def _dated(desk, examination):
    desk.edit(examination, "dates", ga=AGE)
    return examination
