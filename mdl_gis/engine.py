"""The pipeline that every interface calls: WKB in, WKB out.

WKB -> paths -> arcs -> models -> kept vertices -> guard -> (fit, rounding) -> WKB
"""

from __future__ import annotations

from .geometry.wkb import Wkb
from .mdl.lattice import Lattice
from .options import Options
from .outcome import Outcome
from .problem import pose
from .solution import solve
from .workers import Workers


def simplify_wkb(wkb: Wkb, options: Options, *, grid: Lattice | None = None) -> Outcome:
    """Simplify one layer. `grid` holds the two pixel vectors of the raster that it was traced from, if known."""
    with Workers(options.threads, options.progress) as workers:
        problem = pose(wkb, options, grid, workers)
        outcome = Outcome(problem, solve(problem, options, workers), options, workers)
        workers.finish()
    return outcome
