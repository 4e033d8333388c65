"""Shapely geometries to WKB and back. ISO WKB keeps Z, M, empty parts and nesting; ragged arrays do not."""

from __future__ import annotations

from typing import Any

import numpy as np
import shapely

from ..errors import GeometryError
from ..runtime.collector import without_collector
from ..runtime.compiler import COMPILED
from .single import by_geos, written_directly
from .wkb import Wkb

_RING, _COLLECTION = 2, 7
#: For no more geometries than this, sorting out the single ones takes longer than it saves.
_FEW = 4
#: As some builds of QGIS have it.
OLD_SHAPELY = shapely.__version__.startswith("2.0.")


def as_array(geometry: Any) -> np.ndarray:
    """One geometry or a sequence of them as an object array of the same shape."""
    if isinstance(geometry, shapely.Geometry) or geometry is None:
        array = np.empty((), object)
        array[()] = geometry
        return array
    array = np.asarray(geometry, object)
    for row in np.flatnonzero(~shapely.is_valid_input(array))[:1]:
        name = f"feature {row}" if array.ndim else "the input"
        raise GeometryError(f"{name} is a {type(array.flat[row]).__name__}, not a Shapely geometry")
    return array


def to_wkb(geometries: np.ndarray) -> Wkb:
    """WKB has no LinearRing, so one travels as a polygon's shell."""
    types = shapely.get_type_id(geometries)
    if np.count_nonzero(rings := types == _RING):
        geometries = geometries.copy()
        geometries[rings] = shapely.polygons(geometries[rings])
    is_worthwhile = COMPILED and not OLD_SHAPELY and len(geometries) > _FEW
    return written_directly(geometries, types) if is_worthwhile else by_geos(geometries)


def from_wkb(wkb: Wkb, rows: Any = slice(None), on_invalid: str = "raise") -> np.ndarray:
    blobs = wkb.to_list(rows)
    with without_collector():
        return shapely.from_wkb(np.fromiter(blobs, object, len(blobs)), on_invalid=on_invalid)


def made_valid(polygons: Any) -> Any:
    if OLD_SHAPELY:
        return shapely.make_valid(polygons)
    return shapely.make_valid(polygons, method="structure", keep_collapsed=False)


def updated(source: np.ndarray, wkb: Wkb, changed: np.ndarray) -> np.ndarray:
    """`source` with its changed features read from `wkb`, and with what WKB cannot say put back."""
    result, rows = source.copy(), changed.nonzero()[0]
    old, new = source[rows], from_wkb(wkb, rows)
    types = shapely.get_type_id(old)
    if np.count_nonzero(rings := types == _RING):
        # Rounding may have cut a ring in two.
        whole = shapely.get_exterior_ring(new[rings])
        new[rings] = np.where(shapely.is_missing(whole), shapely.boundary(new[rings]), whole)
    if np.count_nonzero(nested := types == _COLLECTION) and _holds_ring(old[nested]):
        new[nested] = [_with_rings(*pair) for pair in zip(old[nested], new[nested])]
    if np.count_nonzero(srid := shapely.get_srid(old)):
        new = shapely.set_srid(new, srid)
    result[rows] = new
    return result


def exceeds_wkb(geometries: np.ndarray) -> np.ndarray:
    """The geometries of which `updated` needs more than their WKB."""
    return np.isin(shapely.get_type_id(geometries), (_RING, _COLLECTION)) | (shapely.get_srid(geometries) != 0)


def _holds_ring(collections: np.ndarray) -> bool:
    parts = shapely.get_parts(collections)
    types = shapely.get_type_id(parts)
    return bool(len(parts)) and ((types == _RING).any() or _holds_ring(parts[types == _COLLECTION]))


def _with_rings(old: Any, new: Any) -> Any:
    if old.geom_type == "LinearRing":
        # Through a polygon's WKB, as only that keeps M: a shell is a line with a ring count before it.
        line = shapely.to_wkb(new, flavor="iso", byte_order=1)
        code = (int.from_bytes(line[1:5], "little") + 1).to_bytes(4, "little")
        return old if old.is_empty else shapely.from_wkb(b"\1" + code + b"\1\0\0\0" + line[5:]).exterior
    if old.geom_type == "GeometryCollection" and not old.is_empty:
        return shapely.geometrycollections([_with_rings(*pair) for pair in zip(old.geoms, new.geoms)])
    return new
