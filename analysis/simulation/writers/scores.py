"""Polygenic scores as PLINK 2 writes them, and their weights as the PGS Catalog does."""

from pathlib import Path

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from analysis.simulation.design import BUILD, Cohort
from analysis.simulation.sample import Sample
from analysis.simulation.traits import weighted_sum
from analysis.simulation.writers.files import table_text, write_table, write_text

_WEIGHT_COLUMNS = {
    "id": "rsID",
    "chrom": "chr_name",
    "pos": "chr_position",
    "alt": "effect_allele",
    "ref": "other_allele",
}


def write_score(folder: Path, cohort: Cohort, weights: Floats, sample: Sample) -> Path:
    """Write the score and, under `weights/`, its scoring file; return the score's path."""
    used = weights != 0
    table = sample.variants[list(_WEIGHT_COLUMNS)].rename(columns=_WEIGHT_COLUMNS)
    header = (
        "###PGS CATALOG SCORING FILE\n#format_version=2.0\n##POLYGENIC SCORE (PGS) INFORMATION\n"
        f"#pgs_name={cohort.score}\n#trait_reported={cohort.trait}\n#genome_build={BUILD}\n"
        f"#variants_number={used.sum()}\n#weight_type=beta\n##SOURCE INFORMATION\n"
        f"#citation=Simulated by Clinal; trained in {cohort.size:,} people of {cohort.ancestry} ancestry\n"
    )
    body = table_text(table.assign(effect_weight=weights)[used])
    write_text(folder / "weights" / f"{cohort.score}.txt", [header, body])

    ids, path = sample.people.ids, folder / f"{cohort.score}.sscore"
    scores = pd.DataFrame({"#FID": ids, "IID": ids, "ALLELE_CT": 2 * np.count_nonzero(weights)})
    scores[f"{cohort.score}_SUM"] = weighted_sum(weights, sample.haplotypes.dosages)
    write_table(path, scores)
    return path
