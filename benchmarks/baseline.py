"""The best peer's method, on SciPy: a dense Kerzman-Stein solve, then AAA both ways.

This is the algorithm of Chebfun's `conformal` (Trefethen, "Numerical conformal mapping with
rational functions", 2020).
"""

import warnings

import numpy as np
from scipy import linalg
from scipy.interpolate import AAA


class Baseline:
    def __init__(self, b, center, nodes=600, rtol=1e-11):
        t = np.arange(nodes) * 2 * np.pi / nodes * (-1 if b.clockwise else 1)
        z, dz = b(t) - center, b.tangent(t) * t[1]
        tangent = dz / np.abs(dz)
        d = z - z[:, None]
        np.fill_diagonal(d, np.inf)
        h = tangent / (2j * np.pi) / d
        a = (h.conj().T - h) * np.abs(dz)
        np.fill_diagonal(a, 1)
        s = linalg.solve(
            a, np.conj(tangent / (2j * np.pi * z)), overwrite_a=True, check_finite=False
        )
        w = -1j * tangent * s / s.conj()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)
            options = {"rtol": rtol, "max_terms": 150, "clean_up": False}
            self.forward, self.backward = (
                AAA(z + center, w, **options),
                AAA(w, z + center, **options),
            )

    def __call__(self, z):
        return _blocks(self.forward, z)

    def inverse(self, w):
        return _blocks(self.backward, w)


def _blocks(rational, z):
    nodes = rational.support_points
    weights = np.array([rational.weights * rational.support_values, rational.weights])
    out, step = np.empty(len(z), complex), 16384 // len(nodes)
    with np.errstate(all="ignore"):
        for s in range(0, len(z), step):
            top, bottom = weights @ np.reciprocal(z[s : s + step] - nodes[:, None])
            out[s : s + step] = top / bottom
    return out
