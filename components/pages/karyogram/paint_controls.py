"""The controls for painting, which the other tabs read too."""

from dataclasses import dataclass

from analysis.local_ancestry.study_painting import PaintRequest
from analysis.readers.source import Kind
from analysis.study import variables
from components.spec.form import Form, Query
from components.spec.page import NothingToShow, Visit

PAINTED = "Painted here"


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
    ancestries = form.choices("sources", "Panel", groups, unmixed, hint="One group for each ancestry.")
    others = [name for name in groups if name not in ancestries]
    group = form.optional("group", "People to paint", others, None, none="Everyone else") if others else None
    form.folded = True
    second_pass = form.switch("again", "Call again after repair")
    hint = "Simulates poorer phasing, to show what repair can do."
    added = form.number("noise", "Add switches per cM", (0, 2, 0.05), 0, hint=hint)
    request = PaintRequest(query, reference, genetic_map, column, ancestries, group, second_pass, added)
    return PaintView(request if form.button("run", "Paint") else None, form.query)
