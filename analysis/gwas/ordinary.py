"""Tests of a variant's allele count: regression, trend tests, genomic control and fixed-effect pooling."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.arrays import Bools, Floats
from analysis.association.genomic_control import Factor, corrected
from analysis.association.inflation import Inflation, inflation
from analysis.errors import InputError
from analysis.gwas.packed_fit import fit_packed
from analysis.gwas.regression import Fit, Null, fit, wald_tail
from analysis.gwas.scan import Scan, dosages_of, over_batches, scan_table
from analysis.meta.models import fixed_effects, weighted
from analysis.readers.genotypes import Genotypes
from analysis.tails import chisq_tail

_STEP = "Testing variants"


def regression_scan(genotypes: Genotypes, null: Null) -> Scan:
    """Linear regression with t tests, or logistic regression with Wald tests, as in `plink2 --glm`."""
    return regression_result(null, _fit_all(genotypes, null))


def _fit_all(genotypes: Genotypes, null: Null) -> Fit:
    def batch(variants: slice) -> Fit:
        return fit(null, dosages_of(genotypes, variants, null.people)[:, None])

    if null.logistic or genotypes.has_dosages:
        return over_batches(_STEP, genotypes, batch, Fit.joined)
    return fit_packed(_STEP, genotypes, null)


def regression_result(null: Null, fitted: Fit) -> Scan:
    beta, se = fitted.beta[:, 0], fitted.se[:, 0]
    columns = {"beta": beta, "se": se, **firth_column(null, fitted)}
    table = scan_table(fitted.n, fitted.means[:, 0] / 2, wald_tail(null, fitted, (beta / se) ** 2), columns)
    test = "Logistic regression" if null.logistic else "Linear regression"
    return Scan(test, len(null.people), table, (*null.notes, *firth_note(fitted)))


def firth_column(null: Null, fitted: Fit) -> dict[str, np.ndarray]:
    return {"firth": fitted.firth.astype(np.int8)} if null.logistic else {}


def firth_note(fitted: Fit) -> list[str]:
    count = fitted.firth.sum()
    return [f"Variants that separate cases from controls, and so had a Firth fit: {count:,}."] * bool(count)


def trend_scan(genotypes: Genotypes, null: Null, *, binary: bool, eigenstrat: bool) -> Scan:
    """A trend test from r, the correlation of allele count and trait once both are adjusted.

    Armitage's (1955) statistic is N r². EIGENSTRAT's (Price et al. 2006) is (N - K - 1) r² for K axes.
    Each further covariate column takes one from N. `null` must be linear; for a binary trait, the effect
    is the one-step estimate of the log odds ratio.
    """
    fitted = _fit_all(genotypes, null)
    beta = fitted.beta[:, 0]
    t_squared = (beta / fitted.se[:, 0]) ** 2
    adjusted_n = fitted.freedom + (1 if eigenstrat else 2)
    chisq = adjusted_n * t_squared / (t_squared + fitted.freedom)
    se = fitted.se[:, 0] * np.sqrt((t_squared + fitted.freedom) / adjusted_n)
    scale = null.gram[0, 0] / len(null.people) if binary else 1
    columns = {"beta": beta / scale, "se": se / scale}
    table = scan_table(fitted.n, fitted.means[:, 0] / 2, chisq_tail(chisq, 1), columns)
    return Scan("Adjusted trend test" if eigenstrat else "Armitage trend test", len(null.people), table)


def inflation_of(neglog10p: Floats, variants: pd.DataFrame, used: Bools) -> Inflation:
    rows = used & ~np.isnan(neglog10p)
    if not rows.any():
        raise InputError("No variant could be tested. Lower the least allele frequency, or add people.")
    chrom, pos = (variants[name].to_numpy()[rows] for name in ("chrom", "pos"))
    return inflation(np.sort(neglog10p[rows]), chrom, pos)


def genomic_control(scan: Scan, variants: pd.DataFrame, used: Bools) -> Scan:
    """Divide every chi-square by the lambda of the `used` variants, if above 1 (Devlin and Roeder 1999)."""
    neglog10p = scan.table["neglog10p"].to_numpy()
    found = inflation_of(neglog10p, variants, used)
    if not found.is_meaningful:
        raise InputError(f"Genomic control needs the whole genome, but the tests cover {found.covers}.")
    factor = Factor("median", found.lambda_gc, found.variants)
    table = scan.table.assign(
        se=scan.table["se"] * factor.divisor**0.5, neglog10p=corrected(neglog10p, factor).astype(np.float32)
    )
    return replace(scan, test=f"χ² divided by {factor.divisor:.2f}", table=table)


def pooled(scans: Sequence[Scan]) -> Scan:
    """The inverse-variance weighted mean of separate groups' effects."""
    n, frequency, beta, se = (
        np.array([scan.table[name] for scan in scans], float) for name in ("n", "frequency", "beta", "se")
    )
    mean = fixed_effects(weighted(beta, se))
    overall = np.nansum(n * frequency, axis=0) / np.maximum(n.sum(axis=0), 1)
    columns = {"beta": mean.beta, "se": mean.se}
    table = scan_table(n.sum(axis=0), overall, chisq_tail((mean.beta / mean.se) ** 2, 1), columns)
    return Scan(f"Fixed effects over {len(scans)} groups", sum(scan.people for scan in scans), table)


def tails_by_model(genotypes: Genotypes, nulls: Sequence[Null]) -> Floats:
    """-log10 p by null model and variant, from one pass. Logistic models are tested by their scores."""
    everyone = np.unique(np.concatenate([null.people for null in nulls]))

    def batch(variants: slice) -> Floats:
        dosages, tails = dosages_of(genotypes, variants, everyone), []
        for null in nulls:
            is_whole = len(null.people) == len(everyone)
            own = dosages if is_whole else dosages.take(np.searchsorted(everyone, null.people), axis=1)
            fitted = fit(null, own[:, None], score=True)
            tails.append(wald_tail(null, fitted, (fitted.beta / fitted.se)[:, 0] ** 2))
        return np.array(tails, np.float32)

    return over_batches("Testing with each number of PCs", genotypes, batch, np.hstack)
