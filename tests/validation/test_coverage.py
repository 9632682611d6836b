"""Credible sets against corrcoverage 1.2.0, independent simulations and a real locus."""

import numpy as np
import pandas as pd
import pytest

from analysis.errors import InputError
from analysis.finemapping.credible_sets import corrected_set, credible_set
from analysis.finemapping.locus import fine_map
from analysis.finemapping.prior import choose_prior
from analysis.finemapping.simulation import coverage_by_candidate

LOCI = ["low_200_mu3", "high_200_mu18", "medium_1000_mu6", "high_1000_mu10"]


def reference_locus(folder):
    variants = pd.read_csv(folder / "z.tsv", sep="\t")
    haplotypes = pd.read_csv(folder / "haplotypes.tsv.gz", sep="\t", dtype=str).haplotypes
    z, maf, cases, controls = variants[["z", "maf", "N1", "N0"]].to_numpy().T
    prior = choose_prior(len(z), frequency=maf, cases=cases, controls=controls)
    return z, prior, np.corrcoef([list(map(int, row)) for row in haplotypes])


@pytest.mark.parametrize("name", LOCI)
@pytest.mark.parametrize("decimals", [9, 4])
def test_matches_corrcoverage(shared, name, decimals):
    folder = shared / "reference/coverage" / name
    z, prior, ld = reference_locus(folder)
    summary = pd.read_csv(folder / "corrcoverage_summary.tsv", sep="\t", index_col="quantity").value
    variants = pd.read_csv(folder / "corrcoverage_pp.tsv", sep="\t")
    corrected = pd.read_csv(folder / "corrcoverage_corrected_cs.tsv", sep="\t")
    for seed in range(3):
        locus = fine_map(z, prior, ld.round(decimals), ties="split", seed=seed)
        found = credible_set(locus)
        np.testing.assert_allclose(locus.posterior, variants.pp, atol=1e-12)
        assert sorted(found.members) == np.flatnonzero(variants.in_95_set).tolist()
        assert (locus.mu_hat, found.claimed_coverage) == pytest.approx((summary.mu_hat, summary.claimed))
        assert found.corrected_coverage == pytest.approx(summary.corrected_pooled, abs=0.005)
        assert locus.notes == ()
        # corrected_cs has 1,000 replicates, and stops up to 0.005 above its target.
        assert corrected.n_snps.min() - 2 <= corrected_set(locus).size <= corrected.n_snps.max() + 2


@pytest.mark.parametrize(("ties", "column"), [("split", "at_random"), ("together", "kept_together")])
def test_each_candidates_coverage_matches_an_independent_simulation(shared, ties, column):
    folder = shared / "reference/coverage/high_200_mu18"
    z, prior, ld = reference_locus(folder)
    expected = pd.read_csv(folder / "coverage_if_causal.tsv", sep="\t")[f"coverage_ties_{column}"]
    # The reference was simulated at mu = 18.
    z *= 18 / fine_map(z, prior).mu_hat
    simulation = fine_map(z, prior, ld, ties=ties, replicates=100_000).simulation
    found = coverage_by_candidate(simulation, np.array([0.95]))[:, 0]
    np.testing.assert_allclose(found, expected[simulation.candidates], atol=0.015)


@pytest.mark.parametrize("name", LOCI)
@pytest.mark.parametrize("unsigned", [np.square, np.abs])
def test_unsigned_ld_is_refused(shared, name, unsigned):
    z, prior, ld = reference_locus(shared / "reference/coverage" / name)
    with pytest.raises(InputError, match="signed r"):
        fine_map(z, prior, unsigned(ld))


@pytest.mark.parametrize("name", ["medium_1000_mu6", "high_1000_mu10"])
def test_a_second_causal_variant_is_noticed(shared, name):
    folder = shared / "reference/coverage" / name
    _, prior, ld = reference_locus(folder)
    z = pd.read_csv(folder / "z_two_causal.tsv", sep="\t").z.to_numpy()
    assert "second signal" in fine_map(z, prior, ld, replicates=100).notes[0]


@pytest.mark.parametrize(("biobank", "members", "misfit"), [("bbj", [6, 7, 8], True), ("ukb", [6, 8], False)])
def test_tcf7l2_with_panel_ld(shared, biobank, members, misfit):
    z = np.loadtxt(shared / f"study/loci/t2d_{biobank}.zscores", usecols=1)
    ld = np.loadtxt(shared / f"study/loci/t2d_{biobank}.ld")
    locus = fine_map(z, choose_prior(len(z)), ld)
    assert sorted(credible_set(locus).members) == members
    assert credible_set(locus).corrected_coverage > 0.95
    assert any("disagree" in note for note in locus.notes) == misfit
    with pytest.raises(InputError, match="r²"):
        fine_map(z, locus.prior, ld**2)
