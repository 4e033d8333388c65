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

    def topology(self, features: Sequence[Any], rows: np.ndarray, wkb: Wkb, cell: float) -> dict[str, Any]:
        """Of the `features` that are left, which had these `rows`."""
        members, geometries = topojson.encoded(wkb, cell)
        objects = list(map(topojson.as_object, features, geometries))
        ends = rows.searchsorted(np.cumsum([0, *map(len, self.layers.values())])).tolist()
        layers = {
            name: {"type": "GeometryCollection", "geometries": objects[start:stop]}
            for name, start, stop in zip(self.layers, ends, ends[1:])
        }
        return {"type": "Topology", **self.members, "objects": layers, **members}

    def text(self, features: Sequence[Any], rows: np.ndarray, wkb: Wkb, cell: float) -> bytes:
        if self.is_topology:
            text = json_text(self.topology(features, rows, wkb, cell))
        else:
            present = np.diff(wkb.offsets) > 0
            shaped = with_geometries([{**each, "geometry": None} for each in features], wkb, present, measures=False)
            text = collection_text({"type": "FeatureCollection", **self.members}, shaped, True)
        return text.encode(errors="backslashreplace")


class Written(NamedTuple):
    text: bytes
    outcome: Outcome
    chosen: Chosen | None


def written(
    document: Document, given: Mapping[str, Any], columns: Any, rows: bool, hints: Hints, limit: int
) -> Written:
    """`rows` says whether features may merge or go. `limit` is the most bytes, or 0."""
    features, sizes = document.features, [len(layer) for layer in document.layers.values()]
    hints = hints._replace(layers=sizes, spherical=document.is_topology)

    options = Options.parse(for_size(given) if limit else given, columns, rows)
    wkb = unstitched(document.wkb) if options.crs and options.crs.is_geographic else document.wkb

    def text(outcome: Outcome, left: np.ndarray) -> bytes:
        own = [features[row] for row in left.tolist()]
        own = with_points_followed(own, outcome.changed, outcome.sources)
        return document.text(own, left, outcome.wkb, outcome.solved.problem.cell)

    if limit:
        bare = len(document.text(features, np.arange(len(features)), Wkb.from_list([None] * len(features)), 0))
        removes = given.get("min_area") is None
        draft = Draft.of(wkb, replace(options, min_area=None) if removes else options, hints)
        return Written(*within_size(draft, limit, bare, text, document.is_topology, removes))
    options = replace(options, precision=options.precision or fine_grid(wkb, options))
    outcome = simplify_wkb(wkb, options, hints)
    return Written(text(outcome, outcome.rows), outcome, None)


def naming(crs: Any) -> dict[str, Any]:
    """The `crs` member, which lon/lat needs not and a CRS without a code cannot have."""
    if not crs or crs.to_2d().equals("EPSG:4326", ignore_axis_order=True) or not (code := crs.to_authority()):
        return {}
    return {"crs": {"type": "name", "properties": {"name": "urn:ogc:def:crs:{}::{}".format(*code)}}}
