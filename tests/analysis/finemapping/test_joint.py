import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from analysis.errors import InputError
from analysis.finemapping.credible_sets import credible_set
from analysis.finemapping.joint import fine_map_jointly
from analysis.finemapping.locus import fine_map
from analysis.finemapping.prior import choose_prior

PRIOR = choose_prior(40)
OTHER_LD = 0.8 ** np.abs(np.subtract.outer(np.arange(40), np.arange(40)))


def draw_other(causal, mu, seed, shape=()):
    return np.random.default_rng(seed).multivariate_normal(mu * OTHER_LD[causal], OTHER_LD, shape)


def plain_posterior(*cohorts):
    ratio = np.prod([norm.pdf(z, scale=np.sqrt(101)) / norm.pdf(z) for z in cohorts], axis=0)
    return ratio / ratio.sum(axis=-1, keepdims=True)


def test_joint_coverage_agrees_with_a_plain_twin(ld, draw_z):
    z = [draw_z(5, 5, seed=3), draw_other(5, 2.5, seed=1)]
    posterior, covered = plain_posterior(*z), []
    mu = [posterior @ np.abs(own) for own in z]
    for causal, count in enumerate(np.round(30_000 * posterior).astype(int)):
        rows = plain_posterior(
            draw_z(causal, mu[0], causal, (count,)), draw_other(causal, mu[1], 99 + causal, count)
        )
        for order, own in zip(np.argsort(-rows), rows, strict=True):
            covered.append(causal in order[: np.argmax(own[order].cumsum() > 0.8) + 1])

    joint = fine_map_jointly(z, [PRIOR, PRIOR], [ld, OTHER_LD])
    np.testing.assert_allclose(joint.posterior, posterior, atol=1e-12)
    assert joint.mu_hats == pytest.approx(mu)
    assert credible_set(joint, 0.8).corrected_coverage == pytest.approx(np.mean(covered), abs=0.008)


def test_a_second_ancestry_separates_variants_in_perfect_ld(ld, draw_z):
    z = [draw_z(6, 20, seed=0), draw_other(6, -9, seed=0)]
    assert sorted(credible_set(fine_map(z[0], PRIOR, ld)).members) == [5, 6, 7]
    joint = fine_map_jointly(z, [PRIOR, PRIOR], [ld, OTHER_LD])
    assert credible_set(joint).members.tolist() == [6] and joint.log_bayes_factor > 2
    apart = fine_map_jointly(
        [z[0], draw_other(30, 9, seed=0)], [PRIOR, PRIOR], [ld, OTHER_LD], replicates=100
    )
    assert apart.log_bayes_factor < -10


def test_coverage_with_variants_that_one_cohort_lacks_agrees_with_a_plain_twin(ld, draw_z):
    kept = np.setdiff1d(np.arange(40), [4, 5, 6, 7])

    def posteriors(first, second):
        ratio, other = (norm.pdf(z, scale=np.sqrt(101)) / norm.pdf(z) for z in (first, second))
        ratio[..., kept] *= other[..., kept]
        return ratio / ratio.sum(axis=-1, keepdims=True)

    z = [draw_z(5, 5, seed=3), draw_other(3, 2, seed=1)]
    posterior, covered = posteriors(*z), []
    mu = posterior @ np.abs(z[0]), np.average(np.abs(z[1][kept]), weights=posterior[kept])
    for causal, count in enumerate(np.round(30_000 * posterior).astype(int)):
        other = draw_other(causal, mu[1] * (causal in kept), 99 + causal, count)
        rows = posteriors(draw_z(causal, mu[0], causal, (count,)), other)
        covered.extend((rows * (rows > rows[:, [causal]] * 1.000001)).sum(axis=1) <= 0.8)

    matrices = [ld, OTHER_LD[np.ix_(kept, kept)]]
    joint = fine_map_jointly([z[0], z[1][kept]], [PRIOR, choose_prior(36)], matrices, [np.arange(40), kept])
    np.testing.assert_allclose(joint.posterior, posterior, atol=1e-12)
    found = credible_set(joint, 0.8)
    assert found.corrected_coverage == pytest.approx(np.mean(covered), abs=0.008)
    assert found.purity > 0.5 and found.corrected_low < found.corrected_coverage


@given(seed=st.integers(0, 10_000))
def test_each_cohort_can_code_its_alleles_as_it_likes(ld, draw_z, seed):
    z, signs = (
        [draw_z(seed % 40, 5, seed), draw_other(seed % 40, 4, seed)],
        np.random.default_rng(seed).choice([-1, 1], 40),
    )
    first = fine_map_jointly(z, [PRIOR] * 2, [ld, OTHER_LD], replicates=200)
    second = fine_map_jointly(
        [z[0], z[1] * signs], [PRIOR] * 2, [ld, OTHER_LD * np.outer(signs, signs)], replicates=200
    )
    assert credible_set(first).corrected_coverage == pytest.approx(credible_set(second).corrected_coverage)


def test_cohorts_of_different_variants_are_refused(ld):
    with pytest.raises(InputError, match="same variants"):
        fine_map_jointly([np.ones(40), np.ones(39)], [PRIOR] * 2, [ld] * 2)
