"""Between a GDAL layer and a `Layer`, by Arrow's C interface."""

from __future__ import annotations

import ctypes
import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyproj

from ...errors import MdlError
from ...geometry.wkb import type_codes
from ..layer import OGC_WKB, Layer, from_arrow, ids_from_arrow, ids_to_arrow, is_geometry, to_arrow
from .dataset import Dataset
from .library import api, checked, configured, strings, text

_NO_GEOMETRY = 100
_OLD_Z_FLAG = 0x80000000


def _struct() -> Any:
    """Room for an ArrowSchema, ArrowArray or ArrowArrayStream."""
    return (ctypes.c_int64 * 10)()


def only_layer(dataset: Dataset) -> int:
    (handle,) = dataset.layers().values()
    return handle


def layer_crs(handle: int) -> pyproj.CRS | None:
    reference = api.OGR_L_GetSpatialRef(handle)
    if not reference:
        return None
    wkt = ctypes.c_char_p()
    api.OSRExportToWktEx(reference, ctypes.byref(wkt), strings("FORMAT=WKT2_2019"))
    crs = pyproj.CRS(text(wkt.value))
    api.VSIFree(wkt)
    # GeoPackage's two placeholders for having none.
    return None if crs.name.lower() in ("undefined geographic srs", "undefined cartesian srs") else crs


def _epoch(handle: int) -> float | None:
    reference = api.OGR_L_GetSpatialRef(handle)
    return (reference and api.OSRGetCoordinateEpoch(reference)) or None


def fid_column(handle: int) -> str:
    return text(api.OGR_L_GetFIDColumn(handle))


def geometry_column(handle: int) -> str:
    return text(api.OGR_L_GetGeometryColumn(handle))


def stated_count(handle: int) -> int:
    """How many features the layer says that it has."""
    return api.OGR_L_GetFeatureCount(handle, 1)


def shapefile_encoding(handle: int) -> str:
    return text(api.GDALGetMetadataItem(handle, b"SOURCE_ENCODING", b"SHAPEFILE"))


def delete_first_field(dataset: Dataset, handle: int) -> None:
    with checked(f"write {dataset.name}"):
        api.OGR_L_DeleteField(handle, 0)


def field_names(handle: int) -> list[str]:
    definition = api.OGR_L_GetLayerDefn(handle)
    count = api.OGR_FD_GetFieldCount(definition)
    return [text(api.OGR_Fld_GetNameRef(api.OGR_FD_GetFieldDefn(definition, index))) for index in range(count)]


def declared_type(handle: int) -> int:
    """The layer's geometry type without Z or M: 0 for any."""
    return (api.OGR_L_GetGeomType(handle) & ~_OLD_Z_FLAG) % 1000


def has_json_ids(dataset: Dataset, handle: int) -> bool:
    """Whether a GeoJSON layer's first feature has a number as its `id` member."""
    with checked(f"read {dataset.name}"):
        feature = api.OGR_L_GetNextFeature(handle)
    if not feature:
        return False
    native = api.OGR_F_GetNativeData(feature)
    api.OGR_F_Destroy(feature)
    return bool(native) and isinstance(json.loads(native.decode(errors="replace")).get("id"), int)


def read_layer(handle: int, template: Dataset, filled: bool, quiet: bool = False) -> Layer:
    """Read all features of `handle`. `template` is a copy of it, which has the features too if `filled`."""
    name = text(api.OGR_L_GetName(handle))
    stream = _struct()
    # FlatGeobuf's own Arrow reader takes signed bytes for unsigned.
    with checked(f"read {template.name}", quiet=quiet), configured({"OGR_FLATGEOBUF_STREAM_BASE_IMPL": "YES"}):
        # As text, each time keeps its own zone.
        api.OGR_L_GetArrowStream(handle, stream, strings("DATETIME_AS_STRING=YES", "GEOMETRY_METADATA_ENCODING=OGC"))
        with pa.RecordBatchReader._import_from_c(ctypes.addressof(stream)) as reader:
            table = reader.read_all()
    fids = ids_from_arrow(table.column(0))
    table = table.remove_column(0)
    for index, column in enumerate(table.schema):
        # GDAL presents a coded domain as a dictionary, whose indices are the field's values.
        if pa.types.is_dictionary(column.type):
            codes = pa.chunked_array([chunk.indices for chunk in table[index].chunks], column.type.index_type)
            table = table.set_column(index, column.with_type(codes.type), codes)
    layer = Layer(name, table, None, layer_crs(handle), fids=fids, template=template, filled=filled)
    layer.fid_name, layer.epoch = fid_column(handle), _epoch(handle)
    if declared_type(handle) != _NO_GEOMETRY:
        index = len(field_names(handle))
        if table.num_columns > index and is_geometry(table.field(index)):
            layer.geometry_name, layer.wkb = table.field(index).name, from_arrow(table[index])
            layer.fields = table.remove_column(index)
    return layer


def add_layer(dataset: Dataset, layer: Layer) -> None:
    """Write a table that did not come through GDAL."""
    kinds = np.setdiff1d(type_codes(layer.wkb), (0,)) if layer.wkb is not None else [_NO_GEOMETRY]
    kind = int(kinds[0]) if len(kinds) == 1 and kinds[0] > 0 else 0
    reference = api.OSRNewSpatialReference(layer.crs.to_wkt().encode()) if layer.crs else None
    if reference:
        api.OSRSetAxisMappingStrategy(reference, 0)  # x is east, whatever the authority says
        api.OSRSetCoordinateEpoch(reference, layer.epoch or 0.0)
    handle = api.GDALDatasetCreateLayer(dataset.handle, layer.name.encode(), reference, kind, None)
    if reference:
        api.OSRRelease(reference)
    for column in layer.fields.schema:
        schema = _struct()
        column._export_to_c(ctypes.addressof(schema))
        with checked(f"convert the field {column.name!r}"):
            api.OGR_L_CreateFieldFromArrowSchema(handle, schema, None)
        pa.Field._import_from_c(ctypes.addressof(schema))  # releases it
    _write_rows(layer, handle)


def _write_rows(layer: Layer, handle: int) -> None:
    columns, schema = list(layer.fields.columns), list(layer.fields.schema)
    fids = np.arange(len(layer)) if layer.fids is None else layer.fids
    fid_name = layer.unused_name("OGC_FID")
    columns.append(ids_to_arrow(fids))
    schema.append(pa.field(fid_name, pa.int64()))
    if layer.wkb is not None:
        columns.append(to_arrow(layer.wkb))
        schema.append(pa.field(layer.geometry_name, pa.large_binary(), metadata=OGC_WKB))
    for batch in pa.table(columns, schema=pa.schema(schema)).to_batches():
        array, description = _struct(), _struct()
        batch._export_to_c(ctypes.addressof(array), ctypes.addressof(description))
        with checked(f"convert the layer {layer.name!r}"):
            api.OGR_L_WriteArrowBatch(handle, description, array, strings(f"FID={fid_name}"))
        pa.RecordBatch._import_from_c(ctypes.addressof(array), ctypes.addressof(description))  # releases them


def _replace_geometries(layer: Layer, handle: int) -> None:
    """Feature by feature, which only text formats need: parsing them took far longer."""
    if layer.wkb is None or layer.fids is None:
        return
    geometry, names = ctypes.c_void_p(), field_names(handle)
    edited = {names.index(name): layer.fields[name].to_pylist() for name in layer.edited}
    with checked(f"convert the layer {layer.name!r}"):
        for row, (fid, blob) in enumerate(zip(layer.fids.tolist(), layer.wkb.to_list())):
            if blob:
                feature = api.OGR_L_GetFeature(handle, fid)
                api.OGR_G_CreateFromWkbEx(blob, api.OGR_L_GetSpatialRef(handle), ctypes.byref(geometry), len(blob))
                api.OGR_F_SetGeometryDirectly(feature, geometry)
                for index, values in edited.items():
                    if values[row] is not None:  # GDAL reads a list from its JSON.
                        value = values[row] if isinstance(values[row], str) else json.dumps(values[row])
                        api.OGR_F_SetFieldString(feature, index, value.encode())
                api.OGR_L_SetFeature(handle, feature)
                api.OGR_F_Destroy(feature)


def keep_rows(layer: Layer, rows: np.ndarray) -> None:
    """Take all other rows out of the layer's fields and ids. Its geometry is left to the caller."""
    if len(rows) == len(layer):
        return
    if layer.fields.num_columns:
        layer.fields = layer.fields.take(rows)
    if layer.fids is not None:
        if layer.filled and layer.template:
            with checked(f"convert the layer {layer.name!r}"):
                for fid in np.delete(layer.fids, rows).tolist():
                    api.OGR_L_DeleteFeature(only_layer(layer.template), fid)
        layer.fids = layer.fids[rows]


def to_dataset(layer: Layer) -> Dataset:
    """The layer as a GDAL dataset in memory. This uses up its template."""
    if layer.template is None:
        add_layer(dataset := Dataset.in_memory(layer.name), layer)
        return dataset
    dataset, layer.template = layer.template, None
    (_replace_geometries if layer.filled else _write_rows)(layer, only_layer(dataset))
    return dataset


def copy_layer(source: Dataset, arguments: Sequence[str]) -> Layer:
    """The one layer that ogr2ogr makes of `source` with these arguments."""
    copy = Dataset.in_memory(source.name)
    copy.copy_from(source, arguments, f"read {source.name}")
    return read_layer(only_layer(copy), copy, filled=True)


def translate(layer: Layer, arguments: Sequence[str]) -> Layer:
    """Put a layer that is already in memory through ogr2ogr."""
    if "-sql" in arguments:
        return copy_layer(to_dataset(layer), arguments)
    if layer.template:
        result = copy_layer(to_dataset(layer), ["-preserve_fid", *arguments])
        return replace(result, fid_name=layer.fid_name, encoding=layer.encoding, takes_part=layer.takes_part)
    # GDAL has fewer types than Arrow, so it sees the fields only to choose the rows.
    fields, arguments = layer.fields, list(arguments)
    while "-select" in arguments:
        at = arguments.index("-select")
        fields = _selected(layer, arguments[at + 1])
        del arguments[at : at + 2]
    needed = layer.fields if "-where" in arguments else pa.table({})
    result = copy_layer(to_dataset(replace(layer, fields=needed, fids=None)), ["-preserve_fid", *arguments])
    rows = fields.take(result.fids) if fields.num_columns else fields
    return replace(layer, fields=rows, wkb=result.wkb, crs=result.crs, epoch=result.epoch)


def _selected(layer: Layer, names: str) -> pa.Table:
    """The fields that `-select` lists: between commas or spaces, in any case, and perhaps in quotes."""
    known = {name.lower(): name for name in layer.fields.column_names}
    wanted = [name.strip('"') for name in re.findall(r'"[^"]*"|[^,\s]+', names)]
    for name in wanted:
        if name.lower() not in (*known, layer.geometry_name.lower()):
            raise MdlError(f"the layer {layer.name!r} has no field {name!r}")
    return layer.fields.select([known[name.lower()] for name in wanted if name.lower() in known])
