"""The direction of each building's walls.

An angle is a complex number: doubled for a line, and doubled again for a pair of perpendicular ones.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..runtime.compiler import kernel
from ..runtime.workers import Workers
from .strokes import Strokes, Users, X, Y

#: The direction is sought among lines within these angles of the last guess, in turn. While the angle is wide, a line
#: counts by its length. Then it counts by its certainty, which grows with the cube of that.
_WIDE, _NARROW = (0.2, 0.1), (0.05, 0.03)
#: Neighbours take one direction if that costs fewer bits than this. Blocks grow pair by pair, in this many rounds.
_SHARING_BITS, _SHARING_ROUNDS = 5.0, 6
#: The mean of the fourfold angles along a building in a predicted mask is about this long. On a natural border it is
#: under half of that.
_ALIGNED, _BITS_PER_STEP = 0.45, 2.5
#: The squared length of a sum of random tangents, for each step. A path with few steps is judged by its group.
_BY_CHANCE, _FEW_STEPS = 2.0, 60.0
#: Terms are rounded to one part in this many. Their sums are then exact, so the order of the features cannot matter.
_PARTS = 2.0**20


def _total(index: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    real, imag = (np.bincount(index, np.rint(part * _PARTS), count) for part in (values.real, values.imag))
    return (real + 1j * imag) / _PARTS


def _unit(z: np.ndarray) -> np.ndarray:
    return z / np.maximum(abs(z), 1e-300)


def _pairs(z: np.ndarray) -> np.ndarray:
    return z.view(float).reshape(-1, 2)


def _shared(sums: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """For each path, the sum of its block. Two blocks join if each agrees with the other best."""
    block, (a, b) = np.arange(len(sums)), neighbours.T
    for _ in range(_SHARING_ROUNDS if len(a) else 0):
        total = _total(block, sums, len(sums))
        loss = (abs(total[block[a]]) + abs(total[block[b]]) - abs(total[block[a]] + total[block[b]])) / 4
        a, b, loss = (column[(block[a] != block[b]) & (loss < _SHARING_BITS)] for column in (a, b, loss))
        best, one, other = np.full(len(sums), np.inf), block[a], block[b]
        np.minimum.at(best, np.append(one, other), np.tile(loss, 2))
        mutual, to = (best[one] == loss) & (best[other] == loss), np.arange(len(sums))
        while (to[one[mutual]] != to[other[mutual]]).any():  # Equal losses can join more than two.
            np.minimum.at(to, np.append(one[mutual], other[mutual]), np.append(to[other[mutual]], to[one[mutual]]))
            to = to[to]
        block = to[block]
    return _total(block, sums, len(sums))[block]


def _for_strokes(of_paths: np.ndarray, own: np.ndarray, users: Users) -> np.ndarray:
    """Doubled angles from fourfold ones. A stroke between two paths takes that which its `own` follows better."""
    choices = np.sort(_unit(of_paths)[users.path] + 0.0, axis=1)
    fits = (choices * own[:, None].conj()).real
    return np.sqrt(np.where((fits[:, 0] > fits[:, 1]) & (choices[:, 0] != 0), choices[:, 0], choices[:, 1]))


class _Straights(NamedTuple):
    """Columns, with a row for each piece: its two paths, the size of its spread, and its fourfold angle."""

    path: np.ndarray
    size: np.ndarray
    angle: np.ndarray


@kernel
def _add_near(pieces: _Straights, weight: np.ndarray, guess: np.ndarray, width: float, out: np.ndarray) -> None:
    """Add up each path's angles, as far as they lie near its `guess`."""
    for n in range(len(weight)):
        x, y, reach = pieces.angle[n, 0], pieces.angle[n, 1], 2 * width * width + 2 / (pieces.size[n] + 1e-300)
        for side in range(1 if pieces.path[n, 0] == pieces.path[n, 1] else 2):
            path = pieces.path[n, side]
            squared_miss = (1 - x * guess[path, 0] - y * guess[path, 1]) / 8
            share = weight[n] * math.exp(-squared_miss / reach) * _PARTS
            out[path, 0] += np.rint(share * x)
            out[path, 1] += np.rint(share * y)


def directions(stroke: np.ndarray, spreads: np.ndarray, users: Users, old: np.ndarray | None) -> np.ndarray:
    """Each stroke's doubled angle as cosine and sine, from some straight pieces and the `stroke` of each.

    Turning a piece by t costs 2 t squared times the size of its spread, in bits. With the `old` angles, the pieces are
    their walls.
    """
    size = abs(spreads)
    angle, length = _unit(spreads) ** 2, np.cbrt(size)
    pieces, by_length = _Straights(users.path.take(stroke, axis=0), size, _pairs(angle)), np.minimum(size, 30 * length)
    sums = np.zeros(len(users.is_ring), complex)
    for width in (math.inf, *_WIDE, *_NARROW) if old is None else (math.inf, _WIDE[-1], _NARROW[0]):
        guess, sums = _unit(sums), np.zeros_like(sums)
        _add_near(pieces, size if width in _NARROW else by_length, _pairs(guess), width, _pairs(sums))

    sums = _shared(sums / _PARTS, users.path[users.path[:, 0] != users.path[:, 1]])
    new = _for_strokes(sums, _total(stroke, length * angle, len(users.path)), users)
    if old is not None:
        before = old.view(complex).ravel()
        turn = (new * before.conj()).real  # Walls that were found for one direction say nothing of a distant one.
        new = np.where(abs(turn) < math.cos(2 * _WIDE[-1]), before, np.sign(turn) * new)
    return _pairs(new)


@kernel
def _sum_tangents(s: Strokes, out: np.ndarray, start: int, stop: int) -> None:
    """Add up each stroke's fourfold angles. A tangent spans five steps, so that it does not follow the pixels."""
    for stroke in range(start, stop):
        first, last = s.rows[stroke, 0], s.rows[stroke, 1]
        for row in range(first, last if last - first > 4 else first):
            a, b = max(row - 2, first), min(row + 3, last)
            x, y = s.samples[b, X] - s.samples[a, X], s.samples[b, Y] - s.samples[a, Y]
            each = 1.0 / (x * x + y * y + 1e-300)
            x, y = (x * x - y * y) * each, 2 * x * y * each
            out[stroke, 0] += x * x - y * y
            out[stroke, 1] += 2 * x * y


class Tangents(NamedTuple):
    """The sums of the fourfold angles along each stroke, and along each path."""

    of_strokes: np.ndarray
    of_paths: np.ndarray
    #: For each path, the bits that a tangent saves if it is coded as a building's. That is negative in nature.
    agreement: np.ndarray

    @classmethod
    def of(cls, s: Strokes, users: Users, workers: Workers) -> Tangents:
        sums = np.zeros((len(s.rows), 2))
        workers.run(_sum_tangents, np.append(s.rows[:, 0], len(s.mark)), s, sums)
        sums = np.rint(sums * _PARTS) / _PARTS
        of_paths = users.by_path(sums[:, 0]) + 1j * users.by_path(sums[:, 1])
        steps, group = users.by_path(s.rows[:, 1] - s.rows[:, 0]), users.path_group()
        aligned = np.rint(np.sqrt((abs(of_paths) ** 2 - _BY_CHANCE * steps).clip(0)) * _PARTS) / _PARTS
        usual = np.bincount(group, aligned) / np.maximum(np.bincount(group, steps), 1)
        mean = (aligned + _FEW_STEPS * usual[group]) / (steps + _FEW_STEPS)
        return cls(sums.view(complex).ravel(), of_paths, _BITS_PER_STEP * _ALIGNED * (2 * mean - _ALIGNED))

    def directions(self, users: Users) -> np.ndarray:
        """A first guess, in the form of `directions`."""
        return _pairs(_for_strokes(self.of_paths, self.of_strokes, users))
