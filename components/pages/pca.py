"""/pca: people on their principal components."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.local_ancestry.study_tracts import painted_cohort
from analysis.readers.pcs import Components
from analysis.readers.source import Kind
from analysis.structure.selection import Lasso
from analysis.structure.spectrum import spectrum_of, standing_out
from analysis.structure.variance import share_between_groups
from analysis.study import variables
from analysis.study.inputs import Input
from analysis.study.people import readable
from components.figures.palette import UNLABELLED
from components.figures.pca import pca_figure, scree_figure
from components.figures.thinning import MAX_DRAWN
from components.pages.common import counted, dropped_note, looks_for, people
from components.spec.exhibit import Exhibit, Link, Stat
from components.spec.form import Form
from components.spec.page import Card, NothingToShow, Page, Polygon, Tab, Visit

_LISTED = 2_000


@dataclass(frozen=True)
class PcaView:
    source: Input
    x: str
    y: str
    colour: str | None


def view(visit: Visit, form: Form) -> PcaView:
    labels = [item.label for item in visit.study.of_kind(Kind.PCS)]
    if not labels:
        raise NothingToShow(
            "This page needs principal components: a PLINK .eigenvec or .mds, a smartpca .evec, flashpca's "
            "or pgsc_calc's output, or any table with an ID and columns PC1, PC2…"
        )
    source = visit.study.named(Kind.PCS, form.source("pcs", "Components", labels))
    axes = list(source.read(Components).frame.columns)
    x, y = form.choice("x", "Horizontal axis", axes), form.choice("y", "Vertical axis", axes, "PC2")
    groupings, frame = variables.grouping_names(visit.people), visit.people.frame
    numbers = [name for name in frame.columns if name not in groupings and frame[name].dtype == float]
    colour = form.optional(
        "colour", "Colour by", groupings + numbers, variables.default_grouping(visit.people), none="Nothing"
    )
    return PcaView(source, x, y, colour)


def _coordinates(visit: Visit, view: PcaView) -> pd.DataFrame:
    components = view.source.read(Components)
    return components.frame.set_axis(visit.people.keys_of(components))


def scatter(visit: Visit, view: PcaView) -> Exhibit:
    coordinates = _coordinates(visit, view)[[view.x, view.y]]
    sentence, values, looks = f"{people(len(coordinates))} on {view.x} and {view.y}.", None, None
    if view.colour and variables.is_categorical(visit.people.frame[view.colour]):
        everyone = variables.grouping(visit.people, view.colour)
        values, looks = (
            everyone.reindex(coordinates.index),
            looks_for(visit, [*everyone.dropna().unique(), UNLABELLED]),
        )
        if values.nunique() > 1:
            share = share_between_groups(coordinates.to_numpy(), values)
            sentence += (
                f" The labels in “{view.colour}” account for {share:.0%} of the spread on these two axes."
            )
    elif view.colour:
        values = visit.people.frame[view.colour].reindex(coordinates.index)
    spectrum = spectrum_of(visit.study, view.source)
    shares = (
        {}
        if spectrum is None or spectrum.shares is None
        else {f"PC{k}": f" ({s:.1%} of variance)" for k, s in enumerate(spectrum.shares[:200], 1)}
    )
    titles = view.x + shares.get(view.x, ""), view.y + shares.get(view.y, "")
    selected = None if visit.selected is None else coordinates.index.isin(visit.selected)
    notes = dropped_note(view.source.label, view.source.read(Components).account)
    if len(coordinates) > MAX_DRAWN:
        notes.append(f"{MAX_DRAWN:,} people are drawn, every outlier among them. A lasso tests everyone.")
    return Exhibit(
        sentence,
        pca_figure(coordinates, titles, values, looks, selected),
        numbers=lambda: _table(visit, view, everyone=True),
        notes=notes,
    )


def _table(visit: Visit, view: PcaView, *, everyone: bool) -> pd.DataFrame:
    coordinates = _coordinates(visit, view)
    table = coordinates[list(dict.fromkeys([view.x, view.y]))].rename_axis("ID").reset_index()
    if view.colour:
        table.insert(
            1,
            view.colour,
            visit.people.frame[view.colour].reindex(coordinates.index).array,
            allow_duplicates=True,
        )
    if visit.selected is None:
        return table
    is_selected = coordinates.index.isin(visit.selected)
    return table.assign(selected=is_selected) if everyone else table[is_selected]


def scree(visit: Visit, view: PcaView) -> Exhibit:
    spectrum = spectrum_of(visit.study, view.source)
    if spectrum is None:
        raise NothingToShow(
            "A scree plot needs the eigenvalues. Put the .eigenval or .eval file beside the PCs."
        )
    leading = standing_out(spectrum.values[:20])
    sentence = (
        f"{counted(leading, 'axis stands', 'axes stand')} out from the rest."
        if leading
        else "No axis stands out from the rest."
    )
    if spectrum.shares is None:
        sentence += " The total variance is not in the files, so no shares of it are given."
    numbers = pd.DataFrame({"component": np.arange(1, len(spectrum.values) + 1), "value": spectrum.values})
    return Exhibit(sentence, scree_figure(spectrum, (view.x, view.y)), numbers=lambda: numbers)


def listing(visit: Visit, view: PcaView) -> Exhibit:
    table = _table(visit, view, everyone=False)
    if visit.selected is None:
        sentence = (
            "Draw a lasso on the plot to select people for every page. Click a person to see their "
            "chromosomes."
        )
    else:
        sentence = f"{people(len(table))} selected, on every page of this browser."
    shown = table.head(_LISTED)
    notes = [f"The first {_LISTED:,} of {len(table):,} are listed; the download has all."] * (
        len(table) > _LISTED
    )
    return Exhibit(
        sentence, table=shown.assign(_key=shown.index.astype(str)), numbers=lambda: table, notes=notes
    )


def to_karyogram(visit: Visit, view: PcaView, row: Any) -> Link | str:
    person = _coordinates(visit, view).index[int(row)]
    for item, _ in readable(visit.study.of_kind(Kind.TRACTS)):
        for alias, sample in painted_cohort(visit.study, visit.people, item).aliases.items():
            if sample == person:
                return Link("/karyogram", {"tracts": [item.label], "person": [alias]})
    return f"The study has no local ancestry for {person}."


def lasso(view: PcaView, polygon: Polygon) -> Lasso:
    return Lasso(view.source.label, view.x, view.y, polygon)


def headline(visit: Visit, view: PcaView) -> Stat:
    frame, spectrum = view.source.read(Components).frame, spectrum_of(visit.study, view.source)
    leading = f", of which {standing_out(spectrum.values[:20])} stand out" if spectrum else ""
    return Stat("", people(len(frame)), f"on {frame.shape[1]} components{leading}")


PAGE = Page(
    "/pca",
    "PCA",
    "pca",
    view,
    [
        Tab(
            "people",
            "People",
            [
                Card(
                    "pca",
                    "Genetic similarity",
                    scatter,
                    "Each point is a person, and people who lie close together are genetically similar. "
                    "The axes are the main directions of variation in this sample, so they change with who "
                    "was sampled. Admixed people lie between clusters. Drag to select people for every "
                    "page; click someone for their karyogram.",
                    follows_selection=True,
                    shows_people=True,
                    on_click=to_karyogram,
                    on_lasso=lasso,
                ),
                Card(
                    "scree",
                    "Scree plot",
                    scree,
                    "Each bar is the variance along one axis; the two plotted above are blue. Axes stand "
                    "out if they come before the last drop of a quarter or more. The flat run after them "
                    "is mostly noise.",
                    width=5,
                    height=280,
                    ignores=("colour",),
                ),
                Card(
                    "people",
                    "People",
                    listing,
                    width=7,
                    height=280,
                    follows_selection=True,
                    shows_people=True,
                    on_click=to_karyogram,
                ),
            ],
        )
    ],
    headline,
)
