"""A study's loci: files of z-scores paired with LD by their stem, and regions of its summary statistics."""

import re
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from analysis.finemapping import MAX_VARIANTS
from analysis.finemapping.panels import Panel, study_groups
from analysis.finemapping.regions import DEFAULT_FLANK_KB, Region, find_peaks, parse_region
from analysis.readers.source import Kind, plain_name
from analysis.readers.sumstats import SumStats
from analysis.runtime.cache import cached
from analysis.study.inputs import Input
from analysis.study.people import readable
from analysis.study.study import Study

_Z_FILE = re.compile(r"\.z(scores?)?(\.\w+)?$", re.IGNORECASE)
_SMALL_FILE_BYTES, _MAX_SPAN = 4 << 20, 6_000_000


@dataclass(frozen=True)
class Locus:
    """With no region, the whole of `statistics`."""

    statistics: Input
    ld: Input | Panel | None
    region: Region | None = None

    @property
    def label(self) -> str:
        return f"{self.statistics.label}, {self.region}" if self.region else self.statistics.label

    def key(self) -> tuple[object, ...]:
        entry, panel = self.statistics.entry, self.ld if isinstance(self.ld, Panel) else None
        builds = panel and (entry.build, panel.genotypes.entry.build, panel.study.key)
        return (
            self.statistics.key(),
            entry.cases,
            entry.controls,
            self.ld and self.ld.key(),
            builds,
            self.region,
        )


def is_named_as_locus(study: Study, item: Input) -> bool:
    return bool(_Z_FILE.search(plain_name(item.sources[0].path)) or study.partner(item, Kind.LD))


def study_loci(study: Study) -> list[Locus]:
    """Files that have LD or are named as z-scores; then small files that span one short region."""
    items = {item.label: item for item in study.of_kind(Kind.SUMSTATS)}
    labels = cached(("study loci", study.key), lambda: [item.label for item in _locus_files(study)])
    return [Locus(items[label], default_ld(study, items[label])) for label in labels]


def _locus_files(study: Study) -> list[Input]:
    items = study.of_kind(Kind.SUMSTATS)
    named = [item for item in items if is_named_as_locus(study, item)]
    others = [
        i
        for i in items
        if i not in named and sum(s.path.stat().st_size for s in i.sources) < _SMALL_FILE_BYTES
    ]
    short = [item for item in others if cached(("is locus", item.key()), partial(_is_short_region, item))]
    return named + short


def _is_short_region(item: Input) -> bool:
    for _, sumstats in readable([item]):
        assert isinstance(sumstats, SumStats)
        chrom, pos = sumstats.variants.chrom, sumstats.variants.pos
        return bool(
            1 < len(pos) <= MAX_VARIANTS and chrom.min() == chrom.max() > 0 and np.ptp(pos) < _MAX_SPAN
        )
    return False


def genome_wide(study: Study) -> list[Input]:
    """The summary statistics that regions can be cut from."""
    loci = {locus.statistics.label for locus in study_loci(study)}
    return [item for item in study.of_kind(Kind.SUMSTATS) if item.label not in loci]


def default_ld(study: Study, item: Input) -> Input | Panel | None:
    """The matrix of the same stem, or else the study's first genotypes, in the GWAS's group if it has one."""
    if matrix := study.partner(item, Kind.LD):
        return matrix
    for genotypes in study.of_kind(Kind.GENOTYPES):
        group = item.entry.group
        return Panel(study, genotypes, group if group and group in study_groups(study) else None)
    return None


def peaks(item: Input) -> pd.DataFrame:
    return cached(("peaks", item.key()), lambda: find_peaks(item.read(SumStats).variants))


def peak_loci(item: Input, ld: Input | Panel | None, flank_kb: float = DEFAULT_FLANK_KB) -> list[Locus]:
    return [Locus(item, ld, parse_region(place, flank_kb)) for place in peaks(item)["place"]]
