"""What one tile does: pose the problem for all that it sees, and solve the part that is its own."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..geometry.wkb import Wkb
from ..mdl.budget import allowance, demand_curve, least, warn_of_excess
from ..mdl.spans import PRICE
from ..options import Options
from ..problem import Problem, pose
from ..solution import Part, goal_of, solve, vertex_weights
from ..topology.arcs import owners_of
from ..topology.guard import Guard
from ..workers import Workers
from .partitions import Arrays
from .tiles import Claim, Tiling, claim, holds


@dataclass(frozen=True)
class Job:
    given: dict[str, Any]
    #: Options that name a column.
    columns: dict[str, str]


def _pose(pieces: list[Arrays], tiling: Tiling, tile: int, job: Job) -> tuple[Problem, Claim, Options]:
    values = {name: np.concatenate([piece[name] for piece in pieces]) for name in job.columns}
    options = Options.parse({**job.given, **values})
    with Workers(options.threads) as workers:
        problem = pose(Wkb.concat([Wkb(piece["data"], piece["offsets"]) for piece in pieces]), options, None, workers)
    part = claim(tiling, tile, problem.network.arcs)
    return problem._replace(fixed=problem.fixed | ~part.free), part, options


class Demand(NamedTuple):
    """A tile's vertices: in the source, held by a mask, the fewest possible, and how many each price buys."""

    source: int
    masked: int
    fewest: int
    prices: np.ndarray
    counts: np.ndarray


def demand(pieces: list[Arrays], tiling: Tiling, tile: int, job: Job) -> Demand:
    problem, part, options = _pose(pieces, tiling, tile, job)
    paths, network, goal = problem.layer.paths, problem.network, goal_of(problem, PRICE)
    weight = vertex_weights(problem) * part.own
    assert options.keep is not None
    with Workers(options.threads) as workers:
        floor = least(goal, problem.fixed, Guard(network.arcs, network.tree, problem.bound, workers).settle, workers)
        prices, counts = demand_curve(goal, problem.fixed, weight, options.keep, workers)
    source = int(holds(part.core, paths.xy[: problem.vertices]).sum())
    masked = 0 if options.mask is None else int(weight[problem.pinned].sum())
    return Demand(source, masked, int(weight[floor].sum()), prices, counts)


def share_out(demands: list[Demand], job: Job) -> np.ndarray:
    """Each tile's budget: what it would buy at the one price that spends the layer's."""
    source, masked, fewest = np.array([tile[:3] for tile in demands]).T
    share = Options.parse({"keep": job.given["keep"]}).keep or 1.0
    target = allowance(share, source.sum(), masked.sum())
    if fewest.sum() > target:
        warn_of_excess(target, fewest.sum(), job.given.get("max_deviation") is not None)
    prices = np.unique(np.log(np.concatenate([tile.prices for tile in demands])))[::-1]
    curves = [np.maximum(np.interp(prices, np.log(tile.prices), tile.counts), tile.fewest) for tile in demands]
    curves = [np.append(low, curve) for low, curve in zip(fewest, curves)]
    totals = np.maximum.accumulate(np.sum(curves, axis=0))
    return np.array([np.interp(target, totals, curve) for curve in curves]).astype(np.int64).clip(fewest)


def solve_tile(pieces: list[Arrays], tiling: Tiling, tile: int, job: Job, targets: np.ndarray | None) -> list[Arrays]:
    """For each partition, the vertices that this tile keeps, numbered as in that partition."""
    problem, part, options = _pose(pieces, tiling, tile, job)
    with Workers(options.threads) as workers:
        target = 0 if targets is None else int(targets[tile])
        solution = solve(problem, options, workers, Part(part.own, target, part.trespasses))
    network, paths = problem.network, problem.layer.paths
    slot = network.uses.slot[: network.routes.offsets[problem.paths]]
    rows = (solution.keep & part.own).take(slot).nonzero()[0]
    slot, origin = slot[rows], network.routes.origin[rows]
    feature = paths.feature[owners_of(network.routes.offsets, rows)]
    shift = (
        np.concatenate([piece["firsts"] for piece in pieces])
        - paths.offsets[problem.layer.first_path[: problem.features]]
    )
    origin = (origin + np.where(origin < 0, -shift[feature], shift[feature])).astype(np.int32)
    cuts = feature.searchsorted(np.cumsum([0, *(len(piece["firsts"]) for piece in pieces)]))
    return [
        {"origin": origin[a:b].copy(), "xy": solution.xy[slot[a:b]], "home": network.arcs.xy[slot[a:b]]}
        for a, b in zip(cuts[:-1], cuts[1:])
    ]
