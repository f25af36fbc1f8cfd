"""The base of every widget: traits in, scenes out, and gestures from either renderer."""

from __future__ import annotations

import difflib
import inspect
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any, TypeVar

import anywidget
import numpy as np
import traitlets
from threadpoolctl import ThreadpoolController

from .scene import Download, Scene
from .stream import Stream
from .traits import Derived, SettingError, same

if TYPE_CHECKING:
    from matplotlib.figure import Figure

T = TypeVar("T")
Report = Callable[..., None]

# Gestures arrive on a subshell's thread while cells run on another, and widgets share outlines.
_LOCK = threading.RLock()
_batches: list[dict[SceneWidget, None]] = []
_displayed: list[weakref.ref[SceneWidget]] = []
_AWAITED = 8  # so many widgets keep their pictures while no browser has answered them
# A frame's products are too small to share out, and idle BLAS threads spin on the browser's core.
_pools = cache(ThreadpoolController)


@contextmanager
def batch() -> Iterator[None]:
    """Change any widgets' state in one step: each repaints once, at the end."""
    with _LOCK:
        _batches.append(_batches[0] if _batches else {})
        try:
            yield
        finally:
            try:
                stale = _batches[0]
                while stale and len(_batches) == 1:
                    widget = next(iter(stale))
                    del stale[widget]
                    widget._repaint()
            finally:
                _batches.pop()


def explain(error: Exception) -> str:
    """An exception as a line for the user."""
    expected = isinstance(error, ValueError | OSError)
    return str(error) if expected else f"{type(error).__name__}: {error}"


class SceneWidget(anywidget.AnyWidget):
    """A widget made of traits, gestures and a function from its state to a `Scene`.

    A subclass declares traits, writes `scene` and `describe`, and overrides the gestures that it
    needs. Changing a public trait repaints. An exception in a gesture is shown in the widget,
    which keeps its last good picture.

    Attributes
    ----------
    problem : str
        What went wrong in the last gesture, or "".
    resolution : int
        Side of the largest panel on screen in device pixels: the size for an exact picture.
    """

    _esm = (files(__package__) / "panel.js").read_text("utf-8")
    _css = (files(__package__) / "panel.css").read_text("utf-8")
    # The whole of the last frame, for a new view to paint even while the kernel is busy.
    _frame = traitlets.Any().tag(sync=True, to_json=lambda _, widget: widget._whole_frame())

    problem = traitlets.Unicode(read_only=True)
    resolution = traitlets.Int(512, min=16, max=4096)

    def setup_instance(self, *args: Any, **kwargs: Any) -> None:
        # Runs before any __init__, so a subclass may set traits before or after calling ours.
        self._ready = self._draft = self._answering = False
        self._memos: dict[str, tuple[Any, Any]] = {}
        self._observed: dict[str, Any] = {}
        self._clients: set[str] = set()
        self._stream, self._failure = Stream(), ""
        self._live: Any = None
        self._job: Callable[[Report], None] | None = None
        self._worker: threading.Thread | None = None
        self._progress: tuple[float | None, str] | None = None
        super().setup_instance(*args, **kwargs)

    def __init__(self, **traits: Any) -> None:
        known = {name for name in self.trait_names() if not name.startswith("_")}
        for name in traits.keys() - known:
            known |= inspect.signature(type(self).__init__).parameters.keys()
            hint = "".join(
                f" Did you mean {x!r}?" for x in difflib.get_close_matches(name, known, 1)
            )
            raise TypeError(f"{type(self).__name__} has no argument {name!r}.{hint}")
        super().__init__()
        for name, value in traits.items():
            setattr(self, name, value)
        self.on_msg(type(self)._receive)
        self._ready = True

    # What a subclass writes

    def scene(self) -> Scene:
        """What to show for the present state. Called for every frame, so use `memo`."""
        raise NotImplementedError

    def describe(self) -> str:
        """The inside of the repr: a summary that is the same on any machine."""
        return ""

    def move(self, handle: Any, point: complex) -> None:
        """The handle with this key is dragged to `point`."""

    def delete(self, handle: Any) -> None:
        """The handle is right-clicked or held, or has the focus when Delete is pressed."""

    def toggle(self, handle: Any) -> None:
        """The handle is double-clicked, or has the focus when Enter is pressed."""

    def split(self, handle: Any) -> None:
        """The handle has the focus when + is pressed."""

    def click(self, panel: str, point: complex) -> None:
        """A panel's background is clicked."""

    def sketch(self, panel: str, points: np.ndarray) -> None:
        """A stroke is drawn on a panel's background."""

    def hover(self, panel: str, point: complex | None) -> None:
        """The pointer is over a panel, or has left it (None)."""

    def settle(self) -> None:
        """A gesture has ended, and the exact scene is about to be drawn."""

    # What a subclass uses

    @property
    def draft(self) -> bool:
        """Whether a handle or slider is on the move, so that speed matters more than accuracy."""
        return self._draft

    def memo(self, name: str, inputs: Any, compute: Callable[[], T]) -> T:
        """``compute()``, or its last result if the tuple of `inputs` is unchanged.

        Numbers and text are compared by value, and everything else by identity.
        """
        kept = self._memos.get(name)
        if kept is None or not same(kept[0], inputs):
            kept = self._memos[name] = inputs, compute()
        return kept[1]

    def refresh(self) -> None:
        """Repaint, after a change of state that is not in a trait."""
        if self._ready:
            with batch():
                _batches[0][self] = None

    def background(self, job: Callable[[Report], None] | None) -> None:
        """Run ``job(report)`` on a thread, in place of any earlier job. None just cancels.

        ``report(fraction=None, text="")`` repaints with a progress bar. It also holds the job
        still during a drag, and ends it with an exception once it has been replaced.
        """
        with _LOCK:
            self._job, self._progress = job, (None, "") if job else None
            if job and self._worker is None:
                self._worker = threading.Thread(target=self._work, daemon=True)
                self._worker.start()

    def wait(self) -> None:
        """Return when background work is done. Not for use within a gesture."""
        while (worker := self._worker) and not self.draft:
            worker.join(0.05)

    def _work(self) -> None:
        def report(fraction: float | None = None, text: str = "") -> None:
            while self.draft and self._job is job:
                time.sleep(0.05)
            with batch():
                if self._job is not job:
                    raise CancelledError
                self._progress = None if fraction is None else float(fraction), text
                self.refresh()

        while True:
            with _LOCK:
                job, problem = self._job, ""
                if job is None:
                    self._worker = None
                    return
            try:
                job(report)
            except Exception as error:
                problem = explain(error)
            with batch():
                if self._job is job:
                    self.background(None)
                    self.set_trait("problem", problem or self.problem)
                    self.refresh()

    # Gestures, from either renderer

    @contextmanager
    def gesture(self, *, draft: bool = False) -> Iterator[None]:
        """Treat the block as the user's gesture: errors go to `problem`, and it repaints once.

        A drag is any number of drafts, then one gesture that is not.
        """
        with batch():
            self._draft = draft
            self.set_trait("problem", "")
            self.refresh()
            with self._guard():
                try:
                    yield
                finally:
                    if not draft:
                        self.settle()

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.set_trait("problem", explain(error))

    def _receive(self, event: dict[str, Any], buffers: list[memoryview]) -> None:
        """Answer every event, whatever happens, or the browser would wait for it."""
        start, download = time.perf_counter(), None
        with _LOCK:
            self._answering = True  # the frame goes with the answer: each message costs a browser
            try:
                with _pools().limit(limits=1, user_api="blas"), batch(), self._guard():
                    download = self._dispatch(event, buffers)
            finally:
                self._answering = False
                reply, data = (self._clients and self._stream.next_frame()) or ({}, [])
                reply |= {"client": event.get("client"), "ack": event.get("id")}
                reply["cost"] = 1000 * (time.perf_counter() - start)
                if isinstance(download, Download):
                    reply["download"], data = download.name, [*data, download.data]
                self.send(reply, data)

    def _dispatch(self, event: dict[str, Any], buffers: list[memoryview]) -> Download | None:
        kind, stream = event["type"], self._stream
        if kind in ("hello", "bye") and self._draft:  # the page went away during a drag
            self._draft = False
            self.settle()
        if kind == "hello":
            self._clients.add(event["client"])
            stream.restart()
            self.refresh()
        elif kind == "bye":
            self._clients.discard(event["client"])
            if not self._clients:
                self._rest()
        elif kind == "resize":
            self.resolution = event["resolution"]
        elif kind == "chunk":
            stream.add_chunk(event["offset"], buffers[0])
        elif kind == "hover":
            stream.point(self, event)
            self.refresh()
        else:
            with self.gesture(draft=bool(event.get("draft"))):
                if kind == "control":
                    return stream.operate(self, event)
                stream.point(self, event)
        return None

    # Painting

    def _repaint(self) -> None:
        if not self.draft:
            with self._guard():
                self._announce()
        if self._clients:
            self._encode()
            if not self._answering and (frame := self._stream.next_frame()):
                self.send(*frame)
        if self._live:
            with self._guard():
                self._live.follow()

    def _rest(self) -> None:
        """Free what can be worked out again. A re-run cell's old widgets live on in ``Out``."""
        self._memos.clear()
        self._stream = Stream()

    def _announce(self) -> None:
        for name, old in list(self._observed.items()):
            new = self._observed[name] = getattr(self, name)
            if not same(old, new):
                change = {"name": name, "old": old, "new": new, "owner": self, "type": "change"}
                self.notify_change(traitlets.Bunch(change))

    def _encode(self) -> None:
        failure = ""
        try:
            self._stream.encode(self)
        except Exception as error:
            failure = explain(error)
        if failure or self.problem == self._failure:
            self.set_trait("problem", failure)
        self._failure = failure
        self._stream.annotate(self.problem, self._progress)

    def _whole_frame(self) -> list[Any] | None:
        with _LOCK:
            stream = self._stream
            return list(stream.frame(stream.layers)) if "hint" in stream.layout else None

    def figure(self, *, plain: bool = False) -> Figure:
        """A matplotlib figure of what the widget shows, to ``savefig`` as PNG, SVG or PDF.

        Under ``%matplotlib widget`` it is live: it follows the widget, and its handles drag.
        It is never a pyplot figure, so there is nothing to close. `plain` gives a still one for
        print, without the handles and the readout.
        """
        from .figure import figure_of

        with _LOCK:
            self.scene()  # which may start background work
        self.wait()
        with _LOCK:
            return figure_of(self, plain)

    # Fitting into ipywidgets

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.describe()})"

    def _repr_mimebundle_(self, **kwargs: Any) -> Any:
        from .figure import snapshot

        with batch():
            self._repaint() if self._clients else self._encode()
            self.send_state("_frame")
            _displayed.append(weakref.ref(self))
            old = _displayed.pop(0)() if len(_displayed) > _AWAITED else None
            if old and old is not self and not old._clients:
                old._rest()
            data, metadata = super()._repr_mimebundle_(**kwargs) or ({}, {})
            if self._stream.scene.panels:
                data["image/png"] = snapshot(self._stream.scene)
        return data, metadata

    def open(self) -> None:
        """Connect to the browser. This waits until the widget is first shown.

        ipywidgets holds on to every connected widget, so one that is only used from Python
        would never be freed.
        """
        if self._ready:
            super().open()

    @property
    def model_id(self) -> str:
        self.open()
        return super().model_id

    def close(self) -> None:
        """Disconnect from the browser, and stop all work."""
        self._ready, self._job, self._live = False, None, None
        self._clients.clear()
        self._memos.clear()
        if self.comm is not None:
            with suppress(AttributeError):  # at interpreter exit
                self.layout.close()
        super().close()

    def observe(self, handler: Any, names: Any = traitlets.All, type: Any = "change") -> None:
        super().observe(handler, names, type)
        wanted = [names] if isinstance(names, str) else names
        for name, trait in self.traits().items():
            if isinstance(trait, Derived) and (wanted is traitlets.All or name in wanted):
                self._observed.setdefault(name, getattr(self, name))

    def notify_change(self, change: Any) -> None:
        with batch():
            name = change["name"]
            if not name.startswith("_") and name not in ("comm", "layout", *self._observed):
                self.refresh()
            super().notify_change(change)

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("_"):
            return super().__setattr__(name, value)
        try:
            with batch():
                if self._ready and len(_batches) == 1:  # an assignment by the user
                    self.set_trait("problem", "")
                super().__setattr__(name, value.item() if isinstance(value, np.generic) else value)
        except traitlets.TraitError as error:
            raise SettingError(str(error)) from None
