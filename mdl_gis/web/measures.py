"""The few lengths of a layer from which its grid and its zooms are chosen."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ..geometry.ground import Units, edge_lengths, scales
from ..geometry.paths import POINT, flatten
from ..geometry.sizes import boxes_of
from ..geometry.wkb import Wkb
from ..options import Options
from ..runtime.workers import Workers
from ..values import PAPER_METRES, Distance

#: Unless the user names one, TopoJSON's cell is at most this share of a short segment, of the deviation that is
#: allowed, and of the smallest feature. That last rule takes two more digits at most.
_OF_SEGMENT, _OF_DEVIATION, _OF_FEATURE, _MOST_REFINED = 0.02, 0.05, 0.2, 100


class Measures(NamedTuple):
    """Lengths are on the ground."""

    units: Units
    vertices: int
    #: Of all edges, and the diagonal of each line's or polygon's box. Neither has a zero.
    edges: np.ndarray
    diagonals: np.ndarray

    @classmethod
    def of(cls, wkb: Wkb, crs: Any) -> Measures:
        paths = flatten(wkb, len(wkb), Workers(1)).paths
        units = Units.of(crs, paths.xy)
        if not np.count_nonzero(paths.kind != POINT):
            return cls(units, len(paths.xy), np.empty(0), np.empty(0))
        edges, first = edge_lengths(paths.xy, units.ground), np.flatnonzero(np.diff(paths.feature, prepend=-1))
        edges[paths.offsets[1:] - 1] = 0.0
        low, high = np.hsplit(boxes_of(paths.xy, paths.offsets[first]), 2)
        diagonals = np.hypot(*((high - low) * scales(units.ground, low[:, 1])).T)
        return cls(units, len(paths.xy), edges[edges > 0], diagonals[diagonals > 0])

    @property
    def short_edge(self) -> float:
        return float(np.quantile(self.edges[:: len(self.edges) // 100_000 + 1], 0.25))


def power_of_ten_below(size: float) -> float:
    return 10.0 ** math.floor(math.log10(size))


def fine_grid(wkb: Wkb, options: Options) -> Distance | None:
    """A grid that is too fine to show in the result of these options. Points alone need none."""
    found = Measures.of(wkb, options.crs)
    if not len(found.edges):
        return None
    share = 1.0 if options.keep is None else options.keep if options.keep <= 1 else options.keep / found.vertices
    size = _OF_SEGMENT * found.short_edge / min(share, 1.0)
    if options.map_scale is not None:
        size = max(size, _OF_DEVIATION * found.units.on_ground(Distance(options.map_scale * PAPER_METRES, True)))
    if options.bound is not None:
        allowed = _OF_DEVIATION * float(np.min(found.units.on_ground(options.bound)))
        size = allowed if options.tolerance is not None else min(size, allowed)
    size = min(size, max(_OF_FEATURE * found.diagonals.min(), size / _MOST_REFINED))
    return Distance(power_of_ten_below(size / found.units.per_unit), False) if size else None
