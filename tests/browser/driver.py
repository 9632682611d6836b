"""Starting `clinal serve`, and using its pages as a person would."""

import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urljoin, urlparse

from playwright.sync_api import expect

APP = Path(__file__).parents[2] / "app.py"
PATIENCE_MS = 60_000
expect.set_options(timeout=PATIENCE_MS)


@contextmanager
def serving(*arguments):
    """Yields the printed URL."""
    command = [sys.executable, APP, "serve", *map(str, arguments), "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline()).group()
        finally:
            server.terminate()


class Dashboard:
    FLAGS = (
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
    )

    def __init__(self, browser, url, **context):
        self.page = browser.new_context(viewport={"width": 1280, "height": 720}, **context).new_page()
        self.page.set_default_timeout(PATIENCE_MS)
        self.faults = []
        own = urlparse(url).netloc
        self.page.on("console", lambda m: self.faults.append(m.text) if m.type == "error" else None)
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on(
            "request",
            lambda r: (
                self.faults.append(r.url)
                if r.url.startswith("http") and urlparse(r.url).netloc != own
                else None
            ),
        )
        self.page.goto(url)

    def go(self, path):
        self.page.goto(urljoin(self.page.url, path))

    def follow(self, page_title):
        self.page.locator(".rail").get_by_text(page_title, exact=True).click()

    def tab(self, title):
        self.page.locator("button.tab").get_by_text(title, exact=True).click()

    def card(self, name):
        return self.page.locator(f"[data-card='{name}']")

    def settle(self):
        """Wait until every card has its result, or says why not."""
        self.page.wait_for_selector(".card")
        self.page.wait_for_function("!document.querySelector('.card.loading, .card.filling')")

    def says(self, card, text):
        expect(self.card(card)).to_contain_text(text)

    def sentence(self, card):
        return self.card(card).locator(".sentence").inner_text()

    def control(self, label):
        return self.page.locator(".panel").get_by_role("textbox", name=label, exact=True)

    def choose(self, label, option):
        self.control(label).press("ArrowDown")
        self.page.get_by_role("option", name=option, exact=True).click()
        self.page.keyboard.press("Escape")

    def plot(self, card, expression):
        """Evaluate a JavaScript function of the card's Plotly element, once that has data."""
        self.page.wait_for_function(
            f"document.querySelector(`[data-card='{card}'] .js-plotly-plot`)?._fullData?.length"
        )
        return self.card(card).locator(".js-plotly-plot").evaluate(expression)

    def pixel(self, card, x, y):
        """Where a point of the data lies on the screen."""
        return self.plot(
            card,
            f"""plot => {{
                const box = plot.getBoundingClientRect(), {{xaxis, yaxis}} = plot._fullLayout;
                return [box.left + xaxis._offset + xaxis.d2p({x}), box.top + yaxis._offset + yaxis.d2p({y})];
            }}""",
        )

    def drag(self, card, points):
        first, *rest = (self.pixel(card, x, y) for x, y in points)
        self.page.mouse.move(*first)
        self.page.mouse.down()
        for point in rest:
            self.page.mouse.move(*point, steps=4)
        self.page.mouse.up()

    def download(self, card, item):
        self.card(card).get_by_role("button", name="Download", exact=True).click()
        with self.page.expect_download() as download:
            self.card(card).get_by_text(item).click()
        return Path(download.value.path()).read_bytes()
