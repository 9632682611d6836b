"""FLARE's VCF, whose AN1 and AN2 fields give each haplotype's ancestry at each marker."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from analysis.arrays import Floats
from analysis.errors import FileError
from analysis.genome import chromosome_code, chromosomes
from analysis.readers.source import Source, Tally, plain_name
from analysis.readers.text import CUT_SHORT
from analysis.readers.tracts.calls import UNCALLED, Calls, ancestry_key
from analysis.readers.tracts.runs import RunFinder, Sites, calls_from_runs
from analysis.readers.vcf import each_record, open_records
from analysis.runtime.progress import report_progress

_KEY_PREFIX = "##ANCESTRY=<"


def read_flare(source: Source, tally: Tally) -> Calls:
    with open_records(source.path, source.layout.header) as records:
        return _calls(source, records, tally)


def _calls(source: Source, records: Any, tally: Tally) -> Calls:
    path, samples = source.path, list(records.samples)
    chrom: list[int] = []
    position: list[int] = []
    finder = RunFinder(np.arange(2 * len(samples)))
    for variant in each_record(path, records, source.layout.skip):
        calls = np.full((len(samples), 2), UNCALLED, np.int32)
        for haplotype, field in enumerate(("AN1", "AN2")):
            if (codes := variant.format(field)) is not None:
                calls[:, haplotype] = codes[:, 0]
        chrom.append(chromosome_code(variant.CHROM))
        finder.add(calls.ravel(), _confidence(variant), anew=chrom[-2:-1] != chrom[-1:])
        position.append(variant.POS)
        if len(position) % 1000 == 0 and (known := chromosomes("GRCh38").get(chrom[-1])):
            report_progress(f"Reading {path.name}, {variant.CHROM}", min(position[-1] / known.length, 1))
    if position and calls[-1, 1] < 0 and _ends_inside_a_line(path):
        raise FileError(path, CUT_SHORT)
    keys = [line.removeprefix(_KEY_PREFIX) for line in source.layout.preamble if line.startswith(_KEY_PREFIX)]
    sites = Sites(np.array(chrom, np.int8), np.array(position, float))
    return calls_from_runs(path, samples, ancestry_key(",".join(keys)), sites, finder.runs(path), tally)


def _confidence(variant: Any) -> Floats | None:
    """The called ancestry is the most probable, so its posterior is the largest of ANP1 or ANP2."""
    if not {"ANP1", "ANP2"} <= set(variant.FORMAT):
        return None
    posteriors = [variant.format(field) for field in ("ANP1", "ANP2")]
    if any(values.dtype.kind != "f" for values in posteriors):
        return None
    return np.column_stack([values.max(axis=1) for values in posteriors]).ravel()


def _ends_inside_a_line(path: Path) -> bool:
    """A VCF may leave out a row's last fields, so htslib takes a row cut short for a whole one."""
    if plain_name(path) != path.name:
        return False
    with path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        return file.read() != b"\n"
