"""The Control tab: lambda estimated in several ways, and the statistics corrected by it."""

import gzip
from dataclasses import asdict

import pandas as pd

from analysis.association.study_control import Control, NotGenomeWideError, control_of, corrected_blocks
from analysis.association.study_filters import Filters, filtered
from analysis.writing import tsv_bytes
from components.figures.qq import curves_figure, lambda_figure
from components.pages.common import qq_numbers
from components.pages.qq.controls import QqView
from components.pages.qq.wording import BEFORE, curve_of, nth_look
from components.spec.exhibit import Exhibit, File
from components.spec.page import Card, NothingToShow, Tab, Visit

MOST_DOWNLOADED = 1_500_000


def _control(view: QqView) -> Control:
    try:
        return control_of(view.item, view.plan)
    except NotGenomeWideError as reason:
        raise NothingToShow(str(reason)) from None


def corrected_qq(_visit: Visit, view: QqView) -> Exhibit:
    control, before = _control(view), filtered(view.item, Filters()).before
    divisor = f"{control.factor.divisor:.3f}"
    notes = list(control.notes)
    if control.by_frequency:
        divisor = "the λ of its frequency group"
        groups = (f"{name}: {factor.estimate:.3f}" for name, factor in control.by_frequency.items())
        notes.insert(0, f"{'; '.join(groups)}.")

    def download() -> bytes:
        blocks = enumerate(corrected_blocks(view.item, view.plan))
        return b"".join(gzip.compress(tsv_bytes(block, header=index == 0), 1) for index, block in blocks)

    can_download = before.qq.variants <= MOST_DOWNLOADED
    if not can_download:
        notes.append(
            "The corrected statistics are too large for a browser: use clinal inflation FILE --out DIR."
        )
    curves = [curve_of(before, BEFORE), curve_of(control.after, nth_look(0))]
    return Exhibit(
        f"Every chi-square is divided by {divisor}, from {control.factor.markers:,} markers. Variants with "
        f"p < 5×10⁻⁸: {before.significant:,} before, {control.after.significant:,} after.",
        curves_figure(curves, view.ceiling),
        numbers=lambda: qq_numbers("control", {curve.label: curve.qq for curve in curves}),
        files=[File("Corrected statistics", "corrected.tsv.gz", download)] * can_download,
        notes=notes,
        title=f"Genomic control of {view.item.label}",
    )


def lambdas(_visit: Visit, view: QqView) -> Exhibit:
    control = _control(view)
    median, mean, *_ = estimates = control.estimates
    lacks_counts = estimates[-1].name != "λ1000"
    return Exhibit(
        f"Over {control.markers:,} markers, λ is {median.value:.3f} by the median and {mean.value:.3f} by "
        "the mean.",
        lambda_figure(estimates, [nth_look(0)] * len(estimates)),
        numbers=lambda: pd.DataFrame(map(asdict, estimates)),
        notes=["λ1000 needs counts of cases and controls, in the file or in study.toml."] * lacks_counts,
    )


TAB = Tab(
    "control",
    "Control",
    [
        Card(
            "corrected",
            "Genomic control",
            corrected_qq,
            "Genomic control divides every chi-square by λ, so the curve afterwards fits the diagonal by "
            "construction. That is no proof of a cure: a highly differentiated variant stays falsely "
            "significant, and a polygenic trait loses power. The F test and the upper limit allow for the "
            "error in λ, which matters with few null markers. Null markers and filters choose the variants "
            "that λ comes from; all variants are corrected.",
            width=7,
        ),
        Card(
            "lambdas",
            "Estimates of λ",
            lambdas,
            "Uniform inflation gives the same λ at every quantile; real signals raise the mean and the high "
            "quantiles. The trimmed mean drops the largest statistics, and is rescaled so that it is "
            "unbiased under the null. λ1000 is the median's λ rescaled to 1,000 cases and 1,000 controls, "
            "to compare studies of different sizes. Intervals assume independent tests.",
            width=5,
            ignores=("ceiling", "method", "matched"),
        ),
    ],
)
