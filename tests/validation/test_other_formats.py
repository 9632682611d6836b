"""Genotypes, maps, LD, weights and accuracy tables, on real files and against other tools."""

import shutil
import subprocess
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

from analysis.errors import FileError
from analysis.readers.registry import READERS, recognise
from analysis.readers.source import Kind

PATTERNS = {
    Kind.GENOTYPES: [
        "genotypes/*/*.vcf.gz",
        "genotypes/*/*.bed",
        "reference/**/panel.bed",
        *(f"reference/**/{name}.vcf.gz" for name in ("query", "reference", "cohort")),
    ],
    Kind.MAP: ["**/*.map", "**/*.gmap.gz", "**/genetic_map_*"],
    Kind.LD: ["**/*.ld"],
    Kind.LD_SCORES: ["**/*.ldscore.gz"],
    Kind.ANNOTATIONS: ["**/*.annot*"],
    Kind.TAGGING: ["**/*.tagging.gz"],
    Kind.WEIGHTS: ["**/*PGS0*", "**/weights.tsv"],
    Kind.ACCURACY: ["**/PRSice.*", "**/intervene*", "**/accuracy.tsv"],
}


def load(path):
    sources = recognise(path)
    return READERS[sources[0].kind].read(sources)


def run(tool, *arguments):
    if not shutil.which(tool):
        pytest.skip(f"needs {tool} on the PATH")
    return subprocess.run([tool, *map(str, arguments)], check=True, capture_output=True, text=True).stdout


def test_each_reader_claims_its_own_files_and_no_others(shared):
    claimed = {kind: set() for kind in Kind}
    for path in filter(lambda path: path.is_file(), shared.rglob("*")):
        with suppress(FileError):
            claimed[recognise(path)[0].kind].add(path)
    for kind, patterns in PATTERNS.items():
        assert claimed[kind] == {path for pattern in patterns for path in shared.glob(pattern)}, kind
    unused = set(shared.rglob("cytoBand*"))
    assert unused <= claimed[Kind.UNSUPPORTED]


def test_awkward_vcf_agrees_with_bcftools(shared, tmp_path):
    path = shared / "genotypes/1kg_phased_sparse/1kg_phase3_sparse.vcf.gz"
    data = load(path)
    assert (len(data.samples), data.account.rows, data.phased) == (1126, 25_709, True)
    run("bcftools", "norm", "-m-", "-r", "22,X", path, "-Ob", "-o", tmp_path / "split.bcf")
    lines = run("bcftools", "query", "-f", r"[%GT ]\n", tmp_path / "split.bcf").splitlines()
    alleles = {"0|0": (0, 0), "0|1": (0, 1), "1|0": (1, 0), "1|1": (1, 1), "0": (0, -1), "1": (1, -1)}
    expected = np.array([[alleles.get(call, (-1, -1)) for call in line.split()] for line in lines])
    assert np.array_equal(data.haplotypes(data.variants["chrom"] >= 22), expected.reshape(len(lines), -1))


def test_bed_and_pgen_agree_with_bed_reader(shared, tmp_path):
    path = shared / "genotypes/1kg_genomewide/1kg_phase3_exome_sites.bed"
    expected = pytest.importorskip("bed_reader").open_bed(path).read(dtype="int8").T
    bed = load(path)
    assert np.array_equal(bed.counts(), expected)
    run(
        "plink2",
        "--bfile",
        path.with_suffix(""),
        "--make-pgen",
        "vzs",
        "--memory",
        700,
        "--out",
        tmp_path / "g",
    )
    pgen = load(tmp_path / "g.pgen")
    assert np.array_equal(pgen.packed(), bed.packed()) and pgen.variants.equals(bed.variants)


def test_lactase_persistence_frequency(shared):
    folder = shared / "genotypes/1kg_dense_regions"
    data = load(folder / "LCT_chr2.vcf.gz")
    groups = pd.read_csv(folder / "samples.tsv", sep="\t", index_col="sample")["super_pop"]
    dosages = pd.Series(data.dosages(data.variants["id"] == "rs4988235")[0], data.samples["sample"])
    frequencies = dosages.groupby(groups).mean()[["EUR", "AFR", "EAS"]] / 2
    assert frequencies.tolist() == pytest.approx([0.508, 0.027, 0], abs=5e-4)


def test_one_map_in_three_layouts(shared):
    rfmix = pd.read_csv(shared / "reference/local-ancestry/chr22.rfmix.map", sep="\t", header=None)
    for name in ("chr22.GRCh37.plink.map", "chr22.b37.gmap.gz"):
        found = load(shared / "genotypes/1kg_chr22_phased" / name)
        np.testing.assert_allclose(found.cm_at(22, rfmix[1].to_numpy()), rfmix[2], atol=1e-5)


def test_ld_and_ld_scores(shared):
    path = shared / "formats/finemap/t2d_bbj.ld"
    assert np.array_equal(load(path).values, np.loadtxt(path))
    assert load(shared / "formats/finemap/sushie_EUR.ld").variants[0] == "rs2294190"
    scores = load(shared / "reference/heritability/ldsc/panel_part.l2.ldscore.gz")
    assert (scores.values.shape, scores.m_5_50.tolist()) == ((20_000, 3), [16765, 2293, 5140])


def test_every_row_of_a_scoring_file_is_accounted_for(shared):
    for path in shared.glob("formats/prs/*PGS0*"):
        account = load(path).account
        assert account.rows + sum(account.dropped.values()) == len(pd.read_csv(path, sep="\t", comment="#"))


def test_published_accuracy(shared):
    path = shared / "formats/prs/intervene_pgs_metrics.tsv"
    table, frame = pd.read_csv(path, sep="\t"), load(path).frame
    for metric, columns in {
        "liability R²": ["h2l", "h2l_ci_low", "h2l_ci_high", "N"],
        "AUC": ["AUC_MEDIAN", "AUC_CI_LOW", "AUC_CI_HIGH", "N"],
    }.items():
        ours = frame.loc[frame["metric"] == metric, ["estimate", "low", "high", "n"]]
        np.testing.assert_allclose(ours, table[columns].dropna(subset=columns[0]))
    assert not frame.duplicated(["score", "trait", "ancestry", "cohort", "detail", "metric"]).any()
