"""Pictures under a map: warps, distance transforms, zero-crossings and averages."""

from .distance import distance_transform
from .layers import area_distortion, phase_portrait, point_density
from .pyramid import Pyramid
from .warping import transfer, unresolved, unwarp, warp
from .zero_crossings import ZeroCrossings, compare_zero_crossings

__all__ = [
    "Pyramid",
    "ZeroCrossings",
    "area_distortion",
    "compare_zero_crossings",
    "distance_transform",
    "phase_portrait",
    "point_density",
    "transfer",
    "unresolved",
    "unwarp",
    "warp",
]
