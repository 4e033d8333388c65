"""TopoJSON, --max-size and vector tiles."""

import json
import re
import sqlite3
from pathlib import Path

import geopandas
import numpy as np
import pyogrio
import pytest
import shapely
from cli_support import districts, is_coverage, snapshot
from maps import SAMPLES

COUNTIES, BANDS = SAMPLES / "counties.gpkg", SAMPLES / "elevation_bands.gpkg"
#: With a transform, a reversed arc, two objects and every kind of id.
TOPOLOGY = {
    "type": "Topology",
    "credit": "made up",
    "transform": {"scale": [0.5, 0.25], "translate": [10, 40]},
    "arcs": [[[2, 0], [0, 4]], [[2, 0], [-2, 0], [0, 4], [2, 0]], [[2, 4], [2, 0], [0, -4], [-2, 0]]],
    "objects": {
        "fields": {
            "type": "GeometryCollection",
            "geometries": [
                {"type": "Polygon", "arcs": [[1, -1]], "id": "007", "properties": {"name": "Zürich", "tags": [1, "a"]}},
                {"type": "MultiPolygon", "arcs": [[[0, 2]]], "id": 8},
                {"type": None, "properties": {"name": None}},
            ],
        },
        "well": {"type": "Point", "coordinates": [1, 1]},
    },
}


def read(path):
    return json.loads(Path(path).read_bytes())


def tiles_at(path, zoom, layer=None):
    """GDAL's reader would clip the pieces, and lose some."""
    return geopandas.read_file(path, layer=layer, ZOOM_LEVEL=zoom, CLIP="NO")


@pytest.mark.parametrize("target", [["a.topojson"], ["a.topo.json"], ["a.json", "-f", "TopoJSON"]])
def test_gdal_reads_our_topojson_as_the_same_map(run, source, target):
    run(*target, source, "--precision", "1")
    run("a.gpkg", source, "--precision", "1")
    assert read(target[0])["type"] == "Topology" and "32632" in str(read(target[0])["crs"])
    ours, expected = geopandas.read_file(f"TopoJSON:{target[0]}"), geopandas.read_file("a.gpkg")
    assert shapely.equals(ours.geometry.values, expected.geometry.values).all()
    assert not shapely.is_ccw(ours.exterior.values).any() and ours["name"].tolist()[:3] == ["Zürich", "Łódź", "O'Hare"]


def test_topojson_keeps_its_objects_ids_and_members(run):
    Path("in.topojson").write_text(json.dumps(TOPOLOGY))
    run("out.topojson", "in.topojson")
    out = read("out.topojson")
    fields = out["objects"]["fields"]["geometries"]
    assert list(out["objects"]) == ["fields", "well"] and out["credit"] == "made up" and len(out["arcs"]) == 3
    assert [(each["type"], each.get("id")) for each in fields] == [
        ("Polygon", "007"),
        ("MultiPolygon", 8),
        (None, None),
    ]
    assert fields[0]["properties"] == {"name": "Zürich", "tags": [1, "a"]}


@pytest.mark.parametrize("name", ["in.topojson", "in.topo.json", "in.json"])
def test_topojson_without_a_crs_is_in_lon_lat(run, name):
    Path(name).write_text(json.dumps(TOPOLOGY))
    run("out.gpkg", name, "--tolerance", "1m")
    fields = geopandas.read_file("out.gpkg", layer="fields")
    assert fields.crs == "EPSG:4326" and fields.geometry[0].equals(shapely.box(10, 40, 11, 41))
    assert geopandas.read_file("out.gpkg", layer="well").geometry[0] == shapely.Point(10.5, 40.25)
    run("some.topojson", name, "fields", "-where", "name = 'Zürich'")
    assert [each["id"] for each in read("some.topojson")["objects"]["fields"]["geometries"]] == ["007"]


def test_topojson_beyond_lon_lat_has_no_crs(refused):
    Path("in.topojson").write_text(json.dumps({**TOPOLOGY, "transform": {"scale": [200, 200], "translate": [0, 0]}}))
    assert "needs a CRS" in refused("out.gpkg", "in.topojson", "--tolerance", "1m")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"arcs": []}, "arc"),
        ({"objects": {"a": {"type": "POINT"}}}, "'POINT' is no type"),
        ({"objects": {"a": {"type": "Polygon"}}}, "lacks 'arcs'"),
        ({"type": "X"}, "not a Topology"),
    ],
)
def test_malformed_topojson(refused, change, cause):
    Path("in.topojson").write_text(json.dumps({**TOPOLOGY, **change}))
    assert cause in refused("out.gpkg", "in.topojson")


@pytest.mark.parametrize(("name", "limit"), [("a.topojson", 62_000), ("a.geojson", 110_000)])
def test_a_size_is_used_and_not_passed(run, name, limit):
    assert "to fit, it has" in run(name, COUNTIES, "--max-size", f"{limit // 1000}kB").err
    assert 0.9 * limit < Path(name).stat().st_size <= limit
    result, source = geopandas.read_file(name), geopandas.read_file(COUNTIES)
    assert len(result) == len(source) and is_coverage(result.geometry)
    areas = [shapely.area(layer.geometry.values) for layer in (result, source)]
    assert np.abs(areas[0] / areas[1] - 1).max() < 0.2


@pytest.mark.parametrize(("limit", "cause"), [("2kB", "attributes alone"), ("28kB", "simplest shapes")])
def test_a_size_that_is_too_small_names_one_that_fits(run, refused, limit, cause):
    message = refused("a.topojson", COUNTIES, "--max-size", limit)
    assert cause in message and not Path("a.topojson").exists()
    run("a.topojson", COUNTIES, "--max-size", re.findall(r"give ([\d.]+ kB)", message)[0])


@pytest.mark.parametrize("source", ["elevation_bands.tif", "in.parquet"])
@pytest.mark.parametrize("flags", [[], ["--max-size", "80kB"]])
def test_other_sources_give_topojson(run, source, flags):
    geopandas.read_file(COUNTIES).to_parquet("in.parquet")
    run("a.topojson", source if source.startswith("in") else SAMPLES / source, *flags)
    assert is_coverage(geopandas.read_file("a.topojson").geometry)
    assert not flags or Path("a.topojson").stat().st_size <= 80_000


@pytest.mark.parametrize("name", ["a.pmtiles", "a.mbtiles"])
def test_neighbours_meet_at_every_zoom(run, name):
    run(name, COUNTIES, "--zooms", "3-8")
    source = geopandas.read_file(COUNTIES).to_crs(3857)
    for zoom in range(3, 9):
        pieces, cell = tiles_at(name, zoom), 40_075_017 / 4096 / 2**zoom
        assert pieces.is_valid.all() and set(pieces["name"]) == set(source["name"])
        counties = pieces.dissolve("mvt_id")
        land = counties.union_all()
        assert len(counties) == len(source) and land.area == pytest.approx(source.area.sum(), rel=0.005)
        # In a tile's margin, which is not drawn, a rounded cut may differ from the next tile's border by half a cell.
        assert counties.area.sum() - land.area < cell * counties.length.sum() / 50
        assert not land.buffer(cell / 1000).interiors


def test_classes_merge_from_zoom_to_zoom(run):
    zooms = json.loads(run("a.mbtiles", BANDS, "--zooms", "8-11", "--classes", "from_m", "--json").out)["zooms"]
    counts = [level["features"] for level in zooms]
    assert counts == sorted(set(counts)) and counts[0] < counts[-1] / 3
    whole = geopandas.read_file(BANDS).to_crs(3857).area.sum()
    assert tiles_at("a.mbtiles", 8).union_all().area == pytest.approx(whole, rel=0.002)


def test_zooms_are_chosen_and_layers_keep_their_names(run):
    districts().to_file("in.gpkg", layer="Bezirke Zürich")
    districts().set_geometry(districts().representative_point()).to_file("in.gpkg", layer="it's a town")
    run("a.mbtiles", "in.gpkg")
    about = dict(sqlite3.connect("a.mbtiles").execute("SELECT name, value FROM metadata"))
    assert 10 <= int(about["minzoom"]) < int(about["maxzoom"]) <= 16
    assert set(pyogrio.list_layers("a.mbtiles")[:, 0]) == {"Bezirke Zürich", "it's a town"}
    assert set(tiles_at("a.mbtiles", about["minzoom"], "it's a town")["rank"]) == {1, 2, 3, 4}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["old.topojson", "--max-size", "small"], "such as 100kB"),
        (["old.topojson", "--max-size", "0"], "such as 100kB"),
        (["old.topojson", "--max-size", "50"], "no map fits"),
        (["old.topojson", "--max-size", "1MB", "--keep", "5%"], "cannot take keep"),
        (["old.topojson", "--zooms", "0-4"], "has no zooms"),
        (["old.pmtiles", "--max-size", "1MB"], "GeoJSON and TopoJSON"),
        (["old.pmtiles", "--zooms", "9-2"], "rising range"),
        (["old.pmtiles", "--zooms", "0-23"], "0 to 22"),
        (["old.pmtiles", "--tolerance", "5"], "cannot take tolerance"),
        (["old.pmtiles", "--zooms", "0-22"], "the limit is"),
    ],
)
def test_bad_requests_leave_the_target_whole(refused, arguments, cause):
    Path(arguments[0]).write_text("old")
    before = snapshot(".")
    assert cause in refused("-overwrite", arguments[0], COUNTIES, *arguments[1:])
    assert snapshot(".") == before
