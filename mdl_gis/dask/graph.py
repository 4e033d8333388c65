"""The task graph from packed partitions to their new WKB, for the accessor and the command alike."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from dask import delayed

from ..errors import MdlError, OptionError
from ..options import PER_FEATURE, Options
from . import partitions, tiles, work

#: Every partition has a piece for every tile, so the graph grows with the square of this.
MOST_PARTITIONS = 1000


def job_of(given: dict[str, Any], columns: Any, count: int) -> work.Job:
    """Refuse bad options before anything is computed. `columns` has the layer's columns, with or without rows."""
    options = Options.parse(given, columns)
    named = {name: given[name] for name in PER_FEATURE if isinstance(given.get(name), str) and given[name] in columns}
    for name in PER_FEATURE:
        value = getattr(options, name)
        listed = value is not None and np.ndim(getattr(value, "value", value)) and name not in named
        if listed and not (name == "mask" and value.dtype == object):
            raise OptionError(f"with Dask, {name} for each feature must be the name of a column")
    if options.precision is not None or not options.fix_ring_starts or options.progress:
        raise OptionError("with Dask, precision, fix_ring_starts=False and progress are not available")
    if count > MOST_PARTITIONS:
        raise MdlError(f"{count:,} partitions are more than {MOST_PARTITIONS:,}: use fewer and larger ones")
    return work.Job({"threads": 1, **given}, named)


def simplified(
    packs: Sequence[Any], samples: Sequence[Any], job: work.Job, finish: Callable[..., Any], extras: Sequence[Any]
) -> list[Any]:
    """For each delayed pack, the delayed `finish(wkb, extra)`, where `wkb` is its new geometry."""
    count, shared = len(packs), delayed(job, traverse=False)  # One copy of any barriers, and not one in each task.
    tiling = delayed(tiles.plan)(list(samples), count, bool(job.given.get("fit")))
    pieces = [tuple(delayed(partitions.deal, nout=count)(packed, tiling)) for packed in packs]
    inputs = [([dealt[tile] for dealt in pieces], tiling, tile, shared) for tile in range(count)]
    targets = None
    if job.given.get("keep") is not None:
        targets = delayed(work.share_out)([delayed(work.demand)(*tile) for tile in inputs], shared)
    solved = [tuple(delayed(work.solve_tile, nout=count)(*tile, targets)) for tile in inputs]
    return [
        delayed(finish)(delayed(partitions.rebuilt)(packed, [kept[number] for kept in solved]), extra)
        for number, (packed, extra) in enumerate(zip(packs, extras))
    ]
