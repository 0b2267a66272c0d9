import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hospitals import hospital, picture

from gravida.bundles.manifest import open_bundle
from gravida.imaging.frame import Frame
from gravida.observer.observer import INT8_FILE
from gravida.planes.inspector import load_inspector
from gravida.training.federation.coordinator import heads_fault


def test_separate_processes_train_an_ordinary_bundle(tmp_path, cli):
    """The sites hold different planes, and a third is struck off the list."""
    keys, sites = tmp_path / "keys", {"north": ("head", "femur"), "south": ("abdomen", "other")}
    names = [f"--site={name}" for name in (*sites, "gone")]
    assert cli("federate", "keys", "--host=127.0.0.1", f"--out={keys}", *names).returncode == 0
    (keys / "coordinator/sites.txt").write_text("north\nsouth\n")
    processes = []

    def start(name, *arguments):
        command = [Path(sys.executable).with_name("gravida"), "federate", *arguments]
        command += [f"--keys={keys / name}", f"--out={tmp_path / name}"]
        processes.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        return processes[-1]

    try:
        plan = ["--steps=4", "--rounds=2", "--strategy=fedprox"]
        first = start("coordinator", "coordinate", "--listen=127.0.0.1:0", *plan).stderr.readline()
        assert first.startswith("Waiting at"), first
        for name, anatomies in sites.items():
            labels = hospital(
                tmp_path / f"{name}-labels", [(a, "train", 10, "") for a in anatomies]
            )
            start(name, "join", first.split()[2], f"--labels={labels}")
        logs = [process.communicate(timeout=600)[1] for process in processes]
    finally:
        for process in processes:
            process.kill()
    assert [process.returncode for process in processes] == [0, 0, 0], logs
    assert "Round 2 of 2: averaged north, south" in logs[0]
    assert "Left out" not in logs[0]
    assert "At south: There are too few test patients" in logs[0]

    bundles = [open_bundle("observer", tmp_path / name) for name in ("coordinator", *sites)]
    assert bundles[0].manifest == bundles[1].manifest == bundles[2].manifest
    assert bundles[1].read(INT8_FILE) != open_bundle("observer").read(INT8_FILE)
    assert "Federated site north: 20 images" in bundles[0].manifest.training_data
    frame = Frame(picture("head", 500))
    was, now = (load_inspector(model).inspect(frame) for model in (None, tmp_path / "south"))
    assert now.anatomy == "head"
    assert now.measurements_px == pytest.approx(was.measurements_px, rel=0.01)


def test_a_sites_heads_must_be_whole_perceptrons():
    shapes = {"w1": (51, 4), "b1": (4,), "w2": (4, 1), "b2": (1,)}
    heads = {f"abdomen.no_kidney.{k}": np.ones(v, np.float32) for k, v in shapes.items()}
    assert heads_fault(heads) is None
    assert heads_fault({}) is None
    assert "wrong names" in heads_fault(heads | {"abdomen.no_kidney.w2": np.ones(3, np.float32)})
    assert "wrong names" in heads_fault({"leg.knee.b1": np.ones(4, np.float32)})
    assert "non-finite" in heads_fault({k: v * np.nan for k, v in heads.items()})


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--steps=2", "--rounds=3"], "--rounds may be at most --steps"),
        (["--proximal-mu=0.1"], "needs --strategy fedprox"),
        (["--from-imagenet", "--model=x"], "not both"),
    ],
)
def test_a_wrong_call_is_explained(cli, tmp_path, options, words):
    done = cli("federate", "coordinate", "--keys", tmp_path, *options)
    assert (done.returncode, words in done.stderr) == (2, True)
