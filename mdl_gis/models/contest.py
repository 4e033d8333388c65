"""Let other models challenge the chords, for a whole arc or ring, on the same scale of bits.

A winner must also be reachable. The guarded chords are subdivided, and their points travel to the winner's under the
motion guard. Where that would collide, move a fixed vertex or break the bound, the chords stay.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple, Optional, Protocol

import numpy as np

from ..geometry.arrays import owners
from ..geometry.spans import Lines
from ..noise.costs import costs_of
from ..noise.model import SourceNoise
from ..runtime.workers import Workers
from ..topology.guard import Bound
from ..topology.motion import MotionGuard, beyond_bound, moved
from ..topology.network import Network
from ..topology.solution import Solution

LINE = "line"

#: Given vertices' places before and after a move, and which of them end an arc: those that may not move so.
Fence = Optional[Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]]


class Evidence(NamedTuple):
    """What a model has to go on."""

    network: Network
    lines: Lines
    noises: Sequence[SourceNoise]
    #: The slots that must be vertices of any shape, where they are.
    fixed: np.ndarray


class Proposal(NamedTuple):
    """Shapes for some of the arcs."""

    #: Rising numbers of arcs, and a shape for each.
    arc: np.ndarray
    shapes: Solution
    #: Two rows: each shape's model bits and noise bits.
    bits: np.ndarray
    #: Arcs with the same number win or lose together, as those of one ring may have to.
    team: np.ndarray


class Model(Protocol):
    @property
    def name(self) -> str: ...

    def propose(self, evidence: Evidence, workers: Workers) -> Proposal: ...


class Winners(NamedTuple):
    """For each arc, its model as a number in `names`. If that is not the first, also the two rows of bits it stated."""

    names: tuple[str, ...]
    model: np.ndarray
    bits: np.ndarray


class Limits(NamedTuple):
    """What a winner may not break."""

    group: np.ndarray | None
    bound: Bound
    fence: Fence
    #: Whether a count of vertices is promised. A winner may then not have more than what it replaces.
    counted: bool


def _points_at(shape: Solution, position: np.ndarray) -> np.ndarray:
    """The points of a solution that stand for these positions on the source."""
    own = shape.slot + shape.along
    before = own.searchsorted(position, "right") - 1
    after = np.minimum(before + 1, len(own) - 1)
    share = (position - own[before]) / np.maximum(own[after] - own[before], 1e-300)
    return shape.xy[before] + share[:, None] * (shape.xy[after] - shape.xy[before])


class _Passage(NamedTuple):
    """The vertices of two solutions together, each standing on the old one, and where it would go on the new."""

    start: Solution
    to: np.ndarray
    is_old: np.ndarray
    is_new: np.ndarray

    @classmethod
    def between(cls, old: Solution, new: Solution, source_offsets: np.ndarray) -> _Passage:
        """`new` has shapes for some of the arcs only."""
        slot, along = np.append(old.slot, new.slot), np.append(old.along, new.along)
        position, first, which = np.unique(slot + along, return_index=True, return_inverse=True)
        is_old, is_new = np.zeros((2, len(first)), bool)
        is_old[which[: len(old.slot)]] = is_new[which[len(old.slot) :]] = True
        start = Solution(position.searchsorted(source_offsets), _points_at(old, position), slot[first], along[first])
        to, challenged = start.xy.copy(), is_new[start.offsets[:-1]][owners(start.offsets)]
        to[challenged] = _points_at(new, position[challenged])
        return cls(start, to, is_old, is_new)

    def ending(self, wins: np.ndarray) -> Solution:
        """The solution in which the arcs that `wins` flags have their new shape."""
        won = wins[owners(self.start.offsets)]
        stay = np.flatnonzero(np.where(won, self.is_new, self.is_old))
        xy = np.where(won[:, None], self.to, self.start.xy)[stay]
        return Solution(stay.searchsorted(self.start.offsets), xy, self.start.slot[stay], self.start.along[stay])


def _whole_teams(flags: np.ndarray, team: np.ndarray) -> np.ndarray:
    """The flags of the teams in which every arc has one."""
    return np.bincount(team, ~flags)[team] == 0


def _reachable(
    passage: _Passage, wins: np.ndarray, team: np.ndarray, evidence: Evidence, limits: Limits, workers: Workers
) -> np.ndarray:
    """The arcs among `wins` whose teams can take their new shape."""
    (start, to, _, is_new), source = passage, evidence.network.arcs
    arc, moves = owners(start.offsets), moved(start.xy, to)
    faults = start.at_slots(evidence.fixed) & (moves | ~is_new)
    if limits.fence is not None:
        faults |= limits.fence(start.xy, to, start.last) & moves
    ending = passage.ending(wins)
    sound = np.bincount(arc, faults, len(wins)) == 0
    sound[owners(ending.offsets)[beyond_bound(source, ending, limits.bound, workers)]] = False
    wins = _whole_teams(wins & sound, team)
    to = np.where(wins[arc, None], to, start.xy)
    guard, news = MotionGuard(start.as_arcs(source), to, 0.0, limits.group, workers), None
    while (blamed := guard.collisions(to, news) & wins[arc]).any():
        left = _whole_teams(wins & (np.bincount(arc, blamed, len(wins)) == 0), team)
        wins, news = left, (wins & ~left)[arc]
        to[news] = start.xy[news]
    return wins


def contest(
    solution: Solution, models: Sequence[Model], evidence: Evidence, limits: Limits, workers: Workers
) -> tuple[Solution, Winners]:
    """Each model in turn challenges the best so far, which at first is the chords of `solution`."""
    source, count = evidence.network.arcs, len(solution.offsets) - 1
    winners = Winners((LINE, *(model.name for model in models)), np.zeros(count, np.int8), np.zeros((2, count)))
    if not models or not count:
        return solution, winners
    starts = np.flatnonzero(~solution.last)
    costs = costs_of(evidence.lines, evidence.noises, solution.slot[np.c_[starts, starts + 1]], workers)
    least = np.bincount(owners(solution.offsets)[starts], costs.model_bits + costs.noise_bits, count)
    for number, model in enumerate(models, 1):
        arc, shapes, bits, own_team = model.propose(evidence, workers)
        if not len(arc):
            continue
        own_team = np.unique(own_team, return_inverse=True)[1]
        wins, team = np.zeros(count, bool), np.arange(count) + len(arc)
        team[arc], wins[arc] = own_team, np.bincount(own_team, bits.sum(axis=0) - least[arc])[own_team] < 0
        if limits.counted:
            wins[arc] &= np.diff(shapes.offsets) <= np.diff(solution.offsets)[arc]
        passage = _Passage.between(solution, shapes, source.offsets)
        wins = _reachable(passage, wins, team, evidence, limits, workers)
        solution, won = passage.ending(wins), wins[arc]
        winners.model[wins], winners.bits[:, wins], least[wins] = number, bits[:, won], bits[:, won].sum(axis=0)
    return solution, winners
