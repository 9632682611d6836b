"""One trait under every correction for stratification, and lambda against the number of PCs."""

import math
import time
from collections.abc import Callable
from contextvars import copy_context
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pandas as pd

from analysis.association.manhattan import manhattan_points
from analysis.errors import InputError
from analysis.genome import chromosome_name
from analysis.gwas.settings import TITLES, Method
from analysis.runtime.jobs import share_so_far
from analysis.runtime.progress import listening, report_progress
from components.figures.association import Panel, lambda_by_pcs_figure, qq_panels
from components.figures.manhattan import manhattan_figure
from components.figures.palette import Look
from components.figures.theme import ACCENT
from components.pages.association import verdicts as shown
from components.pages.association.controls import Question
from components.spec.exhibit import Exhibit, Link
from components.spec.page import Card, NothingToShow, Tab, Visit
from components.wording import counted, listed, p_value

if TYPE_CHECKING:
    from analysis.gwas.verdict import Truth, Verdict

_LOOK = Look(ACCENT, "circle")
_SHARE_EVERY_SECONDS = 1.5


@dataclass
class _Comparison:
    """By title: the methods that apply, those that are done, and why others cannot run."""

    titles: list[str]
    verdicts: dict[str, "Verdict"] = field(default_factory=dict)
    refusals: dict[str, str] = field(default_factory=dict)


def _judged(question: Question, method: Method, truth: "Truth | None") -> "Verdict":
    from analysis.gwas.methods import scan_by, tested_variants
    from analysis.gwas.verdict import judge

    cohort, settings = question.cohort, question.settings
    scan, used = scan_by(method, cohort, settings), tested_variants(cohort, settings)
    return judge(scan, cohort.genotypes.variants, used, question.threshold.neglog10p, truth)


def _filling_in(question: Question, exhibit: Callable[[_Comparison], Exhibit]) -> Exhibit:
    """Show the methods that are done while the slower ones run. A fault in the first is a fault in all."""
    from analysis.gwas.methods import applicable
    from analysis.gwas.verdict import truth_of

    methods, outside = applicable(question.cohort, list(Method)), copy_context()
    comparison = _Comparison([TITLES[method] for method in methods])
    shared_at, shared_count = -math.inf, 0

    def while_working(step: str, fraction: float) -> None:
        """What comes from the cache reports no progress, and so is drawn only once."""
        nonlocal shared_at, shared_count
        outside.run(report_progress, step, fraction)
        is_due = method is methods[-1] or time.monotonic() > shared_at + _SHARE_EVERY_SECONDS
        if is_due and len(comparison.verdicts) > shared_count:
            share_so_far(exhibit(comparison))
            shared_at, shared_count = time.monotonic(), len(comparison.verdicts)

    truth = truth_of(question.cohort)
    for method, title in zip(methods, comparison.titles, strict=True):
        try:
            with listening(while_working):
                comparison.verdicts[title] = _judged(question, method, truth)
        except InputError as error:
            if method is methods[0]:
                raise
            comparison.refusals[title] = str(error)
    return exhibit(comparison)


def _lambda_sentence(question: Question, verdicts: shown.Verdicts) -> str:
    plain = next(iter(verdicts.values())).inflation
    if not plain.is_meaningful:
        return f"The tests cover {plain.covers}, so they say nothing about inflation."
    words = {
        Method.NONE: "without correction",
        Method.REGRESSION: f"with {counted(question.settings.pcs, 'PC')}",
        Method.MIXED: "in the mixed model",
    }
    if TITLES[Method.NONE] not in verdicts:
        words = {Method.TRANSMISSION: "in the trios, outside which there is nobody to compare"}
    parts = [
        f"{verdicts[TITLES[m]].inflation.lambda_gc:.2f} {w}"
        for m, w in words.items()
        if TITLES[m] in verdicts
    ]
    return f"Over {counted(plain.variants, 'variant')}, λ is {listed(parts)}."


def corrections(_visit: Visit, question: Question) -> Exhibit:
    def exhibit(comparison: _Comparison) -> Exhibit:
        verdicts, refusals = dict(comparison.verdicts), comparison.refusals
        panels = [
            shown.panel(title, verdicts[title], _LOOK)
            if title in verdicts
            else Panel(title, "Running…", _LOOK)
            for title in comparison.titles
            if title not in refusals
        ]
        return Exhibit(
            _lambda_sentence(question, verdicts),
            qq_panels(panels, question.ceiling),
            numbers=lambda: shown.qq_table(verdicts),
            notes=[f"{title} was not run. {reason}" for title, reason in refusals.items()],
        )

    return _filling_in(question, exhibit)


def _hits_sentence(question: Question, verdicts: shown.Verdicts) -> str:
    hits, limit = [verdict.hits for verdict in verdicts.values()], question.threshold
    found = f"The methods find from {min(hits):,} to" if min(hits) < max(hits) else "Every method finds"
    sentence = f"{found} {counted(max(hits), 'variant')} with p < {limit.label}."
    swept = {title: v.swept_neglog10p for title, v in verdicts.items() if v.swept_neglog10p is not None}
    if fooled := [title for title, value in swept.items() if value > limit.neglog10p]:
        sentence += f" The lactase-like variant is a false hit under {listed([f'“{t}”' for t in fooled])}."
    return sentence


def hits(_visit: Visit, question: Question) -> Exhibit:
    def exhibit(comparison: _Comparison) -> Exhibit:
        verdicts = comparison.verdicts
        methods = {title: method.value for method, title in TITLES.items()}
        table = shown.scoreboard("Method", verdicts).assign(_key=[methods[title] for title in verdicts])
        notes = shown.notes_of(
            question, (note for verdict in verdicts.values() for note in verdict.scan.notes)
        )
        return Exhibit(
            _hits_sentence(question, verdicts),
            table=table,
            formats=shown.FORMATS,
            notes=shown.truth_note(verdicts) + notes,
        )

    return _filling_in(question, exhibit)


def manhattan(_visit: Visit, question: Question) -> Exhibit:
    from analysis.gwas.methods import applicable, tested_variants
    from analysis.gwas.tables import sumstats_table

    cohort = question.cohort
    method = applicable(cohort, [question.method, Method.TRANSMISSION])[0]
    verdict = _judged(question, method, None)
    plot = manhattan_points(verdict.tested)
    if plot.points.empty:
        raise NothingToShow("No variant is on a human chromosome, so there is no Manhattan plot.")
    top = plot.points.iloc[int(plot.points["neglog10p"].to_numpy().argmax())]
    sentence = (
        f"{verdict.scan.test}. {verdict.hits:,} of {counted(verdict.qq.variants, 'variant')} pass p < "
        f"{question.threshold.label}; the strongest is at chr{chromosome_name(top['chrom'])}:{top['pos']:,}, "
        f"with p = {p_value(top['neglog10p'])}."
    )

    def table() -> pd.DataFrame:
        return sumstats_table(
            verdict.scan, cohort.genotypes.variants, tested_variants(cohort, question.settings)
        )

    return Exhibit(
        sentence,
        manhattan_figure(plot, _LOOK, question.threshold.neglog10p),
        numbers=table,
        title=f"Manhattan plot: {TITLES[method]}",
        files=[shown.download("Summary statistics", f"{method}.tsv.gz", table)],
    )


def by_pcs(_visit: Visit, question: Question) -> Exhibit:
    from analysis.gwas.methods import inflation_by_pcs

    found = inflation_by_pcs(question.cohort, question.settings)
    if not found[0].is_meaningful:
        raise NothingToShow(f"The tests cover {found[0].covers}, so they say nothing about inflation.")
    table = pd.DataFrame(
        {
            "pcs": count,
            "lambda_gc": each.lambda_gc,
            "low": each.low,
            "high": each.high,
            "variants": each.variants,
        }
        for count, each in enumerate(found)
    )
    # The first count from which lambda stays within the last one's interval.
    unsettled = table["pcs"][~table["lambda_gc"].between(found[-1].low, found[-1].high)]
    enough = int(unsettled.max()) + 1 if len(unsettled) else 0
    sentence = (
        f"Over {counted(found[0].variants, 'variant')}, λ goes from {found[0].lambda_gc:.2f} with no PC to "
        f"{found[-1].lambda_gc:.2f} with {len(found) - 1}. From {counted(enough, 'PC')} on, it stays within "
        "that last interval."
    )
    notes = ["For a binary trait, these are logistic score tests."] * question.cohort.binary
    if question.cohort.pcs_from and len(found) <= 20:
        notes.append("For up to 20 PCs, take them from the genotypes, under “More options”.")
    return Exhibit(
        sentence, lambda_by_pcs_figure(found, question.settings.pcs), numbers=lambda: table, notes=notes
    )


def _choose_method(_visit: Visit, _question: Question, key: Any) -> Link:
    return Link(query={"method": [str(key)]})


def _choose_pcs(_visit: Visit, _question: Question, count: Any) -> Link:
    return Link(query={"pcs": [str(count)]})


COMPARE = Tab(
    "compare",
    "Compare",
    [
        Card(
            "corrections",
            "One trait, each way",
            corrections,
            f"{shown.QQ_READING} Genomic control scales every statistic alike, so λ becomes 1 and a highly "
            "differentiated variant can survive. PCs, strata, groups and kinship adjust each variant by "
            "its own differentiation. A mixed model can still pass one that is far more differentiated "
            "than the rest. Trios are immune to stratification, but few.",
            ignores=("method", "threshold"),
        ),
        Card(
            "hits",
            "Hits",
            hits,
            "Every method is judged on the same variants. Hits count variants, so one signal can give "
            "several. Click a row for its Manhattan plot.",
            height=340,
            ignores=("method", "ceiling"),
            on_click=_choose_method,
        ),
        Card(
            "association-manhattan",
            "Manhattan plot",
            manhattan,
            "Each point is a variant, and the dashed line is the threshold for a hit.",
            height=300,
            ignores=("ceiling",),
        ),
    ],
)
PCS = Tab(
    "pcs",
    "PCs",
    [
        Card(
            "lambda-by-pcs",
            "Inflation against the number of PCs",
            by_pcs,
            "λ drops at each PC along which both the trait and allele frequencies vary. Where it levels off, "
            "further PCs cost little and remove nothing; what is left is true signal, relatedness or finer "
            "structure. Intervals assume independent tests. Click a point to use that many PCs in every tab.",
            on_click=_choose_pcs,
        )
    ],
)
