"""A fine-mapping locus: z-scores cut from a cohort's results, and the LD of its population."""

from pathlib import Path

import pandas as pd

from analysis.simulation.design import Cohort, Locus
from analysis.simulation.gwas import Associations
from analysis.simulation.haplotypes import minor_frequency
from analysis.simulation.loci import ld_matrix, locus_rows
from analysis.simulation.sample import Sample
from analysis.simulation.writers.files import table_text, write_table, write_text


def write_locus(folder: Path, locus: Locus, cohort: Cohort, results: Associations, sample: Sample) -> Path:
    """Write `STEM.z`, whose path is returned, and `STEM.ld.gz`. N0 counts controls and N1 cases."""
    rows, path = locus_rows(sample.haplotypes, locus), folder / f"{locus.name}_{cohort.ancestry}.z"
    names = {"id": "snp", "chrom": "chrom", "pos": "pos", "alt": "effect_allele", "ref": "other_allele"}
    table = sample.variants[list(names)].rename(columns=names)
    table = table.assign(
        maf=minor_frequency(results.frequency), z=results.z, N0=cohort.size - cohort.cases, N1=cohort.cases
    )
    write_table(path, table.iloc[rows])
    ld = pd.DataFrame(ld_matrix(sample.haplotypes.pools[cohort.ancestry][rows]).round(5))
    write_text(path.with_suffix(".ld.gz"), [table_text(ld, header=False)])
    return path
