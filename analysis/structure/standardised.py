"""Genotypes as a matrix of variants by people that is multiplied without being held in memory."""

import threading
from dataclasses import dataclass

import numpy as np

from analysis.arrays import Bools, Floats, Ints, slices
from analysis.readers.genotypes import Genotypes
from analysis.readers.genotypes.packing import Bytes, block_variants, pack
from analysis.runtime.blocks import all_blocks, each_block
from analysis.runtime.progress import report_progress
from analysis.structure.counting import counts_by_code
from analysis.structure.packed_kernels import LANES, aligned_rows, sums_by_code, sums_by_person

TWO, MISSING, ONE, NONE = range(4)
"""The two-bit codes, by the number of ALT alleles."""
ALT_COUNTS = np.array([2, 0, 1, 0])
"""Of each code, with 0 for a missing call."""

_MOST_RUNS = 96
_reading = threading.Lock()


def read_packed(genotypes: Genotypes, rows: Ints) -> Bytes:
    """Safe from any thread, and always read-only so that each kernel is compiled once."""
    with _reading:
        packed = np.ascontiguousarray(genotypes.packed(rows)).view()
    packed.flags.writeable = False
    return packed


def spans(genotypes: Genotypes, count: int) -> list[slice]:
    size = min(4096, max(512, block_variants(len(genotypes.samples))))
    return slices(count, size)


def in_runs(short: list[slice]) -> list[list[slice]]:
    """For sums over variants. Each block's is as large as the cohort, so few should cross a network."""
    size = max(1, -(-len(short) // _MOST_RUNS))
    return [short[run] for run in slices(len(short), size)]


def in_lanes(columns: Floats | Bools) -> list[Floats]:
    parts = []
    for lanes in slices(columns.shape[1], LANES):
        part = columns[:, lanes]
        parts.append(aligned_rows(len(columns)))
        parts[-1][:, : part.shape[1]] = part
    return parts


def code_sums(packed: Bytes, parts: list[Floats]) -> Floats:
    """Shaped (variants, 4 codes, lanes), for weights that are `in_lanes`."""
    return np.dstack([sums_by_code(packed, part) for part in parts])


def sums_by_genotype(genotypes: Genotypes, rows: Ints, weights: Floats | Bools, step: str | None) -> Floats:
    """Shaped (variants, 4 codes, columns): each column of `weights` summed over people with that code."""
    parts = in_lanes(weights)

    def block(span: slice) -> Floats:
        return code_sums(read_packed(genotypes, rows[span]), parts)[..., : weights.shape[1]].copy()

    return np.concatenate(all_blocks(step, block, spans(genotypes, len(rows))))


def genotype_counts(genotypes: Genotypes, rows: Ints, people: Bools) -> Floats:
    """Shaped (variants, 4 codes)."""
    wanted = pack(np.where(people, 0, 2)[None])[0]

    def block(span: slice) -> Floats:
        return counts_by_code(read_packed(genotypes, rows[span]), wanted)

    return np.concatenate(all_blocks("Counting alleles", block, spans(genotypes, len(rows))))


def alt_frequency(counts: Floats) -> Floats:
    """From counts with the codes on axis 1; 0 where nobody is called."""
    called = counts[:, TWO] + counts[:, ONE] + counts[:, NONE]
    frequency: Floats = (counts[:, TWO] + counts[:, ONE] / 2) / np.maximum(called, 1)
    return frequency


def standard_values(frequency: Floats) -> Floats:
    """For each code, (g - 2p) / sqrt(2p(1 - p)); 0 for a missing call or a variant that does not vary."""
    spread = np.sqrt(2 * frequency * (1 - frequency))[:, None]
    values: Floats = (ALT_COUNTS - 2 * frequency[:, None]) / np.where(spread > 0, spread, np.inf)
    values[:, MISSING] = 0
    return values.astype(np.float32)


@dataclass(frozen=True)
class GenotypeMatrix:
    """
    Attributes
    ----------
    values
        Shaped (variants, 4): what each code stands for.
    slopes
        Shaped (variants, lags). If given, a row is what is left after taking off these multiples of the
        rows before it, the nearest first.
    """

    genotypes: Genotypes
    rows: Ints
    values: Floats
    slopes: Floats | None = None

    def by_variant(self, weights: Floats, step: str) -> Floats:
        """The matrix times `weights` (people, columns)."""
        parts = in_lanes(weights)

        def block(span: slice) -> Floats:
            packed, values = read_packed(self.genotypes, self.rows[span]), self.values[span]
            return np.hstack([np.einsum("vc,vcl->vl", values, sums_by_code(packed, part)) for part in parts])

        blocks = all_blocks(step, block, spans(self.genotypes, len(self.rows)))
        product: Floats = np.concatenate(blocks)[:, : weights.shape[1]]
        if self.slopes is None:
            return product
        residual = product.copy()
        for lag, slope in enumerate(self.slopes.T, 1):
            residual[lag:] -= slope[lag:, None] * product[:-lag]
        return residual

    def by_person(self, weights: Floats, step: str) -> Floats:
        """The transposed matrix times `weights` (variants, columns)."""
        people, folded = len(self.genotypes.samples), weights
        if self.slopes is not None:
            folded = weights.copy()
            for lag, slope in enumerate(self.slopes.T, 1):
                folded[:-lag] -= slope[lag:, None] * weights[lag:]

        shape = people, weights.shape[1]

        def sums_in(span: slice) -> Floats:
            packed, values = read_packed(self.genotypes, self.rows[span]), self.values[span]
            parts = [sums_by_person(packed, values, part, people) for part in in_lanes(folded[span])]
            return np.hstack(parts)[:, : shape[1]]

        def block(run: list[slice]) -> Floats:
            sums = sums_in(run[0])
            for done, span in enumerate(run[1:], 1):
                report_progress(step, done / len(run))
                sums = np.add(sums, sums_in(span), dtype=float)
            return sums

        total = np.zeros(shape)
        for sums in each_block(step, block, in_runs(spans(self.genotypes, len(self.rows)))):
            total += sums
        return total
