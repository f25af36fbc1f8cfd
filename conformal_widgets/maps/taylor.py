"""The inverse map as a polynomial (the paper's appendix C): the faster way, on mild shapes."""

from dataclasses import dataclass

import numpy as np

from ..geometry.points import Array
from .table import Table

_MOST = 128
_ROW = 8
_BLOCK = 2048


@dataclass(frozen=True, eq=False)
class Taylor:
    """g(w), the sum of ``coefficients[j] * w**j`` (61)."""

    coefficients: Array

    @classmethod
    def fit(cls, table: Table, error: float) -> "Taylor | None":
        """The shortest series that is right to `error` at the nodes, if there is a short one.

        The table's own quadrature gives (64), so the nodes need no respacing by (62).
        """
        if len(table.w) > 16 * _MOST:
            return None
        powers = np.vander(table.w, _MOST, increasing=True)
        xi = (table.z * table.dw / (2j * np.pi * table.w)) @ powers.conj()  # (64)
        rows = (powers * xi).reshape(len(powers), -1, _ROW).sum(axis=2)
        miss = np.abs(np.cumsum(rows, axis=1) - table.z[:, None]).max(axis=0)
        if not (good := np.flatnonzero(miss < error * table.size)).size:
            return None
        xi[0] += table.origin
        return cls(xi[: _ROW * (good[0] + 1)])

    def __call__(self, w: Array) -> Array:
        """A matrix product sums eight terms at a time, and Horner's rule joins those sums."""
        out = np.empty(len(w), complex)
        for s in range(0, len(w), _BLOCK):
            x = w[s : s + _BLOCK]
            powers = np.ones((_ROW + 1, len(x)), complex)
            for k in range(_ROW):
                np.multiply(powers[k], x, out=powers[k + 1])
            *rows, total = self.coefficients.reshape(-1, _ROW) @ powers[:-1]
            for row in reversed(rows):
                total *= powers[-1]
                total += row
            out[s : s + _BLOCK] = total
        return out
