"""The mean picture of many shapes, taken on the disc."""

import os
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from ..geometry import Boundary
from ..geometry.points import Array, as_point, show
from ..geometry.trace import coverage
from ..maps import DiskMap, disk_map
from ..maps.domains import Frame, Ring
from ..progress import progress
from .pose import posed
from .pyramid import Pyramid
from .specimens import Specimen, specimens
from .tiles import coordinates
from .warping import unwarp

_IN_FLIGHT = max(64, 4 * (os.cpu_count() or 1))


class _Pose(NamedTuple):
    boundary: Boundary
    center: complex
    angle: float
    frame: tuple[int, ...]
    depth: str


@dataclass(frozen=True, eq=False, repr=False)
class ShapeAverage:
    """Pictures of many shapes on one disc. Arrays are floats, and NaN outside it.

    Attributes
    ----------
    mean, spread
        The mean and the (population) standard deviation at each pixel.
    area
        The share of a shape's area that each pixel stands for, averaged over the shapes.
    names
        The shapes that were used, in order.
    failures
        Why each of the others was not, by name.
    stack, weights
        Each shape's disc picture, and the area in its own pixels that each disc pixel covers.
        None unless they were kept.
    """

    mean: Array
    spread: Array
    area: Array
    names: list[Hashable]
    failures: dict[Hashable, str]
    stack: Array | None
    weights: Array | None
    _poses: dict[Hashable, _Pose]

    def map(self, name: Hashable) -> DiskMap:
        """The map of one of the shapes, turned as it was for the average."""
        if name not in self._poses:
            why = self.failures.get(name, f"The names start with {self.names[:5]}.")
            raise ValueError(f"No shape named {name!r} is in the average. {why}")
        pose = self._poses[name]
        return disk_map(pose.boundary, pose.center).turned(pose.angle)

    def draw(
        self, shape: Hashable | Array, values: ArrayLike | None = None, *, crop: bool = False
    ) -> Array:
        """The mean, or other `values` on the disc, drawn into a named shape or into any mask.

        The result is the size of that shape's picture, or with `crop`, of the shape.
        """
        if isinstance(shape, np.ndarray):
            f, angle = posed(Boundary.from_mask(shape), None, None, None)
            f, frame = f.turned(angle), shape.shape
        else:
            f, frame = self.map(shape), self._poses[shape].frame
        drawn = unwarp(self.mean if values is None else values, f, frame)
        left, right, top, bottom = np.ceil(np.maximum(f.boundary.bounds, 0)).astype(int)
        return drawn[top:bottom, left:right] if crop else drawn

    def __repr__(self) -> str:
        lines = [f"ShapeAverage({len(self.names)} used, {len(self.failures)} failed)"]
        lines += [f"  {name}: {why}" for name, why in list(self.failures.items())[:10]]
        return "\n".join(lines + ["  ..."] * (len(self.failures) > 10))


def _depth(image: Array) -> str:
    """Pictures that differ in this are on different scales, or mean different things."""
    kind = "floats" if image.dtype.kind == "f" else "8 bits" if image.itemsize == 1 else "16+ bits"
    return f"{kind} in {image.shape[2]} channels" if image.ndim == 3 else kind


def _to_disc(
    specimen: Specimen, size: int, order: int, options: dict[str, Any]
) -> tuple[Array, Array, _Pose] | str:
    """One shape's disc picture, the area under each pixel, and its pose. Or why it failed."""
    try:
        mask, image, corner = specimen.mask, specimen.image, specimen.corner
        if isinstance(mask, Boundary):
            b, own = mask, mask.contains(Frame(image.shape[:2]).points)
        else:
            b = Boundary.from_mask(mask, **options)
            own = ndimage.binary_fill_holes(coverage(mask, None) > 0.5)
        marks = [
            None if point is None else as_point(point, "A landmark") - corner
            for point in (specimen.center, specimen.toward)
        ]
        picture = Pyramid(image.astype(np.result_type(image, np.float32), copy=False), valid=own)
        f, angle = posed(b, picture, *marks)
        z, scale = coordinates(f.turned(angle).inverse, f.target, f.target.frame(size))
        pose = _Pose(b.shifted(corner), f.center + corner, angle, specimen.frame, _depth(image))
        return picture.sample(z, scale, order), scale**2, pose
    except Exception as error:  # one shape must not cost the others
        where = f" (Positions are from {show(specimen.corner)}.)" if specimen.corner else ""
        return (str(error) or type(error).__name__) + where


def _in_order(
    work: Callable[[Specimen], Any], jobs: Iterator[tuple[Hashable, Any]], executor: Executor | None
) -> Iterator[tuple[Hashable, Any]]:
    """Results in the jobs' order, so that sums do not depend on the executor."""
    waiting: deque[tuple[Hashable, Any]] = deque()

    def oldest() -> tuple[Hashable, Any]:
        name, result = waiting.popleft()
        return name, result.result() if isinstance(result, Future) else result

    try:
        for name, job in jobs:
            if not isinstance(job, str):
                job = executor.submit(work, job) if executor else work(job)
            waiting.append((name, job))
            if len(waiting) > (_IN_FLIGHT if executor else 0):
                yield oldest()
        while waiting:
            yield oldest()
    finally:
        for _, job in waiting:
            if isinstance(job, Future):
                job.cancel()


def average_shapes(
    masks: Any,
    images: Any,
    *,
    size: int = 128,
    centers: Any = None,
    toward: Any = None,
    weighted: bool = False,
    keep: bool = True,
    order: int = 1,
    holes: str | None = None,
    pieces: str | None = None,
    keep_cut: bool = False,
    executor: Executor | None = None,
    progress_bar: bool = True,
) -> ShapeAverage:
    """Map many shapes onto the disc, and average their pictures there.

    Only a shape's own pixels are used: none bleed in from its neighbours or the background.
    By default each shape's area is balanced about the disc's centre, and its long axis is level.
    Its more pointed end goes to the right, or if the ends are alike, its brighter one.

    Parameters
    ----------
    masks
        A label image; or a list, iterator or dict of masks, boundaries or label images. Shapes are
        named by their label, position or key, or by (key, label). One that fails is listed in
        ``failures`` and costs no other.
    images
        One picture for all, or one for each, in order or by name.
    size, order
        As for `warp`.
    centers, toward
        Landmarks, in order or by name: the point of each shape that goes to the disc's centre, and
        one that goes onto the positive real axis.
    weighted
        Weight each shape's pixel by the share of that shape's area that it covers.
    keep
        False drops each disc picture once it is added in, so memory does not grow with them.
    holes, pieces
        As for `Boundary.from_mask`.
    keep_cut
        Use a shape that the picture's edge cuts off, which otherwise fails.
    executor
        Any `concurrent.futures` executor. The result is the same as with none.

    Examples
    --------
    >>> y, x = np.indices((60, 120))
    >>> labels = (np.hypot(x - 30, y - 30) < 20) + 2 * (np.hypot(x - 90, y - 30) < 25)
    >>> average = average_shapes(labels, 10.0 * labels, size=32)
    >>> average
    ShapeAverage(2 used, 0 failed)
    >>> print(average.mean[16, 16].round(3), average.spread[16, 16].round(3))
    15.0 5.0
    """
    Ring().frame(size)
    jobs, total = specimens(masks, images, centers, toward, keep_cut)
    work = partial(_to_disc, size=size, order=order, options={"holes": holes, "pieces": pieces})
    poses: dict[Hashable, _Pose] = {}
    failures, stack, areas = {}, [], []
    mass = mean = squares = shares = np.zeros(())
    for name, result in progress(_in_order(work, jobs, executor), total, "Shapes", progress_bar):
        first = next(iter(poses.values()), None)
        if first and not isinstance(result, str) and result[2].depth != first.depth:
            result = f"Its picture has {result[2].depth}, but the first has {first.depth}."
        if isinstance(result, str):
            failures[name] = result
            continue
        disc, area, poses[name] = result
        share = np.nan_to_num(area / poses[name].boundary.area)
        weight = np.isfinite(disc) * (
            share.reshape(share.shape + (1,) * (disc.ndim - 2)) if weighted else 1
        )
        # Welford's running mean and sum of squares.
        mass, change = mass + weight, np.where(weight > 0, disc - mean, 0).astype(float)
        step = change * weight / np.maximum(mass, 1e-300)
        mean, squares, shares = (
            mean + step,
            squares + weight * change * (change - step),
            shares + share,
        )
        if keep:
            stack.append(disc)
            areas.append(area)
    if not poses:
        reasons = [f" {name}: {why}" for name, why in list(failures.items())[:3]]
        raise ValueError("No shape could be mapped." + ("".join(reasons) or " There were none."))
    mass = np.where(mass > 0, mass, np.nan)
    return ShapeAverage(
        mean + 0 * mass,
        np.sqrt(squares / mass),
        np.where(shares > 0, shares / len(poses), np.nan),
        list(poses),
        failures,
        np.array(stack) if keep else None,
        np.array(areas) if keep else None,
        poses,
    )
