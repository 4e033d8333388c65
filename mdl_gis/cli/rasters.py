"""The way from a raster to a target."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyproj
import shapely

from ..engine.source import Hints
from ..files import formats, styles, writing
from ..files.layer import Layer
from ..files.reading import Contents, Selection, raster_name, select
from ..geometry.wkb import Wkb
from ..raster import classes, tracing
from ..raster.polygons import VALUE, Traced
from ..runtime.workers import Workers
from .conversions import simplify_and_write
from .simplifier import Simplifier
from .totals import Group, Totals


def _frame_after(grid: classes.Grid, traced: Layer, selection: Selection, crs: Any) -> Any:
    """The raster's outline, reprojected as its polygons were."""
    given = dict(zip(selection.arguments, selection.arguments[1:]))
    move = pyproj.Transformer.from_crs(given.get("-s_srs") or given.get("-a_srs") or traced.crs, crs, always_xy=True)
    dense = shapely.segmentize(grid.frame, grid.frame.length / 4000)
    return shapely.transform(dense, lambda xy: np.column_stack(move.transform(*xy.T)))


def _in_strips(traced: Traced, crs: Any, selection: Selection, name: str, simplifier: Simplifier) -> Layer | None:
    """The finished layer, if the raster is one for strips. A filter then comes last."""
    from ..raster.finishing import finished, seams_for

    given = simplifier.options_for(crs, {VALUE: traced.values})
    if not seams_for(traced, given):
        return None
    result = finished(traced, given, summarize=True)
    wkb, totals = Wkb.concat(result.parts), simplifier.totals
    result.parts.clear()
    totals.groups.append(Group([raster_name(name)], [len(wkb)], result.summary))
    totals.classes, totals.hint = [] if selection.filters else result.classes, result.hint
    return replace(select(_raster_layer(traced, name, wkb, result.rank), selection, name), takes_part=False)


def _raster_layer(traced: Traced, name: str, wkb: Wkb, rank: np.ndarray) -> Layer:
    columns = traced.columns(rank).items()
    fields = pa.table({key: column if key == VALUE else pa.array(column, pa.string()) for key, column in columns})
    return Layer(raster_name(name), fields, wkb, traced.given["crs"] and pyproj.CRS(traced.given["crs"]))


def _note_classes(traced: Traced, before: np.ndarray, start: np.ndarray, rank: np.ndarray, totals: Totals) -> None:
    """`before` and `start` are each polygon's area as it was traced, and in the target's CRS."""
    if len(start) == len(before) and totals.groups and totals.groups[0].figures:
        outcome = totals.groups[0].figures.outcome
        after = classes.pixel_areas(outcome.wkb, traced.grid) * (before / start.clip(1e-300))[outcome.rows]
        totals.classes = traced.class_areas(traced.by_class(before, rank), traced.by_class(after, rank[outcome.rows]))
        totals.hint = classes.sieve_hint(before) if traced.stairs and not totals.zooms and not totals.chosen else None


def _write(traced: Traced, layer: Layer, name: str, simplifier: Simplifier, hints: Hints | None) -> list[Path]:
    """Without `hints`, the layer is finished. Patches merge further from zoom to zoom, or to fit a size."""
    target, merging = simplifier.target, {"classes": VALUE} if VALUE in layer.fields.column_names else {}
    if target.driver in formats.TILES:
        simplifier.layers([layer], None, hints)
        simplifier.given = {key: simplifier.given.get(key) for key in ("threads", "progress")} | merging
    elif target.max_size and hints:
        simplifier.given = {**simplifier.given, "min_area": None, "keep_features": False} | merging
        hints = hints._replace(sieved=False)
    style = traced.legend.style(VALUE, traced.values) if target.driver == formats.GEOPACKAGE and merging else None
    saved = styles.table_of(layer, style) if style else None
    return simplify_and_write(Contents([layer], saved), name, simplifier, None, hints)


def raster_to_layers(
    name: str, selection: Selection, settings: Mapping[str, Any], simplifier: Simplifier
) -> list[Path]:
    traced, target = tracing.trace(name, simplifier.given, **settings), simplifier.target
    chosen = select(_raster_layer(traced, name, Wkb.from_list([]), np.empty(0, int)), selection, name)
    crs = writing.prepare(chosen, target).crs
    moved = "-t_srs" in selection.arguments or (crs != chosen.crs and crs == "EPSG:4326")
    simplifier.given, simplifier.rows = {**traced.given, "crs": crs}, True
    layer = None if moved or target.is_web_document else _in_strips(traced, crs, selection, name, simplifier)
    if layer is not None:
        return _write(traced, layer, name, simplifier, None)

    wkb, rank = traced.polygons(Workers(1))
    whole, grid = _raster_layer(traced, name, wkb, rank), traced.grid
    layer = writing.prepare(select(whole, selection, name), target)
    before, start = (classes.pixel_areas(each or Wkb.from_list([]), grid) for each in (wkb, layer.wkb))
    if moved:  # The polygons are off the raster's grid, and the engine finds where it went.
        outline = _frame_after(grid, whole, selection, crs)
        simplifier.given = {**traced.scaled(outline.area / grid.frame.area), "crs": crs}
        grid = classes.Grid(None, outline)
    written = _write(traced, layer, name, simplifier, grid.hints(traced.stairs))
    _note_classes(traced, before, start, rank, simplifier.totals)
    return written
