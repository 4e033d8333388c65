"""The one spatial index: short pieces of arcs in a packed tree of boxes.

Nodes lie in depth-first order, each with a link past its subtree, so a search needs no stack and can cover any
stretch of the leaves. Leaves are sorted by group, then by size, then along a Hilbert curve. A search for the
leaves before one's own thus meets each pair once, from the larger piece, and long edges never blur the boxes of
the dense ones.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..compiler import inlined, inner, kernel
from ..workers import Workers
from .arcs import Arcs

PIECE_EDGES = 8
#: How far a polygon's border may miss another's, as a share of the segment, and still be the same border.
HAIR = 0.000999
#: A few hundred units in the last place: more than any rounding in the tests of boxes and strips.
FUZZ = 2.0**-45
OBSTACLES = 0


class Tree(NamedTuple):
    box: np.ndarray
    #: For each node: the node after its subtree, and for a leaf its first and last slot and its arc, else -1.
    link: np.ndarray
    leaves: np.ndarray
    #: Each arc's group, and each group's first node. Group 0 holds the obstacles, which constrain all others.
    group: np.ndarray
    group_start: np.ndarray


SKIP, FIRST, LAST, ARC = range(4)


class Probe(NamedTuple):
    """A box, cut down to the strip where the cross product with the chord d from a lies between low and high."""

    x0: float
    y0: float
    x1: float
    y1: float
    ax: float
    ay: float
    dx: float
    dy: float
    low: float
    high: float


@inlined
def probe_of(xy: np.ndarray, first: int, last: int) -> Probe:
    ax, ay = xy[first, 0], xy[first, 1]
    dx, dy = xy[last, 0] - ax, xy[last, 1] - ay
    x0, y0, x1, y1, low, high = ax, ay, ax, ay, 0.0, 0.0
    for i in range(first + 1, last + 1):
        x, y = xy[i, 0], xy[i, 1]
        across = dx * (y - ay) - dy * (x - ax)
        x0, y0, x1, y1, low, high = min(x0, x), min(y0, y), max(x1, x), max(y1, y), min(low, across), max(high, across)
    return Probe(x0, y0, x1, y1, ax, ay, dx, dy, low, high)


@inlined
def widened(p: Probe, by: float) -> Probe:
    by += FUZZ * (abs(p.ax) + abs(p.ay) + p.x1 - p.x0 + p.y1 - p.y0)
    strip = by * (abs(p.dx) + abs(p.dy))
    return Probe(p.x0 - by, p.y0 - by, p.x1 + by, p.y1 + by, p.ax, p.ay, p.dx, p.dy, p.low - strip, p.high + strip)


@inlined
def next_leaf(tree: Tree, p: Probe, node: int, end: int, obstacles: int, resume: int) -> int:
    """The first leaf from `node` to `end` that the probe meets, or `end`. Nodes `obstacles` to `resume` are skipped."""
    box = tree.box
    while True:
        if obstacles <= node < resume:
            node = resume
        if node >= end:
            return end
        x0, y0, x1, y1 = box[node, 0], box[node, 1], box[node, 2], box[node, 3]
        if (x0 <= p.x1) & (x1 >= p.x0) & (y0 <= p.y1) & (y1 >= p.y0):
            a, b, c, d = p.dx * (y0 - p.ay), p.dx * (y1 - p.ay), p.dy * (x0 - p.ax), p.dy * (x1 - p.ax)
            if (max(a, b) - min(c, d) >= p.low) & (min(a, b) - max(c, d) <= p.high):
                if tree.link[node, FIRST] >= 0:
                    return node
                node += 1
                continue
        node = tree.link[node, SKIP]


@kernel
def _cut_pieces(offsets: np.ndarray, pieces: np.ndarray) -> int:
    count = 0
    for arc in range(len(offsets) - 1):
        last = offsets[arc + 1] - 1
        for first in range(offsets[arc], max(last, offsets[arc] + 1), PIECE_EDGES):
            pieces[count, 0], pieces[count, 1], pieces[count, 2] = first, min(first + PIECE_EDGES, last), arc
            count += 1
    return count


@kernel
def _box_pieces(
    xy: np.ndarray, moved: np.ndarray, pad: float, pieces: np.ndarray, boxes: np.ndarray, start: int, stop: int
) -> tuple[float, float, float, float, float]:
    """Fill `boxes`. Returns their extent, and the sum of their sizes' logarithms."""
    left, bottom, right, top, logs = math.inf, math.inf, -math.inf, -math.inf, 0.0
    for piece in range(start, stop):
        x0, y0, x1, y1 = math.inf, math.inf, -math.inf, -math.inf
        for i in range(pieces[piece, 0], pieces[piece, 1] + 1):
            x0, x1 = min(x0, min(xy[i, 0], moved[i, 0])), max(x1, max(xy[i, 0], moved[i, 0]))
            y0, y1 = min(y0, min(xy[i, 1], moved[i, 1])), max(y1, max(xy[i, 1], moved[i, 1]))
        size = x1 - x0 + y1 - y0
        by = pad + HAIR * size
        boxes[piece, 0], boxes[piece, 1], boxes[piece, 2], boxes[piece, 3] = x0 - by, y0 - by, x1 + by, y1 + by
        left, bottom, right, top = min(left, x0), min(bottom, y0), max(right, x1), max(top, y1)
        logs += math.log2(size) if size > 0.0 else 0.0
    return left, bottom, right, top, logs


def _hilbert_steps() -> np.ndarray:
    """For each of the curve's four orientations and four bits each of X and Y: eight bits, and the next orientation."""
    flip, swap, x, y = np.indices((2, 2, 16, 16)).reshape(4, -1)
    code = np.zeros(len(x), np.int64)
    for bit in (3, 2, 1, 0):
        right, up = np.where(swap, y, x) >> bit & 1 ^ flip, np.where(swap, x, y) >> bit & 1 ^ flip
        code = code << 2 | 3 * right ^ up
        flip, swap = flip ^ (right & (1 - up)), swap ^ (1 - up)
    return code << 2 | flip << 1 | swap


_HILBERT = _hilbert_steps()
_KEY_BITS = 28


@kernel
def _sort_keys(
    boxes: np.ndarray, steps: np.ndarray, frame: tuple[float, ...], keys: np.ndarray, start: int, stop: int
) -> None:
    left, bottom, cells, usual = frame
    for piece in range(start, stop):
        x0, y0, x1, y1 = boxes[piece, 0], boxes[piece, 1], boxes[piece, 2], boxes[piece, 3]
        x, y = max(int(((x0 + x1) / 2 - left) * cells), 0), max(int(((y0 + y1) / 2 - bottom) * cells), 0)
        key, size, state = 0, x1 - x0 + y1 - y0, 0
        while size > 16 * usual and key < 15:
            key, size = key + 1, size / 16
        for shift in range(_KEY_BITS - 4, -1, -4):
            step = steps[state << 8 | (x >> shift & 15) << 4 | y >> shift & 15]
            key, state = key << 8 | step >> 2, step & 3
        keys[piece] = key


@inner
def _close(tree: Tree, node: int, end: int) -> None:
    """Give an inner node its link, and the box around its children."""
    x0, y0, x1, y1, child, box = math.inf, math.inf, -math.inf, -math.inf, node + 1, tree.box
    while child < end:
        x0, y0, x1, y1 = min(x0, box[child, 0]), min(y0, box[child, 1]), max(x1, box[child, 2]), max(y1, box[child, 3])
        child = tree.link[child, SKIP]
    box[node, 0], box[node, 1], box[node, 2], box[node, 3] = x0, y0, x1, y1
    tree.link[node, SKIP], tree.link[node, FIRST] = end, -1


@kernel
def _pack(pieces: np.ndarray, boxes: np.ndarray, order: np.ndarray, levels: int, opened: np.ndarray, tree: Tree) -> int:
    """Lay out a tree of fan-out 4. Returns the number of nodes."""
    node, count = 0, len(order)
    for rank in range(count):
        depth = 0
        while depth < levels and rank & (4 << 2 * depth) - 1 == 0:
            depth += 1
        for level in range(depth - 1, -1, -1):
            opened[level] = node
            node += 1
        piece = order[rank]
        for column in range(4):
            tree.box[node, column] = boxes[piece, column]
            tree.link[node, column] = node + 1 if column == SKIP else pieces[piece, column - 1]
        tree.leaves[rank] = node
        node += 1
        for level in range(levels):
            if rank + 1 & (4 << 2 * level) - 1 and rank + 1 < count:
                break
            _close(tree, opened[level], node)
    return node


def index(
    arcs: Arcs, group: np.ndarray | None, workers: Workers, moved: np.ndarray | None = None, pad: float = 0.0
) -> Tree:
    """Index the arcs. `group` is per path. The boxes also cover `moved`, and `pad` around it."""
    pieces = np.empty((len(arcs.xy) // PIECE_EDGES + len(arcs.path), 3), np.int32)
    count = _cut_pieces(arcs.offsets, pieces)
    boxes, to = np.empty((count, 4)), arcs.xy if moved is None else moved
    extents = workers.run(_box_pieces, count, arcs.xy, to, pad, pieces, boxes, weight=4)
    order = np.arange(count) if count <= 64 else _spatial_order(boxes, extents, workers)
    groups = np.ones(len(arcs.path), np.int32) if group is None else group[arcs.path]
    if group is not None:
        order = order[groups[pieces[order, 2]].argsort(kind="stable")]
    levels = max((count - 1).bit_length() - 1, 0) // 2
    room = count + count // 3 + levels + 1
    tree = Tree(np.empty((room, 4)), np.empty((room, 4), np.int32), np.empty(count, np.int32), groups, np.zeros(3, int))
    nodes = _pack(pieces, boxes, order, levels, np.empty(levels, np.int64), tree)
    if group is None:
        tree.group_start[2] = nodes
        return tree
    first_rank = groups[pieces[order, 2]].searchsorted(np.arange(groups.max(initial=0) + 2))
    # A group starts just after the leaf before it, so that the inner nodes above its first leaf count as its own.
    return tree._replace(group_start=np.append(0, tree.leaves + 1).astype(np.int64)[first_rank])


def leaves_with(tree: Tree, slots: np.ndarray) -> np.ndarray:
    """The leaves that hold one of the flagged slots."""
    before, link = np.append(0, slots.cumsum()), tree.link.take(tree.leaves, axis=0)
    return tree.leaves[before[link[:, LAST] + 1] > before[link[:, FIRST]]]


def _spatial_order(boxes: np.ndarray, extents: list[tuple[float, ...]], workers: Workers) -> np.ndarray:
    left, bottom, right, top, logs = zip(*extents)
    span = max(max(right) - min(left), max(top) - min(bottom), 1e-290)
    frame = min(left), min(bottom), (2**_KEY_BITS - 2) / span, 2 ** (sum(logs) / len(boxes))
    keys = np.empty(len(boxes), np.int64)
    workers.run(_sort_keys, len(boxes), boxes, _HILBERT, frame, keys, weight=2)
    return keys.argsort()
