"""The other targets against the disc map of the same outline."""

import conformal_widgets as cw

from .bench_maps import job
from .outlines import L_SHAPE, drawn, letter, points_in, star
from .timing import best, table


def run():
    shapes = {"star": star(), "drawn": drawn(), "L polygon": cw.Boundary.polygon(L_SHAPE)}
    shapes["traced S"] = cw.Boundary.from_mask(letter("S"))
    rows = []
    for name, b in shapes.items():
        f = cw.disk_map(b)
        hole = cw.Boundary.ellipse(f.conformal_radius / 4, f.conformal_radius / 5, f.center)
        z = points_in(b, 200_000)
        jobs = [
            (lambda b=b: cw.disk_map(b), z),
            (lambda b=b: cw.strip_map(b), z),
            (lambda b=b: cw.rectangle_map(b), z),
            (lambda b=b: cw.exterior_map(b), cw.exterior_map(b).inverse(1 / f(z))),
            (lambda b=b, hole=hole: cw.annulus_map(b, hole), z[~hole.contains(z)]),
        ]
        for kind, work in (("build", lambda build, z: build()), ("whole job", job)):
            disc, *others = (best(lambda pair=pair, work=work: work(*pair)) for pair in jobs)
            rows.append([f"{name}, {kind}", 1e3 * disc, *(t / disc for t in others)])
    table(["Outline", "Disc, ms", "Strip", "Rectangle", "Exterior", "Ring"], rows)
