"""`mdl_gis.explain`: the result of `simplify`, with what was done and why."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
import shapely

from .api import Given, run
from .figures.figures import Figures
from .keywords import with_options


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

    def plot(self, ax: Any = None) -> Any:
        """Draw the layer, before and after at the largest deviation, and bits against vertices.

        Parameters
        ----------
        ax
            Matplotlib axes for the layer, or a sequence of up to three for those panels in that order.

        Returns
        -------
        `ax`, or without it a new figure with all three.
        """
        from .figures.picture import draw, matplotlib_part

        if ax is not None:
            draw(self._figures, np.ravel(ax))
            return ax
        figure, panels = matplotlib_part("pyplot").subplots(1, 3, figsize=(13, 4.6), layout="constrained")
        draw(self._figures, panels)
        return figure

    def __repr__(self) -> str:
        return repr(self.summary)

    def _repr_html_(self) -> str:
        return self.summary._repr_html_()


@with_options()
def explain(geometry: Any, *, generalize: bool = False, **options: Any) -> Explanation:
    """Simplify, and say what was done and why.

    Parameters
    ----------
    geometry
        Anything that `simplify` takes.
    generalize
        Explain `generalize`, with its defaults, in place of `simplify`.
    **options

    Returns
    -------
    Explanation
        It has the result as `geometry`, a `summary`, the tables `features` and `segments`, and `plot()`.
    """
    layer = Given(geometry)
    results, outcome = run([layer], options, generalize)
    return Explanation(layer, results[0], Figures(outcome))
