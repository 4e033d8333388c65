"""Cut a zoom's features into tiles. Coordinates are cells here, counted from the map's south-west corner.

GDAL would cut them too, but it clips the whole feature anew for each tile, and rounding its cut can leave a polygon
invalid. Halving is quicker, and finds the blocks of tiles that a polygon covers.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import shapely

from ..geometry.arrays import owners

#: A tile's side, and how far its features reach beyond that, so that an outline does not show the cut.
CELLS, MARGIN = 4096, 64
#: Two neighbours' cuts of one border may differ in their last digits, and must round alike.
_PAST_A_TIE = 1e-4
_WHOLE_TILE = shapely.box(-MARGIN, -MARGIN, CELLS + MARGIN, CELLS + MARGIN)


class Pieces(NamedTuple):
    """Columns, with a row for each feature in each tile."""

    #: In the tile's own cells.
    geometry: np.ndarray
    feature: np.ndarray
    #: Rows of column and row.
    tile: np.ndarray
    #: Whether it covers the tile.
    whole: np.ndarray


def _parts(geometries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All single points, lines and polygons, and which geometry each is from."""
    owner = np.arange(len(geometries))
    while (shapely.get_type_id(geometries) >= shapely.GeometryType.MULTIPOINT).any():
        geometries, inner = shapely.get_parts(geometries, return_index=True)
        owner = owner[inner]
    present = shapely.get_num_coordinates(geometries) > 0
    return geometries[present], owner[present]


def _halved(parts: np.ndarray, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, ...]:
    """Cut each part's block of tiles in two. Returns the new parts, which old one each is from, and their blocks."""
    rows, axis = np.arange(len(parts)), (high - low).argmax(axis=1)
    middle, low, high = (low + high)[rows, axis] // 2, np.tile(low, (2, 1)), np.tile(high, (2, 1))
    high[rows, axis], low[rows + len(rows), axis] = middle, middle + 1
    halves = shapely.intersection(
        np.tile(parts, 2), shapely.box(*(low * CELLS - MARGIN).T, *((high + 1) * CELLS + MARGIN).T)
    )
    new, half = _parts(halves)
    alike = shapely.get_dimensions(new) == shapely.get_dimensions(parts)[half % len(parts)]
    return new[alike], half[alike] % len(parts), low[half[alike]], high[half[alike]]


def moved(geometries: np.ndarray, offsets: np.ndarray, scale: float) -> np.ndarray:
    """Each by its own offset, then to whole cells, and then scaled."""
    xy, owner = shapely.get_coordinates(geometries, return_index=True)
    return shapely.set_coordinates(geometries.copy(), np.rint(xy + offsets[owner] + _PAST_A_TIE) * scale)


def _in_single_tiles(parts: np.ndarray, feature: np.ndarray, tile: np.ndarray) -> Pieces:
    """A feature's parts of one kind are one piece again, and valid on the grid."""
    kind = shapely.get_dimensions(parts)
    order = np.lexsort((kind, feature, *tile.T))
    keys = np.c_[tile, feature, kind][order]
    begins = np.diff(keys, axis=0, prepend=np.full((1, 4), -1)).any(axis=1)
    parts, piece, first, exact = parts[order], begins.cumsum() - 1, keys[begins], np.empty(begins.sum(), object)
    for dimension, collect in enumerate((shapely.multipoints, shapely.multilinestrings, shapely.multipolygons)):
        if (own := keys[:, 3] == dimension).any():
            collect(parts[own], indices=piece[own], out=exact)
    corner = -CELLS * first[:, :2]
    rounded = moved(exact, corner, 1.0)
    broken = np.flatnonzero((first[:, 3] == 2) & ~shapely.is_valid(rounded))
    rounded[broken] = moved(shapely.set_precision(exact[broken], 1.0), corner[broken], 1.0)
    return Pieces(rounded, first[:, 2], first[:, :2], np.zeros(len(first), bool))


def cut(geometries: np.ndarray, zoom: int) -> Pieces:
    """The `geometries` are valid, and on whole cells."""
    (parts, feature), single, covered = _parts(geometries), [], []
    low, high = np.zeros((len(parts), 2), np.int64), np.full((len(parts), 2), 2**zoom - 1, np.int64)
    while True:
        bounds = shapely.bounds(parts)
        low, high = (
            ((bounds[:, side] + margin) // CELLS).astype(np.int64).clip(low, high)
            for side, margin in ((slice(2), -MARGIN), (slice(2, 4), MARGIN))
        )
        whole = shapely.area(parts) > ((high - low + 1.0) * CELLS + 2 * MARGIN).prod(axis=1) - 0.1
        done = (low == high).all(axis=1) & ~whole
        single.append((parts[done], feature[done], low[done]))
        covered.append((feature[whole], low[whole], high[whole]))
        rest = np.flatnonzero(~(done | whole))
        if not len(rest):
            break
        parts, old, low, high = _halved(parts[rest], low[rest], high[rest])
        feature = feature[rest[old]]

    feature, low, high = map(np.concatenate, zip(*covered))
    size = high - low + 1
    offsets = np.append(0, size.prod(axis=1).cumsum())
    block = owners(offsets)
    tile = low[block] + np.column_stack(np.divmod(np.arange(len(block)) - offsets[block], size[block, 1]))
    squares = Pieces(np.full(len(block), _WHOLE_TILE), feature[block], tile, np.ones(len(block), bool))
    return Pieces(*map(np.concatenate, zip(_in_single_tiles(*map(np.concatenate, zip(*single))), squares)))
