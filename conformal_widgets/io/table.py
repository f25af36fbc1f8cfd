"""Delimited text, as spreadsheets, programs and people save it."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .source import Source, read_text, source_name

MAX_MB = 20
MAX_ROWS = 250_000
MAX_LINE = 20_000
MAX_CELLS = 2_000_000

_SEPARATORS = "\t;| ,"  # in order of preference: a comma may be a decimal mark
_TYPOGRAPHY = str.maketrans({"\u2212": "-", "\xa0": None, "\u202f": None, "\u2009": None})
_NUMBER = re.compile(r"[-+]?((\d[\d.,]*|\.\d+)(e[-+]?\d+)?|nan|inf|infinity)", re.I)
_DAMAGED = re.compile(r"|n/?a|null|none|[-?]|#[A-Z/0]+[!?]?|[-+(]?\d.*|.*\d[.,]\d.*", re.I)
_UNIT = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_OPEN_QUOTE = re.compile(r'(^|[\t;|,])"([^"]|"")*$')
_SUMMARY = re.compile(r"(grand )?total|sum|mean|average|sd|min|max", re.I)
_GROUPED = {
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}


@dataclass(frozen=True)
class Table:
    """The cells of a delimited text file.

    Attributes
    ----------
    name : str
        The file's name.
    header : list of str
        A name for each column, or no names. They are in lower case, without units, and with
        ``_`` between words: ``"Left Eye X (px)"`` is ``"left_eye_x"``.
    rows : list of list of str
        The data, without titles, comments and empty rows. All rows have the same length.
    lines : list of int
        Each row's line in the file, counted from 1.
    numeric : tuple of int
        The columns that hold numbers in most rows.
    separator : str
    """

    name: str
    header: list[str]
    rows: list[list[str]]
    lines: list[int]
    numeric: tuple[int, ...]
    separator: str

    def column(self, *names: str) -> int | None:
        """The position of the first of `names` that the header has, or None."""
        for name in names:
            if self.header.count(name) > 1:
                raise ValueError(f"{self.name} has several columns named {name!r}. Keep one.")
            if name in self.header:
                return self.header.index(name)
        return None

    def texts(self, column: int) -> list[str]:
        """A column as it was written."""
        return [row[column] for row in self.rows]

    def numbers(self, column: int) -> np.ndarray:
        """A column as finite floats. Any other cell raises, naming its line."""
        decimal = self._decimal
        values = np.array([_to_float(row[column], decimal) for row in self.rows])
        for i in np.flatnonzero(~np.isfinite(values))[:1]:
            cell = self.rows[i][column]
            title = repr(self.header[column]) if any(self.header[column:][:1]) else column + 1
            raise ValueError(
                f"{self.name}, line {self.lines[i]}, column {title}: expected a number such as "
                f"-12{decimal}5, but found {repr(cell[:40]) if cell else 'an empty cell'}. "
                "Correct it or delete the row."
            )
        return values

    @cached_property
    def _decimal(self) -> str:
        """The decimal mark, by the cells that can be read only one way."""
        cells = [(row[j], i) for i, row in enumerate(self.rows) for j in self.numeric]
        if not any("," in cell for cell, _ in cells):
            return "."
        votes: Counter[str] = Counter()
        for cell, _ in cells:
            readings = [mark for mark in ".," if np.isfinite(_to_float(cell, mark))]
            votes.update(readings if len(readings) == 1 else ())
        if votes:
            return votes.most_common(1)[0][0]
        if self.separator == ";" or all("," in cell for cell, _ in cells):
            return ","
        cell, i = next(pair for pair in cells if "," in pair[0])
        raise ValueError(
            f"{self.name}, line {self.lines[i]}: the comma in {cell[:40]!r} may mark decimals or "
            "thousands. Save the file with decimal points and no thousands separators."
        )


def read_table(source: Source, expect: Collection[str] = ()) -> Table:
    """Read a table that has at least two columns of numbers.

    Cells are separated by commas, semicolons, tabs, bars or spaces, and may be quoted. Titles,
    units, totals, ``#`` comments and empty rows are passed over.

    Parameters
    ----------
    source : path or binary file
        At most 20 MB and 250,000 lines.
    expect : collection of str
        Column names, spelt as in `Table.header`, that tell the header from titles and units.

    Examples
    --------
    >>> import io
    >>> table = read_table(io.BytesIO(b"Leaf 7\\n\\nY (mm);X (mm)\\n1,5;2\\n3;4,25\\n"), {"x", "y"})
    >>> table.header, table.lines, table.numbers(table.column("x")).tolist()
    (['y', 'x'], [4, 5], [2.0, 4.25])
    """
    name, text = source_name(source), read_text(source, MAX_MB)
    if "\0" in text:
        raise ValueError(f"{name} is not a text file. Save it as CSV.")
    raw = re.split(r"\r\n|\r|\n", text, maxsplit=MAX_ROWS + 1)
    if len(raw) > MAX_ROWS + 1 or max(map(len, raw)) > MAX_LINE:
        raise ValueError(
            f"{name} is past the limit of {MAX_ROWS:,} lines of {MAX_LINE:,} characters. "
            "Save fewer rows, with one point or record on each line."
        )
    filled = [(n, s) for n, s in _records(raw) if s.strip(' \t,;|"') and s[:3] != "```"]
    sample = [s for _, s in filled[:: len(filled) // 100 + 1] if s[0] != "#"]
    sample = sample or [s for _, s in filled[-100:]]
    shapes = {mark: _shape(sample, mark) for mark in _SEPARATORS}
    separator = max(shapes, key=lambda mark: shapes[mark][0])
    count, width, numeric = shapes[separator]
    if not count:
        raise ValueError(
            f"{name} has no rows with two or more numbers. Save the numbers in columns, "
            "separated by commas, semicolons, tabs or spaces."
        )
    if width * len(filled) > MAX_CELLS:
        raise ValueError(f"{name} is past the limit of {MAX_CELLS:,} cells. Save fewer columns.")
    rows = [_split(line, separator) for _, line in filled]
    header, start = _find_header(rows, numeric, expect, separator)
    named = any(word in expect for word in header)
    if len(header) == width - 1 and _counts([row[0] for row in rows[start:]]):
        header = ["", *header]  # R and pandas give the index no heading
    width = max(width, len(header)) if named else width
    room = len(header) if named else width
    data, lines = [], []
    for row, (number, line) in zip(rows[start:], filled[start:], strict=True):
        if line.lstrip()[:1] == "#" and not _is_data(row, numeric):
            continue
        if any(row[room:]):
            raise ValueError(
                f"{name}, line {number} has {len(row)} cells where {room} are expected: "
                f"{line[:60]!r}. Give every column a name, and check for stray separators."
            )
        data.append((row + [""] * width)[:width] if len(row) != width else row)
        lines.append(number)
    # Spreadsheets and ImageJ put totals and means below the data.
    while len(data) > 2 and _is_summary(data[-1]) and not _is_summary(data[0]):
        del data[-1], lines[-1]
    if not data:
        raise ValueError(f"{name} has a header, but no rows of numbers below it. Save it again.")
    header = (header + [""] * width)[:width] if len(header) > numeric[-1] else []
    return Table(name, header, data, lines, numeric, separator)


def _records(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Numbered lines, joined where a quoted cell runs over several."""
    i = 0
    while i < len(lines):
        last = i
        if lines[i].count('"') % 2 and _OPEN_QUOTE.search(lines[i]):
            ahead = range(i + 1, min(i + 6, len(lines)))
            last = next((k for k in ahead if lines[k].count('"') % 2), i)
        yield i + 1, " ".join(lines[i : last + 1])
        i = last + 1


def _split(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = line.replace("\t", " ").strip()
    if '"' in line:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        return [cell.strip() for cell in cells]
    cells = line.split(separator)
    return [cell.strip() for cell in cells if cell or separator != " "]


def _is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell.translate(_TYPOGRAPHY)) is not None and cell[-1] != ","


def _to_float(cell: str, decimal: str) -> float:
    """The value of a cell, or NaN."""
    if not cell.isascii():
        cell = cell.translate(_TYPOGRAPHY)
    thousands = "," if decimal == "." else "."
    if thousands in cell:
        cell = cell.replace(thousands, "") if _GROUPED[thousands].fullmatch(cell) else ""
    try:
        return float(cell.replace(",", ".")) if "_" not in cell else np.nan
    except ValueError:
        return np.nan


def _shape(lines: list[str], separator: str) -> tuple[int, int, tuple[int, ...]]:
    """The count of rows of numbers with the commonest width, that width, and their columns."""
    found = []
    for line in lines:
        cells = _split(line, separator)
        numeric = tuple(j for j, cell in enumerate(cells) if _is_number(cell))
        if len(numeric) >= 2 and "," not in cells:
            found.append((len(cells), numeric))
    if not found:
        return 0, 0, ()
    width, count = Counter(n for n, _ in reversed(found)).most_common(1)[0]
    places = Counter(j for n, numeric in found if n == width for j in numeric)
    common = [j for rank, (j, n) in enumerate(places.most_common()) if 2 * n > count or rank < 2]
    return count, width, tuple(sorted(common))


def _is_data(row: list[str], numeric: tuple[int, ...]) -> bool:
    """Whether a row has numbers where data has, some perhaps missing or mistyped."""
    cells = [row[j] for j in numeric if j < len(row)]
    if len(cells) < 2 or (row[0] == "" and row[1:] == [str(j) for j in range(len(row) - 1)]):
        return False  # a count of points, or the header that pandas gives an array
    sound = [_is_number(cell) for cell in cells]
    return all(sound) or (any(sound) and all(_is_number(c) or _DAMAGED.fullmatch(c) for c in cells))


def _is_summary(row: list[str]) -> bool:
    """Whether the only text in a row is a word such as Total or Mean."""
    words = [cell for cell in row if cell and not _is_number(cell)]
    return len(words) == 1 and _SUMMARY.fullmatch(words[0]) is not None


def _counts(cells: list[str]) -> bool:
    """Whether cells are 0, 1, 2, ... or 1, 2, 3, ..."""
    return any(cells == [str(i + first) for i in range(len(cells))] for first in (0, 1))


def _find_header(
    rows: list[list[str]], numeric: tuple[int, ...], expect: Collection[str], separator: str
) -> tuple[list[str], int]:
    """The column names, and the index of the first row of data."""

    def names(row: list[str]) -> list[str]:
        if separator == " ":
            row = [cell for cell in row if not _UNIT.fullmatch(cell) and cell not in ("#", "%")]
        return ["_".join(re.findall(r"[^\W_]+", _UNIT.sub(" ", cell).casefold())) for cell in row]

    for i, row in enumerate(rows[:200]):
        if sum(word in expect for word in names(row)) >= 2:
            below = [
                cell for row in rows[i + 1 : i + 2] for j, cell in enumerate(row) if j in numeric
            ]
            units = any(below) and all(
                cell in ("", "-") or not (_is_number(cell) or _DAMAGED.fullmatch(cell))
                for cell in below
            )
            return names(row), i + 1 + units
    start = next((i for i, row in enumerate(rows) if _is_data(row, numeric)), 0)
    return names(rows[start - 1]) if start else [], start
