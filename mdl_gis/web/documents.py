"""Simplify features into one GeoJSON or TopoJSON document."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..engine.outcome import Outcome
from ..engine.pipeline import simplify_wkb
from ..engine.source import Hints
from ..geometry.mappings import collection_text, json_text, with_geometries
from ..geometry.point_values import with_points_followed
from ..geometry.wkb import Wkb
from ..options import Options
from ..runtime.collector import without_collector
from ..verbs import for_size
from . import topojson
from .antimeridian import unstitched
from .draft import Draft
from .measures import fine_grid
from .sizing import Chosen, within_size


class Document(NamedTuple):
    is_topology: bool
    #: Each layer's features, whose own geometry is of no account. GeoJSON holds only one layer.
    layers: Mapping[str, Sequence[Mapping[str, Any]]]
    wkb: Wkb
    #: Such as `crs`.
    members: Mapping[str, Any]

    @property
    def features(self) -> list[Mapping[str, Any]]:
        return [feature for features in self.layers.values() for feature in features]

    def _left(self, outcome: Outcome, rows: np.ndarray) -> list[Any]:
        features = self.features
        return with_points_followed([features[row] for row in rows.tolist()], outcome.changed, outcome.sources)

    def _topology(self, features: Sequence[Any], rows: np.ndarray, wkb: Wkb, cell: float) -> dict[str, Any]:
        with without_collector():
            members, geometries = topojson.encoded(wkb, cell)
        objects = list(map(topojson.as_object, features, geometries))
        ends = rows.searchsorted(np.cumsum([0, *map(len, self.layers.values())])).tolist()
        layers = {
            name: {"type": "GeometryCollection", "geometries": objects[start:stop]}
            for name, start, stop in zip(self.layers, ends, ends[1:])
        }
        return {"type": "Topology", **self.members, "objects": layers, **members}

    def _text(self, features: Sequence[Any], rows: np.ndarray, wkb: Wkb, cell: float) -> bytes:
        if self.is_topology:
            text = json_text(self._topology(features, rows, wkb, cell))
        else:
            present = np.diff(wkb.offsets) > 0
            shaped = with_geometries([{**each, "geometry": None} for each in features], wkb, present, measures=False)
            text = collection_text({"type": "FeatureCollection", **self.members}, shaped)
        return text.encode(errors="backslashreplace")

    def topology(self, outcome: Outcome) -> dict[str, Any]:
        return self._topology(self._left(outcome, outcome.rows), outcome.rows, outcome.wkb, outcome.solved.problem.cell)

    def text(self, outcome: Outcome, rows: np.ndarray) -> bytes:
        """The outcome's features have these `rows` here."""
        return self._text(self._left(outcome, rows), rows, outcome.wkb, outcome.solved.problem.cell)

    def bare_size(self) -> int:
        """With no geometry."""
        count = len(self.wkb)
        return len(self._text(self.features, np.arange(count), Wkb.from_list([None] * count), 0))

    def draft(self, options: Options, hints: Hints) -> Draft:
        hints = hints._replace(layers=[len(layer) for layer in self.layers.values()], spherical=self.is_topology)
        return Draft.of(unstitched(self.wkb) if options.crs and options.crs.is_geographic else self.wkb, options, hints)


class Written(NamedTuple):
    text: bytes
    outcome: Outcome
    chosen: Chosen | None


def simplified(document: Document, options: Options, hints: Hints) -> Outcome:
    wkb, _, _, hints = document.draft(options, hints)
    return simplify_wkb(wkb, replace(options, precision=options.precision or fine_grid(wkb, options)), hints)


def written(
    document: Document, given: Mapping[str, Any], columns: Any, rows: bool, hints: Hints, limit: int
) -> Written:
    """`rows` says whether features may merge or go. `limit` is the most bytes, or 0."""
    if not limit:
        outcome = simplified(document, Options.parse(given, columns, rows), hints)
        return Written(document.text(outcome, outcome.rows), outcome, None)
    options, removes = Options.parse(for_size(given), columns, rows), given.get("min_area") is None
    draft = document.draft(replace(options, min_area=None) if removes else options, hints)
    return Written(*within_size(draft, limit, document.bare_size(), document.text, document.is_topology, removes))


def naming(crs: Any) -> dict[str, Any]:
    """The `crs` member, which lon/lat needs not and a CRS without a code cannot have."""
    if not crs or crs.to_2d().equals("EPSG:4326", ignore_axis_order=True) or not (code := crs.to_authority()):
        return {}
    return {"crs": {"type": "name", "properties": {"name": "urn:ogc:def:crs:{}::{}".format(*code)}}}
