"""`import mdl_gis.dask` gives Dask-GeoPandas layers a lazy `.mdl.simplify()`.

partitions -> packed WKB -> tiles with a margin -> kept vertices -> back to their own partitions and rows
"""

from __future__ import annotations

from typing import Any

import dask.dataframe
import dask_geopandas  # noqa: F401  (makes Dask return its collections for GeoPandas frames)
import numpy as np
from dask import delayed
from dask.dataframe.extensions import register_dataframe_accessor, register_series_accessor

from ..api import Given, parse_options
from ..errors import MdlError, OptionError
from ..options import PER_FEATURE
from . import partitions, tiles, work

#: Every partition has a piece for every tile, so the graph grows with the square of this.
MOST_PARTITIONS = 1000


def _check(layer: Any, given: dict[str, Any]) -> dict[str, str]:
    """Refuse bad options before anything is computed. Returns the options that name a column."""
    meta = Given(layer._meta)
    options = parse_options([meta], given)
    columns = {
        name: given[name] for name in PER_FEATURE if isinstance(given.get(name), str) and given[name] in meta.columns
    }
    for name in PER_FEATURE:
        value = getattr(options, name)
        listed = value is not None and np.ndim(getattr(value, "value", value)) and name not in columns
        if listed and not (name == "mask" and value.dtype == object):
            raise OptionError(f"with Dask, {name} for each feature must be the name of a column")
    if options.precision is not None or not options.fix_ring_starts or options.progress:
        raise OptionError("with Dask, precision, fix_ring_starts=False and progress are not available")
    if layer.npartitions > MOST_PARTITIONS:
        raise MdlError(f"{layer.npartitions:,} partitions are more than {MOST_PARTITIONS:,}: repartition the layer")
    return columns


def simplify(layer: Any, **options: Any) -> Any:
    """The layer with simpler geometry, in the same partitions, with the same index. Nothing runs until it is computed."""
    columns, count = _check(layer, options), layer.npartitions
    given = {"threads": 1, **options, "crs": options.get("crs") or layer._meta.crs}
    # Wrapped, so that Dask neither searches the options for tasks nor copies barriers into each one.
    job = delayed(work.Job(given, columns), traverse=False)
    pack = delayed(partitions.pack, nout=3)
    packs = [tuple(pack(part, number, columns)) for number, part in enumerate(layer.to_delayed())]
    tiling = delayed(tiles.plan)([sample for _, _, sample in packs], count, bool(options.get("fit")))
    pieces = [tuple(delayed(partitions.deal, nout=count)(packed, tiling)) for packed, _, _ in packs]
    by_tile = [[dealt[tile] for dealt in pieces] for tile in range(count)]
    targets = None
    if options.get("keep") is not None:
        demands = [delayed(work.demand)(by_tile[tile], tiling, tile, job) for tile in range(count)]
        targets = delayed(work.share_out)(demands, job)
    solved = [tuple(delayed(work.solve_tile, nout=count)(by_tile[t], tiling, t, job, targets)) for t in range(count)]
    parts = [
        delayed(partitions.unpack)(packed, rest, [kept[number] for kept in solved])
        for number, (packed, rest, _) in enumerate(packs)
    ]
    divisions = layer.divisions if layer.known_divisions else None
    with dask.config.set({"dataframe.convert-string": False}):
        return dask.dataframe.from_delayed(parts, meta=layer._meta, divisions=divisions, verify_meta=False)


@register_dataframe_accessor("mdl")
@register_series_accessor("mdl")
class MdlAccessor:
    def __init__(self, layer: Any) -> None:
        self._layer = layer

    def simplify(self, **options: Any) -> Any:
        """See `mdl_gis.dask.simplify`."""
        return simplify(self._layer, **options)
