import shutil

import cv2
import pytest
import scans

from gravida.demo.phantom import draw
from gravida.workstation.app import create_app
from gravida.workstation.clinic import Clinic
from gravida.workstation.filing import file_intake
from gravida.workstation.store import drafts, intakes
from gravida.workstation.store.database import Store

SIZES = {"bpd": 80, "ofd": 102, "fl": 60}


def add_examination(store, origin, folder, *, target=None):
    intake = intakes.open_intake(store, origin, target=target)
    for file in list(folder.iterdir()):
        intakes.add_file(store, intake, file.relative_to(folder), file)
    intakes.close(store, intake)
    file_intake(Clinic(store), intake)
    with store.writing() as db:
        (examination,) = intakes.listings_in(db, intake)
        drafts.set_state(db, examination, "ready")
    return examination


@pytest.fixture(scope="session")
def filled(tmp_path_factory):
    """Simulated examinations: a recording with stills, a live scan with a still, and a still."""
    store, new = Store(tmp_path_factory.mktemp("filled")), tmp_path_factory.mktemp("files")
    seen = {plane: draw(plane, SIZES)[0] for plane in ("head", "femur")}
    scans.write_video(new / "scan.mp4", [seen["head"]] * 12 + [seen["femur"]] * 12)
    for plane in seen:
        larger = cv2.resize(draw(plane, SIZES, seed=1)[0], None, fx=1.3, fy=1.3)
        cv2.imwrite(new / f"{plane}.png", scans.with_calipers(larger, (430, 150), (430, 470)))
    add_examination(store, "upload", new)
    cv2.imwrite(new / "live.png", seen["femur"])
    live = add_examination(store, "live", new)
    for target in (live, None):
        cv2.imwrite(new / "saved.png", draw("femur", SIZES, seed=2)[0])
        add_examination(store, "upload", new, target=target)
    store.close()
    return store.folder


@pytest.fixture
def store(filled, tmp_path):
    opened = Store(shutil.copytree(filled, tmp_path / "data"))
    yield opened
    opened.close()


@pytest.fixture
def app(store):
    return create_app(store)
