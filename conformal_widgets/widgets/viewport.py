"""Which part of the plane a panel shows."""

from __future__ import annotations

import numpy as np

from ..geometry.points import extent
from .backdrop import Backdrop
from .scene import Bounds
from .sheet import Sheet

PLANE = (-1.3, 1.3, -1.3, 1.3)


def around(points: np.ndarray, margin: float) -> Bounds:
    """The bounds of some points, widened by a share of their longer side."""
    pad = margin * (max(np.ptp(points.real), np.ptp(points.imag)) or 1)
    x, y = points.real, points.imag
    return float(x.min() - pad), float(x.max() + pad), float(y.min() - pad), float(y.max() + pad)


def within(inner: Bounds, outer: Bounds) -> bool:
    """Whether one box lies in another."""
    return bool(np.all(np.subtract(inner, outer) * [1, -1, 1, -1] >= 0))


def span(bounds: Bounds) -> float:
    """The longer side of a box."""
    return max(bounds[1] - bounds[0], bounds[3] - bounds[2])


def padded(bounds: Bounds, share: float = 0.02) -> Bounds:
    """Bounds with a margin, so that a line along them is not cut."""
    x0, x1, y0, y1 = bounds
    pad = share * max(x1 - x0, y1 - y0)
    return x0 - pad, x1 + pad, y0 - pad, y1 + pad


def _filled(bounds: Bounds) -> Bounds:
    """Bounds widened to a shape that suits a panel."""
    x0, x1, y0, y1 = bounds
    width, height = x1 - x0, y1 - y0
    dx, dy = max(0.75 * height - width, 0) / 2, max(width / 1.6 - height, 0) / 2
    return bounds if max(dx, dy) < 1e-9 * span(bounds) else (x0 - dx, x1 + dx, y0 - dy, y1 + dy)


class Viewport:
    """The view of a sheet. It holds still during a drag, and for as long as it suits."""

    def __init__(self) -> None:
        self._basis: tuple[Backdrop | None, bool] | None = None
        self._bounds: Bounds = PLANE

    def bounds(self, sheet: Sheet, backdrop: Backdrop | None, zoom: bool) -> Bounds:
        """The whole picture or, with none or with `zoom`, the outline's surroundings."""
        bounds, fresh = self._bounds, (backdrop, zoom) != self._basis
        if sheet.dragging and not fresh:
            return bounds
        outline = sheet.drawing.outline
        points = np.array(outline.points, complex)
        drawn = outline.line if sheet.good and not sheet.fault else points
        if backdrop and not (zoom and len(drawn) > 2):
            x0, x1, y0, y1 = bounds = backdrop.bounds
            if points.size and not within(around(points, 0), padded(_filled(bounds), 1e-3)):
                bounds = around(np.r_[drawn, complex(x0, y0), complex(x1, y1)], 0.03)
        elif len(drawn) > 2:
            small = extent(drawn) < 0.3 * span(bounds) and not sheet.placing
            if fresh or small or not within(around(drawn, 0.02), bounds):
                bounds = around(drawn, 0.18)
        self._basis, self._bounds = (backdrop, zoom), _filled(bounds)
        return self._bounds
