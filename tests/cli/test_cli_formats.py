"""Every format that is offered holds what was written to it, however it is written."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

import geopandas
import pyogrio
import pytest
import shapely
from cli_support import districts, snapshot

from mdl_gis.files import formats
from mdl_gis.files.gdal import dataset, library

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

TARGETS = [(driver, suffix) for driver in formats.WRITABLE for suffix in formats.extensions(driver)]
every_target = pytest.mark.parametrize(("driver", "suffix"), TARGETS)


@pytest.fixture
def sources(command):
    lines = districts().to_crs(4326).assign(name=list("wxyz"))[["name", "rank", "geometry"]]
    lines["geometry"] = [shapely.LineString(ring.coords[:-1]) for ring in lines.exterior]
    for file, layer, rows in ("one", "a", 4), ("two", "a", 4), ("two", "b", 3), ("small", "a", 1), ("other", "c", 2):
        lines[:rows].to_file(f"{file}.gpkg", layer=layer)


def held(path):
    """The numbers of features in the file's layers, as another reader finds them."""
    if formats.is_parquet(Path(path)):
        return [len(geopandas.read_parquet(path))]
    layers = (name for name, _ in pyogrio.list_layers(path) if not name.endswith("_points"))
    if path.endswith("tiles"):  # A feature is in several tiles.
        return sorted(pyogrio.read_dataframe(path, layer=name)["mvt_id"].nunique() for name in layers)
    counts = (len(pyogrio.raw.read(path, layer=name, return_fids=True)[1]) for name in layers)
    return sorted(filter(None, counts))


@every_target
def test_several_layers(command, sources, driver, suffix):
    result = command("t" + suffix, "two.gpkg", "-f", driver)
    if formats.WRITABLE[driver].layers or suffix == ".zip":
        assert result.status == 0 and held("t" + suffix) == ([7] if driver == "GPX" else [3, 4])
    else:
        assert "can hold one layer" in result.err and not Path("t" + suffix).exists()


@every_target
@pytest.mark.parametrize(
    ("words", "counts"), [("small.gpkg -overwrite", [1]), ("small.gpkg -append", [5]), ("other.gpkg -update", [2, 4])]
)
def test_changing_a_file(run, command, sources, driver, suffix, words, counts):
    run("t" + suffix, "one.gpkg", "-f", driver)
    assert held("t" + suffix) == [4]
    before, result = snapshot("."), command("t" + suffix, *words.split(), "-f", driver)
    able = formats.WRITABLE[driver]
    offered = {"-overwrite": True, "-append": able.appends and suffix != ".mif"}
    if offered.get(words.split()[1], able.updates or suffix == ".zip"):
        assert result.status == 0 and held("t" + suffix) == counts, result.err
    else:
        assert result.status == 1 and "t" + suffix in result.err and snapshot(".") == before


@pytest.mark.parametrize("words", ["t.pdf", "t.sql", "t.dgn", "t.out -f MVT"])
def test_format_that_cannot_pass_is_refused_by_name(refused, source, words):
    assert "is not written, as GDAL's driver" in refused(*words.split(), source)


def test_driver_that_drops_features_is_caught(run, refused, source, monkeypatch):
    run("t.fgb", source)
    before, copy = snapshot("."), dataset.Dataset.copy_from

    def lossy(self, rows, arguments, doing, path=None):
        copy(self, rows, [*arguments, "-limit", "3"] if path else arguments, doing, path)

    monkeypatch.setattr(dataset.Dataset, "copy_from", lossy)
    assert "left 3 features where there should be 4" in refused("t.fgb", source, "-overwrite")
    assert snapshot(".") == before


@pytest.mark.parametrize("name", ["t.xlsx", "t.ods"])
def test_text_stays_text_in_a_spreadsheet(run, name, monkeypatch):
    texts = ["=1+1", "of:=2+2", '=HYPERLINK("x")', 'of:=[.A1]&"<"']
    districts().assign(name=texts).to_file("in.gpkg")
    run(name, "in.gpkg")
    run(name, "in.gpkg", "-append")
    monkeypatch.setenv("ODS_RESOLVE_FORMULAS", "NO")
    assert pyogrio.read_dataframe(name)["name"].tolist() == texts * 2
    with zipfile.ZipFile(name) as archive:
        assert not any(b"<f>" in (data := archive.read(x)) or b"formula=" in data for x in archive.namelist())


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["-nlt", "NONE"], "no geometry column was found in 'districts'"),
        (["-where", "rank > 9"], "the filter leaves none"),
        (["-sql", "SELECT ST_Centroid(geom) AS geom FROM districts"], "only points"),
    ],
)
def test_run_with_nothing_to_simplify_says_why(run, words, cause):
    districts().to_file("in.gpkg", layer="districts")
    if "-sql" in words:
        districts().centroid.to_file("in.gpkg", layer="districts")
    assert cause in run("out.gpkg", "in.gpkg", *([] if "-sql" in words else words)).err


def test_run_that_finds_no_noise_says_what_would_do_more(run):
    Path("in.geojson").write_text(shapely.to_geojson(shapely.box(0, 0, 1, 1)))
    assert "no noise to remove (--keep" in run("out.geojson", "in.geojson").err


def test_documents_and_parquet_never_load_gdal(tmp_path):
    line = {"type": "LineString", "coordinates": [[0, 0], [1, 0], [2, 0]]}
    (tmp_path / "in.geojson").write_text(json.dumps(line))
    (tmp_path / "in.kml").write_text("<kml/>")
    (tmp_path / "in.gpx").write_text("<gpx/>")
    districts().to_parquet(tmp_path / "in.parquet")
    script = """import sys; sys.modules["pyogrio"] = None
from mdl_gis.cli import main
print([main([f"out.{kind}", f"in.{kind}"]) for kind in "geojson kml gpx parquet".split()], main(["o.shp", "in.kml"]))"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "[0, 0, 0, 0] 1\n" and "this format needs GDAL" in done.stderr.splitlines()[-1]


def test_missing_symbol_is_one_line(refused, source, monkeypatch):
    class Older:
        def __getattr__(self, name):
            return None if name == "GDALVectorTranslate" else real[name]

    real = library._library()
    monkeypatch.setattr(library, "_library", Older)
    monkeypatch.delitem(vars(library.api), "GDALVectorTranslate", raising=False)
    assert "has no function GDALVectorTranslate" in refused("out.shp", source)


def test_driver_metadata_is_put_back(run):
    districts().to_file("in.shp")
    item = "DMD_NUMERIC_FIELD_WIDTH_INCLUDES_SIGN"
    run("out.shp", "in.shp")
    assert dataset.driver_item("MEM", item) == "" != dataset.driver_item(formats.SHAPEFILE, item)
