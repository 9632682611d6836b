"""The heritability models on offer: on their own page, and as priors for shrinkage weights."""

from dataclasses import replace

from analysis.heritability.setup import REGRESSION, UNIFORM, Model
from analysis.readers.source import Kind
from components.spec.form import Form
from components.spec.page import Visit

MODELS = {
    "usual": Model(),
    "uniform": Model(alpha=UNIFORM),
    "zero": Model(alpha=0.0),
    "estimated": Model(alpha=None),
    "thin": Model(thin=True),
    "ldsc": REGRESSION,
}


def prior_model(visit: Visit, form: Form) -> Model:
    """For shrinkage weights."""
    names = {key: model.name for key, model in MODELS.items() if model.method == "likelihood"}
    model = MODELS[form.choice("model", "Heritability model", names, hint="For shrinkage weights.")]
    tables = tuple(visit.study.of_kind(Kind.ANNOTATIONS))
    return (
        replace(model, annotations=tables)
        if tables and form.switch("annotated", "With annotations")
        else model
    )
