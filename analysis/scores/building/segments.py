"""A score split by the local ancestry of each allele."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.arrays import slices
from analysis.errors import InputError
from analysis.local_ancestry.lookup import AncestryLookup
from analysis.local_ancestry.phase import check_phase, sample_for_phase
from analysis.readers.genotypes import Genotypes
from analysis.readers.tracts import Tracts
from analysis.readers.tracts.tracks import Tracks
from analysis.runtime.blocks import each_block
from analysis.runtime.progress import report_progress
from analysis.scores.building.matching import AlignedWeights
from analysis.scores.building.sums import weight_matrix
from analysis.structure.standardised import in_runs

_STEP = "Splitting the score by local ancestry"
_BLOCK_ALLELES = 1 << 22


@dataclass(frozen=True)
class SplitScore:
    """A row for each person with tracts, by their place in the genotypes, and a column per ancestry.

    Attributes
    ----------
    parts
        The sum, over a person's alleles of that ancestry, of weight * (allele - its frequency in that
        ancestry). Without the centring, a part would mostly measure how much of the ancestry a person has.
    shares
        The share of the score's alleles that have that ancestry. Uncalled ones have none.
    """

    parts: pd.DataFrame
    shares: pd.DataFrame


def split_score(
    genotypes: Genotypes,
    tracts: Tracts | Tracks,
    weights: AlignedWeights,
    specific: Mapping[str, AlignedWeights] | None = None,
) -> SplitScore:
    """Ancestries named in `specific` use those weights, in the same units; the rest use `weights`.

    Tracts in another phase than the genotypes are refused.

    References
    ----------
    Marnetto et al. (2020), Nature Communications 11:1628.
    """
    lookup = AncestryLookup(tracts, genotypes.samples["sample"])
    if not lookup.found.any():
        raise InputError(
            "Nobody has both genotypes and local ancestry: their IDs look like "
            f"“{genotypes.samples['sample'].iloc[0]}” and “{tracts.samples[0]}”. Write IDs the same way in "
            "both."
        )
    check_phase(*sample_for_phase(genotypes, lookup, np.flatnonzero(lookup.found)))
    rows, matrix = weight_matrix([(specific or {}).get(name, weights) for name in lookup.ancestries])
    chrom, pos = (genotypes.variants[name].to_numpy()[rows] for name in ("chrom", "pos"))
    haplotypes = np.repeat(lookup.found, 2)
    shape, size = (2, len(lookup.ancestries), haplotypes.sum()), max(1, _BLOCK_ALLELES // len(haplotypes))

    def block(run: list[slice]) -> np.ndarray:
        parts, counts = sums = np.zeros(shape)
        for done, span in enumerate(run):
            report_progress(_STEP, done / len(run))
            alleles = genotypes.haplotypes(rows[span])[:, haplotypes]
            ancestry = lookup.at(chrom[span], pos[span])[:, haplotypes]
            for code in range(len(lookup.ancestries)):
                own, weight = (ancestry == code) & (alleles >= 0), matrix[span, code]
                alt = own & (alleles == 1)
                frequency = (alt.sum(axis=1) / np.maximum(own.sum(axis=1), 1)).astype(np.float32)
                parts[code] += weight @ alt - (weight * frequency) @ own
                counts[code] += own[weight != 0].sum(axis=0)
        return sums

    runs = in_runs(slices(len(rows), size))
    parts, counts = sum(each_block(_STEP, block, runs, threads=1), np.zeros(shape))
    if not counts.any():
        raise InputError(
            "The tracts cover none of the score's variants. Check that they are on the genotypes' build."
        )

    def by_person(values: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(
            (values[:, ::2] + values[:, 1::2]).T, np.flatnonzero(lookup.found), list(lookup.ancestries)
        )

    return SplitScore(by_person(parts), by_person(counts) / np.maximum(2 * (matrix != 0).sum(axis=0), 1))
