import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from analysis.association.inflation import Scope
from analysis.association.study_control import Plan, corrected_blocks
from analysis.association.summary import summary_of
from analysis.readers.source import Kind
from analysis.study.study import study_of


def result_set(path):
    return study_of({Kind.SUMSTATS: [path]}).only(Kind.SUMSTATS)


@pytest.mark.parametrize(
    ("name", "scope"),
    [
        ("study/gwas/sim_trait_no_pcs.glm.linear.gz", Scope.GENOME),
        ("study/gwas/EAS_BMI.txt.gz", Scope.REGION),
        ("study/gwas/yengo_2022_height_eur.txt.gz", Scope.REGION),
        ("formats/sumstats/daner_case04.txt.gz", Scope.GENOME),
        ("formats/sumstats/eduAttainOkbay.txt", Scope.TOP_HITS),
        ("formats/sumstats/ieu-a-298.tsv.gz", Scope.TOP_HITS),
        ("formats/sumstats/GCST90293086.h.tsv.gz", Scope.TOP_HITS),
        ("formats/sumstats/metal-glucose/DGI_three_regions.txt", Scope.REGION),
        ("formats/sumstats/metal-glucose/METAANALYSIS1_stderr.TBL", Scope.FEW),
    ],
)
def test_what_real_files_cover(shared, name, scope):
    assert summary_of(result_set(shared / name)).inflation.scope is scope


@pytest.mark.parametrize(("name", "expected"), [("no_pcs", 3.324), ("10_pcs", 1.010)])
def test_lambda_of_the_stratified_trait(shared, name, expected):
    item = result_set(shared / f"study/gwas/sim_trait_{name}.glm.linear.gz")
    assert summary_of(item).inflation.lambda_gc == pytest.approx(expected, abs=5e-4)


@pytest.mark.skipif(not shutil.which("plink2"), reason="needs plink2")
def test_genomic_control_agrees_with_plink2(shared, tmp_path):
    path = shared / "study/gwas/sim_trait_no_pcs.glm.linear.gz"
    command = ["plink2", "--adjust-file", path, "test=ADD", "--out", tmp_path / "plink"]
    subprocess.run(command, check=True, capture_output=True)
    theirs = pd.read_csv(tmp_path / "plink.adjusted", sep="\t")
    ours = pd.concat(corrected_blocks(result_set(path), Plan()))
    # PLINK rounds the null median to 0.456, so its lambda is 0.23% smaller.
    assert np.sort(ours["neglog10p"]) == pytest.approx(np.sort(-np.log10(theirs["GC"])), rel=0.0025, abs=1e-5)
