"""Identity-by-state distances between people, with clustering and multidimensional scaling."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from analysis.arrays import Bools, Floats, Ints, slices
from analysis.errors import InputError
from analysis.readers.genotypes import Genotypes
from analysis.runtime.blocks import all_blocks
from analysis.runtime.progress import report_progress
from analysis.structure.bit_planes import add_differences
from analysis.structure.lanczos import leading_eigenpairs
from analysis.structure.pca import check_components
from analysis.structure.projection import call_rates
from analysis.structure.relatives import person_planes

MAX_PEOPLE = 20_000
_VARIANTS_AT_ONCE, _PEOPLE_AT_ONCE, _SPARE_PASSES = 32_768, 32, 30


@dataclass(frozen=True)
class Scaling:
    """`coordinates` is (people, axes), and `tree` a SciPy linkage matrix."""

    coordinates: Floats
    tree: Floats

    def clusters(self, count: int) -> Ints:
        """Numbered from 1, the largest first."""
        found = fcluster(self.tree, count, "maxclust") - 1
        return np.argsort(np.argsort(-np.bincount(found), kind="stable"))[found] + 1


def check_size(people: int) -> None:
    if people > MAX_PEOPLE:
        raise InputError(
            f"Distances between all pairs are limited to {MAX_PEOPLE:,} people, and there are {people:,}. "
            "Use the PCs."
        )


def comparable(genotypes: Genotypes, rows: Ints) -> Bools:
    """People with over half of their calls, any two of whom therefore share some."""
    return np.asarray(call_rates(genotypes, rows) > 0.5)


def ibs_distances(genotypes: Genotypes, rows: Ints, people: Bools) -> Floats:
    """The share of alleles that differ, over the variants called in both people: 1 - PLINK's DST."""
    size = int(people.sum())
    check_size(size)
    differing, compared = np.zeros((2, size, size), np.float32)
    for part in slices(len(rows), _VARIANTS_AT_ONCE):
        planes = person_planes(genotypes, rows[part], people)

        def block(some: slice, planes: np.ndarray = planes) -> None:
            add_differences(planes, some.start, some.stop, differing, compared)

        all_blocks("Comparing people", block, slices(size, _PEOPLE_AT_ONCE), here=True)
    for person in range(1, size):
        differing[person, :person] /= compared[person, :person]
    distances: Floats = np.add(differing, differing.T)
    return distances


def scale_and_cluster(distances: Floats, axes: int = 4, seed: int = 0) -> Scaling:
    """Classical scaling (Torgerson 1952, Psychometrika 17:401) and complete-linkage clustering."""
    check_components(axes, len(distances), "people")
    squares = distances**2

    def product(columns: Floats) -> Floats:
        report_progress("Scaling the distances", 0.5)
        image = (squares @ (columns - columns.mean(axis=0)).astype(squares.dtype)).astype(float)
        centred: Floats = (image.mean(axis=0) - image) / 2
        return centred

    values, vectors, _ = leading_eigenpairs(
        product, len(squares), axes, _SPARE_PASSES, np.random.default_rng(seed)
    )
    report_progress("Clustering", 0.5)
    tree = linkage(squareform(distances, checks=False), "complete")
    return Scaling(vectors * np.sqrt(np.maximum(values, 0)), tree)
