"""A study's genotypes through the PCA procedure, and onto a reference panel, by way of the cache."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.arrays import Bools, Floats
from analysis.errors import InputError
from analysis.readers.genotypes import Genotypes
from analysis.readers.source import Kind
from analysis.runtime.cache import cached
from analysis.structure.assignment import Similarity, similarity
from analysis.structure.procedure import PROJECTED, ROLES, Fit, fit_structure
from analysis.structure.projection import Alignment, align, call_rates, project
from analysis.structure.recipe import Recipe
from analysis.structure.study_labels import labels_of, recipe_key
from analysis.structure.tracy_widom import shrinkage
from analysis.study.study import Study

_SAME_PLACE_SD = 0.25


@dataclass(frozen=True)
class Structure:
    """
    Attributes
    ----------
    fit
        Of the reference's genotypes if there is a panel, otherwise of the study's.
    own
        Which people of the study's genotypes are in `table`: all but those who serve as the panel.
    table
        Columns family (if known), sample, PC1, PC2..., role and call_rate.
    reference
        The panel's people: family, sample, the PCs and label.
    alignment
        None unless the panel has genotypes of its own.
    """

    fit: Fit
    own: Bools
    table: pd.DataFrame
    reference: pd.DataFrame | None = None
    alignment: Alignment | None = None
    similarity: Similarity | None = None
    notes: tuple[str, ...] = ()

    @property
    def axes(self) -> list[str]:
        return list(self.fit.test.table["axis"])


def structure_of(study: Study, recipe: Recipe) -> Structure:
    return cached(("structure", recipe_key(study, recipe)), lambda: _compute(study, recipe))


def genotypes_of(study: Study, label: str) -> Genotypes:
    return study.named(Kind.GENOTYPES, label).read(Genotypes)


def fitted_genotypes(study: Study, recipe: Recipe) -> Genotypes:
    return genotypes_of(study, recipe.panel.genotypes if recipe.panel else recipe.genotypes)


def panel_labels(study: Study, recipe: Recipe) -> pd.Series:
    """For each person of the panel's genotypes; missing for those who are not in the panel."""
    assert recipe.panel
    if recipe.panel.labels:
        return pd.Series(recipe.panel.labels, dtype="str", name=recipe.panel.column)
    labels = labels_of(study, recipe.panel.genotypes, recipe.panel.column)
    return labels.where(labels.isin(recipe.panel.groups)) if recipe.panel.groups else labels


def _compute(study: Study, recipe: Recipe) -> Structure:
    item = study.named(Kind.GENOTYPES, recipe.genotypes)
    genotypes, options = item.read(Genotypes), recipe.options
    everyone = np.ones(len(genotypes.samples), bool)
    if recipe.panel is None:
        groups = labels_of(study, item.label, recipe.grouping) if recipe.grouping else None
        fit = fit_structure(genotypes, options, groups=groups, build=study.build_of(item))
        table = _table(genotypes, fit.coordinates).assign(
            role=np.array(ROLES)[fit.roles], call_rate=call_rates(genotypes, fit.pca.rows)
        )
        return Structure(fit, everyone, table, notes=fit.notes)

    source, labels = study.named(Kind.GENOTYPES, recipe.panel.genotypes), panel_labels(study, recipe)
    reference, members = source.read(Genotypes), labels.notna().to_numpy()
    builds, notes = (study.build_of(item), study.build_of(source)), []
    if not members.any():
        raise InputError(
            f"Nobody in {source.label} has a label in “{recipe.panel.column}”. Its IDs look like "
            f"“{reference.samples['sample'].iloc[0]}”; write them the same way beside the labels."
        )
    if source is item:
        if members.all():
            raise InputError(
                f"Everyone in {item.label} is in the reference, so nobody is left to project. Take some "
                "groups out of it."
            )
        fit = fit_structure(reference, options, people=members, groups=labels, build=builds[1])
        own, alignment, coordinates, rows = ~members, None, fit.coordinates, fit.pca.rows
    else:
        own, alignment = (
            everyone,
            align(genotypes, reference, builds, 1 if options.as_is else options.max_missing),
        )
        shared = np.flatnonzero(alignment.rows >= 0)
        fit = fit_structure(
            reference, options, rows=shared, people=members, groups=labels, build=builds[1] or builds[0]
        )
        matrix = alignment.matrix(genotypes, fit.pca.matrix(reference))
        coordinates, rows = _corrected(project(fit.pca, matrix), fit, genotypes, reference), matrix.rows
        notes = [alignment.note] + [
            f"{(~members).sum():,} people in {source.label} have no label, and are not used."
        ] * (not members.all())
    axes, rates = max(1, min(fit.test.significant, labels.nunique() + 1)), call_rates(genotypes, rows)
    similar = similarity(
        coordinates[own, :axes], fit.coordinates[fit.pca.fitted, :axes], labels[fit.pca.fitted], rates[own]
    )
    return Structure(
        fit,
        own,
        _table(genotypes, coordinates).assign(role=PROJECTED, call_rate=rates)[own].reset_index(drop=True),
        _table(reference, fit.coordinates).assign(label=labels)[members].reset_index(drop=True),
        alignment,
        similar,
        (*notes, *fit.notes, *similar.notes),
    )


def _corrected(plain: Floats, fit: Fit, genotypes: Genotypes, reference: Genotypes) -> Floats:
    """Someone who is also in the panel's fit, by name and by position, has not shrunk."""
    fitted = pd.DataFrame(fit.coordinates, reference.samples["sample"])[fit.pca.fitted]
    namesakes = fitted[~fitted.index.duplicated()].reindex(genotypes.samples["sample"]).to_numpy()
    is_same = (np.abs(plain - namesakes) < _SAME_PLACE_SD / np.sqrt(len(fitted))).all(axis=1)
    return np.where(is_same[:, None], plain, plain / shrinkage(fit.test))


def _table(genotypes: Genotypes, coordinates: Floats) -> pd.DataFrame:
    axes = pd.DataFrame(coordinates, columns=[f"PC{number + 1}" for number in range(coordinates.shape[1])])
    return pd.concat([genotypes.samples.filter(["family", "sample"]).reset_index(drop=True), axes], axis=1)
