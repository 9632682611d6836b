"""How well the correction works, in simulated studies whose causal variant is known."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.finemapping.diagnostics import summaries
from analysis.finemapping.diagnostics.separability import separability_grid
from analysis.finemapping.diagnostics.study_trials import Experiment
from analysis.finemapping.diagnostics.trials import Design, Trials
from analysis.finemapping.diagnostics.windows import LD_MEASURES, LEVELS, haplotype_groups
from analysis.runtime.jobs import share_so_far
from components.figures import coverage_errors as errors
from components.figures import coverage_posteriors as posteriors
from components.figures.coverage_layout import credited
from components.spec.exhibit import Exhibit
from components.spec.form import Form
from components.spec.page import Card, Tab, Visit
from components.wording import signed


@dataclass(frozen=True)
class DiagnosticsView:
    experiment: Experiment
    measure: str

    def marked(self, exhibit: Exhibit) -> Exhibit:
        assert exhibit.figure is not None
        return replace(exhibit, figure=credited(exhibit.figure, self.experiment.haplotypes().description))


def view(visit: Visit, form: Form) -> DiagnosticsView:
    groups = haplotype_groups(visit.study)
    group = form.choice("population", "Simulate in", groups) if groups else None
    counts = {str(count): f"{count:,}" for count in (200, 1_000, 3_000, 10_000)}
    datasets = int(form.choice("datasets", "Datasets", counts, "1000"))
    measure = form.choice("measure", "Causal variant's LD", LD_MEASURES, "mean_r2")
    form.folded = True
    others = [name for name in groups if name != group]
    other = form.choice("other", "Panel of another ancestry", others) if others else None
    level = float(form.choice("level", "Threshold (%)", ["80", "90", "95", "99"], "95", style="segments"))
    people = form.number("people", "Cases and controls", (4_000, 1e6, 2_000), 40_000, style="number")
    seed = form.number("seed", "Seed", (0, 1e6, 1), 0, style="number")
    design = Design(datasets, round(people), level / 100, round(seed))
    return DiagnosticsView(Experiment(visit.study, group, other, design), measure)


def _of_trials(
    show: Callable[[Trials, DiagnosticsView], Exhibit], fills_in: bool = False
) -> Callable[[Visit, DiagnosticsView], Exhibit]:
    """Only the cards in first sight fill in, since drawing takes the processor from the simulation."""

    def build(_visit: Visit, view: DiagnosticsView) -> Exhibit:
        def drawn(trials: Trials) -> Exhibit:
            return view.marked(show(trials, view))

        return drawn(view.experiment.trials(lambda so_far: share_so_far(drawn(so_far)) if fills_in else None))

    return build


def _points(value: float) -> str:
    return signed(100 * value, "+.2f")


def _overall(trials: Trials) -> pd.DataFrame:
    return summaries.errors_by_choice(trials).query("level == 'all'").set_index("choice")


def by_mu(trials: Trials, view: DiagnosticsView) -> Exhibit:
    table, overall = summaries.errors_by_mu(trials), _overall(trials)
    claimed, corrected = overall.iloc[0], overall.iloc[1]
    titles = [
        f"<b>{level.capitalize()} LD</b>: {len(window.alleles)} variants at {window.place}, mean r² "
        f"{window.mean_r2:.2f}"
        for level, window in zip(LEVELS, view.experiment.haplotypes().windows, strict=True)
    ]
    return Exhibit(
        f"{len(trials.datasets):,} simulated studies. Where μ is over 4, claimed coverage is off by "
        f"{_points(claimed['bias'])} points on average (RMSE {100 * claimed['rmse']:.2f}), and corrected "
        f"coverage by {_points(corrected['bias'])} (RMSE {100 * corrected['rmse']:.2f}).",
        errors.errors_by_mu_figure(table, titles),
        numbers=lambda: table,
    )


def by_choice(trials: Trials, view: DiagnosticsView) -> Exhibit:
    table, overall = summaries.errors_by_choice(trials), _overall(trials)
    worst, other = str(overall["rmse"].iloc[2:].idxmax()), view.experiment.haplotypes().other_group
    is_compared = "other_panel" in trials.datasets
    return Exhibit(
        f"Over {overall['datasets'].iloc[1]:,} studies with μ over 4, the default's RMSE is "
        f"{100 * overall['rmse'].iloc[1]:.2f} points. The costliest change is “{worst}”, at "
        f"{100 * overall['rmse'][worst]:.2f}.",
        errors.choices_figure(table),
        numbers=lambda: table,
        notes=[
            f"The other ancestry is {other}."
            if is_compared
            else "There is no second group to take a panel from."
        ],
    )


def by_ld(trials: Trials, view: DiagnosticsView) -> Exhibit:
    datasets, binned = summaries.strong(trials), summaries.errors_by_ld(trials, view.measure)
    low, high = binned.iloc[0], binned.iloc[-1]
    return Exhibit(
        f"From the lowest to the highest LD, the causal variant's own coverage goes from {low['truth']:.1%} "
        f"to {high['truth']:.1%}, and the correction's bias from {_points(low['bias'])} to "
        f"{_points(high['bias'])} points.",
        errors.errors_by_ld_figure(datasets, binned, view.measure),
        numbers=lambda: datasets[["level", "mu", *LD_MEASURES, "truth", "claimed", "corrected"]],
    )


def shrinkage(trials: Trials, _view: DiagnosticsView) -> Exhibit:
    points, lines = summaries.shrinkage(trials)
    published, default = lines.iloc[0], lines.iloc[1]
    return Exhibit(
        "The correction averages over variants that the data cannot separate, so it runs low for a causal "
        "variant that is covered better than its neighbours. With ties in file order its slope on the "
        f"truth is {signed(published['slope'], '+.2f')}, and it is off by "
        f"{_points(published['bias_best_covered'])} points for the best-covered quarter and "
        f"{_points(published['bias_worst_covered'])} for the worst. With ties together the slope is "
        f"{signed(default['slope'], '+.2f')} ({len(points) // 2:,} studies in high LD, μ over "
        f"{summaries.HIGH_POWER}).",
        errors.shrinkage_figure(points, lines),
        numbers=lambda: points,
    )


def calibration(trials: Trials, _view: DiagnosticsView) -> Exhibit:
    table = summaries.posterior_calibration(trials)
    likely = table.query("signal == 'strong' and bin >= 0.1")
    return Exhibit(
        f"Where μ is over 4, the {likely['variants'].sum():,} variants with a probability of 0.1 or more "
        f"should include {likely['variants'] @ likely['probability']:,.0f} causal ones, and include "
        f"{likely['causal'].sum():,}.",
        posteriors.calibration_figure(table),
        numbers=lambda: table,
        notes=[f"Bins with fewer than {posteriors.FEWEST_IN_BIN} variants are in the download only."],
    )


def bayes_factors(trials: Trials, _view: DiagnosticsView) -> Exhibit:
    facts = summaries.bayes_factor_agreement(trials)
    return Exhibit(
        f"The causal variant's probability differs by at most {facts['largest_gap']:.2g}. Approximate sets "
        f"held it in {facts['approximate_holds']:.1%} of {len(trials.datasets):,} studies, and exact ones "
        f"in {facts['exact_holds']:.1%}.",
        posteriors.bayes_factors_figure(trials.datasets),
        numbers=lambda: trials.datasets.filter(regex="^(level|mu|approximate_.*|exact_.*)$"),
    )


def contours(_visit: Visit, view: DiagnosticsView) -> Exhibit:
    grid = separability_grid(view.experiment.separability(), view.measure)
    low, high = grid[grid["mu"] == 10].iloc[[0, -1]].to_dict("records")
    sentence = (
        f"At μ = 10, the causal variant's probability averages {low['posterior']:.2f} in the lowest LD and "
        f"{high['posterior']:.2f} in the highest; the median set size is {low['set_size']:.0f} and "
        f"{high['set_size']:.0f}."
    )
    return view.marked(
        Exhibit(sentence, posteriors.contours_figure(grid, view.measure), numbers=lambda: grid)
    )


def slices(_visit: Visit, view: DiagnosticsView) -> Exhibit:
    grid = separability_grid(view.experiment.separability(), view.measure)
    needed = grid["mu"].where(grid["posterior"] > 0.5).groupby(grid["ld"]).min().iloc[[0, -1]]
    low, high = (
        f"at μ = {mu:.0f}" if np.isfinite(mu) else f"at no μ up to {grid['mu'].max()}" for mu in needed
    )
    sentence = (
        f"The causal variant's mean probability passes a half {low} in the lowest LD, and {high} in the "
        "highest."
    )
    return view.marked(Exhibit(sentence, posteriors.slices_figure(grid, view.measure), numbers=lambda: grid))


_MEASURE, _TRIALS = ("measure",), ("datasets", "other")
TAB = Tab(
    "diagnostics",
    "Diagnostics",
    [
        Card(
            "errors",
            "Error by signal strength and LD",
            _of_trials(by_mu, fills_in=True),
            "Each study draws a causal variant and z-scores with the haplotypes' LD. The truth is how often "
            "sets hold that variant, in 8,000 further datasets. Points are the mean of estimate minus truth, "
            "in percentage points, and bars hold the central 90% of the studies; n counts them.",
            ignores=_MEASURE,
        ),
        Card(
            "choices",
            "What each choice costs",
            _of_trials(by_choice, fills_in=True),
            "Each row changes one thing in the default correction, on the same studies. Panels are drawn "
            "from the population's haplotypes, and change only the correction, not the set. Each tie rule "
            "is held against its own truth; file order is the published method. Bars are 95% intervals.",
            height=470,
            ignores=_MEASURE,
        ),
        Card(
            "by-ld",
            "Error by the causal variant's LD",
            _of_trials(by_ld),
            "A point for each study with μ over 4, placed by its causal variant's LD with the other variants "
            "of the window. The line joins the means of equal-sized bins, with 95% intervals.",
            height=340,
        ),
        Card(
            "shrinkage",
            "Why the correction runs low in high LD",
            _of_trials(shrinkage),
            "A perfect estimate would follow the dotted line. But true coverage belongs to the unknown "
            "causal variant, and the correction is its mean over the candidates, so the lines are flatter: "
            "too low on the right, too high on the left, and right on average. A variant early in a tied "
            "cluster is nearly always covered, and more power cannot separate the cluster. That is why the "
            "interval is the candidates' spread, and why ties stay together.",
            height=340,
            ignores=_MEASURE,
        ),
        Card(
            "separability",
            "Separability",
            contours,
            "Every common variant is simulated as causal at each μ. Left, its mean posterior probability; "
            "right, the median size of the credible set. LD is spaced by quantile. Where the contours run "
            "level, a larger study no longer helps, and another ancestry might.",
            height=340,
            ignores=_TRIALS,
        ),
        Card(
            "slices",
            "Separability, in slices",
            slices,
            "Rows of the contour plots. The probability keeps climbing with μ where the causal variant has "
            "no close proxy, and levels off where it has perfect ones: at a half with one, a third with "
            "two.",
            height=340,
            ignores=_TRIALS,
        ),
        Card(
            "calibration",
            "Calibration of the probabilities",
            _of_trials(calibration),
            "All variants of all studies, binned by posterior probability. If the probabilities mean what "
            "they say, the share that were causal follows the dotted line. Both scales are logit, ending "
            "at 0.0001 and 0.9999, and bars are 95% Wilson intervals.",
            width=6,
            height=340,
            ignores=_MEASURE,
        ),
        Card(
            "bayes-factors",
            "Exact Bayes factors",
            _of_trials(bayes_factors),
            "Cases and controls are drawn from the haplotypes by their risk. Wakefield's approximation "
            "needs only z and its SE; the exact Bayes factor integrates the likelihood of the allele "
            "counts over the same prior. Each point is the difference that this makes to the causal "
            "variant's probability.",
            width=6,
            height=340,
            ignores=_MEASURE,
        ),
    ],
)
