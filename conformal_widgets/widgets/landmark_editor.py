"""Place each face's four landmarks by hand: the paper's step 4.1."""

from __future__ import annotations

import os
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import traitlets

from .. import datasets
from ..faces.alignments import TwoEllipse
from ..faces.faceset import Face, FaceSet
from ..faces.landmarks import NAMES, checked, clipped, completed, fault
from ..faces.photo import Photo
from ..io.album import Album
from ..io.faces import Entry
from ..io.images import EXTENSIONS
from .base import SceneWidget
from .colors import ORANGE, SKY
from .face_panels import GREYS, around, in_domain
from .scene import (
    Bounds,
    Button,
    Control,
    Download,
    Handle,
    Layer,
    Lines,
    Panel,
    Picture,
    Points,
    Scene,
    Slider,
    Toggle,
    Upload,
)
from .traits import Derived

if TYPE_CHECKING:
    from .reconstructor import EigenfaceReconstructor

_RIM = np.exp(2j * np.pi * np.linspace(0, 1, 129))
_COLORS = (SKY, SKY, ORANGE, ORANGE)
_paper_map = cache(TwoEllipse)


class LandmarkEditor(SceneWidget):
    """Step through photos and drag their landmarks. The two ellipses and the disc face follow.

    Parameters
    ----------
    faces : folder, FaceSet, picture file or array, optional
        The photos, which need no landmarks yet. By default, the ORL faces.
    path : path, optional
        The CSV that each edit is saved to at once. For photos from a folder it is by default the
        one that `read_faces` reads there. A CSV written by another program is first copied to a
        ``.bak`` file.

    Attributes
    ----------
    index : int
        The photo shown.
    landmarks : (4,) complex
        Its pupils and mouth corners. Can be assigned and observed.
    face : Face
        The photo shown with its landmarks, or None while they are impossible.
    faces : FaceSet
        All photos whose landmarks are placed.
    zoom : bool
        Show the face closely.

    Examples
    --------
    >>> editor = LandmarkEditor()
    >>> editor.landmarks = editor.landmarks + [1, 0, 0, 0]
    >>> editor.index = 5
    >>> editor, complex(editor.faces.landmarks[0, 0].round(2))
    (LandmarkEditor(photo 6 of 400, 400 placed), (27.26+50.65j))
    """

    index = traitlets.Int(0)
    zoom = traitlets.Bool(True)

    def __init__(
        self, faces: Any = None, path: str | os.PathLike[str] | None = None, **traits: Any
    ) -> None:
        self._album = Album(datasets.faces() if faces is None else faces, path)
        self._history: list[tuple[int, np.ndarray]] = []
        self._moving: tuple[int, np.ndarray] | None = None  # a drag that has not ended yet
        self._edited: dict[int, np.ndarray] = {}
        todo = (i for i, entry in enumerate(self._album.entries) if entry.landmarks is None)
        super().__init__(**{"index": next(todo, 0)} | traits)

    @traitlets.validate("index")
    def _check_index(self, proposal: Any) -> int:
        if not 0 <= proposal.value < (count := len(self._album.entries)):
            raise traitlets.TraitError(
                f"index must be from 0 to {count - 1}, not {proposal.value}."
            )
        return proposal.value

    @property
    def path(self) -> Path | None:
        """The CSV that edits are saved to."""
        return self._album.table

    @Derived
    def landmarks(self) -> np.ndarray:
        """The pupils and mouth corners of the photo shown. Those not placed yet are guessed."""
        points = self._points
        return self.memo("landmarks", (points.tobytes().hex(),), points.copy)

    @landmarks.setter
    def _set_landmarks(self, points: Any) -> None:
        points = checked(points, self._photo.shape)
        self._commit(self.index, points)

    @Derived
    def face(self) -> Face | None:
        """The photo shown with its landmarks, or None while they are impossible."""
        entry, photo, points = self._entry, self._photo, self.landmarks
        if fault(points, photo.shape):
            return None
        image = photo.pixels[..., 0] if photo.pixels.shape[2] == 1 else photo.pixels
        return self.memo(
            "face", (photo, points), lambda: Face(image, points, entry.label, entry.name)
        )

    @property
    def placed(self) -> bool:
        """Whether the photo shown has its landmarks yet."""
        return self._entry.landmarks is not None

    @property
    def faces(self) -> FaceSet:
        """All photos whose landmarks are placed."""
        return self._album.faces()

    def reconstructor(self, faces: FaceSet | None = None) -> EigenfaceReconstructor:
        """A widget that rebuilds the photo shown here from the eigenfaces of `faces`, or ORL's."""
        from .reconstructor import EigenfaceReconstructor

        return EigenfaceReconstructor(faces, guest=self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write all photos' landmarks to a CSV that `read_faces` reads."""
        Path(path).expanduser().write_bytes(self._album.csv())

    def add(self, photo: Any) -> None:
        """Add a photo from a file and show it. A folder that is being edited gets a copy."""
        self._album.add(photo)
        self.index = len(self._album.entries) - 1

    def next(self) -> None:
        """Show the next photo."""
        self.index = min(self.index + 1, len(self._album.entries) - 1)

    def previous(self) -> None:
        """Show the photo before."""
        self.index = max(self.index - 1, 0)

    def guess(self) -> None:
        """Put the points that are not placed yet where they usually are, ready to drag."""
        self._commit(self.index, self._points)

    def undo(self) -> None:
        """Take back the last edit, on whichever photo it was."""
        if self._history:
            self.index, before = self._history.pop()
            self._store(self.index, before)

    # Gestures

    def move(self, handle: int, point: complex) -> None:
        """Put a landmark, numbered from 0, on a point of the photo."""
        points = self._given(self.index).copy()
        points[handle] = clipped(np.array(point, complex), self._photo.shape).round(2)
        self._moving = self.index, points
        if not self.draft:
            self.settle()

    def click(self, panel: str, point: complex) -> None:
        """Place the next point that is missing, or else move the nearest."""
        self.move(min(self._todo, default=int(abs(self._points - point).argmin())), point)

    def settle(self) -> None:
        moving, self._moving = self._moving, None
        if moving:
            self._commit(*moving)

    def _commit(self, index: int, points: np.ndarray) -> None:
        self._history.append((index, self._given(index)))
        self._store(index, points)

    def _store(self, index: int, points: np.ndarray) -> None:
        """Keep a photo's points. Only a full set counts as landmarks, so no guess is ever saved."""
        entry, whole = self._album.entries[index], np.isfinite(points).all()
        changed = whole or entry.landmarks is not None
        self._edited[index], entry.landmarks = points, points if whole else None
        self.refresh()
        if changed:
            self._album.record(entry)

    # State

    @property
    def _entry(self) -> Entry:
        return self._album.entries[self.index]

    @property
    def _photo(self) -> Photo:
        return self.memo("photo", (self._entry,), lambda: Photo(self._entry.read()))

    def _given(self, index: int) -> np.ndarray:
        """A photo's points, with NaN for those not placed yet."""
        if self._moving and self._moving[0] == index:
            return self._moving[1]
        placed = self._album.entries[index].landmarks
        return self._edited.get(index, np.full(4, np.nan, complex)) if placed is None else placed

    @property
    def _points(self) -> np.ndarray:
        return completed(self._given(self.index), self._photo.shape)

    @property
    def _todo(self) -> list[int]:
        return np.flatnonzero(np.isnan(self._given(self.index))).tolist()

    @property
    def _placed(self) -> int:
        return sum(entry.landmarks is not None for entry in self._album.entries)

    def describe(self) -> str:
        return f"photo {self.index + 1} of {len(self._album.entries)}, {self._placed} placed"

    # The scene

    def scene(self) -> Scene:
        saved = (
            f"Edits are saved to {self.path.name}."
            if self.path
            else "Download the CSV to keep edits."
        )
        status = f"{self._placed} of {len(self._album.entries)} photos have landmarks. {saved}"
        try:
            photo, points, todo = self._photo, self._points, self._todo
        except (ValueError, OSError) as error:  # one bad file must not stand in the way
            blank = [Panel(key, (0, 1, 0, 1)) for key in ("photo", "disc")]
            return Scene(blank, self._controls(), status=status, warning=str(error))
        cause = fault(points, photo.shape)
        close = self.zoom and not (todo or cause)
        if self.draft and self._moving and "view" in self._memos:
            close = self._memos["view"][0][1]  # keep still under the hand
        backdrop, bounds = self.memo(
            "view", (photo, close, self.resolution), lambda: self._backdrop(close)
        )
        ellipses, disc, caption = (
            ([], [], "") if cause or 1 in todo else self._mapped(photo, points)
        )
        handles = [
            Handle(i, z, label=NAMES[i], color=_COLORS[i], shape="target")
            for i, z in enumerate(clipped(points, photo.shape).tolist())
            if i not in todo
        ]
        return Scene(
            [
                Panel(
                    "photo",
                    bounds,
                    [backdrop, *ellipses],
                    handles,
                    title=self._entry.name,
                    gestures=["click"],
                ),
                Panel(
                    "disc", (-1.03, 1.03, -1.03, 1.03), disc, title="On the disc", caption=caption
                ),
            ],
            self._controls(),
            hint=f"Click the {NAMES[min(todo)]} (left means left in the picture)."
            if todo
            else "Drag the points onto the pupils and the corners of the mouth.",
            status=status,
            warning=f"These cannot be a face's landmarks: {cause}." if cause and not todo else "",
        )

    def _backdrop(self, close: bool) -> tuple[Picture, Bounds]:
        """The photo or its face, and bounds that also leave room for the ellipses."""
        pixels, edges = self._photo.view(self._points if close else None, self.resolution)
        bounds = around(self._points, 1.8 + 1.8j) if close else edges
        return Picture(pixels, edges, limits=GREYS), bounds

    def _mapped(self, photo: Photo, points: np.ndarray) -> tuple[list[Layer], list[Layer], str]:
        alignment = _paper_map(128 if self.draft else 256)
        f, domain = alignment.map(photo, points), alignment.domain
        ellipses: list[Layer] = [
            Lines(f.outlines, [SKY, ORANGE], width=2, halo=True),
            Points([f.inverse(0)], "white", halo=True),
        ]
        disc: list[Layer] = [
            in_domain(domain, photo.sample(*f.on(domain))),
            Lines([_RIM[64:], _RIM[:65]], [SKY, ORANGE], width=2),
            Points(f.targets, "white", radius=7, marker="ring", halo=True, opacity=0.8),
            Points(f(points[:2]), SKY, halo=True),
            Points(f(points[2:]), ORANGE, halo=True),
        ]
        eyes, mouth = f.miss.reshape(2, 2).max(1)
        caption = f"Miss of the fixed points (rings): pupils {eyes:.1%}, mouth {mouth:.1%}"
        return ellipses, disc, caption

    def _controls(self) -> list[Control]:
        count, at = len(self._album.entries), self.index
        return [
            Button("previous", "Previous", enabled=at > 0, shortcut="PageUp p"),
            Button("next", "Next", enabled=at + 1 < count, shortcut="PageDown n"),
            Slider("index", "Photo", 0, count - 1, text=f"{at + 1} of {count}", enabled=count > 1),
            Button("guess", "Guess the rest", enabled=bool(self._todo)),
            Toggle("zoom", "Zoom"),
            Button("undo", "Undo", enabled=bool(self._history), shortcut="Ctrl+z"),
            Upload("add", "Add a photo", ",".join(sorted(EXTENSIONS))),
            Button(
                "download",
                "Download CSV",
                action=lambda: Download("landmarks.csv", self._album.csv()),
            ),
        ]
