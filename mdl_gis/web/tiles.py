"""Have GDAL encode the tiles of all zooms, and put them into an MBTiles file.

GDAL decides by a feature's place which tiles it goes to, and a piece's margin would reach into the next. So each tile
gets a slot of its own on a scratch map, with unused tiles around it, and is moved from there to its true place.
"""

from __future__ import annotations

import json
import math
import sqlite3
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely

from ..geometry.shapes import from_wkb, to_wkb
from ..geometry.wkb import Wkb
from .cutting import CELLS, MARGIN, cut, moved
from .projection import WORLD
from .zooms import Level

#: The scratch map's zoom, and the slots in one of its rows. The first row is on its edge, where GDAL has fewer
#: neighbours to cut a piece for.
_SCRATCH_ZOOM, _SLOTS = 22, 2**21 - 1

#: Writes an MBTiles file with these creation options. For each layer it gets geometries in Web Mercator, and the row of
#: the feature whose id and fields each is to have. It must name the layers as `layer_key` does.
Encoder = Callable[[Path, Mapping[str, str], Sequence[tuple[Wkb, np.ndarray]]], None]


def layer_key(number: int) -> str:
    """GDAL would change a name that it could not give to a table."""
    return f"layer{number}"


class _Slotted(NamedTuple):
    #: For each layer: its pieces on the scratch map, and their rows in its source.
    layers: list[tuple[np.ndarray, np.ndarray]]
    #: Rows of zoom, column and row, and of the slot's column and row.
    places: np.ndarray
    slots: int


def _slotted(level: Level, taken: int) -> _Slotted:
    """All tiles that one feature covers alone are alike, and share a slot."""
    cell, sizes = WORLD / CELLS / 2**level.zoom, [len(rows) for _, rows in level.layers]
    geometries = from_wkb(Wkb.concat([wkb for wkb, _ in level.layers]))
    pieces = cut(shapely.transform(geometries, lambda xy: np.rint((xy + WORLD / 2) / cell)), level.zoom)
    key = pieces.tile[:, 0] << 32 | pieces.tile[:, 1]
    _, first, tile, count = np.unique(key, return_index=True, return_inverse=True, return_counts=True)
    content = np.where((count == 1) & pieces.whole[first], ~pieces.feature[first], np.arange(len(first)))
    _, model, slot = np.unique(content, return_index=True, return_inverse=True)
    place = 2 * np.column_stack(np.divmod(taken + slot, _SLOTS)[::-1]) + (1, 0)

    own = np.flatnonzero(model[slot[tile]] == tile)
    own = own[pieces.feature[own].argsort(kind="stable")]
    scratch = moved(
        pieces.geometry[own], CELLS * (place[tile[own]] - 2 ** (_SCRATCH_ZOOM - 1)), WORLD / CELLS / 2**_SCRATCH_ZOOM
    )
    rows, ends = (
        np.concatenate([rows for _, rows in level.layers]),
        pieces.feature[own].searchsorted(np.cumsum(sizes)[:-1]),
    )
    layers = list(zip(np.split(scratch, ends), np.split(rows[pieces.feature[own]], ends)))
    return _Slotted(layers, np.c_[np.full(len(first), level.zoom), pieces.tile[first], place], len(model))


def _degrees(x: float, y: float) -> str:
    x, y = np.clip([x, y], -WORLD / 2, WORLD / 2) * 2 * math.pi / WORLD
    return f"{math.degrees(x):.7f},{math.degrees(math.atan(math.sinh(y))):.7f}"


def _described(scratch: Mapping[str, str], levels: Sequence[Level]) -> Iterable[tuple[str, str]]:
    """The scratch map's metadata, for the true zooms and place."""
    (top, *_), zooms = levels, {"minzoom": levels[-1].zoom, "maxzoom": levels[0].zoom}
    box = shapely.total_bounds(from_wkb(Wkb.concat([wkb for wkb, _ in top.layers])))
    layers = [{**layer, **zooms} for layer in json.loads(scratch["json"])["vector_layers"]]
    return {
        **scratch,
        **{key: str(zoom) for key, zoom in zooms.items()},
        "bounds": f"{_degrees(*box[:2])},{_degrees(*box[2:])}",
        "center": f"{_degrees(*(box[:2] + box[2:]) / 2)},{zooms['minzoom']}",
        "json": json.dumps({"vector_layers": layers}),
    }.items()


def write_mbtiles(
    path: Path, names: Sequence[str], levels: Sequence[Level], about: Mapping[str, str], encode: Encoder
) -> None:
    """`levels` run from the highest zoom down. `about` has GDAL's NAME, DESCRIPTION and TYPE."""
    slotted: list[_Slotted] = []
    for level in levels:
        slotted.append(_slotted(level, sum(each.slots for each in slotted)))
    layers = [[np.concatenate(column) for column in zip(*parts)] for parts in zip(*(each.layers for each in slotted))]
    options = {
        **about,
        **dict.fromkeys(("MINZOOM", "MAXZOOM"), str(_SCRATCH_ZOOM)),
        **dict.fromkeys(("MAX_SIZE", "MAX_FEATURES"), str(2**31 - 1)),
        "BUFFER": str(MARGIN + 1),
        "CONF": json.dumps({layer_key(number): {"target_name": name} for number, name in enumerate(names)}),
    }
    scratch = path.with_name("scratch.mbtiles")
    encode(scratch, options, [(to_wkb(geometries), rows) for geometries, rows in layers])
    with closing(sqlite3.connect(path)) as store:
        store.execute("ATTACH ? AS scratch", [str(scratch)])
        store.executescript(_SCHEMA)
        metadata = dict(store.execute("SELECT name, value FROM scratch.metadata"))
        store.executemany("INSERT INTO main.metadata VALUES (?, ?)", _described(metadata, levels))
        for each in slotted:
            store.executemany(_MOVE, map(np.ndarray.tolist, each.places))
        store.commit()
    scratch.unlink()


_SCHEMA = """
    CREATE TABLE main.metadata (name TEXT, value TEXT);
    CREATE TABLE main.tiles (zoom_level INTEGER, tile_column INTEGER, tile_row INTEGER, tile_data BLOB);
    CREATE UNIQUE INDEX main.tile_index ON tiles (zoom_level, tile_column, tile_row);
"""
_MOVE = """
    INSERT INTO main.tiles SELECT ?, ?, ?, tile_data FROM scratch.tiles
    WHERE zoom_level = (SELECT MAX(zoom_level) FROM scratch.tiles) AND tile_column = ? AND tile_row = ?
"""
