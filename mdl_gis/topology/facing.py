"""Where a polygon's border runs close beside another feature's without being shared: slivers and alleys.

What is close depends on the two rings alone, on their thickness and their step, so not on units or on the rest of the
layer.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..geometry.arrays import arc_of, owners_of
from ..geometry.ground import TIE, Ground, scale_at, squared_distance
from ..geometry.paths import SHELL, Paths
from ..runtime.compiler import inlined, inner, kernel
from ..runtime.workers import Workers
from .arcs import Arcs, edge_after
from .boxtree import (
    ARC,
    FIRST,
    LAST,
    OBSTACLES,
    PIECE_EDGES,
    begin,
    box_probe,
    gather_for,
    leaves_with,
    new_stack,
    next_leaf,
    parent_of,
    probe_of,
)
from .crossings import Crossings
from .network import Network
from .predicates import precedes
from .rings import one_sided
from .routes import Routes

#: A gap is narrow, and is kept so, up to these shares of a ring's thickness and of its step.
_NARROW = 0.123, 0.491
#: The same for a sliver, which is closed if its ends are. No share is round, so that no drawn gap ties with it.
_SLIVER = 0.0497, 0.0993
#: `snap` reaches no farther than this share of a ring's thickness, or it would eat small rings.
_SNAP_THICKNESS = 0.497
#: The other side may draw back from a kept vertex to this many times the gap.
_WIDENING = 1.37
#: Covers the change in a degree of latitude from the equator to a pole.
_ROOMY = 1.02


class Facing(NamedTuple):
    """Columns, with a row for each slot that has another feature's border within a narrow gap."""

    slot: np.ndarray
    #: The nearest edge, the distance to it on the ground, and the nearest point's share of the way along it.
    edge: np.ndarray
    gap: np.ndarray
    along: np.ndarray
    #: Whether the nearer end of that edge belongs to one of the slot's own features too.
    shared: np.ndarray
    #: Not a column. For each arc, the widest gap that may be joined: negative where the arc takes no part.
    reach: np.ndarray

    @property
    def apart(self) -> np.ndarray:
        """Rows with a gap between two borders, and not merely a short edge to the node where they meet."""
        return ~self.shared | ((self.along > 0) & (self.along < 1))


class Since(NamedTuple):
    """What an earlier look leaves to do: the places on rings that have changed, and those that faced something."""

    changed: np.ndarray
    faced: np.ndarray


@inner
def _ring_size(xy: np.ndarray, place: np.ndarray, first: int, last: int, ground: Ground) -> tuple[float, float]:
    """The thickness, which is twice the area over the length, and the mean step between corners."""
    length = area = px = py = 0.0
    corners, x0 = 0, xy[place[first], 0]
    for i in range(first, last + 1):
        a, b = (place[i - 1], place[i]) if i > first else (place[last - 1], place[last])
        kx, ky = scale_at(ground, (xy[a, 1] + xy[b, 1]) / 2)
        dx, dy = (xy[b, 0] - xy[a, 0]) * kx, (xy[b, 1] - xy[a, 1]) * ky
        if i > first:
            length += math.sqrt(dx * dx + dy * dy)
            area += (xy[a, 0] - x0 + (xy[b, 0] - x0)) * kx * dy
            corners += abs(px * dy - py * dx) > TIE * abs(px * dx + py * dy)
        px, py = dx, dy
    return abs(area) / max(length, 1e-300), length / max(corners, 1)


class _Reach(NamedTuple):
    """For each arc, the least that its rings allow. Negative where it takes no part."""

    narrow: np.ndarray
    join: np.ndarray
    #: For each slot, whether its arc takes part.
    loose: np.ndarray


@kernel
def _size_rings(
    paths: Paths, network: Network, ground: Ground, loose: np.ndarray, out: np.ndarray, start: int, stop: int
) -> None:
    """The thickness and the step of each ring that has a `loose` slot."""
    routes, slot = network.routes, network.uses.slot
    for path in range(start, stop):
        first, last = routes.offsets[path], routes.offsets[path + 1] - 1
        for i in range(first, last if paths.kind[path] >= SHELL else first):
            if loose[slot[i]]:
                out[path, 0], out[path, 1] = _ring_size(paths.xy, routes.place, first, last, ground)
                break


def _reach_of(
    paths: Paths, network: Network, ground: Ground, snap: float | None, loose: np.ndarray, workers: Workers
) -> _Reach:
    sizes, slots = np.full((len(paths.kind), 2), -1.0), loose.repeat(np.diff(network.arcs.offsets))
    workers.run(_size_rings, network.routes.offsets, paths, network, ground, slots, sizes)
    reach = _Reach(np.where(loose, np.inf, -1.0), np.where(loose, np.inf, -1.0), slots)
    _limit(network, sizes, -1.0 if snap is None else snap, reach)
    return reach


@kernel
def _limit(network: Network, sizes: np.ndarray, snap: float, reach: _Reach) -> None:
    """A negative `snap` means that none was given."""
    routes, arcs, uses, arc = network.routes, network.arcs, network.uses, 0
    for path in range(len(sizes)):
        i, thickness, step = routes.offsets[path], sizes[path, 0], sizes[path, 1]
        join = min(_SLIVER[0] * thickness, _SLIVER[1] * step) if snap < 0.0 else min(snap, _SNAP_THICKNESS * thickness)
        narrow = max(min(_NARROW[0] * thickness, _NARROW[1] * step), join)
        while i < routes.offsets[path + 1] - 1 and thickness >= 0.0:
            if not reach.loose[uses.slot[i]]:
                i += 1
            else:
                arc = arc_of(arcs.offsets, uses.slot[i], arc if arcs.offsets[arc] <= uses.slot[i] else 0)
                reach.narrow[arc], reach.join[arc] = min(reach.narrow[arc], narrow), min(reach.join[arc], join)
                i += max(arcs.offsets[arc + 1] - arcs.offsets[arc] - 1, 1)


class _Visits(NamedTuple):
    """The rings' vertices at each place that takes part, as linked lists that end with -1."""

    first: np.ndarray
    following: np.ndarray
    vertex: np.ndarray
    feature: np.ndarray


@kernel
def _link(paths: Paths, routes: Routes, wanted: np.ndarray, visits: _Visits) -> None:
    count = 0
    for path in range(len(paths.kind)):
        for i in range(routes.offsets[path], routes.offsets[path + 1] if paths.kind[path] >= SHELL else 0):
            place = routes.place[i]
            if wanted[place]:
                visits.following[count], visits.vertex[count] = visits.first[place], i
                visits.feature[count], visits.first[place], count = paths.feature[path], count, count + 1


@inlined
def _shares(network: Network, visits: _Visits, place: int, other: int, edge: int) -> bool:
    """Whether a feature at `place` is also at `other`, and leaves it by `edge` unless that is negative."""
    there = visits.first[other]
    while there >= 0:
        vertex = visits.vertex[there]
        leaves = edge < 0 or (network.uses.step[vertex] != 0 and edge_after(network.uses, vertex) == edge)
        here = visits.first[place] if leaves else -1
        while here >= 0:
            if visits.feature[here] == visits.feature[there]:
                return True
            here = visits.following[here]
        there = visits.following[there]
    return False


class _Search(NamedTuple):
    ground: Ground
    #: For each arc, how far to look and the first feature that has it. For each leaf, the farthest of its arcs.
    narrow: np.ndarray
    feature: np.ndarray
    leaf_narrow: np.ndarray
    leaves: np.ndarray
    #: For each slot: the nearest edge so far or -1, and the squared distance to it.
    edge: np.ndarray
    squared: np.ndarray
    #: The leaves that were near one that was searched.
    seen: np.ndarray
    #: How much of the way to look this time.
    share: float = 1.0


@inlined
def _foot(xy: np.ndarray, slot: int, edge: int, kx: float, ky: float) -> tuple[float, float]:
    """The nearest point's share of the way along the edge, and its squared distance, alike from either end."""
    dx, dy = (xy[edge + 1, 0] - xy[edge, 0]) * kx, (xy[edge + 1, 1] - xy[edge, 1]) * ky
    along = ((xy[slot, 0] - xy[edge, 0]) * kx * dx + (xy[slot, 1] - xy[edge, 1]) * ky * dy) / (
        dx * dx + dy * dy + 1e-300
    )
    end, sign = (edge + 1, -1.0) if along > 0.5 else (edge, 1.0)
    x, y = (xy[slot, 0] - xy[end, 0]) * kx, (xy[slot, 1] - xy[end, 1]) * ky
    return min(max(along, 0.0), 1.0), squared_distance(x, y, sign * dx, sign * dy)


@inlined
def _offer(network: Network, visits: _Visits, s: _Search, slot: int, narrow: float, other: int) -> None:
    """Let the edges of another leaf compete for being the nearest to this slot."""
    arcs, xy, link = network.arcs, network.arcs.xy, network.tree.link
    (kx, ky), arc = scale_at(s.ground, xy[slot, 1]), link[other, ARC]
    for edge in range(link[other, FIRST], link[other, LAST]):
        if arcs.last[edge]:
            arc += 1
            continue
        limit, x, y = min(narrow, s.narrow[arc]), xy[slot, 0], xy[slot, 1]
        beside = max(min(xy[edge, 0], xy[edge + 1, 0]) - x, x - max(xy[edge, 0], xy[edge + 1, 0])) * kx
        above = max(min(xy[edge, 1], xy[edge + 1, 1]) - y, y - max(xy[edge, 1], xy[edge + 1, 1])) * ky
        if (limit <= 0.0) | (beside > limit) | (above > limit):
            continue
        squared, best = _foot(xy, slot, edge, kx, ky)[1], s.edge[slot]
        if squared > limit * limit or (best >= 0 and squared > s.squared[slot]):
            continue
        if best >= 0 and squared == s.squared[slot]:
            x, y = xy[edge, 0] + xy[edge + 1, 0], xy[edge, 1] + xy[edge + 1, 1]
            if not precedes(x, y, xy[best, 0] + xy[best + 1, 0], xy[best, 1] + xy[best + 1, 1]):
                continue
        here, a, b = arcs.place[slot], arcs.place[edge], arcs.place[edge + 1]
        if not (_shares(network, visits, here, a, edge) or _shares(network, visits, here, b, edge)):
            s.edge[slot], s.squared[slot] = edge, squared


@kernel
def _search(network: Network, visits: _Visits, s: _Search, stack: np.ndarray, start: int, stop: int) -> None:
    arcs, tree, xy, box = network.arcs, network.tree, network.arcs.xy, network.tree.box
    # Among small rings, a parent's box holds too many leaves to be worth gathering.
    together = 4 * len(s.leaves) > tree.leaves and not len(tree.strip) and len(xy) > 2 * PIECE_EDGES * len(arcs.path)
    parent, gathered = -1, -1
    for rank in range(start, stop):
        leaf = s.leaves[rank]
        first, last, first_arc = tree.link[leaf, FIRST], tree.link[leaf, LAST], tree.link[leaf, ARC]
        last -= not arcs.last[last]  # The next leaf has that one.
        kx, ky = scale_at(s.ground, max(abs(box[leaf, 1]), abs(box[leaf, 3])))
        reach, group, p = s.share * s.leaf_narrow[leaf], tree.group[first_arc], probe_of(xy, first, last)
        p = box_probe(p.x0 - reach / kx, p.y0 - reach / ky, p.x1 + reach / kx, p.y1 + reach / ky)
        if together and parent_of(tree, leaf) != parent:
            parent, most = parent_of(tree, leaf), 0.0
            for sibling in range(tree.link[parent, FIRST], tree.link[parent, LAST] + 1):
                most = max(most, s.leaf_narrow[sibling])
            scale = scale_at(s.ground, max(abs(box[parent, 1]), abs(box[parent, 3])))
            wide, high = _ROOMY * most / scale[0], _ROOMY * most / scale[1]
            gathered = gather_for(tree, parent, wide, high, tree.group_start[group + 1], stack)
        top = begin(tree, p, gathered, stack)
        while True:
            other, top = next_leaf(tree, p, group, tree.group_start[group + 1], stack, top)
            if other < 0:
                break
            if s.leaf_narrow[other] <= 0.0 or s.feature[tree.link[other, ARC]] == s.feature[first_arc]:
                continue
            s.seen[other] = True
            narrow, arc = min(reach, s.leaf_narrow[other]), first_arc
            x0, x1 = box[other, 0] - narrow / kx, box[other, 2] + narrow / kx
            y0, y1 = box[other, 1] - narrow / ky, box[other, 3] + narrow / ky
            for slot in range(first, last + 1):
                if (xy[slot, 0] >= x0) & (xy[slot, 0] <= x1) & (xy[slot, 1] >= y0) & (xy[slot, 1] <= y1):
                    _offer(network, visits, s, slot, s.share * s.narrow[arc], other)
                arc += arcs.last[slot]


@kernel
def _describe(network: Network, visits: _Visits, ground: Ground, out: Facing) -> None:
    xy, place = network.arcs.xy, network.arcs.place
    for row in range(len(out.slot)):
        slot, edge = out.slot[row], out.edge[row]
        kx, ky = scale_at(ground, xy[slot, 1])
        along = out.along[row] = _foot(xy, slot, edge, kx, ky)[0]
        out.shared[row] = _shares(network, visits, place[slot], place[edge + 1 if along > 0.5 else edge], -1)


def nothing_facing() -> Facing:
    slots, lengths = np.empty(0, np.int64), np.empty(0)
    return Facing(slots, slots, lengths, lengths, np.empty(0, bool), lengths)


def find_facing(
    paths: Paths,
    network: Network,
    crossings: Crossings,
    ground: Ground,
    snap: float | None,
    workers: Workers,
    since: Since | None = None,
) -> Facing:
    """Look beside the borders that have polygons on one side only, or that cross one."""
    arcs, tree, routes = network.arcs, network.tree, network.routes
    feature = paths.feature[arcs.path]
    loose = one_sided(paths, network, workers)[arcs.offsets[:-1]] != 0
    loose[owners_of(arcs.offsets, crossings.defects)] = True
    if snap is None:  # In a tangle, borders come close by chance.
        loose[crossings.tangled] = False
    loose &= tree.group != OBSTACLES
    if not np.count_nonzero(loose) or np.ptp(feature[loose]) == 0:
        return nothing_facing()
    reach = _reach_of(paths, network, ground, snap, loose, workers)

    link = tree.link[: tree.leaves]
    leaf_narrow, arc = reach.narrow[link[:, ARC]], link[:, ARC].astype(np.int64)
    more = np.arange(tree.leaves)
    while len(more := more[arcs.offsets[arc[more] + 1] <= link[more, LAST]]):  # Leaves with several short arcs.
        arc[more] += 1
        leaf_narrow[more] = np.maximum(leaf_narrow[more], reach.narrow[arc[more]])
    visits = _Visits(np.full(len(paths.xy), -1, np.int32), *np.empty((3, len(routes.place)), np.int32))
    wanted = np.zeros(len(paths.xy), bool)
    wanted[arcs.place[reach.loose]] = True
    _link(paths, routes, wanted, visits)
    leaves, seen, count = np.arange(tree.leaves), np.zeros(tree.leaves, bool), len(arcs.xy)
    s = _Search(ground, reach.narrow, feature, leaf_narrow, leaves, np.full(count, -1, np.int32), np.empty(count), seen)

    def look(leaves: np.ndarray) -> None:
        leaves = leaves[leaf_narrow[leaves] > 0]
        # Where very many borders are within reach, the nearest is found without meeting them all.
        for share in (1 / 256, 1 / 16, 1.0) if len(tree.strip) else (1.0,):
            search = s._replace(leaves=leaves, share=share)
            workers.run(_search, len(leaves), network, visits, search, scratch=new_stack, weight=PIECE_EDGES)
            if share < 1:
                leaves = np.intersect1d(leaves, leaves_with(tree, s.edge < 0), assume_unique=True)

    if since is not None and not len(tree.strip):
        look(changed := leaves_with(tree, since.changed.take(arcs.place)))
        seen[leaves_with(tree, since.faced.take(arcs.place))] = True
        seen[changed] = False
        leaves = np.flatnonzero(seen)
    look(leaves)

    slot = np.flatnonzero(s.edge >= 0)
    edge, gap = s.edge[slot].astype(np.int64), np.sqrt(s.squared[slot])
    facing = Facing(slot, edge, gap, np.empty(len(slot)), np.empty(len(slot), bool), reach.join)
    _describe(network, visits, ground, facing)
    return facing


@kernel
def _mend(xy: np.ndarray, ground: Ground, facing: Facing, rows: np.ndarray, ends: np.ndarray, out: np.ndarray) -> None:
    for n in range(len(rows)):
        slot, edge, i, j = facing.slot[rows[n]], facing.edge[rows[n]], ends[n, 0], ends[n, 1]
        kx, ky = scale_at(ground, xy[slot, 1])
        x, y = (xy[slot, 0] - xy[i, 0]) * kx, (xy[slot, 1] - xy[i, 1]) * ky
        squared = squared_distance(x, y, (xy[j, 0] - xy[i, 0]) * kx, (xy[j, 1] - xy[i, 1]) * ky)
        if j > i + 1 and squared > (_WIDENING * facing.gap[rows[n]]) ** 2:
            out[n] = edge + 1 if edge == i or (facing.along[rows[n]] > 0.5 and edge + 1 < j) else edge


def for_narrow_gaps(arcs: Arcs, facing: Facing, ground: Ground, keep: np.ndarray) -> np.ndarray:
    """Slots to restore so that the two sides of a gap go in step: where one keeps a vertex, the other stays near."""
    rows, kept = np.flatnonzero(keep[facing.slot] & facing.apart), keep.nonzero()[0]
    after, slots = kept.searchsorted(facing.edge[rows], "right"), np.full(len(rows), -1, np.int64)
    _mend(arcs.xy, ground, facing, rows, np.column_stack([kept[after - 1], kept[after]]), slots)
    return slots[slots >= 0]


def beside_narrow_gaps(facing: Facing, kept: np.ndarray) -> np.ndarray:
    """The positions in `kept` of both ends of each segment along a narrow gap."""
    slot, edge = facing.slot[facing.apart], facing.edge[facing.apart]
    at, after = kept.searchsorted(slot), kept.searchsorted(edge, "right")
    return np.concatenate([at, at - (kept[at] != slot), after - 1, after])
