"""Options show in help(), in completion and to type checkers."""

import inspect
import runpy
import subprocess
import sys

import dask_geopandas
import geopandas
import numpy as np
import pytest
from maps import ROOT, land_cover

import mdl_gis
import mdl_gis.dask
from mdl_gis.options import SPECS

LAYER = geopandas.GeoSeries(land_cover(np.random.default_rng(0)))
METHODS = [LAYER.mdl.simplify, LAYER.mdl.generalize, LAYER.mdl.explain, LAYER.mdl.to_topojson]
FUNCTIONS = [mdl_gis.simplify_layers, mdl_gis.simplify_features, mdl_gis.vectorize]


@pytest.mark.parametrize("function", [*METHODS, *FUNCTIONS, dask_geopandas.from_geopandas(LAYER, 1).mdl.generalize])
def test_each_option_is_a_described_keyword(function):
    parameters = inspect.signature(function).parameters
    assert {"keep", "model", "barriers"} <= set(parameters) and "options" not in parameters
    for name in parameters.keys() & SPECS.keys():
        assert f"{name}\n    {SPECS[name].help}" in inspect.getdoc(function)


@pytest.mark.parametrize("method", METHODS[:2])
def test_the_defaults_that_are_shown_are_the_true_ones(method):
    defaults = {name: each.default for name, each in inspect.signature(method).parameters.items()}
    assert method(**defaults).equals(method())


def test_only_public_names_are_listed():
    assert dir(mdl_gis) == sorted(mdl_gis.__all__)
    assert {name for name in dir(LAYER.mdl) if name[0] != "_"} == {method.__name__ for method in METHODS}


def test_the_reference_and_the_stub_are_current():
    for path, make in runpy.run_path(str(ROOT / "docs/reference.py"))["FILES"].items():
        assert path.read_text("utf-8") == make(), "run docs/reference.py"


def test_a_type_checker_knows_the_keywords():
    script = """import mdl_gis, mdl_gis.accessor
mdl_gis.simplify([], keep="10%", model="auto")
mdl_gis.simplify([], kep=5)
mdl_gis.accessor.MdlAccessor([]).generalize(model="round")"""
    command = [sys.executable, "-m", "mypy", "--config-file=", "--ignore-missing-imports", "--follow-imports=silent"]
    found = subprocess.run([*command, "-c", script], cwd=ROOT, capture_output=True, text=True).stdout
    assert [line.split(":")[1] for line in found.splitlines() if ": error:" in line] == ["3", "4"], found
