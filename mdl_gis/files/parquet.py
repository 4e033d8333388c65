"""GeoParquet, by pyarrow: pyogrio's GDAL is built without it."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyproj
import shapely

from ..errors import MdlError
from ..geometry.shapes import from_wkb, to_wkb
from .layer import Layer, from_arrow, has_m, to_arrow, type_codes

_TYPE_NAMES = ("Point", "LineString", "Polygon", "MultiPoint", "MultiLineString", "MultiPolygon", "GeometryCollection")
_CORNERS = ("xmin", "ymin", "xmax", "ymax")


def read(path: Path) -> Layer:
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path) as file:
            table = file.read()
            geo = _geo(table.schema) or _native_geo(file)
    except (pa.ArrowException, OSError) as error:
        raise MdlError(f"cannot read {path}: {error}") from error
    if not geo:
        return Layer(path.stem, table, None, None, schema=table.schema)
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
        wkb = to_wkb(from_wkb(wkb))
    return Layer(path.stem, fields, wkb, crs, geometry_name=name, schema=table.schema)


def _geo(schema: pa.Schema | None) -> dict[str, Any]:
    return json.loads(((schema and schema.metadata) or {}).get(b"geo", "{}"))


def _native_geo(file: Any) -> dict[str, Any]:
    """GeoParquet's description of a column that has only Parquet's own geometry type."""
    for column in file.schema:
        kind = json.loads(column.logical_type.to_json())
        if kind.get("Type") in ("Geometry", "Geography"):
            crs = str(kind.get("crs") or "OGC:CRS84") if not isinstance(kind.get("crs"), dict) else kind["crs"]
            if isinstance(crs, str):
                stored = (file.metadata.metadata or {}).get(crs.removeprefix("projjson:").encode(), b"")
                crs = stored.decode() or (None if crs == "srid:0" else crs.replace("srid:", "EPSG:"))
            return {"primary_column": column.name, "columns": {column.name: {"encoding": "WKB", "crs": crs}}}
    return {}


def _covering(about: dict[str, Any]) -> list[str]:
    """The column of bounding boxes, which follows from the geometry."""
    return about.get("covering", {}).get("bbox", {}).get("xmin", [])[:1]


def _times(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """GDAL's times as timestamps. A column has one zone, so times in several stay text."""
    zones = pc.extract_regex(column, r"(?P<zone>Z|[-+]\d\d:\d\d|)$").flatten()[0].filter(column.is_valid()).unique()
    if len(zones) > 1:
        return column
    zone = zones[0].as_py() if len(zones) else ""
    return column.cast(pa.timestamp("ms", "UTC" if zone == "Z" else zone or None))


def _describe(layer: Layer, codes: np.ndarray, bounds: np.ndarray) -> dict[str, Any]:
    kinds = [] if has_m(codes) else np.setdiff1d(codes, (0,)).tolist()
    about = {
        "encoding": "WKB",
        "geometry_types": [_TYPE_NAMES[kind % 1000 - 1] + " Z" * (kind > 1000) for kind in kinds],
        "crs": layer.crs and layer.crs.to_json_dict(),
    }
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
    metadata = dict((layer.schema and layer.schema.metadata) or {})
    metadata.pop(b"geo", None)
    if layer.wkb is not None:
        codes = type_codes(layer.wkb)
        if (codes % 1000 > len(_TYPE_NAMES)).any():
            raise MdlError("GeoParquet cannot hold TINs or polyhedral surfaces: give -nlt MULTIPOLYGON")
        name = layer.geometry_name if layer.schema else layer.unused_name("geometry")
        put(name, to_arrow(layer.wkb))
        shapes = shapely.from_wkb(columns[name][1].to_numpy(zero_copy_only=False), on_invalid="fix")
        bounds = shapely.bounds(shapes).reshape(-1, 4)
        geo = _geo(layer.schema) or {"version": "1.1.0", "primary_column": name, "columns": {}}
        about = {key: value for key, value in geo["columns"].get(name, {}).items() if key != "bbox"}
        geo["columns"][name] = {**about, **_describe(layer, codes, bounds)}
        geo["columns"] = {key: value for key, value in geo["columns"].items() if key in columns}
        for covering in _covering(about):
            put(covering, pa.StructArray.from_arrays(list(bounds.T), _CORNERS, mask=pa.array(codes == 0)))
        metadata[b"geo"] = json.dumps(geo).encode()
    order = [name for name in (layer.schema.names if layer.schema else ()) if name in columns]
    ordered = [columns[name] for name in dict.fromkeys([*order, *columns])]
    table = pa.table([column for _, column in ordered], schema=pa.schema([field for field, _ in ordered], metadata))
    try:
        pq.write_table(table, path, compression=compression)
    except pa.ArrowException as error:
        raise MdlError(f"cannot write {path.name}: {error}") from error
