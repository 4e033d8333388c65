"""Every option, defined and validated once for the function, the accessor, the command and QGIS."""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple

import numpy as np

from .errors import OptionError
from .values import (
    NUMBER,
    Area,
    Classes,
    Distance,
    as_area,
    as_bound,
    as_classes,
    as_correlation,
    as_count,
    as_crs,
    as_distance,
    as_distance_or_zero,
    as_geometries,
    as_groups,
    as_mask,
    as_progress,
    as_scale,
    as_share_or_count,
    as_switch,
)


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

    crs: Any = _option(
        as_crs, "The coordinate reference system, if the input has none. Lon/lat is judged on the ground."
    )
    method: str = _choice("Search for the shortest description, or split as Pan and Förstner do.", "optimal", "split")
    correlation: float | str | None = _option(
        as_correlation, "For the split method: how alike neighbours' noise is, 0 to 1 or auto."
    )
    resolution: Distance | None = _option(
        as_distance_or_zero, "The source's pixel size, such as 30m. 0 keeps all steps."
    )
    keep: float | int | None = _option(as_share_or_count, "The vertices to keep: a share such as 10%, or a count.")
    tolerance: Distance | None = _option(
        as_bound, "Keep the fewest vertices within this distance, such as 5m, or a field's."
    )
    map_scale: float | None = _option(as_scale, "Drop what a map at this scale cannot show, such as 1:50k.")
    max_deviation: Distance | None = _option(as_bound, "Never move a line farther than this, such as 2m.")
    max_vertices: int | None = _option(as_count, "At most this many vertices for each feature.")
    snap: Distance | None = _option(as_distance_or_zero, "Join borders within this length. 0 joins nothing.")
    min_area: Area | None = _option(as_area, "Remove parts and holes under this area, such as 5ha or 9px.")
    min_width: Distance | None = _option(as_distance_or_zero, "Cut off inlets and spurs that are narrower than this.")
    classes: Classes | None = _option(as_classes, "To generalize: the field by which small patches merge.")
    keep_features: bool = _option(as_switch, "To generalize: each feature keeps its largest part.", True)
    model: str = _choice(
        "Draw straight lines, right angles, circles, curves, or whichever suits each shape.",
        "line",
        "square",
        "arc",
        "smooth",
        "auto",
    )
    fit: bool = _option(as_switch, "Move the vertices that stay to where the line fits best, keeping areas.", False)
    use_z: bool = _option(as_switch, "Also keep the vertices that the height profile needs.", False)
    use_m: bool = _option(as_switch, "Also keep the vertices that the measure profile needs.", False)
    precision: Distance | None = _option(as_distance, "Round to a grid of this size without breaking the topology.")
    topology: str = _choice(
        "What may not be crossed: the layer, the feature itself, or nothing.", "layer", "feature", "none"
    )
    by: np.ndarray | None = _option(
        as_groups, "A field or labels. Only features of one group keep clear of each other."
    )
    barriers: np.ndarray | None = _option(as_geometries, "Other features, such as towns. No line is moved across them.")
    mask: np.ndarray | None = _option(as_mask, "Work only inside these polygons, or on the features marked true.")
    fix_ring_starts: bool = _option(as_switch, "Keep each ring's first vertex.", True)
    fix_nodes: bool = _option(as_switch, "Keep junctions where they are. Otherwise they move with the fit.", True)
    fix_boundary: bool = _option(as_switch, "Leave the layer's outer boundary as it is.", False)
    threads: int | None = _option(as_count, "How many threads to use. All cores by default.")
    progress: Any = _option(as_progress, "True for a bar, or a callback given 0 to 1 that cancels with False.", False)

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
                elif name in ("by", "mask", "classes") or not re.match(rf"\s*({NUMBER}|nan$|inf$)", value):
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
