"""Local ancestry from phased genotypes, a labelled panel and a genetic map."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Generic

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Ints
from analysis.errors import InputError
from analysis.genome import Build, X
from analysis.local_ancestry.batches import Batch, Chromosome, Chromosomes, crossed_at_random
from analysis.local_ancestry.decoding import switch_rows, tract_rows
from analysis.local_ancestry.fitting import Model, calibrate, fit
from analysis.local_ancestry.markers import Markers, panel_members, shared_markers
from analysis.local_ancestry.slabs import Slabs
from analysis.local_ancestry.windows import load_chromosome
from analysis.readers.genetic_maps import GeneticMap
from analysis.readers.genotypes import Genotypes
from analysis.readers.source import Account, Tally
from analysis.readers.tracts import TractBlocks, Tracts
from analysis.readers.tracts.by_person import ByPerson, Columns
from analysis.readers.tracts.model import Held, Table, block_frame, joined
from analysis.readers.tracts.shelf import Frames, Shelf
from analysis.runtime.blocks import all_blocks, each_block
from analysis.runtime.progress import report_progress

FITTING_PEOPLE, FITTING_CM, HELD_OUT_HAPLOTYPES = 512, 600, 100
"""The model is fitted to `FITTING_PEOPLE` / K people, on chromosomes that together span `FITTING_CM`."""
_LOW_ACCURACY = 0.9


@dataclass(frozen=True)
class Painting(Generic[Held, Table]):
    """
    Attributes
    ----------
    tracts, repaired
        In the input's phase, and with `switches` undone. A tract's confidence is its mean posterior.
    undone
        The number of `switches`.
    proportions
        Shares of all the called length. The model's are a prior, fitted to a sample of it.
    weight, panel_accuracy
        The power on the evidence, and the share of calls right on mosaics of held-out panel haplotypes.
    account
        `rows` are the variants shared with the panel; `dropped` counts the query's others.
    """

    tracts: Held
    repaired: Held
    switches: Table
    undone: int
    proportions: dict[str, float]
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
            "proportions": self.proportions,
            "prior_proportions": dict(zip(self.panel_sizes, self.model.proportions.tolist(), strict=True)),
            "generations": self.model.generations,
            "switches_per_cm": self.model.switches_per_cm,
            "evidence_weight": self.weight,
            "panel_accuracy": self.panel_accuracy,
        }


def paint(
    query: Genotypes, reference: Genotypes, labels: pd.Series, genetic_map: GeneticMap, **options: Any
) -> Painting[Tracts, pd.DataFrame]:
    """`paint_blocks`, with the results in memory."""
    own = paint_blocks(query, reference, labels, genetic_map, **options)
    tracts = own.tracts.whole()
    whole: dict[str, Any] = {
        "tracts": tracts,
        "repaired": tracts if own.repaired is own.tracts else own.repaired.whole(),
        "switches": joined(own.switches, sample=tracts.samples),
    }
    return Painting(**vars(own) | whole)


def paint_blocks(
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
) -> Painting[TractBlocks, Frames]:
    """Call each haplotype's ancestry, and repair the phase between ancestries.

    Assumes one pulse of admixture, and a panel that resembles each source. An ancestry that the panel
    lacks is called as the most similar one that it has.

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

    @Chromosomes
    def load(index: int) -> Chromosome:
        windows, pieces, panels = load_chromosome(
            query, people, reference, list(members.values()), chromosomes[index], genetic_map
        )
        crossed, own_rng = None, np.random.default_rng([seed, index])
        if added_switches_per_cm:
            crossed = crossed_at_random(windows.cm, len(people), added_switches_per_cm, own_rng)
        haplotypes = Slabs(pieces, len(windows.of_block), len(people))
        return Chromosome(windows, panels, haplotypes, identity[people], crossed)

    # Chosen by name, so that the order of the file's columns does not matter.
    rng, fitting = np.random.default_rng(seed), _fitting_chromosomes(chromosomes, genetic_map)
    some = rng.permutation(names[people].argsort())[: FITTING_PEOPLE // len(members)]

    def trial_of(index: int) -> Batch:
        return load(index).of_people(some)

    weight, accuracy, models = _fitted(
        all_blocks("Reading haplotypes", trial_of, fitting, threads=1), second_pass, rng
    )
    size = max(4, min(64, 1024 // len(members) ** 2))
    groups = np.array_split(np.arange(len(people)), -(-len(people) // size))
    personal, none = fitting if models[0].cohort_cm else [], np.zeros((len(members), len(people)))
    lengths = {index: none.copy() for index in sorted(personal)}

    def measure(block: tuple[int, Ints]) -> Floats:
        batch = load(block[0]).of_people(block[1])
        return models[0].centimorgans(batch.evidence(weight), batch.windows.gaps)

    blocks = list(product(personal, groups))
    measured = each_block("Estimating each person's proportions", measure, blocks, threads=threads)
    for (index, group), own in zip(blocks, measured, strict=True):
        lengths[index][:, group] = own
    whole = sum(lengths.values(), none)

    def paint_group(block: tuple[int, Ints]) -> tuple[Columns, Columns | None, Columns, Ints]:
        index, group = block
        batch = load(index).of_people(group)
        unpainted = group[~batch.paired & (chromosomes[index].chrom != X)]
        return *_painted(
            batch, models, weight, whole[:, group] - lengths.get(index, none)[:, group], group
        ), unpainted

    blocks = list(product(range(len(chromosomes)), groups))
    called, mended, switches, unpaired = ByPerson(), ByPerson(), ByPerson(), np.zeros(len(people), bool)
    for *tables, lacking in each_block("Painting", paint_group, blocks, threads=threads):
        for kept, rows in zip((called, mended, switches), tables, strict=True):
            if rows:
                kept.add(rows["sample"], rows)
        unpaired[lacking] = True

    if unpainted := unpaired.sum():
        tally.note(f"People with too many missing alleles to paint some autosome: {unpainted:,}.")
    if accuracy < _LOW_ACCURACY:
        tally.note(
            f"Only {accuracy:.0%} of calls are right on mosaics of the panel's own haplotypes. Use a larger "
            "panel or more variants, or merge ancestries that are alike."
        )
    build = query.account.build or reference.account.build
    account = tally.account(sum(len(markers.pos) for markers in chromosomes), build)
    painted = tuple(names[people])
    tracts = _tracts(called, painted, tuple(members), build)
    undone = _in_blocks(switches, painted)
    return Painting(
        tracts,
        _tracts(mended, painted, tuple(members), build) if models[0].switches_per_cm else tracts,
        undone,
        sum(map(len, undone)),
        _proportions(tracts),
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


def _fitted(
    trial: Sequence[Batch], second_pass: bool, rng: np.random.Generator
) -> tuple[float, float, list[Model]]:
    """The weight of evidence, the panel's accuracy, and a model for each pass."""
    report_progress("Testing the panel", 0)
    counts = np.min([[len(panel.person) for panel in own.panels] for own in trial], axis=0)
    counts = np.minimum(counts, min(HELD_OUT_HAPLOTYPES, 4 * HELD_OUT_HAPLOTYPES // len(counts)))
    held_out = np.concatenate([own.held_out(counts) for own in trial])
    gaps = np.concatenate([own.windows.gaps for own in trial])
    weight, accuracy = calibrate(held_out, np.repeat(np.arange(len(counts)), counts), gaps, rng)
    models = [fit([(own.evidence(weight), own.windows.gaps) for own in trial])]
    if second_pass and models[0].switches_per_cm:
        unknown = np.zeros((len(counts), len(trial[0].identity)))
        again = (own.rephased(own.called(models[0], weight, unknown)[1].crossed) for own in trial)
        models.append(fit([(own.evidence(weight), own.windows.gaps) for own in again]))
    return weight, accuracy, models


def _painted(
    batch: Batch, models: Sequence[Model], weight: float, elsewhere: Floats, group: Ints
) -> tuple[Columns, Columns | None, Columns]:
    """Tracts as phased and, if the model has switches, as repaired; then the switches."""
    calls, mended = batch.called(models[0], weight, elsewhere)
    for model in models[1:]:
        again = batch.rephased(mended.crossed).called(model, weight, elsewhere)[1]
        mended = replace(again, crossed=again.crossed ^ mended.crossed)
    present = batch.haplotypes.present
    return (
        tract_rows(calls, batch.windows, group, present),
        None if mended is calls else tract_rows(mended, batch.windows, group, present),
        switch_rows(mended.crossed, batch.windows, group),
    )


def _in_blocks(rows: ByPerson, samples: Sequence[str], ancestries: Sequence[str] = ()) -> Shelf:
    frames = Shelf()
    for people, columns in rows.blocks("Sorting tracts", len(samples)):
        order = np.argsort(columns["sample"], kind="stable")
        frames.append(
            block_frame({name: own[order] for name, own in columns.items()}, people, samples, ancestries)
        )
    return frames


def _tracts(
    rows: ByPerson, samples: tuple[str, ...], ancestries: tuple[str, ...], build: Build | None
) -> TractBlocks:
    frames = _in_blocks(rows, samples, ancestries)
    return TractBlocks(Account(sum(map(len, frames)), build=build), samples, ancestries, frames)


def _proportions(tracts: TractBlocks) -> dict[str, float]:
    """Of the autosomes, unless only X is painted."""
    count = len(tracts.ancestries)
    lengths = np.zeros(2 * count)
    for frame in tracts.frames:
        cell = frame["ancestry"].cat.codes.to_numpy(int) + count * (frame["chrom"].to_numpy() == X)
        lengths += np.bincount(cell, frame["end"] - frame["start"] + 1, 2 * count)
    own = lengths[:count] if lengths[:count].any() else lengths[count:]
    return dict(zip(tracts.ancestries, (own / own.sum()).tolist(), strict=True))
