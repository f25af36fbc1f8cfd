"""Conformal maps: the one map type, the Szegő solver, and the targets."""

from .accuracy import AccuracyError
from .annulus import annulus_map
from .base import ConformalMap
from .center import default_center
from .disk import DiskMap
from .exterior import exterior_map
from .rectangle import rectangle_map
from .riemann import disk_map
from .strip import strip_map

__all__ = [
    "AccuracyError",
    "ConformalMap",
    "DiskMap",
    "annulus_map",
    "default_center",
    "disk_map",
    "exterior_map",
    "rectangle_map",
    "strip_map",
]
