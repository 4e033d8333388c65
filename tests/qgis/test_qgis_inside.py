"""Runs the pytest-qgis tests under inside/ in QGIS's own Python."""

from dataclasses import replace
from pathlib import Path

INSIDE = Path(__file__).with_name("inside")


def test_inside_qgis(qgis, unzipped, data, tmp_path):
    (tmp_path / "pytest.ini").write_text("[pytest]\npython_files = check_*.py\n")
    qgis = replace(qgis, variables={"MDL_TEST_PLUGIN": str(unzipped), "MDL_TEST_DATA": str(data)})
    places = ["-c", tmp_path / "pytest.ini", "--confcutdir", INSIDE, "--basetemp", tmp_path / "work"]
    done = qgis.call("python", "-m", "pytest", "-q", "--tb=short", *places, INSIDE)
    assert done.returncode == 0, done.stdout + done.stderr
