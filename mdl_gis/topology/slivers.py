"""Judge which facing borders are two copies of one border, when no `snap` says so.

They are if they lie a hair apart, or if the gap or overlap between them is thin all round. A gap that opens out at
an end is an alley.
"""

from __future__ import annotations

import numpy as np

from ..geometry.arrays import owners_of, runs_of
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


@inlined
def _root(parent: np.ndarray, item: int) -> int:
    while parent[item] != item:
        parent[item] = parent[parent[item]]
        item = parent[item]
    return item


@kernel
def _connect(links: np.ndarray, parent: np.ndarray) -> None:
    """Make `parent` name each item's connected set."""
    for row in range(len(links)):
        parent[_root(parent, links[row, 0])] = _root(parent, links[row, 1])
    for item in range(len(parent)):
        parent[item] = _root(parent, item)


@kernel
def _mark_meetings(paths: Paths, routes: Routes, owner: np.ndarray, meeting: np.ndarray) -> None:
    """`owner` starts as 0, and gets one more than the last feature at each place."""
    for path in range(len(paths.kind)):
        feature = paths.feature[path] + 1
        for i in range(routes.offsets[path], routes.offsets[path + 1] if paths.kind[path] >= SHELL else 0):
            place = routes.place[i]
            meeting[place] |= (owner[place] != 0) & (owner[place] != feature)
            owner[place] = feature


def _meeting_places(paths: Paths, network: Network) -> np.ndarray:
    """Places on the rings of more than one feature."""
    meeting = np.zeros(len(paths.xy), bool)
    _mark_meetings(paths, network.routes, np.zeros(len(paths.xy), np.int32), meeting)
    return meeting


def _loose_ends(arcs: Arcs, facing: Facing) -> tuple[np.ndarray, np.ndarray]:
    """The end slots of the arcs that take part, sorted by place, and the slots next to them."""
    loose = np.flatnonzero((facing.reach >= 0) & (np.diff(arcs.offsets) > 1))
    end = np.append(arcs.offsets[loose], arcs.offsets[loose + 1] - 1)
    order = arcs.place[end].argsort(kind="stable")
    return end[order], (end + np.repeat([1, -1], len(loose)))[order]


def blunt_ends(arcs: Arcs, facing: Facing, wanted: np.ndarray, ground: Ground) -> np.ndarray:
    """Short edges between two nodes that are the base of a long thin triangle, as where three borders miss a point.

    Its sides are arcs whose inner slots are all `wanted`.
    """
    first, last = arcs.offsets[:-1], arcs.offsets[1:] - 1
    settled = wanted | arcs.last | np.roll(arcs.last, 1)
    side = np.flatnonzero((facing.reach > 0) & (last > first) & np.logical_and.reduceat(settled, first))
    ends = arcs.place[np.c_[first[side], last[side]]].astype(np.int64)
    at, towards, reach = np.append(*ends.T), np.append(*ends.T[::-1]), np.tile(facing.reach[side], 2)
    base, most = first[last - first == 1], np.zeros(arcs.place.max() + 1)
    np.maximum.at(most, at, reach)
    base = base[distances(arcs.xy.take(base, axis=0), arcs.xy.take(base + 1, axis=0), ground) <= most[arcs.place[base]]]
    if not len(base):
        return base
    order = at.argsort(kind="stable")
    row, run = runs_of(at[order], arcs.place[base])
    base, side = base[row], order[run]
    closes = np.isin(arcs.place[base + 1].astype(np.int64) << 32 | towards[side], at << 32 | towards)
    base, side = base[closes], side[closes]
    return np.unique(base[distances(arcs.xy[base], arcs.xy[base + 1], ground) <= reach[side]])


def _on_thin_shores(
    paths: Paths, network: Network, facing: Facing, near: np.ndarray, crossed: np.ndarray
) -> np.ndarray:
    """Slots on a shore that is `near` another throughout.

    A shore is a run of unshared border, which goes on through nodes until it closes, crosses or forks.
    """
    arcs = network.arcs
    ends_piece = arcs.last.copy()
    ends_piece[crossed] = True
    piece = ends_piece.cumsum(dtype=np.int32) - ends_piece
    end, inward = _loose_ends(arcs, facing)
    goes_on = np.bincount(arcs.place[end])[arcs.place[end]] == 2
    pairs, inward = end[goes_on].reshape(-1, 2), inward[goes_on].reshape(-1, 2)
    shore = np.arange(piece[-1] + 1, dtype=np.int64)
    _connect(piece[pairs].astype(np.int64), shore)
    shore = shore.take(piece)

    # Where two features meet in a sliver's tip or a fork, nothing faces them.
    meets, far = _meeting_places(paths, network).take(arcs.place), ~near
    pairs, inward = (ends[meets[pairs[:, 0]]] for ends in (pairs, inward))
    directions = arcs.xy.take(inward, axis=0) - arcs.xy.take(pairs, axis=0)
    tips = np.append(pairs[(directions[:, 0] * directions[:, 1]).sum(axis=1) > 0], end[~goes_on])
    far[tips[meets[tips]]] = False
    thin = np.zeros(piece[-1] + 1, bool)
    thin[shore[meets]] = thin[shore[crossed]] = thin[shore[crossed + 1]] = True
    thin[shore[far]] = False
    return thin.take(shore)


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
    thin = _on_thin_shores(paths, network, facing, near, crossed)
    closed = within & thin[facing.slot] & (thin[facing.edge] | thin[facing.edge + 1] | is_crossed[facing.edge])

    # The last stretch of a weave is open at its end, but no wider than the rest.
    mine, other = (owners_of(arcs.offsets, slots) for slots in (facing.slot, facing.edge))
    count = len(arcs.path)
    weaves = np.bincount(owners_of(arcs.offsets, crossed), minlength=count) >= _WEAVING
    noise = 2 * weaves * np.bincount(mine, closed * facing.gap, count) / np.maximum(np.bincount(mine, closed, count), 1)
    noise = np.minimum(np.minimum(noise[mine], noise[other]), _MOST_NOISE * reach)
    return hair | closed | (within & (facing.gap <= noise))
