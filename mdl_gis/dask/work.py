"""What one tile does: pose the problem for all that it sees, and solve the part that is its own."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..engine import excess
from ..engine.amounts import Mender, Share, extent_of, goal_of, vertex_weights
from ..engine.problem import Problem, gather, pose
from ..engine.solution import solve
from ..errors import warn_of_excess
from ..geometry.wkb import Wkb
from ..options import Options
from ..runtime.workers import Workers
from ..search.budget import Budget, Extent, demand_curve, least
from ..search.spans import PRICE
from ..topology.arcs import owners_of
from .partitions import Arrays
from .tiles import Claim, Tiling, claim, holds


@dataclass(frozen=True)
class Job:
    given: dict[str, Any]
    #: Options that name a column.
    columns: dict[str, str]
    #: The share or count, or 0 if another option gives the amount.
    keep: float


def _pose(pieces: list[Arrays], tiling: Tiling, tile: int, job: Job) -> tuple[Problem, Claim, Options]:
    values = {name: np.concatenate([piece[name] for piece in pieces]) for name in job.columns}
    options = Options.parse({**job.given, **values})
    with Workers(options.threads) as workers:
        source = gather(Wkb.concat([Wkb(piece["data"], piece["offsets"]) for piece in pieces]), options, workers)
        problem = pose(source, options, None, workers, tiling.vertices)
    part, pairs = claim(tiling, tile, problem.network.arcs), problem.crossings.pairs
    # A crossing can only slide where one tile decides on both of its edges.
    fixed, shared = problem.fixed | ~part.free, pairs[~(part.own[pairs] & part.own[pairs + 1]).all(axis=1)]
    fixed[shared] = fixed[shared + 1] = True
    return problem._replace(fixed=fixed), part, options


class Demand(NamedTuple):
    """What a tile has, what it needs, and how many vertices each price buys."""

    extent: Extent
    #: The vertices for nodes and a bound, the fewest with the topology and the shapes too, and what those are for.
    bare: int
    fewest: int
    causes: excess.Causes
    prices: np.ndarray
    counts: np.ndarray


def demand(pieces: list[Arrays], tiling: Tiling, tile: int, job: Job) -> Demand:
    problem, part, options = _pose(pieces, tiling, tile, job)
    goal, weight = goal_of(problem, PRICE), vertex_weights(problem) * part.own
    share = job.keep if job.keep <= 1 else min(job.keep / tiling.vertices, 1.0)
    with Workers(options.threads) as workers:
        mender, floor = Mender(problem, problem.bound, 0.0, workers), least(goal, problem.fixed, workers)
        bare = int(weight[floor].sum())
        mender.keep_shapes(part.own)
        mender.mend(floor)
        prices, counts = demand_curve(goal, problem.fixed, weight, share, workers)
    vertices = int(holds(part.core, problem.layer.paths.xy[: problem.vertices]).sum())
    extent = extent_of(problem, options, weight)._replace(vertices=vertices)
    causes = excess.causes(problem, options, weight, floor, mender.guard.restored, mender.shaped)
    return Demand(extent, bare, int(weight[floor].sum()), causes, prices, counts)


def _whole_budget(demands: list[Demand], job: Job) -> Budget:
    extent = Extent(*map(sum, zip(*(tile.extent for tile in demands))))
    return Budget.of(job.keep, extent, job.given.get("max_deviation") is not None)


def _at_one_price(demands: list[Demand], floors: np.ndarray, total: int) -> np.ndarray:
    """What each tile would buy, above its floor, at the price at which all of them buy `total`."""
    prices = np.unique(np.log(np.concatenate([tile.prices for tile in demands])))[::-1]
    bought = np.array([np.append(0, np.interp(prices, np.log(tile.prices), tile.counts)) for tile in demands])
    bought = np.maximum(bought, floors[:, None])
    totals = np.maximum.accumulate(bought.sum(axis=0))
    return np.array([np.interp(total, totals, curve) for curve in bought]).astype(np.int64).clip(floors)


def share_out(demands: list[Demand], job: Job) -> list[Budget]:
    whole, (bare, fewest) = _whole_budget(demands, job), np.array([(tile.bare, tile.fewest) for tile in demands]).T
    targets = _at_one_price(demands, fewest, whole.target).tolist()
    reserves = (_at_one_price(demands, bare, bare.sum() + whole.reserve) - bare).tolist()
    return [Budget(target, reserve, whole.visible) for target, reserve in zip(targets, reserves)]


def check_total(demands: list[Demand], counts: list[int], job: Job) -> None:
    """Warn if the tiles together have kept more than `keep` allows."""
    if sum(counts) > (target := _whole_budget(demands, job).target) and job.keep != 1:
        causes = {cause: sum(tile.causes[cause] for tile in demands) for cause in demands[0].causes}
        warn_of_excess(excess.over_budget(target, sum(counts), causes))


def _along_edges(source: np.ndarray, origin: np.ndarray, xy: np.ndarray) -> np.ndarray:
    """How far each vertex that a ring gained lies from the source vertex before it, but never less than the last."""
    before = np.where(origin < 0, ~origin, origin)
    along = np.where(origin < 0, abs(xy - source[before]).sum(axis=1), -1.0)
    order = along.argsort()
    edge = (np.diff(before, prepend=-1) != 0).cumsum(dtype=np.int64) << 32
    return along[order[np.maximum.accumulate(edge + order.argsort()) - edge]]


def solve_tile(pieces: list[Arrays], tiling: Tiling, tile: int, job: Job, budgets: list[Budget] | None) -> list[Any]:
    """For each partition, the vertices that this tile keeps, numbered as in that partition. Then their count."""
    problem, part, options = _pose(pieces, tiling, tile, job)
    with Workers(options.threads) as workers:
        solution = solve(
            problem, options, workers, part.trespasses, Share(part.own, budgets[tile]) if budgets else None
        )
    network, paths = problem.network, problem.layer.paths
    slot = network.uses.slot[: network.routes.offsets[problem.paths]]
    rows = (solution.keep & part.own).take(slot).nonzero()[0]
    slot, origin = slot[rows], network.routes.origin[rows]
    along = _along_edges(paths.xy, origin, network.arcs.xy[slot])
    feature = paths.feature[owners_of(network.routes.offsets, rows)]
    shift = (
        np.concatenate([piece["firsts"] for piece in pieces])
        - paths.offsets[problem.layer.first_path[: problem.features]]
    )
    origin = (origin + np.where(origin < 0, -shift[feature], shift[feature])).astype(np.int32)
    cuts = feature.searchsorted(np.cumsum([0, *(len(piece["firsts"]) for piece in pieces)]))
    kept = [
        {"origin": origin[a:b].copy(), "xy": solution.xy[slot[a:b]], "along": along[a:b].copy()}
        for a, b in zip(cuts[:-1], cuts[1:])
    ]
    return [*kept, len(rows)]
