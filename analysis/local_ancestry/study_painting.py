"""Painting a study's own genotypes, through the cache."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from analysis.errors import InputError
from analysis.readers.genetic_maps import GeneticMap
from analysis.readers.genotypes import Genotypes
from analysis.readers.source import Kind
from analysis.readers.tracts import Tracts
from analysis.runtime.cache import cached
from analysis.runtime.workers import CORES
from analysis.study import variables
from analysis.study.people import People, join_people
from analysis.study.study import Study

if TYPE_CHECKING:
    from analysis.local_ancestry.painting import Painting


@dataclass(frozen=True)
class PaintRequest:
    """Inputs by label. In `column`, `ancestries` make the panel and `group` is whom to paint."""

    query: str
    reference: str
    genetic_map: str
    column: str
    ancestries: tuple[str, ...]
    group: str | None = None
    second_pass: bool = False
    added_switches_per_cm: float = 0.0


def panel_labels(people: People, column: str | None, ancestries: Sequence[str] = ()) -> pd.Series:
    """Labels by sample ID, from the only column or the one named like an ancestry, unless one is given."""
    if column is None:
        column = (
            next(iter(people.columns)) if len(people.columns) == 1 else variables.default_grouping(people)
        )
    if column is None:
        names = ", ".join(list(people.columns)[:20]) or "none"
        raise InputError(
            f"No column of the labels is named like an ancestry ({names}). Choose with --label-column."
        )
    labels = variables.grouping(people, column).dropna()
    for name in sorted(set(ancestries) - set(labels)):
        raise InputError(f"Nobody is labelled “{name}”. Choose from: {', '.join(sorted(set(labels))[:30])}.")
    return labels[labels.isin(ancestries)] if ancestries else labels


def painting_of(study: Study, request: PaintRequest) -> "Painting[Tracts, pd.DataFrame]":
    def compute() -> "Painting[Tracts, pd.DataFrame]":
        from analysis.local_ancestry.painting import paint

        people = join_people(study)
        group = list(panel_labels(people, request.column, [request.group]).index) if request.group else None
        return paint(
            study.named(Kind.GENOTYPES, request.query).read(Genotypes),
            study.named(Kind.GENOTYPES, request.reference).read(Genotypes),
            panel_labels(people, request.column, request.ancestries),
            study.named(Kind.MAP, request.genetic_map).read(GeneticMap),
            samples=group,
            second_pass=request.second_pass,
            added_switches_per_cm=request.added_switches_per_cm,
            threads=CORES,
        )

    return cached(("painting", study.key, request), compute)
