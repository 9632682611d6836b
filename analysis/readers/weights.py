"""Polygenic score weights: the PGS Catalog's files, PRS-CS's, and any table of alleles and weights."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from analysis.errors import ColumnError, FileError
from analysis.genome import UNPLACED, Build
from analysis.readers.builds import build_that_fits, mentioned_build
from analysis.readers.head import Head
from analysis.readers.names import Names, find_columns, normalise
from analysis.readers.source import Account, Choices, Kind, Source, Tally
from analysis.readers.table import Block, map_blocks
from analysis.readers.typed_columns import may_repeat

NAMES: Names = {
    "variant": "rsid snp snpid variant variant_id marker markername predictor | sid name | id",
    "chrom": "hm_chr | chr_name chr chrom chromosome",
    "pos": "hm_pos | chr_position pos position bp base_pair_location",
    "effect_allele": "effect_allele ea risk_allele | a1 allele1 | allele",
    "other_allele": "other_allele oa nea non_effect_allele noneffect_allele | a2 allele2 a0 allele0",
    "weight": "effect_weight a1effect | weight weights | beta effect effect_size log_or score",
    "frequency": "allelefrequency_effect eaf af freq frq maf a1frq a1freq effect_allele_frequency",
    "harmonised_variant": "hm_rsid",
    "inferred_other_allele": "hm_inferotherallele",
    "score": "accession",
    "effect_type": "effect_type",
    "dominant": "is_dominant",
    "recessive": "is_recessive",
    "haplotype": "is_haplotype",
    "diplotype": "is_diplotype",
    "interaction": "is_interaction",
    "condition": "inclusion_criteria",
    "dosage_0": "dosage_0_weight",
    "dosage_1": "dosage_1_weight",
    "dosage_2": "dosage_2_weight",
}
_NUMBERS = ("pos", "weight", "dosage_0", "dosage_1", "dosage_2")
_MODELS = ("diplotype", "haplotype", "interaction", "dominant", "recessive")
_HEADERLESS = {
    ("chrom", "variant", "pos", "effect_allele", "other_allele", "weight"): "PRS-CS weights",
    ("variant", "effect_allele", "weight"): "PLINK score weights",
}
_METADATA = {"pgs_id": "id", "pgs_name": "name", "trait_reported": "trait", "citation": "citation"}
_ALLELE = r"[ACGTN]+|[DI1-4*]|<[^>]+>"
_STATISTIC = re.compile(r"[pz]|se|.*(pval|zscore|log10p|stderr|standarderror|tagging).*")


@dataclass(frozen=True)
class Weights:
    """The additive part of one score.

    Attributes
    ----------
    variants
        `id`, `chrom`, `pos`, `effect_allele`, `other_allele` (upper case) and `weight` per copy of the
        effect allele. A missing chromosome or position is 0. Empty if no row is additive.
    unused_weight
        For each reason in `account.dropped`, its share of the file's summed absolute weight.
    metadata
        The score's `id`, `name`, `trait` and `citation`, where the file gives them.
    """

    account: Account
    variants: pd.DataFrame
    unused_weight: dict[str, float]
    metadata: dict[str, str]

    def facts(self) -> dict[str, object]:
        return {"variants": len(self.variants), "unused_weight": self.unused_weight, **self.metadata}


def recognise(head: Head, choices: Choices) -> list[Source]:
    insisted = choices.kind is Kind.WEIGHTS or "weight" in choices.columns
    if not insisted and choices.columns.keys() - NAMES.keys():
        return []
    if not head.header:
        for order, name in _HEADERLESS.items():
            columns = dict(zip(order, head.names, strict=False))
            if len(order) == head.filled_width and _fits(head, columns, insisted):
                columns = find_columns(head, NAMES, {**columns, **choices.columns})
                return [Source(head.path, Kind.WEIGHTS, name, head, columns)]
    columns = find_columns(head, NAMES, choices.columns)
    present = {
        "variant": "variant" in columns or {"chrom", "pos"} <= columns.keys(),
        "effect_allele": "effect_allele" in columns,
        "weight": "weight" in columns or "dosage_1" in columns,
    }
    is_catalog = "pgs_id" in _stated(head)
    if not (insisted or is_catalog or (all(present.values()) and _holds_no_tests(head, columns))):
        return []
    for role in (role for role, found in present.items() if not found):
        raise ColumnError(head.path, role, f"score weights need a column for the {role.replace('_', ' ')}.")
    columns = find_columns(head, NAMES, choices.columns, strict=["weight", "effect_allele"])
    harmonised = "harmonised " if normalise(columns.get("pos", "")) == "hmpos" else ""
    name = f"PGS Catalog {harmonised}scoring file" if is_catalog else "table of weights"
    return [Source(head.path, Kind.WEIGHTS, name, head, columns)]


def _fits(head: Head, columns: Mapping[str, str], insisted: bool) -> bool:
    def mostly(role: str, pattern: str) -> bool:
        cells = head.cells(columns[role])
        return 2 * sum(bool(re.fullmatch(pattern, cell, re.IGNORECASE)) for cell in cells) > len(cells)

    alleles = all(mostly(role, "[ACGT]+") for role in columns if role.endswith("allele"))
    is_variant = (
        mostly("pos", r"[\d,. ]+") if "pos" in columns else mostly("variant", r"rs\d+|\w+[:_]\d{3}.*")
    )
    return alleles and mostly("weight", r"[-+−]?[\d.,]+(e[-+]?\d+)?") and (insisted or is_variant)


def _holds_no_tests(head: Head, columns: Mapping[str, str]) -> bool:
    """Summary statistics have alleles and effects too, and METAL calls its sample size Weight."""
    weight = normalise(columns.get("weight", ""))
    if weight in ("", "effectweight", "a1effect"):
        return True
    others = [name for name in head.names[:200] if name not in columns.values() and name != "column 1"]
    if any(_STATISTIC.fullmatch(normalise(name)) for name in others):
        return False
    return weight.startswith("weight") or not any(head.cells(n) and head.is_numeric(n) for n in others)


def _stated(head: Head) -> dict[str, str]:
    """The `#key=value` lines, which a spreadsheet may have quoted or padded."""
    lines = (line.rstrip(head.separator).strip('"') for line in head.preamble[:100])
    pairs = (line.lstrip("#").partition("=") for line in lines)
    return {key.strip().lower(): value.strip() for key, _, value in pairs if value.strip() not in ("", "NR")}


def read(sources: Sequence[Source]) -> Weights:
    tally, stated = Tally(), _stated(sources[0].layout)
    table = pd.concat([part for source in sources for part in _read_rows(source, tally)], ignore_index=True)
    if table["score"].nunique() > 1 or len({_stated(source.layout).get("pgs_id") for source in sources}) > 1:
        raise FileError(sources[0].path, "several scores are mixed here. Give each a file of its own.")
    _check_whole(sources[0], stated, len(table) + tally.dropped.total())
    shares, total = {}, table["size"].sum()
    reasons = table["reason"].where(table["reason"] != "", _repeats(table))
    for reason, sizes in table["size"][reasons != ""].groupby(reasons[reasons != ""]):
        tally.drop(str(reason), len(sizes))
        shares[str(reason)] = float(sizes.sum() / total) if total else 0.0
    if shares:
        parts = ", ".join(f"{reason} {share:.1%}" for reason, share in shares.items())
        tally.note(f"Only additive weights of single variants are used. Share of weight left out: {parts}.")
    variants = table.loc[reasons == "", ["id", "chrom", "pos", "effect_allele", "other_allele", "weight"]]
    if stated.get("weight_type", "").upper() in ("OR", "HR", "ODDS RATIO") and (variants["weight"] > 0).all():
        tally.note("The file calls its weights ratios. They are used as published, not as their logarithms.")
    metadata = {name: stated[key] for key, name in _METADATA.items() if key in stated}
    account = tally.account(len(variants), _build(sources[0], stated, variants))
    return Weights(account, variants.reset_index(drop=True), shares, metadata)


def _check_whole(source: Source, stated: Mapping[str, str], rows: int) -> None:
    promised = stated.get("variants_number", "")
    if promised.isdecimal() and len(promised) < 19 and rows < int(promised):
        raise FileError(
            source.path,
            f"the file is cut short: it has {rows:,} of its {int(promised):,} variants. Download it again "
            "or, if rows were removed on purpose, delete the variants_number line.",
        )


def _build(source: Source, stated: Mapping[str, str], variants: pd.DataFrame) -> Build | None:
    if "pos" not in source.columns:
        return None
    key = "hmpos_build" if normalise(source.columns["pos"]) == "hmpos" else "genome_build"
    if key in stated:
        return mentioned_build([stated[key]])
    # A harmonised file's name gives the build of hm_pos, not of the author's positions.
    named = None if key == "genome_build" and "hmpos_build" in stated else mentioned_build([source.path.name])
    return named or build_that_fits(variants["chrom"].to_numpy(), variants["pos"].to_numpy())


def _read_rows(source: Source, tally: Tally) -> Iterator[pd.DataFrame]:
    columns = {role: name for role, name in source.columns.items() if role != "frequency"}

    def convert(block: Block) -> pd.DataFrame:
        def numbers(role: str) -> pd.Series:
            return pd.Series(block.numbers(columns[role]) if role in columns else np.full(len(block), np.nan))

        def text(role: str) -> pd.Series:
            cells = block.text(columns[role]) if role in columns else pa.nulls(len(block), pa.large_string())
            return pd.Series(pd.array(cells, dtype="str"))

        ids, other, pos = text("variant"), text("other_allele"), numbers("pos")
        if "harmonised_variant" in columns:
            ids = text("harmonised_variant").fillna(ids)
        if "inferred_other_allele" in columns:
            inferred = text("inferred_other_allele")
            other = other.fillna(inferred.mask(inferred.str.contains("/")))
        rows = pd.DataFrame(
            {
                "id": ids,
                "chrom": block.chromosomes(columns["chrom"]) if "chrom" in columns else np.int8(UNPLACED),
                "pos": pos.where(pos.between(1, np.iinfo(np.int32).max), 0).astype(np.int32),
                "effect_allele": text("effect_allele").str.upper(),
                "other_allele": other.str.upper(),
                "weight": numbers("weight"),
                "score": text("score"),
            }
        )
        by_dosage = np.array([numbers(f"dosage_{copies}") for copies in range(3)])
        per_copy = pd.Series(np.fmax.reduce(by_dosage) - np.fmin.reduce(by_dosage)) / 2
        faults = {
            f"{model} model": text(model).str.lower().isin(["true", "t", "1", "yes"])
            for model in _MODELS
            if model in columns
        }
        if "effect_type" in columns:
            faults["non-additive model"] = text("effect_type").str.lower().fillna("additive") != "additive"
        faults |= {
            "a weight for each genotype": per_copy.notna(),
            "applies only to some people": text("condition").notna(),
            "no effect allele": rows["effect_allele"].isna(),
            "no weight": ~np.isfinite(rows["weight"]),
            "effect allele is not a sequence": ~rows["effect_allele"].str.fullmatch(_ALLELE),
            "no ID or position": rows["id"].isna() & ((rows["chrom"] == UNPLACED) | (rows["pos"] == 0)),
        }
        first_fault = np.select(
            [fault.to_numpy(bool) for fault in faults.values()], range(1, len(faults) + 1)
        )
        reason = pd.array(["", *faults], dtype="str").take(first_fault)
        size = rows["weight"].abs().replace(np.inf, 0).fillna(per_copy)
        # A spreadsheet's row of totals has a weight, but is no part of the score.
        return rows.assign(reason=reason, size=size.where(rows["effect_allele"].notna(), 0))

    numeric = [name for role, name in columns.items() if role in _NUMBERS]
    textual = [name for role, name in columns.items() if role not in _NUMBERS]
    return map_blocks(source.layout, convert, tally, numbers=numeric, text=textual)


def _repeats(table: pd.DataFrame) -> pd.Series:
    """Why a repeated row is left out: repeats that agree count once; where they differ, none is believed."""
    key = ["id", "chrom", "pos", "effect_allele", "other_allele"]
    reasons = pd.Series("", index=table.index, dtype="str")
    if not may_repeat(table["id"]):
        return reasons
    usable = table[(table["reason"] == "") & table["id"].duplicated(keep=False)]
    repeats = usable[usable.duplicated(key, keep=False)]
    again = repeats.duplicated([*key, "weight"])
    distinct = repeats[~again]
    reasons[repeats.index[again]] = "repeated row"
    reasons[distinct.index[distinct.duplicated(key, keep=False)]] = "variant repeated with different weights"
    return reasons
