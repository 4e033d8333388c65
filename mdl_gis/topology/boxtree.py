"""The one spatial index: short pieces of arcs in a packed tree of boxes.

Leaves are sorted by group, then by size, then along a Hilbert curve, and a search can cover any stretch of them.
A search for the leaves before one's own thus meets each pair once, from the larger piece, and long edges never blur
the boxes of the dense ones.

Where long edges lie close together, their boxes pile up. Each edge is then a leaf of its own, and each node also has a
strip that holds its edges.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..geometry.arrays import owners_of
from ..runtime.compiler import AS_INDEX, inlined, inner, kernel
from ..runtime.workers import Workers
from .arcs import Arcs

PIECE_EDGES, _SHARED_SLOTS = 8, 11
#: A box is wider than its piece by this share, which covers the clearance that moving vertices keep.
_MARGIN = 1e-5
#: A few hundred units in the last place: more than any rounding in the tests of boxes and strips.
FUZZ = 2.0**-45
#: Groups. Obstacles constrain all others, and nothing else constrains a free line. Ordinary groups follow.
OBSTACLES, FREE_LINES, FIRST_GROUP = range(3)
#: Up to this many leaves need no spatial order, and up to this many cannot pile up enough to matter.
_UNSORTED, _SMALL_TREE = 64, 1024
#: Boxes pile up if they cover the extent this many times. A node is a hub if this many arcs end there.
_PILED_UP, _HUB = 16, 64


class Tree(NamedTuple):
    #: The leaves' boxes, then those of each level above. Every level is padded to whole families of eight.
    box: np.ndarray
    #: For a leaf: its first and last slot, and its first arc. Above: the first and last leaf, and the first child.
    link: np.ndarray
    leaves: int
    #: Each arc's group, and each group's first leaf.
    group: np.ndarray
    group_start: np.ndarray
    #: Only where boxes pile up. For each node: a unit vector, and the least and greatest cross product with it.
    strip: np.ndarray = np.empty((0, 4))
    #: Also only then. For each leaf with an end at a hub: that slot, and the first leaf of that hub. Else -1.
    hub: np.ndarray = np.empty((0, 2), np.int64)


FIRST, LAST, ARC = range(3)
_CHILD, _FAMILY = 2, 8
_DEEPEST, _MOST_GATHERED = 128, 96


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
def box_probe(x0: float, y0: float, x1: float, y1: float) -> Probe:
    return Probe(x0, y0, x1, y1, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)


def new_stack() -> np.ndarray:
    """Room for one search at a time, in a tree of any size, and after that for the leaves that `gather` finds."""
    return np.empty(_DEEPEST + _MOST_GATHERED, np.int64)


@inner
def _meets_strip(p: Probe, strip: np.ndarray, node: int) -> bool:
    """Seen across the node's strip, the probe is no wider than its box, nor than its own strip within that box."""
    ux, uy, low, high = strip[node, 0], strip[node, 1], strip[node, 2], strip[node, 3]
    if max(ux * p.y0, ux * p.y1) - min(uy * p.x0, uy * p.x1) < low:
        return False
    if min(ux * p.y0, ux * p.y1) - max(uy * p.x0, uy * p.x1) > high:
        return False
    squared = p.dx * p.dx + p.dy * p.dy
    if squared == 0.0:
        return True
    a, b, c, d = p.dx * (p.x0 - p.ax), p.dx * (p.x1 - p.ax), p.dy * (p.y0 - p.ay), p.dy * (p.y1 - p.ay)
    sine, cosine = (ux * p.dy - uy * p.dx) / squared, (ux * p.dx + uy * p.dy) / squared
    a, b, c, d = sine * (min(a, b) + min(c, d)), sine * (max(a, b) + max(c, d)), cosine * p.low, cosine * p.high
    start = ux * p.ay - uy * p.ax
    return start + max(a, b) + max(c, d) >= low and start + min(a, b) + min(c, d) <= high


@inlined
def next_leaf(tree: Tree, p: Probe, group: int, end: int, stack: np.ndarray, top: int) -> tuple[int, int]:
    """The next leaf that the probe meets, among the obstacles and the group's leaves before `end`, or -1.

    `top` is -1 to begin a search, and after that the second number that the last call returned.
    """
    box, link, end = tree.box, tree.link, 0 if group == FREE_LINES else end
    if top < 0:
        stack[0], top = len(box) - 1, 1
    while top > 0:
        top -= 1
        node = stack[top] & AS_INDEX
        leaf = node < tree.leaves
        low, high = (node, node) if leaf else (int(link[node, FIRST]), int(link[node, LAST]))
        a, b = p.dx * (box[node, 1] - p.ay), p.dx * (box[node, 3] - p.ay)
        c, d = p.dy * (box[node, 0] - p.ax), p.dy * (box[node, 2] - p.ax)
        wanted = (low < tree.group_start[1]) | ((high >= tree.group_start[group]) & (low < end))
        if wanted & (max(a, b) - min(c, d) >= p.low) & (min(a, b) - max(c, d) <= p.high):
            if len(tree.strip) and not _meets_strip(p, tree.strip, node):
                continue
            if leaf:
                return node, top
            for k in range(_FAMILY):  # No branch here: which children are hit cannot be predicted.
                child = (link[node, _CHILD] & AS_INDEX) + k
                stack[top & _DEEPEST - 1] = child
                top += (
                    (box[child, 0] <= p.x1)
                    & (box[child, 2] >= p.x0)
                    & (box[child, 1] <= p.y1)
                    & (box[child, 3] >= p.y0)
                )
    return -1, 0


@inner
def gather(tree: Tree, p: Probe, group: int, end: int, stack: np.ndarray) -> int:
    """Find the leaves in a box once, for several searches within it. Returns how many, or -1 if they are too many."""
    top = -1
    for count in range(_MOST_GATHERED):
        stack[_DEEPEST + count], top = next_leaf(tree, p, group, end, stack, top)
        if stack[_DEEPEST + count] < 0:
            return count
    return -1


@inlined
def parent_of(tree: Tree, leaf: int) -> int:
    return (tree.leaves + _FAMILY - 1) // _FAMILY * _FAMILY + leaf // _FAMILY


@inner
def gather_for(tree: Tree, parent: int, wide: float, high: float, end: int, stack: np.ndarray) -> int:
    """`gather` around all the leaves of one parent, unless they are in several groups."""
    box, link = tree.box, tree.link
    group = tree.group[link[link[parent, FIRST], ARC]]
    if group != tree.group[link[link[parent, LAST], ARC]]:
        return -1
    p = box_probe(box[parent, 0] - wide, box[parent, 1] - high, box[parent, 2] + wide, box[parent, 3] + high)
    return gather(tree, p, group, end, stack)


@inlined
def begin(tree: Tree, p: Probe, gathered: int, stack: np.ndarray) -> int:
    """The `top` with which a search begins among the leaves that were gathered."""
    top, box = min(gathered, 0), tree.box
    for k in range(gathered):
        leaf = stack[top & _DEEPEST - 1] = stack[_DEEPEST + k] & AS_INDEX
        top += (box[leaf, 0] <= p.x1) & (box[leaf, 2] >= p.x0) & (box[leaf, 1] <= p.y1) & (box[leaf, 3] >= p.y0)
    return top


@inlined
def holds(outer: Probe, p: Probe) -> bool:
    return (p.x0 >= outer.x0) & (p.y0 >= outer.y0) & (p.x1 <= outer.x1) & (p.y1 <= outer.y1)


@kernel
def _cut_pieces(arcs: Arcs, pieces: np.ndarray) -> int:
    """Long arcs are cut. Short ones that follow one another along a path share a piece, as land cover has millions."""
    count, shareable, place = 0, False, arcs.place
    for arc in range(len(arcs.path)):
        first, last = arcs.offsets[arc], arcs.offsets[arc + 1] - 1
        if shareable and first < last <= pieces[count - 1, FIRST] + _SHARED_SLOTS and last - first <= PIECE_EDGES:
            a, b = place[arcs.offsets[arc - 1]], place[first - 1]
            follows = (a == place[first]) | (a == place[last]) | (b == place[first]) | (b == place[last])
            if follows & (arcs.path[arc] == arcs.path[arc - 1]) & (arcs.border[arc] == arcs.border[arc - 1]):
                pieces[count - 1, LAST] = last
                continue
        for slot in range(first, max(last, first + 1), PIECE_EDGES):
            pieces[count, FIRST], pieces[count, LAST], pieces[count, ARC] = slot, min(slot + PIECE_EDGES, last), arc
            count += 1
        shareable = first < last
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
        by = pad + _MARGIN * size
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


@kernel
def _pack(pieces: np.ndarray, boxes: np.ndarray, order: np.ndarray, tree: Tree) -> None:
    box, link, count = tree.box, tree.link, len(order)
    for leaf in range(count):
        piece = order[leaf]
        box[leaf, 0], box[leaf, 1], box[leaf, 2], box[leaf, 3] = (
            boxes[piece, 0],
            boxes[piece, 1],
            boxes[piece, 2],
            boxes[piece, 3],
        )
        link[leaf, FIRST], link[leaf, LAST], link[leaf, ARC] = pieces[piece, 0], pieces[piece, 1], pieces[piece, 2]
    level, below = 0, _FAMILY
    while level + 1 < len(box):
        families = max(-(-count // _FAMILY), 1)
        above = level + families * _FAMILY
        for padding in range(level + count, above):
            box[padding, 0], box[padding, 1], box[padding, 2], box[padding, 3] = (
                math.inf,
                math.inf,
                -math.inf,
                -math.inf,
            )
        for family in range(families):
            x0, y0, x1, y1, node = math.inf, math.inf, -math.inf, -math.inf, above + family
            for k in range(level + family * _FAMILY, level + (family + 1) * _FAMILY):
                x0, y0, x1, y1 = min(x0, box[k, 0]), min(y0, box[k, 1]), max(x1, box[k, 2]), max(y1, box[k, 3])
            box[node, 0], box[node, 1], box[node, 2], box[node, 3] = x0, y0, x1, y1
            link[node, FIRST], link[node, LAST] = family * below, min((family + 1) * below, tree.leaves) - 1
            link[node, _CHILD] = level + family * _FAMILY
        level, count, below = above, families, below * _FAMILY


def _nodes(leaves: int) -> int:
    families = max(-(-leaves // _FAMILY), 1)
    return families * _FAMILY + (_nodes(families) if families > 1 else 1)


@kernel
def _fit_strips(xy: np.ndarray, moved: np.ndarray, pad: float, tree: Tree, start: int, stop: int) -> None:
    """Each runs along the node's middle edge."""
    link, box = tree.link, tree.box
    for node in range(start, stop):
        if box[node, 0] > box[node, 2]:  # Padding.
            continue
        first, last = (node, node) if node < tree.leaves else (int(link[node, FIRST]), int(link[node, LAST]))
        a, b = link[(first + last) // 2, FIRST], link[(first + last) // 2, LAST]
        length = max(math.hypot(xy[b, 0] - xy[a, 0], xy[b, 1] - xy[a, 1]), 1e-300)
        ux, uy, low, high = (xy[b, 0] - xy[a, 0]) / length, (xy[b, 1] - xy[a, 1]) / length, math.inf, -math.inf
        for leaf in range(first, last + 1):
            for i in range(link[leaf, FIRST], link[leaf, LAST] + 1):
                here, there = ux * xy[i, 1] - uy * xy[i, 0], ux * moved[i, 1] - uy * moved[i, 0]
                low, high = min(low, min(here, there)), max(high, max(here, there))
        size = box[node, 2] - box[node, 0] + box[node, 3] - box[node, 1]
        by = 1.5 * (pad + _MARGIN * size) + FUZZ * (abs(box[node, 0]) + abs(box[node, 1]))
        tree.strip[node, 0], tree.strip[node, 1], tree.strip[node, 2], tree.strip[node, 3] = ux, uy, low - by, high + by


def _piles_up(tree: Tree) -> bool:
    if tree.leaves < _SMALL_TREE:
        return False
    box, (x0, y0, x1, y1) = tree.box[: tree.leaves], tree.box[-1]
    groups = len(tree.group_start) - 1 - FIRST_GROUP  # They may lie over one another.
    return bool(((box[:, 2] - box[:, 0]) * (box[:, 3] - box[:, 1])).sum() > _PILED_UP * groups * (x1 - x0) * (y1 - y0))


def _at_hubs(arcs: Arcs) -> np.ndarray:
    """The slots at which very many arcs end."""
    ends = arcs.at_nodes()
    return ends & (np.bincount(arcs.place, ends) >= _HUB).take(arcs.place)


def index(
    arcs: Arcs, group: np.ndarray | None, workers: Workers, moved: np.ndarray | None = None, pad: float = 0.0
) -> Tree:
    """Index the arcs. `group` is per path. The boxes also cover `moved`, and `pad` around it."""
    pieces, to = (
        np.empty((len(arcs.xy) // PIECE_EDGES + len(arcs.path), 3), np.int32),
        arcs.xy if moved is None else moved,
    )
    pieces, groups = pieces[: _cut_pieces(arcs, pieces)], None if group is None else group[arcs.path]
    tree = _tree_of(pieces, arcs, groups, to, pad, workers)
    if not _piles_up(tree):
        return tree
    pieces, at_hub = _points(arcs, np.flatnonzero(~arcs.last | np.roll(arcs.last, 1))), _at_hubs(arcs)
    pieces[:, LAST] += ~arcs.last[pieces[:, FIRST]]

    def hub_of(pieces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        slot = np.where(at_hub[pieces[:, FIRST]], pieces[:, FIRST], pieces[:, LAST])
        return np.where(at_hub[slot], slot, -1), np.where(at_hub[slot], arcs.place[slot], arcs.place.max() + 1)

    tree = _tree_of(pieces, arcs, groups, to, pad, workers, hub_of(pieces)[1])
    slot, place = hub_of(tree.link[: tree.leaves])
    first = np.maximum.accumulate(np.arange(tree.leaves) * (np.diff(place, prepend=-1) != 0))
    tree = tree._replace(strip=np.empty((len(tree.box), 4)), hub=np.column_stack([slot, first]).astype(np.int64))
    workers.run(_fit_strips, len(tree.box), arcs.xy, to, pad, tree)
    return tree


def for_vertices(tree: Tree, arcs: Arcs, workers: Workers) -> Tree:
    """A tree for finding vertices only. Where boxes pile up it has no edges, and few of the slots at each hub.

    An arc between two hubs keeps both ends, so that any two arcs with the same ends still meet at one of them.
    """
    if not len(tree.strip):
        return tree
    spare, start, end = _at_hubs(arcs), arcs.offsets[:-1], arcs.offsets[1:] - 1
    hubs, between = np.flatnonzero(spare), spare[start] & spare[end]
    spare[start[between]] = spare[end[between]] = spare[hubs[np.unique(arcs.place[hubs], return_index=True)[1]]] = False
    return of_slots(tree, arcs, np.flatnonzero(~spare), workers)


def _points(arcs: Arcs, slots: np.ndarray) -> np.ndarray:
    return np.column_stack([slots, slots, owners_of(arcs.offsets, slots)]).astype(np.int32)


def of_slots(tree: Tree, arcs: Arcs, slots: np.ndarray, workers: Workers) -> Tree:
    """A tree of these vertices alone."""
    return _tree_of(_points(arcs, slots), arcs, tree.group, arcs.xy, 0.0, workers)


def _tree_of(
    pieces: np.ndarray,
    arcs: Arcs,
    groups: np.ndarray | None,
    to: np.ndarray,
    pad: float,
    workers: Workers,
    rank: np.ndarray | None = None,
) -> Tree:
    """Within a group, pieces go by their `rank` first."""
    count, pieces = len(pieces), np.ascontiguousarray(pieces)
    boxes = np.empty((count, 4))
    extents = workers.run(_box_pieces, count, arcs.xy, to, pad, pieces, boxes, weight=4)
    order = np.arange(count) if count <= _UNSORTED else _spatial_order(boxes, extents, workers)
    if rank is not None:
        order = order[rank[order].argsort(kind="stable")]
    if groups is None:
        groups, group_start = np.full(len(arcs.path), FIRST_GROUP, np.int32), np.array([0, 0, 0, count])
    else:
        order = order[groups[pieces[order, 2]].argsort(kind="stable")]
        group_start = groups[pieces[order, 2]].searchsorted(np.arange(groups.max(initial=FIRST_GROUP) + 2))
    nodes = _nodes(count)
    tree = Tree(np.empty((nodes, 4)), np.empty((nodes, 3), np.int32), count, groups, group_start)
    _pack(pieces, boxes, order, tree)
    return tree


def leaves_with(tree: Tree, slots: np.ndarray) -> np.ndarray:
    """The leaves that hold one of the flagged slots."""
    before, link = np.zeros(len(slots) + 1, np.int32), tree.link[: tree.leaves]
    slots.cumsum(out=before[1:])
    return (before.take(link[:, LAST] + 1) > before.take(link[:, FIRST])).nonzero()[0]


def _spatial_order(boxes: np.ndarray, extents: list[tuple[float, ...]], workers: Workers) -> np.ndarray:
    left, bottom, right, top, logs = zip(*extents)
    span = max(max(right) - min(left), max(top) - min(bottom), 1e-290)
    frame = min(left), min(bottom), (2**_KEY_BITS - 2) / span, 2 ** (sum(logs) / len(boxes))
    keys = np.empty(len(boxes), np.int64)
    workers.run(_sort_keys, len(boxes), boxes, _HILBERT, frame, keys, weight=2)
    return keys.argsort()
