"""Loci from files that are named one by one, as on a command line."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from analysis.errors import InputError
from analysis.finemapping.evidence import load_evidence
from analysis.finemapping.panels import Panel
from analysis.finemapping.regions import parse_region
from analysis.finemapping.study_loci import Locus, default_ld, genome_wide, peak_loci, study_loci
from analysis.readers.source import Kind
from analysis.study.inputs import Input
from analysis.study.study import open_study, study_of


def loci_of(
    statistics: Sequence[Path],
    ld: Sequence[Path],
    labels: Path | None,
    groups: Sequence[str],
    region: str | None,
) -> list[Locus]:
    """`ld` (matrices or genotypes) and `groups` each have no entry, one for all, or one for each locus."""
    count, loci = len(statistics), []
    if {len(ld), len(groups)} - {0, 1, count}:
        raise InputError(f"Give --ld and --group once, or once for each of the {count} loci, in their order.")
    for index, path in enumerate(statistics):
        if path.is_dir():
            raise InputError(
                f"{path} is a folder. Name one locus's file, or add --all for a row for each locus."
            )
        group = groups[index % len(groups)] if groups else None
        source = _ld_source(ld[index % len(ld)] if ld else None, labels, group)
        item = study_of({Kind.SUMSTATS: [path]}).only(Kind.SUMSTATS)
        loci.append(Locus(item, source, parse_region(region) if region else None))
        if source:
            load_evidence(loci[-1]).needed_ld("The correction")
    return loci


def all_loci(
    paths: Sequence[Path], ld: Sequence[Path], labels: Path | None, groups: Sequence[str]
) -> list[Locus]:
    """A study's locus files or, if it has none, the peaks of its summary statistics."""
    if len(ld) > 1 or len(groups) > 1:
        raise InputError("With --all, give --ld and --group at most once.")
    study, source = open_study(paths), _ld_source(next(iter(ld), None), labels, next(iter(groups), None))
    loci = [replace(locus, ld=source or locus.ld) for locus in study_loci(study)] or [
        locus for item in genome_wide(study) for locus in peak_loci(item, source or default_ld(study, item))
    ]
    if not loci:
        raise InputError(
            "There is no locus here. Give z-scores with LD, or summary statistics with positions."
        )
    return loci


def _ld_source(path: Path | None, labels: Path | None, group: str | None) -> Input | Panel | None:
    if path and open_study(path).of_kind(Kind.GENOTYPES):
        study = study_of({Kind.GENOTYPES: [path], Kind.SAMPLES: [labels] if labels else []})
        return Panel(study, study.only(Kind.GENOTYPES), group)
    if group:
        raise InputError("--group chooses people from genotypes. Give those with --ld, and their --labels.")
    return study_of({Kind.LD: [path]}).only(Kind.LD) if path else None
