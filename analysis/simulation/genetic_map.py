"""Where the genotyped segments lie, and a genetic map with hotspots inside them."""

import math
from dataclasses import dataclass

import numpy as np

from analysis.arrays import Floats, Ints
from analysis.genome import chromosomes
from analysis.simulation.design import BUILD, Design, Locus

_MAX_BLOCK = 2_000_000
_HOTSPOT_WIDTH = 2_000
_HOTSPOT_SPACING = 100_000
_HOTSPOT_SHARE = 0.85
_SEGMENT_CM_PER_MB = 1.2


@dataclass(frozen=True)
class GeneticMap:
    """One chromosome's cumulative centimorgans, linear between `positions`, which run from 0 to its end."""

    positions: Ints
    cm: Floats

    def to_cm(self, positions: Ints) -> Floats:
        return np.interp(positions, self.positions, self.cm)

    def to_positions(self, cm: Floats) -> Floats:
        return np.interp(cm, self.cm, self.positions)


@dataclass(frozen=True)
class Block:
    """Positions `start + 1` to `end`, which have a genealogy of their own, with any locus at the centre."""

    chrom: int
    start: int
    end: int
    locus: Locus | None = None

    @property
    def window(self) -> tuple[int, int]:
        """The bounds of the locus; empty without one."""
        centre, half = (self.start + self.end) // 2, self.locus.length // 2 if self.locus else 0
        return centre - half, centre + half


def lay_out_blocks(design: Design, chrom: int) -> list[Block]:
    """The blocks of a chromosome's segment, which lies in the middle of its long arm."""
    facts = chromosomes(BUILD)[chrom]
    length = design.long_stretch if chrom == design.chromosomes[0] else facts.length * design.segment_share
    first = (facts.centromere_end + facts.length - length) / 2
    count = math.ceil(length / _MAX_BLOCK)
    edges = np.linspace(first, first + length, count + 1).round(-3).astype(int).tolist()
    locus = next((locus for locus in design.loci if locus.chrom == chrom), None)
    return [Block(chrom, edges[i], edges[i + 1], locus if i == count // 2 else None) for i in range(count)]


def draw_map(blocks: list[Block], rng: np.random.Generator) -> GeneticMap:
    """A map that is even outside the blocks, at the rate that gives the chromosome its real length in cM."""
    facts = chromosomes(BUILD)[blocks[0].chrom]
    starts, rates = (
        np.concatenate(part) for part in zip(*(_draw_rates(b, rng) for b in blocks), strict=True)
    )
    positions = np.concatenate([[0], starts, [blocks[-1].end, facts.length]])
    widths = np.diff(positions)
    inside = rates * widths[1:-1] / 1e6
    flanks = (facts.length_cm - inside.sum()) * widths[[0, -1]] / widths[[0, -1]].sum()
    return GeneticMap(positions, np.cumsum([0, flanks[0], *inside, flanks[1]]))


def _draw_rates(block: Block, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Where each run of constant recombination starts, and its cM/Mb."""
    starts = np.arange(block.start, block.end, _HOTSPOT_WIDTH)
    hot_share = _HOTSPOT_WIDTH / _HOTSPOT_SPACING
    heat = (rng.random(len(starts)) < hot_share) * rng.exponential(size=len(starts))
    # Blocks are unlinked from each other; a strong hotspot between them is the map's nearest equivalent.
    heat[0] = 3
    rates = _SEGMENT_CM_PER_MB * (1 - _HOTSPOT_SHARE + _HOTSPOT_SHARE * heat / hot_share)
    if block.locus:
        rates[(starts >= block.window[0]) & (starts < block.window[1])] = block.locus.cm_per_mb
    changes = np.diff(rates, prepend=-1) != 0
    return starts[changes], rates[changes]
