"""Partitions give what one run in memory gives, with no seams."""

import os
import signal

import dask
import dask_geopandas
import geopandas
import numpy as np
import pandas as pd
import pytest
import shapely
from distributed import Client, LocalCluster, as_completed, futures_of
from maps import SAMPLES, count, land_cover, network, with_copied_borders, wobbly_coverage
from promises import assert_promises, sliver_area

import mdl_gis.dask
from mdl_gis import BudgetWarning, GeometryError, OptionError


@pytest.fixture(scope="module")
def cover():
    polygons = land_cover(np.random.default_rng(8), 150)
    frame = geopandas.GeoDataFrame({"within": np.resize([0.5, 2.0], len(polygons))}, geometry=polygons, crs=32633)
    return frame.sample(frac=1, random_state=0)


@pytest.fixture(autouse=True)
def one_thread():
    with dask.config.set(scheduler="sync"):
        yield


def in_parts(frame, parts=5):
    return dask_geopandas.from_geopandas(frame, npartitions=parts, sort=False)


def assert_like_in_memory(frame, result, within=0.01, **options):
    pd.testing.assert_frame_equal(result.drop(columns="geometry"), frame.drop(columns="geometry"), check_dtype=False)
    assert result.crs == frame.crs
    assert_promises(frame.geometry, result.geometry, moved="fit" in options)
    assert count(result.geometry) == pytest.approx(count(frame.mdl.simplify(**options).geometry), rel=within)


@pytest.mark.parametrize("options", [{}, {"fit": True}, {"keep": 0.7}, {"tolerance": "within"}], ids=str)
@pytest.mark.parametrize("margin", [0, 600_000], ids=["narrow margins", "wide margins"])
def test_seams_do_not_show(cover, options, margin, monkeypatch):
    monkeypatch.setattr(mdl_gis.dask.tiles, "_MARGIN_VERTICES", margin)
    result = in_parts(cover, 4).mdl.simplify(**options).compute()
    assert_like_in_memory(cover, result, 0.01 if margin else 0.02, **options)
    assert shapely.coverage_is_valid(result.geometry.to_numpy())


@pytest.mark.parametrize("options", [{}, {"keep": 400}, {"tolerance": 2}], ids=str)
def test_borders_are_joined_across_seams(options, monkeypatch):
    monkeypatch.setattr(mdl_gis.dask.tiles, "_MARGIN_VERTICES", 0)
    rng = np.random.default_rng(3)
    layer = geopandas.GeoSeries(with_copied_borders(wobbly_coverage(rng, 20), rng, 1e-4))
    result = in_parts(layer, 4).mdl.simplify(**options).compute().to_numpy()
    assert shapely.coverage_is_valid(result) and sliver_area(result) < 1e-6
    assert count(result) <= options.get("keep", 1.5 * count(layer.mdl.simplify(**options)))  # Seams cost some.


@pytest.mark.parametrize("seed", range(4))
def test_crossings_at_seams_stay_crossings(seed):
    lines = geopandas.GeoSeries(network(np.random.default_rng(seed)))
    assert_promises(lines, in_parts(lines, 4).mdl.simplify(tolerance=3).compute())


def test_one_warning_gives_the_whole_layers_count(cover):
    with pytest.warns(BudgetWarning, match="junctions") as warned:
        result = in_parts(cover).mdl.simplify(keep=100).compute()
    assert len(warned) == 1 and f"needs {count(result.geometry):,}" in str(warned[0].message)


def test_absurd_degrees_are_judged_by_the_whole_layer(cover):
    with pytest.raises(OptionError, match='"10m"'):
        in_parts(cover.to_crs(4326)).mdl.simplify(tolerance=10).compute()


def test_lines_missing_rows_and_empty_partitions():
    streams = geopandas.read_file(SAMPLES / "streams.gpkg")
    streams.loc[3, "geometry"] = None
    parts = in_parts(streams)
    result = parts[parts["reach"] < 300].geometry.mdl.simplify().compute()
    assert result.geom_equals_exact(streams.geometry[:300].mdl.simplify(), 0).drop(3).all() and result[3] is None


def test_nothing_runs_until_it_is_computed():
    broken = geopandas.GeoSeries([shapely.box(0, 0, 1, 1), shapely.linestrings([(0, 0), (np.inf, 1)])])
    lazy = in_parts(broken, 2).mdl.simplify(keep=0.5)
    with pytest.raises(GeometryError, match="partition 1: feature 0"):
        lazy.compute()


@pytest.mark.parametrize("options", [{"precision": 1}, {"tolerance": [1, 2]}, {"max_vertices": 7}])
def test_what_cannot_be_done_in_parts_is_refused_at_once(cover, options):
    with pytest.raises(OptionError):
        in_parts(cover).mdl.simplify(**options)


def test_cluster_survives_a_killed_worker(cover):
    settings = dict(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with dask.config.set(scheduler=None), LocalCluster(**settings) as cluster, Client(cluster) as client:
        pids = client.run(os.getpid)
        running = in_parts(cover, 8).mdl.simplify().persist()
        first = next(as_completed(futures_of(running)))
        os.kill(pids[client.who_has(first)[first.key][0]], signal.SIGKILL)
        result = running.compute()
        client.wait_for_workers(2)
        assert set(client.run(os.getpid).values()) != set(pids.values())
    assert_like_in_memory(cover, result)
