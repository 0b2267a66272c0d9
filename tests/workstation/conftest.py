from contextlib import closing

import pytest
from fastapi.testclient import TestClient
from workstation.rig import Desk, sweep, write_video

from gravida.workstation.app import create_app
from gravida.workstation.store.database import Store


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "data")) as opened:
        yield opened


@pytest.fixture
def desk(store):
    with TestClient(create_app(store), base_url="http://localhost") as http:
        yield Desk(http)


@pytest.fixture(scope="session")
def recording(tmp_path_factory):
    """Twelve frames of the abdomen, then twelve of the femur, with no scale."""
    path = tmp_path_factory.mktemp("recording") / "sweep.mp4"
    return write_video(path, sweep(12, ("abdomen", "femur")))
