"""Bring features into lon/lat, and onto the square map of Web Mercator."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import pyproj
import shapely

from ..errors import MdlError
from ..geometry.shapes import OLD_SHAPELY, from_wkb, made_valid, to_wkb
from ..geometry.wkb import Wkb
from .antimeridian import unstitched, wrapped

LON_LAT, MERCATOR = "EPSG:4326", "EPSG:3857"
_RADIUS = 6378137.0
WORLD, _LAST_LATITUDE = 2 * math.pi * _RADIUS, math.degrees(math.atan(math.sinh(math.pi)))


def in_lon_lat(geometries: np.ndarray, crs: Any) -> np.ndarray:
    """A regional layer across the antimeridian comes back whole, with longitudes beyond 180."""
    if crs.equals(LON_LAT, ignore_axis_order=True):
        return geometries
    move = pyproj.Transformer.from_crs(crs, LON_LAT, always_xy=True)

    def moved(xyz: np.ndarray) -> np.ndarray:
        lon, lat = move.transform(*xyz.T[:2])
        if not np.isfinite(lon + lat).all():
            raise MdlError(f"some coordinates lie outside the area of {crs.name}, so they have no place on a web map")
        across = len(lon) and np.ptp(lon % 360) < 180 < np.ptp(lon)
        return np.c_[lon % 360 if across else lon, lat, xyz[:, 2:]]

    return shapely.transform(geometries, moved, include_z=bool(shapely.has_z(geometries).any()))


def _with_valid_areas(geometries: np.ndarray) -> np.ndarray:
    """An invalid polygon cannot be cut into tiles."""
    broken, geometries = ~shapely.is_valid(geometries) & (shapely.get_dimensions(geometries) == 2), geometries.copy()
    geometries[broken] = made_valid(geometries[broken])
    return geometries


def in_mercator(wkb: Wkb, crs: Any, name: str) -> Wkb:
    geometries = shapely.force_2d(from_wkb(wkb, on_invalid="raise" if OLD_SHAPELY else "fix"))
    if crs is None or (crs.is_geographic and (abs(shapely.bounds(geometries)) > (540, 91, 540, 91)).any()):
        raise MdlError(f"tiles need to know where {name!r} lies, and it has no CRS that fits its coordinates")
    geometries = _with_valid_areas(from_wkb(unstitched(to_wkb(in_lon_lat(geometries, crs)))))
    beyond = (abs(shapely.bounds(geometries)) > (180 + 1e-9, _LAST_LATITUDE) * 2).any(axis=1)
    geometries[beyond] = [wrapped(geometry, _LAST_LATITUDE) for geometry in geometries[beyond]]

    def projected(degrees: np.ndarray) -> np.ndarray:
        lon, lat = np.radians(degrees).T
        return _RADIUS * np.c_[lon, np.arcsinh(np.tan(lat))].clip(-math.pi, math.pi)

    return to_wkb(_with_valid_areas(shapely.transform(geometries, projected)))
