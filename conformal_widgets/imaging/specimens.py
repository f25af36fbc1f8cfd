"""Pairing each of many shapes with its picture and landmarks, one at a time."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sized
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage

from ..geometry import Boundary
from ..geometry.points import Array
from ..geometry.trace import coverage, is_label_image
from .pyramid import as_picture

Window = tuple[slice, ...]


class Specimen(NamedTuple):
    """A shape and its picture, both cut from a picture of shape `frame` at `corner`."""

    mask: Array | Boundary
    image: Array
    frame: tuple[int, ...]
    corner: complex
    center: Any = None
    toward: Any = None


def specimens(
    masks: Any, images: Any, centers: Any, toward: Any, keep_cut: bool
) -> tuple[Iterator[tuple[Hashable, Specimen | str]], int | None]:
    """Each name with its specimen or with why there is none; and how many masks there are."""
    for given in (masks, images):
        if isinstance(given, str | bytes) or not isinstance(given, Iterable):
            raise ValueError(
                f"Masks and pictures must be arrays, or lists or dicts of them, not {given!r}. "
                "For files, pass read_folder(path)."
            )
    # One array is a picture for all, unless it is a stack of them.
    shared = isinstance(images, np.ndarray) and (images.ndim == 2 or images.shape[-1] <= 4)
    if isinstance(masks, np.ndarray) and masks.ndim == 2:
        windows = _windows(masks)
        total: int | None = len(windows)
        shapes = _labelled(masks, _matching(masks, images), windows, keep_cut)
    else:
        total = len(masks) if isinstance(masks, Sized) else None
        picture = (lambda name: images) if shared else _getter(images, total, "images")
        shapes = _listed(masks, picture, keep_cut)
    marks = [_getter(centers, total, "centers"), _getter(toward, total, "toward")]

    def marked() -> Iterator[tuple[Hashable, Specimen | str]]:
        for name, shape in shapes:
            try:
                center, aim = (get(name) for get in marks)
            except ValueError as error:
                shape = shape if isinstance(shape, str) else str(error)
            yield (
                name,
                shape if isinstance(shape, str) else shape._replace(center=center, toward=aim),
            )

    return marked(), total


def _listed(
    masks: Iterable[Any], picture: Callable[[Hashable], Any], keep_cut: bool
) -> Iterator[tuple[Hashable, Specimen | str]]:
    keyed = isinstance(masks, Mapping)
    for name, mask in ((key, None) for key in masks) if keyed else enumerate(masks):
        try:
            image = picture(name)
            mask = masks[name] if isinstance(masks, Mapping) else mask
            if isinstance(mask, Boundary):
                image = as_picture(image)
                yield name, Specimen(mask, image, image.shape, 0)
                continue
            mask = np.asarray(mask)
            image = _matching(mask, image)
            if is_label_image(mask):
                for label, shape in _labelled(mask, image, _windows(mask), keep_cut):
                    yield (name, label), shape
                continue
            cover = coverage(mask, None)
            if cover.dtype != bool and len(np.unique(image)) == 2:
                raise ValueError("Its mask looks like a picture, and its picture like a mask.")
            (box,) = ndimage.find_objects((cover > 0.5).view(np.uint8)) or [np.s_[0:1, 0:1]]
            yield name, _cut_out(mask[_widened(box)], cover[box] > 0.5, image, box, keep_cut)
        except (OSError, ValueError) as error:
            yield name, str(error)


def _labelled(
    labels: Array, image: Array, boxes: dict[int, Window], keep_cut: bool
) -> Iterator[tuple[Hashable, Specimen | str]]:
    for label, box in boxes.items():
        mask = labels[_widened(box)] == label
        yield label, _cut_out(mask, labels[box] == label, image, box, keep_cut)


def _matching(mask: Array, image: Any) -> Array:
    image = as_picture(image)
    if mask.shape[:2] != image.shape[:2]:
        raise ValueError(f"The mask has shape {mask.shape}, but its picture {image.shape}.")
    return image


def _widened(box: Window) -> Window:
    return tuple(slice(max(s.start - 4, 0), s.stop + 4) for s in box)


def _cut_out(
    mask: Array, tight: Array, image: Array, box: Window, keep_cut: bool
) -> Specimen | str:
    """`tight` is the object within its `box`. One that touches all four edges was cropped so."""
    at_edge = [
        box[0].start == 0,
        box[0].stop == len(image),
        box[1].start == 0,
        box[1].stop == image.shape[1],
    ]
    contact = np.array([tight[0].sum(), tight[-1].sum(), tight[:, 0].sum(), tight[:, -1].sum()])
    # Even a disc that only touches an edge lies along it for a few pixels.
    if not (keep_cut or all(at_edge)) and (contact * at_edge).max() > 2.5 * max(tight.shape) ** 0.5:
        return "The picture's edge cuts it off. Pass keep_cut=True to use it all the same."
    window = _widened(box)
    return Specimen(mask, image[window], image.shape, complex(window[1].start, window[0].start))


def _windows(labels: Array) -> dict[int, Window]:
    if labels.dtype == bool or (labels != np.round(labels)).any() or labels.min() < 0:
        raise ValueError(
            "One 2-D array is read as a label image, of whole numbers with 0 for the background. "
            "Number a mask's objects with scipy.ndimage.label(mask)[0], or pass a list of masks."
        )
    values = np.union1d(labels, [0])
    boxes = ndimage.find_objects(np.searchsorted(values, labels))
    return dict(zip(map(int, values[1:]), boxes, strict=True))


def _getter(items: Any, total: int | None, what: str) -> Callable[[Hashable], Any]:
    """Look up by name in a mapping, in any letter case, or else take items in turn."""
    if items is None:
        return lambda name: None
    if isinstance(items, Mapping):
        keys = {key.casefold(): key for key in items if isinstance(key, str)}

        def by_name(name: Hashable) -> Any:
            key = name if name in items else keys.get(str(name).casefold())
            if key is None:
                known = ", ".join(map(repr, islice(items, 3)))
                raise ValueError(
                    f"`{what}` has nothing of that name. Its names start with {known}."
                )
            return items[key]

        return by_name
    if isinstance(items, Sized) and total not in (None, len(items)):
        raise ValueError(f"There are {total} shapes but {len(items)} {what}. Give one for each.")
    stream = iter(items)

    def in_turn(name: Hashable) -> Any:
        for item in stream:
            return item
        raise ValueError(f"`{what}` ran out before this shape.")

    return in_turn
