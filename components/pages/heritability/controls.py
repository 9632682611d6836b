"""The controls of /heritability."""

from dataclasses import dataclass, field, replace

from analysis.heritability.likelihood import Inflation
from analysis.heritability.references import Reference, references_in, suited_to
from analysis.heritability.setup import REGRESSION, Model, Setup
from analysis.heritability.window import Window
from analysis.readers.numbers import looks_numeric
from analysis.readers.source import Kind
from analysis.study.inputs import Input
from components.pages.common import result_sets
from components.pages.heritability_models import MODELS
from components.spec.form import Form
from components.spec.page import NothingToShow, Visit

_INFLATIONS: dict[Inflation, str] = {
    "intercept": "Estimated",
    "none": "Fixed at 1",
    "scaled": "A multiplier of χ²",
}


@dataclass(frozen=True)
class HeritabilityView:
    """`others` are result sets to show beside `setup`'s, each with the reference that suits it, if any."""

    setup: Setup
    model: Model
    prevalence: float | None = None
    inside: str | None = None
    others: dict[str, Setup | None] = field(default_factory=dict)


def largest_first(visit: Visit) -> list[Input]:
    """By the sample size in each file's first rows, so nothing is read yet. A consortium's come last."""

    def size(item: Input) -> float:
        source = item.sources[0]
        cells = source.layout.cells(source.columns["n"]) if "n" in source.columns and source.head else []
        given = (
            float(cell.replace(",", ".")) for cell in cells if looks_numeric(cell) and cell.count(",") < 2
        )
        return max(given, default=(item.entry.cases or 0) + (item.entry.controls or 0))

    return sorted(result_sets(visit).values(), key=lambda item: (bool(item.entry.freeze), -size(item)))


def view(visit: Visit, form: Form) -> HeritabilityView:
    sets, references = result_sets(visit), references_in(visit.study)
    if not sets or not references:
        raise NothingToShow(
            "This page needs genome-wide GWAS results with sample sizes, and a source of LD: genotypes of "
            "people like the GWAS's, LDSC's .l2.ldscore files with their .M_5_50, or an LDAK tagging file."
        )
    first = largest_first(visit)[0].label
    item = sets[form.choice("results", "Result set", list(sets), first) if len(sets) > 1 else first]
    named = {reference.name: reference for reference in references}
    reference = named[
        form.choice("reference", "LD from", list(named), (suited_to(item, references) or references)[0].name)
    ]
    model, tables = _model(form, reference), tuple(visit.study.of_kind(Kind.ANNOTATIONS))
    inside, others = None, list[Input]()
    if not reference.is_panel:
        model = replace(model, annotations=tables)
    elif (tables and form.tab == "annotations") or (
        tables and form.tab in ("fit", "models") and form.switch("annotated", "With annotations")
    ):
        model = _annotated(form, model, tables)
    if form.tab == "cohorts":
        everything = not item.entry.trait or form.switch("traits", "All traits")
        others = [other for other in sets.values() if everything or other.entry.trait == item.entry.trait]
    elif form.tab == "correlation" and len(sets) > 1:
        others = _partners(visit, form, item)

    form.folded = True
    if model.annotations and reference.is_panel and form.tab == "annotations":
        inside = form.text("inside", "α inside", "the clearest", hint="The name of a binary annotation.")
    kinds = list(_INFLATIONS)[: 2 if model.method == "ldsc" or form.tab == "correlation" else 3]
    asked = form.choice("intercept", "Intercept", {kind: _INFLATIONS[kind] for kind in kinds})
    model = replace(model, inflation=next(kind for kind in kinds if kind == asked))
    if model.method == "ldsc" and form.tab != "models":
        hint = "LD score regression usually reports the h² of variants with MAF over 5%."
        model = replace(model, all_variants=form.switch("rare", "Count rare variants", hint=hint))
    prevalence = 0.0
    if form.tab in ("fit", "cohorts"):
        hint = "Of a disease in the population, for the liability scale; 0 for the observed scale."
        prevalence = form.number("prevalence", "Prevalence (%)", (0, 99, 0.1), 0, style="number", hint=hint)
    size = form.number("n", "Sample size", (0, 1e8, 1), 0, style="number", hint="0 takes it from the file.")
    reference = _tuned(form, reference) if reference.is_panel else reference
    setup = Setup(visit.study, item, reference, size or None)
    beside = {other.label: _beside(setup, other, references) for other in others}
    return HeritabilityView(setup, model, prevalence / 100 or None, inside, beside)


def _model(form: Form, reference: Reference) -> Model:
    if not reference.is_panel:
        return Model() if reference.has_likelihood else REGRESSION
    names = {key: model.name for key, model in MODELS.items()} | {"ldsc": "LD score regression"}
    hint = "A variant's expected h² is proportional to [2f(1 − f)] to the power 1 + α."
    return MODELS[form.choice("model", "Model", names, hint=hint)]


def _annotated(form: Form, model: Model, tables: tuple[Input, ...]) -> Model:
    if len(tables) > 1:
        labels = [table.label for table in tables]
        chosen = form.choices("annotations", "Annotation files", labels, labels, most=len(labels))
        tables = tuple(table for table in tables if table.label in chosen)
    hint = "Gives the variants just outside each binary annotation a coefficient of their own."
    flank = form.number("flank", "Flanks (bp)", (0, 1e6, 100), 0, style="number", hint=hint)
    return replace(model, annotations=tables, flank=int(flank))


def _partners(visit: Visit, form: Form, item: Input) -> list[Input]:
    others = {other.label: other for other in largest_first(visit) if other.label != item.label}
    return [
        others[label] for label in form.choices("with", "Against", list(others), list(others)[:3], most=12)
    ]


def _tuned(form: Form, reference: Reference) -> Reference:
    windows = [Window(width, "cM") for width in (0.5, 1, 2, 5, 10, 20)]
    windows += [Window(width, "kb") for width in (250, 500, 1_000, 3_000, 10_000, 20_000)]
    named = {str(window): window for window in windows}
    window = form.optional("window", "LD window", list(named), None, none="Automatic")
    pcs = form.optional("pcs", "PCs taken out of LD", ["0", "2", "5", "10", "20"], None, none="Automatic")
    return replace(reference, window=named.get(window or ""), pcs=None if pcs is None else int(pcs))


def _beside(setup: Setup, item: Input, references: list[Reference]) -> Setup | None:
    """Results of the same group keep the chosen reference; others get one of the same kind, if any."""
    own = setup.reference
    if item == setup.results:
        return setup
    if item.entry.group == setup.results.entry.group:
        return Setup(setup.study, item, own)
    alike = [reference for reference in references if reference.item.kind is own.item.kind]
    suited = suited_to(item, alike)
    return Setup(setup.study, item, replace(suited[0], window=own.window)) if suited else None
