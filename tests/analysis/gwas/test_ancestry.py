from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.special import expit

from analysis.errors import InputError
from analysis.gwas.loci import leads, locus_at
from analysis.gwas.methods import scan_by_ancestry
from analysis.gwas.power import power_curve, simulate_tests
from analysis.gwas.settings import Scenario
from analysis.readers.source import Kind
from tests.analysis.gwas.cohorts import admixed, cohort_in, write_admixed, write_traits

PEOPLE, VARIANTS, LABELS = 1_200, 3_000, ("AFR", "EUR", "EAS")


def scan_in(folder, trait):
    cohort = cohort_in(folder, trait, "share")
    return scan_by_ancestry(cohort, cohort.study.only(Kind.TRACTS), 0), cohort.genotypes.variants


def by_person(flags):
    return flags.reshape(-1, 2).sum(axis=1)


@pytest.fixture(scope="module")
def three_way(tmp_path_factory):
    """Variant 0 acts on AFR haplotypes only. Variant 1 has 9 ALT alleles in EAS, and 2 has 10 REF alleles."""
    rng, folder = np.random.default_rng(1), tmp_path_factory.mktemp("admixed")
    share = rng.beta(4, 4, PEOPLE)
    alleles, ancestry = admixed(rng, VARIANTS, share, 3, stretch=1)
    for row, rare, count in ((1, 1, 9), (2, 0, 10)):
        own = np.flatnonzero(ancestry[row] == 2)
        alleles[row, own] = np.where(np.arange(len(own)) < count, rare, 1 - rare)
    y = 2 * share + 0.7 * by_person(alleles[0] * (ancestry[0] == 0)) + rng.normal(size=PEOPLE)
    alleles[3, :200] = -1
    write_admixed(folder, alleles, ancestry, stretch=1)
    people = pd.DataFrame({"y": y, "case": 1 * (y > np.median(y)), "share": share})
    write_traits(folder, **people)
    return folder, alleles, ancestry, people


@pytest.mark.parametrize("trait", ["y", "case"])
def test_every_test_matches_statsmodels(three_way, trait):
    folder, alleles, ancestry, people = three_way
    scan, _ = scan_in(folder, trait)
    for row in (0, 3, 4):
        held = [by_person(ancestry[row] == code) for code in range(3)]
        carried = [by_person(alleles[row] * (ancestry[row] == code)) for code in range(3)]
        called = by_person(alleles[row] < 0) == 0

        def model(*terms, called=called):
            x = np.column_stack([*terms, np.ones(PEOPLE), people["share"]])[called]
            return (sm.OLS if trait == "y" else sm.Logit)(people[trait].to_numpy()[called], x).fit(disp=0)

        full, local = model(*carried, *held[:2]), model(*held[:2])
        for code, label in enumerate(LABELS):
            found = scan.by_ancestry[label].table.iloc[row]
            assert (found["beta"], found["se"]) == pytest.approx(
                (full.params[code], full.bse[code]), rel=1e-3
            )
            assert found["n"] == called.sum() and found["haplotypes"] == held[code][called].sum()
        wanted = [
            (scan.joint, full.wald_test(np.eye(7)[:3], scalar=True).pvalue),
            (scan.heterogeneity, full.wald_test(np.diff(np.eye(7)[:3], axis=0), scalar=True).pvalue),
            (scan.admixture, local.wald_test(np.eye(4)[:2], scalar=True).pvalue),
            (scan.ordinary, model(sum(carried)).pvalues[0]),
        ]
        for part, p in wanted:
            assert part.table["neglog10p"][row] == pytest.approx(-np.log10(p), rel=2e-3)


@pytest.mark.parametrize("trait", ["y", "case"])
def test_type_one_error_is_nominal(three_way, trait):
    scan, _ = scan_in(three_way[0], trait)
    for part in (*scan.by_ancestry.values(), scan.joint, scan.heterogeneity, scan.admixture, scan.ordinary):
        p = 10 ** -part.table["neglog10p"][1:].dropna()
        for level in (0.05, 0.01):
            assert (p < level).mean() == pytest.approx(level, abs=3.5 * np.sqrt(level / len(p))), part.test


def test_an_ancestry_needs_ten_minor_alleles(three_way):
    scan, _ = scan_in(three_way[0], "y")
    assert scan.by_ancestry["EAS"].table["beta"][1:3].isna().tolist() == [True, False]
    assert scan.joint.table["ancestries"][1:3].tolist() == [2, 3]


def test_swapping_alleles_and_haplotypes_changes_only_the_sign(three_way, tmp_path):
    folder, alleles, ancestry, people = three_way
    other = np.arange(2 * PEOPLE) ^ 1
    write_admixed(tmp_path, np.where(alleles < 0, -1, 1 - alleles)[:9, other], ancestry[:9, other], stretch=1)
    write_traits(tmp_path, **people)
    (first, _), (second, _) = scan_in(folder, "case"), scan_in(tmp_path, "case")
    for label in LABELS:
        beta = first.by_ancestry[label].table["beta"][:9].to_numpy()
        assert -second.by_ancestry[label].table["beta"].to_numpy() == pytest.approx(
            beta, abs=1e-4, nan_ok=True
        )


def test_a_haploid_call_counts_twice(three_way, tmp_path):
    _, alleles, ancestry, people = three_way
    doubled = [values[4:9, ::2].repeat(2, axis=1) for values in (alleles, ancestry)]
    for name, files in {"diploid": doubled, "haploid": (doubled[0], ancestry[4:9])}.items():
        vcf, _ = write_admixed(tmp_path / name, *files, stretch=1)
        write_traits(tmp_path / name, **people)
    vcf.write_text(vcf.read_text().replace("|0", "").replace("|1", ""))
    (diploid, _), (haploid, _) = (scan_in(tmp_path / name, "y") for name in ("diploid", "haploid"))
    assert haploid.joint.table.equals(diploid.joint.table) and (haploid.joint.table["n"] == PEOPLE).all()


def test_the_locus_shows_which_ancestry_carries_the_signal(three_way):
    scan, variants = scan_in(three_way[0], "y")
    used = np.ones(VARIANTS, bool)
    lead = leads(scan, variants, used).iloc[0]
    locus = locus_at(scan, variants, used, lead["chrom"], lead["pos"])
    assert lead["id"] == "v0" and scan.heterogeneity.table["neglog10p"][0] > 5
    sets = {label: locus.variants["id"][own.in_set].tolist() for label, own in locus.by_ancestry.items()}
    assert sets["AFR"] == ["v0"] and "v0" not in sets["EUR"] + sets["EAS"] and locus.joint.in_set.sum() == 1


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("cohort.vcf", "|", "/", "unphased"),
        ("cohort.msp.tsv", "\n1\t", "\n2\t", "No variant lies within the tracts"),
        ("cohort.msp.tsv", "\ts", "\tother", "No ID in the tracts"),
    ],
)
def test_files_that_do_not_belong_together_say_so(three_way, tmp_path, name, old, new, message):
    _, alleles, ancestry, people = three_way
    write_admixed(tmp_path, alleles[:9], ancestry[:9], stretch=1)
    write_traits(tmp_path, **people)
    text = (tmp_path / name).read_text().replace(old, new)
    (tmp_path / name).write_text(text.replace("otherpos", "spos").replace("othergpos", "sgpos"))
    with pytest.raises(InputError, match=message):
        scan_in(tmp_path, "y")


def test_simulated_tests_are_uniform_under_the_null():
    scenario = Scenario(odds_ratio=1, people=2_000, frequency_b=0.6)
    p = 10 ** -simulate_tests(scenario, 2_000, np.random.default_rng(1))
    assert all(stats.kstest(p[test], "uniform").pvalue > 0.001 for test in p)


def test_simulated_statistics_match_those_of_cohorts_drawn_forwards():
    scenario, rng, z = Scenario(1.8, 0.5, 1_500, 0.3, 0.6, 0.3, 0.15), np.random.default_rng(2), []
    for _ in range(150):
        share = rng.beta(9 * 0.6, 9 * 0.4, 1_500)
        in_a = rng.random((2, 1_500)) < share
        alt = rng.random(in_a.shape) < np.where(in_a, 0.3, 0.15)
        a, b = (alt & in_a).sum(axis=0), (alt & ~in_a).sum(axis=0)
        case = rng.random(1_500) < expit(-1.42 + np.log(1.8) * (a + b / 2) + 0.5 * share)
        fitted = sm.Logit(case, np.column_stack([a, b, in_a.sum(axis=0), share, np.ones(1_500)])).fit(disp=0)
        z.append([*np.abs(fitted.tvalues[:2]), case.mean()])
    *want, prevalence = np.mean(z, axis=0)
    found = stats.norm.isf(10 ** -simulate_tests(scenario, 500, rng)[["ancestry_a", "ancestry_b"]] / 2)
    assert prevalence == pytest.approx(0.3, abs=0.01) and found.mean(axis=0) == pytest.approx(want, abs=0.3)


def test_the_joint_test_gains_when_effects_differ_and_loses_when_they_are_equal():
    def gain(scenario):
        curve = power_curve(scenario, "people", np.array([3_000]), 3, 400).set_index("test")
        assert (curve["low"] <= curve["power"] + 1e-9).all() and (curve["power"] <= curve["high"]).all()
        return curve["power"]["joint"] - curve["power"]["ordinary"]

    assert gain(Scenario()) > 0.2
    assert -0.2 < gain(replace(Scenario(), odds_ratio=1.3, effect_b=1)) < -0.02
