"""CSV: where the geometry is, and how numbers are written."""

from pathlib import Path

import geopandas
import pandas as pd
import pytest
import shapely

LINE = "LINESTRING (0.1 0.30000000000000004,1.1 0.30000000000000004,2.1 0.30000000000000004)"
ENDS = "LINESTRING (0.1 0.30000000000000004,2.1 0.30000000000000004)"


@pytest.mark.parametrize("column", ["WKT", "geometry", "Geom", "the_geom"])
@pytest.mark.parametrize("mark", [",", ";", "\t"])
def test_geometry_is_found_and_keeps_its_name_and_digits(run, column, mark):
    Path("in.csv").write_text(f'zip{mark}{column}\n01234{mark}"{LINE}"\n9{mark}\n')
    run("out.csv", "in.csv")
    table = pd.read_csv("out.csv", dtype=str, keep_default_na=False)
    assert table.to_dict("list") == {column: [ENDS, ""], "zip": ["01234", "9"]}
    run("out.csv", "in.csv", "-append")
    assert pd.read_csv("out.csv")[column].dropna().tolist() == [ENDS] * 2
    run("out.gpkg", "out.csv")
    assert geopandas.read_file("out.gpkg").geometry[2] == shapely.from_wkt(ENDS)


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.psv"])
def test_reals_read_back_the_same(run, name):
    values = {"text": ['a,"b"\n0.10000000000000001', None, "|;\t"], "real": [0.1 + 0.2, None, 123456789.12345679]}
    lines = [shapely.LineString([(1.2345678901234567e-5, 0.1), (5, 6)]), None, shapely.Point(0.1, 0.7)]
    frame = geopandas.GeoDataFrame(values, geometry=lines, crs=4326).rename_geometry("shape")
    frame.to_file("in.gpkg", GEOMETRY_NAME="shape")
    run(name, "in.gpkg")
    assert "POINT (0.1 0.7)" in Path(name).read_text()
    run("out.gpkg", name)
    result = geopandas.read_file("out.gpkg")
    assert result.geometry.tolist() == lines and result["real"].equals(frame["real"]) and result.crs == frame.crs
    assert result["text"][[0, 2]].tolist() == values["text"][::2]


def test_column_called_geometry_that_holds_none_stays_a_field(run):
    Path("in.csv").write_text("name,geometry\na,round\nb,square\n")
    assert "no geometry column" in run("out.csv", "in.csv").err
    assert Path("out.csv").read_text() == Path("in.csv").read_text()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (f'My roads\nid,WKT\n1,"{LINE}"\n'.encode(), "remove any title or sep= line"),
        (f'sep=;\nid;WKT\n1;"{LINE}"\n'.encode(), "remove any title or sep= line"),
        (f'id,shape\n1,"{LINE}"\n'.encode(), "GEOM_POSSIBLE_NAMES"),
        (f'id,WKT\n1,"{LINE}"\n'.encode("utf-16"), "UTF-16"),
        (f'id,geom\n1,"{LINE}"\n2,"{LINE[:30]}"\n'.encode(), "row 2 has no geometry"),
        (f"id,WKT\n1,{LINE}\n".encode(), "row 1 has no geometry"),
    ],
    ids=["title", "sep", "other name", "UTF-16", "cut short", "no quotes"],
)
def test_one_line_names_the_cause(refused, data, cause):
    Path("in.csv").write_bytes(data)
    assert cause in refused("out.gpkg", "in.csv")


def test_column_of_another_name_can_be_named(run):
    Path("in.csv").write_text(f'id,shape\n1,"{LINE}"\n')
    run("out.gpkg", "in.csv", "-oo", "GEOM_POSSIBLE_NAMES=shape")
    result = geopandas.read_file("out.gpkg")
    assert result.columns.tolist() == ["id", "geometry"] and result.geometry[0] == shapely.from_wkt(ENDS)


def test_points_from_two_columns(run):
    Path("in.csv").write_text("x,y\n1,2\n")
    run("out.gpkg", "in.csv", "-oo", "X_POSSIBLE_NAMES=x", "-oo", "Y_POSSIBLE_NAMES=y")
    assert geopandas.read_file("out.gpkg").geometry[0] == shapely.Point(1, 2)


def test_append_leaves_the_old_bytes_and_follows_their_layout(run):
    old = '\ufeffnote;zip;the_geom\r\nnone;"1";POINT (1.50 2)'.encode()
    Path("out.csv").write_bytes(old)
    Path("in.csv").write_text(f'WKT,ZIP,extra\n"{LINE}",a;b,x\n')
    assert "no field extra" in run("out.csv", "in.csv", "-append").err
    assert Path("out.csv").read_bytes() == old + f'\r\n;"a;b";"{ENDS}"\r\n'.encode()
