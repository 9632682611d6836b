"""Whether tracts are in the phase of the genotypes. If not, alleles go to the wrong ancestry."""

import numpy as np

from analysis.arrays import Floats, Ints, columns_of, evenly
from analysis.errors import InputError
from analysis.local_ancestry.lookup import AncestryLookup
from analysis.readers.genotypes import Genotypes
from analysis.runtime.progress import report_progress
from analysis.uncertainty import jackknife_error

MOST_SWAPPED = 0.05
_STANDARD_ERRORS, _BLOCKS, _LEAST_PEOPLE, _LEAST_MIXED = 3, 20, 20, 0.05
_SAMPLED_VARIANTS, _SAMPLED_PEOPLE = 4_000, 1_000


def sample_for_phase(genotypes: Genotypes, lookup: AncestryLookup, people: Ints) -> tuple[Ints, Ints]:
    """The alleles and ancestry of enough variants, and of enough of `people`, to judge the phase."""
    rows = evenly(np.arange(len(genotypes.variants)), _SAMPLED_VARIANTS)
    columns = columns_of(evenly(people, _SAMPLED_PEOPLE))
    chrom, pos = (genotypes.variants[name].to_numpy() for name in ("chrom", "pos"))
    alleles, ancestry = [], []
    for own in genotypes.blocks(rows):  # Each block has everyone, until the sample is taken from it.
        report_progress("Checking the phase of the tracts", float(own[0] / len(pos)))
        alleles.append(genotypes.haplotypes(own).take(columns, axis=1))
        ancestry.append(lookup.at(chrom[own], pos[own]).take(columns, axis=1))
    return np.concatenate(alleles), np.concatenate(ancestry)


def check_phase(alleles: Ints, ancestry: Ints) -> None:
    """Refuse tracts that clearly have the haplotypes the other way round in over 5% of places."""
    share, se = swapped_share(alleles, ancestry)
    if share - _STANDARD_ERRORS * se > MOST_SWAPPED:
        raise InputError(
            f"The tracts are not in the phase of the genotypes: in about {min(share, 1):.0%} of places, a "
            "person's two ancestries are on each other's haplotype. Give the genotypes that the tracts were "
            "called from. Repaired tracts need the repaired VCF, from `clinal paint --export vcf`."
        )


def swapped_share(alleles: Ints, ancestry: Ints) -> tuple[float, float]:
    """Of places where a person has two ancestries, the share with the two exchanged, and its SE.

    Allele counts give each ancestry's frequency whatever the phase. They predict the difference between a
    person's two alleles, and a swapped share q shrinks that difference by 1 - 2q. Each half of the people
    supplies the weights for the other, so that the frequencies' errors do not shrink it too. The SE is a
    jackknife over runs of variants. Both are NaN where there are too few admixed people, or the
    ancestries' frequencies do not clearly differ.

    Parameters
    ----------
    alleles, ancestry
        By variant, with person i in columns 2i and 2i + 1, and -1 for unknown.
    """
    alleles, ancestry = (values.reshape(len(values), -1, 2) for values in (alleles, ancestry))
    known = (alleles | ancestry).min(axis=2) >= 0
    mixed = (known & (ancestry[..., 0] != ancestry[..., 1])).sum(axis=0)
    admixed = np.flatnonzero(mixed > _LEAST_MIXED * known.sum(axis=0))
    if len(admixed) < _LEAST_PEOPLE or len(alleles) < _BLOCKS:
        return np.nan, np.nan
    count = int(ancestry.max()) + 1
    first, second = (
        _half(alleles[:, who], ancestry[:, who], known[:, who], count)
        for who in (admixed[::2], admixed[1::2])
    )
    by_variant = np.einsum("vk,tvk->tv", first[0], second[1:]) + np.einsum("vk,tvk->tv", second[0], first[1:])
    seen, expected = np.transpose([part.sum(axis=1) for part in np.array_split(by_variant, _BLOCKS, axis=1)])
    if expected.mean() <= _STANDARD_ERRORS * expected.std(ddof=1) / np.sqrt(_BLOCKS):
        return np.nan, np.nan
    left_out = (seen.sum() - seen) / (expected.sum() - expected)
    return float(1 - seen.sum() / expected.sum()) / 2, float(jackknife_error(left_out)) / 2


def _half(alleles: Ints, ancestry: Ints, known: np.ndarray, count: int) -> Floats:
    """By variant and ancestry: the frequency, and the excess of ALT over partner haplotypes, seen and due."""
    one, other = (
        np.stack([(ancestry[..., side] == code) & known for code in range(count)], axis=1, dtype=np.float32)
        for side in (0, 1)
    )
    held, contrast = one + other, one - other
    total, difference = alleles.sum(axis=2, dtype=np.float32), alleles[..., 0] - alleles[..., 1]
    frequency = np.linalg.pinv((held @ held.mT).astype(float), hermitian=True) @ (held @ total[..., None])
    seen = contrast @ difference[..., None].astype(np.float32)
    return np.array([frequency, seen, contrast @ contrast.mT @ frequency])[..., 0]
