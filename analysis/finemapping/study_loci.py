"""A study's loci: z-scores paired with LD by the files' stem, ready to fine-map."""

import re
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from analysis.errors import FileError
from analysis.finemapping.ld import MAX_VARIANTS
from analysis.finemapping.locus import DEFAULT_REPLICATES, FineMapping, Ties, fine_map
from analysis.finemapping.prior import DEFAULT_Z_SD, Prior, choose_prior
from analysis.readers.ld_matrices import LDMatrix
from analysis.readers.source import Kind, plain_name
from analysis.readers.sumstats import SumStats, read_fields
from analysis.runtime.cache import cached
from analysis.study.inputs import Input
from analysis.study.people import readable
from analysis.study.study import Study

_FIELDS = ("variant", "z", "se", "frequency", "n", "cases", "controls", "row")
_Z_FILE = re.compile(r"\.z(scores?)?(\.\w+)?$", re.IGNORECASE)
_SMALL_FILE_BYTES, _MAX_SPAN = 4 << 20, 6_000_000


@dataclass(frozen=True)
class Locus:
    statistics: Input
    ld: Input | None

    @property
    def label(self) -> str:
        return self.statistics.label


@dataclass(frozen=True)
class MappedLocus:
    """`variants` has columns variant, chrom and pos (0 if unknown), in the order of `mapping`."""

    variants: pd.DataFrame
    mapping: FineMapping
    notes: tuple[str, ...]


def is_named_as_locus(study: Study, item: Input) -> bool:
    return bool(_Z_FILE.search(plain_name(item.sources[0].path)) or study.partner(item, Kind.LD))


def study_loci(study: Study) -> list[Locus]:
    """Files that have LD or are named as z-scores; then small files that span one short region."""
    items = study.of_kind(Kind.SUMSTATS)
    named = [item for item in items if is_named_as_locus(study, item)]
    others = [
        i
        for i in items
        if i not in named and sum(s.path.stat().st_size for s in i.sources) < _SMALL_FILE_BYTES
    ]
    short = [item for item in others if cached(("is locus", item.key()), partial(_is_short_region, item))]
    return [Locus(item, study.partner(item, Kind.LD)) for item in named + short]


def _is_short_region(item: Input) -> bool:
    for _, sumstats in readable([item]):
        assert isinstance(sumstats, SumStats)
        chrom, pos = sumstats.variants.chrom, sumstats.variants.pos
        return bool(
            1 < len(pos) <= MAX_VARIANTS and chrom.min() == chrom.max() > 0 and np.ptp(pos) < _MAX_SPAN
        )
    return False


def prior_is_on_z_scale(locus: Locus) -> bool:
    """Whether the files leave the prior to `z_sd`."""
    return _prior(locus, _statistics(locus.statistics), DEFAULT_Z_SD).source == "z"


def map_locus(
    locus: Locus,
    *,
    ties: Ties = "together",
    z_sd: float = DEFAULT_Z_SD,
    replicates: int = DEFAULT_REPLICATES,
    seed: int = 0,
) -> MappedLocus:
    def compute() -> MappedLocus:
        frame, ld = _statistics(locus.statistics), None
        account = locus.statistics.read(SumStats).account
        left_out = dict(account.dropped) | {"no z-score": account.rows - len(frame)}
        if locus.ld:
            before = len(frame)
            frame, ld = _with_ld(frame, locus.ld, account.rows + sum(account.dropped.values()))
            left_out["not in the LD matrix"] = before - len(frame)
        mapping = fine_map(
            frame["z"].to_numpy(), _prior(locus, frame, z_sd), ld, ties=ties, replicates=replicates, seed=seed
        )
        notes = tuple(f"{count:,} left out: {reason}." for reason, count in left_out.items() if count)
        return MappedLocus(frame[["variant", "chrom", "pos"]].reset_index(drop=True), mapping, notes)

    entry = locus.statistics.entry
    inputs = locus.statistics.key(), locus.ld and locus.ld.key(), entry.cases, entry.controls
    return cached(("locus", inputs, ties, z_sd, replicates, seed), compute)


def _statistics(item: Input) -> pd.DataFrame:
    variants, path = item.read(SumStats).variants, item.sources[0].path
    if len(variants) > MAX_VARIANTS:
        raise FileError(
            path, f"a locus can have {MAX_VARIANTS:,} variants, not {len(variants):,}. Cut out one region."
        )
    if len(np.unique(variants.chrom[variants.chrom > 0])) > 1:
        raise FileError(path, "the variants lie on several chromosomes. Cut out one region.")
    frame = read_fields(item.sources, _FIELDS).assign(chrom=variants.chrom, pos=variants.pos)
    if "z" not in frame:
        raise FileError(
            path, "fine-mapping needs the direction of each effect. Give z, or beta with SE or p."
        )
    numbered = pd.Series([f"variant {row + 1}" for row in range(len(frame))], dtype="str")
    frame["variant"] = frame["variant"].fillna(numbered) if "variant" in frame else numbered
    return frame[frame["z"].abs() < np.inf]


def _prior(locus: Locus, frame: pd.DataFrame, z_sd: float) -> Prior:
    given = {
        name: frame[name].to_numpy()
        for name in ("se", "frequency", "n", "cases", "controls")
        if name in frame
    }
    counts = locus.statistics.entry.model_dump(include={"cases", "controls"}, exclude_none=True)
    return choose_prior(len(frame), z_sd=z_sd, **(counts | given))


def _with_ld(frame: pd.DataFrame, item: Input, rows_in_file: int) -> tuple[pd.DataFrame, Floats]:
    """By name where the matrix has names; otherwise its rows are the file's rows."""
    matrix = item.read(LDMatrix)
    names = pd.Index(matrix.variants or (), dtype="str")
    if names.is_unique and (places := names.get_indexer(pd.Index(frame["variant"]))).max() >= 0:
        frame, places = frame[places >= 0], places[places >= 0]
    elif len(matrix.values) == rows_in_file and "row" in frame:
        places = frame["row"].to_numpy()
    else:
        return frame, matrix.values
    in_order = np.array_equal(places, np.arange(len(matrix.values)))
    return frame, matrix.values if in_order else matrix.values[np.ix_(places, places)]
