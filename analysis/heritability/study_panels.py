"""A study's genotypes as a reference: its panel, and any model's tagging, through the cache."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from analysis.alleles import counting_alt
from analysis.arrays import Bools, Floats, Ints, slices
from analysis.errors import InputError
from analysis.gwas.cohort import Cohort
from analysis.heritability.alpha import NODES, Family, node_rows, shares_at
from analysis.heritability.annotating import BASE, Annotated, annotate
from analysis.heritability.bands import stacked
from analysis.heritability.panel import Panel, ld_scores, open_panel, thin_variants
from analysis.heritability.references import Reference
from analysis.heritability.setup import Model, reference_key
from analysis.heritability.tagging import Tagging, categories_of
from analysis.readers.annotations import Annotations
from analysis.readers.genetic_maps import GeneticMap
from analysis.readers.genotypes import Genotypes
from analysis.readers.source import Kind
from analysis.readers.variant_keys import keyed
from analysis.runtime.cache import cached
from analysis.study.study import Study

_ROWS = 100_000


@dataclass(frozen=True)
class Measured:
    """What one pass over the genotypes says of the tested variants."""

    family: Family
    overcount: Floats


@dataclass(frozen=True)
class StudyPanel:
    """`tested` is always some of the panel's variants, by their places in it, in rising order."""

    study: Study
    reference: Reference

    @cached_property
    def key(self) -> tuple[object, ...]:
        return reference_key(self.study, self.reference)

    @cached_property
    def genotypes(self) -> Genotypes:
        return self.reference.item.read(Genotypes)

    @cached_property
    def panel(self) -> Panel:
        return cached(("panel", self.key), self._open)

    @property
    def variants(self) -> pd.DataFrame:
        """`keyed`, with their places and alleles."""

        def compute() -> pd.DataFrame:
            table = keyed(counting_alt(self.genotypes.variants).drop(columns="cm", errors="ignore"))
            return table.take(self.panel.rows).reset_index(drop=True)

        return cached(("panel variants", self.key), compute)

    def described(self, variants: Ints | slice) -> pd.DataFrame:
        """Some of the panel's variants, as `match_alleles` takes them."""
        own = self.panel.at(variants)
        # Taking from a column of text copies all of it first.
        near = self.genotypes.variants.iloc[own.rows.min() : own.rows.max() + 1]
        table = counting_alt(near.iloc[own.rows - own.rows.min()])
        return table.reset_index(drop=True).assign(frequency=own.frequency)

    def _open(self) -> Panel:
        reference, cohort = self.reference, Cohort(self.study, self.reference.item, "")
        people = np.ones(len(self.genotypes.samples), bool)
        if reference.group:
            labels = cohort.groups(reference.group[0])
            people = np.isin(np.arange(len(people)), labels.index[labels == reference.group[1]])
            if not people.any():
                known = ", ".join(sorted(labels.dropna().unique())[:30])
                raise InputError(f"No genotyped person is in {reference.group[1]}. The groups are: {known}.")
        children = people & np.isin(cohort.parents, np.flatnonzero(people)).any(axis=1)
        panel = open_panel(
            self.genotypes,
            people & ~children,
            window=reference.window,
            genetic_map=self._map(),
            pcs=reference.pcs,
        )
        notes = [f"{children.sum():,} people with a parent in the panel are left out."] * bool(children.any())
        return replace(panel, notes=(*notes, *panel.notes))

    def _map(self) -> GeneticMap | None:
        """The first on the genotypes' build that has all of their autosomes."""
        build, chrom = self.study.build_of(self.reference.item), self.genotypes.variants["chrom"]
        wanted = set(chrom[chrom.between(1, 22)].unique())
        for item in self.study.of_kind(Kind.MAP):
            found, own_build = item.read(GeneticMap), self.study.build_of(item)
            if wanted <= found.points.keys() and not (build and own_build and build != own_build):
                return found
        return None

    def _thinned(self) -> Bools:
        return cached(("thinned", self.key), lambda: thin_variants(self.genotypes, self.panel))

    def shares(self, model: Model, alpha: float) -> Floats:
        return shares_at(self.panel.heterozygosity, alpha, self._thinned() * 1.0 if model.thin else 1.0)

    def annotated(self, model: Model) -> Annotated:
        def compute() -> Annotated:
            own = self.study.build_of(self.reference.item)
            for item in model.annotations:
                is_placed = "id" not in item.read(Annotations).places
                if is_placed and own and (build := self.study.build_of(item)) and build != own:
                    raise InputError(f"{item.label} is on {build}, but the panel is on {own}. Lift one over.")
            sets = [item.read(Annotations) for item in model.annotations]
            return annotate(self.genotypes.variants, self.panel.rows, sets, model.flank)

        return cached(
            ("annotated", self.key, [item.key() for item in model.annotations], model.flank), compute
        )

    def measured(self, tested: Ints, *, thin: bool = False) -> Measured:
        """Every alpha without annotations."""
        return self.measured_together(tested, [thin])[0]

    def measured_together(self, tested: Ints, thins: Sequence[bool]) -> list[Measured]:
        """With and without thinning, from one pass."""
        found: list[Measured] = []

        def compute(place: int) -> Measured:
            if not found:
                found.extend(self._measure(tested, [self._thinned() if thin else None for thin in thins]))
            return found[place]

        key = "family", self.key, _digest(tested)
        return [cached((*key, thin), partial(compute, place)) for place, thin in enumerate(thins)]

    def family_inside(self, tested: Ints, inside: Bools) -> Family:
        def compute() -> Family:
            return replace(self._measure(tested, [inside])[0].family, variants=int(inside.sum()))

        return cached(("family inside", self.key, _digest(tested), _digest(inside)), compute)

    def _measure(self, tested: Ints, subsets: Sequence[Bools | None]) -> list[Measured]:
        """For each subset, the other variants have no heritability. None is all of them."""
        wanted, nodes = self._mask(tested), node_rows(self.panel.heterozygosity)

        def weights(span: slice) -> Floats:
            own = nodes(span)
            return np.hstack(
                [*(own if kept is None else own * kept[span, None] for kept in subsets), wanted[span, None]]
            )

        scores = np.empty((len(subsets), len(tested), NODES), np.float32)
        overcount, end = np.empty(len(tested)), 0
        for block in ld_scores(self.genotypes, self.panel, weights, wanted, self.key):
            own = slice(end, end := end + len(block))
            scores[:, own], overcount[own] = np.hsplit(block[:, :-1], len(subsets)), block[:, -1]
        sums = [weights(span)[:, :-1].sum(axis=0, dtype=float) for span in slices(len(wanted), _ROWS)]
        totals = np.sum(sums, axis=0).reshape(-1, NODES)
        return [Measured(Family(*own, len(wanted)), overcount) for own in zip(scores, totals, strict=True)]

    def tagging(self, tested: Ints, model: Model, alpha: float) -> Tagging:
        measured, shares = self.measured(tested, thin=model.thin), self.shares(model, alpha)
        counted = self.panel.common if model.common_only else slice(None)
        if not model.annotations:
            scores = measured.family.at(alpha)[:, None]
            return Tagging((BASE,), scores, measured.overcount, shares[counted].sum(keepdims=True))
        given = self.annotated(model)

        def compute() -> Floats:
            scores = ld_scores(
                self.genotypes,
                self.panel,
                lambda span: given.values[span] * shares[span, None],
                self._mask(tested),
                self.key,
            )
            return stacked(scores, (len(tested), len(given.names)), np.float32)

        own = replace(model, method="ldsc", alpha=alpha, inflation="none", all_variants=False).key()
        scores = cached(("annotated scores", self.key, _digest(tested), own), compute)
        categories = categories_of(given.names, given.values[counted], shares[counted])
        return Tagging(given.names, scores, measured.overcount, categories.totals, categories, given.notes)

    def expected(self, model: Model, alpha: float, taus: dict[str, float]) -> Floats:
        """Each panel variant's expected heritability, given the terms' coefficients."""
        if not model.annotations:
            return taus[BASE] * self.shares(model, alpha)
        given = self.annotated(model)
        levels = given.values @ np.array([taus.get(name, 0) for name in given.names], np.float32)
        return np.asarray(levels * self.shares(model, alpha))

    def _mask(self, tested: Ints) -> Bools:
        mask = np.zeros(len(self.panel.rows), bool)
        mask[tested] = True
        return mask


def _digest(values: Ints | Bools) -> str:
    return hashlib.sha256(np.ascontiguousarray(values).data).hexdigest()
