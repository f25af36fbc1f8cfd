"""Files into boundaries, pictures and face sets."""

from .images import read_image

__all__ = ["read_image"]
