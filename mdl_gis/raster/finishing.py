"""Simplify a raster's polygons: all at once, or strip by strip where they have too many vertices for that."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..engine.pipeline import simplify_wkb
from ..figures.figures import Figures
from ..figures.summary import Summary
from ..geometry.wkb import Wkb
from ..options import PER_FEATURE, Options
from ..runtime.workers import Workers
from .classes import ClassArea, Grid, pixel_areas, sieve_hint
from .outlines import Ranks, outlines
from .polygons import VALUE, Traced
from .strips import Sewing, gaps_along, seams_of


class Finished(NamedTuple):
    #: The polygons, in runs of rows so that they can be handed on and freed one by one. Then the rank of each.
    parts: list[Wkb]
    rank: np.ndarray
    classes: list[ClassArea]
    hint: str | None
    #: Of each strip, if they were asked for.
    summaries: list[Summary]
    warnings: list[str]

    @property
    def summary(self) -> Summary:
        if len(self.summaries) == 1:
            return self.summaries[0]
        return replace(Summary.of_parts(self.summaries), features=len(self.rank))


def seams_for(traced: Traced, given: Mapping[str, Any]) -> list[float]:
    """None where an option speaks of whole features or of all together, or could move a point of a seam."""
    if not isinstance(traced.source, Ranks) or any(np.ndim(given.get(name, 0)) for name in PER_FEATURE):
        return []
    options = Options.parse({name: given.get(name) for name in ("crs", "keep", "max_vertices", "precision", "snap")})
    if (options.keep or 0) > 1 or options.max_vertices or options.precision or (options.snap and options.snap.value):
        return []
    return seams_of(traced.source)


def _strips(traced: Traced, seams: list[float], workers: Workers) -> Iterator[tuple[Wkb, np.ndarray, Grid, list]]:
    """Each strip's polygons and their ranks, its grid, and its seams."""
    ranks = traced.source
    if not isinstance(ranks, Ranks):
        yield *ranks, traced.grid, []
        return
    rows, columns = ranks.pixels.shape
    for top, bottom in zip([0, *seams], [*seams, rows]):
        grid = Grid.of(ranks.transform, (bottom, columns), top)
        yield *outlines(ranks, top, bottom, workers), grid, [row for row in (top, bottom) if row in seams]


def finished(traced: Traced, given: Mapping[str, Any], summarize: bool) -> Finished:
    """`given` is all the options."""
    seams, parts, areas, summaries, warnings = seams_for(traced, given), [], [], [], []
    totals = np.zeros((2, len(traced.values)))
    shared = Options.parse({name: given.get(name) for name in ("threads", "progress")})
    with Workers(shared.threads, shared.progress) as workers:
        sewing = Sewing(traced.source, workers) if isinstance(traced.source, Ranks) and seams else None
        for number, (wkb, rank, grid, own) in enumerate(_strips(traced, seams, workers)):
            progress = workers.part(number, len(seams) + 1)
            options = Options.parse({**given, "progress": progress}, {VALUE: traced.values[rank]}, rows=True)
            if sewing and len(gaps := gaps_along(sewing.ranks, own)):
                options = replace(
                    options, barriers=np.append(gaps, () if options.barriers is None else options.barriers)
                )
            outcome = simplify_wkb(wkb, options, grid.hints(traced.stairs))
            areas.append(pixel_areas(wkb, grid))
            after, left = pixel_areas(outcome.wkb, grid), rank[outcome.rows]
            totals += np.array([traced.by_class(areas[-1], rank), traced.by_class(after, left)])
            parts.append(sewing.whole_ones(outcome.wkb, left, own) if sewing else (outcome.wkb, left))
            summaries += [Figures(outcome).summary] if summarize else []
            warnings += outcome.solved.warnings
            del outcome
        parts += [sewing.sewn()] if sewing else []
    rank, hint = (
        np.concatenate([rank for _, rank in parts]),
        sieve_hint(np.concatenate(areas)) if traced.stairs else None,
    )
    return Finished([wkb for wkb, _ in parts], rank, traced.class_areas(*totals), hint, summaries, warnings)
