"""The explanation as one self-contained HTML page. All text from the user's file is escaped."""

from __future__ import annotations

import base64
import io
from collections.abc import Callable, Sequence
from html import escape
from pathlib import Path

import numpy as np

from .figures import Figures
from .picture import draw, matplotlib_part
from .summary import Summary

#: Names the feature in a given row, as by its layer and attributes.
Labels = Callable[[int], str]

_LISTED = 10
_HEAD = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>mdl-gis report</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2128; max-width: 1150px; margin: 2em auto; padding: 0 1em }
table { border-collapse: collapse; margin: 1em 0 }
th, td { padding: .2em 1.4em .2em 0; border-bottom: 1px solid #e3e6ea; text-align: right; overflow-wrap: anywhere }
th:first-child, td:first-child { text-align: left }
img { max-width: 100% }
</style></head><body><h1>What mdl-gis did</h1>
"""


def _table(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [("th", heads), *(("td", row) for row in rows)]
    cells = ("".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts) for tag, texts in lines)
    return "<table>" + "".join(f"<tr>{row}</tr>" for row in cells) + "</table>"


def _picture(figures: Figures) -> str:
    png = io.BytesIO()
    draw(figures, matplotlib_part("figure").Figure()).savefig(png, format="png", dpi=110, metadata={"Software": None})
    source = "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
    return f'<img alt="The result, a close-up of before and after, and bits against vertices" src="{source}">'


def _models(figures: Figures) -> str:
    segments, unit, rows = figures.segments, figures.summary.unit, []
    for model in np.unique(segments["model"]):
        own = segments["model"] == model
        dropped, bits, scale = segments["dropped"][own].sum(), segments["bits"][own].sum(), segments["scale"][own]
        rows.append([str(model), f"{own.sum():,}", f"{dropped:,}", f"{np.median(scale):.3g}", f"{bits:,.0f}"])
    return _table(["Model", "Segments", "Vertices dropped", f"Median scale ({unit})", "Bits"], rows)


def _most_changed(figures: Figures, label: Labels) -> str:
    table, unit = figures.features, figures.summary.unit
    rows = [
        [
            label(row),
            f"{table['vertices_before'][row]:,} → {table['vertices_after'][row]:,}",
            f"{table['max_deviation'][row]:.4g}",
            f"{table['area_change'][row]:+.2%}",
            f"{table['length_change'][row]:+.2%}",
        ]
        for row in np.argsort(-table["max_deviation"], kind="stable")[:_LISTED].tolist()
    ]
    return _table(["Feature", "Vertices", f"Largest deviation ({unit})", "Area", "Length"], rows)


def _details(figures: Figures, label: Labels) -> str:
    tables = f"<h3>Models that won</h3>{_models(figures)}<h3>Features that moved most</h3>"
    return _picture(figures) + tables + _most_changed(figures, label)


def write_report(path: str | Path, runs: Sequence[tuple[str, Summary, Figures | None, Labels]]) -> None:
    """Write a section for each run, under its title."""
    sections = [
        f"<h2>{escape(title)}</h2>{summary._repr_html_()}{_details(figures, label) if figures else ''}"
        for title, summary, figures, label in runs
    ]
    Path(path).write_text(_HEAD + "\n".join(sections) + "\n</body></html>\n", encoding="utf-8")
