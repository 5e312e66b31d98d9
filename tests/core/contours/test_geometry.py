import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from napari_echowall.core.contours import geometry

TURN = np.linspace(0, 2 * np.pi, 360, endpoint=False)[:, np.newaxis]
ANTICLOCKWISE = np.hstack([-np.sin(TURN), np.cos(TURN)])
TRIANGLE = np.array([(0.0, 0), (3, 0), (0, 4)])


def test_a_triangle_in_closed_form():
    assert geometry.area(TRIANGLE) == 6
    np.testing.assert_allclose(geometry.centroid(TRIANGLE), (1, 4 / 3))
    assert geometry.edge_lengths(TRIANGLE, True).tolist() == [3, 5, 4]
    assert geometry.edge_lengths(TRIANGLE, False).tolist() == [3, 5]


def test_anticlockwise_is_positive_for_each_contour_of_a_stack():
    stack = np.stack([2 * ANTICLOCKWISE, 3 * ANTICLOCKWISE[::-1] + 50])
    np.testing.assert_allclose(geometry.signed_area(stack) / np.pi, (4, -9), rtol=1e-4)
    np.testing.assert_allclose(geometry.radius(stack), (2, 3), rtol=1e-4)
    np.testing.assert_allclose(geometry.centroid(stack), [(0, 0), (50, 50)], atol=1e-9)


@given(st.floats(1, 3), st.floats(0, 7))
def test_an_ellipse_gives_back_its_axes_at_any_angle(stretch, angle):
    points = (ANTICLOCKWISE @ (1, 1j * stretch)) * np.exp(1j * angle) + 20
    axes = geometry.ellipse_axes(np.stack([points.real, points.imag], axis=1))
    np.testing.assert_allclose(axes, (2, 2 * stretch), rtol=1e-3)


@pytest.mark.parametrize("closed", [True, False])
@pytest.mark.parametrize("way", [1, -1])
def test_normals_point_outwards(closed, way):
    outward = ANTICLOCKWISE[: 360 if closed else 200][::way]
    np.testing.assert_allclose(
        geometry.normals(9 * outward, closed), outward, atol=0.01
    )


def test_normals_of_whole_pixel_points():
    diamond = np.array([(0, 1), (1, 0), (0, -1), (-1, 0)])
    np.testing.assert_allclose(geometry.normals(5 * diamond, True), diamond)


def test_projection_uses_the_closing_edge_of_a_ring_only():
    points = np.array([(1.5, -2), (-1, 3), (5, 0)])
    distance, position = geometry.project(points, TRIANGLE, True)
    np.testing.assert_allclose([distance, position], [(2, 1, 2), (0.5, 2.25, 1)])
    assert geometry.project(points, TRIANGLE, False)[0][1] == pytest.approx(1.4)


def test_projection_survives_a_repeated_point():
    distance, _ = geometry.project(np.array([(-3, -4)]), TRIANGLE[[0, 0, 1]], False)
    assert distance == pytest.approx(5)
