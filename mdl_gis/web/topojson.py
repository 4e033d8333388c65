"""TopoJSON from the engine's own arcs, and back to GeoJSON's features."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..errors import GeometryError
from ..geometry.arrays import gathered, owners_of
from ..geometry.mappings import geometry_of
from ..geometry.paths import POINT, SHELL, flatten, heights_of
from ..geometry.wkb import COLLECTION_CODE, MOST_LEVELS, TYPE_NAMES, Wkb, type_codes
from ..runtime.workers import Workers
from ..topology.arcs import cut, departures
from ..topology.rings import ring_areas
from ..topology.rounding import from_cells
from ..topology.routes import free_ring_starts, routes_of

#: How deep each type's lists of paths or positions go.
_DEPTHS = dict(zip(TYPE_NAMES, (0, 0, 1, 1, 1, 2)))
#: The members of a feature that a TopoJSON object does not take over.
_GEOMETRIC = ("type", "geometry", "bbox", "arcs", "coordinates", "geometries")
#: A vertex within this share of a cell is on the grid.
_ON_GRID = 1e-4
#: Quantized files pass the antimeridian and the poles by a little.
_LON_LAT = 181, 91


class Encoded(NamedTuple):
    #: The topology's `transform`, `bbox` and `arcs`, and each feature's geometry as an object.
    members: dict[str, Any]
    geometries: list[dict[str, Any]]


def _quantized(xy: np.ndarray, cell: float) -> tuple[np.ndarray, dict[str, Any]]:
    """Whole cells, if all vertices are on the grid. A mask keeps some off it."""
    if not cell or not len(xy) or abs(xy / cell - (cells := np.rint(xy / cell))).max() > _ON_GRID:
        return xy, {}
    origin = cells.min(axis=0)
    transform = {"scale": [cell, cell], "translate": from_cells(origin, cell).tolist()}
    return (cells - origin).astype(np.int64), {"transform": transform}


def _positions(xy: np.ndarray, heights: np.ndarray | None, vertex: np.ndarray) -> list[list[float]]:
    if heights is None:
        return xy.tolist()
    return [[*place, z] if z == z else place for place, z in zip(xy.tolist(), heights[vertex].tolist())]


def _in_runs(items: list[Any], offsets: np.ndarray) -> list[list[Any]]:
    ends = offsets.tolist()
    return [items[start:stop] for start, stop in zip(ends, ends[1:])]


def _object(kind: str, paths: list[Any], is_shell: list[bool]) -> dict[str, Any]:
    """`paths` are positions for points, and else lists of arcs."""
    if kind == "MultiPolygon":
        starts = [number for number, shell in enumerate(is_shell) if shell]
        paths = [paths[start:stop] for start, stop in zip(starts, [*starts[1:], len(paths)])]
    if not paths:
        return {"type": None}
    return {"type": kind, "coordinates" if "Point" in kind else "arcs": paths if _DEPTHS[kind] else paths[0]}


def _count_paths(coordinates: Any, depth: int) -> int:
    return sum(_count_paths(item, depth - 1) for item in coordinates) if depth else bool(len(coordinates))


def _collection(geometry: Mapping[str, Any], paths: Iterator[tuple[Any, bool]]) -> dict[str, Any]:
    """Each member takes as many of the `paths` as it has."""
    if "geometries" in geometry:
        return {"type": geometry["type"], "geometries": [_collection(each, paths) for each in geometry["geometries"]]}
    own = [next(paths) for _ in range(_count_paths(geometry["coordinates"], _DEPTHS[geometry["type"]]))]
    return _object(geometry["type"], [path for path, _ in own], [shell for _, shell in own])


def encoded(wkb: Wkb, cell: float) -> Encoded:
    """Shells run clockwise, as d3 expects. Borders are shared unless their heights differ."""
    layer, workers = flatten(wkb, len(wkb), Workers(1)), Workers(1)
    if layer.curved.any():
        raise GeometryError("TopoJSON cannot hold curves, TINs or polyhedral surfaces")
    paths, heights, is_point = layer.paths, heights_of(layer.paths), layer.paths.kind == POINT
    routes = routes_of(paths, is_point.astype(np.int32), np.zeros(len(is_point), bool), workers)
    if heights is None or np.array_equal(heights[routes.place], heights[routes.origin], equal_nan=True):
        routes = free_ring_starts(routes, paths, np.zeros(len(paths.xy), bool), workers)
    else:
        routes = routes._replace(place=routes.origin)
    arcs, uses = cut(paths, routes, workers)

    vertex = departures(routes, arcs, uses)
    path = owners_of(routes.offsets, vertex)
    used, arc = np.unique(owners_of(arcs.offsets, uses.slot[vertex]), return_inverse=True)
    turned = ((paths.kind >= SHELL) & ((ring_areas(paths.xy, routes, workers) > 0) == (paths.kind == SHELL)))[path]
    arc = np.where((uses.step[vertex] < 0) != turned, ~arc, arc)
    arc = arc[np.lexsort((np.where(turned, -vertex, vertex), path))]
    items = _in_runs(arc.tolist(), path.searchsorted(np.arange(len(is_point) + 1)))

    xy, members = _quantized(paths.xy, cell)
    offsets, slot = gathered(arcs.offsets, used)
    lone = np.diff(offsets) == 1  # Where a line rests, its arc must still have two positions.
    place = arcs.place[np.insert(slot, offsets[:-1][lone], slot[offsets[:-1][lone]])]
    offsets, steps = offsets + np.append(0, lone.cumsum()), xy[place]
    if members:
        steps[1:] -= xy[place[:-1]]
        steps[offsets[:-1]] = xy[place[offsets[:-1]]]
    if len(xy):
        members["bbox"] = [*paths.xy.min(axis=0).tolist(), *paths.xy.max(axis=0).tolist()]
    members["arcs"] = _in_runs(_positions(steps, heights, place), offsets)
    points = paths.offsets[:-1][is_point]
    for number, position in zip(np.flatnonzero(is_point).tolist(), _positions(xy[points], heights, points)):
        items[number] = position

    codes, shells = type_codes(wkb) % 1000, _in_runs((paths.kind == SHELL).tolist(), layer.first_path)
    nested = iter(wkb.to_list(codes == COLLECTION_CODE))
    geometries = [
        _collection(geometry_of(next(nested) or b""), zip(own, is_shell))
        if code == COLLECTION_CODE
        else _object(TYPE_NAMES[code - 1], own, is_shell)
        for code, own, is_shell in zip(codes.tolist(), _in_runs(items, layer.first_path), shells)
    ]
    return Encoded(members, geometries)


def as_object(feature: Mapping[str, Any], geometry: dict[str, Any]) -> dict[str, Any]:
    """With the feature's id, properties and foreign members."""
    others = {key: value for key, value in feature.items() if key not in _GEOMETRIC}
    if not others.get("properties"):
        others.pop("properties", None)
    return {**geometry, **others}


def _rows(positions: Sequence[Sequence[float]]) -> np.ndarray:
    """X, Y and Z, which is NaN where a position has none."""
    if {2} == set(map(len, positions)):
        return np.pad(np.array(positions, float), ((0, 0), (0, 1)), constant_values=np.nan)
    return np.array([(position[0], position[1], *position[2:3], np.nan)[:3] for position in positions], float)


class Topology:
    """Gives a TopoJSON document's objects as GeoJSON's features."""

    def __init__(self, root: Mapping[str, Any]) -> None:
        self._transform = [
            np.array(root["transform"][key], float) for key in ("scale", "translate") if root.get("transform")
        ]
        #: Whether all its positions could be longitudes and latitudes.
        self.is_lon_lat = True
        self._arcs = [self._placed(_rows(arc).reshape(-1, 3), deltas=True) for arc in root.get("arcs", ())]
        self.layers = {name: self._features(member) for name, member in root["objects"].items()}

    def _placed(self, rows: np.ndarray, deltas: bool) -> np.ndarray:
        if self._transform:
            cells = rows[:, :2].cumsum(axis=0) if deltas else rows[:, :2]
            rows[:, :2] = cells * self._transform[0] + self._transform[1]
        self.is_lon_lat &= bool((abs(rows[:, :2]) <= _LON_LAT).all())
        return rows

    def _features(self, member: Mapping[str, Any]) -> list[dict[str, Any]]:
        return [
            {
                "type": "Feature",
                "properties": {},
                **{key: value for key, value in each.items() if key not in _GEOMETRIC},
                "geometry": self._geometry(each, 0),
            }
            for each in (member["geometries"] if member["type"] == "GeometryCollection" else [member])
        ]

    def _geometry(self, member: Mapping[str, Any], level: int) -> dict[str, Any] | None:
        if (kind := member.get("type")) is None:
            return None
        if kind == "GeometryCollection":
            if level >= MOST_LEVELS:
                raise ValueError(f"its collections are nested deeper than the limit of {MOST_LEVELS} levels")
            inner = (self._geometry(each, level + 1) for each in member["geometries"])
            return {"type": kind, "geometries": list(filter(None, inner))}
        if kind not in _DEPTHS:
            raise ValueError(f"{kind!r} is no type of geometry")
        if "Point" not in kind:
            return {"type": kind, "coordinates": self._paths(member["arcs"], _DEPTHS[kind])}
        rows = self._placed(_rows([member["coordinates"]] if kind == "Point" else member["coordinates"]), deltas=False)
        return {"type": kind, "coordinates": _listed(rows)[0] if kind == "Point" else _listed(rows)}

    def _paths(self, arcs: Sequence[Any], depth: int) -> list[Any]:
        if depth:
            return [self._paths(inner, depth - 1) for inner in arcs]
        parts = [self._arcs[arc] if arc >= 0 else self._arcs[~arc][::-1] for arc in map(int, arcs)]
        return _listed(np.concatenate([parts[0][:1], *(part[1:] for part in parts)])) if parts else []


def _listed(rows: np.ndarray) -> list[list[float]]:
    if np.isnan(rows[:, 2]).all():
        return rows[:, :2].tolist()
    return _positions(rows[:, :2], rows[:, 2], np.arange(len(rows)))
