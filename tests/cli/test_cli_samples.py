"""Real files of many formats come through with the attributes that two independent readers find in the source."""

import pytest
from cli_support import SHARED, fiona_layers, ogrinfo

SUFFIXES = (".shp", ".zip", ".gpkg", ".fgb", ".geojson")
SAMPLES = [path for path in sorted((SHARED / "formats").glob("*")) if path.suffix in SUFFIXES]
ABSENT = pytest.param(None, marks=pytest.mark.skip(reason="the sample files are not beside the checkout"))
each_sample = pytest.mark.parametrize("sample", SAMPLES or [ABSENT], ids=lambda path: getattr(path, "name", None))


def _values(layer):
    return [{k: v for k, v in feature["properties"].items() if v is not None} for feature in layer["features"]]


def _crs(layer):
    return [(field.get("coordinateSystem") or {}).get("projjson", {}).get("id") for field in layer["geometryFields"]]


@each_sample
def test_to_its_own_format(run, sample):
    run(sample.name, sample)
    assert fiona_layers(sample.name) == fiona_layers(sample)
    before, after = ogrinfo(sample, "-geom=NO"), ogrinfo(sample.name, "-geom=NO")
    assert list(after) == list(before)
    for old, new in zip(before.values(), after.values()):
        assert new["fields"] == old["fields"]
        assert new["features"] == old["features"]
        assert new.get("fidColumnName") == old.get("fidColumnName")
        assert [(x["name"], x["type"]) for x in new["geometryFields"]] == [
            (x["name"], x["type"]) for x in old["geometryFields"]
        ]
        assert _crs(new) == _crs(old)


@each_sample
def test_to_geopackage(run, sample):
    run("out.gpkg", sample)
    before, after = fiona_layers(sample), fiona_layers("out.gpkg")
    assert {name: rows for name, (_, rows) in after.items()} == {name: rows for name, (_, rows) in before.items()}
    before, after = ogrinfo(sample, "-geom=NO"), ogrinfo("out.gpkg", "-geom=NO")
    assert list(after) == list(before)
    for old, new in zip(before.values(), after.values()):
        # A GeoPackage has widths for text only.
        old_fields, new_fields = (
            [
                (x["name"], x["type"], x.get("subType"), x["type"] == "String" and x.get("width"))
                for x in layer["fields"]
            ]
            for layer in (old, new)
        )
        assert new_fields == old_fields
        assert _values(new) == _values(old)
        if any(_crs(old)):
            assert _crs(new) == _crs(old)
