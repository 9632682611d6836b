"""What a real study never knows: causal variants, genetic values, ancestry and the parameters."""

import json
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from analysis.simulation.annotations import ENRICHED
from analysis.simulation.design import ANCESTRIES, Design
from analysis.simulation.findings import Findings
from analysis.simulation.sample import Sample
from analysis.simulation.writers.files import write_table, write_text


def write_truth(folder: Path, sample: Sample, findings: Findings, design: Design, seed: int) -> None:
    variants = _describe_variants(sample)
    causal = [
        variants.assign(trait=trait, effect=effects)[effects != 0]
        for trait, effects in findings.effects.items()
    ]
    write_table(folder / "causal_variants.tsv", pd.concat(causal))
    loci = variants.iloc[list(findings.locus_causals.values())]
    write_table(folder / "loci.tsv", loci.assign(locus=[locus.name for locus in findings.locus_causals]))
    write_table(folder / "swept_variant.tsv", variants[sample.variants["swept"]])

    people = pd.DataFrame({"sample": sample.people.ids})
    people[list(ANCESTRIES)] = sample.ancestry
    people[[f"expected_{name}" for name in ANCESTRIES]] = sample.people.expected_ancestry
    for trait, phenotype in findings.phenotypes.items():
        people[f"{trait}_genetic"] = phenotype.genetic
        people[f"{trait}_environment"] = phenotype.environment_shift
    write_table(folder / "people.tsv", people)

    parameters = {"seed": seed, "ancestries": ANCESTRIES, **asdict(design)}
    write_text(folder / "parameters.json", [json.dumps(parameters, indent=2), "\n"])


def _describe_variants(sample: Sample) -> pd.DataFrame:
    """Each variant, with the frequency of its effect allele in each unadmixed group."""
    names = {"id": "variant", "chrom": "chrom", "pos": "pos", "alt": "effect_allele", "ref": "other_allele"}
    table = sample.variants[list(names)].rename(columns=names).join(sample.variants[["typed", ENRICHED]] * 1)
    dosages = sample.haplotypes.dosages
    for group in dict.fromkeys(sample.people.groups):
        if not group.admixed:
            members = [own == group for own in sample.people.groups]
            table[f"frequency_{group.name}"] = dosages[:, members].mean(axis=1) / 2
    return table
