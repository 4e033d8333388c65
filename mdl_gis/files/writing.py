"""Writing layers, and saying what the format cannot hold."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ..errors import MdlError
from ..geometry.wkb import Wkb
from ..options import same_crs
from . import formats, gdal, geojson, ogr, parquet, styles
from .formats import GEOJSON, GEOPACKAGE, PARQUET, SHAPEFILE
from .gdal import Dataset
from .layer import Layer, has_m, has_z, is_curved, type_codes
from .source import refuse_undecoded_text
from .target import Target

_log = logging.getLogger("mdl_gis")

#: Where GDAL's own default would lose something.
_LAYER_DEFAULTS = {
    "CSV": {"GEOMETRY": "AS_WKT", "CREATE_CSVT": "YES"},
    # The index reorders the features, and cannot hold one without geometry.
    "FlatGeobuf": {"SPATIAL_INDEX": "NO"},
    "OpenFileGDB": {"TARGET_ARCGIS_VERSION": "ARCGIS_PRO_3_2_OR_LATER"},
    "SQLite": {"LAUNDER": "NO"},
}
_DATASET_DEFAULTS = {formats.GPX: {"GPX_USE_EXTENSIONS": "YES"}}
#: The types that a Shapefile lacks and text can hold.
_AS_TEXT = "Time=String," + ",".join(f"{kind}List=String(JSON)" for kind in ("Integer", "Integer64", "Real", "String"))
_MANY_GEOMETRIES = ("SQLite", "GML", "PGDUMP", PARQUET)
#: Those that hold a layer to its declared geometry type.
_STRICT = (GEOPACKAGE, "FlatGeobuf", "SQLite")


def _has_code(crs: Any) -> bool:
    return "id" in crs.to_json_dict()


def _crs_arguments(layer: Layer, target: Target) -> list[str]:
    if not layer.crs or layer.crs.to_2d().equals("EPSG:4326", ignore_axis_order=True):
        return []
    if formats.needs_lon_lat(target.driver, target.layer_options):
        return ["-t_srs", "EPSG:4326"]
    # GeoJSON names a CRS only by its code, and without one is read as lon/lat.
    if target.driver != GEOJSON or _has_code(layer.crs) or target.crs_chosen:
        return []
    if code := layer.crs.to_epsg():
        return ["-a_srs", f"EPSG:{code}"]
    _log.warning(f"GeoJSON cannot name the CRS of {layer.name!r}, so it is written in lon/lat")
    return ["-t_srs", "EPSG:4326"]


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
    arguments += _crs_arguments(layer, target)
    return ogr.translate(layer, arguments) if arguments else layer


def check_layers(layers: Sequence[Layer], target: Target) -> None:
    if len(layers) < 2 or (target.layer_name and target.append and target.driver != PARQUET):
        return
    names = ", ".join(layer.name for layer in layers)
    if target.layer_name:
        raise MdlError(f"-nln names one layer, and the source has {names}: choose one, or merge them with -append")
    if not (target.is_folder or target.is_zip or formats.holds(target.driver, "MULTIPLE_VECTOR_LAYERS")):
        advice = ", or write to a folder or a .zip" * (target.driver == SHAPEFILE)
        raise MdlError(f"{target.path.name} can hold one layer, and the source has {names}: name one{advice}")


def _has_own_ids(layer: Layer) -> bool:
    """Whether the ids say more than the order of the rows does."""
    return bool(layer.fid_name) and not np.array_equal(np.asarray(layer.fids), np.arange(1, len(layer) + 1))


def _beyond_dxf(layer: Layer) -> bool:
    """Whether it has fields of its own. One that was read from DXF has only those that every entity has."""
    names = set(layer.fields.column_names)
    return "EntityHandle" not in names and bool(names - {"Layer"})


def _beyond_dbase(column: pa.ChunkedArray) -> bool:
    """A .dbf holds numbers as text: 18 digits of an integer, and 15 decimals of a real."""
    if not (pa.types.is_int64(column.type) or pa.types.is_floating(column.type)):
        return False
    values = column.drop_null().to_numpy()
    if values.dtype.kind == "i":
        return bool(((values >= 10**18) | (values <= -(10**17))).any())
    small = values[abs(values) < 1e-6].astype(float)
    return not np.allclose(small.round(15), small, rtol=1e-9, atol=0)


def _note_losses(layer: Layer, driver: str) -> None:
    codes = np.empty(0, int) if layer.wkb is None else type_codes(layer.wkb)
    flat = driver != PARQUET and not formats.holds(driver, "Z_GEOMETRIES")
    unmeasured = driver != PARQUET and not formats.holds(driver, "MEASURED_GEOMETRIES")
    losses = {
        "geometry": codes.any() and formats.holds(driver, "NONSPATIAL"),
        "Z values": has_z(codes) and flat,
        "M values": has_m(codes) and unmeasured,
        "feature ids": _has_own_ids(layer) and driver not in formats.WITH_IDS,
        "further geometry columns": any(map(ogr.is_geometry, layer.fields.schema)) and driver not in _MANY_GEOMETRIES,
        "fields": driver == "DXF" and _beyond_dxf(layer),
        "CRS": layer.crs
        and (driver == "DXF" or (driver == GEOJSON and not _has_code(layer.crs) and not layer.crs.is_geographic)),
    }
    for what in (what for what, lost in losses.items() if lost):
        _log.warning(f"{driver} cannot hold the {what} of {layer.name!r}")
    if driver == SHAPEFILE and layer.encoding is None:
        for name, column in zip(layer.fields.column_names, layer.fields.columns):
            if pa.types.is_list(column.type) or pa.types.is_time(column.type):
                _log.warning(f"a Shapefile has no type for the field {name!r}, so it is written as text")
            elif _beyond_dbase(column):
                _log.warning(f"a Shapefile cannot hold all digits of the field {name!r}")
    if driver in formats.OWN_GRID:
        _log.warning(f"{driver} rounds coordinates to a grid of its own, which the topology guard cannot check")


def _pairs(flag: str, options: dict[str, str]) -> list[str]:
    return [word for name, value in options.items() for word in (flag, f"{name}={value}")]


def _creation_arguments(layer: Layer, handle: int, target: Target) -> list[str]:
    options = dict(_LAYER_DEFAULTS.get(target.driver, {}))
    if target.driver == SHAPEFILE:
        # The source's own encoding keeps the widths, which count bytes.
        options["ENCODING"] = "UTF-8" if layer.encoding is None else layer.encoding
    elif target.driver == "CSV" and target.path.with_suffix(".shp").exists():
        _log.warning(f"{target.path.name} gets no .csvt or .prj, because that .prj would be the Shapefile's")
        del options["CREATE_CSVT"]
    elif target.driver == GEOPACKAGE:
        # A field may already have the name that GDAL would give to the ids or the geometry.
        if not gdal.api.OGR_L_GetFIDColumn(handle):
            options["FID"] = layer.unused_name("fid")
        if not gdal.api.OGR_L_GetGeometryColumn(handle):
            options["GEOMETRY_NAME"] = layer.unused_name("geom")
    arguments = _pairs("-lco", {**options, **target.layer_options})
    if target.driver == SHAPEFILE:
        arguments += ["-mapFieldType", _AS_TEXT]
    if target.driver == "DXF" and _beyond_dxf(layer):
        arguments += ["-select", "Layer" * ("Layer" in layer.fields.column_names)]
    if layer.wkb is not None and target.driver in _STRICT and (declared := ogr.declared_type(handle)):
        codes = type_codes(layer.wkb)
        # A Shapefile declares polygons and holds multipolygons too.
        if declared <= 3 and (codes % 1000 == declared + 3).any():
            arguments += ["-nlt", "GEOMETRY" + "Z" * has_z(codes) + "M" * has_m(codes)]
    return arguments


def _check_append(layer: Layer, handle: int, target: Target) -> None:
    if layer.wkb is not None:
        try:
            same_crs(ogr.layer_crs(handle), layer.crs, repr(layer.name))
        except MdlError as error:
            raise MdlError(f"cannot append: {error} with -t_srs") from error
    there = {name.lower() for name in [*ogr.field_names(handle), gdal.text(gdal.api.OGR_L_GetFIDColumn(handle))]}
    if missing := [name for name in layer.fields.column_names if name.lower() not in there]:
        _log.warning(f"{target.path.name} has no field {', '.join(missing)}, so those values were not appended")


def _write_layer(layer: Layer, target: Target, dataset: Dataset, path: Path) -> str | None:
    """Returns the name of the layer that it created, or None if it added to one."""
    name = target.layer_name or layer.name
    existing = dataset.layers() if dataset.handle else {}
    if existing and not target.is_database and not formats.holds(target.driver, "MULTIPLE_VECTOR_LAYERS"):
        name = next(iter(existing))
    old = next((handle for other, handle in existing.items() if other.lower() == name.lower()), None)
    appends = bool(old) and target.append
    if old and not (appends or target.overwrite):
        raise MdlError(f"{target.path} already has the layer {name!r}: give -overwrite or -append, or -nln")
    if old and appends:
        _check_append(layer, old, target)
    rows = ogr.to_dataset(layer)
    if appends:
        arguments = ["-append"]
    else:
        arguments = ["-overwrite"] * bool(old) + _creation_arguments(layer, ogr.only_layer(rows), target)
    if not dataset.handle:
        options = {**_DATASET_DEFAULTS.get(target.driver, {}), **target.dataset_options}
        arguments += ["-f", target.driver, *_pairs("-dsco", options)]
    if target.preserve_fid or (_has_own_ids(layer) and not appends and target.driver in formats.WITH_IDS):
        arguments.append("-preserve_fid")
    arguments += ["-unsetCoordPrecision", "-nln", gdal.argument(name, "the layer")]
    dataset.copy_from(rows, arguments, f"write {dataset.name}", str(path))
    return None if appends else name


def _write_with_gdal(layers: Sequence[Layer], saved: Layer | None, target: Target, path: Path) -> None:
    label = str(target.path)
    dataset = Dataset.open(str(path), label, update=True) if path.exists() else Dataset(label)
    try:
        if dataset.handle and dataset.origin != target.driver:
            raise MdlError(f"{label} is a {dataset.origin} file, not {target.driver}")
        with gdal.configured(formats.FULL_PRECISION if target.driver not in (GEOJSON, "GeoJSONSeq") else {}):
            created = {layer.name: _write_layer(layer, target, dataset, path) for layer in layers}
            if saved is not None and target.driver in (GEOPACKAGE, "SQLite"):
                styles.write_table(saved, {old: new for old, new in created.items() if new}, dataset)
            elif saved is not None:
                _log.warning(f"{target.driver} cannot hold the saved QGIS styles")
            if target.driver == GEOPACKAGE and target.extends and target.overwrite:
                dataset.execute("VACUUM")
            dataset.close()
    finally:
        dataset.discard()


def write_layers(layers: Sequence[Layer], saved: Layer | None, target: Target, path: Path) -> None:
    """Write to `path`, where `Target.staged` has put whatever is to stay of the old file."""
    for layer in layers:
        _note_losses(layer, target.driver)
    if target.driver == PARQUET:
        if unknown := {*target.layer_options, *target.dataset_options} - {"COMPRESSION"}:
            raise MdlError(f"Parquet has no option {', '.join(sorted(unknown))}: its only one is -lco COMPRESSION")
        compression = target.layer_options.get("COMPRESSION", "snappy")
        parquet.write(layers[0], path, target.preserve_fid or _has_own_ids(layers[0]), compression)
        return
    if target.driver in (GEOJSON, "GeoJSONSeq"):
        layers = [replace(x, wkb=geojson.right_handed(x.wkb)[0]) if x.wkb is not None else x for x in layers]
    # GDAL knows a zip of Shapefiles only by this suffix.
    known = path.with_suffix(".shp.zip") if target.is_zip and not path.name.endswith(".shp.zip") else path
    if path.exists():
        path.rename(known)
    _write_with_gdal(layers, saved, target, known)
    if target.driver == SHAPEFILE and not target.append:
        _drop_invented_fields(layers, target, known)
    if known != path:
        known.rename(path)
    if target.driver == GEOJSON and not formats.rounding(GEOJSON, target.layer_options, True):
        _restore_digits(layers, path)


def _drop_invented_fields(layers: Sequence[Layer], target: Target, path: Path) -> None:
    """GDAL gives a Shapefile without fields one called FID. That is no service if the source did without."""
    bare = [target.layer_name or x.name for x in layers if x.encoding is not None and not x.fields.num_columns]
    if bare:
        dataset = Dataset.open(str(path), str(target.path), update=True)
        for name, handle in dataset.layers().items():
            if (name in bare or not target.is_zip) and ogr.field_names(handle) == ["FID"]:
                gdal.api.OGR_L_DeleteField(handle, 0)
        dataset.close()


def _restore_digits(layers: Sequence[Layer], path: Path) -> None:
    """GDAL trims digits that look like noise to it, which would move the vertices."""
    if all(layer.wkb is not None for layer in layers):
        wkb = Wkb.concat([layer.wkb for layer in layers if layer.wkb is not None])
        geojson.Document(path, path.name).write(path, wkb, np.diff(wkb.offsets) > 0)
