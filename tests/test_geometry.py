import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gravida.geometry import Ellipse, affine, rotation, stretch

angles = st.floats(-math.pi, math.pi)
ellipses = st.builds(
    lambda x, y, a, ratio, angle: Ellipse(x, y, a, a * ratio, angle),
    st.floats(-500, 500),
    st.floats(-500, 500),
    st.floats(5, 400),
    st.floats(0.4, 1),
    angles,
)


@given(ellipses)
def test_the_perimeter_is_the_length_of_the_outline(ellipse):
    points = ellipse.points(4000)
    walked = np.linalg.norm(points - np.roll(points, 1, axis=0), axis=1).sum()
    assert ellipse.perimeter == pytest.approx(walked, rel=1e-5)


@given(ellipses, angles, st.floats(0.5, 2))
def test_a_mapped_ellipse_passes_through_the_mapped_points(ellipse, turn, factor):
    matrix = affine(rotation(turn) @ stretch(factor, 0.3), (3, 4), (-20, 7))
    x, y = matrix[:, :2] @ ellipse.points().T + matrix[:, 2:]
    assert np.abs(ellipse.mapped(matrix).depth(x, y)).max() < 0.01


def test_two_caliper_lines_that_miss_each_others_middle_each_fix_one_axis():
    long, short = Ellipse.line((0, 48), (200, 48)), Ellipse.line((90, 0), (90, 100))
    assert Ellipse.on_diameters(short, long) == pytest.approx((100, 50, 100, 50, 0))
