"""Installing Numba for real, and carrying on when it fails."""

import pytest

CRASH = "import os, signal; os.kill(os.getpid(), signal.SIGKILL)"


@pytest.fixture
def simplify(data, tmp_path):
    return {"algorithm": "mdl:simplify", "INPUT": data / "fields.gpkg", "OUTPUT": tmp_path / "out.gpkg"}


def test_after_a_crash_it_runs_uncompiled_until_the_accelerator_is_installed(new_qgis, simplify):
    qgis = new_qgis("numba", "llvmlite")
    (qgis.profile / "python/numba.py").write_text(CRASH)
    assert qgis.call("qgis_process", "list").returncode == 0, "start-up must not import Numba"
    assert qgis.attempt(**simplify).returncode < 0
    for _ in range(2):
        uncompiled, log = qgis.run(**simplify)
        assert "QGIS stopped while Numba was starting" in log

    qgis.run("mdl:installaccelerator")
    [folder] = (qgis.profile / "mdl_gis").iterdir()
    assert {path.name.split("-")[0] for path in folder.glob("*.dist-info")} == {"numba", "llvmlite"}
    compiled, log = qgis.run(**simplify)
    assert "Starting the accelerator" in log and "Install accelerator" not in log
    assert compiled == uncompiled


def test_a_numba_that_raises_is_passed_over(new_qgis, simplify):
    qgis = new_qgis()
    (qgis.profile / "python/numba.py").write_text("raise OSError('no LLVM here')")
    results, log = qgis.run(**simplify)
    assert "no LLVM here" in log
    assert results["VERTICES_AFTER"] < results["VERTICES_BEFORE"]


def test_a_failed_install_says_why_and_leaves_nothing(new_qgis):
    qgis = new_qgis("numba", "llvmlite")
    qgis.variables["PIP_NO_INDEX"] = "1"
    done = qgis.attempt("mdl:installaccelerator")
    assert done.returncode != 0
    assert "needs an internet connection" in done.stderr and "No matching distribution" in done.stderr
    assert not list((qgis.profile / "mdl_gis").iterdir())
