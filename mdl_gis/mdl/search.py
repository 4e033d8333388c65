"""The shortest description of each span between fixed vertices: a shortest path over the allowed shortcuts.

From each vertex a scan goes forward, adding up the moments that give any shortcut's squared error, and narrowing
the wedge of directions that pass close enough to every vertex so far. It ends when the wedge is empty. That is
exact, but quadratic on a straight run, so a scan also ends after a number of candidates. Where that limit may have
mattered, the survivors compete again, still judged against every source vertex, until nothing more is dropped.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..compiler import inlined, inner, kernel
from ..geometry.ground import Ground, scale_at, squared_distance
from ..topology.arcs import arc_of
from ..workers import Workers
from . import codes

#: What is minimized. BITS is FREE or LATTICE, as each span's edges say; PROFILE is LATTICE on samples of Z or M;
#: PRICE is squared error and a price per vertex; COUNT is the number of vertices.
FREE, LATTICE, PROFILE, PRICE, COUNT, BITS = range(6)
#: Candidates in one scan, for each of the above.
LOOKAHEAD = (24, 48, 32, 24, 192)
_LATER_LOOKAHEAD = 16
#: Candidates in one span. Longer spans are cut, so that threads share a huge ring, and joined in the next pass.
SPAN = 4096
#: A shortcut whose error passes this many prices would gain by a split, and so would the longer ones after it.
_PRICES = 4.0
#: A later candidate must win by this much, so that rounding cannot break the many exact ties of a staircase.
_TIE = 1e-5

#: The working table, with a row for each vertex of a span. WEIGHT is the edge that arrives. LOGS adds up the steps'
#: logarithms, or on a lattice the corners. RANK numbers the candidates. Row 0 has the noise level's SHARE of bits.
X, Y, KX, KY, REACH, WEIGHT, LOGS, BEST, BACK, RANK, SHARE = range(11)
COLUMNS = 11
_MODEL_BITS = np.array([codes.free_model_bits(dropped) for dropped in range(256)])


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
    model_bits: np.ndarray = _MODEL_BITS


@inlined
def kind_at(goal: Goal, edge: int) -> int:
    if goal.kind != BITS:
        return goal.kind
    return LATTICE if len(goal.pixels) and goal.pixels[edge] > 0.0 else FREE


@inner
def lay_out(goal: Goal, kind: int, arc: int, first: int, last: int, work: np.ndarray) -> None:
    """Fill `work` with one span in its model's terms: pixels on a lattice, else the map with its local scale."""
    xy, px, py, before = goal.xy, 0.0, 0.0, 0.0
    limit = goal.bound[arc] if len(goal.bound) else math.inf
    work[0, SHARE] = codes.NOISE_LEVEL_BITS / (goal.offsets[arc + 1] - goal.offsets[arc])
    reach = (1.5 * _PRICES * goal.price) ** (1 / 3) if kind == PRICE else math.inf
    for k in range(last - first + 1):
        slot = first + k
        kx, ky = scale_at(goal.ground, xy[slot, 1])
        back = slot - 1 if k else slot
        dx, dy = (xy[slot, 0] - xy[back, 0]) * kx, (xy[slot, 1] - xy[back, 1]) * ky
        step = max(math.sqrt(dx * dx + dy * dy), 1e-150)
        if kind == LATTICE:
            zoom = goal.pixels[back] / step if k else 0.0
            work[k, X], work[k, Y] = (work[k - 1, X] + dx * zoom, work[k - 1, Y] + dy * zoom) if k else (0.0, 0.0)
            work[k, KX], work[k, KY], work[k, WEIGHT] = 1.0, 1.0, step * zoom
            work[k, REACH] = min(codes.LATTICE_REACH, limit * zoom) if k else 0.0
            turns = abs(px * dy - py * dx) > 0.1 * before * step
            work[k, LOGS] = work[k - 1, LOGS] + turns if k else 0.0
            px, py, before = dx, dy, step
            continue
        work[k, X], work[k, Y], work[k, KX], work[k, KY] = xy[slot, 0], xy[slot, 1], kx, ky
        work[k, WEIGHT] = 1.0 if kind == PROFILE else step
        work[k, REACH] = codes.LATTICE_REACH if kind == PROFILE else min(reach, limit)
        if kind == FREE:
            work[k, LOGS] = work[k - 1, LOGS] + math.log2(step) if k else 0.0
            if k:
                work[k - 1, REACH] = min(work[k - 1, REACH], codes.FREE_REACH * math.sqrt(before * step))
            before = step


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
    return max(sxx * y * y - sxy * x * y + syy * x * x, 0.0) / radius if radius > 0.0 else sxx + syy


@inlined
def segment_bits(
    goal: Goal, kind: int, work: np.ndarray, i: int, j: int, radius: float, weight: float, squares: float
) -> tuple[float, float]:
    """The model and noise bits of the segment from row i to row j, from its squared length, weight and offsets."""
    if kind != FREE:
        # A ragged border has more edges than a smooth one, but no more independent samples.
        pixels = weight if kind == PROFILE else codes.EDGES_PER_PIXEL * math.sqrt(radius)
        legs = weight if kind == PROFILE else work[j, LOGS] - work[i + 1, LOGS] + 1.0
        return codes.LATTICE_VERTEX_BITS, codes.lattice_noise_bits(pixels, legs, squares / weight)
    dropped = j - i - 1
    model = goal.model_bits[dropped] if dropped < len(goal.model_bits) else codes.free_model_bits(dropped)
    if dropped == 0:
        return model, 0.0
    offset = codes.offset_bits(squares / dropped, (work[j, LOGS] - work[i, LOGS]) / (j - i))
    if offset <= 0.0:  # The exact model: nothing is left to code, so no noise level either.
        return model, dropped * codes.STEP_BITS
    return model + work[0, SHARE], dropped * (codes.STEP_BITS + offset)


@inner
def _falls_short(work: np.ndarray, i: int, j: int) -> bool:
    """Whether a vertex lies too far beyond the shortcut's end. The wedge only knows its direction."""
    kx, ky = work[i, KX], work[i, KY]
    dx, dy = (work[j, X] - work[i, X]) * kx, (work[j, Y] - work[i, Y]) * ky
    for k in range(j - 1, i, -1):
        distance = squared_distance((work[k, X] - work[i, X]) * kx, (work[k, Y] - work[i, Y]) * ky, dx, dy)
        if distance > work[k, REACH] * work[k, REACH]:
            return True
    return False


@inlined
def _scan(goal: Goal, kind: int, work: np.ndarray, i: int, following: int, end: int, lookahead: int) -> None:
    """Offer every allowed shortcut from row i to the candidates after it."""
    ax, ay, kx, ky, base = work[i, X], work[i, Y], work[i, KX], work[i, KY], work[i, BEST] + goal.price
    xx, xy, yx, yy = kx, 0.0, 0.0, ky
    if following > i + 1:
        # Along a long straight run the moments would cancel to rounding noise, unless it lies on the axis.
        ux, uy = (work[following, X] - ax) * kx, (work[following, Y] - ay) * ky
        length = math.sqrt(ux * ux + uy * uy)
        if length > 0.0:
            xx, xy, yx, yy = kx * ux / length, ky * uy / length, -kx * uy / length, ky * ux / length
    sampled = kind in (FREE, PROFILE)
    tie = _TIE * goal.price if kind == PRICE else 1e-9 if kind == COUNT else _TIE
    sxx = sxy = syy = weight = px = py = farthest = 0.0
    lx = ly = rx = ry = 0.0  # The wedge's left and right sides. Zero while it is still the full circle.
    final = work[i, RANK] + lookahead
    for j in range(i + 1, end + 1):
        x, y = (work[j, X] - ax) * xx + (work[j, Y] - ay) * xy, (work[j, X] - ax) * yx + (work[j, Y] - ay) * yy
        radius, w = x * x + y * y, work[j, WEIGHT]
        weight += w
        if sampled:
            sxx, sxy, syy = sxx + px * px, sxy + 2.0 * px * py, syy + py * py
        else:
            sxx, sxy, syy = add_edge(sxx, sxy, syy, px, py, x, y, w)
        px, py = x, y
        if work[j, RANK] >= 0.0:
            inside = (rx * y >= ry * x) & (x * ly >= y * lx) & (radius > 0.0)
            if j == following or inside:
                squares = squared_error(sxx, sxy, syy, x, y)
                if kind == PRICE:
                    if squares > _PRICES * goal.price and j > following:
                        return
                    cost = base + squares
                elif kind == COUNT:  # Among equal counts, the least error.
                    cost = base + 1.0 + squares / (squares + weight * work[j, REACH] ** 2 + 1e-300) / (2 * SPAN)
                else:
                    model, noise = segment_bits(goal, kind, work, i, j, radius, weight, squares)
                    cost = base + model + noise
                if cost < work[j, BEST] - tie and (
                    radius >= farthest or j == following or not _falls_short(work, i, j)
                ):
                    work[j, BEST], work[j, BACK] = cost, i
            if work[j, RANK] >= final:
                return
        reach = work[j, REACH]
        if radius > reach * reach:
            farthest = max(farthest, radius)
            along = math.sqrt(radius - reach * reach)
            left_x, left_y = x * along - y * reach, y * along + x * reach
            right_x, right_y = x * along + y * reach, y * along - x * reach
            new_left, new_right = left_x * ly >= left_y * lx, rx * right_y >= ry * right_x
            overlap = rx * left_y >= ry * left_x if new_left else right_x * ly >= right_y * lx
            if not overlap and j >= following and reach > 0.0:
                return
            if reach == 0.0 and j >= following and (lx * y != ly * x or lx * x + ly * y < 0.0):
                return
            lx, ly = (left_x, left_y) if new_left else (lx, ly)
            rx, ry = (right_x, right_y) if new_right else (rx, ry)


class _Pass(NamedTuple):
    spans: np.ndarray
    #: The candidates, and then the winners.
    keep: np.ndarray
    #: Starts of winning segments so long that the lookahead may have cut them short.
    cramped: np.ndarray
    first: bool


@kernel
def _search(goal: Goal, run: _Pass, work: np.ndarray, start: int, stop: int) -> None:
    arc = 0
    for span in range(start, stop):
        first, last = run.spans[span, 0], run.spans[span, 1]
        kind, end, rank = kind_at(goal, first), last - first, 0
        lookahead = LOOKAHEAD[kind] if run.first else _LATER_LOOKAHEAD
        arc = arc_of(goal.offsets, first, arc)
        lay_out(goal, kind, arc, first, last, work)
        for k in range(end + 1):
            work[k, BEST], work[k, BACK], work[k, RANK] = math.inf, 0.0, rank if run.keep[first + k] else -1
            rank += run.keep[first + k]
        work[0, BEST], i = 0.0, 0
        while i < end:
            following = i + 1
            while work[following, RANK] < 0.0:
                following += 1
            _scan(goal, kind, work, i, following, end, lookahead)
            i = following
        while end > 0:
            i = int(work[end, BACK])
            for k in range(i + 1, end):
                run.keep[first + k] = False
            run.cramped[first + i] = 2 * (work[end, RANK] - work[i, RANK]) >= lookahead
            end = i


def spans_between(stops: np.ndarray) -> np.ndarray:
    """Pairs of neighbouring stops with something between them. One arc's end and the next one's start never have."""
    gaps = (stops[1:] - stops[:-1] > 1).nonzero()[0]
    spans = np.empty((len(gaps), 2), np.int64)
    spans[:, 0], spans[:, 1] = stops[gaps], stops[gaps + 1]
    return spans


def cut_spans(spans: np.ndarray, longest: int) -> tuple[np.ndarray, np.ndarray]:
    """The spans in pieces no longer than `longest`, and the cuts that this took."""
    pieces = (spans[:, 1] - spans[:, 0] + longest - 1) // longest
    if pieces.max(initial=1) == 1:
        return spans, pieces[:0]
    within = np.arange(pieces.sum()) - (pieces.cumsum() - pieces).repeat(pieces)
    first = spans[:, 0].repeat(pieces) + within * longest
    return np.column_stack([first, np.minimum(first + longest, spans[:, 1].repeat(pieces))]), first[within > 0]


def over_spans(loop: object, spans: np.ndarray, workers: Workers, *arguments: object, extra: int = 0) -> None:
    """Run `loop(*arguments, work, start, stop)` over the spans, each chunk with its own working table."""
    lengths = spans[:, 1] - spans[:, 0]
    offsets = np.zeros(len(spans) + 1, np.int64)
    lengths.cumsum(out=offsets[1:])

    def task(start: int, stop: int) -> None:
        work = np.empty((lengths[start:stop].max(initial=0) + 1, COLUMNS + extra))
        loop(*arguments, work, start, stop)  # type: ignore[operator]

    workers.run(task, offsets)


def search(goal: Goal, fixed: np.ndarray, workers: Workers, spans: np.ndarray | None = None) -> np.ndarray:
    """Which slots to keep. `fixed` includes the ends of the arcs. With `spans`, only those are searched."""
    keep, cramped = np.ones(len(fixed), bool), np.zeros(len(fixed), bool)
    spans, cuts = cut_spans(spans_between(fixed.nonzero()[0]) if spans is None else spans, SPAN)
    count, first = len(keep), True
    while len(spans):
        over_spans(_search, spans, workers, goal, _Pass(spans, keep, cramped, first))
        cramped[cuts] = True
        if not cramped.any():
            break
        kept = keep.nonzero()[0]
        if len(kept) == count:
            break
        # Reopen each cramped segment together with the one before it and the one after it.
        loose = cramped[kept]
        loose[1:] |= loose[:-1].copy()
        spans, cuts = cut_spans(spans_between((~loose | fixed[kept]).nonzero()[0]), SPAN)
        spans, cuts, count, first = kept[spans], kept[cuts], len(kept), False
        cramped[:] = False
    return keep
