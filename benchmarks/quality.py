"""Measure how close the results are to the truth, beside the peers at their best setting, and print Markdown tables.

    python benchmarks/quality.py

The scenes are made here from fixed seeds, and none was used to choose a constant. Needs the bench extra. mapshaper is
looked for on PATH.
"""

from __future__ import annotations

import itertools
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import geopandas
import layers
import numpy as np
import rasterio.features
import shapely
from run import Rows, show, size
from scipy import ndimage

import mdl_gis
from mdl_gis.cli import main as command

SIDE, SEEDS = 500, (11, 12, 13)
TOLERANCES = 0.5, 0.75, 1.0, 1.25, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0


def straight_fields(rng: np.random.Generator) -> np.ndarray:
    cells = shapely.voronoi_polygons(
        shapely.multipoints(rng.uniform(0, SIDE, (60, 2))), extend_to=shapely.box(-99, -99, 999, 999)
    )
    return shapely.get_parts(cells)


def curved_fields(rng: np.random.Generator) -> np.ndarray:
    dense = shapely.segmentize(straight_fields(rng), 1.0)
    return shapely.transform(dense, lambda xy: xy + 7 * np.sin(xy[:, ::-1] / 23))


def _scattered(rng: np.random.Generator, outlines: np.ndarray) -> np.ndarray:
    """100 outlines as complex numbers, turned at random and set in rows."""
    row, column = np.indices((10, 10)).reshape(2, -1, 1)
    z = (
        outlines * np.exp(2j * np.pi * rng.random((100, 1)))
        + 50 * (column + 1j * row)
        + 25
        + 25j
        + rng.random((100, 1))
    )
    return shapely.polygons(np.dstack([z.real, z.imag]))


def houses(rng: np.random.Generator) -> np.ndarray:
    (w, h), (a, b) = rng.uniform(16, 32, (2, 100, 1)), rng.uniform(0.4, 0.7, (2, 100, 1))
    return _scattered(
        rng, np.hstack([0 * w, w, w + h * b * 1j, w * a + h * b * 1j, w * a + h * 1j, h * 1j]) - (w + h * 1j) / 2
    )


def ponds(rng: np.random.Generator) -> np.ndarray:
    angle = np.linspace(0, 2 * np.pi, 240, endpoint=False)
    radius = 15 + sum(
        rng.uniform(0, 5 / lobes, (100, 1)) * np.sin(lobes * angle + rng.uniform(0, 7, (100, 1))) for lobes in (2, 3, 5)
    )
    return _scattered(rng, radius * np.exp(1j * angle))


def tanks(rng: np.random.Generator) -> np.ndarray:
    return _scattered(rng, rng.uniform(8, 22, (100, 1)) * np.exp(1j * np.linspace(0, 2 * np.pi, 240, endpoint=False)))


def _edges(polygons: Any) -> shapely.STRtree:
    xy, ring = shapely.get_coordinates(shapely.get_rings(shapely.get_parts(polygons)), return_index=True)
    return shapely.STRtree(shapely.linestrings(np.stack([xy[:-1], xy[1:]], axis=1)[np.diff(ring) == 0]))


def distance(result: Any, truth: Any) -> float:
    """The mean distance between their borders, both ways, away from the raster's edge."""
    means = []
    for one, other in itertools.permutations([_edges(result), _edges(truth)]):
        lengths = shapely.length(one.geometries)
        places = np.arange(0.5, lengths.sum(), 2.0)
        edge = lengths.cumsum().searchsorted(places)
        points = shapely.line_interpolate_point(one.geometries[edge], lengths.cumsum()[edge] - places)
        points = points[(abs(shapely.get_coordinates(points) - SIDE / 2) < SIDE / 2 - 3).all(axis=1)]
        means.append(other.query_nearest(points, return_distance=True, all_matches=False)[1].mean())
    return float(np.mean(means))


def _span(values: Any, form: str = ".2f") -> str:
    return "-".join(dict.fromkeys(format(value, form) for value in (min(values), max(values))))


def _scores(scene: Any, seed: int) -> list[float]:
    from buildingregulariser import regularize_geodataframe

    truth = scene(np.random.default_rng(seed))
    labels = rasterio.features.rasterize(zip(truth, itertools.count(1)), (SIDE, SIDE), dtype="int32")
    stairs = mdl_gis.vectorize(labels, nodata=0, keep=1, model="line", fit=False).set_crs(3857)
    peers = [shapely.coverage_simplify(stairs.geometry.values, tolerance) for tolerance in TOLERANCES]
    if scene in (houses, tanks):
        peers += [regularize_geodataframe(stairs, simplify_tolerance=each, num_cores=1).geometry for each in TOLERANCES]
    ours = stairs.mdl.simplify(), stairs.mdl.simplify(fit=True), mdl_gis.vectorize(labels, nodata=0)
    return [min(distance(peer, truth) for peer in peers), *(distance(each.geometry, truth) for each in ours)]


def truth_recovered() -> Rows:
    """The mean distance from the true borders: the best peer's in pixels, and ours over that."""
    yield ["Scene", "Peer, pixels", "`simplify`", "With `fit`", "`vectorize`"]
    for scene in straight_fields, curved_fields, houses, ponds, tanks:
        peer, *ours = np.array([_scores(scene, seed) for seed in SEEDS]).T
        yield [scene.__name__.replace("_", " "), _span(peer), *(_span(each / peer) for each in ours)]


def _root_mean_square(lines: np.ndarray, source: np.ndarray) -> float:
    xy, line = shapely.get_coordinates(source, return_index=True)
    return float(np.sqrt(np.mean(shapely.distance(shapely.points(xy), lines[line]) ** 2)))


def amounts() -> Rows:
    """On rivers, against Douglas-Peucker: displacement at the same count, and vertices at the same bound."""
    yield ["Its tolerance", "It keeps", "Displacement with `keep`", "With `fit` too", "Vertices with `tolerance`"]
    source = layers.rivers(50_000)
    for tolerance in 2, 8, 30:
        peer = shapely.simplify(source, tolerance)
        ours = (mdl_gis.simplify(source, keep=size(peer), fit=fit) for fit in (False, True))
        ratios = [_root_mean_square(each, source) / _root_mean_square(peer, source) for each in ours]
        ratios.append(size(mdl_gis.simplify(source, tolerance=tolerance)) / size(peer))
        yield [f"{tolerance} m", f"{size(peer) / size(source):.0%}", *(f"{ratio:.2f}" for ratio in ratios)]


def small_patches() -> Rows:
    """A speckled raster with rare classes, against GDAL's sieve."""
    yield ["Sieve", "Worst class's change", "GDAL's", "Pixels that keep their class", "GDAL's"]
    noise = np.random.default_rng(SEEDS[0]).standard_normal((6, SIDE, SIDE))
    field = ndimage.gaussian_filter(noise, (0, 1, 1)) + 5 * ndimage.gaussian_filter(noise, (0, 6, 6))
    pixels = (field - 0.15 * np.arange(6)[:, None, None]).argmax(axis=0).astype("uint8")
    for sieve in 9, 50:
        patches = mdl_gis.vectorize(pixels, sieve=sieve, keep=1, model="line", fit=False)
        ours = rasterio.features.rasterize(zip(patches.geometry, patches["value"]), pixels.shape)
        results, counts = (ours, rasterio.features.sieve(pixels, sieve)), np.bincount(pixels.ravel())
        worst = [abs(np.bincount(each.ravel(), minlength=6) / counts - 1).max() for each in results]
        yield [sieve, *(f"{share:.1%}" for share in (*worst, *(np.mean(each == pixels) for each in results)))]


def file_size() -> Rows:
    """The area that lies in the wrong country, over mapshaper's, in a file no larger than its own."""
    yield ["Format", "mapshaper keeps", "Size", "Misplaced area"]
    source = layers.countries(300_000)
    with tempfile.TemporaryDirectory() as folder:
        geopandas.GeoDataFrame({"n": range(len(source))}, geometry=source, crs=4326).to_file(path := f"{folder}/in.shp")
        for kind, share in (
            itertools.product(("topojson", "geojson"), ("2%", "10%")) if shutil.which("mapshaper") else ()
        ):
            ours, peer = (Path(folder, f"{name}.{kind}") for name in ("ours", "peer"))
            flags = ["-simplify", share, "keep-shapes", "-o", "force", *["precision=0.01"] * (kind == "geojson")]
            subprocess.run(["mapshaper", path, "-quiet", *flags, f"format={kind}", peer], check=True)
            command(["-q", "-overwrite", str(ours), path, "--max-size", str(limit := peer.stat().st_size)])
            maps = (shapely.make_valid(geopandas.read_file(each).geometry.values) for each in (ours, peer))
            wrong = [shapely.area(shapely.symmetric_difference(each, source)).sum() for each in maps]
            yield [kind, share, f"{limit / 1000:.0f} kB", f"{wrong[0] / wrong[1]:.2f}"]


if __name__ == "__main__":
    for section in truth_recovered, amounts, small_patches, file_size:
        print(f"\n## {section.__name__}\n\n{section.__doc__}\n")
        show(section())
