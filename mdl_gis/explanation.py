"""`mdl_gis.explain`: the result of `simplify`, with what was done and why."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
import shapely

from .api import Given, run
from .figures.figures import Figures


class Explanation:
    """`geometry` is what `simplify` returns, and `summary` its figures. The tables need GeoPandas."""

    def __init__(self, layer: Given, geometry: Any, figures: Figures) -> None:
        self._layer, self._figures = layer, figures
        self.geometry = geometry
        self.summary = figures.summary

    @property
    def _index(self) -> Any:
        return self._layer.layer.index if self._layer.is_frame or self._layer.is_series else None

    @cached_property
    def features(self) -> Any:
        """A DataFrame of the summary's figures for each feature, with the layer's index."""
        import pandas

        return pandas.DataFrame(self._figures.features, index=self._index)

    @cached_property
    def segments(self) -> Any:
        """A GeoDataFrame of the distinct output segments: feature, model, scale, deviation, bits and dropped."""
        import geopandas

        columns = dict(self._figures.segments)
        ends = np.column_stack([columns.pop(name) for name in ("x0", "y0", "x1", "y1")]).reshape(-1, 2, 2)
        if self._index is not None:
            columns["feature"] = self._index.take(columns["feature"]).to_flat_index()
        return geopandas.GeoDataFrame(columns, geometry=shapely.linestrings(ends), crs=self._figures.options.crs)

    def plot(self) -> Any:
        """A Matplotlib figure: the layer, before and after at the largest change, and bits against vertices."""
        from .figures.picture import draw, matplotlib_part

        return draw(self._figures, matplotlib_part("pyplot").figure())

    def __repr__(self) -> str:
        return repr(self.summary)

    def _repr_html_(self) -> str:
        return self.summary._repr_html_()


def explain(geometry: Any, *, generalize: bool = False, **options: Any) -> Explanation:
    """Simplify as `mdl_gis.simplify` does, or else `generalize`, with the same options, and report on it."""
    layer = Given(geometry)
    results, outcome = run([layer], options, generalize)
    return Explanation(layer, results[0], Figures(outcome))
