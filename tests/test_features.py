"""GeoJSON-like features in and out."""

import copy

import fiona
import pytest
import shapely
from shapely.geometry import mapping, shape

import mdl_gis
from mdl_gis import GeometryError, OptionError

STAIRS = [[(step + 1) // 2, step // 2] for step in range(81)]
ABOVE, BELOW = shapely.Polygon([*STAIRS, (0, 40)]), shapely.Polygon([*STAIRS[::-1], (50, -10), (50, 40)])


def feature(geometry, **properties):
    geometry = mapping(geometry) if isinstance(geometry, shapely.Geometry) else geometry
    return {"type": "Feature", "properties": properties, "geometry": geometry}


def test_from_fiona_to_fiona(tmp_path):
    schema = {"geometry": "Polygon", "properties": {"name": "str", "big": "int"}}
    with fiona.open(tmp_path / "in.gpkg", "w", schema=schema, crs="EPSG:32632") as layer:
        layer.writerecords([feature(ABOVE, name="é", big=2**53 + 1), feature(BELOW, name=None, big=None)])
        layer.write(feature(None, name="nowhere", big=0))
    with fiona.open(tmp_path / "in.gpkg") as source, fiona.open(tmp_path / "out.gpkg", "w", **source.meta) as sink:
        # A length in metres works only if the collection's CRS was taken.
        results = mdl_gis.simplify_features(source, tolerance="2m")
        sink.writerecords(results)
        assert [(new.id, dict(new.properties)) for new in results] == [(x.id, dict(x.properties)) for x in source]
    with fiona.open(tmp_path / "out.gpkg") as layer:
        above, below, nowhere = (record.geometry for record in layer)
    assert nowhere is None
    assert [shape(above), shape(below)] == list(mdl_gis.simplify([ABOVE, BELOW], tolerance=2))
    assert len(above.coordinates[0]) == 4


@pytest.mark.parametrize(
    "geometry",
    [
        shapely.LineString(STAIRS),
        shapely.force_3d(shapely.LineString(STAIRS), 5),
        shapely.Polygon(shapely.box(-9, -9, 60, 60).exterior, [ABOVE.exterior]),
        shapely.MultiLineString([STAIRS, [(0, 9), (1, 9)]]),
        shapely.MultiPolygon([ABOVE, shapely.box(70, 0, 71, 1)]),
        shapely.GeometryCollection([shapely.MultiPoint([(-5, 5)]), shapely.GeometryCollection([ABOVE])]),
        shapely.Point(1, 2),
        shapely.Polygon(),
    ],
    ids=lambda geometry: geometry.geom_type,
)
def test_each_type_gives_what_shapely_geometries_give(geometry):
    (result,) = mdl_gis.simplify_features([feature(geometry)])
    assert shape(result["geometry"]).wkt == mdl_gis.simplify(geometry).wkt


def test_members_stay_and_the_input_is_not_changed():
    line = {"type": "LineString", "coordinates": [[*xy, 7, second] for second, xy in enumerate(STAIRS)], "note": 1}
    given = {"type": "FeatureCollection", "features": [{**feature(line, a=[1]), "id": "x", "bbox": [-1, -1, 99, 99]}]}
    before = copy.deepcopy(given)
    ends = {**line, "coordinates": [[0, 0, 7, 0], [40, 40, 7, 80]]}
    assert mdl_gis.simplify_features(given, tolerance=1) == [
        {**feature(ends, a=[1]), "id": "x", "bbox": [0, 0, 40, 40]}
    ]
    assert given == before


def test_positions_with_and_without_height():
    line = {"type": "LineString", "coordinates": [[0, 0, 5], *STAIRS[1:]]}
    assert mdl_gis.simplify_features([feature(line)], tolerance=1)[0]["geometry"]["coordinates"] == [
        [0, 0, 5],
        [40, 40],
    ]


def test_options_may_name_a_property():
    lines = [shapely.LineString([(x, y + offset) for x, y in STAIRS]) for offset in (0, 50)]
    features = [feature(lines[0], slack=0.1), feature(lines[1], slack=2)]
    results = mdl_gis.simplify_features(iter(features), tolerance="slack")
    assert [len(result["geometry"]["coordinates"]) for result in results] == [81, 2]
    with pytest.raises(OptionError, match="no column 'colour'"):
        mdl_gis.simplify_features(features, by="colour")


def test_no_features():
    assert mdl_gis.simplify_features([]) == []


@pytest.mark.parametrize(
    ("features", "cause"),
    [
        ("roads.shp", "must be a Fiona collection"),
        (feature(ABOVE), "must be a Fiona collection"),
        ([feature(ABOVE), ABOVE], "feature 1 is not"),
        ([feature({"type": "Blob", "coordinates": []})], "feature 0 .* 'Blob'"),
        ([feature({"type": "Polygon", "coordinates": STAIRS})], "feature 0 has a malformed"),
        ([feature({"type": "LineString", "coordinates": [[0, 0], [1, float("nan")]]})], "feature 0 .* NaN"),
    ],
)
def test_bad_input(features, cause):
    with pytest.raises(GeometryError, match=cause):
        mdl_gis.simplify_features(features)
