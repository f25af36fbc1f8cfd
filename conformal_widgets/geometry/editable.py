"""A closed curve as a few points to edit. Unlike a `Boundary`, it may be unfinished or cross."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from . import polygon
from .boundary import Boundary
from .fit import fit
from .points import Array, distinct, xy

MAX_HANDLES = 200


@dataclass(frozen=True, eq=False)
class EditableCurve:
    """The spline through `points`, sharp at `corners`. Each edit returns a new curve.

    Attributes
    ----------
    bulges
        For a polygon with arcs, the bulge of each side. Every point is then a corner.
    exact
        The boundary that the points only approximate. The first edit drops it.

    Examples
    --------
    >>> square = EditableCurve.of(Boundary.polygon([0, 2, 2 + 2j, 2j]))
    >>> square.inserted(1 - 1j).boundary
    Boundary(polygon, 5 corners, 2 x 3)
    """

    points: tuple[complex, ...] = ()
    corners: frozenset[int] = frozenset()
    bulges: tuple[float, ...] | None = None
    exact: Boundary | None = None

    @classmethod
    def through(
        cls, points: Iterable[complex], corners: Iterable[int] = (), bulges: Iterable[float] = ()
    ) -> "EditableCurve":
        """From any iterables."""
        arcs = tuple(map(float, bulges))
        sharp = frozenset(map(int, corners))
        return cls(tuple(map(complex, points)), sharp, arcs if any(arcs) else None)

    @classmethod
    def of(cls, b: Boundary) -> "EditableCurve":
        """Points that stand for `b`: its own if it has few, else enough for 0.3% of its size."""
        curve = cls.copy_of(b)
        if len(curve.points) > MAX_HANDLES:
            curve = _thinned(b, 0.003 * b.size)
        return replace(curve, exact=b)

    @classmethod
    def copy_of(cls, b: Boundary) -> "EditableCurve":
        """As many points as it takes to reproduce `b`."""
        if b.vertices is not None and b.bulges is not None:
            return cls.through(b.vertices, range(len(b.vertices)), b.bulges)
        if b.points is not None:
            return cls.through(b.points, KDTree(xy(b.points)).query(xy(b(b.corners)))[1])
        t = _samples(b)
        return cls.through(b(t), np.flatnonzero(np.isin(t, b.corners)))

    @cached_property
    def boundary(self) -> Boundary:
        """The curve as a boundary. Raises `BoundaryError` if it bounds no region."""
        if self.exact:
            return self.exact
        if self.bulges:
            return Boundary.polygon(self.points, self.bulges)
        return Boundary.from_points(np.array(self.points, complex), 0, corners=self.corners)

    @cached_property
    def line(self) -> Array:
        """A polyline to draw, even if the curve crosses itself."""
        z = np.array(self.points, complex)
        try:
            t = np.linspace(0, 2 * np.pi, 120 + 12 * len(z))
            if b := self.exact or self.__dict__.get("boundary"):
                curve, origin, corners = b.curve, b.origin, np.union1d(b.corners, b.curve.x)
            elif self.bulges:
                (curve, corners), origin = polygon.sides(*polygon.clean(z, self.bulges)), 0
            else:
                keep = distinct(z)
                sharp = np.flatnonzero(np.isin(np.flatnonzero(keep), list(self.corners)))
                with np.errstate(all="ignore"):
                    (curve, corners), origin = fit(z[keep] - z[0], sharp, None), z[0]
            return origin + curve(np.union1d(t, corners))
        except ValueError:
            return z

    def _with(self, rows: list[tuple[complex, bool, float]]) -> "EditableCurve":
        sharp = [k for k, row in enumerate(rows) if row[1]]
        arcs = [row[2] for row in rows] if len(sharp) == len(rows) else []
        return self.through([row[0] for row in rows], sharp, arcs)

    def _rows(self) -> list[tuple[complex, bool, float]]:
        bulges = self.bulges or [0.0] * len(self.points)
        return [(z, k in self.corners, bulges[k]) for k, z in enumerate(self.points)]

    def moved(self, index: int, point: complex) -> "EditableCurve":
        """With one point somewhere else."""
        rows = self._rows()
        rows[index] = (point, *rows[index][1:])
        return self._with(rows)

    def deleted(self, index: int) -> "EditableCurve":
        """Without one point."""
        rows = self._rows()
        del rows[index]
        return self._with(rows)

    def toggled(self, index: int) -> "EditableCurve":
        """With a corner made smooth, or a smooth point made a corner."""
        rows = self._rows()
        point, sharp, bulge = rows[index]
        rows[index] = point, not sharp, bulge
        return self._with(rows)

    def inserted(self, point: complex, index: int | None = None) -> "EditableCurve":
        """With one more point, by default in the nearest side. A polygon gains a corner."""
        rows = self._rows()
        if index is None:
            index = self._side_near(point) + 1 if len(rows) > 2 else len(rows)
        half = float(np.tan(np.arctan(rows[index - 1][2]) / 2)) if rows else 0.0
        if half:
            rows[index - 1] = (*rows[index - 1][:2], half)
        rows.insert(index, (point, 0 < len(rows) == len(self.corners), half))
        return self._with(rows)

    def split(self, index: int) -> "EditableCurve":
        """With one more point on the curve, half way from this one to the next."""
        start, stop = self._places[[index, (index + 1) % len(self.points)]]
        run = np.roll(self.line, -start)[: (stop - start) % len(self.line) + 1]
        arc = np.cumsum(np.abs(np.diff(run, prepend=run[0])))
        return self.inserted(complex(np.interp(arc[-1] / 2, arc, run)), index + 1)

    @cached_property
    def _places(self) -> Array:
        """Where each point lies in `line`."""
        return KDTree(xy(self.line)).query(xy(np.array(self.points)))[1]

    def _side_near(self, point: complex) -> int:
        line, places = self.line, self._places
        nearest = np.abs(line - point).argmin()
        side = int(np.argmin((nearest - places) % len(line)))
        if nearest == places[side]:  # off the tip of a corner: take the shorter detour
            before, after = self.points[side - 1], self.points[(side + 1) % len(places)]
            detours = [abs(z - point) - abs(z - self.points[side]) for z in (before, after)]
            side -= detours[0] < detours[1]
        return side % len(places)

    def distance(self, point: complex) -> float:
        """Roughly how far a point is from the curve."""
        return float(np.abs(self.line - point).min(initial=np.inf))

    def scaled(self, scale: complex, shift: complex) -> "EditableCurve":
        """With each point z at ``scale * z + shift``."""
        return replace(self, points=tuple(scale * z + shift for z in self.points), exact=None)


def _samples(b: Boundary) -> Array:
    """Parameters of the corners and of many points between, closer where the curve bends."""
    t = np.union1d(b.locate(b.polyline[:-1]) % (2 * np.pi), b.corners)
    apart = np.abs(b(t) - b(np.roll(t, 1))) > 1e-6 * b.size
    apart &= np.abs(b(t) - b(np.roll(t, -1))) > 1e-6 * b.size
    t = t[apart | np.isin(t, b.corners)]
    parts = max(3, 600 // len(t))
    return (
        t[:, None] + np.diff(t, append=t[0] + 2 * np.pi)[:, None] * np.arange(parts) / parts
    ).ravel()


def _thinned(b: Boundary, miss: float) -> EditableCurve:
    """Add the worst-missed point of every side that misses, until none does."""
    t = _samples(b)
    z = b(t) - b.origin
    sharpest = np.argsort(-np.abs(b.angles - np.pi))[: MAX_HANDLES // 2]
    sharp = np.flatnonzero(np.isin(t, b.corners[sharpest]))
    arc = np.cumsum(np.abs(z - np.roll(z, 1)))
    even = np.searchsorted(arc, arc[-1] * np.arange(8) / 8)
    even = even[np.abs(arc[even, None] - arc[sharp]).min(axis=1, initial=np.inf) > arc[-1] / 24]
    chosen = np.union1d(even, sharp)

    def misses(points: Array, corners: Array) -> Array:
        line = fit(points, corners, None)[0](np.linspace(0, 2 * np.pi, 8000))
        return KDTree(xy(line)).query(xy(z))[0]

    if b.kind == "formula" and not sharp.size:  # equal steps of the parameter keep its symmetry
        for count in (8, 12, 16, 24, 36):
            points = b(2 * np.pi * np.arange(count) / count)
            if misses(points - b.origin, sharp).max() < miss:
                return EditableCurve.through(points)
    while True:
        corners = np.flatnonzero(np.isin(chosen, sharp))
        error = misses(z[chosen], corners)
        side = np.searchsorted(chosen, np.arange(len(z)), "right") % len(chosen)
        order = np.argsort(-error)
        worst = order[np.sort(np.unique(side[order], return_index=True)[1])]
        worst = worst[error[worst] > max(miss, error.max() / 2)]
        worst = np.setdiff1d(worst[: MAX_HANDLES - len(chosen)], chosen)
        if not worst.size:
            return EditableCurve.through(b.origin + z[chosen], corners)
        chosen = np.union1d(chosen, worst)
