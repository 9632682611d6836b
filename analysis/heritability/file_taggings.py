"""A model's tagging as it was written by LDSC or LDAK."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Ints
from analysis.errors import InputError
from analysis.heritability.annotating import BASE
from analysis.heritability.tagging import Categories, Tagging, categories_of
from analysis.readers.annotations import Annotations
from analysis.readers.ld_scores import LDScores
from analysis.readers.taggings import TaggingFile
from analysis.readers.variant_keys import KeyIndex

_NOT_ONLY_COMMON = (
    "Shares, enrichment and τ* are among all the variants of the .annot files, which do not say which are "
    "common. LDSC with --frqfile counts only those with MAF over 5%, so its figures differ."
)


def regression_variants(scores: LDScores, weights: LDScores | None) -> pd.DataFrame:
    """The variants that both sets hold."""
    variants = pd.DataFrame({"key": scores.keys, "chrom": scores.chrom, "pos": scores.pos}, copy=False)
    return variants if weights is None else variants.loc[_rows_in(weights, scores) >= 0]


def scored_rows(scores: LDScores, weights: LDScores | None, tested: Ints) -> tuple[Ints, Floats]:
    """For some of the `regression_variants`, their rows of `scores` and their overcounts."""
    if weights is None:
        return tested, _plain(scores)[tested]
    found = _rows_in(weights, scores)
    rows = np.flatnonzero(found >= 0)[tested]
    return rows, _plain(weights)[found[rows]]


def _rows_in(weights: LDScores, scores: LDScores) -> Ints:
    return KeyIndex(weights.keys).first_rows(scores.keys)


def _base(names: Sequence[str]) -> int | None:
    return next((place for place, name in enumerate(names) if name.lower() == BASE), None)


def _plain(scores: LDScores) -> Floats:
    """Annotations without a base are taken to split the variants between them."""
    base = _base(scores.annotations)
    return scores.values.sum(axis=1) if base is None else scores.values[:, base]


def from_ld_scores(
    scores: LDScores, rows: Ints, overcount: Floats, tables: Sequence[Annotations], *, common_only: bool
) -> Tagging:
    """Enrichment needs the table that the scores were made from, to be among `tables`."""
    totals, suffix = (scores.m_5_50, "M_5_50") if common_only else (scores.m, "M")
    if totals is None:
        raise InputError(
            f"Heritability needs an .l2.{suffix} file beside each LD score file, and one is missing."
        )
    categories, notes = None, []
    if len(scores.annotations) > 1:
        source = next((table for table in tables if table.names == scores.annotations), None)
        if source is None:
            notes.append("Enrichment needs the .annot files that these LD scores were made from.")
        elif scores.m is not None and not _add_up(source.values, scores.m):
            notes.append(
                "The annotations do not add up to the LD scores' .M files, so there is no enrichment."
            )
        else:
            values = _common_rows(source) if common_only else source.values
            if common_only and not _add_up(values, totals):
                values = source.values
                notes.append(_NOT_ONLY_COMMON)
            categories = categories_of(source.names, values, np.ones(len(values)))
    return Tagging(scores.annotations, scores.values[rows], overcount, totals, categories, tuple(notes))


def _add_up(values: Floats, counts: Floats) -> bool:
    return np.allclose(values.sum(0, float), counts, 1e-3, 1 + 1e-4 * counts.max())


def _common_rows(table: Annotations) -> Floats:
    """The MAF bins of the baseline-LD models hold the common variants. Without bins, every row."""
    bins = [name.lower().startswith("mafbin") for name in table.names]
    return table.values[table.values[:, bins].any(axis=1)] if any(bins) else table.values


def from_ldak(file: TaggingFile, rows: Ints) -> Tagging:
    """Without a base, the categories are LDAK's partitions, which split the variants between them."""
    base, count = _base(file.categories), file.reference_variants
    totals = file.contributions.sum(axis=1) if base is None else file.contributions[:, base]
    scale = count / (totals.sum() if base is None else totals[base])
    means = file.sizes / count
    # The file does not say which annotations are binary, but a binary one is unchanged by squaring.
    binary = np.isclose(np.diag(file.contributions), totals, rtol=1e-4) & (means >= 0) & (means <= 1)
    deviations = np.where(binary, np.sqrt(np.abs(means * (1 - means))), np.nan)
    categories = Categories(
        file.categories, file.contributions.T * scale, totals * scale, means, deviations, binary, count
    )
    return Tagging(
        file.categories,
        file.values[rows] * scale,
        file.overcount[rows],
        totals * scale,
        categories if len(totals) > 1 else None,
    )
