"""The steps of a run, in the order in which the data flows. Every interface calls this: WKB in, WKB out."""

from __future__ import annotations

from collections.abc import Callable

from ..errors import warn_of_excess
from ..geometry.ground import refuse_absurd_degrees
from ..geometry.wkb import Wkb
from ..options import Options
from ..runtime.workers import Workers
from .amounts import choose
from .outcome import Outcome, Solved, assemble
from .problem import Problem, connect, find_noise
from .shaping import round_off, shape
from .source import Hints, Source, gather


def solve(
    source: Source, options: Options, workers: Workers, adapt: Callable[[Problem], Problem] | None = None
) -> Solved:
    """`adapt` may narrow the problem, for a caller that answers for only a part of it."""
    problem = connect(source, options, workers)  # Paths to arcs, with copies of a border joined.
    problem = find_noise(problem, options, workers)  # Pixel steps, or free vertices.
    problem = adapt(problem) if adapt else problem
    choice = choose(problem, options, workers)  # The vertices that stay, guarded.
    solution, winners = shape(choice, problem, options, workers)  # The fit, and the other models.
    solution, closing = round_off(solution, problem, workers)
    return Solved(problem, solution, winners, closing, choice.restored, choice.warnings)


def simplify_wkb(wkb: Wkb, options: Options, hints: Hints | None = None) -> Outcome:
    """Simplify one layer."""
    with Workers(options.threads, options.progress) as workers:
        source = gather(wkb, options, hints or Hints(), workers)
        refuse_absurd_degrees(options, source.units, source.xy)
        outcome = assemble(solve(source, options, workers), options, workers)
        workers.finish()
    for message in outcome.solved.warnings:
        warn_of_excess(message)
    return outcome
