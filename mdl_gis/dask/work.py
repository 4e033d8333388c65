"""What one tile does: pose the problem for all that it sees, and solve the part that is its own."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..engine.budgeting import Demand, demand_of
from ..engine.pipeline import solve
from ..engine.problem import Problem, connect, find_noise
from ..engine.source import Hints, Source, gather
from ..geometry.arrays import owners
from ..geometry.wkb import Wkb
from ..options import Options
from ..runtime.workers import Workers
from ..search.budget import Budget
from .partitions import Arrays
from .tiles import Tiling, claim, holds

#: `keep=1` would skip the budget that a tile is given.
_NEARLY_ALL = 1 - 1e-9


@dataclass(frozen=True)
class Job:
    given: dict[str, Any]
    #: Options that name a column.
    columns: dict[str, str]
    #: The share or count, or 0 if another option gives the amount.
    keep: float


def _options(pieces: list[Arrays], tiling: Tiling, job: Job) -> Options:
    values: dict[str, Any] = {name: np.concatenate([piece[name] for piece in pieces]) for name in job.columns}
    if job.keep > 1:  # A count is the whole layer's.
        values["keep"] = min(job.keep / max(tiling.vertices, 1), _NEARLY_ALL)
    return Options.parse({**job.given, **values})


def _source(pieces: list[Arrays], options: Options, workers: Workers) -> Source:
    return gather(Wkb.concat([Wkb(piece["data"], piece["offsets"]) for piece in pieces]), options, Hints(), workers)


def _own_part(problem: Problem, options: Options, tiling: Tiling, tile: int, budget: Budget | None) -> Problem:
    """Fix all that other tiles decide on. A crossing can only slide where one tile has both of its edges."""
    part, pairs = claim(tiling, tile, problem.network.arcs, options.model != "line"), problem.crossings.pairs
    fixed, shared = problem.fixed | ~part.free, pairs[~(part.own[pairs] & part.own[pairs + 1]).all(axis=1)]
    fixed[shared] = fixed[shared + 1] = True
    return problem._replace(fixed=fixed, fence=part.trespasses, counted=part.own, budget=budget)


def demand(pieces: list[Arrays], tiling: Tiling, tile: int, job: Job) -> Demand:
    options = _options(pieces, tiling, job)
    with Workers(options.threads) as workers:
        source = _source(pieces, options, workers)
        problem = _own_part(
            find_noise(connect(source, options, workers), options, workers), options, tiling, tile, None
        )
        vertices = int(holds(tiling.cores[tile], source.xy).sum())
        return demand_of(problem, options, options.keep or 1.0, vertices, workers)


def _along_edges(source: np.ndarray, origin: np.ndarray, xy: np.ndarray) -> np.ndarray:
    """How far each vertex that a ring gained lies from the source vertex before it, but never less than the last."""
    before = np.where(origin < 0, ~origin, origin)
    along = np.where(origin < 0, abs(xy - source[before]).sum(axis=1), -1.0)
    order = along.argsort()
    edge = (np.diff(before, prepend=-1) != 0).cumsum(dtype=np.int64) << 32
    return along[order[np.maximum.accumulate(edge + order.argsort()) - edge]]


def solve_tile(pieces: list[Arrays], tiling: Tiling, tile: int, job: Job, budgets: list[Budget] | None) -> list[Any]:
    """For each partition, the vertices that this tile keeps, numbered as in that partition. Then their count."""
    options, budget = _options(pieces, tiling, job), budgets[tile] if budgets else None
    with Workers(options.threads) as workers:
        source = _source(pieces, options, workers)
        problem, solution, *_ = solve(
            source, options, workers, lambda whole: _own_part(whole, options, tiling, tile, budget)
        )
    assert problem.counted is not None
    (vertices, _), paths = solution.along_routes(problem.network, problem.paths), problem.layer.paths
    own = problem.counted[solution.slot[vertices.row]]
    row, origin, feature = vertices.row[own], vertices.origin[own], paths.feature[owners(vertices.offsets)[own]]
    along = _along_edges(paths.xy, origin, solution.anchors(problem.network.arcs)[row])
    shift = (
        np.concatenate([piece["firsts"] for piece in pieces])
        - paths.offsets[problem.layer.first_path[: problem.features]]
    )
    origin = (origin + np.where(origin < 0, -shift[feature], shift[feature])).astype(np.int32)
    cuts = feature.searchsorted(np.cumsum([0, *(len(piece["firsts"]) for piece in pieces)]))
    kept = [
        {
            "origin": origin[a:b].copy(),
            "xy": solution.xy[row[a:b]],
            "along": along[a:b].copy(),
            "anchors": vertices.anchors[row[a:b][origin[a:b] < 0]],
        }
        for a, b in zip(cuts[:-1], cuts[1:])
    ]
    return [*kept, len(row)]
