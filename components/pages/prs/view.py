"""The controls of /prs. Each tab asks only for those that it uses."""

from dataclasses import dataclass, field, replace

from analysis.heritability.setup import Model
from analysis.readers.pcs import Components
from analysis.readers.source import Kind
from analysis.scores.accuracy import LIABILITY
from analysis.scores.catalog import Score, known_trait, rivals, size_of, study_genotypes, study_scores
from analysis.scores.study_scores import Question, first_pcs
from analysis.study import variables
from analysis.study.inputs import Input
from components.figures.palette import in_natural_order
from components.pages.heritability_models import prior_model
from components.pages.prs.measures import BINARY, METRICS, QUANTITATIVE
from components.pages.prs.published_view import PublishedView, published_view
from components.spec.form import Form
from components.spec.page import NothingToShow, Visit

NO_SCORES = (
    "This page needs polygenic scores (PLINK .sscore or .profile, PRSice, pgsc_calc, or any table with an ID "
    "and a PRS column), or weights and genotypes to make them from."
)
NO_TRAIT = "Accuracy needs a phenotype. Add a table with an ID column and a column per trait."
_OWN = "This study's scores"
_MOST_COMPARED, _QUICK_BYTES = 8, 50_000_000


@dataclass(frozen=True)
class Building:
    genotypes: Input
    sumstats: Input | None
    ld_group: str | None = None
    clump_r2: float = 0.1
    clump_kb: float = 250
    prune_r2: float = 0.2
    started: bool = True
    model: Model = field(default_factory=Model)


@dataclass(frozen=True)
class PrsView:
    """`settings` holds the open tab's own numbers, by the name of their control."""

    chosen: Score | None
    asked: Question | None
    grouping: str | None
    metric: str = ""
    reference: str | None = None
    scale: str = "r2"
    compared: tuple[Score, ...] = ()
    option: str = ""
    settings: dict[str, float] = field(default_factory=dict)
    building: Building | None = None
    published: PublishedView | None = None

    @property
    def score(self) -> Score:
        if self.chosen is None:
            raise NothingToShow(NO_SCORES)
        return self.chosen

    @property
    def question(self) -> Question:
        if self.asked is None:
            raise NothingToShow(NO_TRAIT)
        return self.asked


def view(visit: Visit, form: Form) -> PrsView:
    scores, tables = (
        study_scores(visit.study),
        {item.label: item for item in visit.study.of_kind(Kind.ACCURACY)},
    )
    if not (scores or tables or (study_genotypes(visit.study) and visit.study.of_kind(Kind.SUMSTATS))):
        raise NothingToShow(NO_SCORES + " It also opens published tables of accuracy.")
    if form.tab == "build":
        return _build_view(visit, form)
    if tables and form.tab in ("accuracy", "compare"):
        source = form.source("source", "Show", [*[_OWN] * bool(scores), *tables])
        if source in tables:
            return PrsView(None, None, None, published=published_view(tables[source], form))
    if not scores and form.tab != "explain":
        return PrsView(None, None, None)
    score = scores[form.choice("score", "Score", list(scores))] if scores else None
    trait = _trait(visit, form, "trait", known_trait(score, traits_of(visit))) if score else None
    grouping = _grouping(visit, form, trait) if score else None
    shown = PrsView(score, None, grouping)
    if form.tab != "accuracy":
        shown = _tab_controls(visit, form, shown, trait, scores)
        form.folded = True
    if trait:
        shown = _question_controls(visit, form, shown, trait)
    if score and (groups := _groups(visit, grouping)) and (trait or form.tab == "explain"):
        form.folded |= shown.metric not in QUANTITATIVE
        label = "Relative to" if form.tab in ("accuracy", "compare") else "Training group"
        reference = form.optional(
            "reference", label, groups, _named(score.trained_in, groups), none="The most accurate group"
        )
        shown = replace(shown, reference=reference)
        if form.tab in ("accuracy", "compare"):
            shown = replace(
                shown, scale=form.choice("scale", "Relative scale", {"r2": "R²", "r": "r"}, style="segments")
            )
    return shown


def pcs_available(visit: Visit) -> int:
    item = first_pcs(visit.study)
    return min(20, item.read(Components).frame.shape[1]) if item else 0


def traits_of(visit: Visit) -> list[str]:
    return variables.trait_names(visit.people)


def _trait(visit: Visit, form: Form, name: str, known: str | None) -> str | None:
    traits = traits_of(visit)
    outcomes = (each for each in traits if not variables.is_usual_covariate(each))
    if default := known if known in traits else next(outcomes, None):
        return form.choice(name, "Trait", traits, default)
    return form.optional(name, "Trait", traits, None) if traits else None


def _named(group: str | None, groups: list[str]) -> str | None:
    """EUR in study.toml may be EUR-like among inferred labels."""
    return next(
        (own for own in groups if group and group.lower() == own.lower().removesuffix("-like")), group
    )


def _grouping(visit: Visit, form: Form, trait: str | None) -> str | None:
    people = visit.people
    names = [name for name in variables.grouping_names(people) if name != trait]
    return form.optional(
        "group", "Group by", names, variables.default_grouping(people), none="Everyone together"
    )


def _groups(visit: Visit, grouping: str | None) -> list[str]:
    return in_natural_order(variables.grouping(visit.people, grouping).dropna().unique()) if grouping else []


def _question_controls(visit: Visit, form: Form, shown: PrsView, trait: str) -> PrsView:
    frame, groupings = visit.people.frame, variables.grouping_names(visit.people)
    candidates = [
        name for name in frame.columns if name != trait and (name in groupings or frame[name].dtype == float)
    ]
    covariates, most = form.choices("covariates", "Covariates", candidates), pcs_available(visit)
    # Without groups, ancestry that shifts both the score and the trait would pass for accuracy.
    usual = 0 if shown.grouping else min(4, most)
    pcs = int(form.number("pcs", "PCs as covariates", (0, most, 1), usual)) if most else 0
    binary, prevalence = variables.trait(visit.people, trait).binary, 0.0
    metric = (BINARY if binary else QUANTITATIVE)[0]
    if form.tab in ("accuracy", "compare", "continuum"):
        if binary:
            hint = "In the population; liability R² needs it. 0 is not given."
            prevalence = form.number(
                "prevalence", "Prevalence (%)", (0, 99.9, 0.01), 0, style="number", hint=hint
            )
        metrics = (*BINARY, *[LIABILITY] * bool(prevalence)) if binary else QUANTITATIVE
        metric = form.choice("metric", "Measure", {name: METRICS[name].name for name in metrics})
    return replace(
        shown, asked=Question(trait, shown.grouping, covariates, pcs, prevalence / 100 or None), metric=metric
    )


def _tab_controls(
    visit: Visit, form: Form, shown: PrsView, trait: str | None, scores: dict[str, Score]
) -> PrsView:
    settings: dict[str, float] = {}
    most, option, compared = pcs_available(visit), "", []
    if shown.chosen:
        compared = rivals(shown.chosen, scores, traits_of(visit))[:_MOST_COMPARED]
    if form.tab == "distributions":
        if most:
            option = form.choice(
                "adjust", "Adjust for PCs in", {"variance": "Mean and SD", "mean": "Mean"}, style="segments"
            )
            settings["axes"] = form.number("axes", "PCs to adjust for", (1, most, 1), min(4, most))
        settings["top"] = form.number("top", "High-risk cut-off: top %", (1, 50, 1), 10)
        form.folded = True
        if trait:
            settings["quantiles"] = form.number("quantiles", "Quantiles", (3, 10, 1), 5)
    elif form.tab == "compare":
        others = [label for label in scores if label != shown.score.label]
        labels = form.choices(
            "against", "Compare with", others, [each.label for each in compared[1:]], most=_MOST_COMPARED - 1
        )
        compared = [shown.score, *(scores[label] for label in labels)]
    elif form.tab == "continuum" and trait:
        from analysis.scores.study_evaluation import axis_names

        if axes := [name for name in axis_names(visit.study) if name != trait]:
            option = form.choice("along", "Along", axes)
            settings["bins"] = form.number("bins", "Bins", (2, 20, 1), 5)
        if most:
            hint = "For distance, and as covariates within each bin."
            settings["axes"] = form.number("axes", "PCs", (1, most, 1), min(4, most), hint=hint)
    elif form.tab == "explain":
        settings, option = _planning_controls(visit, form)
    return replace(shown, settings=settings, option=option, compared=tuple(compared))


def _planning_controls(visit: Visit, form: Form) -> tuple[dict[str, float], str]:
    labels = [item.label for item in study_genotypes(visit.study)]
    panel = form.source("panel", "Reference genotypes", labels) if labels else ""
    settings = {
        "h2": form.number("h2", "Heritability, assumed", (0.01, 1, 0.01), 0.4),
        "training": form.number(
            "training",
            "Training size",
            (0, 1e8, 1),
            0,
            style="number",
            hint="0 takes it from the study's GWAS.",
        ),
        "planned": form.number("planned", "Planned sample", (10, 1e7, 1), 200, style="number"),
    }
    form.folded = True
    return settings | {
        "segments": form.number(
            "segments",
            "Independent segments",
            (0, 1e7, 1),
            0,
            style="number",
            hint="0 fits them to the measured R².",
        ),
        "diversity": form.number(
            "diversity",
            "Segments in other groups, ×",
            (0.5, 3, 0.1),
            1,
            hint="Shorter LD means more segments.",
        ),
        "alpha": float(form.choice("alpha", "Significance level", ["0.05", "0.01", "0.001", "0.0001"])),
    }, panel


def _build_view(visit: Visit, form: Form) -> PrsView:
    study = visit.study
    genotypes = {item.label: item for item in study_genotypes(study)}
    if not genotypes:
        return PrsView(None, None, None)
    source = genotypes[form.source("genotypes", "Genotypes", list(genotypes))]
    results = {item.label: item for item in study.of_kind(Kind.SUMSTATS) if not study.partner(item, Kind.LD)}
    if not results:
        return PrsView(None, None, None, building=Building(source, None))
    outside = next((label for label, item in results.items() if item.entry.group), None)
    sumstats = results[form.choice("gwas", "Summary statistics", list(results), outside)]
    trait = _trait(visit, form, "outcome", sumstats.entry.trait)
    grouping = _grouping(visit, form, trait)
    groups = _groups(visit, grouping)
    ld_group = (
        form.optional("ld", "LD from", groups, _named(sumstats.entry.group, groups), none="Everyone")
        if groups
        else None
    )
    model = prior_model(visit, form)
    form.folded = True
    clump_r2 = form.number("clump_r2", "Clumping r²", (0.01, 1, 0.01), 0.1)
    clump_kb = form.number("clump_kb", "Clumping window (kb)", (10, 2000, 10), 250)
    prune_r2 = form.number("prune_r2", "Pruning r²", (0.01, 1, 0.01), 0.2)
    started = size_of(source) + size_of(sumstats) <= _QUICK_BYTES or form.button("build", "Build the scores")
    shown = PrsView(
        None,
        None,
        grouping,
        building=Building(source, sumstats, ld_group, clump_r2, clump_kb, prune_r2, started, model),
    )
    return _question_controls(visit, form, shown, trait) if trait else shown
