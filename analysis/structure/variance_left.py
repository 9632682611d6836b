"""The eigenvalues that a PCA did not compute, through their sum and their sum of squares."""

import numpy as np

from analysis.readers.genotypes import Genotypes
from analysis.structure.pca import Pca, relationship_times
from analysis.structure.tracy_widom import Significance, significance

_EXACT_WORK, _EXACT_COLUMNS = 2e11, 512
_PROBES = 48
_STEP = "Testing the axes"


def is_exact(pca: Pca) -> bool:
    return bool(pca.fitted.sum() * len(pca.fitted) * len(pca.rows) <= _EXACT_WORK)


def axis_significance(genotypes: Genotypes, pca: Pca, *, quick: bool = False, seed: int = 0) -> Significance:
    """Tracy-Widom tests of a PCA's axes.

    The sums are exact for small data, unless `quick`. Otherwise the sum of squares comes from random
    probes (Hutchinson 1990, Commun. Stat. Simul. Comput. 19:433), and a statistic can be off by 1.
    """
    matrix, axes = pca.matrix(genotypes), pca.vectors[pca.fitted]
    size, rng = len(axes), np.random.default_rng(seed)
    left = size - 1 - axes.shape[1]
    if left < 1:
        return significance(pca.values, 0, 0, size)
    if size <= _PROBES or (is_exact(pca) and not quick):
        starts = range(0, size, _EXACT_COLUMNS)
        blocks = (np.eye(size, min(_EXACT_COLUMNS, size - start), -start) for start in starts)
    else:
        blocks = (rng.choice([-1.0, 1.0], (size, _PROBES)) for _ in range(1))
    length = trace = squares = 0.0
    for block in blocks:
        probes = block - block.mean(axis=0) - axes @ (axes.T @ block)
        image = relationship_times(matrix, pca.fitted, probes, _STEP)
        image -= axes @ (axes.T @ image)
        length, trace, squares = (
            length + (probes**2).sum(),
            trace + (probes * image).sum(),
            squares + (image**2).sum(),
        )
    mean, variance = trace / length, squares / length - (trace / length) ** 2
    if pca.slopes is None:
        mean = (pca.trace - pca.values.sum()) / left
    return significance(pca.values, left * mean, left * (variance + mean**2), size)
