"""The PCA procedure from files to a folder of results, which `clinal serve` opens."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from analysis.arrays import slices
from analysis.errors import InputError
from analysis.readers.source import Kind
from analysis.structure import tables
from analysis.structure.options import MIN_PROBABILITY, Options
from analysis.structure.recipe import Panel, Recipe
from analysis.structure.study_diagnosis import axes_of
from analysis.structure.study_labels import labels_of
from analysis.structure.study_structure import Structure, genotypes_of, structure_of
from analysis.study import variables
from analysis.study.people import join_people
from analysis.study.result_folders import any_simulated, describe_results
from analysis.study.study import Study, study_of
from analysis.writing import output_paths, replacing, together, tsv_bytes, write_tsv

_NOT_FOR_PAGES = ["steps.tsv", "axes.tsv", "hardy_weinberg.tsv", "fst.tsv", "markers.tsv", "ibs.tsv.gz"]
_EIGENVALUES, _IBS_ROWS = "pcs.eigenval", 256
Tables = dict[str, Callable[[], pd.DataFrame | Iterator[pd.DataFrame]]]


@dataclass(frozen=True)
class Extras:
    """What to write besides the PCs. `group` is the column for Fst; `supervised` needs a panel."""

    min_probability: float = MIN_PROBABILITY
    group: str | None = None
    supervised: bool = False
    ancestries: int | None = None
    clusters: int | None = None


def study_and_recipe(
    genotypes: Path,
    options: Options,
    samples: Sequence[Path] = (),
    group: str | None = None,
    reference: Path | None = None,
    labels: Path | None = None,
    label_column: str | None = None,
) -> tuple[Study, Recipe]:
    if (reference is None) != (labels is None):
        raise InputError("A reference panel needs both --reference and --labels.")
    if label_column and labels is None:
        raise InputError(
            "--label-column needs --reference and --labels. For the study's groups, give --group."
        )
    study = study_of({Kind.GENOTYPES: [genotypes], Kind.SAMPLES: samples})
    name, panel = study.only(Kind.GENOTYPES).label, None
    if group:
        group = str(variables.column(join_people(study), group).name)
    if reference and labels:
        other = study_of({Kind.GENOTYPES: [reference], Kind.SAMPLES: [labels]})
        source, column = other.only(Kind.GENOTYPES), _label_column(other, label_column)
        known = labels_of(other, source.label, column)
        panel = Panel(
            f"{source.label} (reference)",
            column,
            labels=tuple(None if pd.isna(label) else label for label in known),
        )
        files = [
            replace(file, entry=file.entry.model_copy(update={"label": panel.genotypes}))
            for file in other.files
            if file.name in source.files
        ]
        study = replace(study, files=(*study.files, *files))
    return study, Recipe(name, options, panel, group if options.hardy_weinberg == "groups" else None)


def _label_column(study: Study, name: str | None) -> str:
    people = join_people(study)
    candidates = variables.grouping_names(people)
    name = name or variables.default_grouping(people) or (candidates[0] if len(candidates) == 1 else None)
    if name is None:
        raise InputError(
            "It is unclear which column holds the labels. Give --label-column, from: "
            f"{', '.join(people.columns)}."
        )
    return str(variables.column(people, name).name)


def write_folder(
    study: Study, recipe: Recipe, extras: Extras, folder: Path, labels: Path | None = None
) -> Structure:
    """`labels` is the panel's file of labels, which must not be overwritten either."""
    wanted = _core_tables(study, recipe, extras)
    if extras.group or extras.supervised or extras.ancestries is not None or extras.clusters:
        wanted |= _further_tables(study, recipe, extras)
    inputs = [
        path for file in study.files for source in file.sources for path in (source.path, *source.companions)
    ] + ([labels] if labels else [])
    eigenvalues, *paths = output_paths(folder, [_EIGENVALUES, *wanted], inputs)
    structure = structure_of(study, recipe)
    with together():
        with replacing(eigenvalues) as file:
            file.write(tsv_bytes(structure.fit.test.table[["eigenvalue"]], header=False))
        for path, table in zip(paths, wanted.values(), strict=True):
            path.parent.mkdir(exist_ok=True)
            write_tsv(path, table())
        describe_results(folder, "pca", _NOT_FOR_PAGES, simulated=any_simulated(inputs))
    return structure


def _core_tables(study: Study, recipe: Recipe, extras: Extras) -> Tables:
    def structure() -> Structure:
        return structure_of(study, recipe)

    wanted: Tables = {
        "pcs.tsv": lambda: tables.pcs_table(structure(), extras.min_probability),
        "pcs.loadings.tsv": lambda: tables.loadings_table(study, recipe),
        "steps.tsv": lambda: structure().fit.steps,
        "axes.tsv": lambda: (
            structure()
            .fit.test.table.assign(converged=structure().fit.pca.converged)
            .merge(axes_of(study, recipe).table())
        ),
    }
    if not recipe.options.as_is and recipe.options.hardy_weinberg != "none":
        wanted["hardy_weinberg.tsv"] = lambda: tables.hardy_weinberg_table(study, recipe)
    if recipe.panel:
        wanted["over_reference/pcs.tsv"] = lambda: tables.over_reference_table(
            structure(), extras.min_probability
        )
    return wanted


def _further_tables(study: Study, recipe: Recipe, extras: Extras) -> Tables:
    from analysis.structure import study_ancestry as ancestry
    from analysis.structure.distance import check_size

    def shares(count: int | None) -> pd.DataFrame:
        ids = structure_of(study, recipe).table.filter(["sample", "family"])
        return ids.join(ancestry.proportions_of(study, recipe, count).frame.round(6))

    def distances() -> Iterator[pd.DataFrame]:
        ids, matrix = (
            pd.Index(genotypes_of(study, recipe.genotypes).samples["sample"])[
                ancestry.compared(study, recipe)[1]
            ],
            ancestry.distances_of(study, recipe),
        )
        for rows in slices(len(ids), _IBS_ROWS):
            yield pd.DataFrame(matrix[rows], ids[rows], ids).reset_index(allow_duplicates=True)

    wanted: Tables = {}
    if group := extras.group:
        wanted["fst.tsv"] = lambda: ancestry.differentiation_of(study, recipe.genotypes, group).pairs()
        wanted["markers.tsv"] = lambda: ancestry.differentiation_of(study, recipe.genotypes, group).markers
    if extras.supervised:
        if recipe.panel is None:
            raise InputError(
                "--supervised needs --reference and --labels. Without a panel, give --ancestries K."
            )
        wanted["supervised.Q.tsv"] = lambda: shares(None)
    if extras.ancestries is not None:
        ancestry.check_ancestries(recipe, extras.ancestries)
        wanted[f"K{extras.ancestries}.Q.tsv"] = lambda: shares(extras.ancestries)
    if clusters := extras.clusters:
        check_size(len(genotypes_of(study, recipe.genotypes).samples))
        wanted |= {"mds.tsv": lambda: tables.mds_table(study, recipe, clusters), "ibs.tsv.gz": distances}
    return wanted
