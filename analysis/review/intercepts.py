"""A cohort's LD score intercept, where the study has LD scores that suit it."""

from dataclasses import dataclass

from analysis.errors import InputError
from analysis.heritability.references import score_references, suited_to
from analysis.heritability.setup import Model, Setup
from analysis.runtime.cache import cached
from analysis.study.inputs import Input
from analysis.study.study import Study


@dataclass(frozen=True)
class Intercept:
    value: float
    se: float
    panel: str
    mean_chisq: float


def setup_of(study: Study, item: Input) -> Setup | None:
    suited = suited_to(item, score_references(study))
    return Setup(study, item, suited[0]) if suited else None


def intercept_of(study: Study, item: Input) -> Intercept | str:
    """The intercept, or why there is none."""
    setup = setup_of(study, item)
    if setup is None:
        return "The study has no LD scores for this group."

    def compute() -> Intercept | str:
        from analysis.heritability.study_fits import heritability_of

        try:
            fit = heritability_of(setup, Model("ldsc"))
        except InputError as error:
            return str(error)
        return Intercept(fit.intercept.value, fit.intercept.se, fit.reference, fit.mean_chisq)

    return cached(("intercept", setup.key()), compute)
