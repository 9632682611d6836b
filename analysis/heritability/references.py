"""Where a study's LD can come from, and which source suits a result set."""

import re
from dataclasses import dataclass
from pathlib import Path

from analysis.errors import InputError
from analysis.genome import LAST_AUTOSOME
from analysis.heritability.window import Window
from analysis.readers.source import COMPRESSION_SUFFIXES, Kind
from analysis.study import variables
from analysis.study.inputs import Input
from analysis.study.people import join_people
from analysis.study.study import Study

FEWEST_PEOPLE = 50


@dataclass(frozen=True)
class Reference:
    """LD scores, LDAK's tagging, or a panel of genotypes.

    Attributes
    ----------
    group
        For a panel, a column about people and the label of those to use.
    window, pcs
        For a panel; see `open_panel`.
    weights
        For LD scores, others that sum over the regression's variants alone.
    """

    item: Input
    group: tuple[str, str] | None = None
    window: Window | None = None
    pcs: int | None = None
    weights: Input | None = None

    @property
    def is_panel(self) -> bool:
        return self.item.kind is Kind.GENOTYPES

    @property
    def has_likelihood(self) -> bool:
        return self.item.kind is not Kind.LD_SCORES

    @property
    def ancestry(self) -> str | None:
        return self.group[1] if self.group else self.item.entry.group

    @property
    def name(self) -> str:
        label = self.item.label
        if self.is_panel:
            return f"{self.group[1] if self.group else 'Everyone'} in {label} genotypes"
        if re.fullmatch(r"\d*|l2", label):  # As LDSC's own files are named.
            label = self.item.sources[0].path.parent.name + f"/{label}" * label.isdigit()
        return f"{label} {'tagging' if self.has_likelihood else 'LD scores'}"


def score_references(study: Study) -> list[Reference]:
    """Plain LD scores before partitioned ones. Those without counts, or named as weights, are weights."""
    items = study.of_kind(Kind.LD_SCORES)
    weights = [item for item in items if not item.sources[0].companions or "weight" in item.label.lower()]
    scores = [item for item in items if item not in weights] or weights
    references = []
    for item in sorted(scores, key=lambda item: "partitioned" in item.format):
        suited = [other for other in weights if other is not item and other.entry.group == item.entry.group]
        references.append(Reference(item, weights=suited[0] if len(suited) == 1 else None))
    return references


def references_in(study: Study) -> list[Reference]:
    groups, everyone = [], [Reference(item) for item in study.of_kind(Kind.GENOTYPES)]
    if everyone and (column := variables.default_grouping(people := join_people(study))):
        counts = variables.grouping(people, column).value_counts().sort_index()
        labels = [str(label) for label in counts.index[counts >= FEWEST_PEOPLE]]
        groups = [Reference(whole.item, (column, label)) for whole in everyone for label in labels]
    return [*groups, *score_references(study), *map(Reference, study.of_kind(Kind.TAGGING)), *everyone]


def suited_to(item: Input, references: list[Reference]) -> list[Reference]:
    """Those of the results' cohort or group; failing that, those not known to be of another."""
    cohort, group = item.entry.cohort, item.entry.group
    same = [
        r for r in references if (cohort and r.item.entry.cohort == cohort) or (group and r.ancestry == group)
    ]
    unlabelled = [r for r in references if not r.ancestry and not r.item.entry.cohort]
    return (
        same
        or unlabelled
        or (references if len(references) == 1 and not (group and references[0].ancestry) else [])
    )


def scores_for(study: Study, item: Input) -> Reference | None:
    """The LD scores that suit a result set, unless there are none or the study does not say which."""
    suited = suited_to(item, score_references(study))
    plain = [reference for reference in suited if "partitioned" not in reference.item.format] or suited
    return plain[0] if len(plain) == 1 else None


def files_at(prefix: Path, suffix: str) -> list[Path]:
    """As LDSC reads a prefix: one file, or one per chromosome, whose number follows or replaces @."""
    if prefix.is_file():
        return [prefix]
    start = f"{prefix}/" if prefix.is_dir() else str(prefix)
    numbered = [
        start.replace("@", str(code)) if "@" in prefix.name else f"{start}{code}"
        for code in range(1, LAST_AUTOSOME + 1)
    ]
    for stems in ([start], numbered):
        options = ([Path(stem + suffix + end) for end in ("", *COMPRESSION_SUFFIXES)] for stem in stems)
        if found := [path for paths in options for path in [p for p in paths if p.is_file()][:1]]:
            return found
    if prefix.is_dir():
        return [prefix]
    raise InputError(
        f"There is no {prefix}{suffix}.gz, nor {prefix}1{suffix}.gz and so on. Check the prefix."
    )
