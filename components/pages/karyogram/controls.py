"""The controls of /karyogram, and the tracts that they choose."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from analysis.genome import BUILDS, Build, X, chromosome_code, chromosome_name, chromosomes
from analysis.local_ancestry.genetic_scale import implied_map, with_centimorgans
from analysis.local_ancestry.repair import Repair, WholeRepair, repair_tracts
from analysis.local_ancestry.study_painting import PaintRequest, painting_of
from analysis.local_ancestry.study_tracts import (
    ASSUMED_BUILD,
    PaintedCohort,
    among,
    cohort_of,
    painted_cohort,
)
from analysis.readers.genetic_maps import GeneticMap
from analysis.readers.source import Kind
from analysis.readers.tracts import Tracts
from analysis.readers.tracts.model import Held, Table
from analysis.readers.tracts.recognition import BREAKPOINTS
from analysis.runtime.cache import cached
from analysis.study.people import readable
from components.pages.karyogram.paint_controls import PAINTED, PaintView, paint_view
from components.spec.exhibit import Link
from components.spec.form import Form
from components.spec.page import NothingToShow, Visit
from components.wording import people

ALL = "All"
CALLED, REPAIRED, TRUE = "As called", "Repaired", "True"
_TRUTH = re.compile(r"(?<![a-z])tru(th|e)(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True)
class KaryogramView:
    """`request` is set if the tracts were painted on this page. The later fields belong to some tabs only."""

    source: str
    request: PaintRequest | None
    cohort: PaintedCohort
    build: Build
    confident_from: float = 0.0
    person: str = ""
    patterns: bool = False
    truth: str | None = None
    chrom: int | None = None
    window_mb: tuple[float, float] | None = None
    ancestry: str = ""
    against: tuple[Kind, str] | None = None
    shortest_cm: float = 0.0
    order: str = ""


def view(visit: Visit, form: Form) -> KaryogramView | PaintView:
    if form.tab == "paint":
        return paint_view(visit, form)
    labels = [item.label for item in visit.study.of_kind(Kind.TRACTS)]
    request = paint_view(visit, Form(form.query)).request if "run" in form.query else None
    if not labels and not request:
        raise NothingToShow(
            "This page needs local ancestry: RFMix or Gnomix .msp files, a FLARE VCF, a BED file per "
            "haplotype, haptools breakpoints or an admix-kit .lanc file. The Paint tab can call it from "
            "phased genotypes."
        )
    source = form.source("tracts", "Local ancestry", labels + [PAINTED] * bool(request))
    if request and source == PAINTED:
        tracts = painting_of(visit.study, request).tracts
        cohort = cohort_of(
            tracts, (visit.study.key, request), tracts.account.build or visit.study.build, visit.people
        )
    else:
        request, cohort = (
            None,
            painted_cohort(visit.study, visit.people, visit.study.named(Kind.TRACTS, source)),
        )
    chosen = KaryogramView(source, request, cohort, cohort.build or ASSUMED_BUILD)
    for ask in _CONTROLS.get(form.tab, _CONTROLS["person"]):
        chosen = replace(chosen, **ask(visit, form, chosen))
    return chosen


def _person(visit: Visit, form: Form, view: KaryogramView) -> dict[str, Any]:
    options, hint = view.cohort.aliases, f"{people(len(view.cohort.aliases))}. Type to search."
    if visit.selected is not None:
        selected = set(visit.selected)
        within = {alias: sample for alias, sample in options.items() if sample in selected}
        hint = (
            f"{len(within):,} of the selected people have local ancestry."
            if within
            else "None of the selected people has local ancestry, so everyone is listed."
        )
        # A link to somebody outside the selection still shows them.
        linked = {alias: options[alias] for alias in form.query.get("person", ()) if alias in options}
        options = within | linked if within else options
    return {"person": options[form.choice("person", "Person", options, style="stepper", hint=hint)]}


def _build(_visit: Visit, form: Form, view: KaryogramView) -> dict[str, Any]:
    if view.cohort.build:
        return {}
    hint = "The files do not say."
    return {"build": form.choice("build", "Genome build", BUILDS, ASSUMED_BUILD, style="segments", hint=hint)}


def _patterns(_visit: Visit, form: Form, _view: KaryogramView) -> dict[str, Any]:
    return {"patterns": form.switch("patterns", "Add patterns")}


def _confidence(_visit: Visit, form: Form, view: KaryogramView) -> dict[str, Any]:
    if view.cohort.tracts.frame["confidence"].head(10_000).isna().all():
        return {}
    return {"confident_from": form.number("confidence", "Fainter below confidence", (0.5, 1, 0.01), 0.9)}


def _chromosome(_visit: Visit, form: Form, view: KaryogramView) -> dict[str, Any]:
    frame = view.cohort.tracts.of_person(view.person) if view.person else view.cohort.tracts.frame
    names = [chromosome_name(code) for code in sorted(frame["chrom"].unique()) if code <= X]
    name = form.choice("chrom", "Chromosome", names if len(names) == 1 else [ALL, *names], style="stepper")
    return {"chrom": None if name == ALL else chromosome_code(name)}


def _window(_visit: Visit, form: Form, view: KaryogramView) -> dict[str, Any]:
    """Each chromosome has controls of its own, so that a zoom does not carry over to the next."""
    if view.chrom is None:
        return {}
    limits = (0, _length_mb(view.chrom), 1)
    start = form.number(f"from{view.chrom}", "From (Mb)", limits, 0, style="number")
    end = form.number(f"to{view.chrom}", "To (Mb)", limits, limits[1], style="number")
    return {"window_mb": (start, end) if start < end and (start, end) != limits[:2] else None}


def zoom(_visit: Visit, view: KaryogramView, ends: tuple[float, float] | None) -> Link | None:
    if view.chrom is None:
        return None
    start, end = ends or (0, _length_mb(view.chrom))
    return Link(query={f"from{view.chrom}": [f"{start:.3f}"], f"to{view.chrom}": [f"{end:.3f}"]})


def _length_mb(chrom: int) -> int:
    return max(chromosomes(build)[chrom].length for build in BUILDS) // 1_000_000 + 1


def _truth(visit: Visit, form: Form, view: KaryogramView) -> dict[str, Any]:
    others = [item.label for item in visit.study.of_kind(Kind.TRACTS) if item.label != view.source]
    if not others:
        return {}
    likely = others if view.request and visit.study.simulated else filter(_TRUTH.search, others)
    return {
        "truth": form.optional("truth", "True tracts", others, next(iter(likely), None), none="Not known")
    }


def _order(_visit: Visit, form: Form, view: KaryogramView) -> dict[str, Any]:
    options = {f"share:{name}": f"Share of {name}" for name in view.cohort.tracts.ancestries}
    options = {"main": "Main ancestry", **options, "tracts": "Number of tracts", "file": "Order in the file"}
    return {"order": form.choice("sort", "Sort by", options)}


def _checks(visit: Visit, form: Form, view: KaryogramView) -> dict[str, Any]:
    ancestry = form.choice("ancestry", "Ancestry", view.cohort.tracts.ancestries)
    items = [*visit.study.of_kind(Kind.PROPORTIONS), *visit.study.of_kind(Kind.PCS)]
    options = {f"{item.label} ({'PCs' if item.kind is Kind.PCS else item.format})": item for item in items}
    if not options:
        return {"ancestry": ancestry}
    item = options[form.choice("against", "Check proportions against", list(options))]
    return {"ancestry": ancestry, "against": (item.kind, item.label)}


def _shortest(_visit: Visit, form: Form, _view: KaryogramView) -> dict[str, Any]:
    hint = "Callers miss short tracts, so only length beyond this counts."
    return {"shortest_cm": form.number("shortest", "Shortest tract (cM)", (0, 20, 0.5), 2, hint=hint)}


_CONTROLS: dict[str, list[Callable[[Visit, Form, KaryogramView], dict[str, Any]]]] = {
    "person": [_person, _build, _confidence, _patterns],
    "region": [_person, _chromosome, _window, _truth, _confidence],
    "cohort": [_order, _chromosome, _window, _confidence],
    "checks": [_checks],
    "lengths": [_shortest, _truth],
}


def chosen_people(visit: Visit, tracts: Tracts) -> Tracts:
    chosen = among(tracts, visit.selected)
    if not len(chosen.frame):
        raise NothingToShow("None of the selected people has local ancestry. Change or clear the selection.")
    return chosen


def in_centimorgans(visit: Visit, view: KaryogramView, tracts: Tracts) -> Tracts:
    if tracts.frame["end_cm"].notna().all():
        return tracts
    maps = [found for _, found in readable(visit.study.of_kind(Kind.MAP)) if isinstance(found, GeneticMap)]
    fitting = (
        found for found in maps if found.account.build in (None, view.cohort.build or found.account.build)
    )
    genetic_map = max(fitting, key=lambda found: len(found.points), default=None) or implied_map(
        view.cohort.tracts
    )
    return with_centimorgans(tracts, genetic_map, genetic_map.account.build or view.build)


def repair_of(visit: Visit, view: KaryogramView, label: str) -> WholeRepair:
    """True tracts need it too, if they follow the switches of the genotypes' phase."""

    def compute() -> WholeRepair:
        return repair_tracts(in_centimorgans(visit, view, visit.study.named(Kind.TRACTS, label).read(Tracts)))

    return cached(("repair", visit.study.key, view.source, view.request, label, view.build), compute)


def versions(visit: Visit, view: KaryogramView) -> tuple[dict[str, Tracts], WholeRepair | None]:
    """As called, repaired and, if known, true; with the repair, if the calls were repaired here."""
    study, repair = visit.study, None
    inputs = {item.label: item for item in study.of_kind(Kind.TRACTS)}
    if view.request:
        repaired = painting_of(study, view.request).repaired
    elif f"{view.source}_repaired" in inputs:
        repaired = inputs[f"{view.source}_repaired"].read(Tracts)
    else:
        repair = repair_of(visit, view, view.source)
        repaired = repair.tracts
    truth = {TRUE: inputs[view.truth].read(Tracts)} if view.truth else {}
    return {CALLED: view.cohort.tracts, REPAIRED: repaired, **truth}, repair


def is_simulated_truth(visit: Visit, view: KaryogramView) -> bool:
    """Whether the tracts on show are a simulator's own, and no caller's."""
    if view.request:
        return False
    is_breakpoints = visit.study.named(Kind.TRACTS, view.source).format == BREAKPOINTS
    return bool(_TRUTH.search(view.source)) or (is_breakpoints and visit.study.simulated)


def repair_sentence(repair: Repair[Held, Table]) -> str:
    counts = (
        f"within {repair.reach_cm or 1:g} cM, both haplotypes change {repair.opposite:,} times in opposite "
        f"directions, as at a phase switch, and {repair.parallel:,} times in the same direction."
    )
    if repair.reach_cm is None:
        return f"The phase looks sound, and was left alone: {counts}"
    return f"{repair.undone:,} phase switches were undone in the cohort: on the autosomes, {counts}"


def aliases_of(view: KaryogramView, samples: pd.Index) -> list[str]:
    alias = {sample: alias for alias, sample in view.cohort.aliases.items()}
    return [alias[sample] for sample in samples]


def to_person(_visit: Visit, view: KaryogramView, alias: Any) -> Link | None:
    known = isinstance(alias, str) and alias in view.cohort.aliases
    return Link(query={"tab": ["person"], "person": [alias]}) if known else None


def to_region(_visit: Visit, _view: KaryogramView, name: Any) -> Link:
    return Link(query={"tab": ["region"], "chrom": [str(name)]})
