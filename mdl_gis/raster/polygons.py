"""From pixels to the polygons that the engine simplifies, whichever library read and polygonizes them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..errors import OptionError
from ..geometry.wkb import Wkb
from ..options import Options
from ..verbs import for_vectorize
from .bands import levels_of, traced_bands
from .classes import ClassArea, Grid, count_classes, pixel_areas
from .legend import Legend

if TYPE_CHECKING:
    from ..engine.outcome import Outcome


class Image(NamedTuple):
    pixels: np.ndarray
    valid: np.ndarray
    #: In rasterio's order.
    transform: Sequence[float]
    #: None if each value is its own colour.
    legend: Legend | None


class Traced(NamedTuple):
    """A raster's polygons, before they are simplified."""

    wkb: Wkb
    values: np.ndarray
    #: The pixels of each class before any merged.
    counts: dict[float, int]
    grid: Grid
    legend: Legend
    #: Whether they follow the edges of pixels, and all the options for them.
    stairs: bool
    given: dict[str, Any]

    def simplified(self, columns: Any = (), **more: Any) -> Outcome:
        from ..engine.pipeline import simplify_wkb

        return simplify_wkb(
            self.wkb, Options.parse({**self.given, **more}, columns, rows=True), self.grid.hints(self.stairs)
        )

    def reprojected(self, wkb: Wkb) -> dict[str, Any]:
        """The options for the same polygons in another CRS: those in the raster's own units are scaled."""
        growth = pixel_areas(wkb, self.grid).sum() / max(pixel_areas(self.wkb, self.grid).sum(), 1e-300)
        given, least = (
            dict(self.given),
            Options.parse({name: self.given.get(name) for name in ("crs", "min_area")}).min_area,
        )
        if len(wkb) != len(self.wkb):  # A filter has taken some, so the growth is unknown.
            return {
                name: value
                for name, value in given.items()
                if name not in ("resolution", "min_area", "classes", "keep_features")
            }
        if least is not None and least.unit != "m2":
            given["min_area"] = least.value * growth * (self.grid.pixel_area if least.unit else 1)
        if not self.stairs:
            given["resolution"] = (growth * self.grid.pixel_area) ** 0.5
        return given

    def class_areas(self, before: np.ndarray, after: np.ndarray, rows: np.ndarray) -> list[ClassArea]:
        """From the `pixel_areas` of the polygons as traced, and of the `rows` that are left."""
        from ..geometry.ground import Units

        classes, centre = sorted(self.counts), np.array(self.grid.frame.centroid.coords)
        units, which = (
            Units.of(Options.parse({"crs": self.given["crs"]}).crs, centre),
            np.searchsorted(np.array(classes), self.values),
        )
        size = self.grid.pixel_area * units.square_metres(centre[:, 1])[0]
        traced, simplified = np.bincount(which, before, len(classes)), np.bincount(which[rows], after, len(classes))
        return [
            ClassArea(
                value,
                self.counts[value],
                (round(pixels) - self.counts[value]) * self.stairs,
                area,
                None if np.isnan(size) else float(size),
            )
            for value, pixels, area in zip(classes, traced.tolist(), simplified.tolist())
        ]


#: Given ranks, which of them count, a transform and whether pixels join at corners: the patches, and each one's rank.
Polygonizer = Callable[[np.ndarray, np.ndarray, Sequence[float], bool], tuple[Wkb, np.ndarray]]


def _all_options(given: Mapping[str, Any], sieve: int | None) -> dict[str, Any]:
    if sieve is not None and (not isinstance(sieve, (int, np.integer)) or isinstance(sieve, bool) or sieve < 0):
        raise OptionError(f"sieve must be a whole number of pixels, not {sieve!r}")
    if sieve and given.get("min_area") is not None:
        raise OptionError("sieve is min_area in pixels: give only one of them")
    for name in ("classes", "keep_features"):
        if given.get(name) is not None:
            raise OptionError(f"{name} is for polygons: a raster's values are its classes, and its specks go")
    return {"crs": None, **for_vectorize({**given, "min_area": f"{sieve}px"} if sieve else given)}


def _sieved(
    ranks: np.ndarray, void: int, image: Image, grid: Grid, given: Mapping[str, Any], eight: bool
) -> np.ndarray:
    from ..geometry.ground import Units
    from ..patches.pixels import sieved

    options = Options.parse({name: given.get(name) for name in ("crs", "map_scale", "min_area")})
    if options.min_area is None:
        return ranks
    (least, unit), (_, _, _, uy, vy, y0) = options.min_area, image.transform
    y, row_area = y0 + uy * ranks.shape[1] / 2 + vy * (np.arange(len(ranks)) + 0.5), np.ones(len(ranks))
    if unit != "px":
        row_area *= grid.pixel_area
    if unit == "m2":
        units = Units.of(options.crs, np.c_[y, y])
        least, row_area = units.area_on_ground(least), row_area * units.square_metres(y) / units.metres**2
    return sieved(ranks, void, row_area, least, eight)


def _bands(image: Image, grid: Grid, given: dict[str, Any], threshold: Any) -> Traced:
    from ..geometry.shapes import to_wkb

    if image.legend is None:
        raise OptionError("threshold needs one band of values, and the raster has colours: say which band")
    levels = levels_of(threshold)
    polygons, values = traced_bands(image.pixels, image.valid, image.transform, levels)
    counts = np.bincount(levels.searchsorted(image.pixels[image.valid], "right"), minlength=len(levels) + 1)[1:]
    given = {"resolution": grid.pixel_area**0.5, "snap": 0, **given}
    if (least := Options.parse({name: given.get(name) for name in ("crs", "min_area")}).min_area) is not None:
        given |= {"min_area": least.value * grid.pixel_area if least.unit == "px" else given["min_area"]}
        given |= {"classes": "value", "keep_features": False}
    return Traced(
        to_wkb(polygons), values, dict(zip(levels.tolist(), counts.tolist())), grid, Legend({}, {}), False, given
    )


def traced(
    image: Image, given: Mapping[str, Any], polygonize: Polygonizer, sieve: int | None, eight: bool, threshold: Any
) -> Traced:
    """The image's patches with the small ones merged, or with a `threshold` its bands."""
    given, grid = _all_options(given, sieve), Grid.of(image.transform, image.pixels.shape)
    if threshold is not None:
        return _bands(image, grid, given, threshold)
    counts = count_classes(image.pixels, image.valid)
    values, void = np.array(sorted(counts), image.pixels.dtype), len(counts)
    # GDAL traces 32-bit integers, and ranks fit those.
    ranks = np.searchsorted(values, image.pixels).astype(np.uint8 if void < 256 else np.int32)
    ranks[~image.valid] = void
    ranks = _sieved(ranks, void, image, grid, given, eight)
    wkb, found = polygonize(ranks, ranks != void, image.transform, eight)
    return Traced(wkb, values[found], counts, grid, image.legend or Legend.of_colours(values), True, given)
