"""The library's summary as an algorithm's outputs and log lines."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingFeedback, QgsProcessingOutputNumber, QgsProcessingOutputString

from mdl_gis.figures.summary import MOST_CLASS_LINES, Summary

from .i18n import tr


def summary_outputs() -> list[Any]:
    return [
        QgsProcessingOutputNumber("VERTICES_BEFORE", tr("Vertices before")),
        QgsProcessingOutputNumber("VERTICES_AFTER", tr("Vertices after")),
        QgsProcessingOutputNumber("RESOLUTION", tr("Resolution found")),
        QgsProcessingOutputNumber("LARGEST_DEVIATION", tr("Largest deviation")),
        QgsProcessingOutputString("UNIT", tr("Unit of the resolution and the deviation")),
    ]


def report(summary: Summary, warnings: list[str], feedback: QgsProcessingFeedback) -> dict[str, Any]:
    before, after = summary.vertices_before, summary.vertices_after
    kept = after / before if before else 0
    feedback.pushInfo(tr("Vertices: {:,} before, {:,} after ({:.0%})").format(before, after, kept))
    resolutions = ", ".join(f"{size:.4g} {summary.unit}" for size in summary.resolutions)
    feedback.pushInfo(tr("Resolution found: {}").format(resolutions or tr("no raster grid")))
    feedback.pushInfo(tr("Largest deviation: {:.4g} {}").format(summary.max_deviation, summary.unit))
    # The library warns of this too, but catching a warning is not safe beside QGIS's other threads.
    for warning in warnings:
        feedback.pushWarning(warning)
    if summary.healed:
        joined = tr("Vertices joined to another copy of their border: {:,}, across at most {:.3g} {}")
        feedback.pushInfo(joined.format(summary.healed, summary.widest_healed, summary.unit))
    if removed := summary.removed():
        feedback.pushInfo(tr("Under the least area: {}").format(removed))
    for row in summary.class_rows()[:MOST_CLASS_LINES]:
        feedback.pushInfo(": ".join(row))
    if summary.closed:
        feedback.pushWarning(tr("Features that lost a sliver to rounding: {:,}").format(summary.closed))
    if summary.defects:
        feedback.pushWarning(tr("Features with defects, which are left as they are: {:,}").format(summary.defects))
    if summary.curves:
        feedback.pushWarning(tr("Features with true curves, left as they are: {:,}").format(summary.curves))
    return {
        "VERTICES_BEFORE": int(before),
        "VERTICES_AFTER": int(after),
        "RESOLUTION": float(summary.resolutions[0]) if summary.resolutions else None,
        "LARGEST_DEVIATION": float(summary.max_deviation),
        "UNIT": summary.unit,
    }
