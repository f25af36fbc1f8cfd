import pickle

import numpy as np
import pytest
from shapes import L_SHAPE, SQUARE

import conformal_widgets as cw
from conformal_widgets.geometry.fit import simplify
from conformal_widgets.geometry.points import xy

T = np.linspace(0, 2 * np.pi, 1000, endpoint=False) + 0.001


def star(t):
    return (1 + 0.3 * np.cos(5 * t)) * np.exp(1j * t)


def off_star(z):
    return np.abs(np.abs(z) - np.abs(star(np.angle(z)))).max()


def joukowski(t, c=-0.1 + 0.1j):
    w = c + abs(1 - c) * np.exp(1j * t)
    return w + 1 / w


def test_a_formula_is_copied_to_rounding_with_its_derivative():
    b = cw.Boundary.from_function(star)
    assert np.abs(b(T) - star(T)).max() < 1e-14
    assert np.abs(b.tangent(T) - 1j * star(T) + 1.5 * np.sin(5 * T) * np.exp(1j * T)).max() < 1e-11
    assert b.area == pytest.approx(np.pi * (1 + 0.045), rel=1e-13)
    assert pickle.loads(pickle.dumps(b))(1.0) == b(1.0)


def test_either_direction_keeps_its_parameter_and_has_positive_area():
    b = cw.Boundary.from_function(lambda t: 3 + star(-t))
    assert b.clockwise
    assert b(0.5) == pytest.approx(3 + star(-0.5))
    assert b.area == pytest.approx(np.pi * 1.045)
    assert b.centroid == pytest.approx(3)


def test_a_formulas_corners_and_cusps_are_found():
    diamond = cw.Boundary.from_function(
        lambda t: np.exp(1j * (t + 0.3)) / (np.abs(np.cos(t + 0.3)) + np.abs(np.sin(t + 0.3)))
    )
    np.testing.assert_allclose(diamond.corners, np.pi / 2 * np.arange(1, 5) - 0.3, atol=1e-13)
    np.testing.assert_allclose(diamond.angles, np.pi / 2, atol=1e-6)
    wing = cw.Boundary.from_function(joukowski)
    np.testing.assert_allclose(wing(wing.corners), [2], atol=1e-12)
    assert wing.angles[0] < 1e-3


@pytest.mark.parametrize("form", [lambda z: z, xy, lambda z: xy(z)[:, None]])
def test_a_few_clicks_are_passed_through(form):
    clicks = star(np.array([0, 0.7, 1.1, 2, 3, 3.3, 4.4, 5.5]))
    b = cw.Boundary.from_points(form(np.r_[clicks, clicks[0]]))
    assert np.abs(b(b.locate(clicks)) - clicks).max() < 1e-9


@pytest.mark.parametrize("count", [400, 5000])
def test_many_noisy_points_are_fitted_closer_than_their_noise(count):
    rng = np.random.default_rng(count)
    noise = 0.01 * (rng.normal(size=count) + 1j * rng.normal(size=count))
    b = cw.Boundary.from_points(star(np.arange(count) * 2 * np.pi / count) + noise)
    assert off_star(b(T)) < (0.025 if count == 400 else 0.01) < np.abs(noise).max()


def test_a_contour_that_keeps_only_the_ends_of_its_runs_stays_straight_along_them():
    arc = np.round(60 * np.exp(1j * np.linspace(-np.pi / 2, np.pi / 2, 2000)))
    chain = np.r_[arc[np.diff(arc, prepend=0) != 0], -200 + 60j, -200 - 60j]
    for points in (chain, chain + 0.01 * np.random.default_rng(0).normal(size=len(chain))):
        b = cw.Boundary.from_points(points)
        assert b.bounds == pytest.approx((-200, 60, -60, 60), abs=1.5)


def test_many_exact_points_are_not_smoothed():
    assert off_star(cw.Boundary.from_points(star(T))(T)) < 1e-5


def test_smoothing_is_the_miss_allowed():
    loose, tight = (off_star(cw.Boundary.from_points(star(T), s)(T)) for s in (0.03, 0.001))
    assert tight < 0.005 < loose < 0.15


def test_marked_corners_stay_sharp():
    arc = np.exp(1j * np.linspace(0, np.pi, 9))
    b = cw.Boundary.from_points(arc, corners=[0, 8])
    np.testing.assert_allclose(b.angles, np.pi / 2, atol=0.02)
    assert b.area == pytest.approx(np.pi / 2, rel=1e-3)


def test_a_stroke_that_overshoots_becomes_a_few_handles():
    handles = simplify(100 * star(np.linspace(0, 6.6, 300)), 1.5)
    assert len(handles) < 40
    assert off_star(cw.Boundary.from_points(handles)(T) / 100) < 0.04


def test_polygons_drop_repeats_and_vertices_in_mid_side():
    b = cw.Boundary.polygon([1 + 1j, 1 + 1j, 1j, -1 + 1j, -1 - 1j, 1 - 1j, 1 + 1j])
    assert set(b.vertices) == set(SQUARE)
    assert b.area == pytest.approx(4)


def test_a_positive_bulge_turns_counter_clockwise():
    b = cw.Boundary.polygon([1, -1], [1, 0])
    assert b.area == pytest.approx(np.pi / 2, rel=1e-14)
    assert b.contains(0.5j) and not b.contains(-0.5j)


@pytest.mark.parametrize(
    "b",
    [
        cw.Boundary.from_function(star),
        cw.Boundary.polygon(L_SHAPE[::-1]),
        cw.Boundary.polygon(SQUARE, [0.3, -0.2, 0, 1]),
    ],
)
def test_containment_is_exact_beside_the_curve(b):
    inward = 1e-10j * b.tangent(T) * (-1 if b.clockwise else 1)
    assert b.contains(np.r_[b(T), b(b.corners), b(T) + inward]).all()
    assert not b.contains(b(T) - inward).any()
    assert not b.contains(b(T), edge=False).any()
    assert not b.contains([np.nan, np.inf, 1e300j]).any()


def test_containment_on_a_grid_through_the_vertices():
    y, x = np.mgrid[-2:2.1:0.25, -2:2.1:0.25]
    expected = (np.abs(x) <= 1) & (np.abs(y) <= 1) & ((x <= 0) | (y <= 0))
    assert (cw.Boundary.polygon(L_SHAPE).contains(x + 1j * y) == expected).all()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: cw.Boundary.polygon([0, 2, 2j, 2 + 2j]), r"crosses itself.*\(1, 1\)"),
        (lambda: cw.Boundary.from_function(lambda t: np.sin(t) + 1j * np.sin(2 * t)), "crosses"),
        (lambda: cw.Boundary.from_function(lambda t: np.exp(2j * t)), "crosses"),
        (lambda: cw.Boundary.from_function(lambda t: np.exp(0.9j * t)), "not closed"),
        (lambda: cw.Boundary.from_function(star, star), "not the derivative"),
        (lambda: cw.Boundary.from_function(lambda t: 1.0), "one complex number"),
        (lambda: cw.Boundary.from_points([0, 1, np.nan, 1j]), "Point 2 is NaN"),
        (lambda: cw.Boundary.from_points([0, 1, 1, 0]), "Too few points"),
        (lambda: cw.Boundary.from_points([]), "Too few points"),
        (lambda: cw.Boundary.from_points([0, 1 + 1j, 2 + 2j, 5 + 5j]), "zero area"),
        (lambda: cw.Boundary.from_points(np.ones((2, 7))), r"shape \(2, 7\)"),
        (lambda: cw.Boundary.from_points([0, 1, 1j], -1), "smoothing"),
        (lambda: cw.Boundary.ellipse(1, 0), "semi-axes"),
        (lambda: cw.Boundary.polygon(SQUARE, [1]), "bulges"),
    ],
)
def test_bad_outlines_name_their_fault(make, message):
    with pytest.raises(ValueError, match=message):
        make()
