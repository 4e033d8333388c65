"""The pipeline that every interface calls: WKB in, WKB out.

WKB -> paths -> arcs, joined -> models -> kept vertices -> guard -> (fit, rounding) -> WKB
"""

from __future__ import annotations

from ..errors import warn_of_excess
from ..geometry.ground import refuse_absurd_degrees
from ..geometry.wkb import Wkb
from ..options import Options
from ..raster.classes import Grid
from ..runtime.workers import Workers
from .outcome import Outcome
from .problem import Marks, gather, pose
from .solution import solve


def simplify_wkb(wkb: Wkb, options: Options, *, grid: Grid | None = None, marks: Marks | None = None) -> Outcome:
    """Simplify one layer. `grid` is that of the raster which it was traced from, if known."""
    with Workers(options.threads, options.progress) as workers:
        source = gather(wkb, options, workers, marks)
        refuse_absurd_degrees(options, source.units, source.xy)
        problem = pose(source, options, grid and grid.pixel, workers)
        outcome = Outcome(problem, solve(problem, options, workers, grid and grid.left_by), options, workers)
        workers.finish()
    for message in outcome.solution.warnings:
        warn_of_excess(message)
    return outcome
