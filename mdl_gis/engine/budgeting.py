"""Spend `keep`: on one problem, or shared among several at one price for a vertex."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..errors import warn_of_excess
from ..options import Options
from ..runtime.workers import Workers
from ..search.budget import Budget, Extent, count_of, demand_curve, least, spend, squared_size, top_up
from . import excess
from .mending import Choice, Mender
from .problem import Problem


def _extent(problem: Problem, options: Options, weight: np.ndarray) -> Extent:
    masked = 0 if options.mask is None else int(weight[problem.pinned].sum())
    return Extent(
        problem.vertices, masked, squared_size(problem.lines(), weight[problem.network.arcs.offsets[:-1]] > 0)
    )


def within_budget(problem: Problem, options: Options, amount: float, workers: Workers) -> Choice:
    """If the problem brings its own budget, whoever gave it that does the warning."""
    lines, weight = problem.lines(), problem.weights()
    budget = problem.budget or Budget.of(amount, _extent(problem, options, weight), options.bound is not None)
    mender, keep = Mender(problem, problem.bound, workers), np.ones(len(weight), bool)
    if amount == 1 or budget.target >= weight.sum():
        if problem.cell:
            mender.settle(keep)
        return Choice(keep, np.zeros(len(keep), bool), problem.bound, [])
    mender.keep_shapes()
    # The vertices that a fit would like are given up if they do not fit the budget.
    for mend in (mender.mend_for_fit, mender.mend) if options.fit else (mender.mend,):
        keep, limit = spend(lines, problem.fixed, weight, budget, mend, workers)
        if limit == budget.target:
            break
    keep = top_up(mender.splitter, keep, weight, limit, mender.settle)
    restored, shaped = keep & mender.guard.restored, keep & mender.shaped
    count, warnings = count_of(keep, weight), []
    if count > budget.target and problem.budget is None:
        found = excess.causes(problem, options, weight, keep, restored, shaped)
        warnings.append(excess.over_budget(budget.target, count, found))
    return Choice(keep, restored | shaped, problem.bound, warnings)


class Demand(NamedTuple):
    """What one problem has, what it needs, and how many vertices each price buys."""

    extent: Extent
    #: The vertices for nodes and a bound, the fewest with the topology and the shapes too, and what those are for.
    bare: int
    fewest: int
    causes: excess.Causes
    prices: np.ndarray
    counts: np.ndarray


def demand_of(problem: Problem, options: Options, share: float, vertices: int, workers: Workers) -> Demand:
    """`share` is about what will be kept, and `vertices` is how many of the source's count here."""
    lines, weight, mender = problem.lines(), problem.weights(), Mender(problem, problem.bound, workers)
    floor = least(lines, problem.fixed, workers)
    bare = count_of(floor, weight)
    mender.keep_shapes()
    mender.mend(floor)
    extent = _extent(problem, options, weight)._replace(vertices=vertices)
    causes = excess.causes(problem, options, weight, floor, mender.guard.restored, mender.shaped)
    return Demand(
        extent, bare, count_of(floor, weight), causes, *demand_curve(lines, problem.fixed, weight, share, workers)
    )


def _at_one_price(demands: list[Demand], floors: np.ndarray, total: int) -> np.ndarray:
    """What each part would buy, above its floor, at the price at which all of them buy `total`."""
    prices = np.unique(np.log(np.concatenate([part.prices for part in demands])))[::-1]
    bought = np.array([np.append(0, np.interp(prices, np.log(part.prices), part.counts)) for part in demands])
    bought = np.maximum(bought, floors[:, None])
    totals = np.maximum.accumulate(bought.sum(axis=0))
    return np.array([np.interp(total, totals, curve) for curve in bought]).astype(np.int64).clip(floors)


def whole_budget(demands: list[Demand], amount: float, bounded: bool) -> Budget:
    return Budget.of(amount, Extent(*map(sum, zip(*(part.extent for part in demands)))), bounded)


def share_out(demands: list[Demand], whole: Budget) -> list[Budget]:
    bare, fewest = np.array([(part.bare, part.fewest) for part in demands]).T
    targets = _at_one_price(demands, fewest, whole.target).tolist()
    reserves = (_at_one_price(demands, bare, bare.sum() + whole.reserve) - bare).tolist()
    return [Budget(target, reserve, whole.visible) for target, reserve in zip(targets, reserves)]


def warn_if_over(demands: list[Demand], whole: Budget, counts: list[int]) -> None:
    if sum(counts) > whole.target:
        causes = {cause: sum(part.causes[cause] for part in demands) for cause in demands[0].causes}
        warn_of_excess(excess.over_budget(whole.target, sum(counts), causes))
