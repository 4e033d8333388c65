"""The functions for Shapely geometries and GeoPandas layers."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .engine.outcome import Outcome
from .engine.pipeline import simplify_wkb
from .engine.source import Hints
from .errors import GeometryError, OptionError
from .geometry import shapes
from .keywords import with_options
from .options import OF_ROWS, PER_FEATURE, SPECS, Options, same_crs
from .values import UNCLASSED
from .verbs import GENERALIZE, for_generalize


class Given:
    """A layer as the user gave it, which knows how to come back in the same form."""

    def __init__(self, layer: Any) -> None:
        pandas = sys.modules.get("pandas")
        self.layer = layer
        self.is_frame = pandas is not None and isinstance(layer, pandas.DataFrame)
        self.is_series = pandas is not None and isinstance(layer, pandas.Series)
        self.columns: Any = layer if self.is_frame else ()
        if self.is_frame:
            if getattr(layer, "active_geometry_name", None) not in layer.columns:
                raise GeometryError("the frame has no active geometry column: make it a GeoDataFrame with set_geometry")
            layer = layer.geometry
        self.crs = getattr(layer, "crs", None)
        self.geometries = shapes.as_array(layer)

    def with_geometries(self, geometries: np.ndarray, rows: np.ndarray | None = None) -> Any:
        """If only some `rows` are left, the others go, and a lone geometry that is gone is None."""
        layer, shape = self.layer, self.geometries.shape
        if rows is not None and len(rows) < self.geometries.size:
            if not shape:
                return None
            layer, shape = layer.iloc[rows] if self.is_frame or self.is_series else layer, (len(rows),)
        if self.is_frame or hasattr(layer, "crs"):
            from geopandas.array import GeometryArray

            geometries = GeometryArray(geometries, self.crs)
        if self.is_frame:
            layer = layer.copy()
            layer[layer.active_geometry_name] = geometries
            return layer
        if self.is_series:
            return type(layer)(geometries, index=layer.index, name=layer.name).__finalize__(layer)
        return geometries if hasattr(layer, "crs") else geometries.reshape(shape)[()]


def _in_row_order(name: str, value: Any, layer: Given) -> Any:
    """A pandas Series of per-feature values follows the layer's index, as it would in an assignment."""
    if not (layer.is_frame or layer.is_series) or not hasattr(value, "reindex") or hasattr(value, "crs"):
        return value
    index = layer.layer.index
    if value.index.equals(index):
        return value
    if not value.index.is_unique or not index.isin(value.index).all():
        raise OptionError(f"{name} is a Series whose index does not match the layer's")
    return value.reindex(index)


def _joined(name: str, value: Any, layers: list[Given]) -> Any:
    """One value for each feature of all layers, from a column that they share."""
    if len(layers) == 1:
        return _in_row_order(name, value, layers[0])
    if not isinstance(value, str) or not any(value in layer.columns for layer in layers):
        return value
    for number, layer in enumerate(layers):
        if value not in layer.columns and name != "classes":
            raise OptionError(f"{name}: layer {number} has no column {value!r}")
    return np.concatenate(
        [
            np.asarray(layer.columns[value]) if value in layer.columns else np.full(layer.geometries.size, UNCLASSED)
            for layer in layers
        ]
    )


def given_options(layers: list[Given], given: dict[str, Any]) -> tuple[dict[str, Any], Any]:
    """The options with the layers' CRS, and the columns that they may name."""
    crs = None if given.get("crs") is None else SPECS["crs"].parse("crs", given["crs"])
    for number, layer in enumerate(layers):
        crs = same_crs(crs, layer.crs, f"layer {number}" if len(layers) > 1 else "the layer")
    given = {**given, **{name: _joined(name, given[name], layers) for name in PER_FEATURE if name in given}}
    return {**given, "crs": crs}, layers[0].columns if len(layers) == 1 else ()


def run(layers: list[Given], options: dict[str, Any], generalizing: bool = False) -> tuple[list[Any], Outcome]:
    """Simplify or generalize the layers with one topology."""
    parsed = Options.parse(*given_options(layers, for_generalize(options) if generalizing else options), generalizing)
    source = np.concatenate([layer.geometries.ravel() for layer in layers] or [np.empty(0, object)])
    sizes = [layer.geometries.size for layer in layers]
    outcome = simplify_wkb(shapes.to_wkb(source), parsed, Hints(layers=sizes))
    result = shapes.updated(source[outcome.rows], outcome.wkb, outcome.changed)
    return [
        layer.with_geometries(result[own], rows) for layer, (own, rows) in zip(layers, outcome.by_layer(sizes))
    ], outcome


@with_options(OF_ROWS)
def simplify(geometry: Any, **options: Any) -> Any:
    """Keep the vertices that give the shortest description, without changing what touches or crosses what.

    With no option it removes noise and pixel steps. For more, give one of `keep`, `tolerance` and `map_scale`.

    Parameters
    ----------
    geometry
        A Shapely geometry, a sequence of them, a GeoSeries or a GeoDataFrame. It is never changed.
    **options

    Returns
    -------
    One geometry for one, an array of the same shape for a sequence, a GeoSeries or GeoDataFrame for one of those.

    Raises
    ------
    GeometryError
        If a feature is not a geometry, or has an X or Y that is not finite.
    OptionError
        If an option is unknown, out of range, or in conflict with another.

    Examples
    --------
    >>> import shapely
    >>> stairs = shapely.LineString([((step + 1) // 2, step // 2) for step in range(41)])
    >>> simplify(stairs).wkt
    'LINESTRING (0 0, 20 20)'
    """
    return run([Given(geometry)], options)[0][0]


@with_options(OF_ROWS)
def simplify_layers(layers: Sequence[Any] | Mapping[Any, Any], **options: Any) -> Any:
    """Simplify several layers with one topology, so that borders which they share stay shared.

    An option with one value for each feature names a column of every layer, or runs through the layers in order.

    Parameters
    ----------
    layers
        A list or a dict of anything that `simplify` takes, all in one CRS.
    **options

    Returns
    -------
    A list or a dict, as it was given.
    """
    if isinstance(layers, Mapping):
        return dict(zip(layers, simplify_layers(list(layers.values()), **options)))
    if not isinstance(layers, (list, tuple)):
        raise GeometryError(f"layers must be a list or a dict of layers, not a {type(layers).__name__}")
    return run([Given(layer) for layer in layers], options)[0]


@with_options(defaults=GENERALIZE)
def generalize(layer: Any, **options: Any) -> Any:
    """Make a finished map: join borders, remove what is too small, give each shape its model, and simplify.

    Give `map_scale`, which also sets `min_area`, `min_width` and `snap`. For land cover, name its `classes` too.

    Parameters
    ----------
    layer
        Anything that `simplify` takes, or a dict or list of such layers, which then keep their sides of one another.
    **options

    Returns
    -------
    The form that was given, without the rows that merged or went. A merged row has the attributes and the index of
    its largest member of the winning class.

    Examples
    --------
    >>> import shapely
    >>> generalize([shapely.box(0, 0, 9, 9), shapely.box(20, 0, 21, 1)], min_area=2, keep_features=False).size
    1
    """
    if isinstance(layer, Mapping):
        return dict(zip(layer, run([Given(each) for each in layer.values()], options, True)[0]))
    if isinstance(layer, (list, tuple)) and any(map(np.ndim, layer)):
        return run([Given(each) for each in layer], options, True)[0]
    return run([Given(layer)], options, True)[0][0]
