"""Accuracy for a binary trait."""

import numpy as np
from scipy.special import ndtri, xlogy

from analysis.arrays import Floats
from analysis.scores.design import Design, UnjudgeableError
from analysis.scores.logistic import ResampledFit
from analysis.scores.resampling import Resamples

# With this many cases and controls, one Newton step puts a resample within a tenth of an SE of its fit.
ONE_STEP_FROM = 500
# A log odds ratio per SD whose standard error passes this is running off to infinity.
SEPARATED_SE = 5
MAX_LOG_ODDS = 500


def binary_accuracy(design: Design, resamples: Resamples) -> dict[str, Floats]:
    """Each metric in the group itself, followed by its value in every resample."""
    outcome, n = design.trait, len(design.trait)
    one_step = bool(min(outcome.sum(), n - outcome.sum()) >= ONE_STEP_FROM)
    null = ResampledFit(design.columns[:, :-1], outcome, resamples, one_step=one_step)
    full = ResampledFit(design.columns, outcome, resamples, one_step=one_step)
    standard = (design.score - design.score.mean()) / design.score.std()
    summed = np.column_stack([outcome, standard, standard**2])
    sums = np.zeros((resamples.count, 3))
    concordance = _Concordance(design, resamples.count)
    for people, counts in resamples:
        sums += counts.T @ summed[people].astype(np.float32)
        null.add(people, counts)
        full.add(people, counts)
        if design.by_score:
            concordance.add(people, counts)
    cases, score_sum, score_squares = np.vstack([summed.sum(axis=0), sums]).T

    full_fits = full.finish()
    separated = full_fits.last_se > SEPARATED_SE
    if separated[0] or separated.mean() > 0.025:
        raise UnjudgeableError(
            "The score or the covariates separate cases from controls, or nearly so: "
            "the odds ratio has no finite interval."
        )
    null_fits = null.finish()

    score_sd = np.sqrt(np.maximum(score_squares - score_sum**2 / n, 0) / (n - 1))
    log_odds = full_fits.coefficients[:, -1] * score_sd * n / (standard @ design.columns[:, -1])
    intercept_only = xlogy(cases, cases / n) + xlogy(n - cases, 1 - cases / n)
    null_unexplained, full_unexplained = (
        np.exp(2 * (intercept_only - fits.log_likelihood) / n) for fits in (null_fits, full_fits)
    )
    pairs = cases * (n - cases)
    # A resample without cases, or without controls, shows no association.
    with np.errstate(divide="ignore", invalid="ignore"):
        nagelkerke = (null_unexplained - full_unexplained) / -np.expm1(2 * intercept_only / n)
        auc = np.append(_concordant_pairs(design), concordance.pairs) / pairs
    return {
        "auc": np.where(pairs > 0, auc, 0.5) if design.by_score else np.full(len(pairs), np.nan),
        "or_per_sd": np.where(pairs > 0, np.exp(np.clip(log_odds, -MAX_LOG_ODDS, MAX_LOG_ODDS)), 1),
        "incremental_nagelkerke_r2": np.where(pairs > 0, np.clip(nagelkerke, 0, 1), 0),
    }


def liability_r2(observed_r2: Floats, prevalence: float, case_share: float) -> Floats:
    """From the R² of a linear model of the 0/1 trait, allowing for cases being over- or undersampled.

    References
    ----------
    Lee, Goddard, Wray and Visscher (2012), Genetic Epidemiology 36:214.
    """
    threshold = -ndtri(prevalence)
    density = np.exp(-(threshold**2) / 2) / np.sqrt(2 * np.pi)
    scale = (prevalence * (1 - prevalence) / density) ** 2 / (case_share * (1 - case_share))
    excess = density / prevalence * (case_share - prevalence) / (1 - prevalence)
    return np.asarray(
        np.clip(scale * observed_r2 / (1 + scale * excess * (excess - threshold) * observed_r2), 0, 1)
    )


def _concordant_pairs(design: Design) -> float:
    cases, controls = design.score[design.trait == 1], design.score[design.trait == 0]
    return float((controls.searchsorted(cases, "left") + controls.searchsorted(cases, "right")).sum() / 2)


class _Concordance:
    """Counts, in each resample, the case-control pairs in which the case scores higher; ties count half.

    Blocks come in order of score, controls first within a tie, so no control ties with an earlier case.
    """

    def __init__(self, design: Design, resamples: int) -> None:
        self._design = design
        self.pairs, self._earlier_controls, self._tied_controls = np.zeros((3, resamples))
        self._last_score = np.nan

    def add(self, people: slice, counts: Floats) -> None:
        score, is_case = self._design.score[people], self._design.trait[people] == 1
        is_control = ~is_case
        kinds = [
            is_case,
            is_case & (score == self._last_score),
            is_control,
            is_control & (score == score[-1]),
        ]
        cases, tied_cases, controls, last_controls = np.array(kinds, np.float32) @ counts
        self.pairs += cases * self._earlier_controls - tied_cases * self._tied_controls / 2

        wins = ((np.sign(score[is_case, None] - score) + 1) * is_control / 2).astype(np.float32)
        self.pairs += np.vecdot(counts.T[:, is_case], counts.T @ wins.T)

        self._earlier_controls += controls
        self._tied_controls = self._tied_controls * (score[-1] == self._last_score) + last_controls
        self._last_score = score[-1]
