"""Pairing each of many shapes with its picture and landmarks, one at a time."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sized
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage

from ..geometry.points import Array
from .pyramid import as_picture


class Specimen(NamedTuple):
    """A shape, and what goes with it. `mask` and `image` may be cut from a frame, at `corner`."""

    mask: Any
    image: Any
    center: Any
    toward: Any
    frame: tuple[int, ...] | None = None
    corner: complex = 0


def specimens(
    masks: Any, images: Any, centers: Any, toward: Any
) -> tuple[Iterator[tuple[Hashable, Specimen | str]], int | None]:
    """Each name with its specimen, or with why it could not be had; and how many there are."""
    for given in (masks, images):
        if isinstance(given, str | bytes) or not isinstance(given, Iterable):
            raise ValueError(
                f"Masks and pictures must be arrays, or lists or dicts of them, not {given!r}. "
                "For files, pass read_folder(path)."
            )
    labelled = isinstance(masks, np.ndarray) and masks.ndim == 2
    named: Any = _objects(masks) if labelled else masks
    total = len(named) if isinstance(named, Sized) else None
    # One array is a picture for all, unless it is a stack of them.
    shared = isinstance(images, np.ndarray) and (
        labelled or images.ndim == 2 or (images.ndim == 3 and images.shape[2] <= 4)
    )
    if labelled and (not shared or as_picture(images).shape[:2] != masks.shape):
        raise ValueError(f"A label image needs one picture of its own size, {masks.shape}.")
    getters = [
        _getter(None if shared else images, total, "images"),
        _getter(centers, total, "centers"),
        _getter(toward, total, "toward"),
    ]

    def each() -> Iterator[tuple[Hashable, Specimen | str]]:
        keyed = isinstance(named, Mapping)
        mask: Any
        for name, item in ((key, None) for key in named) if keyed else enumerate(named):
            try:
                image, center, aim = (get(name) for get in getters)
                mask, image = named[name] if keyed else item, images if shared else image
                if labelled:
                    window, corner = mask, complex(mask[1].start, mask[0].start)
                    cut = masks[window] == name, image[window]
                    yield name, Specimen(*cut, center, aim, masks.shape, corner)
                else:
                    yield name, Specimen(mask, image, center, aim)
            except (OSError, ValueError) as error:
                yield name, str(error)

    return each(), total


def _objects(labels: Array) -> dict[int, tuple[slice, ...]]:
    """Each label's window, with a margin for the filters."""
    if labels.dtype == bool or (labels != np.round(labels)).any() or labels.min() < 0:
        raise ValueError(
            "One 2-D array is read as a label image, of whole numbers with 0 for the background. "
            "Number a mask's objects with scipy.ndimage.label(mask)[0], or pass a list of masks."
        )
    values = np.union1d(labels, [0])
    windows = {}
    for value, box in zip(
        values[1:], ndimage.find_objects(np.searchsorted(values, labels)), strict=True
    ):
        margin = 8 + max(s.stop - s.start for s in box) // 4
        windows[int(value)] = tuple(slice(max(s.start - margin, 0), s.stop + margin) for s in box)
    return windows


def _getter(items: Any, total: int | None, what: str) -> Callable[[Hashable], Any]:
    """Look up by name in a mapping, or else take items in turn."""
    if items is None:
        return lambda name: None
    if not isinstance(items, Mapping):
        if isinstance(items, Sized) and total not in (None, len(items)):
            raise ValueError(
                f"There are {total} shapes but {len(items)} {what}. Give one for each."
            )
        stream = iter(items)

    def get(name: Hashable) -> Any:
        if isinstance(items, Mapping):
            if name in items:
                return items[name]
        else:
            for item in stream:
                return item
        raise ValueError(f"There is nothing for it in `{what}`.")

    return get
