"""KML and KMZ as text in which only coordinates and a track's values for each point change."""

from __future__ import annotations

import logging
import math
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..errors import MdlError
from ..geometry.mappings import features_to_wkb, geometry_of, property_columns
from ..geometry.wkb import Wkb
from ..options import PER_FEATURE
from . import archives
from .markup import Element, Markup
from .tracks import seconds, track_geometry

if TYPE_CHECKING:
    from ..engine.outcome import Outcome

_log = logging.getLogger("mdl_gis")

MAIN_MEMBER = "doc.kml"
_SHAPES = ("Point", "LineString", "LinearRing", "Polygon")
_BOUNDARIES = ("outerBoundaryIs", "innerBoundaryIs")
#: Tuples that all have this many numbers, and nothing unusual.
_REGULAR = {width: re.compile(rf"\s*+(?:[^\s,]++(?:,[^\s,]++){{{width - 1}}}\s*+)++") for width in (2, 3)}
#: In Python's text of numbers: one with a negative exponent, and the end of a whole one.
_TINY, _WHOLE = re.compile(r"[\d.]+e-\d+"), re.compile(r"\.0\b")
#: What a map has besides its placemarks' geometry and data, by its elements.
_BEYOND_FEATURES = {
    "styles": ("Style", "StyleMap"),
    "overlays": ("GroundOverlay", "ScreenOverlay", "PhotoOverlay"),
    "network links": ("NetworkLink",),
    "the times of track points": ("Track",),
}


class _Path(NamedTuple):
    #: Its <coordinates>.
    element: Element
    points: np.ndarray
    has_heights: bool


def _numbers(rows: Iterable[list[float]], separator: str, between: str = "") -> str:
    """The shortest digits that read back the same, and no exponent, which some viewers cannot read."""
    text = between.join(separator.join(map(repr, row)) for row in rows)
    text = _TINY.sub(lambda found: np.format_float_positional(float(found[0])), text) if "e-" in text else text
    return _WHOLE.sub("", text)


def _as_triples(markup: Markup, element: Element) -> tuple[list[str], bool]:
    """Viewers allow a space beside a comma, a comma after a tuple, and commas alone between tuples with a height."""
    text = re.sub(r"\s+,", ",", element.text).strip()
    tuples = text.split()
    if text and min(word.strip(",").count(",") for word in tuples) < 1:
        tuples = re.sub(r",\s+", ",", text).split()
    rows = [word.strip(",").split(",") for word in tuples]
    if any(len(row) != 2 and len(row) % 3 for row in rows):
        raise markup.fault(element, "coordinates must be lon,lat or lon,lat,height, with spaces between the points")
    return [word for row in rows for word in row + ["0"] * (len(row) == 2)], any(len(row) > 2 for row in rows)


def _read_path(markup: Markup, element: Element) -> _Path:
    text = element.text
    if width := next((width for width, pattern in _REGULAR.items() if pattern.fullmatch(text)), 0):
        words, has_heights = text.replace(",", " ").split(), width == 3
    else:
        (words, has_heights), width = _as_triples(markup, element), 3
    points = np.zeros((len(words) // width, 3))
    try:
        points[:, :width] = np.array(words, float).reshape(-1, width)
    except ValueError as error:
        raise markup.fault(element, error) from error
    return _Path(element, points, has_heights)


def _spelled(path: _Path, points: list[list[float]]) -> str:
    """New text for the path's <coordinates>, laid out as the old was."""
    old = path.element.text
    between = re.search(r"\n[ \t]*", old.strip())
    new = _numbers((point[: 2 + path.has_heights] for point in points), ",", between[0] if between else " ")
    return old[: -len(old.lstrip())] + new + old[len(old.rstrip()) :]


class _Shape:
    """A point, line, ring or polygon."""

    def __init__(self, markup: Markup, element: Element) -> None:
        self.markup, self.element = markup, element
        holders = (
            [ring for name in _BOUNDARIES for ring in element.all(name)] if element.name == "Polygon" else [element]
        )
        paths = (_read_path(markup, found) for holder in holders for found in holder.find("coordinates"))
        self.paths = [path for path in paths if len(path.points)]
        self._is_area = element.name in ("Polygon", "LinearRing")

    def geometry(self) -> dict[str, Any]:
        points = self.paths[0].points
        if self._is_area:
            return {"type": "Polygon", "coordinates": [path.points for path in self.paths]}
        return (
            {"type": "LineString", "coordinates": points}
            if len(points) > 1
            else {"type": "Point", "coordinates": points[0]}
        )

    def update(self, geometry: dict[str, Any]) -> None:
        kind, coordinates = geometry["type"], geometry["coordinates"]
        parts = {"Point": [[[coordinates]]], "LineString": [[coordinates]], "Polygon": [coordinates]}.get(
            kind, coordinates
        )
        if len(parts) > 1 or (self._is_area and len(parts[0]) != len(self.paths)):
            self._write_anew(parts)
            return
        for path, points in zip(self.paths, parts[0]):
            if not np.array_equal(points, path.points):
                self.markup.set_text(path.element, _spelled(path, points))

    def _write_anew(self, polygons: list[Any]) -> None:
        """A hole, a neck or a part has come or gone. Each part gets the old settings, such as its altitude mode."""
        markup, element = self.markup, self.element
        prefix = element.tag.removesuffix(element.name)
        others = (child for child in element.children if child.name not in (*_BOUNDARIES, "coordinates"))
        settings = b"".join(markup.source(child.start, child.stop) for child in others)

        def tagged(content: bytes, *names: str) -> bytes:
            for name in reversed(names):
                content = markup.encode(f"<{prefix}{name}>") + content + markup.encode(f"</{prefix}{name}>")
            return content

        def ring(number: int, points: list[list[float]]) -> bytes:
            text = markup.encode(_spelled(self.paths[0], points))
            return tagged(text, _BOUNDARIES[number > 0], "LinearRing", "coordinates")

        parts = [tagged(settings + b"".join(ring(*pair) for pair in enumerate(rings)), "Polygon") for rings in polygons]
        markup.replace(element, tagged(b"".join(parts), "MultiGeometry") if len(parts) > 1 else parts[0])


def _together(members: list[dict[str, Any]]) -> dict[str, Any]:
    """Only polygons among themselves can lose a part."""
    if all(member["type"] == "Polygon" for member in members):
        return {"type": "MultiPolygon", "coordinates": [member["coordinates"] for member in members]}
    return {"type": "GeometryCollection", "geometries": members}


def _update(shapes: list[_Shape], geometry: dict[str, Any]) -> None:
    """Where the number of polygons has changed, the first shape takes them all."""
    parts = [geometry["coordinates"]] if geometry["type"] == "Polygon" else geometry.get("coordinates", ())
    members = geometry.get("geometries") or [{"type": "Polygon", "coordinates": rings} for rings in parts]
    if len(members) != len(shapes):
        members = [{"type": "MultiPolygon", "coordinates": parts}]
        shapes[0].markup.cut(shape.element for shape in shapes[1:])
    for shape, member in zip(shapes, members):
        shape.update(member)


class _Track:
    """A <gx:Track>: a list of positions, and beside it lists of times, angles and sensor values."""

    def __init__(self, markup: Markup, element: Element) -> None:
        self._markup, self._coords, times = markup, element.all("coord"), element.all("when")
        arrays = (array.all("value") for array in element.find("SimpleArrayData"))
        self._lists = [values for values in (self._coords, times, element.all("angles"), *arrays) if values]
        #: A position may be empty. Such a point is not on the line, and stays.
        self.rows = [row for row, coord in enumerate(self._coords) if coord.text.strip()]
        if any(len(values) != len(self._coords) for values in self._lists):
            _log.warning(f"the track on line {element.line} has lists of different lengths, so it is left as it is")
            self.rows = []
        self._points = [
            [*self._position(self._coords[row]), seconds(times[row].text.strip()) if times else math.nan]
            for row in self.rows
        ]

    def _position(self, coord: Element) -> tuple[float, float, float]:
        try:
            lon, lat, *height = map(float, coord.text.replace(",", " ").split())
        except ValueError as error:
            raise self._markup.fault(coord, f"{coord.text.strip()[:40]!r} is not lon lat height") from error
        return lon, lat, height[0] if height else math.nan

    def geometry(self) -> dict[str, Any]:
        return track_geometry(self._points)

    def update(self, geometry: dict[str, Any], kept: np.ndarray) -> None:
        dropped = np.delete(self.rows, kept).tolist()
        self._markup.cut(values[row] for values in self._lists for row in dropped)
        points = [geometry["coordinates"]] if geometry["type"] == "Point" else geometry["coordinates"]
        for index, point in zip(kept.tolist(), points):
            if point[:2] != (old := self._points[index])[:2]:
                text = _numbers([point[: 2 + math.isfinite(old[2])]], " ")
                self._markup.set_text(self._coords[self.rows[index]], text)


def _data_of(placemark: Element) -> dict[str, Any]:
    """Under the names that GDAL gives them."""
    found = {
        x.attributes.get("name", ""): x.text_of("value") or x.text.strip() for x in placemark.find("Data", "SimpleData")
    }
    return {"Name": placemark.text_of("name"), **found}


class Kml:
    """The features are each placemark's shapes together, and then each track."""

    def __init__(self, path: Path, name: str) -> None:
        self._name, zipped = name, _starts_as_zip(path)
        self._members = archives.read_members(path, name) if zipped else {MAIN_MEMBER: path.read_bytes()}
        self._documents = {
            member: Markup(self._members[member], f"{member} in {name}" if zipped else name)
            for member in archives.with_suffix(self._members, ".kml", name)
        }
        self._placemarks: list[list[_Shape]] = []
        self._tracks: list[_Track] = []
        #: The placemark of each feature.
        self._owners: tuple[list[Element], list[Element]] = [], []
        for markup in self._documents.values():
            if markup.root.name not in ("kml", "Document", "Folder", "Placemark"):
                raise markup.fault(markup.root, f"it starts with <{markup.root.tag}>, not <kml>")
            for placemark in [markup.root] if markup.root.name == "Placemark" else markup.root.find("Placemark"):
                shapes = (_Shape(markup, element) for element in placemark.find(*_SHAPES))
                self._placemarks.append([shape for shape in shapes if shape.paths])
                tracks = (_Track(markup, element) for element in placemark.find("Track"))
                self._tracks += [track for track in tracks if track.rows]
                self._owners[0].extend([placemark] if self._placemarks[-1] else [])
                self._owners[1].extend([placemark] * (len(self._tracks) - len(self._owners[1])))

    @property
    def placemarks(self) -> int:
        return len(self._placemarks)

    @property
    def tracks(self) -> range:
        """The features that are tracks."""
        first = len(self._owners[0])
        return range(first, first + len(self._tracks))

    def beyond_features(self) -> list[str]:
        """What the file has that a table of features has not."""
        roots = [markup.root for markup in self._documents.values()]
        return [what for what, names in _BEYOND_FEATURES.items() if any(any(root.find(*names)) for root in roots)]

    def wkb(self) -> Wkb:
        collections = [_together([shape.geometry() for shape in shapes]) for shapes in self._placemarks if shapes]
        return features_to_wkb([{"geometry": x} for x in [*collections, *(track.geometry() for track in self._tracks)]])

    def columns(self, options: Mapping[str, Any]) -> dict[str, np.ndarray]:
        """The placemarks' data that options name."""
        named = any(isinstance(options.get(option), str) for option in PER_FEATURE)
        placemarks = [*self._owners[0], *self._owners[1]] if named else []
        columns = property_columns([{"properties": _data_of(placemark)} for placemark in placemarks], options)
        if (mask := options.get("mask")) in columns:
            columns[mask] = np.isin(columns[mask].astype(str), ("1", "true"))
        return columns

    def check_target(self, zipped: bool) -> None:
        """A KML file has room for the main document alone."""
        main, *others = self._documents
        left = [] if zipped else [member for member in self._members if member != main and member[-1] != "/"]
        if lost := [
            member for member in others if member in left and any(self._documents[member].root.find("Placemark"))
        ]:
            raise MdlError(
                f"{self._name} has placemarks in {lost[0]} too, which one KML file cannot hold: write a .kmz"
            )
        if left:
            _log.warning(
                f"KML cannot hold the {len(left):,} other files of {self._name}, such as {left[0]}: a .kmz can"
            )

    def write(self, path: Path, outcome: Outcome, zipped: bool) -> None:
        placemarks, rows = [shapes for shapes in self._placemarks if shapes], np.flatnonzero(outcome.changed)
        for row, source, blob in zip(rows.tolist(), outcome.rows[rows].tolist(), outcome.wkb.to_list(rows)):
            if source < len(placemarks):
                _update(placemarks[source], geometry_of(blob or b""))
            else:
                self._tracks[source - len(placemarks)].update(geometry_of(blob or b""), outcome.sources(row)[0][1])
        for source in np.setdiff1d(np.arange(len(placemarks)), outcome.rows).tolist():
            has_track, shapes = self._owners[0][source] in self._owners[1], placemarks[source]
            shapes[0].markup.cut([shape.element for shape in shapes] if has_track else [self._owners[0][source]])
        edited = {member: markup.to_bytes() for member, markup in self._documents.items()}
        if zipped:
            archives.write_members(path, {**self._members, **edited})
        else:
            path.write_bytes(next(iter(edited.values())))


def _starts_as_zip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"PK"
