"""The disc map against the baseline: smooth shapes, letters, polygons and a huge outline."""

import numpy as np
from scipy import ndimage

import conformal_widgets as cw

from .baseline import Baseline
from .outlines import L_SHAPE, SQUARE, letter, points_in, smooth, star
from .timing import best, peak_mb, table


def job(build, z):
    f = build()
    return f.inverse(f(z))


def against_baseline():
    rows = []
    for name, b in smooth().items():
        z = points_in(b, 200_000)
        w = cw.disk_map(b, 0, tol=1e-12)(z[:2000])
        nodes = next(
            (n for n in (600, 900) if np.abs(Baseline(b, 0, n)(z[:2000]) - w).max() < 1e-9), 1200
        )
        builds = lambda b=b: cw.disk_map(b, 0, tol=1e-10), lambda b=b, n=nodes: Baseline(b, 0, n)
        ours, theirs = (1e3 * best(build, 5) for build in builds)
        whole = [1e3 * best(lambda build=build, z=z: job(build, z), 5) for build in builds]
        rows.append([name, ours, theirs, theirs / ours, *whole, whole[1] / whole[0]])
    means = np.exp(np.log([row[1:] for row in rows]).mean(axis=0))
    header = ["Shape", "Build, ms", "Baseline", "Ratio", "Whole job, ms", "Baseline", "Ratio"]
    table(header, [*rows, ["geometric mean", *map(float, means)]])


def letters():
    rows = []
    for char, font in [("L", "DejaVuSans-Bold"), ("G", "DejaVuSans-Bold"), ("T", "DejaVuSerif")]:
        mask = letter(char, font)
        image, f = mask.astype(float), cw.disk_map(cw.Boundary.from_mask(mask))
        w = f.target.frame(512).points

        def baseline(f=f, image=image, w=w):
            z = Baseline(f.boundary, f.center, f.nodes, 1e-5).inverse(w[np.abs(w) <= 1])
            return ndimage.map_coordinates(image, [z.imag, z.real], order=1)

        ours = best(lambda m=mask, i=image: cw.warp(i, cw.disk_map(cw.Boundary.from_mask(m))))
        theirs = best(baseline, 1)
        rows.append([f"{char}, {font}", f.nodes, 1e3 * ours, 1e3 * theirs, theirs / ours])
    table(["Mask to disc picture", "Nodes", "ms", "Baseline", "Ratio"], rows)


def polygons():
    shapes = {"smooth star": star(), "square": cw.Boundary.polygon(SQUARE)}
    shapes["L"] = cw.Boundary.polygon(L_SHAPE)
    shapes["pentagram"] = cw.Boundary.polygon(np.exp(0.2j * np.pi * np.arange(10)) * ([1, 0.4] * 5))
    times = {}
    for name, b in shapes.items():
        z = points_in(b, 200_000)
        times[name] = best(lambda b=b, z=z: job(lambda: cw.disk_map(b, tol=1e-8), z))
    rows = [[name, 1e3 * t, t / times["smooth star"]] for name, t in times.items()]
    table(["Whole job at 1e-8", "ms", "Over the smooth one"], rows)


def large():
    rows = []
    for lobes in (16, 160, 500):
        f = cw.disk_map(b := star(lobes, 1.5 / lobes), 0)
        code = (
            "from benchmarks.outlines import *; from benchmarks.outlines import cw, star;"
            f"b = star({lobes}, {1.5 / lobes}); f = cw.disk_map(b, 0);"
            "f.inverse(f(points_in(b, 200_000)))"
        )
        rows.append([lobes, f.nodes, best(lambda b=b: cw.disk_map(b, 0), 1), peak_mb(code)])
    table(["Lobes", "Nodes", "Build, s", "Peak MB, whole job"], rows)


def run():
    against_baseline()
    letters()
    polygons()
    large()
