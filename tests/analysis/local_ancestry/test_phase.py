import numpy as np
import pytest

from analysis.errors import InputError
from analysis.gwas.methods import scan_by_ancestry
from analysis.local_ancestry.lookup import AncestryLookup
from analysis.local_ancestry.phase import check_phase, sample_for_phase, swapped_share
from analysis.readers.source import Kind
from analysis.study.study import open_study
from components.pages.association import PAGE
from components.spec.page import Visit
from tests.analysis.gwas.cohorts import admixed, cohort_in, write_admixed, write_traits
from tests.mosaics import read


def exchanged(rng, ancestry, share):
    pairs = ancestry.reshape(len(ancestry), -1, 2)
    swap = (rng.random((len(pairs) // 10, pairs.shape[1], 1)) < share).repeat(10, axis=0)
    return np.where(swap, pairs[..., ::-1], pairs).reshape(ancestry.shape)


@pytest.mark.parametrize("ancestries", [2, 3])
@pytest.mark.parametrize("share", [0, 0.15, 0.5, 1])
def test_the_swapped_share_is_recovered_whichever_allele_is_counted(ancestries, share):
    rng = np.random.default_rng(1)
    alleles, ancestry = admixed(rng, 1_500, rng.beta(8, 2, 400), ancestries)
    ancestry = exchanged(rng, ancestry, share)
    found, se = swapped_share(alleles, ancestry)
    assert se < 0.02 and found == pytest.approx(share, abs=0.04)
    assert swapped_share(1 - alleles, ancestry)[0] == pytest.approx(found, abs=0.01)


@pytest.mark.parametrize(("people", "variants", "alike"), [(30, 40, 0), (60, 1_000, 0), (300, 500, 1)])
def test_little_evidence_is_not_taken_for_another_phase(people, variants, alike):
    for seed in range(20):
        rng = np.random.default_rng(seed)
        alleles, ancestry = admixed(rng, variants, rng.beta(8, 2, people))
        alleles = rng.permuted(alleles, axis=1) if alike else alleles
        alleles[rng.random(alleles.shape) < 0.02] = -1
        check_phase(alleles, ancestry)


def test_repaired_tracts_with_the_unrepaired_genotypes_are_refused_and_never_the_first_choice(tmp_path):
    rng = np.random.default_rng(1)
    alleles, ancestry = admixed(rng, 300, rng.beta(4, 4, 200))
    write_admixed(tmp_path, alleles, exchanged(rng, ancestry, 0.5))[1].rename(tmp_path / "a_repaired.msp.tsv")
    write_admixed(tmp_path, alleles, ancestry)
    write_traits(tmp_path, y=rng.normal(size=200))
    cohort = cohort_in(tmp_path, "y")
    repaired, called = sorted(cohort.study.of_kind(Kind.TRACTS), key=lambda item: item.label)
    with pytest.raises(InputError, match="not in the phase of the genotypes"):
        scan_by_ancestry(cohort, repaired, 0)
    assert scan_by_ancestry(cohort, called, 0).joint.people == 200
    assert PAGE.resolve(Visit(open_study(tmp_path)), {"tab": ["ancestry"]}).tracts.label == called.label


def test_the_sample_is_taken_a_block_of_variants_at_a_time(cohort, tracts_of, monkeypatch):
    genotypes, tracts = read(Kind.GENOTYPES, cohort.query), tracts_of(cohort.truth[:1_100])
    lookup, sizes = AncestryLookup(tracts, tracts.samples), []
    everything = lookup.at(np.ones(len(cohort.pos), int), cohort.pos)
    monkeypatch.setattr("analysis.readers.genotypes.dataset.block_variants", lambda _: 300)
    monkeypatch.setattr(
        lookup, "at", lambda chrom, pos, at=lookup.at: sizes.append(len(pos)) or at(chrom, pos)
    )
    alleles, ancestry = sample_for_phase(genotypes, lookup, np.array([3, 4]))
    assert max(sizes) == 300
    assert np.array_equal(alleles, cohort.alleles[:, 6:10]) and np.array_equal(ancestry, everything[:, 6:10])
