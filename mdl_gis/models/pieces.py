"""Cut a stroke into the lines, walls and circular arcs that describe it most briefly.

It is a shortest path whose state is the kind of the last piece, as two parallel walls need a third between them.
Only the few best beginnings of the current piece are followed, so the time is linear.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..geometry.spans import over_spans
from ..runtime.compiler import inlined, inner, kernel
from ..runtime.workers import Workers
from .code import ACROSS, ALONG, CIRCLE, LINE, WALL_BITS, noise_bits
from .moments import Sums, circle_squares, spread, with_mass
from .strokes import PINNED, ROUNDING, STEP, UNIT, VERTEX, Strokes, X, Y

_BEAM, _KINDS = 8, 4
#: The rows of the beam, with a column for each beginning. After its ten sums: its sample and that one's place, and the
#: bits up to there if any piece, a wall along or a wall across may follow.
_ROW, _AT_X, _AT_Y, _BEFORE, _BEFORE_ALONG, _BEFORE_ACROSS = range(10, 16)
#: Then the bits up to here, if the piece is of each kind.
_BITS = 16
_TIE = 1e-5
#: A straight run has a mean spread of its cubed length over 24. A ragged one still has this much.
_LEAST_SPREAD = 0.012


class Pieces(NamedTuple):
    """Columns, with a row for each sample."""

    begins: np.ndarray
    #: What the step that leaves it belongs to.
    kind: np.ndarray


class Stretches(NamedTuple):
    """Columns, with a row for each run of samples that is to be cut. No two of one stroke touch."""

    stroke: np.ndarray
    #: Its first and last sample, and the squared offset that costs a bit there.
    rows: np.ndarray
    per_bit: np.ndarray


class Terms(NamedTuple):
    """Columns, with a row for each stroke."""

    #: The cosine and sine of twice its walls' direction. Zeros leave walls out.
    direction: np.ndarray
    #: The bits of a circle. Infinity leaves them out.
    circle: np.ndarray
    #: Not columns. The bits of a line, and the samples from one place where a piece of a staircase may end to the next.
    line: float
    stride: int


class _Work(NamedTuple):
    beam: np.ndarray
    #: For each sample and kind: the least bits up to there, and where that last piece begins.
    least: np.ndarray
    before: np.ndarray


def _new_work(rows: int) -> _Work:
    return _Work(np.zeros((_BITS + _KINDS, _BEAM)), np.empty((rows, _KINDS)), np.empty((rows, _KINDS), np.int32))


@inlined
def _sums(b: np.ndarray, k: int) -> Sums:
    return b[0, k], b[1, k], b[2, k], b[3, k], b[4, k], b[5, k], b[6, k], b[7, k], b[8, k], b[9, k]


@inlined
def _extend(b: np.ndarray, samples: np.ndarray, row: int) -> None:
    x, y = (samples[row, X] + samples[row + 1, X]) / 2, (samples[row, Y] + samples[row + 1, Y]) / 2
    step, rounding = samples[row, STEP], samples[row, ROUNDING]
    for k in range(b.shape[1]):
        sums = with_mass(_sums(b, k), x - b[_AT_X, k], y - b[_AT_Y, k], step, rounding)
        b[0, k], b[1, k], b[2, k], b[3, k], b[4, k], b[5, k], b[6, k], b[7, k], b[8, k], b[9, k] = sums


@inlined
def straight_bits(sums: Sums, cosine: float, sine: float, per_bit: float) -> tuple[float, float, float]:
    """The noise bits of a line, and of a wall along and across the direction whose doubled angle is given."""
    mean, c, s = spread(sums)
    free, along, rounding = math.sqrt(c * c + s * s), cosine * c + sine * s, sums[6]
    # A run out along a spur and back lies on one line too, but its samples are spread less than its length would have.
    folded = max(_LEAST_SPREAD * sums[0] ** 3 - mean, 0.0) / per_bit
    return (
        folded + noise_bits(mean - free, rounding, per_bit),
        folded + noise_bits(mean - along, rounding, per_bit),
        folded + noise_bits(mean + along, rounding, per_bit),
    )


@inlined
def _price(b: np.ndarray, terms: Terms, stroke: int, per_bit: float) -> None:
    cosine, sine, arc = terms.direction[stroke, 0], terms.direction[stroke, 1], terms.circle[stroke]
    wall = WALL_BITS if cosine != 0.0 or sine != 0.0 else math.inf
    for k in range(b.shape[1]):
        free, along, across = straight_bits(_sums(b, k), cosine, sine, per_bit)
        b[_BITS + LINE, k], b[_BITS + CIRCLE, k] = b[_BEFORE, k] + terms.line + free, math.inf
        b[_BITS + ALONG, k], b[_BITS + ACROSS, k] = (
            b[_BEFORE_ALONG, k] + wall + along,
            b[_BEFORE_ACROSS, k] + wall + across,
        )
    for k in range(b.shape[1] if arc < math.inf else 0):
        b[_BITS + CIRCLE, k] = b[_BEFORE, k] + arc + noise_bits(circle_squares(_sums(b, k)), b[6, k], per_bit)


@inlined
def _settle(work: _Work, n: int) -> int:
    """Note the best ways to end a piece at sample `n`. Returns the column of the beginning that is worth least.

    The best of each kind is safe, as a circle costs more than several walls before it pays.
    """
    b, worst, most, safe = work.beam, 0, -math.inf, 0
    for kind in range(_KINDS):
        least, best = math.inf, 0
        for k in range(b.shape[1]):
            better = b[_BITS + kind, k] < least - _TIE
            least, best = b[_BITS + kind, k] if better else least, k if better else best
        work.least[n, kind], work.before[n, kind], safe = least, int(b[_ROW, best]), safe | (least < math.inf) << best
    for k in range(b.shape[1]):
        bits = min(min(b[_BITS, k], b[_BITS + 1, k]), min(b[_BITS + 2, k], b[_BITS + 3, k]))
        if bits > most + _TIE and not safe >> k & 1:
            worst, most = k, bits
    return worst


@inlined
def _best(work: _Work, n: int, following: int) -> int:
    """The kind of the best piece that ends at sample `n`, if one of the `following` kind comes next."""
    best = LINE
    for kind in range(1, _KINDS):
        if (kind != following or kind == CIRCLE) and work.least[n, kind] < work.least[n, best] - _TIE:
            best = kind
    return best


@inlined
def _begin(work: _Work, k: int, n: int, x: float, y: float) -> None:
    b = work.beam
    for row in range(_ROW):
        b[row, k] = 0.0
    b[_ROW, k], b[_AT_X, k], b[_AT_Y, k] = n, x, y
    for kind in (LINE, ALONG, ACROSS):
        b[_BEFORE + kind, k] = work.least[n, _best(work, n, kind)]


@inner
def _pin_near(s: Strokes, row: int, first: int, last: int, reach: float) -> int:
    """A corner beside a fixed vertex would make a spike with it, so that vertex is the corner."""
    for other in range(max(row - 2, first + 1), min(row + 3, last)):
        dx, dy = s.samples[other, X] - s.samples[row, X], s.samples[other, Y] - s.samples[row, Y]
        if s.mark[other] == PINNED and dx * dx + dy * dy < reach * reach:
            return other
    return row


@kernel
def _cut(s: Strokes, runs: Stretches, terms: Terms, out: Pieces, work: _Work, start: int, stop: int) -> None:
    for n in range(start, stop):
        stroke, first, last = runs.stroke[n], runs.rows[n, 0], runs.rows[n, 1]
        unit, preceding = s.plane[stroke, UNIT], out.kind[first - 1] if first > s.rows[stroke, 0] else CIRCLE
        for kind in range(_KINDS):
            work.least[0, kind] = 0.0
        for k in range(_BEAM):
            _begin(work, k, 0, s.samples[first, X], s.samples[first, Y])
            for kind in (LINE, ALONG, ACROSS):
                work.beam[_BEFORE + kind, k] = math.inf if k or (kind == preceding and kind != LINE) else 0.0
        for row in range(first + 1, last + 1):
            _extend(work.beam, s.samples, row - 1)
            out.begins[row - 1] = False
            if (last - row) % terms.stride == 0 if s.on_lattice[stroke] else s.mark[row] >= VERTEX:
                _price(work.beam, terms, stroke, runs.per_bit[n])
                _begin(work, _settle(work, row - first), row - first, s.samples[row, X], s.samples[row, Y])
        end, drawn, kind = last - first, last, out.kind[last] if last < s.rows[stroke, 1] else LINE
        while end > 0:
            kind = _best(work, end, kind)
            end = work.before[end, kind]
            begin = _pin_near(s, first + end, first, drawn, 1.7 * unit) if end and s.on_lattice[stroke] else first + end
            for row in range(begin, drawn):
                out.kind[row] = kind
            out.begins[begin], drawn = True, min(begin, drawn)


def cut(s: Strokes, runs: Stretches, terms: Terms, out: Pieces, workers: Workers) -> None:
    over_spans(_cut, runs.rows, _new_work, workers, s, runs, terms, out)
