import pytest
from same_scan import TOLERANCE, drift, readings_of

from gravida.imaging.reading import read_frame
from gravida.planes.inspector import load_inspector

CLEAR = {
    "head": "hc18/training_set/478_HC.webp",
    "abdomen": "fetal-planes/Images/Patient00882_Plane2_1_of_2.webp",
    "femur": "fetal-planes/Images/Patient00948_Plane5_1_of_2.webp",
}


@pytest.mark.parametrize("plane", CLEAR)
def test_a_clear_image_measures_the_same_however_it_is_saved(data, tmp_path, plane):
    grey = read_frame(data / CLEAR[plane], 0).grey
    plain, saved = readings_of(load_inspector(), grey, tmp_path)
    assert plain.anatomy == plane and len(saved) == 10
    assert [name for name, reading in saved.items() if drift(plain, reading) > TOLERANCE] == []
