"""`import mdl_gis.dask` gives Dask-GeoPandas layers a lazy `.mdl.simplify()`.

partitions -> packed WKB -> tiles with a margin -> kept vertices -> back to their own partitions and rows
"""

from __future__ import annotations

from typing import Any

import dask.dataframe
import dask_geopandas  # noqa: F401  (makes Dask return its collections for GeoPandas frames)
import numpy as np
import shapely
from dask import delayed
from dask.dataframe.extensions import register_dataframe_accessor, register_series_accessor

from ..accessor import Accessor, Method
from ..api import Given, given_options
from ..geometry import shapes
from ..geometry.wkb import Wkb
from ..keywords import with_options
from ..options import OF_ROWS, Options
from ..verbs import GENERALIZE, for_generalize
from . import graph, partitions

_REFUSED = *OF_ROWS, "min_area", "min_width", "precision", "max_vertices", "fix_ring_starts", "progress"


def _take_apart(partition: Any, number: int, columns: dict[str, str]) -> tuple[Any, ...]:
    """Dask cannot size Shapely's objects, so it would not spill them. Only those that WKB cannot hold stay."""
    given = Given(partition)
    values = {name: np.asarray(partition[column]) for name, column in columns.items()}
    rest = given.with_geometries(np.where(shapes.exceeds_wkb(given.geometries), given.geometries, np.array(None)))
    return *partitions.pack(shapes.to_wkb(given.geometries), f"partition {number}", values), rest


def _put_together(wkb: Wkb, rest: Any) -> Any:
    given = Given(rest)
    return given.with_geometries(shapes.updated(given.geometries, wkb, ~shapely.is_empty(given.geometries)))


@with_options(_REFUSED)
def simplify(layer: Any, **options: Any) -> Any:
    """The layer with simpler geometry, in the same partitions and rows. Nothing runs until it is computed.

    Parameters
    ----------
    layer
        A Dask GeoDataFrame or GeoSeries.
    **options
    """
    meta = Given(layer._meta)
    job = graph.job_of(
        {**options, "crs": Options.parse(*given_options([meta], options), rows=True).crs},
        meta.columns,
        layer.npartitions,
    )
    apart = delayed(_take_apart, nout=3)
    packs, samples, rests = zip(*(apart(part, number, job.columns) for number, part in enumerate(layer.to_delayed())))
    parts = graph.simplified(packs, samples, job, _put_together, rests)
    divisions = layer.divisions if layer.known_divisions else None
    with dask.config.set({"dataframe.convert-string": False}):
        return dask.dataframe.from_delayed(parts, meta=layer._meta, divisions=divisions, verify_meta=False)


@with_options(set(_REFUSED) - {"min_area"}, GENERALIZE)
def generalize(layer: Any, **options: Any) -> Any:
    """`simplify` with the defaults of `mdl_gis.generalize`. It removes nothing, so a map scale needs `min_area=0`.

    Parameters
    ----------
    layer
        A Dask GeoDataFrame or GeoSeries.
    **options
    """
    return simplify(layer, **for_generalize({"fix_ring_starts": True, **options}))


@register_dataframe_accessor("mdl")
@register_series_accessor("mdl")
class MdlAccessor(Accessor):
    simplify, generalize = Method(__name__), Method(__name__)
