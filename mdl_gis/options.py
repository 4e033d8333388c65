"""Every option, defined and validated once for the function, the accessor, the command and QGIS."""

from __future__ import annotations

import difflib
import functools
import math
import numbers
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple

import numpy as np

from .errors import OptionError

METRES_PER_UNIT = {"mm": 0.001, "cm": 0.01, "m": 1.0, "km": 1000.0, "ft": 0.3048, "yd": 0.9144, "mi": 1609.344}
SQUARE_METRES = {"ha": 1e4, "acre": 4046.8564224, **{f"{unit}2": size**2 for unit, size in METRES_PER_UNIT.items()}}
#: The thinnest line that a map prints. A smaller displacement cannot be seen.
PAPER_METRES = 0.0002
#: Of vector tiles, as in GDAL.
MOST_ZOOM = 22

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"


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


def _distance(name: str, value: float | str, *, zero: bool = False) -> Distance:
    match = re.fullmatch(rf"\s*({_NUMBER})\s*([^\W\d]+)\s*", value) if isinstance(value, str) else None
    if not match:
        return Distance(positive(name, value, zero=zero), False)
    unit = match[2].lower()
    if unit not in METRES_PER_UNIT:
        raise OptionError(f"{name} has the unknown unit {match[2]!r}: use one of {', '.join(METRES_PER_UNIT)}")
    return Distance(positive(name, match[1], zero=zero) * METRES_PER_UNIT[unit], True, METRES_PER_UNIT[unit])


def _distance_or_zero(name: str, value: float | str) -> Distance:
    return _distance(name, value, zero=True)


def _bound(name: str, value: Any) -> Distance:
    if np.ndim(value) == 0:
        return _distance_or_zero(name, value)
    values = np.asarray(value).ravel()
    if values.dtype.kind in "fiu":
        for row in np.flatnonzero(~(np.isfinite(values) & (values >= 0)))[:1]:
            raise OptionError(f"{name} of feature {row} must be a number of at least 0, not {values[row]}")
        return Distance(values.astype(float), False)
    texts, first, which = np.unique(values.astype(str), return_index=True, return_inverse=True)
    parsed = [_distance(f"{name} of feature {row}", str(text), zero=True) for text, row in zip(texts, first)]
    if len({distance.metres for distance in parsed}) > 1:
        raise OptionError(f"{name} mixes plain numbers with values that have a unit")
    return Distance(np.array([distance.value for distance in parsed])[which], any(d.metres for d in parsed))


def _area(name: str, value: float | str) -> Area | None:
    match = re.fullmatch(rf"\s*({_NUMBER})\s*([^\W\d]+)(\^?2)?\s*", value) if isinstance(value, str) else None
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


def _classes(name: str, value: Any) -> Classes:
    """A missing value is a class like any other."""
    number, labels = _groups(name, value), np.asarray(value)
    found = labels[np.unique(number, return_index=True)[1]].tolist()
    return Classes(found, np.where(np.array([label is UNCLASSED for label in found], bool)[number], -1, number))


def _share_or_count(name: str, value: float | str) -> float | int:
    """A share comes back as a float, and a count as an int."""
    percent = isinstance(value, str) and value.strip().endswith("%")
    number = positive(name, str(value).strip()[:-1]) / 100 if percent else positive(name, value)
    if number > 1 and (percent or not number.is_integer()):
        raise OptionError(f"{name} is a share of the vertices, such as 0.1 or '10%', or a whole count, not {value!r}")
    return int(number) if number > 1 else number


def _scale(name: str, value: float | str) -> float:
    if not isinstance(value, str):
        denominator = positive(name, value)
    else:
        digits = re.sub(r"(?<=\d)[,\s_'](?=\d{3})", "", value)
        match = re.fullmatch(rf"\s*(?:1\s*[:/]\s*)?({_NUMBER})\s*([kKmM]?)\s*", digits)
        # "1:50.000" is fifty thousand in much of Europe and fifty elsewhere.
        if not match or re.fullmatch(r"\d+\.\d{3}", match[1] + match[2]):
            raise OptionError(f"{name} must look like 50000 or '1:50k', not {value!r}")
        denominator = positive(name, match[1]) * {"": 1, "k": 1e3, "m": 1e6}[match[2].lower()]
    if denominator < 1:
        raise OptionError(f"{name} is the scale's denominator, such as 50000, not {value!r}")
    return denominator


def byte_count(name: str, value: Any) -> int:
    """A kB is 1,000 bytes, and a KiB is 1,024."""
    match = re.fullmatch(rf"\s*({_NUMBER})\s*(?:([kmg])(i?)b?|b?)\s*", str(value), re.IGNORECASE)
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


def _correlation(name: str, value: float | str) -> float | str:
    if isinstance(value, str) and value == "auto":
        return value
    if (number := positive(name, value, zero=True)) > 1:
        raise OptionError(f"{name} must be between 0 and 1, or 'auto', not {value!r}")
    return number


def _switch(name: str, value: bool) -> bool:
    if not isinstance(value, (bool, np.bool_)):
        raise OptionError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def _count(name: str, value: int | str) -> int:
    whole = value.isdecimal() if isinstance(value, str) else isinstance(value, numbers.Integral)
    if not whole or isinstance(value, bool) or int(value) < 1:
        raise OptionError(f"{name} must be a whole number of at least 1, not {value!r}")
    return int(value)


def _groups(name: str, value: Any) -> np.ndarray:
    if np.ndim(value) != 1:
        raise OptionError(f"{name} must be a column's name or one label for each feature, not {value!r}")
    labels = np.asarray(value)
    return np.unique(labels.astype(str) if labels.dtype == object else labels, return_inverse=True)[1]


def _geometries(name: str, value: Any) -> np.ndarray:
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


def _mask(name: str, value: Any) -> np.ndarray:
    """A missing flag means no, as it does in a query."""
    if getattr(value, "dtype", None) == np.dtype(bool):
        return np.ma.filled(value, False).ravel() if np.ma.isMA(value) else np.asarray(value).ravel()
    if isinstance(value, (list, tuple)) or (np.ndim(value) == 1 and not hasattr(value, "crs")):
        items = value.to_numpy(object, na_value=None) if hasattr(value, "to_numpy") else value
        known = [item for item in items if item is not None and not (isinstance(item, float) and math.isnan(item))]
        if len(items) and all(isinstance(item, (bool, np.bool_)) for item in known):
            return np.array([item is True or item is np.True_ for item in items])
    return _geometries(name, value)


@functools.lru_cache(32)
def _named_crs(name: int | str) -> Any:
    """Looking a CRS up takes as long as simplifying a short line."""
    import pyproj

    return pyproj.CRS.from_user_input(name)


def _crs(name: str, value: Any) -> Any:
    import pyproj

    try:
        return _named_crs(value) if isinstance(value, (int, str)) else pyproj.CRS.from_user_input(value)
    except pyproj.exceptions.CRSError as error:
        raise OptionError(f"{name} is not a coordinate reference system: {value!r}") from error


def _progress(name: str, value: bool | Callable[[float], Any]) -> Any:
    return value if callable(value) else _switch(name, value)


class Spec(NamedTuple):
    """One option, as the signatures, the command and the QGIS dialog need it."""

    name: str
    default: Any
    help: str
    parse: Callable[[str, Any], Any]
    choices: tuple[str, ...]

    @property
    def accepts(self) -> str:
        """The type that a user may give, as an annotation."""
        return f"Literal{list(self.choices)}" if self.choices else self.parse.__annotations__["value"]


def _option(parse: Callable[[str, Any], Any], text: str, default: Any = None, choices: tuple[str, ...] = ()) -> Any:
    return field(default=default, metadata={"help": text, "parse": parse, "choices": choices})


def _choice(text: str, *choices: str) -> Any:
    def parse(name: str, value: Any) -> str:
        if not isinstance(value, str) or value not in choices:
            raise OptionError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}")
        return value

    return _option(parse, text, choices[0], choices)


@dataclass(frozen=True, eq=False)
class Options:
    """Validated options. Make them with `Options.parse`."""

    crs: Any = _option(_crs, "The coordinate reference system, if the input has none. Lon/lat is judged on the ground.")
    method: str = _choice("Search for the shortest description, or split as Pan and Förstner do.", "optimal", "split")
    correlation: float | str | None = _option(
        _correlation, "For the split method: how alike neighbours' noise is, 0 to 1 or auto."
    )
    resolution: Distance | None = _option(_distance_or_zero, "The source's pixel size, such as 30m. 0 keeps all steps.")
    keep: float | int | None = _option(_share_or_count, "The vertices to keep: a share such as 10%, or a count.")
    tolerance: Distance | None = _option(
        _bound, "Keep the fewest vertices within this distance, such as 5m, or a field's."
    )
    map_scale: float | None = _option(_scale, "Drop what a map at this scale cannot show, such as 1:50k.")
    max_deviation: Distance | None = _option(_bound, "Never move a line farther than this, such as 2m.")
    max_vertices: int | None = _option(_count, "At most this many vertices for each feature.")
    snap: Distance | None = _option(_distance_or_zero, "Join borders within this length. 0 joins nothing.")
    min_area: Area | None = _option(_area, "Remove parts and holes under this area, such as 5ha or 9px.")
    min_width: Distance | None = _option(_distance_or_zero, "Cut off inlets and spurs that are narrower than this.")
    classes: Classes | None = _option(_classes, "To generalize: the field by which small patches merge.")
    keep_features: bool = _option(_switch, "To generalize: each feature keeps its largest part.", True)
    model: str = _choice(
        "Draw straight lines, right angles, circles, curves, or whichever suits each shape.",
        "line",
        "square",
        "arc",
        "smooth",
        "auto",
    )
    fit: bool = _option(_switch, "Move the vertices that stay to where the line fits best, keeping areas.", False)
    use_z: bool = _option(_switch, "Also keep the vertices that the height profile needs.", False)
    use_m: bool = _option(_switch, "Also keep the vertices that the measure profile needs.", False)
    precision: Distance | None = _option(_distance, "Round to a grid of this size without breaking the topology.")
    topology: str = _choice(
        "What may not be crossed: the layer, the feature itself, or nothing.", "layer", "feature", "none"
    )
    by: np.ndarray | None = _option(_groups, "A field or labels. Only features of one group keep clear of each other.")
    barriers: np.ndarray | None = _option(_geometries, "Other features, such as towns. No line is moved across them.")
    mask: np.ndarray | None = _option(_mask, "Work only inside these polygons, or on the features marked true.")
    fix_ring_starts: bool = _option(_switch, "Keep each ring's first vertex.", True)
    fix_nodes: bool = _option(_switch, "Keep junctions where they are. Otherwise they move with the fit.", True)
    fix_boundary: bool = _option(_switch, "Leave the layer's outer boundary as it is.", False)
    threads: int | None = _option(_count, "How many threads to use. All cores by default.")
    progress: Any = _option(_progress, "True for a bar, or a callback given 0 to 1 that cancels with False.", False)

    @classmethod
    def parse(cls, given: Mapping[str, Any], columns: Any = (), rows: bool = False) -> Options:
        """Validate what a user gave. None means the default.

        `columns` answers `name in columns` and `columns[name]`, as a dict or a frame does, for the options that
        may name a column. Only with `rows` may the options merge or drop features.
        """
        values = {}
        for name, value in given.items():
            if name not in SPECS:
                close = difflib.get_close_matches(name, SPECS, 1)
                raise OptionError(f"unknown option {name!r}" + (f": did you mean {close[0]!r}?" if close else ""))
            if name in PER_FEATURE and isinstance(value, str):
                if value in columns:
                    value = columns[value]
                elif name in ("by", "mask", "classes") or not re.match(rf"\s*({_NUMBER}|nan$|inf$)", value):
                    raise OptionError(f"{name}: there is no column {value!r}")
            if value is not None:
                values[name] = SPECS[name].parse(name, value)
        options = cls(**{"fit": values.get("model", "line") != "line", **values})
        options._refuse_conflicts()
        if not rows and (options.classes is not None or not options.keep_features):
            name = "keep_features=False" if options.classes is None else "classes"
            raise OptionError(f"{name} merges or drops features, and simplify keeps every row: use generalize")
        for name in values.keys() & {"barriers", "mask"}:
            for layer in given[name] if isinstance(given[name], (list, tuple)) else [given[name]]:
                same_crs(options.crs, getattr(layer, "crs", None), name)
        return options

    def _refuse_conflicts(self) -> None:
        amounts = [name for name in ("keep", "tolerance", "map_scale") if getattr(self, name) is not None]
        if len(amounts) > 1:
            raise OptionError(f"give at most one of keep, tolerance and map_scale, not {' and '.join(amounts)}")
        if self.max_deviation is not None and amounts and self.keep is None:
            raise OptionError(f"max_deviation caps the default or keep; {amounts[0]} already gives a distance")
        if self.method == "split" and amounts:
            raise OptionError(f"method 'split' chooses its own amount, so it cannot take {amounts[0]}")
        if self.model != "line" and self.method == "split":
            raise OptionError(f"method 'split' knows straight lines only, so it cannot take model {self.model!r}")
        if self.model != "line" and not self.fit:
            raise OptionError(f"model {self.model!r} moves vertices, so it cannot take fit=False")
        if self.correlation is not None and self.method != "split":
            raise OptionError("correlation needs method 'split'")
        if self.by is not None and self.topology != "layer":
            raise OptionError(f"by needs topology 'layer': with {self.topology!r} each feature already stands alone")
        if self.snap is not None and self.snap.value and self.topology != "layer":
            raise OptionError(f"snap needs topology 'layer': with {self.topology!r} each feature stands alone")
        if self.min_area is None and (self.classes is not None or not self.keep_features):
            raise OptionError(
                f"{'keep_features=False' if self.classes is None else 'classes'} needs min_area or map_scale"
            )
        for name in ("map_scale", *LENGTHS):
            value = getattr(self, name)
            if self.crs is None and value is not None and getattr(value, "metres", True):
                raise OptionError(f"{name} is a length on the ground, which needs a CRS, and the layer has none")
        if self.crs is None and self.min_area is not None and self.min_area.unit == "m2":
            raise OptionError("min_area is an area on the ground, which needs a CRS, and the layer has none")

    def for_rows(self, rows: np.ndarray) -> Options:
        """For some of the features. No length may have a value for each."""
        flags = self.mask is not None and self.mask.dtype == bool
        return replace(
            self,
            by=None if self.by is None else self.by[rows],
            mask=self.mask[rows] if self.mask is not None and flags else self.mask,
            classes=self.classes and self.classes._replace(number=self.classes.number[rows]),
        )

    @property
    def amount(self) -> bool:
        """Whether the user says how much to simplify, in place of the description length."""
        return self.keep is not None or self.tolerance is not None or self.map_scale is not None

    @property
    def counted(self) -> bool:
        """Whether a number of vertices is promised."""
        return self.keep is not None or self.max_vertices is not None

    @property
    def bound(self) -> Distance | None:
        """How far a line may move, whichever option said so."""
        return self.tolerance if self.tolerance is not None else self.max_deviation


def same_crs(first: Any, second: Any, what: str) -> Any:
    """The one CRS of two layers, of which either may have none."""
    if first is not None and second is not None and not first.equals(second, ignore_axis_order=True):
        raise OptionError(f"{what} is in {second.name}, not in {first.name}: reproject it first")
    return second if first is None else first


SPECS = {option.name: Spec(option.name, option.default, **option.metadata) for option in fields(Options)}
LENGTHS = ("resolution", "tolerance", "max_deviation", "precision", "snap", "min_width")
#: These merge or drop features.
OF_ROWS = ("classes", "keep_features")
#: Options that may hold one value for each feature, and so may name a column.
PER_FEATURE = ("tolerance", "max_deviation", "by", "mask", "classes")
