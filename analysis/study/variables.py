"""A column about people, read as a trait, a grouping or a covariate."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.readers.names import normalise
from analysis.readers.source import Kind
from analysis.runtime.cache import cached
from analysis.study.people import People, first_levels, is_reference

MAX_GROUPS = 60
_MAX_NUMBERED_GROUPS = 12
_GLANCE = 1_000
_CASE_WORDS = [("control", "case"), ("unaffected", "affected"), ("no", "yes"), ("false", "true"), ("n", "y")]
_GROUPING_NAMES = (
    r"group|ancestry|ancestrygroup",
    r"superpop(ulation)?(code)?",
    r"mostsimilar(pop)?",
    r".*(ancestry|group|pop|label|cluster|ethnic|region|cohort).*",
)
_NOT_TRAITS = re.compile(
    r"age\d?|age(at.*|sq.*|years)|sex|gender|(pc|c)\d+|batch|array|site|cent(re|er)|plate|year.*|.*id|rfp.*"
    r"|unrelated|reference|.*lowconfidence|.*fraction|.*proportion|group|cluster"
)


@dataclass(frozen=True)
class Trait:
    """`values` are 0 for a control and 1 for a case if `binary`. `coding` says how they were read."""

    values: pd.Series
    binary: bool
    coding: str = ""


def column(people: People, name: str) -> pd.Series:
    """A column by its name, in any letter case. One with a stray word among numbers is refused."""
    names = [name] if name in people.columns else [c for c in people.columns if c.lower() == name.lower()]
    if len(names) != 1:
        raise InputError(f"There is no column “{name}”. Choose from: {', '.join(list(people.columns)[:40])}.")
    if fault := people.columns[names[0]].fault:
        raise InputError(fault)
    return people.frame[names[0]]


def trait(people: People, name: str) -> Trait:
    values = column(people, name)
    if values.dtype != float:
        return _worded_trait(values)
    levels = first_levels(values)
    if levels <= {0, 1}:
        return Trait(values, True, "1 is a case and 0 a control")
    if levels <= {1, 2}:
        return Trait(values - 1, True, "2 is a case and 1 a control")
    if levels == {0, 1, 2}:
        if not people.columns[str(values.name)].is_plink:
            raise InputError(
                f"{name} holds 0, 1 and 2: a count, or PLINK's coding with 0 for missing? "
                "For PLINK's, write NA in place of 0; for a count, add 1 to every value."
            )
        return Trait(values.replace(0, np.nan) - 1, True, "2 is a case, 1 a control and 0 missing")
    return Trait(values, False)


def _worded_trait(values: pd.Series) -> Trait:
    words = values.str.lower()
    for control, case in _CASE_WORDS:
        if first_levels(words) <= {control, case}:
            coded = words.map({control: 0.0, case: 1.0}).astype(float)
            return Trait(coded, True, f"“{case}” is a case and “{control}” a control")
    raise InputError(f"{values.name} holds text. A trait is numbers, 0/1, 1/2, case/control or yes/no.")


def grouping(people: People, name: str) -> pd.Series:
    """Labels as text, missing where there is none."""
    return as_labels(column(people, name))


def as_labels(values: pd.Series) -> pd.Series:
    if values.dtype != float:
        return values
    codes, levels = pd.factorize(values)
    words = pd.array([f"{level:.15g}" for level in levels], dtype="str")
    return pd.Series(words.take(codes, allow_fill=True), values.index, name=values.name)


def is_categorical(values: pd.Series) -> bool:
    if values.dtype != float:
        return True
    if values.iloc[:_GLANCE].nunique() > _MAX_NUMBERED_GROUPS:
        return False
    levels = values.dropna().unique()
    return len(levels) <= _MAX_NUMBERED_GROUPS and bool((levels % 1 == 0).all())


def _panel_columns(people: People) -> list[str]:
    """Those that say nothing of the study's own people, only of a reference panel's."""

    def find() -> list[str]:
        panel = is_reference(people.frame.index)
        if panel.all() or not panel.any():
            return []
        return [name for name in people.columns if people.frame[name][~panel].isna().all()]

    return cached(("panel columns", people.key, list(people.columns)), find) if people.key else find()


def grouping_names(people: People, *, with_panel: bool = False) -> list[str]:
    """The columns that can split people into groups, the most like an ancestry label first.

    `with_panel` adds those that label only a reference panel's members.
    """

    def rank(name: str) -> int:
        if people.columns[name].is_selection:
            return len(_GROUPING_NAMES) + 1
        fits = (i for i, pattern in enumerate(_GROUPING_NAMES) if re.fullmatch(pattern, normalise(name)))
        return next(fits, len(_GROUPING_NAMES))

    def find() -> list[str]:
        frame = people.frame.reset_index(drop=True)  # Or pandas hashes every ID.
        usable = (n for n in people.columns if is_categorical(frame[n]) and not people.columns[n].fault)
        return sorted((name for name in usable if frame[name].nunique() <= MAX_GROUPS), key=rank)

    names = cached(("groupings", people.key, list(people.columns)), find) if people.key else find()
    left_out = [] if with_panel else _panel_columns(people)
    return [name for name in names if name not in left_out]


def default_grouping(people: People) -> str | None:
    """The column that looks like an ancestry label; sex or case status never is one."""
    best = [name for name in grouping_names(people)[:1] if not people.columns[name].is_selection]
    return next((n for n in best if any(re.fullmatch(p, normalise(n)) for p in _GROUPING_NAMES)), None)


def trait_names(people: People) -> list[str]:
    """The columns that could be a trait, with the usual covariates last."""

    def could_be_trait(name: str) -> bool:
        values = people.frame[name]
        if people.columns[name].kind is not Kind.SAMPLES:
            return False
        if values.dtype == float or people.columns[name].fault:
            return True
        words = {word.lower() for word in first_levels(values, 7)}
        return any(words <= set(pair) for pair in _CASE_WORDS)

    left_out = _panel_columns(people)
    names = (name for name in people.columns if name not in left_out and could_be_trait(name))
    return sorted(names, key=is_usual_covariate)


def is_usual_covariate(name: str) -> bool:
    return bool(_NOT_TRAITS.fullmatch(normalise(name)))
