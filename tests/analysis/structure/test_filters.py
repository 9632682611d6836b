import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.errors import InputError
from analysis.structure import pruning
from analysis.structure.hardy_weinberg import hardy_weinberg_neglog10p
from analysis.structure.options import Options
from analysis.structure.procedure import ROLES, fit_structure
from analysis.structure.relatives import related_pairs
from tests.planted import populations, sites, with_missing


def linked(rng, variants=120, people=150, missing=0.0):
    counts = populations(rng, [people], variants)[0]
    for row in range(1, variants):
        source = counts[rng.integers(max(0, row - 25), row)]
        counts[row] = np.where(rng.random(people) < rng.random(), source, counts[row])
    return with_missing(rng, counts, missing)


def child_of(rng, first, second):
    return rng.binomial(1, first / 2) + rng.binomial(1, second / 2)


@given(st.integers(2, 40), st.integers(1, 40), st.sampled_from([0, 0.1]))
def test_pruning_leaves_no_linked_pair_and_drops_only_linked_variants(genotypes, window, step, missing):
    step, rng = min(step, window), np.random.default_rng(window)
    counts, people = linked(rng, missing=missing), rng.random(150) < 0.8
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pruning, "_CHUNK_GENOTYPES", 1)
        kept = pruning.prune_by_r2(genotypes(counts, sites(120, 1)), None, people, window=window, step=step)
    together = np.zeros((120, 120), bool)
    for start in range(0, 120, step):
        together[start : start + window, start : start + window] = True
    r2 = pd.DataFrame(np.where(counts < 0, np.nan, counts).T[people]).corr().to_numpy() ** 2
    clash = (r2 > 0.2) & together & ~np.eye(120, dtype=bool)
    assert not clash[np.ix_(kept, kept)].any()
    assert np.delete(clash, kept, axis=0).any(axis=1).all()


def test_vif_pruning_sees_what_pairs_cannot(genotypes, rng):
    counts = linked(rng, 50, 400)
    kept = pruning.prune_by_vif(genotypes(counts, sites(50, 1)))
    assert np.linalg.inv(np.corrcoef(counts)).diagonal().max() > 2
    assert len(kept) > 25 and np.linalg.inv(np.corrcoef(counts[kept])).diagonal().max() <= 2


def test_hardy_weinberg_allows_for_groups_and_still_finds_faults(genotypes, rng):
    counts, group = populations(rng, [400, 400], 2000, 0.25)
    counts[0] = 2 * rng.binomial(1, 0.4, 800)
    counts[1] = rng.random(800) < 0.95
    given = genotypes(with_missing(rng, counts, 0.02)), np.arange(2000), np.ones(800, bool)
    pooled, within = hardy_weinberg_neglog10p(*given), hardy_weinberg_neglog10p(*given, np.eye(2)[group])
    assert (pooled > 6).sum() > 100
    assert np.flatnonzero(within > 6).tolist() == [0, 1]
    assert 0.025 < (within > -np.log10(0.05)).mean() < 0.065


def test_kinship_is_the_king_robust_estimate(genotypes, rng):
    counts = populations(rng, [20, 20], 5000, 0.15)[0]
    counts[:, 2], counts[:, 30] = child_of(rng, counts[:, 0], counts[:, 1]), counts[:, 25]
    counts = with_missing(rng, counts, 0.05)
    pairs = related_pairs(genotypes(counts), np.arange(5000), np.ones(40, bool), 0.0884)
    assert pairs[["first", "second"]].to_numpy().tolist() == [[0, 2], [1, 2], [25, 30]]
    a, b = counts[(counts[:, [0, 2]] >= 0).all(axis=1)][:, [0, 2]].T.astype(float)
    expected = 0.5 - ((a - b) ** 2).sum() / (4 * min((a == 1).sum(), (b == 1).sum()))
    assert pairs["kinship"][[0, 2]].tolist() == pytest.approx([expected, 0.5])


def test_the_first_look_dismisses_no_pair_near_the_limit(genotypes, rng):
    counts = populations(rng, [120], 9000)[0]
    counts[:, 60:] = np.where(rng.random((9000, 60)) < 0.2, counts[:, :60], counts[:, 60:])
    heterozygous, wide = (counts == 1).sum(axis=0), counts.astype(float)
    products = wide.T @ wide
    distances = products.diagonal() + products.diagonal()[:, None] - 2 * products
    kinship = np.tril(0.5 - distances / (4 * np.minimum.outer(heterozygous, heterozygous)), -1)
    pairs = related_pairs(genotypes(counts), np.arange(9000), np.ones(120, bool), 0.0884)
    assert 10 < len(pairs) < 60
    assert pairs[["second", "first"]].to_numpy().tolist() == np.argwhere(kinship > 0.0884).tolist()


def test_each_step_removes_what_was_planted_and_everyone_keeps_a_place(genotypes, rng):
    counts, group = populations(rng, [150, 150, 1], 4000, 0.05)
    variants = sites(4000)
    counts[:, -1] = 2 * rng.binomial(1, 0.5, 4000)
    counts[:, 2] = child_of(rng, counts[:, 0], counts[:, 1])
    counts[:, 5] = with_missing(rng, counts[:, 5], 0.5)
    counts[:4] = with_missing(rng, counts[:4], 0.4)
    counts[4:7], counts[11], counts[20] = 0, counts[10], 2 * rng.binomial(1, 0.5, 301)
    variants.loc[3990:, "chrom"] = 23
    fit = fit_structure(genotypes(counts, variants), Options(4), build="GRCh37")
    assert {person: ROLES[role] for person, role in enumerate(fit.roles) if role} == {
        2: "relative",
        5: "many missing calls",
        300: "outlier",
    }
    removed = fit.steps.set_index(fit.steps["step"].str[:5])["variants_removed"]
    assert removed[["Not o", "Varia", "LD: r", "Hardy"]].tolist() == [10, 4, 1, 1]
    in_mhc = variants.query("chrom == 6 and 25.4e6 < pos < 33.3e6").index
    assert len(in_mhc) and not np.isin([4, 5, 6, 20, *in_mhc], fit.pca.rows).any()
    assert fit.steps["variants_removed"].sum() == 4000 - len(fit.pca.rows)
    own = fit.coordinates[group == 0, 0]
    assert np.abs(own[[2, 5]] - own.mean()).max() < 4 * own.std()
    assert fit.test.useful == 1 and "Outliers left out of the fit: 1." in fit.notes[0]


def test_a_small_population_keeps_its_axis(genotypes, rng):
    counts, group = populations(rng, [200, 200, 6], 2000, 0.15)
    fit = fit_structure(genotypes(counts), Options(4))
    distance = np.abs(fit.coordinates[:, 1]) * np.sqrt(len(group))
    assert fit.test.useful == 2 and not fit.roles.any()
    assert distance[group == 2].min() > 6 > 1 > distance[group != 2].max()


def test_a_step_that_leaves_too_little_is_named(genotypes, rng):
    with pytest.raises(InputError, match="Minor allele frequency under 50%"):
        fit_structure(genotypes(populations(rng, [50], 100)[0]), Options(min_maf=0.5))
    with pytest.raises(InputError, match="No variant is on an autosome"):
        fit_structure(genotypes(populations(rng, [50], 100)[0], sites(100).assign(chrom=23)))
    with pytest.raises(InputError, match="between 1 and 100"):
        Options(0)
