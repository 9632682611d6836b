"""Calling local ancestry from the study's own genotypes."""

from dataclasses import dataclass
from functools import partial

import pandas as pd

from analysis.local_ancestry.comparison import agreement
from analysis.local_ancestry.exports import named_chromosomes
from analysis.local_ancestry.folder import exported_files, repaired_cohort, zipped
from analysis.local_ancestry.study_painting import PaintRequest, painting_of
from analysis.readers.source import Kind
from analysis.readers.tracts import Tracts
from analysis.study import variables
from analysis.writing import tsv_bytes
from components.pages.common import dropped_note, listed, people
from components.spec.exhibit import Exhibit, File, Link, Stat
from components.spec.form import Form, Query
from components.spec.page import Card, NothingToShow, Tab, Visit

PAINTED = "Painted here"
_MOST_GENOTYPES_TO_SEND = 200_000_000


@dataclass(frozen=True)
class PaintView:
    """There is no `request` until the button is pressed."""

    request: PaintRequest | None
    query: Query


def paint_view(visit: Visit, form: Form) -> PaintView:
    genotypes, maps = (
        [item.label for item in visit.study.of_kind(kind)] for kind in (Kind.GENOTYPES, Kind.MAP)
    )
    columns = variables.grouping_names(visit.people)
    if not (genotypes and maps and columns):
        if form.tab != "paint":
            return PaintView(None, form.query)
        raise NothingToShow(
            "Painting needs phased genotypes, a genetic map, and a table that labels the ancestry of the "
            "people who serve as the panel."
        )
    panel_first = sorted(
        genotypes, key=lambda label: not any(word in label.lower() for word in ("ref", "panel"))
    )
    query = form.source("genotypes", "Genotypes to paint", [*panel_first[1:], panel_first[0]])
    reference = form.source("panel", "Panel's genotypes", panel_first)
    genetic_map = form.source("map", "Genetic map", maps)
    column = form.source("labels", "Labels", columns)
    groups = sorted(variables.grouping(visit.people, column).dropna().unique())
    unmixed = [name for name in groups if "mix" not in name.lower()]
    ancestries = form.choices(
        "sources", "Panel", groups, unmixed, hint="Groups that stand for one ancestry each."
    )
    others = [name for name in groups if name not in ancestries]
    group = form.optional("group", "Paint", others, None, none="Everyone else") if others else None
    form.folded = True
    second_pass = form.switch("again", "Call again after repair")
    hint = "Simulates poorer phasing, to show what repair can do."
    added = form.number("noise", "Add switches per cM", (0, 2, 0.05), 0, hint=hint)
    request = PaintRequest(query, reference, genetic_map, column, ancestries, group, second_pass, added)
    return PaintView(request if form.button("run", "Paint") else None, form.query)


def summary(visit: Visit, view: PaintView) -> Exhibit:
    if not view.request:
        raise NothingToShow("Choose the groups that serve as the panel, then press Paint.")
    result = painting_of(visit.study, view.request)
    model = result.model

    def link(tab: str) -> Link:
        return Link("/karyogram", {**view.query, "tab": [tab], "tracts": [PAINTED]})

    shares = [
        f"{share:.1%} {name}" for name, share in zip(result.panel_sizes, model.proportions, strict=True)
    ]
    switches = f"{model.switches_per_cm:.2g} per cM" if model.switches_per_cm else "None seen"
    stats = [
        Stat(
            "Cohort",
            people(len(result.tracts.samples)),
            f"{len(result.repaired.frame):,} tracts",
            link("cohort"),
        ),
        Stat("Phase switches", switches, f"{len(result.switches):,} undone", link("region")),
        Stat("Generations", f"{model.generations:.1f}", "as the caller fits them", link("lengths")),
        Stat("Panel's accuracy", f"{result.panel_accuracy:.1%}", "on held-out mosaics"),
    ]
    rows = []
    for item in visit.study.of_kind(Kind.TRACTS):
        for name, tracts in (("As called", result.tracts), ("Repaired", result.repaired)):
            if (found := agreement(tracts, item.read(Tracts))).people:
                rows.append((name, item.label, found.people, found.haploid, found.diploid))
    table = pd.DataFrame(
        rows, columns=["Calls", "Compared with", "People", "Haplotypes agree", "Pairs agree"]
    )
    notes = [f"Panel: {listed([f'{size:,} {name}' for name, size in result.panel_sizes.items()])}."]
    if view.request.added_switches_per_cm:
        notes.append("The phase switches that were added are simulated, so genotypes cannot be exported.")
    return Exhibit(
        f"Painted at {result.account.rows:,} variants: {listed(shares)}.",
        table=table if rows else None,
        formats={"Haplotypes agree": ".1%", "Pairs agree": ".1%"},
        stats=stats,
        files=_files(visit, view.request),
        notes=[*notes, *dropped_note("Variants to paint", result.account), *result.account.notes],
    )


def _files(visit: Visit, request: PaintRequest) -> list[File]:
    result = painting_of(visit.study, request)
    cohort = repaired_cohort(
        visit.study.named(Kind.GENOTYPES, request.query), result.repaired, result.switches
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
            height=160,
            shows_people=True,
        )
    ],
)
