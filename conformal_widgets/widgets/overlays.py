"""What the explorer draws in the region and on the target, as a pair of lists of layers."""

from __future__ import annotations

import numpy as np

from ..imaging import layers, unresolved, warp
from ..maps import ConformalMap
from ..maps.domains import Bounds
from .backdrop import Backdrop
from .colors import PINK, ramp
from .scene import Layer, Lines, Picture, Points

Pair = tuple[list[Layer], list[Layer]]

LAYERS = {
    "picture": "",
    "distance": "Brighter is farther from the outline",
    "density": "Evenly spread points, and where they land",
    "area": "Red is enlarged and blue is shrunk, by up to 30 times in area",
    "phase": "Hue is the angle of f(z), and each tile is a small square",
}


def _on_target(f: ConformalMap, pixels: np.ndarray, **style: object) -> Picture:
    bounds = layers.edges(f.target.frame(pixels.shape[:2]))
    return Picture(pixels, bounds, clip=_clip(f.target), **style)  # type: ignore[arg-type]


def _clip(domain: layers.Domain) -> list[np.ndarray]:
    """A domain's outlines, inside a frame if it runs off to infinity."""
    x0, x1, y0, y1 = domain.bounds
    if not domain.contains(complex(2 * x1 - x0, 2 * y1 - y0)):
        return domain.outlines
    box = np.array([x0, x1, x1, x0, x0]) + 1j * np.array([y0, y0, y1, y1, y0])
    return [box, *domain.outlines]


def _bleed(pixels: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Spread a picture a little past its edge, so that clipping it leaves no dark fringe."""
    known = known.copy()
    for image, has in ((pixels, known), (pixels.swapaxes(0, 1), known.T)) * 2:
        for to, of in ((np.s_[1:], np.s_[:-1]), (np.s_[:-1], np.s_[1:])):
            i, j = np.nonzero(has[of] & ~has[to])
            image[to][i, j], has[to][i, j] = image[of][i, j], True
    return pixels


def warped(f: ConformalMap, backdrop: Backdrop, size: int) -> Picture:
    """The picture on the target."""
    pixels = warp(backdrop.pyramid, f, size, fill=128)
    return _on_target(f, pixels)


def layer(name: str, f: ConformalMap, backdrop: Backdrop | None, size: int) -> Pair:
    """One of `LAYERS`."""
    if name == "picture":
        return [], [warped(f, backdrop, size)] if backdrop else []
    if name == "density":
        z, w = layers.point_density(f, 1200)
        halo = backdrop is not None
        return [Points(z, "white" if halo else "ink", radius=1.2, halo=halo)], [
            Points(w, "ink", radius=1.2)
        ]
    size = min(size, 640) * 3 // 4 if size <= 256 else min(size, 640)
    both = layers.over_source(f, size), layers.over_target(f, size)
    style: dict = {"limits": (0, 1)}
    if name == "distance":
        values = list(layers.depth(*both))
        style = {"cmap": "magma", "limits": (0, float(values[0].max()))}
    elif name == "area":
        with np.errstate(divide="ignore"):
            values = [np.log(layers.area_distortion(f, samples)) for samples in both]
        style = {"cmap": "RdBu_r", "limits": (-np.log(30), np.log(30))}
    else:
        values = [layers.phase_portrait(samples.w) for samples in both]
    near, far = (_bleed(v, np.isfinite(s.stretch)) for v, s in zip(values, both, strict=True))
    region = Picture(near, layers.edges(both[0].frame), clip=_clip(f.source), **style)
    return [region], [_on_target(f, far, **style)]


def grid(f: ConformalMap, kind: str, density: int, bright: bool, draft: bool) -> Pair:
    """An orthogonal grid, with each line in one colour on both sides."""
    lines = f.grid(kind, density, 48 if draft else 240)
    first, second = map(len, lines.target)
    if bright:
        colors = ramp("cool", first, 0, 0.35) + ramp("spring", second, 0.55, 1)
    else:
        colors = ramp("winter", first, 0.3, 0.8) + ramp("plasma", second, 0.35, 0.8)
    source, target = np.vstack(lines.source), np.vstack(lines.target)
    target = np.where(f.target.contains(target), target, np.nan)
    width = 1.0 if draft else 1.4  # browsers draw one-pixel lines several times as fast
    near, far = (Lines(z, colors, width=width) for z in (source, target))
    return [near], [far]


def shading(f: ConformalMap, size: int, draft: bool) -> list[Layer]:
    """Stripes over the part of the region that a picture of this size cannot resolve."""
    frame = layers.covering(f.source, 128 if draft else 384)
    lost = unresolved(f, frame, size)
    if lost.sum() < 0.002 * lost.size:
        return []
    rows, columns = np.indices(lost.shape)
    stripes = (rows + columns) // (1 if draft else 3) % 3 == 0
    pixels = np.zeros((*lost.shape, 4), np.uint8)
    pixels[..., :3] = 204, 121, 167
    pixels[..., 3] = lost * np.where(stripes, 240, 110)
    label = "too crowded for the mapped picture to resolve"
    return [
        Picture(pixels, layers.edges(frame), clip=_clip(f.source)),
        Points([], PINK, label=label),
    ]


def probe(f: ConformalMap, point: complex, bounds: Bounds) -> Pair:
    """A point with a small circle round it, and their images under `f`."""
    radius = 0.04 * min(bounds[1] - bounds[0], bounds[3] - bounds[2])
    z = point + radius * np.r_[0, np.exp(2j * np.pi * np.linspace(0, 1, 49))]
    w = f(z)
    if np.isnan(w[0]):
        return [], []

    def drawn(x: np.ndarray) -> list[Layer]:
        return [
            Lines([x[1:], x[:2]], "white", width=2, halo=True),
            Points(x[0], "white", halo=True),
        ]

    return drawn(np.where(np.isnan(w), np.nan, z)), drawn(w)
