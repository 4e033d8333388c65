"""Build the network: arcs that meet only at nodes, but for the crossings that are listed and the edges that are fixed.

A border's vertex that lies on another border's edge is put into it, and copies of a border are joined. A line never
gains a vertex: where something ends on its edge, that edge is fixed.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.arrays import owners_of, runs_of
from ..geometry.ground import Ground
from ..geometry.paths import SHELL, Paths
from ..runtime.workers import Workers
from .arcs import Arcs
from .contacts import GUEST, HOST, MET, PINNED, VERTEX, find_contacts
from .crossings import Crossings, list_crossings
from .facing import Facing, Since, find_facing, nothing_facing
from .fixing import on_cuts
from .joining import Joined, Round, Rules, join, trim
from .network import Network, with_guests
from .routes import Routes

#: Joining takes three rounds, and a few more where many borders meet.
_USUAL_ROUNDS, _MOST_ROUNDS = 3, 12
#: `snap` joins the nearest copies first, or a border could be drawn to one that lies behind its own.
#: Each stage is a share of the reach, and whether its rounds are late from the start.
_STAGES = (1 / 64, False), (1 / 8, False), (1 / 2, False), (1.0, False), (1.0, True)


class Noding(NamedTuple):
    network: Network
    #: Places that may not even be rounded, and the ends of the edges that may meet another.
    pinned: np.ndarray
    suspects: np.ndarray
    crossings: Crossings
    facing: Facing
    joined: Joined


def mark_ends(places: np.ndarray, arcs: Arcs, edges: np.ndarray) -> None:
    places[arcs.place[edges]] = True
    places[arcs.place[edges + ~arcs.last[edges]]] = True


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


def _on_lines(paths: Paths, routes: Routes) -> np.ndarray:
    """The places of lines and points."""
    places, lines = np.zeros(len(paths.xy), bool), paths.kind < SHELL
    if np.count_nonzero(lines):
        places[routes.place[lines.repeat(np.diff(routes.offsets))]] = True
    return places


def _uses_of(network: Network, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The route vertices that set out along one of these edges, and which."""
    (chosen, ends), (slot, step) = np.zeros((2, len(network.arcs.xy)), bool), network.uses
    chosen[edges] = ends[edges] = ends[edges + 1] = True
    vertex = np.flatnonzero(ends.take(slot)) if len(edges) else np.empty(0, np.int64)
    edge = slot[vertex] - (step[vertex] < 0)
    wanted = chosen[edge] & (step[vertex] != 0)
    return vertex[wanted], edge[wanted]


def _with_junctions(
    paths: Paths,
    routes: Routes,
    group: np.ndarray | None,
    pinned: np.ndarray,
    changed: np.ndarray | None,
    workers: Workers,
) -> tuple[Network, np.ndarray, np.ndarray]:
    """The network with its junctions put in, the pinned places, and the suspects.

    With `changed`, edges can only meet near those places.
    """
    network, suspects = Network.of(paths, routes, group, workers), np.zeros(len(paths.xy), bool)
    arcs = network.arcs
    marks, junctions = find_contacts(arcs, network.tree, workers, None if changed is None else changed.take(arcs.place))
    if np.count_nonzero(marks):
        pinned = pinned.copy()
        pinned[arcs.place[marks[:, PINNED]]] = True
        mark_ends(suspects, arcs, np.flatnonzero(marks[:, MET]))
    if not len(junctions):
        return network, pinned, suspects
    start, end, vertex = (
        arcs.place[slots] for slots in (junctions[:, HOST], junctions[:, HOST] + 1, junctions[:, VERTEX])
    )
    lined, masked = _on_lines(paths, routes), pinned[vertex] | (pinned[start] & pinned[end])
    fixed, pinned = masked | (lined[start] & lined[end]), pinned.copy()
    pinned[start[masked]] = pinned[end[masked]] = pinned[vertex[masked]] = True
    mark_ends(suspects, arcs, junctions[fixed][:, [HOST, GUEST]].ravel())
    suspects[vertex[suspects[start] & suspects[end]]] = True
    if not fixed.all():
        junctions = _in_order(junctions[~fixed], arcs)
        routes = with_guests(routes, network.uses, junctions[:, HOST], arcs.place[junctions[:, VERTEX]])
        network = Network.of(paths, routes, group, workers)
    return network, pinned, suspects


def _with_knots_fixed(paths: Paths, network: Network, crossings: Crossings) -> Crossings:
    """Where a polygon crosses itself, a sliding crossing would turn more of it inside out."""
    vertex, edge = _uses_of(network, crossings.defects)
    uses = np.sort(edge.astype(np.int64) << 32 | paths.feature[owners_of(network.routes.offsets, vertex)])
    row, use = runs_of(uses >> 32, crossings.pairs[:, 0])
    knots = row[np.isin(crossings.pairs[row, 1].astype(np.int64) << 32 | uses[use] & 0xFFFFFFFF, uses)]
    fixed = np.union1d(crossings.fixed, crossings.pairs[knots])
    return crossings._replace(pairs=np.delete(crossings.pairs, knots, axis=0), fixed=fixed)


def survey(
    paths: Paths,
    network: Network,
    suspects: np.ndarray,
    ground: Ground,
    snap: float | None,
    workers: Workers,
    since: Since | None = None,
) -> tuple[Crossings, Facing]:
    """Where the network's edges cross, and where its borders face one another."""
    crossings = list_crossings(network.arcs, network.tree, suspects, workers)
    if not np.count_nonzero(network.arcs.border):
        return crossings, nothing_facing()
    if len(crossings.defects):
        crossings = _with_knots_fixed(paths, network, crossings)
    return crossings, find_facing(paths, network, crossings, ground, snap, workers, since)


def _since(network: Network, facing: Facing, done: Round) -> Since:
    routes, (changed, faced) = done.routes, np.zeros((2, len(done.news)), bool)
    touched = np.zeros(len(routes.offsets) - 1, bool)
    touched[owners_of(routes.offsets, np.flatnonzero(done.news.take(routes.place)))] = True
    changed[routes.place[touched.repeat(np.diff(routes.offsets))]] = faced[network.arcs.place[facing.slot]] = True
    return Since(changed, faced)


def node(
    paths: Paths,
    routes: Routes,
    group: np.ndarray | None,
    pinned: np.ndarray,
    ground: Ground,
    snap: float | None,
    workers: Workers,
) -> Noding:
    """Node the routes, and join borders within `snap` on the ground, or as the data suggests if that is None."""
    joined, stages, rounds = Joined(), [(1.0, False)] if snap is None else list(_STAGES), 0
    changed = since = None
    while True:
        network, pinned, suspects = _with_junctions(paths, routes, group, pinned, changed, workers)
        crossings, facing = survey(paths, network, suspects, ground, snap, workers, since)
        if snap == 0 or not len(facing.reach):
            break
        all_pinned, done = pinned | _on_lines(paths, routes), None
        if ground.pole:
            all_pinned[network.arcs.place[on_cuts(network.arcs, ground)]] = True
        while stages and done is None:
            share, late = stages[0]
            near, rules = (
                facing._replace(reach=facing.reach * share),
                Rules(all_pinned, ground, snap is None, late or rounds >= _USUAL_ROUNDS),
            )
            if rounds < _MOST_ROUNDS:
                done = trim(paths, network, near, rules, workers) if late else None
                done = done or join(paths, network, near, crossings.defects, rules, workers)
            stages, rounds = (stages, rounds + 1) if done else (stages[1:], 0)
        if done is None:
            break
        routes, joined = (
            done.routes,
            Joined(joined.vertices + done.joined.vertices, max(joined.widest, done.joined.widest)),
        )
        changed, since = done.news | suspects, _since(network, facing, done)
    return Noding(network, pinned, suspects, crossings, facing, joined)


def crossing_routes(network: Network, crossings: Crossings) -> np.ndarray:
    """The routes with a border that crosses another."""
    return np.unique(owners_of(network.routes.offsets, _uses_of(network, crossings.defects)[0]))
