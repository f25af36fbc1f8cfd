"""`disk_map`: choosing the centre and the method for the Riemann map."""

from numpy.typing import ArrayLike

from ..geometry import Boundary, BoundaryError
from ..geometry.points import as_point, show
from . import szego
from .accuracy import aim
from .center import default_center
from .cracked import cracked_map, is_cracked
from .disk import DiskMap, from_correspondence
from .methods import classical


def _szego_map(b: Boundary, center: complex, tol: float | None) -> DiskMap:
    if is_cracked(b):
        return cracked_map(b, center, tol, _szego_map)
    residual = max(1e-6 * aim(tol, b), 1e-15)
    return from_correspondence(
        b, center, lambda mesh: szego.correspondence(mesh, center, residual), tol, "szego"
    )


def disk_map(
    b: Boundary, center: ArrayLike | None = None, *, tol: float | None = None, method: str = "szego"
) -> DiskMap:
    """The conformal map of a region onto the unit disc, with f(center) = 0 and f'(center) > 0.

    Down a limb of width d, |f'| falls by exp(-pi) for every d of length. Where that crowding
    limits the inverse, ``f.warning`` and ``f.inverse_error`` say so. Use `strip_map` then.

    Parameters
    ----------
    b
        The region's boundary.
    center
        A point inside it. By default, the one that makes the crowding least.
    tol
        The error to reach. By default 1e-10 for a formula, 1e-8 for a polygon, and a hundredth of
        a pixel or better for a drawn or traced outline.
    method
        "szego", or one that the paper surveys: "symm", "fornberg", "schwarz-christoffel", "davis".

    Raises
    ------
    AccuracyError
        If `tol` cannot be met. It names the best error reached, and the cause.

    Examples
    --------
    >>> f = disk_map(Boundary.ellipse(1.5, 1))
    >>> print(f"{f.conformal_radius:.10f}  {f(0.5 + 0.5j):.9f}")
    1.1555530309  0.459530978+0.401850123j
    """
    aim(tol, b)
    solver = _szego_map if method == "szego" else classical("disk", method)
    a = default_center(b) if center is None else as_point(center, "center")
    if not b.contains(a, edge=False):
        place = "on the boundary" if b.contains(a) else "outside the region"
        raise BoundaryError(
            f"The center {show(a)} is {place}. Move it inside, or leave it out to have one chosen.",
            a,
        )
    return solver(b, a, tol)
