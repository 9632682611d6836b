"""What each axis is: structure, one region, a batch effect, a few people, or noise."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import fdtrc, ndtri

from analysis.arrays import Floats, Ints
from analysis.genome import Build
from analysis.readers.names import normalise
from analysis.structure.long_range import region_name
from analysis.structure.peaks import Peak, find_peak
from analysis.structure.tracy_widom import Significance
from analysis.structure.variance import share_between_groups
from analysis.study.variables import MAX_GROUPS, is_categorical

STRUCTURE, REGION, BATCH, OUTLIERS, NOISE, UNCLEAR = (
    "genome-wide structure",
    "one region",
    "batch effect",
    "a few outliers",
    "noise",
    "no clear cause",
)
_TECHNICAL = re.compile(
    r".*(batch|plate|array|chip|platform|callrate|missing|kit|flowcell).*|(seq.*)?(site|cent(re|er)|lane|run|lab|wave)(id)?"
)
_FAR_SD, _FEW, _FEW_SHARE = 4.0, 5, 0.01
_BATCH_SHARE, _BATCH_P = 0.2, 1e-6
_WITHIN_CLUSTERS = 0.08
_FOLLOWS_ANCESTRY = 0.3


@dataclass(frozen=True)
class AxisLoadings:
    """`values` is (variants, axes), in genome order, scaled to a mean square of 1 on each axis."""

    ids: pd.Series
    chrom: Ints
    pos: Ints
    values: Floats
    origin: str

    @staticmethod
    def of(variants: pd.DataFrame, values: Floats, origin: str) -> "AxisLoadings":
        order = np.lexsort((variants["pos"], variants["chrom"]))
        scaled = values[order] / np.maximum(np.sqrt((values**2).mean(axis=0)), 1e-30)
        chrom, pos = (variants[name].to_numpy(np.int32)[order] for name in ("chrom", "pos"))
        return AxisLoadings(variants["id"].iloc[order].reset_index(drop=True), chrom, pos, scaled, origin)

    def quantiles(self, axis: int) -> tuple[Floats, Floats]:
        """Expected and observed sizes, if loadings were normal. Their signs depend only on allele coding."""
        observed = np.sort(np.abs(self.values[:, axis]))
        return ndtri(0.5 + (np.arange(len(observed)) + 0.5) / (2 * len(observed))), observed


@dataclass(frozen=True)
class Verdict:
    axis: str
    kind: str
    evidence: str
    peak: Peak | None = None


@dataclass(frozen=True)
class Diagnosis:
    """`associations` has columns axis, column, n, r2 and p (of the F test)."""

    verdicts: tuple[Verdict, ...]
    associations: pd.DataFrame


def associations(coordinates: pd.DataFrame, columns: pd.DataFrame) -> pd.DataFrame:
    """The share of each axis's variance that each column explains, as groups or as a straight line."""
    rows, scores = [], coordinates.to_numpy()
    for name, values in columns.items():
        known = values.notna().to_numpy()
        size, levels, categorical = int(known.sum()), values.nunique(), is_categorical(values)
        terms = levels - 1 if categorical else 1
        if levels < 2 or size < 3 * (terms + 1) or (terms > MAX_GROUPS and not _is_technical(str(name))):
            continue
        given = pd.Series(pd.factorize(values[known])[0]) if categorical else values[known]
        for axis, own in zip(coordinates.columns, scores[known].T, strict=True):
            share = (
                share_between_groups(own[:, None], given)
                if categorical or not np.ptp(own)
                else np.corrcoef(own, given)[0, 1] ** 2
            )
            ratio = share / terms / max(1 - share, 1e-12) * (size - terms - 1)
            rows.append((axis, name, size, share, fdtrc(terms, size - terms - 1, ratio)))
    return pd.DataFrame(rows, columns=["axis", "column", "n", "r2", "p"])


def diagnose(
    coordinates: pd.DataFrame,
    columns: pd.DataFrame,
    loadings: AxisLoadings | None = None,
    test: Significance | None = None,
    build: Build | None = None,
    ancestry: str | None = None,
) -> Diagnosis:
    """Rules of thumb, tried in turn, after Privé et al. (2020), Bioinformatics 36:4449.

    Parameters
    ----------
    coordinates, columns
        The axes, and what else is known, for the same people.
    test
        Which axes stand above noise, if that is known.
    ancestry
        The column of ancestry labels. A batch is blamed only if it explains more than they do.
    """
    table, verdicts = associations(coordinates, columns), []
    for index, axis in enumerate(coordinates.columns):
        scores = coordinates[axis].to_numpy()
        scores = (scores - scores.mean()) / (scores.std() or 1)
        own = table[(table["axis"] == axis) & (table["p"] < _BATCH_P)].sort_values("r2", ascending=False)
        shares = dict(zip(own["column"], own["r2"], strict=True))
        has_loadings = loadings is not None and index < loadings.values.shape[1]
        peak = (
            find_peak(loadings.chrom, loadings.pos, loadings.values[:, index])
            if loadings and has_loadings
            else None
        )
        found = _region(peak, scores, build) or _outliers(scores) or _batch(shares, ancestry)
        best = next(
            (f" “{name}” explains {share:.0%}." for name, share in shares.items() if share >= 0.05), ""
        )
        if found is None and test and index >= test.significant:
            found = NOISE, "Not significant by the Tracy-Widom test."
        elif found is None and test and index >= test.useful and not best:
            found = NOISE, "Significant, but no larger than the axes after it, as with leftover LD."
        elif found is None and has_loadings and (best or test):
            found = STRUCTURE, f"Loadings are spread along the genome.{best}"
        elif found is None and ancestry and shares.get(ancestry, 0) >= _FOLLOWS_ANCESTRY:
            share = f"“{ancestry}” explains {shares[ancestry]:.0%}."
            found = STRUCTURE, f"{share} Judged from the labels alone, as there are no loadings."
        elif found is None:
            lacking = (
                "It may be noise: there is no test of it."
                if has_loadings
                else "There are no loadings to look for a region in."
            )
            found = UNCLEAR, f"No batch or outlier accounts for it.{best} {lacking}"
        verdicts.append(Verdict(axis, *found, peak))
    return Diagnosis(tuple(verdicts), table)


def _is_technical(column: str) -> bool:
    return bool(_TECHNICAL.fullmatch(normalise(column)))


def _region(peak: Peak | None, scores: Floats, build: Build | None) -> tuple[str, str] | None:
    if peak is None:
        return None
    name = region_name(peak.chrom, peak.middle, build)
    evidence = f"{peak.place}{f', {name},' if name else ''} holds {peak.share:.0%} of the loadings."
    return REGION, evidence + " People fall in three clusters, as with an inversion." * _has_three_clusters(
        scores
    )


def _has_three_clusters(scores: Floats) -> bool:
    """Tight and evenly spaced, like the genotypes of one variant."""
    centres = np.linspace(np.quantile(scores, 0.002), np.quantile(scores, 0.998), 3)
    for _ in range(20):
        cluster = np.digitize(scores, (centres[1:] + centres[:-1]) / 2)
        sizes = np.bincount(cluster, minlength=3)
        if not sizes.all():
            return False
        centres = np.bincount(cluster, scores) / sizes
    gaps = np.diff(centres)
    return bool(
        np.mean((scores - centres[cluster]) ** 2) < _WITHIN_CLUSTERS and gaps.min() > 0.7 * gaps.max()
    )


def _outliers(scores: Floats) -> tuple[str, str] | None:
    far = scores[np.abs(scores) > _FAR_SD]
    share = (far**2).sum() / len(scores)
    if share < 0.5 or len(far) > max(_FEW, _FEW_SHARE * len(scores)):
        return None
    return OUTLIERS, f"{len(far):,} of {len(scores):,} people account for {share:.0%} of its variance."


def _batch(shares: dict[str, float], ancestry: str | None) -> tuple[str, str] | None:
    name = next(filter(_is_technical, shares), None)
    if name is None or shares[name] < max(_BATCH_SHARE, shares.get(ancestry or "", 0)):
        return None
    caveat = "" if ancestry else " With no ancestry labels, it may be that ancestry differs with it."
    return BATCH, f"“{name}” explains {shares[name]:.0%} of its variance.{caveat}"
