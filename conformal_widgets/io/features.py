"""Outlines in JSON: GeoJSON, LabelMe, and plain lists of points."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from ..geometry.boundary import Boundary
from ..geometry.points import Array, as_points
from .found import Outline


def read_features(data: Any) -> list[Outline]:
    """The outlines in parsed JSON, or in a ``__geo_interface__``."""
    if isinstance(data, Mapping) and "shapes" in data:
        return [outline for shape in data["shapes"] for outline in _labelme(shape)]
    if isinstance(data, list) and data and not isinstance(data[0], Mapping):
        return [Outline("", _points(data))]
    if isinstance(data, list):  # QuPath writes a bare list of features
        data = {"type": "FeatureCollection", "features": data}
    if not isinstance(data, Mapping) or "type" not in data:
        raise ValueError(
            "This JSON is not GeoJSON, LabelMe, a saved drawing or a list of [x, y] points. "
            "Export the outline as one of these."
        )
    found = list(_geojson(data, ""))
    closed = [outline for outline, is_closed in found if is_closed]
    return closed or [outline for outline, _ in found]


def _points(positions: Any) -> Array:
    """Positions (x, y), perhaps with a height."""
    if not all(isinstance(p, list | tuple | np.ndarray) and 2 <= len(p) <= 4 for p in positions):
        raise ValueError("Its coordinates are not a list of [x, y] points. Export it again.")
    return as_points([p[:2] for p in positions])


def _geojson(node: Any, name: str) -> Iterator[tuple[Outline, bool]]:
    """Each ring or line, and whether it is closed."""
    kind = str(node["type"]).casefold()
    if kind == "feature":
        about = {
            str(key).casefold(): value for key, value in (node.get("properties") or {}).items()
        }
        names = about.get("name"), about.get("label"), about.get("id"), node.get("id"), ""
        if node.get("geometry"):
            yield from _geojson(node["geometry"], str(next(n for n in names if n is not None)))
    elif kind in ("featurecollection", "geometrycollection"):
        for child in node["features" if kind == "featurecollection" else "geometries"]:
            yield from _geojson(child, name)
    elif kind in ("multipolygon", "multilinestring"):
        for part in node["coordinates"]:
            yield from _geojson({"type": kind.removeprefix("multi"), "coordinates": part}, name)
    elif kind == "polygon":
        for i, ring in enumerate(node["coordinates"]):
            yield Outline(name, _points(ring), hole=i > 0), True
    elif kind in ("linestring", "linearring"):
        z = _points(node["coordinates"])
        if len(z) > 2:
            yield Outline(name, z), bool(z[0] == z[-1])
    elif kind not in ("point", "multipoint"):
        raise ValueError(f"{kind[:40]!r} is not a GeoJSON type. Export the outline as GeoJSON.")


def _labelme(shape: Any) -> Iterator[Outline]:
    name, z = str(shape.get("label", "")), _points(shape["points"])
    kind = shape.get("shape_type") or "polygon"
    if kind == "rectangle" and len(z) == 2:
        a, b = z
        yield Outline(name, np.array([a, complex(b.real, a.imag), b, complex(a.real, b.imag)]))
    elif kind == "circle":
        center, rim = z
        radius = abs(rim - center)
        points = center + radius * np.exp(2j * np.pi * np.arange(256) / 256)
        yield Outline(name, points, partial(Boundary.ellipse, radius, radius, center))
    elif kind in ("polygon", "rectangle", "oriented_rectangle"):
        yield Outline(name, z)
    elif kind == "mask":
        raise ValueError(f"The shape {name[:40]!r} is a mask. Export it as a polygon or a PNG.")
