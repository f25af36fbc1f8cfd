"""The medial axis of a region, and the points that it picks out."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import Delaunay

from .boundary import Boundary
from .points import Array, BoundaryError, xy


class MedialAxis:
    """The centres of the discs that touch the outline in three places, joined into a tree.

    They are the circumcentres of a Delaunay triangulation. `points` and their `depth` are in
    units of the outline's size, from its centroid.
    """

    def __init__(self, b: Boundary) -> None:
        self.b = b
        self.line = (b.polyline - b.centroid) / b.size
        s = np.r_[0, np.cumsum(np.abs(np.diff(self.line)))]
        width = 2 * b.area / b.size**2 / s[-1]
        count = int(np.clip(3 * s[-1] / width, 60, 6000))
        z = np.interp(np.linspace(0, s[-1], count, endpoint=False), s, self.line)
        mesh = Delaunay(xy(z), qhull_options="QJ Qbb")
        first = z[mesh.simplices[:, 0]]
        p, q = (z[mesh.simplices[:, k]] - first for k in (1, 2))
        with np.errstate(all="ignore"):
            spoke = (np.abs(p) ** 2 * q - np.abs(q) ** 2 * p) / (2j * (p.conj() * q).imag)
        self.points, self.depth = first + spoke, np.abs(spoke)
        inside = self.depth < 1
        inside[inside] = b.contains(self._place(self.points[inside]), edge=False)
        if not inside.any():
            raise BoundaryError("The region is too thin to find a point inside. Give one yourself.")
        self.depth[~inside] = 0
        i, j = np.repeat(np.arange(len(first)), 3), mesh.neighbors.ravel()
        joined = (j >= 0) & inside[i] & inside[j]
        self.edges = i[joined], j[joined]

    def _place(self, z: Array) -> Array:
        return self.b.centroid + self.b.size * z

    def _longest(self, weight: Array | float, bonus: Array | float) -> tuple[Array, Array]:
        """The path with the most weighted length plus `bonus` at its ends; the length along it."""
        i, j = self.edges
        length = np.abs(self.points[i] - self.points[j]) * weight + 1e-9
        graph = sparse.csr_matrix((length, (i, j)), (len(self.points),) * 2)
        end = np.argmax(self.depth)
        for _ in range(2):
            reach, before = dijkstra(graph, indices=end, return_predecessors=True)
            end = np.argmax(np.where(np.isfinite(reach), reach + bonus, -1))
        path = [end]
        while before[path[-1]] >= 0:
            path.append(before[path[-1]])
        return np.array(path[::-1]), reach[path[::-1]]

    def deepest(self) -> complex:
        """The centre of the largest disc in the region."""
        return complex(self._place(self.points[np.argmax(self.depth)]))

    def middle(self) -> complex:
        """The middle of the longest path, with length weighted by one over the depth.

        The centroid is preferred when it is about as good, so a symmetric shape keeps its centre.
        """
        i, j = self.edges
        path, along = self._longest(2 / (self.depth[i] + self.depth[j]), 0)
        k = path[np.argmin(np.abs(along - along[-1] / 2))]
        central = abs(self.points[k]) < 0.3 * self.depth[k] and self.b.contains(self.b.centroid)
        return self.b.centroid if central else complex(self._place(self.points[k]))

    def tips(self) -> Array:
        """Where the longest path, carried straight on, meets the outline. The left one is first."""
        path, along = self._longest(1, 2 * self.depth)  # the bonus stops it forking into corners
        z, depth = self.points[path], self.depth[path]
        if along[-1] < 0.3 * depth.max():  # no long axis
            far = self.line[np.argmax(np.abs(self.line))]
            tips = self._place(np.array([far, self.line[np.argmax(np.abs(self.line - far))]]))
        else:
            tips = np.array(
                [
                    self._tip(z[0], np.interp(depth[0], along, z), depth[0]),
                    self._tip(z[-1], np.interp(along[-1] - depth[-1], along, z), depth[-1]),
                ]
            )
        return tips[np.argsort((tips * np.exp(-0.01j)).real)]

    def _tip(self, end: complex, behind: complex, depth: float) -> complex:
        line = (self.line - end) / (end - behind)  # the ray is the positive real axis
        k = np.flatnonzero((line.imag[:-1] > 0) != (line.imag[1:] > 0))
        hits = (line[k] - line.imag[k] * np.diff(line)[k] / np.diff(line.imag)[k]).real
        tip = self._place(end + (end - behind) * hits[hits > 0].min())
        corners = self.b(self.b.corners[self.b.angles < 0.9 * np.pi])
        apart = np.abs(corners - tip) / self.b.size
        reach = max(0.7 * depth, 0.02)
        if (apart < reach).sum() == 1:
            return complex(corners[np.argmin(apart)])
        return complex(tip)
