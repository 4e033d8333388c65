"""Only the geometry changes, and what a format cannot hold is named."""

import json
import sqlite3
import struct
import zipfile
from contextlib import closing
from pathlib import Path

import fiona
import geopandas
import numpy as np
import pyarrow as pa
import pyogrio
import pytest
import shapely
from cli_support import UTM, WELL, districts, fiona_layers, gdal_tool, is_coverage, ogrinfo, staircases, vertices


def query(path, statement, *values):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement, values).fetchall()


def write_wkb(path, blobs, geometry_type="Unknown", layer="things", **fields):
    table = pa.table({**fields, "geom": pa.array(blobs, pa.binary())})
    options = {"SPATIAL_INDEX": "NO"}
    pyogrio.write_arrow(
        table, path, layer=layer, geometry_name="geom", geometry_type=geometry_type, crs=UTM, layer_options=options
    )


def read_wkb(path):
    table = pyogrio.read_arrow(path)[1]
    return table[table.num_columns - 1].to_pylist()


ARC = struct.pack("<BII6d", 1, 8, 3, 0, 0, 1, 1, 2, 0)


@pytest.mark.parametrize("name", ["out.gpkg", "out.shp", "out.zip", "out.shp.zip", "out.fgb", "out.geojson", "out.gml"])
def test_formats_keep_values_and_borders(run, source, name):
    run(name, source)
    result = geopandas.read_file(name)
    assert result[["name", "rank", "share"]].equals(districts()[["name", "rank", "share"]])
    assert result.crs == UTM
    assert is_coverage(result.geometry.values)
    assert vertices(name) < vertices(source) / 10
    corners = {tuple(xy) for xy in shapely.get_coordinates(staircases())}
    assert {tuple(xy) for xy in shapely.get_coordinates(result.geometry.values)} <= corners


def test_field_types_nulls_zones_and_ids(run):
    fields = {
        "fid": [3, 70, 2**40],
        "flag": [True, None, False],
        "small": pa.array([None, -7, 7], pa.int16()),
        "big": [2**53 + 1, None, -(2**62)],
        "blob": [b"\0\xff", None, b"x"],
        "day": pa.array([0, None, 20000], pa.date32()),
    }
    write_wkb("in.gpkg", [staircases()[0].wkb, None, shapely.Polygon().wkb], **fields)
    query("in.gpkg", "ALTER TABLE things ADD COLUMN stamp DATETIME")
    for fid, stamp in ((3, "2020-01-01T12:30:15.250+05:45"), (70, "2020-06-01T00:00:00Z")):
        query("in.gpkg", "UPDATE things SET stamp = ? WHERE fid = ?", stamp, fid)
    run("out.gpkg", "in.gpkg")
    rows = "SELECT fid, flag, small, big, blob, day, stamp, geom IS NULL FROM things"
    assert query("out.gpkg", rows) == query("in.gpkg", rows)
    assert query("out.gpkg", "PRAGMA table_info(things)") == query("in.gpkg", "PRAGMA table_info(things)")
    run("out.geojson", "in.gpkg")
    features = json.loads(Path("out.geojson").read_text())["features"]
    assert [feature["id"] for feature in features] == fields["fid"]
    assert features[0]["properties"]["stamp"] == "2020-01-01T12:30:15.250+05:45"
    assert "cannot hold the feature ids" in run("out.fgb", "in.gpkg").err


@pytest.mark.parametrize("flags", [[], ["-where", "count > 0"]])
def test_shapefile_widths_and_encoding(run, flags):
    schema = {"geometry": "Polygon", "properties": {"name": "str:6", "count": "int:4", "area": "float:12.3"}}
    with fiona.open("in.shp", "w", schema=schema, crs=UTM, encoding="cp1251") as layer:
        layer.write({"geometry": staircases()[0], "properties": {"name": "Москва", "count": 12, "area": 1.5}})
    Path("in.qml").write_text("<qgis/>")
    run("out.shp", "in.shp", *flags)
    assert fiona_layers("out.shp")["out"] == fiona_layers("in.shp")["in"]
    assert Path("out.dbf").read_bytes()[4:] == Path("in.dbf").read_bytes()[4:]
    assert Path("out.qml").read_text() == "<qgis/>"


def test_text_in_no_declared_encoding_is_not_guessed(run, refused):
    districts().iloc[:1].to_file("in.shp", encoding="cp1252")
    Path("in.cpg").unlink()
    assert "-oo ENCODING" in refused("out.gpkg", "in.shp")
    run("out.gpkg", "in.shp", "-oo", "ENCODING=CP1252")
    assert geopandas.read_file("out.gpkg")["name"][0] == "Zürich"
    run("out.shp", "in.shp")
    assert "Zürich".encode("cp1252") in Path("out.dbf").read_bytes()


def test_more_rows_than_one_arrow_batch(run):
    index = np.arange(70_000)
    lines = shapely.linestrings(np.stack([np.c_[index * 0 + x, index] for x in range(4)], axis=1))
    lines[::1000] = None
    write_wkb("in.gpkg", shapely.to_wkb(lines), n=index)
    run("out.gpkg", "in.gpkg", "--tolerance", "0.1")
    result = geopandas.read_file("out.gpkg")
    assert (result["n"] == index).all() and result.count_coordinates().sum() == 2 * (70_000 - 70)
    np.testing.assert_array_equal(result.bounds, shapely.bounds(lines))


def test_fields_named_like_the_id_and_geometry_columns(run):
    districts().assign(fid=["a", "a", "b", "b"], geom=1).to_file("in.shp")
    run("out.gpkg", "in.shp")
    assert fiona_layers("out.gpkg")["in"][1] == fiona_layers("in.shp")["in"][1]


def test_a_csv_does_not_keep_its_old_geometry_as_text(run):
    Path("in.csv").write_text('WKT,name\n"LINESTRING (0 0,1 0,2 0,3 0,4 0)",a\n')
    run("out.csv", "in.csv")
    assert Path("out.csv").read_text() == 'WKT,name\n"LINESTRING (0 0,4 0)",a\n'


def test_coded_domains(run, source):
    gdal_tool("ogr2ogr", "coded.gpkg", source)
    columns = "table_name, column_name, name, title, description, mime_type, constraint_name"
    query("coded.gpkg", f"CREATE TABLE gpkg_data_columns ({columns})")
    columns = "constraint_name, constraint_type, value, min, min_is_inclusive, max, max_is_inclusive, description"
    query("coded.gpkg", f"CREATE TABLE gpkg_data_column_constraints ({columns})")
    query("coded.gpkg", "INSERT INTO gpkg_data_columns VALUES ('districts', 'rank', NULL, NULL, NULL, NULL, 'ranks')")
    for code in range(1, 5):
        statement = "INSERT INTO gpkg_data_column_constraints VALUES ('ranks', 'enum', ?, NULL, NULL, NULL, NULL, ?)"
        query("coded.gpkg", statement, str(code), f"rank {code}")
    run("out.gpkg", "coded.gpkg")
    before, after = (ogrinfo(name, "-geom=NO")["districts"] for name in ("coded.gpkg", "out.gpkg"))
    assert before["domains"]["ranks"]["codedValues"]["3"] == "rank 3"
    assert [after[key] for key in ("domains", "fields", "features")] == [
        before[key] for key in ("domains", "fields", "features")
    ]


@pytest.mark.filterwarnings("ignore:Measured")
@pytest.mark.parametrize("name", ["out.gpkg", "out.shp", "out.fgb"])
def test_z_and_m_travel_with_their_vertices(run, name):
    points = np.c_[np.arange(50.0), np.zeros(50), np.arange(50.0) + 100, np.arange(50.0) * 2]
    write_wkb("in.gpkg", [struct.pack("<BII", 1, 3002, 50) + points.tobytes()], "Measured 3D LineString", n=[1])
    run(name, "in.gpkg")
    assert read_wkb(name) == [struct.pack("<BII", 1, 3002, 2) + points[[0, -1]].tobytes()]
    assert "cannot hold the M values" in run("out.geojson", "in.gpkg").err


def test_curves_pass_through_or_are_said_to_be_lost(run):
    write_wkb("in.gpkg", [ARC, shapely.LineString([(x, 5) for x in range(9)]).wkb])
    assert json.loads(run("out.gpkg", "in.gpkg", "--json").out)["curves"] == 1
    assert read_wkb("out.gpkg") == [ARC, shapely.LineString([(0, 5), (8, 5)]).wkb]
    assert "cannot hold curves" in run("out.geojson", "in.gpkg").err
    assert geopandas.read_file("out.geojson").length[0] == pytest.approx(np.pi, rel=0.02)


def test_big_endian_geopackage(run):
    line = shapely.LineString([(x, 5) for x in range(9)])
    write_wkb("in.gpkg", [line.wkb])
    query(
        "in.gpkg",
        "UPDATE things SET geom = ?",
        b"GP\0\1" + struct.pack("<i", 32632) + shapely.to_wkb(line, byte_order=0),
    )
    run("out.gpkg", "in.gpkg")
    assert read_wkb("out.gpkg") == [shapely.LineString([(0, 5), (8, 5)]).wkb]


def test_single_and_multiple_parts_of_a_shapefile_keep_their_types(run):
    shapes = staircases()
    geopandas.GeoDataFrame({"n": [1, 2]}, geometry=[shapes[0], shapely.MultiPolygon(shapes[1::2])]).set_crs(
        UTM
    ).to_file("in.shp")
    for name in ("out.gpkg", "out.fgb"):
        assert run(name, "in.shp").err.count("\n") == 1
        assert geopandas.read_file(name).geom_type.tolist() == ["Polygon", "MultiPolygon"]


def test_layers_that_share_a_crs_share_a_topology(run, source):
    shapes = staircases()
    provinces = [shapely.union_all(shapes[:2]), shapely.union_all(shapes[2:])]
    geopandas.GeoDataFrame(geometry=provinces, crs=UTM).to_file(source, layer="provinces")
    geopandas.GeoDataFrame(geometry=[WELL], crs=UTM).to_file(source, layer="wells")
    districts().to_crs(4326).to_file(source, layer="elsewhere")
    districts().iloc[:0].to_file(source, layer="empty")
    pyogrio.write_dataframe(districts().drop(columns="geometry"), source, layer="table")
    summary = json.loads(run("out.gpkg", source, "--json").out)
    assert [group["layers"] for group in summary["groups"]] == [["districts", "provinces", "wells"], ["elsewhere"]]
    assert fiona_layers("out.gpkg") == fiona_layers(source)
    small, large = (geopandas.read_file("out.gpkg", layer=name).geometry.values for name in ("districts", "provinces"))
    assert shapely.union_all(small[:2]).equals(large[0])
    assert shapely.contains(small, WELL).tolist() == shapely.contains(shapes, WELL).tolist()


def test_several_layers_need_a_target_that_holds_them(run, refused, source):
    districts().to_file(source, layer="second")
    assert "districts, second" in refused("out.geojson", source)
    assert "folder" in refused("out.shp", source)
    assert "-nln" in refused("out.gpkg", source, "-nln", "one", "-overwrite")
    for name in ("folder", "both.zip"):
        run(name, source)
        assert sorted(fiona_layers(name)) == ["districts", "second"]
    assert "exists" in refused("folder", source)
    run("both.zip", source, "second", "-where", "rank = 1", "-overwrite")
    assert {name: len(rows) for name, (_, rows) in fiona_layers("both.zip").items()} == {"districts": 4, "second": 1}


def test_a_shapefile_in_a_folder_of_a_zip(run):
    districts().to_file("in.shp")
    with zipfile.ZipFile("my data.zip", "w") as archive:
        for file in Path().glob("in.*"):
            archive.write(file, f"download/{file}")
            archive.writestr(f"__MACOSX/download/._{file}", "x")
    run("out.gpkg", "my data.zip")
    assert fiona_layers("out.gpkg")["in"][1] == fiona_layers("in.shp")["in"][1]


def test_saved_styles_follow_their_layers(run, source):
    districts().to_file(source, layer="it's")
    saved = pa.table({"f_table_name": ["districts", "it's"], "styleQML": ["<red/>", "<blue/>"]})
    pyogrio.write_arrow(saved, source, layer="layer_styles")
    styles = "SELECT f_table_name, styleQML FROM layer_styles ORDER BY 1"
    run("out.gpkg", source, "-where", "rank > 1")
    assert query("out.gpkg", styles) == query(source, styles)
    run("out.gpkg", source, "districts", "-nln", "it's", "-overwrite")
    assert query("out.gpkg", styles) == [("districts", "<red/>"), ("it's", "<red/>")]
    assert "cannot hold the saved QGIS styles" in run("out.shp", source, "districts").err


def test_styles_of_features_stay(run, source):
    gdal_tool("ogr2ogr", "in.dxf", source, "-sql", "SELECT geom, 'BRUSH(fc:#ff0000)' AS OGR_STYLE FROM districts")
    run("out.dxf", "in.dxf")
    assert gdal_tool("ogrinfo", "-al", "out.dxf").count("Style = BRUSH(fc:#ff0000") == 4
    assert vertices("out.dxf") < vertices("in.dxf") / 10
    assert "DXF cannot hold the fields" in run("other.dxf", source).err


def test_what_a_shapefile_cannot_hold_is_named(run, refused):
    districts().assign(a_rather_long_name=1, tiny=1e-20, huge=2**62).to_file("in.gpkg")
    notes = run("out.shp", "in.gpkg").err
    assert all(f"'{name}'" in notes for name in ("a_rather_long_name", "tiny", "huge")) and "share" not in notes
    write_wkb("blob.gpkg", [ARC], photo=[b"x"])
    assert "'photo'" in refused("blob.shp", "blob.gpkg")


def test_geojson_is_never_left_in_a_crs_that_it_cannot_name_unless_asked(run):
    custom = "+proj=tmerc +lon_0=9.1 +ellps=WGS84"
    districts().to_crs(custom).to_file("in.gpkg")
    assert "written in lon/lat" in run("out.geojson", "in.gpkg").err
    assert geopandas.read_file("out.geojson").to_crs(UTM).total_bounds == pytest.approx(districts().total_bounds)
    assert "cannot hold the CRS" in run("asked.geojson", "in.gpkg", "-t_srs", custom).err


def test_rings_turn_as_the_format_asks(run, source):
    run("out.shp", source)
    run("out.geojson", "out.shp")
    assert not any(ring.is_ccw for ring in geopandas.read_file("out.shp").exterior)
    assert not any(ring.is_ccw for ring in geopandas.read_file("out.geojson").exterior)
    for decimals in "7", "17":
        run("-overwrite", "rfc.geojson", "out.shp", "-lco", "RFC7946=YES", "-lco", f"COORDINATE_PRECISION={decimals}")
        assert all(ring.is_ccw for ring in geopandas.read_file("rfc.geojson").exterior)


def test_promises_hold_after_the_format_reprojects_and_rounds(run, refused):
    # At four decimals, about 10 m, plain rounding collapses this 3 m sliver.
    sliver = shapely.box(499_000, 5_000_000, 499_003, 5_000_003)
    geopandas.GeoDataFrame(geometry=[*staircases(), sliver], crs=UTM).to_file("in.gpkg")
    flags = ["-lco", "RFC7946=YES", "-lco", "COORDINATE_PRECISION=4"]
    run("web.geojson", "in.gpkg", *flags)
    result = geopandas.read_file("web.geojson")
    assert is_coverage(result.geometry.values) and (shapely.area(result.geometry.values) > 0).all()
    xy = shapely.get_coordinates(result.geometry.values)
    assert (xy == xy.round(4)).all() and (abs(xy - (9, 45.15)) < 0.1).all()
    assert "multiple" in refused("other.geojson", "in.gpkg", *flags, "--precision", "0.00025")
