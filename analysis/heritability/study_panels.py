"""A study's genotypes as a reference: its panel, and any model's tagging, through the cache."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.alleles import counting_alt
from analysis.arrays import Bools, Floats, Ints
from analysis.errors import InputError
from analysis.gwas.cohort import Cohort
from analysis.heritability.alpha import NODES, Family, node_shares, shares_at
from analysis.heritability.annotating import BASE, Annotated, annotate
from analysis.heritability.panel import Panel, ld_scores, open_panel, thin_variants
from analysis.heritability.references import Reference
from analysis.heritability.setup import Model, reference_key
from analysis.heritability.tagging import Tagging, categories_of
from analysis.readers.annotations import Annotations
from analysis.readers.genetic_maps import GeneticMap
from analysis.readers.genotypes import Genotypes
from analysis.readers.source import Kind
from analysis.runtime.cache import cached
from analysis.study.study import Study


@dataclass(frozen=True)
class Families:
    plain: Family
    thin: Family
    overcount: Floats

    def of(self, model: Model) -> Family:
        return self.thin if model.thin else self.plain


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

    @cached_property
    def variants(self) -> pd.DataFrame:
        """As `match_alleles` takes them."""
        table = counting_alt(self.genotypes.variants.iloc[self.panel.rows]).reset_index(drop=True)
        return table.assign(frequency=self.panel.frequency)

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

    def families(self, tested: Ints) -> Families:
        """Every model without annotations, from one pass."""

        def compute() -> Families:
            wanted, kept, nodes = self._mask(tested), self._thinned(), node_shares(self.panel.heterozygosity)

            def weights(span: slice) -> Floats:
                return np.hstack([nodes[span], nodes[span] * kept[span, None], wanted[span, None]])

            scores = ld_scores(self.genotypes, self.panel, weights, wanted)
            return Families(
                Family(scores[:, :NODES].astype(np.float32), nodes.sum(axis=0, dtype=float), len(nodes)),
                Family(
                    scores[:, NODES:-1].astype(np.float32), nodes[kept].sum(axis=0, dtype=float), len(nodes)
                ),
                scores[:, -1].copy(),
            )

        return cached(("families", self.key, _digest(tested)), compute)

    def family_inside(self, tested: Ints, inside: Bools) -> Family:
        def compute() -> Family:
            nodes = node_shares(self.panel.heterozygosity) * inside[:, None]
            scores = ld_scores(self.genotypes, self.panel, lambda span: nodes[span], self._mask(tested))
            return Family(scores.astype(np.float32), nodes.sum(axis=0, dtype=float), int(inside.sum()))

        return cached(("family inside", self.key, _digest(tested), _digest(inside)), compute)

    def tagging(self, tested: Ints, model: Model, alpha: float) -> Tagging:
        families, shares = self.families(tested), self.shares(model, alpha)
        counted = self.panel.common if model.common_only else slice(None)
        if not model.annotations:
            scores = families.of(model).at(alpha)[:, None]
            return Tagging((BASE,), scores, families.overcount, shares[counted].sum(keepdims=True))
        given = self.annotated(model)

        def compute() -> Floats:
            scores = ld_scores(
                self.genotypes,
                self.panel,
                lambda span: given.values[span] * shares[span, None],
                self._mask(tested),
            )
            return scores.astype(np.float32)

        own = replace(model, method="ldsc", alpha=alpha, inflation="none", all_variants=False).key()
        scores = cached(("annotated scores", self.key, _digest(tested), own), compute)
        categories = categories_of(given.names, given.values[counted], shares[counted])
        return Tagging(given.names, scores, families.overcount, categories.totals, categories, given.notes)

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
    return hashlib.sha256(values.tobytes()).hexdigest()
