"""Times every tab and control of the dashboard, through a real server."""

import os
import random
import shutil
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch
from urllib.parse import urlencode

from playwright.sync_api import Error, sync_playwright

from analysis.study.study import DEMO, open_study
from components.pages.catalog import PAGES
from components.pages.learn import learn_pages
from components.spec.page import Visit
from tests.benchmarks.moves import first_query, moves
from tests.benchmarks.timing import descendants_cpu
from tests.benchmarks.viewer import PATIENCE_SECONDS, Viewer
from tests.browser.driver import Dashboard, serving

_PATIENCE = {"control": 3, "button": PATIENCE_SECONDS}
# Counts the requests in flight, which no card's state shows while the old figure is still up.
_COUNT_REQUESTS = """() => {
    const original = window.fetch;
    window.requests = {open: 0, sent: 0};
    window.fetch = (...request) => {
        requests.open++, requests.sent++;
        return original(...request).finally(() => requests.open--);
    };
}"""
_GO_AND_PAINT = """async ([url, patience]) => {
    const frame = () => new Promise(done => requestAnimationFrame(() => setTimeout(done)));
    const unfinished = '.card.loading, .card.filling, [data-dash-is-loading], .dash-graph--pending';
    const isBusy = sent => requests.open || requests.sent == sent || document.querySelector(unfinished);
    const start = performance.now(), sent = requests.sent;
    dash_clientside.clinal.go(url);
    let painted;
    for (let quiet = 0; quiet < 5 && performance.now() - start < patience; ) {
        await frame();
        quiet = isBusy(sent) ? 0 : quiet + 1;
        if (quiet <= 2) painted = performance.now();
    }
    return (painted - start) / 1000;
}"""


def page_name(page):
    """As `--only` takes it. The lessons are one."""
    return "/" + page.path.split("/")[1]


def every_page():
    return [*PAGES, *learn_pages()]


def time_pages(pages, inputs):
    """Yields a row for each first view and each move of a control."""
    inputs.root.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=inputs.root) as scratch:
        kernels, studies = Path(scratch, "kernels"), {"demo": (DEMO, pages)}
        if not_lessons := [page for page in pages if page_name(page) != "/learn"]:
            studies["large"] = (inputs.study(inputs.scale), not_lessons)
        for name, (folder, own) in studies.items():
            tabs = [(page, tab) for page in own for tab in page.tabs]
            if name == "demo":
                with _server(folder, Path(scratch, "first"), kernels) as url:
                    yield from _Stopwatch(name, kernels).first_views(Viewer.at(url), tabs, "first use")
            watch, rng = _Stopwatch(name, kernels), random.Random(inputs.seed)
            with _server(folder, Path(scratch, name), kernels) as url:
                client, visit = Viewer.at(url), Visit(open_study([folder]))
                yield from watch.first_views(client, tabs, "cold")
                yield from watch.controls(client, tabs, visit, rng)
            with _server(folder, Path(scratch, name), kernels) as url:
                yield from watch.in_chromium(url, tabs, visit, rng)


@contextmanager
def _server(study, cache, kernels):
    environment = {"CLINAL_CACHE": str(cache), "NUMBA_CACHE_DIR": str(kernels)}
    with patch.dict(os.environ, environment), serving(study) as url:
        yield url


class _Stopwatch:
    def __init__(self, study, kernels):
        self.study, self.kernels = study, kernels

    def first_views(self, client, tabs, state):
        for page, tab in tabs:
            with self._row(page, first_query(page, tab), state) as row:
                row["cards"] = client.view(page, first_query(page, tab), {})
            yield row

    def controls(self, client, tabs, visit, rng):
        for page, tab in tabs:
            shown = {}
            for control, before, after in moves(page, tab, visit, rng):
                if (key := urlencode(before, doseq=True)) not in shown:
                    client.view(page, before, shown.setdefault(key, {}))
                state = "button" if control.style == "button" else "control"
                with self._row(page, after, state, control=control.label) as row:
                    row["cards"] = client.view(page, after, dict(shown[key]), _PATIENCE[state])
                yield row

    def in_chromium(self, url, tabs, visit, rng):
        with sync_playwright() as driver:
            try:
                browser = driver.chromium.launch(
                    executable_path=shutil.which("chromium"), args=Dashboard.FLAGS
                )
            except Error:
                print("Chromium was not found, so nothing is timed to the painted figure.")
                return
            dashboard = Dashboard(browser, url)
            dashboard.go("/nowhere")
            dashboard.page.get_by_text("There is no such page").wait_for()
            dashboard.page.evaluate(_COUNT_REQUESTS)
            for page, tab in tabs:
                views = [("cached", first_query(page, tab), {})]
                for control, _, after in moves(page, tab, visit, rng):
                    if control.style != "button":
                        views.append(("painted", after, {"control": control.label}))
                    break
                for state, query, more in views:
                    with self._row(page, query, state, **more) as row:
                        row["wall"] = dashboard.page.evaluate(
                            _GO_AND_PAINT, [row["url"], 1000 * PATIENCE_SECONDS]
                        )
                    yield row
            browser.close()

    @contextmanager
    def _row(self, page, query, state, **more):
        row = {"study": self.study, "page": page_name(page), "tab": page.tab(query).title, "state": state}
        row |= {"url": f"{page.path}?{urlencode(query, doseq=True)}", **more}
        kernels, cpu, start = self._compiled(), descendants_cpu(), time.perf_counter()
        yield row
        row.setdefault("wall", time.perf_counter() - start)
        row |= {"cpu": descendants_cpu() - cpu, "kernels": self._compiled() - kernels}

    def _compiled(self):
        return len(list(self.kernels.rglob("*.nbc")))
