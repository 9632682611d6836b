import gzip
import io

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from tests.analysis.gwas.cohorts import write_bed, write_traits
from tests.browser.driver import serving


def table_in(content):
    return pd.read_csv(io.BytesIO(content), sep="\t")


def test_corrections_are_compared_and_a_row_opens_its_manhattan_plot(demo):
    dashboard = demo("/association")
    dashboard.settle()
    methods = table_in(dashboard.download("hits", "Numbers")).set_index("Method")
    assert len(methods) == 8 and methods["λ"]["No correction"] > 3 > 1.2 > methods["λ"]["Mixed model"]
    assert methods["False hits"]["Genomic control"] > methods["False hits"]["Regression on PCs"]
    dashboard.says("hits", "lactase-like variant is a false hit under “No correction”, “Genomic control”")
    dashboard.says("hits", "“Genomic control” and “Mixed model”.")
    dashboard.card("hits").get_by_role("gridcell", name="Trios (TDT)").click()
    dashboard.says("association-manhattan", "Transmissions in 150 trios")


def test_clicking_a_number_of_pcs_sets_it_for_the_groups_and_their_files(demo):
    dashboard = demo("/association?tab=pcs")
    dashboard.settle()
    height = dashboard.plot("lambda-by-pcs", "plot => plot._fullData[0].y[2]")
    dashboard.page.mouse.click(*dashboard.pixel("lambda-by-pcs", 2, height))
    dashboard.page.wait_for_url("**pcs=2*")
    dashboard.tab("Groups")
    dashboard.says("within-groups", "2 PCs, in each of 6 groups")
    with dashboard.page.expect_download() as download:
        dashboard.card("group-results").get_by_role("button", name="EUR").click()
    results = table_in(gzip.decompress(download.value.path().read_bytes()))
    assert (results["n"] == 450).all() and {"effect_allele", "beta", "se", "p"} <= set(results)


def test_the_test_by_ancestry_leads_to_its_loci(demo):
    dashboard = demo("/association?tab=ancestry")
    dashboard.says("ancestry-qq", "with tracts of AFR, EAS1 and EUR")
    dashboard.settle()
    x, y = dashboard.plot(
        "ancestry-manhattan",
        """plot => plot._fullData.filter(t => t.yaxis === "y" && t.customdata)
            .flatMap(t => [...t.y].map((y, i) => [t.x[i], y])).sort((a, b) => b[1] - a[1])[0]""",
    )
    dashboard.card("ancestry-manhattan").locator("h2").evaluate("title => title.scrollIntoView()")
    dashboard.page.mouse.move(*dashboard.pixel("ancestry-manhattan", x, y))
    expect(dashboard.card("ancestry-manhattan").locator(".hovertext")).to_be_visible()
    dashboard.page.mouse.click(*dashboard.pixel("ancestry-manhattan", x, y))
    dashboard.says("ancestry-locus", "95% credible sets")
    second = table_in(dashboard.download("ancestry-loci", "Numbers"))["Lead"][1]
    dashboard.card("ancestry-loci").get_by_role("gridcell", name=second).click()
    chrom, pos = second.split(":")
    dashboard.says("ancestry-locus", f"Around {chrom}:{int(pos):,}")


def test_power_needs_no_genotypes_and_shows_both_the_gain_and_the_loss(open_browser, tmp_path):
    (tmp_path / "traits.tsv").write_text("IID\ty\na\t0.1\nb\t0.5\nc\t0.2\n")
    with serving(tmp_path) as url:
        dashboard = open_browser(url)
        dashboard.follow("Association")
        dashboard.says("corrections", "This tab needs genotypes")
        dashboard.tab("Power")
        dashboard.says("power-differ", "The joint test gains")
        dashboard.says("power-equal", "The joint test loses")
        dashboard.choose("Horizontal axis", "People")
        dashboard.says("power-differ", "at people = ")
        dashboard.settle()
        assert table_in(dashboard.download("power-differ", "Numbers"))["value"].min() == 500
        dashboard.page.close()


def test_a_large_study_waits_to_be_asked_and_says_what_it_could_not_run(open_browser, tmp_path):
    rng = np.random.default_rng(1)
    write_bed(tmp_path, rng.binomial(2, 0.3, (100, 6_500)).astype(np.int8), chromosomes=1)
    write_traits(tmp_path, y=rng.normal(size=6_500))
    with serving(tmp_path) as url:
        dashboard = open_browser(url)
        dashboard.follow("Association")
        dashboard.says("corrections", "press “Run the tests”")
        dashboard.page.get_by_role("button", name="Run the tests").click()
        dashboard.says("corrections", "Mixed model was not run")
        dashboard.says("hits", "Every method finds 0 variants")
        dashboard.settle()
        dashboard.page.close()
