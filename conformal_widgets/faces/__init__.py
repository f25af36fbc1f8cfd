"""Face maps, eigenfaces and recognition: the paper's section 5."""

from .alignments import ALIGNMENTS
from .eigenfaces import Eigenfaces
from .faceset import FaceSet
from .landmarks import face_oval

__all__ = ["ALIGNMENTS", "Eigenfaces", "FaceSet", "face_oval"]
