"""A layer at each zoom of a set of vector tiles: in Web Mercator, generalized, and on the tiles' own grid.

Each zoom is made from the one above it. So borders are joined once, patches go on merging, and the work falls by half
at each step.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely

from ..engine.source import Hints
from ..errors import MdlError
from ..geometry.shapes import from_wkb
from ..geometry.wkb import Wkb
from ..options import Options
from ..runtime.workers import Workers
from ..topology.frame import Frame
from ..verbs import for_zoom
from .cutting import CELLS
from .draft import Draft
from .measures import Measures
from .projection import MERCATOR, WORLD

#: A tile's side in the pixels that MapLibre gives it. A pixel's size on a laptop.
_PIXELS, _PIXEL_METRES = 512, 0.00023
#: Below the highest zoom, a polygon feature of fewer cells than this cannot be drawn.
_LEAST_CELLS = 4
#: The highest zoom that is chosen, for shapes and for points alone. A short edge is this many pixels long there.
_HIGHEST, _HIGHEST_FOR_POINTS, _EDGE_PIXELS = 16, 14, 2.0
#: Tiles in the parts' boxes at the highest zoom: at most if that is chosen, and at most at all.
_USUAL_TILES, MOST_TILES = 200_000, 20_000_000
#: A tile with more vertices than this is slow to draw.
_CROWDED = 300_000


def _zooms_for(wkb: Wkb, asked: range | None) -> range:
    """Unless it is `asked` for: from where the layer fits in a tile to where its short edges can be seen."""
    boxes = shapely.bounds(shapely.get_parts(from_wkb(wkb)))
    boxes = boxes[~np.isnan(boxes[:, 0])]
    if not len(boxes):
        raise MdlError("there is no geometry to make tiles of")

    def tiles(zoom: int) -> float:
        return float(((boxes[:, 2:] - boxes[:, :2]) * 2**zoom / WORLD + 1).prod(axis=1).sum() - len(boxes))

    if asked is not None:
        if (count := tiles(asked[-1])) > MOST_TILES:
            fits = max(zoom for zoom in range(asked[-1]) if tiles(zoom) <= MOST_TILES)
            raise MdlError(
                f"zoom {asked[-1]} has about {count:,.0f} tiles here, and the limit is {MOST_TILES:,}: end at {fits}"
            )
        return asked
    found, highest = Measures.of(wkb, None), _HIGHEST_FOR_POINTS
    if len(found.edges):
        highest = min(math.ceil(math.log2(_EDGE_PIXELS * WORLD / _PIXELS / found.short_edge)), _HIGHEST)
    highest = max((zoom for zoom in range(highest + 1) if tiles(zoom) <= _USUAL_TILES), default=0)
    extent = (boxes[:, 2:].max(axis=0) - boxes[:, :2].min(axis=0)).max()
    return range(min(max(int(math.log2(WORLD / max(extent, 1.0))) - 1, 0), highest), highest + 1)


class Level(NamedTuple):
    """One zoom."""

    zoom: int
    #: For each layer: its features, and their rows in its source.
    layers: list[tuple[Wkb, np.ndarray]]
    vertices: int
    #: The source's features that have no geometry here, and the vertices of the fullest tile.
    absent: int
    fullest: int

    def figures(self) -> dict[str, int]:
        features = sum(len(rows) for _, rows in self.layers)
        return {"zoom": self.zoom, "features": features, "absent": self.absent, "vertices": self.vertices}

    def __str__(self) -> str:
        features = self.figures()["features"]
        absent = f", {self.absent:,} more merged, too small or off the map" * bool(self.absent)
        crowded = f", one tile has {self.fullest:,} and will be slow to draw" * (self.fullest > _CROWDED)
        return f"zoom {self.zoom}: {features:,} features{absent}, {self.vertices:,} vertices{crowded}"


def levels(layers: Sequence[Wkb], asked: range | None, given: Mapping[str, Any], columns: Any) -> Iterator[Level]:
    """From the highest zoom down. The `layers` are `in_mercator`."""
    zooms = _zooms_for(Wkb.concat(layers), asked)

    def options_at(zoom: int) -> Options:
        side = WORLD / 2**zoom
        own = for_zoom({**given, "crs": MERCATOR}, side / _PIXELS / _PIXEL_METRES, side / CELLS)
        return Options.parse(own, columns, rows=True)

    world = Frame(shapely.box(-WORLD / 2, -WORLD / 2, WORLD / 2, WORLD / 2))
    sizes, first = [len(layer) for layer in layers], options_at(zooms[-1])
    draft, starts = Draft.of(Wkb.concat(layers), first, Hints(frame=world, layers=sizes)), np.cumsum([0, *sizes])
    with Workers(1, first.progress) as workers:
        for number, zoom in enumerate(reversed(zooms)):
            options, side = options_at(zoom), WORLD / 2**zoom
            least = _LEAST_CELLS * (side / CELLS) ** 2 * (number > 0)
            outcome = draft._replace(hints=draft.hints._replace(least_feature=least)).run(
                **{name: getattr(options, name) for name in ("map_scale", "min_area", "min_width", "precision")},
                progress=workers.part(number, len(zooms)),
            )
            draft, paths = draft.after(outcome), outcome.solved.problem.layer.paths
            drawn = np.isin(outcome.rows, paths.feature)
            wkb, rows, tile = draft.wkb.take(drawn), draft.rows[drawn], np.floor(outcome.vertices.xy / side)
            ends = rows.searchsorted(starts).tolist()
            own = [(wkb.rows(a, b), rows[a:b] - start) for a, b, start in zip(ends, ends[1:], starts)]
            fullest = np.unique(tile.view(complex), return_counts=True)[1].max(initial=0)
            yield Level(zoom, own, len(outcome.vertices.row), int(starts[-1]) - len(rows), int(fullest))
