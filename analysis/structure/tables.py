"""The procedure's results as tables to save, the same from the page and from the command."""

import pandas as pd

from analysis.arrays import Ints
from analysis.structure.assignment import assign
from analysis.structure.recipe import Recipe
from analysis.structure.study_structure import Structure, fitted_genotypes, genotypes_of, structure_of
from analysis.study.study import Study

_VARIANT_COLUMNS = {
    "id": "variant",
    "chrom": "chrom",
    "pos": "pos",
    "alt": "effect_allele",
    "ref": "other_allele",
}


def pcs_table(structure: Structure, min_probability: float) -> pd.DataFrame:
    """The study's people. `sample` and the PCs come first."""
    table = structure.table
    if structure.similarity:
        table = table.drop(columns="role").join(assign(structure.similarity, min_probability))
    return table[list(dict.fromkeys(["sample", *structure.axes, *table.columns]))]


def over_reference_table(structure: Structure, min_probability: float) -> pd.DataFrame:
    """The study's people and then the panel's, told apart by `sampleset` as in pgsc_calc's files."""
    assert structure.reference is not None
    own = pcs_table(structure, min_probability).filter(["sample", "family", *structure.axes, "most_similar"])
    panel = structure.reference.rename(columns={"label": "reference_group"})
    return pd.concat([own.assign(sampleset="study"), panel.assign(sampleset="reference")], ignore_index=True)


def loadings_table(study: Study, recipe: Recipe) -> pd.DataFrame:
    structure = structure_of(study, recipe)
    pca = structure.fit.pca
    return (
        _variants(study, recipe, pca.rows)
        .assign(frequency=pca.frequency.round(6))
        .join(pd.DataFrame(pca.loadings, columns=structure.axes))
    )


def hardy_weinberg_table(study: Study, recipe: Recipe) -> pd.DataFrame:
    tested = structure_of(study, recipe).fit.hardy_weinberg
    assert tested is not None
    return _variants(study, recipe, tested["row"].to_numpy()).join(
        tested.drop(columns="row").add_prefix("neglog10p_")
    )


def mds_table(study: Study, recipe: Recipe, clusters: int) -> pd.DataFrame:
    """Everyone, with missing values for those who lack half of their calls."""
    from analysis.structure.study_ancestry import compared, scaling_of

    scaled, samples = scaling_of(study, recipe), genotypes_of(study, recipe.genotypes).samples
    axes = {f"MDS{number}": values for number, values in enumerate(scaled.coordinates.T, 1)}
    places = pd.DataFrame(axes, samples.index[compared(study, recipe)[1]])
    return samples.filter(["sample", "family"]).join(places.assign(cluster=scaled.clusters(clusters)))


def _variants(study: Study, recipe: Recipe, rows: Ints) -> pd.DataFrame:
    variants = fitted_genotypes(study, recipe).variants.iloc[rows]
    return variants[list(_VARIANT_COLUMNS)].rename(columns=_VARIANT_COLUMNS).reset_index(drop=True)
