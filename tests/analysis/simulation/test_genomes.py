import numpy as np
import pytest

from analysis.simulation.design import ANCESTRIES

pytest.importorskip("msprime")

from analysis.simulation.demography import out_of_africa
from analysis.simulation.principal_components import principal_components


def local_ancestry(sample):
    by_chrom = sample.variants.groupby("chrom")["pos"]
    return np.vstack([np.array([m.at(pos) for m in sample.descents[c].tracts]).T for c, pos in by_chrom])


def test_demography_has_the_published_epochs_and_sizes():
    history = out_of_africa().debug()
    assert history.epoch_start_time.tolist() == [0, 310, 1586, 4103, 12310]
    today, at_split, ancient = history.population_size_trajectory([0, 1585.999, 20_000])
    assert today[:4] == pytest.approx([23_721, 31_774, 62_955, 239_120], rel=1e-3)
    assert at_split[1:3] == pytest.approx([2_512, 1_019], rel=1e-3)
    assert ancient[0] == 11_293


@pytest.mark.parametrize(("first", "second"), [("AFR", "EUR"), ("EUR", "EAS1")])
def test_admixed_genotypes_agree_with_their_tracts(tiny_sample, first, second):
    haplotypes, ancestry = tiny_sample.haplotypes, local_ancestry(tiny_sample)
    admixed = np.repeat([group.admixed for group in tiny_sample.people.groups], 2)
    base, other = (haplotypes.pools[name].mean(axis=1)[:, None] for name in (first, second))
    # 0 where alleles have the first ancestry's frequencies, and 1 where they have the second's.
    towards, full = (haplotypes.study - base) * (other - base), (other - base) ** 2
    for expected, name in enumerate((first, second)):
        painted = admixed & (ancestry == ANCESTRIES.index(name))
        assert (towards * painted).sum() / (full * painted).sum() == pytest.approx(expected, abs=0.15)


def test_children_carry_their_parents_alleles_and_ancestry(tiny_sample):
    people, alleles, ancestry = tiny_sample.people, tiny_sample.haplotypes.study, local_ancestry(tiny_sample)
    children = np.flatnonzero(~people.founders)
    assert len(children) == 24
    state = 2 * ancestry + alleles
    for child in children:
        assert people.male[people.parents[child]].tolist() == [True, False]
        for side, parent in enumerate(people.parents[child]):
            assert (state[:, [2 * child + side]] == state[:, [2 * parent, 2 * parent + 1]]).any(axis=1).all()


def test_components_are_the_founders_singular_vectors(tiny_sample):
    founders, haplotypes = tiny_sample.people.founders, tiny_sample.haplotypes
    result = principal_components(tiny_sample.variants, haplotypes, founders, 4, np.random.default_rng(0))
    dosages = haplotypes.dosages[result.used][:, founders]
    frequency = dosages.mean(axis=1, keepdims=True) / 2
    _, singular, vectors = np.linalg.svd((dosages - 2 * frequency) / np.sqrt(2 * frequency * (1 - frequency)))
    assert result.values == pytest.approx(singular[:4] ** 2 / len(dosages))
    assert np.abs(vectors[:4] @ result.vectors[founders]) == pytest.approx(np.eye(4), abs=1e-8)
