"""Tracts and genotypes written for other tools: RFMix's msp, VCF, and Tractor's counts."""

import struct
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.arrays import Ints, columns_of
from analysis.genome import chromosome_name, chromosomes
from analysis.local_ancestry.lookup import AncestryLookup
from analysis.local_ancestry.switches import crossed_at, exchanged
from analysis.membership import is_among
from analysis.readers.genotypes import Genotypes
from analysis.readers.tracts import AnyTracts
from analysis.readers.tracts.model import chromosomes_in, joined
from analysis.readers.tracts.shelf import Frames
from analysis.runtime.progress import report_progress
from analysis.writing import tsv_bytes

_CELLS_AT_ONCE, _BGZF_BLOCK = 1 << 22, 65_280
_BGZF_HEADER = bytes.fromhex("1f8b08040000000000ff060042430200")


def named_chromosomes(frame: pd.DataFrame, unknown: Sequence[str] | None = None) -> pd.DataFrame:
    """Tracts or switches as they are written, without the columns that are wholly `unknown`."""
    names = {code: chromosome_name(code) for code in frame["chrom"].unique().tolist()}
    named = frame.assign(chrom=frame["chrom"].astype("category").cat.rename_categories(names))
    return named.drop(columns=unknown_columns([frame]) if unknown is None else unknown)


def unknown_columns(frames: Frames) -> list[str]:
    unknown: list[str] | None = None
    for frame in filter(len, frames):
        unknown = [
            name for name in (frame.columns if unknown is None else unknown) if frame[name].isna().all()
        ]
        if not unknown:
            break
    return unknown or []


def msp_lines(tracts: AnyTracts, variants: pd.DataFrame | None = None) -> Iterator[bytes]:
    """RFMix's layout, with a window wherever anybody changes ancestry, and -1 for an uncalled haplotype.

    A window ends where the next starts. The last of a chromosome, or before a gap, includes its end.
    `n snps` counts `variants`, and is 0 without them.
    """
    key = "\t".join(f"{name}={code}" for code, name in enumerate(tracts.ancestries))
    yield f"#Subpopulation order/codes: {key}\n".encode()
    haplotypes = [f"{sample}.{side}" for sample in tracts.samples for side in (0, 1)]
    yield "\t".join(["#chm", "spos", "epos", "sgpos", "egpos", "n snps", *haplotypes]).encode() + b"\n"
    lookup, step = AncestryLookup(tracts, tracts.samples), max(1, _CELLS_AT_ONCE // len(haplotypes))
    words = np.array([b"\t%d" % code for code in (*range(len(tracts.ancestries)), -1)])
    for chrom, own in tracts.whole().frame.groupby("chrom"):
        starts, beyond = np.sort(own["start"]), np.sort(own["end"]) + 1
        edges, first = np.unique(np.append(own["start"], own["end"] + 1), return_index=True)
        cm = np.append(own["start_cm"], own["end_cm"])[first]
        covered = np.searchsorted(starts, edges, "right") > np.searchsorted(beyond, edges, "right")
        pos = np.sort(variants["pos"][variants["chrom"] == chrom]) if variants is not None else edges[:0]
        counts, windows = np.diff(np.searchsorted(pos, edges)), np.flatnonzero(covered)
        name = chromosome_name(int(own["chrom"].iloc[0]))
        for rows in np.array_split(windows, -(-len(windows) // step)):
            for row, codes in zip(rows, lookup.at(np.full(len(rows), chrom), edges[rows]), strict=True):
                place = f"{name}\t{edges[row]}\t{edges[row + 1] - (not covered[row + 1])}"
                text = f"{place}\t{cm[row]:.4f}\t{cm[row + 1]:.4f}\t{counts[row]}"
                yield text.encode() + words[codes].tobytes().replace(b"\0", b"") + b"\n"


@dataclass(frozen=True)
class RepairedCohort:
    """The people of `genotypes` who have tracts, on the chromosomes that have some, with `switches` undone.

    `tracts` are the repaired ones. Chromosomes are written after `prefix`, such as "chr".
    """

    genotypes: Genotypes
    tracts: AnyTracts
    switches: Frames
    prefix: str = ""

    @cached_property
    def painted(self) -> list[int]:
        return chromosomes_in(self.tracts.frames)

    @property
    def people(self) -> Ints:
        return np.flatnonzero(is_among(self.genotypes.samples["sample"], self.tracts.samples))

    @property
    def samples(self) -> list[str]:
        return list(self.genotypes.samples["sample"].iloc[self.people])

    def vcf(self, ancestry: str | None = None) -> Iterator[bytes]:
        """Phased calls. With an ancestry, alleles on any other, or on none, are missing."""
        yield b"##fileformat=VCFv4.2\n##source=Clinal\n"
        build = self.genotypes.account.build
        for code in self.painted:
            size = (
                f",length={chromosomes(build)[code].length}" if build and code in chromosomes(build) else ""
            )
            yield f"##contig=<ID={self.prefix}{chromosome_name(code)}{size}>\n".encode()
        yield b'##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">\n'
        yield (
            "\t".join(["#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT", *self.samples]).encode()
            + b"\n"
        )
        for sites, alleles, codes in self._blocks():
            shown = alleles if ancestry is None else np.where(codes == self._code(ancestry), alleles, -1)
            text = np.empty((*shown.shape, 2), np.uint8)
            text[:, ::2, 0], text[:, 1::2, 0] = ord("\t"), ord("|")
            text[..., 1] = np.frombuffer(b"01.", np.uint8)[shown]
            # The reader leaves a second allele missing only in a haploid call.
            text[:, 1::2][(alleles[:, 1::2] < 0) & (alleles[:, ::2] >= 0)] = 0
            yield _lines(sites.assign(qual=".", filter=".", info=".", format="GT"), text)

    def dosages(self, ancestry: str) -> Iterator[bytes]:
        """ALT alleles on haplotypes of this ancestry."""
        return self._counts(lambda alleles, codes: (codes == self._code(ancestry)) & (alleles == 1))

    def haplotype_counts(self, ancestry: str) -> Iterator[bytes]:
        """Haplotypes of this ancestry whose allele is known."""
        return self._counts(lambda alleles, codes: (codes == self._code(ancestry)) & (alleles >= 0))

    def _code(self, ancestry: str) -> int:
        return self.tracts.ancestries.index(ancestry)

    def _counts(self, counted: Callable[[Ints, Ints], np.ndarray]) -> Iterator[bytes]:
        yield "\t".join(["CHROM\tPOS\tID\tREF\tALT", *self.samples]).encode() + b"\n"
        for sites, alleles, codes in self._blocks():
            ones = counted(alleles, codes).view(np.uint8)
            digits = ones[:, ::2] + ones[:, 1::2] + ord("0")
            yield _lines(sites, np.stack([np.full_like(digits, ord("\t")), digits], axis=-1))

    def _blocks(self) -> Iterator[tuple[pd.DataFrame, Ints, Ints]]:
        variants, samples, columns = self.genotypes.variants, self.samples, columns_of(self.people)
        lookup, painted = AncestryLookup(self.tracts, samples), self.painted
        for index, chrom in enumerate(painted):
            own = np.flatnonzero(variants["chrom"] == chrom)
            switches = joined(
                [frame[frame["chrom"] == chrom] for frame in self.switches], sample=self.tracts.samples
            )
            for rows in self.genotypes.blocks(
                own[np.argsort(variants["pos"].to_numpy()[own], kind="stable")]
            ):
                report_progress("Writing genotypes", index / len(painted))
                sites = variants.iloc[rows][["chrom", "pos", "id", "ref", "alt"]]
                pos = sites["pos"].to_numpy()
                alleles = self.genotypes.haplotypes(rows).take(columns, axis=1)
                crossed = crossed_at(switches, samples, chrom, pos) & (alleles[:, 1::2] >= 0)
                named = sites.assign(chrom=self.prefix + chromosome_name(chrom)).fillna(".")
                yield named, exchanged(alleles, crossed), lookup.at(sites["chrom"].to_numpy(), pos)


def _lines(sites: pd.DataFrame, cells: Ints) -> bytes:
    """Zero bytes in `cells` are left out."""
    starts: Sequence[bytes] = tsv_bytes(sites, header=False).splitlines()
    return b"".join(s + row.tobytes() + b"\n" for s, row in zip(starts, cells, strict=True)).replace(
        b"\0", b""
    )


def encoded(name: str, pieces: Iterable[bytes]) -> Iterator[bytes]:
    """A name that ends in `.gz` gets BGZF, the blocked gzip that tabix can index."""
    if not name.endswith(".gz"):
        yield from pieces
        return
    pending = b""
    for piece in pieces:
        pending += piece
        whole = len(pending) - len(pending) % _BGZF_BLOCK
        yield from (_bgzf(pending[at : at + _BGZF_BLOCK]) for at in range(0, whole, _BGZF_BLOCK))
        pending = pending[whole:]
    yield (_bgzf(pending) if pending else b"") + _bgzf(b"")


def _bgzf(data: bytes) -> bytes:
    """One block, as section 4.1 of the SAM specification lays it out. An empty one ends the file."""
    packed = zlib.compress(data, 2, wbits=-15)
    return (
        _BGZF_HEADER
        + struct.pack("<H", len(packed) + 25)
        + packed
        + struct.pack("<II", zlib.crc32(data), len(data))
    )
