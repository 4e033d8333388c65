"""Each of ogr2ogr's flags does here what it does in ogr2ogr."""

import shutil
from pathlib import Path

import geopandas
import numpy as np
import pytest
import shapely
from cli_support import UTM, districts, gdal_tool, ogrinfo, vertices

CASES = {
    "none": ["in.gpkg"],
    "layer": ["in.gpkg", "WELLS"],
    "f": ["-f", "FlatGeobuf", "-lco", "SPATIAL_INDEX=NO", "in.gpkg", "districts"],
    "nln": ["-nln", "renamed", "in.gpkg", "districts"],
    "nlt": ["-nlt", "MULTIPOLYGON", "in.gpkg", "districts"],
    "nlt promote": ["-nlt", "PROMOTE_TO_MULTI", "in.gpkg"],
    "nlt none": ["-nlt", "NONE", "in.gpkg"],
    "where": ["-where", "name = 'O''Hare' OR rank = 1", "in.gpkg", "districts"],
    "where nothing": ["-where", "rank > 9", "in.gpkg"],
    "where on a shapefile": ["-where", "rank > 2", "in.shp"],
    "sql": ["-sql", "SELECT geom, rank * 2 AS twice FROM districts ORDER BY rank", "in.gpkg"],
    "sql with ids": ["-sql", "SELECT * FROM districts WHERE rank < 3", "-nln", "few", "in.gpkg"],
    "sql in order": ["-f", "GeoJSON", "-sql", "SELECT * FROM districts ORDER BY rank", "in.gpkg"],
    "select": ["-select", "share,name", "in.gpkg", "districts"],
    "spat": ["-spat", "-1e5", "4999990", "500200", "5000020", "in.gpkg"],
    "t_srs": ["-t_srs", "EPSG:4326", "in.gpkg"],
    "s_srs": ["-s_srs", "EPSG:32633", "-t_srs", "EPSG:3857", "in.gpkg"],
    "a_srs": ["-a_srs", "EPSG:25832", "in.gpkg"],
    "lco": ["-lco", "GEOMETRY_NAME=shape", "-lco", "FID=key", "in.gpkg"],
    "dsco": ["-f", "SQLite", "-dsco", "METADATA=NO", "in.gpkg", "wells"],
    "oo": ["-oo", "ENCODING=CP1252", "in.shp"],
    "row numbers": ["in.shp"],
    "preserve_fid": ["-preserve_fid", "in.shp"],
    "q": ["-q", "in.shp"],
    "progress": ["-progress", "in.shp"],
    "overwrite": ["-overwrite", "-where", "rank = 1", "in.gpkg", "districts"],
    "update": ["-update", "-nln", "added", "in.shp"],
    "append": ["-append", "in.gpkg", "districts"],
    "append merges": ["-append", "-nln", "districts", "in.shp"],
}
SUFFIXES = {"FlatGeobuf": "fgb", "GeoJSON": "geojson", "SQLite": "sqlite"}


@pytest.fixture
def sources(source):
    wells = geopandas.GeoDataFrame({"rank": [1]}, geometry=[shapely.Point(500_100, 5_000_010)], crs=UTM)
    wells.to_file(source, layer="wells")
    districts().to_file("in.shp")


def _described(path):
    """All but the coordinates, and then the shapes."""
    layers, shapes = ogrinfo(path), []
    for layer in layers.values():
        for field in layer["geometryFields"]:
            field.pop("extent", None)
            field["coordinateSystem"] = (field["coordinateSystem"] or {}).get("projjson", {}).get("id")
        for feature in layer["features"]:
            if geometry := feature.pop("geometry", None):
                feature["kind"] = geometry["type"]
                shapes.append(shapely.geometry.shape(geometry))
    return layers, np.array(shapes, object)


@pytest.mark.parametrize("case", CASES)
def test_flag(run, sources, case):
    flags = CASES[case]
    suffix = SUFFIXES[flags[1]] if flags[0] == "-f" else "gpkg"
    ours, theirs = f"ours.{suffix}", f"theirs.{suffix}"
    if flags[0] in ("-overwrite", "-update", "-append"):
        shutil.copy("in.gpkg", ours)
        shutil.copy("in.gpkg", theirs)
    run(ours, *flags)
    gdal_tool("ogr2ogr", theirs, *flags)
    (our_layers, our_shapes), (their_layers, their_shapes) = _described(ours), _described(theirs)
    assert our_layers == their_layers
    if len(their_shapes):
        # The same places, to within a thirtieth of a shape's size.
        size = shapely.minimum_bounding_radius(their_shapes)
        assert (shapely.hausdorff_distance(our_shapes, their_shapes) <= size / 15 + 1e-6).all()


def test_append_to_a_shapefile(run, sources):
    for name, tool in (("ours", run), ("theirs", lambda *words: gdal_tool("ogr2ogr", *words))):
        Path(name).mkdir()
        tool(f"{name}/out.shp", "in.shp", "-lco", "ENCODING=UTF-8")
        tool(f"{name}/out.shp", "in.shp", "-append")
    assert _described("ours/out.shp")[0] == _described("theirs/out.shp")[0]


@pytest.mark.parametrize("tolerance", [2, 9])
def test_simplify_is_a_bound_in_the_layers_units(run, source, tolerance):
    run("ours.gpkg", source, "-simplify", tolerance)
    gdal_tool("ogr2ogr", "theirs.gpkg", source, "-simplify", tolerance)
    assert vertices("ours.gpkg") <= vertices("theirs.gpkg")
    moved = shapely.hausdorff_distance(geopandas.read_file("ours.gpkg").geometry.values, districts().geometry.values)
    assert moved.max() <= tolerance


@pytest.mark.parametrize("flags", [["out.gpkg", "in.gpkg", "-simplify"], ["-simplify", "out.gpkg", "in.gpkg"]])
def test_simplify_without_its_number(run, source, flags):
    run("-f", "GPKG", *flags)
    assert vertices("out.gpkg") < vertices(source) / 10


def test_every_other_flag_of_ogr2ogr_is_refused_by_name(run, refused, source):
    lines = gdal_tool("ogr2ogr", "--long-usage").splitlines()
    theirs = {line.split()[0].rstrip(",") for line in lines if line.startswith("  -") and line[3] != "-"}
    lacking = theirs - {word.rstrip(",") for word in run("--help").out.split()}
    assert {"-fid", "-makevalid", "-fieldTypeToString"} <= lacking
    for flag in lacking:
        assert flag in refused("out.gpkg", source, flag, "1")
    assert "ogr2ogr's -fid is not supported" in refused("out.gpkg", source, "-fid", "1")
