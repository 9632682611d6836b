"""One variant in every cohort: effects, frequencies, heterogeneity, and each cohort left out in turn."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from analysis.errors import InputError
from analysis.genome import UNPLACED, chromosome_name
from analysis.meta import models
from analysis.meta.blocks import Block
from analysis.meta.pooling import MODELS, MetaAnalysis
from analysis.readers.sumstats.pvalues import neglog10p_of_z
from analysis.regions import parse_region
from analysis.runtime.cache import cached

COHORT, GROUP, OVERALL = "cohort", "group", "overall"


@dataclass(frozen=True)
class Forest:
    """
    Attributes
    ----------
    variant
        Its row of the results.
    rows
        `kind`, `label`, `group`, `beta`, `se`, `neglog10p`, `frequency`, `n`, `q` and `i2`: each group's
        cohorts and their fixed effect, then all together. A cohort without the variant has NaN.
    left_out
        The fixed effect without each cohort that has the variant, and without each group.
    others
        The keys of other variants that the name also fits.
    """

    variant: pd.Series
    rows: pd.DataFrame
    left_out: pd.DataFrame
    others: tuple[str, ...]


def variant_key(variant: pd.Series) -> str:
    """Text that `forest` takes, and that tells apart the variants at one position."""
    if variant["chrom"] == UNPLACED:
        return str(variant["variant"])
    alleles = [variant[name] for name in ("effect_allele", "other_allele") if pd.notna(variant[name])]
    return ":".join([chromosome_name(variant["chrom"]), str(variant["pos"]), *alleles])


def _ranks_of_name(analysis: MetaAnalysis, name: str) -> list[int]:
    """The place of the first variant so called; if it has none, the rank of each such variant without one."""

    def compute() -> list[int]:
        spellings = list(dict.fromkeys((name, name.lower(), name.upper())))
        named = pa.concat_tables(
            table.select(["id", "row", "rank"]).filter(pc.is_in(table["id"], pa.array(spellings)))
            for table in analysis.stored.each_variants("Looking for the variant")
        ).to_pylist()
        if not named:
            return []
        first = min(named, key=lambda each: (spellings.index(each["id"]), each["row"]))["rank"]
        return [first] if first > 0 else [each["rank"] for each in named if each["rank"] < 0]

    return cached(("meta place", analysis.pool.key, name), compute)


def _block_at(analysis: MetaAnalysis, ranks: list[int]) -> Block:
    blocks = np.unique(analysis.found.edges.searchsorted(ranks, "right")).tolist()
    tables = map(analysis.stored.variants, blocks)
    return analysis.block(pa.concat_tables(t.filter(np.isin(t["rank"].to_numpy(), ranks)) for t in tables))


def _find(analysis: MetaAnalysis, text: str) -> tuple[Block, np.ndarray]:
    """The variants at the place that `text` names, and which of them it fits."""
    parts = text.split(":")
    region = parse_region(":".join(parts[:2])) if len(parts) > 1 and "-" not in parts[1] else None
    for by_name in (False, True)[region is None :]:
        ranks = (
            [region.chrom << 32 | region.start] if region and not by_name else _ranks_of_name(analysis, text)
        )
        if not ranks:
            continue
        block = _block_at(analysis, ranks)
        table = block.variants
        fits = (table["id"].str.lower() == text.lower()).to_numpy() if by_name else np.ones(len(table), bool)
        for allele in () if by_name else map(str.upper, parts[2:]):
            fits = fits & ((table["effect_allele"] == allele) | (table["other_allele"] == allele)).to_numpy()
        if fits.any():
            return block, np.flatnonzero(fits)
    raise InputError(
        f"No cohort has a variant “{text[:60]}”. Give its ID, or a position such as 2:136608646."
    )


def forest(analysis: MetaAnalysis, text: str) -> Forest:
    """`text` is an ID, `chr:pos`, or `chr:pos:allele:allele`. Of several that fit, the strongest is taken."""
    if reason := analysis.unavailable.get("fixed"):
        raise InputError(f"A forest plot needs effects, and {reason}.")
    block, fitting = _find(analysis, text)
    values = {name: matrix[:, fitting] for name, matrix in block.values.items()}
    results = analysis.results(Block(block.variants.iloc[fitting].reset_index(drop=True), values))
    at = int(np.fmax(results.table["neglog10p"].to_numpy(), 0).argmax())
    variant, entries = results.table.iloc[at], analysis.found.entries
    if np.isnan(variant["beta"]):
        raise InputError(f"No cohort gives a beta with an SE for “{text[:60]}”.")
    cohorts = pd.DataFrame(
        {name: values[name][:, at].astype(float) for name in ("beta", "se", "frequency", "n")}
    ).assign(
        kind=COHORT,
        label=[e.label for e in entries],
        group=[e.group for e in entries],
        neglog10p=neglog10p_of_z(values["z"][:, at].astype(float)),
    )
    rows: list[dict[Any, Any]] = []
    for group, own in analysis.found.groups.items():
        rows += cohorts.iloc[own].to_dict("records")
        if results.groups:
            rows.append(
                results.groups[group].iloc[at].to_dict() | {"kind": GROUP, "label": group, "group": group}
            )
    overall = variant.to_dict() | {"kind": OVERALL, "group": ""}
    random = {name: variant[f"{name}_random"] for name in ("beta", "se", "neglog10p")}
    rows += [overall | {"label": MODELS["fixed"]}, overall | random | {"label": MODELS["random"]}]
    columns = ["kind", "label", "group", "beta", "se", "neglog10p", "frequency", "n", "q", "i2"]
    others = tuple(variant_key(row) for index, row in results.table.iterrows() if index != at)
    return Forest(variant, pd.DataFrame(rows).reindex(columns=columns), _left_out(cohorts), others)


def _left_out(cohorts: pd.DataFrame) -> pd.DataFrame:
    present = cohorts.dropna(subset="se")
    names, masks = [], []
    for group, own in present.groupby("group", sort=False):
        for label in own["label"]:
            names.append((COHORT, label, group))
            masks.append(present["label"] == label)
        if 1 < len(own) < len(present):
            names.append((GROUP, group, group))
            masks.append(present["group"] == group)
    beta, se = (np.where(np.array(masks).T, np.nan, present[[name]].to_numpy()) for name in ("beta", "se"))
    fit = models.fixed_effects(models.weighted(beta, se))
    return pd.DataFrame(names, columns=["kind", "label", "group"]).assign(
        beta=fit.beta, se=fit.se, neglog10p=fit.neglog10p, q=fit.heterogeneity.q, i2=fit.heterogeneity.i2
    )
