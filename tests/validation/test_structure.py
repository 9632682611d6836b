"""Real genotypes from the 1000 Genomes Project, against smartpca and PLINK."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from analysis.structure.assignment import assign
from analysis.structure.differentiation import differentiation
from analysis.structure.distance import ibs_distances, scale_and_cluster
from analysis.structure.folder import study_and_recipe
from analysis.structure.options import Options
from analysis.structure.pca import principal_components
from analysis.structure.pruning import prune_by_r2, prune_by_vif
from analysis.structure.study_structure import structure_of
from analysis.structure.variance_left import axis_significance
from tests.planted import read_bed, with_missing, write_bed

SMARTPCA = "/usr/lib/eigensoft/smartpca"
TW_TABLE = Path("/usr/share/eigensoft/POPGEN/twtable")


@pytest.fixture(scope="module")
def real(shared):
    bed = next(shared.glob("genotypes/1kg_genomewide/*.bed"))
    data = read_bed(bed)
    return data, pd.read_csv(bed.with_name("samples.tsv"), sep="\t")


@pytest.fixture(scope="module")
def subset(real, tmp_path_factory):
    """Every fifth person at the common variants, with 1% of calls removed."""
    data, samples = real
    counts = data.counts()[:, ::5]
    common = np.abs(counts.mean(axis=1) - 1) < 0.9
    variants = data.variants.assign(cm=0)[["chrom", "id", "cm", "pos", "alt", "ref"]][common]
    counts = with_missing(np.random.default_rng(1), counts[common], 0.01)
    bed = write_bed(tmp_path_factory.mktemp("peers") / "data.bed", counts, variants)
    return bed, read_bed(bed), samples["super_pop"][::5].reset_index(drop=True)


def run(bed, program, words):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    return subprocess.run(
        [program, *words.split()], cwd=bed.parent, check=True, capture_output=True, text=True
    ).stdout


def smartpca(subset, settings):
    bed, _, groups = subset
    bed.with_suffix(".ind").write_text("".join(f"p{i} U {group}\n" for i, group in enumerate(groups)))
    files = (
        "genotypename: data.bed\nsnpname: data.bim\nindivname: data.ind\nevecoutname: e.evec\nevaloutname: "
        "e.eval\n"
    )
    (bed.parent / "par").write_text(
        f"{files}numoutlieriter: 0\naltnormstyle: YES\nnumthreads: 1\n{settings}\n"
    )
    return run(bed, SMARTPCA, "-p par")


def test_eigenvalues_and_tracy_widom_agree_with_smartpca(subset):
    bed, data, _ = subset
    smartpca(subset, "")
    test = axis_significance(data, principal_components(data))
    ours = test.table["share"] * (test.people - 1)
    np.testing.assert_allclose(ours, np.loadtxt(bed.parent / "e.eval")[:10], rtol=1e-3)
    lines = [line.split() for line in run(bed, "twstats", f"-t {TW_TABLE} -i e.eval").splitlines()]
    theirs = np.array([line[3:6] for line in lines if line and line[0].isdigit()][:10], float)
    np.testing.assert_allclose(test.table["statistic"], theirs[:, 0], rtol=2e-3, atol=0.05)
    np.testing.assert_allclose(test.table["effective_markers"], theirs[:, 2], rtol=2e-3)


def test_eigenvalues_agree_with_plink(subset):
    bed, data, _ = subset
    run(bed, "plink2", "--bfile data --pca 10 meanimpute --threads 1")
    np.testing.assert_allclose(
        principal_components(data).values, np.loadtxt(bed.parent / "plink2.eigenval"), rtol=1e-4
    )


def test_fst_agrees_with_smartpca_and_plink(subset):
    bed, data, groups = subset
    ours = differentiation(data, np.arange(len(data.variants)), groups).pairs().set_index(["first", "second"])
    smartpca(subset, "fstonly: YES\nfstoutname: e.fst\nphylipoutname: e.phylip")
    matrix = pd.read_csv(bed.parent / "e.phylip", sep=r"\s+", skiprows=1, header=None, index_col=0)
    matrix.columns = matrix.index
    assert ours["fst"].round(3).tolist() == [matrix.loc[pair] for pair in ours.index]
    (bed.parent / "groups").write_text(
        "#FID IID pop\n" + "".join(f"f{i} p{i} {g}\n" for i, g in enumerate(groups))
    )
    run(bed, "plink2", "--bfile data --pheno groups --fst pop method=hudson")
    theirs = pd.read_csv(bed.parent / "plink2.fst.summary", sep="\t", index_col=[0, 1])
    np.testing.assert_allclose(ours["fst"], theirs.loc[ours.index, "HUDSON_FST"], atol=1e-5)


def test_distances_scaling_and_clusters_agree_with_plink(subset):
    bed, data, _ = subset
    run(bed, "plink1.9", "--bfile data --distance square 1-ibs flat-missing")
    run(bed, "plink1.9", "--bfile data --cluster --K 4 --mds-plot 4")
    distances = ibs_distances(data, np.arange(len(data.variants)), np.ones(len(data.samples), bool))
    np.testing.assert_allclose(distances, np.loadtxt(bed.parent / "plink.mdist"), atol=1e-6)
    ours, theirs = scale_and_cluster(distances), pd.read_csv(bed.parent / "plink.mds", sep=r"\s+")
    np.testing.assert_allclose(np.abs(ours.coordinates), theirs[["C1", "C2", "C3", "C4"]].abs(), atol=1e-4)
    assert len(set(zip(ours.clusters(4), theirs["SOL"], strict=True))) == 4


@pytest.mark.parametrize(
    ("prune", "program", "option"),
    [(prune_by_r2, "plink2", "--indep-pairwise 1500 150 0.2"), (prune_by_vif, "plink1.9", "--indep 50 5 2")],
)
def test_pruning_keeps_much_the_same_variants_as_plink(subset, prune, program, option):
    bed, data, _ = subset
    run(bed, program, f"--bfile data {option} --out pruned")
    ours, theirs = (
        set(data.variants["id"][prune(data)]),
        set((bed.parent / "pruned.prune.in").read_text().split()),
    )
    assert len(ours) == pytest.approx(len(theirs), rel=0.01)
    assert len(ours & theirs) > 0.95 * len(theirs)


@pytest.mark.parametrize("absent", [None, "SAS"])
def test_half_the_people_as_reference_label_the_others(real, shared, tmp_path, absent):
    samples = real[1]
    bed = next(shared.glob("genotypes/1kg_genomewide/*.bed"))
    panel = samples[::2].query("super_pop != @absent")
    panel[["sample", "super_pop"]].to_csv(tmp_path / "labels.tsv", sep="\t", index=False)
    structure = structure_of(*study_and_recipe(bed, Options(), reference=bed, labels=tmp_path / "labels.tsv"))
    others = samples.assign(found=assign(structure.similarity)["most_similar"]).drop(panel.index)
    unadmixed = others.query("super_pop not in ['AMR', @absent] and pop not in ['ASW', 'ACB']")
    assert (unadmixed["found"] == unadmixed["super_pop"]).mean() >= 0.99
    assert absent is None or (others.query("super_pop == @absent")["found"] == "unassigned").mean() >= 0.9
    members = structure.table.set_index("sample").loc[structure.reference["sample"], "PC4"]
    assert np.abs(members.to_numpy() - structure.reference["PC4"]).median() < 1e-5
