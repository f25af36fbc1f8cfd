"""State, gestures and scenes, with two renderers: the browser panel and matplotlib."""

from .comparator import MethodComparator
from .crossings import ZeroCrossingComparator
from .drawer import BoundaryDrawer
from .explorer import MapExplorer
from .landmark_editor import LandmarkEditor
from .reconstructor import EigenfaceReconstructor

__all__ = [
    "BoundaryDrawer",
    "MapExplorer",
    "ZeroCrossingComparator",
    "EigenfaceReconstructor",
    "LandmarkEditor",
    "MethodComparator",
]
