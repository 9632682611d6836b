"""/karyogram: one person's chromosomes, painted by ancestry."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.genome import BUILDS, Build, chromosome_name
from analysis.local_ancestry.proportions import person_proportions
from analysis.local_ancestry.study_tracts import ASSUMED_BUILD, PaintedCohort, painted_cohort
from analysis.readers.source import Kind
from components.figures.karyogram import karyogram_figure
from components.pages.common import counted, dropped_note, listed, looks_for, people
from components.spec.exhibit import Exhibit, Stat
from components.spec.form import Form
from components.spec.page import Card, NothingToShow, Page, Tab, Visit


@dataclass(frozen=True)
class KaryogramView:
    cohort: PaintedCohort
    person: str
    build: Build
    patterns: bool


def view(visit: Visit, form: Form) -> KaryogramView:
    labels = [item.label for item in visit.study.of_kind(Kind.TRACTS)]
    if not labels:
        raise NothingToShow(
            "This page needs local ancestry: RFMix or Gnomix .msp files, a FLARE VCF, a BED file per "
            "haplotype, haptools breakpoints or an admix-kit .lanc file."
        )
    item = visit.study.named(Kind.TRACTS, form.source("tracts", "Local ancestry", labels))
    cohort = painted_cohort(visit.study, visit.people, item)
    options, hint = cohort.aliases, f"{people(len(cohort.aliases))}. Type to search."
    if visit.selected is not None:
        selected = set(visit.selected)
        among = {alias: sample for alias, sample in options.items() if sample in selected}
        hint = (
            f"{len(among):,} of the selected people have local ancestry."
            if among
            else "None of the selected people has local ancestry, so everyone is listed."
        )
        # A link to somebody outside the selection still shows them.
        linked = {alias: options[alias] for alias in form.query.get("person", ()) if alias in options}
        options = among | linked if among else options
    person = options[form.choice("person", "Person", options, style="stepper", hint=hint)]
    build = cohort.build
    if build is None:
        chosen = form.choice(
            "build", "Genome build", BUILDS, ASSUMED_BUILD, style="segments", hint="The files do not say."
        )
        build = next(name for name in BUILDS if name == chosen)
    return KaryogramView(cohort, person, build, form.switch("patterns", "Add patterns"))


def karyogram(visit: Visit, view: KaryogramView) -> Exhibit:
    tracts = view.cohort.of_person(view.person)
    shares = person_proportions(tracts, view.person, view.build)
    ranked = sorted(shares.proportions.items(), key=lambda pair: -pair[1])
    parts = listed([f"{share:.1%} {name}" for name, share in ranked if share > 0])
    sentence = (
        f"{parts} by length, in {counted(shares.n_tracts, 'tract')} that cover {shares.called_share:.0%} of "
        "the autosomes."
    )
    figure = karyogram_figure(
        tracts.frame,
        view.build,
        shares.proportions,
        looks_for(visit, tracts.ancestries),
        patterns=view.patterns,
    )
    return Exhibit(
        sentence if parts else "No ancestry is called on this person's autosomes.",
        figure,
        numbers=lambda: _tract_table(tracts.frame),
        title=f"Local ancestry of {view.person}",
        notes=[
            "Left and right are the two haplotypes. Their order does not identify the parent, and differs "
            "between chromosomes."
        ],
    )


def _tract_table(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.assign(chrom=frame["chrom"].map(chromosome_name)).dropna(axis=1, how="all")


def tract_list(_visit: Visit, view: KaryogramView) -> Exhibit:
    frame = view.cohort.of_person(view.person).frame
    lengths = (frame["end"] - frame["start"] + 1) / 1e6
    table = pd.DataFrame(
        {
            "Chromosome": frame["chrom"].map(chromosome_name),
            "Haplotype": frame["haplotype"] + 1,
            "Ancestry": frame["ancestry"],
            "Start": frame["start"],
            "End": frame["end"],
            "Length (Mb)": lengths,
            "Length (cM)": frame["end_cm"] - frame["start_cm"],
        }
    ).dropna(axis=1, how="all")
    account = view.cohort.tracts.account
    sentence = (
        f"{counted(len(table), 'tract')}, with a median length of {np.median(lengths):.1f} Mb."
        if len(table)
        else "No tracts."
    )
    return Exhibit(
        sentence,
        table=table,
        formats={"Length (Mb)": ".2f", "Length (cM)": ".2f"},
        notes=[*dropped_note("In the whole cohort", account), *account.notes],
    )


def headline(_visit: Visit, view: KaryogramView) -> Stat:
    tracts = view.cohort.tracts
    return Stat("", people(len(tracts.samples)), f"painted with {listed(tracts.ancestries)}")


PAGE = Page(
    "/karyogram",
    "Karyogram",
    "karyogram",
    view,
    [
        Tab(
            "person",
            "Person",
            [
                Card(
                    "karyogram",
                    "Local ancestry",
                    karyogram,
                    "Each pair is one chromosome, drawn to scale and pinched at the centromere. A stretch "
                    "has the colour of the reference group that it most resembles; pale stretches were not "
                    "called and count towards no ancestry. Long tracts point to recent admixture. Hover "
                    "for a tract's position and length.",
                    follows_selection=True,
                    shows_people=True,
                ),
                Card(
                    "tracts",
                    "Tracts",
                    tract_list,
                    height=320,
                    ignores=("patterns",),
                    follows_selection=True,
                    shows_people=True,
                ),
            ],
        )
    ],
    headline,
)
