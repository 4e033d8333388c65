"""The explanation as one self-contained HTML page. All text from the user's file is escaped."""

from __future__ import annotations

import base64
import hashlib
import json
from collections.abc import Callable, Sequence
from html import escape
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .atlas import Atlas
from .colours import AFTER, BEFORE, MARK
from .figures import Figures
from .numbers import number_text, size_text
from .summary import Summary

#: How many of the features that moved most are listed.
_LISTED = 15
_PAGE = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>mdl-gis report</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'">
<style>{style}</style></head><body><h1>What mdl-gis did</h1>
{body}
<script>{script}</script></body></html>
"""
_MAP = f"""<div class="map"><div class="tools">
<button aria-label="Zoom in">+</button><button aria-label="Zoom out">&minus;</button><button>All</button>
<label style="border-color: {BEFORE}"><input type="checkbox" name="before" checked> Before</label>
<label style="border-color: {AFTER}"><input type="checkbox" name="after" checked> After</label><output></output></div>
<div class="frame"><canvas role="img" aria-label="The lines before and after" data-unit="{{unit}}"></canvas></div>
<script type="application/json">{{data}}</script></div>"""
_MEANINGS = {"exact": "kept as it was", "free": "straight, over noise", "lattice": "straight, over pixel steps"}


class Run(NamedTuple):
    """The whole command."""

    command: str
    bytes_before: int
    bytes_after: int
    #: What it chose or found, and what it warned of.
    remarks: Sequence[str]
    warnings: Sequence[str]


class Section(NamedTuple):
    """Layers that shared a topology."""

    title: str
    summary: Summary
    #: None if the work was done in several runs.
    figures: Figures | None
    #: Names the feature in a given row.
    label: Callable[[int], str]


def _table(heads: Sequence[str], rows: Sequence[Sequence[str]], first: str = "{}") -> str:
    """`first` wraps the first cell of each row."""
    lines = ["".join(f"<th>{escape(head)}</th>" for head in heads)]
    for name, *others in rows:
        lines.append("".join(f"<td>{cell}</td>" for cell in (first.format(escape(name)), *map(escape, others))))
    return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"


def _difference(before: int, after: int, less: str, more: str) -> str:
    share = after / max(before, 1) - 1
    return f"{abs(share):.{1 if share < -0.99 else 0}%} {more if share > 0 else less}"


def _overview(run: Run, sections: Sequence[Section]) -> str:
    summaries, answers = [section.summary for section in sections], []
    if run.bytes_before:
        sizes = f"{size_text(run.bytes_before)} → {size_text(run.bytes_after)}"
        answers.append((_difference(run.bytes_before, run.bytes_after, "smaller", "larger"), sizes))
    if before := sum(each.vertices_before for each in summaries):
        after, worst = sum(each.vertices_after for each in summaries), max(summaries, key=lambda x: x.max_deviation)
        answers.append((_difference(before, after, "fewer vertices", "more vertices"), f"{before:,} → {after:,}"))
        usual = f"{worst.length(worst.mean_deviation)} on average" + ", apart from what was removed" * bool(
            worst.removed()
        )
        answers.append((f"{worst.length(worst.max_deviation)} off at most", usual))
    changes = [f"{label}: {text}" for each in summaries for label, text in each.changes() if text]
    items = [f'<li class="warning">Warning: {escape(text)}</li>' for text in run.warnings]
    items += [f"<li>{escape(text)}</li>" for text in (*(changes or ["Nothing was joined or dropped."]), *run.remarks)]
    cards = "".join(f"<div><b>{escape(answer)}</b>{escape(detail)}</div>" for answer, detail in answers)
    return f'<code>{escape(run.command)}</code><div class="answers">{cards}</div><ul>{"".join(items)}</ul>'


def _map_and_list(figures: Figures, label: Callable[[int], str]) -> str:
    table, summary = figures.features, figures.summary
    worst = np.argsort(-table["max_deviation"], kind="stable")[:_LISTED]
    worst = worst[table["max_deviation"][worst] > 0].tolist()
    rows = [
        [
            label(row),
            summary.length(table["max_deviation"][row]),
            f"{table['vertices_before'][row]:,} → {table['vertices_after'][row]:,}",
            f"{round(table['area_change'][row], 3) + 0.0:+.1%}",
        ]
        for row in worst
    ]
    listed = (
        _table(["Moved most", "Off by", "Vertices", "Area"], rows, "<button>{}</button>") if rows else "Nothing moved."
    )
    data = Atlas(figures).data([figures.worst_spot(row) for row in worst])
    data["colours"] = {"before": BEFORE, "after": AFTER, "mark": MARK}
    drawn = _MAP.format(unit=escape(summary.unit), data=json.dumps(data))
    return f'<div class="beside">{drawn}<div class="worst">{listed}</div></div>'


def _models(figures: Figures) -> str:
    segments, rows = figures.segments, []
    for model in np.unique(segments["model"]).tolist():
        own = segments["model"] == model
        dropped, bits, scale = segments["dropped"][own].sum(), segments["bits"][own].sum(), segments["scale"][own]
        usual = figures.summary.length(np.median(scale))
        rows.append([_MEANINGS.get(model, model), f"{own.sum():,}", f"{dropped:,}", usual, f"{bits:,.0f}"])
    return _table(["Drawn as", "Segments", "Vertices dropped", "Usually off by", "Bits"], rows)


def _curve(figures: Figures) -> str:
    curve, summary = figures.curve(), figures.summary
    points = np.r_[curve, [(summary.vertices_after, summary.bits_after)]]
    low, high = points.min(axis=0), points.max(axis=0)
    *line, (x, y) = ((points - low) / np.maximum(high - low, 1) * (380, -170) + (85, 195)).round(1).tolist()
    path = " ".join(f"{a},{b}" for a, b in line)
    ends = [number_text(value) for value in (*low, *high)]
    return f"""<svg viewBox="0 0 520 235" width="520" role="img" aria-label="Bits against vertices">
<path d="M80 20V200H470" fill="none" stroke="#57606a"/>
<polyline points="{path}" fill="none" stroke="{BEFORE}" stroke-width="2"/>
<circle cx="{x}" cy="{y}" r="5" fill="{AFTER}"/><text x="{x + 8}" y="{y - 8}" fill="{AFTER}">this result</text>
<g text-anchor="end"><text x="74" y="199">{ends[1]}</text><text x="74" y="29">{ends[3]}</text>
<text x="74" y="114">bits</text></g><g text-anchor="middle"><text x="85" y="218">{ends[0]}</text>
<text x="465" y="218">{ends[2]}</text><text x="275" y="218">vertices</text></g></svg>"""


def _section(section: Section) -> str:
    title, summary, figures, label = section
    head, table = f"<h2>{escape(title)}</h2>", f"<h3>All figures</h3>{summary._repr_html_()}"
    if figures is None or not len(figures.starts):
        return f"<section>{head}{table}</section>"
    why = """<h3>Why this many vertices</h3><p>A line can be written down as some of its vertices, plus corrections that
give back the rest. Each vertex costs bits, and so does each correction. Unless you ask for an amount, mdl-gis keeps
the vertices for which the sum is least.</p>"""
    reasons = f'{why}<div class="beside">{_curve(figures)}{_models(figures)}</div>'
    return f"<section>{head}{_map_and_list(figures, label)}{table}{reasons}</section>"


def write_report(path: Path, run: Run, sections: Sequence[Section]) -> None:
    style, script = (Path(__file__).with_suffix(suffix).read_text("utf-8") for suffix in (".css", ".js"))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    body = "\n".join([_overview(run, sections), *map(_section, sections)])
    path.write_bytes(_PAGE.format(digest=digest, style=style, script=script, body=body).encode(errors="replace"))
