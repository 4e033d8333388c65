"""The README's examples run. This file needs no test extra, so it also runs on the lowest declared versions."""

import re
import shlex
import shutil
from pathlib import Path

import geopandas
import numpy as np
import rasterio

from mdl_gis.cli import main

ROOT = Path(__file__).parent.parent
README = (ROOT / "README.md").read_text("utf-8")


def test_python(monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {}
    for block in re.findall(r"```python\n(.*?)```", README, re.DOTALL):
        exec(block, names)
    assert names["simple"].count_coordinates().sum() < names["bands"].count_coordinates().sum() / 4


def test_commands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "sample_data", "sample_data")
    geopandas.read_file("sample_data/counties.gpkg").to_file("in.shp")
    place = {"crs": "EPSG:32632", "transform": rasterio.Affine(10, 0, 5e5, 0, -10, 5e6)}
    with rasterio.open("cover.tif", "w", "GTiff", 40, 40, 1, dtype="uint8", **place) as raster:
        raster.write((np.subtract(*np.indices((40, 40))) > 5).astype("uint8"), 1)
    commands = re.findall(r"(?:^|/bin/)mdl-simplify ([^#\n]*)", README, re.MULTILINE)
    assert len(commands) >= 3
    for words in map(shlex.split, commands):
        assert main(words) == 0
        assert geopandas.read_file(next(word for word in words if word.endswith(".gpkg"))).is_valid.all()
