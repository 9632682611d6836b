"""What a heritability model expects of each tested variant, in the form that every fit takes.

A model gives panel variant k the expected heritability Σ τ_c q_kc, over its terms c. A test of variant j
in N people then has E[χ²] = 1 + N Σ τ_c Σ_k r²_jk q_kc.
"""

from dataclasses import dataclass, replace

import numpy as np

from analysis.arrays import Bools, Floats, slices

_COLLINEAR = 1e-7
_ROWS_AT_A_TIME = 20_000


@dataclass(frozen=True)
class Categories:
    """Annotations, among `variants` panel variants.

    Attributes
    ----------
    overlap
        Entry (a, c) is the sum over variants of annotation a times term c's q.
    totals
        Each term's sum of q over these variants.
    means, deviations
        Of each annotation over the variants.
    """

    names: tuple[str, ...]
    overlap: Floats
    totals: Floats
    means: Floats
    deviations: Floats
    binary: Bools
    variants: float


@dataclass(frozen=True)
class Tagging:
    """
    Attributes
    ----------
    scores
        Shaped (tested variants, terms), in genome order: Σ_k r²_jk q_kc. The base term's q averages 1.
    overcount
        Each tested variant's sum of r² with the tested variants: how often its evidence is repeated.
    totals
        Σ_k q_kc, over the variants whose heritability is reported.
    """

    terms: tuple[str, ...]
    scores: Floats
    overcount: Floats
    totals: Floats
    categories: Categories | None = None
    notes: tuple[str, ...] = ()

    def at(self, rows: Bools) -> "Tagging":
        return self if rows.all() else replace(self, scores=self.scores[rows], overcount=self.overcount[rows])

    def identifiable(self) -> "Tagging":
        """Without the terms that are empty, or that earlier terms add up to."""
        if len(self.terms) == 1:
            return self
        parts = (self.scores[span].astype(float) for span in slices(len(self.scores), _ROWS_AT_A_TIME))
        gram = np.sum([part.T @ part for part in parts], axis=0)
        lengths, kept = np.diag(gram).copy(), np.zeros(len(gram), bool)
        for term in range(len(gram)):
            if gram[term, term] > _COLLINEAR * lengths[term]:
                kept[term] = True
                gram -= np.outer(gram[term], gram[term]) / gram[term, term]
        if kept.all():
            return self
        names = np.array(self.terms)
        note = f"No coefficient for {', '.join(names[~kept])}: empty, or a combination of other annotations."
        categories = self.categories and replace(
            self.categories, overlap=self.categories.overlap[:, kept], totals=self.categories.totals[kept]
        )
        scores, totals = self.scores[:, kept], self.totals[kept]
        return Tagging(
            tuple(names[kept].tolist()), scores, self.overcount, totals, categories, (*self.notes, note)
        )


@dataclass(frozen=True)
class Statistics:
    """Each tested variant's z-score and sample size, in the rows of a `Tagging`."""

    z: Floats
    n: Floats

    def at(self, rows: Bools) -> "Statistics":
        return self if rows.all() else Statistics(self.z[rows], self.n[rows])


def categories_of(names: tuple[str, ...], values: Floats, shares: Floats) -> Categories:
    """For a model whose terms are each column of `values` (variants, annotations) times `shares`."""
    overlap, (totals, sums, squares) = np.zeros((len(names), len(names))), np.zeros((3, len(names)))
    binary = np.ones(len(names), bool)
    for span in slices(len(values), _ROWS_AT_A_TIME):
        part = values[span].astype(float)
        overlap += part.T @ (part * shares[span, None])
        totals += shares[span] @ part
        sums, squares = sums + part.sum(axis=0), squares + (part**2).sum(axis=0)
        binary &= ((part == 0) | (part == 1)).all(axis=0)
    means = sums / len(values)
    deviations = np.sqrt(np.maximum(squares / len(values) - means**2, 0))
    return Categories(names, overlap, totals, means, deviations, binary, len(values))
