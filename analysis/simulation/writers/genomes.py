"""Files along the genome: tracts, phased genotypes, the genetic map and annotations."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.genome import chromosomes
from analysis.runtime.progress import report_progress
from analysis.simulation.annotations import CONTROL, ENRICHED
from analysis.simulation.design import ANCESTRIES, BUILD
from analysis.simulation.genetic_map import GeneticMap
from analysis.simulation.sample import Sample
from analysis.simulation.writers.files import write_table, write_text


def write_tracts(path: Path, sample: Sample) -> None:
    """The admixed people's tracts as haptools breakpoints: ancestry, chromosome, and the end in bp and cM."""
    write_text(path, _breakpoints(sample))


def _breakpoints(sample: Sample) -> Iterator[str]:
    for haplotype in np.flatnonzero(np.repeat([group.admixed for group in sample.people.groups], 2)):
        lines = [f"{sample.people.ids[haplotype // 2]}_{haplotype % 2 + 1}\n"]
        for chrom, descent in sample.descents.items():
            mosaic = descent.tracts[haplotype]
            pieces = zip(mosaic.sources, mosaic.ends, sample.maps[chrom].to_cm(mosaic.ends), strict=True)
            lines += [f"{ANCESTRIES[source]}\t{chrom}\t{end}\t{cm:.2f}\n" for source, end, cm in pieces]
        yield "".join(lines)


def write_vcf(path: Path, sample: Sample) -> None:
    write_text(path, _vcf_lines(sample))


def _vcf_lines(sample: Sample) -> Iterator[str]:
    yield "##fileformat=VCFv4.2\n##source=clinal simulate\n"
    for chrom in sample.maps:
        yield f"##contig=<ID={chrom},length={chromosomes(BUILD)[chrom].length},assembly={BUILD}>\n"
    yield '##INFO=<ID=TYPED,Number=0,Type=Flag,Description="On the simulated genotyping array">\n'
    yield '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">\n'
    yield "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t" + "\t".join(sample.people.ids) + "\n"
    calls = np.frombuffer(b"\t0|0" * len(sample.people.ids), np.uint8).copy()
    for row, site in enumerate(sample.variants.itertuples()):
        report_progress("Writing genotypes", row / len(sample.variants))
        calls[1::2] = sample.haplotypes.study[row] + ord("0")
        info = "TYPED" if site.typed else "."
        fields = (site.chrom, site.pos, site.id, site.ref, site.alt, ".", "PASS", info, "GT")
        yield "\t".join(map(str, fields)) + calls.tobytes().decode() + "\n"


def write_map(path: Path, maps: dict[int, GeneticMap]) -> None:
    """In PLINK's order, as Beagle and FLARE read it: chromosome, name, cM, bp."""
    lines = (
        f"{chrom}\t.\t{cm:.6f}\t{max(position, 1)}\n"
        for chrom, genetic_map in maps.items()
        for cm, position in zip(genetic_map.cm, genetic_map.positions, strict=True)
    )
    write_text(path, lines)


def write_annotations(path: Path, variants: pd.DataFrame) -> None:
    """As LDSC's `.annot`."""
    table = variants[["chrom", "pos", "id", "cm"]].set_axis(["CHR", "BP", "SNP", "CM"], axis=1)
    write_table(path, table.assign(base=1).join(variants[[ENRICHED, CONTROL]].astype(int)))
