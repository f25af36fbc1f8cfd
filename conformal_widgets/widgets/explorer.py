"""The widget that shows a region and its conformal image side by side."""

from __future__ import annotations

from typing import Any

import numpy as np
import traitlets

from .. import maps
from ..geometry import Boundary
from ..geometry.points import as_points
from ..maps import ConformalMap
from . import overlays
from .base import batch
from .colors import ORANGE, SKY
from .mapped import DRAFT_SIZE, MappedWidget
from .presets import PRESETS
from .scene import Button, Choice, Control, Handle, Layer, Lines, Panel, Points, Scene, Slider, Text
from .traits import Derived
from .viewport import padded

TARGETS = {"disk": "disc", "strip": "strip", "rectangle": "rectangle"}
TARGETS |= {"exterior": "exterior", "annulus": "ring"}
_MARKS = {"strip": ("ends", 2), "rectangle": ("corners", 4)}
_FIGURES = ("crowding", "length", "modulus", "capacity", "inner_radius")


class MapExplorer(MappedWidget):
    """A region and its conformal image side by side, with the outline live.

    Parameters
    ----------
    boundary : Boundary, points, mask, path or BoundaryDrawer, optional
        The outline, or a widget whose outline to share.
    image : array or path, optional
        The picture to carry along. With neither argument, the sample photo.
    **traits
        Starting values for any of the traits below, or `file` as for `BoundaryDrawer`.

    Attributes
    ----------
    map
        The exact map of what is shown. Read-only, and observable.
    boundary, center, hole, image
        As for `BoundaryDrawer`.
    target : {"disk", "strip", "rectangle", "exterior", "annulus"}
        An outline with a hole starts on the annulus. The other targets ignore the hole.
    ends, corners
        The two points of the outline that go to a strip's ends, and the four that go to a
        rectangle's corners. Assign None for the default.
    layer : {"picture", "distance", "density", "area", "phase"}
        What is carried by the map, or shown of it.
    grid : {"auto", "polar", "cartesian", "none"}
        The kind of grid, and `density` the number of its steps.
    shade : bool
        Whether to mark the part of the region that the target's picture cannot resolve.

    Examples
    --------
    >>> explorer = MapExplorer(Boundary.ellipse(2, 1), grid="cartesian")
    >>> explorer.center = 0.5
    >>> bool(abs(explorer.map(0.5)) < 1e-10)
    True
    """

    target = traitlets.Enum([*TARGETS, "disc", "ring"], "disk")
    layer = traitlets.Enum(list(overlays.LAYERS), "picture")
    grid = traitlets.Enum(["auto", "polar", "cartesian", "none"], "auto")
    density = traitlets.Int(8, min=2, max=40)
    shade = traitlets.Bool(True)

    def __init__(self, boundary: Any = None, image: Any = None, **traits: Any) -> None:
        self._marks: dict[str, tuple[complex, ...]] = {}
        self._pointer: tuple[str, complex] | None = None
        self._sliding = False
        self._aspect = 1.0
        self._spare_hole: Boundary | None = None  # cut only to have a ring to show
        super().__init__(boundary, image, **traits)
        self._shape = self._sheet.shapes
        if self.hole and "target" not in traits:
            self.target = "annulus"

    @traitlets.validate("target")
    def _accept_target(self, proposal: Any) -> str:
        self._last_map = None
        return {"disc": "disk", "ring": "annulus"}.get(proposal.value, proposal.value)

    # The map

    def _problem(self) -> tuple[Any, ...]:
        if self.target == "strip":
            return maps.strip_map, self.boundary, self.ends
        if self.target == "rectangle":
            return maps.rectangle_map, self.boundary, self.corners
        if self.target == "exterior":
            return maps.exterior_map, self.boundary
        if self.target == "annulus":
            if self.hole is None:
                raise ValueError("A ring needs a hole. Press Add hole, or assign .hole a Boundary.")
            return maps.annulus_map, self.boundary, self.hole
        return super()._problem()

    def _snapped(self, name: str) -> tuple[complex, ...] | None:
        """The marked points, on the present outline. A new shape has the default ones."""
        b = self.boundary
        if b is None:
            return None
        if self._ready and self._shape != self._sheet.shapes:
            self._shape, self._marks = self._sheet.shapes, {}
        if name not in self._marks:
            self._marks[name] = _default_marks(b, name)
        marks = self._marks[name]
        return self.memo(name, (b, marks), lambda: _onto(b, marks))

    def _mark(self, name: str, count: int, points: Any) -> None:
        self._shape = self._sheet.shapes
        if points is None:
            self._marks.pop(name, None)
        elif len(z := as_points(points)) == count:
            self._marks[name] = tuple(z.tolist())
        else:
            raise ValueError(f"{name} must be {count} points of the outline, not {len(z)}.")
        self.refresh()

    @Derived
    def ends(self) -> tuple[complex, ...] | None:
        """The points of the outline that go to the strip's two ends."""
        return self._snapped("ends") if self.target == "strip" else None

    @ends.setter
    def _set_ends(self, points: Any) -> None:
        self._mark("ends", 2, points)

    @Derived
    def corners(self) -> tuple[complex, ...] | None:
        """The points of the outline that go to the rectangle's four corners."""
        return self._snapped("corners") if self.target == "rectangle" else None

    @corners.setter
    def _set_corners(self, points: Any) -> None:
        self._mark("corners", 4, points)

    # Gestures

    def move(self, handle: Any, point: complex) -> None:
        """Move a handle. ``("ends", k)`` and ``("corners", k)`` slide along the outline."""
        if _is_mark(handle):
            name, index = handle
            marks = list(self._snapped(name) or ())
            marks[index] = point
            self._sliding = self._draft
            return self._mark(name, len(marks), marks)
        # A mark that sits on a handle travels with it.
        if isinstance(handle, int) and self.boundary and 0 <= handle < len(self.points):
            old, others = self.points[handle], np.delete(self.points, handle)
            near = min(0.02 * self.boundary.size, np.abs(others - old).min() / 4)
            for name, kept in self._marks.items():
                self._marks[name] = tuple(point if abs(z - old) < near else z for z in kept)
        super().move(handle, point)

    def delete(self, handle: Any) -> None:
        """Delete a handle. Ends and corners go back to their default places."""
        if _is_mark(handle):
            return self._mark(handle[0], 0, None)
        super().delete(handle)

    def toggle(self, handle: Any) -> None:
        if not _is_mark(handle):
            super().toggle(handle)

    def split(self, handle: Any) -> None:
        if not _is_mark(handle):
            super().split(handle)

    def hover(self, panel: str, point: complex | None) -> None:
        """Show the partner of a point of the "region" or "target" panel."""
        self._pointer = None if point is None else (panel, point)
        self.refresh()

    def settle(self) -> None:
        self._sliding = False
        super().settle()

    def load(self, source: Any, **options: Any) -> None:
        """Take a new outline, as `BoundaryDrawer.load` does. A hole selects the annulus."""
        with batch():
            before = self.backdrop
            super().load(source, **options)
            if self.backdrop and self.backdrop is not before and self.layer == "picture":
                self.layer = "distance"  # a mask's own picture would be blank
            if self.target in ("disk", "annulus"):
                self.target = "annulus" if self.hole else "disk"

    def _open_picture(self, file: Any) -> None:
        self.layer = "picture"
        super()._open_picture(file)

    def add_hole(self) -> None:
        """Cut a round hole about the centre, to drag into shape."""
        if self.center is None or self.outline_warning:
            raise ValueError("Finish the outline before cutting a hole in it.")
        drawing = self._sheet.drawing
        hole = PRESETS["circle"].scaled(0.4 * drawing.outline.distance(self.center), self.center)
        self._sheet.edit(drawing._replace(hole=hole))

    def _choose_target(self, target: str) -> None:
        self.target, self.grid = target, "none" if self.grid == "none" else "auto"
        if target == "annulus" and self.hole is None:
            self.add_hole()
            self._spare_hole = self.hole
        elif target != "annulus" and self.hole is not None and self.hole is self._spare_hole:
            self.hole = None

    @property
    def _reshaping(self) -> bool:
        return self._sliding or super()._reshaping

    # The scene

    def describe(self) -> str:
        return f"{super().describe()}, onto the {TARGETS[self.target]}"

    @property
    def _grid(self) -> str:
        natural = "cartesian" if self.target in _MARKS else "polar"
        natural = "none" if self.layer in ("density", "phase") else natural
        return natural if self.grid == "auto" else self.grid

    def _layers(self, f: ConformalMap) -> overlays.Pair:
        backdrop, draft = self.backdrop, self.draft
        size = round((DRAFT_SIZE if self._reshaping else self.resolution) * self._aspect**0.5)
        inputs = self.layer, f, backdrop, size, self._reshaping
        near, far = map(list, self.memo("layer", inputs, lambda: overlays.layer(*inputs)))
        if self.shade and getattr(f, "crowding", 0) > 8 and not self._reshaping:
            seen = f, self.resolution
            near += self.memo("shading", seen, lambda: overlays.shading(*seen))
        if self._grid != "none":
            bright = self.layer == "distance" or (self.layer == "picture" and bool(backdrop))
            style = f, self._grid, self.density, bright, draft
            lines = self.memo("grid", style, lambda: overlays.grid(*style))
            near, far = near + lines[0], far + lines[1]
        return near, [*far, Lines(f.target.outlines, "ink", width=2)]

    def _probe(self, f: ConformalMap, bounds: Any) -> tuple[overlays.Pair, str]:
        if self._pointer is None or self.draft:
            return ([], []), ""
        panel, point = self._pointer
        if panel == "region":
            near, far = overlays.probe(f, point, self._bounds())
        else:
            far, near = overlays.probe(f.inverted, point, bounds)
        if not near:
            return ([], []), ""
        z = point if panel == "region" else f.inverse(point)
        text = f" · z = {z:.4g} ↦ w = {f(z):.3f} · |f′| = {abs(f.derivative(z)):.3g}"
        return (near, far), text.replace("j", "i")

    def _mark_handles(self) -> list[Handle]:
        if self.target not in _MARKS:
            return []
        name = _MARKS[self.target][0]
        return [
            Handle((name, k), z, label=f"{name[:-1].title()} {letter}", color=SKY, text=letter)
            for (k, z), letter in zip(enumerate(self._snapped(name) or ()), "ABCD", strict=False)
        ]

    def _target_marks(self, f: ConformalMap) -> list[Layer]:
        if self.target == "disk":
            return [Points([0], ORANGE, radius=4, halo=True)]
        x0, x1, y0, y1 = f.target.bounds
        places = {
            "strip": [complex(x0, 0.5), complex(x1, 0.5)],
            "rectangle": [complex(x0, y0), complex(x1, y0), complex(x1, y1), complex(x0, y1)],
        }.get(self.target, [])
        # A map cannot mirror, so it may have taken the corners in another order.
        order = "ABCD"
        if self.corners and (taken := getattr(f, "corners", None)):
            order = "".join(order[np.abs(np.subtract(self.corners, z)).argmin()] for z in taken)
        letters = [Text(w, letter, "#202124") for w, letter in zip(places, order, strict=False)]
        return [Points(places, SKY, radius=8.5, halo=True), *letters]

    def _controls(self) -> list[Control]:
        controls = [
            *self.outline_controls(),
            Choice("target", "Onto", TARGETS, value=self.target, action=self._choose_target, row=1),
            Choice("layer", "Show", list(overlays.LAYERS), row=1),
            Choice(
                "grid",
                "Grid",
                ["polar", "cartesian", "none"],
                value=self._grid,
                action=lambda kind: setattr(self, "grid", kind),
                row=1,
            ),
            Slider("density", "Density", 2, 40, row=1),
        ]
        if self.target == "annulus" and self.hole is None:
            controls.append(Button("add_hole", "Add hole", row=1))
        return controls

    def scene(self) -> Scene:
        f, warning = self._shown_map()
        near: list[Layer] = []
        far: list[Layer] = []
        bounds, status = (-1.0, 1.0, -1.0, 1.0), ""
        if f:
            bounds = padded(f.target.bounds, 0.025)
            if not self.draft:
                shape = (bounds[1] - bounds[0]) / (bounds[3] - bounds[2])
                self._aspect = 2.2 if shape > 5 else 1.6 if self.target == "strip" else 1
            near, far = self._layers(f)
            (here, there), pointed = self._probe(f, bounds)
            near, far = near + here, far + self._target_marks(f) + there
            status = _readout(f) + pointed
            if getattr(f, "crowding", 0) > maps.disk.CROWDED:
                warning = warning or (
                    "The disc is too crowded to hold the far ends of this shape. "
                    "Map it onto the strip instead."
                )
        region = self.region_panel(
            near,
            self._mark_handles(),
            center=self.target == "disk",
            gestures=("click", "sketch", "hover"),
        )
        image = Panel(
            "target",
            bounds,
            far,
            title=TARGETS[self.target].title(),
            caption=overlays.LAYERS[self.layer],
            y_down=self.y_down,
            aspect=self._aspect,
            gestures=("hover",),
        )
        hint = "Drag a handle, click to add one, or sketch a loop. Hover to see where a point goes."
        hint = hint if self.boundary else "Click round the shape to place points, or sketch a loop."
        return Scene([region, image], self._controls(), hint=hint, status=status, warning=warning)


def _is_mark(handle: Any) -> bool:
    return isinstance(handle, tuple) and handle[0] in ("ends", "corners")


def _default_marks(b: Boundary, name: str) -> tuple[complex, ...]:
    """The map's own choice or, where that fails, evenly spaced points to drag somewhere better."""
    function, count = (maps.strip_map, 2) if name == "ends" else (maps.rectangle_map, 4)
    try:
        return tuple(map(complex, getattr(function(b, tol=1e-2), name)))
    except ValueError:
        return tuple(b(2 * np.pi * np.arange(count) / count).tolist())


def _onto(b: Boundary, points: tuple[complex, ...]) -> tuple[complex, ...]:
    """The nearest points of an outline. A corner draws in those that come close."""
    z, corners = b(b.locate(points)), b(b.corners)
    if corners.size:
        nearest = corners[np.abs(z[:, None] - corners).argmin(axis=1)]
        apart = np.sort(np.abs(z[:, None] - z), axis=1)[:, 1]
        z = np.where(np.abs(nearest - z) < np.minimum(0.01 * b.size, apart / 4), nearest, z)
    return tuple(z.tolist())


def _readout(f: ConformalMap) -> str:
    parts = [f"error {f.error:.0e}"]
    for name in _FIGURES:
        if (value := getattr(f, name, None)) is not None:
            parts.append(f"{name.replace('_', ' ')} {value:.{3 if name in _FIGURES[:2] else 6}g}")
    return " · ".join(parts)
