"""The examples, the notebook and the report work as the docs say."""

import os
import re
import shutil
import subprocess
import sys

import geopandas
import nbclient
import nbformat
import pytest
from maps import ROOT, SAMPLES

from mdl_gis.cli import main

EXAMPLES = ROOT / "docs" / "examples"


def output_of(script, tmp_path):
    picture = tmp_path / "picture.png"
    command = [sys.executable, EXAMPLES / script, picture]
    printed = subprocess.run(
        command, check=True, capture_output=True, text=True, env={**os.environ, "MPLBACKEND": "agg"}
    )
    assert picture.stat().st_size > 20_000
    return [int(number) for number in re.findall(r": (\d+)(?: pieces?)?$", printed.stdout, re.MULTILINE)]


@pytest.mark.parametrize("script", ["before_after.py", "models.py"])
def test_picture_is_drawn(script, tmp_path):
    assert output_of(script, tmp_path) == []


def test_correlated_noise_keeps_fewer_vertices(tmp_path):
    edges, uncorrelated, correlated, default = output_of("pan_foerstner.py", tmp_path)
    assert edges > uncorrelated > correlated and default < edges / 5


def test_three_regimes(tmp_path):
    assert output_of("solina_leonardis.py", tmp_path) == [1, 8, 8, 1, 1, 120, 1, 3, 3, 1, 1, 79]


def test_notebook_runs_and_draws(monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbclient.execute(nbformat.read(EXAMPLES / "tour.ipynb", 4), cwd=EXAMPLES)
    shown = [kind for cell in notebook.cells for output in cell.get("outputs", []) for kind in output.get("data", {})]
    assert shown.count("image/png") == 3 and shown.count("text/html") == 2


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_report_shows_names_as_text_in_a_browser(tmp_path):
    name = "<img src=x onerror=document.title=1> & <b>bands"
    geopandas.read_file(SAMPLES / "elevation_bands.gpkg").to_file(tmp_path / "in.gpkg", layer="a" + name)
    assert main([str(tmp_path / "out.gpkg"), str(tmp_path / "in.gpkg"), "--report", str(tmp_path / "r.html")]) == 0
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    flags += " disable-sync dump-dom" + " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = ["chromium", *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path / 'profile'}"]
    page = subprocess.run(
        [*command, (tmp_path / "r.html").as_uri()], capture_output=True, text=True, timeout=120
    ).stdout
    assert "<h2>a&lt;img src=x onerror=document.title=1&gt; &amp; &lt;b&gt;bands</h2>" in page
    assert "<title>mdl-gis report</title>" in page and "<b>" not in page
    assert re.findall(r'<[^<>]* (?:src|href)="(\w+)', page) == ["data"]
