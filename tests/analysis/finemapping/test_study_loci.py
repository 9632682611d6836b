"""From files to results: matrices, genotypes, regions, several cohorts and the command."""

import json

import numpy as np
import pandas as pd
import pytest

from analysis.errors import InputError
from analysis.finemapping.diagnostics.windows import study_haplotypes
from analysis.finemapping.evidence import load_evidence
from analysis.finemapping.file_loci import loci_of
from analysis.finemapping.regions import Region, parse_region
from analysis.finemapping.study_joint import (
    counterparts,
    joint_steps,
    joint_variant_table,
    map_jointly,
    other_ancestries,
)
from analysis.finemapping.study_loci import genome_wide, peaks, study_loci
from analysis.finemapping.study_mapping import Settings, map_locus, summarise_loci
from analysis.finemapping.study_signals import find_signals
from analysis.study.study import DEMO, open_study

SITES = pd.DataFrame({"chrom": 2, "pos": 1000 * np.arange(1, 41), "snp": [f"rs{row}" for row in range(40)]})


def write(path, table):
    table.to_csv(path, sep="\t", index=False)
    return path


@pytest.fixture
def statistics(draw_z):
    return SITES.assign(effect_allele="G", other_allele="A", z=draw_z(13, 9, seed=0))


@pytest.fixture
def vcf(genotypes, tmp_path):
    """Homozygous people, whose LD is exactly the haplotypes'."""
    header = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT"] + [
        f"p{i}" for i in range(300)
    ]
    rows = [
        ["2", str(site.pos), site.snp, "A", "G", ".", ".", ".", "GT", *np.where(row > 0, "1/1", "0/0")]
        for site, row in zip(SITES.itertuples(), genotypes, strict=True)
    ]
    path = tmp_path / "panel.vcf"
    path.write_text("##fileformat=VCFv4.2\n" + "".join("\t".join(row) + "\n" for row in [header, *rows]))
    return path


def test_genotypes_give_ld_for_the_alleles_that_z_names(statistics, vcf, ld, tmp_path):
    signs = np.where(np.arange(40) % 3, 1, -1)
    swapped = statistics.assign(
        effect_allele=np.where(signs > 0, "G", "A"),
        other_allele=np.where(signs > 0, "A", "G"),
        z=statistics.z * signs,
    )
    swapped.loc[39, "other_allele"], swapped.loc[39, "effect_allele"] = "AT", "C"
    (locus,) = loci_of([write(tmp_path / "a.z", swapped.drop(columns="snp")[::-1])], [vcf], None, [], None)
    found = load_evidence(locus)
    np.testing.assert_allclose(found.ld, (ld * np.outer(signs, signs))[38::-1, 38::-1], atol=1e-5)
    assert "1 left out: different alleles in the genotypes." in found.notes
    assert map_locus(locus, Settings()).verdict.level == "sound"


def test_a_panel_that_lacks_the_signal_is_not_used(statistics, vcf, tmp_path):
    lead = statistics.z.abs().idxmax()
    statistics.loc[lead, ["snp", "pos", "z"]] = "new", 50_500, 20
    path = write(tmp_path / "a.z", statistics)
    mapped = map_locus(study_loci(open_study(tmp_path))[0], Settings())
    assert mapped.mapping.lead == lead and mapped.verdict.topics == "no LD"
    with pytest.raises(InputError, match="39 of the 40 variants"):
        loci_of([path], [vcf], None, [], None)


def test_a_named_matrix_can_be_in_any_order_and_a_bare_one_cannot(statistics, ld, tmp_path):
    path = write(tmp_path / "a.z", statistics.sample(frac=1, random_state=0))
    pd.DataFrame(ld, SITES.snp, SITES.snp).to_csv(tmp_path / "named.ld", sep="\t")
    np.savetxt(tmp_path / "a.ld", ld)
    assert (
        map_locus(loci_of([path], [tmp_path / "named.ld"], None, [], None)[0], Settings()).verdict.level
        == "sound"
    )
    (row,) = summarise_loci(study_loci(open_study(tmp_path)), Settings(), 0.95)
    assert row["verdict"] == "failed" and "another order" in row["concerns"]


def test_susie_is_not_misled_by_a_flip_or_a_suspect(statistics, ld, tmp_path):
    statistics.loc[12, "z"] *= -1
    statistics.loc[15, "z"] = 0.1
    np.savetxt(tmp_path / "a.ld", ld)
    (locus,) = loci_of([write(tmp_path / "a.z", statistics)], [tmp_path / "a.ld"], None, [], None)
    found, raw = find_signals(locus), find_signals(locus, repair=False)
    assert len(found.signals) == 1 and "rs13" in found.variants.query("signal == 1").variant.tolist()
    assert len(raw.signals) > 1 and "ran away" in raw.alerts[0]


@pytest.mark.parametrize("text", ["chr2:1,000-5,000", "2:3000", "2: 1000–5000"])
def test_regions_are_read_as_people_write_them(text):
    assert parse_region(text, flank_kb=2) == Region(2, 1000, 5000)


@pytest.mark.parametrize("text", ["2", "99:5", "2:9-1", "rs12"])
def test_other_text_is_no_region(text):
    with pytest.raises(InputError, match="not a region"):
        parse_region(text)


def test_peaks_and_regions_are_cut_from_whole_results(statistics, vcf, tmp_path):
    elsewhere = pd.concat(
        [
            statistics.assign(chrom=c, snp=f"c{c}" + SITES.snp, z=statistics.z * k)
            for c, k in ((1, 0.1), (3, 2))
        ]
    )
    path = write(tmp_path / "gwas.tsv", pd.concat([elsewhere, statistics]))
    best = SITES.pos[statistics.z.abs().idxmax()]
    assert peaks(genome_wide(open_study(tmp_path))[0]).place.tolist() == [f"3:{best}", f"2:{best}"]
    (locus,) = loci_of([path], [vcf], None, [], "2:11000-20000")
    assert load_evidence(locus).variants.variant.tolist() == SITES.snp[10:20].tolist()
    with pytest.raises(InputError, match="no variant lies in 9:1"):
        loci_of([path], [vcf], None, [], "9:1-2")


def test_joining_the_demo_s_ancestries_finds_its_causal_variants():
    study, truth = open_study(DEMO), pd.read_csv(DEMO / "truth/loci.tsv", sep="\t").set_index("locus").variant
    for locus in study_loci(study)[::3]:
        others = other_ancestries(locus, counterparts(study, locus))
        steps = joint_steps(map_jointly([locus, *others], Settings()), 0.95)
        assert steps.cohorts.iloc[-1] == "EUR + AFR + EAS1"
        assert (
            steps.lead.iloc[-1]
            == truth[locus.statistics.files[0].removeprefix("loci/").removesuffix("_EUR.z")]
        )
        assert steps.set_size.iloc[-1] < steps.set_size.iloc[0]
    with pytest.raises(InputError, match="same z-scores"):
        map_jointly([locus, locus], Settings())


def write_locus(folder, stem, table, ld):
    np.savetxt(folder / f"{stem}.ld", ld[np.ix_(table.index, table.index)])
    write(folder / f"{stem}.z", table)


@pytest.mark.parametrize("step", [1, -1])
def test_a_causal_variant_that_one_ancestry_lacks_stays_in_the_joint_set(ld, draw_z, tmp_path, step):
    write_locus(tmp_path, "a", SITES.assign(z=draw_z(13, 14, seed=0)).drop(30), ld)
    write_locus(tmp_path, "b", SITES.assign(z=draw_z(0, 0, seed=1)).drop(13)[::-1], ld)
    loci = study_loci(open_study(tmp_path))[::step]
    joint = map_jointly(loci, Settings())
    assert joint_variant_table(joint, 0.95).query("in_set").variant.tolist() == ["rs13"]
    assert len(joint.variants) == 40 and not joint.alerts
    assert joint_steps(joint, 0.95).lead[:2].tolist()[::step][0] == "rs13"


def test_losing_the_lead_to_a_cohort_that_has_its_signal_is_pointed_out(ld, draw_z, tmp_path):
    write_locus(tmp_path, "a", SITES.assign(z=draw_z(13, 14, seed=0)), ld)
    write_locus(tmp_path, "b", SITES.assign(z=draw_z(13, 14, seed=1)).drop(13), ld)
    assert "another cohort lacks" in map_jointly(study_loci(open_study(tmp_path)), Settings()).alerts[0]


def test_two_traits_with_the_same_ld_are_not_joined_unasked(ld, draw_z, tmp_path):
    for seed, (stem, matrix) in enumerate({"a": ld, "b": ld, "c": ld**3}.items()):
        write_locus(tmp_path, stem, SITES.assign(z=draw_z(13, 6, seed)), matrix)
    first, *others = study_loci(open_study(tmp_path))
    assert other_ancestries(first, others) == others[1:]


def test_repeated_ids_never_borrow_another_variant_s_ld(statistics, ld, tmp_path):
    statistics.loc[30, "snp"] = "rs2"
    pd.DataFrame(ld, statistics.snp, statistics.snp).to_csv(tmp_path / "a.ld", sep="\t")

    def evidence(name, table):
        return load_evidence(loci_of([write(tmp_path / name, table)], [tmp_path / "a.ld"], None, [], None)[0])

    np.testing.assert_allclose(evidence("same.z", statistics).ld, ld)
    found, kept = evidence("turned.z", statistics[::-1]), np.setdiff1d(range(40), [2, 30])[::-1]
    np.testing.assert_allclose(found.ld, ld[np.ix_(kept, kept)])
    assert found.notes == ("2 left out: ID shared by several variants.",)


def test_a_variant_that_plink_found_not_to_vary_is_left_out_and_counted(statistics, ld, tmp_path):
    gapped = ld.copy()
    gapped[30], gapped[:, 30] = np.nan, np.nan
    write_locus(tmp_path, "a", statistics, gapped)
    found = load_evidence(study_loci(open_study(tmp_path))[0])
    np.testing.assert_allclose(found.ld, np.delete(np.delete(ld, 30, 0), 30, 1))
    assert found.variants.variant.tolist() == SITES.snp.drop(30).tolist()
    assert found.notes == ("1 left out: only missing values in the LD matrix.",)


def test_cohorts_that_barely_overlap_are_not_joined(statistics, ld, tmp_path):
    write_locus(tmp_path, "a", statistics[:21], ld)
    write_locus(tmp_path, "b", statistics[19:], ld)
    with pytest.raises(InputError, match="shares 2 of its 21 variants"):
        map_jointly(study_loci(open_study(tmp_path)), Settings())


def test_a_folder_given_as_a_locus_points_to_the_table_of_all():
    with pytest.raises(InputError, match="add --all"):
        loci_of([DEMO], [], None, [], None)


def test_a_row_that_is_listed_twice_counts_once(statistics, tmp_path):
    write(tmp_path / "a.z", pd.concat([statistics, statistics.loc[[13]]]))
    found = load_evidence(study_loci(open_study(tmp_path))[0])
    assert found.variants.variant.tolist() == SITES.snp.tolist()
    assert found.notes == ("1 left out: row listed twice.",)


def test_a_study_without_haplotypes_simulates_on_the_demo_s(vcf):
    haplotypes = study_haplotypes(open_study(vcf), None, None)
    assert "the demo's simulated EUR" in haplotypes.description
    low, medium, high = (window.mean_r2 for window in haplotypes.windows)
    assert low < 0.05 < medium < 0.25 < high


def test_the_command_writes_a_folder_that_opens_to_the_same_result(clinal, statistics, vcf, tmp_path):
    path = write(tmp_path / "a.tsv", statistics.assign(beta=statistics.z * 0.02, se=0.02).drop(columns="z"))
    options = ["--susie", 5, "--in-sample", "--out", tmp_path / "out", "--json"]
    found = json.loads(clinal("coverage", path, "--ld", vcf, *options).stdout)
    assert "rs13" in found["set"] and "rs13" in found["conditional_set"] and len(found["signals"]) == 1
    (again,) = json.loads(clinal("coverage", tmp_path / "out", "--all", "--json").stdout)["loci"]
    assert again["claimed_coverage"] == pytest.approx(found["claimed_coverage"])
    assert again["corrected_coverage"] == pytest.approx(found["corrected_coverage"], abs=0.003)
    assert not [file.error for file in open_study(tmp_path / "out").files if file.error]


def test_the_command_runs_the_diagnostics(clinal, tmp_path):
    done = clinal("coverage", "--diagnostics", "--datasets", 130, "--group", "AFR", "--out", tmp_path)
    assert "800 of this study's AFR haplotypes" in done.stderr
    assert len(pd.read_csv(tmp_path / "datasets.tsv", sep="\t")) == 130
