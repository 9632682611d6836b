"""A linear mixed model that leaves the tested chromosome out of the kinship matrix.

Matrices are single precision, in Fortran order, and only their lower triangles are kept.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.optimize import minimize_scalar

from analysis.arrays import Floats, Ints
from analysis.errors import InputError
from analysis.genome import LAST_AUTOSOME, UNPLACED, chromosome_name
from analysis.gwas.regression import Fit, Null, fit, linear_null, wald_tail
from analysis.gwas.scan import Scan, dosages_of, scan_table
from analysis.gwas.triangles import add_products, factorise, pack, unpack, whiten
from analysis.readers.genotypes import Genotypes
from analysis.runtime.cache import remembered
from analysis.runtime.progress import report_progress

MOST_PEOPLE = 25_000
KINSHIP_LEAST_FREQUENCY = 0.01
_MOST_HERITABLE, _HERITABILITY_TOLERANCE = 0.99, 0.01
_BLOCK, _KEPT_BYTES = 2_048, 300 << 20
_UNBALANCED = 0.1


def mixed_scan(
    genotypes: Genotypes, null: Null, case_share: float | None = None, *, key: object = None
) -> Scan:
    """Generalised least squares, with covariance proportional to h K + (1 - h) I.

    K is the kinship from the other chromosomes' standardised autosomal variants (Yang et al. 2014). h is
    estimated once, by REML with all of them, and not again for each variant (Kang et al. 2010). Missing
    genotypes take the mean.

    Parameters
    ----------
    null
        A linear model, whatever the trait.
    case_share
        Given for a binary trait, to put effects on the scale of log odds ratios.
    key
        Names the genotypes, so that kinship, if it is small, stays in memory for the next trait or covariate.
    """
    people, chrom = null.people, genotypes.variants["chrom"].to_numpy()
    if len(people) > MOST_PEOPLE:
        raise InputError(f"The mixed model takes up to {MOST_PEOPLE:,} people, not {len(people):,}.")
    rows_of = {int(code): np.flatnonzero(chrom == code) for code in np.unique(chrom)}
    autosomes: dict[int, Ints] = {c: rows for c, rows in rows_of.items() if UNPLACED < c <= LAST_AUTOSOME}
    measure = partial(_Kinship, genotypes, people, autosomes)
    size = 4 * _triangle_cells(people) * (len(autosomes) + 1)
    is_kept = key is not None and size <= _KEPT_BYTES
    kinship = remembered(("kinship", key, people.tobytes()), size, measure) if is_kept else measure()
    room = _room_for(people)
    heritability = _reml(kinship, null, room)

    n: list[Ints] = []
    fits, frequency = [], []
    for code, rows in rows_of.items():
        step = f"Mixed model: chromosome {chromosome_name(code)}"
        report_progress(step, sum(map(len, n)) / len(chrom))
        factor = kinship.factor(heritability, room, without=code)
        whitened = _whitened_null(null, whiten(factor, null.rows).T)
        for centred, called, means in _centred_blocks(genotypes, rows, people):
            fits.append(fit(whitened, whiten(factor, centred)[:, None]))
            n.append(called)
            frequency.append(means / 2)
            report_progress(step, sum(map(len, n)) / len(chrom))

    fitted, scale = Fit.joined(fits), case_share * (1 - case_share) if case_share else 1
    beta, se = fitted.beta[:, 0] / scale, fitted.se[:, 0] / scale
    tail = wald_tail(null, fitted, (beta / se) ** 2)
    table = scan_table(np.concatenate(n), np.concatenate(frequency), tail, {"beta": beta, "se": se})
    table = table.set_axis(np.concatenate(list(rows_of.values()))).sort_index().reset_index(drop=True)
    notes = []
    if case_share and min(case_share, 1 - case_share) < _UNBALANCED:
        notes.append(f"With {case_share:.1%} cases, a linear mixed model overstates rare variants' evidence.")
    return Scan(f"Kinship explains {heritability:.0%}", len(people), table, tuple(notes))


def _centred_blocks(genotypes: Genotypes, rows: Ints, people: Ints) -> Iterator[tuple[Floats, Ints, Floats]]:
    for block in np.array_split(rows, -(-len(rows) // _BLOCK)):
        values = dosages_of(genotypes, block, people)
        missing = np.isnan(values)
        called = len(people) - np.count_nonzero(missing, axis=1)
        np.copyto(values, 0, where=missing)
        means = values.sum(axis=1) / np.maximum(called, 1).astype(np.float32)
        values -= means[:, None]
        np.copyto(values, 0, where=missing)
        yield values, called, means


class _Kinship:
    """Sums of products of standardised genotypes, packed. Chromosomes' own sums are kept while they fit.

    They do not depend on the trait or the covariates, so threads may share them.
    """

    def __init__(self, genotypes: Genotypes, people: Ints, autosomes: dict[int, Ints]) -> None:
        self._genotypes, self._people, self._autosomes = genotypes, people, autosomes
        self._kept: dict[int, Floats] = {}
        self._counts: dict[int, int] = {}
        self._total, room = np.zeros(_triangle_cells(people), np.float32), _room_for(people)
        for done, code in enumerate(autosomes if len(autosomes) > 1 else ()):
            report_progress("Mixed model: kinship", done / len(autosomes))
            own, self._counts[code] = self._sum(code, room)
            self._total += own
            if (done + 2) * own.nbytes <= _KEPT_BYTES:
                self._kept[code] = own
        if np.count_nonzero(list(self._counts.values())) < 2:
            raise InputError("Leaving one chromosome out needs common variants on two or more autosomes.")

    def _sum(self, code: int, room: Floats) -> tuple[Floats, int]:
        room[:], count = 0, 0
        for centred, _, means in _centred_blocks(self._genotypes, self._autosomes[code], self._people):
            spread = np.sqrt(np.einsum("vi,vi->v", centred, centred) / len(self._people))
            used = (np.minimum(means, 2 - means) >= 2 * KINSHIP_LEAST_FREQUENCY) & (spread > 0)
            if used.any():
                scaled = centred[used] / spread[used, None]
                add_products(room, np.asfortranarray(scaled.T, np.float32))
                count += len(scaled)
        return pack(room), count

    def factor(self, heritability: float, room: Floats, without: int = UNPLACED) -> Floats:
        """The Cholesky factor of the covariance, written over `room`."""
        covariance: Floats
        if without in self._kept:
            covariance = self._total - self._kept[without]
        elif without in self._autosomes:
            covariance = self._sum(without, room)[0]
            np.subtract(self._total, covariance, out=covariance)
        else:
            covariance = self._total.copy()
        covariance *= heritability / (sum(self._counts.values()) - self._counts.get(without, 0))
        unpack(covariance, room)
        room[np.diag_indices(len(room))] += 1 - heritability
        if not factorise(room):
            raise InputError("The kinship matrix is singular. Remove duplicated people, or add variants.")
        return room


def _triangle_cells(people: Ints) -> int:
    return len(people) * (len(people) + 1) // 2


def _room_for(people: Ints) -> Floats:
    """One matrix serves every step, since fresh pages cost half as much as factorising them."""
    return np.zeros((len(people), len(people)), np.float32, order="F")


def _reml(kinship: _Kinship, null: Null, room: Floats) -> float:
    def deviance(heritability: float) -> float:
        report_progress("Mixed model: variance components", 0.5)
        factor = kinship.factor(heritability, room)
        whitened = whiten(factor, np.roll(null.rows, -1, axis=0)).T.astype(float)
        *of_covariates, of_residual = np.log(np.diag(np.linalg.qr(whitened, mode="r")) ** 2)
        determinant = 2 * np.log(np.diag(factor).astype(float)).sum()
        return float(determinant + sum(of_covariates) + (len(factor) - null.columns) * of_residual)

    best = minimize_scalar(
        deviance, bounds=(0, _MOST_HERITABLE), method="bounded", options={"xatol": _HERITABILITY_TOLERANCE}
    )
    return float(best.x)


def _whitened_null(null: Null, whitened_rows: Floats) -> Null:
    response, basis = whitened_rows[:, 0], np.linalg.qr(whitened_rows[:, 1:].astype(float))[0]
    residual = response - basis @ (response @ basis)
    rows = np.ascontiguousarray(basis.T)  # The kernels would be compiled again for another layout.
    return replace(linear_null(null.people, residual, rows), has_intercept=False)
