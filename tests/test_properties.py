"""Whatever the outline, a map is within its stated error or there is a clear refusal."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from shapes import points_in

import conformal_widgets as cw

seeds = st.integers(0, 2**32 - 1)


def check(make):
    """Recentring is a Möbius map, so a second centre tests the first map without trusting it."""
    try:
        b = make()
    except cw.BoundaryError as error:
        assert any(cause in str(error) for cause in ("crosses", "zero area", "too few", "empty"))
        return
    f = cw.disk_map(b)
    z = np.r_[points_in(b, 300), b(np.linspace(0, 6, 50))]
    g = cw.disk_map(b, f.inverse(0.3))
    w, a = f(z), f(g.center)
    moved = (w - a) / (1 - np.conj(a) * w) * np.exp(-1j * np.angle(f.derivative(g.center)))
    assert f.error < 100 * b.accuracy
    assert np.abs(moved - g(z)).max() < 10 * (2 * f.error + g.error)
    miss = np.abs(f.inverse(w) - z) / b.size
    assert not (miss > max(10 * f.inverse_error, 1e-3)).any()


def ring(rng, count, roughness):
    angle = np.sort(rng.uniform(0, 2 * np.pi, count))
    z = rng.uniform(1 - roughness, 1, count) * np.exp(1j * rng.choice([-1, 1]) * angle)
    return (z + rng.normal() * 5) * 10 ** rng.uniform(-3, 3)


@given(seeds)
def test_random_formulas(seed):
    rng, k = np.random.default_rng(seed), np.arange(-5, 7)
    c = (rng.normal(size=12) + 1j * rng.normal(size=12)) * 0.2 / np.abs(k).clip(1) + (k == 1)
    check(lambda: cw.Boundary.from_function(lambda t: np.exp(1j * np.outer(t, k)) @ c))


@given(seeds, st.integers(3, 14))
def test_random_clicks(seed, count):
    rng = np.random.default_rng(seed)
    corners = np.flatnonzero(rng.random(count) < 0.2)
    check(lambda: cw.Boundary.from_points(ring(rng, count, 0.5), corners=corners))


@given(seeds, st.integers(3, 9))
def test_random_polygons(seed, count):
    rng = np.random.default_rng(seed)
    bulges = rng.normal(0, 0.2, count) * (rng.random(count) < 0.3)
    check(lambda: cw.Boundary.polygon(ring(rng, count, 0.6), bulges))


@given(seeds, st.integers(24, 90))
def test_random_masks(seed, size):
    field = ndimage.gaussian_filter(
        np.random.default_rng(seed).normal(size=(size, size)), size / 12
    )
    check(lambda: cw.Boundary.from_mask(field > 0, holes="fill", pieces="largest"))
