"""A square root that opens out a cusp, whose two sides no quadrature could tell apart."""

import numpy as np

from .boundary import Boundary
from .formula import Formula, pieces
from .points import TURN, Array


def opened(b: Boundary, edge: float, square: Formula, inside: complex, then: Formula) -> Boundary:
    """The curve ``then(sqrt(square(z - b.origin)))``, where `square` vanishes at ``b(edge)``.

    The root is followed continuously round the curve, on the branch that encloses `inside`.
    """
    # The root halves the order of contact, so a parameter of full speed must first slow down.
    moving = abs(b.curve(edge + 1e-5) - b.curve(edge)) > 1e-7 * b.size

    def new(t: Array) -> Array:
        t = (t - edge) % TURN
        return 2 * np.arccos(1 - t / np.pi) if moving else t

    def root(tau: Array) -> Array:
        t = edge + (np.pi * (1 - np.cos(tau / 2)) if moving else tau)
        return np.sqrt(square(b.curve(t))) * (np.abs(tau - np.pi) < np.pi - 1e-13)

    def clear_of_edge(tau: Array) -> Array:
        return tau[(np.diff(tau, prepend=-1) > 1e-9) & (np.abs(tau - np.pi) < np.pi - 1e-3)]

    guide = clear_of_edge(np.union1d(new(b.parameters), np.linspace(0, TURN, 1000)))
    phase = np.unwrap(np.angle(root(guide) ** 2)) / 2
    winding = np.unwrap(np.angle(np.r_[0, np.abs(root(guide)) * np.exp(1j * phase), 0] - inside))
    phase += np.pi * (abs(winding[-1] - winding[0]) < np.pi)

    def image(tau: Array) -> Array:
        s = root(tau)
        return then(s * np.sign((s * np.exp(-1j * np.interp(tau, guide, phase))).real))

    def noise(values: Array) -> Array:  # the root magnifies rounding near the edge
        return 1e-13 / np.abs(values - then(np.zeros(1))).max(axis=0)

    breaks = clear_of_edge(np.union1d(new(b.curve.x[:-1]), np.arange(1, 8) * 0.7853))
    curve = pieces(image, np.r_[0, breaks, TURN], noise)
    return Boundary(curve, 0j, np.sort(new(b.corners)), b.kind, blur=1e-7)
