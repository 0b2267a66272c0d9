"""Look for damage in a DICOM file's compressed frames before a decoder is given them."""

import re
import struct
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from PIL import Image
from pydicom import Dataset, uid
from pydicom.encaps import generate_frames, parse_basic_offsets

from gravida.imaging.refusals import DAMAGED, UnusableFileError

_START_OF_FRAME, _START_OF_SCAN = {0xFFC0, 0xFFC1, 0xFFC3, 0xFFF7}, 0xFFDA
_OTHER_MARKERS = {0xFFC4, 0xFFDA, 0xFFDB, 0xFFDD, 0xFFF8, 0xFFFE, *range(0xFFE0, 0xFFF0)}
# Where a cine has lost its number of frames, pydicom joins them into one.
_TWO_PICTURES = re.compile(rb"\xff\xd9[\0\xff]?\xff[\xd8\x4f]")


def checked_frames(
    path: Path, dataset: Dataset, count: int, indices: Collection[int] | None, *, by_pillow: bool
) -> Iterator[int]:
    """Yield each of `indices`, or every index, once its frame has passed."""
    syntax = dataset.file_meta.TransferSyntaxUID
    pixels: Any = dataset.get_item("PixelData", keep_deferred=True)
    is_jpeg = syntax in uid.JPEGTransferSyntaxes
    by_gdcm = not by_pillow and (is_jpeg or syntax in uid.JPEGLSTransferSyntaxes)
    with path.open("rb") as file:
        file.seek(pixels.value_tell)
        if len(parse_basic_offsets(file)) > count:
            raise UnusableFileError(path, DAMAGED)
        file.seek(pixels.value_tell)
        for index, frame in enumerate(generate_frames(file, number_of_frames=count)):
            if indices is not None and index not in indices:
                continue
            if syntax != uid.RLELossless and _TWO_PICTURES.search(frame):
                raise UnusableFileError(path, DAMAGED)
            if by_gdcm and not _jpeg_header_fits(dataset, frame):
                raise UnusableFileError(path, DAMAGED)
            if syntax == uid.RLELossless and index == 0 and _rle_overflows(dataset, frame):
                raise UnusableFileError(path, DAMAGED)
            if is_jpeg:
                from gravida.imaging.jpeg import check_jpeg

                check_jpeg(path, frame)
            yield index


def _jpeg_header_fits(dataset: Dataset, jpeg: bytes) -> bool:
    """GDCM aborts the whole process on a JPEG whose header is broken."""
    offset, marker, fits = 2, 0, False
    while marker != _START_OF_SCAN:
        while jpeg[offset : offset + 2] == b"\xff\xff":  # fill bytes
            offset += 1
        marker, length = struct.unpack_from(">HH", jpeg, offset)
        if marker in _START_OF_FRAME:
            bits, *shape = struct.unpack_from(">BHHB", jpeg, offset + 4)
            expected = [dataset.Rows, dataset.Columns, dataset.SamplesPerPixel]
            fits = 2 <= bits <= dataset.BitsAllocated and shape == expected
        elif marker not in _OTHER_MARKERS:
            return False
        offset += 2 + length
    return fits


def _rle_overflows(dataset: Dataset, frame: bytes) -> bool:
    """Whether it unpacks to a row or column more than the header's size, which would shear it."""
    start, end = struct.unpack_from("<2I", frame, 4)
    longer = dataset.Rows * dataset.Columns + min(dataset.Rows, dataset.Columns)
    try:
        Image.frombytes("L", (longer, 1), frame[start : end or None], "packbits", "L")
    except ValueError:
        return False
    return True
