"""The GWAS Catalog's standard, GWAS-SSF 1.0 (Hayhurst et al. 2022, bioRxiv 2022.07.15.500230)."""

import hashlib
import json
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from analysis import __version__
from analysis.genome import MT, UNPLACED
from analysis.meta.pooling import MetaAnalysis
from analysis.writing import read_back

_MT_IN_SSF = 25
_COLUMNS = {
    "chrom": "chromosome",
    "pos": "base_pair_location",
    "effect_allele": "effect_allele",
    "other_allele": "other_allele",
    "beta": "beta",
    "se": "standard_error",
    "frequency": "effect_allele_frequency",
    "neglog10p": "neg_log_10_p_value",
    "variant": "rsid",
    "n": "n",
}


def ssf_table(results: pd.DataFrame) -> pd.DataFrame:
    """Fixed effects, for variants with all that the standard requires: position, bases and frequency."""
    is_valid = (results["chrom"] != UNPLACED) & results["beta"].notna() & results["frequency"].notna()
    for name in ("effect_allele", "other_allele"):
        words = results[name].cat
        is_valid &= np.append(words.categories.str.fullmatch("[ACGT]+"), False)[words.codes]
    table = results.loc[is_valid, [name for name in _COLUMNS if name in results]]
    ids = pa.array(table["variant"])
    is_rsid = pc.and_(pc.starts_with(ids, "rs"), pc.ascii_is_decimal(pc.utf8_slice_codeunits(ids, 2)))
    rsid = table["variant"].where(np.asarray(pc.fill_null(is_rsid, False)))
    return table.assign(chrom=table["chrom"].replace(MT, _MT_IN_SSF), variant=rsid).rename(columns=_COLUMNS)


def ssf_metadata(analysis: MetaAnalysis, data_file: Path) -> str:
    """What the results can tell, as YAML. A submitter adds the rest, such as the genotyping technology."""
    with read_back(data_file) as file:
        checksum = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
    found, samples = analysis.found, []
    for group, own in found.groups.items():
        size = sum(found.entries[index].n for index in own)
        samples.append(
            {"sample_ancestry": [group]} | ({} if np.isnan(size) else {"sample_size": round(size)})
        )
    fields = {
        **({"trait_description": [analysis.pool.trait]} if analysis.pool.trait else {}),
        "genome_assembly": analysis.build or "NR",
        "coordinate_system": "1-based",
        "samples": samples,
        "data_file_name": data_file.name,
        "file_type": "GWAS-SSF v1.0",
        "data_file_md5sum": checksum,
        "analysis_software": f"Clinal {__version__}",
        "is_harmonised": False,
        "is_sorted": True,
    }
    lines = [f"{name}: {json.dumps(value)}\n" for name, value in fields.items()]  # JSON is also YAML.
    return f"date_metadata_last_modified: {date.today().isoformat()}\n" + "".join(lines)
