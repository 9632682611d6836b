"""Scans as tables of summary statistics, in columns that Clinal and other tools read."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from analysis.arrays import Bools, Floats
from analysis.genome import MT, chromosome_name
from analysis.gwas.ancestry import AncestryScan
from analysis.gwas.scan import Scan

_CHROMOSOME_NAMES = pd.array([chromosome_name(code) for code in range(MT + 1)], dtype="str")
_SMALLEST_SINGLE = 30


def p_text(neglog10p: Floats) -> pd.Series:
    """P-values as text, which has no smallest number."""
    tiny = neglog10p > _SMALLEST_SINGLE
    text = pa.array((10.0 ** -np.where(tiny, 0, neglog10p)).astype(np.float32), from_pandas=True).cast(
        pa.string()
    )
    exact = [f"{10 ** (-value % 1):.4f}e{int(-value // 1)}" for value in neglog10p[tiny].tolist()]
    return pd.Series(pc.replace_with_mask(text, pa.array(tiny), pa.array(exact, pa.string())), dtype="str")


def _sites(variants: pd.DataFrame) -> pd.DataFrame:
    chrom, names = pd.Series(_CHROMOSOME_NAMES.take(variants["chrom"].to_numpy(np.intp))), variants["id"]
    if names.hasnans:
        parts = variants[["pos", "ref", "alt"]].astype("str").fillna(".")
        names = names.fillna(chrom.str.cat(parts, sep=":"))
    alleles = {"effect_allele": variants["alt"], "other_allele": variants["ref"]}
    return pd.DataFrame({"variant": names, "chrom": chrom, "pos": variants["pos"], **alleles})


def _results(scan: Scan) -> pd.DataFrame:
    return scan.table.drop(columns="neglog10p").assign(p=p_text(scan.table["neglog10p"].to_numpy()))


def sumstats_table(scan: Scan, variants: pd.DataFrame, used: Bools) -> pd.DataFrame:
    return _sites(variants).join(_results(scan))[used]


def ancestry_table(scan: AncestryScan, variants: pd.DataFrame, used: Bools) -> pd.DataFrame:
    """There is no plain `p` column, so that each ancestry is read as a result set of its own."""
    parts = [
        _results(part).drop(columns="n").add_suffix(f"_{name}") for name, part in scan.by_ancestry.items()
    ]
    tests = {"joint": scan.joint, "heterogeneity": scan.heterogeneity, "admixture": scan.admixture}
    overall = pd.DataFrame({f"p_{name}": _results(test)["p"] for name, test in tests.items()})
    shared = scan.joint.table.filter(["n", "firth"])
    return pd.concat([_sites(variants), shared, *parts, overall], axis=1)[used]
