"""Bare points: corners stay sharp, and sampled curves come out smooth."""

import numpy as np
import pytest
from contourpy import contour_generator

from conformal_widgets.geometry import Boundary, BoundaryError
from conformal_widgets.geometry.outline import from_samples

L = np.array([1j, -1 + 1j, -1 - 1j, 1 - 1j, 1, 0])


def circle(n):
    return np.exp(2j * np.pi * np.arange(n) / n)


def ellipse(n, a):
    return a * circle(n).real + 1j * circle(n).imag


def flower(n):
    return circle(n) * (1 + 0.3 * (circle(n) ** 5).real)


def along(vertices, n):
    return (vertices + np.arange(n)[:, None] / n * (np.roll(vertices, -1) - vertices)).T.ravel()


def naca(thickness, n, last=0.1036):
    x = (1 - np.cos(np.linspace(0, np.pi, n))) / 2
    y = 5 * thickness * (0.2969 * x**0.5 - 0.126 * x - 0.3516 * x**2 + 0.2843 * x**3 - last * x**4)
    return np.r_[(x + 1j * y)[::-1], (x - 1j * y)[1:]]


def jitter(z, sigma, seed=0):
    return z + sigma * np.random.default_rng(seed).normal(size=(len(z), 2)) @ [1, 1j]


QUARTER = np.exp(0.5j * np.pi * np.linspace(0, 1, 17))
ROUNDED = np.concatenate([(3 + 3j + QUARTER) * 1j**k for k in range(4)])
UNEVEN = np.sort(np.random.default_rng(1).uniform(0, 2 * np.pi, 300))
LENS = np.exp(1j * np.linspace(-1, 1, 40)[:-1]) - np.cos(1)
COMB = np.r_[0, 30, (np.arange(28, -1, -4)[:, None] + [2 + 1j, 2 + 5j, 5j, 1j]).ravel()]
CASES = {  # points, corners, area, relative tolerance
    "L": (L, 6, 3, 1e-12),
    "20-gon": (circle(20), 20, 10 * np.sin(np.pi / 10), 1e-12),
    "dense L": (along(L, 25), 6, 3, 1e-12),
    "dense L, turned and rounded": (np.round(along(L, 25) * np.exp(0.3j), 3), 6, 3, 1e-3),
    "dense L, jittered": (jitter(along(L, 100), 0.002), 6, 3, 1e-2),
    "shallow corner": (along(np.array([0, 1 - 0.05j, 2, 1 + 1j]), 30), 4, 1.05, 1e-12),
    "star": (circle(100) * np.tile([1, 0.5], 50), 100, 25 * np.sin(np.pi / 50), 1e-12),
    "fine star": (circle(200) * np.tile([1, 0.98], 100), 200, 98 * np.sin(np.pi / 100), 1e-12),
    "comb": (COMB, 32, 30 + 8 * 2 * 4, 1e-12),
    "circle": (circle(32), 0, np.pi, 1e-6),
    "long ellipse": (ellipse(60, 8), 0, 8 * np.pi, 1e-3),
    "fine ellipse": (ellipse(20_000, 2), 0, 2 * np.pi, 1e-6),
    "rounded ellipse": (np.round(ellipse(2000, 2), 3), 0, 2 * np.pi, 1e-4),
    "float32 ellipse": (ellipse(5000, 2).astype("c8"), 0, 2 * np.pi, 1e-6),
    "whole-pixel ellipse": (np.round(100 * ellipse(100, 2)), 0, 2e4 * np.pi, 2e-3),
    "jittered ellipse": (jitter(ellipse(400, 2), 0.01), 0, 2 * np.pi, 1e-2),
    "scribbled ellipse": (jitter(ellipse(2000, 2), 0.01), 0, 2 * np.pi, 1e-2),
    "uneven ellipse": (2 * np.cos(UNEVEN) + 1j * np.sin(UNEVEN), 0, 2 * np.pi, 1e-4),
    "coarse flower": (flower(70), 0, 1.045 * np.pi, 2e-3),
    "flower": (flower(200), 0, 1.045 * np.pi, 1e-5),
    "half disc": (circle(100)[:51], 2, np.pi / 2, 1e-5),
    "sector": (np.r_[0, QUARTER], 3, np.pi / 4, 1e-4),
    "lens": (np.r_[LENS, -LENS], 2, 2 - np.sin(2), 1e-5),
    "rounded square": (ROUNDED, 0, 60 + np.pi, 2e-4),
    "airfoil": (np.round(naca(0.12, 31), 5), 1, 0.08171, 1e-3),
    "thin, coarse airfoil": (np.round(naca(0.06, 18), 4), 1, 0.04085, 5e-3),
    "blunt airfoil": (np.round(naca(0.12, 100, 0.1015), 6), 2, 0.08221, 1e-3),
}


@pytest.mark.parametrize("name", CASES)
def test_corners_and_area(name):
    z, corners, area, tolerance = CASES[name]
    for points in (z, np.roll(z[::-1], 7), np.r_[z, z[0]] * 1000 + 5000j):
        b = from_samples(points)
        scale = 1e6 if len(points) > len(z) else 1
        assert (len(b.corners), b.area) == (corners, pytest.approx(area * scale, rel=tolerance))


def test_random_polygons_keep_every_vertex():
    rng = np.random.default_rng(2)
    for n in rng.integers(5, 60, 40):
        z = circle(n) * np.exp(2j * rng.uniform(-1, 1, n) / n) * rng.uniform(0.6, 1, n)
        assert from_samples(z).area == pytest.approx(Boundary.polygon(z).area, rel=1e-12)


@pytest.mark.parametrize("snap", [lambda z: z, lambda z: np.floor(z.real) + 1j * np.floor(z.imag)])
def test_a_chain_of_pixels_loses_its_staircase(snap):
    z = np.arange(-80, 80) + 1j * np.arange(-80, 80)[:, None]
    for mask, corners in [(abs(z) < 50, 0), ((abs(z) < 70) & ((z * np.exp(0.3j)).imag > 0), 2)]:
        b = from_samples(snap(contour_generator(z=mask).lines(0.5)[0] @ [1, 1j]))
        assert (len(b.corners), b.area) == (corners, pytest.approx(mask.sum(), rel=0.01))


@pytest.mark.parametrize("n", [12, 40, 300, 50_000])
def test_unordered_points_are_named(n):
    z = ellipse(n, 2) * np.exp(0.01j)
    for points in (np.random.default_rng(0).permutation(z), np.sort(z)):
        with pytest.raises(BoundaryError, match="in order"):
            from_samples(points)


def test_the_choice_can_be_made_by_hand():
    assert len(from_samples(circle(64), smooth=False).corners) == 64
    assert len(from_samples(circle(8), smooth=True).corners) == 0
