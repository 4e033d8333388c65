"""What a run starts from: the features and the obstacles as paths, and what is known about them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..errors import OptionError
from ..geometry.ground import Units
from ..geometry.paths import Flat, flatten
from ..geometry.wkb import Wkb
from ..noise.pixels import Lattice
from ..options import Options
from ..runtime.workers import Stage, Workers
from ..topology.frame import Frame


class Hints(NamedTuple):
    """What a file says about its geometry, beyond the options."""

    #: Vertices that stay, such as a route's named points, counted through the layer.
    fixed: Sequence[int] = ()
    #: Features whose lines are free to cross, as GPS tracks are.
    free: Sequence[int] = ()
    #: The pixel of the raster that it was traced from, and the outline of that or of the map.
    pixel: Lattice | None = None
    frame: Frame | None = None
    #: Whether its polygons are known not to overlap.
    apart: bool = False
    #: Whether its small patches were merged as pixels.
    sieved: bool = False
    #: How many features each layer has, if there are several. Patches merge only within their own.
    layers: Sequence[int] = ()
    #: Under `min_area`, a feature whose largest part is smaller than this goes, though `keep_features` is on.
    least_feature: float = 0.0
    #: Whether its edges will be drawn as great circles, as d3 does.
    spherical: bool = False


class Source(NamedTuple):
    #: The features, followed by the obstacles.
    layer: Flat
    features: int
    #: The features' vertices.
    xy: np.ndarray
    units: Units
    #: The region to work in, if any.
    region: Any
    hints: Hints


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


def gather(wkb: Wkb, options: Options, hints: Hints, workers: Workers) -> Source:
    workers.stage(Stage.READ)
    features, (region, obstacles) = len(wkb), _obstacles(options)
    layer = flatten(Wkb.concat([wkb, *obstacles]), features, workers)
    xy = layer.paths.xy[: layer.paths.offsets[layer.first_path[features]]]
    return Source(layer, features, xy, Units.of(options.crs, xy), region, hints)
