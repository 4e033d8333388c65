"""GeoParquet in and out."""

import datetime
import decimal
import json
from pathlib import Path

import geopandas
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import shapely
from cli_support import UTM, districts, fiona_layers, gdal_tool, is_coverage, ogrinfo


def rich():
    return districts().assign(
        nested=[{"a": [1, 2]}, {"a": []}, None, {"a": [3]}],
        price=[decimal.Decimal("1.10")] * 4,
        kind=pd.Categorical(list("abab")),
        when=pd.date_range("2020-01-01 00:00:00.000001", periods=4, tz="Europe/Zurich"),
    )


@pytest.mark.parametrize("encoding", ["WKB", "geoarrow"])
def test_every_column_keeps_its_arrow_type(run, encoding):
    frame = rich().set_index(pd.Index(list("wxyz"), name="key")).rename_geometry("shape")
    frame.to_parquet("in.parquet", geometry_encoding=encoding, write_covering_bbox=True)
    run("out.parquet", "in.parquet", "--fit")
    before, after = pq.read_table("in.parquet"), pq.read_table("out.parquet")
    assert after.column_names == before.column_names
    assert after.drop_columns(["shape", "bbox"]).equals(before.drop_columns(["shape", "bbox"]))
    result = geopandas.read_parquet("out.parquet")
    assert result.crs == UTM and result.index.equals(frame.index)
    assert is_coverage(result.geometry.values) and result.count_coordinates().max() < 20
    assert [list(box.values()) for box in after["bbox"].to_pylist()] == result.bounds.values.tolist()


def test_filters_and_reprojection_keep_the_types_too(run):
    rich().to_parquet("in.parquet")
    run("out.parquet", "in.parquet", "-where", "rank > 2", "-t_srs", "EPSG:4326")
    before, after = (pq.read_table(name).drop_columns("geometry") for name in ("in.parquet", "out.parquet"))
    assert after.equals(before.take([0, 2]))
    result = geopandas.read_parquet("out.parquet")
    assert result.crs == "EPSG:4326" and result.total_bounds[:2] == pytest.approx([9, 45.15], abs=0.01)
    run("few.parquet", "in.parquet", "-select", "nested,name")
    assert set(geopandas.read_parquet("few.parquet").columns) == {"name", "nested", "geometry"}


def test_through_parquet_and_back(run):
    when = pd.date_range("2020-01-01 12:30:15.25", periods=4, tz="UTC")
    frame = districts().assign(when=when, flag=pd.array([True, None, False, True]))
    frame.to_file("in.gpkg")
    run("mid.parquet", "in.gpkg")
    assert pq.read_table("mid.parquet")["when"][0].as_py() == when[0]
    run("out.gpkg", "mid.parquet", "-nln", "in")
    assert fiona_layers("out.gpkg") == fiona_layers("in.gpkg")


def test_nested_columns_reach_a_geopackage(run):
    rich().assign(day=datetime.date(2020, 2, 29)).to_parquet("in.parquet")
    run("out.gpkg", "in.parquet")
    first = ogrinfo("out.gpkg")["in"]["features"][0]["properties"]
    assert (first["nested.a"], first["price"], first["kind"], first["day"][-2:]) == ([1, 2], 1.1, "a", "29")


def test_times_in_several_zones_keep_them(run):
    times = ["2020-01-01T12:00:00+05:45", "2020-01-01T12:00:00Z"]
    point = shapely.Point(0, 0).__geo_interface__
    features = [{"type": "Feature", "properties": {"when": time}, "geometry": point} for time in times]
    Path("in.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    run("out.parquet", "in.geojson")
    assert geopandas.read_parquet("out.parquet")["when"].tolist() == times
    run("out.geojson", "out.parquet")
    assert [x["properties"]["when"] for x in json.loads(Path("out.geojson").read_text())["features"]] == times


@pytest.mark.parametrize("native", ["NO", "ONLY"])
def test_files_that_gdal_wrote_and_reads(run, source, native):
    gdal_tool("ogr2ogr", "in.parquet", source, "-lco", f"USE_PARQUET_GEO_TYPES={native}")
    run("out.parquet", "in.parquet")
    assert ogrinfo("out.parquet", "-geom=NO")["out"]["features"] == ogrinfo("in.parquet", "-geom=NO")["in"]["features"]
    result = geopandas.read_parquet("out.parquet")
    assert result.crs == UTM and result.count_coordinates().max() < 20


def test_no_rows(run, source):
    run("none.parquet", source, "-where", "rank > 9")
    run("again.parquet", "none.parquet")
    assert geopandas.read_parquet("again.parquet").columns.tolist() == ["name", "rank", "share", "geometry"]


def test_big_endian_wkb_is_read(run):
    districts().to_parquet("in.parquet")
    table = pq.read_table("in.parquet")
    swapped = pa.array(shapely.to_wkb(districts().geometry.to_numpy(), byte_order=0))
    pq.write_table(table.set_column(table.column_names.index("geometry"), "geometry", swapped), "big.parquet")
    run("a.parquet", "in.parquet")
    run("b.parquet", "big.parquet")
    assert geopandas.read_parquet("b.parquet").geometry.equals(geopandas.read_parquet("a.parquet").geometry)


def test_partitioned_dataset_goes_through_dask(run, refused, tmp_path):
    layer, files = districts(), ["side=a/0.parquet", "side=b/0.parquet"]
    for number, file in enumerate(files):
        (tmp_path / "parts" / file).parent.mkdir(parents=True)
        layer[number::2].to_parquet(f"parts/{file}")
    assert "takes only" in refused("out", "parts", "-where", "1=1")
    assert "vertices" in run("out", "parts").err
    result = pd.concat(geopandas.read_parquet(f"out/{file}") for file in files).sort_index()
    pd.testing.assert_frame_equal(result, layer.mdl.simplify())
    assert "exists" in refused("parts", "out", "-overwrite")


def geo_column(path):
    return json.loads(pq.read_schema(path).metadata[b"geo"])["columns"]["geometry"]


def rewrite(path, table=None, version="1.1.0", rows=None, **about):
    table = pq.read_table(path) if table is None else table
    geo = json.loads(table.schema.metadata[b"geo"])
    geo["version"], geo["columns"]["geometry"] = version, {**geo["columns"]["geometry"], **about}
    pq.write_table(table.replace_schema_metadata({"geo": json.dumps(geo)}), path, row_group_size=rows)


@pytest.mark.parametrize("flags", [[], ["-t_srs", "EPSG:4326"]])
def test_parquets_own_geometry_type_stays(run, source, flags):
    gdal_tool("ogr2ogr", "in.parquet", source, "-lco", "USE_PARQUET_GEO_TYPES=YES", "-lco", "WRITE_COVERING_BBOX=NO")
    run("out.parquet", "in.parquet", *flags)
    with pq.ParquetFile("out.parquet") as file:
        (index,) = (n for n, column in enumerate(file.schema) if str(column.logical_type).startswith("Geometry"))
        box = file.metadata.row_group(0).column(index).geo_statistics
    result = geopandas.read_parquet("out.parquet")
    assert [box.xmin, box.ymin, box.xmax, box.ymax] == result.total_bounds.tolist()
    (field,) = ogrinfo("out.parquet")["out"]["geometryFields"]
    assert field["coordinateSystem"]["projjson"]["name"].startswith("WGS 84") and result.crs.is_geographic == bool(
        flags
    )


@pytest.mark.parametrize("kind", [pa.float32(), pa.float64()], ids=str)
def test_undeclared_boxes_follow_the_geometry_and_others_stay(run, kind):
    districts().to_parquet("in.parquet")
    corners = [pa.array(column).cast(kind) for column in districts().bounds.to_numpy().T]
    boxes = pa.StructArray.from_arrays(corners, ["xmin", "ymin", "xmax", "ymax"])
    rewrite("in.parquet", pq.read_table("in.parquet").append_column("bbox", boxes).append_column("seen", boxes[::-1]))
    run("out.parquet", "in.parquet", "-t_srs", "EPSG:4326")
    table, bounds = pq.read_table("out.parquet"), geopandas.read_parquet("out.parquet").bounds.to_numpy()
    assert table["seen"].combine_chunks() == boxes[::-1] and table["bbox"].type == boxes.type
    slack = ([list(box.values()) for box in table["bbox"].to_pylist()] - bounds) * [-1, -1, 1, 1]
    assert slack.min() >= 0 and slack.max() < 1e-5


def test_edges_and_epoch_last_as_long_as_their_crs(run):
    districts().to_crs(9000).to_parquet("in.parquet")
    rewrite("in.parquet", edges="spherical", epoch=2021.5)
    run("same.parquet", "in.parquet", "-where", "rank > 1")
    assert geo_column("same.parquet").items() >= {"edges": "spherical", "epoch": 2021.5}.items()
    run("moved.parquet", "in.parquet", "-t_srs", "EPSG:3857")
    assert not geo_column("moved.parquet").keys() & {"edges", "epoch"}
    assert "spherical edges" in run("mid.gpkg", "in.parquet").err
    run("back.parquet", "mid.gpkg")
    assert geo_column("back.parquet")["epoch"] == 2021.5
    assert "coordinate epoch" in run("out.shp", "in.parquet").err


def test_row_groups_stay(run):
    districts().to_parquet("in.parquet", row_group_size=3)
    run("out.parquet", "in.parquet")
    metadata = pq.read_metadata("out.parquet")
    assert [metadata.row_group(index).num_rows for index in range(metadata.num_row_groups)] == [3, 1]


def test_mask_of_a_categorical_column(run, refused):
    flags = pd.Categorical(["true", "true", None, "false"])
    districts().assign(open=flags, kind=pd.Categorical(list("abab"))).to_parquet("in.parquet")
    run("out.parquet", "in.parquet", "--mask", "open")
    assert (geopandas.read_parquet("out.parquet").geometry == districts().geometry).tolist() == [
        False,
        False,
        True,
        True,
    ]
    assert "must hold true or false" in refused("other.parquet", "in.parquet", "--mask", "kind")
