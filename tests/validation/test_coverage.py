"""Credible sets against corrcoverage 1.2.0, susieR 0.12.35, independent simulations and a real locus."""

import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from analysis.errors import InputError
from analysis.finemapping.credible_sets import corrected_set, credible_set
from analysis.finemapping.evidence import load_evidence
from analysis.finemapping.file_loci import loci_of
from analysis.finemapping.locus import fine_map
from analysis.finemapping.prior import choose_prior
from analysis.finemapping.simulation import coverage_by_candidate
from analysis.finemapping.susie import susie, susie_signals
from analysis.finemapping.trust import verdict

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
        assert verdict(locus).level == "sound"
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
    assert verdict(fine_map(z, prior, ld, replicates=100)).topics == "second signal"


@pytest.mark.parametrize(("biobank", "members", "misfit"), [("bbj", [6, 7, 8], True), ("ukb", [6, 8], False)])
def test_tcf7l2_with_panel_ld(shared, biobank, members, misfit):
    z = np.loadtxt(shared / f"study/loci/t2d_{biobank}.zscores", usecols=1)
    ld = np.loadtxt(shared / f"study/loci/t2d_{biobank}.ld")
    locus = fine_map(z, choose_prior(len(z)), ld)
    assert sorted(credible_set(locus).members) == members
    assert credible_set(locus).corrected_coverage > 0.95
    assert ("LD does not fit" in verdict(locus).topics) == misfit
    with pytest.raises(InputError, match="r²"):
        fine_map(z, locus.prior, ld**2)


@pytest.mark.parametrize("name", ["medium_1000_mu6", "high_1000_mu10"])
def test_susie_matches_susier(shared, name):
    folder = shared / "reference/coverage" / name
    ld = reference_locus(folder)[2]
    variants, pips, sets = (
        pd.read_csv(folder / f"{n}.tsv", sep="\t") for n in ("z_two_causal", "susie_pip", "susie_sets")
    )
    n = variants.N0[0] + variants.N1[0]
    fit = susie(variants.z.to_numpy(), ld, n)
    np.testing.assert_allclose(fit.inclusion, pips.pip, atol=1e-7)
    assert fit.sweeps == sets.iterations[0]
    signals = susie_signals(fit, ld, ties="split")
    assert len(signals) == len(sets)
    for signal, theirs in zip(signals, sets.sort_values("log_bf", ascending=False).itertuples(), strict=True):
        # Which members of a tied group fill the last places is a matter of rounding.
        ranks = [
            np.sort(pips.pip[rows]) for rows in (signal.members, variants.snp.isin(theirs.snps.split(",")))
        ]
        np.testing.assert_allclose(*ranks, atol=1e-9)
        found = signal.claimed_coverage, signal.log_bayes_factor, fit.prior_variance[signal.effect] / (n - 1)
        assert found == pytest.approx((theirs.coverage, theirs.log_bf, theirs.prior_variance), rel=1e-5)


def test_tcf7l2_jointly_whatever_the_order_and_signs(shared, clinal, tmp_path):
    folder = shared / "study/loci"
    turned = pd.read_csv(folder / "t2d_bbj.zscores", sep="\t", header=None)
    turned.assign(z=-turned[1])[[0, "z"]].to_csv(
        tmp_path / "turned.zscores", sep="\t", header=False, index=False
    )
    bbj, ukb = (
        [folder / f"t2d_{name}.zscores", "--ld", folder / f"t2d_{name}.ld"] for name in ("bbj", "ukb")
    )
    first = json.loads(clinal("coverage", *bbj, *ukb, "--json").stdout)
    second = json.loads(clinal("coverage", *ukb, tmp_path / "turned.zscores", *bbj[1:], "--json").stdout)
    assert first["set"] == second["set"] == ["10:114754784", "10:114754071"]
    assert [step["set_size"] for step in first["steps"]] == [3, 2, 2]
    assert first["corrected_coverage"] == pytest.approx(second["corrected_coverage"], abs=0.002)


def test_ld_from_real_genotypes_matches_plink(shared, tmp_path):
    if not shutil.which("plink1.9"):
        pytest.skip("needs plink1.9")
    folder = shared / "genotypes/1kg_dense_regions"
    people = pd.read_csv(folder / "samples.tsv", sep="\t").query("super_pop == 'EUR'")
    people[["sample", "sample"]].to_csv(tmp_path / "keep", sep=" ", header=False, index=False)
    options = (
        f"--double-id --keep {tmp_path}/keep --keep-allele-order --r square --make-just-bim --out "
        f"{tmp_path}/p"
    )
    subprocess.run(
        ["plink1.9", "--vcf", folder / "medium_ld.vcf.gz", *options.split()], check=True, capture_output=True
    )
    bim = pd.read_csv(
        tmp_path / "p.bim", sep="\t", names=["chrom", "snp", "cm", "pos", "effect_allele", "other_allele"]
    )
    theirs = np.loadtxt(tmp_path / "p.ld")
    bim.assign(z=7 * theirs[100]).drop(columns=["snp", "cm"]).to_csv(
        tmp_path / "locus.z", sep="\t", index=False
    )
    (locus,) = loci_of(
        [tmp_path / "locus.z"], [folder / "medium_ld.vcf.gz"], folder / "samples.tsv", ["EUR"], None
    )
    np.testing.assert_allclose(load_evidence(locus).ld, theirs, atol=1e-5)
