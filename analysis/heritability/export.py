"""Writing LD scores and shrinkage weights."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.arrays import Floats, slices
from analysis.heritability.annotating import BASE, Annotated
from analysis.heritability.panel import ld_scores
from analysis.heritability.setup import Model, Setup
from analysis.heritability.shrinkage import Prior
from analysis.heritability.study_panels import StudyPanel
from analysis.heritability.study_weights import ShrunkWeights, weights_of
from analysis.study.inputs import Input
from analysis.writing import output_paths, replacing, row_blocks, together, write_tsv

STEM, WEIGHTS = "panel", "weights.tsv"
_ROWS_AT_A_TIME = 20_000


def _files(*items: Input) -> list[Path]:
    return [path for item in items for path in item.paths]


@together()
def export_ld_scores(source: StudyPanel, model: Model, folder: Path) -> tuple[Path, list[str]]:
    """The files that LDSC's --l2 writes, and with annotations their table. Returns the prefix, and notes."""
    suffixes = [".l2.ldscore.gz", ".l2.M", ".l2.M_5_50", *[".annot.gz"] * bool(model.annotations)]
    inputs = _files(*source.study.inputs, *model.annotations)
    scores_path, *count_paths = output_paths(folder, [STEM + suffix for suffix in suffixes], inputs)
    panel = source.panel
    plain = Annotated((BASE,), np.broadcast_to(np.float32(1), (len(panel.rows), 1)), ())
    given = source.annotated(model) if model.annotations else plain
    scores = ld_scores(source.genotypes, panel, lambda span: given.values[span])
    names = [f"{name}L2" for name in given.names] if model.annotations else ["L2"]
    _write(scores_path, source, ["CHR", "SNP", "BP"], (block.round(3) for block in scores), names)
    for path, counted in zip(count_paths, (np.ones((1, 1), bool), panel.common[:, None]), strict=False):
        totals = given.values.sum(axis=0, dtype=float, where=counted)
        with replacing(path) as file:
            file.write("\t".join(f"{total:.10g}" for total in totals).encode() + b"\n")
    if model.annotations:
        blocks = (given.values[span] for span in slices(len(given.values), _ROWS_AT_A_TIME))
        _write(count_paths[-1], source, ["CHR", "BP", "SNP", "CM"], blocks, list(given.names))
    return folder / STEM, [*panel.notes, *given.notes]


def _write(
    path: Path, source: StudyPanel, leading: list[str], blocks: Iterable[Floats], names: list[str]
) -> None:
    """`blocks` hold the values of the panel's variants, in turn."""

    def frames() -> Iterator[pd.DataFrame]:
        columns, end = ["_".join(name.split()) for name in names], 0
        for block in blocks:
            places = _places(source, slice(end, end := end + len(block)))
            yield from row_blocks(places[leading].join(pd.DataFrame(block, columns=columns)))

    write_tsv(path, frames())


def _places(source: StudyPanel, span: slice) -> pd.DataFrame:
    panel, variants = source.panel.at(span), source.described(span)
    names = variants["id"].mask(variants["id"] == ".")
    if names.isna().any():
        parts = variants[["pos", "other_allele", "effect_allele"]].astype(str)
        names = names.fillna(variants["chrom"].astype(str).str.cat(parts, ":"))
    cm = 0.0 if panel.cm is None else panel.cm
    return pd.DataFrame({"CHR": panel.chrom, "SNP": names, "BP": panel.pos, "CM": cm})


def weights_table(weights: ShrunkWeights) -> pd.DataFrame:
    """With the PGS Catalog's column names."""
    names = {"id": "rsID", "chrom": "chr_name", "pos": "chr_position", "weight": "effect_weight"}
    return weights.table.astype({"weight": np.float32}).rename(columns=names)


def export_weights(
    setup: Setup, model: Model, prior: Prior, seed: int, folder: Path
) -> tuple[Path, ShrunkWeights]:
    (path,) = output_paths(folder, [WEIGHTS], _files(setup.results, *setup.study.inputs, *model.annotations))
    weights = weights_of(setup, model, prior, seed)
    write_tsv(path, weights_table(weights))
    return path, weights
