"""The one spatial index: short pieces of arcs in a packed tree of boxes.

Leaves are sorted by group, then by size, then along a Hilbert curve, and a search can cover any stretch of them.
A search for the leaves before one's own thus meets each pair once, from the larger piece, and long edges never blur
the boxes of the dense ones.

Where long edges lie close together, their boxes pile up. Each is then a leaf of its own, and each node also has a
strip that holds its edges.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..runtime.compiler import AS_INDEX, inlined, inner, kernel

PIECE_EDGES = 8
#: A few hundred units in the last place: more than any rounding in the tests of boxes and strips.
FUZZ = 2.0**-45
#: Groups. Obstacles constrain all others, and nothing else constrains a free line. Ordinary groups follow.
OBSTACLES, FREE_LINES, FIRST_GROUP = range(3)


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
CHILD, FAMILY = 2, 8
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
            for k in range(FAMILY):  # No branch here: which children are hit cannot be predicted.
                child = (link[node, CHILD] & AS_INDEX) + k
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
    return (tree.leaves + FAMILY - 1) // FAMILY * FAMILY + leaf // FAMILY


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
def _mark_leaves(link: np.ndarray, slots: np.ndarray, out: np.ndarray) -> None:
    for leaf in range(len(out)):
        for slot in range(link[leaf, FIRST], link[leaf, LAST] + 1):
            out[leaf] |= slots[slot & AS_INDEX]


def leaves_with(tree: Tree, slots: np.ndarray) -> np.ndarray:
    """The leaves that hold one of the flagged slots."""
    found = np.zeros(tree.leaves, bool)
    _mark_leaves(tree.link, slots, found)
    return found.nonzero()[0]
