"""Outlines in columns of text, airfoil files among them."""

import re

import numpy as np

from ..geometry.points import Array
from .found import Outline
from .source import Source
from .table import Table, read_table

_X = "x re real lon lng long longitude easting col column axis_1 x_c x_c x"
_Y = "y im imag lat lat lat latitude northing row row axis_0 y_c z_c z"
_PAIRS = list(zip(_X.split(), _Y.split(), strict=True))
_AFFIX = r"(?:co_?ord[a-z]*|pos|position|point|pt|value|px|pixels?|[cmnuμ]?m)"
_GROUP = re.compile(
    r"(outline|contour|object|roi|shape|polygon|cell|path|ring|part|label|name|group)_?(id|name)?|id"
    r"|index"
)


def read_columns(source: Source) -> list[Outline]:
    """The outlines in a table of points."""
    table = read_table(source, {name for pair in _PAIRS for name in pair})
    x, y = _coordinates(table)
    z = table.numbers(x) + 1j * table.numbers(y)
    if _starts_with_column_numbers(table, z):
        return [Outline("", z[1:])]
    upper, lower = z[0].real, z[0].imag
    if min(upper, lower) >= 3 and upper % 1 == 0 and upper + lower == len(z) - 1:
        first, second = np.split(z[1:], [int(upper)])
        if all(np.mean(np.diff(side.real) > 0) > 0.9 for side in (first, second)):
            return [Outline("", np.r_[first[::-1], second])]  # Lednicer: both from nose to tail
    return _groups(table, z) or [Outline("", part) for part in _loops(z, np.array(table.lines))]


def _coordinates(table: Table) -> tuple[int, int]:
    """The columns of x and y."""
    for pair in _PAIRS:
        x, y = (
            table.column(name, *(h for h in table.header if _is_spelling(h, name))) for name in pair
        )
        if x is not None and y is not None:
            return x, y
    columns = list(table.numeric)
    if len(columns) > 2:  # pass over an index, and a height or a frame number that never changes
        columns = [j for j in columns if set(np.diff(table.numbers(j))) not in ({0}, {1})]
    if len(columns) != 2:
        raise ValueError(
            f"{table.name} has {len(table.numeric)} columns of numbers, and no header names x and "
            f"y (line {table.lines[0]} is {table.separator.join(table.rows[0])[:60]!r}). Add a "
            "header, with one point on each row. With decimal commas, separate by semicolons."
        )
    first, second = columns
    names = [re.sub("[^xy]", "", table.header[j]) for j in columns] if table.header else []
    return (second, first) if names == ["y", "x"] else (first, second)


def _is_spelling(heading: str, name: str) -> bool:
    return re.fullmatch(f"{name}_?{_AFFIX}|{_AFFIX}_?{name}", heading) is not None


def _starts_with_column_numbers(table: Table, z: Array) -> bool:
    """Whether the first row is the "0,1" with which pandas heads an array, and not a point."""
    if table.header or table.rows[0] != ["0", "1"] or len(z) < 4:
        return False
    step = np.abs(np.diff(z))
    if len(z) > 12:
        detour = step[0] + abs(z[-1] - z[0]) - abs(z[-1] - z[1])
        if detour > 3 * step[1:].max():
            return True
    cells = [cell for row in table.rows[1:] for cell in row]
    if not all("." in cell or "e" in cell for cell in cells):
        return False
    if any(cell.endswith(".0") or len(cell) > 17 for cell in cells):
        return True
    raise ValueError(
        f"{table.name}, line {table.lines[0]}: '0' and '1' may be a point or the names of the "
        "columns. Put a header, x and y, above the first point."
    )


def _groups(table: Table, z: Array) -> list[Outline]:
    """Outlines told apart by a column such as ``id`` or ``label``."""
    for j, heading in enumerate(table.header):
        if _GROUP.fullmatch(heading):
            names, first, which, count = np.unique(
                [cell[:100] for cell in table.texts(j)],
                return_index=True,
                return_inverse=True,
                return_counts=True,
            )
            sides = {name.casefold() for name in names} in ({"upper", "lower"}, {"top", "bottom"})
            if len(names) > 1 and np.median(count) >= 3 and all(names) and not sides:
                parts = np.split(z[np.argsort(which, kind="stable")], np.cumsum(count))
                return [Outline(str(names[k]), parts[k]) for k in np.argsort(first)]
    return []


def _loops(z: Array, lines: Array) -> list[Array]:
    """Split where each run returns to its first point, or closes before an empty row."""
    points, cuts = z.tolist(), [0]
    for i, point in enumerate(points):
        if i >= cuts[-1] + 3 and point == points[cuts[-1]] != points[i - 1]:
            cuts.append(i + 1)
    if len(cuts) > 2 and cuts[-1] == len(z):
        return np.split(z, cuts[1:-1])
    blocks = np.split(z, np.flatnonzero(np.diff(lines) > 1) + 1)
    if len(blocks) > 1 and min(map(len, blocks)) >= 3:
        step = [np.abs(np.diff(block)).max() for block in blocks]
        closed = all(abs(b[-1] - b[0]) <= 1.5 * s for b, s in zip(blocks, step, strict=True))
        jumps = [abs(blocks[k][0] - blocks[k - 1][-1]) for k in range(len(blocks))]
        if closed and min(jumps) > 2 * max(step):
            return blocks
    return [z]
