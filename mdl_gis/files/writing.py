"""Writing layers through GDAL, and checking that they arrived."""

from __future__ import annotations

import logging
import re
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ..errors import MdlError
from ..geometry.paths import flatten
from ..geometry.wkb import Wkb, type_codes
from ..options import same_crs
from ..runtime.workers import Workers
from . import csv, formats, geojson, kml_merge, ods, parquet, styles, wrappers
from .formats import CSV, GEOJSON, GEOPACKAGE, LIBKML, PARQUET, SHAPEFILE
from .gdal import layers as ogr
from .gdal.dataset import Dataset, argument
from .gdal.library import configured
from .layer import Layer, has_m, has_z, is_curved
from .losses import beyond_dxf, has_code, has_own_ids, note_losses
from .reading import refuse_undecoded_text
from .target import Target, hidden_folder

_log = logging.getLogger("mdl_gis")

#: Where GDAL's own default would lose something.
_LAYER_DEFAULTS = {
    CSV: {"GEOMETRY": "AS_WKT", "CREATE_CSVT": "YES"},
    # The index reorders the features, and cannot hold one without geometry.
    "FlatGeobuf": {"SPATIAL_INDEX": "NO"},
    "OpenFileGDB": {"TARGET_ARCGIS_VERSION": "ARCGIS_PRO_3_2_OR_LATER"},
    "SQLite": {"LAUNDER": "NO"},
}
_OPEN_OPTIONS = {CSV: [csv.LONG_LINES], "ODS": ["HEADERS=FORCE"], "XLSX": ["HEADERS=FORCE"]}
_DATASET_DEFAULTS = {formats.GPX: {"GPX_USE_EXTENSIONS": "YES"}}
#: The types that a Shapefile lacks and text can hold.
_AS_TEXT = "Time=String," + ",".join(f"{kind}List=String(JSON)" for kind in ("Integer", "Integer64", "Real", "String"))
#: Settings under which GDAL's text formats keep every digit, and KML takes an invalid polygon as other formats do.
_SETTINGS = {"OGR_WKT_PRECISION": "17", "OGR_WKT_ROUND": "NO", "LIBKML_STRICT_COMPLIANCE": "FALSE"}
#: Those that show a feature as several: a line for each part, or a track and its points.
_SPLITTING = ("DXF", formats.GPX)
#: Those that hold a layer to its declared geometry type.
_STRICT = (GEOPACKAGE, "FlatGeobuf", "SQLite")


def _crs_arguments(layer: Layer, target: Target) -> list[str]:
    if not layer.crs or layer.crs.to_2d().equals("EPSG:4326", ignore_axis_order=True):
        return []
    if formats.needs_lon_lat(target.driver, target.layer_options):
        return ["-t_srs", "EPSG:4326"]
    # GeoJSON names a CRS only by its code, and without one is read as lon/lat.
    if target.driver not in (GEOJSON, formats.TOPOJSON) or has_code(layer.crs) or target.crs_chosen:
        return []
    if code := layer.crs.to_epsg():
        return ["-a_srs", f"EPSG:{code}"]
    _log.warning(f"{target.driver} cannot name the CRS of {layer.name!r}, so it is written in lon/lat")
    return ["-t_srs", "EPSG:4326"]


def _refuse_unless_lon_lat(wkb: Wkb, name: str, driver: str) -> None:
    if (abs(flatten(wkb, len(wkb), Workers(1)).paths.xy) > (360, 90)).any():
        raise MdlError(f"{driver} needs lon/lat, and {name!r} has no CRS: give -s_srs and -t_srs EPSG:4326")


def prepare(layer: Layer, target: Target) -> Layer:
    """Do now what the format would do to the geometry, so that the promises hold in the file as written."""
    if target.driver != SHAPEFILE or layer.encoding != "":
        refuse_undecoded_text(layer)
    for field in layer.fields.schema:
        if target.driver == SHAPEFILE and pa.types.is_binary(field.type):
            raise MdlError(f"a Shapefile cannot hold the binary field {field.name!r}: leave it out with -select")
    if layer.wkb is None:
        return layer
    arguments = []
    codes = type_codes(layer.wkb)
    if not formats.holds(target.driver, "CURVE_GEOMETRIES"):
        if curves := np.count_nonzero(is_curved(codes)):
            _log.warning(f"{target.driver} cannot hold curves: {curves:,} in {layer.name!r} became straight segments")
        if curves or (codes % 1000 == 7).any():
            arguments += ["-nlt", "CONVERT_TO_LINEAR"]
    if not layer.crs and formats.needs_lon_lat(target.driver, target.layer_options):
        _refuse_unless_lon_lat(layer.wkb, layer.name, target.driver)
    arguments += _crs_arguments(layer, target)
    return ogr.translate(layer, arguments) if arguments else layer


def check_layers(layers: Sequence[str], target: Target) -> None:
    if len(layers) < 2 or (target.layer_name and target.append and target.appends):
        return
    names = ", ".join(layers)
    if target.layer_name:
        raise MdlError(f"-nln names one layer, and the source has {names}: choose one, or merge them with -append")
    if not (target.is_folder or target.is_zip or target.format.layers):
        advice = ", or write to a folder or a .zip" if target.driver == SHAPEFILE else ""
        raise MdlError(f"{target.path.name} can hold one layer, and the source has {names}: name one{advice}")


def as_features(layer: Layer, target: Target) -> list[dict[str, Any]]:
    """The ids, properties and foreign members that GeoJSON would get, without the geometry."""
    note_losses(layer, target.driver)
    ids = ["-preserve_fid"] * (target.preserve_fid or has_own_ids(layer))
    bare = replace(layer, wkb=None, fids=np.arange(len(layer)) if layer.fids is None else layer.fids)
    with tempfile.TemporaryDirectory() as folder, Dataset(str(target.path)) as dataset:
        path = Path(folder, "fields.geojson")
        dataset.copy_from(
            ogr.to_dataset(bare), ["-f", GEOJSON, "-nlt", "NONE", *ids], f"write {dataset.name}", str(path)
        )
        dataset.close()
        return geojson.load(path, layer.name)["features"]


def _pairs(flag: str, options: dict[str, str]) -> list[str]:
    return [word for name, value in options.items() for word in (flag, f"{name}={value}")]


def _separator(target: Target) -> str:
    return target.layer_options.get("SEPARATOR") or {".tsv": "TAB", ".psv": "PIPE"}.get(
        target.path.suffix.lower(), "COMMA"
    )


def _creation_arguments(layer: Layer, handle: int, target: Target) -> list[str]:
    options = dict(_LAYER_DEFAULTS.get(target.driver, {}))
    if target.driver == SHAPEFILE:
        # The source's own encoding keeps the widths, which count bytes.
        options["ENCODING"] = "UTF-8" if layer.encoding is None else layer.encoding
    elif target.driver == CSV and target.path.with_suffix(".shp").exists():
        _log.warning(f"{target.path.name} gets no .csvt or .prj, because that .prj would be the Shapefile's")
        del options["CREATE_CSVT"]
    elif target.driver == LIBKML:
        options["NAME"] = target.layer_name or layer.name
    elif target.driver == GEOPACKAGE:
        # A field may already have the name that GDAL would give to the ids or the geometry.
        if not ogr.fid_column(handle):
            options["FID"] = layer.unused_name("fid")
        if not ogr.geometry_column(handle):
            options["GEOMETRY_NAME"] = layer.unused_name("geom")
    if target.driver == CSV:
        options["SEPARATOR"] = _separator(target)
        # A column of any other name would not be read as geometry again.
        if ogr.geometry_column(handle).lower() not in csv.NAMES:
            options["GEOMETRY_NAME"] = "WKT"
    arguments = _pairs("-lco", {**options, **target.layer_options})
    if target.driver == SHAPEFILE:
        arguments += ["-mapFieldType", _AS_TEXT]
    if target.driver == "DXF" and beyond_dxf(layer):
        arguments += ["-select", "Layer" if "Layer" in layer.fields.column_names else ""]
    if layer.wkb is not None and target.driver in _STRICT and (declared := ogr.declared_type(handle)):
        codes = type_codes(layer.wkb)
        # A Shapefile declares polygons and holds multipolygons too.
        if declared <= 3 and (codes % 1000 == declared + 3).any():
            arguments += ["-nlt", "GEOMETRY" + ("Z" if has_z(codes) else "") + ("M" if has_m(codes) else "")]
    return arguments


def _check_append(layer: Layer, handle: int, target: Target) -> None:
    if layer.wkb is not None:
        try:
            same_crs(ogr.layer_crs(handle), layer.crs, repr(layer.name))
        except MdlError as error:
            raise MdlError(f"cannot append: {error} with -t_srs") from error
    there = {name.lower() for name in [*ogr.field_names(handle), ogr.fid_column(handle)]}
    if missing := [name for name in layer.fields.column_names if name.lower() not in there]:
        _log.warning(f"{target.path.name} has no field {', '.join(missing)}, so those values were not appended")


def _write_layer(layer: Layer, target: Target, dataset: Dataset, path: Path, counts: dict[str, int]) -> str | None:
    """Returns the name of the layer that it created, or None if it added to one. It keeps `counts` up to date."""
    name = target.layer_name or layer.name
    existing = dataset.layers() if dataset.handle else {}
    if existing and not target.is_database and not target.format.layers:
        name = next(iter(existing))
    old = next((other for other in existing if other.lower() == name.lower()), None)
    appends = old is not None and target.append
    name = old if old is not None and appends else name
    if old is not None and not (appends or target.overwrite):
        raise MdlError(f"{target.path} already has the layer {name!r}: give -overwrite or -append, or -nln")
    if appends:
        _check_append(layer, existing[name], target)
    before = counts.pop(old, 0) if old is not None else 0
    counts[name] = len(layer) + (before if appends else 0)
    rows = ogr.to_dataset(layer)
    if appends:
        arguments = ["-append"]
    else:
        arguments = _creation_arguments(layer, ogr.only_layer(rows), target)
        if old is not None:
            arguments.append("-overwrite")
    if not dataset.handle:
        options = {**_DATASET_DEFAULTS.get(target.driver, {}), **target.dataset_options}
        arguments += ["-f", target.driver, *_pairs("-dsco", options)]
    if target.preserve_fid or (has_own_ids(layer) and not appends and target.format.ids):
        arguments.append("-preserve_fid")
    # KML's driver wants a name that could be a file's. The one that people see is its NAME option.
    key = re.sub(r"^-|" + formats.NOT_IN_FILE_NAMES, "_", name) if target.driver == LIBKML and old is None else name
    arguments += ["-unsetCoordPrecision", "-nln", argument(key, "the layer")]
    dataset.copy_from(rows, arguments, f"write {dataset.name}", str(path))
    return None if appends else name


def _open(path: Path, target: Target, *, update: bool = False) -> Dataset:
    return Dataset.open(str(path), str(target.path), _OPEN_OPTIONS.get(target.driver, ()), update=update)


def _write_with_gdal(layers: Sequence[Layer], saved: Layer | None, target: Target, path: Path) -> dict[str, int]:
    """Returns how many features each layer of the file should now have."""
    with _open(path, target, update=True) if path.exists() else Dataset(str(target.path)) as dataset:
        if dataset.handle and dataset.origin != target.driver:
            raise MdlError(f"{target.path} is a {dataset.origin} file, not {target.driver}")
        if dataset.handle and target.driver in formats.SHEETS:
            _log.warning(f"{target.path.name} is written anew: its other cells keep their values, but not their looks")
        counts = dataset.counts() if dataset.handle else {}
        with configured(_SETTINGS if target.driver not in (GEOJSON, "GeoJSONSeq") else {}):
            created = {layer.name: _write_layer(layer, target, dataset, path, counts) for layer in layers}
            if saved is not None and target.driver in (GEOPACKAGE, "SQLite"):
                styles.write_table(saved, {old: new for old, new in created.items() if new}, dataset)
            elif saved is not None:
                _log.warning(f"{target.driver} cannot hold the saved QGIS styles")
            if target.driver == GEOPACKAGE and target.extends and target.overwrite:
                dataset.execute("VACUUM")
            dataset.close()
    return counts


def _check_arrival(expected: dict[str, int], target: Target, path: Path) -> None:
    """A driver may drop features and report success."""
    expected = {name: count for name, count in expected.items() if name != styles.STYLES}
    if not any(expected.values()):
        return  # Some formats cannot be opened without a feature.
    try:
        with _open(path, target) as dataset:
            found = dataset.counts(expected)
    except MdlError as error:
        raise MdlError(f"cannot write {target.path}: GDAL cannot read back what it wrote ({error})") from error
    found.pop(styles.STYLES, None)
    pairs = [(count, found.get(name, 0)) for name, count in expected.items()]
    if expected.keys() - found.keys():  # The driver has renamed a layer, so only the totals can be compared.
        pairs = [(sum(expected.values()), sum(found.values()))]
    for wanted, there in pairs:
        if there < wanted or (there > wanted and target.driver not in _SPLITTING):
            raise MdlError(f"cannot write {target.path}: GDAL left {there:,} features where there should be {wanted:,}")


def write_layers(layers: Sequence[Layer], saved: Layer | None, target: Target, path: Path) -> None:
    """Write to `path`, where `Target.staged` has put whatever is to stay of the old file."""
    layers = [parquet.with_fresh_boxes(layer) for layer in layers]
    for layer in layers:
        note_losses(layer, target.driver)
    if target.driver == PARQUET:
        if unknown := {*target.layer_options, *target.dataset_options} - {"COMPRESSION"}:
            raise MdlError(f"Parquet has no option {', '.join(sorted(unknown))}: its only one is -lco COMPRESSION")
        compression = target.layer_options.get("COMPRESSION", "snappy")
        parquet.write(layers[0], path, target.preserve_fid or has_own_ids(layers[0]), compression)
        return
    with wrappers.unwrapped(path, target) as plain:
        if plain.exists() and target.driver in (*formats.KML, CSV):
            _add_to_text(layers, saved, target, plain)
        else:
            _write_and_check(layers, saved, target, plain)


def _add_to_text(layers: Sequence[Layer], saved: Layer | None, target: Target, path: Path) -> None:
    """Write the layers to a file of their own, and copy its text over, so that the old text stays as it is."""
    with hidden_folder(path.parent) as folder:
        fresh = folder / path.name
        if target.driver != CSV:
            _write_and_check(layers, saved, target, fresh)
            kml_merge.merge(path, fresh, target)
            return
        with Dataset.open(str(path), str(target.path), csv.open_options(str(path), str(target.path), [])) as old:
            for layer in layers:
                _check_append(layer, ogr.only_layer(old), target)
        separator = target.layer_options.get("SEPARATOR") or csv.separator_of(path)
        _write_and_check(
            layers, saved, replace(target, layer_options={**target.layer_options, "SEPARATOR": separator}), fresh
        )
        csv.merge(path, fresh, separator)


def _write_and_check(layers: Sequence[Layer], saved: Layer | None, target: Target, path: Path) -> None:
    formulas = ods.formulas(path) if target.driver == "ODS" else set()
    with configured(ods.SETTINGS):
        ours = _writes_coordinates(layers, target)
        # Creation options may ask GDAL for boxes, and a filled layer's geometry may have foreign members.
        spared = ours and not target.layer_options and not any(layer.filled for layer in layers)
        counts = _write_with_gdal(list(map(_without_shapes, layers)) if spared else layers, saved, target, path)
        if target.driver == SHAPEFILE and not target.append:
            _drop_invented_fields(layers, target, path)
        elif ours:
            _write_coordinates(layers, path)
        elif target.driver == "ODS":
            ods.formulas_to_text(path, formulas)
        elif target.driver == CSV and path.stat().st_size:
            csv.restore_digits(layers, path, _separator(target))
        _check_arrival(counts, target, path)


def _drop_invented_fields(layers: Sequence[Layer], target: Target, path: Path) -> None:
    """GDAL gives a Shapefile without fields one called FID. That is no service if the source did without."""
    bare = [target.layer_name or x.name for x in layers if x.encoding is not None and not x.fields.num_columns]
    if bare:
        dataset = Dataset.open(str(path), str(target.path), update=True)
        for name, handle in dataset.layers().items():
            if (name in bare or not target.is_zip) and ogr.field_names(handle) == ["FID"]:
                ogr.delete_first_field(dataset, handle)
        dataset.close()


def _writes_coordinates(layers: Sequence[Layer], target: Target) -> bool:
    """In GeoJSON, GDAL trims digits that look like noise to it, which would move the vertices."""
    options = target.layer_options
    if target.driver != GEOJSON or formats.rounding(GEOJSON, options, True) or formats.is_yes(options.get("RFC7946")):
        return False
    return all(layer.wkb is not None for layer in layers)


def _without_shapes(layer: Layer) -> Layer:
    return replace(layer, wkb=Wkb(np.empty(0, np.uint8), np.zeros(len(layer) + 1, np.int64)))


def _write_coordinates(layers: Sequence[Layer], path: Path) -> None:
    wkb = Wkb.concat([layer.wkb for layer in layers if layer.wkb is not None])
    geojson.Document(path, path.name).write(path, wkb, np.diff(wkb.offsets) > 0, measures=False)
