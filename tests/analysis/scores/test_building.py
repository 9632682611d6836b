import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.errors import InputError
from analysis.readers.source import Account, Kind
from analysis.readers.weights import Weights
from analysis.scores.building.clumping import _haplotype_frequency, clump
from analysis.scores.building.grid import ALL_VARIANTS, Recipe, score_grid
from analysis.scores.building.matching import AlignedWeights, match_score
from analysis.scores.building.segments import split_score
from analysis.scores.building.sums import score_sums
from analysis.study.study import DEMO, open_study


def as_weights(table, dropped=None, unused=None):
    return Weights(Account(len(table), dropped or {}), table, unused or {}, {})


def filled(values):
    return np.where(np.isnan(values), np.nanmean(values, axis=1, keepdims=True), values)


def run_plink(program, folder, *words):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    subprocess.run(
        [program, "--bfile", "cohort", *map(str, words)], cwd=folder, check=True, capture_output=True
    )


def write_vcf(path, field, cells):
    people = "\t".join(f"p{i}" for i in range(len(cells[0])))
    kind = "1,Type=String" if field == "GT" else "A,Type=Float"
    path.write_text(
        f'##fileformat=VCFv4.2\n##contig=<ID=1>\n##FORMAT=<ID={field},Number={kind},Description="">\n'
        f"#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t{people}\n"
        + "".join(
            f"1\t{1000 * i + 1}\trs{i}\tG\tA\t.\t.\t.\t{field}\t" + "\t".join(row) + "\n"
            for i, row in enumerate(cells)
        )
    )
    return open_study(path).only(Kind.GENOTYPES).dataset()


def test_many_scores_equal_plain_products_with_missing_calls_at_the_mean(write_bed, linked_counts):
    counts, generator = linked_counts(203, 101, missing=0.05), np.random.default_rng(1)
    rows = [generator.permutation(203)[: 1 + 2 * size] for size in range(70)]
    scores = [AlignedWeights(own, generator.normal(size=len(own)), 0.5) for own in rows]
    sums, dosages = score_sums(write_bed(counts), scores), filled(np.where(counts < 0, np.nan, counts))
    expected = [score.per_alt @ dosages[score.rows] + 0.5 for score in scores]
    np.testing.assert_allclose(sums.values.T, expected, atol=2e-5)
    assert sums.missing == pytest.approx(0.05, abs=0.01)


def test_dosages_are_used_where_there_are_some(tmp_path):
    dosages = np.array([[0.2, 1.5, np.nan], [1.9, 0.4, 1.0]])
    genotypes = write_vcf(
        tmp_path / "a.vcf", "DS", [[str(d).replace("nan", ".") for d in row] for row in dosages]
    )
    sums = score_sums(genotypes, [AlignedWeights(np.arange(2), np.array([1.0, -2.0]), 0)])
    np.testing.assert_allclose(sums.values[:, 0], [1, -2] @ filled(dosages), atol=1e-3)


def test_sums_equal_plink2s_whichever_allele_and_strand(write_bed, linked_counts, weights_table, tmp_path):
    genotypes = write_bed(linked_counts(120, 90, missing=0.02))
    table = weights_table(np.random.default_rng(2).normal(size=120))
    table.loc[::3, ["effect_allele", "other_allele"]] = "G", "A"
    table.to_csv(tmp_path / "weights", sep="\t", index=False)
    run_plink("plink2", tmp_path, "--score", "weights", 1, 4, 6, "header", "cols=scoresums")
    table.loc[::2] = table.loc[::2].replace({"A": "T", "G": "C"})
    match = match_score(as_weights(table[::-1]), genotypes)
    expected = pd.read_csv(tmp_path / "plink2.sscore", sep="\t")["SCORE1_SUM"]
    np.testing.assert_allclose(score_sums(genotypes, [match.weights]).values[:, 0], expected, atol=1e-4)
    assert match.account["variants"].tolist() == [40, 20, 40, 20]


def test_unused_variants_are_counted_by_number_and_by_weight(write_bed, linked_counts, weights_table):
    table = weights_table([1.0] * 7 + [-3.0])
    weights = as_weights(table, {"dominant model": 2}, {"dominant model": 0.5})
    match = match_score(weights, write_bed(linked_counts(7, 20)))
    account = match.account.set_index("outcome")
    assert account["variants"].to_dict() == {"same alleles": 7, "not found": 1, "dominant model": 2}
    np.testing.assert_allclose(account["weight_share"], [0.35, 0.15, 0.5])
    assert "7 of its 10 variants (70%, with 35% of the weight)" in match.refusal()
    assert "not additive" in match.refusal() and match.refusal(0.3) is None


@pytest.mark.parametrize(
    ("changes", "builds", "cause"),
    [
        ({"id": None}, ("GRCh38", "GRCh37"), "weights are on GRCh38"),
        ({"id": None, "pos": lambda table: table.pos + 7}, (None, None), "builds probably differ"),
        ({"id": None, "chrom": 2}, (None, None), "nothing on chromosome 2"),
        ({"id": "1:5:A:G", "pos": 0, "chrom": 0}, (None, None), "look like “rs0”"),
        ({"other_allele": "C"}, (None, None), "other alleles"),
        ({"id": None, "pos": lambda table: table.pos + table.index % 2}, (None, None), "imputed"),
    ],
)
def test_a_poor_match_is_refused_with_its_cause(
    write_bed, linked_counts, weights_table, changes, builds, cause
):
    weights = as_weights(weights_table(np.ones(20)).assign(**changes))
    assert cause in match_score(weights, write_bed(linked_counts(20, 20)), builds).refusal()


@pytest.mark.parametrize(("missing", "min_r2", "window"), [(0, 0.1, 250), (0.1, 0.3, 4)])
def test_clumps_equal_plinks(write_bed, linked_counts, tmp_path, missing, min_r2, window):
    genotypes, p = write_bed(linked_counts(600, 83, missing=missing)), np.random.default_rng(3).random(600)
    pd.DataFrame({"SNP": genotypes.variants["id"], "P": p}).to_csv(tmp_path / "p", sep="\t", index=False)
    options = ["--clump-p1", 1, "--clump-p2", 1, "--clump-r2", min_r2, "--clump-kb", window]
    run_plink("plink1.9", tmp_path, "--clump", "p", *options)
    expected = pd.read_csv(tmp_path / "plink.clumped", sep=r"\s+").set_index("SNP")["TOTAL"] + 1
    leads = clump(genotypes, np.arange(600), -p, min_r2=min_r2, window_kb=window)
    assert genotypes.variants["id"][leads].value_counts().to_dict() == expected.to_dict()


def test_clumps_ignore_row_order_and_other_people(write_bed, linked_counts):
    counts, generator = linked_counts(200, 120), np.random.default_rng(4)
    strength, rows = generator.random(200), generator.permutation(200)
    shuffled = clump(write_bed(counts), rows, strength[rows], np.arange(120) < 70)
    assert (rows[shuffled] == clump(write_bed(counts[:, :70]), np.arange(200), strength)[rows]).all()


@given(st.lists(st.integers(0, 30), min_size=4, max_size=4), st.integers(1, 30))
def test_the_haplotype_frequency_is_the_likeliest(seen, unphased):
    *known, h = np.array([*seen, unphased]) / (sum(seen) + 2 * unphased)
    p, q = known[0] + known[1] + h, known[0] + known[2] + h

    def likelihood(f):
        cells = np.maximum([f, p - f, q - f, 1 - p - q + f], 1e-300)
        return known @ np.log(cells) + h * np.log(cells[0] * cells[3] + cells[1] * cells[2])

    best = likelihood(np.linspace(known[0], known[0] + h, 500)).max()
    assert likelihood(_haplotype_frequency(p, q, known[0], h)) >= best - 1e-7


def test_the_grid_holds_each_choice_and_all_variants(write_bed, linked_counts, weights_table):
    counts, generator = linked_counts(150, 100), np.random.default_rng(5)
    genotypes, table = write_bed(counts), weights_table(generator.normal(size=150))
    table = table.assign(neglog10p=table["weight"].abs() * 2, genotyped=table.index % 3 == 0)
    grid = score_grid(table, genotypes, Recipe())
    scores, flags = pd.DataFrame(grid.sums.values, columns=grid.choices["score"]), grid.variants
    for name, kept in {
        ALL_VARIANTS: table.index >= 0,
        "p<0.01 genotyped": (table["neglog10p"] >= 2) & table["genotyped"],
        "clumped p<0.01": (table["neglog10p"] >= 2) & flags["clumped"],
        "pruned genotyped": flags["pruned_genotyped"],
    }.items():
        np.testing.assert_allclose(scores[name], (table["weight"] * kept).to_numpy() @ counts, atol=1e-4)
    assert np.triu(np.corrcoef(counts[flags["pruned"]]) ** 2, 1).max() <= 0.2
    assert flags["clumped"][table["neglog10p"].idxmax()] and flags["clumped"].mean() < 0.5
    with pytest.raises(InputError, match="Only 0 of"):
        score_grid(table.assign(id=None, pos=5), genotypes, Recipe())


def test_a_split_score_follows_each_haplotypes_ancestry(tmp_path):
    generator = np.random.default_rng(6)
    alleles, cuts = generator.integers(2, size=(10, 12, 2)), generator.integers(1, 9, size=(12, 2))
    genotypes = write_vcf(tmp_path / "a.vcf", "GT", [[f"{a}|{b}" for a, b in row] for row in alleles])
    rows = [
        (f"p{person}", side, 1, start, end, name)
        for (person, side), cut in np.ndenumerate(cuts)
        for start, end, name in ((1, 1000 * cut, "AFR"), (1000 * cut + 1, 9000, "EUR"))
    ]
    pd.DataFrame(rows[::-1], columns=["sample", "haplotype", "chrom", "start", "end", "ancestry"]).to_csv(
        tmp_path / "tracts.tsv", sep="\t", index=False
    )
    tracts = open_study(tmp_path / "tracts.tsv").only(Kind.TRACTS).dataset()
    weights = {name: AlignedWeights(np.arange(10), generator.normal(size=10), 0) for name in ("AFR", "EUR")}
    split = split_score(genotypes, tracts, weights["EUR"], {"AFR": weights["AFR"]})
    place = np.arange(10)[:, None, None]
    for name, own in {"AFR": place < cuts, "EUR": (place >= cuts) & (place < 9)}.items():
        masked = np.ma.array(alleles, mask=~own)
        centred = (masked - masked.mean(axis=(1, 2), keepdims=True)).filled(0)
        np.testing.assert_allclose(split.parts[name], weights[name].per_alt @ centred.sum(axis=2), atol=1e-5)
    np.testing.assert_allclose(split.shares.sum(axis=1), 0.9)


def test_tracts_in_another_phase_than_the_genotypes_cannot_split_a_score():
    genotypes = open_study(DEMO / "genotypes/demo.vcf.gz").only(Kind.GENOTYPES).dataset()
    tracts = open_study(DEMO / "local_ancestry/admixed.bp.gz").only(Kind.TRACTS).dataset()
    frame = tracts.frame
    turned = frame.assign(haplotype=frame["haplotype"] ^ (frame["sample"].cat.codes % 3 == 0))
    turned = turned.astype(frame.dtypes).sort_values(
        ["sample", "chrom", "haplotype", "start"], ignore_index=True
    )
    with pytest.raises(InputError, match="not in the phase"):
        split_score(genotypes, replace(tracts, frame=turned), AlignedWeights(np.arange(5), np.ones(5), 0))
