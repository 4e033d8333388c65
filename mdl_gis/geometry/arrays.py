"""Ragged arrays: runs of items, told apart by their offsets."""

from __future__ import annotations

import numpy as np

from ..runtime.compiler import inlined, kernel


@inlined
def arc_of(offsets: np.ndarray, slot: int, arc: int) -> int:
    """The arc of a slot, searched from `arc` on."""
    reach = 1
    while offsets[arc + 1] <= slot:
        if arc + reach < len(offsets) and offsets[arc + reach] <= slot:
            arc, reach = arc + reach, reach * 2
        else:
            reach = 1
    return arc


def owners(offsets: np.ndarray) -> np.ndarray:
    """For each item of a ragged array, the run that it belongs to."""
    return np.arange(len(offsets) - 1, dtype=np.int32).repeat(offsets[1:] - offsets[:-1])


def owners_of(offsets: np.ndarray, items: np.ndarray) -> np.ndarray:
    """`owners` for some items. Before the first run it is -1."""
    if 8 * np.size(items) < offsets[-1] or offsets[0]:
        return offsets.searchsorted(items, "right") - 1
    return np.append(owners(offsets), np.array([len(offsets) - 1, -1], np.int32)).take(items).astype(np.intp)


def gathered(offsets: np.ndarray, runs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The offsets and the items of some runs."""
    counts = np.diff(offsets)[runs]
    taken = np.append(0, counts.cumsum())
    items = (offsets[runs] - taken[:-1]).repeat(counts)
    items += np.arange(taken[-1])
    return taken, items


def runs_of(ordered: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every pair of a position in `keys` and a position in `ordered` that holds the same value."""
    low, high = ordered.searchsorted(keys), ordered.searchsorted(keys, "right")
    row = np.arange(len(keys)).repeat(high - low)
    return row, low[row] + np.arange(len(row)) - row.searchsorted(row)


@kernel
def _tally(items: np.ndarray, out: np.ndarray) -> None:
    for n in range(len(items)):
        out[items[n]] += 1


def tally(items: np.ndarray, count: int) -> np.ndarray:
    """`np.bincount` in 32 bits, without its wider copy of the items."""
    out = np.zeros(count, np.int32)
    _tally(items, out)
    return out


@inlined
def root_of(parent: np.ndarray, item: int) -> int:
    """In a forest of sets, which this flattens on the way."""
    while parent[item] != item:
        parent[item] = parent[parent[item]]
        item = parent[item]
    return item


@kernel
def _unite(parent: np.ndarray, pairs: np.ndarray) -> None:
    for n in range(len(pairs)):
        one, other = root_of(parent, pairs[n, 0]), root_of(parent, pairs[n, 1])
        parent[max(one, other)] = min(one, other)
    for item in range(len(parent)):  # A parent comes before its child, and so already points at their root.
        parent[item] = parent[parent[item]]


def components(count: int, pairs: np.ndarray) -> np.ndarray:
    """For each of so many items, the first of those that `pairs` connect it to."""
    parent = np.arange(count, dtype=np.int32)
    _unite(parent, np.ascontiguousarray(pairs, np.int32))
    return parent
