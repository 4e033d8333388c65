"""Make two copies of a border one.

Where a run of facing vertices begins or ends, and at each node, a vertex is tacked to the other copy: it merges with
a vertex there, or is put into an edge. Between two tacks the copies are then arcs with the same ends, and in the next
round one replaces the other. No new coordinate is made. A step that would spoil a feature is left out.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.arrays import owners, owners_of
from ..geometry.ground import Ground, distances
from ..geometry.paths import Paths
from ..runtime.workers import Workers
from .arcs import Arcs
from .facing import Facing
from .network import Network, with_guests
from .rings import corners_at, ring_areas
from .routes import Routes
from .slivers import HAIR, blunt_ends, copies, meeting_places
from .spurs import covered_ears
from .validity import Rings

#: A vertex merges with one that is at most this many times as far away as the other border is, here or next door.
_SAME_VERTEX = 2.93
#: It lies no farther away than this many times the reach: a little more, so that a gap of just the reach merges.
_BEYOND_REACH = 1.01
#: The sine of the widest angle at a sliver's tip.
_WEDGE = 0.53
#: A ring keeps its area to within this factor.
_AREA_FACTOR = 1.5


class Joined(NamedTuple):
    """How many vertices were joined to another border, and the widest gap or overlap that this closed."""

    vertices: int = 0
    widest: float = 0.0


class Rules(NamedTuple):
    #: Places that never move. Nor does an edge between two.
    pinned: np.ndarray
    ground: Ground
    #: Whether to judge which borders are copies, or to join all that are within reach.
    judged: bool
    #: A late round tries the other way: it tacks every vertex of a run, and keeps the plainer of two copies.
    late: bool


class _Near(NamedTuple):
    """For each slot: whether it is to be joined, and its row of `Facing`."""

    wanted: np.ndarray
    edge: np.ndarray
    gap: np.ndarray
    along: np.ndarray
    shared: np.ndarray
    reach: np.ndarray
    #: Not a column. For each arc, whether it takes part.
    loose: np.ndarray


class _Edits(NamedTuple):
    """Columns, with a row for each place that a step changes."""

    step: np.ndarray
    place: np.ndarray
    #: The place that it moves to, which is itself if it stays, or -1 if it goes.
    to: np.ndarray
    #: The edge that it is put into, or -1, and how far along.
    host: np.ndarray
    along: np.ndarray
    gap: np.ndarray


def _edits(step: np.ndarray, place: np.ndarray, to: object, host: object, along: object, gap: np.ndarray) -> _Edits:
    return _Edits(*np.broadcast_arrays(step, place, to, host, along, gap))  # type: ignore[arg-type]


def _twin_arcs(arcs: Arcs, arc: np.ndarray, inner: np.ndarray, near: _Near, rules: Rules) -> np.ndarray:
    """Rows of an arc that stays and one that gives way to it: they have the same ends, and face only each other."""
    first, last = arcs.offsets[:-1], arcs.offsets[1:] - 1
    start, end, sizes = arcs.place[first], arcs.place[last], last - first
    twin = np.where(sizes > 1, arc[near.edge[(first + last) // 2]], -1)
    slot, ground, has_copy = np.flatnonzero(near.wanted & inner), rules.ground, np.zeros(len(rules.pinned), bool)
    has_copy[start[arc[slot]]] = True
    loose = np.flatnonzero(near.loose & has_copy[start])
    _, ends, count = np.unique(
        start[loose].astype(np.int64) << 32 | end[loose], return_inverse=True, return_counts=True
    )
    twin[loose[count[ends] == 2]] = (np.bincount(ends, loose)[ends] - loose)[count[ends] == 2]
    faces = arc[near.edge[slot]] == twin[arc[slot]]
    for node in first, last:
        faces |= distances(arcs.xy[slot], arcs.xy[node[arc[slot]]], ground) <= _SAME_VERTEX * near.gap[slot]
    faces_twin = np.bincount(arc[slot[faces]], minlength=len(first)) >= sizes - 1
    a = np.flatnonzero(faces_twin & (twin >= 0) & (start == start[twin]) & (end == end[twin]) & (start != end))
    b = twin[a]
    lone_edge = (sizes[b] == 1) & (np.bincount(b, minlength=len(twin))[b] == 1)
    a = a[lone_edge | (faces_twin[b] & (twin[b] == a) & (a < b))]
    b = twin[a]

    # The more detailed copy stays, unless the other may not change.
    pinned, pinned_arc = np.flatnonzero(rules.pinned.take(arcs.place)), np.zeros(len(first), bool)
    pinned_arc[arc[pinned[inner[pinned]]]] = True
    pinned_arc |= np.bincount(arc[pinned], minlength=len(first)) > sizes
    rank = np.empty(2 * len(a), np.int64)
    both = np.append(a, b)
    rank[np.lexsort((*arcs.xy[first[both] + 1].T, sizes[both] * (-1 if rules.late else 1), pinned_arc[both]))] = (
        np.arange(len(both))
    )
    stays = np.where(rank[: len(a)] > rank[len(a) :], a, b)
    pairs = np.column_stack([stays, a + b - stays])
    return pairs[~pinned_arc[pairs[:, 1]]]


def _replacements(arcs: Arcs, arc: np.ndarray, inner: np.ndarray, near: _Near, twins: np.ndarray) -> list[_Edits]:
    step = np.full((2, len(arcs.path)), -1)
    step[0, twins[:, 0]] = step[1, twins[:, 1]] = np.arange(len(twins))
    comes, goes = (np.flatnonzero(inner & (side >= 0).take(arc)) for side in step)
    # Each vertex goes into the edge that it faces, whose Z and M it takes, but never before the last one did.
    number, loser = step[0, arc[comes]], twins[step[0, arc[comes]], 1]
    host = np.clip(near.edge[comes], arcs.offsets[loser], arcs.offsets[loser + 1] - 2)
    shift = arc[comes].astype(np.int64) << 32
    host = np.maximum.accumulate(host + shift) - shift
    bare = np.flatnonzero(np.diff(arcs.offsets)[twins[:, 0]] == 2)
    start = arcs.place[arcs.offsets[twins[bare, 0]]]
    return [
        _edits(number, arcs.place[comes], arcs.place[comes], host, comes, near.gap[comes]),
        _edits(step[1, arc[goes]], arcs.place[goes], -1, -1, 0.0, near.gap[goes]),
        _edits(bare, start, start, -1, 0.0, np.zeros(len(bare))),  # So that a fault in a lone edge leads here.
    ]


def _run_ends(arcs: Arcs, arc: np.ndarray, inner: np.ndarray, near: _Near) -> np.ndarray:
    """The wanted slots but those in the middle of a run, along which both copies are wanted and face each other."""
    wanted = np.flatnonzero(near.wanted)
    edge, inside = near.edge[wanted], inner[wanted]
    low, high = np.minimum(edge[:-1], edge[1:]), np.maximum(edge[:-1], edge[1:])
    runs_on = (np.diff(wanted) == 1) & inside[:-1] & inside[1:] & (arc[low] == arc[high])
    runs_on &= wanted.searchsorted(high, "right") - wanted.searchsorted(low, "right") == high - low
    return wanted[~(np.append(False, runs_on) & np.append(runs_on, False))[: len(wanted)]]


def _best_for_each(keys: np.ndarray) -> np.ndarray:
    """The first row with each key."""
    return np.sort(np.unique(keys, return_index=True)[1])


def _merges(arcs: Arcs, pairs: np.ndarray, pinned: np.ndarray, ground: Ground) -> _Edits:
    """Merge pairs of slots. Each place takes part in its shortest, and the one with more arcs stays."""
    both = pairs[~pinned[pairs].all(axis=1)].ravel()
    rank = np.lexsort((*arcs.xy[both].T, np.bincount(arcs.place)[arcs.place[both]], pinned[both])).argsort()
    moves, stays = np.where(rank[::2] < rank[1::2], [both[::2], both[1::2]], [both[1::2], both[::2]])
    length = distances(arcs.xy[moves], arcs.xy[stays], ground)
    order = np.lexsort((*arcs.xy[moves].T, *arcs.xy[stays].T, length))
    places, length = arcs.place[np.c_[moves, stays][order]], length[order]
    single = np.bincount(_best_for_each(places.ravel()) // 2, minlength=len(places)) == 2
    return _edits(np.arange(np.count_nonzero(single)), places[single, 0], places[single, 1], -1, 0.0, length[single])


def _same_vertices(arcs: Arcs, slot: np.ndarray, near: _Near, ground: Ground) -> np.ndarray:
    """Pairs of a slot and the vertex of the other border that is a copy of it."""
    end = near.edge[slot] + (near.along[slot] > 0.5)
    before, after = np.where(arcs.last[slot - 1], slot, slot - 1), np.where(arcs.last[slot], slot, slot + 1)
    around = np.array([before, slot, after])
    noise, reach = (near.gap[around] * near.wanted[around]).max(axis=0), near.reach[slot]
    same = distances(arcs.xy[slot], arcs.xy[end], ground) <= np.clip(
        _SAME_VERTEX * noise, HAIR * reach, _BEYOND_REACH * reach
    )
    return np.c_[slot, end][same & ~near.shared[slot]]


def _insertions(
    arcs: Arcs, slot: np.ndarray, merging: np.ndarray, near: _Near, pinned: np.ndarray, ground: Ground
) -> _Edits:
    """Put each slot's place into the nearest edge that it faces."""
    edge, along = near.edge[slot], near.along[slot]
    # Beside a node that they share or soon will, two borders that part at a wide angle make a corner and no sliver.
    end = edge + (along > 0.5)
    to_node = distances(arcs.xy[slot], arcs.xy[end], ground)
    corner = (near.shared[slot] | np.isin(arcs.place[end], merging)) & (near.gap[slot] > _WEDGE * to_node)
    slot = slot[(along > 0) & (along < 1) & ~(pinned[edge] & pinned[edge + 1]) & ~corner]
    slot = slot[near.gap[slot].argsort(kind="stable")]
    slot = slot[_best_for_each(arcs.place[slot])]
    place = arcs.place[slot]
    return _edits(np.arange(len(slot)), place, place, near.edge[slot], near.along[slot], near.gap[slot])


def _plan(arcs: Arcs, near: _Near, blunt: np.ndarray, rules: Rules) -> _Edits:
    pinned, ground = rules.pinned.take(arcs.place), rules.ground
    arc, inner = owners(arcs.offsets), ~arcs.at_nodes()
    twins = _twin_arcs(arcs, arc, inner, near, rules)
    busy = np.zeros(len(arcs.path), bool)
    busy[twins] = True
    slot = np.flatnonzero(near.wanted) if rules.late else _run_ends(arcs, arc, inner, near)
    slot = slot[~(busy[arc[slot]] & inner[slot]) & ~busy[arc[near.edge[slot]]]]
    pairs = np.concatenate([_same_vertices(arcs, slot, near, ground), np.c_[blunt, blunt + 1][~busy[arc[blunt]]]])
    merges = _merges(arcs, pairs, pinned, ground)
    merging = arcs.place[pairs]
    insertions = _insertions(arcs, slot[~np.isin(arcs.place[slot], merging)], merging, near, pinned, ground)
    edits = [
        *_replacements(arcs, arc, inner, near, twins),
        merges._replace(step=merges.step + len(twins)),
        insertions._replace(step=insertions.step + len(twins) + len(merges.step)),
    ]
    return _Edits(*map(np.concatenate, zip(*edits)))


def _edited(network: Network, edits: _Edits, places: int) -> Routes:
    rows = np.flatnonzero(edits.host >= 0)
    rows = rows[np.lexsort((edits.along[rows], edits.host[rows]))]
    routes = with_guests(network.routes, network.uses, edits.host[rows], edits.place[rows])
    to = np.arange(places, dtype=np.int32)
    to[edits.place[edits.to != edits.place]] = edits.to[edits.to != edits.place]
    place, starts = to.take(routes.place), np.zeros(len(routes.place) + 1, bool)
    starts[routes.offsets] = True
    # Of two neighbours that have merged the second goes, unless it ends the ring.
    second = np.flatnonzero((place[1:] == place[:-1]) & (routes.place[1:] != routes.place[:-1]) & ~starts[1:-1]) + 1
    place[second - (starts[second + 1] & (place[second] >= 0))] = -1
    return routes._replace(place=place).only(place >= 0)


def _without_spikes(routes: Routes, news: np.ndarray) -> Routes:
    """Where a merge has closed the base of a thin spur, the ring would run out to its tip and back."""
    place = routes.place
    base = np.flatnonzero((place[:-2] == place[2:]) & news.take(place[2:]))
    ring_ends = routes.offsets[owners_of(routes.offsets, base) + 1]
    base, stays = base[(base + 2 < ring_ends) & ~np.isin(base - 1, base)], np.ones(len(place), bool)
    ring = owners_of(routes.offsets, base)
    base = base[np.diff(routes.offsets)[ring] - 2 * np.bincount(ring)[ring] > 3]  # Or no ring would be left.
    stays[base] = stays[base + 1] = False
    return routes.only(stays)


def _without_shared_ears(paths: Paths, routes: Routes, areas: np.ndarray) -> tuple[Routes, np.ndarray]:
    """Take back each guest with which a ring covers a triangle that another ring has too, at another of its corners.

    That happens when two borders take in one another's vertices in a different order. Also returns the corners.
    """
    hosts = np.zeros(len(paths.xy), bool)
    hosts[routes.place[routes.origin < 0]] = True
    beside = hosts.take(routes.place)
    tip, corners = corners_at(paths, routes, np.flatnonzero(beside | np.roll(beside, 1) | np.roll(beside, -1)), areas)
    triangle, at = np.sort(corners, axis=1), paths.xy.view(complex).ravel()[corners[:, 1]]
    order = np.lexsort((at.imag, at.real, routes.origin[tip] < 0, *triangle.T))
    tip, leads = tip[order], np.diff(triangle[order], axis=0, prepend=-1).any(axis=1)
    owner = tip[leads][leads.cumsum() - 1]
    stays = np.ones(len(routes.place), bool)
    goes = (routes.origin[tip] < 0) & (routes.place[tip] != routes.place[owner])
    stays[tip[goes]] = False
    return routes.only(stays), triangle[order][goes]


def _clashes(rings: Rings) -> np.ndarray:
    """Each feature and place at which it crosses or touches itself, as one number."""
    slots = rings.clashes()
    return rings.feature[owners_of(rings.arcs.offsets, slots)].astype(np.int64) << 32 | rings.arcs.place[slots]


def _spoilt(
    paths: Paths, routes: Routes, news: np.ndarray, areas: np.ndarray, faulty: np.ndarray, workers: Workers
) -> np.ndarray:
    """The places at which a feature that has one of the places `news` is no sound polygon, but for the `faulty`."""
    features = np.zeros(paths.feature[-1] + 1, bool)
    features[paths.feature[owners_of(routes.offsets, np.flatnonzero(news.take(routes.place)))]] = True
    rings, spoilt = Rings(paths, paths.xy, routes, features, workers), np.zeros(len(paths.xy), bool)
    arcs, ring = rings.arcs, owners(rings.arcs.offsets)
    spoilt[np.setdiff1d(_clashes(rings), faulty) & 0xFFFFFFFF] = True
    spoilt[routes.place[routes.offsets[:-1][(np.diff(routes.offsets) == 1) & (areas != 0)]]] = True
    old, new = areas[rings.path], ring_areas(paths.xy, routes, workers)[rings.path]
    spoilt[arcs.place[((new * old < old * old / _AREA_FACTOR) | (new * old > old * old * _AREA_FACTOR))[ring]]] = True
    # A ring inside a sliver was passed over by the nearest edge that is new.
    edges = np.flatnonzero((news[arcs.place] | np.roll(news[arcs.place], -1)) & ~arcs.last)
    for passed in rings.misplaced():
        own = edges[slice(*rings.feature[ring[edges]].searchsorted(rings.feature[passed] + np.arange(2)))]
        a, b = (arcs.xy[np.array([own, own + 1])] - arcs.xy[arcs.offsets[passed]]).view(complex)[..., 0]
        distance = abs(a) + abs(b) - abs(b - a)
        nearest = own[distance == distance.min(initial=np.inf)]
        spoilt[arcs.place[nearest]] = spoilt[arcs.place[nearest + 1]] = True
    return spoilt


class Round(NamedTuple):
    routes: Routes
    joined: Joined
    #: Every new edge has an end at one of these places.
    news: np.ndarray


def _near(arcs: Arcs, facing: Facing, wanted: np.ndarray, reach: np.ndarray) -> _Near:
    columns = wanted, facing.edge, facing.gap, facing.along, facing.shared, reach
    near = _Near._make([*(np.zeros(len(arcs.xy), column.dtype) for column in columns), facing.reach > 0])
    for of_slots, column in zip(near, columns):
        of_slots[facing.slot] = column
    return near


def join(
    paths: Paths, network: Network, facing: Facing, crossed: np.ndarray, rules: Rules, workers: Workers
) -> Round | None:
    """One round, or None if nothing is left to join."""
    arcs, arc = network.arcs, owners_of(network.arcs.offsets, facing.slot)
    reach = np.minimum(facing.reach[arc], facing.reach[owners_of(arcs.offsets, facing.edge)])
    wanted = facing.gap <= reach
    if rules.judged and np.count_nonzero(wanted & facing.apart):
        wanted = copies(paths, network, facing, reach, crossed)
    # A pinned vertex gets no junction where it touches an edge, and a pinned edge takes none.
    vertex, start, end = rules.pinned[arcs.place[np.array([facing.slot, facing.edge, facing.edge + 1])]]
    wanted &= ~(vertex & ((start & end) | (facing.gap == 0)))
    inside = wanted & (facing.slot > arcs.offsets[arc]) & ~arcs.last[facing.slot]
    blunt = blunt_ends(arcs, facing, np.bincount(arc[inside], minlength=len(arcs.path)), rules.ground)
    if not np.count_nonzero(wanted & facing.apart) and not len(blunt):
        return None

    edits = _plan(arcs, _near(arcs, facing, wanted, reach), blunt, rules)
    areas, news = ring_areas(paths.xy, network.routes, workers), np.zeros(len(paths.xy), bool)
    news[edits.to[edits.to >= 0]] = True
    # As a last resort `snap` takes away thin spurs, and does not spare a feature that crosses itself anyway.
    insists = rules.late and not rules.judged
    faulty = (
        _clashes(Rings(paths, paths.xy, network.routes, np.ones(paths.feature[-1] + 1, bool), workers))
        if insists
        else np.empty(0, np.int64)
    )
    while len(edits.step):
        routes = _edited(network, edits, len(paths.xy))
        routes, cut_off = _without_shared_ears(paths, _without_spikes(routes, news) if insists else routes, areas)
        spoilt = _spoilt(paths, routes, news, areas, faulty, workers)
        refused = np.isin(edits.step, edits.step[spoilt[edits.to] & (edits.to >= 0)])
        if np.array_equal(routes.place, network.routes.place):
            break
        if not refused.any():
            news[cut_off] = True
            moved = int(np.count_nonzero((edits.host >= 0) | (edits.to != edits.place)))
            return Round(routes, Joined(moved, edits.gap.max()), news)
        edits = _Edits(*(column[~refused] for column in edits))
    return None


def trim(paths: Paths, network: Network, facing: Facing, rules: Rules, workers: Workers) -> Round | None:
    """One round of cutting off thin corners that lie over a neighbour, or None if there are none."""
    routes, arcs, near = network.routes, network.arcs, meeting_places(paths, network)
    reach, areas = facing.reach[owners(arcs.offsets)], ring_areas(paths.xy, routes, workers)
    near[arcs.place[facing.slot[facing.gap <= reach[facing.slot]]]] = True
    tips, heights = covered_ears(paths, network, reach, near & ~rules.pinned, areas, rules.ground)
    while len(tips):
        stays, news = np.ones(len(routes.place), bool), np.zeros(len(paths.xy), bool)
        stays[tips], news[routes.place[np.r_[tips - 1, tips, tips + 1]]] = False, True
        trimmed = _without_spikes(routes.only(stays), news)
        spoilt = _spoilt(paths, trimmed, news, areas, np.empty(0, np.int64), workers)
        refused = spoilt[routes.place[tips - 1]] | spoilt[routes.place[tips + 1]]
        if not refused.any():
            return Round(trimmed, Joined(len(tips), heights.max()), news)
        tips, heights = tips[~refused], heights[~refused]
    return None
