"""What a study's axes are, from its sample columns and whatever loadings can be had."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.genome import LAST_AUTOSOME
from analysis.readers.filenames import pairing_stem
from analysis.readers.genotypes import Genotypes
from analysis.readers.pcs import Loadings
from analysis.readers.source import Kind
from analysis.runtime.cache import cached
from analysis.structure.diagnosis import AxisLoadings, Diagnosis, diagnose
from analysis.structure.placed import CALL_RATE, ROLE, Placed, placed_people
from analysis.structure.procedure import FITTED, PROJECTED
from analysis.structure.recipe import Recipe
from analysis.structure.standardised import GenotypeMatrix, alt_frequency, genotype_counts, standard_values
from analysis.structure.study_structure import fitted_genotypes, structure_of
from analysis.study import variables
from analysis.study.inputs import Input
from analysis.study.people import ids_in, readable
from analysis.study.study import Study

_LEAST_MAF = 0.01
_LOADING_WORDS = re.compile(r"(loadings?|allele|var)$")


@dataclass(frozen=True)
class Axes:
    diagnosis: Diagnosis
    loadings: AxisLoadings | None

    def table(self) -> pd.DataFrame:
        rows = [(each.axis, each.kind, each.evidence) for each in self.diagnosis.verdicts]
        return pd.DataFrame(rows, columns=["axis", "looks_like", "evidence"])


def axes_of(study: Study, pcs: str | Recipe) -> Axes:
    placed = placed_people(study, pcs)
    sources = [(item.key(), item.entry.build) for item in study.of_kind(Kind.LOADINGS, Kind.GENOTYPES)]
    return cached(
        ("axes", placed.key, placed.people.key, sources, study.build), lambda: _axes(study, pcs, placed)
    )


def _axes(study: Study, pcs: str | Recipe, placed: Placed) -> Axes:
    people, counted, test = placed.people, np.ones(len(placed.frame), bool), None
    columns = {
        name: placed.column(name)
        for name, origin in people.columns.items()
        if not (origin.fault or origin.is_selection)
    }
    loadings: AxisLoadings | None
    source: Input | None
    if isinstance(pcs, Recipe):
        fit, variants = structure_of(study, pcs).fit, fitted_genotypes(study, pcs).variants
        loadings = AxisLoadings.of(variants.iloc[fit.pca.rows], fit.pca.loadings, "")
        source = study.named(Kind.GENOTYPES, pcs.panel.genotypes if pcs.panel else pcs.genotypes)
        counted = placed.is_reference | placed.columns[ROLE].isin([FITTED, PROJECTED]).to_numpy()
        columns[CALL_RATE], test = placed.columns[CALL_RATE].round(6), fit.test
    else:
        loadings, source = _loadings_of_file(study, study.named(Kind.PCS, pcs), placed)
    build = study.build_of(source) if source else study.build
    known = pd.DataFrame(columns, pd.RangeIndex(len(counted)))[counted]
    diagnosis = diagnose(
        placed.frame[counted], known, loadings, test, build, variables.default_grouping(people)
    )
    return Axes(diagnosis, loadings)


def _loadings_of_file(study: Study, item: Input, placed: Placed) -> tuple[AxisLoadings | None, Input | None]:
    """From a file of loadings beside the PCs, or else from genotypes that hold most of these people."""
    path = item.sources[0].path
    partners = [
        other
        for other in study.of_kind(Kind.LOADINGS)
        if _LOADING_WORDS.sub("", pairing_stem(other.sources[0].path)).strip("._-") == pairing_stem(path)
        and other.sources[0].path.parent in path.parents
    ]
    for source, data in readable(partners):
        assert isinstance(data, Loadings)
        frame = data.frame.rename(columns={"variant": "id"})
        # PLINK 2 writes a row for each allele.
        frame = frame.drop_duplicates(list(frame.columns.intersection(["id", "chrom", "pos"])))
        if {"chrom", "pos"} <= set(frame.columns):
            frame = frame.dropna(subset="pos")
            return AxisLoadings.of(
                frame, frame.filter(regex="^PC").to_numpy(), f"Loadings are from {source.files[0]}."
            ), source
    for source, data in readable(study.of_kind(Kind.GENOTYPES)):
        assert isinstance(data, Genotypes)
        scores = placed.frame.reindex(ids_in(data, placed.people))
        shared, rows = (
            scores.notna().all(axis=1).to_numpy(),
            np.flatnonzero(data.variants["chrom"] <= LAST_AUTOSOME),
        )
        if shared.sum() >= (~placed.is_reference).sum() / 2 and len(rows):
            frequency = alt_frequency(genotype_counts(data, rows, shared))
            common = np.minimum(frequency, 1 - frequency) >= _LEAST_MAF
            if common.any():
                matrix = GenotypeMatrix(data, rows[common], standard_values(frequency[common]))
                values = matrix.by_variant(
                    (scores - scores.mean()).fillna(0).to_numpy(), "Computing loadings"
                )
                origin = (
                    f"Loadings were computed from {source.label}, at every autosomal variant of frequency "
                    "1% or more."
                )
                return AxisLoadings.of(data.variants.iloc[matrix.rows], values, origin), source
    return None, None
