"""A raster's grid and its classes: which rasters are taken, and what became of each class's area."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..errors import MdlError
from ..figures.numbers import areas_text
from ..geometry.wkb import Wkb
from ..topology.frame import Frame
from .legend import Legend

if TYPE_CHECKING:
    from ..engine.source import Hints

#: Two Sentinel-2 tiles. The raster and the result are held in memory.
MAX_PIXELS = 250_000_000
#: Up to this many values are always taken as classes.
FEW_CLASSES = 64
#: A patch of fewer pixels than this has no shape to simplify.
SPECK_PIXELS = 4


class Image(NamedTuple):
    pixels: np.ndarray
    valid: np.ndarray
    #: In rasterio's order.
    transform: Sequence[float]
    #: None if each value is its own colour.
    legend: Legend | None


class Grid(NamedTuple):
    """Where a raster lies on the map."""

    #: The two pixel vectors: (ux, uy) along a row, (vx, vy) down a column. None once it is reprojected.
    pixel: tuple[float, float, float, float] | None
    #: The raster's outline, as a Shapely polygon.
    frame: Any

    @classmethod
    def of(cls, transform: Sequence[float], shape: Sequence[float], top: float = 0) -> Grid:
        """`transform` is in rasterio's order, and `shape` is rows and columns. The rows above `top` are left out."""
        import shapely

        (ux, vx, x, uy, vy, y), (rows, columns) = transform[:6], shape
        corners = (0, top), (columns, top), (columns, rows), (0, rows)
        return cls((ux, uy, vx, vy), shapely.Polygon([(x + i * ux + j * vx, y + i * uy + j * vy) for i, j in corners]))

    @property
    def pixel_area(self) -> float:
        ux, uy, vx, vy = self.pixel or (1, 0, 0, 1)
        return abs(ux * vy - uy * vx)

    def hints(self, stairs: bool) -> Hints:
        """For polygons along the edges of its pixels, which are sieved already, or else for contours."""
        from ..engine.source import Hints

        return Hints(pixel=self.pixel if stairs else None, frame=Frame(self.frame), sieved=stairs, apart=True)


class ClassArea(NamedTuple):
    """One class's area, in pixels, at each step."""

    value: float
    pixels: int
    #: Pixels that the sieve gave to the class, or took from it if negative.
    sieved: int
    area: float
    #: Of one pixel, if the raster has a CRS.
    square_metres: float | None = None

    def __str__(self) -> str:
        before = self.pixels + self.sieved
        sieve = f", sieve {self.sieved:+,} px ({self.sieved / self.pixels:+.2%})" if self.sieved else ""
        change = f", simplifying {self.area / before - 1:+.2%}" if before else ""
        ground = ""
        if self.square_metres:
            ground = f" ({areas_text(self.pixels * self.square_metres, self.area * self.square_metres)})"
        return f"class {self.value}: {self.pixels:,} px{sieve}{change}, area {self.area:,.1f} px{ground}"


def refuse_oversized(width: int, height: int) -> None:
    """Call this before reading the pixels."""
    if width * height > MAX_PIXELS:
        raise MdlError(f"the raster has {width:,} x {height:,} pixels, and the limit is {MAX_PIXELS:,}: clip it first")


def count_classes(band: np.ndarray, valid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The values where `valid` is true, and the pixels of each. A continuous raster is refused."""
    ordered = band[valid]
    ordered.sort(kind="stable" if band.itemsize <= 2 else None)  # For small types that is a radix sort.
    starts = np.flatnonzero(np.append(len(ordered) > 0, ordered[1:] != ordered[:-1]))
    values, counts = ordered[starts], np.diff(starts, append=len(ordered))
    if len(values) > FEW_CLASSES:
        # Thousands of labels can be classes too; what marks a surface is that neighbours seldom agree.
        # The commonest value is left out because a sea at height 0 would outvote the land.
        pairs = valid[:, 1:] & valid[:, :-1] & (band[:, 1:] != values[counts.argmax()])
        changes = np.count_nonzero(pairs & (band[:, 1:] != band[:, :-1]))
        if 2 * changes > np.count_nonzero(pairs) or (values % 1).any():
            raise MdlError(
                f"the raster is continuous, not classified: it has {len(values):,} different values. "
                "Classify it first, or give a threshold"
            )
    return values, counts


def packed(bands: np.ndarray) -> np.ndarray:
    """Red, green and blue as one number, 0xRRGGBB."""
    return bands[0].astype(np.int32) << 16 | bands[1].astype(np.int32) << 8 | bands[2]


def pixel_areas(wkb: Wkb, grid: Grid) -> np.ndarray:
    """Each polygon's area in pixels."""
    from ..geometry.sizes import plane_areas

    return plane_areas(wkb) / grid.pixel_area


def sieve_hint(before: np.ndarray) -> str | None:
    """Advice for when most polygons are specks, given their `pixel_areas` as traced."""
    specks = np.count_nonzero(np.rint(before) < SPECK_PIXELS)
    if 2 * specks <= len(before):
        return None
    return (
        f"{specks / len(before):.0%} of the polygons are under {SPECK_PIXELS} pixels and cannot get simpler: "
        f"a sieve of {SPECK_PIXELS} merges them into their neighbours"
    )
