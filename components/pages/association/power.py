"""The power of the local-ancestry test against the ordinary one, simulated as the controls move."""

import time
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.gwas.settings import Scenario
from analysis.runtime.cache import cached
from analysis.runtime.jobs import share_so_far
from components.figures.power import power_figure
from components.pages.association.controls import Threshold, ask_threshold
from components.spec.exhibit import Exhibit
from components.spec.form import Form
from components.spec.page import Card, Tab, Visit


@dataclass(frozen=True)
class _Setting:
    label: str
    limits: tuple[float, float, float]
    curve: tuple[float, ...]


_SHARE_EVERY_SECONDS = 0.7
_FREQUENCIES = (0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7)
_SETTINGS = {
    "odds_ratio": _Setting("Odds ratio in A", (1, 3, 0.05), (1, 1.2, 1.3, 1.4, 1.5, 1.6, 1.7, 1.8, 2, 2.2)),
    "effect_b": _Setting("Effect in B, relative to A", (-1, 1, 0.25), tuple(np.linspace(-1, 1, 9).tolist())),
    "people": _Setting(
        "People", (500, 20_000, 500), (500, 1_500, 3_000, 4_500, 6_000, 8_000, 11_000, 15_000)
    ),
    "share": _Setting("Share of ancestry A", (0.05, 0.95, 0.05), tuple(tenth / 10 for tenth in range(1, 10))),
    "prevalence": _Setting("Prevalence", (0.02, 0.5, 0.01), (0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5)),
    "frequency_a": _Setting("Allele frequency in A", (0.01, 0.99, 0.01), _FREQUENCIES),
    "frequency_b": _Setting("Allele frequency in B", (0.01, 0.99, 0.01), _FREQUENCIES),
}


@dataclass(frozen=True)
class Experiment:
    scenario: Scenario
    varied: str
    threshold: Threshold
    replicates: int


def ask(form: Form) -> Experiment:
    varied = form.choice(
        "along", "Horizontal axis", {name: setting.label for name, setting in _SETTINGS.items()}
    )
    values = {
        name: form.number(name, setting.label, setting.limits, getattr(Scenario, name))
        for name, setting in _SETTINGS.items()
        if name != varied
    }
    form.folded = True
    threshold = ask_threshold(form)
    replicates = form.choice("replicates", "Replicates", ("200", "1000", "5000"), style="segments")
    return Experiment(Scenario(**values), varied, threshold, int(replicates))


def _exhibit(experiment: Experiment, title: str) -> Exhibit:
    from analysis.gwas.power import simulate_points

    scenario, varied, replicates = experiment.scenario, experiment.varied, experiment.replicates
    values = np.array(_SETTINGS[varied].curve)

    def simulate() -> list[pd.DataFrame]:
        points, shared_at = [], time.monotonic()
        for point in simulate_points(scenario, varied, values, replicates):
            points.append(point)
            if 1 < len(points) < len(values) and time.monotonic() > shared_at + _SHARE_EVERY_SECONDS:
                share_so_far(_drawn(points, experiment, title))
                shared_at = time.monotonic()
        return points

    return _drawn(cached(("gwas power", scenario, varied, replicates), simulate), experiment, title)


def _drawn(points: list[pd.DataFrame], experiment: Experiment, title: str) -> Exhibit:
    from analysis.gwas.power import power_of

    setting, curve = _SETTINGS[experiment.varied], power_of(points, experiment.threshold.neglog10p)
    power = curve.pivot(index="value", columns="test", values="power")
    gain = power["joint"] - power["ordinary"]
    at = float(gain.index[int(gain.abs().argmax())])
    sentence = "The joint and the ordinary test have the same power throughout."
    if gain[at]:
        sentence = (
            f"The joint test {'gains' if gain[at] > 0 else 'loses'} most at "
            f"{setting.label[0].lower()}{setting.label[1:]} = {at:,g}. Its power there is "
            f"{power['joint'][at]:.0%}, and the ordinary test's {power['ordinary'][at]:.0%}."
        )
    figure = power_figure(curve, setting.label)
    if len(points) < len(setting.curve):
        sentence = f"{len(points)} of {len(setting.curve)} points so far."
        figure.update_xaxes(autorangeoptions_include=setting.curve[-1])
    note = f"{experiment.replicates:,} simulated studies a point, at p < {experiment.threshold.label}."
    return Exhibit(sentence, figure, numbers=lambda: curve, title=title, notes=[note])


def as_set(_visit: Visit, experiment: Experiment) -> Exhibit:
    titles = {0.0: "An effect in ancestry A only", 1.0: "Equal effects", -1.0: "Opposite effects"}
    title = titles.get(experiment.scenario.effect_b, "Effects that differ")
    return _exhibit(experiment, "From opposite to equal" if experiment.varied == "effect_b" else title)


def when_equal(_visit: Visit, experiment: Experiment) -> Exhibit:
    varied = "odds_ratio" if experiment.varied == "effect_b" else experiment.varied
    equal = replace(experiment, scenario=replace(experiment.scenario, effect_b=1.0), varied=varied)
    return _exhibit(equal, "Equal effects")


_HOW = (
    "Cohorts admixed from ancestries A and B are simulated, and tested by the code that tests your "
    "genotypes. Every test adjusts for each person's share of A, as PCs would, and bands are 95% intervals."
)
POWER = Tab(
    "power",
    "Power",
    [
        Card(
            "power-differ",
            "Effects that differ",
            as_set,
            f"{_HOW} The ordinary test averages the ancestries' effects, so it dilutes one that only some "
            "haplotypes have.",
            width=6,
        ),
        Card(
            "power-equal",
            "Equal effects",
            when_equal,
            f"{_HOW} With one effect for all, the joint test pays for a second degree of freedom, and for "
            "adjusting away the frequency difference between the ancestries.",
            width=6,
            ignores=("effect_b",),
        ),
    ],
)
