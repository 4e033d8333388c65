"""What a run did, as a line for people and as a record for scripts."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple

from ..figures.numbers import length_text, size_text
from ..figures.summary import LARGEST, MOST_CLASS_LINES, Summary

if TYPE_CHECKING:
    from ..figures.figures import Figures
    from ..raster.classes import ClassArea
    from ..web.sizing import Chosen
    from ..web.zooms import Level

_COUNTED = "features", "vertices_before", "vertices_after", "restored", "healed", "closed", "defects", "curves"
_REMOVED = "merged", "dropped", "filled"
_SUMMED = "length_before", "length_after", "climb_before", "climb_after"


def _finite(value: Any) -> Any:
    """JSON has no NaN."""
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _of_tracks(record: dict[str, Any]) -> list[str]:
    before, after, unit = record["length_before"], record["length_after"], record["unit"]
    if unit == "m":
        before, after, unit = before / 1000, after / 1000, "km"
    parts = [f"distance {before:,.2f} -> {after:,.2f} {unit}"]
    if record["climb_before"]:
        parts.append(f"climb {record['climb_before']:,.0f} -> {record['climb_after']:,.0f} m")
    return parts


class Group(NamedTuple):
    """Layers that were simplified with one topology."""

    names: list[str]
    #: How many features each has.
    sizes: list[int]
    #: Only a summary if the work was done in several runs.
    result: Figures | Summary
    #: For each layer, a column that may name its features, or None.
    titles: Sequence[Any] = ()

    @property
    def figures(self) -> Figures | None:
        return None if isinstance(self.result, Summary) else self.result

    @property
    def summary(self) -> Summary:
        return self.result if isinstance(self.result, Summary) else self.result.summary

    @property
    def brief(self) -> Summary:
        return self.result if isinstance(self.result, Summary) else self.result.brief

    def label(self, row: int) -> str:
        """A feature's name if it has one, and its row in its own layer, from 0."""
        layer = bisect_right(list(accumulate(self.sizes)), row)
        row, titles = row - sum(self.sizes[:layer]), self.titles[layer] if self.titles else None
        place, title = f"{self.names[layer]} {row}" if len(self.names) > 1 else f"row {row}", titles and titles[row]
        return f"{title} ({place})" if title and getattr(title, "is_valid", True) else place


@dataclass
class Totals:
    groups: list[Group] = field(default_factory=list)
    bytes_before: int = 0
    bytes_after: int = 0
    classes: list[ClassArea] = field(default_factory=list)
    hint: str | None = None
    #: Whether the source is GPS tracks, whose distance and climb are of interest.
    tracks: bool = False
    #: The layers that have no geometry.
    tables: list[str] = field(default_factory=list)
    #: What --max-size chose, and what each zoom of a set of tiles has.
    chosen: Chosen | None = None
    zooms: list[Level] = field(default_factory=list)
    #: All that is known of a partitioned dataset or of tiles.
    counts: dict[str, int] = field(default_factory=dict)

    def why_nothing(self) -> str | None:
        """Why the run had nothing to work on, if it had not."""
        from ..geometry.paths import POINT

        if self.zooms or any(group.figures is None for group in self.groups):
            return None
        layers = [group.figures.problem for group in self.groups if group.figures]
        kinds = [problem.layer.paths.kind[: problem.paths] for problem in layers]
        curved = [problem.layer.curved[problem.layer.paths.feature[: problem.paths]] for problem in layers]
        if any(((kind != POINT) & ~curves).any() for kind, curves in zip(kinds, curved)):
            return None
        if any(curves.any() for curves in curved):
            return "its lines and polygons all have true curves, which stay as they are"
        if any(map(len, kinds)):
            return "the source has only points"
        if any(problem.features for problem in layers):
            return "every geometry is missing or empty"
        if self.tables:
            return f"no geometry column was found in {', '.join(map(repr, self.tables))}"
        return "the source has no line or polygon, or the filter leaves none"

    def as_dict(self, bits: bool = True) -> dict[str, Any]:
        """Totals over all groups. Lengths are in `unit`, which is that of the group with most vertices."""
        summaries = (asdict(group.summary if bits else group.brief) for group in self.groups)
        groups = [
            {"layers": group.names, **{key: _finite(value) for key, value in summary.items()}}
            for group, summary in zip(self.groups, summaries)
        ]
        totals = {key: sum(group[key] for group in groups) for key in (*_COUNTED, *_REMOVED)}
        unit = max(groups, key=lambda group: group["vertices_before"])["unit"] if groups else None
        alike = [group for group in groups if group["unit"] == unit]
        if self.counts:
            return {
                **self.counts,
                "bytes_before": self.bytes_before,
                "bytes_after": self.bytes_after,
                "groups": [],
                **({"zooms": [level.figures() for level in self.zooms]} if self.zooms else {}),
            }
        return {
            **totals,
            "bytes_before": self.bytes_before,
            "bytes_after": self.bytes_after,
            "resolutions": [size for group in alike for size in group["resolutions"]],
            **{key: max((group[key] or 0.0 for group in alike), default=0.0) for key in LARGEST},
            **{key: sum(group[key] or 0.0 for group in alike) for key in _SUMMED},
            "unit": unit,
            "groups": groups,
            "classes": [row._asdict() for row in self.classes],
            "hint": self.hint,
            "chosen": self.chosen and self.chosen._asdict(),
        }

    def lines(self) -> list[str]:
        """A raster's classes, then the one line that every run ends with."""
        record = self.as_dict(bits=False)
        before, after, groups = record["vertices_before"], record["vertices_after"], record["groups"]
        parts = [f"{before:,} -> {after:,} vertices" + (f" ({after / before:.1%})" if before else "")]
        parts.append((f"{size_text(self.bytes_before)} -> " if self.bytes_before else "") + size_text(self.bytes_after))
        if before and groups:
            sizes = [length_text(size, group["unit"]) for group in groups for size in group["resolutions"][:1]]
            parts.append(f"resolution {' and '.join(dict.fromkeys(sizes))}" if sizes else "no pixel grid")
            largest: dict[str, float] = {}
            for group in groups:
                largest[group["unit"]] = max(largest.get(group["unit"], 0.0), group["max_deviation"] or 0.0)
            parts.append("largest deviation " + " and ".join(length_text(size, unit) for unit, size in largest.items()))
            parts.extend(_of_tracks(record) if self.tracks else [f"{record['defects']:,} defects held"])
        if record.get("healed"):
            widest = length_text(record["widest_healed"], record["unit"])
            parts.append(f"{record['healed']:,} border vertices joined across at most {widest}")
        for key, words in (("closed", "features lost a sliver to rounding"), ("curves", "curves untouched")):
            if record.get(key):
                parts.append(f"{record[key]:,} {words}")
        parts.extend(filter(None, (group.brief.removed() for group in self.groups)))
        default = (
            self.groups
            and not self.chosen
            and all(group.figures and not group.figures.options.amount for group in self.groups)
        )
        if default and before == after and not self.why_nothing():
            parts.append("no noise to remove (--keep or --tolerance removes detail)")
        rows = list(map(str, self.classes)) or [
            ": ".join(row) for group in self.groups for row in group.brief.class_rows()
        ]
        if len(rows) > MOST_CLASS_LINES:
            rows[MOST_CLASS_LINES:] = [f"and {len(rows) - MOST_CLASS_LINES:,} more classes, which --json lists"]
        return [*rows, *self.remarks(), ", ".join(parts)]

    def remarks(self) -> list[str]:
        chosen, hint = f"to fit, it has {self.chosen}" * bool(self.chosen), f"{self.hint} (--sieve)" * bool(self.hint)
        return [*map(str, self.zooms), *filter(None, [chosen, hint])]
