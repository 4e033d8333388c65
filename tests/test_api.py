"""What goes in and comes back, and what is refused."""

import doctest
import subprocess
import sys

import geopandas
import numpy as np
import pandas as pd
import pytest
import shapely
from maps import count, land_cover, stairs
from shapely import LineString

import mdl_gis
from mdl_gis import Cancelled, GeometryError, OptionError, simplify, simplify_layers
from mdl_gis.engine.pipeline import simplify_wkb
from mdl_gis.geometry.shapes import to_wkb
from mdl_gis.geometry.wkb import Wkb
from mdl_gis.options import Options

LINE = LineString(stairs())
SIMPLE = simplify(LINE)


@pytest.mark.parametrize("module", ["api", "search.signal"])
def test_docstring_examples(module):
    failed, attempted = doctest.testmod(__import__(f"mdl_gis.{module}", fromlist=["_"]))
    assert attempted and not failed


def test_same_shape_comes_back():
    assert isinstance(SIMPLE, LineString) and count(SIMPLE) < 5
    assert simplify(None) is None
    assert simplify([]).shape == (0,)
    assert simplify([[LINE, None], [None, None]]).tolist() == [[SIMPLE, None], [None, None]]
    assert shapely.get_srid(simplify(shapely.set_srid(LINE, 3035))) == 3035


def test_frame_keeps_all_but_its_geometry():
    columns = {"name": ["a", None], "shape": [LINE, None], "size": pd.array([1, None], "Int64")}
    frame = geopandas.GeoDataFrame(columns, geometry="shape", crs=32633, index=[7, 7])
    frame.attrs["source"], before = "survey", frame.copy()
    result = frame.mdl.simplify()
    pd.testing.assert_frame_equal(result.drop(columns="shape"), before.drop(columns="shape"))
    pd.testing.assert_frame_equal(frame, before)
    assert (result.crs, result.active_geometry_name, result.attrs) == (frame.crs, "shape", frame.attrs)
    assert result.geometry.tolist() == [SIMPLE, None] and list(result) == list(frame)


def test_series_keeps_index_name_and_crs():
    result = geopandas.GeoSeries([LINE], index=["x"], name="road", crs=32633).mdl.simplify()
    assert (type(result), result.name, result.crs, result["x"]) == (geopandas.GeoSeries, "road", 32633, SIMPLE)


def test_series_of_options_follows_the_index():
    layer = geopandas.GeoSeries([LINE, shapely.affinity.translate(LINE, 0, 99)], index=["a", "b"])
    result = layer.mdl.simplify(mask=pd.Series({"b": False, "a": True}))
    assert (result["a"], result["b"]) == (SIMPLE, layer["b"])


@pytest.mark.parametrize(
    ("geometry", "message"),
    [
        ([LINE, shapely.linestrings([(0, 0), (1, np.inf)])], "feature 1 has an X or Y that is NaN, infinite"),
        ([LINE, LINE, "POINT (1 2)"], "feature 2 is a str"),
        (5, "the input is a int"),
        (pd.DataFrame({"a": [1]}), "no active geometry column"),
        (geopandas.GeoDataFrame({"a": [1]}), "no active geometry column"),
    ],
)
def test_bad_geometry_is_named(geometry, message):
    with pytest.raises(GeometryError, match=message):
        simplify(geometry)


def test_nan_is_named():
    with np.errstate(invalid="ignore"), pytest.raises(GeometryError, match="feature 0 has an X or Y"):
        simplify(shapely.from_wkt("LINESTRING (0 0, NaN 1, 2 2)"))


@pytest.mark.parametrize("blob", [LINE.wkb[:-3], b"\1\2\0\0\0\xff\xff\xff\xff", shapely.to_wkb(LINE, byte_order=0)])
def test_damaged_wkb_is_named(blob):
    with pytest.raises(GeometryError, match="feature 1 is not readable"):
        simplify_wkb(Wkb.from_list([LINE.wkb, blob]), Options())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tolerence": 1}, "did you mean 'tolerance'"),
        ({"keep": 10.5}, "keep is a share"),
        ({"keep": "110%"}, "keep is a share"),
        ({"max_vertices": 0}, "max_vertices must be"),
        ({"snap": 1, "topology": "none"}, "snap needs topology"),
        ({"keep": 0}, "keep must be"),
        ({"keep": np.nan}, "keep must be"),
        ({"tolerance": -1}, "tolerance must be"),
        ({"tolerance": [np.nan]}, "tolerance of feature 0"),
        ({"tolerance": [1, 2]}, "2 values for 1 features"),
        ({"tolerance": "5 furlongs", "crs": 4326}, "unknown unit 'furlongs'"),
        ({"tolerance": "5m"}, "needs a CRS"),
        ({"tolerance": "width"}, "no column 'width'"),
        ({"map_scale": 50000}, "needs a CRS"),
        ({"map_scale": "1:50.000", "crs": 4326}, "must look like"),
        ({"keep": 0.1, "tolerance": 1}, "at most one"),
        ({"tolerance": 1, "max_deviation": 1}, "already gives a distance"),
        ({"method": "split", "keep": 0.1}, "cannot take keep"),
        ({"method": "best"}, "method must be"),
        ({"correlation": 1}, "needs method 'split'"),
        ({"method": "split", "correlation": 2}, "between 0 and 1"),
        ({"topology": "feature", "by": [1]}, "by needs topology"),
        ({"resolution": -1}, "resolution must be"),
        ({"threads": 0}, "threads must be"),
        ({"fit": "no"}, "fit must be True or False"),
        ({"crs": "nowhere"}, "crs is not"),
        ({"barriers": [3]}, "barriers must be geometries"),
        ({"mask": LINE}, "mask must be polygons"),
        ({"crs": 32633, "barriers": geopandas.GeoSeries([LINE], crs=4326)}, "barriers is in WGS 84, not in"),
    ],
)
def test_bad_option_is_named(options, message):
    with pytest.raises(OptionError, match=message):
        simplify(LINE, **options)


def test_layers_in_different_crss_are_refused():
    with pytest.raises(OptionError, match="layer 1 is in"):
        simplify_layers([geopandas.GeoSeries([LINE], crs=crs) for crs in (32633, 32634)])


@pytest.mark.parametrize("options", [{}, {"keep": 0.5}, {"tolerance": 1, "fit": True}, {"precision": 1, "use_z": True}])
@pytest.mark.parametrize("layer", [[], [None], [LineString()]])
def test_nothing_in_gives_nothing_out(layer, options):
    assert simplify(layer, **options).tolist() == layer


def test_progress_rises_to_one_and_can_cancel(capsys):
    layer, seen = land_cover(np.random.default_rng(0), 300), []
    simplify(layer, progress=seen.append)
    assert seen == sorted(seen) and seen[-1] == 1 and len(set(seen)) > 20
    with pytest.raises(Cancelled):
        simplify(layer, progress=lambda done: done < 0.5)
    simplify(layer, progress=True)
    assert "Simplifying" in capsys.readouterr().err


def test_import_leaves_numba_alone_and_geopandas_is_optional():
    code = "import sys, mdl_gis; assert 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
    code = "import sys, shapely; sys.modules.update(geopandas=None, pandas=None); import mdl_gis"
    code += "; mdl_gis.simplify(shapely.box(0, 0, 1, 1))"
    subprocess.run([sys.executable, "-c", code], check=True)
    assert set(mdl_gis.__all__) <= set(dir(mdl_gis))


def test_collections_nest_up_to_a_stated_limit():
    nested = LINE
    for _ in range(32):
        nested = shapely.GeometryCollection([shapely.MultiPoint([(-5, -5)]), nested, shapely.GeometryCollection()])
    assert shapely.get_num_coordinates(simplify(nested.geoms[1])) == 31 + shapely.get_num_coordinates(SIMPLE)
    with pytest.raises(mdl_gis.GeometryError, match="limit of 32 levels"):
        simplify(nested)


def test_our_own_wkb_is_that_of_geos():
    ring, hole = "(0 0, 9 0, 0 9, 0 0)", "(1 1, 2 1, 1 2, 1 1)"
    texts = [f"{kind} {ring}" for kind in ("LINESTRING", "MULTIPOINT")] + ["LINESTRING M (0 0 1, 2 2 3)", "POINT (1 2)"]
    texts += [f"{kind} ({rings})" for kind in ("POLYGON", "MULTILINESTRING") for rings in (ring, f"{ring}, {hole}")]
    texts += [f"MULTIPOLYGON ({parts})" for parts in (f"({ring})", f"({ring}, {hole})", f"({ring}), EMPTY", "EMPTY")]
    layer = shapely.from_wkt([*texts, "LINESTRING Z (0 0 1, 2 2 3)", "LINESTRING EMPTY", "POLYGON EMPTY", None])
    discs = shapely.buffer(shapely.points([(0, 0), (9, 0), (0, 9)]), 3, quad_segs=20)
    parts = [discs, [discs[0], discs[1].difference(discs[1].centroid.buffer(1))], [discs[0], shapely.Polygon()]]
    large = [*map(shapely.multipolygons, parts), shapely.multilinestrings(shapely.boundary(discs))]
    layer = np.concatenate([large, layer])
    for each in layer, np.append(shapely.force_3d(np.tile(layer[:-4], 2), 7), layer):
        assert to_wkb(each).to_list() == shapely.to_wkb(each, flavor="iso", byte_order=1).tolist()
