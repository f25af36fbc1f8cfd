"""Photos whose landmarks are being edited, and the CSV that keeps the edits."""

import os
import shutil
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from ..faces.faceset import Face, FaceSet, as_photo
from ..faces.photo import grey_photo
from .faces import Entry, load, locate, match, survey
from .images import MAX_MB, read_image
from .landmarks import Row, format_rows, read_rows, write_rows
from .source import read_bytes, source_name


class Album:
    """The photos of a folder, a `FaceSet`, one file or one array.

    Attributes
    ----------
    entries : list of Entry
    folder, table : Path or None
        Where the photos are, and where `record` writes.
    """

    def __init__(self, source: Any, table: Any = None) -> None:
        self.folder: Path | None = None
        self.table = None if table is None else Path(table).expanduser().absolute()
        self._unsaved: dict[int, Entry] = {}
        names = None
        if isinstance(source, FaceSet) and source.origin and source.origin[0].is_dir():
            names, table, source = source.names, table or source.origin[1], source.origin[0]
        elif isinstance(source, str | os.PathLike) and Path(source).expanduser().is_file():
            self.folder, self.table = locate(Path(source).parent, table)
            self.entries = survey(self.folder, self.table, True, Path(source).name)[0]
            return
        if isinstance(source, str | os.PathLike):
            self.folder, self.table = locate(source, table)
            self.entries = survey(self.folder, self.table, optional=True)[0]
            if names is not None:
                found = {entry.name: entry for entry in self.entries}
                self.entries = [found[name] for name in dict.fromkeys(names) if name in found]
        elif isinstance(source, FaceSet):
            self.entries = [
                _held(str(name), str(label), partial(source.images.__getitem__, i), points.copy())
                for i, (name, label, points) in enumerate(
                    zip(source.names, source.labels, source.landmarks, strict=True)
                )
            ]
        else:
            image = as_photo(source.image if isinstance(source, Face) else source)
            points = source.landmarks.copy() if isinstance(source, Face) else None
            self.entries = [_held("photo", "photo", lambda: image, points)]
        if not self.entries:
            raise ValueError("There are no photos to edit. Give a folder, a FaceSet or a picture.")
        if self.folder is None and self.table:
            if self.table.exists():
                match(self.entries, read_rows(self.table), self.table.name)
            self._unsaved = {id(entry): entry for entry in self.entries if entry.row is None}

    def add(self, source: Any) -> None:
        """Append a photo from a path or an upload. If there is a folder, it gets a copy."""
        image, wanted = grey_photo(read_image(source)), Path(source_name(source).lstrip("."))
        taken = {entry.name.casefold() for entry in self.entries}
        for n in count(1):
            name = wanted.name if n == 1 else f"{wanted.stem} ({n}){wanted.suffix}"
            if name.casefold() not in taken and not (self.folder and (self.folder / name).exists()):
                break
        entry = _held(name, Path(name).stem, lambda: image, None)
        if self.folder:
            entry.path, entry.pixels = self.folder / name, None
            entry.path.write_bytes(read_bytes(source, MAX_MB))
        self.entries.append(entry)

    def record(self, entry: Entry) -> None:
        """Write an entry's landmarks to the table, if there is one, and keep all other rows."""
        self._unsaved[id(entry)] = entry
        if self.table is None:
            return
        try:
            self._merge(self.table)
        except (OSError, ValueError) as error:
            raise ValueError(
                f"The edits are kept, but could not be saved to {self.table.name} ({error}). The "
                "next edit tries again, and 'Download CSV' gives them now."
            ) from error
        self._unsaved.clear()

    def csv(self) -> bytes:
        """All placed landmarks, as a CSV that `read_faces` reads."""
        return format_rows(_row(entry) for entry in self.entries if entry.landmarks is not None)

    def faces(self) -> FaceSet:
        """The photos that have landmarks."""
        placed = [entry for entry in self.entries if entry.landmarks is not None]
        if not placed:
            raise ValueError("No photo has landmarks yet. Place all four on some, then try again.")
        origin = (self.folder, self.table) if self.folder and self.table else None
        return load(placed, origin)

    def _merge(self, table: Path) -> None:
        # Reading afresh keeps what another editor, or a spreadsheet, wrote in the meantime.
        rows = read_rows(table) if table.exists() else []
        if table.exists() and table.read_bytes() != format_rows(rows):
            spares = (table.with_name(f"{table.name}.{n}.bak") for n in count(1))
            shutil.copyfile(table, next(path for path in spares if not path.exists()))
        kept = {(row.file, row.label): row for row in rows}
        for entry in self._unsaved.values():
            row = _row(entry)
            if entry.row:
                row = row._replace(file=entry.row.file, label=entry.row.label)
            kept[row.file, row.label] = row
            if entry.landmarks is None and entry.row is None:
                del kept[row.file, row.label]
        write_rows(table, kept.values())


def _held(name: str, label: str, pixels: Any, landmarks: np.ndarray | None) -> Entry:
    return Entry(Path(name), name, label, landmarks, "its points are not placed yet", None, pixels)


def _row(entry: Entry) -> Row:
    missing = np.full(4, complex(np.nan, np.nan))
    return Row(entry.name, entry.label, missing if entry.landmarks is None else entry.landmarks)
