"""The libraries that people draw web maps with, in a real browser. Screenshots are left in pytest's tmp_path."""

import base64
import io
import json
from pathlib import Path

import geopandas
import numpy as np
import pytest
import shapely
from maps import SAMPLES, SHARED
from matplotlib.image import imread

import mdl_gis
from mdl_gis.cli import main

HERE = Path(__file__).parent
ATLAS = HERE / "node_modules/world-atlas/countries-50m.json"
pytestmark = pytest.mark.skipif(not ATLAS.exists(), reason="needs `npm install` in tests/web")
#: Brazil, Siberia, Chukotka and Antarctica. Then the three oceans.
LAND, SEA = [[-52, -10], [100, 63], [-176, 67.2], [60, -80]], [[-30, 30], [-140, 0], [80, -25]]


@pytest.fixture(params=["cut at 180 degrees", "stitched, as d3 has it"])
def world(request):
    path = SHARED / "data/ne_10m_countries.gpkg" if request.param.startswith("cut") else ATLAS
    if not path.exists():
        pytest.skip(f"needs {path.name}")
    return [str(path), "countries"] if path == ATLAS else [str(path), "-select", "NAME"]


def test_topojson_client_decodes_the_same_coordinates(page):
    counties = geopandas.read_file(SAMPLES / "counties.gpkg").set_crs(None, allow_override=True)
    options = {"keep": 0.5, "precision": 1e-4}
    page.goto((HERE / "d3.html").as_uri())
    decoded = geopandas.GeoDataFrame.from_features(page.evaluate("decode", mdl_gis.to_topojson(counties, **options)))
    expected = counties.mdl.simplify(**options)
    decoded.geometry = shapely.transform(decoded.geometry.values, lambda xy: xy.round(9))
    assert decoded.normalize().geom_equals_exact(expected.normalize(), 1e-12).all()
    assert decoded.drop(columns="geometry").to_dict() == counties.drop(columns="geometry").to_dict()


def test_d3_draws_the_world(page, world, tmp_path):
    assert main([str(tmp_path / "world.topojson"), *world, "--max-size", "100kB"]) == 0
    page.goto((HERE / "d3.html").as_uri())
    topology = json.loads((tmp_path / "world.topojson").read_bytes())
    drawn = page.evaluate("([topology, places]) => draw(topology, places)", [topology, LAND + SEA])
    page.screenshot(path=tmp_path / "d3.png")
    assert drawn["painted"] == [True] * len(LAND) + [False] * len(SEA)
    # A ring that is wound the wrong way stands for all the rest of the globe.
    assert min(drawn["shares"]) > 0 and sum(drawn["shares"]) == pytest.approx(0.288, abs=0.003)


def test_maplibre_draws_the_world_without_a_seam(page, world, tmp_path):
    assert main([str(tmp_path / "world.pmtiles"), *world, "-nln", "world", "--zooms", "0-5"]) == 0
    page.set_viewport_size({"width": 1024, "height": 720})
    page.goto((HERE / "maplibre.html").as_uri())
    tiles = base64.b64encode((tmp_path / "world.pmtiles").read_bytes()).decode()
    page.evaluate("(tiles) => load(tiles, 'world')", tiles)
    assert "Iceland" in {name for row in page.evaluate("show([0, 15], 1, true)").values() for name in row.values()}
    page.screenshot(path=tmp_path / "world.png")
    page.evaluate("show([14, 50], 4, true)")
    page.screenshot(path=tmp_path / "europe.png")
    # These views are all land, with borders and the edges of tiles across them.
    for centre, zoom in ([20, 16], 5), ([97, 47], 4.3), ([-60, -12], 5.4):
        assert len(page.evaluate(f"show({centre}, {zoom}, false)")) >= 2
        pixels = imread(io.BytesIO(page.screenshot()))
        assert len(np.unique(pixels.reshape(-1, pixels.shape[2]), axis=0)) == 1 and pixels[0, 0, 0] < 0.7
