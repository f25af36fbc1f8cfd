"""Two families of lines that cross at right angles in a map's target."""

from typing import NamedTuple

import numpy as np

from ..geometry.points import Array
from .domains import Domain, Ring

MAX_POINTS = 10_000_000


class Grid(NamedTuple):
    """An orthogonal grid. Each side holds two families, as complex (lines, points) arrays.

    The families are circles and rays, or level and upright lines. Row k of ``source[n]`` is what
    the map carries onto row k of ``target[n]``. Points outside the domain are NaN in `source`.
    """

    source: tuple[Array, Array]
    target: tuple[Array, Array]


def lines(domain: Domain, kind: str | None, density: int, points: int) -> tuple[Array, Array]:
    """The straight or circular lines in `domain`, about `density` of them across it."""
    if kind not in (None, "polar", "cartesian"):
        raise ValueError(f"kind must be 'polar' or 'cartesian', not {kind!r}.")
    if not (density >= 1 and points >= 2 and density * points <= MAX_POINTS // 20):
        raise ValueError(
            f"density must be at least 1 and points at least 2, and their product at most "
            f"{MAX_POINTS // 20:,}, not {density} and {points}."
        )
    left, right, low, high = domain.bounds
    centre = complex(left + right, low + high) / 2
    along = -np.cos(np.linspace(0, np.pi, points))  # lines bend most near the edge
    ring = domain if isinstance(domain, Ring) else None

    if kind == "polar" or (kind is None and ring):
        inner, outer = (ring.inner, right) if ring else (0, abs(complex(right, high) - centre))
        share = np.arange(1, density) / density
        radii = inner * (outer / inner) ** share if inner else outer * share
        rays = np.exp(1j * np.pi * np.arange(2 * density) / density)
        return (
            centre + radii[:, None] * np.exp(2j * np.pi * np.linspace(0, 1, points)),
            centre + rays[:, None] * (inner + (outer - inner) * (along + 1) / 2),
        )

    a, b = (right - left) / 2, (high - low) / 2
    step = min(a, b) / density * (1 if ring else 2)
    step = max(step, max(a, b) / (10 * density))
    families = []
    for across, length, turn in ((b, a, 1), (a, b, -1j)):
        count = max(round(2 * across / step), 2)
        place = across * (2 * np.arange(1, count)[:, None] / count - 1)
        reach = np.sqrt(ring.outer**2 - place**2).clip(max=length) if ring else length
        families.append(centre + turn * (reach * along + 1j * place))
    return families[0], families[1]
