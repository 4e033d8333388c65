"""Ragged arrays: runs of items, told apart by their offsets."""

from __future__ import annotations

import numpy as np

from ..runtime.compiler import inlined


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
    """`owners` for a few items."""
    return offsets.searchsorted(items, "right") - 1


def runs_of(ordered: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every pair of a position in `keys` and a position in `ordered` that holds the same value."""
    low, high = ordered.searchsorted(keys), ordered.searchsorted(keys, "right")
    row = np.arange(len(keys)).repeat(high - low)
    return row, low[row] + np.arange(len(row)) - row.searchsorted(row)


@inlined
def root_of(parent: np.ndarray, item: int) -> int:
    """In a forest of sets, which this flattens on the way."""
    while parent[item] != item:
        parent[item] = parent[parent[item]]
        item = parent[item]
    return item
