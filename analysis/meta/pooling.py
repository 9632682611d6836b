"""A meta-analysis: a pool with its settings, and every model's results for a block of variants."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from analysis.arrays import Floats, Ints
from analysis.errors import InputError
from analysis.genome import Build
from analysis.meta import models
from analysis.meta.aligning import Harmonised, harmonised
from analysis.meta.blocks import Block, Stored
from analysis.meta.selection import Pool
from analysis.readers.sumstats.pvalues import neglog10p_of_z
from analysis.runtime.blocks import each_block
from analysis.runtime.workers import CORES

T = TypeVar("T")
Columns = dict[str, np.ndarray]

MODELS = {
    "fixed": "Fixed effects",
    "random": "Random effects",
    "sample_size": "Sample-size weights",
    "regression": "Meta-regression",
}
_CELLS_AT_A_TIME = 60_000
_COHORT_BLOCKS_AT_ONCE = 600  # Of 0.7 MB each.


def p_column(model: str) -> str:
    return "neglog10p" if model == "fixed" else f"neglog10p_{model}"


@dataclass(frozen=True)
class Results:
    """One block. `table` has a row per variant, and so has each group's table if there are several groups.

    `strongest` is the best -log10 p of any one cohort.
    """

    table: pd.DataFrame
    groups: dict[str, pd.DataFrame]
    strongest: Floats


@dataclass(frozen=True)
class MetaAnalysis:
    """
    Attributes
    ----------
    genomic_control
        Divide each cohort's test statistics by its lambda, if that is over 1 and from the whole genome.
    asked_axes
        For the meta-regression; by default one fewer than there are groups.
    """

    pool: Pool
    genomic_control: bool = False
    asked_axes: int | None = None

    @cached_property
    def found(self) -> Harmonised:
        return harmonised(self.pool)

    @cached_property
    def stored(self) -> Stored:
        return Stored(self.pool, self.found)

    @property
    def key(self) -> tuple[object, ...]:
        return self.pool.key, self.genomic_control, self.axes.shape[1]

    @property
    def axes(self) -> Floats:
        wanted = len(self.found.groups) - 1 if self.asked_axes is None else self.asked_axes
        return self.found.axes[:, : min(wanted, len(self.found.entries) - 2)]

    @property
    def build(self) -> Build | None:
        return self.found.build or self.pool.build

    @property
    def lambdas(self) -> Floats:
        """What each cohort's chi-squares are divided by."""
        measured = [entry.about.inflation for entry in self.found.entries]
        return np.array(
            [max(m.lambda_gc, 1) if self.genomic_control and m.is_meaningful else 1 for m in measured]
        )

    @cached_property
    def unavailable(self) -> dict[str, str]:
        """Why some of `MODELS` cannot be fitted. None of them leaves a whole cohort out."""
        reasons, entries = {}, self.found.entries
        if lacking := ", ".join(entry.label for entry in entries if not entry.about.has_se):
            reasons = dict.fromkeys(
                ("fixed", "random", "regression"), f"there is no beta with an SE in {lacking}"
            )
        elif len(entries) < 3:
            reasons["regression"] = "it needs three cohorts"
        elif not self.found.axes.shape[1]:
            reasons["regression"] = "it needs the frequencies of 50 variants that are common in every cohort"
        elif not self.axes.shape[1]:
            reasons["regression"] = "there is one group, and no axes of ancestry were asked for"
        if lacking := ", ".join(entry.label for entry in entries if np.isnan(entry.n)):
            reasons["sample_size"] = f"there is no sample size in {lacking}"
        elif (
            any(entry.about.is_binary for entry in entries)
            and len({e.about.is_effective for e in entries}) > 1
        ):
            # A total overstates a study with few cases many times over, beside others' effective sizes.
            lacking = ", ".join(entry.label for entry in entries if not entry.about.is_effective)
            reasons["sample_size"] = (
                "other cohorts give their cases or an effective size, but there is only a total in "
                f"{lacking} (give cases and controls in study.toml)"
            )
        if len(reasons) == len(MODELS):
            raise InputError(
                f"These results cannot be pooled: {reasons['fixed']}, and {reasons['sample_size']}. Add "
                "those columns."
            )
        return reasons

    @property
    def fitted(self) -> list[str]:
        return [model for model in MODELS if model not in self.unavailable]

    def require(self, model: str) -> None:
        if model in self.unavailable:
            raise InputError(
                f"{MODELS[model]} cannot be used: {self.unavailable[model]}. Choose another model."
            )

    @property
    def notes(self) -> list[str]:
        regional = [entry.label for entry in self.found.entries if not entry.about.inflation.is_meaningful]
        skipped = f"No genomic control for {', '.join(regional)}: λ needs results from across the genome."
        return [*self.pool.notes, *self.found.notes, *[skipped] * bool(self.genomic_control and regional)]

    def block(self, variants: pa.Table) -> Block:
        """`Stored.block`, after any genomic control."""
        block = self.stored.block(variants)
        if not self.genomic_control:
            return block
        root, values = np.sqrt(self.lambdas, dtype=np.float32)[:, None], block.values
        return replace(block, values=values | {"se": values["se"] * root, "z": values["z"] / root})

    def results(self, block: Block) -> Results:
        step = max(_CELLS_AT_A_TIME // len(self.found.entries), 2_000)
        parts = [
            self._pooled({name: matrix[:, start : start + step] for name, matrix in block.values.items()})
            for start in range(0, max(len(block.variants), 1), step)
        ]
        names = block.variants.rename(columns={"id": "variant"})
        overall, *groups = (_frame(names, pieces) for pieces in zip(*parts, strict=True))
        overall["direction"] = _directions(block.values["beta" if "fixed" in self.fitted else "z"])
        strongest = neglog10p_of_z(np.fmax.reduce(np.abs(block.values["z"]), axis=0))
        return Results(overall, dict(zip(self.found.groups, groups, strict=False)), strongest)

    def each_block(self, use: Callable[[Results], T]) -> Iterator[T]:
        """`use` of every block's results, in genome order, with only a few blocks in memory."""

        def pool_block(index: int) -> T:
            return use(self.results(self.block(self.stored.variants(index))))

        threads = min(CORES, max(2, _COHORT_BLOCKS_AT_ONCE // len(self.found.entries)))
        return each_block("Pooling", pool_block, self.found.blocks, threads=threads)

    def _pooled(self, values: dict[str, Floats]) -> list[Columns]:
        """The columns of all cohorts together, then of each group if there are several."""
        groups = list(self.found.groups.values()) if len(self.found.groups) > 1 else []
        subsets = [values, *({name: matrix[own] for name, matrix in values.items()} for own in groups)]
        tables = [{"frequency": mean_frequency(own["frequency"], own["n"])} for own in subsets]
        if "fixed" in self.fitted:
            self._add_effects(tables, models.weighted(values["beta"], values["se"]), groups)
        for table, own in zip(tables, subsets, strict=True):
            table["cohorts"] = np.add.reduce(np.isfinite(own["z"]), axis=0, dtype=np.int16)
            if "sample_size" in self.fitted:
                table["n"] = np.fmax(own["n"], 0).sum(axis=0, dtype=float).round().astype(np.int64)
                z, heterogeneity = models.sample_size_weighted(own["z"], own["n_effective"])
                table |= {"z_sample_size": z, "neglog10p_sample_size": neglog10p_of_z(z)}
                table["q_sample_size"] = heterogeneity.q
            if "fixed" not in self.fitted:
                table |= {"z": table["z_sample_size"], "neglog10p": table["neglog10p_sample_size"]}
        return tables

    def _add_effects(self, tables: list[Columns], data: models.Weighted, groups: list[Ints]) -> None:
        fixed, *within = fits = [models.fixed_effects(own) for own in (data, *map(data.of, groups))]
        for table, fit in zip(tables, fits, strict=True):
            table |= {"beta": fit.beta, "se": fit.se, "neglog10p": fit.neglog10p}
            table |= {"q": fit.heterogeneity.q, "i2": fit.heterogeneity.i2}
        table = tables[0]
        table["neglog10p_q"] = fixed.heterogeneity.neglog10p
        if groups:
            for name, part in zip(
                ("within", "between"), models.split_heterogeneity(fixed, within), strict=True
            ):
                table |= {f"q_{name}": part.q, f"i2_{name}": part.i2, f"neglog10p_{name}": part.neglog10p}
        random, tau2 = models.random_effects(data, fixed)
        table |= {"beta_random": random.beta, "se_random": random.se, "neglog10p_random": random.neglog10p}
        table["tau2"] = tau2
        if "regression" in self.fitted:
            line = models.meta_regression(data, fixed, self.axes)
            tests = {"regression": line.association, "ancestry": line.ancestry, "residual": line.residual}
            table |= {f"neglog10p_{name}": test.neglog10p for name, test in tests.items()}


def mean_frequency(frequency: Floats, n: Floats) -> Floats:
    """Weighted by sample size; equally for a variant where a cohort has a frequency but no size."""
    is_known = np.isfinite(frequency)
    weight = np.fmax(n, 0) * is_known
    if (unsized := (is_known & (weight == 0)).any(axis=0)).any():
        weight[:, unsized] = is_known[:, unsized]
    with np.errstate(invalid="ignore"):
        mean: Floats = np.minimum(models.column_dots(weight, np.fmax(frequency, 0)) / weight.sum(axis=0), 1)
    return mean


def _frame(names: pd.DataFrame, pieces: tuple[Columns, ...]) -> pd.DataFrame:
    columns = {
        name: np.concatenate(
            [piece[name] for piece in pieces], dtype=np.float32 if first.dtype.kind == "f" else None
        )
        for name, first in pieces[0].items()
    }
    return pd.DataFrame({name: names[name] for name in names} | columns, copy=False)


def _directions(effects: Floats) -> pd.Series:
    """METAL's string: a sign for each cohort, or ? where it lacks the variant."""
    codes = (
        3 * np.isnan(effects).view(np.uint8) + (effects > 0).view(np.uint8) + 2 * (effects < 0).view(np.uint8)
    )
    signs = np.frombuffer(b"0+-?", np.uint8)[np.ascontiguousarray(codes.T)]
    offsets = np.arange(len(signs) + 1, dtype=np.int64) * len(effects)
    return pd.Series(
        pa.LargeStringArray.from_buffers(len(signs), pa.py_buffer(offsets), pa.py_buffer(signs)), dtype="str"
    )
