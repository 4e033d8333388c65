"""Let the models compete for each ring and line, on one scale of bits."""

from __future__ import annotations

from typing import NamedTuple, Protocol

import numpy as np

from ..runtime.workers import Workers
from .canvas import Canvas
from .code import NAMES, Noise
from .rigid import Rigid
from .smooth import Smooth
from .strokes import ARRIVES, LEAVES, LENGTH, Strokes, Users

#: The number of the chords among the models.
CHORDS = 0
#: A path names its model once for each chord, and at least this often. Each model starts with this many uses.
_FEWEST_NAMES, _FIRST_USES = 4.0, 10.0
#: Choices and prices take turns this often.
_ROUNDS = 5
#: A model must win by this many bits, so that what was drawn exactly stays bit for bit.
_MARGIN = 1e-3


class Model(Protocol):
    """A description of every stroke."""

    def bits(self) -> np.ndarray:
        """Two rows, with each stroke's model bits and noise bits."""

    def path_bits(self) -> np.ndarray | float:
        """What each path pays besides its strokes."""

    def fewest_vertices(self) -> np.ndarray:
        """How many each stroke needs between its ends, or NaN if the model has no shape for it."""

    def kinds(self, rows: np.ndarray) -> np.ndarray:
        """What the steps that leave these samples belong to, as numbers in `NAMES`."""

    def judge_ends(self, which: np.ndarray, out: np.ndarray) -> None:
        """Say where these strokes would have their ends, in the columns of `junctions`."""

    def draw(self, which: np.ndarray, canvas: Canvas) -> None: ...


class Winners(NamedTuple):
    strokes: Strokes
    models: list[Model]
    #: For each stroke, its number in `models`.
    model: np.ndarray

    @property
    def curved(self) -> np.ndarray:
        return np.array([isinstance(model, Smooth) for model in self.models])[self.model]

    def at(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Those of some positions on the source at which a model beat the chords, their strokes, and their names."""
        s, won = self.strokes, np.flatnonzero(self.model != CHORDS)
        steps = s.rows[won, 1] - s.rows[won, 0]
        stroke, row = won.repeat(steps), np.arange(steps.sum()) + (s.rows[won, 1] - steps.cumsum()).repeat(steps)
        low, high = np.sort([s.samples[row, LEAVES], s.samples[row + 1, ARRIVES]], axis=0)
        order = low.argsort()
        step = order[low[order].searchsorted(positions, "right") - 1]
        found = np.flatnonzero((low[step] <= positions) & (positions <= high[step]))
        stroke, row = stroke[step[found]], row[step[found]]
        kind = np.choose(self.model[stroke], [model.kinds(row) for model in self.models])
        return found, stroke, np.array(NAMES)[kind]

    def bits(self) -> np.ndarray:
        return np.choose(self.model, [model.bits() for model in self.models])


def _with_names(of_paths: np.ndarray, names: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Add the price of naming the last model or another, which falls with its use in the path's group."""
    is_last, costs = (np.arange(len(of_paths)) == len(of_paths) - 1)[:, None], of_paths
    for _ in range(_ROUNDS):
        takes_last = costs.argmin(axis=0) == len(costs) - 1
        last, others = (np.bincount(group, names * takes).round(3) + _FIRST_USES for takes in (takes_last, ~takes_last))
        prices = -np.log2(np.where(is_last, last, others) / (last + others))
        costs = of_paths + prices[:, group] * np.maximum(names, _FEWEST_NAMES)
    return costs


def contest(name: str, s: Strokes, noise: Noise, users: Users, room: np.ndarray, workers: Workers) -> Winners:
    """Each path takes its briefest model. A stroke between two paths takes the one of theirs that suits both better."""
    chords = Rigid.of_chords(s, noise, users, workers)
    if name == "line":
        return Winners(s, [chords], np.full(len(room), CHORDS))
    models: list[Model] = [chords.measured()]
    if name in ("square", "arc", "auto"):
        models.append(Rigid.briefest(name, s, noise, users, workers))
    if name in ("smooth", "auto"):
        models.append(Smooth(s, noise, workers))

    possible = np.array([(model.fewest_vertices() <= room) & (noise.bound > 0) for model in models])
    bits = np.array([model.bits().sum(axis=0) for model in models])
    bits = np.where(possible, bits, bits[CHORDS])
    costs = np.array([users.by_path(row) + model.path_bits() for row, model in zip(bits, models)])
    costs[CHORDS] -= _MARGIN
    costs = _with_names(costs, users.by_path(s.plane[:, LENGTH] / noise.chord), users.path_group())

    every, choices = np.arange(len(room)), np.sort(costs.argmin(axis=0)[users.path], axis=1).T
    both = costs[:, users.path].sum(axis=2)
    model = np.where(both[choices[0], every] <= both[choices[1], every], *choices)
    return Winners(s, models, np.where(possible[model, every], model, CHORDS))
