"""Sage's Riemann_Map beside the baseline.

Sage is optional: pip install passagemath-symbolics passagemath-plot passagemath-gsl
"""

import numpy as np

import conformal_widgets as cw

from .baseline import Baseline
from .outlines import EXACT
from .timing import best, table


class Sage:
    def __init__(self, b):
        import sage.all__sagemath_symbolics  # noqa: F401
        from sage.calculus.riemann import Riemann_Map

        self.map = Riemann_Map([lambda t: complex(b(t))], [lambda t: complex(b.tangent(t))], 0)

    def __call__(self, z):
        return np.array([self.map.riemann_map(point) for point in z])

    def inverse(self, w):
        return np.array([self.map.inverse_riemann_map(point) for point in w])


def run():
    builders = {
        "conformal_widgets": lambda b: cw.disk_map(b, 0),
        "baseline": lambda b: Baseline(b, 0),
    }
    try:
        Sage(cw.Boundary.ellipse(1, 1))
        builders["Sage"] = Sage
    except ImportError:
        print(__doc__, "\n")
    circle, rows = np.exp(2j * np.pi * np.random.default_rng(0).random(10_000)), []
    for name in ("ellipse 1.5", "apple"):
        b = EXACT[name].boundary()
        for peer, build in builders.items():
            z, w = EXACT[name].pairs(0.5 * circle)
            f, errors = build(b), []
            seconds = best(lambda b=b, z=z, build=build: (g := build(b)).inverse(g(z)))
            for depth in (0.5, 1e-2, 1e-6):
                z, w = EXACT[name].pairs((1 - depth) * circle[:500])
                errors.append(f"{max(np.abs(f(z) - w).max(), np.abs(f.inverse(w) - z).max()):.0e}")
            rows.append([name, peer, 1e3 * seconds, *errors])
    table(["Shape", "Code", "10,000 points, ms", "Error midway", "0.01 in", "1e-6 in"], rows)
