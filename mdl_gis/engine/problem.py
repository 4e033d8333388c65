"""The problem that the later steps solve: arcs, their noise, and what must stay."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ..errors import OptionError
from ..geometry.arrays import owners, owners_of, tally
from ..geometry.ground import PLANE, Ground, Units, edge_lengths, scales
from ..geometry.paths import HAS_M, HAS_Z, LINE, SHELL, Flat
from ..geometry.spans import Lines
from ..noise.free import Free
from ..noise.lattice import OnLattice
from ..noise.model import SourceNoise
from ..noise.pixels import measure_in_pixels, on_known_lattice, pixel_area
from ..options import Options
from ..runtime.workers import Stage, Workers
from ..search.budget import Budget
from ..search.profile import profile_vertices
from ..topology import fixing
from ..topology.arcs import Arcs
from ..topology.boxtree import FIRST_GROUP, FREE_LINES
from ..topology.crossings import Crossings
from ..topology.facing import Facing
from ..topology.frame import leaves_globe
from ..topology.guard import Bound
from ..topology.joining import Joined
from ..topology.network import Network
from ..topology.noding import Noding, mark_ends, node, survey
from ..topology.passage import Fence
from ..topology.rings import outer_edges
from ..topology.rounding import grid_size
from ..topology.routes import Routes, free_ring_starts, routes_of
from ..values import PAPER_METRES, Area, Distance
from .source import Hints, Source


class Problem(NamedTuple):
    #: The features, followed by the obstacles.
    layer: Flat
    features: int
    units: Units
    #: Each path's group, with 0 for obstacles. None if all are in one group.
    group: np.ndarray | None
    network: Network
    crossings: Crossings
    facing: Facing
    joined: Joined
    #: Slots that stay, and those among them that may not even be rounded.
    fixed: np.ndarray
    pinned: np.ndarray
    #: For each place, whether it is a node that a fit may move. May be empty.
    loose: np.ndarray
    bound: Bound
    #: The grid that the result is rounded to, or 0.
    cell: float
    fence: Fence
    hints: Hints
    #: Each edge's length in pixels. That is empty if no edge has any.
    pixels: np.ndarray = np.empty(0, np.float32)
    #: Where a count is shared among several problems: the slots that count here, and what they may take.
    counted: np.ndarray | None = None
    budget: Budget | None = None
    #: For each path, the area under which its ring may not fall, in the map's units. May be empty.
    least: np.ndarray = np.empty(0)

    def lines(self, ground: Ground | None = None) -> Lines:
        """The arcs and their bound, measured on the layer's ground or on the bound's own."""
        arcs, (distance, own), ground = self.network.arcs, self.bound, ground or self.units.ground
        return Lines(arcs.offsets, arcs.xy, ground, distance * (1.0 if own is ground else self.units.per_unit))

    @property
    def noises(self) -> list[SourceNoise]:
        free = Free(self.units.ground)
        return [OnLattice(self.pixels), free] if len(self.pixels) else [free]

    def paper_tolerance(self, scale: float) -> float:
        """What a map at this scale cannot show, on the ground."""
        return self.units.on_ground(Distance(scale * PAPER_METRES, True))

    def stops(self) -> np.ndarray:
        """The fixed slots, and those at which the noise changes."""
        if not len(self.pixels):
            return self.fixed
        on_lattice = self.pixels > 0
        return self.fixed | (on_lattice != np.roll(on_lattice, 1))

    def weights(self) -> np.ndarray:
        """How many of the output's vertices each slot would be."""
        slots = self.network.uses.slot[: self.network.routes.offsets[self.paths]]
        weights = tally(slots, len(self.fixed))
        return weights if self.counted is None else weights * self.counted

    @property
    def paths(self) -> int:
        """How many paths the features have."""
        return int(self.layer.first_path[self.features])

    @property
    def vertices(self) -> int:
        """How many vertices the features have in the source."""
        return int(self.layer.paths.offsets[self.paths])


def per_feature(name: str, values: np.ndarray, features: int) -> np.ndarray:
    if len(values) != features:
        raise OptionError(f"{name} has {len(values)} values for {features} features")
    return values


def _groups(layer: Flat, features: int, free: Sequence[int], options: Options) -> np.ndarray | None:
    if options.by is None and options.topology == "layer" and len(layer.wkb) == features and not len(free):
        return None
    group = np.zeros(len(layer.wkb), np.int32)
    if options.by is not None:
        group[:features] = per_feature("by", options.by, features) + FIRST_GROUP
    else:
        group[:features] = FIRST_GROUP + (0 if options.topology == "layer" else np.arange(features))
    group = group[layer.paths.feature]
    is_free = np.zeros(len(layer.wkb), bool)
    is_free[slice(features) if options.topology == "none" else np.array(free, np.int64)] = True
    group[(layer.paths.kind == LINE) & is_free[layer.paths.feature]] = FREE_LINES
    return group


def _without_meetings(routes: Routes, free: np.ndarray) -> Routes:
    """Give each vertex of the `free` paths a place of its own, so that only their ends are nodes."""
    return routes._replace(place=np.where(free.repeat(np.diff(routes.offsets)), routes.origin, routes.place))


def _pinned_paths(layer: Flat, features: int, options: Options) -> np.ndarray:
    pinned, paths = layer.curved.copy(), layer.paths
    pinned[features:] = True
    if options.mask is not None and options.mask.dtype == bool:
        pinned[:features] |= ~per_feature("mask", options.mask, features)
    return pinned[paths.feature]


def _bound(layer: Flat, features: int, network: Network, units: Units, options: Options) -> Bound:
    """A shared border takes the least of its features' bounds. A plain number is in plain CRS units."""
    if options.bound is None:
        return Bound(np.empty(0), units.ground)
    value, ground = (
        (units.on_ground(options.bound), units.ground) if options.bound.metres else (options.bound[0], PLANE)
    )
    if np.ndim(value) == 0:
        return Bound(np.full(len(network.arcs.path), value), ground)
    name = "max_deviation" if options.tolerance is None else "tolerance"
    of_feature = np.append(per_feature(name, value, features), np.zeros(len(layer.wkb) - features))
    distance = np.full(len(network.arcs.path), np.inf)
    arc = owners(network.arcs.offsets)[network.uses.slot]
    np.minimum.at(distance, arc, of_feature[layer.paths.feature][owners(network.routes.offsets)])
    return Bound(distance, ground)


def _spike_bases(network: Network, kind: np.ndarray) -> np.ndarray:
    """Places beside the tip of a ring that turns back on itself. Without them it could end with too few vertices."""
    place, offsets = network.routes.place, network.routes.offsets
    before = (place[:-2] == place[2:]).nonzero()[0]
    path = owners_of(offsets, before)
    return place[before[(kind[path] >= SHELL) & (before + 2 < offsets[path + 1])]]


def _path_budgets(source: Source, options: Options) -> np.ndarray:
    """About how many vertices each path may keep."""
    paths = source.layer.paths
    counts, share = np.diff(paths.offsets), np.inf
    if options.keep is not None and options.keep != 1:
        share = options.keep if options.keep < 1 else options.keep / max(len(source.xy), 1)
    if options.max_vertices is not None:
        share = np.minimum(share, options.max_vertices / np.bincount(paths.feature, counts)[paths.feature])
    return np.maximum(counts, 1) * share


def _fixed_places(source: Source, noding: Noding, options: Options, workers: Workers) -> np.ndarray:
    """The places that stay though they are no nodes."""
    network, paths, ground = noding.network, source.layer.paths, source.units.ground
    arcs, routes, fixed = network.arcs, network.routes, noding.pinned.copy()
    mark_ends(fixed, arcs, noding.crossings.fixed)
    if len(source.hints.fixed):
        fixed[routes.place[np.isin(routes.origin, source.hints.fixed)]] = True
    if np.count_nonzero(arcs.border):
        fixed[_spike_bases(network, paths.kind)] = True
    if ground.pole:
        fixed[arcs.place[fixing.on_cuts(arcs, ground)]] = True
        if source.hints.spherical:
            fixed[arcs.place[fixing.along_parallels(arcs, ground)]] = True
    if flags := [flag for flag, wanted in ((HAS_M, options.use_m), (HAS_Z, options.use_z)) if wanted]:
        fixed[profile_vertices(paths, routes, ground, flags, _path_budgets(source, options), workers)] = True
    if options.fix_boundary:
        fixed[arcs.place[np.concatenate(outer_edges(paths, network, workers))]] = True
    return fixed


def _loose_nodes(arcs: Arcs, fixed: np.ndarray, options: Options) -> np.ndarray:
    """The junctions and the ring starts that the options set free. A point stays, and so does a rest along a line."""
    if not options.fit or (options.fix_nodes and options.fix_ring_starts):
        return np.empty(0, bool)
    start, end, sizes = arcs.place[arcs.offsets[:-1]], arcs.place[arcs.offsets[1:] - 1], np.diff(arcs.offsets)
    degree = np.bincount(np.append(start, end), minlength=len(fixed))
    loose, rings = (degree > 2) & (not options.fix_nodes), start[(start == end) & arcs.border]
    loose[rings] |= (degree[rings] == 2) & (not options.fix_ring_starts)
    loose[start[(start == end) & (sizes < 4)]] = False
    return loose & ~fixed


def connect(source: Source, options: Options, workers: Workers, joined_routes: Routes | None = None) -> Problem:
    """With `joined_routes` in place of the source's own, nothing more is joined."""
    layer, features, _, units, region, hints = source
    paths, ground = layer.paths, units.ground
    group, pinned_paths = _groups(layer, features, hints.free, options), _pinned_paths(layer, features, options)
    routes = joined_routes or routes_of(paths, group, pinned_paths, workers)
    if joined_routes is None and group is not None and FREE_LINES in group:
        routes = _without_meetings(routes, group == FREE_LINES)
    pinned = np.zeros(len(paths.xy), bool) if region is None else fixing.outside(region, paths.xy, routes)
    if np.count_nonzero(pinned_paths):
        pinned[routes.place[pinned_paths[owners(routes.offsets)]]] = True

    workers.stage(Stage.CONNECT)
    # What lies between the polygons of a raster is pixels, not slivers.
    snap = units.on_ground(options.snap) if options.snap is not None else None if hints.pixel is None else 0.0
    snap = snap if joined_routes is None else 0.0
    noding = node(paths, routes, group, pinned, ground, snap, workers)
    (network, pinned, suspects, crossings, facing, joined), fixed = (
        noding,
        _fixed_places(source, noding, options, workers),
    )
    if np.count_nonzero(network.arcs.border) and not options.fix_ring_starts:
        network = Network.of(paths, free_ring_starts(network.routes, paths, fixed, workers), group, workers)
        crossings, facing = survey(paths, network, suspects, ground, snap, workers)

    arcs = network.arcs
    loose, fixed = _loose_nodes(arcs, fixed, options), fixed.take(arcs.place) | arcs.last
    fixed[arcs.offsets[:-1]] = True
    return Problem(
        layer,
        features,
        units,
        group,
        network,
        crossings,
        facing,
        joined,
        fixed=fixed,
        pinned=pinned.take(arcs.place),
        loose=loose,
        bound=_bound(layer, features, network, units, options),
        cell=0.0 if options.precision is None else grid_size(options.precision, units),
        fence=hints.frame.is_left if hints.frame else partial(leaves_globe, ground.pole) if ground.pole else None,
        hints=hints,
    )


def find_noise(problem: Problem, options: Options, workers: Workers) -> Problem:
    """Measure the edges in pixels, and fix the corners of a raster's frame."""
    workers.stage(Stage.NOISE)
    paths, network, units, resolution = problem.layer.paths, problem.network, problem.units, options.resolution
    if resolution is not None and not resolution.value:
        return problem
    arcs, fixed, loose = network.arcs, problem.fixed.copy(), problem.loose.copy()
    if problem.hints.pixel is None:
        pixels = measure_in_pixels(paths, network, problem.group, workers)
    else:
        pixels = on_known_lattice(network, problem.hints.pixel)
    known = problem.hints.frame.passes_through if problem.hints.frame else None
    if np.count_nonzero(arcs.border) and (len(pixels) or known):
        start, end = outer_edges(paths, network, workers)
        frame = fixing.on_frame(arcs, network.tree, pixels, start, end, known)
        fixed[frame] = True
        if len(loose):
            loose[arcs.place[frame]] = False
    if resolution is not None:
        lengths = edge_lengths(arcs.xy, units.ground if resolution.metres else PLANE)
        size = units.on_ground(resolution) if resolution.metres else resolution.value
        pixels = np.clip(lengths / size, 1e-30, 1e30).astype(np.float32)
    return problem._replace(fixed=fixed, loose=loose, pixels=pixels)


def least_area(problem: Problem, area: Area) -> tuple[float, Ground]:
    """The area, and what it is measured on. Pixels are known only after `find_noise`."""
    if area.unit == "m2":
        return problem.units.area_on_ground(area.value), problem.units.ground
    if area.unit == "px" and not np.count_nonzero(problem.pixels) and problem.hints.pixel is None:
        raise OptionError("min_area is in pixels, and the layer shows no pixel grid: give resolution too")
    return area.value * (
        pixel_area(problem.network.arcs, problem.pixels, problem.hints.pixel) if area.unit else 1
    ), PLANE


def with_least_area(problem: Problem, area: Area) -> Problem:
    (least, ground), paths = least_area(problem, area), problem.layer.paths
    return problem._replace(least=least / scales(ground, paths.xy[paths.offsets[:-1], 1]).prod(axis=1))
