"""The centre that crowds the disc least."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import Delaunay

from ..geometry import Boundary
from ..geometry.points import Array, xy


def medial_center(b: Boundary) -> complex:
    """The middle of the longest path, with length weighted by one over the distance to the edge.

    Paths follow the medial axis: the circumcentres of a Delaunay triangulation of the outline.
    The centroid is preferred when it is about as good, so a symmetric shape keeps its centre.
    """
    line = (b.polyline - b.centroid) / b.size
    s = np.r_[0, np.cumsum(np.abs(np.diff(line)))]
    width = 2 * b.area / b.size**2 / s[-1]
    count = int(np.clip(3 * s[-1] / width, 60, 4000))
    z = np.interp(np.linspace(0, s[-1], count, endpoint=False), s, line)
    mesh = Delaunay(xy(z), qhull_options="QJ Qbb")
    first = z[mesh.simplices[:, 0]]
    p, q = (z[mesh.simplices[:, k]] - first for k in (1, 2))
    with np.errstate(all="ignore"):
        spoke = (np.abs(p) ** 2 * q - np.abs(q) ** 2 * p) / (2j * (p.conj() * q).imag)
    middle, depth = first + spoke, np.abs(spoke)
    inside = (depth < 1) & b.contains(b.centroid + b.size * np.nan_to_num(middle))
    if not inside.any():
        side = b.tangent(0.1) * (-1j if b.clockwise else 1j)
        return complex(b(0.1) + side / abs(side) * width * b.size / 100)

    i, j = np.repeat(np.arange(len(middle)), 3), mesh.neighbors.ravel()
    joined = (j >= 0) & inside[i] & inside[j]
    i, j = i[joined], j[joined]
    length = 2 * np.abs(middle[i] - middle[j]) / (depth[i] + depth[j]) + 1e-9
    graph = sparse.csr_matrix((length, (i, j)), (len(middle),) * 2)
    reach = [dijkstra(graph, indices=np.argmax(np.where(inside, depth, 0)))]
    for _ in range(2):
        reach.append(dijkstra(graph, indices=np.nan_to_num(reach[-1], posinf=-1).argmax()))
    k = np.argmin(np.maximum(reach[1], reach[2]))
    if abs(middle[k]) < 0.3 * depth[k] and b.contains(b.centroid):
        return b.centroid
    return complex(b.centroid + b.size * middle[k])


def least_crowded(w: Array, stretch: Array) -> tuple[complex, float]:
    """Where in the disc to put the centre, and by what factor that lowers the crowding.

    Recentring on a is a Möbius map, which divides |f'| at w by |w - a|**2, up to a constant.
    """
    log_stretch = np.log(stretch)

    def spread(a: Array) -> Array:
        d = w - a[:, None]
        return np.ptp(log_stretch - np.log(d.real**2 + d.imag**2), axis=1)

    steps = np.r_[0, np.exp(2j * np.pi * np.arange(12) / 12)]
    a, reach = 0j, 0.5
    for _ in range(40):
        trial = (reach * steps + a) / (1 + np.conj(a) * reach * steps)
        k = np.argmin(spread(trial) + 1e-3 * (steps != 0))
        a, reach = trial[k], reach if k else reach / 2.5
        if reach < 0.02 or abs(a) > 0.999:
            break
    before, after = spread(np.array([0, a]))
    return complex(a), float(np.exp(before - after))
