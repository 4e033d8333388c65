"""The figures of one run, and how they read in a terminal or a notebook."""

from __future__ import annotations

import html
import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from .numbers import areas_text, length_text, number_text

#: A label image has thousands.
MOST_CLASS_LINES = 50
#: The figures that do not add up over the parts of a layer.
_MEANS, LARGEST = ("mean_deviation", "area_change", "length_change"), ("max_deviation", "widest_healed")
_ALIKE = "resolutions", "unit", "classes", "metres"


@dataclass(frozen=True, repr=False)
class Summary:
    """Lengths are in `unit`: metres for lon/lat, else the CRS's own. Bits count a shared border once."""

    features: int
    vertices_before: int
    vertices_after: int
    bits_before: float
    model_bits: float
    noise_bits: float
    #: The pixel sizes that were found, commonest first.
    resolutions: tuple[float, ...]
    mean_deviation: float
    max_deviation: float
    unit: str
    #: Relative changes of the layer's total.
    area_change: float
    length_change: float
    #: Vertices that the search dropped and the topology, a bound or a ring's area needed.
    restored: int
    #: Of all lines and rings together.
    length_before: float
    length_after: float
    #: All that the lines with Z rise, in the unit of Z.
    climb_before: float
    climb_after: float
    #: Vertices that were joined to another copy of their border, and the widest gap or overlap that this closed.
    healed: int
    widest_healed: float
    #: Features in which rounding closed or removed something that was thinner than a cell.
    closed: int
    #: Polygon features whose border crosses a border, or whose ring touches itself or has no area.
    defects: int
    #: Features with true curves, which pass through untouched.
    curves: int
    #: Under `min_area`: parts that went to a neighbour, parts that had none and went, and holes that were filled.
    merged: int = 0
    dropped: int = 0
    filled: int = 0
    #: Under `classes`: each one's label, and its area before and after, in square `unit`s.
    classes: tuple[tuple[Any, float, float], ...] = ()
    #: Metres in one `unit`, or NaN.
    metres: float = math.nan

    @classmethod
    def of_parts(cls, parts: Sequence[Summary]) -> Summary:
        """Of the strips of one raster."""
        values = {field.name: [getattr(part, field.name) for part in parts] for field in fields(cls)}
        length = sum(values["length_before"]) or 1.0
        whole: dict[str, Any] = {name: sum(values[name]) for name in values.keys() - _ALIKE}
        whole |= {name: sum(map(math.prod, zip(values[name], values["length_before"]))) / length for name in _MEANS}
        return replace(parts[0], **whole | {name: max(values[name]) for name in LARGEST})

    def removed(self) -> str:
        """What `min_area` did, or nothing."""
        counts = (self.merged, "parts merged"), (self.dropped, "parts dropped"), (self.filled, "holes filled")
        return ", ".join(f"{count:,} small {words}" for count, words in counts if count)

    def class_rows(self) -> list[tuple[str, str]]:
        return [(f"Class {label}", self._areas(before, after)) for label, before, after in self.classes]

    def _areas(self, before: float, after: float) -> str:
        text = f"{number_text(before)} -> {number_text(after)} square {self.unit}"
        if not math.isnan(self.metres):
            text = areas_text(before * self.metres**2, after * self.metres**2)
        return text + (f" ({after / before - 1:+.2%})" if before else "")

    @property
    def bits_after(self) -> float:
        return self.model_bits + self.noise_bits

    def length(self, value: float) -> str:
        return length_text(value, self.unit)

    def changes(self) -> list[tuple[str, str]]:
        """Labels and texts for what happened besides simplifying. A text is empty if nothing did."""
        apart = self.length(self.widest_healed)
        return [
            ("Joined", f"{self.healed:,} vertices of near-matching borders, at most {apart} apart" * bool(self.healed)),
            ("Removed", self.removed()),
            ("Rounding", f"{self.closed:,} features lost something thinner than a cell" * bool(self.closed)),
            ("Input defects", f"{self.defects:,} features, left as they are" * bool(self.defects)),
            ("True curves", f"{self.curves:,} features, left as they are" * bool(self.curves)),
        ]

    def rows(self) -> list[tuple[str, str]]:
        """Labels and texts."""
        kept = f" ({self.vertices_after / self.vertices_before:.1%})" if self.vertices_before else ""
        parts = f"{self.model_bits:,.0f} model + {self.noise_bits:,.0f} noise"
        lengths = f"{self.length(self.length_before)} -> {self.length(self.length_after)}"
        rows = [
            ("Features", f"{self.features:,}"),
            ("Vertices", f"{self.vertices_before:,} -> {self.vertices_after:,}{kept}"),
            ("Deviation", f"mean {self.length(self.mean_deviation)}, largest {self.length(self.max_deviation)}"),
            ("Resolution", ", ".join(map(self.length, self.resolutions)) or "no raster grid"),
            ("Area", f"{round(self.area_change, 5) + 0.0:+.3%}"),
            ("Length", f"{round(self.length_change, 5) + 0.0:+.3%} ({lengths})"),
            ("Climb", f"{self.climb_before:,.0f} -> {self.climb_after:,.0f}" if self.climb_before else ""),
            *self.changes(),
            *self.class_rows()[:MOST_CLASS_LINES],
            ("Restored", f"{self.restored:,} vertices that the topology needed"),
            ("Bits", f"{self.bits_before:,.0f} -> {self.bits_after:,.0f} ({parts})"),
        ]
        return [(label, text) for label, text in rows if text]

    def __repr__(self) -> str:
        return "\n".join(f"{label:<14} {text}" for label, text in self.rows())

    def _repr_html_(self) -> str:
        cell = '<{0} style="text-align:left">{1}</{0}>'.format
        rows = (
            cell("th", html.escape(label)) + cell("td", html.escape(text.replace("->", "→")))
            for label, text in self.rows()
        )
        return "<table>" + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>"
