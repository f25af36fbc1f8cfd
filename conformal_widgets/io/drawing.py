"""The file in which a widget saves its outline: JSON, described in docs/widgets.md."""

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from ..geometry.editable import MAX_HANDLES, EditableCurve
from ..geometry.points import as_point, as_points
from .source import Source, read_text, source_name

FORMAT = "conformal_widgets.drawing"
VERSION = 1
MAX_MB = 20


class Drawing(NamedTuple):
    """An outline, perhaps a hole in it, and the centre if one has been chosen."""

    outline: EditableCurve = EditableCurve()
    hole: EditableCurve | None = None
    center: complex | None = None


def is_drawing(content: Any) -> bool:
    """Whether parsed JSON claims to be a saved drawing."""
    return isinstance(content, dict) and content.get("format") == FORMAT


def drawing_text(drawing: Drawing) -> str:
    """A drawing as the text of its file."""

    def entry(curve: EditableCurve) -> dict[str, Any]:
        curve = EditableCurve.copy_of(curve.exact) if curve.exact else curve
        points = [[z.real, z.imag] for z in curve.points]
        return {"points": points, "corners": sorted(curve.corners), "bulges": curve.bulges}

    outline, hole, center = drawing
    content = {
        "format": FORMAT,
        "version": VERSION,
        "center": None if center is None else [center.real, center.imag],
        "outline": entry(outline),
        "hole": hole and entry(hole),
    }
    return json.dumps(content) + "\n"


def write_drawing(drawing: Drawing, path: str | os.PathLike[str]) -> None:
    """Save a drawing. An interrupted write leaves any earlier file whole."""
    path = Path(path).expanduser().resolve()
    if not path.parent.is_dir():
        raise ValueError(f"Cannot save {path.name}: the folder {path.parent} does not exist.")
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.write_text(drawing_text(drawing), "utf-8")
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def parse_drawing(content: Any) -> Drawing:
    """The drawing in parsed JSON. Its curves may be unfinished, as they were when saved."""

    def curve(entry: dict[str, Any]) -> EditableCurve:
        points, corners = as_points(entry["points"]), entry.get("corners") or []
        found = EditableCurve.through(points, corners, entry.get("bulges") or ())
        if not set(corners) <= set(range(len(points))):
            raise ValueError("a corner is not the index of a point")
        if found.bulges and not len(found.bulges) == len(found.corners) == len(points):
            raise ValueError("with bulges, each point needs one, and must be a corner")
        return EditableCurve.of(found.boundary) if len(points) > MAX_HANDLES else found

    if not is_drawing(content):
        raise ValueError("It is not a saved drawing. Open other outlines with read_boundary.")
    if content.get("version") != VERSION:
        raise ValueError(
            f"It is a drawing of version {repr(content.get('version'))[:20]}, and this library "
            f"reads version {VERSION}. Upgrade conformal_widgets."
        )
    try:
        hole, center = content.get("hole"), content.get("center")
        center = None if center is None else as_point(center, "center")
        return Drawing(curve(content["outline"]), curve(hole) if hole else None, center)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        cause = f"no {error}" if isinstance(error, KeyError) else str(error)[:200].rstrip(".")
        raise ValueError(f"The drawing is damaged ({cause}). Save it again.") from error


def read_drawing(source: Source) -> Drawing | None:
    """The drawing saved in a file, or None if the file is something else."""
    try:
        content = json.loads(read_text(source, MAX_MB))
    except (ValueError, RecursionError):
        return None
    try:
        return parse_drawing(content) if is_drawing(content) else None
    except ValueError as error:
        raise ValueError(f"{source_name(source)}: {error}") from error
