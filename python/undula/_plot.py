"""Draws with Matplotlib the panels that the library computes for `undula plot`."""

import io
import math
from collections.abc import Mapping, Sequence
from typing import Any, Final

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from undula import _core
from undula._arrays import AXES
from undula._core import InputError
from undula._field_data import FieldData
from undula._values import Number

_PANEL_INCHES = 3.6
#: Room beside and below a panel, for its labels and its colour bar.
_MARGIN_INCHES = (1.8, 0.9)
#: The plain constrained layout can push the labels of a panel with a fixed aspect off the figure.
_LAYOUT: Final = "compressed"


class Picture:
    """The panels of one view of a field."""

    def __init__(
        self,
        field: FieldData,
        view: str | None = None,
        log: bool = False,
        decades: float | None = None,
        zoom: float | None = None,
        at: Mapping[str, Number] | None = None,
    ) -> None:
        at = at or {}
        for key in at.keys() - AXES:
            raise TypeError(f"plot() got an unexpected keyword argument {key!r}")
        given = {"view": view, "log": log or decades is not None, "decades": decades, "zoom": zoom}
        choice = {key: value for key, value in given.items() if value is not None}
        choice |= {axis: _entry_text(entry) for axis, entry in at.items()}
        title, caption, self._columns, self._panels = _core.picture_of(
            field._native, field._name, field._quantity, choice
        )
        self._heading = "\n".join(filter(None, [title, caption]))
        self._rows = math.ceil(len(self._panels) / self._columns)

    def in_figure(self, figure: Figure | None) -> Figure:
        if figure is None:
            # Only here, since pyplot chooses a back end and keeps its figures alive.
            from matplotlib import pyplot

            figure = pyplot.figure(figsize=self._inches(), layout=_LAYOUT)
        figure.suptitle(self._heading, parse_math=False)
        for number, panel in enumerate(self._panels):
            _draw_panel(figure.add_subplot(self._rows, self._columns, number + 1), panel)
        return figure

    def in_axes(self, given: Axes | Sequence[Axes]) -> Figure:
        """Leaves the rest of their figure as it is."""
        all_axes = np.array(given, dtype=object).ravel()
        if len(all_axes) != len(self._panels):
            raise InputError(
                f"this view has {len(self._panels)} panels, and ax has {len(all_axes)}; give a "
                "list with Axes for each, or pick one entry as in polarization=0"
            )
        for axes, panel in zip(all_axes, self._panels, strict=True):
            _draw_panel(axes, panel | {"title": panel["title"] or self._heading})
        figure: Figure = all_axes[0].figure
        return figure

    def as_png(self) -> bytes:
        file = io.BytesIO()
        self.in_figure(Figure(self._inches(), layout=_LAYOUT)).savefig(file, format="png")
        return file.getvalue()

    def _inches(self) -> tuple[float, float]:
        aspect = max(panel["aspect"] for panel in self._panels)
        width = _PANEL_INCHES / min(max(aspect, 0.6), 1)
        height = self._rows * (width * aspect + _MARGIN_INCHES[1]) + 0.5
        return self._columns * (width + _MARGIN_INCHES[0]), height


def _entry_text(entry: Number) -> str:
    return f"{float(entry)!r} m" if isinstance(entry, float | np.floating) else str(entry)


def _label(axis: Axis, scale: Mapping[str, Any]) -> None:
    axis.set_ticks(scale["places"], scale["texts"], parse_math=False)
    axis.set_label_text(scale["label"], parse_math=False)


def _draw_panel(axes: Axes, panel: Mapping[str, Any]) -> None:
    x, y = panel["x"], panel["y"]
    if panel["image"] is not None:
        axes.imshow(panel["image"], origin="lower", extent=(*x["ends"], *y["ends"]), aspect="auto")
    keyed = []
    for label, color, across, up, has_dots in panel["curves"]:
        (line,) = axes.plot(across, up, color=np.divide(color, 255), marker="o" if has_dots else "")
        line.set(linewidth=1.0 if panel["image"] is not None else 1.5, markersize=3)
        if label:
            keyed.append((line, label))
    if keyed:
        # Curves over an image have light colours.
        dark = {} if panel["image"] is None else {"facecolor": "black", "labelcolor": "white"}
        for text in axes.legend(*zip(*keyed, strict=True), fontsize="small", **dark).get_texts():
            text.set_parse_math(False)
    _label(axes.xaxis, x)
    _label(axes.yaxis, y)
    axes.set(xlim=x["ends"], ylim=y["ends"], box_aspect=panel["aspect"])
    axes.set_title(panel["title"], parse_math=False)
    if panel["bar"] is not None:
        _draw_bar(axes.inset_axes((1.03, 0, 0.05 * min(panel["aspect"], 1), 1)), *panel["bar"])


def _draw_bar(axes: Axes, scale: Mapping[str, Any], colors: Any) -> None:
    axes.imshow(colors, origin="lower", extent=(0, 1, *scale["ends"]), aspect="auto")
    axes.set_xticks([])
    axes.yaxis.tick_right()
    axes.yaxis.set_label_position("right")
    _label(axes.yaxis, scale)
    axes.set_ylim(scale["ends"])
