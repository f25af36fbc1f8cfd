"""A progress bar for long loops, in a notebook or on a terminal."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sized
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
        return f"{label} {done:,}" + (f" of {total:,}" if total else "")

    def on_terminal(done: int | None) -> None:
        if sys.stderr.isatty():
            print("\r\x1b[K" + ("" if done is None else text(done)), end="", file=sys.stderr)
            sys.stderr.flush()

    ipython = sys.modules.get("IPython")
    if not (ipython and hasattr(ipython.get_ipython(), "kernel")):
        return on_terminal

    from html import escape

    from IPython.display import DisplayHandle

    handle, shown = DisplayHandle(), False

    def in_notebook(done: int | None) -> None:
        nonlocal shown
        value = f'value="{done}" max="{total}"' if total else ""
        html = "" if done is None else f"<progress {value}></progress> {escape(text(done))}"
        (handle.update if shown else handle.display)({"text/html": html}, raw=True)
        shown = True

    return in_notebook
