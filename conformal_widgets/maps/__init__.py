"""Conformal maps: the one map type, the Szegő solver, and the targets."""

from .base import ConformalMap
from .disk import DiskMap, default_center, disk_map
from .refine import AccuracyError

__all__ = ["AccuracyError", "ConformalMap", "DiskMap", "default_center", "disk_map"]
