"""Against LDSC 1.0.1 and LDAK 6.2."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from analysis.heritability import summary
from analysis.heritability.from_files import annotations_at, panel_at, results_at, scores_at, tagging_at
from analysis.heritability.likelihood import maximise
from analysis.heritability.setup import REGRESSION, Model, Setup
from analysis.heritability.study_fits import heritability_of, observations_of, tagging_of
from analysis.heritability.window import Window


@pytest.fixture(scope="module")
def root(shared):
    return shared / "reference/heritability"


@pytest.fixture(scope="module")
def ldsc(root):
    return json.loads((root / "ldsc/ldsc_results.json").read_text())


def setup_of(root, trait, source):
    return Setup(source[0], results_at(root / f"input/trait{trait}.sumstats.gz"), source[1])


def panel(root):
    return panel_at(root / "input/panel.bed", window=Window(1000, "kb"))


def sumher(root, run, suffix):
    rows = (line.split() for line in (root / f"sumher/{run}.{suffix}").read_text().splitlines())
    return {name: values for name, *values in rows}


@pytest.mark.parametrize(("trait", "run"), [(1, ""), (2, ""), (3, ""), (1, "_nointercept"), (1, "_part")])
def test_regression(root, ldsc, trait, run):
    setup = setup_of(root, trait, scores_at(root / f"ldsc/panel{'_part' * (run == '_part')}"))
    model = replace(
        REGRESSION, inflation="none" if run == "_nointercept" else "intercept", all_variants=run == "_part"
    )
    found, want = heritability_of(setup, model), ldsc[f"h2_trait{trait}{run}"]
    ours = [found.h2.value, found.h2.se, found.intercept.value, found.intercept.se or "NA"]
    assert ours == pytest.approx(
        [want[name] for name in ("tot", "tot_se", "intercept", "intercept_se")], abs=1e-8
    )


def test_partitioned_enrichment(root):
    setup = setup_of(root, 1, scores_at(root / "ldsc/panel_part"))
    tables = annotations_at([root / "input/panel"], setup.reference)
    found = heritability_of(setup, replace(REGRESSION, annotations=tables, all_variants=True)).enrichment
    want = pd.read_csv(root / "ldsc/h2_trait1_part.results", sep="\t").iloc[1:, 1:9].to_numpy(float)
    assert found.iloc[:, 1:9].to_numpy() == pytest.approx(want, rel=1e-6)


def test_correlation_and_liability(root, ldsc):
    first, second = (setup_of(root, trait, scores_at(root / "ldsc/panel")) for trait in (1, 2))
    found, want = summary.of_correlation(first, second, REGRESSION), ldsc["rg"]
    ours = [found[name] for name in ("rg", "rg_se", "covariance", "covariance_se", "rg_intercept")]
    theirs = [
        want["rg_ratio"],
        want["rg_se"],
        *(want["gencov"][name] for name in ("tot", "tot_se", "intercept")),
    ]
    assert ours == pytest.approx(theirs, abs=1e-6)
    assert summary.of_fit(first, REGRESSION, 0.01, 0.5)["h2_liability"] == pytest.approx(0.0769, abs=5e-5)
    by_panel = summary.of_correlation(
        *(setup_of(root, trait, panel(root)) for trait in (1, 2)), Model(alpha=-1)
    )
    assert by_panel["rg"] == pytest.approx(float(sumher(root, "sumher_rg", "cors")["Cor_All"][0]), abs=0.002)


@pytest.mark.parametrize(
    ("trait", "model", "suffix", "inflation"),
    [
        *((trait, f"alpha{alpha}", "", "none") for trait in (1, 3) for alpha in (-1, -0.25)),
        (1, "part", "", "none"),
        (3, "alpha-0.25", "_intercept", "intercept"),
        (3, "alpha-0.25", "_gc", "scaled"),
    ],
)
def test_likelihood_from_tagging_and_from_genotypes(root, trait, model, suffix, inflation):
    run = f"sumher_trait{trait}_{model}{suffix}"
    h2, se = map(float, sumher(root, run, "hers")["Her_All"][:2])
    log_likelihood = float(sumher(root, run, "extra")["Alt_logl"][0])
    from_panel = setup_of(root, trait, panel(root))
    tables = annotations_at([root / "input/panel"] * (model == "part"), from_panel.reference)
    asked = Model(alpha=-0.25 if "0.25" in model else -1, annotations=tables, inflation=inflation)
    for setup in (setup_of(root, trait, tagging_at(root / f"sumher/ldak_{model}.tagging.gz")), from_panel):
        found, seen = heritability_of(setup, asked), observations_of(setup)
        tagging = tagging_of(setup, asked, seen.rows)
        fit = maximise(tagging, seen.tests, inflation)
        assert found.h2.value == pytest.approx(h2, abs=5e-5)
        assert fit.curvature_error(lambda c, totals=tagging.totals: c[..., :-1] @ totals) == pytest.approx(
            se, rel=0.002
        )
        assert found.log_likelihood == pytest.approx(log_likelihood, abs=0.05)
        assert model != "part" or list(found.enrichment["enrichment"]) == pytest.approx(
            [3.2210, 0.7781], abs=1e-3
        )


def test_ld_scores_in_exact_windows(root, clinal, tmp_path):
    clinal("ldscores", root / "input/panel.bed", "--window-kb", 1000, "--out", tmp_path)
    ours, theirs = (
        pd.read_csv(p, sep="\t")
        for p in (tmp_path / "panel.l2.ldscore.gz", root / "ldsc/panel_exact.l2.ldscore.gz")
    )
    assert ours["SNP"].equals(theirs["SNP"]) and np.abs(ours["L2"] - theirs["L2"]).max() < 0.0011
    assert int((tmp_path / "panel.l2.M").read_text()) == int((root / "ldsc/panel.l2.M").read_text())
    # Whether LDSC counts a MAF of exactly 5% depends on the allele, so LDAK's frequencies are the check.
    maf = pd.read_csv(root / "sumher/ldak_alpha-1.tagging.gz", sep=" ", nrows=len(ours))["MAF"]
    assert int((tmp_path / "panel.l2.M_5_50").read_text()) == (maf >= 0.05).sum()


def test_real_bmi_on_one_chromosome(shared, clinal):
    folder = shared / "formats/ldsc"
    done = clinal(
        "h2", folder / "bmi_eas_chr22.sumstats.gz", "--ld-scores", folder / "eas_ldscores", "--json"
    )
    found = json.loads(done.stdout)
    names = ("h2", "h2_se", "intercept", "intercept_se", "ratio", "ratio_se", "variants")
    assert [found[n] for n in names] == pytest.approx(
        [0.0019, 0.0006, 1.0842, 0.0614, 0.1478, 0.1077, 13761], abs=1e-4
    )
    assert "of chromosome 22" in done.stderr
