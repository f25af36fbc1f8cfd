"""A centre and a rotation for a shape's disc map that move with the shape.

Both come from the moments m[k], the mean of f**k over the region's area. The centre is the point
that makes m[1] zero. The rotation makes the first marked moment real and positive: m[2], which
lays the long axis level, or else m[3] for a three-lobed shape, and so on.
"""

import numpy as np

from ..geometry import Boundary
from ..geometry.medial import MedialAxis
from ..geometry.points import Array
from ..maps import DiskMap, disk_map
from .pyramid import Pyramid
from .warping import warp

_ORDERS = np.arange(2, 9)


def _area_mean(f: DiskMap, values: Array) -> Array:
    """The mean over the region of analytic functions given at the nodes, by Green's theorem."""
    weight = f.table.z.conj() * f.table.dz
    return values @ weight / weight.sum()


def balance_point(b: Boundary) -> complex:
    """The centre for which the region's area has its mean at 0 in the disc."""
    f, a = disk_map(b, MedialAxis(b).middle(), tol=1e-3), 0j
    for _ in range(200):
        w = (f.table.w - a) / (1 - np.conj(a) * f.table.w)
        mean, square = _area_mean(f, np.array([w, w * w]))
        step = (mean + square * np.conj(mean)) / (1 - abs(square) ** 2)  # Newton's
        step /= max(1, 2 * abs(step))
        a = (step + a) / (1 + np.conj(a) * step)
        if abs(step) < 1e-9:
            break
    return complex(f.inverse(a))


def heading(f: DiskMap, picture: Pyramid | None) -> float:
    """The angle in the disc that the rule turns to 0.

    Where the shape's symmetry leaves a choice, the picture's brighter side goes to the right.
    """
    m = _area_mean(f, f.table.w ** _ORDERS[:, None])
    b = f.boundary
    noise = 0.15 / np.sqrt(b.area) if b.kind == "traced" else 1e-4  # a pixel grid leaves this much
    if np.abs(m).max() < 3 * noise:
        return float(np.angle(_bright_side(f, picture)))
    k = np.argmax(np.abs(m) > max(0.3 * np.abs(m).max(), 3 * noise))
    angles = (np.angle(m[k]) + 2 * np.pi * np.arange(_ORDERS[k])) / _ORDERS[k]
    # An eighth of a turn lets either a pointed end or a bend settle the choice.
    score = (np.exp(-1j * (np.outer(angles, _ORDERS) + np.pi / 4)) @ m).real
    angles = angles[score > score.max() - 2 * noise]
    if len(angles) > 1:
        side = _bright_side(f, picture) * np.exp(-1j * (angles + 0.4))
        return float(angles[np.argmax(side.real)])
    return float(angles[0])


def _bright_side(f: DiskMap, picture: Pyramid | None) -> complex:
    if picture is None:
        return 1
    small = warp(picture, f, 48).astype(float).reshape(48, 48, -1).mean(axis=2)
    w = f.target.frame(48).points
    inside = (np.abs(w) < 0.9) & np.isfinite(small)
    return complex((small[inside] - small[inside].mean()) @ w[inside])


def posed(
    b: Boundary, picture: Pyramid | None, center: complex | None, toward: complex | None
) -> tuple[DiskMap, float]:
    """The disc map, and the angle to turn it by. Each landmark that is given overrules the rule."""
    f = disk_map(b, balance_point(b) if center is None else center)
    if toward is None:
        return f, -heading(f, picture)
    w = f(toward if b.contains(toward) else b(b.locate(toward)))
    if abs(w) < 1e-6:
        raise ValueError("The point `toward` is the centre itself, so it gives no direction.")
    return f, -float(np.angle(w))
