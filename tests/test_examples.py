"""The example scripts and the notebook work as the docs say."""

import os
import re
import subprocess
import sys

import nbclient
import nbformat
from maps import ROOT

EXAMPLES = ROOT / "docs" / "examples"


def output_of(script, tmp_path):
    picture = tmp_path / "picture.png"
    command = [sys.executable, EXAMPLES / script, picture]
    printed = subprocess.run(
        command, check=True, capture_output=True, text=True, env={**os.environ, "MPLBACKEND": "agg"}
    )
    assert picture.stat().st_size > 20_000
    return [int(number) for number in re.findall(r": (\d+)(?: pieces?)?$", printed.stdout, re.MULTILINE)]


def test_models_are_drawn(tmp_path):
    assert output_of("models.py", tmp_path) == []


def test_gallery_is_drawn(tmp_path):
    subprocess.run(
        [sys.executable, EXAMPLES / "gallery.py", tmp_path], check=True, env={**os.environ, "MPLBACKEND": "agg"}
    )
    shown = {path.name for path in (ROOT / "docs/images").glob("gallery-*")} | {"jobs.png"}
    assert {path.name for path in tmp_path.iterdir() if path.stat().st_size > 9000} == shown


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
