"""Merge small patches on the graph of their neighbours, so that each class keeps its total and little changes class.

The smallest go first. A small patch takes a neighbour's class, or gives its own to a small neighbour. Each choice
costs the area that it takes from its true class, and a price that follows each class's gain or loss so far.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..geometry.arrays import root_of
from ..geometry.ground import TIE
from ..runtime.compiler import inner, kernel

#: A class that has lost one part in this many of its total pays as much again to lose more.
_DEBT = 60.0
#: Among choices that cost the same, the longer border wins. It is worth this share of the patch at most.
_BORDER = 0.2
#: Patches are taken in rounds, each up to this many times the size of the last.
_GROWTH = 1.5


class Patches(NamedTuple):
    area: np.ndarray
    #: Numbered from 0.
    kind: np.ndarray
    #: Those that keep their class whatever their size.
    firm: np.ndarray
    #: Anything that breaks ties without regard to the order of the features.
    tie: np.ndarray


class Merged(NamedTuple):
    """Columns, with a row for each patch."""

    #: The largest patch of the winning class among those that it is now one with.
    head: np.ndarray
    #: The area of all those together.
    area: np.ndarray


class _State(NamedTuple):
    #: For each patch: another of its cluster, and the next one in a ring of them all.
    parent: np.ndarray
    next_member: np.ndarray
    #: For each cluster, at its root.
    area: np.ndarray
    kind: np.ndarray
    firm: np.ndarray
    #: For each class: what it has gained, and the price of a further gain for each unit of that.
    debt: np.ndarray
    rate: np.ndarray
    #: Each patch's neighbours start at its offset. Their borders' lengths.
    offsets: np.ndarray
    neighbour: np.ndarray
    border: np.ndarray
    #: Working space: for each class, the length of its border with the cluster in hand, and a list of roots.
    shared: np.ndarray
    roots: np.ndarray


@inner
def _cost(p: Patches, s: _State, cluster: int, kind: int) -> float:
    """Of giving a cluster another class."""
    old, area, member, changed = s.kind[cluster], s.area[cluster], cluster, 0.0
    while True:
        changed += p.area[member] * (int(p.kind[member] == old) - int(p.kind[member] == kind))
        member = s.next_member[member]
        if member == cluster:
            break
    return changed + area * (s.rate[kind] * (s.debt[kind] + area / 2) - s.rate[old] * (s.debt[old] - area / 2))


@inner
def _neighbours(s: _State, cluster: int, measure: bool) -> int:
    """List the root of each neighbour of a cluster, perhaps several times, and add its border to its class's."""
    member, count = cluster, 0
    while True:
        for n in range(s.offsets[member], s.offsets[member + 1]):
            other = root_of(s.parent, s.neighbour[n])
            if other != cluster:
                s.roots[count], count = other, count + 1
                s.shared[s.kind[other]] += s.border[n] * measure
        member = s.next_member[member]
        if member == cluster:
            return count


@inner
def _change(s: _State, cluster: int, kind: int) -> None:
    """Give the cluster a class, which makes it one with all its neighbours of that class."""
    s.debt[s.kind[cluster]] -= s.area[cluster]
    s.debt[kind] += s.area[cluster]
    s.kind[cluster] = kind
    for n in range(_neighbours(s, cluster, False)):
        one, other = root_of(s.parent, cluster), root_of(s.parent, s.roots[n])
        if one != other and s.kind[other] == kind:
            s.parent[one], s.area[other], s.firm[other] = (
                other,
                s.area[one] + s.area[other],
                s.firm[one] | s.firm[other],
            )
            s.next_member[one], s.next_member[other] = s.next_member[other], s.next_member[one]


@kernel
def _merge(p: Patches, s: _State, order: np.ndarray, below: float, least: float, grow: bool, void: int) -> int:
    merged = 0
    for rank in range(len(order)):
        cluster = order[rank]
        if s.parent[cluster] != cluster or s.area[cluster] >= below:
            continue
        count, own, around = _neighbours(s, cluster, True), s.kind[cluster], 1e-300
        for n in range(count):
            around = max(around, s.shared[s.kind[s.roots[n]]])
        best, changes, to, tie = math.inf, -1, own, 0.0
        for n in range(count):
            other = s.roots[n]
            kind, bonus = s.kind[other], _BORDER * s.area[cluster] * s.shared[s.kind[other]] / around
            for giver, taken in ((cluster, kind), (other, own)):
                if kind == own:
                    giver, cost = cluster, -math.inf
                elif s.firm[giver] or taken == void or (giver == other and not (grow and s.area[other] < least)):
                    continue
                else:
                    cost = _cost(p, s, giver, taken) - bonus
                if cost < best - TIE * least or (cost <= best + TIE * least and p.tie[other] > tie):
                    best, changes, to, tie = cost, giver, taken, p.tie[other]
        for n in range(count):
            s.shared[s.kind[s.roots[n]]] = 0.0
        if changes >= 0:
            _change(s, changes, to)
            merged += 1
    return merged


def _roots(parent: np.ndarray) -> np.ndarray:
    while ((further := parent[parent]) != parent).any():
        parent = further
    return parent


def merge(
    patches: Patches, pairs: np.ndarray, borders: np.ndarray, least: float, balanced: bool, void: int = -1
) -> Merged:
    """Merge the patches under the `least` area. `pairs` of them share borders of these lengths.

    Unless the classes are `balanced`, a small patch simply goes to the neighbour with which it shares most. No
    patch takes the class `void`.
    """
    count, totals, least = len(patches.area), np.bincount(patches.kind, patches.area), least * (1 - TIE)
    ends, others = np.append(*pairs.T), np.append(*pairs.T[::-1])
    small = np.flatnonzero(patches.area[ends] < least)  # No other patch ever looks around.
    small = small[ends[small].argsort(kind="stable")]
    s = _State(
        np.arange(count),
        np.arange(count),
        patches.area.copy(),
        patches.kind.copy(),
        patches.firm.copy(),
        np.zeros(len(totals)),
        balanced * _DEBT / np.maximum(totals, least) * (np.arange(len(totals)) != void),
        ends[small].searchsorted(np.arange(count + 1)),
        others[small],
        np.tile(borders, 2)[small].astype(float),
        np.zeros(len(totals)),
        np.empty(len(small), np.int64),
    )
    waiting, below = np.flatnonzero(patches.area < least), 0.0
    while len(waiting):
        below = min(max(below, s.area[waiting].min(), least / 1000) * _GROWTH, least)
        order = waiting[s.area[waiting] < below]
        order = order[np.lexsort((patches.tie[order], (s.area[order] / least).round(6)))]
        if not _merge(patches, s, order, below, least, balanced, void) and below == least:
            break
        waiting = waiting[(s.parent[waiting] == waiting) & (s.area[waiting] < least)]

    root = _roots(s.parent)
    order = np.lexsort((patches.tie, (patches.area / least).round(6), patches.kind == s.kind[root]))
    head = np.empty(count, np.int64)
    head[root[order]] = order  # The last one that is written stays.
    return Merged(head[root], s.area[root])
