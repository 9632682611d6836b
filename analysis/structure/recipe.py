"""What to compute from a study's genotypes, by name, so that a link or a browser can hold it."""

from dataclasses import dataclass

from analysis.structure.options import Options


@dataclass(frozen=True)
class Panel:
    """The people of the genotypes called `genotypes` who have a label in `column`.

    If `groups` is given, only those with one of these labels. The genotypes may be the study's own.
    `labels`, one for each of those people, stands in for the column of a panel from outside the study,
    whose IDs may mean other people in the study's tables.
    """

    genotypes: str
    column: str
    groups: tuple[str, ...] = ()
    labels: tuple[str | None, ...] = ()


@dataclass(frozen=True)
class Recipe:
    """`grouping` is the column for Hardy-Weinberg tests within groups; a panel's labels serve too."""

    genotypes: str
    options: Options = Options()  # noqa: RUF009  It is frozen.
    panel: Panel | None = None
    grouping: str | None = None
