import shutil

import hypothesis
import matplotlib
import pytest

matplotlib.use("agg")
hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
hypothesis.settings.load_profile("seeded")


@pytest.fixture
def page():
    """A tab of Chromium, in which no script may fail."""
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        page, errors = playwright.chromium.launch(executable_path=program).new_page(), []
        page.on("pageerror", errors.append)
        yield page
    assert not errors
