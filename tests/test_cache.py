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
