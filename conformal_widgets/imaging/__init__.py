"""Pictures under a map: warps, distance transforms, zero-crossings and averages."""

from .pyramid import Pyramid
from .warping import transfer, unresolved, unwarp, warp

__all__ = ["Pyramid", "transfer", "unresolved", "unwarp", "warp"]
