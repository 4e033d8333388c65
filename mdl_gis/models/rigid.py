"""Shapes that people build: lines, walls at right angles, and circular arcs."""

from __future__ import annotations

import math

import numpy as np

from ..geometry.arrays import gathered
from ..runtime.compiler import kernel
from ..runtime.workers import Workers
from . import outline
from .canvas import Canvas
from .code import ACROSS, ALONG, CIRCLE, CIRCLE_BITS, LINE, LINE_BITS, WALL_BITS, Noise, noise_bits
from .directions import Tangents, directions
from .moments import circle_squares, spread, sums_between
from .offsetting import hold_areas
from .outline import Outline
from .pieces import Pieces, Stretches, Terms, cut, straight_bits
from .strokes import KEPT, Strokes, Users, X, Y, over_strokes, runs_from

_PRICES = np.array([LINE_BITS, WALL_BITS, WALL_BITS, CIRCLE_BITS])
#: How much of a ring each kind of piece can enclose, in twelfths: it takes three lines, four walls or one circle.
_ENCLOSES = np.array([4, 3, 3, 12])
#: Beside walls, a circle costs this many bits more each time that their share of the length halves, from this share
#: on and this often at most.
_RARITY_BITS, _USUAL_CIRCLES, _RAREST = 10.0, 0.15, 3.0
#: A piece that is too coarse is cut again with a quarter of the noise, at most this often.
_RETRIES = 4
#: Each quarter brings the worst sample at most about this many times nearer, so a piece that is far off skips some.
_GAIN = 1.53
#: A piece may use this share of a bound. Its corners and fixed vertices need the rest.
_OF_BOUND = 0.8
#: A ring of fewer pixel edges than this shows no direction but the grid's.
_SPECK_STEPS = 14
#: A path with fewer walls than this has no right angles to speak of.
_FEWEST_WALLS = 3

#: The columns of a piece: its noise bits, its spread as `moments.spread` has it, and how far its worst sample is off.
#: Then how often the noise was quartered to cut it.
_BITS, _COSINE, _SINE, _WORST, _QUARTERS = range(5)


@kernel
def _measure(s: Strokes, which: np.ndarray, noise: Noise, o: Outline, out: np.ndarray, start: int, stop: int) -> None:
    for number in range(start, stop):
        n = which[number]
        stroke, i, j, kind = o.pieces.stroke[n], o.pieces.first[n], o.pieces.last[n], o.kind[n]
        sums, per_bit = sums_between(s.samples, i, j, 0.0), noise.per_bit[stroke]
        trimmed = outline.piece_sums(s, o.pieces, n) if s.on_lattice[stroke] else sums
        if kind == CIRCLE:
            out[n, _BITS] = noise_bits(circle_squares(sums), sums[6], per_bit)
        else:
            out[n, _BITS] = straight_bits(sums, o.direction[stroke, 0], o.direction[stroke, 1], per_bit)[kind]
        (_, out[n, _COSINE], out[n, _SINE]), out[n, _WORST] = spread(trimmed), 0.0
        if noise.bound[stroke] < math.inf:
            curve = outline.fitted(o, n, trimmed, trimmed[0])
            for row in range(i, j + 1):
                offset = outline.offset_of(s, curve, i, s.samples[row, X], s.samples[row, Y])[0]
                out[n, _WORST] = max(out[n, _WORST], abs(offset))


def _unbounded(noise: Noise) -> Noise:
    """For pieces that are never drawn, so that their worst samples are not sought."""
    return noise._replace(bound=np.full(len(noise.bound), np.inf))


class Rigid:
    """Each stroke as pieces."""

    def __init__(self, strokes: Strokes, noise: Noise, users: Users, pieces: Outline, workers: Workers) -> None:
        self._strokes, self._noise, self._users, self.outline, self._workers = strokes, noise, users, pieces, workers
        self._figures = np.zeros((len(pieces.kind), _QUARTERS + 1))
        #: For each path, the bits that a step along a wall saves against a curve's.
        self._agreement: np.ndarray | float = 0.0

    @classmethod
    def of_chords(cls, s: Strokes, noise: Noise, users: Users, workers: Workers) -> Rigid:
        runs = runs_from(s, s.mark >= KEPT)
        pieces = Outline(runs, np.full(len(runs.first), LINE, np.int8), np.zeros((len(s.rows), 2)))
        return cls(s, _unbounded(noise), users, pieces, workers)

    @classmethod
    def briefest(cls, name: str, s: Strokes, noise: Noise, users: Users, workers: Workers) -> Rigid:
        """With the kinds of piece that the model's `name` allows. Walls and their direction are found in turns."""
        pieces, count = Pieces(np.zeros(len(s.mark), bool), np.empty(len(s.mark), np.int8)), len(s.rows)

        def cut_anew(stretches: Stretches, terms: Terms, assumed: Noise) -> Rigid:
            cut(s, stretches, terms, pieces, workers)
            runs = runs_from(s, pieces.begins)
            return cls(s, assumed, users, Outline(runs, pieces.kind[runs.first], terms.direction), workers)

        tangents = None if name == "arc" else Tangents.of(s, users, workers)
        direction = np.zeros((count, 2)) if tangents is None else tangents.directions(users)
        terms = Terms(direction, np.full(count, np.inf if name == "square" else CIRCLE_BITS), LINE_BITS, 1)
        whole = Stretches(np.arange(count), s.rows, noise.per_bit)
        if tangents is not None:
            # Lines are cheap at first, or walls with steps between them would confirm a direction that is a little off.
            trial = cut_anew(whole, terms._replace(line=2 * WALL_BITS, stride=2), _unbounded(noise)).measured()
            direction = trial._direction(trial.outline.kind != CIRCLE, None)
            terms = terms._replace(direction=direction, circle=terms.circle + trial._rarity_of_circles())
        best = cut_anew(whole, terms, noise)
        if len(chance := best._walls_by_chance()):
            terms.direction[chance] = 0.0
            best = cut_anew(Stretches(*(column[chance] for column in whole)), terms, noise)
        best.measured()
        while (steps := best._too_coarse()).any():
            stretches, quarters = best._stretches(steps)
            best = cut_anew(stretches, terms, noise)._measured_after(best, steps > 0, stretches, quarters)
        if tangents is not None:
            best.outline = best.outline._replace(direction=best._direction(best._walls, terms.direction))
            best._agreement = tangents.agreement * (name == "auto")
        return best

    def measured(self, which: np.ndarray | None = None) -> Rigid:
        """With the figures of these pieces, or of all. Its bits need them."""
        pieces, which = self.outline.pieces, np.arange(len(self._figures)) if which is None else which
        sizes = np.append(0, (pieces.last - pieces.first)[which].cumsum())
        self._workers.run(_measure, sizes, self._strokes, which, self._noise, self.outline, self._figures)
        return self

    def _stretches(self, steps: np.ndarray) -> tuple[Stretches, np.ndarray]:
        """The runs of pieces whose noise is to be quartered so many `steps` more, and how often that is in all."""
        pieces, chosen = self.outline.pieces, np.flatnonzero(steps)
        first, last = pieces.first[chosen], pieces.last[chosen]
        heads = np.flatnonzero(np.append(True, first[1:] != last[:-1]))
        quarters = np.maximum.reduceat(self._figures[chosen, _QUARTERS] + steps[chosen], heads).clip(0, _RETRIES)
        stroke, rows = pieces.stroke[chosen[heads]], np.c_[first[heads], np.maximum.reduceat(last, heads)]
        return Stretches(stroke.astype(np.intp), rows, self._noise.per_bit[stroke] / 4**quarters), quarters

    def _measured_after(self, old: Rigid, gone: np.ndarray, stretches: Stretches, quarters: np.ndarray) -> Rigid:
        """With figures, where the pieces outside the `stretches` are those of `old` that are not `gone`."""
        low, high = self.outline.pieces.first.searchsorted(stretches.rows.T)
        new, stays = gathered(np.c_[low, high].ravel(), 2 * np.arange(len(low)))[1], np.ones(len(self._figures), bool)
        stays[new], earlier = False, np.zeros(len(stays), np.intp)
        earlier[stays] = np.flatnonzero(~gone)
        self._figures = old._figures.take(earlier, axis=0)
        self._figures[new, _QUARTERS] = quarters.repeat(high - low)
        return self.measured(new)

    @property
    def _walls(self) -> np.ndarray:
        return (self.outline.kind == ALONG) | (self.outline.kind == ACROSS)

    def _by_stroke(self, of_pieces: np.ndarray) -> np.ndarray:
        return np.bincount(self.outline.pieces.stroke, of_pieces)

    def _direction(self, chosen: np.ndarray, old: np.ndarray | None) -> np.ndarray:
        stroke, figures = self.outline.pieces.stroke[chosen], self._figures.compress(chosen, axis=0)
        spreads = (figures[:, _COSINE] + 1j * figures[:, _SINE]) / self._noise.per_bit[stroke]
        return directions(stroke, spreads, self._users, old)

    def _walls_by_chance(self) -> np.ndarray:
        """The strokes with walls whose paths have too few of them to be a building."""
        walls, users = self._by_stroke(self._walls), self._users
        few = (users.by_path(walls) < _FEWEST_WALLS) & ~self._flat_rings()
        return np.flatnonzero((walls > 0) & few[users.path].all(axis=1))

    def _rarity_of_circles(self) -> np.ndarray:
        """Among buildings, what looks round is mostly a blurred corner, unless much else is round too."""
        (_, stroke, first, last), group = self.outline.pieces, self._users.group
        round_, whole = (
            np.bincount(group[stroke], (last - first) * flags) for flags in (self.outline.kind == CIRCLE, 1)
        )
        return (_RARITY_BITS * np.log2(_USUAL_CIRCLES * (whole + 1) / (round_ + 1)).clip(0, _RAREST))[group]

    def _flat_rings(self) -> np.ndarray:
        """The paths that are rings, but have too few pieces to enclose anything."""
        return self._users.is_ring & (self._users.by_path(self._by_stroke(_ENCLOSES[self.outline.kind])) < 12)

    def _too_coarse(self) -> np.ndarray:
        """For a piece that breaks its bound, or whose ring is flat: about how often to quarter its noise. Else 0."""
        stroke = self.outline.pieces.stroke
        steps = self._flat_rings()[self._users.path].any(axis=1).astype(float)[stroke]
        worst, allowed = self._figures[:, _WORST], (_OF_BOUND * self._noise.bound)[stroke]
        far = np.flatnonzero(worst > allowed)
        steps[far] = np.ceil(np.log(worst[far] / np.maximum(allowed[far], 1e-300)) / math.log(_GAIN)).clip(1)
        return steps * (self._figures[:, _QUARTERS] < _RETRIES)

    def bits(self) -> np.ndarray:
        return np.array([self._by_stroke(_PRICES[self.outline.kind]), self._by_stroke(self._figures[:, _BITS])])

    def path_bits(self) -> np.ndarray:
        """A path with walls states their direction. Against curves it also counts how well its tangents follow that."""
        pieces = self.outline.pieces
        steps = self._users.by_path(self._by_stroke((pieces.last - pieces.first) * self._walls))
        return (LINE_BITS - WALL_BITS) * (steps > 0) - steps * self._agreement

    def fewest_vertices(self) -> np.ndarray:
        s = self._strokes
        speck = s.closed & s.on_lattice & (s.rows[:, 1] - s.rows[:, 0] < _SPECK_STEPS)
        return np.where(speck, math.nan, self._by_stroke(1 + 2 * (self.outline.kind == CIRCLE)) - 1)

    def kinds(self, rows: np.ndarray) -> np.ndarray:
        return self.outline.kind[self.outline.pieces.first.searchsorted(rows, "right") - 1]

    def judge_ends(self, which: np.ndarray, out: np.ndarray) -> None:
        self._workers.run(outline.judge_ends, len(which), self._strokes, which, self.outline, out, weight=16)

    def draw(self, which: np.ndarray, canvas: Canvas) -> None:
        sizes = np.append(0, np.diff(self._strokes.rows[which]).cumsum())
        self._workers.run(outline.draw, sizes, self._strokes, which, self._noise, self.outline, canvas)
        if len(thinned := which[self._strokes.thinned[which]]):
            over_strokes(hold_areas, self._strokes, thinned, _new_moves, self._workers, self._noise, canvas)


def _new_moves(rows: int) -> np.ndarray:
    return np.empty((2 * rows, 2))
