"""Every example in the manual runs, and every link leads somewhere."""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import dask
import pytest
from maps import ROOT, SAMPLES

import mdl_gis

PAGES = sorted((ROOT / "docs").glob("*.md"))
#: These install or measure. The tests in tests/qgis run the lines for qgis_process.
NOT_RUN = ("micromamba", ".qgis/", ".venv/", "MDL_QGIS_PREFIX=", "qgis_process")


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_examples_run_in_their_order(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(SAMPLES, "sample_data")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    names = {name: getattr(mdl_gis, name) for name in dir(mdl_gis)} if path.name == "api.md" else {}
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", path.read_text("utf-8"), re.DOTALL | re.MULTILINE):
        assert language in ("python", "pycon", "sh")
        if language == "python":
            with dask.config.set(scheduler="synchronous"):
                exec(block, names)
        elif language == "pycon":
            example = doctest.DocTestParser().get_doctest(block, names, path.name, None, 0)
            assert not doctest.DocTestRunner().run(example).failed
        for line in block.splitlines() if language == "sh" else ():
            if not line.startswith(NOT_RUN):
                done = subprocess.run(line, shell=True, capture_output=True, text=True)
                assert done.returncode == 0, line + done.stderr


@pytest.mark.parametrize("path", [ROOT / "README.md", *PAGES], ids=lambda path: path.name)
def test_links(path):
    for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", path.read_text("utf-8")):
        target = path.parent / name if name else path
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}
