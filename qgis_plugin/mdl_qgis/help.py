"""The page behind the Help button. It is made from the algorithm itself, so it needs no network."""

from __future__ import annotations

from html import escape
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingAlgorithm, QgsProcessingUtils

from .i18n import tr

_HEAD = """<!DOCTYPE html><meta charset="utf-8"><style>
body { font: 16px/1.5 system-ui, sans-serif; max-width: 62em; margin: 2em auto; padding: 0 1em }
th, td { text-align: left; vertical-align: top; padding: .3em 1em .3em 0; border-bottom: 1px solid #ddd }
</style>"""


def _table(heads: list[str], rows: list[list[str]]) -> str:
    lines = [("th", heads), *(("td", row) for row in rows)]
    cells = ("".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts) for tag, texts in lines)
    return "<table>" + "".join(f"<tr>{row}</tr>" for row in cells) + "</table>"


def _row(parameter: Any) -> list[str]:
    choices = f" ({', '.join(parameter.options())})" if hasattr(parameter, "options") else ""
    return [parameter.description(), parameter.name(), parameter.help() + choices]


def help_page(algorithm: QgsProcessingAlgorithm) -> str:
    """Write it, and give its address."""
    title, heads = escape(algorithm.displayName()), [tr("In the dialog"), tr("In a command or a model")]
    units = tr(
        "In a command, give at most one of KEEP, TOLERANCE and MAP_SCALE. A length takes a unit, as in 5m, 2km or "
        "30ft, and an area as in 5ha or 2km2. A plain number is in the layer's units, which in lon/lat are degrees."
    )
    paragraphs = [*algorithm.shortHelpString().splitlines(), *[units] * bool(algorithm.parameterDefinition("KEEP"))]
    page = [
        f"{_HEAD}<title>{title}</title><h1>{title}</h1><code>{escape(algorithm.id())}</code>",
        *(f"<p>{escape(text)}</p>" for text in paragraphs),
        f"<h2>{escape(tr('Parameters'))}</h2>",
        _table([*heads, tr("Meaning")], [_row(each) for each in algorithm.parameterDefinitions()]),
        f"<h2>{escape(tr('Results'))}</h2>",
        _table(heads, [[each.description(), each.name()] for each in algorithm.outputDefinitions()]),
    ]
    path = Path(QgsProcessingUtils.tempFolder(), f"mdl-{algorithm.name()}.html")
    path.write_text("\n".join(page), "utf-8")
    return path.as_uri()
