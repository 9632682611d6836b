"""Association tests on 1000 Genomes genotypes, against PLINK, EIGENSOFT, GEMMA and Tractor."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from analysis.gwas import methods
from analysis.gwas.cohort import Cohort
from analysis.gwas.methods import scan_by, scan_by_ancestry
from analysis.gwas.ordinary import inflation_of
from analysis.gwas.settings import Method, Settings
from analysis.readers.source import Kind
from analysis.study.study import study_of
from tests.analysis.gwas.cohorts import cohort_in, names, offspring, write_bed, write_traits

PCS = ("PC1", "PC2", "PC3", "PC4")


def peer(folder, program, *words):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    subprocess.run([program, *map(str, words)], cwd=folder, check=True, capture_output=True)


def table(path, **options):
    return pd.read_csv(path, sep=r"\s+", **options)


def real_cohort(shared, trait):
    bed = shared / "genotypes/1kg_genomewide/1kg_phase3_exome_sites.bed"
    tables = {Kind.SAMPLES: [shared / "study/phenotypes.tsv"], Kind.PCS: [shared / "study/1kg.eigenvec"]}
    study = study_of({Kind.GENOTYPES: [bed], **tables})
    return Cohort(study, study.only(Kind.GENOTYPES), trait, (), study.only(Kind.PCS))


@pytest.fixture(scope="module")
def real(shared):
    """Every other person at every eighth variant, with the simulated traits."""
    cohort = real_cohort(shared, "sim_trait")
    people = pd.read_csv(shared / "study/phenotypes.tsv", sep="\t", index_col="IID").loc[cohort.ids]
    people = people.reset_index(drop=True).join(cohort.pcs[list(PCS)])[::2]
    people = people.drop(columns="FID").replace(-9, np.nan).dropna().astype({"sim_disease": int})
    return cohort.genotypes.counts(slice(None, None, 8))[:, people.index], people.reset_index(drop=True)


@pytest.fixture(scope="module")
def folder(real, tmp_path_factory):
    """With 2% of calls missing. Peers read and write in the folder above the study."""
    (counts, people), place = real, tmp_path_factory.mktemp("peers")
    write_bed(place / "study", np.where(np.random.default_rng(0).random(counts.shape) < 0.02, -1, counts))
    write_traits(place / "study", **people)
    ids = pd.DataFrame({"FID": 0, "IID": names(len(people))})
    ids.join(people.drop(columns="group")).to_csv(place / "pheno", sep="\t", index=False)
    ids.join(people["group"]).to_csv(place / "strata", sep="\t", index=False, header=False)
    return place


def ours(folder, method, trait, *covariates, group=None):
    found = scan_by(method, cohort_in(folder / "study", trait, *covariates), Settings(group=group)).table
    return found.assign(p=10 ** -found["neglog10p"].astype(float))


def agree(found, want, **tolerance):
    known = np.isfinite(np.asarray(want, float))
    assert known.mean() > 0.5
    assert np.asarray(found)[known] == pytest.approx(np.asarray(want)[known], **tolerance)


PLINK = "--bfile", "study/cohort", "--pheno", "pheno", "--out", "peer", "--pheno-name"
PLINK1 = *PLINK, "sim_disease", "--allow-no-sex", "--keep-allele-order"


@pytest.mark.parametrize(("pcs", "want"), [(0, 3.324), (10, 1.010)])
def test_the_studys_trait_has_plinks_lambda(shared, pcs, want):
    cohort = real_cohort(shared, "sim_trait")
    settings = Settings(pcs, least_frequency=0.01)
    neglog10p = scan_by(Method.REGRESSION, cohort, settings).table["neglog10p"].to_numpy()
    found = inflation_of(neglog10p, cohort.genotypes.variants, methods.tested_variants(cohort, settings))
    assert found.lambda_gc == pytest.approx(want, abs=0.005)


@pytest.mark.parametrize(("trait", "suffix"), [("sim_trait", "linear"), ("sim_disease", "logistic.hybrid")])
def test_regression_agrees_with_plink2(folder, trait, suffix):
    model = "--glm", "hide-covar", "omit-ref", "--covar", "pheno", "--covar-name", "age", *PCS
    peer(folder, "plink2", *PLINK, trait, *model, "--covar-variance-standardize", "--threads", 1)
    want, found = (
        table(folder / f"peer.{trait}.glm.{suffix}"),
        ours(folder, Method.REGRESSION, trait, "age", *PCS),
    )
    if "OR" in want:
        want = want.assign(BETA=np.log(want["OR"]), SE=want["LOG(OR)_SE"])
        assert found["firth"].any() and (want["FIRTH?"] == "Y").equals(found["firth"] == 1)
    assert want["SE"].isna().equals(found["se"].isna())
    agree(found["n"], want["OBS_CT"])
    agree(found["beta"] / want["SE"], want["BETA"] / want["SE"], abs=2e-3)
    agree(found["se"], want["SE"], rel=2e-3)


def test_the_trend_test_agrees_with_plink(folder):
    peer(folder, "plink1.9", *PLINK1, "--model", "trend-only")
    agree(ours(folder, Method.NONE, "sim_disease")["p"], table(folder / "peer.model")["P"], rel=1e-3)


def test_the_stratified_test_agrees_with_plink(folder):
    peer(folder, "plink1.9", *PLINK1, "--mh", "--within", "strata")
    want, found = table(folder / "peer.cmh"), ours(folder, Method.STRATIFIED, "sim_disease", group="group")
    agree(found["p"], want["P"], rel=1e-3)
    agree(np.exp(found["beta"]), want["OR"].where(want["OR"] > 0), rel=1e-3)
    agree(found["se"], want["SE"], rel=1e-3)


def test_the_transmission_test_agrees_with_plink(real, tmp_path):
    rng, parents = np.random.default_rng(1), real[0][:, :600].clip(0)
    counts = np.hstack([parents, offspring(rng, parents[:, ::2], parents[:, 1::2])])
    faults = rng.random(counts.shape) < 0.01
    counts[faults] = rng.integers(-1, 3, faults.sum())
    write_bed(tmp_path / "study", counts, {600 + i: (2 * i, 2 * i + 1) for i in range(300)})
    status = np.concatenate([np.ones(600, int), rng.choice([1, 2], 300, p=[0.2, 0.8])])
    write_traits(tmp_path / "study", sim_disease=status)
    pd.DataFrame({"FID": 0, "IID": names(900), "sim_disease": status}).to_csv(
        tmp_path / "pheno", sep="\t", index=False
    )
    peer(tmp_path, "plink1.9", *PLINK1, "--tdt")
    want, found = table(tmp_path / "peer.tdt"), ours(tmp_path, Method.TRANSMISSION, "sim_disease")
    assert found[["transmitted", "untransmitted"]].to_numpy().tolist() == want[["T", "U"]].to_numpy().tolist()
    agree(found["p"], want["P"], rel=1e-3)


def test_eigenstrat_agrees_with_smarteigenstrat(real, tmp_path):
    counts, people = real[0].clip(0), real[1]
    # EIGENSTRAT removes one axis after another, so they must be orthogonal in these very people.
    axes = np.linalg.qr(people[list(PCS)] - people[list(PCS)].mean())[0]
    write_bed(tmp_path / "study", counts)
    write_traits(tmp_path / "study", case=people["sim_disease"], **dict(zip(PCS, axes.T, strict=True)))
    np.savetxt(tmp_path / "geno", counts, "%d", "")
    (tmp_path / "snp").write_text("".join(f"v{j} 1 {j / 1e4:f} {j + 1} A G\n" for j in range(len(counts))))
    statuses = zip(names(len(people)), people["sim_disease"].map({1: "Control", 2: "Case"}), strict=True)
    (tmp_path / "ind").write_text("".join(f"{name} U {status}\n" for name, status in statuses))
    np.savetxt(tmp_path / "pca", axes, "%.10f", header="4\n" + "\n".join(["1.0"] * 4), comments="")
    peer(
        tmp_path,
        "smarteigenstrat",
        *["-i", "geno", "-a", "snp", "-b", "ind", "-p", "pca", "-k", "4", "-o", "chisq", "-l", "log"],
    )
    lines = (tmp_path / "chisq").read_text().splitlines()[-len(counts) :]
    want = pd.DataFrame([line.split() for line in lines]).apply(pd.to_numeric, errors="coerce")
    for column, found in enumerate(
        [ours(tmp_path, Method.NONE, "case"), ours(tmp_path, Method.EIGENSTRAT, "case", *PCS)]
    ):
        agree((found["beta"] / found["se"]) ** 2, want[column], rel=1e-4, abs=1e-4)


def test_the_mixed_model_agrees_with_gemma(real, tmp_path):
    counts, people = real[0][: len(real[0]) // 20 * 20], real[1]
    tested = len(counts) // 20
    write_bed(tmp_path / "study", counts, chromosomes=20)
    write_traits(tmp_path / "study", **people)
    write_bed(tmp_path, counts[:tested], name="first")
    write_bed(tmp_path, counts[tested:], name="rest")
    np.savetxt(tmp_path / "y", people["sim_trait"])
    np.savetxt(tmp_path / "covariates", np.column_stack([np.ones(len(people)), people["age"]]))
    peer(tmp_path, "gemma", *["-bfile", "rest", "-p", "y", "-gk", "2"])
    # Test 3 keeps the null model's variance ratio, as ours does; test 1 fits it again for each variant.
    for test, z_gap in ((3, 0.03), (1, 0.1)):
        inputs = "-bfile", "first", "-p", "y", "-c", "covariates", "-k", "output/result.sXX.txt"
        peer(tmp_path, "gemma", *inputs, "-lmm", test)
        want = table(tmp_path / "output/result.assoc.txt")
        found = ours(tmp_path, Method.MIXED, "sim_trait", "age").iloc[want["rs"].str[1:].astype(int)]
        agree(found["beta"] / found["se"], want["beta"] / want["se"], abs=z_gap)
        agree(found["se"], want["se"], rel=0.01)


@pytest.mark.parametrize("case", ["n200", "n5000"])
@pytest.mark.parametrize(("trait", "model"), [("y_quant", "linear"), ("y_binary", "logistic")])
def test_effects_by_ancestry_agree_with_tractor(shared, case, trait, model):
    place = shared / "reference/tractor" / case
    files = {
        Kind.GENOTYPES: "cohort.vcf.gz",
        Kind.SAMPLES: "phenotypes.tsv",
        Kind.TRACTS: "ancestry.msp.tsv*",
    }
    study = study_of({kind: list(place.glob(name)) for kind, name in files.items()})
    cohort = Cohort(study, study.only(Kind.GENOTYPES), trait, ("age", "afr_fraction"))
    scan = scan_by_ancestry(cohort, study.only(Kind.TRACTS), 0)
    want = pd.read_csv(place / f"tractor_{model}.tsv", sep="\t")
    has_no_separation = scan.joint.table.get("firth", 0) == 0
    for code, name in enumerate(("AFR", "EUR")):
        found = scan.by_ancestry[name].table
        both = found["beta"].notna() & want[f"beta_anc{code}"].notna() & has_no_separation
        assert both.sum() > 200
        assert found["beta"][both].to_numpy() == pytest.approx(want[f"beta_anc{code}"][both], abs=1e-4)
        assert found["se"][both].to_numpy() == pytest.approx(want[f"se_anc{code}"][both], rel=1e-3, abs=1e-4)
        assert found["se"].max() < 10
