"""Reading outlines and pictures, at a usual size and at ten times that."""

import json
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from roifile import ImagejRoi

import conformal_widgets as cw

from .timing import best, table


def write_outlines(folder, n):
    """A wavy outline of n points, in each format."""
    t = 2 * np.pi * np.arange(n) / n
    z = 2000 + 2000j + 1500 * np.exp(1j * t) * (1 + 0.2 * np.cos(5 * t) + 0.05 * np.sin(11 * t))
    xy = np.column_stack([z.real, z.imag]).round(4)
    pairs = [f"{x},{y}" for x, y in xy]
    handle = (np.roll(z, -1) - np.roll(z, 1)) / 6 * 10
    start, stop, lead, trail = (
        z[::10],
        np.roll(z[::10], -1),
        handle[::10],
        np.roll(handle[::10], -1),
    )
    curves = "".join(
        "C" + " ".join(f"{p.real:.3f} {p.imag:.3f}" for p in piece)
        for piece in zip(start + lead, stop - trail, stop, strict=True)
    )
    texts = {
        "commas.csv": "x,y\n" + "\n".join(pairs),
        "decimal commas.csv": "x;y\n" + "\n".join(pairs).replace(",", ";").replace(".", ","),
        "polygon.geojson": json.dumps({"type": "Polygon", "coordinates": [xy.tolist()]}),
        "polygon.svg": f'<svg><polygon points="{" ".join(pairs)}"/></svg>',
        "curves.svg": f'<svg><path d="M{pairs[0]}{curves}Z"/></svg>',
    }
    for name, text in texts.items():
        (folder / name).write_text(text)
    ImagejRoi.frompoints(xy).tofile(folder / "freehand.roi", mode="w")
    return [folder / name for name in (*texts, "freehand.roi")]


def write_pictures(folder, side):
    photo = Image.fromarray(cw.datasets.photo()).resize((side, side))
    photo.save(folder / "photo.jpg")
    Image.fromarray(np.array(photo)[..., 0].astype(np.uint16) * 257).save(folder / "16-bit.tif")
    z = (np.arange(side) + 1j * np.arange(side)[:, None]) / side - 0.5 - 0.5j
    Image.fromarray(abs(z) < 0.35 + 0.1 * np.cos(5 * np.angle(z))).save(folder / "mask.png")
    return [folder / name for name in ("photo.jpg", "16-bit.tif", "mask.png")]


def pillow(path):
    with Image.open(path) as image:
        return np.array(image)


def run():
    with tempfile.TemporaryDirectory() as name:
        folder, times = Path(name), {}
        for n in (2_000, 20_000):
            for path in write_outlines(folder, n):
                times.setdefault(path.name, []).append(1000 * best(partial(cw.read_boundary, path)))
        table(
            ["read_boundary, ms", "2,000 points", "20,000 points"],
            [[k, *v] for k, v in times.items()],
        )

        rows = []
        for side in (1000, 3162):
            for path in write_pictures(folder, side):
                read = cw.read_boundary if path.stem == "mask" else cw.read_image
                took, bare = best(partial(read, path)), best(partial(pillow, path))
                rows.append(
                    [read.__name__, path.name, round(side**2 / 1e6), 1000 * took, 1000 * bare]
                )
        table(["function", "file", "megapixels", "ms", "Pillow's decoding alone, ms"], rows)
