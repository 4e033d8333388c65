"""Build the tree that `boxtree.py` searches."""

from __future__ import annotations

import math

import numpy as np

from ..geometry.arrays import owners_of
from ..runtime.compiler import kernel
from ..runtime.workers import Workers
from .arcs import Arcs
from .boxtree import ARC, CHILD, FAMILY, FIRST, FIRST_GROUP, FUZZ, LAST, PIECE_EDGES, Tree

_SHARED_SLOTS = 11
#: Up to this many leaves need no spatial order, and up to this many cannot pile up enough to matter.
_UNSORTED, _SMALL_TREE = 64, 1024
#: Boxes pile up if they cover the extent this many times. A node is a hub if this many arcs end there.
_PILED_UP, _HUB = 16, 64
#: Boxes of less than this part of the area that would pile up play no part in it.
_LARGE = 16
#: A piece is straight if its chord is this share of its box's diagonal, and strips help if this share of the area is.
_STRAIGHT, _MOSTLY = 0.85, 0.5
#: A box is wider than its piece by this share, which covers the clearance that moving vertices keep.
_MARGIN = 1e-5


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
    level, below = 0, FAMILY
    while level + 1 < len(box):
        families = max(-(-count // FAMILY), 1)
        above = level + families * FAMILY
        for padding in range(level + count, above):
            box[padding, 0], box[padding, 1], box[padding, 2], box[padding, 3] = (
                math.inf,
                math.inf,
                -math.inf,
                -math.inf,
            )
        for family in range(families):
            x0, y0, x1, y1, node = math.inf, math.inf, -math.inf, -math.inf, above + family
            for k in range(level + family * FAMILY, level + (family + 1) * FAMILY):
                x0, y0, x1, y1 = min(x0, box[k, 0]), min(y0, box[k, 1]), max(x1, box[k, 2]), max(y1, box[k, 3])
            box[node, 0], box[node, 1], box[node, 2], box[node, 3] = x0, y0, x1, y1
            link[node, FIRST], link[node, LAST] = family * below, min((family + 1) * below, tree.leaves) - 1
            link[node, CHILD] = level + family * FAMILY
        level, count, below = above, families, below * FAMILY


def _nodes(leaves: int) -> int:
    families = max(-(-leaves // FAMILY), 1)
    return families * FAMILY + (_nodes(families) if families > 1 else 1)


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


def _piled(tree: Tree, xy: np.ndarray) -> np.ndarray:
    """The leaves whose boxes pile up, if they do. Strips are of no use in a tangle, whose pieces zigzag."""
    box, link, (x0, y0, x1, y1) = tree.box[: tree.leaves], tree.link[: tree.leaves], tree.box[-1]
    room = (len(tree.group_start) - 1 - FIRST_GROUP) * (x1 - x0) * (y1 - y0)  # Groups may lie over one another.
    wide, high = box[:, 2] - box[:, 0], box[:, 3] - box[:, 1]
    if (total := (area := wide * high).sum()) <= _PILED_UP * room:
        return np.zeros(tree.leaves, bool)
    chord = np.hypot(*(xy[link[:, LAST]] - xy[link[:, FIRST]]).T)
    return (area > _PILED_UP * room / tree.leaves / _LARGE) & (
        area[chord >= _STRAIGHT * np.hypot(wide, high)].sum() >= _MOSTLY * total
    )


def _slots_in(pieces: np.ndarray, count: int, with_last: bool) -> np.ndarray:
    slots, chosen = pieces[:, FIRST, None] + np.arange(_SHARED_SLOTS + 1), np.zeros(count, bool)
    chosen[slots[slots < pieces[:, LAST, None] + with_last]] = True
    return chosen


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
    if tree.leaves < _SMALL_TREE or not (piled := _piled(tree, arcs.xy)).any():
        return tree
    pieces, at_hub = tree.link[: tree.leaves], _at_hubs(arcs)
    piled &= pieces[:, LAST] > pieces[:, FIRST]
    edges = _points(arcs, np.flatnonzero(_slots_in(pieces[piled], len(arcs.xy), False) & ~arcs.last))
    edges[:, LAST] += 1
    pieces = np.concatenate([pieces[~piled], edges])

    def hub_of(pieces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        slot = np.where(at_hub[pieces[:, FIRST]], pieces[:, FIRST], pieces[:, LAST])
        is_spoke = at_hub[slot] & (pieces[:, LAST] - pieces[:, FIRST] == 1)
        return np.where(is_spoke, slot, -1), np.where(is_spoke, arcs.place[slot], arcs.place.max() + 1)

    tree = _tree_of(pieces, arcs, groups, to, pad, workers, hub_of(pieces)[1])
    slot, place = hub_of(tree.link[: tree.leaves])
    first = np.maximum.accumulate(np.arange(tree.leaves) * (np.diff(place, prepend=-1) != 0))
    tree = tree._replace(strip=np.empty((len(tree.box), 4)), hub=np.column_stack([slot, first]).astype(np.int64))
    workers.run(_fit_strips, len(tree.box), arcs.xy, to, pad, tree)
    return tree


def for_vertices(tree: Tree, arcs: Arcs, workers: Workers) -> Tree:
    """A tree for finding vertices only. Where boxes pile up it has no single edges, and few of the slots at each hub.

    An arc between two hubs keeps both ends, so that any two arcs with the same ends still meet at one of them.
    """
    if not len(tree.strip):
        return tree
    spare, start, end = _at_hubs(arcs), arcs.offsets[:-1], arcs.offsets[1:] - 1
    hubs, between = np.flatnonzero(spare), spare[start] & spare[end]
    spare[start[between]] = spare[end[between]] = spare[hubs[np.unique(arcs.place[hubs], return_index=True)[1]]] = False
    pieces = tree.link[: tree.leaves]
    single = pieces[:, LAST] - pieces[:, FIRST] == 1
    points = _points(arcs, np.flatnonzero(_slots_in(pieces[single], len(arcs.xy), True) & ~spare))
    return _tree_of(np.concatenate([pieces[~single], points]), arcs, tree.group, arcs.xy, 0.0, workers)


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


def _spatial_order(boxes: np.ndarray, extents: list[tuple[float, ...]], workers: Workers) -> np.ndarray:
    left, bottom, right, top, logs = zip(*extents)
    span = max(max(right) - min(left), max(top) - min(bottom), 1e-290)
    frame = min(left), min(bottom), (2**_KEY_BITS - 2) / span, 2 ** (sum(logs) / len(boxes))
    keys = np.empty(len(boxes), np.int64)
    workers.run(_sort_keys, len(boxes), boxes, _HILBERT, frame, keys, weight=2)
    return keys.argsort()
