"""Pins, presentation, the report button and aggregate-only mode."""

import re
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.driver import serving


def test_pinned_views_are_presented_by_keyboard_and_become_a_report(demo, open_browser, tmp_path):
    dashboard = demo("/coverage?threshold=80")
    page = dashboard.page
    dashboard.says("posterior", "80% credible set")
    page.get_by_role("button", name="Pin this view").click()
    dashboard.go("/prs")
    dashboard.says("accuracy", "Incremental R²")
    page.get_by_role("button", name="Pin this view").click()

    page.get_by_title("Present or report").click()
    page.get_by_role("button", name="Present", exact=True).click()
    dashboard.says("posterior", "80% credible set")
    expect(page.locator(".rail")).to_be_hidden()
    page.keyboard.press("ArrowRight")
    dashboard.says("accuracy", "Incremental R²")
    expect(page.locator("#slide")).to_contain_text("2 of 2")
    assert dashboard.plot("accuracy", "plot => plot._fullLayout.font.size") >= 17
    page.keyboard.press("Escape")
    expect(page.locator(".rail")).to_be_visible()

    page.get_by_title("Present or report").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download report").click()
    (tmp_path / "r.html").write_bytes(Path(download.value.path()).read_bytes())
    report = open_browser((tmp_path / "r.html").as_uri()).page
    expect(report.locator("main > h2").first).to_have_text("Coverage")
    expect(report.locator(".graph").last).to_contain_text("Simulated data")
    expect(report.locator(".methods")).to_contain_text("Threshold (%): 80")
    assert report.pdf().startswith(b"%PDF")


def test_each_figure_offers_its_command(demo):
    dashboard = demo("/pca?x=PC3")
    dashboard.settle()
    dashboard.card("scree").get_by_role("button", name="Download", exact=True).click()
    dashboard.card("scree").get_by_text("Copy the command").click()
    expect(dashboard.page.get_by_role("alert")).to_contain_text("--view '/pca?x=PC3' --card scree")


def test_an_aggregate_only_server_sends_no_id(open_browser):
    with serving("--aggregate-only") as url:
        dashboard, answers = open_browser(url + "karyogram"), []
        dashboard.says("hidden", "aggregate-only mode leaves it out")
        dashboard.page.on("requestfinished", lambda request: answers.append(request))
        for title, card, text in (
            ("PCA", "scree", "stand"),
            ("Data", "hidden", "aggregate-only"),
            ("Karyogram", "hidden", "aggregate-only"),
            ("Scores", "accuracy", "Incremental R²"),
        ):
            dashboard.follow(title)
            expect(dashboard.page.locator("h1")).to_have_text(title)
            dashboard.says(card, text)
        dashboard.settle()
        sent = "".join(
            request.response().text() for request in list(answers) if request.response().status == 200
        )
        assert "Incremental" in sent and not re.search(r"SIM\d{4}", sent)
        dashboard.page.goto("about:blank")
