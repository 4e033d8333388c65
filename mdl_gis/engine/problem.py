"""From a layer and its options to the problem that the searches solve: arcs, their models, and what must stay."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..errors import OptionError
from ..geometry.ground import PLANE, Units, edge_lengths
from ..geometry.paths import HAS_M, HAS_Z, LINE, SHELL, Flat, flatten
from ..geometry.wkb import Wkb
from ..noise.pixels import Lattice, measure_in_pixels
from ..options import Options
from ..runtime.workers import Workers
from ..search.profile import profile_vertices
from ..topology import fixing
from ..topology.arcs import owners, owners_of
from ..topology.boxtree import FIRST_GROUP, FREE_LINES
from ..topology.crossings import Crossings
from ..topology.facing import Facing
from ..topology.guard import Bound
from ..topology.joining import Joined
from ..topology.network import Network
from ..topology.noding import mark_ends, node, survey
from ..topology.rings import outer_edges
from ..topology.routes import Routes, free_ring_starts, routes_of


class Marks(NamedTuple):
    """What a file says about its geometry, beyond the options."""

    #: Vertices that stay, such as a route's named points, counted through the layer.
    held: Sequence[int] = ()
    #: Features whose lines are free to cross, as GPS tracks are.
    free: Sequence[int] = ()


class Source(NamedTuple):
    #: The features, followed by the obstacles.
    layer: Flat
    features: int
    #: The features' vertices.
    xy: np.ndarray
    units: Units
    #: The region to work in, if any.
    region: Any
    marks: Marks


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
    pixels: np.ndarray
    bound: Bound

    @property
    def paths(self) -> int:
        """How many paths the features have."""
        return int(self.layer.first_path[self.features])

    @property
    def vertices(self) -> int:
        """How many vertices the features have in the source."""
        return int(self.layer.paths.offsets[self.paths])


def _per_feature(name: str, values: np.ndarray, features: int) -> np.ndarray:
    if len(values) != features:
        raise OptionError(f"{name} has {len(values)} values for {features} features")
    return values


def _obstacles(options: Options) -> tuple[Any, list[Wkb]]:
    """The region to work in, if any, and the geometries that only constrain. The region's outline is one."""
    regional = options.mask is not None and options.mask.dtype == object
    if not regional and options.barriers is None:
        return None, []
    import shapely

    from ..geometry.shapes import to_wkb

    region, found = None, [] if options.barriers is None else [to_wkb(options.barriers)]
    if regional:
        if (shapely.get_dimensions(options.mask) % 3 < 2).any():
            raise OptionError("mask must be polygons, or True or False for each feature")
        region = shapely.union_all(shapely.make_valid(options.mask))
        shapely.prepare(region)
        found.append(to_wkb(np.array([region])))
    return region, found


def _groups(layer: Flat, features: int, free: Sequence[int], options: Options) -> np.ndarray | None:
    if options.by is None and options.topology == "layer" and len(layer.wkb) == features and not len(free):
        return None
    group = np.zeros(len(layer.wkb), np.int32)
    if options.by is not None:
        group[:features] = _per_feature("by", options.by, features) + FIRST_GROUP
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


def _frozen_paths(layer: Flat, features: int, options: Options) -> np.ndarray:
    frozen, paths = layer.curved.copy(), layer.paths
    frozen[features:] = True
    if options.mask is not None and options.mask.dtype == bool:
        frozen[:features] |= ~_per_feature("mask", options.mask, features)
    return frozen[paths.feature]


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
    of_feature = np.append(_per_feature(name, value, features), np.zeros(len(layer.wkb) - features))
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


def _path_budgets(source: Source, options: Options, vertices: int) -> np.ndarray:
    """About how many vertices each path may keep, in a layer of this many."""
    paths = source.layer.paths
    counts, share = np.diff(paths.offsets), np.inf
    if options.keep is not None and options.keep != 1:
        share = options.keep if options.keep < 1 else options.keep / max(vertices, 1)
    if options.max_vertices is not None:
        share = np.minimum(share, options.max_vertices / np.bincount(paths.feature, counts)[paths.feature])
    return np.maximum(counts, 1) * share


def _pixels(
    source: Source, network: Network, group: Any, options: Options, grid: Lattice | None, workers: Workers
) -> Any:
    """Each edge's length in pixels, and the slots that stay because of that."""
    paths, arcs, units, resolution = source.layer.paths, network.arcs, source.units, options.resolution
    stay = np.empty(0, np.int64)
    if resolution is not None and not resolution.value:
        return np.empty(0, np.float32), stay
    pixels = measure_in_pixels(paths, network, group, grid, workers)
    if np.count_nonzero(arcs.border) and len(pixels):
        stay = fixing.frame_corners(arcs, network.tree, pixels, *outer_edges(paths, network, workers))
    if resolution is not None:
        lengths = edge_lengths(arcs.xy, units.ground if resolution.metres else PLANE)
        size = units.on_ground(resolution) if resolution.metres else resolution.value
        pixels = np.clip(lengths / size, 1e-30, 1e30).astype(np.float32)
    return pixels, stay


def gather(wkb: Wkb, options: Options, workers: Workers, marks: Marks | None = None) -> Source:
    workers.stage(0.1)
    features, (region, obstacles) = len(wkb), _obstacles(options)
    layer = flatten(Wkb.concat([wkb, *obstacles]), features, workers)
    xy = layer.paths.xy[: layer.paths.offsets[layer.first_path[features]]]
    return Source(layer, features, xy, Units.of(options.crs, xy), region, marks or Marks())


def pose(source: Source, options: Options, grid: Lattice | None, workers: Workers, vertices: int = 0) -> Problem:
    """`vertices` is the size of the whole layer, if the source is only a part of it."""
    layer, features, xy, units, region, marks = source
    paths, ground = layer.paths, units.ground
    group, frozen = _groups(layer, features, marks.free, options), _frozen_paths(layer, features, options)
    routes = routes_of(paths, group, frozen, workers)
    if group is not None and FREE_LINES in group:
        routes = _without_meetings(routes, group == FREE_LINES)
    pinned = np.zeros(len(paths.xy), bool) if region is None else fixing.outside(region, paths.xy, routes)
    if np.count_nonzero(frozen):
        pinned[routes.place[frozen[owners(routes.offsets)]]] = True

    workers.stage(0.4)
    # What lies between the polygons of a raster is pixels, not slivers.
    snap = units.on_ground(options.snap) if options.snap is not None else None if grid is None else 0.0
    network, pinned, suspects, crossings, facing, joined = node(paths, routes, group, pinned, ground, snap, workers)
    locked, polygons = pinned.copy(), np.count_nonzero(network.arcs.border) > 0
    mark_ends(locked, network.arcs, crossings.held)
    if len(marks.held):
        locked[network.routes.place[np.isin(network.routes.origin, marks.held)]] = True
    if polygons:
        locked[_spike_bases(network, paths.kind)] = True
    if ground.pole:
        locked[network.arcs.place[fixing.on_cuts(network.arcs, ground)]] = True
    if flags := [flag for flag, wanted in ((HAS_M, options.use_m), (HAS_Z, options.use_z)) if wanted]:
        budgets = _path_budgets(source, options, vertices or len(xy))
        locked[profile_vertices(paths, network.routes, ground, flags, budgets, workers)] = True
    if options.fix_boundary:
        locked[network.arcs.place[np.concatenate(outer_edges(paths, network, workers))]] = True
    if polygons and not options.fix_ring_starts:
        network = Network.of(paths, free_ring_starts(network.routes, paths, locked, workers), group, workers)
        crossings, facing = survey(paths, network, suspects, ground, snap, workers)

    workers.stage(0.45)
    arcs, (pixels, stay) = network.arcs, _pixels(source, network, group, options, grid, workers)
    fixed = locked.take(arcs.place) | arcs.last
    fixed[arcs.offsets[:-1]] = fixed[stay] = True
    bound = _bound(layer, features, network, units, options)
    return Problem(
        layer, features, units, group, network, crossings, facing, joined, fixed, pinned.take(arcs.place), pixels, bound
    )
