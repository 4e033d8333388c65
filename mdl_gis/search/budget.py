"""Spend a number of vertices where they buy most: one price per vertex, in squared error, across the whole layer.

The price comes from a sample, and is aimed a little high. What the search and the guard leave of the budget goes to
the best single splits, so the count is met from just below.

Nodes, islets and the topology may take the whole budget. The shapes then still get a reserve on top of it, unless
what that would buy is too small to see.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..geometry.arrays import owners_of
from ..geometry.ground import edge_lengths, scales
from ..geometry.sizes import boxes_of
from ..geometry.spans import Lines, cut_spans, spans_between
from ..runtime.workers import Workers
from .fewest import fewest
from .gains import Splitter, best_splits
from .objectives import at_price
from .shortest import search

#: The sample has this many slots, and enough to keep this many, so that its count is good to a few per cent.
_SAMPLE_SLOTS, _SAMPLE_KEPT = 12_000, 700
#: The same for each of its stretches, so that their fixed ends hardly count.
_STRETCH_SLOTS, _STRETCH_KEPT = 128, 32
#: A price is right if it keeps the wanted share of the sample to within this, which is the sample's own error.
_CLOSE_ENOUGH = 0.05
#: A typical border's squared error over the cube of its segments' length. It only starts the search for a price.
_USUAL_ERROR = 0.002
#: A price stays above 0, and changes by at most this factor at a time.
LEAST_PRICE, MOST_RAISE = 1e-200, 1e3
#: Topping up stops when even this share of the room cannot be spent, as the guard would need the rest.
_LEAST_BOLDNESS = 0.05
#: The share of the free budget that the search aims at, and the share that may stay unspent.
_AIM, _SLACK = 0.97, 0.001
#: Vertices go with about the cube root of one over the price: between a smooth curve's fifth and noise's first.
_EXPONENT = 3.0
#: The share of the budget that is reserved for the shapes.
_RESERVE = 1 / 3
#: It is at least this share of what the map needs anyway. So all very small amounts give one map.
_LEAST_RESERVE = 0.15
#: A vertex can be seen if it saves the cube of this share of the map's size: about a pixel on a screen.
_VISIBLE = 1e-3


class Extent(NamedTuple):
    """What a budget is measured by. The parts of a layer add up."""

    vertices: int
    #: Those that a mask holds.
    masked: int
    squared_size: float


class Budget(NamedTuple):
    target: int
    #: The search may choose this many vertices whatever else is needed, but none that saves less than `visible`.
    reserve: int = 0
    visible: float = 0.0

    @classmethod
    def of(cls, keep: float, extent: Extent, bounded: bool) -> Budget:
        """A share is of the vertices that are open to change. With a bound, the user has said what is faithful."""
        vertices, masked, squared = extent
        target = int(keep if keep > 1 else masked + keep * (vertices - masked) + 1e-9)
        if bounded:
            return cls(target)
        return cls(target, int(_RESERVE * max(target - masked, 0)), (_VISIBLE * math.sqrt(squared)) ** 3)


def count_of(keep: np.ndarray, weight: np.ndarray) -> int:
    """The vertices that these slots come to. A product is several times as fast as picking them out."""
    return int((weight * keep).sum())


def squared_size(lines: Lines, own: np.ndarray) -> float:
    """The map's size, squared: the sum over the boxes of the `own` arcs, so that empty space does not count."""
    low, high = np.hsplit(boxes_of(lines.xy, lines.offsets[:-1])[own], 2)
    return float((((high - low) * scales(lines.ground, (low[:, 1] + high[:, 1]) / 2)) ** 2).sum())


def first_price(step: float | np.ndarray) -> float | np.ndarray:
    """A guess at the price that keeps a vertex for each `step` of length."""
    return _USUAL_ERROR * step**3 + LEAST_PRICE


def _sample(lines: Lines, spans: np.ndarray, share: float) -> np.ndarray:
    """Stretches spread evenly over the map, picked by position so that the order of the features is irrelevant."""
    stride = int((spans[:, 1] - spans[:, 0]).sum()) // max(_SAMPLE_SLOTS, int(_SAMPLE_KEPT / share))
    if stride < 2:
        return spans
    spans = cut_spans(spans, max(_STRETCH_SLOTS, int(_STRETCH_KEPT / share)))[0]
    second = lines.xy[spans[:, 0] + 1]
    return spans[np.sort(np.lexsort((second[:, 1], second[:, 0]))[stride // 2 :: stride])]


class _Trial:
    """The share of the free vertices that a price keeps, measured on a sample."""

    def __init__(self, lines: Lines, fixed: np.ndarray, weight: np.ndarray, share: float, workers: Workers) -> None:
        spans = _sample(lines, spans_between(fixed.nonzero()[0]), share)
        lengths = spans[:, 1] - spans[:, 0] + 1
        offsets = np.append(0, lengths.cumsum())
        slots = np.arange(offsets[-1]) + (spans[:, 0] - offsets[:-1]).repeat(lengths)
        bound = lines.bound[owners_of(lines.offsets, spans[:, 0])] if len(lines.bound) else lines.bound
        self._lines = lines._replace(offsets=offsets, xy=lines.xy.take(slots, axis=0), bound=bound)
        self._ends = np.zeros(len(slots), bool)
        self._ends[offsets[:-1]] = self._ends[offsets[1:] - 1] = True
        self._weight, self._workers = weight[slots] * ~self._ends, workers
        step = float(np.median(edge_lengths(self._lines.xy, lines.ground)[~self._ends]))
        #: A first guess at the price for `share`.
        self.price = float(first_price(step / share))

    def share_at(self, price: float) -> float:
        kept = self._weight[search(self._lines, at_price(price), self._ends, self._workers)].sum()
        return (kept + 0.1) / (self._weight.sum() + 0.1)


def demand_curve(
    lines: Lines, fixed: np.ndarray, weight: np.ndarray, share: float, workers: Workers
) -> tuple[np.ndarray, np.ndarray]:
    """Rising prices on both sides of the one for `share`, and about how many vertices each keeps."""
    nodes, free = weight[fixed].sum(), weight[~fixed].sum()
    if not free:
        return np.ones(1), np.array([nodes])
    trial = _Trial(lines, fixed, weight, share, workers)
    prices = trial.price * 10.0 ** np.array([-8, -5, -3, -2, -1, 0, 1, 2, 3, 5, 8])
    shares = [1.0, *(trial.share_at(price) for price in prices[1:])]
    return prices, nodes + free * np.array(shares)


def _price(trial: _Trial, share: float) -> float:
    """The price at which about `share` of the free vertices stay."""
    price, low, high = trial.price, 0.0, math.inf
    exponent, previous = _EXPONENT, None
    for _ in range(12):
        excess = trial.share_at(price) / share
        low, high = (price, high) if excess > 1 else (low, price)
        if previous and (excess - previous[1]) * (price - previous[0]) < 0:
            exponent = min(max(math.log(price / previous[0]) / math.log(previous[1] / excess), 1.0), 16.0)
        previous = price, excess
        price *= min(max(excess**exponent, 1 / MOST_RAISE), MOST_RAISE)
        if not low < price < high:
            price = math.sqrt(low * high) if low and high < math.inf else previous[0]
        if abs(excess - 1) < _CLOSE_ENOUGH:
            break
    return price


def top_up(
    splitter: Splitter, keep: np.ndarray, weight: np.ndarray, target: int, settle: Callable[..., None]
) -> np.ndarray:
    lines, boldness, count = splitter.lines, 1.0, count_of(keep, weight)
    for _ in range(40):
        room = target - count
        if room <= _SLACK * target or boldness < _LEAST_BOLDNESS:
            break
        slot, gain, *_ = splitter.of(keep)[1]
        affordable = np.flatnonzero(weight[slot] <= room * boldness)
        if not len(affordable):
            break
        # Only the better splits in each round, since a split may open a better one than the rest.
        slot, gain = slot[affordable], np.maximum(gain[affordable], 0.0)
        level = (gain / max(gain.max(), 1e-300)).astype(np.float32)
        rank = len(level) - min(max(len(level) // 3, 1), int(room))
        best = np.flatnonzero(level >= np.partition(level, rank)[rank])
        slot = slot[best[np.lexsort((lines.xy[slot[best], 1], lines.xy[slot[best], 0], -level[best]))]]
        trial = keep.copy()
        trial[slot[weight[slot].cumsum() <= room * boldness]] = True
        settle(trial)
        if (tried := count_of(trial, weight)) > target:
            boldness /= 2
        else:
            keep, count = trial, tried
    return keep


def least(lines: Lines, fixed: np.ndarray, workers: Workers) -> np.ndarray:
    """What nodes and the bound need, whatever the budget. No search makes a loop one segment, so each has a vertex."""
    if len(lines.bound):
        return fewest(lines, fixed, workers)
    keep, spans = fixed.copy(), spans_between(fixed.nonzero()[0])
    keep[best_splits(lines, spans[(lines.xy[spans[:, 0]] == lines.xy[spans[:, 1]]).all(axis=1)], workers).slot] = True
    return keep


def spend(
    lines: Lines,
    fixed: np.ndarray,
    weight: np.ndarray,
    budget: Budget,
    mend: Callable[[np.ndarray], None],
    workers: Workers,
) -> tuple[np.ndarray, int]:
    """Slots to keep, and the `weight` to top them up to. That is more than the target if the map needs more.

    `mend` restores, in place, what a selection needs besides.
    """
    (target, reserve, visible), bare = budget, least(lines, fixed, workers)
    nodes, needed, total = count_of(fixed, weight), count_of(bare, weight), int(weight.sum())

    def price_for(reserve: int) -> float:
        share = min(_AIM * (max(target, needed + reserve) - nodes) / (total - nodes), _AIM)
        price = _price(_Trial(lines, fixed, weight, share, workers), share)
        return max(price, visible) if target - needed < reserve else price

    reserve = max(reserve, int(_LEAST_RESERVE * needed)) if visible and needed > target else reserve
    price = price_for(reserve) if max(target - needed, reserve) > 0 and total > needed else 0.0
    for attempt in range(8 if price else 0):
        keep = search(lines, at_price(price), fixed, workers)
        chosen = count_of(keep, weight) - needed
        mend(keep)
        count = count_of(keep, weight)
        if count <= target:
            return keep, target
        if not attempt and visible and _LEAST_RESERVE * (count - chosen) > reserve + 1:
            reserve = int(_LEAST_RESERVE * (count - chosen))
            price = price_for(reserve)
            continue
        if chosen <= reserve and price >= visible:
            return keep, count + (reserve - chosen if price > visible else 0)
        room = target - (count - chosen)
        if max(room, reserve) <= 0:
            break
        if chosen > max(room, reserve):
            price *= min((chosen / (_AIM * max(room, reserve))) ** (_EXPONENT + 1), MOST_RAISE)
        price = max(price, visible) if room < reserve else price
    mend(bare)
    count = count_of(bare, weight)
    return bare, target if count + reserve <= target else count + reserve
