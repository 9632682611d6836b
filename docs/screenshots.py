"""Takes the manual's screenshots from the demo. Run from the root: python -m docs.screenshots"""

import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.browser.driver import Dashboard, serving

IMAGES = Path(__file__).parent / "images"


def main() -> None:
    with serving() as url, sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=Dashboard.FLAGS)
        dashboard = Dashboard(browser, url + "karyogram", device_scale_factor=1.5)
        dashboard.control("Person").fill("SIM2400")
        dashboard.page.get_by_role("option", name="SIM2400").click()
        dashboard.says("karyogram", "SIM2400")
        dashboard.page.locator("h1").click()
        dashboard.settle()
        dashboard.page.wait_for_timeout(1000)  # For the menu to fade.
        dashboard.page.screenshot(path=IMAGES / "karyogram.png")


if __name__ == "__main__":
    main()
