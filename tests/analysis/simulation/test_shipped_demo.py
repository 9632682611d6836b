"""What the demo is meant to show is really in its files, read here without Clinal's readers."""

import gzip
import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

from analysis.genome import DATA_FOLDER
from analysis.simulation.design import Design

DEMO = DATA_FOLDER / "demo"
NULL_MEDIAN, GENOME_WIDE = 0.4549364, 29.72


def table(name, **options):
    return pd.read_csv(DEMO / name, sep=r"\s+", **options)


@pytest.fixture(scope="module")
def people():
    return table("samples.tsv", index_col="sample").join(table("phenotypes.tsv", index_col="IID"))


@pytest.fixture(scope="module")
def haplotypes():
    with gzip.open(DEMO / "genotypes/demo.vcf.gz") as file:
        rows = (line.split(b"\t", 9) for line in file if not line.startswith(b"#"))
        return {row[2].decode(): np.frombuffer(row[9], np.uint8)[::2] & 1 for row in rows}


def dosages(haplotypes, ids):
    return np.array([haplotypes[name][::2] + haplotypes[name][1::2] for name in ids])


def accuracy(people, training):
    name = f"quantitative_{training}"
    score = table(f"scores/{name}.sscore", index_col="IID")[f"{name}_SUM"]
    return people.groupby("group")["quantitative"].corr(score) ** 2


def test_the_demo_is_small_and_made_from_the_default_design():
    assert sum(path.stat().st_size for path in DEMO.rglob("*.*")) < 24.5e6
    recorded = json.loads((DEMO / "truth/parameters.json").read_text())
    assert recorded == recorded | json.loads(json.dumps({"seed": 1, **asdict(Design())}))


def test_pcs_remove_the_inflation_and_the_false_hit_that_genomic_control_leaves():
    swept = table("truth/swept_variant.tsv")["variant"].item()
    assert swept not in set(table("truth/causal_variants.tsv")["variant"])
    without, adjusted = (
        table(f"gwas/study_{name}_pcs.glm.linear.gz", index_col="ID")["T_STAT"] ** 2
        for name in ("without", "with")
    )
    inflation = without.median() / NULL_MEDIAN
    assert inflation > 2.5
    assert 0.95 < adjusted.median() / NULL_MEDIAN < 1.15
    assert without[swept] / inflation > GENOME_WIDE > adjusted[swept]
    assert adjusted.max() > GENOME_WIDE


def test_scores_lose_accuracy_away_from_their_training_ancestry(people):
    r2 = accuracy(people, "EUR")
    assert r2.EUR > r2.EAS1 > r2.AFR
    assert r2.EUR > r2.ADMIX3 > r2.ADMIX2 > r2.AFR
    assert r2.EUR > 2 * r2.AFR
    for training in ("AFR", "EAS1"):
        assert accuracy(people, training)[["AFR", "EUR", "EAS1"]].idxmax() == training


def test_scores_and_genetic_values_follow_from_the_genotypes(haplotypes):
    weights = table("scores/weights/quantitative_EUR.txt", comment="#")
    score = table("scores/quantitative_EUR.sscore")["quantitative_EUR_SUM"].to_numpy()
    assert weights["effect_weight"].to_numpy() @ dosages(haplotypes, weights["rsID"]) == pytest.approx(
        score, abs=1e-4
    )
    for trait, causal in table("truth/causal_variants.tsv").groupby("trait"):
        genetic = causal["effect"].to_numpy() @ dosages(haplotypes, causal["variant"])
        truth = table("truth/people.tsv")[f"{trait}_genetic"].to_numpy()
        assert genetic - genetic.mean() == pytest.approx(truth, abs=1e-4)


def test_tracts_give_the_true_proportions_and_pc1_follows_them(people):
    names = ["ancestry", "chrom", "end", "cm"]
    rows = table("local_ancestry/admixed.bp.gz", names=names)
    rows["haplotype"] = rows["ancestry"].where(rows["chrom"].isna()).ffill()
    tracts = rows.dropna()
    length = tracts.groupby(["haplotype", "chrom"])["end"].diff().fillna(tracts["end"])
    totals = length.groupby([tracts["haplotype"].str[:-2], tracts["ancestry"]]).sum().unstack(fill_value=0)
    shares = totals / (2 * 2_881_033_286)
    truth = table("truth/people.tsv", index_col="sample").loc[shares.index, shares.columns]
    assert shares.to_numpy() == pytest.approx(truth.to_numpy(), abs=1e-5)
    two_way = shares["AFR"][people["group"] == "ADMIX2"]
    assert two_way.mean() == pytest.approx(0.8, abs=0.02) and two_way.std() > 0.08
    assert abs(shares["AFR"].corr(table("pca/demo.eigenvec", index_col="IID")["PC1"])) > 0.95


def test_loci_rise_in_ld_and_their_z_scores_fit_it():
    causal = table("truth/loci.tsv", index_col="locus")["variant"]
    for ancestry in ("EUR", "AFR", "EAS1"):
        mean_r2 = []
        for locus in ("low_ld", "medium_ld", "high_ld"):
            z = table(f"loci/{locus}_{ancestry}.z", index_col="snp")["z"]
            ld = table(f"loci/{locus}_{ancestry}.ld.gz", header=None).to_numpy()
            assert 150 <= len(z) <= 300 and ld.shape == (len(z), len(z))
            r = ld[z.index.get_loc(causal[locus])]
            assert abs(z[causal[locus]]) > 3.5
            assert (np.abs(z - r * z[causal[locus]]) < 4.5 * np.sqrt(1 - r**2) + 0.01).all()
            mean_r2.append((ld**2).mean())
        assert mean_r2 == sorted(mean_r2)
