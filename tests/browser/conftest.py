import os
import shutil

import pytest
from playwright.sync_api import Error, sync_playwright

from tests.browser.driver import Dashboard, serving


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as driver:
        try:
            chromium = driver.chromium.launch(executable_path=shutil.which("chromium"), args=Dashboard.FLAGS)
        except Error:
            if os.environ.get("CI"):
                raise
            pytest.skip("needs Chromium: put it on PATH, or run `playwright install chromium`")
        yield chromium
        chromium.close()


@pytest.fixture(scope="session")
def demo_url():
    with serving() as url:
        yield url


@pytest.fixture
def open_browser(browser):
    """Opens a URL in a browser of its own. Any console error or outside request fails the test."""
    opened = []

    def open_url(url):
        opened.append(Dashboard(browser, url))
        return opened[-1]

    yield open_url
    for dashboard in opened:
        dashboard.page.context.close()
    assert [fault for dashboard in opened for fault in dashboard.faults] == []


@pytest.fixture
def demo(open_browser, demo_url):
    """`demo("/pca")` is a new browser on that page of the demo."""
    return lambda path="/": open_browser(demo_url + path.lstrip("/"))
