"""The steps of a run, in the order in which the data flows. Every interface calls this: WKB in, WKB out."""

from __future__ import annotations

from collections.abc import Callable

from ..errors import warn_of_excess
from ..geometry.ground import refuse_absurd_degrees
from ..geometry.wkb import Wkb
from ..options import Options
from ..runtime.workers import Workers
from .amounts import choose
from .narrowing import without_narrows
from .outcome import Outcome, Solved, assemble
from .problem import Problem, connect, find_noise, with_least_area
from .removal import without_small
from .shaping import round_off, shape
from .source import Hints, Source, gather


def solve(
    source: Source, options: Options, workers: Workers, adapt: Callable[[Problem], Problem] | None = None
) -> Solved:
    """`adapt` may narrow the problem, for a caller that answers for only a part of it."""
    problem = connect(source, options, workers)  # Paths to arcs, with copies of a border joined.
    problem = find_noise(problem, options, workers)  # Pixel steps, or free vertices.
    problem = problem if options.min_area is None else with_least_area(problem, options.min_area)
    if options.min_width is not None and options.min_width.value:  # Inlets and spurs go, and the rest is cut anew.
        routes = without_narrows(problem, problem.units.on_ground(options.min_width), workers)
        trimmed = connect(source, options, workers, routes)._replace(joined=problem.joined, least=problem.least)
        problem = find_noise(trimmed, options, workers)
    problem = adapt(problem) if adapt else problem
    choice = choose(problem, options, workers)  # The vertices that stay, guarded.
    solution, winners = shape(choice, problem, options, workers)  # The fit, and the other models.
    solution, closing = round_off(solution, problem, workers)
    return Solved(problem, solution, winners, closing, choice.restored, choice.warnings)


def simplify_quietly(wkb: Wkb, options: Options, hints: Hints) -> Outcome:
    """The warnings are left in the outcome."""
    with Workers(options.threads, options.progress) as workers:
        source = gather(wkb, options, hints, workers)
        refuse_absurd_degrees(options, source.units, source.xy)
        removal = None
        if options.min_area is not None and not source.hints.sieved and len(source.xy):
            wkb, removal = without_small(source, options.min_area, options, workers)
            source = gather(wkb, options, source.hints, workers)
        outcome = assemble(solve(source, options, workers), options, removal, workers)
        workers.finish()
    return outcome


def simplify_wkb(wkb: Wkb, options: Options, hints: Hints | None = None) -> Outcome:
    """Simplify one layer."""
    outcome = simplify_quietly(wkb, options, hints or Hints())
    for message in outcome.solved.warnings:
        warn_of_excess(message)
    return outcome
