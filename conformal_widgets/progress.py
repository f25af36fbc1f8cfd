"""A progress bar for long loops, in a notebook or on a terminal."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from html import escape
from typing import TypeVar

T = TypeVar("T")

_QUIET = 0.3  # seconds before a bar first shows, and between its updates


def progress(
    items: Iterable[T], total: int | None = None, label: str = "", show: bool = True
) -> Iterator[T]:
    """Yield `items`. If that takes a while, show a bar, and remove it at the end."""
    if total is None and isinstance(items, Sized):
        total = len(items)
    draw = None
    due = time.monotonic() + _QUIET if show else float("inf")
    try:
        for done, item in enumerate(items):
            if time.monotonic() > due:
                draw = draw or _bar(label, total)
                draw(done)
                due = time.monotonic() + _QUIET
            yield item
    finally:
        if draw:
            draw(None)


def _bar(label: str, total: int | None) -> Callable[[int | None], None]:
    """A function that draws the count so far, or erases the bar when given None."""

    def text(done: int) -> str:
        return f"{label} {done:,}" + (f" of {total:,}" if total and done <= total else "")

    def on_terminal(done: int | None) -> None:
        if sys.stderr.isatty():
            print("\r\x1b[K" + ("" if done is None else text(done)), end="", file=sys.stderr)
            sys.stderr.flush()

    ipython = sys.modules.get("IPython")
    if not (ipython and hasattr(ipython.get_ipython(), "kernel")):
        return on_terminal

    from IPython.display import display
    from ipywidgets import HTML

    bar = HTML()
    view = {"version_major": 2, "version_minor": 0, "model_id": bar.model_id}
    handle = display({"application/vnd.jupyter.widget-view+json": view}, raw=True, display_id=True)

    def in_notebook(done: int | None) -> None:
        if done is None:
            handle.update({}, raw=True)
            for widget in (bar.layout, bar.style, bar):
                widget.close()
        else:
            value = f'value="{done}" max="{total}"' if total and done <= total else ""
            bar.value = f"<progress {value}></progress> {escape(text(done))}"

    return in_notebook
