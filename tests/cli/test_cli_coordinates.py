"""GeoJSON's coordinates are read and written in bulk, and must come out as the plain way gives them."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mdl_gis import MdlError
from mdl_gis.files.geojson import Document
from mdl_gis.geometry.mappings import features_to_wkb
from mdl_gis.geometry.wkb import TYPE_NAMES

NUMBERS = st.one_of(st.integers(-9, 9), st.floats(-1e30, 1e30))


@st.composite
def geometries(draw):
    code, width = draw(st.integers(0, 5)), draw(st.integers(2, 4))
    shape = st.lists(NUMBERS, min_size=draw(st.sampled_from([width, width, 2])), max_size=width)
    for level in range(code % 3 + code // 3):
        shape = st.lists(shape, min_size=draw(st.sampled_from([1, 1, 1, 0])), max_size=3)
        if level == 0 and code % 3 == 2 and draw(st.integers(0, 4)):
            shape = shape.map(lambda ring: ring + ring[:1])
    return {"type": TYPE_NAMES[code], "coordinates": draw(shape)}


@settings(max_examples=200)
@given(shapes=st.lists(st.one_of(geometries(), geometries(), st.none()), max_size=4), indent=st.sampled_from([None, 1]))
def test_same_as_parsing_it_all(tmp_path_factory, shapes, indent):
    properties = {"coordinates": [1, 2], 'a"coordinates': [[3]], "text": '"coordinates":[4]'}
    features = [{"type": "Feature", "properties": properties, "geometry": shape} for shape in shapes]
    root, path = {"type": "FeatureCollection", "features": features}, tmp_path_factory.getbasetemp() / "bulk.geojson"
    path.write_text(json.dumps(root, indent=indent))
    document = Document(path, path.name)
    assert document.wkb().to_list() == features_to_wkb(features).to_list()
    document.write(path, document.wkb(), np.zeros(len(shapes), bool))
    assert json.loads(path.read_bytes()) == root


@pytest.mark.parametrize(
    "array",
    [
        "[[1,2],[3,4],]",
        "[[1,2][3,4]]",
        "[[1 2],[3,4]]",
        "[[1,,2]]",
        "[[1.2.3,4]]",
        "[[1,2]],[[3,4]]",
        "[[1,2]]]",
        "[,[1,2]]",
        "[[1,2,inf],[3,4,5]]",
    ],
)
def test_broken_arrays_are_errors_that_name_their_place(tmp_path, array):
    (tmp_path / "a.json").write_text(f'{{"type": "LineString",\n"coordinates": {array}}}')
    with pytest.raises(MdlError, match=r"not valid JSON.*line 2"):
        Document(tmp_path / "a.json", "a.json")
