"""Paths as sequences of places. A place is a distinct XY in a group, named by the first vertex that stands there."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.ground import TIE
from ..geometry.paths import SHELL, Paths, byte_of, width_of
from ..runtime.compiler import inlined, inner, kernel
from ..runtime.workers import Workers
from .predicates import precedes

_AHEAD = 64


class Routes(NamedTuple):
    """One route for each path, without its repeated points, and with the junctions that it was given."""

    offsets: np.ndarray
    place: np.ndarray
    #: The source vertex, or `~i` for a vertex put into the edge that leaves source vertex `i`.
    origin: np.ndarray

    def only(self, vertices: np.ndarray) -> Routes:
        """With just the flagged vertices."""
        if vertices.all():
            return self
        stay = np.flatnonzero(vertices)
        return Routes(stay.searchsorted(self.offsets), self.place.take(stay), self.origin.take(stay))


def hash_table(entries: int) -> np.ndarray:
    """Zeros for open addressing, at most two thirds full."""
    return np.zeros(1 << (entries * 3 // 2).bit_length(), np.int32)


@inlined
def hash_of(a: int, b: int) -> int:
    """Mix two 64-bit numbers. Overflow does no harm: the bits that are used are the same with and without it."""
    mixed = ((a ^ a >> 32) * 0x2545F4914F6CDD1D + (b ^ b >> 32)) & 0x7FFFFFFFFFFFFFFF
    return ((mixed ^ mixed >> 31) * 0x5851F42D4C957F2D & 0x7FFFFFFFFFFFFFFF) >> 31


@kernel
def _hash(xy: np.ndarray, bits: np.ndarray, group: np.ndarray, codes: np.ndarray, start: int, stop: int) -> None:
    for i in range(start, stop):
        x, y = bits[i, 0] if xy[i, 0] != 0.0 else 0, bits[i, 1] if xy[i, 1] != 0.0 else 0  # -0 is 0.
        codes[i] = hash_of(x + group[i] * 0x9E3779B1 if len(group) else x, y) & 0x7FFFFFFF


@inlined
def _same_place(xy: np.ndarray, group: np.ndarray, a: int, b: int) -> bool:
    return xy[a, 0] == xy[b, 0] and xy[a, 1] == xy[b, 1] and (len(group) == 0 or group[a] == group[b])


@kernel
def _name_places(xy: np.ndarray, group: np.ndarray, table: np.ndarray, place: np.ndarray, start: int, stop: int) -> int:
    """Replace each vertex's hash code by its place. What it returns only keeps the early reads from being dropped.

    A cell holds one more than a place in its low bits, and in the rest the high bits of that one's code.
    """
    mask, read, seen = len(table) - 1, 0, 0
    for i in range(start, stop):
        # Reads that do not wait for one another bring the cells into the cache together.
        for ahead in range(i, min(i + _AHEAD, stop) if i % _AHEAD == 0 else i):
            read |= table[place[ahead] & mask]
        if 0 < seen < i - 1 and _same_place(xy, group, seen - 1, i):  # A shared border, from its other side.
            seen -= 1
            place[i] = place[seen]
            continue
        cell, tag = place[i] & mask, place[i] & ~mask
        while table[cell] and not (table[cell] & ~mask == tag and _same_place(xy, group, (table[cell] & mask) - 1, i)):
            cell = cell + 1 & mask
        if not table[cell]:
            table[cell] = tag | i + 1
        place[i] = seen = (table[cell] & mask) - 1
    return read


@inner
def _profile_changes(paths: Paths, path: int, first: int, last: int) -> bool:
    width = width_of(paths.dimensions[path])
    for at in range(byte_of(paths, path, first), byte_of(paths, path, last), width):
        for extra in range(16, width, 8):
            one, other = paths.doubles[at + extra], paths.doubles[at + width + extra]
            if one != other and (one == one or other == other):
                return True
    return False


@kernel
def _drop_repeats(paths: Paths, place: np.ndarray, pinned: np.ndarray, routes: Routes, start: int, stop: int) -> None:
    """Of a run at one place keep one vertex, or the first and last where Z or M change along it."""
    for path in range(start, stop):
        first, end, out = paths.offsets[path], paths.offsets[path + 1], routes.offsets[path]
        i = first
        while i < end and not pinned[path]:
            last = i
            while last + 1 < end and place[last + 1] == place[i]:
                last += 1
            if last > i and _profile_changes(paths, path, i, last):
                routes.place[out], routes.origin[out] = place[i], i
                out += 1
                i = last
            routes.place[out], routes.origin[out] = place[i], last if last + 1 == end else i
            out += 1
            i = last + 1
        if out - routes.offsets[path] < (4 if paths.kind[path] >= SHELL else 2):
            out = routes.offsets[path]  # Pinned, or too few would be left to make a line or ring.
            for i in range(first, end):
                routes.place[out], routes.origin[out] = place[i], i
                out += 1
        routes.offsets[path + 1] = out


def routes_of(paths: Paths, group: np.ndarray | None, pinned: np.ndarray, workers: Workers) -> Routes:
    """The route of each path. `group` and `pinned` are given per path."""
    count = len(paths.xy)
    groups = np.empty(0, np.int32) if group is None else group.repeat(np.diff(paths.offsets))
    place = np.empty(count, np.int32)
    workers.run(_hash, count, paths.xy, paths.xy.view(np.int64), groups, place)
    workers.run_in_order(_name_places, count, paths.xy, groups, hash_table(count), place)
    routes = Routes(np.zeros(len(paths.offsets), np.int64), np.empty(count, np.int32), np.empty(count, np.int32))
    workers.run_in_order(_drop_repeats, paths.offsets, paths, place, pinned, routes)
    count = routes.offsets[-1]
    return Routes(routes.offsets, routes.place[:count], routes.origin[:count])


@kernel
def _mark_nodes(
    routes: Routes, cyclic: np.ndarray, beside: np.ndarray, node: np.ndarray, start: int, stop: int
) -> None:
    place = routes.place
    for path in range(start, stop):
        first, last = routes.offsets[path], routes.offsets[path + 1] - 1
        loops = len(cyclic) > 0 and cyclic[path]
        if not loops:
            node[place[first]] = node[place[last]] = True
        for i in range(first if loops else first + 1, last):
            here, before, after = place[i], place[i - 1 if i > first else last - 1], place[i + 1]
            low, high = min(before, after), max(before, after)
            if beside[here, 1] == 0:
                beside[here, 0], beside[here, 1] = low, high
            node[here] |= (beside[here, 0] != low) | (beside[here, 1] != high) | (low == high)
            node[here] |= (before == here) | (after == here)


def find_nodes(routes: Routes, places: int, workers: Workers, cyclic: np.ndarray | None = None) -> np.ndarray:
    """Places where a route ends, rests or turns back, or where two routes part. `cyclic` routes have no ends."""
    node = np.zeros(places, bool)
    loops = np.empty(0, bool) if cyclic is None else cyclic
    workers.run_in_order(_mark_nodes, routes.offsets, routes, loops, np.zeros((places, 2), np.int32), node)
    return node


@inner
def _corner_of(xy: np.ndarray, place: np.ndarray, first: int, last: int) -> int:
    """The vertex farthest from the ring's least one: a likely corner, and the same for all who share the ring."""
    least = first
    for i in range(first, last):
        if precedes(xy[place[i], 0], xy[place[i], 1], xy[place[least], 0], xy[place[least], 1]):
            least = i
    reach = 0.0
    for i in range(first, last):
        reach = max(reach, (xy[place[i], 0] - xy[place[least], 0]) ** 2 + (xy[place[i], 1] - xy[place[least], 1]) ** 2)
    corner = least
    for i in range(first, last):
        x, y = xy[place[i], 0], xy[place[i], 1]
        far = (x - xy[place[least], 0]) ** 2 + (y - xy[place[least], 1]) ** 2 >= reach * (1 - TIE)
        if far and not precedes(x, y, xy[place[corner], 0], xy[place[corner], 1]):
            corner = i
    return corner


@kernel
def _rotate(
    xy: np.ndarray, routes: Routes, cyclic: np.ndarray, fixed_or_node: np.ndarray, out: Routes, start: int, stop: int
) -> None:
    for path in range(start, stop):
        first, last = routes.offsets[path], routes.offsets[path + 1] - 1
        begin = first
        while cyclic[path] and begin < last and not fixed_or_node[routes.place[begin]]:
            begin += 1
        if begin == first:
            continue
        if begin == last:
            begin = _corner_of(xy, routes.place, first, last)
        for i in range(last - first + 1):
            source = first + (begin - first + i) % (last - first)
            out.place[first + i], out.origin[first + i] = routes.place[source], routes.origin[source]


def free_ring_starts(routes: Routes, paths: Paths, fixed: np.ndarray, workers: Workers) -> Routes:
    """Start each ring at a vertex that stays anyway, or else at a corner."""
    first, last = routes.place[routes.offsets[:-1]], routes.place[routes.offsets[1:] - 1]
    cyclic = (paths.kind >= SHELL) & (first == last) & (np.diff(routes.offsets) > 3)
    fixed_or_node = find_nodes(routes, len(fixed), workers, cyclic) | fixed
    rotated = Routes(routes.offsets, routes.place.copy(), routes.origin.copy())
    workers.run(_rotate, routes.offsets, paths.xy, routes, cyclic, fixed_or_node, rotated)
    return rotated
