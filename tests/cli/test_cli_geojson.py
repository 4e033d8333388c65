"""GeoJSON to GeoJSON keeps the document, and pipes work."""

import json
import re
import subprocess
import sys
from pathlib import Path

import fiona
import pyogrio
import pytest
import shapely
from cli_support import districts

LINE = {"type": "LineString", "coordinates": [[x / 64, 45.927120259999995] for x in range(40)]}
ENDS = {"type": "LineString", "coordinates": LINE["coordinates"][::39]}
PROPERTIES = [
    {"mixed": 1, "big": 2**70, "nested": {"a": [1, {"b": None}]}, "text": "[1]", "day": "2020/01/02", "é": "\ud83d"},
    {"mixed": "1", "when": "2015-04-22T00:00:00.123456+07:00"},
    None,
]


def collection(geometry):
    features = [
        {"type": "Feature", "id": key, "title": "foreign", "properties": properties, "geometry": shape}
        for key, properties, shape in zip(("a", 7, 7), PROPERTIES, (geometry, None, None))
    ]
    return {"type": "FeatureCollection", "attribution": "made up", "features": features}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_member_stays(run, encoding):
    Path("in.geojson").write_text(json.dumps(collection(LINE)), encoding)
    run("out.geojson", "in.geojson")
    assert json.loads(Path("out.geojson").read_text("utf-8")) == collection(ENDS)


@pytest.mark.parametrize("wrap", [lambda shape: shape, lambda shape: {"type": "Feature", "geometry": shape}])
def test_a_single_feature_or_geometry(run, wrap):
    Path("in.json").write_text(json.dumps(wrap(LINE)))
    run("out.json", "in.json")
    assert json.loads(Path("out.json").read_text()) == wrap(ENDS)


def test_a_filter_keeps_ids_foreign_members_and_digits(run):
    features = [
        {"type": "Feature", "id": key, "title": "foreign", "properties": {"n": key, "list": [1, 2]}, "geometry": LINE}
        for key in (0, 1)
    ]
    Path("in.geojson").write_text(json.dumps({"type": "FeatureCollection", "by": "me", "features": features}))
    run("out.geojson", "in.geojson", "-where", "n = 1")
    result = json.loads(Path("out.geojson").read_text())
    assert (result["by"], result["features"]) == ("me", [{**features[1], "geometry": ENDS}])
    run("out.gpkg", "in.geojson")
    with fiona.open("out.gpkg") as layer:
        assert [feature.id for feature in layer] == ["0", "1"]


def test_ids_out_of_order_do_not_reorder_the_features(run):
    features = [{"type": "Feature", "id": key, "properties": {"n": key}, "geometry": LINE} for key in (9, 2, 5)]
    Path("in.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    run("out.geojson", "in.geojson", "-lco", "RFC7946=YES")
    assert [(x["id"], x["properties"]["n"]) for x in json.loads(Path("out.geojson").read_text())["features"]] == [
        (key, key) for key in (9, 2, 5)
    ]
    assert "feature ids" in run("out.shp", "in.geojson").err
    with fiona.open("out.shp") as layer:
        assert [feature.properties["n"] for feature in layer] == [9, 2, 5]


@pytest.mark.parametrize("name", ["out.gpkg", "out.shp"])
def test_a_property_called_id_and_a_list_stay_fields(run, name):
    features = [{"type": "Feature", "properties": {"id": key, "l": ["a", "b"]}, "geometry": LINE} for key in (9, 2, 2)]
    Path("in.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    assert re.search(r"field '?l\b", run(name, "in.geojson").err)
    table = pyogrio.read_arrow(name)[1]
    assert table["id"].to_pylist() == [9, 2, 2] and json.loads(table["l"][0].as_py()) == ["a", "b"]


def test_the_crs_member_gives_the_units(run):
    districts().to_file("in.geojson")
    summary = json.loads(run("out.geojson", "in.geojson", "--json").out)
    assert (summary["resolutions"], summary["unit"]) == ([pytest.approx(10)], "m")
    assert json.loads(Path("out.geojson").read_text())["crs"] == json.loads(Path("in.geojson").read_text())["crs"]


def test_clockwise_rings_stay_clockwise(run):
    square = shapely.box(0, 0, 1, 1, ccw=False)
    Path("in.geojson").write_text(shapely.to_geojson(square))
    run("out.geojson", "in.geojson")
    assert shapely.from_geojson(Path("out.geojson").read_text()).equals_exact(square, 0)


def test_append(run, source):
    run("out.geojson", source)
    first = json.loads(Path("out.geojson").read_text())["features"]
    run("out.geojson", source, "-append")
    features = json.loads(Path("out.geojson").read_text())["features"]
    assert [(x["properties"], x["geometry"]) for x in features] == [(x["properties"], x["geometry"]) for x in first] * 2


def test_stdin_to_stdout_with_the_summary_apart():
    words = [sys.executable, "-m", "mdl_gis", "--json", "-", "-"]
    done = subprocess.run(words, input=json.dumps(collection(LINE)).encode(), capture_output=True, check=True)
    assert json.loads(done.stdout) == collection(ENDS)
    assert json.loads(done.stderr.splitlines()[-1])["vertices_after"] == 2


def test_another_format_to_stdout(run, source):
    assert len(json.loads(run("-f", "GeoJSON", "/vsistdout/", source).out)["features"]) == 4
    assert run("-f", "csv", "-", source).out.count("POLYGON ((") == 4


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (json.dumps(collection(LINE))[:-30], "not valid JSON"),
        ("[1, 2]", "not a FeatureCollection"),
        (json.dumps(collection({"type": "LineString", "coordinates": [[0], [1, 1]]})), "feature 0"),
        (json.dumps(collection({"type": "LineString", "coordinates": [[0, None], [1, 1]]})), "feature 0"),
        (json.dumps({**collection(LINE), "crs": {"properties": {"name": "nowhere"}}}), "nowhere"),
    ],
    ids=["cut short", "other JSON", "short position", "null ordinate", "unknown CRS"],
)
def test_bad_documents(refused, text, cause):
    Path("in.geojson").write_text(text)
    assert cause in refused("out.geojson", "in.geojson")


def test_a_feature_that_gdal_would_skip(refused):
    Path("in.geojson").write_text(json.dumps(collection(LINE)).replace('"Feature"', '"feature"', 1))
    assert 'feature 0 has the type "feature"' in refused("out.gpkg", "in.geojson")


@pytest.mark.parametrize("words", [["out.geojson"], ["out.geojson", "-where", "n = 1"], ["out.gpkg"]], ids=str)
@pytest.mark.parametrize("parts", [1, 2])
def test_values_for_each_point_follow_their_points(run, words, parts):
    def properties(rows):
        times, rates = [f"t{row}" for row in rows], [90 + row for row in rows]
        times, rates = (times, rates) if parts == 1 else ([times] * 2, [rates] * 2)
        return {"n": 1, "coordTimes": times, "coordinateProperties": {"heart": rates}, "tags": list(range(40))}

    lines = [[[x, y + part] for x, y in LINE["coordinates"]] for part in range(parts)]
    geometry = LINE if parts == 1 else {"type": "MultiLineString", "coordinates": lines}
    Path("in.geojson").write_text(
        json.dumps({"type": "Feature", "properties": properties(range(40)), "geometry": geometry})
    )
    run(*words, "in.geojson")
    if words[0] == "out.gpkg":
        found = pyogrio.read_arrow("out.gpkg")[1].to_pylist()[0]
        found = {name: json.loads(str(found[name])) for name in properties([])}
    else:
        result = json.loads(Path("out.geojson").read_text())
        found = result.get("features", [result])[0]["properties"]
    assert found == properties([0, 39])


@pytest.mark.parametrize("flags", [[], ["-lco", "COORDINATE_PRECISION=5"]])
def test_measures_that_are_reported_as_lost_are_not_written(run, flags):
    Path("in.csv").write_text('id,WKT\n1,"LINESTRING ZM (0 0 1 7,1 1 2 8)"\n')
    assert "cannot hold the M values" in run("out.geojson", "in.csv", *flags).err
    assert json.loads(Path("out.geojson").read_text())["features"][0]["geometry"]["coordinates"] == [
        [0, 0, 1],
        [1, 1, 2],
    ]


@pytest.mark.parametrize("target", ["out.geojson", "out.gpkg"])
def test_deep_nesting_is_one_line(refused, target):
    Path("in.geojson").write_text(
        '{"type":"Feature","geometry":null,"properties":{"a":' + "[" * 10**5 + "]" * 10**5 + "}}"
    )
    assert "limit of 200 levels" in refused(target, "in.geojson")
    Path("in.geojson").write_text('{"type":"GeometryCollection","geometries":[' * 99 + json.dumps(LINE) + "]}" * 99)
    assert re.search("limit of 32 levels|[Tt]oo (many|deep)", refused(target, "in.geojson"))


def test_relatives_of_geojson_go_through_gdal(run):
    Path("in.json").write_text("\n".join(json.dumps({"type": "Feature", "geometry": LINE}) for _ in range(3)))
    run("out.geojson", "in.json")
    assert [x["geometry"] for x in json.loads(Path("out.geojson").read_text())["features"]] == [ENDS] * 3
