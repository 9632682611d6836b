"""Wording and colours that several pages share."""

from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from analysis.association.manhattan import Manhattan
from analysis.association.qq import QQ
from analysis.finemapping.study_loci import is_named_as_locus
from analysis.genome import chromosome_name
from analysis.readers.source import Account, Kind
from analysis.study import variables
from analysis.study.inputs import Input
from components.figures.palette import Palette, palette
from components.spec.page import Visit


def looks_for(visit: Visit, labels: Iterable[str]) -> Palette:
    """Colours that agree with those of the study's own groups."""
    name = variables.default_grouping(visit.people)
    groups = variables.grouping(visit.people, name).dropna().unique() if name else []
    return palette(labels, groups)


def counted(count: int, singular: str, plural: str | None = None) -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def people(count: int) -> str:
    return counted(count, "person", "people")


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def ranked_shares(shares: Mapping[str, float]) -> str:
    """Such as "80.0% AFR and 20.0% EUR": largest first, and without those that are absent."""
    present = sorted((name for name in shares if shares[name] > 0), key=lambda name: -shares[name])
    return listed([f"{shares[name]:.1%} {name}" for name in present])


def dropped_rows(account: Account) -> str:
    return "; ".join(f"{reason}: {count:,}" for reason, count in account.dropped.items())


def dropped_note(label: str, account: Account) -> list[str]:
    total = counted(sum(account.dropped.values()), "row")
    return [f"{label}: {total} left out ({dropped_rows(account)})."] if account.dropped else []


def p_value(neglog10p: float) -> str:
    """In print, however small."""
    if neglog10p < 3:
        return f"{10**-neglog10p:.2g}"
    mantissa, shift = f"{10 ** (-float(neglog10p) % 1):.1e}".split("e")
    exponent = str(int(-neglog10p // 1) + int(shift)).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
    return f"{mantissa.removesuffix('.0')}×10{exponent}"


def qq_numbers(column: str, curves: Mapping[str, QQ]) -> pd.DataFrame:
    return pd.concat(
        pd.DataFrame(
            {
                column: name,
                "rank": qq.rank,
                "expected_neglog10p": qq.expected,
                "observed_neglog10p": qq.observed,
            }
        )
        for name, qq in curves.items()
    )


def strongest(plot: Manhattan) -> str:
    if plot.points.empty:
        return ""
    top = plot.points.iloc[int(plot.points["neglog10p"].to_numpy().argmax())]
    place = f"chr{chromosome_name(top['chrom'])}:{top['pos']:,}"
    return (
        f"The strongest is {top['variant'] + ' ' * bool(top['variant'])}at {place}, with p = "
        f"{p_value(top['neglog10p'])}."
    )


def point_numbers(plot: Manhattan) -> pd.DataFrame:
    return plot.points.assign(chrom=plot.points["chrom"].map(chromosome_name))


def result_sets(visit: Visit) -> dict[str, Input]:
    """Loci have a page of their own, unless there is nothing else."""
    items = visit.study.of_kind(Kind.SUMSTATS)
    return {item.label: item for item in [i for i in items if not is_named_as_locus(visit.study, i)] or items}
