"""Made-up layers, and ways to look at a file that do not go through the package."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import fiona
import geopandas
import numpy as np
import pytest
import shapely

SHARED = Path(__file__).resolve().parents[3] / "shared" / "data"
UTM = "EPSG:32632"
#: In the corner of a step of the first shared border, where a chord would pass it on the other side.
WELL = shapely.Point(500_451, 5_000_309)


def staircases(count=4, steps=60):
    """Strips of 10 m pixels, side by side, whose shared borders are slanted staircases."""
    rise = np.arange(2 * steps + 2)
    borders = [
        np.c_[rise // 2 + 15 * strip, (rise + 1) // 2] * 10.0 + (500_000, 5_000_000) for strip in range(count + 1)
    ]
    return [shapely.Polygon(np.vstack([right, left[::-1]])) for left, right in zip(borders, borders[1:])]


def districts():
    fields = {"name": ["Zürich", "Łódź", "O'Hare", None], "rank": np.array([3, 1, 4, 2], "int32")}
    return geopandas.GeoDataFrame({**fields, "share": [0.5, 1.25, None, 8.0]}, geometry=staircases(), crs=UTM)


def vertices(path, layer=None):
    return int(shapely.get_num_coordinates(geopandas.read_file(path, layer=layer).geometry.values).sum())


def is_coverage(polygons):
    polygons = np.asarray(polygons)
    return bool(shapely.is_valid(polygons).all() and shapely.coverage_is_valid(polygons))


def snapshot(folder):
    """Every file under a folder, hidden or not, with its bytes."""
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


def gdal_tool(name, *arguments):
    """Run one of GDAL's own programs, and return what it printed."""
    prefix = os.environ.get("MDL_QGIS_PREFIX")
    program = shutil.which(name, path=Path(prefix, "bin") if prefix else None)
    if program is None:
        pytest.skip(f"{name} is neither under MDL_QGIS_PREFIX nor on PATH")
    # Importing Fiona or rasterio can point these at data for another version of GDAL.
    environment = {key: value for key, value in os.environ.items() if key not in ("PROJ_DATA", "PROJ_LIB", "GDAL_DATA")}
    if prefix:
        environment.update(PROJ_DATA=str(Path(prefix, "share", "proj")), GDAL_DATA=str(Path(prefix, "share", "gdal")))
    done = subprocess.run([program, *map(str, arguments)], capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stderr
    return done.stdout


def _gdal_name(path):
    return f"/vsizip/{path}" if str(path).endswith(".zip") else str(path)


def ogrinfo(path, *flags):
    """Each layer by name, as ogrinfo describes it, with its features."""
    report = json.loads(gdal_tool("ogrinfo", "-json", "-al", "-features", "-ro", *flags, _gdal_name(path)))
    return {layer["name"]: {**layer, "domains": report.get("domains")} for layer in report["layers"]}


def fiona_layers(path):
    """Each layer's field types and its features' properties, as Fiona reads them."""
    layers = {}
    for name in fiona.listlayers(_gdal_name(path)):
        with fiona.open(_gdal_name(path), layer=name, ignore_geometry=True) as layer:
            layers[name] = list(layer.schema["properties"].items()), [dict(feature.properties) for feature in layer]
    return layers
