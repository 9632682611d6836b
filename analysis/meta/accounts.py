"""What went into a meta-analysis, and what became of every row."""

import pandas as pd

from analysis.meta.harmonise import LEFT_OUT
from analysis.meta.pooling import MetaAnalysis

BY_FREQUENCY = "strand by frequency"


def cohort_table(analysis: MetaAnalysis) -> pd.DataFrame:
    """A row for each cohort, in the order of `direction`, with what became of its rows."""
    entries = analysis.found.entries
    table = pd.DataFrame(
        {
            "cohort": entry.label,
            "group": entry.group,
            "n": entry.n,
            "lambda_gc": entry.about.inflation.lambda_gc
            if entry.about.inflation.is_meaningful
            else float("nan"),
            "variants": entry.used,
            "left out": sum(entry.about.account.dropped.values())
            + sum(entry.counts.get(n, 0) for n in LEFT_OUT),
        }
        for entry in entries
    )
    counts = (
        pd.DataFrame(
            entry.counts
            | entry.about.account.dropped
            | {BY_FREQUENCY: entry.by_frequency, "indels as I/D": entry.recoded}
            for entry in entries
        )
        .fillna(0)
        .astype(int)
    )
    axes = {f"axis{index + 1}": axis for index, axis in enumerate(analysis.axes.T)}
    return table.join(counts.loc[:, counts.any()]).assign(**axes)
