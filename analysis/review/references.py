"""A group's reference allele frequencies, from a table that `study.toml` names."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.alleles import ALLELES, match_alleles
from analysis.arrays import Floats
from analysis.errors import FileError
from analysis.genome import chromosome_code
from analysis.readers import sumstats
from analysis.readers.head import read_head
from analysis.readers.names import find_columns, spellings
from analysis.readers.source import Account, Tally
from analysis.readers.table import Block, map_blocks
from analysis.review.sketch import sampled
from analysis.runtime.cache import cached, fingerprint


@dataclass(frozen=True)
class Reference:
    """`variants` are those that cohorts' sketches sample; `account` is of the whole table."""

    variants: pd.DataFrame
    account: Account

    def frequencies_at(self, variants: pd.DataFrame) -> Floats:
        """Of each one's effect allele, or NaN."""
        found = match_alleles(variants, self.variants)
        own = np.append(self.variants["frequency"].to_numpy(), np.float32(np.nan))[found.rows]
        return np.where(found.swapped, 1 - own, own)


def reference_of(path: Path, group: str) -> Reference:
    return cached(("reference frequencies", fingerprint(path), group), lambda: _read(path, group))


def _read(path: Path, group: str) -> Reference:
    own = "_".join(group.replace("|", " ").split())
    names = {role: sumstats.NAMES[role] for role in ("variant", "chrom", "pos", *ALLELES)}
    names["frequency"] = f"{own} {own}_af af_{own} | alt_freqs | {sumstats.NAMES['frequency']}"
    try:
        head = read_head(path, frozenset(spellings(names)))
    except OSError as error:
        raise FileError(path, f"the file cannot be read: {error.strerror}.") from None
    columns, tally = find_columns(head, names, {}), Tally()
    if not (
        {*ALLELES, "frequency"} <= columns.keys()
        and ("variant" in columns or {"chrom", "pos"} <= columns.keys())
    ):
        raise FileError(
            path,
            "reference frequencies need IDs or positions, both alleles, and a frequency column such as AF "
            f"or {group}. `plink2 --freq` writes such a table.",
        )

    def usable(block: Block) -> pd.DataFrame:
        absent = pd.Series(None, range(len(block)), "str")
        cells = {role: block.text(columns[role]).to_pandas() if role in columns else absent for role in names}
        codes = {name: chromosome_code(name) for name in cells["chrom"].dropna().unique()}
        variants = pd.DataFrame(
            {
                "id": cells["variant"],
                "chrom": cells["chrom"].map(codes).astype(float).fillna(0).astype(np.int8),
                "pos": pd.to_numeric(cells["pos"], errors="coerce").fillna(0).astype(np.int32),
                **{name: cells[name].str.upper() for name in ALLELES},
                "frequency": pd.to_numeric(cells["frequency"], errors="coerce").to_numpy(np.float32),
            }
        )
        variants = variants[variants["frequency"].between(0, 1)]
        block.tally.drop("no single frequency from 0 to 1", len(block) - len(variants))
        counts.append(len(variants))
        return variants

    counts: list[int] = []
    variants = sampled(map_blocks(head, usable, tally, text=list(columns.values())))
    return Reference(variants.reset_index(drop=True), tally.account(sum(counts)))
