"""The test by local ancestry beside the ordinary one: over the genome, and at one locus."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from analysis.arrays import Bools
from analysis.association.manhattan import genome_axis, manhattan_points
from analysis.genome import chromosome_name
from analysis.regions import parse_region
from components.figures.association import locus_figure, manhattan_stack, qq_panels
from components.figures.palette import Look, look
from components.figures.theme import ACCENT
from components.pages.association import verdicts as shown
from components.pages.association.controls import STRONGEST, Question
from components.pages.common import looks_for
from components.spec.exhibit import Exhibit, Link
from components.spec.page import Card, NothingToShow, Tab, Visit
from components.wording import counted, listed, p_value, people

if TYPE_CHECKING:
    from analysis.gwas.ancestry import AncestryScan
    from analysis.gwas.loci import Locus, Signal
    from analysis.gwas.verdict import Verdict

_ORDINARY, _JOINT, _DIFFER, _MAPPING = "Ordinary", "Joint", "Effects differ", "Admixture mapping"
_POINTS_PER_PLOT = 4_000


def _scan(question: Question) -> tuple["AncestryScan", Bools]:
    from analysis.gwas.methods import scan_by_ancestry

    assert question.tracts
    scan = scan_by_ancestry(question.cohort, question.tracts, question.settings.pcs)
    return scan, scan.ordinary.common(question.settings.least_frequency)


def _label(ancestry: str) -> str:
    return f"{ancestry} tracts"


def _looks(visit: Visit, scan: "AncestryScan") -> dict[str, Look]:
    own = {_label(name): each for name, each in looks_for(visit, scan.by_ancestry).items()}
    return own | {_ORDINARY: Look(ACCENT, "circle"), _JOINT: look(8), _DIFFER: look(6), _MAPPING: look(7)}


def _judged(question: Question) -> dict[str, "Verdict"]:
    from analysis.gwas.verdict import judge, truth_of

    (scan, used), cohort = _scan(question), question.cohort
    own = {_label(name): part for name, part in scan.by_ancestry.items()}
    others = {_JOINT: scan.joint, _DIFFER: scan.heterogeneity, _MAPPING: scan.admixture}
    truth, limit = truth_of(cohort), question.threshold.neglog10p
    return {
        label: judge(part, cohort.genotypes.variants, used, limit, truth)
        for label, part in {_ORDINARY: scan.ordinary, **own, **others}.items()
        if label == _ORDINARY or part.table["neglog10p"][used].notna().any()
    }


def calibration(visit: Visit, question: Question) -> Exhibit:
    verdicts, (scan, _) = _judged(question), _scan(question)
    looks = _looks(visit, scan)
    lambdas = [
        f"{verdicts[label].inflation.lambda_gc:.2f} in the {label.lower()} test"
        for label in (_ORDINARY, _JOINT)
        if label in verdicts and verdicts[label].inflation.is_meaningful
    ]
    sentence = f"{people(scan.ordinary.people)} with tracts of {listed(list(scan.by_ancestry))}."
    return Exhibit(
        sentence + f" λ is {listed(lambdas)}." * bool(lambdas),
        qq_panels([shown.panel(label, v, looks[label]) for label, v in verdicts.items()], question.ceiling),
        numbers=lambda: shown.qq_table(verdicts),
    )


def genome(visit: Visit, question: Question) -> Exhibit:
    from analysis.gwas.tables import ancestry_table

    verdicts, (scan, used) = _judged(question), _scan(question)
    everything, looks = verdicts[_ORDINARY].tested, _looks(visit, scan)
    axis = genome_axis(everything.chrom, everything.pos)
    plots = [
        (name, manhattan_points(v.tested, axis, _POINTS_PER_PLOT), looks[name])
        for name, v in verdicts.items()
    ]
    counts = "; ".join(f"{label} {verdict.hits:,}" for label, verdict in verdicts.items())

    def table() -> pd.DataFrame:
        return ancestry_table(scan, question.cohort.genotypes.variants, used)

    return Exhibit(
        f"Variants with p < {question.threshold.label}: {counts}.",
        manhattan_stack(plots, question.threshold.neglog10p),
        numbers=table,
        files=[shown.download("Summary statistics", "by_ancestry.tsv.gz", table)],
        notes=shown.notes_of(question, scan.notes),
    )


def _signals(locus: "Locus") -> dict[str, "Signal"]:
    own = {_label(name): signal for name, signal in locus.by_ancestry.items()}
    return {_ORDINARY: locus.ordinary, **own, _JOINT: locus.joint}


def _set_in_words(signal: "Signal") -> str:
    size = int(signal.in_set.sum())
    if size > 1:
        return f"{size:,} variants over {signal.span / 1000:,.3g} kb"
    return "1 variant" if size else "no signal"


def locus(visit: Visit, question: Question) -> Exhibit:
    from analysis.gwas.loci import leads, locus_at
    from analysis.gwas.verdict import truth_of

    (scan, used), variants = _scan(question), question.cohort.genotypes.variants
    if region := parse_region(question.locus):
        chrom, pos = region.chrom, (region.start + region.end) // 2
    else:
        is_strongest = question.locus.lower() == STRONGEST
        named = leads(scan, variants, used) if is_strongest else variants[variants["id"] == question.locus]
        if named.empty:
            raise NothingToShow(
                f"No variant is called “{question.locus}”. Give a position such as 2:136608646."
            )
        chrom, pos = int(named["chrom"].iloc[0]), int(named["pos"].iloc[0])
    found = locus_at(scan, variants, used, chrom, pos)
    if found.variants.empty:
        raise NothingToShow("No tested variant lies within 250 kb. Give a position such as 2:136608646.")
    signals, looks, truth = _signals(found), _looks(visit, scan), truth_of(question.cohort)
    ends = found.variants["pos"].iloc[[0, -1]].tolist()
    known = truth.causal if truth else variants.iloc[:0]
    causal = known["pos"][(known["chrom"] == chrom) & known["pos"].between(*ends)].tolist()
    rows = [(label, _set_in_words(signal), signal, looks[label]) for label, signal in signals.items()]
    table = found.variants[["id", "pos"]].rename(columns={"id": "variant"})
    for label, signal in signals.items():
        table = table.assign(**{f"neglog10p {label}": signal.neglog10p, f"in set {label}": signal.in_set * 1})
    return Exhibit(
        f"95% credible sets among {counted(len(table), 'variant')}. The ordinary test: "
        f"{_set_in_words(found.ordinary)}. The joint test: {_set_in_words(found.joint)}.",
        locus_figure(found.variants, rows, causal),
        numbers=lambda: table,
        title=f"Around chr{chromosome_name(chrom)}:{pos:,}",
        notes=["A dashed line marks a true causal variant."] * bool(causal),
    )


def loci(_visit: Visit, question: Question) -> Exhibit:
    from analysis.gwas.loci import leads, locus_at

    (scan, used), variants, rows = _scan(question), question.cohort.genotypes.variants, []
    for _, lead in leads(scan, variants, used).reset_index(names="row").iterrows():
        signals = _signals(locus_at(scan, variants, used, lead["chrom"], lead["pos"]))
        differ = scan.heterogeneity.table["neglog10p"][lead["row"]]
        rows.append(
            {
                "Lead": f"chr{chromosome_name(lead['chrom'])}:{lead['pos']}",
                "Best p": p_value(lead["neglog10p"]),
                "p, differ": "" if np.isnan(differ) else p_value(differ),
                **{label.removesuffix(" tracts"): s.in_set.sum() or np.nan for label, s in signals.items()},
            }
        )
    if not rows:
        raise NothingToShow("No variant could be tested. Lower the least allele frequency.")
    table = pd.DataFrame(rows)
    both = table[[_ORDINARY, _JOINT]].dropna()
    smaller, larger = (both[_JOINT] < both[_ORDINARY]).sum(), (both[_JOINT] > both[_ORDINARY]).sum()
    return Exhibit(
        f"The size of each test's credible set. Of {counted(len(both), 'locus', 'loci')} where both have "
        f"one, the joint test's is smaller than the ordinary test's at {smaller} and larger at {larger}.",
        table=table.assign(_key=table["Lead"]),
        formats=dict.fromkeys(table.columns[3:], ","),
    )


def _open_point(_visit: Visit, _question: Question, point: Any) -> Link:
    return Link(query={"tab": ["locus"], "locus": [str(point).split()[-1]]})


def _open_row(_visit: Visit, _question: Question, key: Any) -> Link:
    return Link(query={"locus": [str(key)]})


ANCESTRY = Tab(
    "ancestry",
    "By ancestry",
    [
        Card(
            "ancestry-qq",
            "The test by local ancestry",
            calibration,
            "Each ancestry's panel tests the alleles on its haplotypes, given local ancestry. “Joint” asks "
            "whether any of them has an effect, and “Effects differ” whether they are unequal. Admixture "
            "mapping tests local ancestry itself; its tests are so correlated that its λ is noisy. "
            f"{shown.QQ_READING}",
            ignores=("threshold",),
        ),
        Card(
            "ancestry-manhattan",
            "Along the genome",
            genome,
            "The same people and scale in every row. A tower in one ancestry's row alone may mean an effect "
            "there only, or too few of the others' haplotypes. Click a high point to open its locus.",
            height=760,
            ignores=("ceiling",),
            on_click=_open_point,
        ),
    ],
)
LOCUS = Tab(
    "locus",
    "Locus",
    [
        Card(
            "ancestry-locus",
            "Locus",
            locus,
            "Coloured points are each test's 95% credible set, if one variant is causal, and the shading "
            "is its span. An ancestry with short LD can narrow the set; one with few haplotypes widens it. "
            "A test with no p below 10⁻⁴ has no set.",
        ),
        Card(
            "ancestry-loci",
            "The strongest loci",
            loci,
            "Leads are ranked by the better of the ordinary and joint tests. “p, differ” tests whether the "
            "lead's effect differs by ancestry. Click a row to draw it.",
            height=340,
            ignores=("locus",),
            on_click=_open_row,
        ),
    ],
)
