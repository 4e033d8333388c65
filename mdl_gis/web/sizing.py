"""The best map that fits in a number of bytes.

A vertex, a digit and an islet should each save the same area for their bytes. That area goes with the square of the
usual segment, so this one length sets both the grid and the smallest part. It is found on a thinned draft, where a
trial is quick. The source then gets one run, or a few if that misses.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..engine.outcome import Outcome
from ..errors import MdlError
from ..figures.numbers import area_text, size_text
from ..runtime.workers import Workers
from ..values import Area, Distance
from .draft import Draft
from .measures import Measures, fine_grid, power_of_ten_below

#: The smallest part, in squares of the usual segment.
_SMALLEST_PART = 0.3
#: The narrowest inlet or spur, in usual segments.
_NARROWEST = 0.16
#: A cell, as a share of the usual segment: on any grid, and at most where only powers of ten save digits.
_CELL, _DECIMAL_CELL = 0.07, 0.15
#: A cell is at most this share of a small feature's diagonal.
_OF_FEATURE, _SMALL_FEATURES = 0.1, 0.1
#: A first guess at a vertex's bytes, in GeoJSON and in TopoJSON.
_VERTEX_BYTES = 15, 7
#: The thinned draft has this many times the vertices of the result.
_DRAFT = 4
#: Of the bytes that are there for shapes: the share to aim at, and the least that ends the search.
_AIM, _ENOUGH = 0.985, 0.95
_MOST_TRIALS = 6
#: The default's result may fit if there is room for this share of the vertices.
_MUCH_ROOM = 0.08

#: The document for an outcome, whose features have these rows in the source.
Writer = Callable[[Outcome, np.ndarray], bytes]


class Chosen(NamedTuple):
    vertices: int
    #: In the CRS's units, or 0.
    precision: float
    #: In square `unit`s, or 0.
    min_area: float
    fit: bool
    unit: str

    def __str__(self) -> str:
        parts = [
            f"{self.vertices:,} {'fitted ' * self.fit}vertices",
            f"a grid of {self.precision:g}" * bool(self.precision),
        ]
        parts.append(f"no part under {area_text(self.min_area, self.unit)}" * bool(self.min_area))
        return ", ".join(filter(None, parts))


class _Trial(NamedTuple):
    text: bytes
    outcome: Outcome
    result: Measures
    min_area: float

    @property
    def is_floor(self) -> bool:
        """Whether the shapes needed more vertices than they were given."""
        return bool(self.outcome.solved.warnings)


def _exact_below(size: float) -> float:
    """A cell whose multiples are exact in binary, and meet the poles and the antimeridian."""
    return max(odd * 2.0 ** math.floor(math.log2(size / odd)) for odd in (1, 3, 5, 9, 15, 45))


class _Search:
    def __init__(self, source: Draft, write: Writer, any_grid: bool, removes: bool, workers: Workers) -> None:
        self.source, self._write, self._any_grid, self._removes = source, write, any_grid, removes
        self.measures, self._workers, self._runs = Measures.of(source.wkb, source.options.crs), workers, 0

    def _changes(self, step: float) -> dict[str, Any]:
        units, area = self.measures.units, _SMALLEST_PART * step**2
        self._runs += 1  # Each run takes a part of what is left of the bar.
        changes: dict[str, Any] = {"progress": self._workers.part(self._runs - 1, self._runs + 2)}
        if self._removes and step:
            changes["min_area"] = Area(area, "m2" if units.ground.pole else "")
            changes["min_width"] = self.source.options.min_width or Distance(_NARROWEST * step, units.ground.pole > 0)
        return changes

    def _cell(self, step: float) -> Distance:
        small = _OF_FEATURE * float(np.quantile(self.measures.diagonals, _SMALL_FEATURES))
        size = min((_CELL if self._any_grid else _DECIMAL_CELL) * step, max(small, step / 1000))
        size /= self.measures.units.per_unit
        return Distance(_exact_below(size) if self._any_grid else power_of_ten_below(size), False)

    def _trial(self, draft: Draft, step: float, **changes: Any) -> _Trial:
        outcome = draft.run(**self._changes(step), **changes)
        result = Measures.of(outcome.wkb, draft.options.crs)
        return _Trial(
            self._write(outcome, draft.rows[outcome.rows]), outcome, result, _SMALLEST_PART * step**2 * self._removes
        )

    def by_default(self) -> _Trial:
        options = self.source.options
        return self._trial(self.source, 0.0, precision=options.precision or fine_grid(self.source.wkb, options))

    def at(self, draft: Draft, count: float, step: float) -> _Trial:
        return self._trial(draft, step, keep=max(int(count), 2), precision=draft.options.precision or self._cell(step))

    def thinned(self, count: float, step: float) -> Draft:
        changes = self._changes(step / _DRAFT)
        return self.source.after(self.source.run(keep=max(int(_DRAFT * count), 2), precision=None, **changes))

    def smallest(self) -> _Trial:
        """With the fewest vertices that keep the shapes. It does not depend on the limit."""
        return self.at(self.source, 2, float(np.median(self.measures.diagonals)))


def _usual(result: Measures) -> float:
    return float(result.edges.mean()) if len(result.edges) else 0.0


def _best(search: _Search, limit: int, bare: int, vertex_bytes: float) -> _Trial | None:
    source, room = search.measures, limit - bare
    count = _AIM * room / vertex_bytes
    if count > _MUCH_ROOM * source.vertices or not len(source.edges):
        default = search.by_default()
        if len(default.text) <= limit or not len(source.edges):
            return default
    # A coast gets shorter as it gets simpler.
    step = _usual(source) * (source.vertices / count) ** 0.8
    draft = search.thinned(count, step) if 2 * _DRAFT * count < source.vertices else search.source
    best, settled = None, False
    for number in range(2 * _MOST_TRIALS):
        trial = search.at(draft, count, step)
        used = max(len(trial.text) - bare, 1) / room
        if draft is search.source and used <= 1 and (best is None or len(trial.text) > len(best.text)):
            best = trial
        if best is not None and (len(best.text) - bare >= _ENOUGH * room or trial.result.vertices < 0.9 * count):
            break
        if used > 1 and trial.is_floor and draft is search.source and count < trial.result.vertices / 8:
            break
        count = min(count, trial.result.vertices) * _AIM / used ** (3 if trial.is_floor and used > 1 else 1.1)
        wanted = _usual(trial.result) * used**0.8 or step
        settled = settled or abs(math.log(wanted / step)) < 0.2 or number == _MOST_TRIALS // 2
        if trial.is_floor and used > 1:
            step *= 1.5
        elif not settled:  # After that the grid stays, so that the size follows the count alone.
            step = wanted
        if settled and (abs(used - _AIM) < 0.05 or number >= _MOST_TRIALS - 1):
            draft = search.source
    return best


def within_size(
    source: Draft, limit: int, bare: int, write: Writer, is_topology: bool, removes: bool
) -> tuple[bytes, Outcome, Chosen]:
    """`bare` is the document's size with no geometry. With `removes`, the smallest part is chosen too."""
    with Workers(1, source.options.progress) as workers:
        search = _Search(source, write, is_topology, removes, workers)
        # Where patches merge, their attributes go with them.
        fixed = 0 if source.options.classes is not None else bare
        best = _best(search, limit, fixed, _VERTEX_BYTES[is_topology]) if limit > fixed else None
        best = best or (search.smallest() if len(search.measures.edges) else search.by_default())
    if len(best.text) > limit:
        cause = f"the attributes alone take {size_text(bare)}: select fewer, or give"
        if fixed < limit:
            cause = f"the attributes take {size_text(bare)}, and the features' simplest shapes the rest: give"
        raise MdlError(f"no map fits in {size_text(limit)}, as {cause} {size_text(len(best.text), up=True)}")
    outcome, units = best.outcome, search.measures.units
    chosen = Chosen(best.result.vertices, outcome.solved.problem.cell, best.min_area, outcome.options.fit, units.name)
    return best.text, outcome._replace(solved=outcome.solved._replace(warnings=[])), chosen
