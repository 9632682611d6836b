"""A study's genotypes as a source of LD, in one group of people or in all."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.alleles import AlleleMatch, match_alleles
from analysis.arrays import Ints
from analysis.errors import InputError
from analysis.readers.genotypes import Genotypes
from analysis.runtime.cache import cached
from analysis.study import variables
from analysis.study.inputs import Input
from analysis.study.people import ids_in, in_order_of, join_people
from analysis.study.study import Study

FEWEST_PEOPLE = 30


@dataclass(frozen=True)
class Panel:
    """`group` is one of `study_groups`, or None for everybody."""

    study: Study
    genotypes: Input
    group: str | None = None

    @property
    def label(self) -> str:
        return f"{self.genotypes.label} ({self.group})" if self.group else self.genotypes.label

    def key(self) -> tuple[object, ...]:
        return self.genotypes.key(), self.group, self.group and self.study.key

    def people(self) -> Ints:
        """Their columns in the genotypes."""
        genotypes = self.genotypes.read(Genotypes)
        if self.group is None:
            return np.arange(len(genotypes.samples))
        if self.group not in (groups := study_groups(self.study)):
            known = ", ".join(groups) or "none, as no table of people has a column such as “group”"
            raise InputError(f"There is no group “{self.group}”. The groups are: {known}.")
        labels = in_order_of(_labels(self.study), ids_in(genotypes, join_people(self.study)))
        return np.flatnonzero(labels == self.group)


def study_groups(study: Study) -> list[str]:
    """The labels of the study's ancestry-like column, the commonest first."""
    return cached(
        ("study groups", study.key), lambda: [str(label) for label in _labels(study).value_counts().index]
    )


def _labels(study: Study) -> pd.Series:
    people = join_people(study)
    name = variables.default_grouping(people)
    return variables.grouping(people, name) if name else pd.Series([], dtype="str")


def match_variants(query: pd.DataFrame, target: pd.DataFrame) -> AlleleMatch:
    """By ID or position alone if either table lacks alleles, which are then taken to be the same.

    A/T and C/G variants are kept: a wrong sign leaves a single-variant set unchanged, and shows as a flip.
    """
    if "effect_allele" not in query or "effect_allele" not in target:
        query, target = (t.filter(["id", "chrom", "pos"]).assign(effect_allele="A") for t in (query, target))
    return match_alleles(query, target, "keep")
