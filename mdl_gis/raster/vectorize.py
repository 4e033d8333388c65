"""`mdl_gis.vectorize`: a classified raster to simplified polygons."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..geometry.shapes import from_wkb
from ..keywords import with_options
from ..options import OF_ROWS
from ..verbs import VECTORIZE
from .finishing import finished
from .tracing import trace


@with_options(OF_ROWS, VECTORIZE)
def vectorize(
    raster: Any,
    *,
    band: int | None = None,
    transform: Any = None,
    bounds: Sequence[float] | None = None,
    nodata: float | None = None,
    sieve: int | None = None,
    connectivity: int = 4,
    threshold: float | Sequence[float] | None = None,
    **options: Any,
) -> Any:
    """Turn a classified raster into polygons that are simplified on its own grid.

    Parameters
    ----------
    raster
        A path, an open rasterio dataset, an xarray object, or an array, which may be masked. In a picture, each colour
        is a class.
    band
        Which band, from 1. Needed only if there are several.
    transform
        An array's affine transform, in rasterio's order. Without it, coordinates are columns and rows.
    bounds
        Read only the pixels that reach into this box: the least X and Y, and the greatest.
    nodata
        A value to leave out, besides NaN and what the raster itself masks.
    sieve
        `min_area` in pixels.
    connectivity
        4, or 8 to make one feature of pixels that touch at a corner.
    threshold
        Trace a continuous raster between its pixels: where it reaches this value, or from each of several to the next.
    **options

    Returns
    -------
    GeoDataFrame
        One row for each patch, with its class in `value`, and `color` and `label` if the raster has them.
        `attrs["classes"]` has each class's area against its pixel count.

    Examples
    --------
    >>> import numpy as np
    >>> rows, columns = np.indices((40, 40))
    >>> vectorize(rows > columns / 2 + 10)["value"].tolist()
    [0, 1]
    """
    import geopandas

    traced = trace(
        raster,
        options,
        band=band,
        transform=transform,
        bounds=bounds,
        nodata=nodata,
        sieve=sieve,
        connectivity=connectivity,
        threshold=threshold,
    )
    result = finished(traced, traced.given, summarize=False)
    parts = [from_wkb(result.parts.pop()) for _ in range(len(result.parts))]
    geometry = geopandas.array.GeometryArray(np.concatenate(parts[::-1]), traced.given["crs"])
    frame = geopandas.GeoDataFrame(traced.columns(result.rank), geometry=geometry)
    frame.attrs["classes"] = [row._asdict() for row in result.classes]
    return frame
