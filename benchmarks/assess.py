"""Time three DICOM images to a report from a cold start, each format alone, and a correction."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import cv2
from timing import report

import gravida
from gravida.maternal import Vitals
from gravida.reports.writing import FORMATS, report_files

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("GRAVIDA_DATA", ROOT.parent / "shared" / "data"))
# Training images, with scales that make them a fetus of 32 weeks.
IMAGES = {"00691_Plane3_1_of_1": 0.197, "00710_Plane2_1_of_1": 0.187, "00675_Plane5_1_of_1": 0.127}


if __name__ == "__main__":
    sys.path.insert(0, str(ROOT / "tests"))
    from scans import write_dicom

    with tempfile.TemporaryDirectory() as folder:
        scan = Path(folder, "scan")
        for name, scale in IMAGES.items():
            image = DATA / "fetal-planes" / "Images" / f"Patient{name}.webp"
            grey = cv2.imread(str(image), cv2.IMREAD_GRAYSCALE)
            write_dicom(scan / f"{name}.dcm", grey, pixel_size=scale)
        program = Path(sys.executable).with_name("gravida")
        command = [program, "assess", scan, "--ga", "32+0", "--out", Path(folder, "out")]
        # An installed package has its bytecode. Without any, most of a start is compiling.
        compiled = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": folder}
        report(
            "Three DICOM images to a report, in a new process",
            lambda: subprocess.run(command, check=True, capture_output=True, env=compiled),
            3,
        )
        trace, vitals = DATA / "ctg-traces" / "1028.hea", Vitals(systolic=120, diastolic=80)
        full = gravida.assess(scan, ga="32+0", ctg=trace, maternal=vitals)
    print("With a scan, a 90-minute CTG and the mother:")
    for name in FORMATS:
        report(f"  {name}", partial(report_files, full, name), 5)
    report("  html in French", partial(report_files, full, "html", language="fr"), 5)
    report("  html, anonymised", partial(report_files, full, "html", anonymise=True), 5)
    report("A corrected caliper to a new triage", lambda: full.corrected("fl=61"), 5)
