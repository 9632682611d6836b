"""Ancestry proportions, Fst and distances for a study's genotypes, by way of the cache."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.arrays import Bools, Floats, Ints
from analysis.errors import InputError
from analysis.genome import LAST_AUTOSOME
from analysis.readers.genotypes import Genotypes
from analysis.readers.source import Kind
from analysis.runtime.cache import cached
from analysis.structure.admixture import (
    MAX_ANCESTRIES,
    Admixture,
    corners,
    fit_admixture,
    without_sampling_noise,
)
from analysis.structure.assignment import shares_between
from analysis.structure.differentiation import Differentiation, allele_counts, differentiation
from analysis.structure.distance import Scaling, check_size, comparable, ibs_distances, scale_and_cluster
from analysis.structure.recipe import Recipe
from analysis.structure.standardised import GenotypeMatrix
from analysis.structure.study_labels import column_key, labels_of, recipe_key
from analysis.structure.study_structure import (
    fitted_genotypes,
    genotypes_of,
    panel_labels,
    structure_of,
)
from analysis.study.study import Study

_DOSE_OF_CODE = np.array([2, -1, 1, 0], np.float32)


@dataclass(frozen=True)
class Shares:
    """`frame` has a column per ancestry, and the rows of `Structure.table`; NaN for someone with no call."""

    frame: pd.DataFrame
    variants: int
    notes: tuple[str, ...]


def proportions_of(study: Study, recipe: Recipe, ancestries: int | None = None) -> Shares:
    """Of the panel's groups or, given a number of `ancestries`, of that many found in the fitted people."""
    return cached(
        ("admixture", recipe_key(study, recipe), ancestries), lambda: _proportions(study, recipe, ancestries)
    )


def check_ancestries(recipe: Recipe, count: int) -> None:
    if not 2 <= count <= (most := min(MAX_ANCESTRIES, recipe.options.components + 1)):
        raise InputError(
            f"With {recipe.options.components} components, ask for 2 to {most} ancestries, not {count:,}."
        )


def _proportions(study: Study, recipe: Recipe, count: int | None) -> Shares:
    structure, reference = structure_of(study, recipe), fitted_genotypes(study, recipe)
    pca, places = structure.fit.pca, structure.fit.coordinates
    doses = GenotypeMatrix(reference, pca.rows, np.tile(_DOSE_OF_CODE, (len(pca.rows), 1)))
    fits: list[Admixture] = []
    frequencies: Floats
    if count is None:
        if structure.similarity is None:
            raise InputError(
                "Supervised proportions need a reference panel. Give one, or a number of ancestries."
            )
        names, labels = list(structure.similarity.groups), panel_labels(study, recipe).where(pca.fitted)
        alt, called = allele_counts(reference, pca.rows, labels, names)
        frequencies = np.where(called > 0, alt / np.maximum(called, 1), pca.frequency[:, None])
        alleles = called.mean(axis=0)
        vertices = np.array([places[(labels == name).to_numpy()].mean(axis=0) for name in names])
    else:
        check_ancestries(recipe, count)
        names, vertices = [f"K{number + 1}" for number in range(count)], corners(places[pca.fitted], count)
        start = shares_between(places, vertices)
        offsets = (
            pca.loadings[:, : count - 1] @ (vertices * np.sqrt(pca.values[: count - 1] * len(pca.rows))).T
        )
        guess = pca.frequency[:, None] + offsets * np.sqrt(pca.frequency * (1 - pca.frequency) / 2)[:, None]
        fits = [fit_admixture(doses, start, guess.clip(0.005, 0.995), pca.fitted)]
        frequencies, alleles = fits[0].frequencies, 2 * (fits[0].shares[pca.fitted] ** 2).sum(axis=0)
    if recipe.panel:
        if structure.alignment:
            doses = structure.alignment.matrix(genotypes_of(study, recipe.genotypes), doses)
            places = structure.table[structure.axes].to_numpy()
        fixed = without_sampling_noise(frequencies, alleles)
        fits.append(fit_admixture(doses, shares_between(places, vertices), fixed, None))
    frame = pd.DataFrame(fits[-1].shares[structure.own], columns=names).where(
        structure.table["PC1"].notna(), axis=0
    )
    notes = [
        "The estimates were still moving when the fit stopped: the data say little about this many "
        "ancestries."
    ]
    return Shares(frame, len(pca.rows), tuple(notes * (not all(fit.converged for fit in fits))))


def differentiation_of(study: Study, genotypes: str, column: str) -> Differentiation:
    """Over all the variants, except those known to lie off the autosomes."""
    item = study.named(Kind.GENOTYPES, genotypes)

    def compute() -> Differentiation:
        data = item.read(Genotypes)
        rows = np.flatnonzero(data.variants["chrom"] <= LAST_AUTOSOME)
        if not len(rows):
            raise InputError(f"{genotypes} has no variant on an autosome, and Fst is computed from those.")
        return differentiation(data, rows, labels_of(study, genotypes, column))

    return cached(("fst", item.key(), column_key(study, column)), compute)


def compared(study: Study, recipe: Recipe) -> tuple[Ints, Bools]:
    """The variants that distances are over, which are the PCA's, and the people they are between."""
    genotypes = genotypes_of(study, recipe.genotypes)
    check_size(len(genotypes.samples))
    structure = structure_of(study, recipe)
    rows = (
        np.sort(structure.alignment.rows[structure.fit.pca.rows])
        if structure.alignment
        else structure.fit.pca.rows
    )
    return rows, cached(("comparable", recipe_key(study, recipe)), lambda: comparable(genotypes, rows))


def distances_of(study: Study, recipe: Recipe) -> Floats:
    """Too large to cache."""
    return ibs_distances(genotypes_of(study, recipe.genotypes), *compared(study, recipe))


def scaling_of(study: Study, recipe: Recipe) -> Scaling:
    return cached(("mds", recipe_key(study, recipe)), lambda: scale_and_cluster(distances_of(study, recipe)))
