"""Make features valid again after rounding has closed something thin in them: a spike, a neck, a hole or a part."""

from __future__ import annotations

import math
import struct
from typing import Any

import numpy as np
import shapely

from ..runtime.workers import Workers
from .paths import Paths, flatten, width_of
from .shapes import from_wkb, made_valid
from .wkb import TYPE_NAMES, Wkb


def _beside(value: float, size: float) -> float:
    """The next grid line towards 0, which is still on the globe."""
    return float(f"{value - math.copysign(size, value):.15g}")


def _areas(shape: Any, size: float) -> Any:
    """What has area, wound as it was. If nothing has, half a cell stands for the feature."""
    parts = [part for part in shapely.get_parts(shapely.get_parts(made_valid(shape))) if part.area > 0]
    if not parts:
        x, y = shapely.get_coordinates(shape)[0]
        parts = [shapely.Polygon([(x, y), (_beside(x, size), y), (x, _beside(y, size))])]
    return parts


def _valid(shape: Any, source: Any, size: float) -> Any:
    if shape.is_valid:
        return shape
    if shape.geom_type == "LineString":
        x, y = shapely.get_coordinates(shape)[0]
        return shapely.LineString([(x, y), (_beside(x, size), y)])
    if shape.geom_type in ("MultiLineString", "GeometryCollection"):
        return type(shape)([_valid(*pair, size) for pair in zip(shape.geoms, source.geoms) if not pair[0].is_empty])
    sign = 1 if max(shapely.get_parts(source), key=shapely.area).exterior.is_ccw else -1
    parts = [shapely.geometry.polygon.orient(part, sign) for part in _areas(shape, size)]
    return parts[0] if len(parts) == 1 and shape.geom_type == "Polygon" else shapely.MultiPolygon(parts)


class _Writer:
    """WKB for a flat shape, with each vertex's Z and M from the nearest one of the feature that it came from."""

    def __init__(self, paths: Paths, first: int, last: int) -> None:
        self._dimensions = int(paths.dimensions[first:last].max())
        rows = [np.zeros((0, width_of(self._dimensions) // 8))]
        for path in range(first, last):
            count, width = paths.offsets[path + 1] - paths.offsets[path], width_of(int(paths.dimensions[path])) // 8
            own = paths.doubles[paths.at[path] :: 8][: count * width].reshape(count, width)
            rows.append(np.pad(own, ((0, 0), (0, rows[0].shape[1] - width))))
        self._rows = np.concatenate(rows)

    def _vertices(self, path: Any) -> bytes:
        xy = shapely.get_coordinates(path)
        if self._dimensions:
            tree = shapely.STRtree(shapely.points(self._rows[:, :2]))
            xy = np.c_[xy, self._rows[tree.nearest(shapely.points(xy)), 2:]]
        return xy.astype("<f8").tobytes()

    def write(self, shape: Any) -> bytes:
        head = struct.pack("<BI", 1, TYPE_NAMES.index(shape.geom_type) + 1 + 1000 * self._dimensions)
        if shape.geom_type == "Point":
            return head + self._vertices(shape)
        if hasattr(shape, "geoms"):
            return head + struct.pack("<I", len(shape.geoms)) + b"".join(map(self.write, shape.geoms))
        is_polygon = shape.geom_type == "Polygon"
        paths = shapely.get_rings(shape) if is_polygon else [shape]
        counted = [struct.pack("<I", len(path.coords)) + self._vertices(path) for path in paths]
        return head + (struct.pack("<I", len(paths)) if is_polygon else b"") + b"".join(counted)


def repaired(wkb: Wkb, source: Wkb, rows: np.ndarray, size: float) -> Wkb:
    """`wkb`, in which the features `rows` are valid if they were in the `source`."""
    shapes, sources = from_wkb(wkb, rows, "ignore"), from_wkb(source, rows, "ignore")
    broken = np.flatnonzero(~shapely.is_valid(shapes) & shapely.is_valid(sources))
    if not len(broken):
        return wkb
    layer, blobs = flatten(wkb, len(wkb), Workers(1)), wkb.to_list()
    for row, shape, old in zip(rows[broken], shapely.force_2d(shapes[broken]), sources[broken]):
        blobs[row] = _Writer(layer.paths, *layer.first_path[row : row + 2]).write(_valid(shape, old, size))
    return Wkb.from_list(blobs)
