import shutil

import pytest
from playwright.sync_api import expect

from analysis.study.study import DEMO
from tests.browser.driver import serving


def test_the_verdict_leads_to_its_tab_and_the_conditional_set_is_offered(demo):
    dashboard = demo("/coverage?locus=High LD, EUR")
    dashboard.says("ld", "in perfect LD")
    dashboard.settle()
    dashboard.card("coverage").get_by_role("link", name="Trust").click()
    dashboard.says("verdict", "Sound: High LD, EUR")
    dashboard.says("sizes", "like this one")
    dashboard.says("conditional", "needs in-sample LD")
    dashboard.page.get_by_role("switch", name="LD is from the GWAS's own people").click()
    dashboard.says("conditional", "cannot be rejected")


def test_a_link_names_a_region_of_summary_statistics(demo):
    dashboard = demo("/coverage?locus=AFR case-control&region=chr10:88914596&flank=60")
    dashboard.says("posterior", "AFR case-control, 10:88,854,596–88,974,596")
    dashboard.says("posterior", "400 people in demo (AFR)")
    dashboard.tab("Signals")
    dashboard.says("susie-sets", "sim14429")
    dashboard.tab("Ancestries")
    dashboard.says("tracks", "Jointly, sim14429")


def test_a_row_of_all_loci_opens_its_locus(demo):
    dashboard = demo("/coverage?tab=all")
    dashboard.says("loci", "9 loci:")
    dashboard.settle()
    dashboard.card("loci").get_by_text("Low LD, AFR").click()
    dashboard.says("posterior", "Credible set for Low LD, AFR")


@pytest.fixture
def locus_only(tmp_path):
    for name in ("low_ld_EUR.z", "low_ld_EUR.ld.gz"):
        shutil.copy(DEMO / "loci" / name, tmp_path)
    with serving(tmp_path) as url:
        yield url


def test_the_diagnostics_run_on_the_demo_s_haplotypes(open_browser, locus_only):
    dashboard = open_browser(locus_only)
    dashboard.settle()
    dashboard.go("/coverage?tab=diagnostics&datasets=200")
    for card in ("errors", "choices", "separability", "bayes-factors"):
        expect(dashboard.card(card)).to_contain_class("ready")
    dashboard.says("bayes-factors", "of 200 studies")
    assert "the demo's simulated EUR haplotypes" in dashboard.plot("errors", "plot => plot.layout.title.text")
    expect(dashboard.page.locator(".card.ready")).to_have_count(8)
