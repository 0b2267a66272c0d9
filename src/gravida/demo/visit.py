"""A simulated visit, put through the same steps as a real one."""

from datetime import date
from pathlib import Path

import cv2
from pydicom import Dataset
from pydicom.uid import UltrasoundImageStorage, generate_uid

from gravida.anatomy import PLANES, Measure
from gravida.assessment.conclude import conclude
from gravida.assessment.record import Assessment
from gravida.assessment.run import assess
from gravida.demo.phantom import HEIGHT, WIDTH, draw
from gravida.files import replacing
from gravida.geometry import Ellipse
from gravida.messages import say

AGE = "28+0"
# Close to the INTERGROWTH-21st medians at that age.
DRAWN_MM: dict[Measure, float] = {
    "hc": round(Ellipse(0, 0, 92 / 2, 73 / 2, 0).perimeter, 1),
    "bpd": 73,
    "ofd": 92,
    "ac": 233,
    "fl": 51,
}
SIMULATED = say("This scan is simulated: Gravida drew it, and it shows no patient.")


def write_scan(folder: Path) -> list[Path]:
    """One DICOM image for each plane, each with its own scale, as a scanner would export them."""
    study, series, paths = generate_uid(), generate_uid(), []
    for number, plane in enumerate(PLANES, 1):
        grey, pixel_size = draw(plane, DRAWN_MM)
        cv2.putText(grey, "SIMULATED", (6, 18), cv2.FONT_HERSHEY_SIMPLEX, 0.4, (200,))
        region = Dataset()
        region.RegionSpatialFormat = region.RegionDataType = 1
        region.RegionFlags = region.RegionLocationMinX0 = region.RegionLocationMinY0 = 0
        region.RegionLocationMaxX1, region.RegionLocationMaxY1 = WIDTH - 1, HEIGHT - 1
        region.PhysicalUnitsXDirection = region.PhysicalUnitsYDirection = 3
        region.PhysicalDeltaX = region.PhysicalDeltaY = pixel_size / 10
        image = Dataset()
        image.SOPClassUID, image.Modality = UltrasoundImageStorage, "US"
        image.PatientName, image.PatientID = "Simulated scan", "SIMULATED"
        image.StudyInstanceUID, image.SeriesInstanceUID = study, series
        image.StudyDate, image.InstanceNumber = f"{date.today():%Y%m%d}", number
        image.SequenceOfUltrasoundRegions = [region]
        image.set_pixel_data(grey, "MONOCHROME2", 8)
        paths.append(folder / f"{plane}.dcm")
        with replacing(paths[-1]) as draft:
            image.save_as(draft, enforce_file_format=True)
    return paths


def simulated_visit(folder: Path, *, model: Path | None = None) -> Assessment:
    result = assess(write_scan(folder), ga=AGE, model=model)
    notes = [SIMULATED, *result.evidence.notes]
    return conclude(result.inputs, result.evidence.model_copy(update={"notes": notes}), model=model)
