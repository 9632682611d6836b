"""The heritability of a study's results under a model, through the cache.

Genotypes need compiled code, which is imported only if the reference is a panel.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.arrays import Ints
from analysis.errors import InputError
from analysis.heritability.alpha import Family, Profile, check_alpha, fit_with_free_alphas, profile_alpha
from analysis.heritability.enrichment import enrichment_table
from analysis.heritability.file_taggings import from_ld_scores, from_ldak, regression_variants, scored_rows
from analysis.heritability.fit import Estimate, Fit
from analysis.heritability.likelihood import Likelihood, maximise
from analysis.heritability.observations import Observations, observe
from analysis.heritability.regression import largest_kept, regress
from analysis.heritability.setup import Model, Setup
from analysis.heritability.tagging import Tagging
from analysis.readers.annotations import Annotations
from analysis.readers.ld_scores import LDScores
from analysis.readers.source import Kind
from analysis.readers.taggings import TaggingFile
from analysis.readers.variant_keys import keyed
from analysis.runtime.cache import cached

if TYPE_CHECKING:
    from analysis.heritability.study_panels import StudyPanel

_LARGE_EFFECT = 0.01


@dataclass(frozen=True)
class Heritability:
    """On the observed scale.

    Attributes
    ----------
    ratio
        (intercept - 1) / (mean χ² - 1): the share of the inflation that is not put down to heritability.
    covers
        The variants whose heritability `h2` is.
    extent
        How much of the genome that is; empty if all of it.
    alpha
        The value used; NaN where a file's model is used.
    taus
        Each term's coefficient.
    parameters
        How many were estimated.
    """

    h2: Estimate
    intercept: Estimate
    ratio: Estimate
    mean_chisq: float
    variants: int
    sample_size: float
    reference: str
    covers: str
    extent: str
    alpha: float
    taus: dict[str, float]
    log_likelihood: float
    parameters: int
    enrichment: pd.DataFrame | None
    dropped: dict[str, int]
    notes: tuple[str, ...]
    panel_notes: tuple[str, ...]

    @property
    def aic(self) -> float:
        return 2 * self.parameters - 2 * self.log_likelihood


def panel_of(setup: Setup) -> "StudyPanel":
    from analysis.heritability.study_panels import StudyPanel

    if not setup.reference.is_panel:
        raise InputError(
            f"This needs a panel of genotypes, and {setup.reference.name} are fixed to one model."
        )
    return StudyPanel(setup.study, setup.reference)


def reference_variants(setup: Setup) -> pd.DataFrame:
    item, weights = setup.reference.item, setup.reference.weights
    if item.kind is Kind.LD_SCORES:
        return regression_variants(item.read(LDScores), weights.read(LDScores) if weights else None)
    return panel_of(setup).variants if setup.reference.is_panel else keyed(item.read(TaggingFile).variants)


def observations_of(setup: Setup) -> Observations:
    """A panel's variants are the same for any window and PCs."""
    key = replace(setup, reference=replace(setup.reference, window=None, pcs=None)).key()
    return cached(
        ("observations", key), lambda: observe(setup.results, reference_variants(setup), setup.size)
    )


def family_and_likelihood(setup: Setup, model: Model) -> tuple[Family, Likelihood]:
    seen = observations_of(setup)
    measured = panel_of(setup).measured(seen.rows, thin=model.thin)
    return measured.family, Likelihood(seen.tests, measured.overcount, model.inflation)


def profile_of(setup: Setup, model: Model) -> Profile:
    key = "alpha profile", setup.key(), model.thin, model.inflation
    return cached(key, lambda: profile_alpha(*family_and_likelihood(setup, model)))


def alpha_of(setup: Setup, model: Model) -> float:
    if not setup.reference.is_panel:
        return np.nan
    return profile_of(setup, model).alpha if model.alpha is None else check_alpha(model.alpha)


def tagging_of(setup: Setup, model: Model, rows: Ints) -> Tagging:
    """`rows` are those of the setup's observations."""
    item, weights = setup.reference.item, setup.reference.weights
    if setup.reference.is_panel:
        return panel_of(setup).tagging(rows, model, alpha_of(setup, model)).identifiable()
    if item.kind is Kind.TAGGING:
        return from_ldak(item.read(TaggingFile), rows).identifiable()
    scores = item.read(LDScores)
    scored = scored_rows(scores, weights.read(LDScores) if weights else None, rows)
    tables = [table.read(Annotations) for table in model.annotations if len(scores.annotations) > 1]
    tagging = from_ld_scores(scores, *scored, tables, common_only=model.common_only)
    return tagging.identifiable()


def heritability_of(setup: Setup, model: Model) -> Heritability:
    if model.method == "likelihood" and not setup.reference.has_likelihood:
        raise InputError("LD scores allow only LD score regression. The likelihood needs a panel or tagging.")
    if model.method == "ldsc" and model.inflation == "scaled":
        raise InputError("Only the likelihood can allow for genomic control.")
    return cached(("heritability", setup.key(), model.key()), lambda: _heritability(setup, model))


def _heritability(setup: Setup, model: Model) -> Heritability:
    alpha, seen = alpha_of(setup, model), observations_of(setup)
    tagging = tagging_of(setup, model, seen.rows)
    tests, dropped, is_partitioned = seen.tests, dict(seen.dropped), len(tagging.terms) > 1
    if model.method == "ldsc":
        fit = regress(tagging, tests, intercept=model.inflation != "none")
        if is_partitioned:
            limit = largest_kept(tests)
            tests = tests.at(tests.z**2 < limit)
            dropped |= {
                f"χ² of {limit:.0f} or more": left for left in [len(seen.rows) - len(tests.z)] if left
            }
    else:
        fit = maximise(tagging, tests, model.inflation)
    h2, intercept = fit.estimate(lambda c: c[..., :-1] @ tagging.totals), fit.estimate(lambda c: c[..., -1])
    estimates_alpha = model.alpha is None and setup.reference.is_panel
    if estimates_alpha and model.method == "likelihood" and not is_partitioned:
        free = _with_free_alpha(setup, model, alpha, fit)
        h2 = replace(h2, se=free.estimate(lambda c: c[..., 0] * tagging.totals[0]).se)
        intercept = replace(intercept, se=free.estimate(lambda c: c[..., -1]).se)
    excess = float(np.mean(tests.z**2)) - 1
    scale = 1 / excess if fit.has_intercept and excess > 0 else np.nan
    notes = list(tagging.notes)
    if large := np.count_nonzero(tests.z**2 * (1 / _LARGE_EFFECT - 1) > tests.n):
        notes.append(
            f"Variants that each explain over 1% of the variance: {large:,}. The model assumes none."
        )
    if h2.low > 1:
        notes.append("h² is above 1: there is confounding, N is understated, or the LD is another group's.")
    is_ldak = setup.reference.item.kind is Kind.TAGGING
    name, panel = setup.reference.name, panel_of(setup).panel if setup.reference.is_panel else None
    return Heritability(
        h2,
        intercept,
        Estimate(intercept.value - 1, intercept.se).times(scale),
        excess + 1,
        len(tests.z),
        float(tests.n.mean()),
        f"{name} ({panel.description})" if panel else name,
        f"the reference's variants{' with MAF over 5%' * (model.common_only and not is_ldak)}",
        seen.extent,
        alpha,
        dict(zip(tagging.terms, fit.coefficients[:-1].tolist(), strict=True)),
        fit.log_likelihood,
        len(tagging.terms) + fit.has_intercept + estimates_alpha,
        enrichment_table(tagging, fit) if is_partitioned else None,
        dropped,
        tuple(notes),
        panel.notes if panel else (),
    )


def _with_free_alpha(setup: Setup, model: Model, alpha: float, start: Fit) -> Fit:
    family, likelihood = family_and_likelihood(setup, model)
    return fit_with_free_alphas([family], [alpha], likelihood, start)
