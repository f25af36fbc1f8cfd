"""Averaging 200 and 2,000 shapes, in one process and on a local Dask cluster."""

from importlib.util import find_spec

import numpy as np

import conformal_widgets as cw

from .outlines import cell
from .timing import best, table


def run():
    cells = [cell(k, 20 + k % 15, k) for k in range(2000)]
    rows, means = [], []

    def measure(name, count, executor=None):
        def work():
            masks, images = zip(*cells[:count], strict=True)
            means.append(cw.average_shapes(masks, images, size=64, keep=False, executor=executor))

        seconds = best(work, 1)
        rows.append([name, count, seconds, 1e3 * seconds / count])

    measure("one process", 200)
    measure("one process", 2000)
    if find_spec("distributed"):
        from distributed import Client

        with Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
            measure("Dask, 2 workers", 2000, client.get_executor())
        np.testing.assert_allclose(means[2].mean, means[1].mean, atol=1e-9)
    table(["Executor", "Shapes", "s", "ms a shape"], rows)
