import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.association.diagnosis import reading
from analysis.association.study_control import NotGenomeWideError, Plan, control_of, corrected_blocks
from analysis.association.study_filters import Filters, filtered, full_diagnosis, split_of
from analysis.association.study_loci import axis_of, lead_table, locate, region_of
from analysis.association.summary import summary_of
from analysis.association.variant_lists import parse_list
from analysis.errors import InputError


def lambda_of(table):
    return pytest.approx((table.Z**2).median() / 0.4549364, rel=1e-5)


def maf(table):
    return np.minimum(table.FRQ, 1 - table.FRQ).round(5)


def scaled(table, rows, factor):
    return table.assign(Z=table.Z * np.where(rows, factor, 1))


def with_loci(table):
    return scaled(table, (table.CHR < 6) & table.BP.between(5e6, 5.5e6), 15)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda t: t, "are calibrated"),
        (lambda t: t.assign(Z=t.Z * 1.1), "genome-wide, which polygenicity or confounding"),
        (lambda t: with_loci(t.assign(Z=t.Z * 1.1)), "genome-wide"),
        (lambda t: t.assign(Z=t.Z * 0.9), "are deflated"),
        (lambda t: scaled(t, maf(t) < 0.01, 1.6), "inflation is driven by rare variants"),
        (lambda t: scaled(t, maf(t) < 0.01, 0.6), "deflation is driven by rare variants"),
        (lambda t: scaled(t, t.INFO < 0.7, 1.4), "driven by poorly imputed"),
        (lambda t: scaled(t, (maf(t) < 0.01) & (t.Z.abs() > 2), 1.7), "tail is driven by rare"),
        (with_loci, "tail is driven by the 5 strongest loci"),
        (lambda t: scaled(t, t.Z.abs() > 2.7, 1.25), "in many places"),
    ],
)
def test_the_reading_names_the_planted_cause(genome, as_input, change, words):
    assert words in reading(full_diagnosis(as_input(change(genome()))))


def test_the_summary_needs_only_p_values_and_positions(genome, as_input):
    table = with_loci(genome())
    summary = summary_of(as_input(table[["CHR", "BP", "Z"]]))
    assert summary.inflation.lambda_gc == lambda_of(table)
    assert summary.significant == (2 * stats.norm.sf(table.Z.abs()) < 5e-8).sum()
    assert "5 strongest loci" in reading(summary.diagnosis)


def test_splits_match_a_groupby_whichever_allele_is_counted(genome, as_input):
    table = genome()
    table.loc[:199, "FRQ"] = np.nan
    table.loc[200:999, "FRQ"] = 0.99
    groups = table.groupby(pd.cut(maf(table), [0, 0.001, 0.01, 0.05, 0.2, 1], right=False))
    expected = [(len(rows), lambda_of(rows)) for rows in (*(rows for _, rows in groups), table[:200])]
    swapped = table.assign(FRQ=(1 - table.FRQ).round(5), Z=-table.Z)[::-1]
    for item in (as_input(table), as_input(swapped, "swapped.tsv")):
        assert [(s.qq.variants, s.lambda_gc) for s in split_of(item, "maf", Filters())] == expected
    good = table[table.INFO >= 0.8]
    by_chromosome = split_of(item, "chrom", Filters(min_info=0.8))
    assert [s.lambda_gc for s in by_chromosome] == [lambda_of(rows) for _, rows in good.groupby("CHR")]
    assert split_of(item, "info", Filters())[-1].lambda_gc == lambda_of(table[table.INFO >= 0.95])
    assert [s.qq.variants for s in split_of(item, "n", Filters())] == pytest.approx([8800] * 5, abs=30)


def test_one_sample_size_is_one_group(genome, as_input):
    assert [s.name for s in split_of(as_input(genome().assign(N=900)), "n", Filters())] == ["N ≥ 900"]


def test_filters_account_for_every_variant(genome, as_input):
    table = genome()
    table.loc[:9, "INFO"] = np.nan
    loci = parse_list(["RS2100", "rs0x", "8:7000000-13000000"])
    result = filtered(as_input(table), Filters(0.01, 0.6, 6000, mhc=True, loci=loci))
    kept = table[(maf(table) >= 0.01) & ~(table.INFO < 0.6) & (table.N >= 6000)].query(
        "not (CHR == 6 and 25e6 <= BP <= 34e6 or CHR == 8 and 7e6 <= BP <= 13e6 "
        "or CHR == 2 and 4.55e6 <= BP <= 5.55e6)"
    )
    assert (result.after.qq.variants, result.after.lambda_gc) == (len(kept), lambda_of(kept))
    assert sum(result.removed.values()) == len(table) - len(kept)
    assert result.before.lambda_gc == lambda_of(table)
    assert "filter: 10." in result.notes[0] and "rs0x" in result.notes[1]


def test_excluding_hits_leaves_none_and_excluding_everything_is_refused(genome, as_input):
    item = as_input(with_loci(genome()))
    result = filtered(item, Filters(hits=True))
    assert result.before.significant > 20 and result.after.significant == 0
    with pytest.raises(InputError, match="No variant"):
        filtered(item, Filters(min_n=1e6))


@pytest.mark.parametrize("part", ["abs(Z) > 1", "CHR == 6"])
def test_top_hits_and_regions_get_no_lambda_anywhere(genome, as_input, part):
    item = as_input(genome().query(part))
    result = filtered(item, Filters(min_maf=0.01))
    strata = [result.before, result.after, *split_of(item, "maf", Filters())]
    assert np.isnan([[s.lambda_gc, s.low, s.lambda_mean] for s in strata]).all()
    assert result.covers and full_diagnosis(item) is None and summary_of(item).diagnosis is None
    with pytest.raises(NotGenomeWideError):
        control_of(item, Plan())


def test_nor_does_a_genome_that_is_narrowed_to_a_region(genome, as_input):
    item = as_input(genome())
    assert np.isnan(filtered(item, Filters(loci=parse_list(["1:1-21:100000000"]))).after.lambda_gc)
    with pytest.raises(NotGenomeWideError, match="one region"):
        control_of(item, Plan(markers=parse_list(["22"])))


def test_lambda_comes_from_the_chosen_markers(genome, as_input):
    table = genome()
    table = scaled(table, table.index % 200 == 0, 2)
    control = control_of(as_input(table), Plan("mean", markers=parse_list(table.SNP[::200])))
    assert control.factor.markers == 220
    assert control.factor.estimate == pytest.approx((table.Z[::200] ** 2).mean(), rel=1e-5)


def test_matching_by_frequency_calibrates_each_group(genome, as_input):
    table = genome()
    is_common = maf(table) >= 0.2
    item = as_input(scaled(table, is_common, 1.5).assign(Z=lambda t: t.Z * 1.1))
    for plan, is_calibrated in ((Plan(), False), (Plan(matched=True), True)):
        written = pd.concat(corrected_blocks(item, plan))
        assert written.p.to_numpy() == pytest.approx(2 * stats.norm.sf(written.z.abs()), rel=1e-4)
        assert (abs(np.mean(written.p[is_common] < 0.05) - 0.05) < 0.01) == is_calibrated
        assert control_of(item, plan).after.qq.observed[0] == pytest.approx(written.neglog10p.max(), rel=1e-5)


def test_leads_and_regions_carry_names(genome, as_input):
    table = genome()
    table.loc[[2100, 2101, 9000], "Z"] = 9, -8, 7
    item = as_input(table)
    leads = lead_table(item, 7.3, 500_000)
    assert leads[["variant", "significant"]].to_numpy().tolist() == [["rs2100", 2], ["rs9000", 1]]
    assert lead_table(item, 30, 500_000).empty
    plot, marked = region_of(item, locate(item, "rs2101"), 500_000)
    assert plot.rows.tolist() == list(range(2091, 2112)) and marked["variant"] == "rs2101"
    assert locate(item, None) == locate(item, "2:5,050,000")
    with pytest.raises(InputError, match="no position for"):
        locate(item, "rs")


def test_two_builds_are_not_mirrored(genome, as_input):
    with pytest.raises(InputError, match="do not line up"):
        axis_of([as_input(genome(2200), f"gwas_{build}.tsv") for build in ("hg19", "hg38")])


def test_the_command_writes_statistics_that_read_back_as_calibrated(genome, as_input, clinal, tmp_path):
    table = genome()
    table = table.assign(BETA=table.Z * 0.12, SE=0.1)
    table.loc[5, "BETA"], table.loc[6, "BP"] = 9, 0
    as_input(table.drop(columns="Z"))
    counts = ("--cases", 2000, "--controls", 2000)
    done = clinal("inflation", tmp_path / "gwas.tsv", *counts, "--out", tmp_path / "out", "--json")
    found = json.loads(done.stdout)
    assert found["lambda"] == lambda_of(table.assign(Z=table.BETA / table.SE))
    assert found["lambdas"][-1]["value"] == pytest.approx(1 + (found["lambda"] - 1) / 2)
    (again,) = json.loads(clinal("inspect", tmp_path / "out" / "corrected.tsv.gz", "--json").stdout)
    assert again["variants"] == len(table) and again["lambda_gc"] == pytest.approx(1, abs=1e-5)
    top = -(stats.norm.logsf(90 / np.sqrt(found["lambda"])) + np.log(2)) / np.log(10)
    assert again["top_neglog10p"] == pytest.approx(top, rel=1e-5)
    as_input(table.query("CHR == 6"), "region.tsv")
    assert "one region" in clinal("inflation", tmp_path / "region.tsv", fails=True).stderr
