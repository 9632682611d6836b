"""What is to be fitted: results against a reference, under a model."""

from dataclasses import dataclass
from typing import Literal

from analysis.heritability.likelihood import Inflation
from analysis.heritability.references import Reference
from analysis.readers.source import Kind
from analysis.study.inputs import Input
from analysis.study.study import Study

Method = Literal["ldsc", "likelihood"]
USUAL_ALPHA, UNIFORM = -0.25, -1.0
_METHODS_OWN = float("nan")


@dataclass(frozen=True)
class Setup:
    """`size` replaces the results' own sample sizes."""

    study: Study
    results: Input
    reference: Reference
    size: float | None = None

    def key(self) -> tuple[object, ...]:
        entry = self.results.entry
        own = self.results.label, self.results.key(), entry.cases, entry.controls, self.size
        return own, reference_key(self.study, self.reference)


def reference_key(study: Study, reference: Reference) -> tuple[object, ...]:
    kinds = (Kind.SAMPLES, Kind.PCS, Kind.PROPORTIONS, Kind.SCORES, Kind.MAP) if reference.is_panel else ()
    inputs = [reference.item, *filter(None, [reference.weights]), *study.of_kind(*kinds)]
    return [item.key() for item in inputs], reference.name, reference.group, reference.window, reference.pcs


@dataclass(frozen=True)
class Model:
    """LD score and tagging files bring their own `alpha`, `thin` and `annotations`.

    Attributes
    ----------
    alpha
        By default -0.25, and -1 for "ldsc". None to estimate it, which is done without the annotations.
    thin
        Only LDAK-thin's variants carry heritability, so that less is expected where LD is high.
    flank
        In base pairs; see `annotate`.
    all_variants
        For LD score regression, which otherwise reports the h² of variants with MAF over 5%, as LDSC does.
    """

    method: Method = "likelihood"
    alpha: float | None = _METHODS_OWN
    thin: bool = False
    annotations: tuple[Input, ...] = ()
    flank: int = 0
    inflation: Inflation = "intercept"
    all_variants: bool = False

    def __post_init__(self) -> None:
        if self.alpha is _METHODS_OWN:
            object.__setattr__(self, "alpha", UNIFORM if self.method == "ldsc" else USUAL_ALPHA)

    @property
    def common_only(self) -> bool:
        return self.method == "ldsc" and not self.all_variants

    @property
    def name(self) -> str:
        frequency = "α estimated" if self.alpha is None else f"α = {self.alpha:g}".replace("-", "−")
        base = f"Uniform ({frequency})" if self.alpha == UNIFORM and not self.thin else frequency
        return "LDAK-thin, " * self.thin + base + " + annotations" * bool(self.annotations)

    def key(self) -> tuple[object, ...]:
        annotations = [item.key() for item in self.annotations]
        return self.method, self.alpha, self.thin, annotations, self.flank, self.inflation, self.all_variants


REGRESSION = Model("ldsc")
