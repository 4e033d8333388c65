"""The report, in a real browser. Screenshots are left in pytest's tmp_path."""

import geopandas
import numpy as np
import pytest
import shapely
from maps import SAMPLES

from mdl_gis.cli import main, reporting
from mdl_gis.figures import atlas, colours

#: The share of the map's pixels that have a colour.
INK = """(colour) => {
  const canvas = document.querySelector("canvas"), bytes = colour.match(/\\w\\w/g).map((hex) => parseInt(hex, 16));
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  let count = 0;
  for (let i = 0; i < data.length; i += 4) count += bytes.every((byte, k) => Math.abs(data[i + k] - byte) < 12);
  return 4 * count / data.length;
}"""


@pytest.fixture
def opened(page, tmp_path):
    def opened(source, *flags):
        assert main([str(tmp_path / "out.gpkg"), str(source), *flags, "--report", str(tmp_path / "r.html")]) == 0
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "r.html").as_uri())
        page.get_by_text("across").wait_for()
        assert [url for url in requests if not url.startswith("blob:")] == [page.url]
        return page

    return opened


def width_after(page, act):
    """Of the map, in metres."""
    act()
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    number, unit, _ = page.locator("output").inner_text().split()
    return float(number.replace(",", "")) * {"km": 1000, "m": 1}[unit]


def test_it_leads_with_what_a_person_asks(opened, tmp_path):
    page = opened(SAMPLES / "counties.gpkg", "--keep", "5%")
    page.screenshot(path=tmp_path / "report.png", full_page=True)
    text = page.inner_text("body")
    places = [text.index(words) for words in ("--keep 5%", "smaller", "km off at most", "Warning: keep allows", "Bits")]
    assert places == sorted(places) and "e+0" not in text


def test_the_map_zooms_and_goes_to_a_listed_feature(opened, tmp_path):
    page = opened(SAMPLES / "counties.gpkg", "--tolerance", "2km")
    whole = width_after(page, page.get_by_text("All", exact=True).click)
    assert 1.1e6 < whole < 1.3e6
    assert width_after(page, page.get_by_label("Zoom in").click) == pytest.approx(whole / 2, rel=0.02)
    page.hover("canvas")
    page.mouse.wheel(0, -400)
    page.wait_for_function("parseFloat(document.querySelector('output').value) < 200")
    assert width_after(page, page.locator(".worst button").nth(3).click) < 80_000
    page.screenshot(path=tmp_path / "close.png")
    assert min(page.evaluate(INK, colour) for colour in (colours.BEFORE, colours.AFTER, colours.MARK)) > 0
    width_after(page, page.get_by_label("After", exact=True).uncheck)
    assert page.evaluate(INK, colours.AFTER) == 0 < page.evaluate(INK, colours.BEFORE)


@pytest.mark.parametrize("most", [atlas.MOST_VERTICES, 100_000])
def test_a_million_vertices(opened, tmp_path, monkeypatch, most):
    monkeypatch.setattr(atlas, "MOST_VERTICES", most)
    y = np.random.default_rng(0).normal(0, 3, (100, 10_000)).cumsum(axis=1) + 1000 * np.arange(100)[:, None]
    geopandas.GeoSeries(shapely.linestrings(10.0 * np.arange(10_000), y), crs=32632).to_file(tmp_path / "in.gpkg")
    page = opened(tmp_path / "in.gpkg", "--tolerance", "20")
    assert (tmp_path / "r.html").stat().st_size < 6 * min(most, 1_000_000) + 300_000
    assert page.evaluate(INK, colours.AFTER) > 0.05
    assert width_after(page, page.locator(".worst button").first.click) < 1000
    assert page.evaluate(INK, colours.BEFORE) > 0


def test_names_stay_text(opened, tmp_path):
    name = "</script><img src=x onerror=document.title=1> & <b>bands"
    geopandas.read_file(SAMPLES / "counties.gpkg").assign(name=name).to_file(tmp_path / "in.gpkg", layer="a" + name)
    page = opened(tmp_path / "in.gpkg", "a" + name)
    assert page.inner_text("h2") == "a" + name and page.locator(".worst button").first.inner_text().startswith(name)
    assert name in page.inner_text("code") and page.title() == "mdl-gis report" and not page.locator("img").count()


@pytest.mark.parametrize("word", ["ftp://me:secret@host/a.shp", "/vsicurl/host/a.fgb?key=secret", "PG:password=secret"])
def test_a_password_is_left_out(word):
    assert "secret" not in reporting._SECRET.sub("***", word)
