"""A partition on its way out to the tiles and back. Only geometry travels, as arrays that Dask can size and spill."""

from __future__ import annotations

from typing import Any

import numpy as np
import shapely

from ..api import Given
from ..errors import GeometryError
from ..geometry import shapes
from ..geometry.paths import flatten
from ..geometry.rebuild import Selection, rebuild
from ..geometry.wkb import Wkb
from ..workers import Workers
from .tiles import Tiling, boxes_of, meets

Arrays = dict[str, np.ndarray]
_SAMPLE = 1000


def pack(partition: Any, number: int, columns: dict[str, str]) -> tuple[Arrays, Any, np.ndarray]:
    """The geometry with the columns that options name, the rest of the partition, and a sample of its vertices."""
    given = Given(partition)
    wkb = shapes.to_wkb(given.geometries)
    try:
        layer = flatten(wkb, len(wkb), Workers(1))
    except GeometryError as error:
        raise GeometryError(f"partition {number}: {error}") from None
    xy, firsts = layer.paths.xy, layer.paths.offsets[layer.first_path]
    boxes, present = np.full((len(wkb), 4), np.nan), np.diff(firsts) > 0
    boxes[present] = boxes_of(xy, firsts[:-1][present])
    stride = len(xy) // _SAMPLE + 1
    packed = {name: np.asarray(partition[column]) for name, column in columns.items()}
    packed.update(data=wkb.data, offsets=wkb.offsets, boxes=boxes, firsts=firsts)
    rest = given.with_geometries(np.where(shapes.exceeds_wkb(given.geometries), given.geometries, None))
    return packed, rest, np.insert(xy[::stride], 2, stride, axis=1)


def deal(packed: Arrays, tiling: Tiling) -> list[Arrays]:
    """For each tile, the features that reach it."""
    blobs, pieces = np.array(Wkb(packed["data"], packed["offsets"]).to_list(), object), []
    for reach in tiling.reach:
        rows = np.flatnonzero(meets(packed["boxes"], reach))
        wkb = Wkb.from_list(blobs[rows])
        piece = {name: values[rows] for name, values in packed.items() if name not in ("data", "offsets", "boxes")}
        pieces.append({**piece, "data": wkb.data, "offsets": wkb.offsets})
    return pieces


def unpack(packed: Arrays, rest: Any, kept: list[Arrays]) -> Any:
    """The partition again, with the vertices that the tiles kept."""
    wkb, workers = Wkb(packed["data"], packed["offsets"]), Workers(1)
    layer = flatten(wkb, len(wkb), workers)
    origin, xy, home = (np.concatenate([piece[name] for piece in kept]) for name in ("origin", "xy", "home"))
    before = np.where(origin < 0, ~origin, origin)
    along = abs(home - layer.paths.xy[before]).sum(axis=1)
    order = np.lexsort((along, before))
    offsets = before[order].searchsorted(layer.paths.offsets)
    result, _ = rebuild(layer, Selection(offsets, origin[order], order.astype(np.int32), xy), len(wkb), workers)
    given = Given(rest)
    present = (np.diff(packed["firsts"]) > 0) | shapely.is_missing(given.geometries)
    return given.with_geometries(shapes.updated(given.geometries, result, present))
