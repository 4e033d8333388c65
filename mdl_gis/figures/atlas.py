"""A run's lines before and after, packed for the report's map. `report.js` unpacks them."""

from __future__ import annotations

import base64
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..geometry.ground import scales
from .deviations import Spot
from .figures import Figures, Outlines

#: Beyond so many vertices, a line has all its own only around the listed spots.
MOST_VERTICES = 4_000_000
#: Coordinates are whole cells. The map's longer side has this many at most, and a mean deviation this many at least.
_MOST_CELLS, _CELLS_IN_DEVIATION = 2**30, 100


def _thinned(lines: Outlines, spots: Sequence[Spot]) -> Outlines:
    if len(lines.xy) <= MOST_VERTICES:
        return lines
    kept, sizes = np.zeros(len(lines.xy), bool), np.diff(lines.offsets)
    kept[:: len(kept) // MOST_VERTICES + 1] = kept[lines.offsets[:-1][sizes > 0]] = kept[lines.offsets[1:] - 1] = True
    for spot in spots:
        kept |= (abs(lines.xy - spot.before) < 3 * spot.reach).all(axis=1)
    return Outlines(np.append(0, kept.cumsum())[lines.offsets], lines.xy[kept])


class Atlas:
    """Cells are square on the ground in the middle of the map, and Y runs down."""

    def __init__(self, figures: Figures) -> None:
        self._figures, xy, summary = figures, figures.source.xy, figures.summary
        low, high = xy.min(axis=0), xy.max(axis=0)
        scale = scales(figures.problem.units.ground, (low + high)[1:] / 2)[0]
        side = ((high - low) * scale).max() or 1.0
        self._cell = max(min(summary.mean_deviation / _CELLS_IN_DEVIATION, side / 2**16), side / _MOST_CELLS)
        self._corner, self._scale = np.array([low[0], high[1]]), scale / self._cell * (1, -1)
        self._size = (high - low) * scale / self._cell

    def _cells(self, xy: np.ndarray) -> np.ndarray:
        return np.rint((xy - self._corner) * self._scale).astype("<i4")

    def _packed(self, lines: Outlines) -> str:
        """The number of lines, the size of each, and then the steps from each vertex to the next."""
        steps = np.diff(self._cells(lines.xy), axis=0, prepend=np.zeros((1, 2), "<i4"))
        numbers = np.concatenate([[len(lines.offsets) - 1], np.diff(lines.offsets), steps.ravel()]).astype("<i4")
        # Sorted by their place in a number, the bytes pack to half the size.
        return base64.b64encode(zlib.compress(numbers.view(np.uint8).reshape(-1, 4).T.tobytes(), 3)).decode()

    def data(self, spots: Sequence[Spot]) -> dict[str, Any]:
        return {
            "size": self._size.tolist(),
            "cell": float(self._cell),
            "before": self._packed(_thinned(self._figures.source, spots)),
            "after": self._packed(_thinned(self._figures.result, spots)),
            "spots": [
                [*self._cells(np.array([spot.before, spot.after])).ravel().tolist(), -spot.reach[1] * self._scale[1]]
                for spot in spots
            ],
        }
