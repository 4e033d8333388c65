"""Trace a continuous raster between its pixels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..errors import MdlError, OptionError

#: A level lies this share of the values' range below its threshold, so that a pixel just at it is inside.
_BELOW = 1e-6


def levels_of(threshold: Any) -> np.ndarray:
    """One number or several, perhaps as text with commas."""
    try:
        levels = np.unique(np.array(threshold.split(",") if isinstance(threshold, str) else threshold, float))
    except (TypeError, ValueError):
        levels = np.empty(0)
    if not len(levels) or not np.isfinite(levels).all() or isinstance(threshold, (bool, np.bool_)):
        raise OptionError(f"threshold must be a number, or several, not {threshold!r}")
    return levels


def _unpinched(polygons: np.ndarray) -> np.ndarray:
    """Between two pixels of nodata, a ring may touch itself. As a shell and a hole, or as two parts, it is valid."""
    import shapely

    pinched = ~shapely.is_valid(polygons)
    parts = shapely.get_parts(shapely.get_parts(shapely.make_valid(polygons[pinched])))
    return np.append(polygons[~pinched], parts[shapely.get_dimensions(parts) == 2])


def traced_bands(
    pixels: np.ndarray, valid: np.ndarray, transform: Sequence[float], levels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The polygons from each level to the next, and its number. The outer pixels reach to the raster's edge."""
    import shapely

    try:
        import contourpy
    except ImportError as error:
        raise MdlError("threshold needs contourpy, which the 'raster' extra installs") from error

    y, x = (np.r_[0, np.arange(size) + 0.5, size] for size in pixels.shape)
    surface = np.ma.array(np.pad(pixels.astype(float), 1, "edge"), mask=np.pad(~valid, 1, "edge"))
    tracer: Any = contourpy.contour_generator(x, y, surface, fill_type="ChunkCombinedOffsetOffset")
    limits = np.append(levels - _BELOW * ((np.ptp(surface.compressed()) if valid.any() else 0.0) or 1.0), np.inf)
    (ux, vx, x0, uy, vy, y0), bands = transform[:6], []
    for low, high in zip(limits, limits[1:]):
        (points,), (rings,), (polygons,) = tracer.filled(low, high)
        bands.append(np.empty(0, object))
        if points is not None:
            xy = np.c_[x0 + points[:, 0] * ux + points[:, 1] * vx, y0 + points[:, 0] * uy + points[:, 1] * vy]
            offsets = rings.astype(np.int64), polygons.astype(np.int64)
            bands[-1] = shapely.from_ragged_array(shapely.GeometryType.POLYGON, xy, offsets)
            bands[-1] = bands[-1] if valid.all() else _unpinched(bands[-1])
    return np.concatenate(bands), np.arange(len(levels)).repeat(list(map(len, bands)))
