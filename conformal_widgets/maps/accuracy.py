"""The error that a map aims for, and what happens when it falls short."""

from collections.abc import Callable
from typing import TypeVar, cast

import numpy as np

from ..geometry import Boundary
from .base import ConformalMap

M = TypeVar("M", bound=ConformalMap)

USABLE = 1e-3  # with no tol, a map that falls short of its aim is still returned up to this


class AccuracyError(ValueError):
    """A tolerance that could not be met. ``best`` is the best map reached, if there is one."""

    def __init__(self, message: str, best: ConformalMap | None = None, cause: str = "") -> None:
        super().__init__(message)
        self.best, self.cause = best, cause


def aim(tol: float | None, *boundaries: Boundary) -> float:
    """The error to aim for: the caller's, or else what the outlines deserve."""
    for b in boundaries:
        if not isinstance(b, Boundary):
            raise ValueError(
                f"A map needs a Boundary, not {type(b).__name__}. Make one with "
                "Boundary.from_points, .polygon or .from_mask, or with read_boundary."
            )
    if tol is None:
        return max(b.accuracy for b in boundaries)
    if not 0 < tol < np.inf:
        raise ValueError(f"tol must be a positive number, such as 1e-10, not {tol!r}.")
    return min(tol, 1e-2)


def best_effort(build: Callable[[], M]) -> tuple[M, str]:
    """The map, or else the best that was reached and why it is no better."""
    try:
        return build(), ""
    except AccuracyError as error:
        if error.best is None:
            raise
        return cast(M, error.best), error.cause


def conclude(best: M, goal: float, strict: bool, cause: str) -> M:
    """The best map reached. A shortfall raises if `strict`, or if the map is unusable."""
    if best.error <= goal or (not strict and best.error < USABLE):
        return best
    raise AccuracyError(
        f"Cannot reach tol={goal:.1g}: the best error was {best.error:.1e}, and {cause}. "
        "Pass a larger tol, or smooth the outline.",
        best,
        cause,
    )
