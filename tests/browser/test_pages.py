import io
import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from analysis.study.study import DEMO
from components.pages.catalog import PAGES

PCS = pd.read_csv(DEMO / "pca/demo.eigenvec", sep="\t", index_col="IID")
GROUPS = pd.read_csv(DEMO / "samples.tsv", sep="\t", index_col="sample")["group"]


def table_in(content):
    return pd.read_csv(io.BytesIO(content), sep="\t")


def lasso_admixed(dashboard):
    """Draws a box in the middle of the plot, and returns roughly who is inside it."""
    (left, right), (low, high) = (
        PCS[axis][GROUPS == "ADMIX3"].quantile([0.2, 0.8]) for axis in ("PC1", "PC2")
    )
    dashboard.settle()
    dashboard.drag("pca", [(left, low), (right, low), (right, high), (left, high), (left, low)])
    expect(dashboard.page.locator("#selection-chip")).to_contain_text("selected")
    return PCS.index[PCS.PC1.between(left, right) & PCS.PC2.between(low, high)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.path)
def test_each_page_opens_with_no_failed_card(demo, page):
    dashboard = demo(page.path)
    dashboard.settle()
    assert dashboard.page.locator(".card.failed").all_inner_texts() == []
    assert dashboard.page.locator(".card.ready").count() >= 1
    assert dashboard.page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_overview_counts_people_and_links_to_each_page(demo):
    dashboard = demo()
    dashboard.says("groups", f"{len(GROUPS):,} people")
    dashboard.says("people-matched", f"{len(GROUPS):,} people in all")
    dashboard.card("headlines").get_by_role("link", name="Coverage").click()
    dashboard.says("posterior", "Corrected coverage")


def test_a_lasso_selects_for_every_page_of_one_browser_and_no_other(demo):
    mine, theirs = demo("/pca"), demo("/pca")
    expected = lasso_admixed(mine)
    mine.says("people", "selected, on every page")
    selected = table_in(mine.download("people", "Numbers"))["ID"]
    assert len(set(selected) ^ set(expected)) <= 0.1 * len(expected)
    expect(mine.page.locator("#selection-chip")).to_contain_text(f"{len(selected)} people selected")

    mine.follow("Karyogram")
    expect(mine.page.locator(".panel")).to_contain_text(f"{len(selected)} of the selected people")
    mine.go("/prs")
    mine.says("accuracy", f"Selectionn = {len(selected)}")

    theirs.choose("Vertical axis", "PC3")
    theirs.says("pca", "on PC1 and PC3")
    expect(theirs.page.locator("#selection-chip")).to_be_hidden()
    mine.follow("PCA")
    mine.says("pca", "on PC1 and PC2")

    mine.page.get_by_role("button", name="Clear the selection").click()
    expect(mine.page.locator("#selection-chip")).to_be_hidden()
    mine.says("people", "Draw a lasso")


def test_a_click_leads_to_that_persons_karyogram_without_naming_them_in_the_link(demo):
    admixed = PCS[GROUPS == "ADMIX3"][["PC1", "PC2"]]
    distances = np.linalg.norm(admixed.to_numpy()[:, None] - PCS[["PC1", "PC2"]].to_numpy(), axis=2)
    loner = admixed.index[np.sort(distances)[:, 1].argmax()]
    dashboard = demo("/pca")
    dashboard.settle()
    spot = dashboard.pixel("pca", *admixed.loc[loner])
    dashboard.page.mouse.move(*spot)
    expect(dashboard.card("pca").locator(".hovertext")).to_contain_text(loner)
    dashboard.page.mouse.click(*spot)
    dashboard.says("karyogram", f"Local ancestry of {loner}")
    assert loner not in dashboard.page.url
    demo(dashboard.page.url.split("/", 3)[3]).says("karyogram", f"Local ancestry of {loner}")
    dashboard.page.go_back()
    dashboard.says("pca", "on PC1 and PC2")


def test_karyogram_steps_searches_and_describes_tracts(demo):
    dashboard = demo("/karyogram")
    first = dashboard.control("Person").input_value()
    dashboard.page.get_by_role("button", name="Next person").click()
    expect(dashboard.card("karyogram").locator("h2")).to_have_text(re.compile(f"of (?!{first})"))
    dashboard.page.get_by_role("button", name="Previous person").click()
    dashboard.says("karyogram", f"Local ancestry of {first}")
    wanted = GROUPS.index[GROUPS == "ADMIX3"][-1]
    dashboard.control("Person").fill(wanted)
    dashboard.page.get_by_role("option", name=wanted).click()
    dashboard.says("karyogram", f"Local ancestry of {wanted}")
    dashboard.page.mouse.move(*dashboard.pixel("karyogram", 1.81, 60))
    expect(dashboard.card("karyogram").locator(".hovertext")).to_contain_text(re.compile(r"chr2:.* Mb"))


def test_a_copied_url_restores_the_view(demo):
    dashboard = demo("/prs")
    dashboard.choose("Trait", "binary")
    dashboard.says("accuracy", "AUC")
    dashboard.choose("Measure", "Odds ratio per SD")
    dashboard.choose("Covariates", "age")
    dashboard.says("accuracy", "adjusting for age")
    copy = demo(dashboard.page.url.split("/", 3)[3])
    copy.says("accuracy", dashboard.sentence("accuracy"))
    expect(copy.control("Trait")).to_have_value("binary")


def test_a_hand_edited_url_falls_back_on_what_is_allowed(demo):
    demo("/pca?x=PC99&colour=<b>&tab=none").says("pca", "on PC1 and PC2")
    demo("/coverage?threshold=1e9&locus=../x").says("posterior", "99.9% credible set")


def test_qq_overlays_another_result_set(demo):
    dashboard = demo("/qq")
    dashboard.choose("Result sets", "AFR biobank")
    dashboard.says("qq", "AFR biobank: λ = ")
    dashboard.choose("Manhattan plot of", "AFR biobank")
    dashboard.says("manhattan", "Manhattan plot of AFR biobank")


def test_the_coverage_slider_works_by_keyboard_and_keeps_focus(demo):
    dashboard = demo("/coverage")
    dashboard.says("posterior", "95% credible set")
    dashboard.page.get_by_role("slider", name="Threshold").press("ArrowLeft")
    dashboard.says("posterior", "94.9% credible set")
    dashboard.page.keyboard.press("Home")
    dashboard.says("posterior", "50% credible set")
    assert "threshold=50" in dashboard.page.url


def test_downloads_are_an_image_a_true_vector_and_the_numbers(demo):
    dashboard = demo("/qq?manhattan=All groups, without PCs")
    dashboard.settle()
    assert dashboard.plot("manhattan", "plot => plot.data[0].type") == "scattergl"
    assert dashboard.download("manhattan", "PNG").startswith(b"\x89PNG")
    vector = dashboard.download("manhattan", "SVG").decode()
    assert vector.count('class="point"') > 1000 and "<image" not in vector and "Simulated data" in vector
    assert {"chrom", "pos", "neglog10p"} <= set(table_in(dashboard.download("manhattan", "Numbers")))


def test_the_dark_theme_reaches_the_figures_and_lasts(demo):
    dashboard = demo("/prs")
    dashboard.settle()
    dashboard.page.get_by_role("button", name="Switch between light and dark").click()
    for _ in range(2):
        dashboard.page.wait_for_function(
            "document.querySelector('.js-plotly-plot')?._fullLayout?.paper_bgcolor === '#1a1f2b'"
        )
        expect(dashboard.page.locator("html")).to_have_attribute("data-mantine-color-scheme", "dark")
        dashboard.page.reload()


def test_slow_work_can_be_cancelled_and_started_again(demo):
    dashboard = demo("/coverage?tab=diagnostics&seed=41")
    dashboard.page.get_by_role("button", name="Cancel").first.click()
    expect(dashboard.page.locator(".card").first).to_contain_text("Cancelled")
    dashboard.choose("Simulate in", "AFR")
    expect(dashboard.page.locator(".card.ready").first).to_contain_text("AFR haplotypes")
