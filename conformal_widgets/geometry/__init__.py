"""Closed curves: fit, trace, check."""

from .boundary import Boundary
from .points import BoundaryError, as_points

__all__ = ["Boundary", "BoundaryError", "as_points"]
