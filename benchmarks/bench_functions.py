"""Each core function on a usual input and on one ten times the size; and the import."""

import subprocess
import sys

import numpy as np

import conformal_widgets as cw

from .outlines import drawn, letter, points_in
from .timing import best, table


def cases(scale):
    """Ten times the size is ten times the points, handles, vertices or pixels."""
    rng, side = np.random.default_rng(7), int(500 * scale**0.5)
    b = drawn(10 * scale, 7, 0.45 * side, side * (0.5 + 0.5j))
    hole = cw.Boundary.ellipse(side / 9, side / 12, b.centroid)
    noisy = b(np.linspace(0, 6.28, 1000 * scale)) + rng.normal(size=1000 * scale)
    points = b(np.linspace(0, 2 * np.pi, 10 * scale, endpoint=False))
    polygon, mask = cw.Boundary.polygon(points), letter("k", "STIXGeneralBol", side)
    image, z = rng.integers(0, 255, (side, side, 3), np.uint8), points_in(b, 20_000 * scale)
    f, g = cw.disk_map(b), cw.disk_map(cw.Boundary.ellipse(side / 2.1, side / 3, b.centroid))
    w, disc = f(z), cw.warp(image, f, side)

    def wavy(t):
        return np.exp(1j * t) * (1 + 0.2 / scale * np.cos(3 * scale * t))

    return {
        "from_points, clicks": lambda: cw.Boundary.from_points(points, 0),
        "from_points, noisy": lambda: cw.Boundary.from_points(noisy),
        "from_function": lambda: cw.Boundary.from_function(wavy),
        "polygon": lambda: cw.Boundary.polygon(points),
        "from_mask": lambda: cw.Boundary.from_mask(mask),
        "contains": lambda: b.contains(z),
        "default_center": lambda: cw.default_center(b),
        "disk_map": lambda: cw.disk_map(b),
        "disk_map, polygon": lambda: cw.disk_map(polygon),
        "strip_map": lambda: cw.strip_map(b),
        "rectangle_map": lambda: cw.rectangle_map(b),
        "exterior_map": lambda: cw.exterior_map(b),
        "annulus_map": lambda: cw.annulus_map(b, hole),
        "f(one point)": lambda: f(z[0]),
        "f.inverse(one point)": lambda: f.inverse(0.3),
        "f(z)": lambda: f(z),
        "f.inverse(w)": lambda: f.inverse(w),
        "f.derivative(z)": lambda: f.derivative(z),
        "f.grid": lambda: f.grid(density=8 * scale),
        "warp": lambda: cw.warp(image, f, side),
        "unwarp": lambda: cw.unwarp(disc, f, image.shape),
        "transfer": lambda: cw.transfer(image, f, g, image.shape),
        "unresolved": lambda: cw.unresolved(f, image.shape),
    }


def run():
    small, large = ({name: 1e3 * best(call) for name, call in cases(n).items()} for n in (1, 10))
    rows = [[name, small[name], large[name], large[name] / small[name]] for name in small]
    table(["Call", "Usual, ms", "Ten times, ms", "Growth"], rows)
    starts = {
        "Python alone": "pass",
        "import": "import conformal_widgets",
        "import and a first map": "from conformal_widgets import Boundary, disk_map; "
        "disk_map(Boundary.ellipse(2, 1))",
        "import and a first widget": "import conformal_widgets as c; c.MapExplorer().scene()",
    }
    rows = [
        [
            name,
            1e3 * best(lambda code=code: subprocess.run([sys.executable, "-c", code], check=True)),
        ]
        for name, code in starts.items()
    ]
    table(["Fresh process", "ms"], rows)
