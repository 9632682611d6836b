"""Some people on one chromosome: the unit in which painting is done."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from analysis.arrays import Bools, Floats, Ints
from analysis.local_ancestry.copying import log_evidence
from analysis.local_ancestry.decoding import Calls, as_phased, repaired
from analysis.local_ancestry.fitting import Model, weighted
from analysis.local_ancestry.slabs import Slabs
from analysis.local_ancestry.switches import exchanged
from analysis.local_ancestry.windows import Haplotypes, Panel, Windows


@dataclass(frozen=True)
class Batch:
    """`identity` is each person's row among the reference's people, or -1."""

    windows: Windows
    panels: Sequence[Panel]
    haplotypes: Haplotypes
    identity: Ints

    @property
    def paired(self) -> Bools:
        """Who has two copies of the chromosome, and so a phase."""
        return np.asarray(self.haplotypes.present.reshape(-1, 2).all(axis=1))

    def evidence(self, weight: float) -> Floats:
        return weighted(
            log_evidence(self.windows, self.haplotypes, self.identity.repeat(2), self.panels), weight
        )

    def held_out(self, counts: Ints) -> Floats:
        """The log evidence for this many of each panel's haplotypes, each without its own person."""
        picks = [(p, np.arange(n) * len(p.person) // n) for p, n in zip(self.panels, counts, strict=True)]
        alleles = np.ascontiguousarray(np.hstack([panel.alleles[:, chosen] for panel, chosen in picks]))
        identity = np.concatenate([panel.person[chosen] for panel, chosen in picks])
        return log_evidence(
            self.windows, Haplotypes(alleles, np.full_like(alleles, 255)), identity, self.panels
        )

    def called(self, model: Model, weight: float, elsewhere: Floats) -> tuple[Calls, Calls]:
        """As phased, and repaired."""
        evidence, gaps = self.evidence(weight), self.windows.gaps
        pairs = model.posteriors(evidence, gaps, elsewhere)
        if not model.switches_per_cm:
            return (calls := as_phased(pairs)), calls
        if (single := ~self.paired).any():
            alone = np.ascontiguousarray(evidence[..., single])
            pairs[..., single] = replace(model, switches_per_cm=0.0).posteriors(
                alone, gaps, elsewhere[:, single]
            )
        calls, mended, kept = as_phased(pairs), repaired(pairs, gaps), single.repeat(2)
        mended.ancestry[:, kept] = calls.ancestry[:, kept]
        mended.confidence[:, kept] = calls.confidence[:, kept]
        mended.crossed[:, single] = False
        return calls, mended

    def rephased(self, crossed: Bools) -> "Batch":
        """With each person's haplotypes trading places in the windows where `crossed`."""
        own, by_block = self.haplotypes, crossed[self.windows.of_block]
        return replace(
            self, haplotypes=Haplotypes(exchanged(own.alleles, by_block), exchanged(own.known, by_block))
        )


@dataclass(frozen=True)
class Chromosome:
    """Everyone to paint. `crossed` is where simulated switches reverse their phase: (windows, people)."""

    windows: Windows
    panels: Sequence[Panel]
    haplotypes: Slabs
    identity: Ints
    crossed: Bools | None

    def of_people(self, people: Ints) -> Batch:
        batch = Batch(self.windows, self.panels, self.haplotypes.of_people(people), self.identity[people])
        return batch if self.crossed is None else batch.rephased(self.crossed[:, people] & batch.paired)


def crossed_at_random(cm: Floats, people: int, switches_per_cm: float, rng: np.random.Generator) -> Bools:
    chance = -np.expm1(-2 * switches_per_cm * np.diff(cm, prepend=cm[0])) / 2
    return np.logical_xor.accumulate(rng.random((len(cm), people), np.float32) < chance[:, None])


class Chromosomes:
    """Chromosomes by number, each read once for all the threads of a process.

    Two are held, as some threads finish one while others start the next. A copy for a worker holds none.
    """

    def __init__(self, read: Callable[[int], Chromosome]) -> None:
        self._read, self._held, self._lock = read, lru_cache(2)(read), threading.Lock()

    def __call__(self, index: int) -> Chromosome:
        with self._lock:
            return self._held(index)

    def __reduce__(self) -> tuple[type["Chromosomes"], tuple[Callable[[int], Chromosome]]]:
        return Chromosomes, (self._read,)
