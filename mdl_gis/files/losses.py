"""Say what the target's format cannot hold."""

from __future__ import annotations

import logging
from typing import Any

import numpy as np
import pyarrow as pa

from ..geometry.wkb import type_codes
from . import formats
from .formats import GEOJSON, GEOPACKAGE, PARQUET, SHAPEFILE
from .layer import Layer, has_m, has_z, is_geometry

_log = logging.getLogger("mdl_gis")

_MANY_GEOMETRIES = ("SQLite", "GML", PARQUET)
_WITH_EPOCH = (GEOPACKAGE, PARQUET, "FlatGeobuf", "JSONFG")


def has_code(crs: Any) -> bool:
    return "id" in crs.to_json_dict()


def has_own_ids(layer: Layer) -> bool:
    """Whether the ids say more than the order of the rows does."""
    return bool(layer.fid_name) and not np.array_equal(np.asarray(layer.fids), np.arange(1, len(layer) + 1))


def beyond_dxf(layer: Layer) -> bool:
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


def note_losses(layer: Layer, driver: str) -> None:
    codes = np.empty(0, int) if layer.wkb is None else type_codes(layer.wkb)
    flat = not formats.holds(driver, "Z_GEOMETRIES")
    unmeasured = not formats.holds(driver, "MEASURED_GEOMETRIES")
    losses = {
        "geometry": codes.any() and formats.holds(driver, "NONSPATIAL"),
        "Z values": has_z(codes) and flat,
        "M values": has_m(codes) and unmeasured,
        "feature ids": has_own_ids(layer) and not formats.WRITABLE[driver].ids,
        "further geometry columns": any(map(is_geometry, layer.fields.schema)) and driver not in _MANY_GEOMETRIES,
        "coordinate epoch": layer.epoch and driver not in _WITH_EPOCH,
        "spherical edges": layer.parquet and layer.parquet.edges(layer) and driver != PARQUET,
        "fields": driver == "DXF" and beyond_dxf(layer),
        "CRS": layer.crs
        and (driver == "DXF" or (driver == GEOJSON and not has_code(layer.crs) and not layer.crs.is_geographic)),
    }
    for what in (what for what, lost in losses.items() if lost):
        _log.warning(f"{driver} cannot hold the {what} of {layer.name!r}")
    if driver == SHAPEFILE and layer.encoding is None:
        for name, column in zip(layer.fields.column_names, layer.fields.columns):
            if pa.types.is_list(column.type) or pa.types.is_time(column.type):
                _log.warning(f"a Shapefile has no type for the field {name!r}, so it is written as text")
            elif _beyond_dbase(column):
                _log.warning(f"a Shapefile cannot hold all digits of the field {name!r}")
    for name in layer.fields.column_names if driver == "ODS" else ():
        if _beyond_dbase(layer.fields[name]):
            _log.warning(f"ODS cannot hold all digits of the field {name!r}")
    if driver == formats.MAPINFO:
        _log.warning(f"{driver} rounds coordinates to a grid of its own, which the topology guard cannot check")
