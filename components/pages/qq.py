"""/qq: are the p-values calibrated, and where are the signals?"""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from analysis.association.summary import AssociationSummary, summary_of
from analysis.errors import InputError
from analysis.finemapping.study_loci import is_named_as_locus
from analysis.genome import chromosome_code, chromosome_name
from analysis.readers.source import Kind
from analysis.study.inputs import Input
from components.figures.palette import Palette, look
from components.figures.qq import manhattan_figure, qq_figure
from components.pages.common import counted, dropped_note, looks_for
from components.spec.exhibit import Exhibit, Stat
from components.spec.form import Form, Query
from components.spec.page import Card, NothingToShow, Page, Tab, Visit

MOST_OVERLAID = 8
_CEILINGS = {"all": "Full", "20": "To 20", "8": "To 8"}


@dataclass(frozen=True)
class QqView:
    overlaid: tuple[Input, ...]
    mapped: Input
    ceiling: float | None


def result_sets(visit: Visit) -> dict[str, Input]:
    """Loci have a page of their own, unless there is nothing else."""
    items = visit.study.of_kind(Kind.SUMSTATS)
    return {item.label: item for item in [i for i in items if not is_named_as_locus(visit.study, i)] or items}


def view(visit: Visit, form: Form) -> QqView:
    sets = result_sets(visit)
    if not sets:
        raise NothingToShow(
            "This page needs GWAS summary statistics: from PLINK, REGENIE, SAIGE, BOLT-LMM, METAL, the GWAS "
            "Catalog, or any table with p-values or z-scores."
        )
    labels = list(sets)
    if len(labels) > 1:
        labels = list(form.choices("sets", "Result sets", labels, _first_choice(sets), most=MOST_OVERLAID))
    if not labels:
        raise NothingToShow("Choose one or more result sets.")
    mapped = form.source("manhattan", "Manhattan plot of", labels)
    ceiling = form.choice(
        "ceiling", "Vertical axis", _CEILINGS, style="segments", hint="Cut it short to see the bulk."
    )
    return QqView(
        tuple(sets[label] for label in labels), sets[mapped], None if ceiling == "all" else float(ceiling)
    )


def _first_choice(sets: dict[str, Input]) -> list[str]:
    """Two sets that start on chromosome 1, and so are likely to be genome-wide. Nothing is read yet."""

    def starts_the_genome(item: Input) -> bool:
        source = item.sources[0]
        return source.columns.get("chrom") in source.layout.names and any(
            chromosome_code(cell) == 1 for cell in source.layout.cells(source.columns["chrom"])
        )

    return ([label for label, item in sets.items() if starts_the_genome(item)] or list(sets))[:2]


def _looks(visit: Visit, items: Sequence[Input]) -> Palette:
    """A set has its group's colour where that tells the sets apart."""
    groups = [item.entry.group for item in items if item.entry.group]
    if len(set(groups)) == len(items):
        looks = looks_for(visit, groups)
        return {item.label: looks[group] for item, group in zip(items, groups, strict=True)}
    slots = (1, 4, 2, 3, 0, 5, 6, 7)
    return {item.label: look(slot) for item, slot in zip(items, slots, strict=False)}


def _summaries(view: QqView) -> tuple[dict[str, AssociationSummary], list[str]]:
    """One unreadable set does not hide the others."""
    results, failures = {}, []
    for item in view.overlaid:
        try:
            results[item.label] = summary_of(item)
        except InputError as error:
            failures.append(str(error))
    if not results:
        raise InputError(" ".join(failures))
    return results, failures


def _reading(results: dict[str, AssociationSummary]) -> str:
    usable = {label: result.inflation for label, result in results.items() if result.inflation.is_meaningful}
    others = [f"{label} covers {r.inflation.covers}" for label, r in results.items() if label not in usable]
    sentences = []
    if len(usable) == 1:
        ((label, only),) = usable.items()
        sentences.append(
            f"λ is {only.lambda_gc:.3f} ({only.low:.3f} to {only.high:.3f}) over all {only.variants:,} "
            f"variants of {label}."
        )
    elif usable:
        lowest, *_, highest = sorted(usable, key=lambda label: usable[label].lambda_gc)
        sentences.append(
            f"λ runs from {usable[lowest].lambda_gc:.3f} ({lowest}) to {usable[highest].lambda_gc:.3f} "
            f"({highest})."
        )
    if others:
        sentences.append(
            f"{'; '.join(others)}, so {'it says' if len(others) == 1 else 'they say'} nothing about "
            "inflation."
        )
    return " ".join(sentences)


def qq(visit: Visit, view: QqView) -> Exhibit:
    results, notes = _summaries(view)

    def numbers() -> pd.DataFrame:
        return pd.concat(
            pd.DataFrame(
                {
                    "results": label,
                    "rank": r.qq.rank,
                    "expected_neglog10p": r.qq.expected,
                    "observed_neglog10p": r.qq.observed,
                }
            )
            for label, r in results.items()
        )

    notes += [note for label, result in results.items() for note in dropped_note(label, result.account)]
    title = f"QQ plot of {view.overlaid[0].label}" if len(view.overlaid) == 1 else None
    return Exhibit(
        _reading(results),
        qq_figure(results, _looks(visit, view.overlaid), view.ceiling),
        numbers=numbers,
        notes=notes,
        title=title,
    )


def manhattan(visit: Visit, view: QqView) -> Exhibit:
    result, label = summary_of(view.mapped), view.mapped.label
    points = result.manhattan.points
    if points.empty:
        raise NothingToShow(f"{label} has no chromosomes and positions, so it has no Manhattan plot.")
    top = points.iloc[int(points["neglog10p"].to_numpy().argmax())]
    place = f"chr{chromosome_name(top['chrom'])}:{top['pos']:,}"
    sentence = (
        f"{result.significant:,} of {counted(result.qq.variants, 'variant')} pass p < 5×10⁻⁸ (dashed). The "
        f"strongest is {top['variant'] + ' at ' if top['variant'] else 'at '}{place}, with p = "
        f"{p_value(top['neglog10p'])}."
    )
    return Exhibit(
        sentence,
        manhattan_figure(result.manhattan, _looks(visit, view.overlaid)[label]),
        numbers=lambda: points.assign(chrom=points["chrom"].map(chromosome_name)),
        notes=result.account.notes,
        title=f"Manhattan plot of {label}",
    )


def p_value(neglog10p: float) -> str:
    """In print, however small."""
    if neglog10p < 3:
        return f"{10**-neglog10p:.2g}"
    mantissa, shift = f"{10 ** (-float(neglog10p) % 1):.1e}".split("e")
    exponent = int(-neglog10p // 1) + int(shift)
    return f"{mantissa}×10{str(exponent).translate(str.maketrans('-0123456789', '⁻⁰¹²³⁴⁵⁶⁷⁸⁹'))}"


def table(_visit: Visit, view: QqView) -> Exhibit:
    results, _ = _summaries(view)
    frame = pd.DataFrame(
        {
            "Result set": label,
            "Variants": result.qq.variants,
            "λ": result.inflation.lambda_gc if result.inflation.is_meaningful else None,
            "95% low": result.inflation.low if result.inflation.is_meaningful else None,
            "95% high": result.inflation.high if result.inflation.is_meaningful else None,
            "p < 5×10⁻⁸": result.significant,
            "Covers": result.inflation.covers,
        }
        for label, result in results.items()
    )
    sentence = f"{counted(int(frame['Variants'].sum()), 'test')} in {counted(len(frame), 'result set')}."
    return Exhibit(sentence, table=frame, formats=dict.fromkeys(("λ", "95% low", "95% high"), ".3f"))


def headline(_visit: Visit, view: QqView) -> Stat:
    label, result = next(iter(_summaries(QqView(view.overlaid[:1], view.mapped, None))[0].items()))
    if result.inflation.is_meaningful:
        return Stat("", f"λ = {result.inflation.lambda_gc:.2f}", f"in {label}")
    return Stat("", counted(result.significant, "hit"), f"in {label}, which covers {result.inflation.covers}")


def report_queries(visit: Visit) -> list[Query]:
    return [{"sets": [label]} for label in result_sets(visit)]


PAGE = Page(
    "/qq",
    "QQ",
    "qq",
    view,
    [
        Tab(
            "calibration",
            "Calibration",
            [
                Card(
                    "qq",
                    "QQ plot",
                    qq,
                    "If no variant were associated, the points would follow the diagonal, mostly inside "
                    "the band, which assumes independent tests. A lift at the right end alone means a few "
                    "real signals. A lift along the whole line is inflation, measured by λ (the median "
                    "chi-square over its null value): confounding causes it, but so does a polygenic trait "
                    "in a large study. λ uses every variant; only drawing is thinned.",
                    height=400,
                    ignores=("manhattan",),
                ),
                Card(
                    "manhattan",
                    "Manhattan plot",
                    manhattan,
                    "Each point is a variant, and a tower is a signal shared by neighbours in LD. Every "
                    "variant with p < 10⁻⁴ is drawn; below that, points that would overlap are drawn once. "
                    "Each chromosome spans only the stretch that has results.",
                    height=300,
                    ignores=("ceiling",),
                ),
                Card(
                    "inflation",
                    "Inflation",
                    table,
                    "λ's interval assumes independent tests, so LD makes it too narrow.",
                    height=340,
                    ignores=("ceiling", "manhattan"),
                ),
            ],
        )
    ],
    headline,
    report_queries,
)
