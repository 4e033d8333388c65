"""The step before all others, under `min_area`: a layer with nothing too small in it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..errors import GeometryError
from ..geometry.arrays import gathered, owners, owners_of
from ..geometry.paths import SHELL
from ..geometry.polygons import MULTIPOLYGON_CODE
from ..geometry.sizes import area_signs, sizes
from ..geometry.wkb import POLYGON_CODE, Wkb, type_codes
from ..options import Options
from ..patches.polygons import NO_CLASS, Removed, Rules, without_small_things
from ..runtime.workers import Workers
from ..topology.noding import crossing_routes
from ..topology.rings import one_sided
from ..values import Area
from .problem import Problem, connect, find_noise, least_area, per_feature
from .source import Source


class Removal(NamedTuple):
    source: Wkb
    removed: Removed
    #: For each of the source's features: its vertices, and its area on the ground.
    vertices: np.ndarray
    areas: np.ndarray


def _refuse_overlaps(problem: Problem, classed: np.ndarray, workers: Workers) -> None:
    """Polygons overlap if their borders cross, or if one lies in another. Only those with a loose border can."""
    import shapely

    from ..geometry.shapes import from_wkb

    (network, paths), (arc, path) = (problem.network, problem.layer.paths), problem.network.arc_uses()
    crossing = paths.feature[network.arcs.path[owners_of(network.arcs.offsets, problem.crossings.pairs)]]
    pairs = crossing[classed[crossing].all(axis=1) & (crossing[:, 0] != crossing[:, 1])]
    arc, path = (column[classed[paths.feature[path]] & (paths.kind[path] >= SHELL)] for column in (arc, path))
    loose = np.bincount(arc, minlength=len(network.arcs.path)) != 2
    loose |= one_sided(paths, network, workers)[network.arcs.offsets[:-1]] != 0
    rows = np.unique(paths.feature[path[loose[arc]]])
    if not len(pairs) and len(rows):
        parts, row = shapely.get_parts(from_wkb(problem.layer.wkb, rows), return_index=True)
        outer, inner = shapely.STRtree(shapely.point_on_surface(parts)).query(parts, "contains")
        pairs = rows[row[np.c_[outer, inner][outer != inner]]]
    if len(pairs):
        one, other = sorted(pairs[0])
        advice = "if that is only a sliver, give snap"
        raise GeometryError(f"classes needs polygons that do not overlap, and features {one} and {other} do: {advice}")


def _inside_out(problem: Problem) -> np.ndarray:
    """The features with a ring like a figure of eight, whose loops cancel. Its area says nothing of its size."""
    import shapely

    paths, crossing = problem.layer.paths, crossing_routes(problem.network, problem.crossings)
    crossing = crossing[(paths.kind[crossing] >= SHELL) & (np.diff(paths.offsets)[crossing] > 3)]
    offsets, vertex = gathered(paths.offsets, crossing)
    rings = shapely.polygons(shapely.linearrings(paths.xy[vertex], indices=owners(offsets)))
    return paths.feature[crossing[shapely.area(shapely.make_valid(rings)) > 2 * shapely.area(rings)]]


def _untangled(removed: Removed, source: Wkb) -> Wkb:
    """Neighbours that also overlap make an invalid polygon when they merge. GEOS mends that."""
    import shapely

    from ..geometry.shapes import from_wkb, made_valid, to_wkb

    new = from_wkb(removed.wkb)
    rows = np.flatnonzero(~shapely.is_valid(new) & ~shapely.is_missing(new))
    rows = rows[shapely.is_valid(from_wkb(source, removed.rows[rows]))]
    return removed.wkb.replaced(rows, to_wkb(made_valid(new[rows])))


def without_small(source: Source, area: Area, options: Options, workers: Workers) -> tuple[Wkb, Removal]:
    """The features, of which those that have nothing left are missing."""
    problem = connect(source, options, workers)
    layer, features, paths, network = source.layer, source.features, source.layer.paths, problem.network
    is_open = np.isin(type_codes(layer.wkb) % 1000, (POLYGON_CODE, MULTIPOLYGON_CODE))
    is_open[features:] = False
    if len(problem.crossings.defects):
        is_open[_inside_out(problem)] = False
    if options.mask is not None:  # Beside what is masked a border is pinned too, so only a wholly free feature changes.
        is_open[paths.feature[owners_of(network.routes.offsets, np.flatnonzero(problem.pinned[network.uses.slot]))]] = (
            False
        )
    kind, of_layer = np.full(len(is_open), NO_CLASS), np.zeros(len(is_open), np.int64)
    of_layer[:features] = np.arange(len(source.hints.layers) or 1).repeat(source.hints.layers or features)
    of_layer[features:] = -1
    if options.classes is not None:
        kind[:features] = per_feature("classes", options.classes.number, features)
        may_overlap = options.by is None and options.topology == "layer" and not source.hints.apart
        for number in np.unique(of_layer[is_open]) if may_overlap else ():
            _refuse_overlaps(problem, is_open & (kind != NO_CLASS) & (of_layer == number), workers)

    least, ground = least_area(find_noise(problem, options, workers) if area.unit == "px" else problem, area)
    spared = source.hints.least_feature if options.keep_features else np.inf
    removed = without_small_things(layer, network, Rules(least, ground, is_open, of_layer, kind, spared), workers)
    if len(problem.crossings.defects) and removed.merged:
        removed = removed._replace(wkb=_untangled(removed, layer.wkb))
    offsets = paths.offsets[: problem.paths + 1]
    areas = sizes(paths.xy, np.arange(offsets[-1], dtype=np.int32), offsets, source.units.ground, workers)[1]
    areas = np.bincount(paths.feature[: problem.paths], areas * area_signs(paths.kind[: problem.paths]), features)
    whole = layer.wkb.rows(0, features)
    removal = Removal(whole, removed, np.diff(paths.offsets[layer.first_path[: features + 1]]), areas)
    return whole.replaced(removed.rows, removed.wkb), removal
