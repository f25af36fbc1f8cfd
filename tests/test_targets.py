import pickle

import numpy as np
import pytest
from scipy import ndimage
from shapes import SQUARE, disc_points, letter, pixels, random_exact, worm

import conformal_widgets as cw

polygon, ellipse = cw.Boundary.polygon, cw.Boundary.ellipse
BIG_L = np.array([-1 + 3j, -1 + 1j, -1 - 1j, 1 - 1j, 3 - 1j, 3 + 1j, 1 + 1j, 1 + 3j])


@pytest.mark.parametrize("seed", range(6))
def test_strips_against_exact_maps(seed):
    exact = random_exact(np.random.default_rng(seed))
    b = cw.Boundary.from_function(lambda t: exact.z((-1) ** seed * t))
    f = cw.strip_map(b, exact.pairs(np.array([-1, 1 + 0j]))[0])
    z, w = exact.pairs(disc_points())
    expected = 2 / np.pi * np.arctanh(w) + 0.5j
    expected += np.median((f(z) - expected).real)
    assert np.abs(f(z) - expected).max() < 10 * f.error < 1e-9
    assert np.abs(f.inverse(expected) - z).max() < 10 * f.error * b.size
    assert f(f.ends[0]).real < -8 and f(f.ends[1]).real > 8
    assert f.inverse([-1e3 + 0.5j, 1e3]) == pytest.approx(f.ends, abs=f.error * b.size)


def test_a_strip_may_end_in_a_corner():
    """A quarter disc, through z**2 and Joukowski's map, is a half plane."""
    f = cw.strip_map(polygon([0, 1, 1j], [0, np.tan(np.pi / 8), 0]), (0, 1))
    z = np.sqrt(np.abs(disc_points(500))) * np.exp(1j * np.linspace(0.01, 1.56, 500)) * 0.99
    expected = np.log(z**2 / (1 - z**2) ** 2) / np.pi
    assert np.ptp((f(z) - expected).real) < 1e-7 > np.abs((f(z) - expected).imag).max()


def test_a_bent_worm_straightens_and_returns():
    mask, tips = worm(50)
    f = cw.strip_map(cw.Boundary.from_mask(mask))
    assert np.abs(np.array(f.ends) - tips).max() < 4
    assert f.length == pytest.approx(50, abs=3)
    z = pixels(ndimage.binary_erosion(mask))
    assert np.abs(f.inverse(f(z)) - z).max() < 0.01
    straight = cw.warp(mask.astype(float), f, 1000)
    assert straight.shape[1] == 1000 and np.nanmean(straight) > 0.9


@pytest.mark.parametrize(
    ("vertices", "corners", "modulus"),
    [
        (BIG_L, [0, 2, 4, 5], np.sqrt(3)),
        (BIG_L, [7, 3, 5, 6], 0.78170096134805575),
        (BIG_L, [7, 0, 2, 5], 1.7091688865574871),
        ([0, 1, 7 + 5j, -1 + 2j], [0, 1, 2, 3], 1.17336589158553),
        ([0, 1, 4 + 5j, -2 + 1j], [0, 1, 2, 3], 1.02479880902234),
        ([1j, 1 + 2j, 1, 0], [3, 2, 1, 0], 1.2792615711710065),
        ([0, 1, 1 + 100j, 100j], [0, 1, 2, 3], 100),
        ([0, 1, 1 + 100j, 100j], [1, 2, 3, 0], 0.01),
    ],
)
def test_published_moduli(vertices, corners, modulus):
    corners = np.array(vertices)[corners]
    f = cw.rectangle_map(polygon(vertices), corners)
    assert f.modulus == pytest.approx(modulus, abs=min(1e-7, 10 * f.error))
    assert f(corners) == pytest.approx([0, 1, 1 + 1j * modulus, 1j * modulus], abs=1e-6)


def test_a_rectangle_maps_onto_itself():
    f = cw.rectangle_map(polygon([0, 2, 2 + 6j, 6j]), [0, 2, 2 + 6j, 6j])
    z = np.linspace(0, 2, 31) + 1j * np.linspace(0, 6, 41)[:, None]
    assert max(np.abs(f(z) - z / 2).max(), np.abs(f.inverse(z / 2) - z).max() / 6) < 10 * f.error
    assert np.abs(f.derivative(z[1:-1, 1:-1]) - 0.5).max() < 1e-6


def test_corners_on_a_smooth_curve_in_either_order():
    from scipy.special import ellipk

    corners = np.exp(1j * np.array([-0.4, 0.4, np.pi - 0.4, np.pi + 0.4]))
    m = np.sin(0.4) ** 2
    for order in (corners, corners[[1, 0, 3, 2]]):
        modulus = cw.rectangle_map(ellipse(1, 1), order).modulus
        assert modulus == pytest.approx(ellipk(1 - m) / ellipk(m), abs=1e-10)


def test_default_corners_span_a_long_shape():
    assert cw.rectangle_map(ellipse(1, 5)).modulus > 4


def test_exterior_of_a_square_and_an_ellipse():
    assert cw.exterior_map(polygon(SQUARE)).capacity == pytest.approx(2 * 0.59017029950804811, 1e-9)
    f, w = cw.exterior_map(ellipse(3, 1, 5j)), 1 / np.r_[disc_points(), 1e-9]
    z = 5j + 2 * w + 1 / w
    assert f.capacity == pytest.approx(2, abs=1e-11)
    assert np.abs(f(z) / w - 1).max() < 10 * f.error < 1e-9
    assert np.abs((f.inverse(w) - z) / w).max() < 1e-9
    assert np.abs(f.derivative(z) * (2 - 1 / w**2) - 1).max() < 1e-8
    assert np.isnan([f(5j), f(2.999 + 5j), f.inverse(0.99)]).all()


@pytest.mark.parametrize("sense", [1, -1])
@pytest.mark.parametrize("c", [-0.1, -0.1 + 0.1j, -0.03 + 0.25j])
def test_a_joukowski_airfoil_with_its_cusp(c, sense):
    def wing(w):
        zeta = c + abs(1 - c) * w
        return zeta + 1 / zeta

    f = cw.exterior_map(cw.Boundary.from_function(lambda t: wing(np.exp(1j * sense * t))))
    w = 1 / disc_points()
    assert f.capacity == pytest.approx(abs(1 - c), abs=1e-11)
    assert np.abs(f(wing(w)) / w - 1).max() < 1e-9
    assert np.abs((f.inverse(w) - wing(w)) / w).max() < 1e-9
    assert f(2) == pytest.approx((1 - c) / abs(1 - c), abs=1e-6)


def test_a_thin_lens_has_two_sharp_edges():
    f = cw.exterior_map(polygon([-1, 1], [0.1, 0.1]))
    assert f.capacity == pytest.approx(1 / (2 - 4 * np.arctan(0.1) / np.pi), abs=1e-9)


def oval(t):
    return np.cos(t) + 0.6j * np.sin(t)


@pytest.mark.parametrize(
    ("outer", "inner", "radius"),
    [
        (polygon(SQUARE), polygon(np.array(SQUARE[::-1]) / 2), 0.54121076095799101),
        (ellipse(1, 1), ellipse(0.3, 0.3, 0.4), 0.36572807176729888),
        (
            cw.Boundary.from_function(lambda t: 3 * oval(-t) - 1),
            cw.Boundary.from_function(lambda t: np.exp(0.5j) * oval(t)),
            0.409705344001634,
        ),
    ],
)
def test_published_rings(outer, inner, radius):
    f, t = cw.annulus_map(outer, inner), np.linspace(0, 6, 99)
    assert f.inner_radius == pytest.approx(radius, abs=1e-10)
    assert np.abs(f(outer(t))) == pytest.approx(1, abs=10 * f.error)
    assert np.abs(f(inner(t))) == pytest.approx(radius, abs=10 * f.error)
    assert np.isnan([f(inner.centroid), f.inverse(0.9 * radius)]).all()


def test_a_ring_from_a_mask():
    r = np.abs(np.arange(200) + 1j * np.arange(200)[:, None] - 100 - 100j)
    f = cw.annulus_map((r < 90) & (r > 30))
    assert f.inner_radius == pytest.approx(1 / 3, abs=2e-3)
    assert f(160 + 100j) == pytest.approx(2 / 3, abs=3e-3)


BLOB = cw.Boundary.from_points([60 + 10j, 110 + 30j, 105 + 75j, 50 + 90j, 12 + 50j])
MAPS = {
    "disc": lambda: cw.disk_map(BLOB),
    "strip": lambda: cw.strip_map(BLOB),
    "rectangle": lambda: cw.rectangle_map(BLOB),
    "exterior": lambda: cw.exterior_map(BLOB),
    "ring": lambda: cw.annulus_map(BLOB, ellipse(12, 8, 60 + 50j)),
    "composed": lambda: cw.strip_map(ellipse(50, 30, 60 + 50j)).inverted @ cw.strip_map(BLOB),
}


@pytest.mark.parametrize("name", MAPS)
def test_every_target_has_the_one_interface(name):
    f = pickle.loads(pickle.dumps(MAPS[name]()))
    z = np.array([30 + 40j, 90 + 60j]) + 130 * (name == "exterior")
    assert f.inverse(f(z)) == pytest.approx(z, abs=1e-4)
    assert f.derivative(z) == pytest.approx((f(z + 0.01) - f(z - 0.01)) / 0.02, rel=1e-4)
    assert f.inverted.derivative(f(z)) == pytest.approx(1 / f.derivative(z), rel=1e-4)
    for kind in ("polar", "cartesian"):
        grid = f.grid(kind, density=4, points=30)
        for source, target in zip(grid.source, grid.target, strict=True):
            inside = np.isfinite(source)
            assert inside.any()
            assert f(source[inside]) == pytest.approx(target[inside], abs=2e-3)
    y, x = np.indices((200, 260), float)
    warped, expected = cw.warp(x, f, 150), f.inverse(f.target.frame(150).points).real
    assert np.nanmax(np.abs(warped - expected.clip(0, x.max()))) < 0.05
    back = cw.unwarp(warped, f, x.shape)
    assert np.nanmedian(np.abs(back - x)) < 0.05


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cw.strip_map(ellipse(2, 1), (0, 2)), r"on the boundary, but \(0, 0\)"),
        (lambda: cw.strip_map(ellipse(2, 1), (2, 2)), "coincide"),
        (lambda: cw.strip_map(ellipse(2, 1), [2]), "2 points"),
        (lambda: cw.rectangle_map(ellipse(1, 1), [1, -1, 1j, -1j]), "out of order"),
        (lambda: cw.annulus_map(ellipse(1, 1), ellipse(2, 2)), "strictly inside"),
        (lambda: cw.annulus_map(ellipse(1, 1), ellipse(0.5, 0.5, 0.8)), "strictly inside"),
        (lambda: cw.annulus_map(letter("B")), "has 2"),
        (lambda: cw.annulus_map(ellipse(1, 1)), "an outer and an inner"),
        (lambda: cw.disk_map(BLOB) @ cw.disk_map(BLOB), "do not compose"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
