"""The base of every widget that has an outline to edit."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import traitlets

from ..geometry import Boundary
from ..geometry.editable import MAX_HANDLES, EditableCurve
from ..geometry.fit import simplify
from ..geometry.points import as_point, as_points, extent, middle, show
from ..io import images, outlines
from ..io.drawing import Drawing, drawing_text, read_drawing, write_drawing
from .backdrop import Backdrop, sample_backdrop
from .base import SceneWidget, batch
from .colors import ORANGE, YELLOW
from .opening import Ambiguous, extension, open_outline
from .presets import PRESETS, preset
from .scene import (
    Bounds,
    Button,
    Choice,
    Control,
    Download,
    Handle,
    Layer,
    Lines,
    Panel,
    Points,
    Toggle,
    Upload,
)
from .sheet import Sheet, check, is_well_inside
from .traits import Derived
from .viewport import PLANE, Viewport, around, span, within

_FAULT = "#ff3b30"
_FACE = (5.0, 517.0, -45.0, 467.0)  # puts the first outline round the sample portrait's face


class OutlineWidget(SceneWidget):
    """A widget with a picture and an outline on it, with all the gestures that edit them.

    A subclass puts `region_panel` and `outline_controls` in its scene. Handles have the keys
    0, 1, ... along the outline, ``("hole", 0)``, ... along the hole, and ``"center"``.

    Parameters
    ----------
    boundary : Boundary, points, mask, path or OutlineWidget, optional
        The outline. Given a widget, the two share one outline and one history.
    image : array or path, optional
        The picture. With neither argument, it is the sample photo.
    file : path, optional
        Save the outline here after every change, and start from this file if it exists.
    """

    zoom = traitlets.Bool(False, help="Show the outline's surroundings, not the whole picture.")
    sample_photo = True  # whether a widget made with no arguments starts on the sample photo

    def __init__(
        self,
        boundary: Any = None,
        image: Any = None,
        *,
        file: str | os.PathLike[str] | None = None,
        **traits: Any,
    ) -> None:
        follows = isinstance(boundary, OutlineWidget)
        self._sheet: Sheet = boundary._sheet if follows else Sheet()
        self._own_backdrop = Backdrop(image) if follows and image is not None else None
        self._viewport = Viewport()
        self._choices: tuple[Any, list[tuple[str, dict[str, Any]]]] = (None, [])
        if not follows:
            self._start(boundary, image)
        super().__init__(**traits)
        if file is not None:
            self._keep_in(file)
        if not follows:
            self._sheet.past.clear()
        self._sheet.widgets.add(self)

    def _start(self, boundary: Any, image: Any) -> None:
        sheet = self._sheet
        if image is not None:
            sheet.backdrop = Backdrop(image)
        elif boundary is None and self.sample_photo:
            sheet.backdrop = sample_backdrop()
        if boundary is not None:
            self.load(boundary)
        else:
            sample = image is None and self.sample_photo
            room = _FACE if sample else sheet.backdrop.bounds if sheet.backdrop else PLANE
            self._sheet.replace(Drawing(preset("blob", room, self.y_down)))

    def _keep_in(self, file: str | os.PathLike[str]) -> None:
        path = Path(file).expanduser().resolve()
        if not path.exists():
            write_drawing(self._sheet.drawing, path)
        elif saved := read_drawing(path):
            self._sheet.replace(saved, loaded=True)
        else:
            raise ValueError(
                f"{path.name} is not a saved drawing, and file= would write over it. "
                "Open it as the boundary, and choose another name for file."
            )
        self._sheet.file = path

    # State

    @Derived
    def boundary(self) -> Boundary | None:
        """The last outline that did not cross itself, or None with fewer than three points."""
        return self._sheet.boundary

    @boundary.setter
    def _set_boundary(self, value: Any) -> None:
        if value is None:
            self.clear()
        elif value is not self._sheet.boundary or self._sheet.fault:
            self.load(value)

    @Derived
    def hole(self) -> Boundary | None:
        """The outline of the hole, if there is one."""
        return self._sheet.hole

    @hole.setter
    def _set_hole(self, value: Any) -> None:
        if value is not self._sheet.hole:
            hole = None if value is None else open_outline(value).drawing.outline
            drawing = self._sheet.drawing._replace(hole=hole)
            check(drawing)
            self._sheet.edit(drawing)

    @Derived
    def center(self) -> complex | None:
        """The point that goes to the middle of the disc. Assign None for the least crowded."""
        return self._sheet.center

    @center.setter
    def _set_center(self, value: Any) -> None:
        self._place_center(None if value is None else as_point(value, "center"))

    def _place_center(self, point: complex | None) -> None:
        sheet = self._sheet
        if sheet.fault or sheet.boundary is None:
            raise ValueError("Finish the outline, so that it bounds a region, then set its centre.")
        if point is not None and not is_well_inside(sheet.boundary, point):
            raise ValueError(f"The centre {show(point)} is outside the outline. Put it inside.")
        if point != sheet.drawing.center:
            sheet.edit(sheet.drawing._replace(center=point), self._draft)

    @Derived
    def image(self) -> np.ndarray | None:
        """The picture. Assign an array, a path or None."""
        return self.backdrop.pixels if self.backdrop else None

    @image.setter
    def _set_image(self, value: Any) -> None:
        if value is self.image:
            return
        backdrop = None if value is None else Backdrop(value)
        if self._own_backdrop:
            self._own_backdrop = backdrop
        else:
            self._sheet.backdrop = backdrop
            self._fit_picture()
        self._sheet.changed()

    def _fit_picture(self) -> None:
        """Bring an outline that was drawn on one picture into the next, if it would be lost."""
        sheet, (outline, hole, _) = self._sheet, self._sheet.drawing
        if not sheet.backdrop or sheet.loaded or len(outline.points) < 3:
            return
        x0, x1, y0, y1 = room = sheet.backdrop.bounds
        used, side = around(self.points, 0), min(x1 - x0, y1 - y0)
        if not within(used, room) or (span(used) < 0.3 * side and not sheet.past):
            scale = 0.76 * side / (span(used) or 1)
            shift = complex(x0 + x1, y0 + y1) / 2 - scale * middle(self.points)
            sheet.replace(Drawing(outline.scaled(scale, shift), hole and hole.scaled(scale, shift)))

    @property
    def backdrop(self) -> Backdrop | None:
        """The picture, prepared for showing and warping."""
        return self._own_backdrop or self._sheet.backdrop

    @property
    def y_down(self) -> bool:
        """Whether y is drawn downward, as it is over a picture."""
        return bool(self.backdrop) or self._sheet.y_down

    @property
    def points(self) -> np.ndarray:
        """Where the outline's handles are."""
        return np.array(self._sheet.drawing.outline.points, complex)

    @property
    def draft(self) -> bool:
        return self._draft or self._sheet.dragging

    def describe(self) -> str:
        outline = self._sheet.drawing.outline
        parts = [f"{len(outline.points)} points"]
        if outline.exact and outline.exact.points is None and outline.exact.vertices is None:
            parts = [f"{outline.exact.kind} outline"]
        elif outline.corners:
            parts.append(f"{len(outline.corners)} sharp")
        if self._sheet.drawing.hole:
            parts.append("with a hole")
        if self.backdrop:
            parts.append("on a {1} x {0} picture".format(*self.backdrop.pixels.shape))
        return ", ".join(parts)

    # Gestures

    def _change(self, handle: Any, edit: str, *arguments: Any) -> None:
        drawing = self._sheet.drawing
        part, index = handle if isinstance(handle, tuple) else ("outline", handle)
        curve = drawing._asdict().get(part)
        if not isinstance(curve, EditableCurve) or index not in range(len(curve.points)):
            raise ValueError(f"There is no handle {handle!r}. They are numbered from 0.")
        curve = getattr(curve, edit)(int(index), *arguments)
        if part == "hole" and len(curve.points) < 3:
            curve = None
        changed: dict[str, Any] = {part: curve}
        self._sheet.edit(drawing._replace(**changed), self._draft)

    def move(self, handle: Any, point: complex) -> None:
        """Move a handle."""
        if handle == "center":
            self._place_center(as_point(point, "center"))
        else:
            self._change(handle, "moved", as_point(point, "point"))

    def delete(self, handle: Any) -> None:
        """Delete a handle. The centre goes back to the least crowded place."""
        self._place_center(None) if handle == "center" else self._change(handle, "deleted")

    def toggle(self, handle: Any) -> None:
        """Make a handle a corner, or smooth again."""
        if handle != "center":
            self._change(handle, "toggled")

    def split(self, handle: Any) -> None:
        """Add a handle on the curve, half way from this one to the next."""
        if handle != "center" and len(self.points) < MAX_HANDLES:
            self._change(handle, "split")

    def click(self, panel: str, point: complex) -> None:
        self.add(point)

    def add(self, point: complex) -> None:
        """Add a handle to the nearest side, or after the last while an outline is being placed."""
        sheet, point = self._sheet, as_point(point, "point")
        outline, hole, center = sheet.drawing
        if len(outline.points) >= MAX_HANDLES:
            raise ValueError(f"An outline has at most {MAX_HANDLES} handles. Delete one first.")
        if hole and hole.distance(point) < outline.distance(point):
            hole = hole.inserted(point)
        elif sheet.placing:
            on_curve = sheet.good and outline.distance(point) < 0.02 * span(self._bounds())
            outline, center = outline.inserted(point, None if on_curve else len(self.points)), None
        else:
            outline = outline.inserted(point)
        sheet.edit(Drawing(outline, hole, center))

    def sketch(self, panel: str, points: np.ndarray) -> None:
        """Replace the outline with a spline fitted to a freehand stroke."""
        z = as_points(points)
        closes = len(z) > 4 and abs(z[-1] - z[0]) < 0.75 * np.abs(np.diff(z)).sum()
        if not closes or extent(z) < 0.04 * span(self._bounds()):
            raise ValueError("To sketch a new outline, draw a loop. To edit, drag a handle.")
        miss = max(0.004 * span(self._bounds()), 0.012 * extent(z))
        self._sheet.replace(Drawing(EditableCurve.through(simplify(z, miss))))

    def settle(self) -> None:
        self._sheet.release()

    def clear(self) -> None:
        """Remove the outline, so that clicks place a new one."""
        self._bounds()
        self._sheet.edit(Drawing())

    def preset(self, name: str) -> None:
        """Replace the outline with a named shape, such as "ellipse", "square" or "heart"."""
        self._sheet.replace(Drawing(preset(name, self._bounds(), self.y_down)))

    def undo(self) -> None:
        """Take back the last change to the outline."""
        self._sheet.undo()

    def redo(self) -> None:
        """Make again the last change that was taken back."""
        self._sheet.redo()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Save the outline and its centre as JSON, which `load` and `read_boundary` open."""
        if extension(path) != ".json":
            raise ValueError(f"A drawing is saved as JSON: end the name {str(path)!r} with .json.")
        write_drawing(self._sheet.drawing, path)

    def load(self, source: Any, **options: Any) -> None:
        """Take the outline from a saved drawing, or from anything that `read_boundary` opens.

        `options` are those of `read_boundary`. A mask also becomes the picture, if there is none.
        """
        drawing, mask, y_down = open_outline(source, **options)
        with batch():
            sheet = self._sheet
            if y_down is not None:
                if not sheet.backdrop or sheet.backdrop.placeholder:
                    sheet.backdrop = None if mask is None else Backdrop(mask, placeholder=True)
                sheet.y_down = y_down
            sheet.replace(drawing, loaded=True)

    def _open_outline(self, source: Any, **options: Any) -> None:
        try:
            self.load(source, **options)
        except Ambiguous as error:
            self._choices = source, error.choices
            raise ValueError(f"{str(error).split('. ')[0]}. Pick from the list above.") from None
        if not options:
            self._choices = None, []

    def _open_picture(self, file: Any) -> None:
        if extension(file) in outlines.EXTENSIONS - images.EXTENSIONS:
            return self._open_outline(file)
        self.image = file

    # Parts of the scene

    def _bounds(self) -> Bounds:
        """What the region panel shows."""
        return self._viewport.bounds(self._sheet, self.backdrop, self.zoom)

    def region_panel(
        self,
        layers: Sequence[Layer] = (),
        handles: Sequence[Handle] = (),
        *,
        center: bool = True,
        **style: Any,
    ) -> Panel:
        """The panel with the picture, then `layers`, the outline, its handles and `handles`.

        `style` goes to `Panel`.
        """
        sheet, backdrop, bounds = self._sheet, self.backdrop, self._bounds()
        shown: list[Layer] = []
        if backdrop:
            inputs = backdrop, bounds, self.resolution
            shown.append(self.memo("photo", inputs, lambda: backdrop.picture(*inputs[1:])))
        outline, hole, _ = sheet.drawing
        lines = [curve.line for curve in (outline, hole) if curve]
        color = _FAULT if sheet.fault else YELLOW if backdrop else "ink"
        shown += [*layers, Lines(lines, color, width=2, halo=bool(backdrop))]
        if sheet.fault and sheet.fault.where is not None:
            shown.append(Points([sheet.fault.where], _FAULT, radius=15, marker="ring", halo=True))
        own = _handles(outline, "Point", lambda k: k)
        own += _handles(hole, "Hole point", lambda k: ("hole", k)) if hole else []
        if center and sheet.center is not None:
            own.append(Handle("center", sheet.center, label="Centre", shape="target", color=ORANGE))
        aspect = (bounds[1] - bounds[0]) / (bounds[3] - bounds[2])
        style = {"title": "Region", "gestures": ("click", "sketch")} | style
        return Panel(
            "region", bounds, shown, [*own, *handles], y_down=self.y_down, aspect=aspect, **style
        )

    def outline_controls(self, *, picture: bool = True) -> list[Control]:
        """The first row of controls: presets, history and files."""
        sheet = self._sheet
        source, choices = self._choices
        controls: list[Control] = [
            Choice("preset", "Shape", list(PRESETS), action=self.preset),
            Button("undo", "Undo", enabled=bool(sheet.past), shortcut="Ctrl+z"),
            Button("redo", "Redo", enabled=bool(sheet.future), shortcut="Ctrl+Shift+z Ctrl+y"),
            Button("clear", "Clear", tip="Start again, and click to place points"),
        ]
        if picture:
            accept = ",".join(sorted(images.EXTENSIONS))
            controls.append(Upload("image", "Open picture", accept, action=self._open_picture))
        controls += [
            Upload(
                "load",
                "Open outline",
                ",".join(sorted(outlines.EXTENSIONS)),
                action=self._open_outline,
                tip="A saved drawing, a mask, SVG, CSV, GeoJSON, LabelMe, ImageJ or an airfoil",
            ),
            Button(
                "save",
                "Save outline",
                action=lambda: Download("outline.json", drawing_text(sheet.drawing).encode()),
            ),
        ]
        if choices:
            names = {k: name for k, (name, _) in enumerate(choices)}

            def pick(k: int) -> None:
                self._open_outline(source, **choices[k][1])

            controls.append(Choice("which", "Which outline?", names, action=pick))
        if self.backdrop:
            controls.append(Toggle("zoom", "Zoom", tip="Fill the panel with the outline"))
        return controls

    @property
    def outline_warning(self) -> str:
        """Why the drawing bounds no region, or ""."""
        return str(self._sheet.fault or "")

    def _rest(self) -> None:
        super()._rest()
        if self.backdrop and not any(widget._clients for widget in self._sheet.widgets):
            self.backdrop.forget()

    def close(self) -> None:
        if sheet := getattr(self, "_sheet", None):
            sheet.widgets.discard(self)
        super().close()


def _handles(curve: EditableCurve, name: str, key: Any) -> list[Handle]:
    return [
        Handle(key(k), z, label=f"{name} {k}", shape="square" if k in curve.corners else "round")
        for k, z in enumerate(curve.points)
    ]
