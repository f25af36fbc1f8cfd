"""Symm's integral equation (the paper's section 2.1).

    integral of sigma(ζ) log|z - ζ| |dζ| = -log|z - center|,  for z on the boundary     (4)

The source density is sigma |dζ| = -dθ / 2π, so it gives the boundary correspondence. From that
the shared table gives the interior values and the inverse, which the paper says the method lacks.
The equation is of the first kind: its condition number grows in step with the number of nodes.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from scipy.linalg import circulant
from scipy.spatial.distance import cdist

from ...geometry import Boundary
from ...geometry.points import TURN, Array, xy
from .driver import Method, Solution, doubling, needs_smooth
from .newton import condition
from .rim import Rim, by_rate, upsample


def system(rim: Rim, center: complex, n: int) -> tuple[Array, Array]:
    """The matrix and right side of (4) on n evenly spaced nodes. The unknown is sigma |dζ/ds|."""
    s = TURN * np.arange(n) / n
    unit = 2 * rim.b.size  # (4) is singular on a curve of capacity 1, so shrink the curve
    z = (rim(s) - (center - rim.b.origin)) / unit

    # log|z - ζ| is log|2 sin((s - s') / 2)|, which multiplies exp(iks) by -π/|k|, plus a smooth
    # remainder, for which the trapezoidal rule serves.
    singular = np.fft.irfft(np.r_[0, -np.pi / np.arange(1, n // 2 + 1)])
    chord = np.r_[1, 2 * np.sin(s[1:] / 2)]
    matrix = cdist(xy(z), xy(z))
    np.fill_diagonal(matrix, np.abs(rim(s, 1)) / unit)
    np.log(matrix, out=matrix)
    matrix *= TURN / n
    matrix += circulant(singular - TURN / n * np.log(chord))
    return matrix, -np.log(np.abs(z))


def solutions(b: Boundary, center: complex, sizes: Sequence[int]) -> Iterator[Solution]:
    rim = Rim(b)
    for n in sizes:
        matrix, right = system(rim, center, n)
        rate = upsample(-np.linalg.solve(matrix, right)).real
        theta = by_rate(rim, np.linspace(0, TURN, len(rate), endpoint=False), rate)
        yield Solution(n, theta, partial(condition, matrix))


SYMM = Method(
    "symm",
    solutions,
    doubling(32, 4096),
    needs_smooth,
    "Its even nodes miss fine detail, and its ill-conditioning hides the far end of a long shape.",
)
