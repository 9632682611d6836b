"""How many of each score's variants were matched: pgsc_calc's summary, or that of `clinal score`."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from analysis.errors import FileError
from analysis.readers.head import Head
from analysis.readers.names import Names, find_columns
from analysis.readers.source import Account, Choices, Kind, Source, Tally
from analysis.readers.table import read_frame

NAMES: Names = {
    "score": "accession | score",
    "status": "match_status",
    "variants": "count | variants",
    "weight_share": "weight_share",
    "trained_in": "trained_in",
    "source": "source",
}
MATCHED = "matched"
_NUMBERS = ("variants", "weight_share")


@dataclass(frozen=True)
class MatchSummary:
    """`frame` is indexed by score: variants, matched, weight_share (matched), trained_in and source."""

    account: Account
    frame: pd.DataFrame

    def facts(self) -> dict[str, object]:
        return {"scores": list(self.frame.index)}


def recognise(head: Head, choices: Choices) -> list[Source]:
    if choices.kind is not Kind.MATCHES and choices.columns.keys() - NAMES.keys():
        return []
    columns = find_columns(head, NAMES, choices.columns)
    if not {"score", "status", "variants"} <= columns.keys():
        return []
    name = "table of matches" if "weight_share" in columns else "pgsc_calc match summary"
    return [Source(head.path, Kind.MATCHES, name, head, columns)]


def read(sources: Sequence[Source]) -> MatchSummary:
    source, tally = sources[0], Tally()
    roles = {name: role for role, name in source.columns.items()}
    numbers = [name for name, role in roles.items() if role in _NUMBERS]
    table = read_frame(source.layout, tally, numbers=numbers, text=roles.keys() - numbers)
    table = table.rename(columns=roles).reindex(columns=list(NAMES))
    usable = table[table["score"].notna() & table["status"].notna() & (table["variants"] > 0)]
    tally.drop("no score, status or count", len(table) - len(usable))
    if usable.empty:
        raise FileError(source.path, "no row has a score, a match status and a count.")
    matched = usable["status"].str.lower() == MATCHED
    by_score = usable.assign(
        matched=usable["variants"] * matched, weight_share=usable["weight_share"] * matched
    ).groupby("score", sort=False)
    totals = by_score[["variants", "matched", "weight_share"]].sum(min_count=1)
    return MatchSummary(
        tally.account(len(usable)), totals.join(by_score[["trained_in", "source"]].first().astype("str"))
    )
