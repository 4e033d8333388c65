"""Take the samples of each stroke."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..geometry.ground import TIE, scale_at
from ..geometry.spans import Lines
from ..noise.bits import lb
from ..noise.exact import step_to
from ..runtime.compiler import inlined, inner, kernel
from ..runtime.workers import Workers
from .links import Links
from .strokes import (
    AREA,
    ARRIVES,
    EDGE_X,
    EDGE_Y,
    KEPT,
    KX,
    KY,
    LEAVES,
    LENGTH,
    PINNED,
    PLAIN,
    ROUNDING,
    STEP,
    UNIT,
    VERTEX,
    X0,
    Y0,
    Strokes,
    X,
    Y,
)

#: A free edge is cut into at most this many steps, and a leg of a staircase into 16 times as many.
_MOST_PARTS = 64
#: The cosine of the sharpest turn at which free vertices may be samples of a curve: 40 degrees, so no octagon is.
GENTLE = 0.766
#: A polygon lies off its curve by its edge times its turn over this, as a root mean square.
_SAGITTA = 27.0
#: The variance that a staircase of short legs has, in square pixels. A leg of k adds (k - 2) / 12 k.
_SHORT_LEGS = 0.01
#: After this many legs of one pixel, a staircase runs so nearly along a diagonal that its errors repeat there too.
_DIAGONAL = 8
#: Edges that miss whole pixels by this much on average are a contour, and no staircase.
_MISFIT = 0.123
#: A step counts as at least this many units, or the spline's equations would lose their digits.
_SHORTEST_STEP = 0.2


class Given(NamedTuple):
    """What strokes are made from."""

    lines: Lines
    #: Each edge's length in pixels. May be empty.
    pixels: np.ndarray
    #: For each slot: whether the chords keep it, and whether it may not move.
    kept: np.ndarray
    held: np.ndarray
    #: Samples need be no closer than this share of a chord.
    sparse: float


@inlined
def _parts(given: Given, edge: int, length: float, unit: float, on_lattice: bool) -> int:
    """Into how many steps an edge is cut at most."""
    if not on_lattice:
        return max(int(min(2.03 * length / unit, _MOST_PARTS)), 3)
    pixels = given.pixels[edge] if given.pixels[edge] > 0.0 else length / unit
    return max(int(min(pixels + 0.501, 16 * _MOST_PARTS)), 1)


@kernel
def _measure(given: Given, links: Links, s: Strokes, start: int, stop: int) -> None:
    """Give each stroke its plane, and put the most samples that it can have in place of its last one."""
    xy, pixels = given.lines.xy, given.pixels
    for stroke in range(start, stop):
        length = logs = stairs = count = misfit = 0.0
        edges, stair_edges, lowest = 0, 0, math.inf
        for n in range(links.offsets[stroke], links.offsets[stroke + 1]):
            for edge in range(min(links.spans[n, 0], links.spans[n, 1]), max(links.spans[n, 0], links.spans[n, 1])):
                step = step_to(given.lines, edge, edge + 1)[2]
                length, edges, lowest = length + step, edges + 1, min(lowest, abs(xy[edge, 1]))
                if len(pixels) and pixels[edge] > 0.0:
                    stairs, count, stair_edges = stairs + step, count + pixels[edge], stair_edges + 1
                    misfit += abs((pixels[edge] + 0.5) % 1.0 - 0.5)
                else:
                    logs += lb(step)
        on_lattice, first = 2 * stair_edges >= edges, s.ends[stroke, 0]
        unit = (
            stairs / count if on_lattice else max(2.0 ** (logs / (edges - stair_edges)), length / edges / _MOST_PARTS)
        )
        s.between_pixels[stroke] = on_lattice and misfit > _MISFIT * stair_edges
        # Of all the stroke's latitudes, that with the longest degrees keeps it within a bound everywhere.
        s.plane[stroke, KX], s.plane[stroke, KY] = scale_at(given.lines.ground, lowest)
        s.plane[stroke, X0], s.plane[stroke, Y0], s.plane[stroke, UNIT] = xy[first, 0], xy[first, 1], unit
        s.plane[stroke, LENGTH], s.on_lattice[stroke], room = length, on_lattice, 1
        for n in range(links.offsets[stroke], links.offsets[stroke + 1]):
            room += 1
            for edge in range(min(links.spans[n, 0], links.spans[n, 1]), max(links.spans[n, 0], links.spans[n, 1])):
                room += _parts(given, edge, step_to(given.lines, edge, edge + 1)[2], unit, on_lattice)
        s.rows[stroke, 1] = room


@inner
def _bulge(lines: Lines, slot: int) -> float:
    """The turn at a vertex times its shorter edge, or -1 if it is too sharp for a sample of a curve."""
    (ax, ay, a), (bx, by, b) = step_to(lines, slot - 1, slot), step_to(lines, slot, slot + 1)
    return abs(ax * by - ay * bx) / max(a, b) if ax * bx + ay * by > GENTLE * a * b else -1.0


@inlined
def _add(s: Strokes, stroke: int, row: int, x: float, y: float, position: float, mark: int, rounding: float) -> None:
    """Put a sample at the map's (x, y) into the row. `rounding` is that of the step that arrives."""
    x, y = (x - s.plane[stroke, X0]) * s.plane[stroke, KX], (y - s.plane[stroke, Y0]) * s.plane[stroke, KY]
    dx, dy = x - s.samples[row - 1, X], y - s.samples[row - 1, Y]
    s.samples[row - 1, STEP] = max(math.sqrt(dx * dx + dy * dy), _SHORTEST_STEP * s.plane[stroke, UNIT])
    s.samples[row - 1, ROUNDING] = rounding
    s.samples[row, X], s.samples[row, Y] = x, y
    s.samples[row, ARRIVES], s.samples[row, LEAVES], s.mark[row] = position, position, mark


@inner
def _sample_span(given: Given, s: Strokes, stroke: int, row: int, first: int, last: int) -> int:
    """Sample a staircase at the middle of each pixel's edge, and free vertices at and between them."""
    xy, unit, on_lattice = given.lines.xy, s.plane[stroke, UNIT], s.on_lattice[stroke]
    way, mark, before, rounding = 1 if last > first else -1, PLAIN, math.inf, 0.0
    s.samples[row, LEAVES], diagonal = first, 0
    for slot in range(first, last, way):
        to = slot + way
        edge = min(slot, to)
        dx, dy, length = step_to(given.lines, edge, edge + 1)  # On a globe, the way back has another length.
        ax, ay = xy[slot, 0] - s.plane[stroke, X0], xy[slot, 1] - s.plane[stroke, Y0]
        swept = ax * (xy[to, 1] - xy[slot, 1]) - ay * (xy[to, 0] - xy[slot, 0])
        s.plane[stroke, AREA] += swept * s.plane[stroke, KX] * s.plane[stroke, KY]
        parts, reached = _parts(given, edge, length, unit, on_lattice), KEPT if given.kept[to] else VERTEX
        if on_lattice:
            diagonal = diagonal + 1 if parts == 1 else 0
            rounding = unit * unit * (_SHORT_LEGS + max(parts - 2, 0) / (12 * parts) + (diagonal > _DIAGONAL) / 32)
        else:
            after = _bulge(given.lines, to) if to != last else math.inf
            bulge, before = min(before, after), after
            rounding = (bulge / _SAGITTA) ** 2 if 0.0 < bulge < math.inf else 0.0
            parts = max(int(min(2.03 * length / unit, _MOST_PARTS)), 1) if 0.0 <= bulge < math.inf else parts
        for part in range(1, parts + 1):
            share = (part - 0.5 * on_lattice) / parts
            x, y = xy[slot, 0] + share * (xy[to, 0] - xy[slot, 0]), xy[slot, 1] + share * (xy[to, 1] - xy[slot, 1])
            row += 1
            _add(s, stroke, row, x, y, slot + way * share, reached if share == 1.0 else mark, rounding)
            s.samples[row, EDGE_X], s.samples[row, EDGE_Y], mark = way * dx / length, way * dy / length, PLAIN
        mark = reached if on_lattice else PLAIN
    if on_lattice:
        row += 1
        _add(s, stroke, row, xy[last, 0], xy[last, 1], float(last), KEPT, rounding)
    s.mark[row] = PINNED if given.held[last] else KEPT
    return row


@inner
def _thin(s: Strokes, stroke: int, sparse: float) -> None:
    """Where an amount drops nearly everything, most samples can go too."""
    first, last, samples, chords = s.rows[stroke, 0], s.rows[stroke, 1], s.samples, 0
    for row in range(first, last):
        chords += s.mark[row + 1] >= KEPT
    spacing, out = sparse * s.plane[stroke, LENGTH] / chords, first
    if spacing < 2.03 * s.plane[stroke, UNIT]:
        return
    for row in range(first + 1, last + 1):
        dx, dy = samples[row, X] - samples[out, X], samples[row, Y] - samples[out, Y]
        passed = math.sqrt(dx * dx + dy * dy)
        if passed >= spacing * (1 + TIE) or s.mark[row] >= KEPT:
            samples[out, STEP], out = max(passed, _SHORTEST_STEP * spacing), out + 1
            s.mark[out] = max(s.mark[row], VERTEX)
            for column in range(EDGE_Y + 1):
                samples[out, column] = samples[row, column]
            samples[out, EDGE_X] = samples[out, EDGE_Y] = 0.0
    for row in range(out + 1, last + 1):
        s.mark[row] = PLAIN
    s.rows[stroke, 1], s.plane[stroke, UNIT], s.thinned[stroke] = out, spacing, True


@inner
def _reverse(s: Strokes, first: int, last: int) -> None:
    for row in range(first, (first + last + 1) // 2):
        other = first + last - row
        s.mark[row], s.mark[other] = s.mark[other], s.mark[row]
        for column in range(EDGE_Y + 1):
            s.samples[row, column], s.samples[other, column] = s.samples[other, column], s.samples[row, column]


@inner
def _start_at_corner(s: Strokes, first: int, last: int) -> None:
    """A ring may start in the middle of a wall. The sample that is farthest from there is at a corner."""
    corner, most = first, 0.0
    for row in range(first, last):
        radius = s.samples[row, X] ** 2 + s.samples[row, Y] ** 2
        if radius > most * (1 + TIE):
            corner, most = row, radius
    s.samples[first, ARRIVES] = s.samples[last, ARRIVES]
    _reverse(s, first, corner - 1)
    _reverse(s, corner, last - 1)
    _reverse(s, first, last - 1)
    s.mark[first] = s.mark[last] = max(s.mark[first], KEPT)
    for column in range(EDGE_Y + 1):
        s.samples[last, column] = s.samples[first, column]


@kernel
def _sample(given: Given, links: Links, s: Strokes, start: int, stop: int) -> None:
    for stroke in range(start, stop):
        row, slot = s.rows[stroke, 0], s.ends[stroke, 0]
        s.samples[row, ARRIVES], s.mark[row] = slot, PINNED if given.held[slot] else KEPT
        for n in range(links.offsets[stroke], links.offsets[stroke + 1]):
            row = _sample_span(given, s, stroke, row, links.spans[n, 0], links.spans[n, 1])
        s.rows[stroke, 1], length = row, 0.0
        if given.sparse > 0.0:
            _thin(s, stroke, given.sparse)
        if s.closed[stroke] and given.held[slot]:
            _start_at_corner(s, s.rows[stroke, 0], s.rows[stroke, 1])
        for row in range(s.rows[stroke, 0], s.rows[stroke, 1]):
            length += s.samples[row, STEP]
        s.plane[stroke, LENGTH] = length


def sample(given: Given, links: Links, workers: Workers) -> Strokes:
    (offsets, spans, closed), count = links, len(links.closed)
    rows, ends = np.empty((count, 2), np.int64), np.c_[spans[offsets[:-1], 0], spans[offsets[1:] - 1, 1]]
    (on_lattice, between, thinned), plane = np.zeros((3, count), bool), np.zeros((count, AREA + 1))
    strokes = Strokes(rows, ends, closed, on_lattice, between, thinned, plane, np.empty((0, 0)), np.empty(0, np.int8))
    workers.run(_measure, np.append(0, links.edges.cumsum())[offsets], given, links, strokes)
    starts = np.append(0, rows[:, 1].cumsum())
    rows[:, 0] = starts[:-1]
    strokes = strokes._replace(samples=np.zeros((starts[-1], EDGE_Y + 1)), mark=np.zeros(starts[-1], np.int8))
    workers.run(_sample, starts, given, links, strokes)
    return strokes
