"""The columns that say something of the people who are scored, as opposed to a reference panel."""

from dataclasses import replace

from analysis.readers.names import normalise
from analysis.study import variables
from analysis.study.people import People, is_reference


def of_the_study(people: People) -> People:
    """Without the columns that only a reference panel's members have."""
    panel = is_reference(people.frame.index)
    if not panel.any():
        return people
    known = people.frame[~panel].notna().any()
    return replace(people, columns={name: origin for name, origin in people.columns.items() if known[name]})


def phenotypes(traits: list[str]) -> list[str]:
    """Those that are not named like covariates: no accuracy is claimed for age unless it is asked for."""
    return [name for name in traits if not variables._NOT_TRAITS.fullmatch(normalise(name))]
