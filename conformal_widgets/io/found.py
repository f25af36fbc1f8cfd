"""The outlines that a file holds, and the choice of one."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..geometry.boundary import Boundary
from ..geometry.points import Array, extent

MAX_OUTLINES = 100_000
_SHOWN = 8


@dataclass(frozen=True)
class Outline:
    """One closed curve of a file, not yet checked.

    `points` run along it. If the format says more than points can, `exact` builds the curve.
    """

    name: str
    points: Array
    exact: Callable[[], Boundary] | None = None
    hole: bool = False

    @property
    def area(self) -> float:
        """The area within the points."""
        z = self.points - self.points[:1]
        return float(abs((z.conj() * np.roll(z, -1)).imag.sum()) / 2)

    @property
    def is_flat(self) -> bool:
        """Whether it is a dot or a line."""
        z = self.points - self.points[:1]
        return len(z) < 3 or bool(
            np.abs((z.conj() * np.roll(z, -1)).imag).sum() <= 1e-12 * extent(z) ** 2
        )


class SeveralOutlines(ValueError):
    """A file has several outlines and none is chosen. ``outline=i`` reads ``choices[i]``."""

    def __init__(self, message: str, choices: list[str] | None = None) -> None:
        super().__init__(message)
        self.choices = choices or []


def choose(
    file: str,
    found: list[Outline],
    outline: int | str | None,
    holes: str | None,
    pieces: str | None,
) -> Outline:
    """The outline that the arguments of `read_boundary` single out."""
    if not found:
        raise ValueError(
            f"{file} holds no closed outline, only points, lines or text. "
            "Draw a polygon or a closed path, or convert the text to a path."
        )
    if len(found) > MAX_OUTLINES:
        raise ValueError(f"{file} is past the limit of {MAX_OUTLINES:,} outlines. Split it.")
    fits = list(range(len(found)))
    if isinstance(outline, str):
        fits = [i for i in fits if found[i].name.casefold() == outline.strip().casefold()]
    elif outline is not None:
        fits = [i for i in fits if outline in (i, i - len(found))]
    if holes == "fill" and not isinstance(outline, int | np.integer):
        fits = [i for i in fits if not found[i].hole]
    if pieces == "largest" and fits:
        fits = [max(fits, key=lambda i: found[i].area)]
    if len(fits) == 1:
        return found[fits[0]]

    choices = [o.name or f"outline {i}" for i, o in enumerate(found)]
    choices = [f"hole in {c}" if o.hole else c for c, o in zip(choices, found, strict=True)]
    shown = (fits or range(len(found)))[:_SHOWN]
    listing = "; ".join(f"{i}: {choices[i][:40]!r}, area {found[i].area:.4g}" for i in shown)
    listing += "; ..." if len(fits or found) > _SHOWN else ""
    if not fits:
        raise ValueError(f"{file} has no outline={outline!r}. It has {listing}.")
    remedy = "holes='fill'" if any(found[i].hole for i in fits) else "pieces='largest'"
    raise SeveralOutlines(
        f"{file} has several outlines ({len(fits)}): {listing}. Choose one with outline=, by "
        f"number or name, or pass {remedy}.",
        choices,
    )
