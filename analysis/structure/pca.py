"""Principal components of genotypes, as they are."""

from dataclasses import dataclass

import numpy as np

from analysis.arrays import Bools, Floats, Ints
from analysis.errors import InputError
from analysis.readers.genotypes import Genotypes
from analysis.structure.lanczos import leading_eigenpairs
from analysis.structure.standardised import GenotypeMatrix, alt_frequency, genotype_counts, standard_values

_SPARE_GENOTYPES = 4e9
_NO_VARIANCE = 1e-6


@dataclass(frozen=True)
class Pca:
    """
    Attributes
    ----------
    values
        Eigenvalues of the relationship matrix, on PLINK's scale.
    vectors
        Shaped (people, components), of length 1 over the `fitted` people. The others are plain projections.
    rows, frequency, loadings
        For each variant used: its row of the genotypes, its ALT frequency and its weights (of length 1).
    converged
        False for an axis in the noise bulk, whose eigenvalue is then a slight underestimate.
    trace
        The sum of all eigenvalues, before any regression on earlier variants.
    """

    values: Floats
    vectors: Floats
    fitted: Bools
    rows: Ints
    frequency: Floats
    loadings: Floats
    converged: Bools
    trace: float
    slopes: Floats | None = None

    def matrix(self, genotypes: Genotypes) -> GenotypeMatrix:
        return GenotypeMatrix(genotypes, self.rows, standard_values(self.frequency), self.slopes)


def relationship_times(matrix: GenotypeMatrix, fitted: Bools, columns: Floats, step: str) -> Floats:
    """The relationship matrix of the `fitted` people times `columns`, which has a row for each of them."""
    weights = np.zeros((len(fitted), columns.shape[1]), np.float32)
    weights[fitted] = columns
    return matrix.by_person(matrix.by_variant(weights, step), step)[fitted] / len(matrix.rows)


def principal_components(
    genotypes: Genotypes,
    components: int = 10,
    *,
    rows: Ints | None = None,
    people: Bools | None = None,
    regress: int = 0,
    seed: int = 0,
) -> Pca:
    """PCA of genotypes scaled by sqrt(2p(1 - p)), with missing calls at the mean.

    Parameters
    ----------
    rows
        The variants to use, by default all. Those that do not vary are left out.
    people
        Who defines the axes, by default everyone.
    regress
        Replace each variant by its residual on this many before it on the chromosome.

    References
    ----------
    Patterson, Price and Reich (2006), PLoS Genetics 2:e190.
    """
    rows = np.arange(len(genotypes.variants)) if rows is None else rows
    fitted = np.ones(len(genotypes.samples), bool) if people is None else people
    size = int(fitted.sum())
    check_components(components, size, "people")
    counts = genotype_counts(genotypes, rows, fitted)
    frequency = alt_frequency(counts)
    varies = (frequency > 0) & (frequency < 1)
    rows, frequency = rows[varies], frequency[varies]
    check_components(components, len(rows), "variants that vary")
    values_by_code, slopes = standard_values(frequency), None
    squares = (counts[varies] * values_by_code**2).sum(axis=1)
    if regress:
        from analysis.structure.pruning import slopes_on_previous

        slopes = slopes_on_previous(genotypes, rows, fitted, regress, np.sqrt(squares))
    matrix, passes = GenotypeMatrix(genotypes, rows, values_by_code, slopes), iter(range(1, 1000))
    values, leading, converged = leading_eigenpairs(
        lambda columns: relationship_times(matrix, fitted, columns, f"Finding the axes, pass {next(passes)}"),
        size,
        components,
        int(_SPARE_GENOTYPES / (len(fitted) * len(rows))),
        np.random.default_rng(seed),
    )
    if (rank := int((values > _NO_VARIANCE * max(values[0], 1)).sum())) < components:
        raise InputError(
            f"The genotypes vary along only {rank} axes. Ask for fewer than {components} components."
        )
    vectors = np.zeros((len(fitted), components))
    vectors[fitted] = leading * np.where((leading**3).sum(axis=0) < 0, -1, 1)
    singular = np.sqrt(values * len(rows))
    loadings = (matrix.by_variant(vectors, "Computing loadings") / singular).astype(np.float32)
    if not fitted.all():
        vectors[~fitted] = (matrix.by_person(loadings, "Projecting people") / singular)[~fitted]
    return Pca(values, vectors, fitted, rows, frequency, loadings, converged, float(squares.mean()), slopes)


def check_components(components: int, available: int, what: str) -> None:
    if available <= components:
        raise InputError(
            f"{components} components need at least {components + 1} {what}, but there are {available:,}. "
            "Ask for fewer components."
        )
