"""Face maps, eigenfaces and recognition: the paper's section 5."""

from .faceset import FaceSet
from .landmarks import face_oval

__all__ = ["FaceSet", "face_oval"]
