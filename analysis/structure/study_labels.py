"""A study's columns for the people in one of its sets of genotypes. Light to import."""

from dataclasses import replace

import pandas as pd

from analysis.readers.genotypes import Genotypes
from analysis.readers.source import Kind
from analysis.runtime.cache import digest
from analysis.structure.recipe import Recipe
from analysis.study import variables
from analysis.study.people import ids_in, join_people
from analysis.study.study import Study


def labels_of(study: Study, genotypes: str, column: str) -> pd.Series:
    """As text, in the order of the genotypes."""
    people = join_people(study)
    keys = ids_in(study.named(Kind.GENOTYPES, genotypes).read(Genotypes), people)
    return variables.grouping(people, column).reindex(keys).reset_index(drop=True)


def column_key(study: Study, column: str | None) -> str | None:
    """Changes with the column, but not when some other selection is saved."""
    if column is None:
        return None
    plain = join_people(replace(study, selections=()) if study.selections else study)
    return digest(column, (plain if column in plain.columns else join_people(study)).key)


def recipe_key(study: Study, recipe: Recipe) -> str:
    panel = recipe.panel
    items = [
        study.named(Kind.GENOTYPES, label)
        for label in (recipe.genotypes, *([panel.genotypes] if panel else []))
    ]
    columns = [column_key(study, column) for column in (recipe.grouping, panel.column if panel else None)]
    return digest(recipe, [(item.key(), item.entry.build) for item in items], study.build, columns)
