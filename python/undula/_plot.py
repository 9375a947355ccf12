"""Draws with Matplotlib the panels that the library computes for `undula plot`."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from undula import _core
from undula._arrays import AXES
from undula._field_data import FieldData
from undula._values import Number

_PANEL_INCHES = 3.6
#: Room beside and below a panel, for its labels and its colour bar.
_MARGIN_INCHES = (1.8, 0.9)


def plot(
    field: FieldData,
    view: str | None,
    log: bool,
    decades: float | None,
    zoom: float | None,
    at: Mapping[str, Number],
    figure: Figure | None,
) -> Figure:
    for key in at:
        if key not in AXES:
            raise TypeError(f"plot() got an unexpected keyword argument {key!r}")
    given = {"view": view, "log": log or decades is not None, "decades": decades, "zoom": zoom}
    choice = {key: value for key, value in given.items() if value is not None}
    choice |= {axis: _entry_text(entry) for axis, entry in at.items()}
    title, caption, columns, panels = _core.picture_of(
        field._native, field._name, field._quantity, choice
    )
    rows = math.ceil(len(panels) / columns)
    if figure is None:
        figure = _new_figure(rows, columns, max(panel["aspect"] for panel in panels))
    figure.suptitle("\n".join(filter(None, [title, caption])), parse_math=False)
    for number, panel in enumerate(panels):
        _draw_panel(figure.add_subplot(rows, columns, number + 1), panel)
    return figure


def _entry_text(entry: Number) -> str:
    return f"{float(entry)!r} m" if isinstance(entry, float | np.floating) else str(entry)


def _new_figure(rows: int, columns: int, aspect: float) -> Figure:
    # Only here, since pyplot chooses a back end and keeps its figures alive.
    from matplotlib import pyplot

    width = _PANEL_INCHES / min(max(aspect, 0.6), 1)
    size = columns * (width + _MARGIN_INCHES[0]), rows * (width * aspect + _MARGIN_INCHES[1]) + 0.5
    return pyplot.figure(figsize=size, layout="constrained")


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
