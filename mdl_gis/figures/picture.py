"""The picture of one run: where the largest change is, how it looks, and why this many vertices."""

from __future__ import annotations

from importlib import import_module
from typing import Any

import numpy as np

from ..errors import MdlError
from ..geometry.ground import scales
from .colours import AFTER, BEFORE, MARK, MODEL_COLOURS
from .figures import Figures


def matplotlib_part(name: str) -> Any:
    try:
        return import_module(f"matplotlib.{name}")
    except ImportError as error:
        raise MdlError("pictures need Matplotlib, which the 'plot' extra installs") from error


def _strokes(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """X and Y rows of one polyline with a gap after each segment, which draws far faster than a collection."""
    return np.stack([start, end, np.full_like(start, np.nan)], axis=1).reshape(-1, 2).T


def _window(figures: Figures) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The corners of a square on the ground around the largest deviation, and the ground scale there."""
    measured = figures.measured
    worst = measured.largest.argmax()
    centre = figures.solution.xy[figures.starts[worst] :][:2].mean(axis=0)
    scale = scales(figures.problem.units.ground, centre[1:])[0]
    half = max(1.5 * measured.source_length[worst], 8 * np.median(measured.source_length)) / scale
    low, high = figures.problem.network.arcs.xy.min(axis=0), figures.problem.network.arcs.xy.max(axis=0)
    half *= min(1.0, 0.55 * ((high - low) / half).max())
    centre = np.clip(
        centre, np.minimum(low + 0.9 * half, (low + high) / 2), np.maximum(high - 0.9 * half, (low + high) / 2)
    )
    return centre - half, centre + half, scale


def _draw_maps(figures: Figures, whole: Any, close: Any) -> None:
    arcs, (low, high, scale) = figures.problem.network.arcs, _window(figures)
    edges = np.flatnonzero(~arcs.last[: figures.spans[-1, 1]])
    after = figures.solution.xy[figures.starts], figures.solution.xy[figures.starts + 1]
    whole.fill([low[0], high[0], high[0], low[0]], [low[1], low[1], high[1], high[1]], fill=False, color=MARK, zorder=3)

    def draw_close(start: np.ndarray, end: np.ndarray, **style: Any) -> None:
        seen = ((np.maximum(start, end) >= low) & (np.minimum(start, end) <= high)).all(axis=1)
        close.plot(*_strokes(start[seen], end[seen]), **style)

    draw_close(arcs.xy[edges], arcs.xy[edges + 1], color=BEFORE, linewidth=2.5, label="before")
    names = np.where(np.isin(figures.segments["model"], list(MODEL_COLOURS)), figures.segments["model"], "after")
    for name in np.unique(names):
        (start, end), colour = (ends[names == name] for ends in after), MODEL_COLOURS.get(name, AFTER)
        whole.plot(*_strokes(start, end), color=colour, linewidth=0.4)
        draw_close(start, end, color=colour, marker=".", linewidth=1, label=name)
    close.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    close.legend(loc="upper right", framealpha=0.95)
    for axes in (whole, close):
        axes.set_aspect(scale[1] / scale[0])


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


def draw(figures: Figures, figure: Any) -> Any:
    figure.set(size_inches=(13, 4.6), layout_engine="constrained")
    whole, close, curve = figure.subplots(1, 3)
    summary = figures.summary
    whole.set(title=f"{summary.vertices_after:,} of {summary.vertices_before:,} vertices", xticks=[], yticks=[])
    # The unit's name comes from the CRS, and Matplotlib would read dollars in it as a formula.
    close.set_title(f"At the largest deviation, {summary.max_deviation:.3g} {summary.unit}", parse_math=False)
    close.set(xticks=[], yticks=[])
    curve.set(title=f"Description length, from {summary.bits_before:,.0f} bits", xlabel="vertices", ylabel="bits")
    if len(figures.spans):
        _draw_maps(figures, whole, close)
        _draw_curve(figures, curve)
    return figure
