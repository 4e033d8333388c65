"""A finished run, and how it is put together: from the solution's arcs back to the features' WKB."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..geometry.arrays import owners
from ..geometry.paths import SHELL
from ..geometry.rebuild import Vertices, rebuild
from ..geometry.wkb import Wkb
from ..options import Options
from ..runtime.workers import Workers
from ..topology.arcs import Uses
from ..topology.network import with_guests
from ..topology.routes import Routes
from ..topology.solution import Solution
from .problem import Problem
from .removal import Removal
from .shaping import Closing

if TYPE_CHECKING:
    from ..models.contest import Winners


class Solved(NamedTuple):
    problem: Problem
    solution: Solution
    winners: Winners | None
    closing: Closing | None
    #: Slots that the search dropped and the guard or an area needed.
    restored: np.ndarray
    warnings: list[str]


class Outcome(NamedTuple):
    solved: Solved
    options: Options
    #: The result's rows: their geometry, whether it differs from the source's, and their row in the source.
    wkb: Wkb
    changed: np.ndarray
    rows: np.ndarray
    #: The result's vertices for each of the source's paths.
    vertices: Vertices
    #: The source's rows in which rounding closed something that was thinner than a cell.
    closed: np.ndarray
    #: What `min_area` took away beforehand. All of `solved` is about what was left.
    removal: Removal | None

    def by_layer(self, sizes: Sequence[int]) -> Iterator[tuple[slice, np.ndarray]]:
        """For each layer of so many features: its part of the result, and which of its own rows those are."""
        for size, stop in zip(sizes, accumulate(sizes)):
            own = slice(*self.rows.searchsorted([stop - size, stop]).tolist())
            yield own, self.rows[own] - (stop - size)

    def sources(self, row: int) -> list[tuple[int, np.ndarray]]:
        """For each of a row's source paths: how many points it had, and which of those the result's stand for."""
        layer, (offsets, origins, *_), found = self.solved.problem.layer, self.vertices, []
        for path in range(*layer.first_path[self.rows[row] : self.rows[row] + 2]):
            (start, stop), origin = layer.paths.offsets[path : path + 2], origins[offsets[path] : offsets[path + 1]]
            found.append((int(stop - start), np.maximum(origin, ~origin) - start))
        return found


def _bent(problem: Problem, closing: Closing, vertices: Vertices, step: np.ndarray) -> tuple[Vertices, np.ndarray]:
    """The vertices with the bends put into their rings, and the features that this affects."""
    paths, path = problem.layer.paths, owners(vertices.offsets)
    uses = Uses(vertices.row, np.where(paths.kind[path] >= SHELL, step, np.int8(0)))
    bent = with_guests(Routes(vertices.offsets, vertices.row, vertices.origin), uses, *closing.bends)
    affected = np.append(path[closing.blocked[vertices.row]], np.flatnonzero(np.diff(bent.offsets - vertices.offsets)))
    features = np.unique(paths.feature[affected])
    vertices = vertices._replace(offsets=bent.offsets, origin=bent.origin, row=bent.place)
    return vertices, features[~problem.layer.curved[features]]


def assemble(solved: Solved, options: Options, removal: Removal | None, workers: Workers) -> Outcome:
    """A feature of which `min_area` left nothing loses its row."""
    problem, layer, count = solved.problem, solved.problem.layer, solved.problem.features
    (vertices, step), closed = solved.solution.along_routes(problem.network, problem.paths), np.empty(0, np.int64)
    if solved.closing:
        vertices, closed = _bent(problem, solved.closing, vertices, step)
    (wkb, changed), stays = rebuild(layer, vertices, count, workers), np.ones(count, bool)
    if removal is not None:
        changed[removal.removed.rows], stays[removal.removed.rows] = True, np.diff(removal.removed.wkb.offsets) > 0
    if len(closed):
        from ..geometry.repair import repaired

        wkb = repaired(wkb, layer.wkb, closed, problem.cell)
    wkb = wkb if stays.all() else wkb.take(stays)
    return Outcome(solved, options, wkb, changed[stays], stays.nonzero()[0], vertices, closed, removal)
