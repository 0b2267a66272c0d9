import cv2
import numpy as np
import pandas as pd
import pytest

from gravida.training.contact_sheets import Ellipse, propose, write_sheets

OUTLINE = Ellipse(420, 280, 400, 360, 0)
STOMACH = Ellipse(450, 190, 100, 60, 30)
VEIN = Ellipse(330, 300, 80, 16, 160)


def abdomen():
    grey = np.full((560, 800), 30, np.uint8)
    OUTLINE.draw(grey, [130], thickness=-1)
    for region in (STOMACH, VEIN):
        region.draw(grey, [15], thickness=-1)
    speckle = np.random.default_rng(0).gamma(12, 1 / 12, grey.shape)
    return np.clip(grey * speckle, 0, 255).astype(np.uint8)


def assert_are_stomach_and_vein(regions):
    for found, drawn in zip(sorted(regions), (VEIN, STOMACH), strict=True):
        assert (found.x, found.y) == pytest.approx((drawn.x, drawn.y), abs=2)
        assert (found.major, found.minor) == pytest.approx((drawn.major, drawn.minor), abs=6)
        assert found.degrees == pytest.approx(drawn.degrees, abs=3)


def test_a_bubble_and_a_thin_vessel_are_proposed_in_source_pixels():
    assert_are_stomach_and_vein(propose(abdomen(), OUTLINE))


def test_sheets_leave_out_missing_images_and_diameters_that_do_not_cross(tmp_path):
    images, calipers = tmp_path / "fetal-planes/Images", tmp_path / "fetal-calipers"
    images.mkdir(parents=True)
    calipers.mkdir()
    for name in ("good", "apart"):
        cv2.imwrite(str(images / f"{name}.png"), abdomen())
    (calipers / "Abdomen.csv").write_text(
        "image_name,tad_1_x,tad_1_y,tad_2_x,tad_2_y,apad_1_x,apad_1_y,apad_2_x,apad_2_y\n"
        "good.png,420,100,420,460,220,280,620,280\n"
        "apart.png,520,100,520,460,220,280,620,280\n"
        "missing.png,420,100,420,460,220,280,620,280\n"
    )

    write_sheets(tmp_path, tmp_path / "out")

    table = pd.read_csv(tmp_path / "out/proposals.csv")
    assert set(table["image"]) == {"good"}
    assert_are_stomach_and_vein(Ellipse(*row) for row in table[list(Ellipse._fields)].to_numpy())
    assert cv2.imread(str(tmp_path / "out/sheet-00.png")).any()
