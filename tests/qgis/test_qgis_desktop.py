"""The real desktop under Xvfb: install from the ZIP, run the dialog and a batch, click the accelerator's button."""

import json
from pathlib import Path

import geopandas
from qgis_install import Qgis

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
