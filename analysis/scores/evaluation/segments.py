"""Accuracy in each ancestry's segments of admixed genomes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from analysis.scores.accuracy import Accuracy, with_interval
from analysis.scores.cohort import Cohort
from analysis.scores.relative import ratio_in_r

MIN_SHARE = 0.05
WHOLE, SPECIFIC, ROUGH = "whole score", "ancestry-specific weights", "other ancestries, rough estimate"


@dataclass(frozen=True)
class SegmentAccuracy:
    """`table`: group, part, n, share, and r and relative_r with bounds; NaN where they are undefined."""

    table: pd.DataFrame
    notes: tuple[str, ...]


def segment_accuracy(
    cohort: Cohort,
    parts: pd.DataFrame,
    shares: pd.DataFrame,
    whole: Accuracy,
    training: str | None,
    specific: pd.Series | None = None,
) -> SegmentAccuracy:
    """The r that the score would have in a genome made only of one ancestry's segments.

    A part that covers a share m of the genome has m times that genome's R², so its r is divided by √m.
    The rough estimate for the ancestries other than `training` is (ratio in r - m) / (1 - m), where m is
    the share from `training`; it takes the ratio to be linear in m.

    Parameters
    ----------
    parts, shares
        By person and ancestry: the score's centred part, and the share of its alleles in that part.
    whole
        The accuracy of the whole score in the same cohort, which includes the `training` group.
    specific
        The score with each ancestry's own weights, to be judged beside the rest.

    References
    ----------
    Marnetto et al. (2020), Nature Communications 11:1628. Bitarello and Mathieson (2020), G3 10:4027.
    """
    reference = whole.r_of(training or "")
    by_part = {name: cohort.accuracy(parts[name]) for name in parts.columns}
    tailored = None if specific is None else cohort.accuracy(specific)
    rows = []
    for group, _, own in cohort.groups(shares):
        mean = dict(zip(shares.columns, own.mean(axis=0), strict=True))
        present = [name for name in parts.columns if mean[name] >= MIN_SHARE]
        if len(present) < 2:
            continue
        ratio = ratio_in_r(whole, group, reference)
        found: list[tuple[str, float, Floats, Floats]] = [(WHOLE, 1.0, whole.r_of(group), ratio)]
        if tailored:
            found.append((SPECIFIC, 1.0, tailored.r_of(group), ratio_in_r(tailored, group, reference)))
        for name in present:
            scale, own_ratio = np.sqrt(mean[name]), ratio_in_r(by_part[name], group, reference)
            found.append(
                (f"{name} segments", mean[name], by_part[name].r_of(group) / scale, own_ratio / scale)
            )
        if training in mean:
            rough = (ratio - mean[training]) / (1 - mean[training])
            found.append((ROUGH, 1 - mean[training], rough * reference, rough))
        for part, share, r, relative in found:
            cells = with_interval("r", r) | with_interval("relative_r", relative)
            rows.append({"group": group, "part": part, "n": len(own), "share": share} | cells)
    notes = ["The rough estimate needs a training group that is named like one of the ancestries."] * (
        training not in shares
    )
    return SegmentAccuracy(pd.DataFrame(rows), tuple(notes))
