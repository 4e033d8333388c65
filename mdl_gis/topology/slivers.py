"""Judge which facing borders are two copies of one border, when no `snap` says so.

They are if they lie a hair apart, or if the gap or overlap between them is thin all round. A gap that opens out at
an end is an alley.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.arrays import owners_of, root_of, runs_of
from ..geometry.ground import TIE, Ground, distances
from ..geometry.paths import SHELL, Paths
from ..runtime.compiler import inlined, kernel
from .arcs import Arcs
from .facing import Facing
from .network import Network
from .routes import Routes

#: A hair, as a share of the widest sliver. It covers last digits and the bend of a reprojected edge.
HAIR = 0.0503
#: Borders that cross this often weave, and their noise is then known: twice their mean gap, up to a few hairs.
_WEAVING, _MOST_NOISE = 3, 5 * HAIR
#: A length within this many pixels of a whole number is whole.
_WHOLE = 1e-4


@kernel
def _mark_meetings(paths: Paths, routes: Routes, owner: np.ndarray, meeting: np.ndarray) -> None:
    """`owner` starts as 0, and gets one more than the last feature at each place."""
    for path in range(len(paths.kind)):
        feature = paths.feature[path] + 1
        for i in range(routes.offsets[path], routes.offsets[path + 1] if paths.kind[path] >= SHELL else 0):
            place = routes.place[i]
            meeting[place] |= (owner[place] != 0) & (owner[place] != feature)
            owner[place] = feature


def meeting_places(paths: Paths, network: Network) -> np.ndarray:
    """Places on the rings of more than one feature."""
    meeting = np.zeros(len(paths.xy), bool)
    _mark_meetings(paths, network.routes, np.zeros(len(paths.xy), np.int32), meeting)
    return meeting


def blunt_ends(arcs: Arcs, facing: Facing, wanted_inside: np.ndarray, ground: Ground) -> np.ndarray:
    """Short edges between two nodes that are the base of a long thin triangle, as where three borders miss a point.

    Its sides are arcs whose inner slots are all wanted. `wanted_inside` counts those for each arc.
    """
    first, sizes = arcs.offsets[:-1], np.diff(arcs.offsets)
    side = np.flatnonzero((facing.reach > 0) & (sizes > 1) & (sizes == wanted_inside + 2))
    ends = arcs.place[np.c_[first[side], first[side] + sizes[side] - 1]].astype(np.int64)
    at, towards, reach = np.append(*ends.T), np.append(*ends.T[::-1]), np.tile(facing.reach[side], 2)
    is_end, base = np.zeros(arcs.place.max() + 1, bool), first[sizes == 2]
    is_end[at] = True
    base = base[is_end[arcs.place[base]] & is_end[arcs.place[base + 1]]]
    lengths = distances(arcs.xy.take(base, axis=0), arcs.xy.take(base + 1, axis=0), ground)
    base = base[lengths <= reach.max(initial=0)]
    is_end[:] = False
    is_end[arcs.place[base]] = is_end[arcs.place[base + 1]] = True
    at, towards, reach = (column[is_end[at]] for column in (at, towards, reach))
    order = at.argsort(kind="stable")
    row, run = runs_of(at[order], arcs.place[base])
    base, side = base[row], order[run]
    closes = np.isin(arcs.place[base + 1].astype(np.int64) << 32 | towards[side], at << 32 | towards)
    base, side = base[closes], side[closes]
    return np.unique(base[distances(arcs.xy[base], arcs.xy[base + 1], ground) <= reach[side]])


class _Shores(NamedTuple):
    """A shore is a run of unshared border, which goes on through nodes until it closes, crosses or forks."""

    #: For each slot: its piece, which ends with its arc or at a crossing, and whether nothing near faces it.
    piece: np.ndarray
    far: np.ndarray
    #: For each piece, another on the same shore.
    parent: np.ndarray
    #: For each place: whether features meet there, how many loose arcs end there, and the end slot of one.
    meets: np.ndarray
    ends: np.ndarray
    one_end: np.ndarray


@inlined
def _is_tip(arcs: Arcs, end: int, other: int) -> bool:
    """Whether two arcs leave their node at a sharp angle."""
    xy, a, b = arcs.xy, end - 1 if arcs.last[end] else end + 1, other - 1 if arcs.last[other] else other + 1
    return (xy[a, 0] - xy[end, 0]) * (xy[b, 0] - xy[end, 0]) + (xy[a, 1] - xy[end, 1]) * (xy[b, 1] - xy[end, 1]) > 0.0


@kernel
def _link_shores(arcs: Arcs, loose_ends: np.ndarray, s: _Shores) -> None:
    """Where two features meet in a sliver's tip or a fork, nothing faces them, and that is not being far."""
    for n in range(len(loose_ends)):
        s.ends[arcs.place[loose_ends[n]]] += 1
        s.one_end[arcs.place[loose_ends[n]]] = loose_ends[n]
    for n in range(len(loose_ends)):
        end = loose_ends[n]
        place, other = arcs.place[end], s.one_end[arcs.place[end]]
        if s.ends[place] != 2:
            s.far[end] &= not s.meets[place]
        elif end != other:
            s.parent[root_of(s.parent, s.piece[end])] = root_of(s.parent, s.piece[other])
            if s.meets[place] and _is_tip(arcs, end, other):
                s.far[end] = s.far[other] = False


@kernel
def _judge_shores(arcs: Arcs, crossed: np.ndarray, s: _Shores, closed: np.ndarray, wide: np.ndarray) -> None:
    for piece in range(len(s.parent)):
        s.parent[piece] = root_of(s.parent, piece)
    for slot in range(len(s.piece)):
        shore = s.parent[s.piece[slot]]
        closed[shore] |= s.meets[arcs.place[slot]] or crossed[slot] or (slot > 0 and crossed[slot - 1])
        wide[shore] |= s.far[slot]


def _on_thin_shores(
    paths: Paths, network: Network, facing: Facing, near: np.ndarray, crossed: np.ndarray, slots: np.ndarray
) -> np.ndarray:
    """Which of the `slots` lie on a shore that is `near` another throughout, and meets or crosses it."""
    arcs, places = network.arcs, len(paths.xy)
    ends_piece = arcs.last | crossed
    piece = ends_piece.cumsum(dtype=np.int32) - ends_piece
    parent, loose = (
        np.arange(piece[-1] + 1, dtype=np.int32),
        np.flatnonzero((facing.reach >= 0) & (np.diff(arcs.offsets) > 1)),
    )
    s = _Shores(
        piece, ~near, parent, meeting_places(paths, network), np.zeros(places, np.int32), np.empty(places, np.int32)
    )
    closed, wide = np.zeros((2, len(parent)), bool)
    _link_shores(arcs, np.append(arcs.offsets[loose], arcs.offsets[loose + 1] - 1), s)
    _judge_shores(arcs, crossed, s, closed, wide)
    return (closed & ~wide)[parent[piece[slots]]]


def _whole_pixels(arcs: Arcs, facing: Facing) -> np.ndarray:
    """Rows whose gap could be a line of missing pixels: strictly parallel to edges that are whole multiples of it."""
    z = arcs.xy.view(complex).ravel()
    along = z[facing.edge + 1] - z[facing.edge]
    along /= np.maximum(abs(along), 1e-300)
    gap, found = abs(((z[facing.slot] - z[facing.edge]) * along.conj()).imag), np.zeros(len(along), bool)
    for beside in (np.minimum(facing.slot + 1, len(z) - 1), facing.slot - 1):
        own = (z[beside] - z[facing.slot]) * along.conj()
        pixels = abs(own.real) / np.maximum(gap, 1e-9 * abs(own) + 1e-300)
        found |= (abs(own.imag) < TIE * gap) & (abs(pixels - pixels.round()) < _WHOLE) & (pixels > 0.5)
    return found


def copies(paths: Paths, network: Network, facing: Facing, reach: np.ndarray, crossed: np.ndarray) -> np.ndarray:
    """Which rows of `facing` to join. `reach` is each row's widest sliver, and `crossed` lists edges."""
    arcs, hair = network.arcs, facing.gap <= HAIR * reach
    within = hair | ((facing.gap <= reach) & ~_whole_pixels(arcs, facing))
    if not np.count_nonzero(within & ~hair & facing.apart):
        return hair
    near, is_crossed = np.zeros((2, len(arcs.xy)), bool)
    near[facing.slot[within]] = is_crossed[crossed] = True
    thin = _on_thin_shores(
        paths, network, facing, near, is_crossed, np.array([facing.slot, facing.edge, facing.edge + 1])
    )
    closed = within & thin[0] & (thin[1] | thin[2] | is_crossed[facing.edge])

    # The last stretch of a weave is open at its end, but no wider than the rest.
    mine, other = (owners_of(arcs.offsets, slots) for slots in (facing.slot, facing.edge))
    count = len(arcs.path)
    weaves = np.bincount(owners_of(arcs.offsets, crossed), minlength=count) >= _WEAVING
    noise = 2 * weaves * np.bincount(mine, closed * facing.gap, count) / np.maximum(np.bincount(mine, closed, count), 1)
    noise = np.minimum(np.minimum(noise[mine], noise[other]), _MOST_NOISE * reach)
    return hair | closed | (within & (facing.gap <= noise))
