"""A span is a run of an arc between two vertices that stay. This lays one out in its model's terms, and prices it."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..geometry.ground import Ground, scale_at
from ..noise import codes
from ..runtime.compiler import inlined, inner
from ..runtime.workers import Workers

#: What is minimized. BITS is FREE or LATTICE, as each span's edges say; PROFILE is LATTICE on samples of Z or M;
#: PRICE is squared error and a price per vertex; COUNT is the number of vertices.
FREE, LATTICE, PROFILE, PRICE, COUNT, BITS = range(6)
#: Candidates in one span. Longer spans are cut, so that threads share a huge ring, and joined in the next pass.
SPAN = 4096
#: A shortcut whose error passes this many prices would gain by a split, and so would the longer ones after it.
WORST_PRICES = 4.0
#: The working table, with a row for each vertex of a span. WEIGHT is the edge that arrives. LOGS adds up the steps'
#: logarithms, or on a lattice the corners. RANK numbers the candidates.
X, Y, REACH, WEIGHT, LOGS, BEST, BACK, RANK = range(8)
COLUMNS = 8


class Goal(NamedTuple):
    """What to minimize over which lines."""

    kind: int
    #: Where each arc starts in `xy`.
    offsets: np.ndarray
    xy: np.ndarray
    ground: Ground
    #: Each edge's length in pixels, 0 where it is free. May be empty.
    pixels: np.ndarray = np.empty(0, np.float32)
    #: How far each arc may move. May be empty.
    bound: np.ndarray = np.empty(0)
    #: Added for each vertex: the price, or extra bits.
    price: float = 0.0
    #: Each arc's own price, in place of that. May be empty.
    prices: np.ndarray = np.empty(0)


@inlined
def for_arc(goal: Goal, arc: int) -> Goal:
    price = goal.prices[arc] if len(goal.prices) else goal.price
    return Goal(goal.kind, goal.offsets, goal.xy, goal.ground, goal.pixels, goal.bound, price, goal.prices)


@inlined
def kind_at(goal: Goal, edge: int) -> int:
    if goal.kind != BITS:
        return goal.kind
    return LATTICE if len(goal.pixels) and goal.pixels[edge] > 0.0 else FREE


@inner
def lay_out(goal: Goal, kind: int, arc: int, first: int, last: int, work: np.ndarray) -> None:
    """Fill `work` with one span in its model's terms: pixels on a lattice, else the map's own coordinates."""
    xy, px, py, before = goal.xy, 0.0, 0.0, 0.0
    limit = goal.bound[arc] if len(goal.bound) else math.inf
    reach = (1.5 * WORST_PRICES * goal.price) ** (1 / 3) if kind == PRICE else math.inf
    for k in range(last - first + 1):
        slot = first + k
        kx, ky = scale_at(goal.ground, xy[slot, 1])
        back = slot - 1 if k else slot
        dx, dy = (xy[slot, 0] - xy[back, 0]) * kx, (xy[slot, 1] - xy[back, 1]) * ky
        step = max(math.sqrt(dx * dx + dy * dy), 1e-150)
        if kind == LATTICE:
            zoom = goal.pixels[back] / step if k else 0.0
            work[k, X], work[k, Y] = (work[k - 1, X] + dx * zoom, work[k - 1, Y] + dy * zoom) if k else (0.0, 0.0)
            work[k, WEIGHT] = step * zoom
            work[k, REACH] = min(codes.LATTICE_REACH, limit * zoom) if k else 0.0
            turns = abs(px * dy - py * dx) > 0.1 * before * step
            work[k, LOGS] = work[k - 1, LOGS] + turns if k else 0.0
            px, py, before = dx, dy, step
            continue
        work[k, X], work[k, Y] = xy[slot, 0], xy[slot, 1]
        work[k, WEIGHT] = 1.0 if kind == PROFILE else step
        work[k, REACH] = codes.LATTICE_REACH if kind == PROFILE else min(reach, limit)
        if kind == FREE:
            work[k, LOGS] = work[k - 1, LOGS] + codes.lb(step) if k else 0.0
            if k:
                work[k - 1, REACH] = min(work[k - 1, REACH], codes.FREE_REACH * math.sqrt(before * step))
            before = step


@inlined
def scale_of(goal: Goal, kind: int, work: np.ndarray, row: int) -> tuple[float, float]:
    """What turns differences of X and Y near this row into lengths."""
    return (1.0, 1.0) if kind == LATTICE else scale_at(goal.ground, work[row, Y])


@inlined
def noise_share(goal: Goal, arc: int) -> float:
    """What each noisy segment of the arc pays towards its noise level."""
    return codes.NOISE_LEVEL_BITS / (goal.offsets[arc + 1] - goal.offsets[arc])


@inlined
def add_edge(
    sxx: float, sxy: float, syy: float, px: float, py: float, x: float, y: float, weight: float
) -> tuple[float, float, float]:
    """Add the integrals of xx, 2xy and yy along the edge from p."""
    weight *= 1 / 3
    sxy += weight * (px * (2.0 * py + y) + x * (2.0 * y + py))
    return sxx + weight * (px * (px + x) + x * x), sxy, syy + weight * (py * (py + y) + y * y)


@inlined
def squared_error(sxx: float, sxy: float, syy: float, x: float, y: float) -> float:
    """The summed squared offsets from the line through the origin and (x, y), or from the origin if that is all."""
    radius = x * x + y * y
    return max(sxx * y * y - sxy * x * y + syy * x * x, 0.0) / max(radius, 1e-300) + (sxx + syy) * (radius == 0.0)


@inlined
def segment_bits(
    kind: int, edges: float, radius: float, squares: float, weight: float, logs: float, share: float
) -> tuple[float, float]:
    """A segment's model and noise bits, from its squared length and offsets and its edges' WEIGHT and LOGS."""
    if kind == FREE:
        offset = codes.offset_bits(squares / max(edges - 1.0, 1.0), logs / edges)
        # Within a cell the exact model wins: nothing is left to code, so no noise level either.
        model = codes.free_model_bits(edges - 1.0) + (share if (offset > 0.0) & (edges > 1.0) else 0.0)
        return model, (edges - 1.0) * (codes.STEP_BITS + max(offset, 0.0))
    # A ragged border has more edges than a smooth one, but no more independent samples.
    pixels, legs = (edges, edges) if kind == PROFILE else (codes.EDGES_PER_PIXEL * math.sqrt(radius), logs)
    return codes.LATTICE_VERTEX_BITS, codes.lattice_noise_bits(pixels, legs, squares / weight)


@inlined
def logs_between(kind: int, work: np.ndarray, i: int, j: int) -> float:
    """The sum of the steps' logarithms, or on a lattice the number of legs."""
    return work[j, LOGS] - (work[i + 1, LOGS] - 1.0 if kind == LATTICE else work[i, LOGS])


def spans_between(stops: np.ndarray) -> np.ndarray:
    """Pairs of neighbouring stops with something between them. One arc's end and the next one's start never have."""
    gaps = (stops[1:] - stops[:-1] > 1).nonzero()[0]
    spans = np.empty((len(gaps), 2), np.int64)
    spans[:, 0], spans[:, 1] = stops[gaps], stops[gaps + 1]
    return spans


def cut_spans(spans: np.ndarray, longest: int) -> tuple[np.ndarray, np.ndarray]:
    """The spans in pieces no longer than `longest`, and the cuts that this took."""
    lengths = spans[:, 1] - spans[:, 0]
    if not np.count_nonzero(lengths > longest):
        return spans, lengths[:0]
    pieces = (lengths + longest - 1) // longest
    within = np.arange(pieces.sum()) - (pieces.cumsum() - pieces).repeat(pieces)
    first = spans[:, 0].repeat(pieces) + within * longest
    return np.column_stack([first, np.minimum(first + longest, spans[:, 1].repeat(pieces))]), first[within > 0]


def over_spans(
    loop: Callable[..., None], spans: np.ndarray, workers: Workers, *arguments: object, columns: int = COLUMNS
) -> None:
    """Run `loop(*arguments, work, start, stop)` over the spans, each chunk with its own working table."""
    lengths = spans[:, 1] - spans[:, 0]
    offsets = np.zeros(len(spans) + 1, np.int64)
    lengths.cumsum(out=offsets[1:])

    def task(start: int, stop: int) -> None:
        rows = offsets[stop] - offsets[start]
        work = np.empty((1 + (rows if rows <= SPAN else lengths[start:stop].max()), columns))
        loop(*arguments, work, start, stop)

    workers.run(task, offsets)
