import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import ndtri

from analysis.simulation.design import Cohort, Trait
from analysis.simulation.gwas import Associations, draw_cohort_gwas, linear_gwas
from analysis.simulation.haplotypes import Haplotypes
from analysis.simulation.traits import draw_effects
from analysis.simulation.writers.sumstats import write_sumstats


def test_linear_gwas_matches_statsmodels_and_flips_with_the_allele():
    rng = np.random.default_rng(0)
    dosages = rng.binomial(2, [[0.1], [0.3], [0.5], [0]], (4, 300)).astype(np.uint8)
    covariates = rng.normal(size=(300, 3)) + dosages[0, :, None]
    trait = 0.4 * dosages[1] + covariates[:, 0] + rng.normal(size=300)
    result, swapped = (linear_gwas(alleles, trait, covariates) for alleles in (dosages, 2 - dosages))
    assert result.tested.tolist() == [True, True, True, False]
    for row in range(3):
        fit = sm.OLS(trait, sm.add_constant(np.column_stack([dosages[row], covariates]))).fit()
        assert (result.beta[row], result.se[row]) == pytest.approx((fit.params[1], fit.bse[1]))
        assert result.degrees_of_freedom == fit.df_resid
    assert swapped.z[:3] == pytest.approx(-result.z[:3])


@pytest.mark.parametrize("prevalence", [None, 0.25])
def test_drawn_statistics_match_a_gwas_of_real_individuals(prevalence):
    rng = np.random.default_rng(1)
    causal = rng.random(400) < 0.3
    pool = np.array([causal, causal ^ (rng.random(400) < 0.1), rng.random(400) < 0.5], np.uint8)
    effects, size, replicates = np.array([0.15, 0, 0]), 100_000, 2_000
    dosages = pool[:, rng.integers(400, size=(2, size))].sum(axis=1)
    genetic = effects @ dosages
    value = genetic - genetic.mean() + rng.normal(0, np.sqrt(1 - genetic.var()), size)
    outcome, model = (value > -ndtri(prevalence), sm.Logit) if prevalence else (value, sm.OLS)
    fits = [model(outcome, sm.add_constant(row)).fit(disp=0) for row in dosages]

    cohort = Cohort("c", "EUR", "t", size, "ssf", cases=int(outcome.sum()) if prevalence else 0)
    trait = Trait("t", 0.01, 1, (0, 0, 0, 0), prevalence)
    draws = [
        draw_cohort_gwas(cohort, trait, effects, pool, [np.arange(3)], np.ones(3), rng)
        for _ in range(replicates)
    ]
    assert draws[0].se == pytest.approx([fit.bse[1] for fit in fits], rel=0.04)
    gap = np.mean([draw.beta for draw in draws], axis=0) - [fit.params[1] for fit in fits]
    assert (np.abs(gap) < 3 * draws[0].se).all()
    assert np.cov([draw.z for draw in draws], rowvar=False) == pytest.approx(np.corrcoef(pool), abs=0.1)


def test_effects_have_the_stated_alpha_enrichment_and_heritability():
    rng = np.random.default_rng(2)
    count = 40_000
    frequency = 10 ** rng.uniform(-2, -0.3, count)
    pool = (rng.random((count, 100)) < frequency[:, None]).astype(np.uint8)
    variants = pd.DataFrame({"frequency": frequency, "enriched": rng.random(count) < 0.15})
    variants = variants.assign(block=0, locus="", swept=False, typed=False)
    trait = Trait("t", 0.4, 1_500, (0, 0, 0, 0), alpha=-0.5, enrichment=4)
    effects = draw_effects(trait, variants, Haplotypes(variants, pool, {"EUR": pool}), {}, rng)
    causal = effects != 0
    slope = np.polyfit(np.log(frequency * (1 - frequency))[causal], np.log(effects[causal] ** 2), 1)[0]
    assert slope == pytest.approx(-0.5, abs=0.05)
    assert causal[variants.enriched].mean() / causal[~variants.enriched].mean() == pytest.approx(4, rel=0.2)
    assert 2 * pool.var(axis=1) @ effects**2 == pytest.approx(0.4)


def test_tiny_p_values_are_written_without_underflow(tmp_path):
    variants = pd.DataFrame({"chrom": 1, "pos": [1, 2], "id": ["a", "b"], "ref": "A", "alt": "G"})
    results = Associations(np.full(2, 0.3), np.array([1.959964, -60]), np.ones(2), np.ones(2), 100)
    path = write_sumstats(tmp_path / "gwas", "ssf", variants, results)
    assert pd.read_csv(path, sep="\t", dtype=str)["p_value"].tolist() == ["0.05", "2.475e-784"]
