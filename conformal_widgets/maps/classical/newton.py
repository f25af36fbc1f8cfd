"""The nonlinear solver behind every Schwarz-Christoffel parameter problem."""

from collections.abc import Callable

import numpy as np

from ...geometry.points import Array

Residual = Callable[[Array], Array]


def differences(residual: Residual, y: Array) -> Array:
    """A Jacobian by forward differences."""
    base = residual(y)
    return np.array([residual(y + step) - base for step in 1e-6 * np.eye(len(y))]).T / 1e-6


def condition(matrix: Array, rank: int | None = None) -> float:
    """The condition number in the 2-norm, leaving out the null directions beyond `rank`."""
    singular = np.linalg.svd(matrix, compute_uv=False)[:rank]
    return float(singular[0] / max(singular[-1], 1e-300)) if singular.size else 1.0


def newton(
    residual: Residual, jacobian: Residual, y: Array, rank: int, tol: float = 2e-16
) -> Array:
    """The y that makes a residual least: Levenberg and Marquardt's steps, with Broyden's updates.

    The Jacobian may be rough, and is recomputed only when progress slows. `rank` counts the
    directions in which the residual really changes.
    """
    r, damping, matrix, budget = residual(y), 0.0, None, 60
    for _ in range(400):
        size = np.linalg.norm(r)
        if not size > tol * len(r) or not rank:
            break
        if fresh := matrix is None:
            matrix, budget = jacobian(y), budget - 1
        if budget < 0 or matrix is None or not np.isfinite(matrix).all():
            break
        u, s, vt = np.linalg.svd(matrix, full_matrices=False)
        u, s, vt = u[:, :rank], s[:rank], vt[:rank]
        for _ in range(12 if fresh else 1):
            step = -(r @ u * s / (s**2 + (damping + 1e-12) * s[0] ** 2)) @ vt
            step *= min(1, 4 / max(np.abs(step).max(), 1e-300))
            with np.errstate(all="ignore"):
                trial = residual(y + step)
            if (gain := np.linalg.norm(trial) / size) < 1 or size < 1e-11:
                break
            damping = max(10 * damping, 1e-7) if fresh else damping
        if gain < 1:
            matrix = matrix + np.outer(trial - r - matrix @ step, step) / (step @ step)
            y, r, damping = y + step, trial, damping / 10
        if not gain < 0.7:
            if size < 1e-11 or (fresh and not gain < 0.999):
                break
            matrix = None
    return y


def polish(residual: Residual, jacobian: Residual, y: Array, rank: int, tol: float) -> Array:
    """Undamped steps. They cross a narrow, curved valley in which damped ones would stall."""
    r = residual(y)
    best, least = y, np.abs(r).max()
    for _ in range(8):
        if least < tol or not np.abs(r).max() < 0.1:
            break
        u, s, vt = np.linalg.svd(jacobian(y), full_matrices=False)
        y = y - ((r @ u[:, :rank] / s[:rank]) @ vt[:rank]).clip(-0.3, 0.3)
        if np.abs(r := residual(y)).max() < least:
            best, least = y, np.abs(r).max()
    return best
