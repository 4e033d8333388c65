"""The ways from a source to a target: layers, and the formats that are edited as they stand."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pyproj

from ..engine.source import Hints
from ..errors import MdlError, OptionError
from ..files import formats, geojson, gpx, kml, styles, topojson, writing
from ..files.layer import Layer
from ..files.reading import Contents, Selection, choose_layers, locate, read_source
from ..files.target import Target
from ..geometry.mappings import features_to_wkb, property_columns
from ..geometry.point_values import with_points_followed
from .simplifier import Simplifier, titles_of

_LON_LAT = pyproj.CRS("EPSG:4326")
#: Heights and times belong to the line in GPX and KML.
_PROFILES = {"use_z": True, "use_m": True}


def _parts(layers: Sequence[Layer], target: Target) -> list[tuple[Target, list[Layer]]]:
    """Each file to write, with its layers."""
    writing.check_layers([layer.name for layer in layers], target)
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


def simplify_and_write(
    source: Contents, name: str, simplifier: Simplifier, defaults: Any = None, hints: Hints | None = None
) -> list[Path]:
    target = simplifier.target
    layers = [writing.prepare(layer, target) for layer in source.layers]
    parts = _parts(layers, target)
    for part, _ in parts:
        _refuse_source_as_target(source, name, part)
        if part.path.parent.exists():
            part.check()
    simplifier.totals.tables = [layer.name for layer in layers if layer.wkb is None]
    if target.is_web_document or target.driver in formats.TILES:
        from . import web

        simplifier.given = {**(defaults or {}), **simplifier.given}
        if target.is_web_document:
            return web.layers_to_document(layers, hints, simplifier)
        return web.layers_to_tiles(layers, simplifier)
    simplifier.layers(layers, defaults, hints)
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
    return simplify_and_write(read_source(name, selection), name, simplifier, defaults)


def _check_document(path: Path, target: Target) -> None:
    locate(str(path), limited=True)
    _refuse_source_as_target(Contents([]), str(path), target)


def geojson_to_geojson(path: Path, name: str, simplifier: Simplifier) -> list[Path] | None:
    """None if the source is only a relative of GeoJSON."""
    target = simplifier.target
    _check_document(path, target)
    if (document := geojson.read(path, name)) is None:
        return None
    if target.is_web_document:
        from . import web

        members = document.root if "features" in document.root else {"crs": document.root.get("crs")}
        members = {key: value for key, value in members.items() if key not in ("type", "features", "bbox") and value}
        layer = members.pop("name", None) if target.driver == formats.TOPOJSON else None
        layers = {str(layer or path.stem): document.features}
        return web.features_to_document(layers, document.wkb(), members, geojson.crs_in(members), simplifier)
    wkb = document.wkb()
    columns = property_columns(document.features, simplifier.given)
    outcome = simplifier.run({path.stem: wkb}, geojson.crs_in(document.root), columns)
    simplifier.name_features([titles_of(document.features)])
    document.features = [document.features[row] for row in outcome.rows.tolist()]
    document.features = with_points_followed(document.features, outcome.changed, outcome.sources)
    if target.layer_name:
        document.root["name"] = target.layer_name
    with target.staged() as staged:
        document.write(staged, outcome.wkb, outcome.changed)
        styles.copy_file(path, target.path, staged)
    return [target.path]


def topojson_to_document(path: Path, name: str, wanted: Sequence[str], simplifier: Simplifier) -> list[Path]:
    from . import web

    _check_document(path, simplifier.target)
    source = topojson.read(path, name)
    layers = {layer: source.layers[layer] for layer in choose_layers(list(source.layers), wanted, name)}
    wkb = features_to_wkb([feature for layer in layers.values() for feature in layer])
    return web.features_to_document(layers, wkb, source.members, source.crs, simplifier)


def gpx_to_gpx(path: Path, name: str, simplifier: Simplifier) -> list[Path]:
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
