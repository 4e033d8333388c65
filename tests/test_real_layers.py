"""The independent audit and the hard cases, where the shared folder is there."""

import subprocess
import sys

import geopandas
import pytest
from maps import SHARED, count
from promises import shared_audit

pytestmark = [
    pytest.mark.skipif(not (SHARED / "tools").exists(), reason="the shared real layers are absent"),
    pytest.mark.filterwarnings("ignore::mdl_gis.BudgetWarning"),
]
SMALLER = sorted(file for file in SHARED.glob("data/*.gpkg") if file.stat().st_size < 4_000_000)


@pytest.mark.parametrize("cases", ["geometry.json", "designs.json"])
def test_hard_cases(cases):
    command = [sys.executable, "-B", SHARED / "tools" / "cases.py", SHARED / "cases" / cases]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("options", [{}, {"keep": 0.1, "fit": True}], ids=str)
@pytest.mark.parametrize("file", SMALLER, ids=lambda file: file.stem)
def test_audit_finds_no_fault(file, options):
    layer = geopandas.read_file(file).geometry
    result = layer.mdl.simplify(**options)
    assert shared_audit()(layer.to_numpy(), result.to_numpy(), moved="fit" in options) == {}
    assert count(result) < 0.9 * count(layer)


def test_fit_keeps_the_area_of_each_land_cover_class():
    layer = geopandas.read_file(SHARED / "data" / "nlcd_zion_polygons.gpkg")
    result = layer.mdl.simplify(fit=True)
    before, after = (frame.area.groupby(frame["class"]).sum() for frame in (layer, result))
    assert abs(after / before - 1).max() < 0.01
    assert count(result.geometry) <= 0.7 * count(layer.geometry)
