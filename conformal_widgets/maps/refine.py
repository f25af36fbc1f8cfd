"""Choosing the nodes: solve, measure, and halve the panels that fall short."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from ..geometry import Boundary
from ..geometry.points import Array, show
from .base import ConformalMap
from .mesh import MAX_NODES, Mesh
from .table import EPS

M = TypeVar("M", bound=ConformalMap)

_USABLE = 1e-3  # with no tol, a map that falls short of its aim is still returned up to this


class AccuracyError(ValueError):
    """A tolerance that could not be met. ``best`` is the best map reached, if there is one."""

    def __init__(self, message: str, best: ConformalMap | None = None) -> None:
        super().__init__(message)
        self.best = best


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


def resolve(mesh: Mesh, differential: Callable[[Mesh], Array], tol: float) -> Mesh:
    """Halve panels until they resolve something that is known without solving."""
    for _ in range(50):
        _require_room(mesh)
        rough = (mesh.tail(differential(mesh)) > max(tol, 1e-13)) & ~mesh.innermost
        if not rough.any():
            break
        mesh = mesh.split(rough)
    return mesh


def _require_room(mesh: Mesh) -> None:
    if len(mesh) > MAX_NODES:
        raise AccuracyError(
            f"This outline needs more than the limit of {MAX_NODES:,} nodes. It has too many "
            "corners or too much fine detail: smooth it with Boundary.from_points(smoothing=...)."
        )


def refine(
    mesh: Mesh,
    solve: Callable[[Mesh], tuple[Array, Array]],
    finish: Callable[[Mesh, Array, Array], M],
    goal: float,
    strict: bool,
) -> M:
    """The map on the first mesh that meets `goal`.

    `solve` gives the images w of a mesh's nodes and their differential dw. `finish` makes a map
    of them and measures its error. A shortfall raises if `strict`, or if the map is unusable.
    """
    _require_room(mesh)
    best, stalled, threshold = None, 0, goal
    cause = "double precision can hold no more"
    for _ in range(60):
        w, dw = solve(mesh)
        length, mass, tail = mesh.mass(mesh.dz) / mesh.size, mesh.mass(dw), mesh.tail(dw)
        # An error in w matters more where the map shrinks the boundary, up to a point.
        shrink = np.clip(mass / length, 1e-14, 1)
        noise = 20 * EPS * np.sqrt(shrink) * np.sqrt(length.clip(1e-3)) + 1e-3 * EPS
        shape = mesh.tail(mesh.dz) / mesh.size
        rough = np.maximum(tail * (tail > noise) / shrink, shape * (shape > 1e-14))

        if rough.max() < 300 * threshold or len(mesh) > MAX_NODES // 2:
            f = finish(mesh, w, dw)
            if f.error <= goal:
                return f
            stalled = 0 if best is None or f.error < best.error / 2 else stalled + 1
            best = f if best is None or f.error < best.error else best
            if rough.max() < 3 * threshold:
                threshold = rough.max() * np.clip(goal / f.error / 2, 1e-4, 0.3)
            if stalled >= 3 or not rough.any():
                break
        excess = np.log(np.maximum(rough / threshold, 1))
        finer = mesh.deepen(np.ceil(np.minimum(excess / 3.5, 6)).astype(int))
        if len(finer) > MAX_NODES:
            where = show(mesh.origin + mesh.z.reshape(len(rough), -1)[rough.argmax(), 8])
            cause = (
                f"it would take more than the limit of {MAX_NODES:,} nodes. The outline has too "
                f"many corners, or a very thin spike or gap, as near {where}"
            )
            break
        mesh, solved = finer, mesh
    else:
        mesh = solved
    best = best or finish(mesh, w, dw)
    if best.error <= goal or (not strict and best.error < _USABLE):
        return best
    raise AccuracyError(
        f"Cannot reach tol={goal:.1g}: the best error was {best.error:.1e}, and {cause}. "
        "Pass a larger tol, or smooth the outline.",
        best,
    )
