"""References, results and annotations from paths, as a command or a notebook has them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from analysis.errors import InputError
from analysis.heritability.references import Reference, files_at
from analysis.heritability.window import Window
from analysis.readers.source import Kind
from analysis.study import variables
from analysis.study.inputs import Input
from analysis.study.people import join_people
from analysis.study.study import Study, study_of

_SCORES, _ANNOTATIONS = ".l2.ldscore", ".annot"


def results_at(path: Path) -> Input:
    return study_of({Kind.SUMSTATS: [path]}).only(Kind.SUMSTATS)


def panel_at(
    genotypes: Path,
    samples: Path | None = None,
    group: str | None = None,
    genetic_map: Path | None = None,
    window: Window | None = None,
    pcs: int | None = None,
) -> tuple[Study, Reference]:
    """`group` is a label in the table of `samples`, or COLUMN=LABEL."""
    paths = {Kind.GENOTYPES: genotypes, Kind.SAMPLES: samples, Kind.MAP: genetic_map}
    study = study_of({kind: [path] for kind, path in paths.items() if path})
    reference = Reference(study.only(Kind.GENOTYPES), None, window, pcs)
    if group:
        named, _, label = group.rpartition("=")
        column = named or variables.default_grouping(join_people(study))
        if not column:
            raise InputError("A group needs --samples, with a column such as group or population.")
        reference = replace(reference, group=(column, label))
    return study, reference


def scores_at(prefix: Path, weights: Path | None = None) -> tuple[Study, Reference]:
    study = study_of({Kind.LD_SCORES: files_at(prefix, _SCORES)})
    other = study_of({Kind.LD_SCORES: files_at(weights, _SCORES)}).only(Kind.LD_SCORES) if weights else None
    return study, Reference(study.only(Kind.LD_SCORES), weights=other)


def tagging_at(path: Path | None) -> tuple[Study, Reference]:
    study = study_of({Kind.TAGGING: [path] if path else []})
    return study, Reference(study.only(Kind.TAGGING))


def annotations_at(paths: Sequence[Path], reference: Reference) -> tuple[Input, ...]:
    """With no paths, the tables that lie beside partitioned LD scores under the same names, if any."""
    files = [file for path in paths for file in files_at(path, _ANNOTATIONS)]
    is_partitioned = "partitioned" in reference.item.format
    if files and reference.item.kind is Kind.LD_SCORES and not is_partitioned:
        raise InputError("Annotations need a panel, or the partitioned LD scores that were made from them.")
    if not files and is_partitioned:
        with suppress(InputError):
            stems = [
                Path(str(source.path).rpartition(_SCORES)[0] or source.path)
                for source in reference.item.sources
            ]
            files = [file for stem in stems if not stem.exists() for file in files_at(stem, _ANNOTATIONS)]
    return tuple(study_of({Kind.ANNOTATIONS: files}).of_kind(Kind.ANNOTATIONS))
