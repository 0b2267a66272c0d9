"""A picture made small enough to lie inside a report."""

from base64 import b64encode

import cv2

from gravida.imaging.frame import Pixels


def thumbnail(picture: Pixels, *, longest: int, quality: int) -> str:
    """JPEG in base64, with no side over `longest`. A smaller picture keeps its size."""
    shrink = min(1, longest / max(picture.shape))
    size = [max(1, round(side * shrink)) for side in picture.shape[::-1]]
    small = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    _, jpeg = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, quality])
    return b64encode(jpeg.tobytes()).decode()
