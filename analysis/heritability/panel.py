"""A reference panel: the people and variants of a genotype file from which LD is measured."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from analysis.arrays import Bools, Floats, Ints, slices, spread_out
from analysis.errors import InputError
from analysis.genome import LAST_AUTOSOME
from analysis.heritability.bands import (
    Band,
    Rows,
    chromosome_spans,
    correlation_bands,
    shifted,
    tagged_in_blocks,
    thinned,
    unbiased_squares,
    unit_rows,
    widest_window,
    window_ends,
)
from analysis.heritability.references import FEWEST_PEOPLE
from analysis.heritability.window import ADMIXED_CM, USUAL_CM, Window, centimorgans
from analysis.readers.genetic_maps import GeneticMap
from analysis.readers.genotypes import Genotypes
from analysis.runtime.blocks import all_blocks
from analysis.structure.packed_kernels import decode, decode_some
from analysis.structure.standardised import (
    ALT_COUNTS,
    MISSING,
    genotype_counts,
    read_packed,
    standard_values,
)

MOST_PEOPLE, _NOISY_BELOW = 5_000, 200
MOST_IN_WINDOW = 100_000
USUAL_PCS = 10
THIN_R2, THIN_BP = 0.98, 100_000
_FEWEST_COPIES, _LEAST_CALLED = 5, 0.5
_PROBES, _FAR_BP, _STRUCTURED_R2 = 600, 5e6, 1e-4
_MOST_FOR_PCS, _COUNTED_AT_ONCE = 100_000, 500_000


@dataclass(frozen=True)
class Panel:
    """Arrays other than `people` and `basis` have an entry per variant, in genome order.

    Attributes
    ----------
    rows, people
        Which variants and people of the genotypes.
    cm
        None if the window is in kb.
    copies, calls
        How many ALT alleles the people have, and how many of them are called.
    basis
        The PCs that genotypes are adjusted for, as orthonormal columns.
    """

    rows: Ints
    people: Bools
    chrom: Ints
    pos: Ints
    cm: Floats | None
    copies: Ints
    calls: Ints
    window: Window
    basis: Floats | None
    notes: tuple[str, ...]

    @property
    def size(self) -> int:
        return int(self.people.sum())

    @property
    def pcs(self) -> int:
        return 0 if self.basis is None else self.basis.shape[1]

    @property
    def frequency(self) -> Floats:
        return self.copies / (2 * self.calls)

    @property
    def called(self) -> Floats:
        return 1 - (self.size - self.calls) / self.size

    @property
    def heterozygosity(self) -> Floats:
        frequency = self.frequency
        return 2 * frequency * (1 - frequency)

    @property
    def maf(self) -> Floats:
        frequency = self.frequency
        return np.minimum(frequency, 1 - frequency, out=frequency)

    @property
    def common(self) -> Bools:
        """With a MAF of 5% or more, whichever way it was rounded."""
        return self.maf > 0.05 - 1e-9

    @property
    def ends(self) -> Ints:
        return window_ends(self.chrom, self.pos / 1000 if self.cm is None else self.cm, self.window.width)

    @property
    def description(self) -> str:
        adjusted = f", adjusted for {self.pcs} PCs" * bool(self.pcs)
        return f"{self.size:,} people, {len(self.rows):,} variants, windows of {self.window}{adjusted}"

    def at(self, variants: Ints | slice) -> "Panel":
        arrays = {name: getattr(self, name) for name in ("rows", "chrom", "pos", "cm", "copies", "calls")}
        return replace(self, **{name: own[variants] for name, own in arrays.items() if own is not None})

    def reader(self, genotypes: Genotypes) -> Rows:
        """Rows whose dot products are correlations, with missing calls at the mean."""
        people, everyone = np.flatnonzero(self.people), self.people.all()

        def read(span: slice) -> Floats:
            calls = read_packed(genotypes, self.rows[span]), standard_values(self.at(span).frequency)
            rows = decode(*calls, len(people)) if everyone else decode_some(*calls, people)
            return unit_rows(rows, self.basis)

        return read


def open_panel(
    genotypes: Genotypes,
    people: Bools | None = None,
    *,
    window: Window | None = None,
    genetic_map: GeneticMap | None = None,
    pcs: int | None = None,
) -> Panel:
    """Autosomal variants with five or more copies of each allele, called in at least half of `people`.

    Parameters
    ----------
    window
        By default 1 cM, or 20 cM with PCs; without centimorgans, 1,000 kb for each.
    pcs
        PCs to project out of the genotypes, as a GWAS of admixed people does. By default ten if distant
        variants are correlated, and otherwise none.

    References
    ----------
    Luo et al. (2021), Human Molecular Genetics 30:1521.
    """
    people, notes = _limited(np.ones(len(genotypes.samples), bool) if people is None else people)
    chrom, pos = (genotypes.variants[name].to_numpy() for name in ("chrom", "pos"))
    rows = np.lexsort((pos, chrom)).astype(np.int32)
    rows = rows[((chrom >= 1) & (chrom <= LAST_AUTOSOME) & (pos > 0))[rows]]
    if not len(rows):
        raise InputError("The panel has no variant with a position on an autosome.")
    copies, calls = _copies_and_calls(genotypes, rows, people)
    common = np.minimum(copies, 2 * calls - copies) >= _FEWEST_COPIES
    kept = common & (calls >= _LEAST_CALLED * people.sum())
    left_out = {
        "not on an autosome": len(chrom) - len(rows),
        f"under {_FEWEST_COPIES} copies of an allele": (~common).sum(),
        "mostly missing": (common & ~kept).sum(),
    }
    if reasons := "; ".join(f"{reason}: {count:,}" for reason, count in left_out.items() if count):
        notes.append(f"Panel variants left out ({reasons}).")
    if not kept.any():
        raise InputError(f"No variant of the panel can be used ({reasons}).")
    rows = rows[kept]
    sites = (rows, people, chrom[rows], pos[rows], None, copies[kept], calls[kept])
    panel = Panel(*sites, Window(1000, "kb"), None, ())
    if pcs is None and is_structured(genotypes, panel):
        pcs = min(USUAL_PCS, panel.size // 20)
        notes.append(
            f"Distant variants are correlated in this panel, as with admixture or mixed groups, so LD is "
            f"adjusted for {pcs} PCs. That suits a GWAS that was adjusted for PCs too."
        )
    places = genotypes.variants.filter(["chrom", "pos", "cm"])
    cm = None if window and window.unit == "kb" else centimorgans(places.iloc[rows], genetic_map)
    if window is None:
        width = ADMIXED_CM if pcs else USUAL_CM
        window = Window(1000 * width, "kb") if cm is None else Window(width, "cM")
    if cm is None and window.unit == "cM":
        raise InputError("The panel has no centimorgans. Add a genetic map, or give the window in kb.")
    panel = replace(panel, cm=cm, window=window, notes=tuple(notes))
    if (widest := widest_window(panel.ends)) > MOST_IN_WINDOW:
        raise InputError(
            f"A window of {window} holds up to {widest:,} variants, and the limit is {MOST_IN_WINDOW:,}. "
            "Narrow the window, or leave out rare variants."
        )
    return replace(panel, basis=_components(genotypes, panel, pcs)) if pcs else panel


def _copies_and_calls(genotypes: Genotypes, rows: Ints, people: Bools) -> Ints:
    """Shaped (2, variants). With `MOST_PEOPLE`, 16 bits hold both."""
    totals = np.empty((2, len(rows)), np.int16)
    for span in slices(len(rows), _COUNTED_AT_ONCE):
        counts = genotype_counts(genotypes, rows[span], people)
        totals[:, span] = counts @ ALT_COUNTS, people.sum() - counts[:, MISSING]
    return totals


def _limited(people: Bools) -> tuple[Bools, list[str]]:
    places = np.flatnonzero(people)
    if len(places) < FEWEST_PEOPLE:
        raise InputError(f"LD needs a panel of {FEWEST_PEOPLE} people or more, but has {len(places)}.")
    if len(places) <= MOST_PEOPLE:
        noisy = f"LD from only {len(places)} people is noisy, which raises the intercept and lowers h²."
        return people, [noisy] * (len(places) < _NOISY_BELOW)
    fewer = np.isin(np.arange(len(people)), spread_out(places, MOST_PEOPLE))
    return fewer, [f"LD is measured in {MOST_PEOPLE:,} of the {len(places):,} people, evenly spread."]


def is_structured(genotypes: Genotypes, panel: Panel) -> bool:
    """Whether r² between variants over 5 Mb apart exceeds chance by 0.0001, and by four standard errors."""
    probes = panel.at(spread_out(np.flatnonzero(panel.common), _PROBES))
    place = probes.chrom * 1e9 + probes.pos
    far = place[:, None] - place > _FAR_BP
    if far.sum() < _PROBES:
        return False
    rows = probes.reader(genotypes)(slice(None))
    excess = (rows @ rows.T)[far] ** 2 - 1 / (panel.size - 1)
    return bool(excess.mean() > max(_STRUCTURED_R2, 4 * excess.std() / np.sqrt(len(excess))))


def _components(genotypes: Genotypes, panel: Panel, pcs: int) -> Floats:
    """Of pruned variants, so that no PC is a region's own LD."""
    from analysis.structure.pca import principal_components
    from analysis.structure.pruning import prune_by_r2

    if pcs > panel.size // 5:
        raise InputError(f"{pcs} PCs are too many for {panel.size:,} people. Use at most {panel.size // 5}.")
    common = spread_out(panel.rows[panel.common], _MOST_FOR_PCS)
    pruned = prune_by_r2(genotypes, common, panel.people, window=200, step=20)
    vectors = principal_components(genotypes, pcs, rows=pruned, people=panel.people).vectors[panel.people]
    return np.linalg.qr(vectors - vectors.mean(axis=0))[0].astype(np.float32)


def ld_scores(
    genotypes: Genotypes, panel: Panel, weights: Rows, wanted: Bools | None = None, key: object = None
) -> Iterator[Floats]:
    """In blocks, each `wanted` variant's sum over its window of r² times each column of `weights`.

    r² is corrected for the panel's size and PCs. Missing calls, if they are at random, shrink it by the
    two variants' call rates, and that is undone. `key` is as for `tagged_in_blocks`.

    References
    ----------
    Bulik-Sullivan et al. (2015), Nature Genetics 47:291.
    """
    read, freedom, step = panel.reader(genotypes), panel.size - 2 - panel.pcs, "Measuring LD"

    def squares(first: int, ends: Ints) -> Iterator[Band]:
        return unbiased_squares(correlation_bands(shifted(read, first), ends, step), freedom)

    wanted = np.ones(len(panel.rows), bool) if wanted is None else wanted
    return tagged_in_blocks(
        step, squares, panel.ends, weights, lambda span: 1 / panel.at(span).called, wanted, key
    )


def cross_scores(
    sides: tuple[tuple[Genotypes, Panel], ...], signs: Floats, weights: Rows, wanted: Bools
) -> Iterator[Floats]:
    """As `ld_scores`, with the product of two groups' r in place of r².

    The panels hold the same variants in the same order, and different people, so that the product is
    unbiased. `signs` is -1 where they count different alleles.
    """
    readers, step = [panel.reader(genotypes) for genotypes, panel in sides], "Comparing LD"

    def products(first: int, ends: Ints) -> Iterator[Band]:
        bands = (correlation_bands(shifted(read, first), ends, step) for read in readers)
        return ((start, own * other) for (start, own), (_, other) in zip(*bands, strict=True))

    scale = signs / np.sqrt(sides[0][1].called * sides[1][1].called)
    return tagged_in_blocks(step, products, sides[0][1].ends, weights, lambda span: scale[span], wanted)


def thin_variants(genotypes: Genotypes, panel: Panel) -> Bools:
    """LDAK-thin's variants: no two within 100 kb have r² above 0.98 (Speed et al. 2020)."""
    step = "Thinning variants"

    def thin(variants: slice) -> Bools:
        own = panel.at(variants)
        ends = window_ends(own.chrom, own.pos.astype(float), THIN_BP)
        return thinned(correlation_bands(own.reader(genotypes), ends, step), ends, THIN_R2)

    return np.concatenate(all_blocks(step, thin, chromosome_spans(panel.chrom), threads=1))
