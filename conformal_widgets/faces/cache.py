"""Recently fitted models, so that showing the same faces again costs nothing."""

from collections.abc import Callable
from typing import Any

from .eigenfaces import Eigenfaces
from .faceset import FaceSet

_BYTES = 200e6  # beyond the two newest models
_models: dict[tuple[str, str, Any], Eigenfaces] = {}


def cached(faces: FaceSet, alignment: str, without: Any = None) -> Eigenfaces | None:
    """The model that `fitted` would return, if it is at hand."""
    key = faces.fingerprint, alignment, without
    if model := _models.pop(key, None):
        _models[key] = model  # now the newest
    return model


def fitted(
    faces: FaceSet,
    alignment: str,
    without: Any = None,
    show_progress: bool | Callable[[float, str], None] = True,
) -> Eigenfaces:
    """A model, shared with other callers, of all faces whose label is not `without`."""
    if model := cached(faces, alignment, without):
        return model
    training = faces if without is None else faces[faces.labels != without]
    model = Eigenfaces(alignment).fit(training, show_progress=show_progress)
    _models[faces.fingerprint, alignment, without] = model
    total = 0
    for key, older in list(_models.items())[-3::-1]:
        total += older.components_.nbytes
        if total > _BYTES:
            _models.pop(key, None)
    return model
