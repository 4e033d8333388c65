"""The text of GeoJSON's `coordinates` to WKB and back, with no Python object for each number.

This is for regular geometries only: nothing in them is empty, their positions are all as long, and their rings are
closed. The others go through `geometry/mappings.py`. A number's depth is how many brackets open before it.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ..geometry.arrays import owners
from ..geometry.paths import HAS_Z, HOLE, Paths, doubles_of, flatten, read_only, values_at
from ..geometry.wkb import COLLECTION_CODE, LINE_CODE, POINT_CODE, POLYGON_CODE, Wkb, type_codes
from ..runtime.compiler import inlined, inner, kernel
from ..runtime.workers import Workers

_OPEN, _CLOSE, _COMMA, _SPACE, _NINE, _EXPONENT = b"[], 9e"
#: WKB's bytes before a path's coordinates, by its kind.
_HEADERS = np.array([5, 9, 13, 4])


class _Numbers(NamedTuple):
    #: Their characters, and where each one's end.
    text: np.ndarray
    ends: np.ndarray
    depth: np.ndarray
    #: Each geometry's first number. One that is not regular has none.
    first: np.ndarray


@inner
def _split_one(text: np.ndarray, start: int, stop: int, nesting: int, out: _Numbers, first: int) -> int:
    """Returns the next number's index, or `first` if the brackets and commas are not those of a regular geometry."""
    count, size, opened, closed, commas, within = first, out.ends[first], 0, nesting, 1, False
    for at in range(start, stop):
        byte = text[at]
        if byte > _SPACE and byte != _OPEN and byte != _CLOSE and byte != _COMMA:
            if byte > _NINE and byte | 32 != _EXPONENT:  # Arrow would read inf and nan.
                return first
            if not within:
                if commas != 1 or opened != closed or (opened >= nesting and count > first):
                    return first
                out.depth[count], count, opened, closed, commas, within = opened, count + 1, 0, 0, 0, True
            out.text[size], size = byte, size + 1
            out.ends[count] = size
        else:
            within = False
            if (byte == _CLOSE and commas) or (byte == _OPEN and not commas) or (byte == _COMMA and opened):
                return first
            opened, closed, commas = opened + (byte == _OPEN), closed + (byte == _CLOSE), commas + (byte == _COMMA)
    return count if closed == nesting and not commas else first


@kernel
def _split(text: np.ndarray, spans: np.ndarray, codes: np.ndarray, out: _Numbers) -> None:
    for n in range(len(codes)):
        nesting = (codes[n] - 1) % 3 + 1 + (codes[n] > POLYGON_CODE)
        out.first[n + 1] = _split_one(text, spans[n, 0], spans[n, 1], nesting, out, out.first[n])


class _Output(NamedTuple):
    data: np.ndarray
    #: The same bytes as an integer, and as a double, at every byte.
    integers: np.ndarray
    doubles: np.ndarray
    ends: np.ndarray


@inlined
def _header(out: _Output, at: int, code: int) -> int:
    out.data[at], out.integers[at + 1] = 1, code
    return at + 5


@inner
def _encode_one(numbers: _Numbers, values: np.ndarray, first: int, last: int, code: int, out: _Output, at: int) -> int:
    """Returns the byte after it, or -1 if it is not regular. Each count goes up as its items come."""
    depth, single, width = numbers.depth, (code - 1) % 3 + 1, 1
    while first + width < last and not depth[first + width]:
        width += 1
    if not 2 <= width <= 4 or (last - first) % width:
        return -1
    extra, members, rings, points, ring_start = 0 if width == 2 else 1000 if width == 3 else 3000, at + 5, 0, 0, first
    if code > POLYGON_CODE:
        at = _header(out, at, code + extra) + 4
        out.integers[members] = 0
    for n in range(first, last, width):
        if depth[n] >= single:
            at = rings = _header(out, at, single + extra)
            if code > POLYGON_CODE:
                out.integers[members] += 1
            if single == POLYGON_CODE:
                out.integers[rings], at = 0, at + 4
        if single != POINT_CODE:
            if depth[n] >= LINE_CODE:
                out.integers[at], points, at, ring_start = 0, at, at + 4, n
                if single == POLYGON_CODE:
                    out.integers[rings] += 1
            out.integers[points] += 1
        for k in range(width):
            if (depth[n + k] > 0) != (k == 0):
                return -1
            out.doubles[at], at = values[n + k], at + 8
        ends_ring = single == POLYGON_CODE and (n + width == last or depth[n + width] >= LINE_CODE)
        if ends_ring and (values[n] != values[ring_start] or values[n + 1] != values[ring_start + 1]):
            return -1
    return at


@kernel
def _encode(numbers: _Numbers, values: np.ndarray, codes: np.ndarray, out: _Output) -> None:
    for n in range(len(codes)):
        end = _encode_one(numbers, values, numbers.first[n], numbers.first[n + 1], codes[n], out, out.ends[n])
        out.ends[n + 1] = max(end, out.ends[n])


def parsed(text: bytes, spans: np.ndarray, codes: np.ndarray, workers: Workers) -> Wkb:
    """Of the arrays at these `spans` of the text, whose types have these `codes`. An irregular one is missing."""
    characters, offsets = read_only(np.frombuffer(text, np.uint8)), np.append(0, np.diff(spans).cumsum())

    def parse(start: int, stop: int) -> Wkb:
        size, own = offsets[stop] - offsets[start], codes[start:stop]
        first = np.zeros(len(own) + 1, np.int64)
        numbers = _Numbers(np.empty(size, np.uint8), np.zeros(size // 2 + 1, np.int64), np.empty(size, np.int8), first)
        _split(characters, spans[start:stop], own, numbers)
        count, buffers = first[-1], [None, pa.py_buffer(numbers.ends), pa.py_buffer(numbers.text)]
        try:
            floats = pa.Array.from_buffers(pa.large_string(), count, buffers).cast(pa.float64())
        except pa.ArrowInvalid:
            return Wkb.from_list([None] * len(own))
        data = np.empty(15 * count + 32 * len(own) + 16, np.uint8)
        integers: np.ndarray = np.ndarray((len(data) - 3,), np.int32, data, strides=(1,))  # type: ignore[arg-type]
        out = _Output(data, integers, doubles_of(data), np.zeros_like(first))
        _encode(numbers, np.frombuffer(floats.buffers()[1] or b"", float, count).copy(), own, out)
        return Wkb(data[: out.ends[-1]], out.ends)

    return Wkb.concat(workers.run(parse, offsets >> 4))


def _regular(wkb: Wkb, paths: Paths) -> np.ndarray:
    """A geometry with an empty part or with M has more bytes than its paths account for."""
    codes, width = type_codes(wkb), np.where(paths.dimensions == HAS_Z, 24, 16)
    sizes = np.bincount(paths.feature, _HEADERS[paths.kind] + width * np.diff(paths.offsets), len(wkb))
    is_simple = (codes % 1000 < COLLECTION_CODE) & (sizes > 0)
    return is_simple & (sizes + 9 * (codes % 1000 > POLYGON_CODE) == np.diff(wkb.offsets))


@kernel
def _join(numbers: _Numbers, out: np.ndarray, ends: np.ndarray) -> None:
    at = 0
    for n in range(len(ends) - 1):
        first, last = numbers.first[n], numbers.first[n + 1]
        for number in range(first, last):
            if number > first:
                for _ in range(numbers.depth[number]):
                    out[at], at = _CLOSE, at + 1
                out[at], at = _COMMA, at + 1
            for _ in range(numbers.depth[number]):
                out[at], at = _OPEN, at + 1
            for character in range(numbers.ends[number], numbers.ends[number + 1]):
                out[at], at = numbers.text[character], at + 1
        for _ in range(numbers.depth[first] if last > first else 0):
            out[at], at = _CLOSE, at + 1
        ends[n + 1] = at


def _printed(wkb: Wkb) -> list[bytes | None]:
    layer = flatten(wkb, len(wkb), Workers(1))
    paths, regular, codes = layer.paths, _regular(wkb, layer.paths), type_codes(wkb) % 1000
    width, sizes, values = 2 + (paths.dimensions == HAS_Z), np.diff(paths.offsets), paths.xy.ravel()
    starts = np.append(0, (width * sizes).cumsum())
    position = np.append(0, width.repeat(sizes).cumsum()[:-1])[: len(paths.xy)]
    if len(vertex := np.flatnonzero((width == 3).repeat(sizes))):
        path = owners(paths.offsets)[vertex]
        heights = values_at(paths, path, vertex, HAS_Z)
        regular[paths.feature[path[~np.isfinite(heights)]]] = False
        values = np.insert(values, 2 * vertex + 2, heights)
    depth, first = np.zeros(len(values), np.int8), starts[layer.first_path]
    depth[position] = 1
    depth[starts[:-1]] = np.where(paths.kind == HOLE, 2, paths.kind + 1)
    depth[first[:-1][regular & (codes > POLYGON_CODE)]] += 1
    texts = pa.Array.from_buffers(pa.float64(), len(values), [None, pa.py_buffer(values)]).cast(pa.large_string())
    ends, text = (
        np.frombuffer(part or b"", kind).copy() for part, kind in zip(texts.buffers()[1:], (np.int64, np.uint8))
    )
    out = Wkb(np.empty(len(text) + len(values) + 2 * int(depth.sum()), np.uint8), np.zeros(len(wkb) + 1, np.int64))
    _join(_Numbers(text, ends, depth, first), out.data, out.offsets)
    return [text if fits else None for text, fits in zip(out.to_list(), regular.tolist())]


def printed(wkb: Wkb, workers: Workers) -> list[bytes | None]:
    """Each geometry's array, with the fewest digits that read back the same. None if it is not regular, or has M."""
    runs = workers.run(lambda start, stop: _printed(wkb.rows(start, stop)), (wkb.offsets - wkb.offsets[0]) >> 4)
    return [text for run in runs for text in run]
