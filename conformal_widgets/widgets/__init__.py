"""State, gestures and scenes, with two renderers: the browser panel and matplotlib."""

from .drawer import BoundaryDrawer

__all__ = [
    "BoundaryDrawer",
]
