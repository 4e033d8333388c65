"""GPX as text from which track points are cut, so that every other byte stays."""

from __future__ import annotations

import math
import struct
from datetime import datetime, timezone
from pathlib import Path
from xml.parsers import expat

import numpy as np

from ..errors import MdlError
from ..geometry.wkb import Wkb

_POINT = ["gpx", "trk", "trkseg", "trkpt"]
_POINT_ZM, _LINE_ZM = 3001, 3002


def _seconds(text: str) -> float:
    time = datetime.fromisoformat(text)
    return (time if time.tzinfo else time.replace(tzinfo=timezone.utc)).timestamp()


class Tracks:
    """The track segments of a file: lon, lat, height and time of each point, and where its text lies."""

    def __init__(self, path: Path, name: str) -> None:
        self._bytes = path.read_bytes()
        self._segments: list[list[list[float]]] = []
        #: The first byte of each point, and of what follows it.
        self._starts: list[int] = []
        self._stops: list[int] = []
        self._open: list[str] = []
        self._text = ""
        self._parser = expat.ParserCreate()
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end
        self._parser.CharacterDataHandler = self._characters
        self._parser.CommentHandler = self._markup
        try:
            self._parser.Parse(self._bytes, True)
        except expat.ExpatError as error:
            raise MdlError(f"cannot read {name}: it is not well-formed XML: {error}") from error
        except (KeyError, ValueError) as error:
            problem = f"a track point has no {error}" if isinstance(error, KeyError) else error
            raise MdlError(f"cannot read {name}: line {self._parser.CurrentLineNumber}: {problem}") from error

    def _markup(self, *_: object) -> None:
        if len(self._stops) < len(self._starts) and len(self._open) < len(_POINT):
            self._stops.append(self._parser.CurrentByteIndex)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._markup()
        self._open.append(tag.rpartition(":")[2])
        self._text = ""
        if self._open[0] != "gpx":
            raise ValueError(f"it starts with <{tag}>, not <gpx>")
        if self._open == _POINT[:-1]:
            self._segments.append([])
        elif self._open == _POINT:
            self._starts.append(self._parser.CurrentByteIndex)
            self._segments[-1].append([float(attributes["lon"]), float(attributes["lat"]), math.nan, math.nan])

    def _characters(self, text: str) -> None:
        self._text += text

    def _end(self, _: str) -> None:
        self._markup()
        tag, text = self._open.pop(), self._text.strip()
        self._text = ""
        if self._open == _POINT and text:
            if tag == "ele":
                self._segments[-1][-1][2] = float(text)
            elif tag == "time":
                self._segments[-1][-1][3] = _seconds(text)

    def wkb(self) -> Wkb:
        """One line for each segment that has points, with height as Z and time as M."""
        blobs = []
        for segment in filter(None, self._segments):
            points = np.array(segment, "<f8")
            for profile in points.T[2:]:
                # A point without a height or time is given one that speaks neither for nor against it.
                known = np.flatnonzero(np.isfinite(profile))
                profile[:] = np.interp(np.arange(len(profile)), known, profile[known]) if len(known) else 0
            head = (
                struct.pack("<BII", 1, _LINE_ZM, len(points)) if len(points) > 1 else struct.pack("<BI", 1, _POINT_ZM)
            )
            blobs.append(head + points.tobytes())
        return Wkb.from_list(blobs)

    def write(self, path: Path, kept: np.ndarray) -> None:
        """Write the file with only these points, counted through all its segments."""
        dropped = np.setdiff1d(np.arange(len(self._starts)), kept)
        starts, stops = (np.array(places, int)[dropped].tolist() for places in (self._starts, self._stops))
        pieces = (self._bytes[start:stop] for start, stop in zip([0, *stops], [*starts, len(self._bytes)]))
        path.write_bytes(b"".join(pieces))
