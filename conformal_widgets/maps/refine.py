"""Choosing the nodes: solve, measure, and halve the panels that fall short."""

from collections.abc import Callable
from typing import TypeVar, cast

import numpy as np
from scipy.spatial import KDTree

from ..geometry import Boundary
from ..geometry.points import Array, show, xy
from .base import ConformalMap
from .mesh import MAX_NODES, ORDER, Mesh
from .table import CAP, CORNER_CAP, EPS, TableMap, inverse_cap

M = TypeVar("M", bound=ConformalMap)
T = TypeVar("T", bound=TableMap)

_ROUNDS = 40
_PATIENCE = 15_000  # with no tol, the aim eases once so many nodes are solved for
_USABLE = 1e-3  # with no tol, a map that falls short of its aim is still returned up to this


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


def resolve(mesh: Mesh, goal: float, pole: complex | None = None, *, density: bool = False) -> Mesh:
    """Halve the panels that are sure to fall short, which is far cheaper than solving to find out.

    Those are the ones that turn too fast, or lie too near a `pole` or another part of the boundary.
    """
    allowed = max(goal / 1000, min(goal, 1e-10), 1e-13)
    for _ in range(60):
        _require_room(mesh)
        step, length = np.abs(mesh.dz), mesh.mass(mesh.dz)
        tail = mesh.tail(mesh.dz**2 / step) / mesh.size
        if pole is not None:
            tail = np.maximum(tail, mesh.tail(step / (mesh.z - (pole - mesh.origin))))
        # A probe off either side of a panel should find that panel nearest.
        z, dz = (a.reshape(-1, ORDER)[:, [4, 11]] for a in (mesh.z, mesh.dz))
        reach = 0.2 * length[:, None]
        probes = z + 1j * reach * dz / np.abs(dz) * np.array([[[1]], [[-1]]])
        gap = KDTree(xy(mesh.z), balanced_tree=False).query(xy(probes))[0]
        graded = mesh.panels["power"] > 1  # their inner nodes are always near the corner's far side
        hemmed = (gap < 0.7 * reach).any(axis=0)
        hemmed = (hemmed.all(axis=1) | hemmed.any(axis=1) & ~graded) & (
            length > np.where(graded, 0.02, 1e-4) * mesh.size
        )
        rough = (tail > allowed) & ~mesh.innermost | hemmed
        if any(len(b.corners) for b in mesh.curves):
            rough |= _corner_error(mesh, density) > max(goal / 30, 1e-13)
        if not rough.any():
            break
        mesh = mesh.split(rough)
    return mesh


def _corner_error(mesh: Mesh, density: bool) -> Array:
    """The error to expect on each panel from the kernel's near-singularity at a corner.

    In the logarithm of distance, the corner's other side is a pole one wedge angle off the axis.
    A Dirichlet `density` is singular as the map is on the corner's wider side, inside or out.
    """
    angle = mesh.angles.clip(1e-3, 2 * np.pi - 1e-3)
    wedge = np.pi - np.abs(np.pi - angle)
    radius = np.abs(mesh.offset).reshape(-1, ORDER).max(axis=1) / mesh.size
    image = np.minimum(radius, 1) ** (np.pi / angle)
    gauss = np.exp(-2 * ORDER * np.arcsinh(2 * wedge / mesh.spans))
    innermost = np.exp(-6 * wedge) + 1e-5 * (1 - wedge / np.pi)
    if density:
        blunt = wedge > 1
        image[blunt] = np.minimum(radius[blunt], 1) ** (np.pi / (2 * np.pi - wedge[blunt]))
        gauss[blunt] = 0.03 * np.sqrt(gauss[blunt])  # it is differentiated, not only integrated
        innermost[blunt] = 3e-3 * (1 - wedge[blunt] / np.pi)
    # A cusp would take nodes without end, so it gets them only once a solve shows the need.
    sure = (wedge > 0.01) & (wedge < np.pi - 1e-3) & (mesh.spans > 0.2)
    return image * np.where(mesh.innermost, innermost, gauss) * sure


def _require_room(mesh: Mesh) -> None:
    if len(mesh) > MAX_NODES:
        raise AccuracyError(
            f"This outline needs more than the limit of {MAX_NODES:,} nodes. It has too many "
            "corners or too much fine detail: smooth it with Boundary.from_points(smoothing=...)."
        )


def _tails(mesh: Mesh, dw: Array, cap: float | None) -> tuple[Array, float]:
    """What each panel leaves unresolved, as a row in z and a row in w; the largest 1 / |f'|."""
    length, mass = mesh.mass(mesh.dz) / mesh.size, mesh.mass(dw)
    shrink = np.clip(mass / length, 1 / (cap or 1e14), 1)
    # At a corner the kernel is singular, and a smooth-looking solution can still be wrong.
    tail = np.maximum(mesh.tail(dw), 1e-6 * mass * mesh.innermost)
    noise = 20 * EPS * np.sqrt(shrink * length.clip(1e-3)) + EPS * (100 if cap else 1e-3)
    tail *= (tail > noise) & (length > 1e-20)
    shape = mesh.tail(mesh.dz) / mesh.size
    held = np.minimum(1 / shrink, np.where(mesh.angles < np.pi, CORNER_CAP, np.inf))
    return np.array([np.maximum(tail / shrink, shape * (shape > 1e-14)), tail]), held.max()


def refine(
    mesh: Mesh,
    solve: Callable[[Mesh], tuple[Array, Array]],
    finish: Callable[[Mesh, Array, Array], T],
    goal: float,
    strict: bool,
    cap: float | None = None,
) -> T:
    """The map on the first mesh that meets `goal`.

    `solve` gives the images w of a mesh's nodes and their differential dw. `finish` makes a map
    of them and measures its error. The Szegő kernel gives dw to a relative accuracy, however small.
    A solver that cannot must give the `cap` on the magnification that its inverse is held to.
    """
    _require_room(mesh)
    best, stalled, spent, bounds = None, 0, 0, np.array([[np.inf]])
    cause = "double precision can hold no more"
    for attempt in range(_ROUNDS):
        try:
            solved, (w, dw) = mesh, solve(mesh)
        except AccuracyError as error:
            if best is None:
                raise
            cause = error.cause or cause
            break
        spent += len(mesh) * (3 if cap else 1)  # such a solver takes more steps
        tails, magnification = _tails(mesh, dw, cap)
        # An error spreads from its panel, much weakened, to where the inverse magnifies it.
        spread = 300 / min(magnification, float(inverse_cap(goal, cap or CAP)))
        bounds = np.minimum(bounds, goal * np.array([[3], [spread]]))
        excess = (tails / bounds).max(axis=0)

        if excess.max() < 100 or attempt > 2 or len(mesh) > MAX_NODES // 2:
            f = finish(mesh, w, dw)
            if f.error <= goal:
                return f
            hopeful = (
                best is None or f.error < best.error / 2 or (f.error > 1e-3 and spent < _PATIENCE)
            )
            stalled = 0 if hopeful else stalled + 1
            best = f if best is None or f.error < best.error else best
            if not strict and best.error < min(goal * (spent / _PATIENCE) ** 3, _USABLE):
                break
            if stalled >= 3 or not tails.any():
                break
            short = np.clip(goal / f.error / 2, 1e-4, 0.3) ** np.array([[0.5], [1]])
            if excess.max() < 100:  # the bounds were too kind
                bounds = np.minimum(bounds, tails.max(axis=1, keepdims=True) * short + 1e-30)
                excess = (tails / bounds).max(axis=0)
            # A sum across a narrow gap can be wrong and yet smooth, so blame the worst misses too.
            miss = f.misses.forward
            worst = f.misses.where[miss >= min(miss.max() / 3, max(goal, miss.max() / 100))]
            near = KDTree(xy(worst)).query(xy(mesh.z))[0] < 3 * np.abs(mesh.dz)
            excess = np.maximum(excess, near.reshape(-1, ORDER).any(axis=1))
        # Panels that barely pass would be next, so take them now and save a solve.
        mesh = mesh.deepen(
            np.ceil(np.log((2 * excess).clip(1, 1e8)) / (2.5 if cap else 3.5)).astype(int)
        )
        if len(mesh) > MAX_NODES:
            where = show(solved.origin + solved.z[ORDER * excess.argmax()])
            cause = (
                f"it would take more than the limit of {MAX_NODES:,} nodes. The outline has too "
                f"many corners, or a very thin spike or gap, as near {where}"
            )
            break
    return conclude(best or finish(solved, w, dw), goal, strict, cause)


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
    if best.error <= goal or (not strict and best.error < _USABLE):
        return best
    raise AccuracyError(
        f"Cannot reach tol={goal:.1g}: the best error was {best.error:.1e}, and {cause}. "
        "Pass a larger tol, or smooth the outline.",
        best,
        cause,
    )
