"""The picture, the drawing on it and its history, which any number of widgets may share."""

from __future__ import annotations

import os
from collections import deque
from weakref import WeakSet

import numpy as np

from ..geometry import Boundary, BoundaryError
from ..geometry.points import show
from ..io.drawing import Drawing, write_drawing
from ..maps import default_center
from .backdrop import Backdrop
from .base import SceneWidget

HISTORY = 500


def check(drawing: Drawing) -> None:
    """Raise `BoundaryError` unless the drawing bounds a region."""
    outer = drawing.outline.boundary
    if drawing.hole:
        rim = drawing.hole.boundary.polyline
        if (outside := rim[~outer.contains(rim)]).size:
            where = complex(outside[0])
            raise BoundaryError(
                f"The hole leaves the outline near {show(where)}. Move it back inside.", where
            )


class Sheet:
    """A drawing with undo and redo.

    Attributes
    ----------
    drawing
        What the user has drawn, which may cross itself. `fault` then says where.
    good
        The last drawing that bounded a region, or None if there are too few points.
    placing
        Whether clicks add points in order, as they do on an empty sheet.
    loaded
        Whether the outline came from a file or from Python, so that its coordinates matter.
    shapes
        Counts the times that the outline has been replaced, not just edited.
    file
        Where every change is saved, if anywhere.
    """

    def __init__(self) -> None:
        self.drawing = Drawing()
        self.good: Drawing | None = None
        self.fault: BoundaryError | None = None
        self.backdrop: Backdrop | None = None
        self.y_down = self.dragging = False
        self.placing, self.loaded, self.shapes = True, False, 0
        self.file: str | os.PathLike[str] | None = None
        self.past: deque[Drawing] = deque(maxlen=HISTORY)
        self.future: list[Drawing] = []
        self.widgets: WeakSet[SceneWidget] = WeakSet()

    @property
    def boundary(self) -> Boundary | None:
        """The last good outline."""
        return self.good.outline.boundary if self.good else None

    @property
    def hole(self) -> Boundary | None:
        """The hole in the last good outline."""
        return self.good.hole.boundary if self.good and self.good.hole else None

    @property
    def center(self) -> complex | None:
        """The centre. If none was chosen, the least crowded one, which then stays put."""
        if self.good and self.good.center is None:
            self.good = self.good._replace(center=_some_center(self.good.outline.boundary))
            if not self.fault:
                self.drawing = self.good
        return self.good.center if self.good else None

    def edit(self, drawing: Drawing, dragging: bool = False) -> None:
        """Change the drawing. A whole drag is one step to undo."""
        if not self.dragging:
            self.past.append(self.drawing)
            self.future.clear()
        self.dragging = dragging
        self._adopt(drawing)

    def replace(self, drawing: Drawing, loaded: bool = False) -> None:
        """Start on another drawing."""
        self.placing, self.loaded, self.shapes = False, loaded, self.shapes + 1
        self.edit(drawing)

    def release(self) -> None:
        """End a drag."""
        if self.dragging:
            self.placing = False
            self.edit(self.drawing)

    def undo(self) -> None:
        """Take back the last change, if there is one."""
        if self.past:
            self.future.append(self.drawing)
            self._adopt(self.past.pop())

    def redo(self) -> None:
        """Make again the last change taken back, if there is one."""
        if self.future:
            self.past.append(self.drawing)
            self._adopt(self.future.pop())

    def _adopt(self, drawing: Drawing) -> None:
        try:
            check(drawing)
        except BoundaryError as error:
            unfinished = len(drawing.outline.points) < 3
            self.fault = None if unfinished else error.with_traceback(None)
            if unfinished:
                self.good, self.placing, self.shapes = None, True, self.shapes + 1
        else:
            b, center = drawing.outline.boundary, drawing.center
            if center is not None and not is_well_inside(b, center):
                drawing = drawing._replace(center=None)
            self.good, self.fault = drawing, None
        self.drawing = drawing
        self.changed()
        if self.file and not self.dragging:
            write_drawing(drawing, self.file)

    def changed(self) -> None:
        """Repaint every widget that shows this sheet."""
        for widget in list(self.widgets):
            widget.refresh()


def _some_center(b: Boundary) -> complex:
    """The default centre. An outline too intricate to map must still be shown, and edited."""
    try:
        return default_center(b)
    except ValueError:
        chords = (b.polyline[:-1] + np.roll(b.polyline[:-1], len(b.polyline) // 3)) / 2
        inside = chords[b.contains(chords)]
        return b.centroid if b.contains(b.centroid) or not inside.size else complex(inside[0])


def is_well_inside(b: Boundary, point: complex) -> bool:
    """Whether a point is inside an outline, and not on it."""
    return bool(b.contains(point + 1e-6 * b.size * np.array([1, 1j, -1, -1j])).all())
