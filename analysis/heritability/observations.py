"""A result set's z-scores and sample sizes, in the rows of a reference, with an account of the rest."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pandas as pd

from analysis.alleles import ALLELES
from analysis.arrays import Bools, Floats, Ints, slices
from analysis.association.study_results import case_counts, variants_in
from analysis.errors import InputError
from analysis.genome import LAST_AUTOSOME
from analysis.heritability.matching import Finder, first_claims
from analysis.heritability.tagging import Statistics
from analysis.readers.source import Tally
from analysis.readers.sumstats.field_blocks import field_blocks
from analysis.readers.sumstats.formats import has_effective_n
from analysis.readers.variant_keys import KeyIndex, keyed, place_keys
from analysis.regions import MHC
from analysis.runtime.cache import cached
from analysis.study.inputs import Input
from analysis.tails import abs_z_of

FEWEST_VARIANTS = 1_000
LEAST_INFO, LEAST_MAF = 0.9, 0.01
_LEAST_SHARED = 0.05
_BATCH, _MOST_CACHED = 100_000, 2_000_000
_AUTOSOMES_MB, _WHOLE = 2_700, 0.8
_MOST_MB = 2**31 // 1_000_000 + 1


@dataclass(frozen=True)
class Observations:
    """`rows` are the reference's, in rising order; `own` are the same variants' rows in the results.

    The z-scores are for the results' own effect alleles. `extent` says how much of the genome they
    stand for, unless that is all of it.
    """

    rows: Ints
    own: Ints
    tests: Statistics
    dropped: dict[str, int]
    extent: str


def described(item: Input, rows: Ints) -> pd.DataFrame:
    """The alleles and frequencies of these rows of the results."""
    count = len(variants_in(item))
    wanted = np.zeros(count, bool)
    wanted[rows] = True
    batches = (batch.filter([*ALLELES, "frequency"]) for batch in _batches(item, count, ALLELES))
    table = pd.concat(batch[wanted[batch.index]] for batch in batches)
    return table.take(wanted.cumsum(dtype=np.int32)[rows] - 1).reset_index(drop=True)


def _batches(item: Input, count: int, alleles: Sequence[str]) -> Iterator[pd.DataFrame]:
    """Fields, `keyed` and indexed by row. Those of a usual file are cached, for other references."""
    fields = ["variant", *alleles, "z", "n", "info", "frequency"]

    def read() -> Iterator[pd.DataFrame]:
        blocks = (keyed(b.rename(columns={"variant": "id"})) for b in field_blocks(item.sources, fields))
        return (pd.concat(batch) for _, batch in groupby(blocks, lambda block: block.index[0] // _BATCH))

    if count > _MOST_CACHED:
        return read()
    return iter(cached(("keyed fields", item.key(), fields), lambda: list(read())))


def check_signed(item: Input) -> None:
    roles = item.sources[0].columns.keys()
    if roles and not ("effect_allele" in roles and roles & {"z", "beta", "odds_ratio"}):
        raise InputError(f"{item.label} needs an effect allele, and a signed z, beta or odds ratio.")


def case_share(item: Input) -> float | None:
    """A half where the sample size is an effective one, which stands for a balanced study."""
    if has_effective_n(item.sources[0]):
        return 0.5
    counts = case_counts(item)
    return counts and counts[0] / sum(counts)


def observe(
    item: Input, reference: pd.DataFrame, size: float | None = None, *, least_info: float = LEAST_INFO
) -> Observations:
    """The variants that `reference` holds, less those that are rare or poorly imputed, where that is known.

    `size` replaces the file's sample sizes. `reference` is `keyed`. If it has alleles they must agree, and
    the MHC is left out; the makers of LD score files have seen to both.
    """
    table, tally = _gathered(item, reference, least_info), Tally()
    rows, count = table.pop("row"), len(table["clashes"])
    z = table.pop("z") if "z" in table else abs_z_of(variants_in(item).neglog10p)
    n = _sizes(item, table.pop("n", None), size, count)
    kept = np.ones(count, bool)

    def drop(reason: str, is_faulty: Bools) -> None:
        tally.drop(reason, np.count_nonzero(kept & is_faulty))
        kept[is_faulty] = False

    drop("different alleles", table.pop("clashes"))
    drop("not in the reference", rows < 0)
    drop("no z-score", ~np.isfinite(z))
    drop("no sample size", ~(n > 0) | np.isinf(n))
    if "is_poor" in table:
        drop(f"imputation quality under {least_info:g}", table.pop("is_poor"))
    if "is_rare" in table:
        drop(f"frequency under {LEAST_MAF:.0%}", table.pop("is_rare"))
    if "effect_allele" in reference and "pos" in reference:
        chrom, pos = (reference[name].to_numpy() for name in ("chrom", "pos"))
        drop("in the MHC", ((chrom == MHC.chrom) & (pos >= MHC.start) & (pos <= MHC.end))[rows])
    matched = int(np.count_nonzero(rows >= 0))
    found, own = first_claims(rows, kept, len(reference))
    del rows
    tally.drop("listed twice", np.count_nonzero(kept) - len(found))
    if len(found) < FEWEST_VARIANTS:
        reasons = "; ".join(f"{reason}: {count:,}" for reason, count in tally.dropped.items())
        raise InputError(
            f"Only {len(found):,} of the {count:,} variants of {item.label} can be used"
            f"{f' ({reasons})' * bool(reasons)}, and heritability needs at least {FEWEST_VARIANTS:,}. Use "
            "full results, with the reference's variant names or genome build."
        )
    _check_overlap(item, reference, matched, count)
    z = z[own]
    return Observations(
        found, own, Statistics(z, n[own]), dict(tally.dropped), " ".join(_extent(reference, found))
    )


def _check_overlap(item: Input, reference: pd.DataFrame, matched: int, count: int) -> None:
    """Dense results on another build meet thousands of the reference's positions by chance."""
    if "chrom" not in reference or matched >= _LEAST_SHARED * min(count, len(reference)):
        return
    own, theirs = (
        np.bincount(chrom, minlength=128) for chrom in (variants_in(item).chrom, reference["chrom"])
    )
    if matched < _LEAST_SHARED * np.minimum(own, theirs).sum():
        raise InputError(
            f"Only {matched:,} of the {count:,} variants of {item.label} are among the reference's "
            f"{len(reference):,}, as by chance on another genome build. Use the reference's variant names or "
            "build."
        )


def _sizes(item: Input, given: Floats | None, size: float | None, count: int) -> Floats:
    if size is None and given is not None and not np.isnan(given).all():
        return given
    if size is None and item.entry.cases and item.entry.controls:
        size = item.entry.cases + item.entry.controls
    if size is None:
        raise InputError(
            f"{item.label} gives no sample size, without which heritability has no scale. Give it with --n, "
            "under More options on the Heritability page, or as cases and controls in study.toml."
        )
    return np.broadcast_to(float(size), count)


def _gathered(item: Input, reference: pd.DataFrame, least_info: float) -> dict[str, np.ndarray]:
    """A few numbers for each variant. `row` is the reference's, or -1; `clashes` if alleles are why."""
    alleles, count = ALLELES if "effect_allele" in reference else (), len(variants_in(item))
    table: dict[str, np.ndarray] = {}
    places = _places(item) if alleles else None
    finder = Finder(reference)
    for batch in _batches(item, count, alleles):
        span = slice(batch.index[0], batch.index[-1] + 1)
        own = {name: batch[name].to_numpy() for name in ("z", "n") if name in batch}
        if "info" in batch:
            own["is_poor"] = batch["info"].to_numpy() < least_info
        if "frequency" in batch:
            own["is_rare"] = np.abs(batch["frequency"].to_numpy() - 0.5) > 0.5 - LEAST_MAF + 1e-9
        if places is not None and "effect_allele" in batch:
            own["candidates"] = finder.candidates(batch.assign(**places.iloc[span]))
        elif "key" in batch:
            own["row"] = finder.by_name.first_rows(batch["key"].to_numpy())
        for name, values in own.items():
            if name not in table:
                table[name] = np.empty(count, values.dtype)
            table[name][span] = values
    if "candidates" in table:
        table["row"], table["clashes"] = finder.settled(table.pop("candidates"))
        return table
    del finder
    named = np.count_nonzero(table["row"] >= 0) if "row" in table else 0
    if named < min(count if "row" in table else np.inf, len(reference)) / 2:
        placed = KeyIndex(place_keys(reference)).first_rows(place_keys(_places(item)))
        if np.count_nonzero(placed >= 0) >= named:
            table["row"] = placed
    return table | {"clashes": np.zeros(count, bool)}


def _places(item: Input) -> pd.DataFrame:
    variants = variants_in(item)
    return pd.DataFrame({"chrom": variants.chrom, "pos": variants.pos})


def _extent(reference: pd.DataFrame, rows: Ints) -> list[str]:
    """What the estimate covers, unless that is the genome. It is counted in megabases with a variant."""
    if "pos" not in reference or not reference["pos"].any():
        return ["The reference has no positions, so check that its variants span the genome."]
    chrom, pos = reference["chrom"].to_numpy(), reference["pos"].to_numpy()

    def megabases(parts: Iterable[slice | Ints]) -> Ints:
        held = np.zeros((128, _MOST_MB), bool)
        for part in parts:
            held[chrom[part], pos[part] // 1_000_000] = True
        return np.asarray(held.sum(axis=1))

    covered = megabases(slices(len(pos), _BATCH))
    whole, tested = covered.sum(), megabases(rows[span] for span in slices(len(rows), _BATCH)).sum()
    notes = []
    if whole < _WHOLE * _AUTOSOMES_MB:
        codes = np.flatnonzero(covered[: LAST_AUTOSOME + 1])
        where = f"chromosome {codes[0]}" if len(codes) == 1 else f"{len(codes)} chromosomes"
        notes.append(
            f"The reference covers about {whole:,} Mb of {where}, {whole / _AUTOSOMES_MB:.1%} of the "
            "autosomes: h² is that of this part alone."
        )
    if tested < _WHOLE * whole:
        notes.append(
            f"The results cover {tested:,} of the reference's {whole:,} Mb: h² is extrapolated to the rest."
        )
    return notes
