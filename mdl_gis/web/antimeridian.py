"""Cut what is stitched across 180 degrees, as d3's world maps are, so that it is right on a plane too."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
import shapely
import shapely.affinity

from ..geometry.arrays import owners_of
from ..geometry.paths import POINT, flatten
from ..geometry.shapes import from_wkb, made_valid
from ..geometry.wkb import Wkb
from ..runtime.workers import Workers

#: An edge jumps if the other way round the globe is shorter than this, in degrees.
_SHORT_WAY = 5.0


def _jumps(lon: np.ndarray) -> np.ndarray:
    """For each edge of a path: 1 or -1 if it jumps east or west. A box around the world has none."""
    step = np.diff(lon)
    beside = np.minimum(abs(np.roll(step, 1)), abs(np.roll(step, -1)))
    corner = (beside < 1e-9) & ((abs(abs(step) - 360) < 1e-9) | (len(lon) == 5))
    return -np.sign(step) * ((abs(abs(step) - 360) < _SHORT_WAY) & ~corner)


def _collected(parts: Any, dimensions: int) -> Any:
    parts = shapely.get_parts(shapely.get_parts(parts))
    parts = parts[(shapely.get_dimensions(parts) == dimensions) & ~shapely.is_empty(parts)]
    return shapely.multilinestrings(parts) if dimensions == 1 else shapely.union_all(parts)


def wrapped(geometry: Any, last_latitude: float = 90.0) -> Any:
    """With what passes 180 degrees on the other side, and without what lies beyond the latitude."""
    parts = [
        shapely.affinity.translate(geometry & shapely.box(west, -last_latitude, west + 360, last_latitude), -180 - west)
        for west in (-540, -180, 180)
    ]
    return _collected(parts, shapely.get_dimensions(geometry))


def _unrolled(path: Any) -> np.ndarray:
    """Without jumps. Most vertices keep their longitudes, and so their shared borders."""
    xy = shapely.get_coordinates(path, include_z=path.has_z)
    turns = np.append(0, _jumps(xy[:, 0]).cumsum())
    xy[:, 0] += 360 * (turns - np.median(turns).round())
    return xy


def _inside(ring: Any) -> Any:
    """A ring round the globe encloses the nearer pole."""
    xy = _unrolled(ring)
    lap = xy[-1] - xy[0]
    if abs(lap[0]) < 180:
        return wrapped(made_valid(shapely.Polygon(xy)))
    xy = np.concatenate([xy[:-1] + count * lap for count in (-1, 0, 1)])
    ends = xy[[-1, 0]]
    ends[:, 1] = np.copysign(90, xy[:, 1].mean())
    return _collected(made_valid(shapely.Polygon(np.r_[xy, ends])) & shapely.box(-180, -90, 180, 90), 2)


def _cut(geometry: Any) -> Any:
    if geometry.geom_type == "GeometryCollection":
        return shapely.GeometryCollection([_cut(member) for member in geometry.geoms])
    dimensions, parts = shapely.get_dimensions(geometry), shapely.get_parts(geometry)
    for number in np.flatnonzero(np.ptp(shapely.bounds(parts)[:, ::2], axis=1) > 360 - _SHORT_WAY):
        if dimensions == 1:
            parts[number] = wrapped(shapely.LineString(_unrolled(parts[number])))
        else:
            parts[number] = functools.reduce(
                shapely.symmetric_difference, map(_inside, shapely.get_rings(parts[number]))
            )
    parts = shapely.get_parts(parts)
    return (shapely.multipoints, shapely.multilinestrings, shapely.multipolygons)[dimensions](parts)


def unstitched(wkb: Wkb) -> Wkb:
    """`wkb` is in lon/lat. Few features have an edge that long, and the others stay as they are."""
    paths = flatten(wkb, len(wkb), Workers(1)).paths
    long = np.unique(owners_of(paths.offsets, np.flatnonzero(abs(np.diff(paths.xy[:, 0])) > 360 - _SHORT_WAY)))
    jumping = [
        path
        for path in long[paths.kind[long] != POINT]
        if _jumps(paths.xy[paths.offsets[path] : paths.offsets[path + 1], 0]).any()
    ]
    if not jumping:
        return wkb
    rows, blobs = np.unique(paths.feature[jumping]), wkb.to_list()
    for row, geometry in zip(rows, from_wkb(wkb, rows)):
        blobs[row] = shapely.to_wkb(_cut(geometry), flavor="iso", byte_order=1)
    return Wkb.from_list(blobs)
