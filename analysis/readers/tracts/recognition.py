"""Telling the local-ancestry formats from each other, and from every other kind of file."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from analysis.errors import ColumnError
from analysis.genome import chromosome_code
from analysis.readers import people
from analysis.readers.head import Head
from analysis.readers.names import Names, find_columns, normalise
from analysis.readers.numbers import looks_numeric
from analysis.readers.source import Choices, Kind, Source, plain_name
from analysis.readers.tracts.calls import is_gap
from analysis.readers.tracts.file_names import bed_name, names_a_haplotype
from analysis.readers.tracts.lanc import lanc_companions
from analysis.readers.tracts.rfmix import MSP_COLUMN, POSTERIOR_COLUMN
from analysis.readers.wide_heads import slimmed

MSP, POSTERIORS, FLARE = "RFMix or Gnomix msp", "RFMix or Gnomix posteriors", "FLARE VCF"
BED, BREAKPOINTS, LANC, TABLE = "per-haplotype BED", "haptools breakpoints", "admix-kit lanc", "tract table"

NAMES: Names = {
    "sample": people.NAMES["sample"],
    "haplotype": "haplotype hap haplo haplotype_id hap_id",
    "chrom": "chrom chr chromosome chm",
    "start": "start spos start_bp start_pos start_position bp_start chrom_start begin physical_position",
    "end": "end epos end_bp end_pos end_position bp_end chrom_end stop",
    "ancestry": "ancestry local_ancestry anc vit | population pop label",
    "start_cm": "start_cm sgpos cm_start genetic_position",
    "end_cm": "end_cm egpos cm_end",
    "confidence": "confidence",
}
_STARTS = frozenset(map(normalise, NAMES["start"].split()))
_SURE_ANCESTRY_COLUMNS = frozenset(map(normalise, NAMES["ancestry"].partition("|")[0].split()))
_BED_ROLES = ("chrom", "start", "end", "ancestry", "start_cm", "end_cm")
_BREAKPOINT_ROLES = ("ancestry", "chrom", "end", "end_cm")
_BREAKPOINT_NAME = re.compile(r'\s*"?([^\t#]+)_[12]"?[\s,;]*')
_USUAL_ANCESTRY = re.compile(
    r"afr|eur|nat|nam|amr|eas|sas|asn|oce|mid|mena|ceu|yri|chb"
    r"|.*(africa|europe|america|asia|oceania|middle.?east).*",
    re.IGNORECASE,
)
_MAX_BED_LABELS, _MAX_CM = 12, 500


def recognise(head: Head, choices: Choices) -> list[Source]:
    if plain_name(head.path).lower().endswith(".lanc"):
        return [Source(head.path, Kind.TRACTS, LANC, head, companions=lanc_companions(head.path))]
    if head.preamble and head.preamble[0].startswith("##fileformat=VCF"):
        is_flare = any(line.startswith("##FORMAT=<ID=AN1,") for line in head.preamble) and len(head.names) > 9
        return [Source(head.path, Kind.TRACTS, FLARE, slimmed(head))] if is_flare else []
    forced = choices.kind is Kind.TRACTS
    if not head.header:
        found = _breakpoints(head) or _bed(head, choices.columns, forced)
    elif forced or not _STARTS.isdisjoint(map(normalise, (*head.names[:30], *head.names[-10:]))):
        found = _by_header(head, choices.columns, forced)
    else:
        found = None
    if found and found[0] == BED:  # The sampled rows of 10,000 files would outweigh their tracts.
        head = replace(head, rows=head.rows[:10])
    elif found and found[0] in (MSP, POSTERIORS):
        head = slimmed(head, found[1].values())
    return [Source(head.path, Kind.TRACTS, found[0], head, found[1])] if found else []


def only_person(source: Source) -> str:
    """The one person that the file's head shows; empty if it shows several."""
    head = source.layout
    if source.format in (MSP, POSTERIORS):
        pattern = MSP_COLUMN if source.format == MSP else POSTERIOR_COLUMN
        seen = [match["sample"] for match in map(pattern.fullmatch, head.names[:500]) if match]
    elif source.format == BREAKPOINTS:
        seen = _BREAKPOINT_NAME.findall(head.preamble[-1])[:1]
    elif source.format == TABLE:
        seen = head.cells(source.columns["sample"])
    else:
        seen = list(head.names[9:11]) if source.format == FLARE else []
    return seen[0] if len(set(seen)) == 1 else ""


def _by_header(head: Head, chosen: Mapping[str, str], forced: bool) -> tuple[str, dict[str, str]] | None:
    columns = find_columns(head, NAMES, chosen)
    starts = head.cells(columns["start"]) if "start" in columns else []
    if not forced and 2 * sum(cell[0].isdigit() for cell in starts) <= len(starts):
        return None
    place = {role: columns[role] for role in _BED_ROLES if role in columns and role != "ancestry"}
    if {"chrom", "start"} <= place.keys() and any(map(POSTERIOR_COLUMN.fullmatch, head.names[:10])):
        return POSTERIORS, place
    if {"chrom", "start", "end"} <= place.keys() and "ancestry" not in columns:
        is_msp = normalise(place["start"]) == "spos" or "subpopulation" in "".join(head.preamble).lower()
        if (is_msp or forced) and any(map(MSP_COLUMN.fullmatch, head.names[:10])):
            return MSP, place
    missing = [role for role in list(NAMES)[:6] if role not in columns]
    if not missing:
        return TABLE, find_columns(head, NAMES, chosen, strict=["sample", "ancestry"])
    is_sure = normalise(columns.get("ancestry", "")) in _SURE_ANCESTRY_COLUMNS
    if "haplotype" in missing and set(missing) <= {"sample", "haplotype"}:
        has_one_person = "sample" in missing or len(set(head.cells(columns["sample"]))) == 1
        if has_one_person and (names_a_haplotype(head.path) or (forced and "sample" in missing)):
            columns.pop("sample", None)
            return (BED, columns) if is_sure or forced or holds_ancestry(head, columns) else None
    if forced or (missing == ["sample"] and is_sure):
        raise ColumnError(head.path, missing[0], f"no column is named like the tracts' {missing[0]}.")
    return None


def _breakpoints(head: Head) -> tuple[str, dict[str, str]] | None:
    if len(head.names) < 4 or not head.preamble or not _BREAKPOINT_NAME.fullmatch(head.preamble[-1]):
        return None
    fits = head.rows and all(
        chromosome_code(row[1]) and looks_numeric(row[2]) and not any(row[4:]) for row in head.rows[:1]
    )
    return (BREAKPOINTS, dict(zip(_BREAKPOINT_ROLES, head.names, strict=False))) if fits else None


def _bed(head: Head, chosen: Mapping[str, str], forced: bool) -> tuple[str, dict[str, str]] | None:
    if len(head.names) < 4 or not head.rows:
        return None
    if not forced and not (chromosome_code(head.rows[0][0]) and head.rows[0][1][:1].isdigit()):
        return None
    columns = dict(zip(_BED_ROLES, head.names[: 6 if _has_cm(head) else 4], strict=False))
    if chosen:
        columns = {r: name for r, name in columns.items() if r not in chosen or r in _BED_ROLES[:4]}
        columns |= find_columns(head, dict.fromkeys(_BED_ROLES, ""), chosen)
    if forced or (
        holds_ancestry(head, columns) and (names_a_haplotype(head.path) or _is_named(head, columns))
    ):
        bed_name(head.path)  # Refuses tracts whose owner cannot be told.
        return BED, columns
    return None


def _has_cm(head: Head) -> bool:
    """Whether the fifth and sixth columns look like genetic positions, not a score and a strand."""
    sample = head.rows[:10]
    spans = set()
    for row in sample:
        with suppress(ValueError):
            start, end = (float(cell.replace(",", ".")) for cell in row[4:6])
            if -1 < start <= end < _MAX_CM:
                spans.add((start, end))
    return 2 * len(spans) > len(sample) and any(end % 1 for _, end in spans)


def _is_named(head: Head, columns: Mapping[str, str]) -> bool:
    """Whether a BED has both genetic positions and the usual names of ancestries."""
    return "end_cm" in columns and any(map(_USUAL_ANCESTRY.fullmatch, set(head.cells(columns["ancestry"]))))


def holds_ancestry(head: Head, columns: Mapping[str, str]) -> bool:
    labels = {label for label in set(head.cells(columns["ancestry"])) if not is_gap(label)}
    if not 0 < len(labels) <= _MAX_BED_LABELS:
        return False
    if "end_cm" in columns:
        return not any(looks_numeric(label) and not label.isdecimal() for label in labels)
    return 2 * sum(_USUAL_ANCESTRY.fullmatch(label) is not None for label in labels) >= len(labels)
