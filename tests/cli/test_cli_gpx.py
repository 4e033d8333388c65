"""GPX to GPX only drops points."""

import json
import re
from pathlib import Path

import fiona
import numpy as np
import pytest
from cli_support import SHARED

HEAD = """<?xml version="1.0" encoding="{encoding}"?>
<gpx version="1.1" creator="tests" xmlns="http://www.topografix.com/GPX/1/1" xmlns:x="urn:x">
  <!-- Grüße -->
  <wpt lat="46.5" lon="14.5"><name>hut</name></wpt>
  <trk><name>ride</name><trkseg>
    """
TAIL = """<!-- end --></trkseg><trkseg/><trkseg><trkpt lat="47" lon="15"/></trkseg></trk>
</gpx>
"""


def point(index, height=100, second=None):
    minute, second = divmod(index if second is None else second, 60)
    return (
        f'<trkpt lat="46.0000" lon="{14 + index / 8192}"><ele>{height}</ele>'
        f"<time>2020-01-01T10:{minute:02}:{second:02}Z</time>"
        f"<extensions><x:hr>{90 + index}</x:hr><x:time>soon</x:time></extensions></trkpt>\n    "
    )


def document(points, encoding="UTF-8"):
    return (HEAD.format(encoding=encoding) + "".join(points) + TAIL).encode(encoding)


@pytest.mark.parametrize("encoding", ["UTF-8", "ISO-8859-1", "UTF-16"])
def test_all_other_bytes_stay(run, encoding):
    points = [point(index) for index in range(50)]
    Path("in.gpx").write_bytes(document(points, encoding))
    run("out.gpx", "in.gpx")
    assert Path("out.gpx").read_bytes() == document([points[0], points[-1]], encoding)


@pytest.mark.parametrize(
    ("points", "flag"),
    [
        ([point(index, height=300 - 5 * abs(index - 20)) for index in range(50)], "--no-use-z"),
        ([point(index, second=index + 30 * max(index - 20, 0)) for index in range(50)], "--no-use-m"),
    ],
    ids=["a summit", "a change of pace"],
)
def test_height_and_time_count(run, points, flag):
    Path("in.gpx").write_bytes(document(points))
    run("out.gpx", "in.gpx")
    assert points[20] in Path("out.gpx").read_text("utf-8")
    run("flat.gpx", "in.gpx", flag)
    assert points[20] not in Path("flat.gpx").read_text("utf-8")


def test_points_without_height_or_time(run):
    points = [point(index) if index % 7 == 0 else f'<trkpt lon="{14 + index / 8192}" lat="46"/>' for index in range(50)]
    Path("in.gpx").write_bytes(document(points))
    run("out.gpx", "in.gpx")
    assert Path("out.gpx").read_bytes() == document([points[0], points[-1]])


def test_to_another_format_the_points_do_not_pin_their_own_track(run):
    Path("in.gpx").write_bytes(document(point(index) for index in range(50)))
    run("out.gpkg", "in.gpx")
    with fiona.open("out.gpkg", layer="tracks") as tracks, fiona.open("out.gpkg", layer="track_points") as points:
        assert len(next(iter(tracks)).geometry.coordinates[0]) == 2
        assert len(points) == 51


def test_what_would_do_more_than_drop_points_is_refused(refused):
    Path("in.gpx").write_bytes(document(point(index) for index in range(50)))
    for flags in (["--fit"], ["--precision", "0.001"], ["-where", "name = 'ride'"], ["waypoints"]):
        assert "only drops points" in refused("out.gpx", "in.gpx", *flags)


def test_bad_files_name_the_line(refused):
    Path("in.gpx").write_bytes(document([point(0), point(1, height="high")]))
    assert re.search("line 7.*high", refused("out.gpx", "in.gpx"))
    Path("in.gpx").write_bytes(document([point(0), point(1)])[:-60])
    assert "not well-formed" in refused("out.gpx", "in.gpx")


@pytest.mark.skipif(not SHARED.is_dir(), reason="the sample files are not beside the checkout")
@pytest.mark.parametrize("name", ["gps_ride_garmin.gpx", "gps_ride_with_stops.gpx", "gps_korita_zbevnica.gpx"])
def test_recorded_tracks(run, name):
    summary = json.loads(run("out.gpx", SHARED / name, "--json").out)
    before, after = (re.findall(rb"<trkpt.*?</trkpt>", Path(x).read_bytes(), re.S) for x in (SHARED / name, "out.gpx"))
    remaining = iter(before)
    assert all(kept in remaining for kept in after)
    assert summary["vertices_after"] == len(after) < len(before) == summary["vertices_before"]


def test_summary_gives_distance_and_climb(run):
    Path("in.gpx").write_bytes(document(point(index, height=300 - 5 * abs(index - 20)) for index in range(50)))
    assert "distance 0.46 -> 0.46 km, climb 100 -> 100 m" in run("out.gpx", "in.gpx").err


def test_laps_are_free_to_cross(run):
    turn, wobble = np.arange(1200) * np.pi / 60, np.random.default_rng(0).normal(0, 1e-5, (2, 1200))
    lon, lat = 14 + 1e-3 * np.cos(turn) + wobble[0], 46 + 1e-3 * np.sin(turn) + wobble[1]
    Path("in.gpx").write_bytes(document(f'<trkpt lat="{y}" lon="{x}"/>' for x, y in zip(lon, lat)))
    assert json.loads(run("out.gpx", "in.gpx", "--tolerance", "5m", "--json").out)["vertices_after"] < 130


def test_routes_keep_their_named_points(run):
    def route(indices):
        points = (f'<rtept lat="46" lon="{14 + n / 8192}">{"<name>turn</name>" * (n == 17)}</rtept>' for n in indices)
        return f"<gpx><rte><name>way</name>{''.join(points)}</rte></gpx>"

    Path("in.gpx").write_text(route(range(50)))
    run("out.gpx", "in.gpx")
    assert Path("out.gpx").read_text() == route([0, 17, 49])


@pytest.mark.parametrize("time", ["2020-01-00T10:00:00Z", "2020-01-01T11:00:00+01:00[Europe/Paris]", "soon"])
def test_time_that_cannot_be_read_is_unknown(run, time):
    points = [point(index).replace("2020-01-01T10:00:00Z", time) for index in range(50)]
    Path("in.gpx").write_bytes(document(points))
    run("out.gpx", "in.gpx")
    kept = re.findall("<time>(.*?)<", Path("out.gpx").read_text("utf-8"))
    assert kept[0] == time and len(kept) <= 3
