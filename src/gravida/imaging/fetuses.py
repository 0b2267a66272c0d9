"""What files say about twins. DICOM images have no attribute for the fetus, only free text."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from gravida.imaging.study import text_of

if TYPE_CHECKING:
    from pydicom import Dataset

_TWIN = "twin|triplet|gemelo|jumeau"
_FETUS = "fetus|foetus|fœtus|feto"
_LABEL = re.compile(rf"(?<![a-z])(?:{_TWIN}|{_FETUS})[ _:#-]*([a-d1-4])(?![a-z0-9])", re.I)
# fetus_1.png and fetus_2.png are more likely two pictures than two fetuses.
_NUMBERED_PICTURE = re.compile(rf"(?:{_FETUS})[ _:#-]*\d", re.I)
_MULTIPLE = re.compile(
    rf"\b(?:(?:{_TWIN})[sx]?|gemelar|g[eé]mellaire|multiple (?:gestation|pregnancy))\b", re.I
)
_DESCRIPTIONS = ("ImageComments", "SeriesDescription", "StudyDescription")
_NUMBER_OF_FETUSES, _FETUS_ID = "11878-6", "11951-1"  # LOINC


def fetus_named(path: Path, dataset: "Dataset | None" = None) -> str | None:
    """The "B" of "Twin B", in the file's descriptions, its name or its folder's name."""
    texts = _descriptions(dataset) if dataset else []
    for text in (*texts, _NUMBERED_PICTURE.sub("", path.name), path.absolute().parent.name):
        labels = {label.upper() for label in _LABEL.findall(text)}
        if len(labels) == 1:
            return str(labels.pop())
    return None


def is_multiple(dataset: "Dataset") -> bool:
    """Whether an image's descriptions, or a structured report, tell of more than one fetus."""
    if any(map(_MULTIPLE.search, _descriptions(dataset))):
        return True
    names = set()
    items = list(dataset.get("ContentSequence") or ())
    while items:
        item = items.pop()
        items += item.get("ContentSequence") or ()
        codes = {code.get("CodeValue") for code in item.get("ConceptNameCodeSequence") or ()}
        values = item.get("MeasuredValueSequence") or ()
        if _NUMBER_OF_FETUSES in codes and any((v.get("NumericValue") or 0) > 1 for v in values):
            return True
        if _FETUS_ID in codes:
            names.add(text_of(item, "TextValue"))
    return len(names - {None}) > 1


def _descriptions(dataset: "Dataset") -> list[str]:
    return [text_of(dataset, keyword) or "" for keyword in _DESCRIPTIONS]
