"""The matplotlib renderer: any scene as a figure, live and draggable under ipympl."""

from __future__ import annotations

import base64
import io
import sys
import textwrap
from collections import deque
from dataclasses import replace
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.path import Path
from matplotlib.patheffects import withStroke
from PIL import Image

from .base import SceneWidget, batch
from .colors import shade
from .scene import Handle, Layer, Lines, Panel, Picture, Points, Scene, Text
from .wire import digest

_PT = 0.72  # points to a screen pixel
_WIDTH, _TALLEST, _GAP, _LINE = 9.0, 4.2, 0.12, 0.17  # inches
_MARKERS = {"dot": "o", "ring": "o", "cross": "x", "round": "o", "square": "s", "diamond": "D"}
_BY_HAND: Any = "none"  # no layout engine, whatever rcParams say
_REACH = 12  # pixels within which a press takes a handle
_LIVE_LIMIT = 20  # ipywidgets never frees a canvas, so the oldest are closed
_live_figures: deque[LiveFigure] = deque()


def _color(color: str) -> str:
    return matplotlib.rcParams["text.color"] if color == "ink" else color


def _xy(points: Any) -> np.ndarray:
    return np.array(points, complex).reshape(-1, 1).view(float)


def _halo(layer: Lines | Points, width: float) -> list[Any]:
    stroke = withStroke(linewidth=(width + 1.6) * _PT, foreground="black", alpha=0.45)
    return [stroke] if layer.halo else []


def _clip_path(outlines: Any) -> Path:
    """Outlines as one path, with every one after the first wound against it, as a hole."""
    paths = []
    for index, z in enumerate(outlines):
        turns_left = np.sum(np.conj(z[:-1]) * z[1:]).imag > 0
        paths.append(Path(_xy(z if turns_left == (index == 0) else z[::-1])))
    return Path.make_compound_path(*paths)


def _markers(layer: Points) -> Line2D:
    x, y = _xy(layer.points).T
    width = 0 if layer.marker == "dot" else 2
    return Line2D(
        x,
        y,
        linestyle="none",
        color=_color(layer.color),
        marker=_MARKERS[layer.marker],
        markersize=2 * layer.radius * _PT,
        markeredgewidth=width * _PT,
        fillstyle="none" if layer.marker == "ring" else "full",
        alpha=layer.opacity,
        path_effects=_halo(layer, width),
    )


def _draw_layer(ax: Axes, layer: Layer) -> Artist:
    if isinstance(layer, Picture):
        image = AxesImage(ax, cmap="gray", origin="lower", extent=layer.extent)
        image.set_data(shade(layer))
        image.set(clim=(0, 255), alpha=None if layer.opacity == 1 else layer.opacity)
        ax.add_image(image)
        if len(layer.clip):
            image.set_clip_path(_clip_path(layer.clip), ax.transData)
            image.set_clip_box(ax.bbox)
        return image
    if isinstance(layer, Text):
        text = ax.text(
            layer.point.real, layer.point.imag, layer.text, ha="center", va="center", size=9
        )
        text.set(color=_color(layer.color), parse_math=False, clip_on=True)
        return text
    if isinstance(layer, Points):
        return ax.add_line(_markers(layer))
    colors = [layer.color] if isinstance(layer.color, str) else layer.color
    lines = LineCollection(
        [_xy(line) for line in layer.lines],
        colors=[_color(color) for color in colors],
        linewidths=layer.width * _PT,
        linestyles="--" if layer.dashed else "-",
        alpha=layer.opacity,
        path_effects=_halo(layer, layer.width),
    )
    return ax.add_collection(lines, autolim=False)


def _draw_handles(ax: Axes, handles: list[Handle]) -> list[Artist]:
    artists: list[Artist] = []
    for shape, color, text in dict.fromkeys((h.shape, h.color, h.text) for h in handles):
        xy = _xy([h.point for h in handles if (h.shape, h.color, h.text) == (shape, color, text)])
        line = Line2D(xy[:, 0], xy[:, 1], linestyle="none", marker=_MARKERS.get(shape, "P"))
        size = 10 if text else 8 if shape == "target" else 6 if len(xy) < 30 else 3.5
        line.set(markersize=size, mfc=_color(color), mec="#202124", mew=0.8, zorder=1000)
        artists.append(ax.add_line(line))
        style: dict[str, Any] = {"ha": "center", "va": "center_baseline", "parse_math": False}
        artists += [ax.text(x, y, text, size=7, zorder=1001, **style) for x, y in xy if text]
    return artists


def _legend_key(layer: Lines | Points) -> Line2D:
    if isinstance(layer, Points):
        return _markers(Points([], layer.color, marker=layer.marker))
    color = layer.color if isinstance(layer.color, str) else layer.color[0]
    return Line2D([], [], color=_color(color), linestyle="--" if layer.dashed else "-")


def _wrap(text: str, inches: float) -> str:
    return "\n".join(textwrap.fill(x, max(8, int(inches * 15))) for x in text.splitlines())


def _legend_rows(panel: Panel, inches: float) -> int:
    """The lines that a legend takes under a picture. A chart's lies inside it."""
    if panel.axes or not panel.legend:
        return 0
    return 1 if sum(len(x.label) + 5 for x in panel.legend) < 17 * inches else len(panel.legend)


def _window(panel: Panel) -> tuple[tuple[float, float], tuple[float, float]]:
    """The limits that fit a panel's bounds in its box."""
    x0, x1, y0, y1 = panel.bounds
    if panel.axes:
        return (x0, x1), (y0, y1)
    half = max((x1 - x0) / panel.aspect, y1 - y0) / 2
    x, y, up = (x0 + x1) / 2, (y0 + y1) / 2, -half if panel.y_down else half
    return (x - half * panel.aspect, x + half * panel.aspect), (y - up, y + up)


class SceneFigure(Figure):
    """A figure with one axes for each panel of a scene. It displays without pyplot."""

    def paint(self, scene: Scene) -> None:
        """Draw a scene, keeping the artists and the zoom of whatever has not changed."""
        plan = [(p.key, p.row, p.aspect, p.axes) for p in scene.panels]
        if plan != getattr(self, "_plan", None):
            self._plan = plan
            self._arrange(scene)
        self.scene = scene
        for ax, panel in zip(self._panel_axes, scene.panels, strict=True):
            self._paint_panel(ax, panel)
        self._status.set_text(_wrap(scene.warning or scene.status, self.get_figwidth()))

    def _arrange(self, scene: Scene) -> None:
        """Place the axes by hand: a layout engine would double the time to first paint."""
        self.clear()
        boxes, top, widest = {}, 0.0, 0.0
        for row in sorted({panel.row for panel in scene.panels}):
            panels = [panel for panel in scene.panels if panel.row == row]
            room = _WIDTH - _GAP * (len(panels) + 1)
            height = min(_TALLEST, room / sum(panel.aspect for panel in panels))
            width = sum(panel.aspect * height + _GAP for panel in panels) + _GAP
            left, below, widest = _GAP - width / 2, 0, max(widest, width)
            top += 0.32 if any(panel.title for panel in panels) else _GAP
            for panel in panels:
                side, foot = (0.62, 0.42) if panel.axes else (0, 0)
                span = panel.aspect * height
                boxes[panel.key] = left + side, top + height - foot, span - side, height - foot
                left += span + _GAP
                lines = len(_wrap(panel.caption, span - side).splitlines())
                below = max(below, lines + _legend_rows(panel, span))
            top += height + _LINE * below + 0.05
        top += _LINE * len(_wrap(scene.warning or scene.status, widest).splitlines()) + _GAP
        self.set_size_inches(widest, top)
        self._panel_axes: list[Axes] = []
        self._drawn: dict[str, tuple[Any, dict[Any, list[Artist]]]] = {}
        for panel in scene.panels:
            x, y, width, height = boxes[panel.key]
            ax = self.add_axes((0.5 + x / widest, 1 - y / top, width / widest, height / top))
            if panel.axes:
                ax.set_xscale("log" if panel.axes.xlog else "linear")
                ax.set_yscale("log" if panel.axes.ylog else "linear")
                ax.set_xlabel(panel.axes.xlabel, size=9, labelpad=2, parse_math=False)
                ax.set_ylabel(panel.axes.ylabel, size=9, labelpad=2, parse_math=False)
                ax.minorticks_off()
                ax.tick_params(labelsize=8)
                ax.grid(alpha=0.25)
            else:
                ax.set_axis_off()
                ax.set_aspect("equal")
            ax.set_autoscale_on(False)
            self._panel_axes.append(ax)
        self._status = self.text(0.5, 0.06 / top, "", ha="center", va="bottom", size=8.5)
        self._status.set_parse_math(False)

    def _paint_panel(self, ax: Axes, panel: Panel) -> None:
        window, old = self._drawn.get(panel.key, (None, {}))
        if window != _window(panel):
            window = _window(panel)
            ax.set(xlim=window[0], ylim=window[1])
        new: dict[Any, list[Artist]] = {}
        for order, layer in enumerate(panel.layers):
            name = digest(layer)
            new[name] = new.get(name) or old.pop(name, None) or [_draw_layer(ax, layer)]
            new[name][0].set_zorder(2 + order / 1000)
        for artists in old.values():
            for artist in artists:
                artist.remove()
        inches = ax.get_position().width * self.get_figwidth()
        rows = _legend_rows(panel, inches)
        caption = ax.annotate(
            _wrap(panel.caption, inches),
            (0.5, 0),
            (0, -33 if panel.axes else -4 - 72 * _LINE * rows),
            xycoords="axes fraction",
            textcoords="offset points",
        )
        caption.set(ha="center", va="top", size=8.5, parse_math=False)
        new["extras"] = [caption, *_draw_handles(ax, list(panel.handles))]
        if panel.legend:
            keys, labels = map(_legend_key, panel.legend), [x.label for x in panel.legend]
            style: dict[str, Any] = {"fontsize": 7.5, "handlelength": 1.4, "handletextpad": 0.4}
            if rows:
                style |= {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "frameon": False}
                style |= {"ncols": len(labels) // rows, "columnspacing": 0.8, "borderpad": 0}
            legend = ax.legend(list(keys), labels, **style)
            for text in legend.get_texts():
                text.set_parse_math(False)
            new["extras"].append(legend)
        ax.set_title(panel.title, size=9.5, y=1, pad=5, parse_math=False)
        self._drawn[panel.key] = window, new

    def _repr_png_(self) -> bytes:
        file = io.BytesIO()
        self.savefig(file, format="png")
        return file.getvalue()


class LiveFigure(SceneFigure):
    """A figure on an ipympl canvas, which follows a widget and passes gestures to it."""

    def attach(self, widget: SceneWidget) -> None:
        """Start following `widget`."""
        from ipympl.backend_nbagg import Canvas, FigureManager

        canvas = Canvas(self)
        FigureManager(canvas, 0)
        canvas.header_visible = False
        self._widget, self._behind = widget, False
        self._press: tuple[Panel, Axes, Handle | None, list[complex]] | None = None
        canvas.mpl_connect("button_press_event", self._on_press)
        canvas.mpl_connect("motion_notify_event", self._on_motion)
        canvas.mpl_connect("button_release_event", self._on_release)
        _live_figures.append(self)
        if len(_live_figures) > _LIVE_LIMIT:
            _live_figures.popleft().detach()

    def detach(self) -> None:
        """Stop following the widget, and free the canvas."""
        self._widget._live = None
        canvas: Any = self.canvas
        for part in (canvas.toolbar.layout, canvas.toolbar, canvas.layout, canvas):
            part.close()

    def follow(self) -> None:
        """Catch up with the widget. Drafts wait for the canvas to draw, which paces a drag."""
        self._behind = self._widget.draft
        if not self._behind:
            self.paint(self._widget.scene())
        self.canvas.draw_idle()

    def draw(self, renderer: Any) -> None:
        if self._behind:
            self._behind = False
            with batch(), self._widget._guard():
                self.paint(self._widget.scene())
        super().draw(renderer)

    def _repr_mimebundle_(self, **kwargs: Any) -> Any:
        canvas: Any = self.canvas
        return canvas._repr_mimebundle_(**kwargs)

    def _on_press(self, event: Any) -> None:
        if event.inaxes not in self._panel_axes or self.canvas.widgetlock.locked():
            return
        ax, handle = event.inaxes, None
        panel = self.scene.panels[self._panel_axes.index(ax)]
        if panel.handles:
            places = ax.transData.transform(_xy([h.point for h in panel.handles]))
            gaps = np.hypot(*(places - (event.x, event.y)).T)
            if gaps.min() <= _REACH * self.canvas.device_pixel_ratio:
                handle = panel.handles[gaps.argmin()]
        if handle and (event.button == 3 or event.dblclick):
            with self._widget.gesture():
                (self._widget.toggle if event.dblclick else self._widget.delete)(handle.key)
        elif event.button == 1:
            self._press = panel, ax, handle, [complex(event.x, event.y)]

    def _on_motion(self, event: Any) -> None:
        if self._press:
            _, ax, handle, trail = self._press
            trail.append(complex(event.x, event.y))
            if handle:
                with self._widget.gesture(draft=True):
                    self._widget.move(handle.key, complex(_to_data(ax, trail[-1:])[0]))

    def _on_release(self, event: Any) -> None:
        if not self._press:
            return
        (panel, ax, handle, trail), self._press = self._press, None
        trail.append(complex(event.x, event.y))
        points, travel = _to_data(ax, trail), np.abs(np.diff(trail)).sum()
        with self._widget.gesture():
            if handle and travel:
                self._widget.move(handle.key, complex(points[-1]))
            elif not handle and travel > _REACH and "sketch" in panel.gestures:
                self._widget.sketch(panel.key, points)
            elif not handle and "click" in panel.gestures:
                self._widget.click(panel.key, complex(points[0]))


def _to_data(ax: Axes, pixels: list[complex]) -> np.ndarray:
    x, y = ax.transData.inverted().transform(_xy(pixels)).T
    return x + 1j * y


def _still(scene: Scene, dpi: float = 100) -> SceneFigure:
    figure = SceneFigure(dpi=dpi, layout=_BY_HAND)
    FigureCanvasAgg(figure)
    figure.paint(scene)
    return figure


def figure_of(widget: SceneWidget, plain: bool) -> Figure:
    """A new still figure of a widget, or its one live figure if the backend is ipympl."""
    if plain:
        return _still(Scene([replace(panel, handles=()) for panel in widget.scene().panels]))
    backend = matplotlib.get_backend().lower() if "ipympl" in sys.modules else ""
    if backend != "widget" and "ipympl" not in backend:
        return _still(widget.scene())
    if widget._live is None:
        figure = LiveFigure(dpi=100, layout=_BY_HAND)
        figure.paint(widget.scene())
        figure.attach(widget)
        widget._live = figure
    return widget._live


def snapshot(scene: Scene) -> str:
    """A small PNG of a scene in base 64, for a saved notebook to show."""
    canvas: Any = _still(scene, dpi=90).canvas
    canvas.draw()
    image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    file = io.BytesIO()
    palette = image.resize((200, 120), Image.Resampling.NEAREST).quantize(244, kmeans=1)
    colors = (palette.getpalette() or [])[: 3 * 244]
    palette.putpalette(colors + [round(v) for v in np.linspace(0, 255, 12) for _ in "rgb"])
    image.quantize(palette=palette, dither=Image.Dither.NONE).save(file, "PNG")
    return base64.b64encode(file.getvalue()).decode()
