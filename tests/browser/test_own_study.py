"""A user's own files: the token, failures, dropped files, chosen columns, and text that stays text."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.driver import serving
from tests.files import write

MARKUP = "<img/src=x/onerror=alert(1)>%{x}"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("study"), np.random.default_rng(1)
    rows = "".join(f"=p{i} {rng.normal()} {rng.normal()} {MARKUP if i % 2 else 'B'}\n" for i in range(50))
    write(folder / "pcs.tsv", "ID PC1 PC2 group\n" + rows)
    write(
        folder / "odd.tsv",
        "SNP CHR BP BETA significance\n"
        + "".join(f"rs{i} 1 {i + 1} 0.1 {rng.random()}\n" for i in range(30)),
    )
    write(folder / "locus.z", "".join(f"rs{i} {z}\n" for i, z in enumerate([5, 4.5, -1, 0.3])))
    (folder / "empty.tsv").touch()
    return folder


@pytest.fixture(scope="module")
def url(folder):
    with serving(folder) as printed:
        yield printed


def test_a_stranger_needs_the_token(browser, url):
    page = browser.new_page()
    assert page.goto(url.partition("?")[0] + "pca?y=PC1").status == 403
    page.get_by_label("Token").fill(url.partition("token=")[2])
    page.get_by_role("button", name="Open").click()
    expect(page.locator("[data-card='pca']")).to_contain_text("on PC1 and PC1")
    assert "token" not in page.url
    page.close()


def test_the_overview_names_unreadable_files_and_pages_say_what_they_take(open_browser, url):
    dashboard = open_browser(url)
    dashboard.says("contents", "empty.tsv: the file is empty")
    dashboard.says("groups", "50 people")
    dashboard.follow("Karyogram")
    dashboard.says("karyogram", "This page needs local ancestry")


def test_z_scores_alone_get_a_stated_and_adjustable_prior(open_browser, url):
    dashboard = open_browser(url)
    dashboard.go("/coverage")
    expect(dashboard.page.locator(".cards")).to_contain_text("Prior SD of 10 on the z scale")
    dashboard.page.get_by_role("slider", name="Prior SD of z").press("Home")
    expect(dashboard.page.locator(".cards")).to_contain_text("Prior SD of 1 on the z scale")


def test_labels_stay_text_in_figures_tables_downloads_and_the_report(
    open_browser, url, folder, clinal, tmp_path
):
    dashboard = open_browser(url)
    dashboard.go("/pca")
    expect(dashboard.card("pca").locator(".legend")).to_contain_text(MARKUP)
    dashboard.says("people", MARKUP)
    assert dashboard.download("pca", "Numbers").splitlines()[1].startswith(b"'=p0")
    clinal("report", folder, "--out", tmp_path / "r.html")
    report = open_browser((tmp_path / "r.html").as_uri())
    expect(report.page.locator(".graph").first).to_contain_text(MARKUP)
    assert dashboard.page.locator("img").count() == report.page.locator("img").count() == 0


def test_a_dropped_file_opens_in_that_browser_only(open_browser, url, tmp_path):
    mine, theirs = open_browser(url), open_browser(url)
    mine.go("/data")
    mine.says("add", "Up to 25 MB")
    mine.page.locator("input[type=file]").set_input_files(
        write(tmp_path / "mine.tsv", "SNP P \n a 0.5 \n b NA")
    )
    mine.says("files", "dropped/mine.tsv")
    mine.says("files", "no p-value: 1")
    theirs.go("/data")
    theirs.says("files", "pcs.tsv")
    expect(theirs.card("files")).not_to_contain_text("mine.tsv")
    mine.page.get_by_role("button", name="Forget my files").click()
    expect(mine.card("files")).not_to_contain_text("mine.tsv")


def test_a_file_over_the_limit_is_refused_in_words(open_browser, url, tmp_path):
    (tmp_path / "big.tsv").write_bytes(b"x" * 25_000_001)
    dashboard = open_browser(url)
    dashboard.go("/data")
    dashboard.page.locator("input[type=file]").set_input_files(tmp_path / "big.tsv")
    expect(dashboard.page.get_by_role("alert")).to_contain_text(
        re.compile("big.tsv is over 25 MB.*clinal serve")
    )


def test_a_missing_column_is_picked_on_the_page_and_the_lines_shown_make_it_last(
    open_browser, url, folder, clinal, tmp_path
):
    dashboard = open_browser(url)
    dashboard.go("/data")
    dashboard.card("files").get_by_role("gridcell", name="odd.tsv", exact=True).click()
    dashboard.says("columns", "no column is named like a p-value")
    dashboard.page.get_by_role("textbox", name="Role of significance").click()
    dashboard.page.get_by_role("option", name="p", exact=True).click()
    dashboard.says("columns", "30 rows used")
    (tmp_path / "study.toml").write_text(dashboard.page.locator("#toml-lines").inner_text())
    dashboard.follow("QQ")
    dashboard.says("qq", "odd covers")
    (tmp_path / "odd.tsv").write_bytes((folder / "odd.tsv").read_bytes())
    assert "p: significance" in clinal("inspect", tmp_path).stdout
