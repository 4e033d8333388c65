"""The picture of one run: where the largest change is, how it looks, and why this many vertices."""

from __future__ import annotations

from importlib import import_module
from typing import Any

import numpy as np

from ..errors import MdlError, OptionError
from .colours import AFTER, BEFORE, MARK, MODEL_COLOURS
from .figures import Figures
from .numbers import length_text


def matplotlib_part(name: str) -> Any:
    try:
        return import_module(f"matplotlib.{name}")
    except ImportError as error:
        raise MdlError("pictures need Matplotlib, which the 'plot' extra installs") from error


def _strokes(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """X and Y rows of one polyline with a gap after each segment, which draws far faster than a collection."""
    return np.stack([start, end, np.full_like(start, np.nan)], axis=1).reshape(-1, 2).T


def _draw_result(figures: Figures, axes: Any, seen: Any, **style: Any) -> None:
    """In the colours of its models. `seen` picks from the segments' starts and ends."""
    start, end = figures.solution.xy[figures.starts], figures.solution.xy[figures.starts + 1]
    names = np.where(np.isin(figures.segments["model"], list(MODEL_COLOURS)), figures.segments["model"], "after")
    shown = seen(start, end)
    for name in np.unique(names[shown]):
        own = shown & (names == name)
        axes.plot(*_strokes(start[own], end[own]), color=MODEL_COLOURS.get(name, AFTER), label=name, **style)


def _draw_layer(figures: Figures, axes: Any) -> None:
    spot = figures.worst_spot()
    _draw_result(figures, axes, lambda start, _: np.ones(len(start), bool), linewidth=0.4)
    axes.plot(*spot.before, "o", color=MARK, fillstyle="none", markersize=14, markeredgewidth=2)
    axes.set_aspect(spot.reach[0] / spot.reach[1])


def _draw_close(figures: Figures, axes: Any) -> None:
    spot, (offsets, xy) = figures.worst_spot(), figures.source
    low, high = spot.before - spot.reach, spot.before + spot.reach

    def seen(start: np.ndarray, end: np.ndarray) -> np.ndarray:
        return ((np.maximum(start, end) >= low) & (np.minimum(start, end) <= high)).all(axis=1)

    edges = np.setdiff1d(np.flatnonzero(seen(xy[:-1], xy[1:])), offsets - 1)
    axes.plot(*_strokes(xy[edges], xy[edges + 1]), color=BEFORE, linewidth=2.5, label="before")
    _draw_result(figures, axes, seen, marker=".", linewidth=1.2)
    axes.legend(loc="lower right", framealpha=0.95)
    axes.plot(*np.c_[spot.before, spot.after], color=MARK, linewidth=2.5, marker="o", markersize=4)
    text = length_text(figures.summary.max_deviation, figures.summary.unit)
    # The label stands on the side of the source, away from the segment.
    away = (spot.before - spot.after) / spot.reach
    place = 0.5 + 0.25 * away / (np.hypot(*away) or 1.0)
    style = {"ha": "center", "va": "center", "color": MARK, "weight": "bold", "parse_math": False}
    box, arrow = {"facecolor": "white", "edgecolor": MARK}, {"arrowstyle": "->", "color": MARK, "shrinkB": 4}
    axes.annotate(text, spot.before, place, textcoords="axes fraction", bbox=box, arrowprops=arrow, **style)
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect=spot.reach[0] / spot.reach[1])


def _draw_curve(figures: Figures, axes: Any) -> None:
    curve, summary = figures.curve(), figures.summary
    # Far from the minimum the curve only climbs, and would flatten what there is to see.
    curve = curve[curve[:, 0] <= 1.5 * max(summary.vertices_after, curve[curve[:, 1].argmin(), 0])]
    axes.plot(*curve.T, color=BEFORE, marker=".")
    axes.plot(*curve[curve[:, 1].argmin()], "o", color=MARK, fillstyle="none", markersize=12, label="shortest")
    axes.plot(summary.vertices_after, summary.bits_after, "o", color=AFTER, label="this result, guarded")
    axes.legend()
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:,.0f}")
    axes.locator_params(nbins=5)


def draw(figures: Figures, panels: Any) -> None:
    """The layer, the close-up and the curve, on as many axes as there are."""
    summary = figures.summary
    if not 1 <= len(panels) <= 3:
        raise OptionError(f"ax must be one, two or three axes, not {len(panels)}")
    titles = (
        f"{summary.vertices_after:,} of {summary.vertices_before:,} vertices",
        f"At the largest deviation, {length_text(summary.max_deviation, summary.unit)}",
        f"Description length, from {summary.bits_before:,.0f} bits",
    )
    for axes, title, draw_on in zip(panels, titles, (_draw_layer, _draw_close, _draw_curve)):
        # The unit's name comes from the CRS, and Matplotlib would read dollars in it as a formula.
        axes.set_title(title, parse_math=False)
        if draw_on is _draw_curve:
            axes.set(xlabel="vertices", ylabel="bits")
        else:
            axes.set(xticks=[], yticks=[])
        if len(figures.spans):
            draw_on(figures, axes)
