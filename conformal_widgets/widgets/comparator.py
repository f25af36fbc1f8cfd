"""The methods that the paper surveys, side by side with Szegő's."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import traitlets

from ..geometry.editable import EditableCurve
from ..io.drawing import Drawing
from ..maps.classical.compare import MethodComparison, Trial
from .base import Report, batch
from .colors import BLUE, GREEN, ORANGE, PINK
from .outline import OutlineWidget
from .scene import Axes, Choice, Layer, Lines, Panel, Points, Scene, Slider
from .traits import Derived

_METHODS = {
    "szego": ("Szegő", BLUE),
    "symm": ("Symm", ORANGE),
    "fornberg": ("Fornberg", GREEN),
    "schwarz-christoffel": ("Schwarz-Christoffel", PINK),
    "davis": ("Davis", "ink"),
}
_LONGEST = 12.0


class MethodComparator(OutlineWidget):
    """One outline, mapped to the disc by every method that applies to it.

    Charts show each method's boundary correspondence, and its error, condition number and time as
    the nodes increase. The methods run in the background once a drag ends, so none can hold it up.

    Parameters
    ----------
    boundary : Boundary, points, mask, path or another widget with an outline, optional
    nodes : int
        Roughly the most nodes that each method may use.

    Attributes
    ----------
    boundary, center
        Observe or assign them.
    elongation : float
        The outline's width over its height. Assigning it scales the handles' heights to match.
    comparison : MethodComparison or None
        The results for the present outline, or None until they are complete. See `wait`.

    Examples
    --------
    >>> from conformal_widgets import Boundary
    >>> w = MethodComparator(Boundary.ellipse(2, 1), nodes=128)
    >>> w.wait()
    >>> w.comparison
    MethodComparison(szego, symm, fornberg, davis)
    """

    nodes = traitlets.Int(512, min=32, max=4096)
    sample_photo = False

    def __init__(self, boundary: Any = None, **traits: Any) -> None:
        self._question: tuple[Any, ...] = ()  # the inputs that the background job is working on
        self._results: tuple[tuple[Any, ...], MethodComparison | None] = (), None
        self._finished: tuple[Any, ...] = ()
        self._refusal = ""
        super().__init__(boundary, **traits)

    @Derived
    def comparison(self) -> MethodComparison | None:
        """The finished results for the present outline."""
        self._ask()
        return self._results[1] if self._finished is self._question else None

    @Derived
    def elongation(self) -> float:
        """The outline's width over its height."""
        if self.boundary is None:
            return 1.0
        x0, x1, y0, y1 = self.boundary.bounds
        return (x1 - x0) / (y1 - y0)

    @elongation.setter
    def _stretch(self, value: float) -> None:
        if not 0.01 <= value <= 100:
            raise ValueError(f"elongation must be from 0.01 to 100, not {value!r}.")
        if self.boundary is None or self.outline_warning:
            raise ValueError("Finish the outline, so that it bounds a region, then stretch it.")
        outline, hole, _ = self._sheet.drawing
        level, factor = self.boundary.centroid.imag, self.elongation / value

        def squash(z: Any) -> Any:
            return z + 1j * (factor - 1) * (z.imag - level)

        def squashed(curve: EditableCurve) -> EditableCurve:
            if not curve.bulges:
                return EditableCurve.through(map(squash, curve.points), curve.corners)
            b = curve.boundary  # a squashed arc is no longer an arc
            t = np.linspace(b.corners, np.r_[b.corners[1:], 2 * np.pi], 5, endpoint=False).T.ravel()
            return EditableCurve.through(squash(b(t)), range(0, len(t), 5))

        drawing = Drawing(squashed(outline), hole and squashed(hole), squash(self.center))
        self._sheet.edit(drawing, self._draft)

    def wait(self) -> None:
        """Return when every method has finished with the present outline."""
        with batch():
            self._ask()
        super().wait()

    def _ask(self) -> None:
        """Start the methods on the present outline, unless they have it already or it is moving."""
        if self.draft or not self._ready:
            return
        b, center, nodes = self.boundary, self.center, self.nodes
        if self._question and self._question[0] is b and self._question[1:] == (center, nodes):
            return
        self._question = question = b, center, nodes
        self._refusal = ""

        def job(report: Report) -> None:
            report(0, "Finding a reference map")
            try:
                comparison = MethodComparison(b, center, nodes)
            except ValueError as error:
                report()
                self._refusal, self._results = str(error), (question, None)
                return
            shown = 0.0
            for share in comparison.run():
                if self.draft or self._question is not question or share > shown + 0.2:
                    report(shown := share, "Comparing")
                    self._results = question, comparison
            report(1)
            self._results, self._finished = (question, comparison), question

        self.background(job if b else None)
        if b is None:
            self._results = question, None

    def scene(self) -> Scene:
        self._ask()
        asked, comparison = self._results
        stale = self.draft or asked is not self._question
        count = sum(map(len, comparison.trials.values())) if comparison else 0
        charts, status = self.memo(
            "charts",
            (comparison, count, stale, self.nodes),
            lambda: (_charts(comparison, self.nodes, 0.3 if stale else 1), _summary(comparison)),
        )
        ratio = f"{self.elongation:.1f}"
        sizes = sorted({128, 256, 512, 1024, 2048, self.nodes})
        return Scene(
            [self.region_panel(), *charts],
            [
                *self.outline_controls(picture=False),
                Slider("elongation", "Width / height", 1.0, _LONGEST, 0.1, ratio, row=1),
                Choice("nodes", "Nodes", {n: f"up to {n} nodes" for n in sizes}, row=1),
            ],
            hint="Drag the outline or stretch it, and see which method breaks first. "
            "Double-click a point to make it a corner.",
            status=status,
            warning=self.outline_warning or self._refusal,
        )


def _charts(comparison: MethodComparison | None, nodes: int, opacity: float) -> list[Panel]:
    trials = {name: list(t) for name, t in comparison.trials.items() if t} if comparison else {}

    def chart(
        key: str, title: str, label: str, low: float, high: float, value: Callable[[Trial], float]
    ) -> Panel:
        layers: list[Layer] = []
        most = max(1.3 * nodes, 1100)
        for name, found in trials.items():
            z = np.array([complex(t.nodes, np.clip(value(t), low, high)) for t in found])
            z, color = z[np.isfinite(z)], _METHODS[name][1]
            layers += [
                Lines([z], color, width=2, opacity=opacity),
                Points(z, color, opacity=opacity),
            ]
            most = max(most, 1.3 * found[-1].nodes)
        axes = Axes("nodes", label, xlog=True, ylog=True)
        return Panel(key, (10, most, low, high), layers, title=title, axes=axes, row=1, aspect=1.55)

    # Methods that agree would hide one another, so each is drawn thinner than the one before.
    curves = [
        Lines(
            [comparison.arc_length + 1j * np.degrees(found[-1].theta)],
            _METHODS[name][1],
            width=1.5 + 2 * (len(trials) - 1 - k),
            opacity=opacity,
            label=_METHODS[name][0],
        )
        for k, (name, found) in enumerate(trials.items())
        if comparison
    ]
    return [
        Panel(
            "correspondence",
            (0, 1, 0, 360),
            curves,
            title="Boundary correspondence",
            axes=Axes("share of the way round the outline", "θ, degrees"),
            aspect=2.6,
        ),
        chart("error", "Error", "worst miss", 1e-14, 3, lambda t: t.error),
        chart("condition", "Conditioning", "condition number", 0.7, 1e5, lambda t: t.condition),
        chart("time", "Time", "milliseconds", 0.1, 1e4, lambda t: 1000 * t.seconds),
    ]


def _summary(comparison: MethodComparison | None) -> str:
    if comparison is None:
        return ""
    parts = []
    for name, found in comparison.trials.items():
        if found:
            parts.append(f"{_METHODS[name][0]}: {found[-1].error:.0e} on {found[-1].nodes} nodes")
        elif name in comparison.notes:
            parts.append(f"{_METHODS[name][0]} {comparison.notes[name]}")
    return " · ".join(parts)
