"""Tract lengths against one pulse of admixture."""

import math
from typing import TYPE_CHECKING

import pandas as pd

from analysis.errors import InputError
from analysis.local_ancestry.genetic_scale import NO_MAP
from analysis.local_ancestry.study_tracts import among
from components.figures.admixture import lengths_figure
from components.pages.common import looks_for, people
from components.pages.karyogram.controls import (
    CALLED,
    REPAIRED,
    KaryogramView,
    chosen_people,
    in_centimorgans,
    repair_sentence,
    versions,
)
from components.spec.exhibit import Exhibit, Stat
from components.spec.page import Card, Tab, Visit

if TYPE_CHECKING:
    from analysis.local_ancestry.lengths import PulseFit

_REJECTED_NEGLOG10P = 2


def lengths(visit: Visit, view: KaryogramView) -> Exhibit:
    from analysis.local_ancestry.lengths import fit_pulse

    found, repair = versions(visit, view)
    if repair and not len(repair.switches):
        del found[REPAIRED]
    samples = pd.Index(chosen_people(visit, found[CALLED]).samples)
    fits, notes, is_unmapped = {}, [repair_sentence(repair)] if repair else [], False
    for name, tracts in found.items():
        own = in_centimorgans(visit, view, among(tracts, samples))
        is_unmapped |= NO_MAP in own.account.notes
        try:
            fits[name] = fit_pulse(own, view.shortest_cm)
        except InputError as error:
            if name == CALLED:
                raise
            notes.append(f"{name}: {error}")

    best = fits.get(REPAIRED, fits[CALLED])
    verdict = "One pulse fits."
    if math.isnan(best.neglog10p):
        verdict = "There are too few tracts to test the model."
    elif best.neglog10p > _REJECTED_NEGLOG10P:
        verdict = "One pulse does not fit exactly, so read the date as an average."
    looks = looks_for(visit, {name for tracts in found.values() for name in tracts.ancestries})
    return Exhibit(
        f"The tracts of {people(best.people)} point to admixture {best.generations:.1f} generations ago. "
        f"{verdict}",
        lengths_figure(fits, looks, view.shortest_cm),
        numbers=lambda: pd.concat(_numbers(name, fit) for name, fit in fits.items()),
        stats=[Stat(name, f"{fit.generations:.1f} generations", _detail(fit)) for name, fit in fits.items()],
        alerts=[NO_MAP] * is_unmapped,
        notes=notes,
    )


def _detail(fit: "PulseFit") -> str:
    interval = f"95% interval {fit.low:.1f} to {fit.high:.1f}"
    if math.isnan(fit.neglog10p):
        return interval
    return f"{interval}; fit p {'< 0.001' if fit.neglog10p > 3 else f'= {10**-fit.neglog10p:.2g}'}"


def _numbers(name: str, fit: "PulseFit") -> pd.DataFrame:
    figures = ("generations", "low", "high", "people", "chi_square", "degrees", "neglog10p")
    return fit.histogram.assign(version=name, **{figure: getattr(fit, figure) for figure in figures})


TAB = Tab(
    "lengths",
    "Lengths",
    [
        Card(
            "lengths",
            "Tract lengths and the date of admixture",
            lengths,
            "Recombination shortens tracts in every generation, so a steeper slope means older admixture. "
            "Points count autosomal tracts, with one standard error; lines are what one pulse predicts, "
            "given where chromosomes end. Phase switches add short tracts and make admixture look older; "
            "tracts that a caller misses make it look younger. The interval covers sampling only. "
            "Generations are counted from the first admixed parents.",
            follows_selection=True,
        )
    ],
)
