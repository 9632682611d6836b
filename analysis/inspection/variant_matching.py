"""How well the variants and builds of a study's files match."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from analysis.arrays import Bools, Ints
from analysis.hashing import text_hashes
from analysis.inspection.contents import inspect_input
from analysis.inspection.matching import Matching, matching_row
from analysis.readers.genotypes import Genotypes
from analysis.readers.source import Kind
from analysis.readers.sumstats import SumStats
from analysis.readers.sumstats.field_blocks import field_blocks
from analysis.regions import genome_keys
from analysis.runtime.blocks import all_blocks
from analysis.runtime.cache import cached
from analysis.study.inputs import Input
from analysis.study.study import Study

_ENOUGH_SHARED, _MOSTLY = 10, 0.5
_FILES_AT_ONCE = 2


@dataclass(frozen=True)
class _VariantKeys:
    """Sorted keys. The hashes in `names` are distinct, and `named_places` has the place of each, or 0."""

    total: int
    places: Ints
    names: Ints
    named_places: Ints
    repeated: int


def match_variants(study: Study) -> Matching | None:
    """Against the largest file: by chromosome and position, or by name where a file has no positions."""
    found = [(item, inspect_input(study, item)) for item in study.of_kind(Kind.GENOTYPES, Kind.SUMSTATS)]
    usable = [(item, seen.account.rows) for item, seen in found if seen.account and seen.account.rows]
    if not usable:
        return None
    items, basis = [item for item, _ in usable], max(usable, key=lambda pair: pair[1])[0]

    def compared(item: Input) -> tuple[dict[str, object], float]:
        return cached(("variant match", item.label, item.key(), basis.key()), partial(_compare, item, basis))

    results = all_blocks("Matching variants", compared, items, threads=_FILES_AT_ONCE, here=True)
    notes = [
        f"{item.label} and {basis.label} put {moved:.0%} of their shared variants at different "
        "positions: they are on different builds. Lift one over."
        for item, (_, moved) in zip(items, results, strict=True)
        if moved
    ]
    return Matching(pd.DataFrame([row for row, _ in results]), basis.label, (*notes, *mixed_builds(study)))


def mixed_builds(study: Study) -> list[str]:
    builds: dict[str, list[str]] = {}
    for item in study.inputs:
        if build := inspect_input(study, item).build:
            builds.setdefault(build, []).append(item.label)
    if len(builds) < 2:
        return []
    sides = (
        f"{', '.join(labels[:3])}{'…' * (len(labels) > 3)} on {build}" for build, labels in builds.items()
    )
    return [f"The study mixes genome builds: {'; '.join(sides)}. Their positions cannot be compared."]


def _compare(item: Input, basis: Input) -> tuple[dict[str, object], float]:
    """A row of the table, and the share of shared names at another place if that is most of them."""
    other = cached(("variant keys", basis.key()), partial(_keys, basis))
    own = other if item is basis else _keys(item)
    at = other.names.searchsorted(own.names)
    is_shared = other.names.searchsorted(own.names, "right") > at
    here, there = own.named_places[is_shared], other.named_places[at[is_shared]]
    both_placed = (here > 0) & (there > 0)
    moved = float(np.mean(here != there, where=both_placed)) if both_placed.sum() >= _ENOUGH_SHARED else 0.0
    if len(own.places) and len(other.places) and moved <= _MOSTLY:
        theirs = other.places.searchsorted(own.places, "right") - other.places.searchsorted(own.places)
        matched = int(np.count_nonzero(theirs))
        missing = len(other.places) - int(theirs[_firsts(own.places)].sum())
    else:
        matched, missing = len(here), other.total - len(here)
    return matching_row(item, own.total, matched, missing, own.repeated), moved if moved > _MOSTLY else 0.0


def _keys(item: Input) -> _VariantKeys:
    chrom, pos, blocks = _variants(item)
    place = np.where(chrom > 0, genome_keys(chrom, pos), 0)
    name, variant = np.zeros_like(place), np.zeros_like(place)
    for block in blocks:
        rows = slice(block.index[0], block.index[-1] + 1)
        if "variant" in block:
            name[rows] = text_hashes(block["variant"])
        identity = np.where(place[rows] > 0, place[rows], name[rows])
        # A sum, so that swapped alleles are the same variant.
        alleles = sum(text_hashes(block[column]) for column in block.columns.drop("variant", errors="ignore"))
        variant[rows] = np.where(identity != 0, identity + alleles, 0)
    variant.sort()
    repeated = int(np.count_nonzero(variant[~_firsts(variant)]))
    order = name.argsort()
    name = name[order]
    starts = np.flatnonzero(_firsts(name))
    names, named_places = name[starts], place[np.minimum.reduceat(order, starts)]
    del name, variant, order, starts
    return _VariantKeys(
        len(place), np.sort(place[place > 0]), names[names != 0], named_places[names != 0], repeated
    )


def _variants(item: Input) -> tuple[Ints, Ints, Iterable[pd.DataFrame]]:
    """Chromosomes, positions, and blocks of names and alleles that are indexed by row."""
    if item.kind is Kind.GENOTYPES:
        table = item.read(Genotypes).variants.rename(columns={"id": "variant"}).reset_index(drop=True)
        return table["chrom"].to_numpy(), table["pos"].to_numpy(), [table[["variant", "ref", "alt"]]]
    variants = item.read(SumStats).variants
    return (
        variants.chrom,
        variants.pos,
        field_blocks(item.sources, ["variant", "effect_allele", "other_allele"]),
    )


def _firsts(ascending: Ints) -> Bools:
    return np.append(True, ascending[1:] != ascending[:-1])
