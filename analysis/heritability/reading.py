"""What an intercept says of inflation, in plain words."""

from analysis.heritability.fit import Estimate

DEPENDS_ON_MODEL = (
    "The intercept too depends on the heritability model: one that suits the trait poorly moves it from 1 "
    "without any confounding."
)


def intercept_reading(h2: Estimate, intercept: Estimate, ratio: Estimate) -> str:
    if intercept.low > 1:
        if not ratio.value < 1:
            return "None of the inflation rises with LD, which points to confounding."
        return (
            f"{ratio.value:.0%} ({max(ratio.low, 0):.0%} to {min(ratio.high, 1):.0%}) of the inflation does "
            "not rise with LD, which points to confounding."
        )
    if intercept.high < 1:
        return "The intercept is below 1, as after genomic control or under a model that fits poorly."
    if h2.low > 0:
        return "With an intercept near 1, the inflation points to polygenicity."
    return "Neither polygenicity nor confounding can be detected."
