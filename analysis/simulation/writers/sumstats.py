"""Association results in the layouts of PLINK 2, REGENIE, SAIGE, GWAS-SSF and the PGC's daner."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_ndtr, stdtr

from analysis.arrays import Floats
from analysis.simulation.design import Layout
from analysis.simulation.gwas import Associations
from analysis.simulation.writers.files import table_text, write_text

Columns = dict[str, Any]


def _plink2(rows: pd.DataFrame, results: Associations) -> Columns:
    return {
        **{"#CHROM": rows.chrom, "POS": rows.pos, "ID": rows.id, "REF": rows.ref, "ALT": rows.alt},
        **{"A1": rows.alt, "A1_FREQ": rows.frequency, "TEST": "ADD", "OBS_CT": results.size},
        **{"BETA": rows.beta, "SE": rows.se, "T_STAT": rows.z, "P": rows.p, "ERRCODE": "."},
    }


def _regenie(rows: pd.DataFrame, results: Associations) -> Columns:
    return {
        **{"CHROM": rows.chrom, "GENPOS": rows.pos, "ID": rows.id, "ALLELE0": rows.ref, "ALLELE1": rows.alt},
        **{"A1FREQ": rows.frequency, "INFO": rows.quality, "N": results.size, "TEST": "ADD"},
        **{"BETA": rows.beta, "SE": rows.se, "CHISQ": rows.z**2, "LOG10P": -rows.log10p, "EXTRA": "NA"},
    }


def _saige(rows: pd.DataFrame, results: Associations) -> Columns:
    in_cases, in_controls = _frequency_by_status(rows, results)
    count = (2 * results.size * rows.frequency).round().astype(int)
    return {
        **{"CHR": rows.chrom, "POS": rows.pos, "MarkerID": rows.id, "Allele1": rows.ref, "Allele2": rows.alt},
        **{"AC_Allele2": count, "AF_Allele2": rows.frequency, "imputationInfo": rows.quality},
        **{"BETA": rows.beta, "SE": rows.se, "Tstat": rows.z / rows.se, "var": rows.se**-2},
        **{"p.value": rows.p, "p.value.NA": rows.p, "Is.SPA": "false"},
        **{"AF_case": in_cases, "AF_ctrl": in_controls},
        **{"N_case": results.cases, "N_ctrl": results.size - results.cases},
    }


def _ssf(rows: pd.DataFrame, results: Associations) -> Columns:
    return {
        **{"chromosome": rows.chrom, "base_pair_location": rows.pos},
        **{"effect_allele": rows.alt, "other_allele": rows.ref, "beta": rows.beta, "standard_error": rows.se},
        **{"effect_allele_frequency": rows.frequency, "p_value": rows.p},
        **{"variant_id": rows.id, "info": rows.quality, "n": results.size},
    }


def _daner(rows: pd.DataFrame, results: Associations) -> Columns:
    """A1 is the reference allele here, so that cohorts need harmonising, as real ones do."""
    in_cases, in_controls = _frequency_by_status(rows, results)
    return {
        **{"CHR": rows.chrom, "SNP": rows.id, "BP": rows.pos, "A1": rows.ref, "A2": rows.alt},
        f"FRQ_A_{results.cases}": 1 - in_cases,
        f"FRQ_U_{results.size - results.cases}": 1 - in_controls,
        **{"INFO": rows.quality, "OR": [f"{ratio:.5f}" for ratio in np.exp(-rows.beta)], "SE": rows.se},
        **{"P": rows.p, "ngt": rows.typed.astype(int)},
    }


def _frequency_by_status(rows: pd.DataFrame, results: Associations) -> tuple[Floats, Floats]:
    """The frequencies in cases and controls that give the log odds ratio, to first order."""
    frequency, case_share = rows.frequency.to_numpy(), results.cases / results.size
    gap = (rows.beta * rows.quality).to_numpy() * frequency * (1 - frequency)
    return np.clip(frequency + (1 - case_share) * gap, 0, 1), np.clip(frequency - case_share * gap, 0, 1)


@dataclass(frozen=True)
class _Format:
    columns: Callable[[pd.DataFrame, Associations], Columns]
    suffix: str
    separator: str = "\t"


_FORMATS: dict[Layout, _Format] = {
    "plink2": _Format(_plink2, ".glm.linear.gz"),
    "regenie": _Format(_regenie, ".regenie.gz", " "),
    "saige": _Format(_saige, ".saige.txt.gz"),
    "ssf": _Format(_ssf, ".tsv.gz"),
    "daner": _Format(_daner, ".daner.gz"),
}


def write_sumstats(stem: Path, layout: Layout, variants: pd.DataFrame, results: Associations) -> Path:
    """Write the tested variants, and return the path: `stem` with the layout's suffix."""
    rows = variants.assign(
        frequency=results.frequency,
        beta=results.beta,
        se=results.se,
        z=results.z,
        quality=results.info.round(3),
    )[results.tested]
    tail, freedom = -np.abs(rows.z.to_numpy()), results.degrees_of_freedom
    log10p = (np.log(2) + (np.log(stdtr(freedom, tail)) if freedom else log_ndtr(tail))) / np.log(10)
    rows = rows.assign(log10p=log10p, p=[_p_text(value) for value in log10p])
    form = _FORMATS[layout]
    path = stem.with_suffix(form.suffix)
    write_text(path, [table_text(pd.DataFrame(form.columns(rows, results)), sep=form.separator, digits=4)])
    return path


def _p_text(log10p: float) -> str:
    """Built from the logarithm, so that no p-value underflows."""
    exponent, remainder = divmod(log10p, 1)
    return f"{10**log10p:.4g}" if exponent > -5 else f"{10**remainder:.3f}e{exponent:03.0f}"
