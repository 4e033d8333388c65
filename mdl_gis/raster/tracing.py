"""From a raster as the function and the command get it to its classes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..errors import MdlError, OptionError
from .classes import Image
from .polygons import Traced, traced
from .reading import read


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
    """Read a raster and class its pixels, for the options `given`. The other arguments are those of `vectorize`."""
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
    return traced(image, given, sieve, connectivity == 8, threshold)
