"""A layer on its way from one file to another: its geometry as WKB, and all else as an Arrow table."""

from __future__ import annotations

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

from ..geometry import point_values
from ..geometry.point_values import Sources
from ..geometry.wkb import Wkb

if TYPE_CHECKING:
    from .gdal.dataset import Dataset

#: How GDAL marks a column of geometry.
OGC_WKB = {b"ARROW:extension:name": b"ogc.wkb"}


class ParquetLayout(NamedTuple):
    """What a GeoParquet source had besides its values."""

    schema: pa.Schema
    #: GeoParquet's description of the geometry columns.
    geo: dict[str, Any]
    #: The columns of Parquet's own geometry type, as in version 2.
    native: tuple[str, ...]
    #: The fields that hold each feature's bounding box without the description saying so.
    boxes: tuple[str, ...]
    row_groups: tuple[int, ...]

    def edges(self, layer: Layer) -> str | None:
        """How the edges run, if not straight. That has a meaning in lon/lat only."""
        edges = self.geo.get("columns", {}).get(layer.geometry_name, {}).get("edges", "planar")
        return edges if edges != "planar" and (not layer.crs or layer.crs.is_geographic) else None


@dataclass
class Layer:
    name: str
    fields: pa.Table
    #: None for a table without geometry.
    wkb: Wkb | None
    crs: Any
    geometry_name: str = "geometry"
    fids: np.ndarray | None = None
    #: What the source calls its feature ids. Empty if it stores none and merely counts rows.
    fid_name: str = ""
    #: One GDAL layer in memory with the exact field definitions, or None if the layer did not come through GDAL.
    template: Dataset | None = None
    #: Whether the template also holds the features, with what Arrow cannot carry: styles and foreign members.
    filled: bool = False
    #: The character set that a Shapefile declares. Empty if it declares none, None for other formats.
    encoding: str | None = None
    #: The fields whose values are no longer those in a filled template.
    edited: tuple[str, ...] = ()
    #: The year to which the coordinates refer, in a CRS that moves with the plates.
    epoch: float | None = None
    #: How a GeoParquet source was laid out.
    parquet: ParquetLayout | None = None
    #: Whether its geometry goes to the engine.
    takes_part: bool = True

    def __len__(self) -> int:
        return self.fields.num_rows if self.wkb is None else len(self.wkb)

    def unused_name(self, name: str) -> str:
        """`name`, lengthened until no field has it."""
        taken = {field.lower() for field in self.fields.column_names}
        while name.lower() in taken:
            name += "_"
        return name


def is_geometry(column: pa.Field) -> bool:
    return (column.metadata or {}).items() >= OGC_WKB.items()


def from_arrow(column: pa.ChunkedArray) -> Wkb:
    """The buffers of a binary column, copied only to join its chunks."""
    chunks = []
    for chunk in column.chunks:
        binary = getattr(chunk, "storage", chunk)
        if binary.null_count or binary.type not in (pa.binary(), pa.large_binary()):
            binary = binary.cast(pa.large_binary()).fill_null(b"")
        (_, offsets, data), width = binary.buffers(), np.int32 if binary.type == pa.binary() else np.int64
        whole = Wkb(np.frombuffer(data or b"", np.uint8), np.frombuffer(offsets, width).astype(np.int64))
        chunks.append(whole.rows(binary.offset, binary.offset + len(binary)))
    return Wkb.concat(chunks)


def to_arrow(wkb: Wkb) -> pa.Array:
    present = np.packbits(np.diff(wkb.offsets) > 0, bitorder="little")
    buffers = [pa.py_buffer(np.ascontiguousarray(part)) for part in (present, wkb.offsets, wkb.data)]
    return pa.Array.from_buffers(pa.large_binary(), len(wkb), buffers)


def ids_from_arrow(column: pa.ChunkedArray) -> np.ndarray:
    """By their buffers, here and in `ids_to_arrow`, as pyarrow's own conversions import pandas."""
    return np.concatenate(
        [
            np.empty(0, np.int64),
            *(np.frombuffer(ids.buffers()[1], np.int64, len(ids), 8 * ids.offset) for ids in column.chunks if len(ids)),
        ]
    )


def ids_to_arrow(ids: np.ndarray) -> pa.Array:
    return pa.Array.from_buffers(pa.int64(), len(ids), [None, pa.py_buffer(np.ascontiguousarray(ids, np.int64))])


def has_z(codes: np.ndarray) -> bool:
    return bool(np.isin(codes // 1000, (1, 3)).any())


def has_m(codes: np.ndarray) -> bool:
    return bool((codes >= 2000).any())


def is_curved(codes: np.ndarray) -> np.ndarray:
    return (codes % 1000 >= 8) & (codes % 1000 <= 14)


def follow_points(layer: Layer, rows: np.ndarray, sources: Callable[[int], Sources], first: int) -> None:
    """Thin the fields that hold a value for each point, in the `rows` that changed. GDAL keeps some as JSON text.

    `sources` counts the rows from `first`.
    """
    for name in (name for name in layer.fields.column_names if name in point_values.NAMES):
        old, index = layer.fields[name], layer.fields.column_names.index(name)
        values = old.to_pylist()
        for row in rows.tolist():
            if not isinstance(values[row], str):
                values[row] = point_values.followed(values[row], sources(first + row))
                continue
            with suppress(ValueError):
                if isinstance(parsed := json.loads(values[row]), (list, dict)):
                    values[row] = json.dumps(point_values.followed(parsed, sources(first + row)), ensure_ascii=False)
        if values != old.to_pylist():
            layer.fields = layer.fields.set_column(index, layer.fields.field(index), pa.array(values, old.type))
            layer.edited += (name,)
