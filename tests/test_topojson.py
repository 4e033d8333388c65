"""`to_topojson`, and the arcs that it writes."""

import json

import geopandas
import numpy as np
import pandas as pd
import pytest
import shapely
from maps import MAKERS, SAMPLES

import mdl_gis
from mdl_gis.geometry.shapes import to_wkb
from mdl_gis.web.topojson import Topology, encoded


def shapes_of(topology, name="layer"):
    features = Topology(topology).layers[name]
    return np.array([each["geometry"] and shapely.geometry.shape(each["geometry"]) for each in features], object)


def round_trip(geometries):
    members, objects = encoded(to_wkb(np.asarray(geometries, object)), 0.0)
    return shapes_of({**members, "objects": {"layer": {"type": "GeometryCollection", "geometries": objects}}})


@pytest.mark.parametrize("make", MAKERS)
@pytest.mark.parametrize("seed", range(4))
def test_arcs_give_back_the_same_shapes(make, seed):
    layer = make(np.random.default_rng(seed))
    assert shapely.equals(round_trip(layer), layer).all()


@pytest.mark.parametrize(
    "text",
    [
        "POINT Z (1 2 3)",
        "MULTIPOINT ((1 2), (3 4))",
        "LINESTRING Z (0 0 5, 1 1 6, 2 0 7)",
        "LINESTRING (1 1, 1 1)",
        "POLYGON ((0 0, 0 9, 9 9, 9 0, 0 0), (1 1, 2 1, 2 2, 1 1))",
        "GEOMETRYCOLLECTION (POINT (1 2), MULTILINESTRING ((0 0, 1 1), (1 1, 5 0)), POLYGON ((0 0, 0 1, 1 1, 0 0)))",
    ],
)
def test_every_type_comes_through(text):
    back, nothing, empty = round_trip(shapely.from_wkt([text, None, "POLYGON EMPTY"]))
    assert back.normalize().wkt == shapely.from_wkt(text).normalize().wkt and nothing is None and empty is None


def test_a_border_with_two_heights_keeps_both():
    low, high = shapely.force_3d([shapely.box(0, 0, 1, 1), shapely.box(1, 0, 2, 1)], [3, 8])
    assert [set(shapely.get_coordinates(each, include_z=True)[:, 2]) for each in round_trip([low, high])] == [{3}, {8}]


def test_a_projected_layer_comes_in_lon_lat_within_its_size():
    counties = geopandas.read_file(SAMPLES / "counties.gpkg")
    topology = counties.to_crs(5070).mdl.to_topojson(max_size="60kB")
    assert 54_000 < len(json.dumps(topology, separators=(",", ":"))) <= 60_000
    assert shapely.contains(shapes_of(topology), counties.representative_point()).all()


def test_a_plain_length_is_not_taken_for_degrees():
    counties = geopandas.read_file(SAMPLES / "counties.gpkg").to_crs(5070)
    with pytest.raises(mdl_gis.OptionError, match="min_area needs a unit"):
        counties.mdl.to_topojson(min_area=1000)
    held = shapes_of(counties.mdl.to_topojson(tolerance="5km", barriers=counties.representative_point()))
    assert shapely.contains(held, counties.representative_point().to_crs(4326)).all()


def test_columns_and_the_index_become_json():
    table = {
        "when": pd.to_datetime(["2020-01-02", None]),
        "share": [0.1 + 0.2, np.inf],
        "count": pd.array([2**60, None], "Int64"),
        7: [np.arange(2), "</script>"],
    }
    layer = geopandas.GeoDataFrame(table, geometry=shapely.points([0, 1], 0), index=["a", "b"])
    objects = mdl_gis.to_topojson({"towns": layer, "plain": layer.geometry.values})["objects"]
    assert [(each["id"], *each["properties"].values()) for each in objects["towns"]["geometries"]] == [
        ("a", "2020-01-02T00:00:00", 0.1 + 0.2, 2**60, [0, 1]),
        ("b", None, None, None, "</script>"),
    ]
    assert objects["plain"]["geometries"][1] == {"type": "Point", "coordinates": [1, 0]}


@pytest.mark.parametrize(
    ("stitched", "area"),
    [
        ("POLYGON ((178 0, 179 1, -179 1, -178 0, -179 -1, 179 -1, 178 0))", 6),
        ("POLYGON ((-179 -80, -60 -80, 60 -80, 179 -80, -179 -80, -179 -80))", 3600),
        ("POLYGON ((-180 -20, 180 -20, 180 20, -180 20, -180 -20))", 14400),
        ("POLYGON ((-179 -20, 179 -20, 179 20, -179 20, -179 -20))", 14320),
    ],
)
def test_what_is_stitched_across_180_degrees_is_cut_and_a_wide_box_is_not(stitched, area):
    [result] = shapes_of(mdl_gis.to_topojson(shapely.from_wkt(stitched), crs=4326, keep=1))
    assert result.is_valid and result.area == pytest.approx(area)


def test_a_stitched_line_takes_the_short_way():
    route = shapely.LineString([(170, 0), (179, 0), (-179, 0), (-170, 0)])
    assert shapes_of(mdl_gis.to_topojson(route, crs=4326))[0].length == pytest.approx(20)


def test_a_border_along_a_parallel_keeps_the_vertices_that_a_globe_needs():
    border = shapely.LineString([(lon / 10, 49) for lon in range(-1230, -950)])
    [kept] = shapes_of(mdl_gis.to_topojson(border, crs=4326))
    assert np.diff(shapely.get_coordinates(kept)[:, 0]).max() < 3.2 and len(kept.coords) < 13
