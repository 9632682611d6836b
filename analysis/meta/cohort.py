"""One cohort's results, with every column that pooling needs, read in a single pass and kept in pieces."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analysis.alleles import ALLELES
from analysis.arrays import Floats, slices
from analysis.association.inflation import Inflation, inflation
from analysis.errors import FileError, InputError
from analysis.meta import pieces
from analysis.meta.columns import VALUES, Packed, Values, pack_names, pack_values, unpack_values
from analysis.meta.pieces import Pieces, held
from analysis.readers.names import normalise
from analysis.readers.source import Account, Tally
from analysis.readers.sumstats import read_with_fields
from analysis.readers.sumstats.dataset import Variants, join_variants
from analysis.readers.sumstats.formats import has_effective_n
from analysis.runtime.cache import cached, check_unchanged, digest, fingerprint
from analysis.runtime.scratch import Scratch
from analysis.study.inputs import Input
from analysis.tails import abs_z_of

KEPT_VALUES, _KEPT_NAMES = "cohort values", "cohort names"
_MOST_STRAY = 0.01


@dataclass(frozen=True)
class About:
    """What holds for a whole file.

    Attributes
    ----------
    key, lengths
        What its pieces are cached under, and their rows.
    is_binary
        Whether odds ratios or case counts show the trait to be binary.
    is_effective
        Whether `n_effective` comes from case counts or an effective size, and is not merely n.
    is_minor
        Whether `frequency` is headed MAF, and so may be either allele's.
    is_other_unit
        Whether `frequency` holds percentages or dosages.
    """

    key: str
    lengths: tuple[int, ...]
    account: Account
    inflation: Inflation
    is_binary: bool
    is_effective: bool
    is_minor: bool
    is_other_unit: bool
    has_se: bool

    def usable(self, packed: Values, length: int, rows: slice = slice(None)) -> Values:
        """A stored piece's rows, with NaN for what cannot be used."""
        values = {name: column[rows] for name, column in unpack_values(packed, length).items()}
        frequency, z, nan = values["frequency"], values["z"], np.float32("nan")
        # In a column of percentages or dosages, the values below 1 are no frequencies either.
        values["frequency"] = np.where(self.is_other_unit | (frequency < 0) | (frequency > 1), nan, frequency)
        # Or the row would count towards the sample size of an effect that it had no part in.
        values["z"] = np.where(np.isnan(values["se"]), nan, z) if self.has_se else z
        return values


@dataclass(frozen=True)
class Rows:
    """Variants, cut at the same rows into pieces of `names` and of `values`.

    The values are float32, NaN where unknown: `beta`, `se`, `z` (from p, with the effect's sign), the effect
    allele's `frequency`, `n`, and `n_effective` (4 / (1/cases + 1/controls), or else n).
    """

    names: Pieces[Packed]
    values: Pieces[Values]
    is_minor: bool

    def __len__(self) -> int:
        return len(self.names)


@dataclass(frozen=True)
class Cohort(Rows):
    """A file's variants with a usable p-value, in file order."""

    about: About


_Loaders = dict[tuple[str, int], Callable[[], Any]]


def cohort_of(item: Input, *, keep: bool = True) -> Cohort:
    """Cached per file, whatever it is later compared with. Without `keep`, the cache is only read."""
    if item.fault:
        raise InputError(item.fault)
    key = "cohort", *file_key(item)

    @cache
    def spare() -> tuple[About, _Loaders]:
        """The file in a temporary one, for when the cache is not to keep it, or has lost some of it."""
        scratch, loaders = Scratch(), _Loaders()

        def put(name: str, index: int, piece: object) -> None:
            loaders[name, index] = scratch.put(piece)

        return _read(item, key[1:], keep, put), loaders

    known = cached(key, lambda: _read(item, key[1:], keep)) if keep else held(key)
    about: About = known or spare()[0]

    def load(name: str, index: int) -> Any:
        piece = held((name, about.key, index)) if known else None
        return spare()[1][name, index]() if piece is None else piece

    def load_values(index: int) -> Values:
        return about.usable(load(KEPT_VALUES, index), about.lengths[index])

    indices = range(len(about.lengths))
    names = Pieces(about.lengths, tuple(partial(load, _KEPT_NAMES, index) for index in indices))
    values = Pieces(about.lengths, tuple(partial(load_values, index) for index in indices))
    return Cohort(names, values, about.is_minor, about)


def cache_again(item: Input) -> None:
    """Put back whichever pieces the cache has lost."""
    _read(item, file_key(item), keep=True)


def file_key(item: Input) -> tuple[object, ...]:
    return item.key(), item.entry.cases, item.entry.controls


class _Cutter:
    """Cuts the reader's blocks into pieces of one length, and notes what only the whole file can show."""

    def __init__(self, put: Callable[[str, int, object], None]) -> None:
        self._put = put
        self._waiting: list[pa.Table] = []
        self.lengths: list[int] = []
        self.over_one, self.has_se, self.has_size, self.has_cases = 0, False, False, False

    def add(self, block: tuple[pa.Table, bool]) -> None:
        self._waiting.append(block[0])
        self.has_cases |= block[1]
        count = sum(map(len, self._waiting))
        self.cut(count - count % pieces.PIECE_ROWS)

    def cut(self, count: int | None = None) -> None:
        """So many of the waiting rows; by default, all."""
        table = pa.concat_tables(self._waiting)
        count = len(table) if count is None else count
        for rows in slices(count, pieces.PIECE_ROWS):
            values = {name: table[name][rows].to_numpy() for name in VALUES}
            self.over_one += int(np.count_nonzero(values["frequency"] > 1))
            self.has_se |= not np.isnan(values["se"]).all()
            self.has_size |= bool(np.isfinite(values["n_effective"]).any())
            self._put(_KEPT_NAMES, len(self.lengths), pack_names(table[rows].drop_columns(list(VALUES))))
            self._put(KEPT_VALUES, len(self.lengths), pack_values(values))
            self.lengths.append(rows.stop - rows.start)
        self._waiting = [table[count:]]


def _read(
    item: Input,
    version: tuple[object, ...],
    keep: bool,
    put: Callable[[str, int, object], None] | None = None,
) -> About:
    """Each piece goes to the cache if `keep`, and to `put`."""
    sources, cases, controls, key = item.sources, item.entry.cases, item.entry.controls, digest(*version)
    stamps = [fingerprint(source.path) for source in sources]
    if file_key(item) != version:
        raise FileError(
            sources[0].path, "the file changed while it was in use. Try again once it is complete."
        )

    def compact(path: Path, variants: Variants, table: pa.Table) -> tuple[pa.Table, bool]:
        if "effect_allele" not in table.column_names or not {"beta", "z"} & set(table.column_names):
            raise FileError(
                path,
                "comparing or pooling results needs an effect allele, and a beta, odds ratio or z. Name "
                "their columns on the Data page, or under [file.columns] in study.toml.",
            )
        values = _values(table, variants.neglog10p, cases, controls, has_effective_n(sources[0]))
        return pa.table(_names(table, variants) | values), "cases" in table.column_names

    def store(name: str, index: int, piece: object) -> None:
        check_unchanged(stamps)
        if keep:
            pieces.keep((name, key, index), piece)
        if put:
            put(name, index, piece)

    tally, cutter, builds, parts = Tally(), _Cutter(store), set(), []
    for source in sources:
        effect = ["beta", "se"] if source.columns.keys() & {"beta", "odds_ratio"} else ["beta", "se", "z"]
        fields = ["variant", *ALLELES, *effect, "frequency", "n", "cases", "controls"]
        results = read_with_fields(source, fields, partial(compact, source.path), cutter.add)
        tally.add(results.account)
        builds.add(results.account.build)
        parts.append(results.variants)
    cutter.cut()
    builds.discard(None)
    if len(builds) > 1:
        raise FileError(sources[0].path, "the chromosomes' files are on different builds. Lift one over.")
    count, has_cases = sum(cutter.lengths), bool(cases) or cutter.has_cases
    return About(
        key,
        tuple(cutter.lengths),
        tally.account(count, next(iter(builds), None)),
        _inflation(join_variants(parts) if len(parts) > 1 else parts[0]),
        is_binary=has_cases or "odds_ratio" in sources[0].columns,
        is_effective=(has_cases or has_effective_n(sources[0])) and cutter.has_size,
        is_minor=normalise(sources[0].columns.get("frequency", "")) == "maf",
        is_other_unit=cutter.over_one / count > _MOST_STRAY,
        has_se=cutter.has_se,
    )


def _inflation(variants: Variants) -> Inflation:
    variants.neglog10p.sort()  # In place, as nothing else has these arrays.
    return inflation(variants.neglog10p, variants.chrom, variants.pos)


def _names(table: pa.Table, variants: Variants) -> dict[str, Any]:
    def text(name: str) -> pa.Array:
        return (table[name] if name in table.column_names else pa.nulls(len(table))).cast(pa.large_string())

    columns = {"id": text("variant"), "chrom": variants.chrom, "pos": variants.pos}
    return columns | {name: pc.dictionary_encode(text(name)) for name in ALLELES}


def _values(
    table: pa.Table, neglog10p: Floats, cases: int | None, controls: int | None, is_effective: bool
) -> Values:
    def given(name: str, otherwise: float | None = None) -> Floats:
        if name not in table.column_names:
            return np.full(len(table), otherwise or np.nan, np.float32)
        return np.array(table[name].to_numpy(), np.float32)

    with np.errstate(all="ignore"):
        beta, se, frequency = given("beta"), given("se"), given("frequency")
        effect = given("z") if "z" in table.column_names else beta
        z = np.copysign(abs_z_of(neglog10p).astype(np.float32), effect)
        # An effect rounded to 0 takes the sign as written, as in METAL, only while that hardly matters.
        z[(effect == 0) & (np.abs(z) > 1)] = 0
        z[np.isnan(effect)] = np.nan
        unusable = ~(np.isfinite(beta) & np.isfinite(se) & (se > 0))
        beta[unusable] = se[unusable] = np.nan
        n = effective = given("n", cases + controls if cases and controls else None)
        n[~(n > 0)] = np.nan
        if not is_effective and ("cases" in table.column_names or cases):
            affected, others = given("cases", cases), given("controls", controls)
            share = affected / np.where(np.isnan(others), n, affected + others)
            effective = np.where((share > 0) & (share < 1), 4 * n * share * (1 - share), n)
    return dict(zip(VALUES, (beta, se, z, frequency, n, effective), strict=True))
