"""pandas is slow to import, so only its users do, and they still get `.mdl`."""

import subprocess
import sys

import pytest
from maps import SAMPLES


def printed(script, *words):
    done = subprocess.run([sys.executable, "-c", script, *map(str, words)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.mark.parametrize("order", ["mdl_gis, geopandas", "geopandas, mdl_gis"])
def test_the_accessor_comes_in_either_order(order):
    assert printed(f"import {order}; print(geopandas.GeoSeries().mdl.simplify().size)") == "0"


def test_pandas_still_imports_after_the_package_was_unloaded():
    script = "import sys, mdl_gis; sys.modules['mdl_gis'].__path__.clear(); del sys.modules['mdl_gis']; import pandas"
    assert printed(script + "; print(hasattr(pandas.Series, 'mdl'))") == "False"


@pytest.mark.parametrize("target", ["a.gpkg", "a.shp"])
def test_the_command_does_without_pandas(target, tmp_path):
    script = "import sys, mdl_gis.cli; print(mdl_gis.cli.script(), 'pandas' in sys.modules)"
    assert printed(script, tmp_path / target, SAMPLES / "counties.gpkg") == "0 False"


def test_in_another_program_the_command_leaves_pyogrio_whole(tmp_path):
    script = (
        "import sys, mdl_gis.cli; mdl_gis.cli.main(); import pyogrio; print(len(pyogrio.read_dataframe(sys.argv[1])))"
    )
    assert printed(script, tmp_path / "a.gpkg", SAMPLES / "counties.gpkg") == "270"


@pytest.mark.parametrize(("words", "status"), [(["--version"], 0), (["--keep"], 2)])
def test_the_process_leaves_with_its_status_after_other_exit_handlers(words, status):
    script = "import atexit, mdl_gis.cli; mdl_gis.cli.script(); atexit.register(print, 'handled')"
    done = subprocess.run([sys.executable, "-c", script, *words], capture_output=True, text=True)
    assert (done.returncode, done.stdout.split()[-1]) == (status, "handled")
