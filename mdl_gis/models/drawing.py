"""From the chords to the winning shapes: sample the strokes, hold the contest, place the junctions, and draw."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.arrays import owners, owners_of
from ..geometry.spans import Lines
from ..runtime.compiler import kernel
from ..runtime.workers import Workers
from ..topology.network import Network
from ..topology.solution import Solution
from .canvas import Canvas
from .code import estimate
from .contest import CHORDS, Winners, contest
from .junctions import SURE, junction_moves
from .links import Links, link
from .sampling import Given, sample
from .strokes import Users

#: Under an amount, a chord needs no more samples than this.
_SAMPLES_PER_CHORD = 16
#: Positions on the source that are closer than this, in slots, are one.
_SAME_POSITION = 1e-5


class Evidence(NamedTuple):
    """What the models have to go on."""

    network: Network
    lines: Lines
    pixels: np.ndarray
    #: For each path.
    is_ring: np.ndarray
    chords: Solution
    #: The chords' vertices that every shape has, and those among them that may not move.
    fixed: np.ndarray
    held: np.ndarray
    #: For each arc: the most vertices that it may have, and if the user chose an amount, its tolerance or 0.
    most: np.ndarray
    amount: np.ndarray | None


class Drawing(NamedTuple):
    #: The chords, with their nodes moved.
    chords: Solution
    #: The vertices that begin a chord which a model replaces, and one that a curve along pixel steps does.
    redrawn: np.ndarray
    finely: np.ndarray
    #: The models' vertices, as rows of X, Y and a position on the source, in its order.
    vertices: np.ndarray
    winners: Winners | None
    #: For each arc, how far its models may move it on the ground, or 0 if it has none.
    reach: np.ndarray

    def merged(self, fitted: Solution, fixed: np.ndarray) -> Solution:
        """The models' vertices, among the `fixed` ones and those of the `fitted` chords that no model replaces."""
        if self.winners is None:
            return fitted
        out = Solution.blank(fitted, len(fitted.xy) + len(self.vertices))
        return out.first(_merge(fitted, fixed | ~self.redrawn, self.vertices, out))


@kernel
def _merge(old: Solution, stays: np.ndarray, new: np.ndarray, out: Solution) -> int:
    """A new vertex at the position of another is left out."""
    count = j = 0
    for arc in range(len(old.offsets) - 1):
        for i in range(old.offsets[arc], old.offsets[arc + 1]):
            if not stays[i]:
                continue
            while j < len(new) and new[j, 2] - _SAME_POSITION <= old.slot[i]:
                position, j = new[j, 2], j + 1
                if old.slot[i] - position > _SAME_POSITION and (j == 1 or position - new[j - 2, 2] > _SAME_POSITION):
                    out.xy[count, 0], out.xy[count, 1] = new[j - 1, 0], new[j - 1, 1]
                    out.slot[count], out.along[count], count = int(position), position - int(position), count + 1
            out.xy[count, 0], out.xy[count, 1], out.slot[count] = old.xy[i, 0], old.xy[i, 1], old.slot[i]
            count += 1
        out.offsets[arc + 1] = count
    return count


def _users(e: Evidence, arc: np.ndarray, edges: np.ndarray) -> Users:
    """`arc` has one arc of each stroke, and `edges` says how many of each arc's edges belong to strokes."""
    arcs, (used, path) = e.network.arcs, e.network.arc_uses()
    last = arcs.path.copy()
    np.maximum.at(last, used, path)
    partial = np.bincount(path, (edges < np.diff(arcs.offsets) - 1)[used], len(e.is_ring)) > 0
    return Users(np.c_[arcs.path[arc], last[arc]], e.network.tree.group[arc], e.is_ring & ~partial)


def _room(e: Evidence, links: Links, arc: np.ndarray, vertices: np.ndarray) -> np.ndarray:
    """The most vertices for each stroke: its chords', and what they dropped as far as its arcs can spare that."""
    spare, kept = (e.most - np.diff(e.chords.offsets))[arc], vertices[:, 1] - vertices[:, 0]
    gained = np.where(np.isinf(spare), spare, np.minimum(spare, links.edges - kept))
    return np.add.reduceat(kept + gained, links.offsets[:-1]) - 1


def _flags_between(vertices: np.ndarray, count: int) -> np.ndarray:
    """Flag the first of each pair of vertices, and all before its second."""
    steps = np.zeros(count, np.int8)
    steps[vertices[:, 0]] += 1
    steps[vertices[:, 1]] -= 1
    return steps.cumsum() > 0


def draw(name: str, e: Evidence, workers: Workers) -> Drawing:
    arcs, chords, (kept, fixed, held) = e.network.arcs, e.chords, np.zeros((3, len(e.network.arcs.xy)), bool)
    kept[chords.slot], fixed[chords.slot], held[chords.slot] = True, e.fixed, e.held
    links = link(arcs, e.lines, fixed, held, np.isinf(e.most), workers)
    if not len(links.closed):
        nowhere = np.zeros(len(chords.xy), bool)
        return Drawing(chords, nowhere, nowhere, np.empty((0, 3)), None, np.zeros(len(arcs.path)))
    s = sample(
        Given(e.lines, e.pixels, kept, held, 0.0 if e.amount is None else 1 / _SAMPLES_PER_CHORD), links, workers
    )
    vertex_of, (one, other) = kept.cumsum() - 1, links.spans.T
    arc, vertices = owners_of(arcs.offsets, one), vertex_of[np.c_[np.minimum(one, other), np.maximum(one, other)]]

    def least(of_arcs: np.ndarray) -> np.ndarray:
        return np.minimum.reduceat(of_arcs[arc], links.offsets[:-1])

    users = _users(e, arc[links.offsets[:-1]], np.bincount(arc, links.edges, len(arcs.path)))
    room = _room(e, links, arc, vertices)
    bound = least(e.lines.bound) if len(e.lines.bound) else np.full(len(room), np.inf)
    noise = estimate(s, users.group, bound, None if e.amount is None else least(e.amount), workers)
    winners = contest(name, s, noise, users, room, workers)

    xy, ends, model = chords.xy.copy(), vertex_of[s.ends], winners.model
    loose, judged = ~held[s.ends] & ~(s.closed & (model != CHORDS))[:, None], np.zeros((len(room), 2, SURE + 1))
    for number, each in enumerate(winners.models):
        each.judge_ends(np.flatnonzero((model == number) & (loose[:, 0] | loose[:, 1])), judged)
    xy[ends[loose]] += junction_moves(s, noise, arcs.place[s.ends], loose, judged)

    canvas = Canvas.blank(s, xy[ends], room)
    for number, each in enumerate(winners.models[1:], 1):
        each.draw(np.flatnonzero(model == number), canvas)
    drawn = np.flatnonzero(model != CHORDS)
    rings = drawn[s.closed[drawn] & ~held[s.ends[drawn, 0]]]
    xy[ends[rings]] = canvas.last_drawn(s, rings)[:, None]

    stroke, reach = owners(links.offsets), np.zeros(len(arcs.path))
    np.maximum.at(reach, arc, np.where(model == CHORDS, 0.0, noise.bound)[stroke])
    redrawn, finely = (
        _flags_between(vertices[flags[stroke]], len(xy))
        for flags in (model != CHORDS, winners.curved & s.on_lattice & ~s.thinned)
    )
    new = canvas.drawn(s, drawn)
    return Drawing(chords._replace(xy=xy), redrawn, finely, new, winners if len(drawn) else None, reach)
