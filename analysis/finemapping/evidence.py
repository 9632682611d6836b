"""A locus's z-scores, prior and LD, read from its files and lined up."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.alleles import OUTCOME_NAMES, Outcome, counting_alt
from analysis.arrays import Bools, Floats, Ints
from analysis.errors import FileError, InputError
from analysis.finemapping import MAX_VARIANTS
from analysis.finemapping.ld import check_ld, check_order, correlations
from analysis.finemapping.panels import FEWEST_PEOPLE, Panel, match_variants, study_groups
from analysis.finemapping.prior import DEFAULT_Z_SD, Prior, choose_prior, log_bayes_factors
from analysis.finemapping.ranking import posterior_from
from analysis.finemapping.study_loci import Locus
from analysis.genome import chromosome_name
from analysis.readers.genotypes import Genotypes
from analysis.readers.ld_matrices import LDMatrix
from analysis.readers.sumstats import SumStats, read_fields
from analysis.runtime.cache import cached
from analysis.runtime.progress import report_progress
from analysis.study.inputs import Input

_PRIOR_FIELDS = ("se", "frequency", "n", "cases", "controls")
_FIELDS = ("variant", "effect_allele", "other_allele", "z", *_PRIOR_FIELDS, "row")
_LEAST_MASS_IN_PANEL = 0.5


@dataclass(frozen=True)
class Evidence:
    """`variants` has columns variant, id, chrom and pos (0 if unknown), z, and whatever else was given."""

    variants: pd.DataFrame
    prior: Prior
    ld: Floats | None
    mass_left_out: float  # the posterior probability of the variants that LD lacks
    notes: tuple[str, ...]

    @property
    def z(self) -> Floats:
        return self.variants["z"].to_numpy()

    @property
    def n(self) -> float | None:
        """The median sample size, if known."""
        given = self.variants.reindex(columns=["n", "cases", "controls"])
        sizes = given["n"].fillna(given["cases"] + given["controls"]).dropna()
        return float(sizes.median()) if len(sizes) else None

    def needed_ld(self, purpose: str) -> Floats:
        if self.ld is None:
            raise InputError(" ".join([f"{purpose} needs LD. Give a matrix or genotypes.", *self.notes[-1:]]))
        return self.ld


@dataclass(frozen=True)
class _Linkage:
    """LD for the rows `kept` of a locus's statistics."""

    kept: Ints
    ld: Floats
    notes: tuple[str, ...]


def load_evidence(locus: Locus, z_sd: float = DEFAULT_Z_SD) -> Evidence:
    """Variants without LD are left out, unless a panel lacks most of the signal: then LD is."""
    frame, notes = locus_statistics(locus)
    prior = choose_prior(
        len(frame), z_sd=z_sd, **{n: frame[n].to_numpy() for n in _PRIOR_FIELDS if n in frame}
    )
    alone = Evidence(frame, prior, None, 0, notes)
    if (source := locus.ld) is None:
        return alone
    if isinstance(source, Panel):
        found = cached(("panel LD", locus.key()), lambda: _from_panel(frame, locus.statistics, source))
    else:
        found = _from_matrix(frame, locus, source)
    mass = posterior_from(log_bayes_factors(alone.z, prior.variance))[found.kept].sum()
    if isinstance(source, Panel) and mass < _LEAST_MASS_IN_PANEL:
        reason = (
            f"LD from {source.label} is not used: it has {len(found.kept):,} of the {len(frame):,} variants, "
            f"with {mass:.0%} of the probability. Give genotypes that have the others, on the same build."
        )
        return replace(alone, notes=(*notes, reason))
    return Evidence(
        frame.iloc[found.kept].reset_index(drop=True),
        replace(prior, variance=prior.variance[found.kept]),
        found.ld,
        max(1 - float(mass), 0),
        (*notes, *found.notes),
    )


def prior_is_on_z_scale(locus: Locus) -> bool:
    """Whether the files leave the prior to `z_sd`."""
    return load_evidence(replace(locus, ld=None)).prior.source == "z"


def locus_statistics(locus: Locus) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """The variants that have a z-score, and a note for each reason that others were left out."""
    return cached(("locus statistics", replace(locus, ld=None).key()), lambda: _statistics(locus))


def _statistics(locus: Locus) -> tuple[pd.DataFrame, tuple[str, ...]]:
    item, path = locus.statistics, locus.statistics.sources[0].path
    sumstats = item.read(SumStats)
    chrom, pos = sumstats.variants.chrom, sumstats.variants.pos
    rows = np.arange(len(pos))
    if region := locus.region:
        rows = np.flatnonzero((chrom == region.chrom) & (pos >= region.start) & (pos <= region.end))
        if not len(rows):
            raise FileError(path, f"no variant lies in {region}. Check the region and its genome build.")
    if len(rows) > MAX_VARIANTS:
        problem = f"a locus can have {MAX_VARIANTS:,} variants, not {len(rows):,}."
        raise FileError(path, f"{problem} Choose a {'narrower ' if region else ''}region.")
    if len(np.unique(chrom[rows][chrom[rows] > 0])) > 1:
        raise FileError(path, "the variants lie on several chromosomes. Choose a region.")
    frame = read_fields(item.sources, _FIELDS).iloc[rows].assign(chrom=chrom[rows], pos=pos[rows])
    if "z" not in frame or not (usable := frame["z"].abs() < np.inf).any():
        raise FileError(
            path, "fine-mapping needs the direction of each effect. Give z, or beta with SE or p."
        )
    counts = item.entry.model_dump(include={"cases", "controls"}, exclude_none=True)
    frame = frame.assign(**{name: float(count) for name, count in counts.items() if name not in frame})
    places = zip(chrom[rows].tolist(), pos[rows].tolist(), rows.tolist(), strict=True)
    unnamed = [f"{chromosome_name(c)}:{p}" if p else f"variant {row + 1}" for c, p, row in places]
    frame["id"] = frame.get("variant", pd.Series(".", frame.index, "str")).fillna(".")
    frame["variant"] = frame["id"].where(frame["id"] != ".", pd.Series(unnamed, frame.index, "str"))
    left_out = {
        f"{reason}{' (in the whole file)' if region else ''}": n
        for reason, n in sumstats.account.dropped.items()
    }
    is_copy = usable & frame.drop(columns=["row"], errors="ignore").duplicated()
    left_out |= {"no z-score": int((~usable).sum()), "row listed twice": int(is_copy.sum())}
    return frame[usable & ~is_copy].reset_index(drop=True), _left_out(left_out)


def _left_out(counts: dict[str, int]) -> tuple[str, ...]:
    return tuple(f"{count:,} left out: {reason}." for reason, count in counts.items() if count)


def _from_matrix(frame: pd.DataFrame, locus: Locus, item: Input) -> _Linkage:
    """By name where the matrix has names in another order; otherwise its rows are the file's rows."""
    matrix, account = item.read(LDMatrix), locus.statistics.read(SumStats).account
    names, own = pd.Index(matrix.variants or (), dtype="str"), pd.Index(frame["variant"])
    kept, left_out = np.arange(len(frame)), dict[str, int]()
    is_aligned = names.tolist() == frame["id"].tolist()
    by_name = own.isin(names).any()
    if is_aligned:
        places = kept
    elif by_name:
        is_repeated = own.duplicated(keep=False) | own.isin(names[names.duplicated()])
        kept = np.flatnonzero(own.isin(names) & ~is_repeated)
        places = pd.Series(range(len(names)), names)[own[kept]].to_numpy()
        left_out["ID shared by several variants"] = int(is_repeated.sum())
        left_out["not in the LD matrix"] = len(frame) - len(kept) - int(is_repeated.sum())
        if not len(kept):
            raise InputError("The variants' IDs repeat. Give each its own, in the z-scores and the matrix.")
    elif len(matrix.values) == account.rows + sum(account.dropped.values()) and "row" in frame:
        places = frame["row"].to_numpy()
    else:
        places = np.arange(len(matrix.values))
    if len(places) == len(kept) > 1:
        # PLINK writes NaN throughout for a variant that does not vary.
        varies = np.isnan(matrix.values).sum(axis=1)[places] < len(matrix.values) - 1
        if varies.any():
            kept, places = kept[varies], places[varies]
            left_out["only missing values in the LD matrix"] = int((~varies).sum())
    in_order = np.array_equal(places, np.arange(len(matrix.values)))
    ld = matrix.values if in_order else matrix.values[np.ix_(places, places)]

    def check() -> bool:
        check_ld(ld, z := frame["z"].to_numpy()[kept])
        if not by_name:
            check_order(ld, z)
        return True

    cached(("LD is usable", locus.key()), check)
    return _Linkage(kept, ld, _left_out(left_out))


def _from_panel(frame: pd.DataFrame, statistics: Input, panel: Panel) -> _Linkage:
    genotypes, people = panel.genotypes.read(Genotypes), panel.people()
    if len(people) < FEWEST_PEOPLE:
        raise InputError(f"{panel.label} has {len(people)} people. Measure LD in at least {FEWEST_PEOPLE}.")
    variants, chrom = genotypes.variants, frame["chrom"].max()
    near = np.flatnonzero(variants["chrom"] == chrom) if chrom else np.arange(len(variants))
    target = counting_alt(variants.iloc[near])
    builds = {panel.study.build_of(item) for item in (statistics, panel.genotypes)} - {None}
    match = match_variants(frame, target.drop(columns="pos") if len(builds) > 1 else target)
    kept = np.flatnonzero(match.matched)
    dosages = np.empty((len(kept), len(people)), np.float32)
    done = 0
    for block in genotypes.blocks(near[match.rows[kept]]):
        report_progress("Measuring LD", done / len(kept))
        dosages[done : done + len(block)] = genotypes.dosages(block)[:, people]
        done += len(block)
    varies: Bools = np.fmax.reduce(dosages, axis=1) > np.fmin.reduce(dosages, axis=1)
    kept = kept[varies]
    ld = correlations(dosages[varies] * match.signs[kept, None].astype(np.float32))

    unmatched = {
        OUTCOME_NAMES[o]: int((match.outcomes == o).sum()) for o in Outcome if o >= Outcome.AMBIGUOUS
    }
    counts = {f"{reason} in the genotypes": count for reason, count in unmatched.items()}
    notes = [f"LD is from {len(people):,} people in {panel.label}."]
    if panel.group is None and len(study_groups(panel.study)) > 1:
        notes[0] += " They are of several groups: choose the one that the GWAS is of, if it is of one."
    if "effect_allele" not in frame:
        notes.append("The z-scores name no allele, and are taken to be for the genotypes' ALT.")
    if len(builds) > 1:
        notes.append("The two are on different genome builds, so variants were matched by ID alone.")
    return _Linkage(
        kept, ld, (*notes, *_left_out(counts | {"does not vary in those people": int((~varies).sum())}))
    )
