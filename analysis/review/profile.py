"""All that the review needs of one file by itself. A file that fails is remembered as such."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtri

from analysis.arrays import CHUNK, Floats, Ints, evenly, rows_where, slices
from analysis.association.diagnosis import Diagnosis
from analysis.association.inflation import Inflation
from analysis.association.lambdas import lambda_1000
from analysis.association.qq import QQ
from analysis.association.study_filters import full_diagnosis
from analysis.association.study_results import Column, case_counts, columns_in, variants_in
from analysis.association.summary import summary_of
from analysis.errors import FileError
from analysis.genome import LAST_AUTOSOME, MT
from analysis.meta.cohort import Cohort, cohort_of, file_key
from analysis.meta.columns import values_at
from analysis.readers.names import normalise
from analysis.readers.source import Account
from analysis.readers.sumstats.dataset import Variants
from analysis.readers.sumstats.formats import P_ROLES
from analysis.review.sketch import Sketch, sketch
from analysis.runtime.cache import cached
from analysis.study.inputs import Input
from analysis.tails import abs_z_of

DRAWN = 1_500
FEWEST_VARIANTS = 100
_COMMON_MAF = 0.05
_BLOCK_BASES = 5_000_000
_BLOCKS = (1 << 31) // _BLOCK_BASES + 1  # On a chromosome, at most.
_QQ_POINTS = 120
_Z_SLACK, _Z_SHARE_SLACK = 0.2, 0.05


@dataclass(frozen=True)
class PAgreement:
    """|z| as p implies it and as beta / SE does, for some of the `variants`; and the share that differ."""

    variants: int
    differing: float
    ratio: float
    from_p: Floats
    from_beta: Floats


@dataclass(frozen=True)
class Profile:
    """Numbers that the file cannot give are NaN.

    Attributes
    ----------
    lambda_se
        Allows for LD, by treating blocks of 5 Mb as the independent units.
    unit_se
        The median of SE * sqrt(2 f (1 - f) * INFO) over common variants, at the typical sample size.
    no_effects
        Why the file's effects cannot be compared or pooled, if so.
    """

    account: Account
    inflation: Inflation
    lambda_se: float
    diagnosis: Diagnosis | None
    qq: QQ
    significant: int
    autosomes: tuple[int, ...]
    n: float
    counts: tuple[float, float] | None
    is_binary: bool
    unit_se: float
    p_agreement: PAgreement | None
    no_effects: str | None

    @property
    def n_effective(self) -> float:
        return 4 / (1 / self.counts[0] + 1 / self.counts[1]) if self.counts else self.n

    @property
    def lambda_gc(self) -> float:
        return self.inflation.lambda_gc if self.inflation.is_meaningful else np.nan

    @property
    def lambda_1000(self) -> float:
        return lambda_1000(self.lambda_gc, *self.counts) if self.counts else np.nan


def profile_of(item: Input) -> Profile | str:
    """The profile, or why there is none. Only a fault of the file's content is remembered."""

    def compute() -> Profile | str:
        try:
            return _profile(item)
        except FileError as error:
            if getattr(error.__context__, "errno", None):
                raise
            return str(error)

    try:
        return cached(("profile", file_key(item)), compute)
    except MemoryError:
        return f"{item.files[0]}: there was too little memory to read it. Run `clinal prepare --jobs 1`."
    except (ValueError, OSError) as error:
        return str(error)


def sketch_of(item: Input) -> Sketch:
    return cached(("sketch", file_key(item)), lambda: sketch(cohort_of(item)))


def _profile(item: Input) -> Profile:
    # Each of these steps loads whole columns, so none holds its own while another runs.
    summary, counts, diagnosis = summary_of(item), case_counts(item), full_diagnosis(item)
    lambda_share, autosomes = relative_lambda_se(variants_in(item)), _autosomes(variants_in(item).chrom)
    unit_se, agreement, no_effects, is_binary = np.nan, None, None, bool(counts)
    try:
        cohort = cohort_of(item)
    except FileError as error:
        no_effects = error.problem
    else:
        is_binary |= cohort.about.is_binary
        unit_se = typical_unit_se(cohort, columns_in(item))
        if _has_own_p(item):
            agreement = p_agreement(cohort, variants_in(item).neglog10p, columns_in(item).get("maf"))
        cached(("sketch", file_key(item)), lambda: sketch(cohort))  # While the file is at hand.
    return Profile(
        summary.account,
        summary.inflation,
        summary.inflation.lambda_gc * lambda_share,
        diagnosis,
        _thinned(summary.qq),
        summary.significant,
        autosomes,
        sum(counts) if counts else float(_median(columns_in(item).get("n"))) or np.nan,
        counts,
        is_binary,
        unit_se,
        agreement,
        no_effects,
    )


def _autosomes(chrom: Ints) -> tuple[int, ...]:
    is_present = np.zeros(MT + 1, bool)
    is_present[chrom] = True
    return tuple((np.flatnonzero(is_present[1 : LAST_AUTOSOME + 1]) + 1).tolist())


def _median(values: Floats | None) -> np.floating[Any]:
    """Of those that are known, with one copy of them; 0 if there are none."""
    return np.float32(0) if values is None else np.median(values[~np.isnan(values)], overwrite_input=True)


def _has_own_p(item: Input) -> bool:
    """Beside a beta and an SE. BOLT-LMM's main p comes from another model than those do."""
    columns = item.sources[0].columns
    is_other_model = normalise(columns.get("p", "")) == normalise("P_BOLT_LMM")
    return "se" in columns and bool(columns.keys() & set(P_ROLES)) and not is_other_model


def typical_unit_se(cohort: Cohort, columns: Mapping[Column, Floats]) -> float:
    """The trait's residual SD over sqrt(N), or 2 over sqrt(effective N) for log odds ratios.

    Assumes Hardy-Weinberg proportions. See Winkler et al. (2014), Nature Protocols 9:1192.
    """
    if "maf" not in columns:
        return np.nan
    typical_n, found, count = _median(columns.get("n")), np.empty(len(cohort), np.float32), 0
    for rows, values in cohort.values.each("Checking standard errors"):
        se, maf = values["se"], columns["maf"][rows]
        information = 2 * maf * (1 - maf)
        if "info" in columns:
            information = information * np.clip(np.nan_to_num(columns["info"][rows], nan=1), 0, 1)
        if typical_n > 0:
            information = information * columns["n"][rows] / typical_n
        usable = (maf >= _COMMON_MAF) & (information > 0) & (se > 0)
        own = se[usable] * np.sqrt(information[usable])
        found[count : (count := count + len(own))] = own
    return float(np.median(found[:count], overwrite_input=True)) if count >= FEWEST_VARIANTS else np.nan


def p_agreement(cohort: Cohort, neglog10p: Floats, maf: Floats | None) -> PAgreement | None:
    """At common variants, where a Wald test, a score test and a saddlepoint correction all agree."""
    is_used, ratios, clear, differing = np.empty(len(cohort), bool), np.empty(len(cohort)), 0, 0
    for rows, values in cohort.values.each("Checking p-values"):
        own = is_used[rows] = (values["se"] > 0) & (True if maf is None else maf[rows] >= _COMMON_MAF)
        from_p, from_beta = abs_z_of(neglog10p[rows][own]), np.abs(values["beta"][own] / values["se"][own])
        differing += int(np.count_nonzero(np.abs(from_p - from_beta) > _Z_SLACK + _Z_SHARE_SLACK * from_beta))
        is_clear = from_beta > 1
        ratios[clear : (clear := clear + int(is_clear.sum()))] = from_p[is_clear] / from_beta[is_clear]
    if (count := int(np.count_nonzero(is_used))) < FEWEST_VARIANTS:
        return None
    ratio = float(np.median(ratios[:clear], overwrite_input=True)) if clear else 1.0
    drawn = evenly(rows_where(is_used), DRAWN)
    values = values_at(cohort.values, drawn, ["beta", "se"])
    points = abs_z_of(neglog10p[drawn]).astype(np.float32), np.abs(values["beta"] / values["se"])
    return PAgreement(count, differing / count, ratio, *points)


def relative_lambda_se(variants: Variants) -> float:
    """By the delta method, from the cluster variance of the share of variants above the median."""
    excess, counts = variants.neglog10p > np.median(variants.neglog10p), np.zeros(2 * (MT + 1) * _BLOCKS)
    for rows in slices(len(excess), CHUNK):
        blocks = variants.chrom[rows].astype(np.intp) * _BLOCKS + variants.pos[rows] // _BLOCK_BASES
        counts += np.bincount(2 * blocks + excess[rows], minlength=len(counts))
    below, above = counts.reshape(-1, 2).T
    sums = above - (below + above) * above.sum() / len(excess)
    share_se = max(np.sqrt(np.square(sums).sum()), np.sqrt(len(excess)) / 2) / len(excess)
    median_z = ndtri(0.75)
    return float(share_se * np.sqrt(2 * np.pi) * np.exp(median_z**2 / 2) / median_z)


def _thinned(qq: QQ) -> QQ:
    heights = np.linspace(qq.expected[-1], qq.expected[0], _QQ_POINTS)
    kept = np.unique(np.searchsorted(-qq.expected, -heights).clip(max=len(qq.rank) - 1))
    return QQ(qq.variants, qq.rank[kept], qq.expected[kept], qq.observed[kept])
