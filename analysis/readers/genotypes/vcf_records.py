"""The records of a VCF or BCF file, parsed by htslib through cyvcf2, as one row per ALT allele."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from analysis.arrays import Floats, Ints
from analysis.errors import FileError
from analysis.readers.genotypes.files import library
from analysis.readers.genotypes.formats import GZIP_MAGIC
from analysis.readers.genotypes.packing import MISSING_CALL, NO_SECOND_ALLELE
from analysis.readers.text import check_bgzip_is_whole

HARD_CALL_DISTANCE = 0.1
"""As in PLINK 2, a dosage further than this from a whole number gives no call."""
_ROUNDING = 0.01


class Row(NamedTuple):
    site: tuple[str, int, str | None, str, str | None]
    """Contig, position, ID, REF and ALT."""
    alleles: Ints
    """By person: two alleles, each 1 for this row's ALT, and whether they are phased."""
    dosages: Floats | None


@dataclass
class Seen:
    """What a pass over the records has met."""

    records: int = 0
    multiallelic: int = 0
    filtered: int = 0
    without_genotypes: int = 0


@contextmanager
def open_records(path: Path, header: tuple[str, ...] = ()) -> Iterator[Any]:
    """`header` is the #CHROM line, where known, and only serves to explain a failure."""
    with path.open("rb") as file:
        if not file.read(16).startswith((GZIP_MAGIC, b"##fileformat=VCF", b"BCF")):
            raise FileError(
                path,
                "a VCF must start with its ##fileformat line, and be plain text, gzip or bgzip (not zstd). "
                "Save it in one of those ways.",
            )
    check_bgzip_is_whole(path)
    cyvcf2 = library("cyvcf2", path)
    cyvcf2.cyvcf2.set_htslib_log_level(0)
    try:
        # An absolute path cannot be taken for a URL.
        records = cyvcf2.VCF(str(path.absolute()))
    except Exception:  # cyvcf2 raises plain Exception.
        repeated = [name for name, count in Counter(header[9:]).items() if count > 1]
        problem = f"two people are called {repeated[0]}" if repeated else "the VCF header is malformed"
        raise FileError(path, f"{problem}. Correct it, with bcftools reheader.") from None
    try:
        yield records
    finally:
        records.close()


def read_rows(path: Path, records: Any, seen: Seen) -> Iterator[Row]:
    while (record := _next_record(path, records, seen)) is not None:
        fields, alts = record.FORMAT, record.ALT or [None]
        if not fields:
            raise _malformed(path, seen)
        if "GT" not in fields and "DS" not in fields:
            seen.without_genotypes += 1
            continue
        seen.records += 1
        seen.multiallelic += len(alts) > 1
        seen.filtered += record.FILTER is not None
        alleles = _alleles(path, record, len(alts)) if "GT" in fields else None
        dosages = _dosages(path, record, len(alts), alleles) if "DS" in fields else None
        for index, alt in enumerate(alts):
            dosage = None if dosages is None else dosages[:, index]
            if alleles is None:
                assert dosage is not None
                own = _hard_calls(dosage)
            elif len(alts) == 1:
                own = alleles
            else:
                own = alleles.copy()
                own[:, :2] = np.where(alleles[:, :2] > 0, alleles[:, :2] == index + 1, alleles[:, :2])
            yield Row((record.CHROM, record.POS, record.ID, record.REF, alt), own, dosage)


def _next_record(path: Path, records: Any, seen: Seen) -> Any:
    try:
        return next(records, None)
    except Exception:  # cyvcf2 raises plain Exception.
        raise _malformed(path, seen) from None


def _malformed(path: Path, seen: Seen) -> FileError:
    number = seen.records + seen.without_genotypes + 1
    return FileError(
        path,
        f"record {number:,} is cut short or malformed: it needs nine fields and then one per person, "
        "with tabs between them and no blank lines. Copy or write the file again.",
    )


def _fault(path: Path, record: Any, problem: str) -> FileError:
    return FileError(path, f"at {record.CHROM}:{record.POS}, {problem}. Correct or remove that record.")


def _alleles(path: Path, record: Any, alts: int) -> Ints:
    alleles: Ints = record.genotype.array()
    if alleles.shape[1] > 3:
        raise _fault(path, record, "a call has more than two alleles")
    if alleles.max() > alts:
        raise _fault(path, record, "a call names an allele that ALT does not list")
    return alleles if alleles.shape[1] == 3 else np.insert(alleles, 1, NO_SECOND_ALLELE, axis=1)


def _dosages(path: Path, record: Any, alts: int, alleles: Ints | None) -> Floats:
    dosages: Floats = record.format("DS")
    if dosages.dtype.kind != "f":
        raise FileError(path, "the header does not declare DS as Type=Float. Add its ##FORMAT line.")
    if dosages.shape[1] != alts:
        if not np.isnan(dosages).all():
            raise _fault(path, record, "DS does not have one dosage for each ALT allele")
        return np.full((len(dosages), alts), np.nan, np.float32)
    ploidy = 2 if alleles is None else 2 - ((alleles[:, 1:2] == NO_SECOND_ALLELE) & (alleles[:, :1] >= 0))
    if ((dosages < 0) | (dosages > ploidy + _ROUNDING)).any():
        raise _fault(path, record, "a dosage is not between 0 and 2, or 0 and 1 for a haploid call")
    return dosages


def _hard_calls(dosages: Floats) -> Ints:
    counts = np.rint(dosages)
    alleles = np.stack([counts > 1, counts > 0, np.zeros(len(counts), bool)], axis=1).astype(np.int16)
    alleles[~(np.abs(dosages - counts) <= HARD_CALL_DISTANCE + 1e-6), :2] = MISSING_CALL
    return alleles
