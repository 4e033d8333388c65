"""The edge of the world, or of a raster: what lies on it stays on it, and nothing crosses it."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

#: A point within this share of the outline's length is on it. That is far less than a pixel of the largest raster.
_ON_FRAME = 1e-7


def _covers(outline: Any, xy: np.ndarray) -> np.ndarray:
    import shapely

    if outline.equals(outline.envelope):  # As nearly every raster's is.
        (west, south, east, north), (x, y) = outline.bounds, xy.T
        return (x >= west) & (x <= east) & (y >= south) & (y <= north)
    shapely.prepare(outline)
    return shapely.intersects_xy(outline, *xy.T)


class Frame(NamedTuple):
    #: A Shapely polygon.
    outline: Any

    def passes_through(self, xy: np.ndarray) -> np.ndarray:
        inside = self.outline.buffer(-_ON_FRAME * self.outline.length, join_style="mitre")
        return ~_covers(inside, xy)

    def is_left(self, xy: np.ndarray, to: np.ndarray, _: np.ndarray) -> np.ndarray:
        """A `Fence`: the vertices that would leave it, were they moved from `xy` to `to`."""
        return ((xy[:, 0] != to[:, 0]) | (xy[:, 1] != to[:, 1])) & ~_covers(self.outline, to)


def leaves_globe(pole: float, xy: np.ndarray, to: np.ndarray, _: np.ndarray) -> np.ndarray:
    """With its `pole`, a `Fence` for lon/lat: no vertex passes a pole or the antimeridian."""
    limits = 2 * pole, pole
    beyond = (abs(to) > limits) & (abs(xy) <= limits)
    return beyond[:, 0] | beyond[:, 1]
