"""What users write for an option, such as "5m", "10%" or "1:50k", as a value."""

from __future__ import annotations

import functools
import math
import numbers
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .errors import OptionError

METRES_PER_UNIT = {"mm": 0.001, "cm": 0.01, "m": 1.0, "km": 1000.0, "ft": 0.3048, "yd": 0.9144, "mi": 1609.344}
SQUARE_METRES = {"ha": 1e4, "acre": 4046.8564224, **{f"{unit}2": size**2 for unit, size in METRES_PER_UNIT.items()}}
#: The thinnest line that a map prints. A smaller displacement cannot be seen.
PAPER_METRES = 0.0002
#: Of vector tiles, as in GDAL.
MOST_ZOOM = 22

NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"


class Distance(NamedTuple):
    """A length, or one for each feature: in metres, or else in the CRS's own units."""

    value: Any
    metres: bool
    #: Metres in the unit that it was written in.
    unit: float = 1.0


class Area(NamedTuple):
    value: float
    #: "m2", "px", or "" for the CRS's own units.
    unit: str


class Classes(NamedTuple):
    labels: list[Any]
    #: For each feature, its label's position, or -1 if its layer has no classes.
    number: np.ndarray


#: Stands for the class of a feature whose layer lacks the column.
UNCLASSED = object()


def positive(name: str, value: Any, *, zero: bool = False) -> float:
    try:
        number = math.nan if isinstance(value, (bool, np.bool_)) else float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not math.isfinite(number) or number < 0 or (number == 0 and not zero):
        raise OptionError(f"{name} must be a {'number of at least 0' if zero else 'number above 0'}, not {value!r}")
    return number


def as_distance(name: str, value: float | str, *, zero: bool = False) -> Distance:
    match = re.fullmatch(rf"\s*({NUMBER})\s*([^\W\d]+)\s*", value) if isinstance(value, str) else None
    if not match:
        return Distance(positive(name, value, zero=zero), False)
    unit = match[2].lower()
    if unit not in METRES_PER_UNIT:
        raise OptionError(f"{name} has the unknown unit {match[2]!r}: use one of {', '.join(METRES_PER_UNIT)}")
    return Distance(positive(name, match[1], zero=zero) * METRES_PER_UNIT[unit], True, METRES_PER_UNIT[unit])


def as_distance_or_zero(name: str, value: float | str) -> Distance:
    return as_distance(name, value, zero=True)


def as_bound(name: str, value: Any) -> Distance:
    if np.ndim(value) == 0:
        return as_distance_or_zero(name, value)
    values = np.asarray(value).ravel()
    if values.dtype.kind in "fiu":
        for row in np.flatnonzero(~(np.isfinite(values) & (values >= 0)))[:1]:
            raise OptionError(f"{name} of feature {row} must be a number of at least 0, not {values[row]}")
        return Distance(values.astype(float), False)
    texts, first, which = np.unique(values.astype(str), return_index=True, return_inverse=True)
    parsed = [as_distance(f"{name} of feature {row}", str(text), zero=True) for text, row in zip(texts, first)]
    if len({distance.metres for distance in parsed}) > 1:
        raise OptionError(f"{name} mixes plain numbers with values that have a unit")
    return Distance(np.array([distance.value for distance in parsed])[which], any(d.metres for d in parsed))


def as_area(name: str, value: float | str) -> Area | None:
    match = re.fullmatch(rf"\s*({NUMBER})\s*([^\W\d]+)(\^?2)?\s*", value) if isinstance(value, str) else None
    number, unit = (
        positive(name, match[1] if match else value, zero=True),
        match[2].lower() + "2" * bool(match[3]) if match else "",
    )
    unit = unit.replace("\N{SUPERSCRIPT TWO}", "2")
    if unit not in ("", "px", *SQUARE_METRES):
        raise OptionError(f"{name} has the unknown unit {unit!r}: use one of {', '.join(SQUARE_METRES)} and px")
    return (
        None
        if not number
        else Area(number * SQUARE_METRES[unit], "m2")
        if unit in SQUARE_METRES
        else Area(number, unit)
    )


def as_classes(name: str, value: Any) -> Classes:
    """A missing value is a class like any other."""
    number, labels = as_groups(name, value), np.asarray(value)
    found = labels[np.unique(number, return_index=True)[1]].tolist()
    return Classes(found, np.where(np.array([label is UNCLASSED for label in found], bool)[number], -1, number))


def as_share_or_count(name: str, value: float | str) -> float | int:
    """A share comes back as a float, and a count as an int."""
    percent = isinstance(value, str) and value.strip().endswith("%")
    number = positive(name, str(value).strip()[:-1]) / 100 if percent else positive(name, value)
    if number > 1 and (percent or not number.is_integer()):
        raise OptionError(f"{name} is a share of the vertices, such as 0.1 or '10%', or a whole count, not {value!r}")
    return int(number) if number > 1 else number


def as_scale(name: str, value: float | str) -> float:
    if not isinstance(value, str):
        denominator = positive(name, value)
    else:
        digits = re.sub(r"(?<=\d)[,\s_'](?=\d{3})", "", value)
        match = re.fullmatch(rf"\s*(?:1\s*[:/]\s*)?({NUMBER})\s*([kKmM]?)\s*", digits)
        # "1:50.000" is fifty thousand in much of Europe and fifty elsewhere.
        if not match or re.fullmatch(r"\d+\.\d{3}", match[1] + match[2]):
            raise OptionError(f"{name} must look like 50000 or '1:50k', not {value!r}")
        denominator = positive(name, match[1]) * {"": 1, "k": 1e3, "m": 1e6}[match[2].lower()]
    if denominator < 1:
        raise OptionError(f"{name} is the scale's denominator, such as 50000, not {value!r}")
    return denominator


def byte_count(name: str, value: Any) -> int:
    """A kB is 1,000 bytes, and a KiB is 1,024."""
    match = re.fullmatch(rf"\s*({NUMBER})\s*(?:([kmg])(i?)b?|b?)\s*", str(value), re.IGNORECASE)
    if (
        not match
        or not 1
        <= (count := float(match[1]) * (1024 if match[3] else 1000) ** " kmg".index((match[2] or " ").lower()))
        < 1e15
    ):
        raise OptionError(f"{name} must be a size such as 100kB or 1.5MB, not {value!r}")
    return round(count)


def zoom_range(name: str, value: Any) -> range:
    match = re.fullmatch(r"\s*(\d{1,9})\s*(?:-\s*(\d{1,9})\s*)?", str(value))
    if not match or not int(match[1]) <= int(match[2] or match[1]) <= MOST_ZOOM:
        raise OptionError(f"{name} must be a zoom from 0 to {MOST_ZOOM}, or a rising range such as 0-10, not {value!r}")
    return range(int(match[1]), int(match[2] or match[1]) + 1)


def as_correlation(name: str, value: float | str) -> float | str:
    if isinstance(value, str) and value == "auto":
        return value
    if (number := positive(name, value, zero=True)) > 1:
        raise OptionError(f"{name} must be between 0 and 1, or 'auto', not {value!r}")
    return number


def as_switch(name: str, value: bool) -> bool:
    if not isinstance(value, (bool, np.bool_)):
        raise OptionError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def as_count(name: str, value: int | str) -> int:
    whole = value.isdecimal() if isinstance(value, str) else isinstance(value, numbers.Integral)
    if not whole or isinstance(value, bool) or int(value) < 1:
        raise OptionError(f"{name} must be a whole number of at least 1, not {value!r}")
    return int(value)


def as_groups(name: str, value: Any) -> np.ndarray:
    if np.ndim(value) != 1:
        raise OptionError(f"{name} must be a column's name or one label for each feature, not {value!r}")
    labels = np.asarray(value)
    return np.unique(labels.astype(str) if labels.dtype == object else labels, return_inverse=True)[1]


def as_geometries(name: str, value: Any) -> np.ndarray:
    import shapely

    layers = value if isinstance(value, (list, tuple)) else [value]
    # A GeoDataFrame stands for its geometry column.
    parts = [np.asarray(getattr(layer, "geometry", layer), object).ravel() for layer in layers]
    found = np.concatenate(parts) if parts else np.empty(0, object)
    if not shapely.is_valid_input(found).all():
        raise OptionError(
            f"{name} must be geometries" + (", or True or False for each feature" if name == "mask" else "")
        )
    return found


def as_mask(name: str, value: Any) -> np.ndarray:
    """A missing flag means no, as it does in a query."""
    if getattr(value, "dtype", None) == np.dtype(bool):
        return np.ma.filled(value, False).ravel() if np.ma.isMA(value) else np.asarray(value).ravel()
    if isinstance(value, (list, tuple)) or (np.ndim(value) == 1 and not hasattr(value, "crs")):
        items = value.to_numpy(object, na_value=None) if hasattr(value, "to_numpy") else value
        known = [item for item in items if item is not None and not (isinstance(item, float) and math.isnan(item))]
        if len(items) and all(isinstance(item, (bool, np.bool_)) for item in known):
            return np.array([item is True or item is np.True_ for item in items])
    return as_geometries(name, value)


@functools.lru_cache(32)
def _named_crs(name: int | str) -> Any:
    """Looking a CRS up takes as long as simplifying a short line."""
    import pyproj

    return pyproj.CRS.from_user_input(name)


def as_crs(name: str, value: Any) -> Any:
    import pyproj

    try:
        return _named_crs(value) if isinstance(value, (int, str)) else pyproj.CRS.from_user_input(value)
    except pyproj.exceptions.CRSError as error:
        raise OptionError(f"{name} is not a coordinate reference system: {value!r}") from error


def as_progress(name: str, value: bool | Callable[[float], Any]) -> Any:
    return value if callable(value) else as_switch(name, value)
