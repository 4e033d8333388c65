"""`mdl_gis.vectorize`: a classified raster to simplified polygons."""

from __future__ import annotations

from typing import Any

from ..geometry.shapes import from_wkb
from . import classes
from .tracing import VALUE, trace


def vectorize(
    raster: Any,
    *,
    band: int | None = None,
    transform: Any = None,
    nodata: float | None = None,
    sieve: int | None = None,
    connectivity: int = 4,
    **options: Any,
) -> Any:
    """Turn a classified raster into polygons that are simplified on its own grid.

    Parameters
    ----------
    raster
        A path, an open rasterio dataset, or a 2-D array, which may be masked.
    band
        Which band, from 1. Needed only if there are several.
    transform
        An array's affine transform, in rasterio's order. Without it, coordinates are columns and rows.
    nodata
        A value to leave out, besides NaN and what the raster itself masks.
    sieve
        Merge patches of fewer pixels than this into their largest neighbour.
    connectivity
        4, or 8 to make one feature of pixels that touch at a corner.
    **options
        As for `mdl_gis.simplify`, but `model` is "auto", and `fix_nodes` and `fix_ring_starts` are False unless given.

    Returns
    -------
    GeoDataFrame
        One row for each patch, with its class in `value`. `attrs["classes"]` has each class's area against its
        pixel count.

    Examples
    --------
    >>> import numpy as np
    >>> rows, columns = np.indices((40, 40))
    >>> vectorize(rows > columns / 2 + 10)["value"].tolist()
    [0, 1]
    """
    import geopandas

    traced = trace(raster, band=band, transform=transform, nodata=nodata, sieve=sieve, connectivity=connectivity)
    if options.get("crs") is None:
        options["crs"] = traced.crs
    columns = {VALUE: traced.values}
    outcome = classes.simplify_classes(traced.wkb, traced.grid, options, columns)
    frame = geopandas.GeoDataFrame(columns, geometry=from_wkb(outcome.wkb), crs=options["crs"])
    before, after = (classes.pixel_areas(wkb, traced.grid) for wkb in (traced.wkb, outcome.wkb))
    frame.attrs["classes"] = [row._asdict() for row in classes.class_areas(traced.counts, traced.values, before, after)]
    return frame
