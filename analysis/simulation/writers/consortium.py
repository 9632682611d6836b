"""The consortium's files, the spreadsheet that lists them, and the faults that were planted."""

from pathlib import Path

import pandas as pd

from analysis.simulation.consortium import DISEASE, MEMBERS, simulate_consortium
from analysis.simulation.design import BUILD
from analysis.simulation.sample import Sample
from analysis.simulation.writers.files import write_table
from analysis.simulation.writers.sumstats import write_sumstats

SHEET = "consortium/cohorts.tsv"
_AWAITED = {"cohort": "Yew", "group": "AFR", "trait": DISEASE.name}


def write_consortium(out: Path, sample: Sample, seed: int) -> dict[str, str]:
    """Returns the settings that `study.toml` needs: none if the sample lacks one of the groups."""
    if not {member.group for member in MEMBERS} <= sample.haplotypes.pools.keys():
        return {}
    submitted, effects = simulate_consortium(sample, seed)
    copied = {member.source for member in MEMBERS if member.fault == "duplicate"}
    rows, faults = [], []
    for member, results in submitted.items():
        stem = out / "consortium" / member.freeze.replace(" ", "") / f"{member.cohort}_{member.group}".lower()
        file = write_sumstats(stem, member.layout, sample.variants, results).relative_to(out).as_posix()
        place = {
            "cohort": member.cohort,
            "group": member.group,
            "trait": DISEASE.name,
            "freeze": member.freeze,
        }
        rows.append(
            place | {"file": file, "build": BUILD, "cases": member.cases, "controls": member.controls}
        )
        fault = "duplicate" if member.cohort in copied else member.fault
        faults.append(place | {"fault": fault or "none", "source": member.source or None})
    write_table(out / SHEET, pd.DataFrame([*rows, _AWAITED]).convert_dtypes())
    write_table(out / "truth" / "cohort_faults.tsv", pd.DataFrame(faults))
    causal = sample.variants[["id", "chrom", "pos", "alt"]].assign(effect=effects)[effects != 0]
    names = {"id": "variant", "alt": "effect_allele"}
    write_table(out / "truth" / "disease_variants.tsv", causal.rename(columns=names))
    return {"cohorts": SHEET}
