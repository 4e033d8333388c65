"""An existing file is changed only on request, and then wholly or not at all."""

import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import geopandas
import numpy as np
import pytest
import shapely
from cli_support import UTM, districts, fiona_layers, snapshot

from mdl_gis.files import limits as source_limits

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


def write(name, frame=None):
    frame = districts() if frame is None else frame
    frame.to_parquet(name) if str(name).endswith(".parquet") else frame.to_file(name)


@pytest.mark.parametrize("name", ["old.gpkg", "old.shp", "old.geojson", "old.parquet"])
def test_swapped_arguments_harm_nothing(refused, source, name):
    write(name)
    before = snapshot(".")
    assert f"{name} exists" in refused(name, source)
    assert f"{name} exists" in refused(name, "new.gpkg")
    assert "new.gpkg: no such file" in refused(name, "new.gpkg", "-overwrite")
    assert snapshot(".") == before


def test_a_stray_sidecar_counts_as_the_target(refused, source):
    Path("out.dbf").write_text("a table of mine")
    assert "out.dbf exists" in refused("out.shp", source)
    assert "would replace out.dbf" in refused("out.shp", source, "-append")


@pytest.mark.parametrize("flag", ["-overwrite", "-append"])
def test_the_source_is_never_the_target(refused, source, flag):
    for name in ("in.shp", "in.geojson"):
        write(name)
    os.link(source, "link.gpkg")
    before = snapshot(".")
    for words in (
        [source, source],
        ["link.gpkg", source],
        [source, source, "-nln", "DISTRICTS"],
        ["in.shp", "./in.shp", "-nln", "other"],
        ["in.dbf", "in.shp"],
        [".", "in.shp"],
        ["in.shp", "."],
        ["in.geojson", "in.geojson"],
    ):
        assert "is the source" in refused(*words, flag), words
    assert "barriers" in refused("in.shp", source, "--barriers", "in.shp", flag)
    assert snapshot(".") == before


def test_a_new_layer_beside_the_source(run, refused, source):
    run(source, source, "districts", "-update", "-nln", "simple")
    assert "already has the layer" in refused(source, source, "districts", "-update", "-nln", "simple")
    run(source, source, "districts", "-overwrite", "-nln", "simple", "-where", "rank = 1")
    assert {name: len(rows) for name, (_, rows) in fiona_layers(source).items()} == {"districts": 4, "simple": 1}
    assert geopandas.read_file(source, layer="districts").geometry.equals(districts().geometry)


def test_overwrite_leaves_no_stale_sidecar_and_keeps_the_mode(run):
    write("out.shp")
    Path("out.qix").write_text("the old index")
    Path("out.shp").chmod(0o640)
    with pytest.warns(UserWarning, match="crs"):
        write("in.fgb", districts().set_crs(None, allow_override=True))
    run("out.shp", "in.fgb", "-overwrite")
    assert sorted(os.listdir()) == ["in.fgb", "out.cpg", "out.dbf", "out.shp", "out.shx"]
    assert os.name != "posix" or Path("out.shp").stat().st_mode & 0o777 == 0o640


def test_a_geopackage_that_is_in_use(refused, source):
    write("old.gpkg")
    with closing(sqlite3.connect("old.gpkg")) as database:
        database.executescript("PRAGMA journal_mode = WAL; CREATE TABLE unsaved (a)")
        assert "open in another program" in refused("old.gpkg", source, "-overwrite")


def test_append_names_what_does_not_fit(run, refused, source):
    districts().drop(columns="share").to_file("old.gpkg", layer="districts")
    assert "-t_srs" in refused("old.gpkg", source, "-append", "-t_srs", "EPSG:4326")
    assert "no field share" in run("old.gpkg", source, "-append").err


@pytest.mark.parametrize(
    "part", ["in.shp", "in.dbf", "in.shx", "in.gpkg", "in.fgb", "in.geojson", "in.parquet", "in.shp.zip"]
)
@pytest.mark.parametrize("share", [0, 0.3, 0.9])
def test_a_truncated_source(refused, part, share):
    name = part.replace(".dbf", ".shp").replace(".shx", ".shp")
    write(name)
    os.truncate(part, int(os.path.getsize(part) * share))
    assert "in." in refused("out.gpkg", name)
    assert not Path("out.gpkg").exists()


def test_a_flatgeobuf_cut_between_two_features(refused):
    for name, rows in (("in.fgb", 4), ("three.fgb", 3)):
        districts().iloc[:rows].to_file(name, layer="districts", SPATIAL_INDEX="NO")
    os.truncate("in.fgb", os.path.getsize("three.fgb"))
    assert "3 of its 4 features" in refused("out.gpkg", "in.fgb")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("out.gpkg missing.shp", "missing.shp: no such file"),
        ("out.gpkg missing.tif", "missing.tif"),
        ("out.gpkg notes.txt", "not recognized"),
        ("out.gpkg in.shp", "in.shx is missing"),
        ("out.gpkg in.gpkg rivers", "no layer 'rivers'; it has districts"),
        ("out.gpkg in.gpkg --kep 10%", "did you mean --keep"),
        ("out.gpkg in.gpkg --keep 110%", "keep is a share"),
        ("out.gpkg in.gpkg --keep", "expected one argument"),
        ("out.gpkg in.gpkg --keep 10% --tolerance 5", "at most one"),
        ("out.gpkg in.gpkg -simplify -5", "at least 0"),
        ("out.gpkg in.gpkg --by colour", "no column 'colour'"),
        ("out.gpkg in.gpkg --mask nowhere.shp", "nowhere.shp"),
        ("out.gpkg in.gpkg --sieve 4", "is for a raster"),
        ("out.gpkg in.gpkg -where colour=1", "colour"),
        ("out.gpkg in.gpkg -select colour", "colour"),
        ("out.gpkg in.gpkg -sql SELEKT", "SELEKT"),
        ("out.gpkg in.gpkg -t_srs EPSG:1", "crs not found"),
        ("out.gpkg in.gpkg -nlt BLOB", "BLOB"),
        ("out.gpkg in.gpkg -nln -x", "dash"),
        ("out.gpkg in.gpkg -lco FID", "NAME=VALUE"),
        ("out.gpkg in.gpkg -f Paper", "-f Paper"),
        ("out.gpkg in.gpkg -update", "there is no out.gpkg"),
        ("out.gpkg in.gpkg --report in.gpkg", ".html"),
        ("out.parquet in.gpkg -lco COMPRESSION=tight", "tight"),
        ("out.tif in.gpkg", "DST comes first"),
        ("nowhere/out.gpkg in.gpkg", "no folder nowhere"),
        ("notes.txt in.gpkg -f GPKG -overwrite", "notes.txt"),
        ("out.gpkg", "SRC"),
    ],
)
def test_one_line_names_the_cause(refused, source, words, cause):
    write("in.shp")
    Path("in.shx").unlink()
    Path("notes.txt").write_text("not a map")
    before = snapshot(".")
    assert cause in refused(*words.split())
    assert snapshot(".") == before


def test_a_file_past_the_limit_is_refused_unless_filtered(run, refused, source, monkeypatch):
    monkeypatch.setattr(source_limits, "MAX_BYTES", 1000)
    assert "the limit is" in refused("out.gpkg", source)
    run("out.gpkg", source, "-where", "rank = 1")


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Enough rows that writing them can be caught in the act."""
    path = tmp_path_factory.mktemp("large") / "in.fgb"
    index = np.arange(100_000)
    geopandas.GeoDataFrame({"n": index}, geometry=shapely.points(index, index % 97), crs=UTM).to_file(path)
    return path


@posix
@pytest.mark.parametrize(
    ("name", "number"),
    [("old.gpkg", "SIGKILL"), ("old.shp", "SIGKILL"), ("old.gpkg", "SIGINT"), ("old.shp", "SIGTERM")],
)
def test_killed_in_the_middle_of_writing(tmp_path, large, name, number):
    write(tmp_path / name)
    before = snapshot(tmp_path)
    size = (tmp_path / name).stat().st_size
    words = [sys.executable, "-m", "mdl_gis", "-overwrite", tmp_path / name, large]

    def listen():  # a background job inherits an ignored SIGINT
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True, preexec_fn=listen) as process:
        while not any(file.stat().st_size > size for file in tmp_path.glob(f".*/*/{name}")):
            assert process.poll() is None, "it ended before it could be caught"
            time.sleep(0.001)
        process.send_signal(getattr(signal, number))
        message = process.stderr.read()
    after = snapshot(tmp_path)
    if number == "SIGKILL":
        after = {path: data for path, data in after.items() if not path.relative_to(tmp_path).parts[0].startswith(".")}
    else:
        assert (process.returncode, message.splitlines()[-1]) == (130, "mdl-simplify: interrupted")
    assert after == before


@posix
@pytest.mark.parametrize(
    "name", ["old.gpkg", "old.shp", "old.shp.zip", "old.geojson", "old.fgb", "old.parquet", "old.gml"]
)
def test_no_room_to_write(run, command, name):
    import resource

    noise = np.random.default_rng(1).random((1500, 2))
    write("in.fgb", geopandas.GeoDataFrame({"n": range(1500)}, geometry=shapely.points(noise), crs=UTM))
    run(name, "in.fgb")
    before, size = snapshot("."), os.path.getsize(name)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    # The disk fills up halfway, or just before the last byte.
    for room in (size // 2, size - 10):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            result = command(name, "in.fgb", "-overwrite")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert result.status == 1 and result.err.count("\n") == 1, result.err
        assert f"cannot write {name}" in result.err
        assert snapshot(".") == before
