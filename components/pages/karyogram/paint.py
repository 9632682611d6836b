"""Calling local ancestry from the study's own genotypes."""

from functools import partial

import pandas as pd

from analysis.local_ancestry.comparison import agreement
from analysis.local_ancestry.exports import named_chromosomes
from analysis.local_ancestry.folder import exported_files, repaired_cohort, zipped
from analysis.local_ancestry.study_painting import PaintRequest, painting_of
from analysis.readers.source import Kind
from analysis.readers.tracts import Tracts
from analysis.writing import tsv_bytes
from components.pages.karyogram import cohort as cohort_tab
from components.pages.karyogram import controls
from components.pages.karyogram.paint_controls import PAINTED, PaintView
from components.spec.exhibit import Exhibit, File, Link, Stat
from components.spec.form import Form
from components.spec.page import Card, NothingToShow, Tab, Visit
from components.wording import dropped_note, listed, people, ranked_shares

_MOST_GENOTYPES_TO_SEND = 200_000_000


def summary(visit: Visit, view: PaintView) -> Exhibit:
    if not view.request:
        raise NothingToShow("Choose the groups that serve as the panel, then press Paint.")
    result = painting_of(visit.study, view.request)
    model = result.model

    def link(tab: str) -> Link:
        return Link("/karyogram", {**view.query, "tab": [tab], "tracts": [PAINTED]})

    switches = f"{model.switches_per_cm:.2g} per cM" if model.switches_per_cm else "None seen"
    stats = [
        Stat(
            "Cohort",
            people(len(result.tracts.samples)),
            f"{len(result.repaired.frame):,} tracts",
            link("cohort"),
        ),
        Stat("Phase switches", switches, f"{len(result.switches):,} undone", link("region")),
        Stat("Generations", f"{model.generations:.1f}", "a fit that tends to run low", link("lengths")),
        Stat("Panel's accuracy", f"{result.panel_accuracy:.1%}", "on held-out mosaics"),
    ]
    notes = []
    for item in visit.study.of_kind(Kind.TRACTS):
        before, after = (agreement(own, item.read(Tracts)) for own in (result.tracts, result.repaired))
        if before.people:
            repaired = f", and {after.haploid:.1%} after repair" * bool(len(result.switches))
            notes.append(f"{before.haploid:.1%} of the called length agrees with {item.label}{repaired}.")
    if view.request.added_switches_per_cm:
        notes.append("Simulated phase switches were added, so genotypes cannot be exported.")
    panel = listed([f"{size:,} {name}" for name, size in result.panel_sizes.items()])
    whole = controls.view(visit, Form({**view.query, "tracts": [PAINTED], "chrom": [controls.ALL]}, "cohort"))
    assert isinstance(whole, controls.KaryogramView)
    return Exhibit(
        f"{ranked_shares(result.proportions)}, at {result.account.rows:,} variants, against a panel of "
        f"{panel}.",
        cohort_tab.painting(visit, whole).figure,
        stats=stats,
        files=_files(visit, view.request),
        notes=[*notes, *dropped_note("Variants to paint", result.account), *result.account.notes],
    )


def _files(visit: Visit, request: PaintRequest) -> list[File]:
    result = painting_of(visit.study, request)
    cohort = repaired_cohort(
        visit.study.named(Kind.GENOTYPES, request.query), result.repaired, [result.switches]
    )
    is_small = len(cohort.people) * len(cohort.genotypes.variants) <= _MOST_GENOTYPES_TO_SEND
    kinds = ["msp", *["vcf", "parts"] * (is_small and not request.added_switches_per_cm)]

    def table(frame: pd.DataFrame) -> bytes:
        return tsv_bytes(named_chromosomes(frame))

    def export(kind: str) -> bytes:
        return zipped(exported_files([kind], result.tracts, result.repaired, cohort))

    labels = {"msp": "RFMix msp", "vcf": "Repaired VCF", "parts": "Each ancestry's part"}
    return [
        File("Tracts", "tracts.tsv", partial(table, result.tracts.frame)),
        File("Repaired tracts", "tracts_repaired.tsv", partial(table, result.repaired.frame)),
        *(File(labels[kind], f"clinal-{kind}.zip", partial(export, kind)) for kind in kinds),
    ]


TAB = Tab(
    "paint",
    "Paint",
    [
        Card(
            "paint",
            "Call local ancestry",
            summary,
            "Each haplotype is compared with every panel haplotype. Generations, proportions and the rate "
            "of phase switches are estimated from the data. The panel's accuracy is measured on mosaics of "
            "its own haplotypes, each held out in turn; expect a little less in your cohort. Afterwards, "
            "the other tabs list “Painted here” under Local ancestry. For a large cohort, use the clinal "
            "paint command.",
            shows_people=True,
        )
    ],
)
