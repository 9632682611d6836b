"""Files with a row per person: the sample table, phenotypes and principal components."""

from pathlib import Path

import numpy as np
import pandas as pd

from analysis.simulation.design import Design
from analysis.simulation.people import NO_PARENT, People
from analysis.simulation.principal_components import Components
from analysis.simulation.traits import Phenotype
from analysis.simulation.writers.files import write_table, write_text


def write_samples(path: Path, people: People) -> None:
    fathers, mothers = np.where(people.parents == NO_PARENT, "NA", np.array(people.ids)[people.parents]).T
    columns = {
        "sample": people.ids,
        "group": [group.name for group in people.groups],
        "sex": np.where(people.male, "male", "female"),
        "batch": [f"batch{number}" for number in people.batch],
        "father": fathers,
        "mother": mothers,
    }
    write_table(path, pd.DataFrame(columns))


def write_phenotypes(
    path: Path, people: People, phenotypes: dict[str, Phenotype], design: Design, rng: np.random.Generator
) -> None:
    """PLINK's codes for a binary trait: 1 is a control, 2 a case and -9 unknown."""
    table = pd.DataFrame({"FID": people.ids, "IID": people.ids})
    for trait in design.traits:
        value = phenotypes[trait.name].value
        if trait.prevalence is None:
            table[trait.name] = value.round(4)
        else:
            table[trait.name] = np.where(rng.random(len(value)) < design.missing_status, -9, value + 1)
    write_table(path, table.assign(age=people.age))


def write_components(stem: Path, people: People, components: Components) -> None:
    """As `plink2 --pca` writes them."""
    columns = {f"PC{number}": vector for number, vector in enumerate(components.vectors.T, 1)}
    write_table(
        stem.with_suffix(".eigenvec"), pd.DataFrame({"#FID": people.ids, "IID": people.ids, **columns})
    )
    write_text(stem.with_suffix(".eigenval"), (f"{value:.6g}\n" for value in components.values))
