"""Telling genotype files from others, and finding the files that go with them."""

import gzip
import zlib
from pathlib import Path

from analysis.errors import FileError
from analysis.readers.archives import GZIP_MAGIC
from analysis.readers.head import Head
from analysis.readers.source import Choices, Kind, Source
from analysis.readers.wide_heads import slimmed

BED, PGEN, VCF, BCF = "PLINK bed", "PLINK pgen", "VCF", "BCF"
_PLINK_MAGIC = b"\x6c\x1b"
_VCF_COLUMNS = ("CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT")
_RESULT_FIELDS = {"ES", "LP", "AN1"}
"""FORMAT fields of GWAS-VCF and FLARE, whose files hold results."""


def recognise_binary(path: Path) -> Source | None:
    """A bed, pgen or BCF file, by its first bytes."""
    with path.open("rb") as file:
        start = file.read(5)
    if start.startswith(_PLINK_MAGIC):
        return _plink_source(path, mode=start[2:3])
    return Source(path, Kind.GENOTYPES, BCF) if is_bcf(path) else None


def is_bcf(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(4)
    if start.startswith(GZIP_MAGIC):
        try:
            with gzip.open(path) as file:
                start = file.read(4)
        except (EOFError, gzip.BadGzipFile, zlib.error):
            return False  # The text reader says what is wrong with it.
    return start == b"BCF\x02"


def _plink_source(path: Path, mode: bytes) -> Source:
    if mode == b"\x00":
        raise FileError(path, "this .bed file is stored by person. Rewrite it with plink --make-bed.")
    variants, samples = [".pvar", ".pvar.zst", ".pvar.gz", ".bim"], [".psam", ".fam"]
    if mode == b"\x01":
        variants, samples = [".bim", ".bim.zst", ".bim.gz", *variants], [".fam", *samples]
    companions = _companion(path, variants), _companion(path, samples)
    return Source(path, Kind.GENOTYPES, BED if mode == b"\x01" else PGEN, companions=companions)


def _companion(path: Path, suffixes: list[str]) -> Path:
    for candidate in (path.with_name(path.stem + suffix) for suffix in suffixes):
        if candidate.is_file():
            return candidate
    raise FileError(path, f"{path.stem}{suffixes[0]} is missing. Put it in the same folder.")


def recognise(head: Head, choices: Choices) -> list[Source]:
    """A VCF with calls or dosages."""
    if tuple(name.upper() for name in head.names[:9]) != _VCF_COLUMNS or len(head.names) == 9:
        return []
    fields = {field for cell in head.cells(head.names[8]) for field in cell.split(":")}
    if not fields & {"GT", "DS"} or (fields & _RESULT_FIELDS and choices.kind is not Kind.GENOTYPES):
        return []
    return [Source(head.path, Kind.GENOTYPES, VCF, slimmed(head))]
