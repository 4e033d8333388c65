"""GeoJSON as a document. GDAL would give each property one type, and trim the last digits of coordinates."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyproj

from ..errors import MdlError
from ..geometry.mappings import collection_text, json_text, with_geometries
from ..geometry.wkb import Wkb
from .gdal.dataset import identify
from .limits import too_deep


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


class Document:
    """A FeatureCollection, a single Feature or a bare geometry, with every member that it came with."""

    def __init__(self, path: Path, name: str) -> None:
        self.root = load(path, name)
        self._kind = self.root.get("type") if isinstance(self.root, dict) else None
        if self._kind == "FeatureCollection" and isinstance(self.root.get("features"), list):
            self.features = self.root["features"]
            for row, feature in enumerate(self.features):
                if (kind := feature.get("type") if isinstance(feature, dict) else feature) != "Feature":
                    raise MdlError(
                        f'cannot read {name}: feature {row} has the type {json_text(kind)[:40]}, not "Feature"'
                    )
        elif self._kind == "Feature":
            self.features = [self.root]
        elif self._kind and ("coordinates" in self.root or "geometries" in self.root):
            self.features = [{"geometry": self.root}]
        else:
            raise MdlError(f"cannot read {name}: it is JSON, but not a FeatureCollection, a Feature or a geometry")

    def write(self, path: Path, wkb: Wkb, changed: np.ndarray, *, measures: bool = True) -> None:
        """Write it, one feature a line, with new geometry for those of its last `len(wkb)` features that changed."""
        first = len(self.features) - len(wkb)
        features = self.features[:first] + with_geometries(self.features[first:], wkb, changed, measures=measures)
        # The replacement writes a lone surrogate as the escape that it was read from.
        with path.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
            if self._kind != "FeatureCollection":
                file.write(json_text(features[0] if self._kind == "Feature" else features[0]["geometry"]) + "\n")
                return
            file.write(collection_text(self.root, features, bool(changed.any())))


def read(path: Path, name: str) -> Document | None:
    """None if it is a relative of GeoJSON that GDAL reads, such as a sequence of features or Esri's JSON."""
    try:
        document = Document(path, name)
    except MdlError:
        if identify(str(path.absolute())) in ("", "GeoJSON"):
            raise
        return None
    return None if "conformsTo" in document.root else document
