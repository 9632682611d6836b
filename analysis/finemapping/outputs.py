"""What `clinal coverage` reports, as facts and tables."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from analysis.errors import InputError
from analysis.finemapping.credible_sets import corrected_set, coverage_if_causal, credible_set
from analysis.finemapping.diagnostics.study_trials import Experiment
from analysis.finemapping.diagnostics.summaries import all_tables
from analysis.finemapping.diagnostics.trials import Design
from analysis.finemapping.diagnostics.windows import haplotype_groups
from analysis.finemapping.evidence import load_evidence
from analysis.finemapping.study_joint import joint_steps, joint_variant_table, map_jointly
from analysis.finemapping.study_loci import Locus
from analysis.finemapping.study_mapping import (
    Settings,
    conditional_test,
    coverage_given_size,
    locus_summary,
    map_locus,
    set_summary,
    summarise_loci,
    variant_table,
)
from analysis.finemapping.study_signals import find_signals, signal_table
from analysis.study.result_folders import any_simulated, describe_results
from analysis.study.study import Study
from analysis.writing import output_paths, replacing, together, write_tsv


@dataclass(frozen=True)
class Findings:
    """`tables` and `matrices` are by file name. A matrix beside its table opens as a locus."""

    facts: dict[str, object]
    notes: list[str]
    tables: dict[str, pd.DataFrame]
    matrices: dict[str, Floats] = field(default_factory=dict)

    @together()
    def write(self, folder: Path, inputs: Sequence[Path]) -> None:
        for path in output_paths(folder, [*self.tables, *self.matrices], inputs):
            if path.name in self.tables:
                write_tsv(path, self.tables[path.name])
            else:
                with replacing(path) as file:
                    np.savetxt(file, self.matrices[path.name], "%.6g")
        results = [name for name in self.tables if name.endswith(".tsv")]
        describe_results(folder, "coverage", results, simulated=any_simulated(inputs))


def locus_findings(
    locus: Locus, settings: Settings, threshold: float, *, in_sample: bool = False, effects: int = 0
) -> Findings:
    """`effects` is the most causal variants for SuSiE, which is not run with 0."""
    mapped = map_locus(locus, settings)
    mapping, names = mapped.mapping, mapped.variants["variant"]
    facts = locus_summary(mapped, threshold) | {"mu": mapping.mu}
    facts["set"] = names.iloc[credible_set(mapping, threshold).members].tolist()
    notes = [mapping.prior.description, *(concern.text for concern in mapped.verdict.concerns), *mapped.notes]
    tables, matrices = _as_locus_files(locus, settings, threshold, "locus")
    if fit := mapping.fit:
        by_size, candidates = (
            coverage_given_size(locus, settings, threshold),
            coverage_if_causal(mapping, threshold),
        )
        facts["coverage_given_size"] = float(by_size["coverage"][by_size["is_observed"]].iloc[0])
        listed = {
            "corrected_set": corrected_set(mapping, threshold).members,
            "likely_flips": fit.flips,
            "suspects": fit.suspects,
            "further_signals": fit.signals,
        }
        facts |= {name: names.iloc[rows].tolist() for name, rows in listed.items()}
        tables["coverage_by_size.tsv"] = by_size
        tables["coverage_if_causal.tsv"] = candidates.assign(variant=names.to_numpy()[candidates["variant"]])
    if in_sample:
        facts["conditional_set"] = names.iloc[conditional_test(locus, settings, threshold).members].tolist()
    if effects:
        found = find_signals(locus, threshold, settings.ties, effects)
        facts["signals"] = tables["signals.tsv"] = signal_table(found)
        tables["inclusion.tsv"] = found.variants.drop(columns="z")
        notes += [*found.alerts, *found.notes]
    return Findings(facts, notes, tables, matrices)


def joint_findings(loci: Sequence[Locus], settings: Settings, threshold: float) -> Findings:
    joint = map_jointly(loci, settings)
    together, names, steps = joint.joined[-1], joint.variants["variant"], joint_steps(joint, threshold)
    facts = {
        "variants": len(names),
        "threshold": threshold,
        **set_summary(together, threshold),
        "log10_bf_shared": together.log_bayes_factor / np.log(10),
        "set": names.iloc[credible_set(together, threshold).members].tolist(),
        "steps": steps,
    }
    tables = {"joint.tsv": joint_variant_table(joint, threshold), "steps.tsv": steps}
    matrices: dict[str, Floats] = {}
    for number, locus in enumerate(loci, 1):
        table, matrix = _as_locus_files(locus, settings, threshold, f"cohort{number}")
        tables, matrices = tables | table, matrices | matrix
    return Findings(facts, [*joint.alerts, *joint.notes], tables, matrices)


def table_findings(loci: Sequence[Locus], settings: Settings, threshold: float) -> Findings:
    table = pd.DataFrame(summarise_loci(loci, settings, threshold))
    return Findings({"loci": table}, [], {"loci.tsv": table})


def diagnostic_findings(
    study: Study, groups: Sequence[str], datasets: int, threshold: float, seed: int
) -> Findings:
    """`groups` are that of the simulated GWAS, then that of the foreign panel; either can be left out."""
    known = haplotype_groups(study)
    if unknown := [group for group in groups if group not in known]:
        raise InputError(f"There is no group “{unknown[0]}”. The groups are: {', '.join(known) or 'none'}.")
    group, other, *_ = *dict.fromkeys([*groups, *known]), None, None
    experiment = Experiment(study, group, other, Design(datasets, threshold=threshold, seed=seed))
    trials = experiment.trials()
    tables = all_tables(trials, experiment.separability())
    facts = {name: tables[name] for name in ("errors_by_choice", "shrinkage", "bayes_factors")}
    files = {f"{name}.tsv": table for name, table in (tables | {"datasets": trials.datasets}).items()}
    return Findings({"datasets": datasets, **facts}, [f"{experiment.haplotypes().description}."], files)


def _as_locus_files(
    locus: Locus, settings: Settings, threshold: float, stem: str
) -> tuple[dict[str, pd.DataFrame], dict[str, Floats]]:
    mapped, ld = map_locus(locus, settings), load_evidence(locus).ld
    table = variant_table(mapped, threshold).join(
        mapped.variants.filter(["se", "frequency", "n", "cases", "controls"])
    )
    table = table if table["pos"].any() else table.drop(columns=["chrom", "pos"])
    return {f"{stem}.z": table}, {} if ld is None else {f"{stem}.ld": ld}
