"""Where heritability lies: each annotation's share of it, and what the annotation itself adds."""

import numpy as np
import pandas as pd
from scipy.special import stdtr

from analysis.arrays import Floats
from analysis.heritability.fit import Fit
from analysis.heritability.tagging import Tagging


def enrichment_table(tagging: Tagging, fit: Fit) -> pd.DataFrame:
    """A row per annotation that varies.

    `enrichment` is a binary annotation's share of h² over its share of variants, and `enrichment_p` tests
    h² per variant inside against outside. `tau` is its coefficient given the other annotations, and
    `tau_star` is that per standard deviation of the annotation, relative to the mean h² per variant.
    Without `tagging.categories`, only `tau` is known.

    References
    ----------
    Finucane et al. (2015), Nature Genetics 47:1228. Gazal et al. (2017), Nature Genetics 49:1421.
    """
    freedom = len(fit.deleted)
    tau, tau_se = fit.coefficients[:-1], fit.error(lambda c: c[..., :-1])
    terms = pd.DataFrame(
        {"annotation": tagging.terms, "tau": tau, "tau_se": tau_se, "tau_p": _p(tau, tau_se, freedom)}
    )
    categories = tagging.categories
    if categories is None:
        return terms
    totals = categories.totals
    is_set = categories.binary & (categories.deviations > 0)
    size = np.where(is_set, categories.means, np.nan)

    def shares(coefficients: Floats) -> Floats:
        taus = coefficients[..., :-1]
        return np.asarray(taus @ categories.overlap.T / (taus @ totals)[..., None])

    def excess(coefficients: Floats) -> Floats:
        inside, everywhere = coefficients[..., :-1] @ categories.overlap.T, coefficients[..., :-1] @ totals
        return np.asarray(inside / size - (everywhere[..., None] - inside) / (1 - size))

    share, share_se = (np.where(is_set, v, np.nan) for v in (shares(fit.coefficients), fit.error(shares)))
    table = pd.DataFrame(
        {
            "annotation": categories.names,
            "variant_share": size,
            "h2_share": share,
            "h2_share_se": share_se,
            "enrichment": share / size,
            "enrichment_se": share_se / size,
            "enrichment_p": _p(excess(fit.coefficients), fit.error(excess), freedom),
        }
    ).merge(terms, how="left", on="annotation")

    def relative(coefficients: Floats) -> Floats:
        return np.asarray(coefficients[..., :-1] / (coefficients[..., :-1] @ totals)[..., None])

    for name, values in (("tau_star", relative(fit.coefficients)), ("tau_star_se", fit.error(relative))):
        by_term = table["annotation"].map(dict(zip(tagging.terms, values, strict=True)))
        table[name] = by_term * categories.deviations * categories.variants
    return table.loc[categories.deviations > 0].reset_index(drop=True)


def _p(value: Floats, error: Floats, freedom: int) -> Floats:
    return np.asarray(2 * stdtr(freedom, -np.abs(value) / np.where(error > 0, error, np.nan)))
