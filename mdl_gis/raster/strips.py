"""Cut a raster with many borders into strips, and sew the strips' polygons together again.

A seam runs through the middle of a row of pixels. So no border lies on it, and each crosses it in the middle of a
pixel's side, where a curve would pass anyway. Both strips keep that point.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.arrays import components, gathered, owners
from ..geometry.ground import in_pixels
from ..geometry.paths import SHELL, flatten
from ..geometry.polygons import MULTIPOLYGON_CODE, Nesting, written
from ..geometry.wkb import POLYGON_CODE, Wkb
from ..patches.rings import chained
from ..runtime.workers import Workers
from .outlines import Ranks, borders_by_row

#: Sides of pixels between two classes: in a raster that is worked on whole, in about 2 GB, and in each strip.
MOST_BORDERS, STRIP_BORDERS = 3_000_000, 1_200_000
#: A vertex within this many pixels of a seam is on it.
_ON_SEAM = 1e-5


def seams_of(ranks: Ranks) -> list[float]:
    """The rows at which to cut. The fewest borders cross each, of the rows around it."""
    borders = borders_by_row(ranks.pixels)
    total = borders.cumsum()
    if total[-1] <= MOST_BORDERS:
        return []
    count = -(-total[-1] // STRIP_BORDERS)
    low, high = (total.searchsorted((np.arange(1, count) + side) * total[-1] / count) for side in (-0.1, 0.1))
    return sorted({first + int(borders[first : last + 1].argmin()) + 0.5 for first, last in zip(low, high)})


def gaps_along(ranks: Ranks, seams: list[float]) -> np.ndarray:
    """The stretches of these seams that lie on nodata, as lines. No border may come to lie on one."""
    import shapely

    void = np.pad(ranks.pixels[np.array(seams, int)] == ranks.void, ((0, 0), (1, 1)))
    seam, column = np.nonzero(void[:, 1:] != void[:, :-1])
    return shapely.linestrings(ranks.on_map(column, np.array(seams)[seam]).reshape(-1, 2, 2))


class _Pieces(NamedTuple):
    """Features that reach a seam, as open rings."""

    xy: np.ndarray
    #: For each ring: its vertices, and whether it begins a polygon, and a feature.
    sizes: np.ndarray
    shell: np.ndarray
    first: np.ndarray
    #: For each vertex whose edge lies on a seam: its row in `xy`, and the first pixel of that edge.
    vertex: np.ndarray
    pixel: np.ndarray
    #: For each feature.
    rank: np.ndarray


class Sewing:
    """Takes the strips' polygons, and keeps those that reach a seam until all are there."""

    def __init__(self, ranks: Ranks, workers: Workers) -> None:
        self.ranks, self._workers = ranks, workers
        self._pieces: list[_Pieces] = []

    def whole_ones(self, wkb: Wkb, rank: np.ndarray, seams: list[float]) -> tuple[Wkb, np.ndarray]:
        """The features that touch none of the `seams`, and their ranks."""
        paths, (ux, vx, x, uy, vy, y) = flatten(wkb, len(wkb), self._workers).paths, self.ranks.transform
        column, row = in_pixels((ux, uy, vx, vy), paths.xy - (x, y))
        on_seam, path = np.logical_or.reduce([abs(row - seam) < _ON_SEAM for seam in seams]), owners(paths.offsets)
        edge = np.flatnonzero(on_seam[:-1] & on_seam[1:] & (abs(np.diff(row)) < 0.5) & (np.diff(path) == 0))
        pixel = row[edge].astype(np.int64) << 32 | np.minimum(column[edge], column[edge + 1]).round().astype(np.int64)
        is_cut = np.bincount(paths.feature[path[edge]], minlength=len(wkb)) > 0
        ring = is_cut[paths.feature]
        vertices = np.flatnonzero(ring[path] & (np.diff(path, append=-1) == 0))
        sizes, shell, first = np.diff(paths.offsets) - 1, paths.kind == SHELL, np.diff(paths.feature, prepend=-1) > 0
        edge = sum(len(piece.xy) for piece in self._pieces) + vertices.searchsorted(edge)
        self._pieces.append(
            _Pieces(paths.xy[vertices], sizes[ring], shell[ring], first[ring], edge, pixel, rank[is_cut])
        )
        return wkb.take(~is_cut), rank[~is_cut]

    def sewn(self) -> tuple[Wkb, np.ndarray]:
        """All the other features, and their ranks."""
        p, self._pieces = _Pieces(*map(np.concatenate, zip(*self._pieces))), []
        if not len(p.rank):
            return Wkb.from_list([]), p.rank
        offsets = np.append(0, p.sizes.cumsum())
        ring = offsets.searchsorted(p.vertex, "right") - 1
        twins, part, feature = ring[p.pixel.argsort()].reshape(-1, 2), p.shell.cumsum() - 1, p.first.cumsum() - 1
        part, feature = (components(len(each), each[twins])[each] for each in (part, feature))

        cut = np.unique(ring)
        new_offsets, vertex, shell = _around(p, offsets, cut[part[cut].argsort(kind="stable")], part)
        like = offsets.searchsorted(vertex[new_offsets[:-1]], "right") - 1
        old = np.delete(np.arange(len(p.sizes)), cut)
        like, shell = np.append(old, like), np.append(p.shell[old], shell)
        order = np.lexsort((~shell, part[like], feature[like]))
        # The new rings' vertices follow all the old ones.
        runs = np.append(old, len(p.sizes) + np.arange(len(new_offsets) - 1))[order]
        offsets, taken = gathered(np.append(offsets, offsets[-1] + new_offsets[1:]), runs)
        new = np.flatnonzero(taken >= len(p.xy))
        taken[new] = vertex[taken[new] - len(p.xy)]

        nesting = Nesting.of(feature[like[order]], part[like[order]], offsets)
        rank, xy = p.rank[np.unique(feature)], p.xy.take(taken, axis=0)
        del p, taken  # The largest patches are here, with a third of all vertices.
        return written(xy, nesting, np.full(len(rank), MULTIPOLYGON_CODE if self.ranks.eight else POLYGON_CODE)), rank


def _around(p: _Pieces, offsets: np.ndarray, shells: np.ndarray, part: np.ndarray) -> tuple[np.ndarray, ...]:
    """The rings that the edges of these shells make without the seams: offsets, vertices, and which are shells."""
    ends, vertex = gathered(offsets, shells)
    z = p.xy.view(complex).ravel().take(vertex)
    following = np.arange(1, len(vertex) + 1)
    following[ends[1:] - 1] = ends[:-1]
    winding = np.sign(((z[: ends[1]] - z[0]).conj() * (z[following[: ends[1]]] - z[0])).imag.sum())
    place, edges = np.unique(z, return_inverse=True)[1], np.flatnonzero(~np.isin(vertex, p.vertex, kind="table"))
    polygons = edges.searchsorted(ends[np.flatnonzero(np.diff(part[shells], prepend=-1, append=-1))])
    ends, order = chained(polygons, place[edges], place[following[edges]])
    order, origin = edges[order], z[edges[order[ends[:-1]]]].repeat(np.diff(ends))
    areas = np.add.reduceat(((z[order] - origin).conj() * (z[following[order]] - origin)).imag, ends[:-1])
    return ends, vertex[order], areas * winding > 0
