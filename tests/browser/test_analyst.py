"""A consortium's analyst, from a folder of mixed files to the report that is sent round after the call."""

import io
import json
import re
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from scipy.stats import chi2

from tests.browser.driver import serving
from tests.consortium import GROUPS, Consortium, with_p
from tests.planted import write_bed, write_columns

VARIANTS, PANEL = 12_000, 80
LOCUS, CAUSAL = slice(100, 130), 111
LEAD = f"rs{CAUSAL + 1}"


def regenie(table):
    names = {"CHR": "CHROM", "BP": "GENPOS", "SNP": "ID", "A1": "ALLELE1", "A2": "ALLELE0", "EAF": "A1FREQ"}
    return table.rename(columns=names).assign(TEST="ADD")


def daner(table):
    half = table["N"][0] // 2
    frequencies = {f"FRQ_{status}_{half}": table["EAF"] for status in "AU"}
    kept = table[["CHR", "SNP", "BP", "A1", "A2"]]
    return kept.assign(**frequencies, OR=np.exp(table["BETA"]), SE=table["SE"], P=10 ** -table["LOG10P"])


def saige(table):
    """It names the other allele as the effect allele, which is no fault."""
    names = {"BP": "POS", "SNP": "MarkerID", "A1": "Allele1", "A2": "Allele2"}
    turned = table.assign(
        BETA=-table["BETA"], AF_Allele2=1 - table["EAF"], **{"p.value": 10 ** -table["LOG10P"]}
    )
    return turned.drop(columns=["EAF", "LOG10P"]).rename(columns=names)


def plink2(table):
    names = {"CHR": "#CHROM", "BP": "POS", "SNP": "ID", "A2": "REF", "EAF": "A1_FREQ", "N": "OBS_CT"}
    odds = {"OR": np.exp(table["BETA"]), "LOG(OR)_SE": table["SE"], "P": 10 ** -table["LOG10P"]}
    return (
        table.drop(columns=["BETA", "SE", "LOG10P"])
        .rename(columns=names)
        .assign(ALT=table["A1"], TEST="ADD", **odds)
    )


def swapped(table):
    return table.assign(A1=table["A2"], A2=table["A1"])


def partly_on_the_other_strand(table):
    turned = table.copy()
    turned.loc[::10, ["A1", "A2"]] = "T", "C"
    return turned


def with_poor_rare_variants(table, rng):
    is_poor = (rng.random(VARIANTS) < 0.2) & (np.abs(table["BETA"] / table["SE"]) < 4)
    is_poor[LOCUS] = False
    se = table["SE"].mask(is_poor, 0.35)
    beta = table["BETA"].mask(is_poor, 1.6 * se * rng.standard_normal(VARIANTS))
    return with_p(
        table.assign(
            EAF=table["EAF"].mask(is_poor, 0.004), INFO=np.where(is_poor, 0.4, 0.98), BETA=beta, SE=se
        )
    )


def write_references(consortium):
    """Frequencies for every group, LD scores for EUR alone, and a few people's genotypes at one locus."""
    folder, variants, rng = consortium.folder, consortium.variants, consortium.rng
    known = variants.rename(columns={"A1": "ALT", "A2": "REF"})
    for group in GROUPS:
        known.assign(AF=consortium.frequencies[group]).to_csv(
            folder / f"{group}.freq.tsv", sep="\t", index=False
        )
    scores = variants[["CHR", "SNP", "BP"]].assign(L2=rng.uniform(1, 30, VARIANTS))
    scores.to_csv(folder / "EUR.l2.ldscore.gz", sep="\t", index=False)
    (folder / "EUR.l2.M_5_50").write_text(f"{VARIANTS}\n")
    counts = np.hstack([rng.binomial(2, consortium.frequencies[g][LOCUS, None], (30, PANEL)) for g in GROUPS])
    sites = variants[LOCUS].assign(CM=0)[["CHR", "SNP", "CM", "BP", "A1", "A2"]]
    write_bed(folder / "panel.bed", counts.astype(np.int8), sites, "PERSON")
    write_columns(folder / "people.tsv", "PERSON", group=np.repeat(GROUPS, PANEL))
    frequencies = "".join(f'{group} = "{group}.freq.tsv"\n' for group in GROUPS)
    return f'[frequencies]\n{frequencies}[[file]]\npath = "EUR.l2.ldscore.gz"\ngroup = "EUR"\n'


@pytest.fixture
def consortium(tmp_path):
    """Step 1: one manifest, for files as their programs wrote them."""
    (tmp_path / "study").mkdir()
    made = Consortium(tmp_path / "study", variants=VARIANTS)
    made.variants.loc[100:129, "BP"] = made.variants["BP"][100] + 1_000 * np.arange(30)
    made.effects[LOCUS], made.effects[CAUSAL] = 0, 0.3
    for frequencies in made.frequencies.values():
        frequencies[LOCUS] = frequencies[LOCUS].clip(0.2, 0.8)

    def add(cohort, group, layout, size=10_000, *, spoil=lambda table: table, source=None, freeze="May"):
        table = spoil(made.draw(source or group, size))
        made.add(cohort, group, layout(table), size, trait="t2d", build=37, freeze=freeze)
        return table

    def with_gaps(table):
        return table.assign(BETA=table["BETA"].mask(table.index >= VARIANTS - 7)).pipe(with_p)

    for group in GROUPS:
        add("Ash", group, regenie, 20_000)
        add("Beech", group, daner, spoil=partly_on_the_other_strand)
    add("Cherry", "EUR", saige, spoil=with_gaps)
    add("Cherry", "AFR", plink2, 8_000)
    made.inflated = add("Dogwood", "EUR", regenie, spoil=lambda t: with_poor_rare_variants(t, made.rng))
    add("Elder", "EUR", plink2, spoil=swapped)
    add("Fig", "AFR", saige, source="EUR", freeze="June")
    add("Gum", "EAS", daner, spoil=swapped)
    add("Gum", "EAS", daner, 12_000, freeze="June")
    add("Holly", "EAS", regenie)
    (made.folder / "Holly_EASMay.tsv").write_text("")
    made.rows.append({"cohort": "Ivy", "group": "AFR", "trait": "t2d"})
    made.study(f'freezes = ["May", "June"]\n{write_references(made)}')
    return made


def test_the_twelve_steps(consortium, clinal, open_browser, tmp_path):
    folder = consortium.folder

    # 2. A bad file fails alone, and replacing one file reads one file.
    first = json.loads(clinal("prepare", folder, "--json", fails=True).stdout)
    ((bad, reason),) = first["failed"].items()
    assert "Holly" in bad and "empty" in reason and not first["ready"]
    planted = {("Dogwood, EUR", "inflation"), ("Elder, EUR", "swapped alleles"), ("Fig, AFR", "ancestry")}
    assert {(flag["cohort"], flag["check"]) for flag in first["flags"]} == planted
    daner(consortium.draw("AFR")).to_csv(folder / "Beech_AFRMay.tsv", sep="\t", index=False)
    second = json.loads(clinal("prepare", folder, "--json", fails=True).stdout)
    (again,) = second["prepared"]
    assert "Beech" in again and len(second["ready"]) == len(first["prepared"]) - 1

    with serving(folder) as url:
        analyst = open_browser(url)
        page = analyst.page

        def pin():
            analyst.settle()
            page.get_by_role("button", name="Pin this view").click()

        # 3. What was dropped, flipped or ambiguous.
        analyst.go("/cohorts?tab=files")
        for layout in ("REGENIE", "PGC daner", "SAIGE", "PLINK 2"):
            analyst.says("cohort-files", layout)
        files = pd.read_csv(
            io.BytesIO(analyst.download("cohort-files", "Numbers (TSV)")), sep="\t", index_col=0
        )
        assert files["Dropped"].sum() == files["Dropped"]["Cherry, EUR"] == 7
        assert files["Swapped"]["Cherry, EUR"] > 0.75 and files["Swapped"]["Beech, EUR"] == 0
        assert files["Other strand"]["Beech, EUR"] == pytest.approx(0.1, abs=0.01)
        assert 0 < files["Ambiguous"]["Beech, EUR"] < 0.2 and "empty" in files["Why"]["Holly, EAS"]

        # 4. The grid, with λ as a pipeline of one's own computes it.
        analyst.tab("Grid")
        analyst.says("cohort-grid", "3 flagged and 1 failed")
        rows = analyst.card("cohort-grid").locator("tbody tr")
        own = np.median((consortium.inflated["BETA"] / consortium.inflated["SE"]) ** 2) / chi2.median(1)
        cell = rows.filter(has_text="Dogwood").locator("a")
        expect(cell).to_contain_text(f"10,000{own:.2f}{1 + (own - 1) / 5:.3f}")
        expect(rows.filter(has_text="Holly").locator("td")).to_have_text(["not submitted"] * 2 + ["failed"])
        expect(rows.filter(has_text="Ivy").locator("td")).to_have_text(["not submitted"] * 3)

        # 5. Worst first, and the wall.
        analyst.choose("Order", "As listed")
        expect(rows.first).to_contain_text("Ash")
        analyst.choose("Order", "Worst first")
        expect(rows.first).to_contain_text("Holly")
        assert rows.locator("th").all_inner_texts()[1:4] == ["Elder", "Fig", "Dogwood"]
        pin()
        analyst.tab("QQ wall")
        analyst.says("cohort-wall", f"to {own:.2f} (Dogwood, EUR)")
        analyst.says("cohort-wall", "12 QQ plots on common axes")

        # 6. The inflated cohort: split, then filtered.
        analyst.tab("Grid")
        cell.click()
        analyst.says("cohort-summary", "Likely cause: rare")
        analyst.card("cohort-summary").get_by_text("Split by MAF and INFO").click()
        analyst.says("split", "QQ plot of Dogwood")
        analyst.says("split", "The inflation is driven by rare")
        analyst.choose("Split by", "Imputation quality")
        expect(analyst.card("split").locator(".sentence")).to_contain_text(re.compile(r"to 2\.\d+ \(INFO"))
        analyst.tab("Filters")
        analyst.control("Lowest INFO").fill("0.8")
        page.keyboard.press("Enter")
        good = consortium.inflated.query("INFO > 0.8")
        after = np.median((good["BETA"] / good["SE"]) ** 2) / chi2.median(1)
        analyst.says("filtered", f"{VARIANTS - len(good):,} variants left out")
        analyst.says("filtered", f"{after:.3f}from {own:.3f}")

        # 7. Is it polygenicity? The intercept never saw the variants at fault, and says so.
        analyst.tab("Calibration")
        analyst.says("qq", "says nothing of the cause")
        analyst.go("/cohorts?tab=checks")
        analyst.says("check-lambda", "Circled: Dogwood, EUR.")
        analyst.go("/cohorts?tab=cohort&cohort=Dogwood,+EUR")
        analyst.says("cohort-summary", "EUR LD scores")
        analyst.says("cohort-summary", "says nothing of the cause")
        analyst.choose("Cohort", "Ash, AFR")
        analyst.says("cohort-summary", "Interceptnot available")

        # 8. SE against N, p against z, and frequencies against the reference.
        analyst.tab("Checks")
        analyst.says("check-se", "12 of 12 have the standard errors")
        analyst.says("check-p", "12 of 12 report the p")
        analyst.says("check-frequencies", "Circled: Elder, EUR; Fig, AFR.")
        analyst.go("/cohorts?tab=cohort&cohort=Fig,+AFR")
        analyst.says("cohort-summary", "mislabelled ancestry")
        analyst.says("cohort-frequencies", "with the reference")

        # 9. The chair's locus.
        analyst.go("/meta?tab=forest")
        analyst.control("Variant").fill(LEAD)
        page.keyboard.press("Enter")
        page.wait_for_url(re.compile(LEAD))
        analyst.says("forest", "from 12 of 12 cohorts")
        labels = analyst.plot("forest", "plot => plot.layout.yaxis.ticktext")
        assert [label for label in labels if "<b>" in label][:3] == [f"<b>{group}</b>" for group in GROUPS]
        analyst.says("forest", "Freq.")
        analyst.says("heterogeneity", "Effects differ within groups")
        analyst.says("heterogeneity", "Between groups")
        left_out = pd.read_csv(io.BytesIO(analyst.download("left_out", "Numbers (TSV)")), sep="\t")
        assert "Elder" in left_out["label"][left_out["i2"].idxmin()]
        pin()
        forest = page.url

        # 10. Its credible sets by ancestry.
        analyst.card("fine_mapping").get_by_text("Compared").click()
        analyst.says("tracks", f"Jointly, {LEAD} is the most likely of 30 variants")
        for group in GROUPS:
            analyst.says("joint-sets", f"panel ({group})")

        # 11. Decisions, the link for the chat, and last month.
        for cohort, verdict, reason in (
            ("Ash, EUR", "Keep", ""),
            ("Fig, AFR", "Query", "Looks European"),
            ("Elder, EUR", "Exclude", "Alleles <swapped>"),
        ):
            analyst.go(f"/cohorts?tab=cohort&cohort={cohort}")
            analyst.card("cohort-decision").get_by_label("Reason").fill(reason)
            analyst.card("cohort-decision").get_by_role("button", name=verdict).click()
            analyst.says("cohort-decision", f"Marked {verdict.lower()}")
        colleague = open_browser(url)
        colleague.go(page.url)
        colleague.says("cohort-decision", "Marked exclude: Alleles <swapped>")
        colleague.go(forest)
        colleague.says("forest", f"{LEAD} at ")
        colleague.says("forest", "from 11 of 11 cohorts")
        colleague.settle()
        analyst.tab("Freezes")
        analyst.says("cohort-freezes", "Since May: 1 new, 1 resubmitted, 1 flag resolved and 1 raised")

        # 12. The decisions, a figure for a slide, and the report.
        analyst.tab("Grid")
        analyst.says("cohort-decisions", "1 kept, 1 queried, 1 excluded")
        table = pd.read_csv(io.BytesIO(analyst.download("cohort-decisions", "Numbers (TSV)")), sep="\t")
        assert table["Decision"].tolist() == ["exclude", "query", "keep"]
        analyst.tab("QQ wall")
        analyst.says("cohort-wall", "12 QQ plots")
        assert b"Dogwood" in analyst.download("cohort-wall", "Vector (SVG)")
        page.get_by_title("Present or report").click()
        with page.expect_download() as download:
            page.get_by_role("button", name="Download report").click()
        (tmp_path / "report.html").write_bytes(Path(download.value.path()).read_bytes())

    assert len(tomllib.loads((folder / "decisions.toml").read_text())["decision"]) == 3
    assert "PERSON" not in (tmp_path / "report.html").read_text()
    report = open_browser((tmp_path / "report.html").as_uri()).page
    grid = report.locator(".card").first
    expect(grid.locator("tr").filter(has_text="Dogwood")).to_contain_text(f"10,000{own:.3f}")
    for text in ("Alleles <swapped>", "from 11 of 11 cohorts", "Winkler", "SHA-256"):
        expect(report.locator("main")).to_contain_text(text)
    expect(report.locator(".graph").last).to_contain_text("all of EAS")
