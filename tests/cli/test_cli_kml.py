"""KML to KML changes only coordinates and a track's values. From other formats, every layer is written."""

import re
import zipfile
from pathlib import Path

import geopandas
import pyogrio
import pytest
import shapely
from cli_support import districts, is_coverage

LINE = [f"{14 + x / 1024},46,0" for x in range(40)]
DOCUMENT = """<?xml version="1.0" encoding="{encoding}"?>
<kml xmlns="http://www.opengis.net/kml/2.2" xmlns:gx="http://www.google.com/kml/ext/2.2"><Document>
<Style id="s"><IconStyle><Icon><href>files/pin.png</href></Icon></IconStyle></Style><!-- Grüße -->
<GroundOverlay><gx:LatLonQuad><coordinates>0,0 1,0 2,0 0,1</coordinates></gx:LatLonQuad></GroundOverlay>
<Folder><name>Day 1: coast</name><Placemark><styleUrl>#s</styleUrl>{geometry}</Placemark></Folder>
<Folder><name>Day 1: coast</name><Placemark><description><![CDATA[<coordinates>1,1</coordinates>]]></description>
<Point><coordinates>15.50,47.50</coordinates></Point></Placemark></Folder>
</Document></kml>
"""


def document(geometry, encoding="UTF-8"):
    return DOCUMENT.format(geometry=geometry, encoding=encoding).encode(encoding)


def line(text):
    return f"<LineString><tessellate>1</tessellate><coordinates>{text}</coordinates></LineString>"


def polygon(points):
    ring = " ".join(f"{x},{y}" for x, y in points)
    ring = f"<LinearRing><coordinates>{ring}</coordinates></LinearRing>"
    return f"<Polygon><extrude>1</extrude><outerBoundaryIs>{ring}</outerBoundaryIs></Polygon>"


def track(rows, summit=None):
    times = "".join(f"<when>2020-01-01T10:00:{row:02}Z</when>\n" for row in rows)
    heights = {row: 0 if summit is None else 300 - 5 * abs(row - summit) for row in rows}
    coords = "".join(f"<gx:coord>{14 + row / 1024} 46 {heights[row]}</gx:coord>\n" for row in rows)
    angles = "".join(f"<gx:angles>{row} 0 0</gx:angles>" for row in rows)
    values = "".join(f"<gx:value>{90 + row}</gx:value>" if row % 2 else "<gx:value/>" for row in rows)
    data = f'<ExtendedData><SchemaData><gx:SimpleArrayData name="hr">{values}</gx:SimpleArrayData></SchemaData>'
    return f"<gx:MultiTrack><gx:Track>{times}{coords}{angles}{data}</ExtendedData></gx:Track></gx:MultiTrack>"


def kmz(name, **members):
    with zipfile.ZipFile(name, "w") as archive:
        for member, data in {"files/pin.png": b"\x89PNG", **members}.items():
            archive.writestr(member.replace("_", "."), data)


def members(name):
    with zipfile.ZipFile(name) as archive:
        return {member: archive.read(member) for member in archive.namelist()}


@pytest.mark.parametrize("encoding", ["UTF-8", "windows-1252", "UTF-16"])
def test_all_other_bytes_stay(run, encoding):
    Path("in.kml").write_bytes(document(line("\n  " + "\n  ".join(LINE) + "\n"), encoding))
    run("out.kml", "in.kml")
    assert Path("out.kml").read_bytes() == document(line(f"\n  14,46,0\n  {LINE[-1]}\n"), encoding)


@pytest.mark.parametrize(
    "text",
    [
        " ".join(LINE).replace(",", ", "),
        " ".join(LINE).replace(",", " , "),
        ",".join(LINE),
        ", ".join(LINE) + ",",
        f"<![CDATA[{' '.join(LINE)}]]>",
        " ".join(LINE[:9]) + " <!-- a note --> " + " ".join(point[:-2] for point in LINE[9:]),
    ],
    ids=["spaces", "more spaces", "commas alone", "comma after each", "CDATA", "comment and no height"],
)
def test_coordinates_as_viewers_take_them(run, text):
    Path("in.kml").write_bytes(b"\n" + document(line(text)))
    run("out.kml", "in.kml")
    assert Path("out.kml").read_bytes() == b"\n" + document(line(f"14,46,0 {LINE[-1]}"))


def test_tracks_values_follow_their_points(run):
    Path("in.kml").write_bytes(document(track(range(50), summit=21)))
    run("out.kml", "in.kml")
    assert Path("out.kml").read_bytes() == document(track([0, 21, 49], summit=21))
    assert "the times of track points" in run("out.gpkg", "in.kml").err


def test_track_whose_lists_differ_in_length_stays(run):
    Path("in.kml").write_bytes(document(track(range(50)).replace("<gx:value/>", "", 1)))
    assert "lists of different lengths" in run("out.kml", "in.kml").err
    assert Path("out.kml").read_bytes() == Path("in.kml").read_bytes()


def test_kmz_keeps_every_member(run, refused):
    before, after = document(line(" ".join(LINE))), document(line(f"14,46,0 {LINE[-1]}"))
    kmz("in.kmz", doc_kml=before)
    run("out.kmz", "in.kmz")
    assert members("out.kmz") == {**members("in.kmz"), "doc.kml": after}
    assert "files/pin.png" in run("out.kml", "in.kmz").err and Path("out.kml").read_bytes() == after
    run("back.kmz", "out.kml")
    assert members("back.kmz") == {"doc.kml": after}
    kmz("two.kmz", doc_kml=before, more_kml=before)
    run("-overwrite", "out.kmz", "two.kmz")
    assert members("out.kmz") == {**members("two.kmz"), "doc.kml": after, "more.kml": after}
    assert "more.kml" in refused("two.kml", "two.kmz")


def test_append_keeps_what_a_kmz_had(run, refused, source):
    kmz("map.kmz", doc_kml=document(line(" ".join(LINE))))
    run("map.kmz", source, "-append")
    assert members("map.kmz")["files/pin.png"] == b"\x89PNG"
    text = members("map.kmz")["doc.kml"].decode()
    assert text.count("</Placemark>") == 6 and "<GroundOverlay" in text and "files/pin.png" in text
    run("map.kmz", source, "-update", "-overwrite", "-where", "rank = 1")
    assert geopandas.read_file("map.kmz", layer="districts")["Name"].tolist() == ["Łódź"]
    assert "already has the layer" in refused("map.kmz", source, "-update")


@pytest.mark.parametrize("flags", [[], ["--fit"], ["--precision", "0.00001"]])
def test_shared_borders_stay_shared(run, source, flags):
    run("in.kml", source, "--keep", "1")
    run("out.kml", "in.kml", *flags)
    result = geopandas.read_file("out.kml").force_2d()
    assert is_coverage(result.values) and result.count_coordinates().max() < 20


def test_odd_polygons_are_ordinary(run):
    bowtie, unclosed, short = [(0, 0), (1, 1), (1, 0), (0, 1), (0, 0)], [(2, 0), (3, 0), (3, 1)], [(5, 5), (6, 6)]
    shapes = "".join(map(polygon, (bowtie, unclosed, short, []))) + line("9,9") + line("")
    Path("in.kml").write_bytes(document(f"<MultiGeometry>{shapes}</MultiGeometry>"))
    run("out.kml", "in.kml")
    assert Path("out.kml").read_bytes() == Path("in.kml").read_bytes()


def test_polygon_that_rounding_cuts_in_two(run):
    ring = [(0, 0), (9, 0), (9, 4.01), (20, 4.01), (20, 0), (29, 0), (29, 9), (20, 9), (20, 4.02), (9, 4.02), (9, 9)]
    Path("in.kml").write_bytes(document(polygon([(x / 100, y / 100) for x, y in [*ring, (0, 9), (0, 0)]])))
    run("out.kml", "in.kml", "--precision", "0.01", "--tolerance", "0.01")
    parts = re.search("<MultiGeometry>(.*)</MultiGeometry>", Path("out.kml").read_text("utf-8"))[1]
    assert parts.count("<Polygon><extrude>1</extrude>") == 2


@pytest.mark.parametrize("name", ["out.kml", "out.kmz"])
def test_every_layer_is_written_whatever_its_name(run, name):
    bowtie = geopandas.GeoSeries([shapely.Polygon([(0, 0), (1, 1), (1, 0), (0, 1)])], crs=4326)
    bowtie.to_file("in.gpkg", layer="Day 1: a/b")
    districts().to_file("in.gpkg", layer="Day 1; a/b")
    run(name, "in.gpkg")
    run(name, "in.gpkg", "Day 1: a/b", "-append")
    found = {layer: len(geopandas.read_file(name, layer=layer)) for layer, _ in pyogrio.list_layers(name)}
    assert found == {"Day 1: a/b": 2, "Day 1; a/b": 4}


def test_folder_with_a_colon_becomes_a_shapefile(run):
    Path("in.kml").write_bytes(document(line(" ".join(LINE))))
    run("folder", "in.kml")
    assert len(geopandas.read_file("folder/Day 1_ coast.shp")) == 1


def test_coordinates_that_are_not_lon_lat_are_refused(refused):
    with pytest.warns(UserWarning, match="crs"):
        districts().set_crs(None, allow_override=True).to_file("in.fgb")
    assert "needs lon/lat" in refused("out.kml", "in.fgb")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (document(line("14,46 15,north")), "line 5: could not convert"),
        (document(line("14 46 15 47")), "line 5: coordinates must be"),
        (document(line("14,46 15,47"))[:-20], "not well-formed"),
        (b"<html/>", "starts with <html>"),
        (b"<kml>" + b"<Folder>" * 5000, "limit of 200 levels"),
        (b"PK\x03\x04 cut short", "as a zip file"),
    ],
    ids=["word", "no commas", "cut short", "other XML", "nested", "bad zip"],
)
def test_bad_files_name_the_cause(refused, data, cause):
    Path("in.kml").write_bytes(data)
    assert cause in refused("out.kml", "in.kml") and cause in refused("out.gpkg", "in.kml")


def test_generalizing_cuts_parts_and_placemarks_and_keeps_the_styles(tmp_path, run):
    def square(x, side):
        corners = f"{x},0 {x + side},0 {x + side},{side} {x},{side} {x},0"
        ring = f"<LinearRing><coordinates>{corners}</coordinates></LinearRing>"
        return f"<Polygon><outerBoundaryIs>{ring}</outerBoundaryIs></Polygon>"

    head = '<kml><Document><Style id="a"/><Placemark><styleUrl>#a</styleUrl><MultiGeometry>'
    islet = f"<Placemark><name>islet</name>{square(7, 0.001)}</Placemark>"
    source, target = tmp_path / "in.kml", tmp_path / "out.kml"
    source.write_text(f"{head}{square(5, 0.001)}{square(0, 1)}</MultiGeometry></Placemark>{islet}</Document></kml>")
    flags = ["--generalize", "--min-area", "1km2", "--no-keep-features"]
    run(target, source, *flags)
    text = target.read_text()
    assert text.startswith(head) and text.count("<Polygon>") == 1 and "islet" not in text and "1,1" in text


def test_numbers_are_written_short_and_without_an_exponent(run):
    Path("in.kml").write_bytes(document(line("-0.00002,10.0 -0.00001,10.0 0.00003,10.0 0.00003,10.05")))
    run("out.kml", "in.kml")
    assert "<coordinates>-0.00002,10 0.00003,10 0.00003,10.05<" in Path("out.kml").read_text("utf-8")


def test_a_point_without_a_known_height_is_written_without_one(run):
    Path("in.kml").write_bytes(document(line("1,1,5 2,1,5 3,1,5 3,9,nan")))
    run("out.kml", "in.kml", "--no-use-z")
    assert "<coordinates>1,1,5 3,1,5 3,9<" in Path("out.kml").read_text("utf-8")
