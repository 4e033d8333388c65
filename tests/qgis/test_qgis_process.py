"""Every algorithm through qgis_process, with and without Numba, against the library outside QGIS."""

import re
import shlex
import shutil

import geopandas
import numpy as np
import pytest
import shapely
from qgis_install import PROJECT

import mdl_gis
from mdl_gis.engine.pipeline import simplify_wkb
from mdl_gis.figures.figures import Figures
from mdl_gis.geometry.shapes import to_wkb
from mdl_gis.options import Options


def assert_same_geometry(found, expected):
    assert list(shapely.to_wkb(np.asarray(found))) == list(shapely.to_wkb(np.asarray(expected)))


def test_simplify(qgis, data, tmp_path):
    results, log = qgis.run("mdl:simplify", INPUT=data / "fields.gpkg", OUTPUT=tmp_path / "out.gpkg")
    source, output = geopandas.read_file(data / "fields.gpkg"), geopandas.read_file(results["OUTPUT"])
    assert_same_geometry(output.geometry, source.mdl.simplify().geometry)
    assert output.drop(columns="geometry").equals(source.drop(columns="geometry"))
    assert output.crs == source.crs
    before, after = source.count_coordinates().sum(), output.count_coordinates().sum()
    assert (results["VERTICES_BEFORE"], results["VERTICES_AFTER"]) == (before, after)
    assert after < before / 3
    assert results["RESOLUTION"] == pytest.approx(10)
    assert results["LARGEST_DEVIATION"] >= source.hausdorff_distance(output).max() - 1e-6
    assert f"{before:,} before, {after:,} after" in log
    assert "Resolution found: 10 m" in log
    assert f"Largest deviation: {results['LARGEST_DEVIATION']:.3g} m" in log
    assert ("Install accelerator" in log) == ("numba" in qgis.without)


def test_simplify_layers(qgis, data, tmp_path):
    paths = [data / "fields.gpkg", data / "regions.gpkg"]
    results, _ = qgis.run("mdl:simplifylayers", LAYERS=paths, TOLERANCE="25m", OUTPUT=tmp_path / "out.gpkg")
    expected = mdl_gis.simplify_layers([geopandas.read_file(path) for path in paths], tolerance="25m")
    for path, layer in zip(paths, expected):
        found = geopandas.read_file(results["OUTPUT"], layer=path.stem)
        assert_same_geometry(found.geometry, layer.geometry)
        assert list(found["name"]) == list(layer["name"])


def test_explain(qgis, data, tmp_path):
    results, _ = qgis.run("mdl:explain", INPUT=data / "fields.gpkg", OUTPUT=tmp_path / "out.gpkg")
    found = geopandas.read_file(results["OUTPUT"])
    source = geopandas.read_file(data / "fields.gpkg")
    expected = Figures(simplify_wkb(to_wkb(np.asarray(source.geometry)), Options.parse({"crs": source.crs}))).segments
    ends = np.column_stack([expected[name] for name in ("x0", "y0", "x1", "y1")])
    assert_same_geometry(found.geometry, shapely.linestrings(ends.reshape(-1, 2, 2)))
    assert list(found["model"]) == list(expected["model"])
    for column in ("scale", "deviation", "bits", "dropped"):
        np.testing.assert_allclose(found[column], expected[column], atol=1e-9)


def test_vectorize(qgis, data, tmp_path):
    results, log = qgis.run("mdl:vectorize", INPUT=data / "cover.tif", SIEVE=4, OUTPUT=tmp_path / "out.gpkg")
    found, expected = geopandas.read_file(results["OUTPUT"]), mdl_gis.vectorize(data / "cover.tif", sieve=4)
    assert_same_geometry(found.geometry, expected.geometry)
    assert list(found["value"]) == list(expected["value"])
    assert found.crs == expected.crs
    assert "class 70: 2 px, sieve -2 px" in log


@pytest.mark.parametrize("package", ["shapely", "pyproj"])
def test_a_missing_package_gets_directions(package, new_qgis, data, tmp_path):
    done = new_qgis(package, "numba").attempt("mdl:vectorize", INPUT=data / "cover.tif", OUTPUT=tmp_path / "out.gpkg")
    assert done.returncode != 0
    assert f"install python3-{package}" in done.stderr
    assert "Traceback" not in done.stderr


def test_an_old_shapely_matters_only_where_it_is_needed(new_qgis, data, tmp_path):
    qgis = new_qgis("numba")
    (qgis.profile / "python/shapely.py").write_text("__version__ = '1.8.5'")
    inputs = {"INPUT": data / "fields.gpkg", "OUTPUT": tmp_path / "out.gpkg"}
    qgis.run("mdl:simplify", **inputs)
    done = qgis.attempt("mdl:simplify", BARRIERS=data / "regions.gpkg", **inputs)
    assert "needs the Python package shapely 2 or newer, and QGIS has 1.8.5" in done.stderr


def test_a_library_that_cannot_load_leaves_qgis_working(new_qgis, data, tmp_path):
    qgis = new_qgis()
    (qgis.profile / "python/difflib.py").write_text("raise ValueError('numpy.dtype size changed')")
    done = qgis.attempt("native:centroids", INPUT=data / "fields.gpkg", OUTPUT=tmp_path / "out.gpkg")
    assert done.returncode == 0
    assert "MDL Simplify is off" in done.stderr and "numpy.dtype size changed" in done.stderr


def test_the_manuals_commands(new_qgis):
    qgis = new_qgis()
    shutil.copytree(PROJECT / "sample_data", qgis.home / "sample_data")
    lines = re.findall(r"^qgis_process run .*", (PROJECT / "docs/qgis.md").read_text("utf-8"), re.MULTILINE)
    assert lines
    for words in map(shlex.split, lines):
        assert qgis.call(*words).returncode == 0 and (qgis.home / words[-1].removeprefix("OUTPUT=")).exists()
