"""GPX as text from which the points of tracks and routes are cut, so that every other byte stays."""

from __future__ import annotations

import math
from itertools import compress
from pathlib import Path

import numpy as np

from ..geometry.mappings import features_to_wkb
from ..geometry.wkb import Wkb
from .markup import Element, Markup
from .tracks import seconds, track_geometry


class Gpx:
    """Each track segment and each route is a feature, with height as Z and time as M."""

    def __init__(self, path: Path, name: str) -> None:
        self._markup = Markup(path.read_bytes(), name)
        root = self._markup.root
        if root.name != "gpx":
            raise self._markup.fault(root, f"it starts with <{root.tag}>, not <gpx>")
        lines = [segment.all("trkpt") for segment in root.all("trk", "trkseg")]
        self._lines = [line for line in [*lines, *(route.all("rtept") for route in root.all("rte"))] if line]
        self._points = [point for line in self._lines for point in line]

    def _row(self, point: Element) -> tuple[float, float, float, float]:
        try:
            lon, lat = float(point.attributes["lon"]), float(point.attributes["lat"])
            return lon, lat, float(point.text_of("ele") or math.nan), seconds(point.text_of("time"))
        except KeyError as error:
            raise self._markup.fault(point, f"a point has no {error}") from error
        except ValueError as error:
            raise self._markup.fault(point, error) from error

    def wkb(self) -> Wkb:
        return features_to_wkb([{"geometry": track_geometry(list(map(self._row, line)))} for line in self._lines])

    def named(self) -> list[int]:
        """The route points that have a name. Loggers number every point of a track, so a name there says nothing."""
        return [index for index, point in enumerate(self._points) if point.name == "rtept" and point.text_of("name")]

    def write(self, path: Path, kept: np.ndarray) -> None:
        """Write the file with only these points, counted through all its features."""
        goes = np.ones(len(self._points), bool)
        goes[kept] = False
        self._markup.cut(compress(self._points, goes.tolist()))
        path.write_bytes(self._markup.to_bytes())
