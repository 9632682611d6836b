"""Models side by side: how well each fits, what each expects, and alpha inside an annotation."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Ints
from analysis.errors import InputError
from analysis.heritability.alpha import Contrast, contrast_alphas
from analysis.heritability.fit import block_edges
from analysis.heritability.setup import UNIFORM, USUAL_ALPHA, Model, Setup
from analysis.heritability.study_fits import (
    family_and_likelihood,
    heritability_of,
    observations_of,
    panel_of,
    profile_of,
    tagging_of,
)
from analysis.runtime.cache import cached

_SCORE_BINS, _FEWEST_IN_BIN = 30, 250
_MAF_EDGES = (0, 0.01, 0.02, 0.035, 0.05, 0.075, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5)
_FEWEST_FOR_ALPHA = 200


def usual_models(chosen: Model) -> list[Model]:
    """Five without annotations, and the chosen one; all with its kind of inflation."""
    plain = Model(inflation=chosen.inflation)
    models = [
        *(replace(plain, alpha=alpha) for alpha in (UNIFORM, USUAL_ALPHA, 0.0, None)),
        replace(plain, thin=True),
    ]
    own = replace(chosen, method="likelihood", all_variants=False)
    return [*models, own] if own.name not in [model.name for model in models] else models


def compare_models(setup: Setup, models: Sequence[Model]) -> pd.DataFrame:
    """The best first. Every model is fitted to the same variants, with the same weights."""
    panel_of(setup).measured_together(observations_of(setup).rows, sorted({model.thin for model in models}))
    null, rows = family_and_likelihood(setup, models[0])[1].null, []
    for model in models:
        fit = heritability_of(setup, model)
        rows.append(
            {
                "model": model.name,
                "alpha": fit.alpha,
                "parameters": fit.parameters,
                "log_likelihood": fit.log_likelihood,
                "gain_over_null": fit.log_likelihood - null,
                "aic": fit.aic,
                "h2": fit.h2.value,
                "h2_se": fit.h2.se,
                "intercept": fit.intercept.value,
                "intercept_se": fit.intercept.se,
            }
        )
    table = pd.DataFrame(rows).sort_values("aic", kind="stable", ignore_index=True)
    return table.assign(delta_aic=table["aic"] - table["aic"].min())


def by_frequency(setup: Setup, models: Sequence[Model]) -> pd.DataFrame:
    """For each model and band of MAF, the mean expected h² of a variant, relative to the mean of all."""
    source, tables = panel_of(setup), []
    maf = source.panel.maf
    band = np.searchsorted(_MAF_EDGES, maf)
    counts = np.bincount(band)
    held = counts > 0
    for model in models:
        fit = heritability_of(setup, model)
        expected = source.expected(model, fit.alpha, fit.taus)
        means = {"maf": maf, "relative_h2": expected / expected.mean()}
        columns = {name: np.bincount(band, values)[held] / counts[held] for name, values in means.items()}
        tables.append(pd.DataFrame({"model": model.name, "variants": counts[held], **columns}))
    return pd.concat(tables, ignore_index=True)


def by_ld_score(setup: Setup, model: Model) -> pd.DataFrame:
    """Mean χ², observed and fitted, in bins of LD score. Errors allow for LD within blocks of variants.

    As in the fits, a variant is weighted down by its overcount, and the bins are of equal weight.
    With annotations, the LD score is the heritability tagged, in units of the mean per variant.
    """

    def compute() -> pd.DataFrame:
        fit, seen = heritability_of(setup, model), observations_of(setup)
        tagging, tests = tagging_of(setup, model, seen.rows), seen.tests
        tagged = tagging.scores @ np.array(list(fit.taus.values()), tagging.scores.dtype)
        is_scaled = len(tagging.terms) > 1 and fit.h2.value > 0
        score = tagged * tagging.totals.max() / fit.h2.value if is_scaled else tagging.scores[:, 0]
        level, signal = fit.intercept.value, tests.n * tagged
        if model.method == "likelihood" and model.inflation == "intercept":
            fitted = 1 + (level - 1) * tests.n / tests.n.mean() + signal
        else:
            fitted = level + signal * (level if model.inflation == "scaled" else 1)
        weights = 1 / np.maximum(tagging.overcount, 1)
        bins = _bins_of_equal_weight(score, weights, min(_SCORE_BINS, len(score) // _FEWEST_IN_BIN))
        sizes, chisq = np.bincount(bins), tests.z**2
        totals = np.where(sizes > 0, np.bincount(bins, weights), 1)
        columns = {"ld_score": score, "chisq": chisq, "fitted": fitted}
        means = {name: np.bincount(bins, weights * values) / totals for name, values in columns.items()}
        lengths = np.diff(block_edges(len(score)))
        cells = np.repeat(np.arange(len(lengths)), lengths) * len(sizes) + bins
        residuals = np.bincount(cells, weights * (chisq - means["chisq"][bins]), len(lengths) * len(sizes))
        se = np.sqrt((residuals.reshape(len(lengths), -1) ** 2).sum(axis=0)) / totals
        return pd.DataFrame({"variants": sizes, **means, "chisq_se": se}).loc[sizes > 0]

    return cached(("by LD score", setup.key(), model.key()), compute)


def _bins_of_equal_weight(values: Floats, weights: Floats, count: int) -> Ints:
    step = max(1, len(values) // 50_000)
    shares = np.arange(1, count) / count
    edges = np.quantile(values[::step], shares, weights=weights[::step], method="inverted_cdf")
    return np.searchsorted(edges, values)


def alpha_inside(setup: Setup, model: Model, annotation: str) -> Contrast:
    """alpha inside and outside one of the model's binary annotations. The others are not in this fit."""

    def compute() -> Contrast:
        source, rows, plain = panel_of(setup), observations_of(setup).rows, Model(inflation=model.inflation)
        given = source.annotated(model)
        if annotation not in given.names[1:]:
            raise InputError(
                f"There is no annotation “{annotation}”. Choose from: {', '.join(given.names[1:])}."
            )
        values = given.values[:, given.names.index(annotation)]
        if not np.isin(values, (0, 1)).all():
            raise InputError(f"{annotation} is continuous, so it has no inside. Choose a binary annotation.")
        if min(values.sum(), len(values) - values.sum()) < _FEWEST_FOR_ALPHA:
            raise InputError(f"α needs {_FEWEST_FOR_ALPHA} variants both inside and outside {annotation}.")
        inside, start = source.family_inside(rows, values > 0), profile_of(setup, plain).alpha
        whole, likelihood = family_and_likelihood(setup, plain)
        return contrast_alphas(whole, inside, likelihood, start)

    return cached(("alpha inside", setup.key(), model.key(), annotation), compute)
