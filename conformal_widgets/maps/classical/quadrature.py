"""Integrals between prevertices, where the integrand has a power singularity at each end.

A substitution x(v) sends both ends of a side to infinity and makes the integrand decay
exponentially in v. The trapezoidal rule then converges geometrically, whatever the exponents are
and however closely other prevertices crowd in. Positions are kept as distances from the two ends,
so gaps far smaller than rounding error keep their digits.
"""

from functools import cached_property

import numpy as np
from numpy.polynomial.legendre import leggauss
from numpy.polynomial.polynomial import polyvander

from ...geometry.points import Array, spans
from .rim import Pairing, pair

# Spacing in v and the depth reached at each end: for Jacobians, for results, and to interpolate.
ROUGH, FULL, DENSE = (1.3, 7.0), (0.55, 33.0), (0.07, 33.0)

_STENCIL = np.arange(-4, 6)
_GAUSS, _WEIGHT = leggauss(6)
_TO_GAUSS = np.linalg.solve(polyvander((_STENCIL - 0.5) / 4, 9).T, polyvander(_GAUSS / 8, 9).T)


class Nodes:
    """Nodes at a spacing `h` in v, along consecutive sides of lengths `gaps`.

    They thin out geometrically from each end, starting exp(-depth) from it, until they are
    ``h * scale`` apart. Node i is on ``side[i]``, ``before[i]`` from its start and ``after[i]``
    from its end. An integral goes like ``before ** alpha[k]`` near the start of side k. If `alpha`
    is not given, it is read from the integrand.
    """

    def __init__(
        self,
        gaps: Array,
        h: float,
        depth: float | Array,
        scale: float = 1e9,
        alpha: Array | None = None,
    ) -> None:
        self.gaps, self.h, self.alpha = gaps, h, alpha
        own = np.minimum(gaps, scale)
        low, high = (
            (
                (gaps / scale / 2 + depth + np.log(own / np.roll(gaps, k)).clip(0)) / h + 0.618
            ).astype(int)
            for k in (1, -1)
        )
        self.side, j = spans(-low, high + 1)
        self.last = np.cumsum(low + high + 1) - 1
        self.first = self.last - low - high
        self.v, half = h * j, gaps[self.side] / scale / 2
        # dx/dv = scale * (logistic(v + half) - logistic(v - half))
        rise, fall = np.logaddexp(0, -self.v - half), np.logaddexp(0, self.v - half)
        height = np.log(-np.expm1(-2 * half))
        self.log_dx = np.log(scale) + height - rise - fall
        self.before = scale * np.logaddexp(0, half + self.v + height - fall)
        self.after = scale * np.logaddexp(0, half - self.v + height - rise)

    def __len__(self) -> int:
        return len(self.side)

    @property
    def x(self) -> Array:
        """Positions from the start of the first side."""
        return (np.cumsum(self.gaps) - self.gaps)[self.side] + self.before

    def _rates(self, log_f: Array) -> tuple[Array, Array]:
        """How fast the integrand dies away, per node, past each side's two ends."""
        if self.alpha is not None:
            return self.h * self.alpha, self.h * np.roll(self.alpha, -1)
        ends = (self.first, 1), (self.last, -1)
        start, stop = ((log_f[i + step] - log_f[i]).clip(0.004 * self.h) for i, step in ends)
        return start, stop

    def weights(self, log_f: Array) -> Array:
        """The trapezoidal rule's terms for exp(log_f) dv. The outermost include the tails."""
        terms = self.h * np.exp(log_f)
        for i, rate in zip((self.first, self.last), self._rates(log_f), strict=True):
            terms[i] /= -np.expm1(-rate)
        return terms

    def totals(self, terms: Array) -> Array:
        """The sum over each side."""
        return np.add.reduceat(terms, self.first)

    def log_totals(self, log_f: Array) -> Array:
        """The logarithm of each side's integral, however large or small that is."""
        top = np.maximum.reduceat(log_f, self.first)
        return top + np.log(self.totals(self.weights(log_f - top[self.side])))

    @cached_property
    def _stencil(self) -> tuple[Array, Array]:
        wanted = np.arange(len(self))[:, None] + _STENCIL
        held = wanted.clip(self.first[self.side, None], self.last[self.side, None])
        return held, wanted - held

    def running(self, log_f: Array) -> tuple[Array, Array]:
        """The integrals of exp(log_f) dv up to each node and on from it, within its side."""
        (start, stop), (held, beyond) = self._rates(log_f), self._stencil
        slope = np.where(beyond < 0, start[self.side, None], -stop[self.side, None])
        cells = np.exp((log_f[held] + beyond * slope) @ _TO_GAUSS) @ _WEIGHT / 2
        cells[self.last] = np.exp(log_f[self.last]) / stop
        head = np.exp(log_f[self.first]) / start
        parts = np.split(self.h * cells, self.first[1:])
        before = [np.cumsum(np.r_[self.h * a, p[:-1]]) for a, p in zip(head, parts, strict=True)]
        return np.concatenate(before), np.concatenate([np.cumsum(p[::-1])[::-1] for p in parts])

    def pairing(self, log_ds: Array) -> Pairing:
        """Where the points of a polygon fall among these nodes, given log(d length / dv)."""
        before, after = self.running(log_ds - np.maximum.reduceat(log_ds, self.first)[self.side])
        return pair(self.side, np.log(before / after), np.log(self.before / self.after), 9)


def distances(gaps: Array, side: Array, before: Array, after: Array) -> Array:
    """From each prevertex (columns) to each point (rows), signed, by the shorter way round.

    Prevertex k starts side k. An infinite last gap makes the circle a line.
    """
    k = np.arange(len(gaps))
    steps = (k[:, None] - k) % len(k)
    ahead, behind = np.zeros((2, len(k), len(k)))
    np.cumsum(gaps[(k[:, None] + k[1:]) % len(k)], axis=1, out=ahead[:, 1:])
    np.cumsum(gaps[k[:, None] - k[1:]], axis=1, out=behind[:, 1:])
    back = np.take_along_axis(behind, steps, 1)[side] + before[:, None]
    forth = np.take_along_axis(ahead, (-steps - 1) % len(k), 1)[side] + after[:, None]
    return np.where(back < forth, back, -forth)


def to_gaps(y: Array) -> Array:
    """Gaps that fill the circle, from their logarithms. This keeps prevertices in order."""
    gaps = np.exp((y - y.max()).clip(-600))
    return 2 * np.pi * gaps / gaps.sum()
