"""-log10 p from whatever a file gives: p on any scale, text below the float range, or z."""

from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc
from scipy.special import log_ndtr

from analysis.arrays import Floats, Ints
from analysis.errors import ColumnError
from analysis.readers.numbers import plain_spelling
from analysis.readers.source import Source, Tally
from analysis.readers.sumstats.formats import P_ROLES, z_roles
from analysis.readers.table import Block, body_lines, parse_block

_LN10 = float(np.log(10))
_SCALES: dict[str, Callable[[Floats], Floats]] = {
    "p": lambda values: -np.log10(values),
    "-log10 p": lambda values: values,
    "ln p": lambda values: -values / _LN10,
    "log10 p": lambda values: -values,
}
_SCALE_OF_ROLE = {"p": "p", "neglog10p": "-log10 p", "ln_p": "ln p"}
_LOSES_DIGITS_ABOVE = 300
_ENOUGH_TO_JUDGE = 200
_MAX_OUT_OF_RANGE = 0.05
# The median gap in -log10 p. The right scale gives about 0.01, and the closest wrong one 0.4.
_AGREES_WITH_Z = 0.1


@dataclass(frozen=True)
class PValuePlan:
    """Where p comes from. With no `column`, from z."""

    column: str | None
    scale: str = "p"


def neglog10p_of_z(z: Floats) -> Floats:
    """Two-sided, and finite for any finite z."""
    result: Floats = -(log_ndtr(-np.abs(z)) + np.log(2)) / _LN10
    return np.maximum(result, 0)


def z_scores(block: Block, columns: Mapping[str, str]) -> Floats:
    """From a block that holds the columns of `z_roles`. Unsigned if they are chi-square."""
    roles = z_roles(columns)
    first, *se = (block.numbers(columns[role]) for role in roles)
    with np.errstate(all="ignore"):
        first = {"odds_ratio": np.log, "chisq": np.sqrt}.get(roles[0], np.positive)(first)
        z: Floats = first / np.where(se[0] > 0, se[0], np.nan) if se else first
    return np.where(np.isfinite(z), z, np.nan)


def plan_p_values(source: Source, tally: Tally) -> PValuePlan:
    """Settle the p column's scale from its range and from z, since its name does not."""
    role = next((role for role in P_ROLES if role in source.columns), None)
    if role is None:
        tally.note(f"p-values were computed from {' and '.join(_z_columns(source))}.")
        return PValuePlan(None)
    column, named = source.columns[role], _SCALE_OF_ROLE[role]
    values, from_z = _sample(source, column)
    if not len(values):
        return PValuePlan(column, named)
    with np.errstate(all="ignore"):
        readings = {scale: convert(values) for scale, convert in _SCALES.items()}
    in_range = [s for s, reading in readings.items() if np.mean(~(reading >= 0)) <= _MAX_OUT_OF_RANGE]
    if len(values) < _ENOUGH_TO_JUDGE and np.sum(~(readings[named] >= 0)) == 1 < len(values) - 2:
        in_range.append(named)  # One bad cell in a short file says nothing about the scale.
    both = np.isfinite(from_z) & (values != 0)
    gaps = {s: np.median(np.abs(readings[s][both] - from_z[both])) for s in in_range if both.sum() >= 3}
    agreeing = [scale for scale in sorted(gaps, key=lambda s: gaps[s]) if gaps[scale] < _AGREES_WITH_Z]
    if named in in_range and (named in agreeing or not agreeing):
        scale = named
    elif agreeing:
        scale = agreeing[0]
    elif "log10" in column.lower() and "log10 p" in in_range:
        scale = "log10 p"
    else:
        raise ColumnError(
            source.path,
            "p",
            f"column {column} runs from {values.min():.3g} to {values.max():.3g}, so it is not {named}. "
            "Is it -log10 p (neglog10p) or ln p (ln_p)?",
        )
    if scale != "p":
        tally.note(f"Column {column} was read as {scale}.")
    return PValuePlan(column, scale)


def neglog10p(block: Block, source: Source, plan: PValuePlan) -> Floats:
    """NaN where p is missing, negative where it is out of range, infinite where it is an unrecoverable 0."""
    if plan.column is None:
        return neglog10p_of_z(z_scores(block, source.columns))
    values = block.numbers(plan.column)
    with np.errstate(all="ignore"):
        result = _SCALES[plan.scale](values) + 0.0
    if plan.scale == "p":
        result[values < 0] = -1
        if (tiny := np.flatnonzero(result > _LOSES_DIGITS_ABOVE)).size:
            result[tiny] = _from_text(block, plan.column, tiny)
    if (zero := np.isposinf(result)).any():
        result[zero] = _recovered(block, source, plan)[zero]
        if np.isfinite(result[zero]).any():
            block.tally.note("Where p is written as 0, it was recovered from the other columns.")
    return result


def _from_text(block: Block, column: str, rows: Ints) -> Floats:
    """Mantissa and exponent apart, so that 1e-2134 survives."""
    cells = plain_spelling(block.reread(text=[column]).text(column).take(rows), block.head.mark)
    parts = [cell.partition("e") for cell in pc.utf8_lower(cells).to_pylist()]
    with np.errstate(divide="ignore"):
        result: Floats = -np.log10([float(m) for m, _, _ in parts]) - [float(e or 0) for _, _, e in parts]
    return result


def _recovered(block: Block, source: Source, plan: PValuePlan) -> Floats:
    log_column = source.columns.get("neglog10p", plan.column)
    log_columns = [log_column] if log_column and log_column != plan.column else []
    result = np.full(len(block), np.inf)
    if not (wanted := [*_z_columns(source), *log_columns]):
        return result
    other = block.reread(numbers=wanted)
    candidates = [neglog10p_of_z(z_scores(other, source.columns))] if _z_columns(source) else []
    for candidate in (*candidates, *(np.abs(other.numbers(name)) for name in log_columns)):
        result = np.where(np.isfinite(candidate), candidate, result)
    return result


def _z_columns(source: Source) -> list[str]:
    return [source.columns[role] for role in z_roles(source.columns)]


def _sample(source: Source, column: str) -> tuple[Floats, Floats]:
    """The first values of the p column, and the -log10 p that z implies for them (or NaN)."""
    head = source.layout
    z_columns = _z_columns(source) if all(map(head.is_numeric, _z_columns(source))) else []
    values: list[Floats] = [np.empty(0)]
    from_z = values.copy()
    with closing(body_lines(head, block_bytes=1 << 16)) as blocks:
        for lines in blocks:
            block = parse_block(head, lines, numbers=[column, *z_columns], text=[])
            present = np.isfinite(block.numbers(column))
            values.append(block.numbers(column)[present])
            z = z_scores(block, source.columns) if z_columns else np.full(len(block), np.nan)
            from_z.append(neglog10p_of_z(z[present]))
            if sum(map(len, values)) >= _ENOUGH_TO_JUDGE:
                break
    return np.concatenate(values), np.concatenate(from_z)
