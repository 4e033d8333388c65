"""The library's options as flags, rasters as sources, and what the command prints."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import geopandas
import numpy as np
import pytest
import rasterio
import shapely
from cli_support import UTM, WELL, districts, is_coverage, staircases, vertices

import mdl_gis
from mdl_gis.options import SPECS


def test_help_has_every_option_and_needs_no_numba():
    script = "import sys; from mdl_gis.cli import main; main(['--help']); assert 'numba' not in sys.modules"
    text = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert all(f"--{name.replace('_', '-')}" in text for name in SPECS)
    assert "examples:" in text


def test_a_value_may_start_with_a_dash(run, source):
    run("out.gpkg", source, "-where", "-rank<-3")
    assert geopandas.read_file("out.gpkg")["rank"].tolist() == [4]


def test_version(run):
    assert run("--version").out == f"mdl-simplify {mdl_gis.__version__}\n"


@pytest.mark.parametrize(
    ("words", "options"),
    [
        ("", {}),
        ("--keep 30%", {"keep": 0.3}),
        ("--tolerance=3m", {"tolerance": 3}),
        ("--tolerance rank", {"tolerance": "rank"}),
        ("--map-scale 1:10k", {"map_scale": 10_000}),
        ("--fit --no-fix-ring-starts", {"fit": True, "fix_ring_starts": False}),
        ("--fix-boundary --threads 1", {"fix_boundary": True}),
        ("--by name --precision 7", {"by": "name", "precision": 7}),
        ("--method split --correlation 0.5", {"method": "split", "correlation": 0.5}),
    ],
)
def test_flags_give_what_the_library_gives(run, source, words, options):
    run("out.gpkg", source, *words.split())
    expected = mdl_gis.simplify(districts(), **options)
    assert geopandas.read_file("out.gpkg").geom_equals_exact(expected, 0).all()


def test_barriers_are_brought_into_the_layers_crs(run, source):
    shapes = staircases()
    geopandas.GeoDataFrame(geometry=[WELL], crs=UTM).to_crs(4326).to_file("wells.geojson")
    run("free.gpkg", source)
    run("held.gpkg", source, "--barriers", "wells.geojson")
    free, held = (geopandas.read_file(name).contains(WELL).tolist() for name in ("free.gpkg", "held.gpkg"))
    assert held == shapely.contains(shapes, WELL).tolist() != free


def test_mask_is_a_file_or_a_field(run):
    districts().assign(chosen=[1, 1, 0, None]).to_file("in.shp")
    region = staircases()[0].buffer(30)
    geopandas.GeoDataFrame(geometry=[region], crs=UTM).to_crs(3857).to_file("region.gpkg")
    full = districts().count_coordinates()
    for mask in ("chosen", "region.gpkg"):
        run("out.gpkg", "in.shp", "--mask", mask, "-overwrite")
        counts = geopandas.read_file("out.gpkg").count_coordinates()
        assert counts[0] < 20 and counts[2:].equals(full[2:])


def test_the_summary_line_and_its_json_agree_with_the_files(run, source):
    line = run("out.gpkg", source).err
    record = json.loads(run("other.gpkg", source, "--json").out)
    before, after = vertices(source), vertices("out.gpkg")
    assert re.fullmatch(rf"{before} -> {after} vertices .* kB -> .* kB, resolution 10 m, .* m, 0 defects held\n", line)
    assert (record["vertices_before"], record["vertices_after"]) == (before, after)
    assert (record["bytes_before"], record["bytes_after"]) == (os.path.getsize(source), os.path.getsize("other.gpkg"))
    moved = geopandas.read_file("out.gpkg").hausdorff_distance(districts())
    assert record["max_deviation"] == pytest.approx(moved.max(), rel=1e-3)


def test_quiet_and_progress(run, source):
    assert run("a.gpkg", source, "-q") == (0, "", "")
    assert "%|" in run("b.gpkg", source, "-progress").err


def test_a_budget_that_cannot_be_met_is_among_the_notes(run, source):
    record = json.loads(run("out.gpkg", source, "--keep", "0.1%", "--json").out)
    assert "keep" in record["notes"][-1]


def test_the_report_names_features_by_their_own_layer(run, refused, source):
    districts().iloc[:2].to_file(source, layer="second")
    run("out.gpkg", source, "--report", "report.html")
    page = Path("report.html").read_text("utf-8")
    assert ">districts 3<" in page and "Łódź (second 1)" in page and "second 2" not in page
    assert "report.html exists" in refused("other.gpkg", source, "--report", "report.html")


def write_raster(name, pixels, **profile):
    height, width = pixels.shape
    place = {"crs": UTM, "transform": rasterio.Affine(10, 0, 500_000, 0, -10, 5_000_000)}
    with rasterio.open(name, "w", width=width, height=height, count=1, dtype=pixels.dtype, **place, **profile) as file:
        file.write(pixels, 1)


@pytest.fixture
def cover(command):
    """Two classes with a slanted border, nine specks of a third, and a corner without data."""
    rows, columns = np.indices((60, 60))
    pixels = np.where(rows > columns / 2 + 20, 1, 2).astype("uint8")
    pixels[3:16:5, 20:35:5] = 3
    pixels[:5, :5] = 0
    write_raster("cover.tif", pixels, nodata=0)
    return pixels


def test_a_raster_gives_what_vectorize_gives(run, cover):
    lines = run("out.gpkg", "cover.tif").err.splitlines()
    result, expected = geopandas.read_file("out.gpkg"), mdl_gis.vectorize("cover.tif")
    assert result["value"].tolist() == expected["value"].tolist() and result.crs == UTM
    assert result.geom_equals_exact(expected, 0).all()
    assert lines[0].startswith(f"class 1: {(cover == 1).sum():,} px") and "--sieve" in lines[3]


@pytest.mark.parametrize("flags", [[], ["-t_srs", "EPSG:4326"]])
def test_the_sieves_share_is_told_apart(run, cover, flags):
    record = json.loads(run("out.gpkg", "cover.tif", "--sieve", "4", "--json", *flags).out)
    assert [(row["value"], row["sieved"]) for row in record["classes"]] == [(1, 0), (2, 9), (3, -9)]
    assert record["hint"] is None
    result = geopandas.read_file("out.gpkg").sort_values("value")
    assert is_coverage(result.geometry.values) and result.count_coordinates().sum() < 30
    assert [row["area"] for row in record["classes"][:2]] == pytest.approx(result.to_crs(UTM).area / 100, rel=1e-4)


def test_a_raster_takes_filters_and_may_be_a_geopackage(run, cover):
    write_raster("tiles.gpkg", cover.astype("int16"), driver="GPKG")
    run("out.shp", "tiles.gpkg", "-where", "value = 3")
    assert geopandas.read_file("out.shp")["value"].tolist() == [3] * 9


def test_rasters_that_are_refused(refused, cover):
    write_raster("heights.tif", np.random.default_rng(1).random((30, 30), "float32"))
    assert "continuous" in refused("out.gpkg", "heights.tif")
    os.truncate("cover.tif", 2000)
    assert "cannot read cover.tif" in refused("out.gpkg", "cover.tif")
