"""Scoring, clumping and adjustment against other tools, on real genotypes."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from analysis.readers.source import Kind
from analysis.scores.building.clumping import clump
from analysis.scores.catalog import study_scores
from analysis.scores.study_evaluation import adjusted_score
from analysis.study.study import open_study

BED = "genotypes/1kg_genomewide/1kg_phase3_exome_sites.bed"


def test_sums_equal_plink2s(shared, clinal, tmp_path):
    clinal("score", shared / BED, "--weights", shared / "reference/prs/weights.tsv", "--out", tmp_path)
    ours = pd.read_csv(tmp_path / "scores.tsv", sep="\t", index_col="IID")["weights_SUM"]
    theirs = pd.read_csv(shared / "study/sim_trait.sscore", sep="\t", index_col="IID")["SCORE1_SUM"]
    np.testing.assert_allclose(ours[theirs.index], theirs, atol=1e-5)


def test_a_catalog_score_is_refused_on_sparse_genotypes(shared, clinal, tmp_path):
    weights = shared / "formats/prs/PGS000001_hmPOS_GRCh38.txt.gz"
    done = clinal("score", shared / BED, "--weights", weights, "--out", tmp_path, fails=True)
    assert "of its 77 variants" in done.stderr and "GRCh38" in done.stderr


@pytest.mark.parametrize("name", [BED, "genotypes/1kg_dense_regions/LCT_chr2.vcf.gz"])
def test_clumps_equal_plinks(shared, tmp_path, name):
    if not shutil.which("plink1.9"):
        pytest.skip("needs plink1.9")

    def plink(*words):
        subprocess.run(["plink1.9", *map(str, words)], cwd=tmp_path, check=True, capture_output=True)

    plink(
        *(["--bfile", (shared / name).with_suffix("")] if name == BED else ["--vcf", shared / name]),
        "--make-bed",
    )
    bim = pd.read_csv(tmp_path / "plink.bim", sep="\t", header=None)
    bim[1] = ids = "v" + bim.index.astype(str)
    bim.to_csv(tmp_path / "plink.bim", sep="\t", header=False, index=False)
    p = np.random.default_rng(0).random(len(bim))
    pd.DataFrame({"SNP": ids, "P": p}).to_csv(tmp_path / "p", sep="\t", index=False)
    plink("--bfile", "plink", "--clump", "p", "--clump-p1", 1, "--clump-p2", 1, "--clump-r2", 0.1)
    expected = pd.read_csv(tmp_path / "plink.clumped", sep=r"\s+").set_index("SNP")["TOTAL"] + 1
    genotypes = open_study(tmp_path / "plink.bed").only(Kind.GENOTYPES).dataset()
    assert ids[clump(genotypes, np.arange(len(p)), -p)].value_counts().to_dict() == expected.to_dict()


def test_adjusted_scores_equal_pgsc_calcs(shared):
    scores = shared / "formats/prs/hgdp_pgs.txt.gz"
    study = open_study([scores, shared / "formats/pca/hgdp_popsimilarity.txt.gz"])
    adjusted = adjusted_score(study, next(iter(study_scores(study).values())), 4)
    theirs = pd.read_csv(scores, sep="\t", index_col="IID").query("sampleset == 'hgdp'")
    assert adjusted.on_panel and adjusted.frame.index.equals(theirs.index)
    np.testing.assert_allclose(adjusted.frame["mean"], theirs["Z_norm1"], atol=1e-4)
    np.testing.assert_allclose(adjusted.frame["variance"], theirs["Z_norm2"], atol=1e-3)
