"""The model's parameters: the weight of evidence from the panel, and the rest from the cohort."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from analysis.arrays import Floats, Ints
from analysis.local_ancestry.pairs import pair_posteriors, sweep
from analysis.runtime.progress import report_progress

_WEIGHTS = (0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.75)
"""No higher, because a cohort is seldom as like the panel as the panel's own members are."""
_TRIAL_HAPLOTYPES, _TRIAL_GENERATIONS = 256, 10
_GENERATIONS, _SWITCHES_PER_CM = (1.0, 300.0), (0.001, 5.0)
_COHORT_CM = (1.0, 10_000.0)
_LOG_LIKELIHOOD_TO_KEEP = 6.0
_HIDDEN_SWITCHES_CM = 6.0
_GOLDEN, _LOG_TOLERANCE = (3 - 5**0.5) / 2, 0.02
_SMALLEST_SHARE, _WIDEST_CM = 1e-3, 1.0
# Weak priors, which matter only when there are a few people and little genome.
_EVEN_CM, _LOG_GENERATIONS_SD = 10.0, 1.5


@dataclass(frozen=True)
class Model:
    """
    Attributes
    ----------
    generations
        Redraws of ancestry per Morgan.
    switches_per_cm
        Phase switches that last long enough to show; exactly 0 unless the data demand some.
    cohort_cm
        A person's proportions are those of their other chromosomes, pooled with this length at the cohort's.
        None if people do not differ enough for that to help.
    """

    proportions: Floats
    generations: float
    switches_per_cm: float
    cohort_cm: float | None = None

    def moves(self, gaps: Floats, elsewhere: Floats) -> tuple[Floats, Floats, Floats]:
        """The pair model's arguments. `elsewhere` is each ancestry's cM on other chromosomes: (K, people)."""
        pooled = self.proportions[:, None] + elsewhere / (self.cohort_cm or np.inf)
        shares = np.maximum(pooled / pooled.sum(axis=0), _SMALLEST_SHARE)
        redraw = -np.expm1(-self.generations / 100 * gaps)
        swap = -np.expm1(-2 * self.switches_per_cm * np.minimum(gaps, 1e3)) / 2
        return (
            np.ascontiguousarray(shares / shares.sum(axis=0), np.float32),
            redraw.astype(np.float32),
            swap.astype(np.float32),
        )

    def posteriors(self, evidence: Floats, gaps: Floats, elsewhere: Floats | None = None) -> Floats:
        """Switches close together cancel in the fit, but still move single windows: allow for more."""
        rate = self.switches_per_cm * (1 + _HIDDEN_SWITCHES_CM * self.switches_per_cm)
        elsewhere = np.zeros(evidence.shape[2:]) if elsewhere is None else elsewhere
        return pair_posteriors(evidence, *replace(self, switches_per_cm=rate).moves(gaps, elsewhere))

    def centimorgans(self, evidence: Floats, gaps: Floats) -> Floats:
        """The expected length of each ancestry on each person's two haplotypes: (K, people)."""
        widths = np.minimum(gaps, _WIDEST_CM).astype(np.float32)
        pairs = np.einsum("t,tabi->abi", widths, self.posteriors(evidence, gaps)).astype(float)
        return np.asarray(pairs.sum(axis=0) + pairs.sum(axis=1))


def weighted(log_evidence: Floats, weight: float) -> Floats:
    """From (windows, K, haplotypes) to the pair model's evidence."""
    windows, k, _ = log_evidence.shape
    paired = log_evidence.reshape(windows, k, -1, 2).transpose(0, 3, 1, 2)
    evidence: Floats = np.exp(np.ascontiguousarray(paired) * np.float32(weight))
    return evidence


def marginals(pairs: Floats) -> Floats:
    """Each haplotype's posteriors, shaped (K, windows, haplotypes)."""
    both = np.stack([pairs.sum(axis=2), pairs.sum(axis=1)], axis=-1)
    return both.reshape(*both.shape[:2], -1).transpose(1, 0, 2)


def calibrate(
    log_evidence: Floats, ancestry: Ints, gaps: Floats, rng: np.random.Generator
) -> tuple[float, float]:
    """The weight that makes posteriors right on mosaics of held-out panel haplotypes, and their accuracy.

    Neighbouring windows share donors, so their evidence is not independent; a power below 1 allows for
    that (Grünwald and van Ommen 2017, Bayesian Analysis 12:1069). The one with the best log score is taken.
    `ancestry` labels the haplotypes, in rising order.
    """
    counts = np.bincount(ancestry)
    trial = Model(np.full(len(counts), 1 / len(counts)), _TRIAL_GENERATIONS, 0)
    shape = (len(gaps), 2 * max(4, min(_TRIAL_HAPLOTYPES // 2, 20_000_000 // (len(gaps) * len(counts) ** 2))))
    redrawn = rng.random(shape) < -np.expm1(-trial.generations / 100 * gaps[:, None])
    latest = np.maximum.accumulate(redrawn * np.arange(len(gaps))[:, None])
    truth = np.take_along_axis(rng.integers(len(counts), size=shape), latest, 0)
    donor = (counts.cumsum() - counts)[truth] + np.take_along_axis(rng.random(shape), latest, 0) * counts[
        truth
    ]
    mosaics = np.take_along_axis(log_evidence, donor.astype(np.intp)[:, None], 2)
    best = (-np.inf, 0.0, 0.0)
    for weight in reversed(_WEIGHTS):
        posterior = marginals(trial.posteriors(weighted(mosaics, weight), gaps))
        score = float(np.log(np.take_along_axis(posterior, truth[None], 0) + 1e-4).mean())
        if score < best[0]:
            break
        best = (score, weight, float(np.mean(posterior.argmax(axis=0) == truth)))
    return best[1:]


def fit(chromosomes: Sequence[tuple[Floats, Floats]]) -> Model:
    """Maximum likelihood, a parameter at a time, from each chromosome's evidence and gaps.

    Phase switches, and people's own proportions, are kept only if they pass a likelihood-ratio test.
    """
    _, _, k, people = chromosomes[0][0].shape
    scratch = np.empty((1, k, k, people), np.float32)
    lengths = np.zeros((len(chromosomes), k, people))

    def each() -> Iterator[tuple[Floats, Floats, Floats]]:
        others = lengths.sum(axis=0) - lengths
        return ((evidence, gaps, rest) for (evidence, gaps), rest in zip(chromosomes, others, strict=True))

    def score(model: Model) -> float:
        prior = -((np.log(model.generations / _TRIAL_GENERATIONS) / _LOG_GENERATIONS_SD) ** 2) / 2
        return float(prior + sum(sweep(e, *model.moves(gaps, rest), scratch) for e, gaps, rest in each()))

    def shared(model: Model) -> Model:
        # Under the cohort's proportions alone, so that no chromosome informs its own prior.
        lengths[:] = [model.centimorgans(evidence, gaps) for evidence, gaps in chromosomes]
        totals = lengths.sum(axis=(0, 2)) + _EVEN_CM
        return replace(model, proportions=totals / totals.sum())

    def dated(model: Model) -> Model:
        return _best(lambda value: replace(model, generations=value), score, _GENERATIONS)

    def switching(model: Model) -> Model:
        return _best(lambda value: replace(model, switches_per_cm=value), score, _SWITCHES_PER_CM)

    def personal(model: Model) -> Model:
        if len(chromosomes) == 1:
            return model
        return _best(lambda value: replace(model, cohort_cm=value), score, _COHORT_CM)

    model = Model(np.full(k, 1 / k), _TRIAL_GENERATIONS, 0.02)
    steps = (shared, personal, switching, dated) * 2
    for index, step in enumerate(steps):
        report_progress("Estimating generations, proportions and phase switches", index / len(steps))
        model = step(model)
    for simplify in (partial(replace, switches_per_cm=0.0), partial(replace, cohort_cm=None)):
        simpler = dated(simplify(model))
        model = model if score(model) - score(simpler) > _LOG_LIKELIHOOD_TO_KEEP else simpler
    return model


def _best(
    model_at: Callable[[float], Model], score: Callable[[Model], float], limits: tuple[float, float]
) -> Model:
    """A golden-section search on the log scale. Importing SciPy's would take a tenth of a typical run."""
    far, near = np.log(limits)
    best = near + _GOLDEN * (far - near)
    top = score(model_at(np.exp(best)))
    while abs(far - near) > _LOG_TOLERANCE:
        probe = far + _GOLDEN * (near - far)
        if (value := score(model_at(np.exp(probe)))) > top:
            near, best, top = best, probe, value
        else:
            far, near = near, probe
    return model_at(float(np.exp(best)))
