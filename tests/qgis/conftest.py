"""The built ZIP, QGIS profiles that hold it, and small data to run it on."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from qgis_install import PLUGIN, PROJECT, Qgis

# These run in QGIS's own Python, started by test_qgis_inside.py.
collect_ignore = ["inside"]


@pytest.fixture(scope="session")
def plugin_zip(tmp_path_factory):
    folder = tmp_path_factory.mktemp("zip")
    subprocess.run([sys.executable, PROJECT / "qgis_plugin/build_zip.py", folder], check=True, capture_output=True)
    [built] = folder.iterdir()
    return built


@pytest.fixture(scope="session")
def prefix():
    if not os.environ.get("MDL_QGIS_PREFIX"):
        pytest.skip("needs real QGIS: set MDL_QGIS_PREFIX as docs/qgis.md describes")
    return Path(os.environ["MDL_QGIS_PREFIX"]).resolve()


@pytest.fixture(scope="session")
def unzipped(prefix, plugin_zip, tmp_path_factory):
    """Unpacked once and linked into each profile, so that Numba compiles once."""
    folder = tmp_path_factory.mktemp("plugins")
    with zipfile.ZipFile(plugin_zip) as archive:
        archive.extractall(folder)
    return folder / PLUGIN


@pytest.fixture(scope="session")
def new_qgis(prefix, unzipped, tmp_path_factory):
    def make(*without):
        qgis = Qgis(prefix, tmp_path_factory.mktemp("qgis"), without)
        (qgis.profile / "python/plugins").mkdir(parents=True)
        (qgis.profile / "python/plugins" / PLUGIN).symlink_to(unzipped)
        enabled = qgis.call("qgis_process", "plugins", "enable", PLUGIN)
        assert enabled.returncode == 0, enabled.stdout + enabled.stderr
        return qgis

    return make


@pytest.fixture(scope="session", params=["numba", "stock"])
def qgis(request, new_qgis):
    return new_qgis() if request.param == "numba" else new_qgis("numba", "llvmlite")


@pytest.fixture(scope="session")
def data(prefix, tmp_path_factory):
    """cover.tif with fields of six classes, its polygons in fields.gpkg, and those dissolved in regions.gpkg.

    styled.gpkg is what the command makes of a raster with a palette.
    """
    import geopandas
    import rasterio.features
    import shapely.geometry

    from mdl_gis.cli import main

    folder = tmp_path_factory.mktemp("data")
    seeds = np.random.default_rng(1).uniform(0, 80, (24, 2))
    rows, columns = np.indices((80, 80))
    nearest = np.hypot(rows[..., None] - seeds[:, 0], columns[..., None] - seeds[:, 1]).argmin(axis=2)
    pixels = (nearest % 6 * 10 + 10).astype(np.uint8)
    pixels[:6, :9] = 0
    pixels[40, 40:42] = 70
    grid = {"crs": "EPSG:32632", "transform": rasterio.Affine(10, 0, 500_000, 0, -10, 5_200_000)}
    with rasterio.open(folder / "cover.tif", "w", "GTiff", 80, 80, 1, dtype="uint8", nodata=0, **grid) as raster:
        raster.write(pixels, 1)
    patches, values = zip(*rasterio.features.shapes(pixels, pixels > 0, transform=grid["transform"]))
    fields = geopandas.GeoDataFrame(
        {"value": np.array(values, int), "name": [f"Äcker {row}" for row in range(len(values))]},
        geometry=[shapely.geometry.shape(patch) for patch in patches],
        crs=grid["crs"],
    )
    fields.to_file(folder / "fields.gpkg")
    fields.dissolve(fields["value"].to_numpy() > 30).to_file(folder / "regions.gpkg", index=False)
    with rasterio.open(folder / "palette.tif", "w", "GTiff", 80, 80, 1, dtype="uint8", **grid) as raster:
        raster.write((pixels > 30).astype(np.uint8), 1)
        raster.write_colormap(1, {0: (34, 139, 34), 1: (30, 100, 200)})
    assert main([str(folder / "styled.gpkg"), str(folder / "palette.tif")]) == 0
    return folder
