"""`gdf.mdl` on GeoDataFrame and GeoSeries."""

from __future__ import annotations

from typing import Any

import pandas as pd

import mdl_gis


@pd.api.extensions.register_dataframe_accessor("mdl")
@pd.api.extensions.register_series_accessor("mdl")
class MdlAccessor:
    """The package's functions as methods of a layer, which supplies the CRS and the columns."""

    def __init__(self, layer: Any) -> None:
        self._layer = layer

    def simplify(self, **options: Any) -> Any:
        """A copy of the layer with simpler geometry. See `mdl_gis.simplify`."""
        return mdl_gis.simplify(self._layer, **options)

    def generalize(self, **options: Any) -> Any:
        """A finished map of the layer, perhaps with fewer rows. See `mdl_gis.generalize`."""
        return mdl_gis.generalize(self._layer, **options)

    def explain(self, **options: Any) -> Any:
        """What `simplify` does to the layer, and why. See `mdl_gis.explain`."""
        return mdl_gis.explain(self._layer, **options)

    def to_topojson(self, **options: Any) -> Any:
        """The layer as TopoJSON in lon/lat. See `mdl_gis.to_topojson`."""
        return mdl_gis.to_topojson(self._layer, **options)
