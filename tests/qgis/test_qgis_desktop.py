"""The real desktop under Xvfb: install from the ZIP, run the dialog, click the accelerator's button."""

import json
from pathlib import Path

from qgis_install import Qgis


def test_first_minutes_on_a_stock_qgis(prefix, plugin_zip, data, tmp_path):
    qgis = Qgis(prefix, tmp_path, without=("numba", "llvmlite"))
    script = Path(__file__).parent / "inside/desktop_session.py"
    done = qgis.desktop(script, MDL_TEST_ZIP=plugin_zip, MDL_TEST_LAYER=data / "fields.gpkg")
    assert done.stdout.endswith("}"), done.stdout + done.stderr
    algorithms = ["mdl:explain", "mdl:installaccelerator", "mdl:simplify", "mdl:simplifylayers", "mdl:vectorize"]
    assert json.loads(done.stdout.splitlines()[-1]) == {
        "algorithms": algorithms,
        "layers": ["Simplified", "fields"],
        "message": "The accelerator is installed. Restart QGIS to use it.",
        "after unloading": [],
        "after upgrading": algorithms,
    }
    assert list(qgis.profile.glob("mdl_gis/accelerator-*/numba/__init__.py"))
