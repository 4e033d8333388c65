"""From the command's words to the engine: files become geometries, names become columns, layers share a topology."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from ..errors import GeometryError, OptionError
from ..files import formats
from ..files.gdal.layers import keep_rows, translate
from ..files.layer import Layer, follow_points, is_curved
from ..files.reading import Selection, read_source
from ..files.target import Target
from ..geometry.wkb import Wkb, type_codes
from ..options import PER_FEATURE, SPECS, Options
from ..values import UNCLASSED
from .totals import Group, Totals

if TYPE_CHECKING:
    from ..engine.outcome import Outcome
    from ..engine.source import Hints


def same(first: Any, second: Any) -> bool:
    return first is second or (None not in (first, second) and first.equals(second, ignore_axis_order=True))


def _geometries(path: str, crs: Any) -> np.ndarray:
    """All geometries of a file, in `crs`."""
    from ..geometry.shapes import from_wkb

    found = [np.empty(0, object)]
    for layer in read_source(path, Selection()).layers:
        if layer.wkb is not None:
            arguments = ["-nlt", "CONVERT_TO_LINEAR"] if is_curved(type_codes(layer.wkb)).any() else []
            if crs and layer.crs and not same(crs, layer.crs):
                arguments += ["-t_srs", crs.to_wkt()]
            wkb = translate(layer, arguments).wkb if arguments else layer.wkb
            found.append(from_wkb(wkb or layer.wkb))
    return np.concatenate(found)


def with_files_read(given: Mapping[str, Any], crs: Any, columns: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """The options, with geometries in place of the files that barriers and mask name."""
    given = dict(given)
    if "barriers" in given:
        given["barriers"] = [_geometries(path, crs) for path in given["barriers"]]
    if "mask" in given and given["mask"] not in columns:
        if not os.path.exists(given["mask"]):
            raise OptionError(f"mask: there is no file or field {given['mask']!r}")
        given["mask"] = _geometries(given["mask"], crs)
    return given


def _flags(column: pa.ChunkedArray, name: str) -> pa.ChunkedArray:
    """A Shapefile holds a flag as a number, and a CSV as text. An empty one means no."""
    try:
        values = column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column
        return values.cast(pa.bool_()).fill_null(False)
    except pa.ArrowException as error:
        raise OptionError(f"mask: the field {name!r} must hold true or false, or 1 or 0: {error}") from error


def columns_of(layers: Sequence[Layer], given: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """The fields that options name, through all the layers."""
    columns = {}
    for option in PER_FEATURE:
        name = given.get(option)
        lacking = [layer.name for layer in layers if name not in layer.fields.column_names]
        if len(lacking) < len(layers):
            if lacking and option != "classes":
                raise OptionError(f"{option}: the layer {lacking[0]!r} has no field {name!r}")
            parts = [None if layer.name in lacking else layer.fields[name] for layer in layers]
            if option == "mask":
                parts = [_flags(part, str(name)) for part in parts]
            columns[str(name)] = np.concatenate(
                [
                    np.full(len(layer), UNCLASSED) if part is None else part.to_numpy()
                    for layer, part in zip(layers, parts)
                ]
            )
    return columns


def title_column(layer: Layer) -> pa.ChunkedArray | None:
    name = _title_among(layer.fields.column_names)
    return None if name is None else layer.fields[name]


def titles_of(features: Sequence[Any]) -> list[Any] | None:
    """Of GeoJSON's features."""
    name = _title_among(features[0].get("properties") or ()) if features else None
    return None if name is None else [(feature.get("properties") or {}).get(name) for feature in features]


def _title_among(fields: Iterable[str]) -> str | None:
    """The field that best tells a reader which feature this is."""
    return min((field for field in fields if re.search("name|label|title", field, re.I)), key=len, default=None)


class Simplifier:
    """Runs the engine with the command's options, and keeps the outcomes for the summary."""

    def __init__(self, given: Mapping[str, Any], target: Target) -> None:
        self.given, self.target = given, target
        self.totals = Totals()
        #: Whether features may merge or go.
        self.rows = False

    def track_defaults(self) -> dict[str, Any]:
        """GPS tracks cross by chance, so they are free, unless an option asks for a topology."""
        self.totals.tracks = True
        return {} if self.given.keys() & {"by", "snap"} else {"topology": "none"}

    def _precision(self, crs: Any) -> Any:
        """What the format will round to, so that the engine does it first, under the guard."""
        asked = self.given.get("precision")
        grid = formats.rounding(self.target.driver, self.target.layer_options, bool(crs and crs.is_geographic))
        if grid is None or asked is None:
            return asked or grid
        size, metres, _ = SPECS["precision"].parse("precision", asked)
        if metres or round(size / grid) < 1 or abs(size / grid - round(size / grid)) > 1e-6:
            raise OptionError(f"{self.target.driver} rounds to {grid:g} here, so precision must be a multiple of that")
        return asked

    def options_for(self, crs: Any, columns: Any, defaults: Mapping[str, Any] | None = None) -> dict[str, Any]:
        given = {"crs": crs, **(defaults or {}), **self.given, "precision": self._precision(crs)}
        return with_files_read(given, crs, columns)

    def run(
        self,
        parts: Mapping[str, Wkb],
        crs: Any,
        columns: Mapping[str, np.ndarray],
        defaults: Mapping[str, Any] | None = None,
        hints: Hints | None = None,
    ) -> Outcome:
        """Simplify named layers with one topology."""
        from ..engine.pipeline import simplify_wkb
        from ..engine.source import Hints

        names, wkb = list(parts), Wkb.concat(list(parts.values()))
        hints = (hints or Hints())._replace(layers=[len(part) for part in parts.values()])
        try:
            outcome = simplify_wkb(
                wkb, Options.parse(self.options_for(crs, columns, defaults), columns, self.rows), hints
            )
        except GeometryError as error:
            raise GeometryError(f"{' + '.join(names)}: {error}") from error
        self.record(names, list(hints.layers), outcome)
        return outcome

    def record(self, names: list[str], sizes: list[int], outcome: Outcome) -> None:
        from ..figures.figures import Figures

        self.totals.groups.append(Group(names, sizes, Figures(outcome)))

    def name_features(self, titles: Sequence[Any]) -> None:
        """Of the last run, with a column or None for each layer."""
        self.totals.groups[-1] = self.totals.groups[-1]._replace(titles=titles)

    def layers(
        self, layers: Sequence[Layer], defaults: Mapping[str, Any] | None = None, hints: Hints | None = None
    ) -> None:
        """Replace the layers' geometry, with one topology across those that share a CRS."""
        waiting = [layer for layer in layers if layer.wkb is not None and len(layer) and layer.takes_part]
        while waiting:
            crs = waiting[0].crs
            group = [layer for layer in waiting if same(layer.crs, crs)]
            waiting = [layer for layer in waiting if not same(layer.crs, crs)]
            parts = {layer.name: layer.wkb for layer in group if layer.wkb is not None}
            outcome = self.run(parts, crs, columns_of(group, self.given), defaults, hints)
            self.name_features([title_column(layer) for layer in group])
            for layer, (own, rows) in zip(group, outcome.by_layer([len(layer) for layer in group])):
                keep_rows(layer, rows)
                layer.wkb = outcome.wkb.rows(own.start, own.stop)
                follow_points(layer, np.flatnonzero(outcome.changed[own]), outcome.sources, own.start)
