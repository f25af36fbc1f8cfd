"""The base of the widgets that show a map of their outline."""

from __future__ import annotations

from typing import Any

from ..geometry import Boundary
from ..maps import AccuracyError, ConformalMap, disk_map
from .outline import OutlineWidget
from .traits import Derived

DRAFT_SIZE = 256  # pixels across a picture during a drag
_DRAFT_TOL = 1e-2


def _aim(b: Boundary) -> float | None:
    """As many digits as come quickly. None asks for what the outline deserves."""
    if b.kind == "traced" or len(b.corners) > 12 or (b.kind == "spline" and len(b.curve.x) > 60):
        return None
    return 1e-9 if len(b.corners) else 1e-10


class MappedWidget(OutlineWidget):
    """An outline with its map: a quick one during a drag, and an exact one otherwise."""

    _last_map: ConformalMap | None = None

    def _problem(self) -> tuple[Any, ...]:
        """The function that makes the map, and its arguments."""
        return disk_map, self.boundary, self.center

    def _solve(self, rough: bool) -> tuple[ConformalMap | None, str]:
        """The map, or why there is none."""

        def solve() -> tuple[ConformalMap | None, str]:
            try:
                return function(*arguments, tol=_DRAFT_TOL if rough else _aim(arguments[0])), ""
            except AccuracyError as error:
                usable = error.best and error.best.error < 2 * _DRAFT_TOL
                return (error.best, "") if usable else (None, str(error))
            except ValueError as error:
                return None, str(error)

        if self.boundary is None:
            return None, ""
        try:
            function, *arguments = self._problem()
        except ValueError as error:
            return None, str(error)
        return self.memo(f"map {rough}", (function, *arguments), solve)

    @Derived
    def map(self) -> ConformalMap | None:
        """The exact map of the outline shown, or None if it has none."""
        return self._solve(rough=False)[0]

    @property
    def _reshaping(self) -> bool:
        """Whether the map itself is changing, as opposed to the way it is shown."""
        return self._sheet.dragging

    def _shown_map(self) -> tuple[ConformalMap | None, str]:
        """The map to draw, which is the last good one if the outline has none, and a warning."""
        f, trouble = self._solve(self._reshaping)
        if f or self.boundary is None:
            self._last_map = f
        return self._last_map, self.outline_warning or trouble
