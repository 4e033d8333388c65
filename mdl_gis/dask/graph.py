"""The task graph from packed partitions to their new WKB, for the accessor and the command alike."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from dask import delayed

from ..engine import budgeting
from ..errors import MdlError, OptionError
from ..geometry.ground import Units, refuse_absurd_degrees
from ..geometry.wkb import Wkb
from ..options import PER_FEATURE, Options
from . import partitions, tiles, work

#: Every partition has a piece for every tile, so the graph grows with the square of this.
MOST_PARTITIONS = 1000


def job_of(given: dict[str, Any], columns: Any, count: int) -> work.Job:
    """Refuse bad options before anything is computed. `columns` has the layer's columns, with or without rows."""
    options = Options.parse(given, columns, rows=True)
    if options.min_area is not None or (options.min_width is not None and options.min_width.value):
        raise OptionError(
            "with Dask, min_area, min_width, classes and keep_features are not available: give min_area=0"
        )
    named = {name: given[name] for name in PER_FEATURE if isinstance(given.get(name), str) and given[name] in columns}
    for name in PER_FEATURE:
        value = getattr(options, name)
        listed = value is not None and np.ndim(getattr(value, "value", value)) and name not in named
        if listed and not (name == "mask" and value.dtype == object):
            raise OptionError(f"with Dask, {name} for each feature must be the name of a column")
    if options.precision is not None or not options.fix_ring_starts or options.max_vertices or options.progress:
        raise OptionError("with Dask, precision, max_vertices, fix_ring_starts=False and progress are not available")
    if count > MOST_PARTITIONS:
        raise MdlError(f"{count:,} partitions are more than {MOST_PARTITIONS:,}: use fewer and larger ones")
    return work.Job({"threads": 1, **given}, named, options.keep or 0)


def _tiling(samples: list[np.ndarray], job: work.Job) -> tiles.Tiling:
    """This is the first task to see the whole layer's extent, so lengths are checked against it here."""
    options = Options.parse({name: value for name, value in job.given.items() if name not in job.columns})
    xy = np.concatenate(samples)[:, :2]
    refuse_absurd_degrees(options, Units.of(options.crs, xy), xy)
    return tiles.plan(samples, len(samples), options.fit)


def _rebuilt(packed: partitions.Arrays, kept: list[partitions.Arrays], _checked: None) -> Wkb:
    """Dask runs only what a result depends on, so this takes the check of the total too."""
    return partitions.rebuilt(packed, kept)


def simplified(
    packs: Sequence[Any], samples: Sequence[Any], job: work.Job, finish: Callable[..., Any], extras: Sequence[Any]
) -> list[Any]:
    """For each delayed pack, the delayed `finish(wkb, extra)`, where `wkb` is its new geometry."""
    count, shared = len(packs), delayed(job, traverse=False)  # One copy of any barriers, and not one in each task.
    tiling = delayed(_tiling)(list(samples), shared)
    pieces = [tuple(delayed(partitions.deal, nout=count)(packed, tiling)) for packed in packs]
    inputs = [([dealt[tile] for dealt in pieces], tiling, tile, shared) for tile in range(count)]
    demands = [delayed(work.demand)(*tile) for tile in inputs]
    whole = delayed(budgeting.whole_budget)(demands, job.keep, job.given.get("max_deviation") is not None)
    budgets = delayed(budgeting.share_out)(demands, whole) if job.keep else None
    *kept, counts = zip(*(delayed(work.solve_tile, nout=count + 1)(*tile, budgets) for tile in inputs))
    checked = delayed(budgeting.warn_if_over)(demands, whole, list(counts)) if job.keep not in (0, 1) else None
    return [
        delayed(finish)(delayed(_rebuilt)(packed, list(pieces), checked), extra)
        for packed, pieces, extra in zip(packs, kept, extras)
    ]
