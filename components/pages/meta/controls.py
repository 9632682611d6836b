"""The controls that choose what is pooled, and how."""

from dataclasses import dataclass

import numpy as np

from analysis.association.leads import FLANK
from analysis.errors import InputError
from analysis.meta.pooling import MODELS, MetaAnalysis
from analysis.meta.profiles import MOST_AXES
from analysis.meta.selection import Pool, poolable_traits, pooled_cohorts, pooled_files
from analysis.readers.source import Kind
from analysis.review.cohorts import freezes
from components.figures.palette import Palette
from components.pages.common import looks_for
from components.spec.form import Form
from components.spec.page import NothingToShow, Visit

STRONGEST, JOINT, BETWEEN_GROUPS = "strongest", "(all)", "(between)"
_NEEDS_RESULTS = (
    "This page needs summary statistics of one trait from two or more cohorts, each with effect alleles "
    "and betas or z-scores. List them in study.toml with their cohort, group and trait."
)
UNNAMED = "(unnamed)"
_PICKED, _AUTOMATIC = "(files)", "automatic"
_THRESHOLDS = {"5e-8": "5×10⁻⁸", "5e-9": "5×10⁻⁹", "1e-6": "10⁻⁶", "1e-5": "10⁻⁵", "1e-4": "10⁻⁴"}
_MOST_FILES, _MOST_LISTED = 500, 30


@dataclass(frozen=True)
class MetaView:
    """`shown` is a group, `JOINT` or `BETWEEN_GROUPS`; `threshold` is in -log10 p.

    `listed` are the cohorts that have rows in a forest plot.
    """

    asked: MetaAnalysis
    asked_model: str | None
    shown: str
    variant: str
    listed: frozenset[str]
    pair: tuple[str, ...]
    threshold: float
    flank: int

    @property
    def analysis(self) -> MetaAnalysis:
        pool = self.asked.pool
        if not pool.members and pool.errors:
            raise InputError(" ".join(pool.errors))
        if len(pool.members) < 2 and not pool.notes and not pool.errors:
            raise NothingToShow(
                "Under “Result sets”, choose two or more of one trait, from different people."
            )
        return self.asked

    @property
    def model(self) -> str:
        model = self.asked_model or self.analysis.fitted[0]
        self.analysis.require(model)
        return model

    @property
    def unit(self) -> str:
        return (
            "Log odds ratio"
            if any(entry.about.is_binary for entry in self.analysis.found.entries)
            else "Effect"
        )

    def looks(self, visit: Visit) -> Palette:
        return looks_for(visit, self.analysis.found.groups)


def view(visit: Visit, form: Form) -> MetaView:
    pool, tab = _ask_pool(visit, form), form.tab
    groups = list(dict.fromkeys(member.group for member in pool.members))
    model, shown, variant, pair = None, JOINT, STRONGEST, tuple(groups[:2])
    if tab == "genome":
        model = form.choice("model", "Model", MODELS)
        if len(groups) > 1:
            options = {JOINT: "All groups together"} | {group: f"{group} alone" for group in groups}
            shown = form.choice("show", "Plot", options | {BETWEEN_GROUPS: "Differences between groups"})
    if tab == "forest":
        variant = form.text("variant", "Variant", STRONGEST, hint="An ID, or a position such as 2:136608646.")
    listed = _ask_listed(form, pool) if tab == "forest" else frozenset()
    if tab == "ancestries" and len(groups) > 1:
        first = form.choice("x", "Horizontal axis", groups)
        pair = first, form.choice("y", "Vertical axis", [group for group in groups if group != first])
    hint = "Divides each cohort's test statistics by its λ, which also removes true polygenic signal."
    control = form.switch("gc", "Genomic control", hint=hint)
    form.folded = True
    threshold, flank = "5e-8", float(FLANK)
    if tab in ("genome", "ancestries"):
        threshold = form.choice("threshold", "Threshold p", _THRESHOLDS)
        flank = 1000 * form.number(
            "flank", "Locus, either side (kb)", (10, 5000, 50), FLANK / 1000, style="number"
        )
    counts = {_AUTOMATIC: "One fewer than the groups"} | {str(n): str(n) for n in range(1, MOST_AXES + 1)}
    axes = form.choice("axes", "Axes of ancestry", counts, hint="For the meta-regression.")
    analysis = MetaAnalysis(pool, control, None if axes == _AUTOMATIC else int(axes))
    asked_model = model if "model" in form.query else None
    return MetaView(
        analysis, asked_model, shown, variant, listed, pair, float(-np.log10(float(threshold))), round(flank)
    )


def _ask_listed(form: Form, pool: Pool) -> frozenset[str]:
    """More cohorts than a plot has room for are listed a group at a time."""
    if len(pool.members) <= _MOST_LISTED:
        return frozenset(member.label for member in pool.members)
    parts = {}
    for group in dict.fromkeys(member.group for member in pool.members):
        labels = [member.label for member in pool.members if member.group == group]
        for start in range(0, len(labels), _MOST_LISTED):
            part = labels[start : start + _MOST_LISTED]
            parts[group if part == labels else f"{group}, {start + 1} to {start + len(part)}"] = part
    return frozenset(parts[form.choice("listed", "List the cohorts of", list(parts), hint="All are pooled.")])


def _ask_pool(visit: Visit, form: Form) -> Pool:
    study = visit.study
    labels, traits = [item.label for item in study.of_kind(Kind.SUMSTATS)], poolable_traits(study)
    if len(labels) < 2 and not traits:
        raise NothingToShow(_NEEDS_RESULTS)
    options = {trait or UNNAMED: trait or "The study's cohorts" for trait in traits}
    trait = form.choice("trait", "Trait", options | {_PICKED: "Choose files…"}) if traits else _PICKED
    if trait != _PICKED:
        known = freezes(study)
        freeze = form.choice("freeze", "Data freeze", known[::-1]) if len(known) > 1 else None
        return pooled_cohorts(study, trait if trait in traits else "", freeze)
    chosen = form.choices(
        "files", "Result sets", labels, most=_MOST_FILES, hint="Of one trait, sharing no people."
    )
    typed = form.text("groups", "Their groups", _AUTOMATIC, hint="In the same order, such as EUR, EUR, AFR.")
    groups = [] if typed == _AUTOMATIC else [name.strip() for name in typed.split(",") if name.strip()]
    try:
        return pooled_files(study, chosen, groups)
    except InputError as error:  # The cards say so, and the controls stay for putting it right.
        return Pool((), errors=(str(error),))
