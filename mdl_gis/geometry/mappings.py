"""GeoJSON-like features to WKB and back."""

from __future__ import annotations

import json
import struct
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ..errors import GeometryError
from ..options import PER_FEATURE
from .wkb import MOST_LEVELS, POINT_CODE, POLYGON_CODE, TYPE_NAMES, Wkb

#: What WKB adds to a type's code for each length of position: nothing, Z, or Z and M.
_DIMENSIONS = {2: 0, 3: 1000, 4: 3000}


def property_columns(features: Sequence[Mapping[str, Any]], options: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """The properties that options name, as columns."""
    rows = [feature.get("properties") or {} for feature in features]
    names = [options[option] for option in PER_FEATURE if isinstance(options.get(option), str)]
    return {name: np.array([row.get(name) for row in rows]) for name in names if any(name in row for row in rows)}


def features_to_wkb(features: Sequence[Any]) -> Wkb:
    blobs = []
    for row, feature in enumerate(features):
        if not isinstance(feature, Mapping) or not ("geometry" in feature or feature.get("type") == "Feature"):
            raise GeometryError(f"feature {row} is not a GeoJSON-like feature: it has no geometry member")
        try:
            blobs.append(None if feature.get("geometry") is None else _encode(feature["geometry"]))
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise GeometryError(f"feature {row} has a malformed geometry: {error}") from error
    return Wkb.from_list(blobs)


def with_geometries(
    features: Sequence[Any], wkb: Wkb, changed: np.ndarray, *, measures: bool = True
) -> list[dict[str, Any]]:
    """Copies of the features, in which those that `changed` have the geometry from `wkb`, with or without its M."""
    results = [dict(feature) for feature in features]
    rows = np.flatnonzero(changed)
    for row, blob in zip(rows.tolist(), wkb.to_list(rows)):
        old = results[row]["geometry"]
        geometry = {**(old if isinstance(old, Mapping) else {}), **geometry_of(blob or b"", measures=measures)}
        results[row]["geometry"] = geometry
        for holder in (results[row], geometry):
            if holder.get("bbox"):
                holder["bbox"] = bounding_box([geometry], holder["bbox"])
    return results


json_text = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def collection_text(members: Mapping[str, Any], features: Sequence[Any]) -> str:
    """A FeatureCollection with one feature on each line."""
    members = {key: value for key, value in members.items() if key != "features"}
    return json_text(members)[:-1] + ',"features":[\n' + ",\n".join(map(json_text, features)) + "\n]}\n"


def bounding_box(geometries: Iterable[Any], old: Sequence[float]) -> Sequence[float]:
    """A `bbox` member that fits again. One that crosses the antimeridian stays."""
    axes = len(old) // 2
    paths = [path[:, :axes] for geometry in geometries if geometry for path in _paths(geometry)]
    if not paths or old[0] > old[axes] or any(path.shape[1] < axes for path in paths):
        return old
    points = np.concatenate(paths)
    return [*np.nanmin(points, axis=0).tolist(), *np.nanmax(points, axis=0).tolist()]


def _positions(path: Sequence[Any]) -> np.ndarray:
    """A path as rows. Where only some positions have a height, the others get NaN."""
    if isinstance(path, np.ndarray) and path.ndim == 2 and path.shape[1] in _DIMENSIONS:
        return path.astype("<f8")
    lengths = set(map(len, path))
    if not lengths <= set(_DIMENSIONS):
        raise ValueError("a position must have 2 to 4 numbers")
    if len(lengths) > 1:
        path = [[*position, *[np.nan] * (max(lengths) - len(position))] for position in path]
    return np.array(path, "<f8").reshape(len(path), max(lengths, default=2))


def _paths(geometry: Mapping[str, Any]) -> list[np.ndarray]:
    if geometry["type"] == "GeometryCollection":
        return [path for member in geometry["geometries"] for path in _paths(member)]
    return [path for part in _parts(geometry) for path in part if len(path)]


def _parts(geometry: Mapping[str, Any]) -> list[list[np.ndarray]]:
    """The paths of each point, line or polygon."""
    kind, coordinates = geometry["type"], geometry["coordinates"]
    parts = coordinates if kind.startswith("Multi") else [coordinates]
    if kind.endswith("Point"):
        return [[_positions([part if len(part) else (np.nan, np.nan)])] for part in parts]
    if kind.endswith("LineString"):
        return [[_positions(part)] for part in parts]
    return [[_closed(_positions(ring)) for ring in part] for part in parts]


def _closed(ring: np.ndarray) -> np.ndarray:
    return np.vstack([ring, ring[0]]) if len(ring) and (ring[0, :2] != ring[-1, :2]).any() else ring


def _encode(geometry: Any, level: int = 0) -> bytes:
    geometry = getattr(geometry, "__geo_interface__", geometry)
    if geometry.get("type") not in TYPE_NAMES:
        raise ValueError(f"its type is {geometry.get('type')!r}")
    code = TYPE_NAMES.index(geometry["type"]) + 1
    if code == 7:
        if level >= MOST_LEVELS:
            raise ValueError(f"its collections are nested deeper than the limit of {MOST_LEVELS} levels")
        members = [_encode(member, level + 1) for member in geometry["geometries"]]
        extra = max((struct.unpack_from("<I", member, 1)[0] // 1000 * 1000 for member in members), default=0)
        return struct.pack("<BII", 1, code + extra, len(members)) + b"".join(members)
    parts = _parts(geometry)
    width = max((path.shape[1] for part in parts for path in part), default=2)
    single = (code - 1) % 3 + 1
    pieces = [struct.pack("<BII", 1, code + _DIMENSIONS[width], len(parts))] if code > 3 else []
    for part in parts:
        pieces += [
            struct.pack("<BI", 1, single + _DIMENSIONS[width]),
            struct.pack("<I", len(part)) if single == POLYGON_CODE else b"",
        ]
        for path in part:
            missing = width - path.shape[1]
            full = np.pad(path, ((0, 0), (0, missing)), constant_values=np.nan) if missing else path
            pieces += [b"" if single == POINT_CODE else struct.pack("<I", len(path)), full.tobytes()]
    return b"".join(pieces)


def geometry_of(blob: bytes, *, measures: bool = True) -> dict[str, Any]:
    return _decode(blob, 0, measures)[0]


def _decode_path(blob: bytes, at: int, count: int, dimensions: int, measures: bool) -> tuple[list[list[float]], int]:
    width = (2, 3, 3, 4)[dimensions]
    path = np.frombuffer(blob, "<f8", count * width, at).reshape(count, width)
    # GeoJSON has no place for M without Z.
    shown = path[:, : 2 if dimensions == 2 else 4 if measures else 3]
    positions = shown.tolist()
    if np.isnan(shown).any():
        positions = [position[: np.append(np.isnan(position), True).argmax()] for position in positions]
    return positions, at + path.nbytes


def _decode(blob: bytes, at: int, measures: bool) -> tuple[dict[str, Any], int]:
    """The geometry that starts at a byte, and the byte after it."""
    dimensions, code = divmod(struct.unpack_from("<I", blob, at + 1)[0], 1000)
    if code > len(TYPE_NAMES):
        raise GeometryError("GeoJSON cannot hold curves, TINs or polyhedral surfaces")
    if code == 1:
        positions, at = _decode_path(blob, at + 5, 1, dimensions, measures)
        return {"type": "Point", "coordinates": positions[0]}, at
    (count,), at = struct.unpack_from("<I", blob, at + 5), at + 9
    items: list[Any] = []
    if code == 2:
        items, at = _decode_path(blob, at, count, dimensions, measures)
    elif code == 3:
        for _ in range(count):
            ring, at = _decode_path(blob, at + 4, struct.unpack_from("<I", blob, at)[0], dimensions, measures)
            items.append(ring)
    else:
        for _ in range(count):
            member, at = _decode(blob, at, measures)
            items.append(member if code == 7 else member["coordinates"])
    return {"type": TYPE_NAMES[code - 1], "geometries" if code == 7 else "coordinates": items}, at
