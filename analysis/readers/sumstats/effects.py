"""The other columns of a summary-statistics table: alleles, effects, frequencies and sample sizes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.special import ndtri_exp

from analysis.arrays import Bools, Floats
from analysis.errors import ColumnError
from analysis.readers.numbers import parse_numbers
from analysis.readers.source import Source, Tally
from analysis.readers.sumstats.dataset import TEXT_FIELDS
from analysis.readers.sumstats.formats import daner_counts
from analysis.readers.sumstats.pvalues import z_scores
from analysis.readers.sumstats.rows import map_usable_rows
from analysis.readers.table import Block

_EFFECT_ROLES = ("beta", "odds_ratio", "se", "z")
_ROLES_NEEDED = {
    **dict.fromkeys(("beta", "se", "z"), _EFFECT_ROLES),
    "n": ("n", "cases", "controls"),
    "variant": ("variant", "chrom_pos"),
    "effect_allele": ("effect_allele", "other_allele"),
    "other_allele": ("effect_allele", "other_allele", "ref", "alt"),
}
_NUMBERED_BASES = dict(zip("1234", "ACGT", strict=True))
_ENOUGH_TO_JUDGE = 10


def effect_scale_fault(source: Source) -> ColumnError | None:
    """Whether the first rows show a beta in the odds-ratio column, or the reverse."""
    head = source.layout
    role = "beta" if _has_values(source, "beta") else "odds_ratio"
    if role not in source.columns:
        return None
    name = source.columns[role]
    values = parse_numbers(pa.array(head.cells(name), pa.string()), head.mark)[0]
    if role == "odds_ratio" and (values < 0).any():
        return ColumnError(
            source.path, "beta", f"column {name} has negative values, so it holds betas, not odds ratios."
        )
    if (
        role == "beta"
        and len(values) >= _ENOUGH_TO_JUDGE
        and (values > 0).all()
        and abs(np.median(values) - 1) < 0.1
    ):
        return ColumnError(
            source.path, "odds_ratio", f"column {name} is centred on 1, so it holds odds ratios, not betas."
        )
    return None


def read_table_fields(source: Source, fields: Sequence[str]) -> pd.DataFrame:
    if set(fields) & {"beta", "se", "z"} and (fault := effect_scale_fault(source)):
        raise fault
    roles = {role for field in fields for role in _ROLES_NEEDED.get(field, (field,))} & source.columns.keys()
    text = {role for role in roles if role in (*TEXT_FIELDS, "chrom_pos", "ref", "alt")}

    def convert(block: Block, usable: Bools, neglog10p: Floats) -> tuple[pd.DataFrame, Bools]:
        columns = {
            field: _text(block, source, field)
            if field in TEXT_FIELDS
            else _numbers(block, source, field, neglog10p)
            for field in fields
        }
        table = pa.table({field: values for field, values in columns.items() if values is not None})
        return (table.filter(usable).to_pandas() if table.num_columns else pd.DataFrame()), usable

    numbers, words = ([source.columns[role] for role in group] for group in (roles - text, text))
    frames, usable = zip(*map_usable_rows(source, convert, Tally(), numbers=numbers, text=words), strict=True)
    frame: pd.DataFrame = pd.concat(frames, ignore_index=True)
    return frame.assign(row=np.flatnonzero(np.concatenate(usable))) if "row" in fields else frame


def _has_values(source: Source, role: str) -> bool:
    return role in source.columns and bool(source.layout.cells(source.columns[role]))


def _text(block: Block, source: Source, field: str) -> pa.Array | None:
    columns = source.columns
    if field == "variant":
        name = columns.get("variant") or columns.get("chrom_pos")
        return block.text(name) if name else None
    if field not in columns:
        if field == "other_allele" and {"effect_allele", "ref", "alt"} <= columns.keys():
            tested, ref, alt = (
                pc.utf8_upper(block.text(columns[r])) for r in ("effect_allele", "ref", "alt")
            )
            return pc.if_else(pc.equal(tested, ref), alt, ref)
        return None
    alleles = pc.utf8_upper(block.text(columns[field]))
    seen = {
        cell
        for r in ("effect_allele", "other_allele")
        if r in columns
        for cell in block.head.cells(columns[r])
    }
    # 1 and 2 alone are arbitrary labels; with 3 or 4 they are A, C, G and T.
    if seen <= _NUMBERED_BASES.keys() and seen & {"3", "4"}:
        for number, base in _NUMBERED_BASES.items():
            alleles = pc.replace_substring(alleles, number, base)
    return alleles


def _numbers(block: Block, source: Source, field: str, neglog10p: Floats) -> Floats | None:
    def given(role: str) -> Floats | None:
        if role in source.columns:
            return block.numbers(source.columns[role])
        count = daner_counts(block.head).get(role)
        return None if count is None else np.full(len(block), float(count))

    if field == "n" and "n" not in source.columns:
        cases, controls = given("cases"), given("controls")
        return None if cases is None or controls is None else cases + controls
    if field not in _EFFECT_ROLES:
        return given(field)
    beta, odds_ratio = given("beta"), given("odds_ratio")
    with np.errstate(all="ignore"):
        if odds_ratio is not None:
            beta = np.log(odds_ratio) if beta is None else np.where(np.isnan(beta), np.log(odds_ratio), beta)
        if field == "beta" or (field == "se" and "se" in source.columns):
            return beta if field == "beta" else given("se")
        if "z" in source.columns:
            z = z_scores(block, source.columns)
        elif beta is None:
            return None
        elif (se := given("se")) is not None:
            z = beta / se
        else:
            z = -np.sign(beta) * ndtri_exp(-neglog10p * np.log(10) - np.log(2))
        return z if field == "z" else None if beta is None else np.abs(beta / z)
