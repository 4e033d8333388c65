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
    resolutions = ", ".join(map(summary.length, summary.resolutions))
    feedback.pushInfo(tr("Resolution found: {}").format(resolutions or tr("no raster grid")))
    feedback.pushInfo(tr("Largest deviation: {}").format(summary.length(summary.max_deviation)))
    for warning in warnings:
        feedback.pushWarning(warning)
    if summary.healed:
        joined = tr("Vertices joined to another copy of their border: {:,}, across at most {}")
        feedback.pushInfo(joined.format(summary.healed, summary.length(summary.widest_healed)))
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
