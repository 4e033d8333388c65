"""Build the network that the rest works on: arcs that meet only at nodes, but for the edges that are held.

A vertex that lies on another's edge is put into that edge. So is a vertex of a polygon's border that runs a hair
beside another's, unless that would fold a feature onto itself or make a crossing. Edges that cross are held.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..compiler import kernel
from ..geometry.paths import Paths
from ..workers import Workers
from .arcs import Arcs, Uses, cut, edge_after, owners_of
from .boxtree import Tree, index, leaves_with
from .contacts import DEFECT, EXACT, GUEST, HELD, HOST, MEETS, VERTEX, Contacts, find_contacts
from .routes import Routes


class Network(NamedTuple):
    routes: Routes
    arcs: Arcs
    uses: Uses
    tree: Tree

    @classmethod
    def of(cls, paths: Paths, routes: Routes, group: np.ndarray | None, workers: Workers) -> Network:
        arcs, uses = cut(paths, routes, workers)
        return cls(routes, arcs, uses, index(arcs, group, workers))


class Noding(NamedTuple):
    network: Network
    #: Places that stay because their edge is held, and places that may not even be rounded.
    held: np.ndarray
    pinned: np.ndarray
    #: Routes with a border that crosses another.
    crossing: np.ndarray
    healed: int


@kernel
def _insert(routes: Routes, uses: Uses, first: np.ndarray, guests: np.ndarray, out: Routes) -> int:
    """Copy the routes with each edge's guests. With no room in `out`, only count."""
    count, room = 0, len(out.place) > 0
    for path in range(len(routes.offsets) - 1):
        for i in range(routes.offsets[path], routes.offsets[path + 1]):
            step, origin = uses.step[i], routes.origin[i]
            edge = edge_after(uses, i)
            low, extra = first[edge], first[edge + 1] - first[edge] if step else 0
            if room:
                out.place[count], out.origin[count] = routes.place[i], origin
                for k in range(extra):
                    out.place[count + 1 + k] = guests[low + k if step > 0 else low + extra - 1 - k]
                    out.origin[count + 1 + k] = ~origin
            count += 1 + extra
        out.offsets[path + 1] = count
    return count


def _with_junctions(network: Network, junctions: np.ndarray) -> Routes:
    """`junctions` are distinct, and in order along each edge."""
    routes, arcs = network.routes, network.arcs
    first = np.zeros(len(arcs.xy) + 1, np.int32)
    np.cumsum(np.bincount(junctions[:, HOST], minlength=len(arcs.xy)), out=first[1:])
    guests, out = arcs.place[junctions[:, VERTEX]], Routes(routes.offsets.copy(), *np.empty((2, 0), np.int32))
    count = _insert(routes, network.uses, first, guests, out)
    out = Routes(out.offsets, np.empty(count, np.int32), np.empty(count, np.int32))
    _insert(routes, network.uses, first, guests, out)
    return out


def _in_order(junctions: np.ndarray, arcs: Arcs) -> np.ndarray:
    """Each junction once, sorted by edge and then along it."""
    key = junctions[:, HOST].astype(np.int64) << 32 | arcs.place[junctions[:, VERTEX]]
    order = key.argsort()
    junctions = junctions.take(order[np.diff(key[order], prepend=-1) != 0], axis=0)
    host = junctions[:, HOST]
    twin = host[1:] == host[:-1]
    rows = np.flatnonzero(np.append(twin, False) | np.append(False, twin))
    start = arcs.xy[host[rows]]
    along = ((arcs.xy[junctions[rows, VERTEX]] - start) * (arcs.xy[host[rows] + 1] - start)).sum(axis=1)
    junctions[rows] = junctions[rows[np.lexsort((along, host[rows]))]]
    return junctions


def _folds(network: Network, paths: Paths, junctions: np.ndarray) -> np.ndarray:
    """Junctions whose vertex a feature would then have twice: a sliver, a narrow neck or a sharp corner."""
    places = network.arcs.place[junctions[:, VERTEX]]
    wanted = np.zeros(len(paths.xy), bool)
    wanted[places[junctions[:, EXACT] == 0]] = True
    rows = np.flatnonzero(wanted[places])
    noded = _with_junctions(network, junctions[rows])
    visits = np.flatnonzero(wanted[noded.place])
    feature = paths.feature[owners_of(noded.offsets, visits)].astype(np.int64)
    _, which, counts = np.unique(feature << 32 | noded.place[visits], return_inverse=True, return_counts=True)
    folded = np.zeros(len(paths.xy), bool)
    folded[noded.place[visits[(counts[which] > 1) & (noded.origin[visits] < 0)]]] = True
    return folded[places] & (junctions[:, EXACT] == 0)


def _hold(held: np.ndarray, arcs: Arcs, edges: np.ndarray) -> None:
    held[arcs.place[edges]] = True
    held[arcs.place[edges + ~arcs.last[edges]]] = True


def _crossing_routes(network: Network, contacts: Contacts) -> np.ndarray:
    vertex, edge = network.uses.edges()
    return np.unique(owners_of(network.routes.offsets, vertex[contacts.marks[edge, DEFECT]]))


def _spoilt(network: Network, contacts: Contacts, places: int) -> np.ndarray:
    """Places that were put into an edge which now crosses a border, or touches what it did not."""
    bad = contacts.marks[:, DEFECT].copy()
    bad[contacts.junctions[contacts.junctions[:, EXACT] == 1, HOST]] = True
    vertex, edge = network.uses.edges()
    ends = np.append(vertex[bad[edge]], vertex[bad[edge]] + 1)
    spoilt = np.zeros(places, bool)
    spoilt[network.routes.place[ends[network.routes.origin[ends] < 0]]] = True
    return spoilt


def node(
    paths: Paths, routes: Routes, group: np.ndarray | None, pinned: np.ndarray, thorough: bool, workers: Workers
) -> Noding:
    """Node the routes. A junction at a `pinned` place, or on an edge between two, is held instead of put in."""
    source = network = judged = Network.of(paths, routes, group, workers)
    arcs, held, healed = source.arcs, np.zeros(len(paths.xy), bool), 0
    contacts = find_contacts(arcs, source.tree, workers, thorough=thorough)
    junctions = contacts.junctions
    if not len(junctions) and not np.count_nonzero(contacts.marks):
        return Noding(source, held, pinned, np.empty(0, np.int64), 0)

    pinned, crossed = pinned.copy(), np.flatnonzero(contacts.marks[:, HELD])
    host, vertex = junctions[:, HOST], junctions[:, VERTEX]
    fixed = pinned[arcs.place[vertex]] | (pinned[arcs.place[host]] & pinned[arcs.place[host + 1]])
    _hold(pinned, arcs, host[fixed])
    _hold(held, arcs, junctions[fixed, GUEST])
    pinned[arcs.place[vertex[fixed]]] = pinned[arcs.place[contacts.marks[:, MEETS]]] = True
    junctions = _in_order(junctions[~fixed], arcs) if len(junctions) else junctions

    if not junctions[:, EXACT].all():
        junctions = junctions[~_folds(source, paths, junctions)]
    while len(junctions):
        network = Network.of(paths, _with_junctions(source, junctions), group, workers)
        hair, places = junctions[:, EXACT] == 0, arcs.place[junctions[:, VERTEX]]
        if not hair.any():
            break
        # Healing moves edges, which ends some crossings and could start others: look again where it matters.
        suspects = np.zeros(len(paths.xy), bool)
        suspects[places[hair]] = True
        _hold(suspects, arcs, np.append(crossed, junctions[hair, HOST]))
        again = find_contacts(
            network.arcs,
            network.tree,
            workers,
            thorough=thorough,
            leaves=leaves_with(network.tree, suspects[network.arcs.place]),
        )
        spoilt = hair & _spoilt(network, again, len(paths.xy))[places]
        if not spoilt.any():
            judged, contacts, healed = network, again, int(hair.sum())
            held[places[hair]] = True
            _hold(held, network.arcs, again.junctions[again.junctions[:, EXACT] == 1][:, [HOST, GUEST]].ravel())
            break
        junctions, network = junctions[~(hair & np.isin(junctions[:, HOST], junctions[spoilt, HOST]))], source

    _hold(held, judged.arcs, np.flatnonzero(contacts.marks[:, HELD]))
    if judged is source:
        held[arcs.place[junctions[contacts.marks[junctions[:, HOST], HELD], VERTEX]]] = True
    crossing = _crossing_routes(judged, contacts) if contacts.marks[:, DEFECT].any() else np.empty(0, np.int64)
    return Noding(network, held, pinned, crossing, healed)
