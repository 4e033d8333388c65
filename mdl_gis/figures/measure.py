"""What a selection of vertices costs in bits, and how far it lies from its source. Only reports need this."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..geometry.ground import Ground, scale_at, squared_distance
from ..noise import codes
from ..runtime.compiler import inner, kernel
from ..runtime.workers import Workers
from ..search.spans import (
    FREE,
    LATTICE,
    WEIGHT,
    Goal,
    X,
    Y,
    kind_at,
    lay_out,
    logs_between,
    noise_share,
    over_spans,
    scale_of,
    segment_bits,
)
from ..topology.arcs import arc_of


class Segments(NamedTuple):
    """Columns, with a row for each output segment. Lengths are on the ground."""

    on_lattice: np.ndarray
    model_bits: np.ndarray
    noise_bits: np.ndarray
    #: The bits of the same stretch with every vertex kept.
    source_bits: np.ndarray
    source_length: np.ndarray
    #: The source's distance from the segment: root mean square, mean and largest.
    scale: np.ndarray
    mean: np.ndarray
    largest: np.ndarray


@inner
def _bits(goal: Goal, kind: int, arc: int, first: int, last: int, work: np.ndarray) -> tuple[float, float]:
    count = last - first
    lay_out(goal, kind, arc, first, last, work)
    kx, ky = scale_of(goal, kind, work, 0)
    dx, dy = (work[count, X] - work[0, X]) * kx, (work[count, Y] - work[0, Y]) * ky
    length = max(math.sqrt(dx * dx + dy * dy), 1e-150)
    weight = squares = before = 0.0
    for k in range(1, count + 1):
        offset = ((work[k, X] - work[0, X]) * kx * dy - (work[k, Y] - work[0, Y]) * ky * dx) / length
        squares += offset**2 if kind == FREE else work[k, WEIGHT] * (before * (before + offset) + offset**2) / 3
        weight, before = weight + work[k, WEIGHT], offset
    return segment_bits(
        kind,
        float(count),
        length * length,
        squares,
        max(weight, 1e-300),
        logs_between(kind, work, 0, count),
        noise_share(goal, arc),
    )


@inner
def _deviation(goal: Goal, result: np.ndarray, first: int, last: int) -> tuple[float, float, float, float]:
    xy, ax, ay = goal.xy, result[first, 0], result[first, 1]
    length = squares = total = most = before = side_before = 0.0
    for k in range(first, last + 1):
        kx, ky = scale_at(goal.ground, xy[k, 1])
        px, py, dx, dy = (
            (xy[k, 0] - ax) * kx,
            (xy[k, 1] - ay) * ky,
            (result[last, 0] - ax) * kx,
            (result[last, 1] - ay) * ky,
        )
        here, side = math.sqrt(squared_distance(px, py, dx, dy)), dx * py - dy * px
        if k > first:
            step = math.sqrt(((xy[k, 0] - xy[k - 1, 0]) * kx) ** 2 + ((xy[k, 1] - xy[k - 1, 1]) * ky) ** 2)
            crosses = side * side_before < 0.0 and here + before > 0.0
            squares += step * (before**2 + here**2 + (-before if crosses else before) * here) / 3
            total += step * ((before**2 + here**2) / (before + here) if crosses else before + here) / 2
            length += step
        most, before, side_before = max(most, here), here, side
    return length, math.sqrt(squares / max(length, 1e-300)), total / max(length, 1e-300), most


@kernel
def _measure(
    goal: Goal, result: np.ndarray, spans: np.ndarray, out: np.ndarray, work: np.ndarray, start: int, stop: int
) -> None:
    arc = 0
    for span in range(start, stop):
        first, last = spans[span, 0], spans[span, 1]
        arc = arc_of(goal.offsets, first, arc)
        lattice_edges = 0
        for edge in range(first, last):
            lattice_edges += kind_at(goal, edge) == LATTICE
        kind = LATTICE if lattice_edges == last - first else FREE
        source = lattice_edges * codes.LATTICE_VERTEX_BITS + (last - first - lattice_edges) * codes.free_model_bits(0.0)
        model, noise = _bits(goal, kind, arc, first, last, work) if last - first > 1 else (source, 0.0)
        out[0, span], out[1, span], out[2, span], out[3, span] = kind == LATTICE, model, noise, source
        out[4, span], out[5, span], out[6, span], out[7, span] = _deviation(goal, result, first, last)


def measure(goal: Goal, result: np.ndarray, spans: np.ndarray, workers: Workers) -> Segments:
    """Measure the segments `spans`, whose ends stand at `result`."""
    out = np.empty((len(Segments._fields), len(spans)))
    over_spans(_measure, spans, workers, goal, result, spans, out)
    return Segments(*out)


@kernel
def _sizes(
    xy: np.ndarray, row: np.ndarray, offsets: np.ndarray, ground: Ground, out: np.ndarray, start: int, stop: int
) -> None:
    for path in range(start, stop):
        length, area, x0 = 0.0, 0.0, xy[row[offsets[path]], 0]
        for i in range(offsets[path], offsets[path + 1] - 1):
            ax, ay, bx, by = xy[row[i], 0], xy[row[i], 1], xy[row[i + 1], 0], xy[row[i + 1], 1]
            kx, ky = scale_at(ground, (ay + by) / 2)
            length += math.sqrt(((bx - ax) * kx) ** 2 + ((by - ay) * ky) ** 2)
            area += (ax - x0 + (bx - x0)) / 2 * kx * (by - ay) * ky
        out[0, path], out[1, path] = length, abs(area)


def sizes(xy: np.ndarray, row: np.ndarray, offsets: np.ndarray, ground: Ground, workers: Workers) -> np.ndarray:
    """Two rows: each path's length, and the area that it encloses."""
    out = np.empty((2, len(offsets) - 1))
    workers.run(_sizes, offsets, xy, row, offsets, ground, out)
    return out
