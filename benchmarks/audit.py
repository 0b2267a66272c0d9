"""Time `gravida audit` from files to report, on real stills and on simulated DICOM studies."""

import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from gravida.demo.phantom import draw

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))
import scans  # noqa: E402

FEW = int(sys.argv[1]) if len(sys.argv) > 1 else 450
PER_EXAMINATION = 6


def stills(archive, count):
    """The same pictures at any size, so that only their number differs."""
    data = Path(os.environ.get("GRAVIDA_DATA", ROOT.parent / "shared" / "data"))
    images = sorted((data / "fetal-planes" / "Images").resolve().iterdir())[::3][:FEW]
    for number, image in enumerate(islice(cycle(images), count)):
        folder = archive / str(number // PER_EXAMINATION)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{number}{image.suffix}").symlink_to(image)


def dicom(archive, count):
    sizes = {"bpd": 80, "ofd": 102, "ac": 280, "fl": 61}
    planes = cycle([draw(plane, sizes) for plane in ("head", "abdomen", "femur")])
    for number, (picture, pixel_size) in enumerate(islice(planes, count)):
        study = f"2.25.{number // PER_EXAMINATION + 1}"
        path = archive / f"{number}.dcm"
        scans.write_dicom(path, picture, pixel_size=pixel_size, StudyInstanceUID=study)


def run(name, archive):
    roster = archive.with_suffix(".csv")
    files = sorted(path.name for path in archive.rglob("*.*"))
    lines = (f"{file},Operator {int(Path(file).stem) // PER_EXAMINATION % 4}" for file in files)
    roster.write_text("\n".join(["file,operator", *lines]))
    command = [Path(sys.executable).with_name("gravida"), "audit", archive, "--json"]
    command += ["--out", archive.with_suffix(".out"), "--roster", roster]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        summary = json.loads(process.stdout.read())
        usage = os.wait4(process.pid, 0)[2]
    seconds, count = time.perf_counter() - start, summary["files"]
    print(
        f"{name:16}{count:6} files {seconds:6.1f} s {count / seconds:5.0f} a second, "
        f"{1000 * (usage.ru_utime + usage.ru_stime) / count:5.1f} ms of CPU each, "
        f"largest process {usage.ru_maxrss / 1024:.0f} MB"
    )
    return seconds


def main():
    with tempfile.TemporaryDirectory() as folder:
        few, many, studies = (Path(folder, name) for name in ("few", "many", "studies"))
        stills(few, FEW)
        stills(many, 10 * FEW)
        dicom(studies, 3 * FEW)
        ratio = run("stills", many) / run("stills", few)
        print(f"Ten times the files took {ratio:.1f} times as long.")
        run("stills, resumed", many)
        run("DICOM", studies)


if __name__ == "__main__":
    main()
