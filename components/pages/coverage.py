"""/coverage: a locus's credible set, and how often such a set really holds the causal variant."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.arrays import Ints
from analysis.finemapping.credible_sets import corrected_set, coverage_curves, credible_set
from analysis.finemapping.locus import Ties
from analysis.finemapping.prior import DEFAULT_Z_SD
from analysis.finemapping.study_loci import Locus, MappedLocus, map_locus, prior_is_on_z_scale, study_loci
from components.figures.coverage import coverage_figure, posterior_figure
from components.pages.common import counted
from components.spec.exhibit import Exhibit, Stat
from components.spec.form import Form, Query
from components.spec.page import Card, NothingToShow, Page, Tab, Visit


@dataclass(frozen=True)
class CoverageView:
    locus: Locus
    threshold: float
    ties: Ties
    z_sd: float

    @property
    def mapped(self) -> MappedLocus:
        return map_locus(self.locus, ties=self.ties, z_sd=self.z_sd)

    @property
    def level(self) -> str:
        return f"{100 * self.threshold:.4g}%"


def view(visit: Visit, form: Form) -> CoverageView:
    loci = {locus.label: locus for locus in study_loci(visit.study)}
    if not loci:
        raise NothingToShow(
            "This page needs a locus: z-scores (or betas with their SEs) and an LD matrix in two files "
            "with the same stem, such as locus.z and locus.ld."
        )
    locus = loci[form.choice("locus", "Locus", list(loci))]
    threshold = round(form.number("threshold", "Threshold (%)", (50, 99.9, 0.1), 95) / 100, 6)
    ties = form.choice(
        "ties", "Variants in perfect LD", {"together": "Together", "split": "Split"}, style="segments"
    )
    z_sd = DEFAULT_Z_SD
    if prior_is_on_z_scale(locus):
        hint = "The file gives no effect scale, so the prior is set on z."
        z_sd = form.number("prior", "Prior SD of z", (1, 30, 0.5), DEFAULT_Z_SD, hint=hint)
    return CoverageView(locus, threshold, "split" if ties == "split" else "together", z_sd)


def posterior(_visit: Visit, view: CoverageView) -> Exhibit:
    locus = view.mapped
    mapping, chosen = locus.mapping, credible_set(locus.mapping, view.threshold)
    lead = locus.variants["variant"].iloc[mapping.lead]
    purity = f"smallest |r| {chosen.purity:.2f}" if np.isfinite(chosen.purity) else f"of {len(mapping.z):,}"
    stats = [
        Stat(f"{view.level} credible set", counted(chosen.size, "variant"), purity),
        Stat("Claimed coverage", f"{chosen.claimed_coverage:.1%}", "summed probability"),
    ]
    if mapping.simulation:
        stats.append(
            Stat(
                "Corrected coverage",
                f"{chosen.corrected_coverage:.1%}",
                f"{chosen.corrected_low:.1%} to {chosen.corrected_high:.1%}",
            )
        )
    return Exhibit(
        f"Of {counted(len(mapping.z), 'variant')}, {lead} is the most likely to be causal, with probability "
        f"{mapping.posterior[mapping.lead]:.2f}.",
        posterior_figure(locus, chosen),
        numbers=lambda: _variants(locus, chosen.members),
        stats=stats,
        notes=[*mapping.notes, *locus.notes],
        title=f"Credible set for {view.locus.label}",
    )


def _variants(locus: MappedLocus, members: Ints) -> pd.DataFrame:
    mapping = locus.mapping
    table = locus.variants.assign(z=mapping.z, posterior=mapping.posterior, r2_with_lead=mapping.r2_with_lead)
    return table.assign(in_set=np.isin(np.arange(len(table)), members))


def curves(_visit: Visit, view: CoverageView) -> Exhibit:
    mapping = view.mapped.mapping
    table = coverage_curves(mapping)
    sentence = "Claimed coverage rises in steps, as variants enter the set."
    if mapping.simulation:
        needed = corrected_set(mapping, view.threshold)
        sentence = (
            f"For {view.level} corrected coverage, a threshold of {needed.threshold:.1%} is needed: "
            f"{counted(needed.size, 'variant')}."
        )
    figure = coverage_figure(table, credible_set(mapping, view.threshold))
    return Exhibit(sentence, figure, numbers=lambda: table, notes=[mapping.prior.description])


def members(_visit: Visit, view: CoverageView) -> Exhibit:
    chosen = credible_set(view.mapped.mapping, view.threshold)
    rows = _variants(view.mapped, chosen.members).iloc[chosen.members]
    table = pd.DataFrame(
        {
            "Variant": rows["variant"],
            "Position": rows["pos"].where(rows["pos"] > 0),
            "z": rows["z"],
            "Probability": rows["posterior"],
            "Cumulative": rows["posterior"].cumsum(),
            "r² with lead": rows["r2_with_lead"],
        }
    ).dropna(axis=1, how="all")
    formats = {"Position": ",", "z": ".2f", "Probability": ".4f", "Cumulative": ".4f", "r² with lead": ".3f"}
    return Exhibit(
        f"{counted(chosen.size, 'variant')} in the {view.level} set, in order of entry.",
        table=table,
        formats=formats,
    )


def headline(_visit: Visit, view: CoverageView) -> Stat:
    chosen = credible_set(view.mapped.mapping)
    if np.isnan(chosen.corrected_coverage):
        return Stat("", counted(chosen.size, "variant"), f"in the 95% set for {view.locus.label}")
    return Stat("", f"{chosen.corrected_coverage:.1%} covered", f"by the 95% set for {view.locus.label}")


def report_queries(visit: Visit) -> list[Query]:
    return [{"locus": [locus.label]} for locus in study_loci(visit.study)]


PAGE = Page(
    "/coverage",
    "Coverage",
    "coverage",
    view,
    [
        Tab(
            "locus",
            "Locus",
            [
                Card(
                    "posterior",
                    "Credible set",
                    posterior,
                    "Assuming one causal variant, each point is the probability that it is this one. The "
                    "credible set takes variants from the top until their probabilities pass the "
                    "threshold; that sum is the coverage it claims. Corrected coverage is how often sets "
                    "built this way hold the causal variant, in simulations with this locus's LD and "
                    "signal (Hutchinson et al. 2020).",
                    width=7,
                ),
                Card(
                    "coverage",
                    "Claimed and corrected",
                    curves,
                    "Where the corrected curve lies above the claimed one, the set is larger than it needs "
                    "to be; below, it is too small. True coverage depends on which variant is causal: the "
                    "band holds 95% of the candidates, weighted by their probability. The dotted line is "
                    "coverage equal to the threshold.",
                    width=5,
                ),
                Card("members", "Variants in the set", members, height=340),
            ],
        )
    ],
    headline,
    report_queries,
)
