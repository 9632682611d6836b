"""What an intercept says of inflation, in plain words."""

from analysis.heritability.fit import Estimate

DEPENDS_ON_MODEL = (
    "The intercept too depends on the heritability model: one that suits the trait poorly moves it from 1 "
    "without any confounding."
)
MISSES_INFLATION = (
    "The intercept rests on common, well-imputed variants, which lack most of this inflation, so it says "
    "nothing of the cause."
)
_LAMBDA_SLACK = 0.05
USUAL_RATIO = 0.2
"""Studies without confounding reach this, because neither the LD scores nor the model are exact."""


def is_confounded(ratio: Estimate) -> bool:
    return ratio.low > USUAL_RATIO


def intercept_reading(h2: Estimate, intercept: Estimate, ratio: Estimate) -> str:
    if is_confounded(ratio) and ratio.value >= 1:
        return "None of the inflation rises with LD, which points to confounding."
    if ratio.low > 0:
        share = (
            f"{min(ratio.value, 1):.0%} ({ratio.low:.0%} to {min(ratio.high, 1):.0%}) of the inflation does "
            "not rise with LD"
        )
        if is_confounded(ratio):
            return f"{share}, which points to confounding."
        verdict = "it is mostly polygenicity" if ratio.high < 0.5 else "confounding is not established"
        return f"{share}. Clean studies reach {USUAL_RATIO:.0%}, so {verdict}."
    if intercept.low > 1:
        return "The mean χ² is not above 1, so there is no inflation to explain."
    if intercept.high < 1:
        return "The intercept is below 1, as after genomic control or under a model that fits poorly."
    if h2.low > 0:
        return "With an intercept near 1, the inflation points to polygenicity."
    return "Neither polygenicity nor confounding can be detected."


def misses_inflation(mean_chisq: float, lambda_gc: float) -> bool:
    """Whether the regression's variants, which are common and well imputed, lack most of a file's inflation.

    Polygenicity is strongest in just those, so their mean χ² would exceed the whole file's λ.
    """
    return lambda_gc - 1 > 2 * max(mean_chisq - 1, 0) + _LAMBDA_SLACK
