"""An analytic function inside a contour, from its values on the contour (the paper's step 8).

Cauchy's formula is used as a quotient of two sums, which stays accurate up to the contour:

    F(z) = sum(F_j dz_j / (z_j - z)) / sum(dz_j / (z_j - z))

For many points, a quadtree turns each cell's distant nodes into a short Taylor series.
"""

from functools import cache

import numpy as np
from scipy.special import comb

from ..geometry.points import Array, extent, middle, spans

_DIRECT = 300_000  # up to this many node-point pairs, just add them
_BLOCK = 8192  # points at once: they stay in cache
_APART = 4.0  # a node is distant beyond this many radii of a cell
_QUADRANT = np.array([-1 - 1j, 1 - 1j, -1 + 1j, 1 + 1j]) / np.sqrt(8)


def cauchy(nodes: Array, dz: Array, values: Array, z: Array, tol: float) -> tuple[Array, Array]:
    """F at the finite points `z`, and the quadrature's winding number about each.

    The winding number is near 1 well inside the contour and near 0 well outside, where F is
    meaningless.
    """
    terms = int(np.clip(np.ceil(-np.log(tol) / np.log(_APART)) - 1, 4, 24))
    charges = np.array([values * dz, dz]) / (2j * np.pi)
    with np.errstate(all="ignore"):
        top, winding = _sums(nodes, charges, z, terms, tol * extent(values))
        top /= winding
    if (hit := np.flatnonzero(~np.isfinite(top))).size:
        order = np.argsort(nodes)
        k = order[np.searchsorted(nodes[order], z[hit]).clip(max=len(nodes) - 1)]
        top[hit], winding[hit] = values[k], 0.5 * (nodes[k] == z[hit])
    return top, winding


def _sums(nodes: Array, charges: Array, z: Array, terms: int, tol: float = 0) -> Array:
    """The two sums. With `tol`, cells deep inside return the quotient and 1 instead."""
    out = np.empty((2, len(z)), complex)
    if len(z) * len(nodes) <= _DIRECT or len(z) < 200 or extent(z) < 1e-15 * np.abs(z[0]) + 1e-200:
        step = max(16384 // len(nodes), 1)
        for s in range(0, len(z), step):
            out[:, s : s + step] = charges @ np.reciprocal(nodes[:, None] - z[s : s + step])
        return out

    cells = _Cells(nodes, charges, z, terms)
    rest = np.arange(len(z))
    if tol:
        series, short = cells.quotient(tol)
        out[0], out[1] = cells.evaluate(series, cells.of, z), 1
        rest = np.flatnonzero(~short[cells.of])
    cell = cells.of[rest]
    for k in range(2):
        out[k, rest] = cells.evaluate(cells.series[k], cell, z[rest])

    # The close nodes. Where both they and the points crowd into a cell, start afresh inside it.
    close = np.diff(cells.first)
    crowded = close * np.bincount(cell, minlength=len(close)) > 20_000
    for c in np.flatnonzero(crowded):
        i, j = rest[cell == c], cells.close[cells.first[c] : cells.first[c + 1]]
        out[:, i] += _sums(nodes[j], charges[:, j], z[i], terms)
    rest = rest[(close > 0)[cell] & ~crowded[cell]]
    load = np.cumsum(close[cells.of[rest]])
    for i in (
        np.split(rest, np.searchsorted(load, range(30_000, load[-1], 30_000))) if rest.size else ()
    ):
        cell = cells.of[i]
        point, j = spans(cells.first[cell], cells.first[cell + 1])
        j = cells.close[j]
        parts = charges.take(j, axis=1) * np.reciprocal(nodes[j] - z[i][point])
        out[:, i] += np.add.reduceat(parts, np.cumsum(close[cell]) - close[cell], axis=1)
    return out


class _Cells:
    """The leaves of a quadtree over the points.

    Point i lies in cell ``of[i]``. Cell c has Taylor coefficients ``series[:, :, c]`` of both sums
    over its distant nodes, in (z - center) / radius, and leaves out the nodes
    ``close[first[c]:first[c + 1]]``.
    """

    def __init__(self, nodes: Array, charges: Array, z: Array, terms: int) -> None:
        depth = int(np.clip(np.log2(len(z)) / 2, 3, 8))
        side, origin = 1.0001 * extent(z), middle(z)
        corner, n = origin - side * (0.5 + 0.5j), 1 << depth
        pixel = ((z - corner) * (n / side)).view(float).astype(np.intp).clip(0, n - 1)
        pixel = pixel[1::2] * n + pixel[::2]
        counts = [np.bincount(pixel, minlength=n * n).reshape(n, n)]
        for _ in range(depth):
            rows = counts[0][::2] + counts[0][1::2]
            counts.insert(0, rows[:, ::2] + rows[:, 1::2])

        recenter = _recenter(terms)
        row = column = np.zeros(1, int)
        series = np.zeros((2, terms, 1), complex)
        cell, node = np.zeros(len(nodes), int), np.arange(len(nodes))  # the close pairs
        owner, total, leaves = np.zeros((1, 1), np.intp), 0, []
        for level, count in enumerate(counts):
            width = side / (1 << level)
            center, radius = corner + width * (column + 0.5 + 1j * (row + 0.5)), width / np.sqrt(2)
            d = nodes[node] - center[cell]
            far = d.real**2 + d.imag**2 > (_APART * radius) ** 2
            if (k := np.flatnonzero(far)).size:
                starts = np.flatnonzero(np.diff(cell[k], prepend=-1))
                series[..., cell[k[starts]]] += _expand(
                    charges[:, node[k]], d[k], radius, starts, terms
                )
            cell, node = cell[~far], node[~far]

            close, points = np.bincount(cell, minlength=len(row)), count[row, column]
            split = np.where(close > 0, (points - 40) * close > 40, points > 400) & (level < depth)
            owner[row[~split], column[~split]] = total + np.arange(len(row) - split.sum())
            total += len(row) - split.sum()
            done = (center, np.full(len(row), 1 / radius), close, series)
            leaves.append((*(a[..., ~split] for a in done), node[~split[cell]]))
            if level < depth:
                owner = owner.repeat(2, axis=0).repeat(2, axis=1)
                row = (2 * row[split] + np.array([[0], [0], [1], [1]])).ravel()
                column = (2 * column[split] + np.array([[0], [1], [0], [1]])).ravel()
                used = counts[level + 1][row, column] > 0
                series = np.concatenate(list(recenter @ series[..., split]), axis=-1)[..., used]
                row, column, keep = row[used], column[used], split[cell]
                cell = (
                    (np.cumsum(split) - 1)[cell[keep]] + split.sum() * np.arange(4)[:, None]
                ).ravel()
                node = np.tile(node[keep], 4)[used[cell]]
                cell = (np.cumsum(used) - 1)[cell[used[cell]]]

        self.of = owner.ravel()[pixel]
        self.center, self.scale, close, series, self.close = (
            np.concatenate(part, axis=-1) for part in zip(*leaves, strict=True)
        )
        self.series = np.ascontiguousarray(series)
        self.first = np.r_[0, np.cumsum(close)]

    def quotient(self, tol: float) -> tuple[Array, Array]:
        """A short series of the quotient itself, and the cells in which it is right."""
        top, bottom = self.series
        inside = np.abs(bottom[0] - 1) + np.abs(bottom[1:]).sum(axis=0) < 0.01
        inside &= np.diff(self.first) == 0
        series = np.zeros_like(top)
        for k in range(len(top)):
            series[k] = (top[k] - (series[:k] * bottom[k:0:-1]).sum(axis=0)) / bottom[0]
        large = np.abs(series) > tol
        needed = len(series) - np.argmax(
            large[::-1] | (np.arange(len(series)) == len(series) - 1)[:, None], axis=0
        )
        load = np.bincount(self.of, minlength=len(inside)) * inside
        served = np.cumsum(np.bincount(needed, load, len(series) + 1))
        terms = max(np.searchsorted(served, 0.97 * served[-1]), 1)
        return series[:terms], inside & (needed <= terms)

    def evaluate(self, series: Array, cell: Array, z: Array) -> Array:
        """Horner's rule, with each point's own coefficients."""
        out = np.empty(len(z), complex)
        for s in range(0, len(z), _BLOCK):
            c = cell[s : s + _BLOCK]
            u = (z[s : s + _BLOCK] - self.center.take(c)) * self.scale.take(c)
            total = series[-1].take(c)
            for coefficient in series[-2::-1]:
                total *= u
                total += coefficient.take(c, mode="wrap")
            out[s : s + _BLOCK] = total
        return out


def _expand(charges: Array, d: Array, radius: float, starts: Array, terms: int) -> Array:
    """1 / (d - radius u) is the sum of (radius / d)**k u**k / d. Add these up cell by cell."""
    ratio = radius / d
    term = np.ascontiguousarray(charges) / radius
    series = np.empty((2, terms, len(starts)), complex)
    for k in range(terms):
        term *= ratio
        series[:, k] = np.add.reduceat(term, starts, axis=1)
    return series


@cache
def _recenter(terms: int) -> Array:
    """For each quadrant, the matrix from a cell's series to its child's."""
    k = np.arange(terms)
    power = (k - k[:, None]).clip(0)
    return (comb(k, k[:, None]) * 0.5 ** k[:, None] * _QUADRANT[:, None, None] ** power)[:, None]
