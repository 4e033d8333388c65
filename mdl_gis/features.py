"""`mdl_gis.simplify_features`: GeoJSON-like features, as Fiona reads and writes them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from .errors import GeometryError
from .geometry.mappings import features_to_wkb, property_columns, with_geometries
from .geometry.point_values import with_points_followed
from .keywords import with_options
from .options import OF_ROWS, Options


@with_options(OF_ROWS)
def simplify_features(features: Any, **options: Any) -> list[Any]:
    """Simplify features with one shared topology.

    An option that takes one value for each feature may name a property.

    Parameters
    ----------
    features
        An open Fiona collection, which supplies the CRS; a FeatureCollection; or any iterable of Fiona features,
        GeoJSON-like dicts or objects with `__geo_interface__`.
    **options

    Returns
    -------
    list
        The features in the same order, with their ids and properties, ready for `writerecords`. Fiona's features
        come back as Fiona's, and all others as dicts.

    Examples
    --------
    >>> line = {"type": "LineString", "coordinates": [[x, 0] for x in range(100)]}
    >>> simplify_features([{"type": "Feature", "properties": {}, "geometry": line}])[0]["geometry"]["coordinates"]
    [[0.0, 0.0], [99.0, 0.0]]
    """
    from .engine.pipeline import simplify_wkb

    if options.get("crs") is None:
        options["crs"] = getattr(features, "crs", None) or None
    collection: Any = features if isinstance(features, Iterable) else getattr(features, "__geo_interface__", None)
    if isinstance(collection, Mapping):
        collection = collection.get("features")
    elif hasattr(collection, "iterfeatures"):  # iterating over a frame would give its column names
        collection = collection.iterfeatures()
    if not isinstance(collection, Iterable) or isinstance(collection, (str, bytes)):
        raise GeometryError("features must be a Fiona collection, a FeatureCollection or a sequence of features")
    given = list(collection)
    plain = [getattr(feature, "__geo_interface__", feature) for feature in given]
    outcome = simplify_wkb(features_to_wkb(plain), Options.parse(options, property_columns(plain, options)))
    results = with_geometries(
        with_points_followed(plain, outcome.changed, outcome.sources), outcome.wkb, outcome.changed
    )
    return [old.from_dict(new) if hasattr(old, "from_dict") else new for old, new in zip(given, results)]
