import tomllib

import pytest

from analysis.errors import InputError
from analysis.inspection.contents import inspect_study
from analysis.inspection.matching import match_people
from analysis.inspection.variant_matching import match_variants
from analysis.readers.source import Kind
from analysis.study import variables
from analysis.study.manifest import matches, path_for
from analysis.study.people import join_people
from analysis.study.study import DEMO, open_study, study_of
from analysis.study.template import write_template
from tests.files import write


def gwas(path, chrom=1, shift=0, count=20):
    return write(
        path,
        "SNP CHR BP A1 A2 P\n"
        + "".join(f"rs{chrom}{i:03} {chrom} {100 * i + 1 + shift} A G 0.5\n" for i in range(count)),
    )


def test_the_demo_opens_whole_through_the_ordinary_readers():
    study = open_study(DEMO)
    assert [each.error for each in inspect_study(study) if each.error] == []
    assert study.simulated
    assert set(match_people(study).table["unmatched"]) == {0}
    assert sum(path.stat().st_size for path in DEMO.rglob("*")) < 25e6


def test_an_unreadable_file_fails_alone(tmp_path):
    gwas(tmp_path / "good.tsv")
    cut = gwas(tmp_path / "cut.tsv.gz", count=20_000)
    cut.write_bytes(cut.read_bytes()[:-300])
    (tmp_path / "empty.tsv").touch()
    found = {each.files[0]: each for each in inspect_study(open_study(tmp_path))}
    assert found["good.tsv"].account.rows == 20
    assert "cut short" in found["cut.tsv.gz"].error and "empty" in found["empty.tsv"].error


def test_files_by_chromosome_are_one_dataset_but_numbered_cohorts_are_not(tmp_path):
    for number in (1, 2, 10):
        gwas(tmp_path / f"height_chr{number}.tsv", number)
        gwas(tmp_path / f"bmi.{number}.tsv", number)
        gwas(tmp_path / f"cohort_{number}.tsv", 1)
    inputs = {item.label: item for item in open_study(tmp_path).inputs}
    assert sorted(inputs) == ["bmi", "cohort_1", "cohort_10", "cohort_2", "height"]
    assert inputs["height"].dataset().variants.chrom[::20].tolist() == [1, 2, 10]


def test_a_changed_file_is_never_shown_stale(tmp_path):
    gwas(tmp_path / "g.tsv")
    first = open_study(tmp_path)
    assert open_study(tmp_path, first) is first and first.inputs[0].dataset().account.rows == 20
    gwas(tmp_path / "g.tsv", count=30)
    assert open_study(tmp_path, first).inputs[0].dataset().account.rows == 30


def test_people_are_joined_by_id_never_by_row(tmp_path):
    write(tmp_path / "a.tsv", "ID x group \n p 1 A \n q 2 B \n 007 3 A")
    write(tmp_path / "b.tsv", "IID y group x \n q 20 B 5 \n p 10 A 6 \n 7 30 C 7")
    study = open_study(tmp_path)
    frame = join_people(study).frame
    assert frame.loc["p"].to_dict() == {"x": 1, "group": "A", "y": 10, "x (b)": 6}
    matching = match_people(study)
    assert (matching.distinct, matching.in_all) == (4, 2)
    assert matching.table.iloc[1][["matched", "unmatched", "missing"]].tolist() == [2, 1, 1]
    assert "“7” where a has “007”" in matching.notes[0]


def test_the_family_tells_people_apart_when_an_iid_repeats_anywhere(tmp_path):
    write(tmp_path / "a.tsv", "FID IID x \n f 1 10 \n g 1 20")
    write(tmp_path / "b.tsv", "FID IID y \n g 1 2")
    assert join_people(open_study(tmp_path)).frame.dropna().to_dict("index") == {"g:1": {"x": 20, "y": 2}}


@pytest.mark.parametrize(
    "cells", ["1 2 -9 2", "0 1 NA 1", "1 2 0 2", "Control case NA CASE", "no yes NA yes"]
)
def test_case_status_is_understood_however_it_is_coded(tmp_path, cells):
    write(
        tmp_path / "p.tsv", "IID status\n" + "".join(f"s{i} {cell}\n" for i, cell in enumerate(cells.split()))
    )
    trait = variables.trait(join_people(open_study(tmp_path)), "status")
    assert trait.binary and trait.values.fillna(-1).tolist() == [0, 1, -1, 1]


def test_zero_one_two_outside_plink_is_not_guessed(tmp_path):
    write(tmp_path / "p.tsv", "sample severity \n a 0 \n b 1 \n c 2")
    with pytest.raises(InputError, match="holds 0, 1 and 2"):
        variables.trait(join_people(open_study(tmp_path)), "severity")


def test_first_choices_are_an_ancestry_label_and_a_trait_not_a_covariate(tmp_path):
    write(tmp_path / "p.tsv", "ID sex age pop super_pop bmi \n a m 40 GBR EUR 21.5 \n b f 50 YRI AFR 23.5")
    people = join_people(open_study(tmp_path))
    assert (variables.default_grouping(people), variables.trait_names(people)[0]) == ("super_pop", "bmi")


def test_variants_are_matched_and_mixed_builds_are_caught(tmp_path):
    gwas(tmp_path / "a.tsv", count=40)
    gwas(tmp_path / "lifted.tsv", shift=7)
    write(tmp_path / "part.tsv", "CHR BP A1 A2 P \n 1 1 A G 0.5 \n 1 1 G A 0.5 \n 2 1 A G 0.5")
    write(tmp_path / "named.tsv", "SNP P \n rs1000 0.5 \n rs9 0.5")
    matching = match_variants(open_study(tmp_path))
    rows = matching.table.set_index("label")[["matched", "unmatched", "missing", "repeated"]]
    assert rows.loc["part"].tolist() == [2, 1, 39, 1] and rows.loc["named"].tolist() == [1, 1, 39, 0]
    (note,) = matching.notes
    assert note.startswith("lifted and a put 100%")


def test_builds_named_by_files_are_compared(tmp_path):
    gwas(tmp_path / "a.hg19.tsv")
    gwas(tmp_path / "b.tsv", chrom=17, shift=82_000_000)  # Past the end of GRCh37's chromosome 17.
    assert "a.hg19 on GRCh37; b on GRCh38" in match_variants(open_study(tmp_path)).notes[0]


VERSION_1 = """
version = 1
title = "Height"
simulated = false
build = "hg38"
ignore = ["old"]

[[file]]
path = "../elsewhere/z*.txt"
label = "Biobank"
kind = "sumstats"
cohort = "biobank"
group = "AFR"
trait = "height"
build = "GRCh37"
cases = 10
controls = 20
[file.columns]
p = "significance"

[[file]]
path = "gone.tsv"
"""


def test_every_setting_of_a_version_1_study_toml_takes_effect(tmp_path):
    write(tmp_path / "elsewhere/z1.txt", "SNP significance \n a 0.01")
    gwas(tmp_path / "study/a.tsv")
    gwas(tmp_path / "study/old/b.tsv")
    (tmp_path / "study/study.toml").write_text(VERSION_1)
    study = open_study(tmp_path / "study/study.toml")
    listed, found = study.of_kind(Kind.SUMSTATS)
    assert (study.title, listed.label, found.label) == ("Height", "Biobank", "a")
    assert (study.build_of(listed), study.build_of(found)) == ("GRCh37", "GRCh38")
    entry = listed.entry
    assert (entry.cohort, entry.group, entry.trait, entry.cases, entry.controls) == (
        "biobank",
        "AFR",
        "height",
        10,
        20,
    )
    assert listed.dataset().variants.neglog10p == pytest.approx([2])
    assert [file.name for file in study.files if file.error] == ["gone.tsv"]


@pytest.mark.parametrize(
    "text, message",
    [
        ("version = 2", "newer Clinal"),
        ("titel = 'x'", "titel is not a setting"),
        ("[[file]]\npath = 'a'\ncases = -1", "file entry 1, cases is wrong"),
        ("title = ", "not valid UTF-8 TOML"),
    ],
)
def test_a_wrong_study_toml_says_what_is_wrong(tmp_path, text, message):
    (tmp_path / "study.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        open_study(tmp_path)


def test_the_template_changes_nothing_and_never_overwrites(tmp_path):
    for number in (1, 2):
        gwas(tmp_path / f"height_chr{number}.tsv", number)
    write(tmp_path / 'odd "name" [1].tsv', "SNP CHR BETA \n a 1 0.5")
    before = [each.as_json() for each in inspect_study(open_study(tmp_path))]
    text = write_template(tmp_path).read_text()
    assert "height_chr*.tsv" in [entry["path"] for entry in tomllib.loads(text)["file"]]
    assert '# p = "P"' in text and '# p = ""' in text
    assert [each.as_json() for each in inspect_study(open_study(tmp_path))] == before
    with pytest.raises(InputError, match="never overwritten"):
        write_template(tmp_path)


@pytest.mark.parametrize(
    "pattern", ["chr{}.txt", "chr{}/g.txt", "step2_c{}_bmi.txt", "g_chr{}_part1.txt g_chr{}_part2.txt"]
)
def test_every_usual_way_of_splitting_gives_one_dataset(tmp_path, pattern):
    for chrom in (1, 2, "X"):
        for name in pattern.split():
            gwas(tmp_path / "height" / name.format(chrom), chrom)
    (found,) = inspect_study(open_study(tmp_path))
    assert found.account.rows == 60 * len(pattern.split()) and found.label != "txt"
    assert "no file for chromosome 3, 4" in found.account.notes[-1]


def test_scores_numbered_to_22_are_added_but_a_few_numbered_scores_are_not(tmp_path):
    for name in (*(f"s.{n}" for n in range(1, 23)), "trait_1", "trait_2"):
        write(tmp_path / f"{name}.sscore", "#IID X_SUM \n a 1")
    assert {item.label: item.dataset().frame.iloc[0, 0] for item in open_study(tmp_path).inputs} == {
        "s": 22,
        "trait_1": 1,
        "trait_2": 1,
    }


def test_a_dataset_is_not_shown_without_a_failed_chromosome_or_with_mixed_columns(tmp_path):
    for chrom in (1, 2):
        gwas(tmp_path / f"g_chr{chrom}.tsv", chrom)
    (tmp_path / "g_chr3.tsv").touch()
    with pytest.raises(InputError, match="one of its chromosomes failed"):
        open_study(tmp_path).inputs[0].dataset()
    gwas(tmp_path / "g_chr3.tsv", 3)
    (tmp_path / "study.toml").write_text("[[file]]\npath = 'g_chr1.tsv'\ncolumns = {effect_allele = 'A2'}")
    with pytest.raises(InputError, match="take effect_allele from different columns"):
        open_study(tmp_path).inputs[0].dataset()


def test_loci_on_different_chromosomes_stay_apart(tmp_path):
    for chrom in (1, 2):
        gwas(tmp_path / f"locus_chr{chrom}.z", chrom)
    assert len(open_study(tmp_path).inputs) == 2


def test_a_pattern_is_used_only_where_it_matches_nothing_else():
    ours = ["g_chr1.txt", "g_chr2.txt"]
    assert path_for(ours, ours) == "g_chr*.txt"
    assert path_for(ours, [*ours, "g_chr1_female.txt"]) == tuple(ours)
    assert not matches("g 1.txt", [path_for(["g [1].txt"], [])])


def test_differently_coded_case_status_is_never_merged(tmp_path):
    write(tmp_path / "a.tsv", "IID t2d \n a 0 \n b 1")
    write(tmp_path / "b.tsv", "IID t2d \n c 1 \n d 2")
    people = join_people(open_study(tmp_path))
    assert [variables.trait(people, name).values.dropna().tolist() for name in people.columns] == [
        [0, 1],
        [0, 1],
    ]


def test_families_part_people_only_where_they_conflict(tmp_path):
    write(tmp_path / "a.tsv", "FID IID x \n UK 1 10 \n UK p 20 \n UK q 30")
    write(tmp_path / "b.tsv", "FID IID y \n JP 1 1 \n p p 2")
    write(tmp_path / "c.tsv", "IID z \n p 3")
    frame = join_people(open_study(tmp_path)).frame
    assert sorted(frame.index) == ["JP:1", "UK:1", "p", "q"] and frame.loc["p"].tolist() == [20, 2, 3]


def test_one_table_can_hold_phenotypes_pcs_and_a_score(tmp_path):
    write(tmp_path / "all.tsv", "IID height PRS PC1 PC2 \n a 170 0.5 0.1 0.2 \n b 180 0.7 NA NA")
    study = open_study(tmp_path)
    assert [item.kind for item in study.inputs] == [Kind.PCS, Kind.SCORES]
    assert join_people(study).frame.to_dict() == {"height": {"a": 170, "b": 180}}


def test_a_column_that_only_a_reference_panel_has_is_no_trait(tmp_path):
    (tmp_path / "a_popsimilarity.txt").write_text(
        "sampleset\tIID\tPC1\tPC2\tMostSimilarPop\tdepth\theight\n"
        "reference\ta\t0.1\t0.2\tEUR\t30.5\t\ncohort\tb\t0.3\t0.1\tEUR\t\t171.5\n"
    )
    people = join_people(open_study(tmp_path))
    assert "depth" in people.columns and variables.trait_names(people) == ["height"]


def test_a_commands_files_of_one_name_stay_apart_and_one_given_twice_counts_once(tmp_path):
    paths = [tmp_path / folder / "plink2.sscore" for folder in ("eur", "afr")]
    for path in paths:
        path.parent.mkdir()
        path.write_text("#IID\tALLELE_CT\tSCORE1_SUM\na\t10\t0.5\n")
    items = study_of({Kind.SCORES: [*paths, paths[0]]}).of_kind(Kind.SCORES)
    assert [(item.label, len(item.sources)) for item in items] == [
        ("eur/plink2.sscore", 1),
        ("afr/plink2.sscore", 1),
    ]


def test_paths_can_be_text_in_a_list(tmp_path):
    (tmp_path / "people.tsv").write_text("IID\tage\na\t40\nb\t50\n")
    assert open_study([str(tmp_path)]).key == open_study([tmp_path]).key == open_study(str(tmp_path)).key
