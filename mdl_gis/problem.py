"""From a layer and its options to the problem that the searches solve: arcs, their models, and what must stay."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from .errors import OptionError
from .geometry.ground import PLANE, Units, edge_lengths
from .geometry.paths import SHELL, Layer, flatten
from .geometry.wkb import Wkb
from .mdl.lattice import Lattice, measure_in_pixels
from .mdl.profile import profile_vertices
from .options import Options
from .topology import locks
from .topology.arcs import owners, owners_of
from .topology.guard import Bound
from .topology.network import Network, Noding, node
from .topology.rings import outer_edges
from .topology.routes import free_ring_starts, trace
from .workers import Workers


class Problem(NamedTuple):
    #: The features, followed by the obstacles.
    layer: Layer
    features: int
    units: Units
    #: Each path's group, with 0 for obstacles. None if all are in one group.
    group: np.ndarray | None
    noding: Noding
    network: Network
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

    from .geometry.shapes import to_wkb

    region, found = None, [] if options.barriers is None else [to_wkb(options.barriers)]
    if regional:
        if (shapely.get_dimensions(options.mask) % 3 < 2).any():
            raise OptionError("mask must be polygons, or True or False for each feature")
        region = shapely.union_all(shapely.make_valid(options.mask))
        shapely.prepare(region)
        found.append(to_wkb(np.array([region])))
    return region, found


def _groups(layer: Layer, features: int, options: Options) -> np.ndarray | None:
    if options.by is None and options.topology == "layer" and len(layer.wkb) == features:
        return None
    group = np.zeros(len(layer.wkb), np.int32)
    if options.by is not None:
        group[:features] = _per_feature("by", options.by, features) + 1
    else:
        group[:features] = np.arange(1, features + 1) if options.topology == "feature" else 1
    return group[layer.paths.feature]


def _frozen_paths(layer: Layer, features: int, options: Options) -> np.ndarray:
    frozen, paths = layer.curved.copy(), layer.paths
    frozen[features:] = True
    if options.mask is not None and options.mask.dtype == bool:
        frozen[:features] |= ~_per_feature("mask", options.mask, features)
    return frozen[paths.feature]


def _bound(layer: Layer, features: int, network: Network, units: Units, options: Options) -> Bound:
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


def pose(wkb: Wkb, options: Options, grid: Lattice | None, workers: Workers) -> Problem:
    workers.stage(0.1)
    features, (region, obstacles) = len(wkb), _obstacles(options)
    layer = flatten(Wkb.concat([wkb, *obstacles]), features, workers)
    paths = layer.paths
    units = Units.of(options.crs, paths.xy[: paths.offsets[layer.first_path[features]]])
    group, frozen = _groups(layer, features, options), _frozen_paths(layer, features, options)
    routes = trace(paths, group, frozen, workers)
    pinned = np.zeros(len(paths.xy), bool) if region is None else locks.outside(region, paths.xy, routes)
    if np.count_nonzero(frozen):
        pinned[routes.place[frozen[owners(routes.offsets)]]] = True

    workers.stage(0.4)
    noding = node(paths, routes, group, pinned, options.precision is not None, workers)
    network, locked = noding.network, noding.held | noding.pinned
    polygons = np.count_nonzero(network.arcs.border) > 0
    if polygons:
        locked[_spike_bases(network, paths.kind)] = True
    if units.ground.pole:
        locked[network.arcs.place[locks.on_cuts(network.arcs, units.ground)]] = True
    if options.use_z or options.use_m:
        locked[profile_vertices(paths, network.routes, units.ground, options.use_z, options.use_m, workers)] = True
    if options.fix_boundary:
        locked[network.arcs.place[np.concatenate(outer_edges(paths, network, workers))]] = True
    if polygons and not options.fix_ring_starts:
        network = Network.of(paths, free_ring_starts(network.routes, paths, locked, workers), group, workers)

    workers.stage(0.45)
    arcs = network.arcs
    fixed = locked.take(arcs.place) | arcs.last
    fixed[arcs.offsets[:-1]] = True
    pixels = measure_in_pixels(paths, network, group, grid, workers)
    if polygons and len(pixels):
        fixed[locks.frame_corners(arcs, network.tree, pixels, *outer_edges(paths, network, workers))] = True
    if options.resolution is not None:
        size, metres = options.resolution
        lengths = edge_lengths(arcs.xy, units.ground if metres else PLANE)
        pixels = np.maximum(lengths / (units.on_ground(options.resolution) if metres else size), 1e-30)
        pixels = np.minimum(pixels, 1e30).astype(np.float32)
    bound = _bound(layer, features, network, units, options)
    return Problem(layer, features, units, group, noding, network, fixed, noding.pinned.take(arcs.place), pixels, bound)
