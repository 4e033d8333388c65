"""`gdf.mdl` on GeoDataFrame and GeoSeries."""

from __future__ import annotations

from importlib import import_module
from types import MethodType
from typing import TYPE_CHECKING, Any

import pandas as pd

if TYPE_CHECKING:
    import mdl_gis


class Method:
    """A module's function of the same name, with the layer as its first argument. It is imported on first use."""

    def __init__(self, module: str) -> None:
        self._module = module

    def __set_name__(self, _: type, name: str) -> None:
        self._name = name

    def __get__(self, accessor: Accessor | None, _: type) -> Any:
        function = getattr(import_module(self._module), self._name)
        return function if accessor is None else MethodType(function, accessor._layer)


class Accessor:
    def __init__(self, layer: Any) -> None:
        self._layer = layer


@pd.api.extensions.register_dataframe_accessor("mdl")
@pd.api.extensions.register_series_accessor("mdl")
class MdlAccessor(Accessor):
    """The package's functions as methods of a layer, which supplies the CRS and the columns."""

    if TYPE_CHECKING:
        simplify = mdl_gis.simplify
        generalize = mdl_gis.generalize
        explain = mdl_gis.explain
        to_topojson = mdl_gis.to_topojson
    else:
        simplify, generalize, explain, to_topojson = (Method("mdl_gis") for _ in range(4))
