"""/prs: how well a polygenic score works, and for whom."""

from dataclasses import dataclass

import pandas as pd

from analysis.errors import InputError
from analysis.readers.pcs import Components
from analysis.readers.source import Kind
from analysis.scores.accuracy import Accuracy
from analysis.scores.relative import relative_accuracy
from analysis.scores.study_scores import SELECTED, Question, accuracy_of, likely_trait, study_scores
from analysis.study import variables
from analysis.study.people import readable
from components.figures.groups import estimates_figure
from components.figures.palette import Look, Palette, in_natural_order
from components.figures.theme import GREY, plain
from components.pages.common import counted, listed, looks_for, people
from components.spec.exhibit import Exhibit, Stat
from components.spec.form import Form, Query
from components.spec.page import Card, NothingToShow, Page, Tab, Visit


@dataclass(frozen=True)
class Metric:
    name: str
    short: str
    null: float = 0
    number_format: str = ".3f"


METRICS = {
    "incremental_r2": Metric("Incremental R²", "R²"),
    "partial_r2": Metric("Partial R²", "Partial R²"),
    "auc": Metric("AUC of the score alone", "AUC", 0.5),
    "or_per_sd": Metric("Odds ratio per SD", "OR per SD", 1, ".2f"),
    "incremental_nagelkerke_r2": Metric("Incremental Nagelkerke R²", "Nagelkerke R²"),
}
_QUANTITATIVE, _BINARY = list(METRICS)[:2], list(METRICS)[2:]


@dataclass(frozen=True)
class PrsView:
    question: Question
    metric: str
    reference: str | None
    scale: str


def view(visit: Visit, form: Form) -> PrsView:
    scores, traits = study_scores(visit.study), variables.trait_names(visit.people)
    if not scores:
        raise NothingToShow(
            "This page needs polygenic scores (PLINK .sscore or .profile, PRSice, pgsc_calc, or any table "
            "with an ID and a PRS column) and a table of phenotypes."
        )
    score = scores[form.choice("score", "Score", list(scores))]
    if not traits:
        raise NothingToShow(
            "Accuracy needs a phenotype. Add a table with an ID column and a column per trait."
        )
    trait = form.choice("trait", "Trait", traits, likely_trait(score, traits))
    groupings = [name for name in variables.grouping_names(visit.people) if name != trait]
    grouping = form.optional(
        "group", "Group by", groupings, variables.default_grouping(visit.people), none="Everyone together"
    )
    frame = visit.people.frame
    candidates = [
        name for name in frame.columns if name != trait and (name in groupings or frame[name].dtype == float)
    ]
    covariates = form.choices("covariates", "Covariates", candidates)
    pcs = 0
    for _, components in readable(visit.study.of_kind(Kind.PCS))[:1]:
        assert isinstance(components, Components)
        pcs = int(form.number("pcs", "PCs as covariates", (0, min(20, components.frame.shape[1]), 1), 0))
    metrics = _BINARY if variables.trait(visit.people, trait).binary else _QUANTITATIVE
    metric = form.choice("metric", "Measure", {name: METRICS[name].name for name in metrics})
    groups = (
        in_natural_order(variables.grouping(visit.people, grouping).dropna().unique()) if grouping else []
    )
    reference = (
        form.optional(
            "reference", "Relative to", groups, score.source.entry.group, none="The most accurate group"
        )
        if groups
        else None
    )
    scale = (
        form.choice("scale", "Relative scale", {"r2": "R²", "r": "r"}, style="segments") if groups else "r2"
    )
    return PrsView(Question(score, trait, grouping, covariates, pcs), metric, reference, scale)


def _with_selection(visit: Visit, view: PrsView) -> tuple[Accuracy, pd.DataFrame, list[str]]:
    """The groups that have anyone to judge, then the selected people as one more."""
    accuracy = accuracy_of(visit.study, view.question)
    table, notes = _best_first(accuracy.table, accuracy), list(accuracy.notes)
    if visit.selected is not None:
        try:
            table = pd.concat(
                [table, accuracy_of(visit.study, view.question, visit.lasso).table], ignore_index=True
            )
        except InputError:
            notes.append("None of the selected people has the score, the trait and every covariate.")
    return accuracy, table, notes


def _strength(accuracy: Accuracy) -> pd.Series:
    return accuracy.table.set_index("group")[_BINARY[-1] if accuracy.binary else _QUANTITATIVE[0]]


def _best_first(table: pd.DataFrame, accuracy: Accuracy) -> pd.DataFrame:
    return table.set_index("group").loc[_strength(accuracy).sort_values(ascending=False).index].reset_index()


def _looks(visit: Visit, table: pd.DataFrame) -> Palette:
    looks = looks_for(visit, [label for label in table["group"] if label != SELECTED])
    return {**looks, SELECTED: Look(GREY, "star")}


def _adjustment(question: Question) -> str:
    return listed([*question.covariates, *[counted(question.pcs, "PC")] * bool(question.pcs)])


def by_group(visit: Visit, view: PrsView) -> Exhibit:
    accuracy, table, notes = _with_selection(visit, view)
    metric, question = METRICS[view.metric], view.question
    judged = accuracy.table.dropna(subset=view.metric).sort_values(view.metric)
    ends = [
        f"{row[view.metric]:{metric.number_format}} in {row['group']}" for row in judged.to_dict("records")
    ]
    over = (
        f", adjusting for {_adjustment(question)}" if _adjustment(question) and view.metric != "auc" else ""
    )
    if len(ends) > 1:
        sentence = f"{metric.name} for {question.trait} falls from {ends[-1]} to {ends[0]}{over}."
    elif ends:
        sentence = f"{metric.name} for {question.trait} is {ends[0].removesuffix(' in All')}{over}."
    else:
        sentence = "No group can be judged; the table says why."
    figure = estimates_figure(
        table,
        view.metric,
        f"{metric.name}, with 95% interval",
        _looks(visit, table),
        null=metric.null,
        number_format=metric.number_format,
    )
    return Exhibit(
        sentence,
        figure,
        numbers=lambda: table.dropna(axis=1, how="all"),
        notes=notes,
        title=f"Accuracy of {question.score.label}",
    )


def relative(visit: Visit, view: PrsView) -> Exhibit:
    accuracy = accuracy_of(visit.study, view.question)
    strength = _strength(accuracy).dropna()
    if len(strength) < 2:
        raise NothingToShow("Relative accuracy needs two or more groups that can be judged.")
    result = relative_accuracy(accuracy, view.reference or str(strength.idxmax()))
    if not result.defined:
        raise NothingToShow(result.notes[0])
    table, column = _best_first(result.table, accuracy), f"relative_{view.scale}"
    lowest = table[table["group"] != result.reference].dropna(subset=column).sort_values(column).iloc[0]
    measure = result.metric_name if view.scale == "r2" else "correlation (r)"
    sentence = (
        f"{lowest['group']} has {lowest[column]:.0%} ({lowest[column + '_low']:.0%} to "
        f"{lowest[column + '_high']:.0%}) of the {measure} in {result.reference}."
    )
    title = f"Ratio to {plain(result.reference)} ({'R²' if view.scale == 'r2' else 'r'} scale)"
    figure = estimates_figure(table, column, title, _looks(visit, table), null=1, number_format=".2f")
    return Exhibit(
        sentence,
        figure,
        numbers=lambda: table,
        notes=result.notes,
        title=f"Relative to {result.reference}",
    )


def numbers(visit: Visit, view: PrsView) -> Exhibit:
    accuracy, table, _ = _with_selection(visit, view)
    shown = pd.DataFrame(
        {"Group": table["group"], "n": table["n"], "Cases": table["cases"], "Left out": table["left_out"]}
    )
    formats = {"Cases": ","}
    for column in _BINARY if accuracy.binary else _QUANTITATIVE:
        metric = METRICS[column]
        shown[metric.short], formats[metric.short] = table[column], metric.number_format
        pairs = zip(table[f"{column}_low"], table[f"{column}_high"], strict=True)
        spec = metric.number_format
        shown[f"{metric.short}, 95%"] = [
            f"{low:{spec}} to {high:{spec}}" if pd.notna(low) else "" for low, high in pairs
        ]
    shown["Note"] = table["note"].replace("", None)
    sentence = (
        f"{people(int(accuracy.table['n'].sum()))} with complete data; intervals from "
        f"{accuracy.resampled_r.shape[1]:,} bootstrap resamples."
    )
    return Exhibit(
        sentence,
        table=shown.dropna(axis=1, how="all"),
        numbers=lambda: table.dropna(axis=1, how="all"),
        formats=formats,
    )


def headline(visit: Visit, view: PrsView) -> Stat:
    judged = accuracy_of(visit.study, view.question).table.dropna(subset=view.metric).sort_values(view.metric)
    if judged.empty:
        raise NothingToShow("No group can be judged.")
    best, worst, short = judged.iloc[-1], judged.iloc[0], METRICS[view.metric].short
    against = f", against {worst[view.metric]:.2f} in {worst['group']}" if len(judged) > 1 else ""
    return Stat("", f"{short} = {best[view.metric]:.2f}", f"in {best['group']}{against}")


def report_queries(visit: Visit) -> list[Query]:
    return [{"score": [label]} for label in study_scores(visit.study)]


PAGE = Page(
    "/prs",
    "Scores",
    "prs",
    view,
    [
        Tab(
            "accuracy",
            "Accuracy",
            [
                Card(
                    "accuracy",
                    "Accuracy by group",
                    by_group,
                    "Accuracy is measured within each group, so differences in mean score or trait between "
                    "groups play no part. Incremental R² is the variance that the score explains beyond "
                    "the covariates. AUC is the chance that a case outscores a control. Lines are 95% "
                    "bootstrap intervals, which assume unrelated people who had no part in training the "
                    "score.",
                    width=7,
                    ignores=("reference", "scale"),
                    follows_selection=True,
                ),
                Card(
                    "relative",
                    "Relative accuracy",
                    relative,
                    "Each group's accuracy over that of the chosen one, usually the group that the score "
                    "was trained in. The scale matters: a quarter of the R² is half of the r. Intervals "
                    "resample both groups.",
                    width=5,
                    ignores=("metric",),
                ),
                Card(
                    "accuracy-table",
                    "All measures",
                    numbers,
                    height=420,
                    ignores=("metric", "reference", "scale"),
                    follows_selection=True,
                ),
            ],
        )
    ],
    headline,
    report_queries,
)
