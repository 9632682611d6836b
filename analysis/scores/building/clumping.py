"""Clumping: the strongest variant claims its neighbours in LD, then the strongest that is left, and so on."""

import numpy as np
from numba import njit

from analysis.arrays import Bools, Floats, Ints, runs_of
from analysis.errors import InputError
from analysis.readers.genotypes import Genotypes
from analysis.readers.genotypes.packing import pack, unpack_counts
from analysis.runtime.blocks import all_blocks
from analysis.structure.bit_planes import Planes, count_ones, plane_totals, planes_of
from analysis.structure.standardised import read_packed

MAX_WINDOW_KB = 10_000


def clump(
    genotypes: Genotypes,
    rows: Ints,
    strength: Floats,
    people: Bools | None = None,
    *,
    min_r2: float = 0.1,
    window_kb: float = 250,
) -> Ints:
    """For each of `rows`, the place in `rows` of its clump's lead; a lead has its own place.

    As in PLINK 1.9's `--clump`, r² is that of the maximum-likelihood haplotype frequencies, over the
    `people` called at both variants. Ties in `strength` go to the earlier variant.

    References
    ----------
    Chang et al. (2015), GigaScience 4:7. Gaunt, Rodríguez and Day (2007), BMC Bioinformatics 8:428.
    """
    if not (0 < min_r2 <= 1 and 0 < window_kb <= MAX_WINDOW_KB):
        raise InputError(
            f"Clumping needs an r² above 0 and up to 1, and a window of up to {MAX_WINDOW_KB:,} kb."
        )
    chrom, pos = (genotypes.variants[name].to_numpy(np.int64)[rows] for name in ("chrom", "pos"))
    order, everyone = np.lexsort((rows, pos, chrom)), len(genotypes.samples)
    wanted = np.arange(everyone) if people is None else np.flatnonzero(people)

    def planes(block: Ints) -> Planes:
        packed = read_packed(genotypes, block)
        if len(wanted) < everyone:
            packed = pack(unpack_counts(packed, everyone)[:, wanted])
        return planes_of(packed, np.ones(len(wanted), bool))

    def one_chromosome(own: Ints) -> Ints:
        bits = np.concatenate([planes(block) for block in genotypes.blocks(rows[own])])
        turns, place, reach = np.argsort(-strength[own], kind="stable"), pos[own], 1000 * window_kb
        first, last = place.searchsorted(place - reach, "right"), place.searchsorted(place + reach)
        return own[_claim(bits, plane_totals(bits), len(wanted), turns, first, last, min_r2)]

    leads = np.empty(len(rows), np.int64)
    if len(rows):
        chromosomes = runs_of(chrom, order)
        leads[order] = np.concatenate(all_blocks("Clumping", one_chromosome, chromosomes))
    return leads


@njit(cache=True, nogil=True)
def _claim(
    planes: Planes, totals: Floats, people: int, turns: Ints, first: Ints, last: Ints, min_r2: float
) -> Ints:
    leads = np.full(len(planes), -1)
    for i in turns:
        if leads[i] < 0:
            leads[i] = i
            for j in range(first[i], last[i]):
                if leads[j] < 0 and _r2(planes, totals, people, i, j) >= min_r2:
                    leads[j] = i
    return leads


@njit(cache=True, nogil=True, inline="always")
def _r2(planes: Planes, totals: Floats, people: int, i: int, j: int) -> float:
    both = opposite = 0
    for word in range(planes.shape[2]):
        homozygous = planes[i, 0, word] & planes[j, 0, word]
        both += count_ones(homozygous)
        opposite += count_ones(homozygous & (planes[i, 1, word] ^ planes[j, 1, word]))
    called, homozygous_i, none_i, homozygous_j, none_j = (
        people,
        int(totals[i, 0]),
        int(totals[i, 1]),
        int(totals[j, 0]),
        int(totals[j, 1]),
    )
    if totals[i, 2] < people or totals[j, 2] < people:
        called = homozygous_i = none_i = homozygous_j = none_j = 0
        for word in range(planes.shape[2]):
            known = planes[i, 2, word] & planes[j, 2, word]
            called += count_ones(known)
            homozygous_i += count_ones(planes[i, 0, word] & known)
            none_i += count_ones(planes[i, 1, word] & known)
            homozygous_j += count_ones(planes[j, 0, word] & known)
            none_j += count_ones(planes[j, 1, word] & known)
    alt_i, alt_j = called + homozygous_i - 2 * none_i, called + homozygous_j - 2 * none_j
    if min(alt_i, alt_j) == 0 or max(alt_i, alt_j) == 2 * called:
        return 0.0
    unphased = called - homozygous_i - homozygous_j + both
    alt_alt = (both - 2 * opposite + alt_i + alt_j - called - unphased) / 2
    p, q = alt_i / (2 * called), alt_j / (2 * called)
    excess = _haplotype_frequency(p, q, alt_alt / (2 * called), unphased / (2 * called)) - p * q
    return float(excess**2 / (p * (1 - p) * q * (1 - q)))


@njit(cache=True, nogil=True)
def _haplotype_frequency(p: float, q: float, known: float, unphased: float) -> float:
    """Of ALT with ALT: the likeliest root of Hill's cubic, from `known` to `known + unphased`."""
    if unphased == 0:
        return known
    b = (1 - 2 * p - 2 * q - 2 * known - unphased) / 2
    c = (p * q - known * (1 - 2 * p - 2 * q) - unphased * (1 - p - q)) / 2
    spread, skew = (b * b - 3 * c) / 9, (2 * b**3 - 9 * b * c - 13.5 * known * p * q) / 54
    if skew**2 >= spread**3 or spread <= 0:
        root = -np.copysign(np.cbrt(abs(skew) + np.sqrt(max(skew**2 - spread**3, 0))), skew)
        return float(min(max(root + (spread / root if root else 0) - b / 3, known), known + unphased))
    angle, best, likeliest = np.arccos(skew / spread**1.5), known, -np.inf
    for turn in range(3):
        root = -2 * np.sqrt(spread) * np.cos((angle + 2 * np.pi * turn) / 3) - b / 3
        f = min(max(root, known), known + unphased)
        likelihood = unphased * np.log(max(f * (1 - p - q + f) + (p - f) * (q - f), 1e-300))
        for seen, frequency in (
            (known, f),
            (p - known - unphased, p - f),
            (q - known - unphased, q - f),
            (1 - p - q + known, 1 - p - q + f),
        ):
            likelihood += seen * np.log(max(frequency, 1e-300))
        if likelihood > likeliest:
            best, likeliest = f, likelihood
    return best
