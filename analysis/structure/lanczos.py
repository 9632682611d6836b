"""Leading eigenvectors of a symmetric matrix that can only be multiplied."""

from collections.abc import Callable
from itertools import count

import numpy as np

from analysis.arrays import Bools, Floats

Product = Callable[[Floats], Floats]

TOLERANCE = 1e-3
_BLOCK, _EXACT_SIZE = 16, 400
_FEWEST_PASSES, _MOST_PASSES = 7, 80
_ABOVE_BULK = 1.05


def leading_eigenpairs(
    product: Product, size: int, wanted: int, spare_passes: int, rng: np.random.Generator
) -> tuple[Floats, Floats, Bools]:
    """Eigenvalues, eigenvectors and whether each has converged, by block Lanczos with thick restarts.

    Axes in the noise bulk converge slowly and mean nothing, so beyond `spare_passes` only those that
    stand above it are waited for (Wu and Simon 2000, SIAM J. Matrix Anal. Appl. 22:602).
    """
    kept = wanted + _BLOCK
    room = kept + 12 * _BLOCK
    if size <= max(_EXACT_SIZE, room + _BLOCK):
        values, vectors = np.linalg.eigh(product(np.eye(size)))
        return values[::-1][:wanted], vectors[:, ::-1][:, :wanted], np.ones(wanted, bool)
    basis, projected, used = np.empty((room, size)), np.zeros((room, room)), 0
    block = _orthonormal(rng.standard_normal((size, _BLOCK)))
    for passes in count(1):
        new, used = slice(used, used + _BLOCK), used + _BLOCK
        basis[new], known = block.T, basis[:used]
        image = product(block)
        projected[:used, new] = known @ image
        image -= known.T @ projected[:used, new]
        values, small = (part[..., ::-1] for part in np.linalg.eigh(projected[:used, :used], "U"))
        if used >= kept:
            last = small[new, :wanted]
            residuals = np.sqrt(np.abs((last * (image.T @ image @ last)).sum(axis=0)))
            converged = residuals <= TOLERANCE * values[:wanted]
            in_bulk = values[:wanted] < _ABOVE_BULK * values[wanted + _BLOCK // 2]
            is_enough = passes >= max(_FEWEST_PASSES, spare_passes) and (converged | in_bulk).all()
            if is_enough or passes >= _MOST_PASSES or converged.all():
                break
        # A second sweep keeps the block orthogonal even where the matrix's rank has run out.
        block = _orthonormal(image)
        block = _orthonormal(block - known.T @ (known @ block))
        if used + _BLOCK > room:
            basis[:kept], used = small[:, :kept].T @ known, kept
            projected[:kept, :kept] = np.diag(values[:kept])
    return values[:wanted], known.T @ small[:, :wanted], converged


def _orthonormal(columns: Floats) -> Floats:
    return np.linalg.qr(columns)[0]
