"""The surveyed methods, against exact maps, published values and the Szegő map."""

import pickle

import numpy as np
import pytest
from shapes import EXACT, L_SHAPE, SQUARE, disc_points, points_in, random_exact, true_error

import conformal_widgets as cw
from conformal_widgets.maps import szego
from conformal_widgets.maps.classical import polygon
from conformal_widgets.maps.classical.compare import compare_methods, compare_solvers

SC = "schwarz-christoffel"
Polygon = cw.Boundary.polygon
DIAMOND = [1, 1j, -1, -1j]
QUARTER = np.tan(np.pi / 8)
RADII = {  # vertices, bulges, centre, conformal radius
    "triangle": (np.exp(2j * np.pi * np.arange(3) / 3), None, 0, 0.5660466803631597),
    "hexagon": (np.exp(2j * np.pi * np.arange(6) / 6), None, 0, 0.89854309587158687),
    "square": (SQUARE, None, 0, 1.0787052023767587),
    "rectangle": ([2 + 1j, -2 + 1j, -2 - 1j, 2 - 1j], None, 0, 1.2637817554997821),
    "L": (L_SHAPE, None, -0.5 - 0.5j, 0.6535794382423),
    "hollow arcs": (DIAMOND, [-np.tan(np.pi / 16)] * 4, 0, 0.62147320201929944),
    "full arcs": (DIAMOND, [np.tan(np.pi / 16)] * 4, 0, 0.88754159443491387),
    "circle of arcs": (DIAMOND, [QUARTER] * 4, 0.6, 0.64),
}


def star(n, seed, low=0.6):
    rng = np.random.default_rng(seed)
    return np.exp(2j * np.pi * (np.arange(n) + rng.uniform(-0.3, 0.3, n)) / n) * rng.uniform(
        low, 1, n
    )


def distance(f, g):
    """The largest difference between two maps, both ways."""
    z = points_in(f.boundary, 400)
    z = z[f.source.contains(z)]
    return max(np.abs(f(z) - g(z)).max(), np.abs(f.inverse(g(z)) - z).max() / f.boundary.size)


@pytest.mark.parametrize(
    ("method", "tol", "name"),
    [("symm", 1e-10, name) for name in EXACT]
    + [("fornberg", 1e-10, name) for name in EXACT if name not in ("ellipse 5", "c")]
    + [("davis", 1e-5, name) for name in EXACT],
)
def test_smooth_regions_with_exact_maps(method, tol, name):
    f = cw.disk_map(EXACT[name].boundary(), 0, method=method, tol=tol)
    assert f.method == method
    assert true_error(f, EXACT[name]) <= 10 * f.error <= 10 * tol


@pytest.mark.parametrize("method", ["symm", "fornberg", "davis"])
def test_random_exact_maps_at_any_scale_and_in_either_direction(method):
    rng = np.random.default_rng(6)
    for sense in (1, -1) * 3:
        exact, scale = random_exact(rng), 10 ** rng.uniform(-6, 6)

        def move(z, scale=scale):
            return scale * (z + 3 - 2j)

        b = cw.Boundary.from_function(lambda t, e=exact, s=sense: move(e.z(s * t)))
        f = cw.disk_map(b, move(0), method=method)
        assert true_error(f, exact, move) <= 10 * f.error <= (1e-4 if method == "davis" else 1e-9)


@pytest.mark.parametrize("method", ["symm", "fornberg"])
@pytest.mark.parametrize("seed", range(3))
def test_splines_agree_with_szego(method, seed):
    b = cw.Boundary.from_points(star(8, seed, 0.75))
    assert (
        distance(cw.disk_map(b, 0, method=method, tol=1e-10), cw.disk_map(b, 0, tol=1e-10)) < 1e-9
    )


def test_symm_on_a_curve_of_capacity_one():
    f = cw.disk_map(cw.Boundary.ellipse(1, 1), 0.5, method="symm")
    assert f.conformal_radius == pytest.approx(0.75, abs=1e-10)


@pytest.mark.parametrize("name", RADII)
@pytest.mark.parametrize("method", [SC, "davis"])
def test_published_conformal_radii(name, method):
    vertices, bulges, center, radius = RADII[name]
    tol = 1e-4 if method == "davis" else 1e-8 if bulges else 1e-11
    f = cw.disk_map(Polygon(vertices, bulges), center, method=method, tol=tol)
    assert f.conformal_radius == pytest.approx(radius, abs=tol)


@pytest.mark.parametrize("sense", [1, -1])
def test_the_toolbox_polygon_and_its_prevertices(sense):
    b = Polygon([4, 2j, -2 + 4j, -3, -3 - 1j, 2 - 2j][::sense])
    f = cw.disk_map(b, 0, method=SC, tol=1e-11)
    np.testing.assert_allclose(f.prevertices, f(b.vertices), atol=1e-9)

    def cross_ratio(w, a, b, c):
        return (w - a) * (b - c) / ((w - c) * (b - a))

    a, b, c = f.prevertices[::sense][3:]
    ratio = cross_ratio(np.array([0.5 + 0.5j, -0.9]), -1, -1j, 1) * (b - a) / (b - c)
    published = [-2.301479291389453 + 0.891455618349974j, -2.959017053517382 - 0.004724964608807j]
    np.testing.assert_allclose(f.inverse((a - ratio * c) / (1 - ratio)), published, atol=1e-10)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(f)).prevertices, f.prevertices)


def test_crowded_prevertices_keep_their_digits():
    w = cw.disk_map(Polygon([5 - 0.5j, 5 + 0.5j, -5 + 0.5j, -5 - 0.5j]), 0, method=SC).prevertices
    assert np.angle(w[1] / w[0]) / np.pi == pytest.approx(3.8375879792512261e-7, rel=1e-7)


@pytest.mark.parametrize("n", [3, 5, 9, 14, 50])
def test_random_polygons_agree_with_szego(n):
    b = Polygon(1e3 * star(n, n, 0.6 if n < 50 else 0.85)[:: (-1) ** n] + 500j)
    f = cw.disk_map(b, 500j, method=SC, tol=1e-11)
    assert distance(f, cw.disk_map(b, 500j, tol=1e-9)) < 1e-8
    np.testing.assert_allclose(f.prevertices, f(b.vertices), atol=1e-8)


def test_a_centre_deep_in_a_pocket():
    b = Polygon([0, 4, 4 + 4j, 3 + 4j, 3 + 1j, 1 + 1j, 1 + 4j, 4j])
    f, z = cw.disk_map(b, 0.5 + 3j, method=SC), points_in(b, 300)
    np.testing.assert_allclose(f(z), cw.disk_map(b, 0.5 + 3j)(z), atol=1e-7)


@pytest.mark.parametrize(
    ("vertices", "bulges"),
    [
        ([-1, 1], [0, 1]),
        ([-1, 1], [-0.3, 1]),
        ([-1, 1, 1j], [0, QUARTER, QUARTER]),
        ([-2 - 1j, 2 - 1j, 2 + 1j, -2 + 1j], [0, 1, 0, 1]),
        (L_SHAPE[::-1], [0.2, 0, -0.1, 0.3, 0, 0.1]),
        (star(9, 1), np.random.default_rng(1).uniform(-0.25, 0.25, 9)),
    ],
    ids=["half disc", "lune", "split arc", "stadium", "clockwise L", "random"],
)
def test_arcs_agree_with_szego(vertices, bulges):
    b = Polygon(vertices, bulges)
    f = cw.disk_map(b, method=SC, tol=1e-9)
    assert distance(f, cw.disk_map(b, f.center, tol=1e-9)) < 1e-8
    np.testing.assert_allclose(f.prevertices, f(b.vertices), atol=1e-7)


@pytest.mark.parametrize(
    "b",
    [
        cw.Boundary.from_points(star(9, 1)[::-1], corners=[0, 4]),
        cw.Boundary.from_function(lambda t: 2 * np.sin(t / 2) - 1j * np.sin(t)),
        Polygon([-1, 1], [0.2, 0.2]),
    ],
    ids=["spline", "teardrop", "lens"],
)
def test_davis_on_curves_with_corners(b):
    f = cw.disk_map(b, method="davis")
    assert distance(f, cw.disk_map(b, f.center)) <= 10 * f.error <= 1e-4


def test_arcs_that_almost_share_a_circle():
    b = Polygon([-1, 1, 1j], [0, 0.4142, 0.4142])
    f = cw.disk_map(b, method=SC, tol=1e-8)
    assert distance(f, cw.disk_map(b, f.center, tol=1e-9)) < 1e-8


def test_strip_of_a_30_to_1_rectangle():
    f = cw.strip_map(Polygon([0, 30, 30 + 1j, 1j]), (0.5j, 30 + 0.5j), method=SC)
    z = points_in(f.boundary, 500) - 15 - 0.5j
    side = np.sign(z.real)  # each half is a half-strip, to within exp(-15π)
    exact = side * (15 - np.log(2 * np.sinh(np.pi * (15 - side * z))) / np.pi) + 0.5j
    np.testing.assert_allclose(f(z + 15 + 0.5j), exact, atol=1e-8)


ZIGZAG = 3 * np.arange(11) + 2j * (np.arange(11) % 2)


@pytest.mark.parametrize(
    ("vertices", "ends"),
    [
        (np.r_[ZIGZAG, ZIGZAG[::-1] + 1j], (0.5j, 30 + 1j)),
        ([0, 1j, 30 + 1.5j, 30], (30, 0)),
        ([0, 1, 1j], (0, 1)),
        (L_SHAPE, None),
    ],
    ids=["zigzag", "clockwise wedge", "triangle", "default ends"],
)
def test_strips_agree_with_szego(vertices, ends):
    b = Polygon(vertices)
    f = cw.strip_map(b, ends, method=SC, tol=1e-9)
    assert distance(f, cw.strip_map(b, ends, tol=1e-9)) < 1e-8


def test_published_ring():
    f = cw.annulus_map(Polygon(SQUARE), Polygon(np.divide(SQUARE, 2)), method=SC)
    assert f.inner_radius == pytest.approx(0.54121076095799101, abs=1e-12)


@pytest.mark.parametrize(
    ("outer", "inner"),
    [
        (L_SHAPE[::-1], 0.2 * star(3, 0) - 0.5 + 0.5j),
        (star(9, 1), 0.3 * star(6, 2)[::-1] + 0.1),
        (SQUARE, np.multiply(SQUARE, 0.95)),
        (SQUARE, np.multiply(SQUARE, 1e-3) + 0.5),
    ],
    ids=["off centre", "random", "thin", "tiny hole"],
)
def test_rings_agree_with_szego(outer, inner):
    curves = Polygon(outer), Polygon(inner)
    reference = cw.annulus_map(*curves, tol=1e-9)
    assert distance(cw.annulus_map(*curves, method=SC), reference) < 1e-8


def test_no_method_consults_the_szego_solver(monkeypatch):
    monkeypatch.delattr(szego, "system")
    ellipse, w = cw.Boundary.ellipse(1.5, 1), disc_points(30) * 0.9
    half = Polygon([-1, 1], [1, 0])
    cases = [
        ("symm", ellipse),
        ("fornberg", ellipse),
        ("davis", half),
        (SC, half),
        (SC, Polygon(SQUARE)),
    ]
    for method, b in cases:
        f = cw.disk_map(b, -0.4j, method=method)
        np.testing.assert_allclose(f(f.inverse(w)), w, atol=1e-4)


def test_a_wrong_correspondence_is_never_returned(monkeypatch):
    solve = polygon.solve
    monkeypatch.setattr(polygon, "solve", lambda *a: solve(*a) + [1e-3, 0, 0, 0, 0, 0])
    with pytest.raises(cw.AccuracyError, match="did not converge.*method='szego'"):
        cw.disk_map(Polygon(L_SHAPE), -0.5 - 0.5j, method=SC)


@pytest.mark.parametrize(
    ("method", "b", "message"),
    [
        ("symm", Polygon(SQUARE), f"smooth curve.*{SC}"),
        ("fornberg", cw.Boundary.from_points(star(8, 0), corners=[0]), "smooth curve.*davis"),
        ("fornberg", cw.Boundary.ellipse(8, 1), "did not converge.*long.*szego"),
        (SC, cw.Boundary.ellipse(2, 1), "polygon.*davis"),
        (SC, Polygon(np.exp(2j * np.pi * np.arange(201) / 201)), "200 vertices.*szego"),
        (SC, Polygon(DIAMOND, [-0.4] * 4), "cusp.*szego"),
        ("wegmann", Polygon(SQUARE), "no method 'wegmann'.*symm"),
    ],
)
def test_a_method_that_cannot_names_one_that_can(method, b, message):
    with pytest.raises(ValueError, match=message):
        cw.disk_map(b, 0, method=method)


def test_strips_and_rings_need_straight_sides():
    round_ = cw.Boundary.ellipse(0.5, 0.2)
    with pytest.raises(ValueError, match="straight sides.*szego"):
        cw.strip_map(round_, method=SC)
    with pytest.raises(ValueError, match="straight sides.*szego"):
        cw.annulus_map(Polygon(SQUARE), round_, method=SC)


def test_the_papers_claims():
    trials = compare_methods(cw.Boundary.ellipse(3, 1), 0, nodes=256).trials
    at = {name: {trial.nodes: trial for trial in found} for name, found in trials.items()}
    assert at["symm"][128].condition == pytest.approx(4 * at["symm"][32].condition, rel=0.02)
    assert max(trial.condition for trial in trials["szego"]) < 1.3
    assert at["szego"][128].error < 1e-10 < 1e-3 < at["fornberg"][256].error


def test_a_comparison_says_which_methods_do_not_apply():
    result = compare_methods(Polygon(L_SHAPE), nodes=256)
    assert set(result.notes) == {"symm", "fornberg"}
    assert result.trials[SC][-1].error < 1e-9
    for name in ("szego", "davis"):
        np.testing.assert_allclose(
            result.trials[name][-1].theta, result.trials[SC][-1].theta, atol=0.01
        )


def test_one_direction_is_as_good_as_all_on_the_szego_system():
    residuals = compare_solvers(EXACT["c"].boundary(), 0)
    np.testing.assert_allclose(residuals["CR"][:8], residuals["GCR"][:8], rtol=1e-6)
    assert len(residuals["GCR"]) <= len(residuals["GCR(4), restarted"]) < len(residuals["MR"])
    assert all(history[-1] <= 1e-13 for history in residuals.values())
