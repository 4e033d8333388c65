"""Trace a raster through rasterio."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import shapely

from ..errors import MdlError, OptionError
from ..geometry.shapes import to_wkb
from ..geometry.wkb import Wkb
from . import classes
from .polygons import Image, Traced, traced
from .reading import rasterio_package, read

#: The column that holds each polygon's class.
VALUE = "value"


def _polygons(shapes: list[Any]) -> np.ndarray:
    """rasterio's nested lists as Shapely polygons, in one call."""
    rings = list(chain.from_iterable(shapes))
    coordinates = np.fromiter(chain.from_iterable(chain.from_iterable(rings)), float).reshape(-1, 2)
    offsets = tuple(np.cumsum([0, *map(len, items)]) for items in (rings, shapes))
    return shapely.from_ragged_array(shapely.GeometryType.POLYGON, coordinates, offsets)


def _polygonized(
    ranks: np.ndarray, valid: np.ndarray, transform: Sequence[float], eight: bool
) -> tuple[Wkb, np.ndarray]:
    rasterio = rasterio_package()
    shapes = list(rasterio.features.shapes(ranks, valid, 8 if eight else 4, rasterio.Affine(*transform[:6])))
    polygons = _polygons([shape["coordinates"] for shape, _ in shapes]) if shapes else np.empty(0, object)
    return to_wkb(classes.unpinched(polygons) if eight else polygons), np.array([rank for _, rank in shapes], int)


def trace(
    raster: Any,
    given: Mapping[str, Any],
    *,
    band: int | None = None,
    transform: Any = None,
    bounds: Sequence[float] | None = None,
    nodata: float | None = None,
    sieve: int | None = None,
    connectivity: int = 4,
    threshold: Any = None,
) -> Traced:
    """Polygonize a raster for the options `given`. The other arguments are those of `vectorize`."""
    if connectivity not in (4, 8):
        raise OptionError(f"connectivity must be 4 or 8, not {connectivity!r}")
    masked, transform, crs, legend = read(raster, band, transform, bounds)
    if masked.dtype.kind not in "biuf":
        raise MdlError(f"the raster's classes must be numbers, not {masked.dtype}")
    pixels = masked.data.view(np.uint8) if masked.dtype == bool else masked.data
    valid = ~np.ma.getmaskarray(masked) & np.isfinite(pixels)
    if nodata is not None:
        valid &= pixels != nodata
    given = {**given, "crs": crs if given.get("crs") is None else given["crs"]}
    image = Image(pixels, valid, tuple(transform)[:6], legend)
    return traced(image, given, _polygonized, sieve, connectivity == 8, threshold)
