"""From files to results: matching, accounting, refusals, correlation across ancestries and shrinkage."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

from analysis.errors import InputError
from analysis.heritability import shrinkage
from analysis.heritability.annotating import annotate
from analysis.heritability.export import export_ld_scores
from analysis.heritability.from_files import annotations_at, results_at, scores_at
from analysis.heritability.observations import case_share, observe
from analysis.heritability.references import scores_for
from analysis.heritability.setup import REGRESSION, Model, Setup
from analysis.heritability.study_correlations import correlation_of
from analysis.heritability.study_fits import heritability_of
from analysis.heritability.study_models import compare_models, usual_models
from analysis.heritability.study_weights import weights_of
from analysis.heritability.tagging import Statistics
from analysis.readers.source import Kind
from analysis.readers.variant_keys import keyed
from analysis.study.study import DEMO, open_study
from tests.analysis.heritability.cohorts import (
    block_ld,
    draw_dosages,
    draw_z,
    panel_of,
    shares,
    unit,
    variants_of,
    write_results,
)
from tests.files import read, write

SIZE, COUNT = 40_000, 12_000


@pytest.fixture(scope="module")
def z(dosages):
    rng = np.random.default_rng(0)
    return draw_z(rng, block_ld(dosages), rng.normal(0, np.sqrt(0.3 * shares(dosages, -0.25))), SIZE)


def setup_of(source, path, size=None):
    return Setup(source.study, results_at(path), source.reference, size)


def test_order_alleles_names_and_bare_p_values_give_one_result(source, z, tmp_path):
    clean = write_results(tmp_path / "clean.tsv", z, SIZE)
    table, expected = pd.read_csv(clean, sep="\t"), heritability_of(setup_of(source, clean), Model())
    assert expected.h2.low < 0.3 < expected.h2.high and "13 Mb of chromosome 1" in expected.extent
    versions = [
        table.sample(frac=1, random_state=0).assign(A1="g", A2="a", Z=-table["Z"]),
        table.assign(SNP="other" + table["SNP"]),
        table[["CHR", "BP", "N"]].assign(P=2 * ndtr(-np.abs(z))),
    ]
    for number, version in enumerate(versions):
        version.to_csv(path := tmp_path / f"{number}.csv", index=False)
        assert heritability_of(setup_of(source, path), Model()).h2.value == pytest.approx(
            expected.h2.value, 1e-4
        )


def test_every_variant_is_accounted_for(source, z, tmp_path):
    rows = np.arange(COUNT)
    faults = {"A2": np.where(rows < 10, "C", "G"), "INFO": np.where(rows % 100 == 50, 0.5, 1)}
    path = write_results(tmp_path / "a.tsv", z, np.where(rows == 20, 0, SIZE), **faults)
    found = heritability_of(setup_of(source, path), Model())
    assert found.dropped == {
        "different alleles": 10,
        "no sample size": 1,
        "imputation quality under 0.9": 120,
    }
    assert found.variants == COUNT - 131


def test_no_sample_size_and_few_variants_are_reported(source, z, tmp_path):
    path = write_results(tmp_path / "a.tsv", z, np.nan)
    with pytest.raises(InputError, match="gives no sample size"):
        heritability_of(setup_of(source, path), Model())
    assert heritability_of(setup_of(source, path, SIZE), Model()).sample_size == SIZE
    with pytest.raises(InputError, match="Only 300 of the 300 variants"):
        heritability_of(setup_of(source, write_results(tmp_path / "b.tsv", z[:300], SIZE)), Model())
    half = heritability_of(setup_of(source, write_results(tmp_path / "c.tsv", z[:5000], SIZE)), Model())
    assert "extrapolated" in half.extent


def test_an_effective_sample_size_stands_for_a_balanced_study(z, tmp_path):
    counts = {"N_cases": 1_000, "N_controls": 9_000}
    assert case_share(results_at(write_results(tmp_path / "a.tsv", z, 10_000, **counts))) == 0.1
    assert case_share(results_at(write_results(tmp_path / "b.tsv", z, np.nan, Neff=3_600, **counts))) == 0.5


def test_the_true_model_wins(source, z, tmp_path):
    table = compare_models(
        setup_of(source, write_results(tmp_path / "a.tsv", z, SIZE)), usual_models(Model())
    )
    gaps = table.set_index("model")["delta_aic"]
    assert gaps["α = −0.25"] < 3 and gaps["Uniform (α = −1)"] > 20


def test_written_ld_scores_give_the_panels_result(source, z, tmp_path):
    bed = write(tmp_path / "open chromatin.bed", "chr1 0 2000000\nchr1 5000000 6000000")
    model = replace(
        REGRESSION, annotations=annotations_at([bed], source.reference), flank=500_000, all_variants=True
    )
    setup = setup_of(source, write_results(tmp_path / "a.tsv", z, SIZE))
    study, reference = scores_at(export_ld_scores(source, model, tmp_path / "out")[0])
    again = Setup(study, setup.results, reference)
    found = heritability_of(again, replace(model, annotations=annotations_at([], reference)))
    direct = heritability_of(setup, model)
    assert found.h2.value == pytest.approx(direct.h2.value, rel=1e-3)
    assert list(found.enrichment["variant_share"]) == pytest.approx([3 / 12, 1.5 / 12])
    assert list(found.enrichment["enrichment"]) == pytest.approx(
        list(direct.enrichment["enrichment"]), rel=1e-3
    )
    with pytest.raises(InputError, match="only LD score regression"):
        heritability_of(again, Model())


def test_regions_flanks_and_tables_land_on_the_right_variants(tmp_path):
    variants = pd.DataFrame({"chrom": [1, 1, 1, 1, 2], "pos": [10, 11, 20, 26, 15], "id": list("abcde")})
    regions = read(write(tmp_path / "x.bed", "chr1 10 20\nchr1 12 14"))
    table = read(write(tmp_path / "y.annot", "CHR BP SNP CM level\n1 20 c 0 0.5\n1 10 a 0 2\n2 15 e 0 1"))
    thin = read(write(tmp_path / "z.annot", "coding\n0\n0\n1\n0\n0"))
    found = annotate(variants, np.arange(5), [regions, table, thin], flank=5)
    assert dict(zip(found.names[1:], found.values.T[1:].tolist(), strict=True)) == {
        "x": [0, 1, 1, 0, 0],
        "x flanks": [1, 0, 0, 0, 0],
        "level": [2, 0, 0.5, 0, 1],
        "coding": [0, 0, 1, 0, 0],
        "coding flanks": [0, 0, 0, 0, 0],
    }
    with pytest.raises(InputError, match="a row for each"):
        annotate(variants[:4], np.arange(4), [thin])


def test_across_ancestries_both_groups_ld_removes_the_bias(source, dosages, tmp_path):
    rng = np.random.default_rng(5)
    theirs, turned = draw_dosages(rng, 600, COUNT), rng.random(COUNT) < 0.5
    alleles = {"A1": np.where(turned, "G", "A"), "A2": np.where(turned, "A", "G")}
    other = panel_of(
        tmp_path / "other",
        np.where(turned[:, None], 2 - theirs, theirs),
        variants_of(COUNT).assign(**alleles),
    )
    first, own = rng.standard_normal((2, COUNT))
    setups = []
    for name, panel, people, sizes in (
        ("a", source, dosages, first),
        ("b", other, theirs, 0.8 * first + 0.6 * own),
    ):
        z = draw_z(rng, block_ld(people), sizes * np.sqrt(0.4 * shares(people, -0.25)), 2 * SIZE)
        setups.append(setup_of(panel, write_results(tmp_path / f"{name}.tsv", z, 2 * SIZE)))
    model = Model(inflation="none")
    found = correlation_of(*setups, model)
    assert (
        found.across_ancestries
        and abs(found.correlation.rg.value - 0.8) < 2.5 * found.correlation.rg.se < 0.1
    )
    assert (
        correlation_of(setups[0], replace(setups[0], results=setups[1].results), model).correlation.rg.high
        < 0.7
    )


def test_ridge_is_the_normal_posterior_mean(dosages, z):
    rows, variances = unit(dosages[:60]).astype(np.float32), np.linspace(1e-5, 1e-4, 60)
    tests = Statistics(np.clip(z[:60], -1, 1), np.full(60, SIZE))
    found = shrinkage.shrink(lambda span: rows[span], [slice(0, 60)], tests, variances, "ridge", None)
    ld = 0.9 * rows @ rows.T + 0.1 * np.eye(60)
    covariance = ld * variances @ ld + ld / SIZE
    expected = (ld * variances).T @ np.linalg.solve(covariance, tests.z / np.sqrt(SIZE))
    assert found.effects == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("held", [50_000_000, 2_000_000])
def test_bayesr_beats_ridge_and_marginal_effects_on_a_sparse_trait(
    source, dosages, tmp_path, monkeypatch, held
):
    monkeypatch.setattr(shrinkage, "_HELD_ENTRIES", held)
    rng, ld = np.random.default_rng(3), block_ld(dosages)
    effects = rng.normal(0, np.sqrt(0.3 * shares(dosages, -0.25) / 0.02)) * (rng.random(COUNT) < 0.02)
    z = draw_z(rng, ld, effects, 10_000)
    setup = setup_of(source, write_results(tmp_path / "a.tsv", -z, 10_000, A1="G", A2="A"))

    def accuracy(weights):
        tagged = (ld @ weights.reshape(len(ld), -1, 1)).ravel()
        return tagged @ effects / np.sqrt(tagged @ weights)

    ridge, bayesr = (
        accuracy(weights_of(setup, Model(), prior).table["weight"].to_numpy() * dosages.std(axis=1))
        for prior in ("ridge", "bayesr")
    )
    assert bayesr > 1.1 * ridge > 1.1 * accuracy(z) > 0


@pytest.mark.parametrize("held", [50_000_000, 3_000])
def test_bayesr_is_the_same_on_any_number_of_threads(dosages, z, monkeypatch, held):
    monkeypatch.setattr(shrinkage, "_HELD_ENTRIES", held)
    rows, spans = unit(dosages[:400]).astype(np.float32), [slice(at, at + 20) for at in range(0, 400, 20)]
    given = rows.__getitem__, spans, Statistics(z[:400], np.full(400, SIZE)), np.full(400, 1e-4), "bayesr"
    found = []
    for threads in (1, 3):
        monkeypatch.setattr(shrinkage, "CORES", threads)
        found.append(shrinkage.shrink(*given, np.random.default_rng(0)).effects)
    assert found[0].all()
    np.testing.assert_array_equal(*found)


def test_extra_sample_inverts_the_formula_for_accuracy():
    def r2(size):
        return np.array([0.4 / (1 + 60_000 / (size * 0.4))])

    assert shrinkage.extra_sample(r2(130_000), r2(100_000), 0.4) == pytest.approx(0.3)


def test_results_get_the_ld_scores_of_their_group_or_cohort():
    study = open_study(DEMO)
    for label, scores in (("AFR biobank", "AFR"), ("All groups, with PCs", "All groups, given PCs")):
        assert scores_for(study, study.named(Kind.SUMSTATS, label)).item.label == scores


def test_positions_that_meet_by_chance_are_refused_but_one_dense_chromosome_is_not(tmp_path):
    rng = np.random.default_rng(0)

    def places(count):
        return np.sort(rng.choice(2_000_000, count, replace=False)) + 1

    def observed(pos, reference):
        path = tmp_path / f"{len(pos)}.tsv"
        pd.DataFrame({"CHR": 1, "BP": pos, "P": rng.random(len(pos)), "N": SIZE}).to_csv(path, index=False)
        return observe(results_at(path), keyed(reference))

    reference = pd.DataFrame({"id": "rs", "chrom": 1, "pos": places(50_000)})
    with pytest.raises(InputError, match="another genome build"):
        observed(places(60_000), reference)
    reference.loc[1_500:, "chrom"] = 2
    assert len(observed(np.union1d(reference["pos"][:1_500], places(40_000)), reference).rows) == 1_500


def test_a_prefix_may_run_straight_into_the_chromosome(tmp_path):
    for code in (1, 2, 12):
        write(tmp_path / f"eur{code}.l2.ldscore", f"CHR SNP BP L2\n{code} rs{code} 5 1.5")
    reference = scores_at(tmp_path / "eur")[1]
    assert reference.item.label == "eur" and reference.item.dataset().account.rows == 3
