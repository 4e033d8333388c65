"""`mdl_gis.to_topojson`: layers as one TopoJSON document, for a map in a notebook or on a page."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from .api import Given, given_options
from .engine.source import Hints
from .errors import OptionError
from .geometry.shapes import to_wkb
from .keywords import with_options
from .options import LENGTHS, OF_ROWS, Options
from .values import byte_count
from .web.documents import Document, simplified, written
from .web.projection import LON_LAT, in_lon_lat


def _plain(value: Any) -> Any:
    """For a value that JSON has no type for."""
    import pandas

    if value is pandas.NA or value is pandas.NaT:
        return None
    if hasattr(value, "isoformat"):
        return value.isoformat()
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _features(layer: Given) -> list[dict[str, Any]]:
    """Columns are properties. An index gives ids, unless it only counts the rows."""
    features: list[dict[str, Any]] = [{} for _ in range(layer.geometries.size)]
    if layer.is_frame:
        table = layer.layer.select_dtypes(exclude="geometry").rename(columns=str)
        if table.columns.has_duplicates:
            raise OptionError(f"the layer has two columns named {table.columns[table.columns.duplicated()][0]!r}")
        for feature, row in zip(features, table.to_dict("records")):
            feature["properties"] = row
    if (layer.is_frame or layer.is_series) and not np.array_equal(layer.layer.index, np.arange(len(features))):
        for feature, label in zip(features, layer.layer.index):
            feature["id"] = label if isinstance(label, (int, str)) else str(label)
    return json.loads(json.dumps(features, default=_plain), parse_constant=lambda _: None)


def _for_lon_lat(given: dict[str, Any], columns: Any) -> dict[str, Any]:
    """The options of a layer that is reprojected first."""
    options = Options.parse({**given, "classes": None, "keep_features": None}, columns)
    for name in (*LENGTHS, "min_area") if not options.crs.is_geographic else ():
        size = getattr(options, name)
        if size and np.any(size.value) and not (size.unit if name == "min_area" else size.metres):
            raise OptionError(f"TopoJSON is made in lon/lat, so {name} needs a unit, as in '10m' or '5ha'")
    places = {name: getattr(options, name) for name in ("barriers", "mask")}
    places = {name: value for name, value in places.items() if value is not None and value.dtype == object}
    return {**given, "crs": LON_LAT, **{name: in_lon_lat(value, options.crs) for name, value in places.items()}}


@with_options(OF_ROWS)
def to_topojson(layer: Any, *, max_size: int | str | None = None, **options: Any) -> dict[str, Any]:
    """Simplify a layer, and give it as TopoJSON in lon/lat.

    Parameters
    ----------
    layer
        Anything that `simplify` takes, which becomes the object "layer". A dict of those gives an object for each.
    max_size
        Make the best map that fits in this many bytes, such as "100kB", when written as UTF-8 without spaces.
    **options

    Returns
    -------
    dict
        The topology, ready for Altair, Folium or `json.dump`.

    Examples
    --------
    >>> import shapely
    >>> len(to_topojson([shapely.box(0, 0, 1, 1), shapely.box(1, 0, 2, 1)])["arcs"])
    3
    """
    limit = 0 if max_size is None else byte_count("max_size", max_size)
    layers = {
        str(name): Given(each) for name, each in (layer if isinstance(layer, Mapping) else {"layer": layer}).items()
    }
    given, columns = given_options(list(layers.values()), options)
    geometries = np.concatenate([np.empty(0, object), *(each.geometries.ravel() for each in layers.values())])
    if given["crs"] is not None:
        geometries, given = in_lon_lat(geometries, given["crs"]), _for_lon_lat(given, columns)
    document = Document(True, {name: _features(each) for name, each in layers.items()}, to_wkb(geometries), {})
    if limit:
        return json.loads(written(document, given, columns, False, Hints(), limit).text)
    return document.topology(simplified(document, Options.parse(given, columns), Hints()))
