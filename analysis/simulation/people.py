"""The people of a study, their families and the ancestry of their chromosomes.

Person `i` has haplotypes `2i`, from the father, and `2i + 1`, from the mother.
"""

from dataclasses import dataclass

import numpy as np

from analysis.arrays import Bools, Floats, Ints
from analysis.simulation.admixture import Mosaic, draw_gamete, draw_mosaic, inherit
from analysis.simulation.design import ANCESTRIES, Group
from analysis.simulation.genetic_map import GeneticMap

NO_PARENT = -1
_BATCHES = 3


@dataclass(frozen=True)
class People:
    """`parents` holds the rows of father and mother; `expected_ancestry` is people by ancestries."""

    ids: list[str]
    groups: list[Group]
    male: Bools
    age: Ints
    batch: Ints
    parents: Ints
    expected_ancestry: Floats

    @property
    def founders(self) -> Bools:
        return np.less(self.parents[:, 0], 0)


@dataclass(frozen=True)
class Descent:
    """One chromosome: every haplotype's ancestry tracts and, for children's, the gamete that made it."""

    tracts: list[Mosaic]
    gametes: dict[int, Mosaic]


def draw_people(groups: tuple[Group, ...], rng: np.random.Generator) -> People:
    """Group by group: unrelated people, then each trio as father, mother and child."""
    membership = [group for group in groups for _ in range(group.size)]
    count = len(membership)
    male, age = rng.random(count) < 0.5, rng.integers(20, 76, count)
    parents = np.full((count, 2), NO_PARENT)
    ancestry = np.array([rng.dirichlet(np.multiply(g.proportions, g.concentration)) for g in membership])
    for group, end in zip(groups, np.cumsum([group.size for group in groups]), strict=True):
        for child in range(end - 3 * group.trios + 2, end, 3):
            couple = parents[child] = [child - 2, child - 1]
            male[couple] = True, False
            age[child] = rng.integers(20, 40)
            age[couple] = age[child] + rng.integers(20, 37, 2)
            ancestry[child] = ancestry[couple].mean(axis=0)
    ids = [f"SIM{number:04d}" for number in range(1, count + 1)]
    return People(ids, membership, male, age, rng.integers(1, _BATCHES + 1, count), parents, ancestry)


def draw_descent(people: People, genetic_map: GeneticMap, rng: np.random.Generator) -> Descent:
    tracts: list[Mosaic] = []
    gametes: dict[int, Mosaic] = {}
    for haplotype, parent in enumerate(people.parents.ravel()):
        group, ancestry = people.groups[haplotype // 2], people.expected_ancestry[haplotype // 2]
        if parent != NO_PARENT:
            gametes[haplotype] = draw_gamete(genetic_map, rng)
            tracts.append(inherit(gametes[haplotype], tracts[2 * parent], tracts[2 * parent + 1]))
        elif group.admixed:
            tracts.append(draw_mosaic(genetic_map, ancestry, group.generations, rng))
        else:
            tracts.append(Mosaic(genetic_map.positions[-1:], ancestry.argmax(keepdims=True)))
    return Descent(tracts, gametes)


def global_ancestry(descents: list[Descent]) -> Floats:
    """Each person's share of base pairs from each ancestry."""
    lengths = sum(
        np.array([np.bincount(m.sources, np.diff(m.ends, prepend=0), len(ANCESTRIES)) for m in d.tracts])
        for d in descents
    )
    per_person = np.reshape(lengths, (-1, 2, len(ANCESTRIES))).sum(axis=1)
    return np.asarray(per_person / per_person.sum(axis=1, keepdims=True))
