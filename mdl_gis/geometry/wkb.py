"""A layer's geometry as one buffer of WKB, the form in which every interface hands it to the engine."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

#: A geometry starts with its byte order and its type's code, whose thousands say whether it has Z and M.
HEADER_BYTES = 5
POINT_CODE, LINE_CODE, POLYGON_CODE, COLLECTION_CODE, CIRCULAR_CODE, TRIANGLE_CODE = 1, 2, 3, 7, 8, 17
#: The types with straight edges, from code 1 on.
TYPE_NAMES = ("Point", "LineString", "Polygon", "MultiPoint", "MultiLineString", "MultiPolygon", "GeometryCollection")
#: Of collections within collections, as in GDAL.
MOST_LEVELS = 32


@dataclass(frozen=True)
class Wkb:
    """Little-endian ISO WKB, laid out like an Arrow binary array. A missing geometry has no bytes."""

    data: np.ndarray
    offsets: np.ndarray

    @classmethod
    def from_list(cls, blobs: Sequence[bytes | None] | np.ndarray) -> Wkb:
        present = [blob or b"" for blob in blobs]
        offsets = np.zeros(len(present) + 1, np.int64)
        np.cumsum(np.fromiter(map(len, present), np.int64, len(present)), out=offsets[1:])
        return cls(np.frombuffer(bytearray().join(present), np.uint8), offsets)

    @classmethod
    def concat(cls, layers: Sequence[Wkb]) -> Wkb:
        if len(layers) == 1:
            return layers[0]
        data = [np.empty(0, np.uint8), *(layer.data[layer.offsets[0] : layer.offsets[-1]] for layer in layers)]
        return cls(np.concatenate(data), np.cumsum(np.concatenate([[0], *(np.diff(x.offsets) for x in layers)])))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def rows(self, start: int, stop: int) -> Wkb:
        """A run of features, sharing this buffer."""
        offsets = self.offsets[start : stop + 1]
        return Wkb(self.data[offsets[0] : offsets[-1]], offsets - offsets[0])

    def take(self, rows: np.ndarray) -> Wkb:
        """The features that `rows` flags."""
        sizes = np.diff(self.offsets)
        data = self.data[self.offsets[0] : self.offsets[-1]][rows.repeat(sizes)]
        return Wkb(data, np.append(0, sizes[rows].cumsum()))

    def replaced(self, rows: np.ndarray, new: Wkb) -> Wkb:
        """With `new` in place of these rising rows."""
        if not len(rows):
            return self
        sizes, is_new = np.diff(self.offsets), np.zeros(len(self), bool)
        sizes[rows], is_new[rows] = np.diff(new.offsets), True
        data, from_new = np.empty(sizes.sum(), np.uint8), is_new.repeat(sizes)
        data[from_new], data[~from_new] = new.data, self.take(~is_new).data
        return Wkb(data, np.append(0, sizes.cumsum()))

    def to_list(self, rows: Any = slice(None)) -> list[bytes | None]:
        data, spans = self.data.data, zip(self.offsets[:-1][rows].tolist(), self.offsets[1:][rows].tolist())
        return [data[start:stop].tobytes() or None for start, stop in spans]


def type_codes(wkb: Wkb) -> np.ndarray:
    """Each feature's ISO type, such as 1003 for a polygon with Z: 0 if it is missing, -1 in another dialect."""
    codes = np.zeros(len(wkb), np.int64)
    present = np.diff(wkb.offsets) >= 5
    starts = wkb.offsets[:-1][present]
    found = wkb.data[starts[:, None] + np.arange(1, 5)].view("<u4").ravel().astype(np.int64)
    codes[present] = np.where((wkb.data[starts] == 1) & (found < 4000), found, -1)
    return codes
