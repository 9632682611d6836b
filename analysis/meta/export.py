"""A meta-analysis as a folder of files, written block by block."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.errors import InputError
from analysis.genome import UNPLACED, chromosome_name
from analysis.long_tables import short_rows
from analysis.meta.accounts import cohort_table
from analysis.meta.loci import loci
from analysis.meta.pooling import MetaAnalysis, Results
from analysis.meta.scan import joined, strong_rows
from analysis.meta.ssf import ssf_metadata, ssf_table
from analysis.study.manifest import FileEntry
from analysis.study.result_folders import describe_results
from analysis.writing import file_names, output_paths, replacing, together, tsv_bytes, write_tsv

MAIN_FILE, SSF_FILE, LOCI_FILE, COHORTS_FILE = "meta.tsv.gz", "meta.ssf.tsv.gz", "loci.tsv", "cohorts.tsv"
_FIVE_DECIMALS = ("neglog10p_", "i2", "q_", "z_")
_EXACT = ("beta", "se", "standard_error", "q")
_SSF_METADATA = f"{SSF_FILE}-meta.yaml"
_FIRST = (
    "variant",
    "chrom",
    "pos",
    "effect_allele",
    "other_allele",
    "frequency",
    "beta",
    "se",
    "z",
    "neglog10p",
    "n",
    "cohorts",
    "direction",
)


@dataclass(frozen=True)
class Export:
    files: tuple[str, ...]
    loci: pd.DataFrame
    notes: tuple[str, ...]


def as_written(results: pd.DataFrame) -> pd.DataFrame:
    """With the main columns first, chromosomes by name, and no position where there is none."""
    table = results[list(dict.fromkeys([*(name for name in _FIRST if name in results), *results]))]
    coarse = [name for name in table.columns if name.startswith(_FIVE_DECIMALS)]
    table = table.assign(**{name: table[name].round(5) for name in coarse})
    chrom = table["chrom"].astype("category").cat.rename_categories(lambda code: chromosome_name(int(code)))
    if (unplaced := table["chrom"] == UNPLACED).any():
        return table.assign(chrom=chrom.mask(unplaced), pos=table["pos"].astype("Int32").mask(unplaced))
    return table.assign(chrom=chrom)


@together()
def export(analysis: MetaAnalysis, folder: Path, inputs: Iterable[Path], model: str | None = None) -> Export:
    """Write every model's results. `model` defines the loci; by default the first possible."""
    inputs = list(inputs)
    output_paths(folder, [MAIN_FILE, SSF_FILE, _SSF_METADATA, LOCI_FILE, COHORTS_FILE], inputs)
    if errors := [*analysis.pool.errors, *analysis.found.errors]:
        raise InputError(" ".join([*errors, "Nothing was pooled: repair that, or leave the cohort out."]))
    model = model or analysis.fitted[0]
    analysis.require(model)
    groups = _group_files(analysis, folder, inputs) if len(analysis.found.groups) > 1 else {}
    strong, rows = _write_results(analysis, folder, groups)
    found = loci(analysis, strong, model)
    write_tsv(folder / LOCI_FILE, as_written(found))
    write_tsv(folder / COHORTS_FILE, cohort_table(analysis))
    files, notes = [*rows, LOCI_FILE, COHORTS_FILE], []
    if SSF_FILE in rows:
        with replacing(folder / _SSF_METADATA) as file:
            file.write(ssf_metadata(analysis, folder / SSF_FILE).encode())
        files.append(_SSF_METADATA)
    if lacking := rows[MAIN_FILE] - rows.get(SSF_FILE, 0):
        notes.append(
            f"Variants that are not in {SSF_FILE}: {lacking:,}. GWAS-SSF needs a position, two alleles as "
            "bases, a frequency, a beta and an SE."
        )
    present = (
        path.relative_to(folder).as_posix()
        for name in ("groups/*.tsv.gz", SSF_FILE)
        for path in folder.glob(name)
    )
    if stale := sorted(set(present) - set(files)):
        notes.append(f"Also in {folder}, but not from this run: {', '.join(stale)}.")
    _describe(analysis, folder, groups, stale)
    return Export(tuple(files), found, tuple(notes))


def _group_files(analysis: MetaAnalysis, folder: Path, inputs: list[Path]) -> dict[str, str]:
    names = file_names(analysis.found.groups)
    output_paths(folder / "groups", names.values(), inputs)
    return {group: f"groups/{name}" for group, name in names.items()}


def _write_results(
    analysis: MetaAnalysis, folder: Path, groups: dict[str, str]
) -> tuple[pd.DataFrame, dict[str, int]]:
    """Returns the strong variants, and how many rows each file has."""

    def formatted(results: Results) -> tuple[pd.DataFrame, dict[str, tuple[pd.DataFrame, int, bytes]]]:
        tables = {MAIN_FILE: as_written(results.table)}
        tables |= {
            groups[group]: as_written(own[own["cohorts"] > 0]) for group, own in results.groups.items()
        }
        if "fixed" in analysis.fitted:
            tables[SSF_FILE] = ssf_table(results.table)
        text = {
            name: (t.iloc[:0].copy(), len(t), short_rows(t, _EXACT)) for name, t in tables.items() if len(t)
        }
        return strong_rows(analysis, results), text

    strong, files, rows = [], {}, dict[str, int]()
    with ExitStack() as stack:
        for best, text in analysis.each_block(formatted):
            strong.append(best)
            for name, (header, count, body) in text.items():
                if name not in files:
                    files[name] = stack.enter_context(replacing(folder / name))
                    files[name].write(tsv_bytes(header))
                files[name].write(body)
                rows[name] = rows.get(name, 0) + count
    return joined(strong), rows


def _describe(analysis: MetaAnalysis, folder: Path, groups: dict[str, str], stale: list[str]) -> None:
    """A `study.toml` that opens the folder."""
    known: dict[str, Any] = {"trait": analysis.pool.trait or None, "build": analysis.build}
    entries = [FileEntry(path=MAIN_FILE, label="Meta-analysis", **known)]
    entries += [
        FileEntry(path=name, label=group, cohort=group, group=group, **known)
        for group, name in groups.items()
    ]
    ignored = [SSF_FILE, _SSF_METADATA, LOCI_FILE, COHORTS_FILE, *stale]
    describe_results(folder, "meta", ignored, simulated=analysis.pool.simulated, entries=entries)
