"""The ways from a source to a target: layers, a raster, and the formats that are edited as they stand."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyproj
import shapely

from ..errors import MdlError, OptionError
from ..files import formats, geojson, gpx, kml, styles, writing
from ..files.layer import Layer
from ..files.reading import Contents, Selection, locate, raster_name, read_source, select
from ..files.target import Target
from ..geometry.mappings import features_to_wkb, property_columns
from ..geometry.point_values import with_points_followed
from ..geometry.wkb import Wkb
from ..raster import classes, tracing
from ..raster.polygons import VALUE, Traced
from ..runtime.workers import Workers
from .simplifier import Simplifier
from .totals import Group

_LON_LAT = pyproj.CRS("EPSG:4326")
#: Heights and times belong to the line in GPX and KML.
_PROFILES = {"use_z": True, "use_m": True}


def _parts(layers: Sequence[Layer], target: Target) -> list[tuple[Target, list[Layer]]]:
    """Each file to write, with its layers."""
    writing.check_layers(layers, target)
    if not target.is_folder:
        return [(target, list(layers))]
    if target.layer_name:
        return [(target.in_folder(target.layer_name), list(layers))]
    parts = [(target.in_folder(layer.name), [layer]) for layer in layers]
    if len({part.path.name.lower() for part, _ in parts}) < len(parts):
        raise MdlError("two layers would get the same file name: write them one by one, with -nln")
    return parts


def _refuse_source_as_target(source: Contents, name: str, target: Target) -> None:
    if not target.is_part_of(Path(name)):
        return
    if not target.is_database:
        raise MdlError(f"{target.path} is the source: write to another file")
    if target.layer_name is None or target.layer_name.lower() in map(str.lower, source.names):
        raise MdlError(f"{target.path} is the source: write to another file, or to another layer with -nln")


def _simplify_and_write(source: Contents, name: str, simplifier: Simplifier, defaults: Any = None) -> list[Path]:
    target = simplifier.target
    layers = [writing.prepare(layer, target) for layer in source.layers]
    parts = _parts(layers, target)
    for part, _ in parts:
        _refuse_source_as_target(source, name, part)
        if part.path.parent.exists():
            part.check()
    simplifier.totals.tables = [layer.name for layer in layers if layer.wkb is None]
    simplifier.layers(layers, defaults)
    if target.is_folder:
        target.path.mkdir(exist_ok=True)
    # No file is moved into place until all are written.
    with ExitStack() as stack:
        for part, its_layers in parts:
            staged = stack.enter_context(part.staged())
            writing.write_layers(its_layers, source.styles, part, staged)
            if len(layers) == 1 and not part.extends:
                styles.copy_file(Path(name), part.path, staged)
    return [part.path for part, _ in parts]


def layers_to_layers(name: str, selection: Selection, simplifier: Simplifier) -> list[Path]:
    """Returns the files that it wrote, as all routes do."""
    defaults = simplifier.track_defaults() if formats.source_format(Path(name)) == formats.GPX else None
    return _simplify_and_write(read_source(name, selection), name, simplifier, defaults)


def _frame_after(grid: classes.Grid, traced: Layer, selection: Selection, crs: Any) -> Any:
    """The raster's outline, reprojected as its polygons were."""
    given = dict(zip(selection.arguments, selection.arguments[1:]))
    move = pyproj.Transformer.from_crs(given.get("-s_srs") or given.get("-a_srs") or traced.crs, crs, always_xy=True)
    dense = shapely.segmentize(grid.frame, grid.frame.length / 4000)
    return shapely.transform(dense, lambda xy: np.column_stack(move.transform(*xy.T)))


def _in_strips(traced: Traced, blank: Layer, selection: Selection, name: str, simplifier: Simplifier) -> Layer | None:
    """The finished layer, if the raster is one for strips. A filter then comes last."""
    from ..raster.finishing import finished, seams_for

    given = simplifier.options_for(blank.crs, {VALUE: traced.values})
    if not seams_for(traced, given):
        return None
    result = finished(traced, given, summarize=True)
    wkb, totals = Wkb.concat(result.parts), simplifier.totals
    result.parts.clear()
    totals.groups.append(Group([blank.name], [len(wkb)], result.summary, None))
    totals.classes, totals.hint = [] if selection.filters else result.classes, result.hint
    return replace(select(_raster_layer(traced, name, wkb, result.rank), selection, name), takes_part=False)


def _raster_layer(traced: Traced, name: str, wkb: Wkb, rank: np.ndarray) -> Layer:
    columns = traced.columns(rank).items()
    fields = pa.table({key: column if key == VALUE else pa.array(column, pa.string()) for key, column in columns})
    return Layer(raster_name(name), fields, wkb, traced.given["crs"] and pyproj.CRS(traced.given["crs"]))


def _at_once(traced: Traced, moved: bool, selection: Selection, name: str, simplifier: Simplifier) -> Layer:
    """The finished layer. Reprojected polygons are off the raster's grid, and the engine finds where it went."""
    wkb, rank = traced.polygons(Workers(1))
    whole, grid, before = _raster_layer(traced, name, wkb, rank), traced.grid, classes.pixel_areas(wkb, traced.grid)
    layer = writing.prepare(select(whole, selection, name), simplifier.target)
    if layer.wkb is None:
        return layer
    start = classes.pixel_areas(layer.wkb, grid)
    if moved:
        outline = _frame_after(grid, whole, selection, layer.crs)
        simplifier.given = {**traced.scaled(outline.area / grid.frame.area), "crs": layer.crs}
        grid = classes.Grid(None, outline)
    simplifier.layers([layer], None, grid.hints(traced.stairs))
    totals = simplifier.totals
    if len(start) == len(wkb) and totals.groups and totals.groups[0].figures:
        rows = totals.groups[0].figures.outcome.rows
        after = classes.pixel_areas(layer.wkb, traced.grid) * (before / start.clip(1e-300))[rows]
        totals.classes = traced.class_areas(traced.by_class(before, rank), traced.by_class(after, rank[rows]))
        totals.hint = classes.sieve_hint(before) if traced.stairs else None
    return replace(layer, takes_part=False)


def raster_to_layers(
    name: str, selection: Selection, settings: Mapping[str, Any], simplifier: Simplifier
) -> list[Path]:
    traced, target = tracing.trace(name, simplifier.given, **settings), simplifier.target
    chosen = select(_raster_layer(traced, name, Wkb.from_list([]), np.empty(0, int)), selection, name)
    blank = writing.prepare(chosen, target)
    moved = "-t_srs" in selection.arguments or (blank.crs != chosen.crs and blank.crs == "EPSG:4326")
    simplifier.given, simplifier.rows = {**traced.given, "crs": blank.crs}, True
    layer = None if moved else _in_strips(traced, blank, selection, name, simplifier)
    if layer is None:
        layer = _at_once(traced, moved, selection, name, simplifier)
    style = traced.legend.style(VALUE, traced.values) if target.driver == formats.GEOPACKAGE else None
    saved = styles.table_of(layer, style) if style and VALUE in layer.fields.column_names else None
    return _simplify_and_write(Contents([layer], saved), name, simplifier)


def _check_document(path: Path, target: Target) -> None:
    locate(str(path), limited=True)
    _refuse_source_as_target(Contents([]), str(path), target)


def geojson_to_geojson(path: Path, name: str, simplifier: Simplifier) -> list[Path] | None:
    """None if the source is only a relative of GeoJSON."""
    target = simplifier.target
    _check_document(path, target)
    if (document := geojson.read(path, name)) is None:
        return None
    wkb = features_to_wkb(document.features)
    columns = property_columns(document.features, simplifier.given)
    outcome = simplifier.run({path.stem: wkb}, document.crs(), columns)
    document.features = [document.features[row] for row in outcome.rows.tolist()]
    document.features = with_points_followed(document.features, outcome.changed, outcome.sources)
    if target.layer_name:
        document.root["name"] = target.layer_name
    with target.staged() as staged:
        document.write(staged, outcome.wkb, outcome.changed)
        styles.copy_file(path, target.path, staged)
    return [target.path]


def gpx_to_gpx(path: Path, name: str, simplifier: Simplifier) -> list[Path]:
    from ..engine.source import Hints

    target = simplifier.target
    _check_document(path, target)
    for option in ("fit", "precision", "model"):
        if simplifier.given.get(option) not in (None, False, "line"):
            raise OptionError(f"GPX to GPX only drops points, and {option} would move them")
    document, defaults = gpx.Gpx(path, name), {**simplifier.track_defaults(), **_PROFILES}
    outcome = simplifier.run({"tracks": document.wkb()}, _LON_LAT, {}, defaults, Hints(fixed=document.named()))
    with target.staged() as staged:
        document.write(staged, outcome.vertices.origin)
    return [target.path]


def kml_to_kml(path: Path, name: str, simplifier: Simplifier) -> list[Path]:
    from ..engine.source import Hints

    target = simplifier.target
    _check_document(path, target)
    document = kml.Kml(path, name)
    document.check_target(target.is_kmz)
    wkb, columns = document.wkb(), document.columns(simplifier.given)
    simplifier.totals.tracks = len(document.tracks) == len(wkb)
    free = () if simplifier.given.keys() & {"topology", "by"} else document.tracks
    outcome = simplifier.run({path.stem: wkb}, _LON_LAT, columns, _PROFILES, Hints(free=free))
    with target.staged() as staged:
        document.write(staged, outcome, target.is_kmz)
    return [target.path]
