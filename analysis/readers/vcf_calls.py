"""The commonest VCF record, decoded several times faster than by htslib: one ALT, and only diploid calls."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.arrays import Bools, Ints, slices

_SITE = re.compile(
    rb"([\w.]+)\t(\d{1,9})\t([!-~]+)\t([A-Za-z]+)\t([A-Za-z]+)\t[!-~]+\t([!-~]+)\t[^\t]+\tGT\t"
)
_ZERO, _POINT, _BAR, _SLASH, _TAB = b"0.|/\t"
_BATCH_CALLS = 1 << 17  # So that the work stays in the processor's cache.


@dataclass(frozen=True, slots=True)
class PlainRecord:
    """Named as cyvcf2's records are. `alleles` has a row for each person: two alleles, and whether phased."""

    CHROM: str
    POS: int
    ID: str | None
    REF: str
    ALT: list[str]
    FILTER: str | None
    alleles: Ints
    FORMAT: tuple[str, ...] = ("GT",)


def plain_records(lines: Sequence[bytes], people: int) -> list[PlainRecord | None]:
    """None for any other line, sound or not. Each line ends with its only newline."""
    records: list[PlainRecord | None] = [None] * len(lines)
    fitting = [
        (index, site)
        for index, site in enumerate(map(_SITE.match, lines) if people else ())
        if site and len(site.string) - site.end() == 4 * people
    ]
    for batch in slices(len(fitting), max(1, _BATCH_CALLS // max(1, people))):
        cells = b"".join(memoryview(site.string)[site.end() :] for _, site in fitting[batch])
        decoded = _calls(np.frombuffer(cells, "<u4").reshape(-1, people))
        for (index, site), calls, is_plain in zip(fitting[batch], *decoded, strict=True):
            if is_plain:
                records[index] = _record(site, calls.T)
    return records


def _calls(words: Ints) -> tuple[Ints, Bools]:
    """From each call's four characters: an array shaped (records, 3, people), and which records are plain."""
    first, separator, second, after = (
        words.astype(np.uint8),
        *((words >> bits).astype(np.uint8) for bits in (8, 16, 24)),
    )
    after[:, -1] = _TAB
    calls = np.empty((len(words), 3, words.shape[1]), np.uint8)
    calls[:, 2] = is_phased = separator == _BAR
    is_sound = (is_phased | (separator == _SLASH)) & (after == _TAB)
    for part, allele in enumerate((first, second)):
        code, is_missing = allele - _ZERO, allele == _POINT
        is_sound &= (code < 2) | is_missing
        # A point is two below zero, and becomes -1.
        np.add(code, is_missing.view(np.uint8), out=calls[:, part])
    return calls.view(np.int8), np.asarray(is_sound.all(axis=1))


def _record(site: re.Match[bytes], alleles: Ints) -> PlainRecord:
    chrom, pos, name, ref, alt, verdict = map(bytes.decode, site.groups())
    failed = None if verdict in (".", "PASS") else verdict
    return PlainRecord(chrom, int(pos), None if name == "." else name, ref, [alt], failed, alleles)
