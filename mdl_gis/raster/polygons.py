"""From pixels to the polygons that the engine simplifies, whichever library read them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ..errors import OptionError
from ..geometry.wkb import Wkb
from ..options import Options
from ..patches.seams import without_seams
from ..runtime.workers import Workers
from ..values import Area
from ..verbs import for_vectorize
from .bands import levels_of, traced_bands
from .classes import ClassArea, Grid, Image, count_classes
from .legend import Legend
from .outlines import Ranks, outlines

#: The column that holds each polygon's class.
VALUE = "value"


class Traced(NamedTuple):
    """A raster that is ready to give its polygons."""

    #: Its sieved pixels, or else the bands between its thresholds with the rank of each.
    source: Ranks | tuple[Wkb, np.ndarray]
    #: For each rank: its value, and its pixels before any merged.
    values: np.ndarray
    counts: np.ndarray
    grid: Grid
    legend: Legend
    #: All the options.
    given: dict[str, Any]

    @property
    def stairs(self) -> bool:
        """Whether the polygons follow the edges of pixels."""
        return isinstance(self.source, Ranks)

    def polygons(self, workers: Workers) -> tuple[Wkb, np.ndarray]:
        """All of them, not yet simplified, and the rank of each."""
        if isinstance(self.source, Ranks):
            return outlines(self.source, 0, len(self.source.pixels), workers)
        return self.source

    def columns(self, rank: np.ndarray, field: str = VALUE) -> dict[str, np.ndarray]:
        return {field: self.values[rank], **self.legend.columns(self.values[rank])}

    def scaled(self, growth: float) -> dict[str, Any]:
        """The options for another CRS, in whose units an area is so many times as large."""
        given, least = dict(self.given), _least_area(self.given)
        if least is not None and least.unit != "m2":
            given["min_area"] = least.value * growth * (self.grid.pixel_area if least.unit else 1)
        if not self.stairs:
            given["resolution"] = (growth * self.grid.pixel_area) ** 0.5
        return given

    def by_class(self, areas: np.ndarray, rank: np.ndarray) -> np.ndarray:
        return np.bincount(rank, areas, len(self.values))

    def class_areas(self, before: np.ndarray, after: np.ndarray) -> list[ClassArea]:
        """From each class's area in pixels, as traced and in the end."""
        from ..geometry.ground import Units

        centre = np.array(self.grid.frame.centroid.coords)
        units = Units.of(Options.parse({"crs": self.given["crs"]}).crs, centre)
        size = self.grid.pixel_area * units.square_metres(centre[:, 1])[0]
        sieved = (before.round().astype(np.int64) - self.counts) * self.stairs
        columns = (column.tolist() for column in (self.values, self.counts, sieved, after))
        return [ClassArea(*row, None if np.isnan(size) else float(size)) for row in zip(*columns)]  # type: ignore[call-arg, arg-type]


def _least_area(given: Mapping[str, Any]) -> Area | None:
    return Options.parse({name: given.get(name) for name in ("crs", "map_scale", "min_area")}).min_area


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

    if (area := _least_area(given)) is None:
        return ranks
    (least, unit), (_, _, _, uy, vy, y0) = area, image.transform
    y, row_area = y0 + uy * ranks.shape[1] / 2 + vy * (np.arange(len(ranks)) + 0.5), np.ones(len(ranks))
    if unit != "px":
        row_area *= grid.pixel_area
    if unit == "m2":
        units = Units.of(Options.parse({"crs": given["crs"]}).crs, np.c_[y, y])
        least, row_area = units.area_on_ground(least), row_area * units.square_metres(y) / units.metres**2
    return sieved(ranks, void, row_area, least, eight)


def _joins(given: Mapping[str, Any]) -> bool:
    """Plain lines follow the pixels as they are."""
    snap = Options.parse({name: given.get(name) for name in ("crs", "snap")}).snap
    return given["model"] != "line" and (snap is None or snap.value > 0)


def _bands(image: Image, grid: Grid, given: dict[str, Any], threshold: Any) -> Traced:
    from ..geometry.shapes import to_wkb

    if image.legend is None:
        raise OptionError("threshold needs one band of values, and the raster has colours: say which band")
    levels = levels_of(threshold)
    polygons, rank = traced_bands(image.pixels, image.valid, image.transform, levels)
    counts = np.bincount(levels.searchsorted(image.pixels[image.valid], "right"), minlength=len(levels) + 1)[1:]
    given = {"resolution": grid.pixel_area**0.5, **given}
    if (least := _least_area(given)) is not None:
        given |= {"min_area": least.value * grid.pixel_area if least.unit == "px" else given["min_area"]}
        given |= {"classes": VALUE, "keep_features": False}
    return Traced((to_wkb(polygons), rank), levels, counts, grid, Legend({}, {}), given)


def traced(image: Image, given: Mapping[str, Any], sieve: int | None, eight: bool, threshold: Any) -> Traced:
    """The image's patches with the small ones merged, or with a `threshold` its bands."""
    given, grid = _all_options(given, sieve), Grid.of(image.transform, image.pixels.shape)
    if threshold is not None:
        return _bands(image, grid, given, threshold)
    values, counts = count_classes(image.pixels, image.valid)
    void = len(values)
    ranks = np.searchsorted(values, image.pixels).astype(np.uint8 if void < 256 else np.int32, order="C")
    ranks[~image.valid] = void
    if _joins(given):
        ranks = without_seams(ranks, void)
    source = Ranks(_sieved(ranks, void, image, grid, given, eight), void, image.transform, eight)
    return Traced(source, values, counts, grid, image.legend or Legend.of_colours(values), given)
