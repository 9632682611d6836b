"""Scores built from a study's genotypes, through the cache."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.alleles import Ambiguous, counting_alt, match_alleles
from analysis.arrays import Bools, Floats
from analysis.errors import FileError, InputError
from analysis.genome import check_one_build
from analysis.readers.genotypes import Genotypes
from analysis.readers.sumstats import SumStats, read_fields
from analysis.readers.weights import Weights
from analysis.runtime.cache import cached, digest
from analysis.scores.building.grid import Grid, Recipe, score_grid
from analysis.scores.building.matching import MIN_MATCH, Builds, MatchedScore, match_score
from analysis.scores.building.segments import SplitScore, split_score
from analysis.scores.building.sums import Sums, score_sums
from analysis.study.inputs import Input
from analysis.study.people import ids_in, join_people
from analysis.study.study import Study

_NOTABLE_MISSING = 0.001


@dataclass(frozen=True)
class Scorer:
    """One set of genotypes, and the rules for matching weights to it."""

    study: Study
    source: Input
    ambiguous: Ambiguous = "auto"
    min_match: float = MIN_MATCH

    @property
    def genotypes(self) -> Genotypes:
        return self.source.read(Genotypes)

    def keys(self) -> pd.Index:
        """Its people, keyed as in the study."""
        return ids_in(self.genotypes, join_people(self.study))

    def match(self, item: Input) -> MatchedScore:
        def compute() -> MatchedScore:
            return match_score(item.read(Weights), self.genotypes, self._builds(item), self.ambiguous)

        return cached(("matched score", self.key(item)), compute)

    def accepted(self, item: Input) -> MatchedScore:
        match = self.match(item)
        if reason := match.refusal(self.min_match):
            raise InputError(f"{item.label} is refused: {reason}")
        return match

    def sums(self, items: Sequence[Input]) -> Sums:
        weights = [self.accepted(item).weights for item in items]
        return cached(
            ("score sums", [self.key(item) for item in items]), lambda: score_sums(self.genotypes, weights)
        )

    def split(self, tracts: Input, item: Input, specific: Mapping[str, Input]) -> SplitScore:
        """`specific` gives weights by ancestry."""
        check_one_build(genotypes=self.source.build(), tracts=tracts.entry.build or tracts.account().build)
        own = {name: self.accepted(other).weights for name, other in specific.items()}
        weights = self.accepted(item).weights
        key = tracts.key(), self.key(item), [(name, self.key(other)) for name, other in specific.items()]
        return cached(
            ("split score", key), lambda: split_score(self.genotypes, tracts.tracks(), weights, own)
        )

    def grid(
        self,
        item: Input,
        recipe: Recipe,
        *,
        ld_people: Bools | None = None,
        panel: Input | None = None,
        array: Input | None = None,
    ) -> Grid:
        """Genotyped variants are those of the genotypes in `array`, or else those with an INFO of 1."""

        def compute() -> Grid:
            table, notes = _effects(item)
            if array:
                typed = counting_alt(array.read(Genotypes).variants)
                table["genotyped"] = match_alleles(table, typed, "keep").matched
            ld = panel.read(Genotypes) if panel else None
            grid = score_grid(
                table, self.genotypes, recipe, self._builds(item), ld, ld_people, self.ambiguous
            )
            return replace(grid, notes=(*notes, *grid.notes))

        others = [other and other.key() for other in (panel, array)]
        people = None if ld_people is None else digest(ld_people.tobytes())
        return cached(("score grid", self.key(item), recipe, others, people), compute)

    def _builds(self, item: Input) -> Builds:
        return self.study.build_of(item), self.study.build_of(self.source)

    def key(self, item: Input) -> tuple[object, ...]:
        return self.source.key(), item.key(), self._builds(item), self.ambiguous


def scores_table(genotypes: Genotypes, names: Iterable[str], values: Floats) -> pd.DataFrame:
    """With PLINK 2's column names, so that any tool that reads its scores reads these."""
    ids = genotypes.samples.filter(["family", "sample"]).rename(columns={"family": "FID", "sample": "IID"})
    return pd.concat([ids, pd.DataFrame(values, ids.index, [f"{name}_SUM" for name in names])], axis=1)


def source_of(item: Input) -> str:
    """Where weights come from: the file's own ID and citation, or else its name."""
    metadata = item.read(Weights).metadata
    return "; ".join(metadata[key] for key in ("id", "citation") if key in metadata) or item.files[0]


def missing_note(sums: Sums) -> list[str]:
    text = f"{sums.missing:.1%} of the genotypes used are missing, and take their variant's mean."
    return [text] * (sums.missing >= _NOTABLE_MISSING)


def _effects(item: Input) -> tuple[pd.DataFrame, list[str]]:
    fields = read_fields(item.sources, ["variant", "effect_allele", "other_allele", "beta", "info"])
    if lacking := [name for name in ("effect_allele", "beta") if name not in fields]:
        what = " or ".join({"beta": "effect size"}.get(name, "effect allele") for name in lacking)
        raise FileError(
            item.sources[0].path, f"it has no {what}, so no score can be built. Name that column."
        )
    variants = item.read(SumStats).variants
    table = fields.rename(columns={"variant": "id", "beta": "weight"}).assign(
        chrom=variants.chrom, pos=variants.pos, neglog10p=variants.neglog10p
    )
    if "info" in table:
        table["genotyped"] = table.pop("info") >= 1
    usable = np.isfinite(table["weight"])
    notes = [f"{(~usable).sum():,} variants of the GWAS have no effect size."] * (not usable.all())
    return table[usable].reset_index(drop=True), notes
