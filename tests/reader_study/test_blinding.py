import cv2
import numpy as np
import pytest
import scans

from gravida.demo.phantom import draw
from gravida.workstation.reader_study.blinding import blind

HEAD, _ = draw("head", {"bpd": 80, "ofd": 102})
QUANTILES = [10, 25, 50, 75, 90, 99]


def sharpness(picture):
    return np.abs(np.diff(picture.astype(int), axis=0)).mean()


def test_one_picture_by_two_routes_comes_out_the_same():
    # The scanner's still: large, with calipers and its own grey map. The recording: washed out.
    large = cv2.resize(HEAD, None, fx=1.5, fy=1.5, interpolation=cv2.INTER_CUBIC)
    still = np.uint8(255 * (large / 255) ** 1.25)
    marked = scans.with_calipers(still, (495, 240), (495, 480), text="")
    recorded = np.pad(np.uint8(16 + 0.86 * HEAD), ((20, 50), (90, 30)), constant_values=16)

    manual, auto = blind(marked, recorded, (1, 1))
    assert manual.shape == auto.shape
    tones = [np.percentile(picture[picture > 0], QUANTILES) for picture in (manual, auto)]
    assert tones[0] == pytest.approx(tones[1], abs=4)
    assert manual[0, 0] == auto[0, 0] == 0
    assert sharpness(manual) == pytest.approx(sharpness(auto), rel=0.15)
    assert np.corrcoef(manual.ravel(), auto.ravel())[0, 1] > 0.9

    unmarked = blind(still, recorded, (1, 1))[0]
    assert np.abs(marked.astype(int) - still).max() > 200
    assert np.abs(manual.astype(int) - unmarked).max() < 50


def test_the_order_of_the_two_changes_nothing():
    other = draw("head", {"bpd": 70, "ofd": 95}, seed=1)[0][::2]
    assert np.array_equal(blind(HEAD, other, (1, 2)), blind(other, HEAD, (2, 1))[::-1])


def test_a_black_picture_stays_black():
    assert not blind(np.zeros((64, 64), np.uint8), HEAD, (1, 1))[0].any()
