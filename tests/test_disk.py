import pickle

import numpy as np
import pytest
from shapes import EXACT, disc_points, points_in, random_exact, true_error

import conformal_widgets as cw


@pytest.mark.parametrize("name", EXACT)
def test_exact_maps_to_ten_digits_both_ways(name):
    f = cw.disk_map(EXACT[name].boundary(), 0, tol=1e-11)
    assert f.error <= 1e-11
    assert true_error(f, EXACT[name]) < min(1e-10, 10 * f.error)


@pytest.mark.parametrize(
    ("a", "radius", "value"),
    [
        (1.5, 1.1555530308818516, 0.4595309781085454 + 0.401850123192155j),
        (3, 1.2481067017004765, 0.43459736513714261 + 0.35815884656467182j),
    ],
)
def test_published_ellipses(a, radius, value):
    f = cw.disk_map(cw.Boundary.ellipse(a, 1))
    assert abs(f.center) < 1e-12
    assert f.conformal_radius == pytest.approx(radius, abs=1e-12)
    assert f(0.5 + 0.5j) == pytest.approx(value, abs=1e-11)
    assert f.derivative(0) == pytest.approx(1 / radius, abs=1e-11)


@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1e9, 3e9j), (1, 1e4 - 2e4j), (300, 512)])
@pytest.mark.parametrize(
    "pace", [lambda t: t, lambda t: 1 - t, lambda t: t + 0.98 * np.sin(t), lambda t: t + np.sin(t)]
)
def test_scale_offset_direction_and_pace_change_nothing(scale, offset, pace):
    exact = EXACT["ellipse 3"]
    b = cw.Boundary.from_function(lambda t: offset + scale * exact.z(pace(t)))
    f = cw.disk_map(b, offset, tol=1e-11)
    assert true_error(f, exact, lambda z: offset + scale * z) < 1e-10


@pytest.mark.parametrize("seed", range(60))
def test_the_error_estimate_is_honest(seed):
    rng = np.random.default_rng(seed)
    exact, tol = random_exact(rng), 10 ** rng.uniform(-11, -2)
    f = cw.disk_map(exact.boundary(), 0, tol=tol)
    assert true_error(f, exact) <= 10 * f.error <= 10 * tol


@pytest.mark.parametrize("name", EXACT)
@pytest.mark.parametrize("count", [1, 5000, 60_000])
def test_each_way_of_summing_is_as_accurate(name, count):
    f = cw.disk_map(EXACT[name].boundary(), 0)
    z, w = EXACT[name].pairs(disc_points(count, seed=1))
    assert np.abs(f(z) - w).max() < 5 * f.error
    assert np.abs(f.inverse(w) - z).max() < 5 * f.error * f.boundary.size


@pytest.mark.parametrize("name", ["ellipse 3", "eccentric circle", "c", "cassini"])
@pytest.mark.parametrize("count", [300, 40_000])
def test_exactly_the_points_outside_give_nan(name, count):
    b, rng = EXACT[name].boundary(), np.random.default_rng(0)
    t = rng.uniform(0, 7, count)
    beside = b(t) + 1j * b.tangent(t) * rng.choice([-1, 1], count) * 10 ** rng.uniform(
        -10, 0, count
    )
    z = np.r_[beside, 4 * rng.normal(size=count) + 4j * rng.normal(size=count), 1e200, np.nan]
    f = cw.disk_map(b, 0)
    assert (np.isnan(f(z)) != b.contains(z)).all()
    assert (np.isnan(f.derivative(z)) != b.contains(z)).all()
    assert np.isnan(f.inverse([1 + 1e-9, 3j, np.inf, np.nan])).all()


def test_the_derivative_up_to_the_boundary():
    w = disc_points()
    f = cw.disk_map(EXACT["apple"].boundary(), 0, tol=1e-11)
    assert np.abs(f.derivative(w + 0.4 * w**2) * (1 + 0.8 * w) - 1).max() < 1e-9
    assert f.crowding == pytest.approx(9, rel=0.01)


@pytest.mark.parametrize("sense", [1, -1])
def test_the_boundary_correspondence(sense):
    b = cw.Boundary.from_function(lambda t: EXACT["apple"].z(sense * t))
    t = np.linspace(-1, 8, 200)
    np.testing.assert_allclose(cw.disk_map(b, 0).theta(t), sense * t, atol=1e-10)


def test_a_centre_close_to_the_boundary():
    f, z = cw.disk_map(cw.Boundary.ellipse(1, 1), 0.999), disc_points()
    assert np.abs(f(z) - (z - 0.999) / (1 - 0.999 * z)).max() < 1e-10


def test_a_drawn_outline_reaches_ten_digits():
    clicks = (
        200 * np.exp(1j * np.arange(12) * np.pi / 6) * np.random.default_rng(0).uniform(0.7, 1, 12)
    )
    b = cw.Boundary.from_points(clicks)
    f, z = cw.disk_map(b, tol=1e-10), points_in(b, 1000)
    assert np.abs(f(z) - cw.disk_map(b, tol=1e-12)(z)).max() < 1e-10
    assert np.abs(f(z) - cw.disk_map(b)(z)).max() < 0.01 / b.size


def test_maps_are_values():
    f = cw.disk_map(cw.Boundary.from_function(lambda t: 2 * np.cos(t) + 1j * np.sin(t)))
    assert f(np.zeros((2, 0, 3))).shape == (2, 0, 3)
    assert f.inverse(np.zeros((2, 3))).shape == (2, 3)
    assert isinstance(f(0.5), complex)
    assert pickle.loads(pickle.dumps(f))(0.5j) == f(0.5j)
    assert repr(f).startswith("DiskMap(center=(0, 0), conformal_radius=1.212, error<1e-1")
    with pytest.raises(AttributeError):
        f.center = 1


def test_an_unreachable_tolerance_names_the_best_and_the_cause():
    with pytest.raises(cw.AccuracyError, match="best error was .*e-1.*double precision") as caught:
        cw.disk_map(cw.Boundary.ellipse(2, 1), tol=1e-18)
    assert caught.value.best.error < 1e-12


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"center": 3}, r"center \(3, 0\) is outside"),
        ({"center": (2, 0)}, "on the boundary"),
        ({"center": np.nan}, "center must be one finite point"),
        ({"tol": 0}, "tol must be a positive"),
        ({"method": "zipper"}, "no method 'zipper'.*'symm'"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        cw.disk_map(cw.Boundary.ellipse(2, 1), **options)


def test_points_are_not_a_boundary():
    with pytest.raises(ValueError, match="needs a Boundary"):
        cw.disk_map([0, 1, 1j])
