"""Lengths on the ground: how long one unit of X and one of Y are at a place."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..errors import OptionError
from ..options import LENGTHS, Options
from ..runtime.compiler import inlined
from ..values import Distance

_ROWS = 3600
#: Global rasters overshoot the pole by a pixel. Beyond this, the coordinates are not lon/lat at all.
_PAST_POLE = 1.02
#: A plain length in lon/lat is absurd from this many degrees on, if it also passes this share of the layer's extent.
_ABSURD_DEGREES, _ABSURD_SHARE = 0.5, 0.25
#: Values that differ by less than this share are equal. A change of units moves them by far less, so it cannot break
#: a tie. For the same reason, limits are numbers that no drawn or pixel coordinate ties with, such as 0.2003.
TIE = 1e-6


class Ground(NamedTuple):
    """Metres per unit of longitude and latitude from pole to pole, or a single row of ones on a plane."""

    table: np.ndarray
    pole: float


PLANE = Ground(np.ones((1, 2)), 0.0)


@inlined
def scale_at(ground: Ground, y: float) -> tuple[float, float]:
    if ground.pole == 0.0:
        return 1.0, 1.0
    row = min(max((y / ground.pole + 1.0) * (_ROWS / 2), 0.0), _ROWS - 1e-6)
    below = int(row)
    share, table = row - below, ground.table
    return table[below, 0] + share * (table[below + 1, 0] - table[below, 0]), table[below, 1]


@inlined
def squared_distance(px: float, py: float, dx: float, dy: float) -> float:
    """From the point p to the segment that runs from the origin to d."""
    along, length = px * dx + py * dy, dx * dx + dy * dy
    if along <= 0.0:
        return px * px + py * py
    if along >= length:
        return (px - dx) * (px - dx) + (py - dy) * (py - dy)
    across = px * dy - py * dx
    return across * across / length


@functools.lru_cache(16)
def _ellipsoid(major: float, minor: float, radians_per_unit: float) -> Ground:
    latitude = np.linspace(-math.pi / 2, math.pi / 2, _ROWS + 1)
    squash = (minor / major) ** 2
    w = 1 - (1 - squash) * np.sin(latitude) ** 2
    radii = np.c_[np.maximum(np.cos(latitude), 1e-9) / w**0.5, squash / w**1.5] * major
    return Ground(radii * radians_per_unit, math.pi / 2 / radians_per_unit)


class Units(NamedTuple):
    """How a layer's lengths are measured and named."""

    ground: Ground
    name: str
    #: Metres in one unit of `ground`, or NaN where that is unknown.
    metres: float

    @classmethod
    def of(cls, crs: Any, xy: np.ndarray) -> Units:
        if crs is None or not crs.axis_info:
            return cls(PLANE, "units", math.nan)
        axis = crs.axis_info[0]
        if not crs.is_geographic:
            name = "m" if axis.unit_conversion_factor == 1 else "ft" if "foot" in axis.unit_name else axis.unit_name
            return cls(PLANE, name, axis.unit_conversion_factor)
        shape = crs.ellipsoid
        ground = _ellipsoid(shape.semi_major_metre, shape.semi_minor_metre, axis.unit_conversion_factor)
        # GeoJSON without a CRS is labelled lon/lat whatever it holds. World grids overhang the pole by half a cell.
        if len(xy) and max(xy[:, 1].max(), -xy[:, 1].min()) > ground.pole * _PAST_POLE:
            return cls(PLANE, "units", math.nan)
        return cls(ground, "m", 1.0)

    @property
    def per_unit(self) -> float:
        """The ground length of one unit of Y, at its longest."""
        return float(self.ground.table[0, 1])

    def on_ground(self, distance: Distance) -> Any:
        if not distance.metres:
            return distance.value * self.per_unit
        if math.isnan(self.metres):
            raise OptionError("a value with a unit needs a CRS that fits the coordinates: these are not lon/lat")
        return distance.value / self.metres

    def area_on_ground(self, square_metres: float) -> float:
        return float(self.on_ground(Distance(math.sqrt(square_metres), True)) ** 2)

    def square_metres(self, y: np.ndarray) -> np.ndarray:
        """Of one square unit of the coordinates at each Y, or NaN."""
        return scales(self.ground, y).prod(axis=1) * self.metres**2


def refuse_absurd_degrees(options: Options, units: Units, xy: np.ndarray) -> None:
    """`tolerance=10` on a city in lon/lat is a slip for metres. `xy` is the layer, or a sample of it."""
    for name in LENGTHS if units.ground.pole and len(xy) else ():
        length = getattr(options, name)
        if length is not None and not length.metres and (value := np.max(length.value)) >= _ABSURD_DEGREES:
            extent = np.ptp(xy, axis=0).max()
            if value > _ABSURD_SHARE * extent > 0:
                cause = f"{name} {value:g} is in degrees here, and the whole layer spans {extent:.3g}"
                raise OptionError(f'{cause}: for metres, give "{value:g}m"')


def in_pixels(pixel: Sequence[float], steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows of steps on the map, along a pixel's two sides. A matrix product would set BLAS's threads spinning."""
    (ux, uy, vx, vy), (x, y) = pixel, steps.T
    return (x * vy - y * vx) / (ux * vy - uy * vx), (y * ux - x * uy) / (ux * vy - uy * vx)


def scales(ground: Ground, y: np.ndarray) -> np.ndarray:
    """`scale_at` for many latitudes, as rows."""
    rows = np.linspace(-ground.pole, ground.pole, len(ground.table))
    return np.column_stack([np.interp(y, rows, column) for column in ground.table.T])


def distances(a: np.ndarray, b: np.ndarray, ground: Ground) -> np.ndarray:
    """Between rows of points that lie near each other."""
    return np.hypot(*((b - a) * scales(ground, (a[:, 1] + b[:, 1]) / 2)).T)


def edge_lengths(xy: np.ndarray, ground: Ground) -> np.ndarray:
    """From each vertex to the next, and 0 for the last."""
    steps = np.diff(xy, axis=0, append=xy[-1:])
    if ground.pole:
        steps *= scales(ground, xy[:, 1] + steps[:, 1] / 2)
    return np.sqrt(steps[:, 0] ** 2 + steps[:, 1] ** 2)
