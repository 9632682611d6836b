"""Painting, repair and dating on 1000 Genomes haplotypes, beside FLARE, RFMix and Tractor."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from analysis.errors import InputError
from analysis.local_ancestry.genetic_scale import with_centimorgans
from analysis.local_ancestry.lengths import fit_pulse
from analysis.local_ancestry.painting import paint
from analysis.local_ancestry.repair import repair_tracts
from analysis.readers.source import Kind
from tests.mosaics import calls_at, read, restored


@cache
def painted(root, case, genetic_map="chr22.plink.map"):
    labels = pd.read_table(root / case / "reference_labels.tsv", header=None, index_col=0)[1]
    genotypes = (read(Kind.GENOTYPES, root / name) for name in (f"{case}/query.vcf.gz", "reference.vcf.gz"))
    return paint(*genotypes, labels, read(Kind.MAP, root / genetic_map))


@pytest.fixture
def root(shared):
    return shared / "reference/local-ancestry"


@pytest.fixture
def at_markers(root):
    pos = read(Kind.GENOTYPES, root / "reference.vcf.gz").variants["pos"].to_numpy()
    return lambda tracts: calls_at(tracts, sorted(tracts.samples), pos, 22)


def test_at_least_as_accurate_as_flare_on_each_set_with_a_fifth_fewer_errors_in_all(root, at_markers):
    errors = []
    for case in ("two_way", "three_way", "two_way_rephased"):
        truth, flare = (
            at_markers(read(Kind.TRACTS, root / case / name))
            for name in ("truth_tracts.tsv", "flare.anc.vcf.gz")
        )
        errors.append(
            [np.mean(at_markers(painted(root, case).tracts) != truth), np.mean((flare != truth)[flare >= 0])]
        )
    ours, theirs = np.transpose(errors)
    assert (ours <= theirs + 0.001).all() and ours.sum() < 0.8 * theirs.sum()


@pytest.mark.parametrize("case", ["two_way", "three_way"])
def test_good_phase_is_kept_and_errors_are_within_twofold_of_those_claimed(root, at_markers, case):
    result = painted(root, case)
    assert result.switches.empty
    frame, truth = result.tracts.frame, read(Kind.TRACTS, root / case / "truth_tracts.tsv")
    for low, high in ((0, 0.8), (0.8, 0.95), (0.95, 1.01)):
        own = frame[frame["confidence"].between(low, high, "left")]
        calls = at_markers(replace(result.tracts, frame=own))
        claimed = np.average(own["confidence"], weights=own["end"] - own["start"])
        assert 0.5 < np.mean((calls != at_markers(truth))[calls >= 0]) / (1 - claimed) < 2


def test_repair_restores_more_than_tractor(root, at_markers):
    original = at_markers(read(Kind.TRACTS, root / "two_way/truth_tracts.tsv"))
    assert restored(at_markers(painted(root, "two_way_rephased").repaired), original) >= 0.94
    imported, unkinked = (
        read(Kind.TRACTS, root / "two_way_rephased" / name)
        for name in ("rfmix.msp.tsv", "tractor.Unkinked.msp.tsv")
    )
    assert restored(at_markers(repair_tracts(imported).tracts), original) > restored(
        at_markers(unkinked), original
    )
    assert repair_tracts(read(Kind.TRACTS, root / "two_way/rfmix.msp.tsv")).switches.empty


def mean_counts(root, reference):
    labels = pd.read_table(root / "real_asw/reference_labels.tsv", header=None, index_col=0)[1]
    own = labels.reindex(reference.samples["sample"]).to_numpy()
    return [reference.counts()[:, own == name].mean(axis=1) for name in ("AFR", "EUR")]


def test_real_haplotypes_give_the_proportion_that_allele_frequencies_do(root):
    query, reference = (
        read(Kind.GENOTYPES, root / name) for name in ("real_asw/query.vcf.gz", "reference.vcf.gz")
    )
    african, european = mean_counts(root, reference)
    contrast = african - european
    expected = (query.counts().mean(axis=1) - european) @ contrast / (contrast @ contrast)
    result = painted(root, "real_asw")
    assert result.model.proportions[0] == pytest.approx(expected, abs=0.025)
    assert result.model.switches_per_cm > 0.1


def test_allele_frequencies_side_with_us_where_flare_sees_no_european_haplotype(root, at_markers):
    query, reference = (
        read(Kind.GENOTYPES, root / name) for name in ("real_asw/query.vcf.gz", "reference.vcf.gz")
    )
    african, european = mean_counts(root, reference)
    ours, theirs = (
        at_markers(tracts).reshape(len(african), -1, 2).sum(axis=2)
        for tracts in (
            painted(root, "real_asw").tracts,
            read(Kind.TRACTS, root / "real_asw/flare.anc.vcf.gz"),
        )
    )
    disputed = (ours == 1) & (theirs == 0)
    counts = query.counts()[:, np.argsort(query.samples["sample"].to_numpy())]
    contrast = disputed * (european - african)[:, None] / 2
    copies = np.sum(contrast * (counts - african[:, None])) / np.sum(contrast**2)
    assert disputed.mean() > 0.7 * np.mean(ours != theirs) and copies == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(("case", "true"), [("two_way", 9), ("three_way", 12), ("two_way_rephased", 9)])
def test_the_range_for_calls_holds_the_true_date_for_each_caller(root, case, true):
    genetic_map = read(Kind.MAP, root / "chr22.plink.map")
    imported = (
        with_centimorgans(read(Kind.TRACTS, root / case / name), genetic_map, "GRCh37")
        for name in ("flare.anc.vcf.gz", "rfmix.msp.tsv")
    )
    for tracts in (painted(root, case).repaired, *(repair_tracts(own).tracts for own in imported)):
        low, high = fit_pulse(tracts, 2).range_if_called
        assert low < true < high


def test_dates_match_those_published_with_the_tracts(root):
    genetic_map = read(Kind.MAP, root / "chr22.plink.map")
    for name, generations in (
        ("two_way/truth_tracts.tsv", 8.95),
        ("two_way_rephased/rfmix.msp.tsv", 22.42),
        ("genome_wide_tracts.tsv.gz", 8.87),
    ):
        tracts = with_centimorgans(read(Kind.TRACTS, root / name), genetic_map, "GRCh37")
        assert fit_pulse(tracts).generations == pytest.approx(generations, abs=0.02)


def test_a_map_of_the_other_build_is_told_by_where_it_ends(shared, root, tmp_path):
    points = pd.read_table(shared / "genotypes/reference/genetic_map_GRCh38.tsv.gz", dtype={"chr": str})
    points[points["chr"] == "22"].to_csv(tmp_path / "unnamed.tsv", sep="\t", index=False)
    with pytest.raises(InputError, match="on GRCh37, but the genetic map is on GRCh38"):
        painted(root, "two_way", tmp_path / "unnamed.tsv")
