"""Every kind of file, in the order in which they are tried. A new kind is one entry here."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path

from analysis.errors import FileError
from analysis.readers import (
    accuracy_tables,
    annotations,
    companions,
    genetic_maps,
    genotypes,
    ld_matrices,
    ld_scores,
    match_summaries,
    pcs,
    people,
    proportions,
    samples,
    scores,
    sumstats,
    taggings,
    tracts,
    weights,
)
from analysis.readers.head import Head, read_head
from analysis.readers.names import Names, spellings
from analysis.readers.source import Choices, Dataset, Kind, Source
from analysis.readers.table import NO_ROWS


@dataclass(frozen=True)
class Reader:
    """
    Attributes
    ----------
    recognise
        The datasets that a file holds, from its head alone; none if it is another kind of file.
    read
        One dataset from its files: a single file, or one per chromosome or person.
    names
        The table of column names, whose roles the user can assign.
    """

    title: str
    recognise: Callable[[Head, Choices], list[Source]]
    read: Callable[[Sequence[Source]], Dataset]
    names: Names = field(default_factory=dict)


READERS: dict[Kind, Reader] = {
    Kind.TRACTS: Reader("Local ancestry", tracts.recognise, tracts.read, tracts.NAMES),
    Kind.GENOTYPES: Reader("Genotypes", genotypes.recognise, genotypes.read),
    Kind.ANNOTATIONS: Reader("Annotations", annotations.recognise, annotations.read, annotations.NAMES),
    Kind.TAGGING: Reader("LDAK tagging", taggings.recognise, taggings.read),
    Kind.WEIGHTS: Reader("Score weights", weights.recognise, weights.read, weights.NAMES),
    Kind.MATCHES: Reader(
        "Score match summary", match_summaries.recognise, match_summaries.read, match_summaries.NAMES
    ),
    Kind.ACCURACY: Reader(
        "Published accuracy", accuracy_tables.recognise, accuracy_tables.read, accuracy_tables.NAMES
    ),
    Kind.LD_SCORES: Reader("LD scores", ld_scores.recognise, ld_scores.read, ld_scores.NAMES),
    Kind.LOADINGS: Reader("PC loadings", pcs.recognise_loadings, pcs.read_loadings, pcs.LOADING_NAMES),
    Kind.EIGENVALUES: Reader("Eigenvalues", pcs.recognise_eigenvalues, pcs.read_eigenvalues),
    Kind.PCS: Reader("Principal components", pcs.recognise, pcs.read, pcs.NAMES),
    Kind.PROPORTIONS: Reader("Ancestry proportions", proportions.recognise, proportions.read, people.NAMES),
    Kind.LD: Reader("LD matrix", ld_matrices.recognise, ld_matrices.read, ld_matrices.NAMES),
    Kind.SCORES: Reader("Polygenic scores", scores.recognise, scores.read, scores.NAMES),
    Kind.MAP: Reader("Genetic map", genetic_maps.recognise, genetic_maps.read, genetic_maps.NAMES),
    Kind.SUMSTATS: Reader("Summary statistics", sumstats.recognise, sumstats.read, sumstats.NAMES),
    Kind.SAMPLES: Reader("Samples and phenotypes", samples.recognise, samples.read, samples.NAMES),
}
# In a VCF, the header's last names are people's or studies', whatever column they may look like.
_KINDS_OF_VCF = (Kind.TRACTS, Kind.GENOTYPES, Kind.SUMSTATS)
KNOWN_NAMES = frozenset(word for reader in READERS.values() for word in spellings(reader.names))


def recognise(path: Path, choices: Choices | None = None) -> list[Source]:
    """The datasets in a file. Raises `FileError`, with the reason, if there are none."""
    choices = choices or Choices()
    try:
        if not choices.kind and (source := companions.recognise(path)):
            return [source]
        if source := genotypes.recognise_binary(path):
            return [source]
        head = read_head(path, KNOWN_NAMES)
    except OSError as error:
        raise FileError(path, f"the file cannot be read: {error.strerror}.") from None
    if head.header and not head.rows:
        if not head.row_width:
            raise FileError(path, NO_ROWS)
        problem = f"the header has {len(head.header)} names, but the rows have {head.row_width} fields."
        raise FileError(
            path, f"{problem} Is the file cut short, or is there a space in a name?", head.skip + 1
        )
    _check_roles(path, choices, READERS.values())
    kinds = [choices.kind] if choices.kind else _KINDS_OF_VCF if head.is_vcf else READERS
    for kind, reader in READERS.items():
        if kind in kinds and (sources := reader.recognise(head, choices)):
            _check_roles(path, choices, [reader])
            # A phenotype table can hold both PCs and scores.
            also_scores = kind is Kind.PCS and sources[0].format == "table" and not choices.kind
            return sources + (scores.recognise(head, choices) if also_scores else [])
    if not choices.kind and (source := companions.recognise_unsupported(head)):
        return [source]
    found = f"Its columns are {', '.join(head.names[:8])}" if head.header else "It has no header"
    wanted = f"a file of kind “{choices.kind}”" if choices.kind else "a kind of file that Clinal knows"
    raise FileError(
        path, f"this is not {wanted}. {found}. Say what it holds on the Data page, or in study.toml."
    )


def _check_roles(path: Path, choices: Choices, readers: Iterable[Reader]) -> None:
    roles = [role for reader in readers for role in reader.names]
    for role in choices.columns.keys() - roles:
        hint = (
            f"Did you mean {close[0]}?"
            if (close := get_close_matches(role, roles))
            else "The Data page lists them."
        )
        raise FileError(path, f"“{role}” in study.toml is not a role of this file's columns. {hint}")
