"""Outlines in SVG drawings."""

import io
from collections.abc import Iterator
from functools import partial
from typing import Any
from xml.etree import ElementTree

import numpy as np
import svgelements as svg
from numpy.typing import ArrayLike

from ..geometry.boundary import Boundary
from ..geometry.points import Array, as_points, extent
from .found import Outline

MAX_MB = 20
MAX_ELEMENTS = 10_000
MAX_PATH_CHARACTERS = 1_000_000
MAX_CURVES = 5_000
_UNDRAWN = {"mask", "marker", "image", "text", "metadata", "foreignObject", "namedview"}
_KINK = np.radians(2)  # drawing programs round control points, and so bend smooth joints a little


def read_svg(data: bytes) -> list[Outline]:
    """The closed or filled paths and shapes of a drawing, in CSS pixels, with y downward."""
    tree = svg.SVG.parse(io.BytesIO(_drawn_part(data)), reify=False, on_error="raise")
    closed: list[Outline] = []
    others: list[Outline] = []
    for shape in tree.elements():
        if not isinstance(shape, svg.Shape) or shape.values.get("visibility") == "hidden":
            continue
        name = shape.values["attributes"].get("{http://www.inkscape.org/namespaces/inkscape}label")
        filled = shape.fill is not None and shape.fill.value is not None
        paths = list(_subpaths(shape))
        rings = [np.concatenate([piece.sample(8) for piece in path]) for path, _ in paths]
        for (path, is_closed), z, hole in zip(paths, rings, _holes(rings), strict=True):
            straight = all(piece.is_line for piece in path)
            points = np.array([piece.start for piece in path]) if straight else z
            exact = None if straight else partial(_boundary, path)
            outline = Outline(
                name or shape.id or shape.values["tag"], as_points(points), exact, hole
            )
            if not outline.is_flat:
                (closed if is_closed or filled else others).append(outline)
    return closed or others


def _drawn_part(data: bytes) -> bytes:
    """The drawing without what holds no outline, once it is known to be of a workable size."""
    try:
        root = ElementTree.fromstring(data.lstrip())
    except ElementTree.ParseError as error:
        raise ValueError(f"It is not well-formed XML ({error}). Export it again.") from None
    if root.tag.rpartition("}")[2] != "svg":
        raise ValueError("It is XML, but not SVG. Export the outline as SVG.")
    for parent in list(root.iter()):
        parent[:] = [child for child in parent if child.tag.rpartition("}")[2] not in _UNDRAWN]
    # Each <use> counts as what it copies: copies of copies can be beyond number.
    by_id = {f"#{element.get('id')}": element for element in root.iter()}
    pending, elements, characters = [root], 0, 0
    while pending:
        element = pending.pop()
        elements += 1
        characters += len(element.get("d", "")) + len(element.get("points", ""))
        if elements > MAX_ELEMENTS or characters > MAX_PATH_CHARACTERS:
            raise ValueError(
                f"It is past the limit of {MAX_ELEMENTS:,} elements or {MAX_PATH_CHARACTERS:,} "
                "characters of path data. Copy the outline into a drawing of its own."
            )
        pending += element
        if element.tag.endswith("use"):
            links = [value for key, value in element.items() if key.endswith("href")]
            pending += [by_id[link] for link in links if link in by_id]
    return ElementTree.tostring(root)


class _Piece:
    """A line, Bézier curve or elliptic arc after its shape's transform.

    The transform is applied to points of the untransformed piece, which stays exact under skew.
    """

    def __init__(self, segment: Any, matrix: Any) -> None:
        self.segment, self.matrix = segment, matrix
        self.start, self.end = self.place([tuple(segment.start), tuple(segment.end)])
        self.is_line = isinstance(segment, svg.Linear)

    def place(self, points: ArrayLike) -> Array:
        m, z = self.matrix, as_points(np.array(points, float))  # a damaged path can hold None
        return z.real * complex(m.a, m.b) + z.imag * complex(m.c, m.d) + complex(m.e, m.f)

    def __call__(self, s: Array) -> Array:
        if self.is_line:
            return self.start + s * (self.end - self.start)
        return self.place(self.segment.npoint(s))

    def sample(self, count: int) -> Array:
        return np.array([self.start]) if self.is_line else self(np.arange(count) / count)

    def bulge(self) -> float | None:
        """tan(arc angle / 4), or None if the piece is neither straight nor a circular arc."""
        z = self(np.array([0.5, 0.2, 0.7]))
        seen = np.angle((self.end - z) * (z - self.start).conj())  # the inscribed angle
        return float(np.tan(seen[0] / 2)) if np.ptp(seen) < 1e-9 else None


def _subpaths(shape: Any) -> Iterator[tuple[list[_Piece], bool]]:
    """Each subpath, closed with a line if need be, and whether it was closed as drawn."""
    runs: list[list[Any]] = [[]]
    for segment in shape.segments(transformed=False):
        if not isinstance(segment, svg.Move):
            is_flat_arc = isinstance(segment, svg.Arc) and not segment.sweep
            runs[-1].append(svg.Line(segment.start, segment.end) if is_flat_arc else segment)
        if isinstance(segment, svg.Move | svg.Close):
            runs.append([])
    for run in filter(None, runs):
        path = [_Piece(s, shape.transform) for s in [*run, svg.Line(run[-1].end, run[0].start)]]
        # Rounded relative steps leave a sliver between the last point and the first.
        size = extent(np.array([piece.start for piece in path]))
        drawn_closed = (
            isinstance(run[-1], svg.Close) or abs(path[-1].end - path[-1].start) < size / 100
        )
        while path and path[-1].is_line and abs(path[-1].end - path[-1].start) <= 2e-4 * size:
            path.pop()
        path = [p for p in path if abs(p.sample(2)[-1] - p.end) > 1e-9 * size]
        if path:
            yield path, drawn_closed


def _holes(rings: list[Array]) -> list[bool]:
    """Which subpaths of one shape lie inside the largest."""
    if len(rings) < 2:
        return [False] * len(rings)
    outer = max(rings, key=extent)

    def inside(p: complex) -> bool:
        return bool(abs(np.angle((np.roll(outer, -1) - p) * (outer - p).conj()).sum()) > np.pi)

    return [ring is not outer and inside(ring[0]) for ring in rings]


def _boundary(path: list[_Piece]) -> Boundary:
    """Lines and circular arcs exactly; any other path as a spline along close samples."""
    if len(path) > MAX_CURVES:
        raise ValueError(f"The path is past the limit of {MAX_CURVES:,} curves. Simplify it.")
    bulges = [piece.bulge() for piece in path]
    starts = np.array([piece.start for piece in path])
    s = np.array([0, 1e-4, 1 - 1e-4, 1])
    leaving, _, arriving = np.diff([piece(s) for piece in path]).T
    kinks = np.abs(np.angle(leaving * np.roll(arriving, 1).conj())) > _KINK
    arcs = [piece.segment for piece in path if isinstance(piece.segment, svg.Arc)]
    if len(arcs) == len(path) and not kinks.any() and all(_same_ellipse(a, arcs[0]) for a in arcs):
        center, u, v = path[0].place([tuple(p) for p in (arcs[0].center, arcs[0].prx, arcs[0].pry)])
        return Boundary.from_function(
            lambda t: center + (u - center) * np.cos(t) + (v - center) * np.sin(t)
        )
    if None not in bulges:
        return Boundary.polygon(
            starts, np.where(np.abs(np.array(bulges, float)) < 1e-12, 0, np.array(bulges, float))
        )
    fine = [piece(np.linspace(0, 1, 17)) for piece in path]
    length = np.abs(np.diff(fine)).sum(axis=1)
    bend = np.abs(np.angle(np.diff(fine)[:, 1:] * np.diff(fine)[:, :-1].conj())).sum(axis=1)
    counts = (2 + 1000 * length / length.sum() + 20 * bend).astype(int)
    z = np.concatenate([p(np.arange(n) / n) for p, n in zip(path, counts, strict=True)])
    corners = (np.cumsum(counts) - counts)[kinks]
    return Boundary.from_points(z, 1e-5 * extent(z), corners=corners)


def _same_ellipse(a: Any, b: Any) -> bool:
    gaps = abs(a.center - b.center), a.rx - b.rx, a.ry - b.ry
    return bool(np.abs(gaps).max() < 1e-7 * a.rx)
