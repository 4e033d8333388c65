"""The compile cache only saves time."""

import os
import subprocess
import sys

import pytest

SCRIPT = """import numpy
from mdl_gis.topology.solution import _count_up
counts = numpy.zeros(2, int)
_count_up(numpy.array([0]), counts)
print(counts)"""


def output(cache):
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(cache)}
    done = subprocess.run([sys.executable, "-c", SCRIPT], env=environment, capture_output=True, text=True)
    assert done.stdout == "[0 1]\n", done.stderr
    return done.stderr


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_damaged_cache_is_written_anew(tmp_path, suffix):
    output(tmp_path)
    (file,) = tmp_path.rglob(f"*.{suffix}")
    os.truncate(file, file.stat().st_size // 2)
    assert "Compiling" in output(tmp_path) and output(tmp_path) == ""


def test_cache_that_cannot_be_written_is_done_without(tmp_path):
    output(tmp_path)
    for file in list(tmp_path.rglob("*.nb?")):
        file.unlink()
        file.mkdir()
    assert "Compiling" in output(tmp_path)


def test_the_models_that_a_helper_compiles_ahead_are_those_that_a_run_needs(tmp_path):
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-m", "mdl_gis.cli.head_start", "arc"], env=environment, check=True)
    assert {file.parent.name.split("_")[0] for file in tmp_path.rglob("*.nbi")} == {"models"}
    script = """import numpy, mdl_gis.runtime.compiler
mdl_gis.runtime.compiler.only_in = "mdl_gis.models"
print(len(mdl_gis.vectorize(numpy.hypot(*numpy.indices((30, 30)) - 15) < 9, model="arc")))"""
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("2\n", "")
