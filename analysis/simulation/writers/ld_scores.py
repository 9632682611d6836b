"""LD scores in LDSC's layout: of the population behind each cohort, and of the study's own founders."""

from pathlib import Path

import numpy as np

from analysis.arrays import Floats, Ints
from analysis.heritability.bands import correlation_bands, tagged, unbiased_squares, unit_rows, window_ends
from analysis.heritability.window import ADMIXED_CM
from analysis.simulation.haplotypes import minor_frequency
from analysis.simulation.sample import Sample
from analysis.simulation.writers.files import table_text, write_text

_MIN_MAF, _COMMON = 0.005, 0.05


def write_pool_scores(folder: Path, sample: Sample, ancestry: str) -> Path:
    """A pool is the whole population, so its r² needs no correction, and it has no LD between blocks."""
    pool, blocks = sample.haplotypes.pools[ancestry], sample.variants["block"].to_numpy()
    return _write(folder / ancestry, sample, pool, pool.mean(axis=1), blocks, None, np.inf)


def write_founder_scores(folder: Path, sample: Sample, components: Floats) -> Path:
    """Adjusted for the study's PCs."""
    founders = sample.people.founders
    dosages, vectors = sample.haplotypes.dosages[:, founders], components[founders]
    basis = np.linalg.qr(vectors - vectors.mean(axis=0))[0]
    chrom, freedom = sample.variants["chrom"].to_numpy(), len(basis) - 2 - basis.shape[1]
    return _write(folder / "study", sample, dosages, dosages.mean(axis=1) / 2, chrom, basis, freedom)


def _write(
    stem: Path,
    sample: Sample,
    alleles: Ints,
    frequency: Floats,
    units: Ints,
    basis: Floats | None,
    freedom: float,
) -> Path:
    rows = np.flatnonzero(minor_frequency(frequency) >= _MIN_MAF)
    variants, ones = sample.variants.iloc[rows], np.ones(len(rows))
    ends = window_ends(units[rows], variants["cm"].to_numpy(), ADMIXED_CM)

    def read(span: slice) -> Floats:
        part = alleles[rows[span]]
        return unit_rows(part - part.mean(axis=1, keepdims=True), basis)

    squares = unbiased_squares(correlation_bands(read, ends, "Writing LD scores"), freedom)
    scores = tagged(squares, ends, lambda span: ones[span, None], ones, ones > 0)
    table = variants[["chrom", "id", "pos"]].set_axis(["CHR", "SNP", "BP"], axis=1)
    path = stem.with_suffix(".l2.ldscore.gz")
    write_text(path, [table_text(table.assign(L2=scores[:, 0].round(2)))])
    write_text(stem.with_suffix(".l2.M"), [f"{len(rows)}\n"])
    write_text(stem.with_suffix(".l2.M_5_50"), [f"{(minor_frequency(frequency) > _COMMON).sum()}\n"])
    return path
