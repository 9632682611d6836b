"""What a sample of each cohort's variants says of the cohort: its ancestry, its scale, and its twins."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from analysis.arrays import Floats, Ints, rows_where
from analysis.errors import InputError
from analysis.meta.columns import VALUES, completed
from analysis.meta.harmonise import Aligned

MOST_AXES = 3
_PROBES, _SIZES = 20_000, 10_000
_FEWEST_SHARED = 50
_COMMON = 0.01
_SAME_RESULTS, _OVERLAPPING, _FEWEST_FOR_OVERLAP = 0.9, 0.3, 2_000
_NULL_Z = 2.0
_SCALES_DIFFER = 2.5
# SE x sqrt(2 n f (1 - f)) is a quantitative trait's SD, and at least 2 for a log odds ratio.
_NO_LOG_ODDS_BELOW = 1.5


@dataclass(frozen=True)
class Profile:
    """`z` and `frequency` are at the probes. `scale` is the trait's SD that the SEs imply, and `n` the
    median sample size; either may be NaN.
    """

    label: str
    z: Floats
    frequency: Floats
    scale: float
    n: float
    is_binary: bool


def probe_step(variants: int) -> int:
    """Every so many rows of the first cohort are probes."""
    return variants // _PROBES + 1


def profile(label: str, aligned: Aligned, first_length: int, is_binary: bool, n: float | None) -> Profile:
    """`n` stands in where the file gives no sample size."""
    step, rows, used = probe_step(first_length), aligned.rows, rows_where(aligned.rows >= 0)
    probed = rows_where((rows % step == 0) & (rows >= 0) & (rows < first_length))
    samples = probed, used[:: probe_step(len(used))], used[:: len(used) // _SIZES + 1]
    values = aligned.values(np.concatenate(samples), VALUES)
    values = completed(values, n, aligned.cohort.is_minor)
    ends = np.cumsum([len(sample) for sample in samples])
    at_probes, spaced, sized = (
        {name: column[start:end] for name, column in values.items()} for start, end in pairwise([0, *ends])
    )
    z, frequency = np.full((2, -(-first_length // step)), np.nan)
    z[rows[probed] // step], frequency[rows[probed] // step] = at_probes["z"], at_probes["frequency"]
    f = spaced["frequency"]
    scales = spaced["se"] * np.sqrt(2 * spaced["n_effective"] * f * (1 - f))
    scales = scales[scales > 0]
    size = float(np.nanmedian(sized["n"])) if np.isfinite(sized["n"]).any() else np.nan
    return Profile(label, z, frequency, float(np.median(scales)) if len(scales) else np.nan, size, is_binary)


def _correlation(first: Floats, second: Floats, fewest: int = _FEWEST_SHARED) -> float:
    both = np.isfinite(first + second)
    if both.sum() < fewest or not np.ptp(first[both]) or not np.ptp(second[both]):
        return np.nan
    return float(np.corrcoef(first[both], second[both])[0, 1])


def _null_correlation(first: Profile, second: Profile, fewest: int) -> float:
    """True signals agree between any two cohorts; noise agrees only where the people are the same."""
    is_null = np.maximum(np.abs(first.z), np.abs(second.z)) < _NULL_Z
    return _correlation(first.z[is_null], second.z[is_null], fewest)


def twin_of(own: Profile, earlier: Sequence[Profile]) -> str | None:
    """The label of a cohort whose results these repeat."""
    return next(
        (p.label for p in earlier if abs(_null_correlation(own, p, _FEWEST_SHARED)) > _SAME_RESULTS), None
    )


def refuse_mixed_traits(profiles: Sequence[Profile]) -> None:
    binary = [each for each in profiles if each.is_binary]
    for each in profiles if binary else ():
        if not each.is_binary and each.scale < _NO_LOG_ODDS_BELOW:
            raise InputError(
                f"{binary[0].label} is of cases and controls, but the effects in {each.label} are not log "
                "odds ratios, so these look like different traits. If they are one, give both that trait "
                "in study.toml, or use --same-trait."
            )


def doubts(profiles: Sequence[Profile]) -> list[str]:
    """Signs that a cohort does not belong with the others as it stands."""
    found = []
    scales = [each.scale for each in profiles if each.scale > 0]
    for index, each in enumerate(profiles):
        others = [*profiles[:index], *profiles[index + 1 :]]
        is_last_of_two = len(profiles) > 2 or index == 1
        agreement = np.array([_correlation(each.frequency, other.frequency) for other in others])
        if is_last_of_two and (agreement < -0.3).sum() > (agreement > 0).sum():
            found.append(
                f"{each.label}'s frequencies run against the others'. Its effect allele may be the other "
                "one: check its columns, or exclude it."
            )
        ratio = each.scale / (np.median(scales) if len(scales) > 2 else scales[0]) if scales else np.nan
        if max(ratio, 1 / ratio) > _SCALES_DIFFER:
            found.append(
                f"{each.label}'s effects are on about {ratio:.2g} times the others' scale. Rescale or "
                "exclude it, or use sample-size weights, which need no common scale."
            )
        for other in profiles[:index]:
            if (shared := _null_correlation(each, other, _FEWEST_FOR_OVERLAP)) > _OVERLAPPING:
                found.append(
                    f"{other.label} and {each.label} seem to share people (r = {shared:.2f} between null "
                    "z-scores), which makes pooled p-values too small. Exclude one."
                )
    return found


def ancestry_axes(frequencies: Floats, most: int = MOST_AXES) -> Floats:
    """Cohorts' coordinates (cohorts x axes), by classical scaling of their mean frequency differences.

    Parameters
    ----------
    frequencies
        Cohorts x variants. Only variants that are common in every cohort count; with too few of them
        there are no axes.

    References
    ----------
    Mägi et al. (2017), Human Molecular Genetics 26:3639.
    """
    common = frequencies[:, (np.minimum(frequencies, 1 - frequencies) >= _COMMON).all(axis=0)]
    if common.shape[1] < _FEWEST_SHARED:
        return np.empty((len(frequencies), 0))
    squares = np.array([np.abs(common - own).mean(axis=1) for own in common]) ** 2
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1)[:, None] + squares.mean()
    values, vectors = np.linalg.eigh(-centred / 2)
    kept: Ints = np.flatnonzero(values > max(1e-9 * values[-1], 1e-15))[::-1][:most]
    axes: Floats = vectors[:, kept] * np.sqrt(values[kept])
    signed: Floats = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(len(kept))])
    return signed
