"""GeoJSON as a document. GDAL would give each property one type, and trim the last digits of coordinates."""

from __future__ import annotations

import json
import re
import secrets
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyproj

from ..errors import MdlError
from ..geometry.mappings import bounding_box, collection_text, features_to_wkb, json_text, with_geometries
from ..geometry.paths import HAS_Z, flatten, heights_of
from ..geometry.wkb import TYPE_NAMES, Wkb, type_codes
from ..runtime.workers import Workers
from . import coordinates
from .gdal.dataset import identify
from .limits import too_deep

#: Within a string, its quotes would be escaped.
_COORDINATES = re.compile(rb'"coordinates"[ \t\r\n]*:[ \t\r\n]*(?=\[)')


def load(path: Path, name: str) -> Any:
    try:
        return json.loads(path.read_bytes())
    except RecursionError as error:
        raise too_deep(name) from error
    except ValueError as error:
        raise MdlError(f"cannot read {name}: it is not valid JSON: {error}") from error


def crs_in(members: Mapping[str, Any]) -> pyproj.CRS:
    """Lon/lat, unless the `crs` member of the 2008 standard names another."""
    member = members.get("crs") or {"properties": {"name": "OGC:CRS84"}}
    try:
        properties = member["properties"]
        return pyproj.CRS.from_user_input(properties.get("name") or properties["code"])
    except (pyproj.exceptions.CRSError, AttributeError, KeyError, TypeError) as error:
        raise MdlError(f"the crs member {json.dumps(member)} names no known CRS") from error


def _features_of(root: Any, name: str) -> list[Any]:
    kind = root.get("type") if isinstance(root, dict) else None
    if kind == "FeatureCollection" and isinstance(root.get("features"), list):
        for row, feature in enumerate(root["features"]):
            if (kind := feature.get("type") if isinstance(feature, dict) else feature) != "Feature":
                raise MdlError(f'cannot read {name}: feature {row} has the type {json_text(kind)[:40]}, not "Feature"')
        return root["features"]
    if kind == "Feature":
        return [root]
    if kind and ("coordinates" in root or "geometries" in root):
        return [{"geometry": root}]
    raise MdlError(f"cannot read {name}: it is JSON, but not a FeatureCollection, a Feature or a geometry")


def _has_bbox(feature: Mapping[str, Any]) -> bool:
    return "bbox" in feature or "bbox" in (feature.get("geometry") or ())


def _arrays_in(text: bytes) -> Iterator[tuple[int, int]]:
    """Where each array of coordinates may lie. Looking for one byte is many times as fast as matching a pattern."""
    at = 0
    while found := _COORDINATES.search(text, at):
        start, stop = found.end(), len(text)
        for mark in b'"', b"}":
            stop = stop if (end := text.find(mark, start, stop)) < 0 else end
        if (end := text.rfind(b"]", start, stop)) >= 0:
            yield start, end + 1
        at = stop


class Document:
    """A FeatureCollection, a single Feature or a bare geometry, with every member that it came with.

    Coordinates are most of a file. They are lifted out before it is parsed, and a mark stands in their place.
    """

    def __init__(self, path: Path, name: str) -> None:
        text, self._mark = path.read_bytes(), secrets.token_hex(12)
        spans = np.array(list(_arrays_in(text)), np.int64).reshape(-1, 2)
        while True:
            self._parse(text, spans, path, name)
            marked = np.array([self._marked(feature) for feature in self.features], np.int64).reshape(-1, 2)
            self._is_lifted = marked[:, 1] > 0
            number, codes = marked[self._is_lifted].T.copy()
            with Workers() as workers:
                self._lifted = coordinates.parsed(text, spans[number], codes, workers)
            number = number[np.diff(self._lifted.offsets) > 0]
            if len(number) == len(spans):
                break
            spans = spans[number]  # The others were not regular, or were no feature's geometry.

    def _parse(self, text: bytes, spans: np.ndarray, path: Path, name: str) -> None:
        ends, mark = [0, *spans.ravel().tolist(), len(text)], self._mark.encode()
        rest = [text[start:stop] for start, stop in zip(ends[::2], ends[1::2])]
        try:
            marked = (b'%s"%s%d"' % (part, mark, number) for number, part in enumerate(rest[:-1]))
            self.root = json.loads(b"".join([*marked, rest[-1]]))
        except (RecursionError, ValueError):
            self.root = load(path, name)  # Its error names the place in the file.
        self.features = _features_of(self.root, name)

    def _marked(self, feature: Mapping[str, Any]) -> tuple[int, int]:
        """Its mark's number and its type's code, or zeros."""
        geometry = feature.get("geometry")
        if not isinstance(geometry, dict) or geometry.get("type") not in TYPE_NAMES[:-1] or _has_bbox(feature):
            return 0, 0
        if not isinstance(mark := geometry.get("coordinates"), str) or not mark.startswith(self._mark):
            return 0, 0
        return int(mark[len(self._mark) :]), TYPE_NAMES.index(geometry["type"]) + 1

    def wkb(self) -> Wkb:
        """Of the features as they were read."""
        if self._is_lifted.all():
            return self._lifted
        others = [{"geometry": None} if lifted else each for each, lifted in zip(self.features, self._is_lifted)]
        return features_to_wkb(others).replaced(np.flatnonzero(self._is_lifted), self._lifted)

    def write(self, path: Path, wkb: Wkb, changed: np.ndarray, *, measures: bool = True) -> None:
        """Write it, one feature a line, with the geometry of its last `len(wkb)` features, which may have changed."""
        if first := len(self.features) - len(wkb):
            wkb, changed = Wkb.concat([self.wkb().rows(0, first), wkb]), np.append(np.zeros(first, bool), changed)
        with Workers() as workers:
            texts = coordinates.printed(wkb, workers)
        features, arrays, others, kinds = list(self.features), [], np.zeros(len(wkb), bool), type_codes(wkb) % 1000
        for row, (feature, text) in enumerate(zip(features, texts)):
            if not changed[row] and not self._marked(feature)[1]:
                continue
            if text is None or _has_bbox(feature):
                others[row] = True
            else:
                own = {"type": TYPE_NAMES[kinds[row] - 1], "coordinates": self._mark}
                features[row] = {**feature, "geometry": {**(feature["geometry"] or {}), **own}}
                arrays.append(text)
        features = with_geometries(features, wkb, others & changed, measures=measures)
        features, root = with_geometries(features, wkb, others & ~changed), self.root
        if root["type"] == "FeatureCollection":
            root = {**root, "bbox": _box(wkb, root["bbox"])} if root.get("bbox") and changed.any() else root
            whole = collection_text(root, features)
        else:
            whole = json_text(features[0] if root["type"] == "Feature" else features[0]["geometry"]) + "\n"
        # The replacement writes a lone surrogate as the escape that it was read from.
        rest = whole.encode(errors="backslashreplace").split(f'"{self._mark}"'.encode())
        with path.open("wb") as file:
            file.writelines(chain.from_iterable(zip(rest, [*arrays, b""])))


def _box(wkb: Wkb, old: list[float]) -> Sequence[float]:
    paths = flatten(wkb, len(wkb), Workers(1)).paths
    points = paths.xy
    if len(old) > 4 and (paths.dimensions & HAS_Z).all() and (heights := heights_of(paths)) is not None:
        points = np.c_[points, heights]
    return bounding_box([{"type": "LineString", "coordinates": points}], old)


def read(path: Path, name: str) -> Document | None:
    """None if it is a relative of GeoJSON that GDAL reads, such as a sequence of features or Esri's JSON."""
    try:
        document = Document(path, name)
    except MdlError:
        if identify(str(path.absolute())) in ("", "GeoJSON"):
            raise
        return None
    return None if "conformsTo" in document.root else document
