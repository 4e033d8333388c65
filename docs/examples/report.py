"""Take the report's picture in Chromium: python docs/examples/report.py OUT.png"""

import contextlib
import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from mdl_gis.cli import main

picture, samples = Path(sys.argv[1]).resolve(), Path(__file__).resolve().parents[2] / "sample_data"
with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), sync_playwright() as playwright:
    shutil.copytree(samples, "sample_data")
    main(["simple.gpkg", "sample_data/elevation_bands.gpkg", "--report", "report.html"])
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1200, "height": 920})
    page.goto(Path(folder, "report.html").as_uri())
    page.get_by_text("across").wait_for()
    page.locator(".worst button").first.click()
    page.get_by_label("Zoom out").click()
    page.wait_for_timeout(300)
    page.screenshot(path=picture)
