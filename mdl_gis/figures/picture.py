"""The picture of one run: where the largest change is, how it looks, and why this many vertices."""

from __future__ import annotations

from importlib import import_module
from typing import Any

import numpy as np

from ..engine.outcome import Outcome
from ..errors import MdlError
from ..geometry.ground import scales

BEFORE, AFTER, MARK = "#a8adb4", "#0b5cad", "#d9480f"


def matplotlib_part(name: str) -> Any:
    try:
        return import_module(f"matplotlib.{name}")
    except ImportError as error:
        raise MdlError("pictures need Matplotlib, which the 'plot' extra installs") from error


def _strokes(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """X and Y rows of one polyline with a gap after each segment, which draws far faster than a collection."""
    return np.stack([start, end, np.full_like(start, np.nan)], axis=1).reshape(-1, 2).T


def _window(outcome: Outcome) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The corners of a square on the ground around the largest deviation, and the ground scale there."""
    measured = outcome.measured
    worst = measured.largest.argmax()
    centre = outcome.solution.xy[outcome.spans[worst]].mean(axis=0)
    scale = scales(outcome.problem.units.ground, centre[1:])[0]
    half = max(1.5 * measured.source_length[worst], 8 * np.median(measured.source_length)) / scale
    low, high = outcome.problem.network.arcs.xy.min(axis=0), outcome.problem.network.arcs.xy.max(axis=0)
    half *= min(1.0, 0.55 * ((high - low) / half).max())
    centre = np.clip(
        centre, np.minimum(low + 0.9 * half, (low + high) / 2), np.maximum(high - 0.9 * half, (low + high) / 2)
    )
    return centre - half, centre + half, scale


def _draw_maps(outcome: Outcome, whole: Any, close: Any) -> None:
    arcs, (low, high, scale) = outcome.problem.network.arcs, _window(outcome)
    edges = np.flatnonzero(~arcs.last[: outcome.spans[-1, 1]])
    after = outcome.solution.xy[outcome.spans[:, 0]], outcome.solution.xy[outcome.spans[:, 1]]
    whole.plot(*_strokes(*after), color=AFTER, linewidth=0.4)
    whole.fill([low[0], high[0], high[0], low[0]], [low[1], low[1], high[1], high[1]], fill=False, color=MARK, zorder=3)
    styles = (
        dict(color=BEFORE, linewidth=2.5, label="before"),
        dict(color=AFTER, marker=".", linewidth=1, label="after"),
    )
    for (start, end), style in zip([(arcs.xy[edges], arcs.xy[edges + 1]), after], styles):
        seen = ((np.maximum(start, end) >= low) & (np.minimum(start, end) <= high)).all(axis=1)
        close.plot(*_strokes(start[seen], end[seen]), **style)
    close.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    close.legend(loc="upper right", framealpha=0.95)
    for axes in (whole, close):
        axes.set_aspect(scale[1] / scale[0])


def _draw_curve(outcome: Outcome, axes: Any) -> None:
    curve, summary = outcome.curve(), outcome.summary
    # Far from the minimum the curve only climbs, and would flatten what there is to see.
    curve = curve[curve[:, 0] <= 1.5 * max(summary.vertices_after, curve[curve[:, 1].argmin(), 0])]
    axes.plot(*curve.T, color=BEFORE, marker=".")
    axes.plot(*curve[curve[:, 1].argmin()], "o", color=MARK, fillstyle="none", markersize=12, label="shortest")
    axes.plot(summary.vertices_after, summary.bits_after, "o", color=AFTER, label="this result, guarded")
    axes.legend()
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:,.0f}")
    axes.locator_params(nbins=5)


def draw(outcome: Outcome, figure: Any) -> Any:
    figure.set(size_inches=(13, 4.6), layout_engine="constrained")
    whole, close, curve = figure.subplots(1, 3)
    summary = outcome.summary
    whole.set(title=f"{summary.vertices_after:,} of {summary.vertices_before:,} vertices", xticks=[], yticks=[])
    # The unit's name comes from the CRS, and Matplotlib would read dollars in it as a formula.
    close.set_title(f"At the largest deviation, {summary.max_deviation:.3g} {summary.unit}", parse_math=False)
    close.set(xticks=[], yticks=[])
    curve.set(title=f"Description length, from {summary.bits_before:,.0f} bits", xlabel="vertices", ylabel="bits")
    if len(outcome.spans):
        _draw_maps(outcome, whole, close)
        _draw_curve(outcome, curve)
    return figure
