"""A partition on its way out to the tiles and back. Only geometry travels, as arrays that Dask can size and spill."""

from __future__ import annotations

import numpy as np

from ..errors import GeometryError
from ..geometry.paths import flatten
from ..geometry.rebuild import Vertices, rebuild
from ..geometry.sizes import feature_boxes
from ..geometry.wkb import Wkb
from ..runtime.workers import Workers
from .tiles import Tiling, meets

Arrays = dict[str, np.ndarray]
_SAMPLE = 1000


def pack(wkb: Wkb, name: str, values: Arrays) -> tuple[Arrays, np.ndarray]:
    """The geometry with the options' values for each feature, and a sample of its vertices."""
    try:
        layer = flatten(wkb, len(wkb), Workers(1))
    except GeometryError as error:
        raise GeometryError(f"{name}: {error}") from None
    xy, firsts = layer.paths.xy, layer.paths.offsets[layer.first_path]
    stride = len(xy) // _SAMPLE + 1
    packed = {**values, "data": wkb.data, "offsets": wkb.offsets, "boxes": feature_boxes(layer), "firsts": firsts}
    return packed, np.insert(xy[::stride], 2, stride, axis=1)


def deal(packed: Arrays, tiling: Tiling) -> list[Arrays]:
    """For each tile, the features that reach it."""
    blobs, pieces = np.array(Wkb(packed["data"], packed["offsets"]).to_list(), object), []
    for reach in tiling.reach:
        rows = np.flatnonzero(meets(packed["boxes"], reach))
        wkb = Wkb.from_list(blobs[rows])
        piece = {name: values[rows] for name, values in packed.items() if name not in ("data", "offsets", "boxes")}
        pieces.append({**piece, "data": wkb.data, "offsets": wkb.offsets})
    return pieces


def rebuilt(packed: Arrays, kept: list[Arrays]) -> Wkb:
    """The geometry again, with the vertices that the tiles kept."""
    wkb, workers = Wkb(packed["data"], packed["offsets"]), Workers(1)
    layer = flatten(wkb, len(wkb), workers)
    names = "origin", "xy", "along", "anchors"
    origin, xy, along, of_gained = (np.concatenate([piece[name] for piece in kept]) for name in names)
    anchors = xy.copy()
    anchors[origin < 0] = of_gained
    before = np.where(origin < 0, ~origin, origin)
    order = np.lexsort((along, before))
    offsets = before[order].searchsorted(layer.paths.offsets)
    return rebuild(layer, Vertices(offsets, origin[order], order.astype(np.int32), xy, anchors), len(wkb), workers)[0]
