"""The real desktop under Xvfb: a new user's first minutes, and then the widgets and the preview."""

import json
import shutil
from pathlib import Path

import geopandas
from qgis_install import PROJECT, Qgis

import mdl_gis  # noqa: F401


def test_first_minutes_on_a_stock_qgis(prefix, plugin_zip, data, tmp_path):
    qgis = Qgis(prefix, tmp_path, without=("numba", "llvmlite"))
    script = Path(__file__).parent / "inside/desktop_session.py"
    done = qgis.desktop(script, MDL_TEST_ZIP=plugin_zip, MDL_TEST_LAYER=data / "fields.gpkg")
    assert done.stdout.endswith("}"), done.stdout + done.stderr
    source = geopandas.read_file(data / "fields.gpkg")
    names = "explain generalize installaccelerator simplify simplifylayers tiles vectorize webmap"
    algorithms = [f"mdl:{name}" for name in names.split()]
    assert json.loads(done.stdout.splitlines()[-1]) == {
        "algorithms": algorithms,
        "layers": ["Simplified", "fields"],
        "batch vertices": [source.mdl.simplify(keep=keep).count_coordinates().sum() for keep in ("20%", "30%")],
        "message": "The accelerator is installed. Restart QGIS to use it.",
        "after unloading": [],
        "after upgrading": algorithms,
    }
    assert list(qgis.profile.glob("mdl_gis/accelerator-*/numba/__init__.py"))


def test_dialog_and_preview(new_qgis, tmp_path):
    source = shutil.copy(PROJECT / "sample_data/elevation_bands.gpkg", tmp_path)
    done = new_qgis().desktop(Path(__file__).parent / "inside/widgets_session.py", MDL_TEST_LAYER=source)
    assert done.stdout.endswith("}"), done.stdout + done.stderr
    seen, layer = json.loads(done.stdout.splitlines()[-1]), geopandas.read_file(source)
    for key, tolerance in ("automatic", None), ("coarse", seen["tolerance"]):
        summary = layer.mdl.explain(tolerance=tolerance).summary
        assert f"{summary.vertices_after:,} of {summary.vertices_before:,}" in seen[key]
        assert seen[key].endswith(summary.length(summary.max_deviation))
    assert seen["result"] == summary.vertices_after
