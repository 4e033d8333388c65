"""The ways to a target for the web: TopoJSON, a document of a given size, and vector tiles."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..engine.source import Hints
from ..errors import MdlError
from ..files import formats, writing
from ..files.layer import Layer
from ..geometry.mappings import property_columns
from ..geometry.wkb import Wkb
from ..web.documents import Document, naming, written
from .simplifier import Simplifier, columns_of, same, titles_of


def _write_document(document: Document, crs: Any, columns: Any, hints: Hints, simplifier: Simplifier) -> list[Path]:
    target, given = simplifier.target, simplifier.options_for(crs, columns)
    if target.layer_name:
        document = document._replace(layers={target.layer_name: document.features})
    result = written(document, given, columns, simplifier.rows, hints, target.max_size)
    simplifier.record(list(document.layers), [len(layer) for layer in document.layers.values()], result.outcome)
    simplifier.name_features([titles_of(layer) for layer in document.layers.values()])
    simplifier.totals.chosen = result.chosen
    with target.staged() as staged:
        staged.write_bytes(result.text)
    return [target.path]


def features_to_document(
    layers: Mapping[str, Sequence[Any]], wkb: Wkb, members: Mapping[str, Any], crs: Any, simplifier: Simplifier
) -> list[Path]:
    """From GeoJSON or TopoJSON, whose ids, properties and foreign members stay as they are."""
    writing.check_layers(list(layers), simplifier.target)
    features = [feature for layer in layers.values() for feature in layer]
    document = Document(simplifier.target.driver == formats.TOPOJSON, layers, wkb, members)
    return _write_document(document, crs, property_columns(features, simplifier.given), Hints(), simplifier)


def layers_to_document(layers: Sequence[Layer], hints: Hints | None, simplifier: Simplifier) -> list[Path]:
    crs, target = next((layer.crs for layer in layers if layer.wkb is not None), None), simplifier.target
    for layer in layers:
        if layer.wkb is not None and not same(layer.crs, crs):
            raise MdlError(f"{target.path.name} can have only one CRS, and its layers have several: give -t_srs")
    wkb = Wkb.concat([Wkb.from_list([None] * len(layer)) if layer.wkb is None else layer.wkb for layer in layers])
    columns, features = columns_of(layers, simplifier.given), {x.name: writing.as_features(x, target) for x in layers}
    document = Document(target.driver == formats.TOPOJSON, features, wkb, naming(crs))
    return _write_document(document, crs, columns, hints or Hints(), simplifier)


def layers_to_tiles(layers: Sequence[Layer], simplifier: Simplifier) -> list[Path]:
    from ..files import tiles
    from ..web import zooms
    from ..web.measures import Measures
    from ..web.projection import in_mercator

    target, totals = simplifier.target, simplifier.totals
    layers = [layer for layer in layers if layer.wkb is not None]
    projected = [in_mercator(layer.wkb, layer.crs, layer.name) for layer in layers if layer.wkb is not None]
    levels = list(zooms.levels(projected, target.zooms, simplifier.given, columns_of(layers, simplifier.given)))
    with target.staged() as staged:
        tiles.write(layers, levels, target, staged)
    totals.zooms = levels[::-1]
    traced = totals.groups[0].summary if totals.groups else None
    before = traced.vertices_before if traced else Measures.of(Wkb.concat(projected), None).vertices
    totals.counts = {"features": sum(map(len, layers)), "vertices_before": before, "vertices_after": levels[0].vertices}
    return [target.path]
