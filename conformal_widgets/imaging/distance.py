"""The distance transform of a mask (the paper's section 4.2)."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from ..geometry.points import Array
from ..geometry.trace import coverage


def distance_transform(mask: ArrayLike, *, label: int | None = None) -> Array:
    """Each pixel's Euclidean distance to the nearest pixel outside the object: 0 outside it.

    The mask and `label` are read as by `Boundary.from_mask`. As there, an object that the frame
    cuts ends at the frame. The paper uses a chamfer approximation; this distance is exact.

    Examples
    --------
    >>> distance_transform(np.ones((3, 5), bool))
    array([[1., 1., 1., 1., 1.],
           [1., 2., 2., 2., 1.],
           [1., 1., 1., 1., 1.]])
    """
    inside = coverage(np.asarray(mask), label) > 0.5
    distance = np.zeros(inside.shape)
    for box in ndimage.find_objects(inside.view(np.uint8)):
        distance[box] = ndimage.distance_transform_edt(np.pad(inside[box], 1))[1:-1, 1:-1]
    return distance
