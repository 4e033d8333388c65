"""Read a classified raster, and trace its patches along the edges of its pixels."""

from __future__ import annotations

import os
import warnings
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import shapely

from ..errors import MdlError, OptionError
from ..geometry.shapes import to_wkb
from ..geometry.wkb import Wkb
from . import classes

#: The column that holds each polygon's class.
VALUE = "value"


class Traced(NamedTuple):
    """A raster's polygons, still along the edges of its pixels."""

    wkb: Wkb
    values: np.ndarray
    #: The pixels of each class before any sieve.
    counts: dict[float, int]
    grid: classes.Grid
    crs: Any


def _rasterio() -> Any:
    try:
        import rasterio.features
    except ImportError as error:
        raise MdlError("rasters need rasterio, which the 'raster' extra installs") from error
    return rasterio


def _open(path: Any) -> Any:
    rasterio = _rasterio()
    with warnings.catch_warnings():
        # A picture without a place is traced in columns and rows, as an array is.
        warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
        return rasterio.open(path)


def _read(dataset: Any, band: int | None) -> np.ma.MaskedArray:
    if not dataset.count:
        names = [name.rpartition(":")[2] for name in dataset.subdatasets]
        example = f", as in {dataset.driver.upper()}:{dataset.name}:{names[0]}" if names else ""
        raise MdlError(f"{dataset.name} has the variables {', '.join(names) or 'none'}: name one{example}")
    classes.refuse_oversized(dataset.width, dataset.height)
    if band is None and sum(kind.name != "alpha" for kind in dataset.colorinterp) != 1:
        raise MdlError(f"the raster has {dataset.count} bands: say which band holds the classes")
    if band is not None and band not in dataset.indexes:
        raise OptionError(f"band must be from 1 to {dataset.count}, not {band!r}")
    return dataset.read(band or 1, masked=True)


def _place(dataset: Any) -> tuple[Any, Any]:
    """The transform and the CRS, from control points if the raster has only those."""
    (points, crs), advice = dataset.gcps, "warp it first, with gdalwarp"
    if not dataset.transform.is_identity or not (points or dataset.rpcs):
        return dataset.transform, dataset.crs
    if not points:
        raise MdlError(f"{dataset.name} is placed by a sensor model: {advice}")
    pixel, ground = (np.array(rows) for rows in zip(*(((p.col, p.row, 1), (p.x, p.y)) for p in points)))
    terms, _, rank, _ = np.linalg.lstsq(pixel, ground - ground[0], rcond=None)
    size = abs(np.linalg.det(terms[:2])) ** 0.5
    if rank < 3 or np.hypot(*(pixel @ terms + ground[0] - ground).T).max() >= size / 2:
        raise MdlError(
            f"{dataset.name} is placed by control points that fit no straight grid to half a pixel: {advice}"
        )
    # Twelve digits, so that points on a round grid give that grid.
    terms = np.where(abs(terms) < 1e-12 * size, 0.0, terms)
    terms[2] += ground[0]
    return _rasterio().Affine(*(float(f"{term:.12g}") for term in terms.T.ravel())), crs


def _pixels(raster: Any, band: int | None, transform: Any) -> tuple[np.ma.MaskedArray, Any, Any]:
    """The band, its transform and its CRS."""
    rasterio = _rasterio()
    if isinstance(raster, (str, os.PathLike)):
        try:
            with _open(raster) as dataset:
                return _pixels(dataset, band, transform)
        except rasterio.errors.RasterioIOError as error:
            raise MdlError(f"cannot read {raster}: {error.__cause__ or error}") from error
    if hasattr(raster, "read"):
        pixels, (transform, crs) = _read(raster, band), (transform, raster.crs) if transform else _place(raster)
        return pixels, transform, crs.to_wkt() if crs else None
    pixels = np.ma.asanyarray(raster)
    if pixels.ndim != 2 or not pixels.size:
        raise MdlError(f"the raster must be a path or a 2-D array with pixels, not of shape {pixels.shape}")
    classes.refuse_oversized(*pixels.shape[::-1])
    return pixels, transform or rasterio.Affine.identity(), None


def _polygons(shapes: list[Any]) -> np.ndarray:
    """rasterio's nested lists as Shapely polygons, in one call."""
    rings = list(chain.from_iterable(shapes))
    coordinates = np.fromiter(chain.from_iterable(chain.from_iterable(rings)), float).reshape(-1, 2)
    offsets = tuple(np.cumsum([0, *map(len, items)]) for items in (rings, shapes))
    return shapely.from_ragged_array(shapely.GeometryType.POLYGON, coordinates, offsets)


def trace(
    raster: Any,
    *,
    band: int | None = None,
    transform: Any = None,
    nodata: float | None = None,
    sieve: int | None = None,
    connectivity: int = 4,
) -> Traced:
    """Polygonize a raster. The arguments are those of `vectorize`."""
    if connectivity not in (4, 8):
        raise OptionError(f"connectivity must be 4 or 8, not {connectivity!r}")
    if sieve is not None and (not isinstance(sieve, (int, np.integer)) or isinstance(sieve, bool) or sieve < 0):
        raise OptionError(f"sieve must be a whole number of pixels, not {sieve!r}")
    rasterio = _rasterio()
    masked, transform, crs = _pixels(raster, band, transform)
    transform = rasterio.Affine(*tuple(transform)[:6])
    if transform.is_degenerate:
        raise OptionError("transform gives the pixels no area: its order is a, b, c, d, e, f, as in rasterio")
    if masked.dtype.kind not in "biuf":
        raise MdlError(f"the raster's classes must be numbers, not {masked.dtype}")
    pixels = masked.data.view(np.uint8) if masked.dtype == bool else masked.data
    valid = ~np.ma.getmaskarray(masked) & np.isfinite(pixels)
    if nodata is not None:
        valid &= pixels != nodata
    counts = classes.count_classes(pixels, valid)
    values, ranks = classes.ranked(pixels, counts)
    if sieve and min(sieve, ranks.size - 1) > 1:
        ranks = rasterio.features.sieve(ranks, int(min(sieve, ranks.size - 1)), mask=valid, connectivity=connectivity)
    shapes = list(rasterio.features.shapes(ranks, valid, connectivity, transform))
    polygons = _polygons([shape["coordinates"] for shape, _ in shapes]) if shapes else np.empty(0, object)
    if connectivity == 8:
        polygons = classes.unpinched(polygons)
    grid = classes.Grid.of(tuple(transform), ranks.shape)
    return Traced(to_wkb(polygons), values[np.array([rank for _, rank in shapes], int)], counts, grid, crs)
