"""The tables that scoring writes, laid out so that Clinal reads them back as a study."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from analysis.errors import InputError
from analysis.readers.match_summaries import MATCHED
from analysis.scores.building.grid import Recipe
from analysis.scores.study_building import Scorer, missing_note, scores_table, source_of
from analysis.study.inputs import Input

SCORES, MATCHING, VARIANTS, BY_ANCESTRY = FILE_NAMES = (
    "scores.tsv",
    "matching.tsv",
    "variants.tsv.gz",
    "scores_by_ancestry.tsv",
)
SPECIFIC = "ancestry-specific"


@dataclass(frozen=True)
class Outputs:
    tables: dict[str, pd.DataFrame]
    notes: list[str]


def apply_weights(
    scorer: Scorer, items: Sequence[Input], trained_in: Sequence[str | None] = (), tracts: Input | None = None
) -> Outputs:
    """With `tracts`, scores are also split by ancestry, and those trained in an ancestry make one more."""
    groups = _one_each(trained_in, items)
    sums = scorer.sums(items)
    accounts = [
        scorer.match(item).account.assign(score=item.label, trained_in=group, source=source_of(item))
        for item, group in zip(items, groups, strict=True)
    ]
    tables = {
        SCORES: scores_table(scorer.genotypes, [item.label for item in items], sums.values),
        MATCHING: _stacked(accounts),
    }
    notes = [
        _summary(item.label, account) for item, account in zip(items, accounts, strict=True)
    ] + missing_note(sums)
    if tracts:
        ancestries = tracts.tracks().ancestries
        parts = [scorer.split(tracts, item, {}).parts.add_prefix(f"{item.label} in ") for item in items]
        named = [
            (group, item) for item, group in zip(items, groups, strict=True) if group and group in ancestries
        ]
        if len(specific := dict(reversed(named))) > 1:
            parts.append(scorer.split(tracts, items[0], specific).parts.sum(axis=1).to_frame(SPECIFIC))
            used = ", ".join(f"{specific.get(name, items[0]).label} for {name}" for name in ancestries)
            notes.append(f"The {SPECIFIC} score uses {used}. Their weights must be in the same units.")
        split = pd.concat(parts, axis=1)
        everyone = split.reindex(range(len(sums.values))).to_numpy()
        tables[BY_ANCESTRY] = scores_table(scorer.genotypes, split.columns, everyone).iloc[split.index]
        notes.append(f"{len(split):,} of {len(sums.values):,} people have local ancestry.")
    return Outputs(tables, notes)


def build_grid(
    scorer: Scorer,
    sumstats: Input,
    trained_in: Sequence[str | None],
    recipe: Recipe,
    panel: Input | None,
    array: Input | None,
) -> Outputs:
    (group,) = _one_each(trained_in, [sumstats])
    grid = scorer.grid(sumstats, recipe, panel=panel, array=array)
    accounts = [
        grid.account.assign(score=name, trained_in=group, source=sumstats.files[0])
        for name in grid.choices["score"]
    ]
    tables = {
        SCORES: scores_table(scorer.genotypes, grid.choices["score"], grid.sums.values),
        MATCHING: _stacked(accounts),
        VARIANTS: grid.variants,
    }
    notes = [_summary(sumstats.label, grid.account), *grid.notes, *missing_note(grid.sums)]
    notes += ["LD is that of the people being scored. For that of the GWAS's ancestry, give --ld-panel."] * (
        panel is None
    )
    return Outputs(
        tables,
        [
            *notes,
            f"{len(grid.choices)} scores. To choose among them fairly, run clinal accuracy with --tune.",
        ],
    )


def _one_each(groups: Sequence[str | None], items: Sequence[Input]) -> Sequence[str | None]:
    if groups and len(groups) != len(items):
        raise InputError(f"Give one training group for each of: {', '.join(item.label for item in items)}.")
    return groups or [item.entry.group for item in items]


def _stacked(accounts: Sequence[pd.DataFrame]) -> pd.DataFrame:
    table = pd.concat(accounts, ignore_index=True).astype({"trained_in": "str"})
    return table[["score", *table.columns.drop("score")]]


def _summary(label: str, account: pd.DataFrame) -> str:
    used = account[account["match_status"] == MATCHED]
    outcomes = "; ".join(
        f"{outcome}: {count:,}"
        for outcome, count in zip(account["outcome"], account["variants"], strict=True)
    )
    return (
        f"{label}: {used['variants'].sum():,} of {account['variants'].sum():,} variants used, with "
        f"{used['weight_share'].sum():.1%} of the weight ({outcomes})."
    )
