"""The controls that choose a locus, its LD and how it is fine-mapped."""

from contextlib import suppress
from dataclasses import dataclass, replace

from analysis.errors import InputError
from analysis.finemapping.evidence import prior_is_on_z_scale
from analysis.finemapping.locus import Mu
from analysis.finemapping.panels import Panel, study_groups
from analysis.finemapping.prior import DEFAULT_Z_SD
from analysis.finemapping.regions import DEFAULT_FLANK_KB, Region, parse_region
from analysis.finemapping.study_loci import Locus, default_ld, genome_wide, peaks, study_loci
from analysis.finemapping.study_mapping import MappedLocus, Settings, map_locus
from analysis.readers.source import Kind
from analysis.study.inputs import Input
from components.spec.exhibit import Link
from components.spec.form import NONE, Form, Query
from components.spec.page import NothingToShow, Visit

NEEDS_A_LOCUS = (
    "This page needs a locus: z-scores (or betas with their SEs) and an LD matrix in two files with the same "
    "stem, such as locus.z and locus.ld. Summary statistics with genotypes for LD will also do."
)
_AUTOMATIC, _ELSEWHERE, _EVERYONE = "(automatic)", "elsewhere", "(everyone)"
_MOST_PEAKS = 200


@dataclass(frozen=True)
class LocusView:
    locus: Locus
    threshold: float
    settings: Settings
    in_sample: bool
    query: Query

    @property
    def mapped(self) -> MappedLocus:
        return map_locus(self.locus, self.settings)

    @property
    def level(self) -> str:
        return percent(self.threshold)

    def link(self, tab: str) -> Link:
        return Link("/coverage", {**self.query, "tab": [tab]})


def percent(threshold: float) -> str:
    return f"{100 * threshold:.4g}%"


def locus_view(visit: Visit, form: Form) -> LocusView:
    locus = ask_locus(visit, form)
    threshold, settings = ask_threshold(form), ask_ties(form)
    # Finding out for a region would hold up the controls while the whole file is read.
    if not locus.region and prior_is_on_z_scale(locus):
        settings = ask_prior(form, settings)
    hint = "Adds the conditional-test set, which a reference panel's LD would mislead."
    in_sample = form.tab == "trust" and form.switch(
        "in_sample", "LD is from the GWAS's own people", hint=hint
    )
    form.folded = True
    if locus.region:
        settings = ask_prior(form, settings)
    return LocusView(locus, threshold, replace(settings, mu=_ask_mu(form)), in_sample, form.query)


def ask_locus(visit: Visit, form: Form) -> Locus:
    files = {locus.label: locus.statistics for locus in study_loci(visit.study)}
    results = {item.label: item for item in genome_wide(visit.study)}
    if not files and not results:
        raise NothingToShow(NEEDS_A_LOCUS)
    options = {label: label for label in files} | {label: f"{label}: a region" for label in results}
    item = (files | results)[form.choice("locus", "Locus", options)]
    region = _ask_region(form, item) if item.label in results else None
    return Locus(item, ask_ld(visit, form, item), region)


def ask_threshold(form: Form) -> float:
    return round(form.number("threshold", "Threshold (%)", (50, 99.9, 0.1), 95) / 100, 6)


def ask_ties(form: Form) -> Settings:
    options = {"together": "Together", "split": "Split"}
    ties = form.choice("ties", "Variants in perfect LD", options, style="segments")
    return Settings("split" if ties == "split" else "together")


def ask_prior(form: Form, settings: Settings) -> Settings:
    hint = "For a file that gives no effect scale, the prior is set on z."
    return replace(
        settings, z_sd=form.number("prior", "Prior SD of z", (1, 30, 0.5), DEFAULT_Z_SD, hint=hint)
    )


def ask_flank(form: Form) -> float:
    return form.number("flank", "Either side (kb)", (1, 5000, 50), DEFAULT_FLANK_KB, style="number")


def ask_ld(visit: Visit, form: Form, item: Input) -> Input | Panel | None:
    """Folded away where the locus has a matrix of its own."""
    ld = default_ld(visit.study, item)
    if not (genotypes := {own.label: own for own in visit.study.of_kind(Kind.GENOTYPES)}):
        return ld
    form.folded = isinstance(ld, Input)
    automatic = "The locus's matrix" if isinstance(ld, Input) else "Automatic"
    options = {_AUTOMATIC: automatic} | {label: f"Genotypes: {label}" for label in genotypes} | {NONE: "None"}
    if (source := form.choice("ld", "LD from", options)) != _AUTOMATIC:
        ld = Panel(visit.study, genotypes[source]) if source in genotypes else None
    if isinstance(ld, Panel) and (groups := study_groups(visit.study)):
        own = item.entry.group if item.entry.group in groups else None
        options = {_AUTOMATIC: f"Automatic: {own or 'everyone'}", _EVERYONE: "Everyone"}
        group = form.choice("group", "LD in group", options | {name: name for name in groups})
        ld = replace(ld, group={_AUTOMATIC: own, _EVERYONE: None}.get(group, group))
    form.folded = False
    return ld


def _ask_region(form: Form, item: Input) -> Region:
    found = peaks(item).head(_MOST_PEAKS)
    if not len(found):
        raise NothingToShow(f"{item.label} has no positions, so no region can be cut from it.")
    options = {place: f"{place} (−log₁₀ p {value:.0f})" for place, value in found.itertuples(index=False)}
    for asked in form.query.get("region", ())[:1]:
        with suppress(InputError):
            parse_region(asked)
            options.setdefault(asked, asked)
    place = form.choice("region", "Region", options | {_ELSEWHERE: "Elsewhere…"})
    if place == _ELSEWHERE:
        place = form.text("place", "Place", found["place"].iloc[0], hint="chr:pos, or chr:start-end")
    region = parse_region(place, 0)
    return parse_region(place, ask_flank(form)) if region.start == region.end else region


def _ask_mu(form: Form) -> Mu:
    options = {"estimate": "Estimated", "max": "The largest |z|", "known": "Known"}
    choice = form.choice("mu", "Expected z at the causal variant (μ)", options)
    if choice == "known":
        return form.number("known_mu", "Known μ", (0, 1000, 0.5), 6, style="number")
    return "max" if choice == "max" else "estimate"
