"""Local ancestry from phased genotypes, a labelled panel and a genetic map."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np
import pandas as pd

from analysis.arrays import Bools, Floats, Ints
from analysis.errors import InputError
from analysis.genome import X, chromosome_name
from analysis.local_ancestry.copying import log_evidence
from analysis.local_ancestry.decoding import Calls, as_phased, repaired, switch_rows, tract_rows
from analysis.local_ancestry.fitting import Model, calibrate, fit, weighted
from analysis.local_ancestry.markers import Markers, panel_members, shared_markers
from analysis.local_ancestry.switches import exchanged, switch_table
from analysis.local_ancestry.windows import Haplotypes, Panel, Windows, load_chromosome
from analysis.readers.genetic_maps import GeneticMap
from analysis.readers.genotypes import Genotypes
from analysis.readers.source import Account, Tally
from analysis.readers.tracts import Tracts
from analysis.runtime.progress import report_progress

FITTING_PEOPLE, FITTING_CM, HELD_OUT_HAPLOTYPES = 256, 400, 100
_LOW_ACCURACY = 0.9


@dataclass(frozen=True)
class Painting:
    """
    Attributes
    ----------
    tracts, repaired
        In the input's phase, and with `switches` undone. A tract's confidence is its mean posterior.
    weight, panel_accuracy
        The power on the evidence, and the share of calls right on mosaics of held-out panel haplotypes.
    account
        `rows` are the variants shared with the panel; `dropped` counts the query's others.
    """

    tracts: Tracts
    repaired: Tracts
    switches: pd.DataFrame
    model: Model
    weight: float
    panel_accuracy: float
    panel_sizes: dict[str, int]
    account: Account

    def facts(self) -> dict[str, object]:
        """The fitted model, ready for JSON."""
        return {
            "samples": len(self.tracts.samples),
            "variants": self.account.rows,
            "dropped": self.account.dropped,
            "panel": self.panel_sizes,
            "proportions": dict(zip(self.panel_sizes, self.model.proportions.tolist(), strict=True)),
            "generations": self.model.generations,
            "switches_per_cm": self.model.switches_per_cm,
            "evidence_weight": self.weight,
            "panel_accuracy": self.panel_accuracy,
        }


@dataclass(frozen=True)
class _Batch:
    """Some people on one chromosome. `identity` is each one's row in the reference, or -1."""

    windows: Windows
    panels: Sequence[Panel]
    haplotypes: Haplotypes
    identity: Ints

    def evidence(self, weight: float) -> Floats:
        return weighted(
            log_evidence(self.windows, self.haplotypes, self.identity.repeat(2), self.panels), weight
        )

    def called(self, model: Model, weight: float) -> tuple[Calls, Calls]:
        """As phased, and repaired. Someone with one copy of the chromosome has no phase to repair."""
        evidence, gaps = self.evidence(weight), self.windows.gaps
        unswitched = replace(model, switches_per_cm=0.0)
        pairs = model.posteriors(evidence, gaps)
        single = ~self.haplotypes.present.reshape(-1, 2).all(axis=1)
        if model.switches_per_cm and single.any():
            pairs[..., single] = unswitched.posteriors(np.ascontiguousarray(evidence[..., single]), gaps)
        calls = as_phased(pairs)
        if not model.switches_per_cm:
            return calls, calls
        mended, kept = repaired(pairs, gaps), single.repeat(2)
        mended.ancestry[:, kept], mended.confidence[:, kept] = (
            calls.ancestry[:, kept],
            calls.confidence[:, kept],
        )
        mended.crossed[:, single] = False
        return calls, mended

    def rephased(self, crossed: Bools) -> "_Batch":
        own, by_block = self.haplotypes, crossed[self.windows.of_block]
        return replace(
            self, haplotypes=Haplotypes(exchanged(own.alleles, by_block), exchanged(own.known, by_block))
        )


def paint(
    query: Genotypes,
    reference: Genotypes,
    labels: pd.Series,
    genetic_map: GeneticMap,
    *,
    samples: Sequence[str] | None = None,
    second_pass: bool = False,
    added_switches_per_cm: float = 0.0,
    threads: int = 1,
    seed: int = 0,
) -> Painting:
    """Call each haplotype's ancestry, and repair the phase between ancestries.

    Assumes one pulse of admixture with the same proportions for everyone, and a panel that resembles each
    source. An ancestry that the panel lacks is called as the most similar one that it has.

    Parameters
    ----------
    labels
        The ancestry of the reference people to use, indexed by sample ID.
    samples
        Whom to paint. By default everyone or, if the query is the reference, everyone without a label.
    second_pass
        Call again on the repaired haplotypes.
    added_switches_per_cm
        Simulate poorer phasing by first adding switches at random.

    References
    ----------
    Li and Stephens (2003), Genetics 165:2213. Phase switches in an ancestry model: Maples et al. (2013),
    American Journal of Human Genetics 93:278. Repair: Atkinson et al. (2021), Nature Genetics 53:195.
    """
    tally = Tally()
    members = panel_members(reference, labels, tally)
    chromosomes = shared_markers(query, reference, genetic_map, tally)
    names = pd.Index(query.samples["sample"])
    people = _people(names, samples, labels.dropna().index if query.files == reference.files else [], tally)
    in_panel = np.concatenate(list(members.values()))
    identity = np.append(in_panel, -1)[pd.Index(reference.samples["sample"])[in_panel].get_indexer(names)]
    size = max(4, min(64, 1024 // len(members) ** 2))

    @lru_cache(1)
    def load(index: int) -> tuple[Windows, Haplotypes, list[Panel]]:
        return load_chromosome(query, reference, list(members.values()), chromosomes[index], genetic_map)

    def batch(loaded: tuple[Windows, Haplotypes, list[Panel]], rows: Ints) -> _Batch:
        windows, haplotypes, panels = loaded
        own = _Batch(windows, panels, haplotypes.of_people(rows), identity[rows])
        if not added_switches_per_cm:
            return own
        draws = [np.random.default_rng([seed, windows.chrom, row]).random(len(windows.cm)) for row in rows]
        chance = -np.expm1(-2 * added_switches_per_cm * np.diff(windows.cm, prepend=windows.cm[0])) / 2
        paired = own.haplotypes.present.reshape(-1, 2).all(axis=1)
        return own.rephased(np.logical_xor.accumulate(np.array(draws) < chance, axis=1).T & paired)

    # Chosen by name, so that the order of the file's columns does not matter.
    rng = np.random.default_rng(seed)
    some = rng.permutation(people[names[people].argsort()])[: max(size, FITTING_PEOPLE * 2 // len(members))]
    trial = [batch(load(index), some) for index in _fitting_chromosomes(chromosomes, genetic_map)]
    gaps = np.concatenate([own.windows.gaps for own in trial])
    weight, accuracy = calibrate(*_held_out(trial), gaps, rng)
    models = [fit(np.concatenate([own.evidence(weight) for own in trial]), gaps)]
    if second_pass and models[0].switches_per_cm:
        again = (own.rephased(own.called(models[0], weight)[1].crossed) for own in trial)
        models.append(fit(np.concatenate([own.evidence(weight) for own in again]), gaps))

    parts = []
    with ThreadPoolExecutor(threads) as pool:
        for index, markers in enumerate(chromosomes):
            step = f"Painting chromosome {chromosome_name(markers.chrom)}"
            report_progress(step, index / len(chromosomes))
            work = partial(_painted, partial(batch, load(index)), people, models, weight)
            groups = np.array_split(np.arange(len(people)), -(-len(people) // size))
            for done, part in enumerate(pool.map(work, groups)):
                parts.append(part)
                report_progress(step, (index + done / len(groups)) / len(chromosomes))

    if accuracy < _LOW_ACCURACY:
        tally.note(
            f"Only {accuracy:.0%} of calls are right on mosaics of the panel's own haplotypes. Use a larger "
            "panel or more variants, or merge ancestries that are alike."
        )
    build = query.account.build or reference.account.build
    account = tally.account(sum(len(markers.pos) for markers in chromosomes), build)
    painted, (called, mended, switches) = tuple(names[people]), zip(*parts, strict=True)
    return Painting(
        _tracts(called, painted, tuple(members), account),
        _tracts(mended, painted, tuple(members), account),
        switch_table(switches, painted),
        models[0],
        weight,
        accuracy,
        {name: len(rows) for name, rows in members.items()},
        account,
    )


def _people(names: pd.Index, wanted: Sequence[str] | None, panel: pd.Index | list[str], tally: Tally) -> Ints:
    if names.has_duplicates:
        raise InputError(
            f"Two people are called {names[names.duplicated()][0]}. Give each an ID of their own."
        )
    people = np.flatnonzero(~names.isin(panel) if wanted is None else names.isin(wanted))
    if not len(people):
        raise InputError("Nobody is left to paint. Label only the people who serve as the panel.")
    if wanted is None and len(people) < len(names):
        tally.note(f"People who serve as the panel, and are not painted: {len(names) - len(people):,}.")
    return people


def _fitting_chromosomes(chromosomes: Sequence[Markers], genetic_map: GeneticMap) -> list[int]:
    """The autosomes with most markers, until they span `FITTING_CM`."""
    order = sorted(
        range(len(chromosomes)), key=lambda i: (chromosomes[i].chrom == X, -len(chromosomes[i].pos))
    )
    order = [index for index in order if chromosomes[index].chrom != X] or order
    spans = [np.ptp(genetic_map.cm_at(chromosomes[i].chrom, chromosomes[i].pos[[0, -1]])) for i in order]
    return order[: np.searchsorted(np.cumsum(spans), FITTING_CM) + 1]


def _held_out(trial: Sequence[_Batch]) -> tuple[Floats, Ints]:
    """The evidence for some of the panel's haplotypes, each without its own person, and their ancestries."""
    counts = np.min([[len(panel.person) for panel in own.panels] for own in trial], axis=0)
    counts = np.minimum(counts, min(HELD_OUT_HAPLOTYPES, 4 * HELD_OUT_HAPLOTYPES // len(counts)))
    evidence = []
    for index, own in enumerate(trial):
        report_progress("Testing the panel", index / len(trial))
        picks = [(p, np.arange(n) * len(p.person) // n) for p, n in zip(own.panels, counts, strict=True)]
        alleles = np.ascontiguousarray(np.hstack([panel.alleles[:, chosen] for panel, chosen in picks]))
        identity = np.concatenate([panel.person[chosen] for panel, chosen in picks])
        evidence.append(
            log_evidence(own.windows, Haplotypes(alleles, np.full_like(alleles, 255)), identity, own.panels)
        )
    return np.concatenate(evidence), np.repeat(np.arange(len(counts)), counts)


def _painted(
    batch_of: Callable[[Ints], _Batch], people: Ints, models: Sequence[Model], weight: float, group: Ints
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    batch = batch_of(people[group])
    calls, mended = batch.called(models[0], weight)
    for model in models[1:]:
        again = batch.rephased(mended.crossed).called(model, weight)[1]
        mended = replace(again, crossed=again.crossed ^ mended.crossed)
    present = batch.haplotypes.present
    rows = tract_rows(calls, batch.windows, group, present)
    return (
        rows,
        rows if mended is calls else tract_rows(mended, batch.windows, group, present),
        switch_rows(mended.crossed, batch.windows, group),
    )


def _tracts(
    rows: Sequence[pd.DataFrame], samples: tuple[str, ...], ancestries: tuple[str, ...], account: Account
) -> Tracts:
    frame = pd.concat(rows).sort_values("sample", kind="stable", ignore_index=True)
    for name, categories in (("sample", samples), ("ancestry", ancestries)):
        frame[name] = pd.Categorical.from_codes(frame[name], pd.Index(categories))
    return Tracts(Account(len(frame), build=account.build), samples, ancestries, frame)
