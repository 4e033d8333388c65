"""Read a raster as people have it: a file, an array or an xarray object, of values or of colours."""

from __future__ import annotations

import os
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..errors import MdlError, OptionError
from . import classes
from .legend import Legend, labels_in

_RGB = ["red", "green", "blue"]


class Raster(NamedTuple):
    pixels: np.ma.MaskedArray
    transform: Any
    crs: Any
    #: None if each value is its own colour.
    legend: Legend | None = Legend({}, {})


def rasterio_package() -> Any:
    try:
        import rasterio.features
        import rasterio.shutil
    except ImportError as error:
        raise MdlError("rasters need rasterio, which the 'raster' extra installs") from error
    return rasterio


def _open(path: Any) -> Any:
    rasterio = rasterio_package()
    with warnings.catch_warnings():
        # A picture without a place is traced in columns and rows, as an array is.
        warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
        return rasterio.open(path)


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
    return rasterio_package().Affine(*(float(f"{term:.12g}") for term in terms.T.ravel())), crs


def _as_one_band(bands: np.ma.MaskedArray) -> np.ma.MaskedArray:
    """Red, green, blue and perhaps alpha as 0xRRGGBB. What is transparent, or masked in all three, is left out."""
    hidden = np.ma.getmaskarray(bands[:3]).all(axis=0) | (bands.data[3] == 0 if len(bands) > 3 else False)
    return np.ma.array(classes.packed(bands.data), mask=hidden)


def _legend(dataset: Any, band: int) -> Legend:
    """rasterio has no call for the names of classes, but a VRT of the dataset lists them."""
    rasterio, colours = rasterio_package(), {}
    if dataset.colorinterp[band - 1].name == "palette":
        colours = {value: "#" + bytes(colour[:3]).hex() for value, colour in dataset.colormap(band).items()}
    with rasterio.MemoryFile(ext=".vrt") as file:
        rasterio.shutil.copy(dataset, file.name, driver="VRT")
        return Legend(colours, labels_in(file.read(), band))


def _window(transform: Any, shape: Sequence[int], bounds: Sequence[float] | None) -> tuple[slice, slice]:
    """The rows and columns that reach into the bounds."""
    if bounds is None:
        return slice(0, shape[0]), slice(0, shape[1])
    if np.shape(bounds) != (4,) or not np.isfinite(np.array(bounds, float)).all():
        raise OptionError(f"bounds must be four numbers, the least X and Y and the greatest, not {bounds!r}")
    corners = (
        np.array([(x, y, 1) for x in bounds[::2] for y in bounds[1::2]], float)
        @ np.reshape(~transform, (3, 3))[1::-1].T
    ).round(6)
    low, high = np.floor(corners.min(axis=0)).clip(0, shape), np.ceil(corners.max(axis=0)).clip(0, shape)
    if (low >= high).any():
        raise MdlError(f"the box {', '.join(f'{side:g}' for side in bounds)} lies outside the raster")
    return slice(int(low[0]), int(high[0])), slice(int(low[1]), int(high[1]))


def _from(transform: Any, row: int, column: int) -> tuple[float, ...]:
    """The transform of the window that starts at this pixel."""
    ux, vx, x, uy, vy, y = transform[:6]
    return ux, vx, x + column * ux + row * vx, uy, vy, y + column * uy + row * vy


def _checked(transform: Any) -> Any:
    transform = rasterio_package().Affine(*tuple(transform)[:6])
    if transform.is_degenerate:
        raise OptionError("transform gives the pixels no area: its order is a, b, c, d, e, f, as in rasterio")
    return transform


def _from_dataset(dataset: Any, band: int | None, transform: Any, bounds: Sequence[float] | None) -> Raster:
    if not dataset.count:
        names = [name.rpartition(":")[2] for name in dataset.subdatasets]
        example = f", as in {dataset.driver.upper()}:{dataset.name}:{names[0]}" if names else ""
        raise MdlError(f"{dataset.name} has the variables {', '.join(names) or 'none'}: name one{example}")
    transform, crs = (transform, dataset.crs) if transform else _place(dataset)
    (rows, columns), crs = (
        _window(transform := _checked(transform), dataset.shape, bounds),
        crs.to_wkt() if crs else None,
    )
    classes.refuse_oversized(columns.stop - columns.start, rows.stop - rows.start)
    window, transform = (
        ((rows.start, rows.stop), (columns.start, columns.stop)),
        _from(transform, rows.start, columns.start),
    )
    kinds = [kind.name for kind in dataset.colorinterp if kind.name != "alpha"]
    if band is None and kinds == _RGB and dataset.dtypes[0] == "uint8":
        return Raster(_as_one_band(dataset.read(masked=True, window=window)), transform, crs, None)
    if band is None and len(kinds) != 1:
        raise MdlError(f"the raster has {dataset.count} bands: say which band holds the classes")
    if band is not None and band not in dataset.indexes:
        raise OptionError(f"band must be from 1 to {dataset.count}, not {band!r}")
    return Raster(dataset.read(band or 1, masked=True, window=window), transform, crs, _legend(dataset, band or 1))


def _from_xarray(data: Any, transform: Any) -> tuple[np.ma.MaskedArray, Any, Any]:
    """Its last two dimensions are Y and X, unless their names say otherwise. Coordinates are the pixels' centres."""
    across = [name for name in data.dims if str(name).lower() in ("x", "lon", "longitude")]
    down = [name for name in data.dims if str(name).lower() in ("y", "lat", "latitude")]
    data = data.transpose(..., *down, *across) if down and across else data
    axes = [np.asarray(data[name], float) for name in data.dims[-2:] if name in data.coords]
    if transform is None and len(axes) == 2:
        (y, dy), (x, dx) = ((axis[0], (axis[-1] - axis[0]) / max(len(axis) - 1, 1)) for axis in axes)
        if any(not step or np.ptp(np.diff(axis)) > abs(step) / 10 for axis, step in zip(axes, (dy, dx))):
            raise MdlError("the array's coordinates are not evenly spaced: give its transform")
        transform = dx, 0, x - dx / 2, 0, dy, y - dy / 2
    named = [coordinate.attrs.get("crs_wkt") for coordinate in data.coords.values()] + [data.attrs.get("crs")]
    named += ["EPSG:4326"] * (bool(across) and str(across[0]).lower() != "x")
    pixels, empty = np.asarray(data), data.attrs.get("_FillValue", data.attrs.get("nodata"))
    return np.ma.array(pixels, mask=empty is not None and pixels == empty), transform, next(filter(None, named), None)


def _from_array(array: Any, band: int | None, transform: Any, bounds: Sequence[float] | None) -> Raster:
    if hasattr(array, "data_vars"):
        if len(array.data_vars) != 1:
            raise MdlError(f"the dataset has the variables {', '.join(map(str, array.data_vars)) or 'none'}: take one")
        (array,) = array.data_vars.values()
    pixels, transform, crs = (
        _from_xarray(array, transform) if hasattr(array, "coords") else (np.ma.asanyarray(array), transform, None)
    )
    legend: Legend | None = Legend({}, {})
    if (
        pixels.ndim == 3
        and band is None
        and pixels.dtype == np.uint8
        and {pixels.shape[0], pixels.shape[2]} & {3, 4}
        and len(pixels) > 1
    ):
        pixels, legend = _as_one_band(pixels.transpose(2, 0, 1) if pixels.shape[2] in (3, 4) else pixels), None
    elif pixels.ndim == 3 and (band is not None or len(pixels) == 1):
        if band not in (None, *range(1, len(pixels) + 1)):
            raise OptionError(f"band must be from 1 to {len(pixels)}, not {band!r}")
        pixels = pixels[(band or 1) - 1]
    if pixels.ndim != 2 or not pixels.size:
        raise MdlError(
            f"the raster must be a path, or a 2-D array or one band or picture with pixels, not of shape {pixels.shape}"
        )
    rows, columns = _window(transform := _checked(transform or (1, 0, 0, 0, 1, 0)), pixels.shape, bounds)
    classes.refuse_oversized(*pixels[rows, columns].shape[::-1])
    return Raster(pixels[rows, columns], _from(transform, rows.start, columns.start), crs, legend)


def read(raster: Any, band: int | None, transform: Any, bounds: Sequence[float] | None) -> Raster:
    """Only the pixels that reach into the `bounds`, if there are any."""
    if isinstance(raster, (str, os.PathLike)):
        try:
            with _open(raster) as dataset:
                return _from_dataset(dataset, band, transform, bounds)
        except rasterio_package().errors.RasterioIOError as error:
            raise MdlError(f"cannot read {raster}: {error.__cause__ or error}") from error
    return (_from_dataset if hasattr(raster, "colorinterp") else _from_array)(raster, band, transform, bounds)
