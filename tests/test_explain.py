"""The explanation agrees with what GEOS and pyproj measure on the result."""

import geopandas
import numpy as np
import pyproj
import pytest
import shapely
from maps import SAMPLES, count, stairs, vertices, wobbly_coverage
from matplotlib import pyplot
from promises import all_paths
from shapely import LineString

from mdl_gis import explain, simplify

COVERAGE = wobbly_coverage(np.random.default_rng(1))


@pytest.mark.parametrize("options", [{}, {"keep": 0.3}, {"tolerance": 0.5, "fit": True}, {"method": "split"}])
def test_figures_match_the_geometry(options):
    found = explain(COVERAGE, **options)
    result, summary, features = found.geometry, found.summary, found.features
    assert (result == simplify(COVERAGE, **options)).all()
    assert (summary.vertices_before, summary.vertices_after) == (count(COVERAGE), count(result))
    assert features["vertices_after"].tolist() == shapely.get_num_coordinates(result).tolist()
    assert features["area_change"].to_numpy() == pytest.approx(
        shapely.area(result) / shapely.area(COVERAGE) - 1, abs=1e-9
    )
    assert summary.length_change == pytest.approx(shapely.length(result).sum() / shapely.length(COVERAGE).sum() - 1)
    source, lines = (shapely.union_all(all_paths(layer)) for layer in (COVERAGE, result))
    distance = shapely.distance(shapely.points(shapely.get_coordinates(source.segmentize(0.02))), lines)
    assert summary.mean_deviation == pytest.approx(distance.mean(), rel=0.05)
    assert summary.max_deviation == pytest.approx(distance.max(), rel=0.05) == features["max_deviation"].max()
    assert found.segments.length.sum() == pytest.approx(lines.length)
    assert found.segments["bits"].sum() == pytest.approx(summary.model_bits + summary.noise_bits)


def test_lon_lat_figures_are_in_metres():
    layer = geopandas.read_file(SAMPLES / "elevation_bands.gpkg").set_index("from_m")
    found, geod = layer.mdl.explain(), pyproj.Geod(ellps="GRS80")
    north_south = geod.line_length([-84.2, -84.2], [36.6, 36.6 + 1 / 1200])
    assert found.summary.unit == "m" and max(found.summary.resolutions) == pytest.approx(north_south, rel=1e-3)
    assert found.summary.bits_after < found.summary.bits_before / 2
    assert found.features.index.equals(layer.index) and found.segments.crs == layer.crs
    assert set(found.segments["feature"]) <= set(layer.index)
    assert "Vertices" in repr(found) and "<table>" in found._repr_html_()


def test_segments_name_the_model_that_won_and_its_scale():
    x = np.arange(300.0)
    noisy = LineString(np.c_[x, 200 + np.random.default_rng(0).normal(0, 0.05, 300)])
    segments = explain([LineString(stairs(300, 0.37)), noisy, LineString([(0, -9), (5, -20)])]).segments
    longest = segments.assign(size=segments.length).sort_values("size").groupby("feature").last()
    assert longest["model"].tolist() == ["lattice", "free", "exact"]
    assert longest["scale"].tolist() == pytest.approx([0.28, 0.04, 0], rel=0.3)


def test_restored_counts_what_the_guard_put_back():
    line = LineString(stairs())
    found = explain(line, barriers=shapely.Point(18.1, 12.9))
    assert found.summary.restored == count(found.geometry) - count(simplify(line)) > 0
    assert found.summary.vertices_before == count(line)


def test_plot_marks_the_minimum_of_the_curve():
    found = explain(LineString(stairs(300, 0.37)))
    _, close, curve = found.plot().axes
    bits, marked, _ = curve.lines
    assert marked.get_ydata()[0] == bits.get_ydata().min() == pytest.approx(found.summary.bits_after)
    assert [line.get_label() for line in close.lines[:2]] == ["before", "after"]


def test_plot_takes_axes_and_marks_the_worst_spot():
    found, (figure, panels) = explain(COVERAGE, tolerance=1.5), pyplot.subplots(1, 3)
    assert found.plot(ax=panels[2]) is panels[2] and not panels[0].lines
    found.plot(ax=panels[:2])
    before, after = panels[1].lines[-1].get_xydata()
    assert np.hypot(*(before - after)) == pytest.approx(found.summary.max_deviation)
    assert tuple(before) in vertices(COVERAGE) and (panels[2].lines[-1].get_xydata() == before).all()
    assert panels[1].texts[0].get_text() == f"{found.summary.max_deviation:.3g} units" and len(figure.axes) == 3


@pytest.mark.parametrize("layer", [[], [None], [shapely.Point(1, 2)]])
def test_layer_without_lines_gives_an_empty_explanation(layer):
    found = geopandas.GeoSeries(layer, crs=4326).mdl.explain()
    assert found.summary.bits_after == found.summary.max_deviation == 0
    assert (len(found.features), len(found.segments), len(found.plot().axes)) == (len(layer), 0, 3)


def test_name_of_a_unit_stays_text_in_a_plot():
    crs = r'ENGCRS["site",EDATUM["d"],CS[Cartesian,2],AXIS["x",east],AXIS["y",north],LENGTHUNIT["$\nonsense$",2]]'
    figure = explain(shapely.LineString([(0, 0), (1, 0.01), (2, 0)]), crs=crs, tolerance=1).plot()
    figure.canvas.draw()
    assert figure.axes[1].get_title().endswith(r"$\nonsense$")
