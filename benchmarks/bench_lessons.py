"""Each lesson in a real kernel: its time, its slowest cell and its peak memory."""

import tempfile
import time

import nbformat
from nbclient import NotebookClient

from conformal_widgets.cli import lessons

from .timing import PEAK, table


def run():
    rows = []
    for path in lessons()[1:]:
        notebook, marks = nbformat.read(path, 4), []
        notebook.cells.append(nbformat.v4.new_code_cell(PEAK))
        with tempfile.TemporaryDirectory() as folder:
            NotebookClient(
                notebook,
                resources={"metadata": {"path": folder}},
                on_cell_execute=lambda marks=marks, **_: marks.append(time.perf_counter()),
            ).execute()
        slowest = max(b - a for a, b in zip(marks, marks[1:], strict=False))
        peak = int(notebook.cells[-1].outputs[0].text) / 1024
        rows.append([path.stem, marks[-1] - marks[0], slowest, peak, path.stat().st_size // 1000])
    table(["Lesson", "s", "Slowest cell, s", "Peak MB", "Stored kB"], rows)
