"""Building a map and warping, against bare interpolation at ready coordinates."""

import numpy as np
from scipy import ndimage

import conformal_widgets as cw

from .outlines import drawn
from .timing import best, peak_mb, table

HUGE = """
import numpy as np, conformal_widgets as cw
image = np.random.default_rng(0).integers(0, 255, (4000, 6000, 3), np.uint8)
f = cw.disk_map(cw.Boundary.ellipse(2900, 1900, 3000 + 2000j))
cw.unwarp(cw.warp(image, f, 2048, {0}), f, image.shape, {0})
"""


def run():
    image = np.random.default_rng(0).integers(0, 255, (2048, 2048, 3), np.uint8)
    b = drawn(12, 1, 1000, 1024 + 1024j)
    f = cw.disk_map(b)
    z = np.nan_to_num(f.inverse(f.target.frame(2048).points), nan=-9)
    ready, planes = np.array([z.imag, z.real]), image.transpose(2, 0, 1).copy()
    rows = []
    for order in (0, 1, 3):
        ours = best(lambda k=order: cw.warp(image, cw.disk_map(b), 2048, k))
        bare = best(lambda k=order: [ndimage.map_coordinates(p, ready, order=k) for p in planes])
        rows.append([order, 1e3 * ours, 1e3 * bare, ours / bare, peak_mb(HUGE.format(order))])
    header = ["Order", "Build and warp, ms", "map_coordinates", "Ratio", "24 megapixels, peak MB"]
    table(header, rows)
