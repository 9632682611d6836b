"""The records of a VCF or BCF file, parsed by htslib through cyvcf2."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from analysis.errors import FileError
from analysis.readers.libraries import library
from analysis.readers.text import GZIP_MAGIC, check_bgzip_is_whole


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


def each_record(path: Path, records: Any, header_lines: int | None = None) -> Iterator[Any]:
    """Each has a FORMAT field and a cell per sample. `header_lines` lets an error give the line."""
    for number in count(1):
        try:
            record = next(records)
        except StopIteration:
            return
        except Exception:  # cyvcf2 raises plain Exception.
            record = None
        if record is None or not record.FORMAT:
            raise FileError(
                path,
                f"record {number:,} is cut short or malformed: it needs nine fields and then one per person, "
                "with tabs between them and no blank lines. Copy or write the file again.",
                None if header_lines is None else header_lines + number,
            )
        yield record
