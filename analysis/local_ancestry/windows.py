"""One chromosome made ready for painting: markers in short windows, and haplotypes at a byte per block."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from analysis.arrays import Floats, Ints, columns_of, slices
from analysis.errors import InputError
from analysis.genome import chromosome_name
from analysis.local_ancestry.markers import Markers
from analysis.readers.genetic_maps import GeneticMap
from analysis.readers.genotypes import Genotypes
from analysis.readers.source import Tally
from analysis.readers.tracts.boundaries import MAX_BRIDGED_BP, around_markers
from analysis.runtime.progress import report_progress

WINDOW_CM, RAREST, MOST_MISSING = 0.05, 0.005, 0.1
_BLOCK, _BLOCKS_AT_ONCE = 8, 256
_BYTES_AT_ONCE, _ALLELES_AT_ONCE = 1 << 22, 1 << 22


@dataclass(frozen=True)
class Windows:
    """Where ancestry can change. Positions are inclusive, and `cm` is the mean of a window's markers."""

    chrom: int
    start: Ints
    end: Ints
    start_cm: Floats
    end_cm: Floats
    cm: Floats
    of_block: Ints
    block_cm: Floats

    @property
    def gaps(self) -> Floats:
        """Centimorgans from the window before; infinite for the first."""
        return np.diff(self.cm, prepend=-np.inf)


@dataclass(frozen=True)
class Haplotypes:
    """Bytes shaped (blocks, haplotypes). A clear bit in `known` is a missing allele."""

    alleles: Ints
    known: Ints

    @property
    def present(self) -> np.ndarray:
        """False for a haplotype that is mostly missing, as a male's second X is."""
        return np.asarray((self.known == 255).mean(axis=0) > 0.1)


@dataclass(frozen=True)
class Panel:
    """One ancestry's haplotypes. `person` gives each one's row among the reference's samples."""

    alleles: Ints
    person: Ints


def load_chromosome(
    query: Genotypes,
    people: Ints,
    reference: Genotypes,
    members: Sequence[Ints],
    markers: Markers,
    genetic_map: GeneticMap,
) -> tuple[Windows, Iterator[tuple[Ints, Ints]], list[Panel]]:
    """Markers that are rare in the panel, or often missing from it, say little and are not compared.

    The haplotypes of the query's `people` come as ALT bits and missing bits, a few blocks at a time.
    """
    columns = columns_of(np.concatenate(members))
    useful, present = _useful(reference, markers.reference_rows, columns)
    if not useful.any():
        name = chromosome_name(markers.chrom)
        raise InputError(f"No shared variant on chromosome {name} varies in the panel. Check the reference.")
    windows, starts = _windows(markers, markers.pos[useful], genetic_map)
    own_rows, their_rows, flipped = (
        v[useful] for v in (markers.query_rows, markers.reference_rows, markers.flipped)
    )

    own_columns = columns_of(people)

    def own_alleles(rows: slice) -> Ints:
        alleles = query.haplotypes(own_rows[rows])
        return alleles if len(people) == len(query.samples) else alleles.take(own_columns, axis=1)

    def their_alleles(rows: slice) -> Ints:
        alleles = reference.haplotypes(their_rows[rows]).take(columns, axis=1)
        alleles[flipped[rows]] ^= 1  # A missing allele stays negative.
        return alleles

    alt, missing = map(
        np.concatenate, zip(*_packed(their_alleles, starts, len(reference.samples)), strict=True)
    )
    theirs = Haplotypes(alt, ~missing)
    ancestry = np.repeat(np.arange(len(members)), [2 * len(rows) for rows in members])
    panels = []
    for code in range(len(members)):
        kept = np.flatnonzero((ancestry == code) & present)
        if len(kept) < 4:
            name = chromosome_name(markers.chrom)
            raise InputError(f"An ancestry's panel has almost no calls on chromosome {name}. Leave one out.")
        alleles, known = theirs.alleles[:, kept], theirs.known[:, kept]
        # A missing allele is taken from a neighbour in the panel.
        filled = alleles | (np.roll(alleles, 2, axis=1) & ~known)
        panels.append(Panel(np.ascontiguousarray(filled), columns[kept] // 2))
    return windows, _packed(own_alleles, starts, len(query.samples)), panels


def _useful(reference: Genotypes, rows: Ints, columns: Ints) -> tuple[np.ndarray, np.ndarray]:
    """Which markers to compare, and which haplotypes have most of them."""
    alt, called, per_haplotype = [], [], np.zeros(len(columns), np.int64)
    for block in reference.blocks(rows):
        alleles = reference.haplotypes(block).take(columns, axis=1)
        known = alleles >= 0
        alt.append(np.count_nonzero(alleles == 1, axis=1))
        called.append(np.count_nonzero(known, axis=1))
        per_haplotype += known.sum(axis=0)
    count, total, present = np.concatenate(alt), np.concatenate(called), per_haplotype > len(rows) / 2
    common = np.minimum(count, total - count) >= np.maximum(RAREST * total, 1)
    return common & (total >= (1 - MOST_MISSING) * present.sum()), present


def _windows(markers: Markers, pos: Ints, genetic_map: GeneticMap) -> tuple[Windows, Ints]:
    """The windows, and the marker that starts each block followed by the number of markers."""
    cm = genetic_map.cm_at(markers.chrom, pos)
    reach = np.minimum(
        np.searchsorted(cm, cm + WINDOW_CM, "right"), np.searchsorted(pos, pos + MAX_BRIDGED_BP // 4)
    )
    edges = [0]
    while edges[-1] < len(pos):
        edges.append(int(reach[edges[-1]]))
    first, sizes = np.array(edges[:-1]), np.diff(edges)
    window = np.repeat(np.arange(len(first)), sizes)
    starts = np.flatnonzero((np.arange(len(pos)) - first[window]) % _BLOCK == 0)
    block_edges = np.append(starts, len(pos))

    # Shared markers that are not compared still count as covered, and go with the next that is.
    before, after, _ = around_markers(markers.pos.astype(np.int64), Tally())
    last = np.append(np.searchsorted(markers.pos, pos[first[1:] - 1]), len(markers.pos) - 1)
    for gap in np.flatnonzero(before[1:] > after[:-1] + 1):
        ending = np.searchsorted(pos[first], markers.pos[gap], "right") - 1
        if 0 <= ending < len(last) - 1:
            last[ending] = gap
    start, end = before[np.append(0, last[:-1] + 1)], after[last]
    windows = Windows(
        markers.chrom,
        start,
        end,
        genetic_map.cm_at(markers.chrom, start),
        genetic_map.cm_at(markers.chrom, end),
        np.add.reduceat(cm, first) / sizes,
        window[starts],
        np.add.reduceat(cm, starts) / np.diff(block_edges),
    )
    return windows, block_edges


def _packed(alleles_at: Callable[[slice], Ints], edges: Ints, people: int) -> Iterator[tuple[Ints, Ints]]:
    """Pieces of a size worth writing, each made from smaller ones, as alleles take eight times the room."""
    step = max(1, min(_BLOCKS_AT_ONCE, _ALLELES_AT_ONCE // (2 * people * int(np.diff(edges).max()))))
    steps = slices(len(edges) - 1, step)
    for piece in slices(len(steps), max(1, _BYTES_AT_ONCE // (2 * people * step))):
        report_progress("Reading haplotypes", piece.start / len(steps))
        parts = [_bits(alleles_at, edges[own.start : own.stop + 1]) for own in steps[piece]]
        alt, missing = np.concatenate(parts, axis=1)
        yield alt, missing


def _bits(alleles_at: Callable[[slice], Ints], edges: Ints) -> Ints:
    values = alleles_at(slice(edges[0], edges[-1]))
    alt, missing = bits = np.zeros((2, len(edges) - 1, values.shape[1]), np.uint8)
    any_missing = values.min() < 0
    for bit in range(_BLOCK):
        blocks = np.flatnonzero(np.diff(edges) > bit)
        row = values[edges[blocks] - edges[0] + bit]
        alt[blocks] |= (row == 1) * np.uint8(1 << bit)
        if any_missing:
            missing[blocks] |= (row < 0) * np.uint8(1 << bit)
    return bits
