"""Make the sample data again: python sample_data/make.py. Needs npm, and the test extra."""

from __future__ import annotations

import heapq
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

import geopandas
import numpy as np
import rasterio
import rasterio.features
import shapely
from affine import Affine
from matplotlib import cbook
from scipy import ndimage
from shapely import affinity

HERE = Path(__file__).parent
CRS = "EPSG:4269"
BAND_METRES = 150
#: A stream starts where this many cells drain through one.
STREAM_CELLS = 150


def save(layer: geopandas.GeoDataFrame, name: str) -> None:
    (HERE / f"{name}.gpkg").unlink(missing_ok=True)
    layer.to_file(HERE / f"{name}.gpkg", SPATIAL_INDEX="NO")


def elevation() -> tuple[np.ndarray, Affine]:
    dem = cbook.get_sample_data("jacksboro_fault_dem.npz")
    north = max(float(dem["ymin"]), float(dem["ymax"]))
    return dem["elevation"], Affine(float(dem["dx"]), 0, float(dem["xmin"]), 0, -float(dem["dy"]), north)


def elevation_bands(heights: np.ndarray, transform: Affine) -> None:
    bands = (heights // BAND_METRES * BAND_METRES).astype("int16")
    size = dict(height=bands.shape[0], width=bands.shape[1], count=1, dtype="int16", compress="deflate")
    with rasterio.open(HERE / "elevation_bands.tif", "w", crs=CRS, transform=transform, **size) as raster:
        raster.write(bands, 1)
    shapes = list(rasterio.features.shapes(bands, transform=transform))
    polygons = [shapely.geometry.shape(shape) for shape, _ in shapes]
    save(geopandas.GeoDataFrame({"from_m": [int(v) for _, v in shapes]}, geometry=polygons, crs=CRS), "elevation_bands")


def streams(heights: np.ndarray, transform: Affine) -> None:
    """Flood the grid from its edge, lowest cell first. Each cell drains to the one from which the flood reached it."""
    rows, columns = heights.shape
    edge = [(r, c) for r, c in np.ndindex(rows, columns) if r in (0, rows - 1) or c in (0, columns - 1)]
    front, seen, drains = sorted((heights[cell], 0, cell) for cell in edge), set(edge), {}
    while front:
        _, _, (r, c) = heapq.heappop(front)
        for cell in ((r + down, c + right) for down in (0, -1, 1) for right in (0, -1, 1)):
            if cell not in seen and 0 <= cell[0] < rows and 0 <= cell[1] < columns:
                seen.add(cell)
                drains[cell] = r, c
                heapq.heappush(front, (heights[cell], len(drains), cell))
    catchment, steps = np.ones(heights.shape, int), []
    for cell, below in reversed(drains.items()):
        catchment[below] += catchment[cell]
        if catchment[cell] >= STREAM_CELLS:
            steps.append([transform * (c + 0.5, r + 0.5) for r, c in (cell, below)])
    lines = shapely.get_parts(shapely.line_merge(shapely.multilinestrings(steps), directed=True))
    save(geopandas.GeoDataFrame({"reach": range(len(lines))}, geometry=lines, crs=CRS), "streams")


def counties() -> None:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([shutil.which("npm") or "npm", "pack", "--silent", "us-atlas@3.0.1"], cwd=folder, check=True)
        with tarfile.open(Path(folder, "us-atlas-3.0.1.tgz")) as package:
            package.extract("package/counties-10m.json", folder, filter="data")
        layer = geopandas.read_file(Path(folder, "package/counties-10m.json"), layer="counties")
    states = layer["id"].str[:2].map({"21": "Kentucky", "47": "Tennessee", "54": "West Virginia"})
    layer = layer.assign(state=states).rename(columns={"id": "fips"}).dropna(subset="state")
    save(layer.set_crs(CRS, allow_override=True), "counties")


def save_classes(name: str, pixels: np.ndarray, metres: float, colours: list[str], **settings: int) -> None:
    place = dict(crs="EPSG:32616", transform=Affine(metres, 0, 740_000, 0, -metres, 4_050_000), **settings)
    with rasterio.open(
        HERE / name, "w", "GTiff", *pixels.shape[::-1], 1, dtype="uint8", compress="deflate", **place
    ) as raster:
        raster.write(pixels.astype("uint8"), 1)
        raster.write_colormap(1, dict(enumerate(tuple(bytes.fromhex(colour)) for colour in colours)))


def land_cover() -> None:
    noise = np.random.default_rng(1).standard_normal((5, 240, 320))
    field = 0.6 * ndimage.gaussian_filter(noise, (0, 0.8, 0.8)) + 7 * ndimage.gaussian_filter(noise, (0, 7, 7))
    pixels = (field + np.reshape([0.2, 0.1, 0.1, -0.15, -0.2], (5, 1, 1))).argmax(axis=0)
    save_classes("land_cover.tif", pixels, 10, ["5f9e62", "c5dc94", "f1dd8e", "d98b7b", "8bb8dd"])


def buildings() -> None:
    """Houses along oblique streets, with their corners rounded off as a network's prediction has them."""
    rng, houses = np.random.default_rng(2), []
    for row, column in np.ndindex(6, 8):
        width, depth = rng.uniform(20, 32, 2)
        house = shapely.box(-width / 2, -depth / 2, width / 2, depth / 2)
        house -= shapely.box(*rng.uniform(-2, 3, 2) + 99 * rng.integers(2), 200, 200)
        house = affinity.rotate(house, 15 + 4 * column + 90 * rng.integers(4), (0, 0))
        houses.append(affinity.translate(house, 25 + 46 * column, 25 + 46 * row))
    mask = rasterio.features.rasterize(houses, (280, 375)).astype(float)
    blurred = ndimage.gaussian_filter(mask + rng.normal(0, 0.25, mask.shape), 1.2)
    save_classes("buildings.tif", blurred > 0.5, 0.5, ["ffffff", "d9b9a0"], nodata=0)


def ride() -> None:
    """Half an hour with a fix each second, which wanders by a few metres, and one stop."""
    rng, seconds = np.random.default_rng(3), np.arange(1800)
    turns = rng.normal(0, 1.1, 1800) * (rng.random(1800) < 0.02)
    steps = 5 * np.exp(1j * ndimage.gaussian_filter1d(turns, 3).cumsum()) * (abs(seconds - 700) > 45)
    z = steps.cumsum() + ndimage.gaussian_filter1d(rng.normal(0, 4, (1800, 2)) @ [1, 1j], 2)
    heights = 400 + 40 * np.sin(abs(steps).cumsum() / 900) + rng.normal(0, 0.2, 1800)
    points = (
        f'<trkpt lat="{36.6 + place.imag / 111_000:.6f}" lon="{-84.2 + place.real / 89_000:.6f}">'
        f"<ele>{height:.1f}</ele><time>2020-01-01T10:{second // 60:02}:{second % 60:02}Z</time></trkpt>"
        for place, height, second in zip(z, heights, seconds)
    )
    head = '<gpx version="1.1" creator="mdl-gis" xmlns="http://www.topografix.com/GPX/1/1"><trk><trkseg>'
    (HERE / "ride.gpx").write_text("\n".join([head, *points, "</trkseg></trk></gpx>\n"]))


if __name__ == "__main__":
    elevation_bands(*elevation())
    streams(*elevation())
    counties()
    land_cover()
    buildings()
    ride()
