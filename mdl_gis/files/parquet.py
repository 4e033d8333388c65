"""GeoParquet, by pyarrow: pyogrio's GDAL is built without it."""

from __future__ import annotations

import copy
import itertools
import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyproj

from ..errors import MdlError
from ..geometry.paths import flatten
from ..geometry.sizes import feature_boxes
from ..geometry.wkb import TYPE_NAMES, Wkb, type_codes
from ..runtime.workers import Workers
from .layer import Layer, ParquetLayout, from_arrow, has_m, to_arrow

_CORNERS = ("xmin", "ymin", "xmax", "ymax")
#: Which of the bounds each member of a box holds, in both spellings.
_BOUND_OF = {name: index % 4 for index, name in enumerate((*_CORNERS, "minx", "miny", "maxx", "maxy"))}


class _NativeWkb(pa.ExtensionType):
    """pyarrow writes a column of this type as Parquet's own geometry type."""

    def __init__(self, about: dict[str, Any]) -> None:
        described = {"crs": about.get("crs", "OGC:CRS84") or "srid:0", "edges": about.get("edges", "planar")}
        self._metadata = json.dumps(described).encode()
        super().__init__(pa.large_binary(), "geoarrow.wkb")

    def __arrow_ext_serialize__(self) -> bytes:
        return self._metadata

    @classmethod
    def __arrow_ext_deserialize__(cls, _: Any, serialized: bytes) -> _NativeWkb:
        return cls(json.loads(serialized))


def read(path: Path) -> Layer:
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path) as file:
            table = file.read()
            native = _native_columns(file)
            groups = tuple(file.metadata.row_group(index).num_rows for index in range(file.num_row_groups))
        geo = json.loads((table.schema.metadata or {}).get(b"geo", "{}"))
    except (pa.ArrowException, OSError, ValueError) as error:
        raise MdlError(f"cannot read {path}: {error}") from error
    if native and not geo:
        geo = {"version": "1.1.0", "primary_column": next(iter(native)), "columns": native}
    layout = ParquetLayout(table.schema, geo, tuple(native), (), groups)
    if not geo:
        return Layer(path.stem, table, None, None, parquet=layout)
    if geo.get("primary_column") not in geo.get("columns", {}).keys() & set(table.column_names):
        raise MdlError(f"cannot read {path}: its geo metadata names no geometry column that it has")
    name = geo["primary_column"]
    about = geo["columns"][name]
    column = table[name]
    if about["encoding"] != "WKB":
        import geopandas

        column = pa.chunked_array([geopandas.read_parquet(path, columns=[name]).geometry.to_wkb()], pa.binary())
    crs = about.get("crs", "OGC:CRS84")
    crs = crs and pyproj.CRS.from_user_input(crs)
    fields = table.drop_columns([name, *_covering(about)]).replace_schema_metadata()
    wkb = from_arrow(column)
    if (type_codes(wkb) < 0).any():  # Writers on the JVM use big-endian WKB.
        from ..geometry.shapes import from_wkb, to_wkb

        wkb = to_wkb(from_wkb(wkb))
    layout = layout._replace(boxes=_boxes_among(fields, wkb))
    return Layer(path.stem, fields, wkb, crs, geometry_name=name, epoch=about.get("epoch"), parquet=layout)


def _native_columns(file: Any) -> dict[str, Any]:
    """GeoParquet's description of each column that has Parquet's own geometry type."""
    found: dict[str, Any] = {}
    for column in file.schema:
        kind = json.loads(column.logical_type.to_json())
        if kind.get("Type") in ("Geometry", "Geography") and column.path == column.name:
            crs = str(kind.get("crs") or "OGC:CRS84") if not isinstance(kind.get("crs"), dict) else kind["crs"]
            if isinstance(crs, str):
                stored = (file.metadata.metadata or {}).get(crs.removeprefix("projjson:").encode(), b"")
                crs = stored.decode() or (None if crs == "srid:0" else crs.replace("srid:", "EPSG:"))
            described = crs and pyproj.CRS.from_user_input(crs).to_json_dict()
            edges = {"edges": "spherical"} if kind["Type"] == "Geography" else {}
            found[column.name] = {"encoding": "WKB", "geometry_types": [], "crs": described, **edges}
    return found


def _bounds(wkb: Wkb) -> np.ndarray:
    return feature_boxes(flatten(wkb, len(wkb), Workers(1)))


def _boxes_among(fields: pa.Table, wkb: Wkb) -> tuple[str, ...]:
    """A box may also be of something else, such as an object in a picture, so its values must match."""
    import pyarrow.compute as pc  # Slow to import, and seldom needed.

    structs = (field for field in fields.schema if pa.types.is_struct(field.type))
    names = [field.name for field in structs if sum(member.name in _BOUND_OF for member in field.type) == 4]
    bounds = _bounds(wkb.rows(0, min(len(wkb), 100))) if names else np.empty((0, 4))

    def matches(name: str) -> bool:
        column = fields[name][: len(bounds)]
        members = ((pc.struct_field(column, key), at) for key, at in _BOUND_OF.items() if key in column.type.names)
        return all(np.allclose(x.cast(pa.float64()), bounds[:, at], 1e-5, 1e-6, equal_nan=True) for x, at in members)

    return tuple(filter(matches, names))


def _box_column(old: pa.StructArray, bounds: np.ndarray) -> pa.StructArray:
    members = dict(zip(old.type.names, old.flatten()))
    for name in members.keys() & _BOUND_OF.keys():
        exact, outwards = bounds[:, _BOUND_OF[name]], np.inf if "max" in name else -np.inf
        stored = exact.astype(members[name].type.to_pandas_dtype())
        inside = stored < exact if "max" in name else stored > exact
        members[name] = pa.array(np.where(inside, np.nextafter(stored, stored.dtype.type(outwards)), stored))
    return pa.StructArray.from_arrays(list(members.values()), fields=list(old.type), mask=old.is_null())


def with_fresh_boxes(layer: Layer) -> Layer:
    """The layer with its undeclared columns of bounding boxes fitted to its geometry."""
    fields = layer.fields
    for name in layer.parquet.boxes if layer.parquet else ():
        if layer.wkb is not None and name in fields.column_names:
            column = _box_column(fields[name].combine_chunks(), _bounds(layer.wkb))
            fields = fields.set_column(fields.column_names.index(name), fields.field(name), column)
    return replace(layer, fields=fields)


def _covering(about: dict[str, Any]) -> list[str]:
    """The column of bounding boxes, which follows from the geometry."""
    return about.get("covering", {}).get("bbox", {}).get("xmin", [])[:1]


def _times(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """GDAL's times as timestamps. A column has one zone, so times in several stay text."""
    import pyarrow.compute as pc  # Slow to import, and seldom needed.

    zones = pc.extract_regex(column, r"(?P<zone>Z|[-+]\d\d:\d\d|)$").flatten()[0].filter(column.is_valid()).unique()
    if len(zones) > 1:
        return column
    zone = zones[0].as_py() if len(zones) else ""
    return column.cast(pa.timestamp("ms", "UTC" if zone == "Z" else zone or None))


def _describe(layer: Layer, codes: np.ndarray, bounds: np.ndarray) -> dict[str, Any]:
    kinds = [] if has_m(codes) else np.setdiff1d(codes, (0,)).tolist()
    about = {
        "encoding": "WKB",
        "geometry_types": [TYPE_NAMES[kind % 1000 - 1] + (" Z" if kind > 1000 else "") for kind in kinds],
        "crs": layer.crs and layer.crs.to_json_dict(),
    }
    if layer.epoch:
        about["epoch"] = layer.epoch
    if layer.parquet and (edges := layer.parquet.edges(layer)):
        about["edges"] = edges
    if not np.isnan(bounds).all():
        about["bbox"] = [*np.nanmin(bounds[:, :2], axis=0).tolist(), *np.nanmax(bounds[:, 2:], axis=0).tolist()]
    return about


def write(layer: Layer, path: Path, with_ids: bool, compression: str) -> None:
    import pyarrow.parquet as pq

    columns = {field.name: (field, column) for field, column in zip(layer.fields.schema, layer.fields.columns)}

    def put(name: str, column: Any) -> None:
        columns[name] = (pa.field(name, column.type), column)

    for name, (field, column) in columns.items():
        if (field.metadata or {}).get(b"GDAL:OGR:type") == b"DateTime":
            put(name, _times(column))
    if with_ids:
        fids = np.arange(len(layer)) if layer.fids is None else layer.fids
        put(layer.unused_name(layer.fid_name or "fid"), pa.array(fids))
    layout = layer.parquet or ParquetLayout(pa.schema([]), {}, (), (), ())
    metadata = dict(layout.schema.metadata or {})
    metadata.pop(b"geo", None)
    if layer.wkb is not None:
        codes = type_codes(layer.wkb)
        if (codes % 1000 > len(TYPE_NAMES)).any():
            raise MdlError("GeoParquet cannot hold TINs or polyhedral surfaces: give -nlt MULTIPOLYGON")
        name = layer.geometry_name if layer.parquet else layer.unused_name("geometry")
        put(name, to_arrow(layer.wkb))
        bounds = _bounds(layer.wkb)
        geo = copy.deepcopy(layout.geo) or {"version": "1.1.0", "primary_column": name, "columns": {}}
        about = {
            key: value for key, value in geo["columns"].get(name, {}).items() if key not in ("bbox", "edges", "epoch")
        }
        geo["columns"][name] = {**about, **_describe(layer, codes, bounds)}
        geo["columns"] = {key: value for key, value in geo["columns"].items() if key in columns}
        for covering in _covering(about):
            put(covering, pa.StructArray.from_arrays(list(bounds.T), _CORNERS, mask=pa.array(codes == 0)))
        for native in geo["columns"].keys() & layout.native:
            stored = to_arrow(layer.wkb if native == name else from_arrow(layer.fields[native]))
            put(native, _NativeWkb(geo["columns"][native]).wrap_array(stored))
        metadata[b"geo"] = json.dumps(geo).encode()
    order = [name for name in layout.schema.names if name in columns]
    ordered = [columns[name] for name in dict.fromkeys([*order, *columns])]
    table = pa.table([column for _, column in ordered], schema=pa.schema([field for field, _ in ordered], metadata))
    try:
        with pq.ParquetWriter(path, table.schema, compression=compression) as writer:
            if sum(layout.row_groups) != len(table) or not len(table):
                writer.write_table(table, max(layout.row_groups, default=None) or None)
                return
            for size, stop in zip(layout.row_groups, itertools.accumulate(layout.row_groups)):
                writer.write_table(table[stop - size : stop], size or None)
    except pa.ArrowException as error:
        raise MdlError(f"cannot write {path.name}: {error}") from error
