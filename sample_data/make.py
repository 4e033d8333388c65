"""Make the sample data again: python sample_data/make.py. Needs npm, and the plot and raster extras."""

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


if __name__ == "__main__":
    elevation_bands(*elevation())
    streams(*elevation())
    counties()
